//! Many captures at once.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use pyo3::prelude::*;
use rgp_analyze::{Capture, Error, batch};

use crate::capture::{Warning, warnings};
use crate::error::{PythonFailure, exception, failure};
use crate::table::{NativeTable, query};
use crate::work;

/// The captures that a path stands for; with `each`, every file of a run is one.
#[pyfunction]
#[pyo3(signature = (path, each = false))]
pub(crate) fn captures_in(py: Python<'_>, path: PathBuf, each: bool) -> PyResult<Vec<OsString>> {
    let captures = py.detach(|| if each { batch::files_in(path) } else { batch::captures_in(path) });
    Ok(captures.map_err(exception)?.into_iter().map(Into::into).collect())
}

/// Paths in the order in which a folder's captures are taken: `run-2` before `run-10`.
#[pyfunction]
pub(crate) fn in_order(mut paths: Vec<OsString>) -> Vec<OsString> {
    paths.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    paths
}

/// How far a batch has come, and the means to stop it.
#[derive(Default)]
struct BatchState {
    done: AtomicUsize,
    stopped: AtomicBool,
    open: Mutex<Vec<Weak<Capture>>>,
}

impl BatchState {
    /// `None` once the batch is stopped.
    fn work_on<T>(&self, path: &Path, job: impl FnOnce(&Capture) -> Result<T, Error>) -> Option<Result<T, Error>> {
        if self.stopped.load(Relaxed) {
            return None;
        }
        let result = Capture::open(path).and_then(|capture| job(&self.track(capture)));
        self.done.fetch_add(1, Relaxed);
        Some(result)
    }

    /// Notes a capture, so that it can be interrupted while it is in use.
    fn track(&self, capture: Capture) -> Arc<Capture> {
        let capture = Arc::new(capture);
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|other| other.strong_count() > 0);
        open.push(Arc::downgrade(&capture));
        capture
    }

    fn stop(&self) {
        self.stopped.store(true, Relaxed);
        let open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        for capture in open.iter().filter_map(Weak::upgrade) {
            capture.monitor().interrupt();
        }
    }
}

/// What to read from each capture.
#[derive(FromPyObject)]
pub(crate) struct ReadRequest {
    table: String,
    options: HashMap<String, String>,
    strict: bool,
    keep_going: bool,
}

/// One table over many named captures, with their warnings and the error of each that could not be read.
/// `progress` is told now and then how many are done.
#[pyfunction]
pub(crate) fn read(
    py: Python<'_>,
    files: Vec<(PathBuf, PathBuf)>,
    request: ReadRequest,
    progress: Py<PyAny>,
) -> PyResult<(Option<NativeTable>, Vec<Warning>, Vec<PythonFailure>)> {
    let ReadRequest { table, options, strict, keep_going } = request;
    let table = rgp_analyze::tables::find(&table).map_err(exception)?.name;
    let query = query(options)?;
    let state = BatchState::default();
    let read = |(name, path): &(PathBuf, PathBuf)| {
        let result = state.work_on(path, |capture| {
            let rows = capture.table(table, &query)?;
            let rows =
                if capture.is_run() { capture.name_rows(&rows) } else { rows.with_capture(&name.to_string_lossy()) };
            // `chunks` needs no tokens, and works on files that hold none.
            Ok((rows, if table == "chunks" && !strict { Vec::new() } else { warnings(capture, strict)? }))
        });
        if !keep_going && matches!(result, Some(Err(_))) {
            state.stopped.store(true, Relaxed);
        }
        result
    };
    let tick = |py: Python<'_>| progress.call1(py, (state.done.load(Relaxed),)).map(drop);
    let results = work::watched(py, || batch::map(&files, read), tick, || state.stop())?;

    let mut tables = Vec::new();
    let mut warned = Vec::new();
    let mut failures = Vec::new();
    for ((name, _), result) in files.iter().zip(results) {
        match result {
            Some(Ok((rows, warnings))) => {
                tables.push(rows);
                warned.extend(warnings);
            }
            Some(Err(error)) => failures.push(failure(py, name.to_string_lossy().into(), error)),
            None => {}
        }
    }
    Ok((py.detach(|| rgp_analyze::Table::concat(&tables).map(NativeTable)), warned, failures))
}
