//! Runs and stores.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use rgp_analyze::Query;
use rgp_analyze::store::{self, Ingest, Tags};

use crate::error::{PythonFailure, exception, failure};
use crate::table::NativeTable;
use crate::work;

#[pyclass(name = "Run", frozen, from_py_object, module = "rgpy._native")]
#[derive(Clone)]
pub(crate) struct NativeRun(pub(crate) store::Run);

#[pymethods]
impl NativeRun {
    #[getter]
    fn path(&self) -> Option<OsString> {
        self.0.path().map(Into::into)
    }

    #[getter]
    fn tags(&self) -> Tags {
        self.0.tags().clone()
    }
}

pub(crate) fn unwrap(runs: Vec<NativeRun>) -> Vec<store::Run> {
    runs.into_iter().map(|run| run.0).collect()
}

/// The runs that a path stands for, with tags from their paths if there is a pattern for that.
#[pyfunction]
pub(crate) fn runs(py: Python<'_>, path: PathBuf, tags_from_path: Option<&str>) -> PyResult<Vec<NativeRun>> {
    let runs = py.detach(|| match tags_from_path {
        Some(pattern) => store::runs_with_tags(path, pattern),
        None => store::runs(path),
    });
    Ok(runs.map_err(exception)?.into_iter().map(NativeRun).collect())
}

#[pyfunction]
pub(crate) fn is_store(path: PathBuf) -> bool {
    store::is_store(path)
}

#[pyfunction]
pub(crate) fn read_store(
    py: Python<'_>,
    path: PathBuf,
    table: &str,
    options: BTreeMap<String, String>,
) -> PyResult<NativeTable> {
    let mut query = Query::default();
    for (option, value) in options {
        query = query.set(&option, value).map_err(exception)?;
    }
    py.detach(|| store::read_with(path, table, &query)).map(NativeTable).map_err(exception)
}

#[pyfunction]
pub(crate) fn require_complete_store(py: Python<'_>, path: PathBuf) -> PyResult<()> {
    py.detach(|| store::require_complete(path)).map_err(exception)
}

/// A hold on a store, until it is released.
#[pyclass(frozen, module = "rgpy._native")]
pub(crate) struct NativeHold(Mutex<Option<store::StoreHold>>);

#[pymethods]
impl NativeHold {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self(Mutex::new(Some(py.detach(|| store::hold(path)).map_err(exception)?))))
    }

    fn release(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

#[derive(FromPyObject)]
pub(crate) struct Destination {
    store: PathBuf,
    tags: Tags,
    instructions: bool,
}

/// Stores the run at each path, with its own tags. `share` has the job and the first run's place in it, if others do the rest. Gives the
/// captures stored, skipped, incomplete and retagged, and the failures.
#[pyfunction]
pub(crate) fn ingest(
    py: Python<'_>,
    paths: Vec<(PathBuf, Tags)>,
    to: Destination,
    share: Option<(String, u64)>,
    progress: Py<PyAny>,
) -> PyResult<([u64; 4], Vec<PythonFailure>)> {
    let mut ingest = Ingest::new(to.store).tags(to.tags);
    if !to.instructions {
        ingest = ingest.without_instructions();
    }
    if let Some((job, first)) = share {
        ingest = ingest.share(&job, first);
    }
    let runs: Vec<_> = paths.into_iter().map(|(path, tags)| store::Run::at(path).with_tags(tags)).collect();
    let done = AtomicUsize::new(0);
    let stopped = AtomicBool::new(false);
    let advance = |share: f64| {
        done.store((share * runs.len() as f64) as usize, Relaxed);
        if stopped.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let tick = |py: Python<'_>| progress.call1(py, (done.load(Relaxed),)).map(drop);
    let result = work::watched(py, || ingest.runs(&runs, advance), tick, || stopped.store(true, Relaxed))?;
    let result = result.map_err(exception)?;
    let failures = result.failed.into_iter().map(|error| failure(py, error.subject().to_owned(), error));
    Ok(([result.stored, result.skipped, result.incomplete, result.retagged], failures.collect()))
}
