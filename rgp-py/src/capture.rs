//! One capture.

use std::collections::HashMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use rgp_analyze::format::container::{Container, Profile};
use rgp_analyze::format::occupancy::Hardware;
use rgp_analyze::tables::Severity;
use rgp_analyze::{Error, ErrorKind, batch, store};
use rgp_report::{PageOptions, PerfettoError, PerfettoOptions};

use crate::error::{FormatError, UsageError, exception};
use crate::store::NativeRun;
use crate::table::{NativeTable, query};
use crate::{profile, work};

#[pyclass(frozen, name = "Capture", module = "rgpy._native")]
pub(crate) struct PyCapture(rgp_analyze::Capture);

#[pymethods]
impl PyCapture {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| rgp_analyze::Capture::open(path)).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn join(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        py.detach(|| rgp_analyze::Capture::join(&batch::run_name(&paths), &paths)).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, name: &str, data: &[u8]) -> PyResult<Self> {
        py.detach(|| rgp_analyze::Capture::from_bytes(name, data.to_vec())).map(Self).map_err(exception)
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn files(&self) -> Vec<&str> {
        self.0.files().collect()
    }

    fn table(&self, py: Python<'_>, name: &str, options: HashMap<String, String>) -> PyResult<NativeTable> {
        let query = query(options)?;
        self.work(py, |capture| capture.table(name, &query).map(NativeTable))
    }

    fn table_in_cycles(&self, py: Python<'_>, name: &str, options: HashMap<String, String>) -> PyResult<NativeTable> {
        let query = query(options)?;
        self.work(py, |capture| capture.table_in_cycles(name, &query).map(NativeTable))
    }

    fn has_clock(&self, py: Python<'_>) -> PyResult<bool> {
        self.work(py, rgp_analyze::Capture::has_clock)
    }

    fn listing(
        &self,
        py: Python<'_>,
        options: HashMap<String, String>,
        width: usize,
        shows_all: bool,
    ) -> PyResult<(String, Vec<String>)> {
        let query = query(options)?;
        self.work(py, |capture| rgp_cli::listing(capture, &query, width, shows_all))
    }

    fn warnings(&self, py: Python<'_>, strict: bool) -> PyResult<Vec<Warning>> {
        self.work(py, |capture| warnings(capture, strict))
    }

    fn profile<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        profile::describe(py, self.work(py, rgp_analyze::Capture::profile)?)
    }

    /// The file, decompressed, if that alone gives the same capture again. rocprofv3's streams need the code objects
    /// beside them, and neither the damage of an archive nor what a run lost is in the contents.
    fn data<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        let needs_more = |profile: &Profile| {
            profile.container == Container::Att || profile.problems.iter().any(|problem| problem.loses_work)
        };
        if !self.0.stands_alone() || py.detach(|| self.0.profile()).is_ok_and(needs_more) {
            return Ok(None);
        }
        self.0.source().bytes().map(|bytes| self.copy(py, &bytes)).transpose()
    }

    fn chunk<'py>(&self, py: Python<'py>, kind: &str, index: u32) -> PyResult<Bound<'py, PyBytes>> {
        if self.0.files().len() > 1 {
            return Err(UsageError::new_err(format!(
                "{}: a chunk is part of one file; open one of `files`",
                self.name()
            )));
        }
        let bytes = self.work(py, |capture| {
            let chunks = capture.source().chunks()?;
            let chunk = chunks.iter().find(|chunk| chunk.kind.eq_ignore_ascii_case(kind) && chunk.index == index);
            Ok(chunk.map(|chunk| capture.source().chunk_bytes(chunk)).transpose()?)
        })?;
        self.copy(py, &bytes.ok_or_else(|| self.lacks(&format!("{kind} chunk {index}"), "chunks()"))?)
    }

    fn elf<'py>(&self, py: Python<'py>, object: usize) -> PyResult<Bound<'py, PyBytes>> {
        let found = self.work(py, rgp_analyze::Capture::code_objects)?.objects.get(object);
        self.copy(py, &found.ok_or_else(|| self.lacks(&format!("code object {object}"), "shaders()"))?.elf)
    }

    fn run(&self, py: Python<'_>) -> PyResult<NativeRun> {
        self.work(py, store::Run::of).map(NativeRun)
    }

    fn page(&self, py: Python<'_>, redact: bool) -> PyResult<String> {
        self.work(py, |capture| rgp_report::page_with(capture, PageOptions::default().redact(redact)))
    }

    fn folded_stacks(&self, py: Python<'_>) -> PyResult<String> {
        self.work(py, rgp_report::folded_stacks)
    }

    fn perfetto(&self, py: Python<'_>, waves: bool, states: bool) -> PyResult<Vec<u8>> {
        self.work(py, |capture| {
            let mut trace = Vec::new();
            match rgp_report::write_perfetto(
                capture,
                PerfettoOptions::default().waves(waves).states(states),
                &mut trace,
            ) {
                Err(PerfettoError::Capture(error)) => Err(error),
                written => Ok(written.map(|()| trace)),
            }
        })?
        .map_err(|error| FormatError::new_err(error.to_string()))
    }

    /// A SIMD's slots, and the waves that a shader would have in it with 1, 2, 3... VGPRs and all else the same.
    /// The LDS and the workgroup's size are those of a launch, which can differ from what the code object states.
    fn waves_by_vgprs(
        &self,
        py: Python<'_>,
        shader: usize,
        lds_bytes: Option<u32>,
        workgroup_size: Option<u32>,
    ) -> PyResult<Option<(u32, Vec<u32>)>> {
        let profile = self.work(py, rgp_analyze::Capture::profile)?;
        let code = self.work(py, rgp_analyze::Capture::code_objects)?;
        let rows = self.work(py, rgp_analyze::Capture::shaders)?;
        let found = code.shaders.get(shader).zip(rows.iter().nth(shader));
        let (shader, row) = found.ok_or_else(|| self.lacks(&format!("shader {shader}"), "shaders()"))?;
        // The table adds what the trace knows to what the code object states.
        let narrow = |count: Option<u64>| u32::try_from(count?).ok();
        let mut resources = shader.resources;
        resources.sgprs = narrow(row.sgprs);
        resources.lds_bytes = lds_bytes.or(narrow(row.lds_bytes));
        resources.wave_size = narrow(row.wave_size);
        resources.workgroup_size = workgroup_size.or(narrow(row.workgroup_size));
        let gfx = profile.gfx.or(code.target().map(|target| target.gfx()));
        Ok(gfx.and_then(|gfx| Hardware::of(gfx, profile.gpu.as_ref(), code)).and_then(|hardware| {
            let max_vgprs = hardware.max_vgprs(resources.wave_size.unwrap_or(64), 1)?;
            let waves = (1..=max_vgprs).map_while(|vgprs| {
                resources.vgprs = Some(vgprs);
                Some(hardware.limit(shader.stage, &resources)?.waves_per_simd)
            });
            Some((hardware.slots_per_simd(), waves.collect()))
        }))
    }
}

impl PyCapture {
    /// Does something that may decode the capture.
    fn work<'a, T: Send>(
        &'a self,
        py: Python<'_>,
        job: impl Fn(&'a rgp_analyze::Capture) -> Result<T, Error> + Sync,
    ) -> PyResult<T> {
        loop {
            let monitor = self.0.monitor();
            let watched = work::watched(py, || job(&self.0), |_| Ok(()), || monitor.interrupt());
            match watched.inspect_err(|_| monitor.resume())? {
                // Ctrl-C was meant for another thread's work on this capture.
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => return result.map_err(exception),
            }
        }
    }

    /// The bytes may be those of a mapped file, and are worthless if that has changed.
    fn copy<'py>(&self, py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        let copy = PyBytes::new(py, bytes);
        self.0.source().check_unchanged().map(|()| copy).map_err(|error| exception(error.into()))
    }

    fn lacks(&self, what: &str, table: &str) -> PyErr {
        UsageError::new_err(format!("{}: it has no {what}; {table} lists those that it has", self.name()))
    }
}

/// Whether work is missing, and the message.
pub(crate) type Warning = (bool, String);

/// What the command would print beside a table. If `strict`, missing work is an error.
pub(crate) fn warnings(capture: &rgp_analyze::Capture, strict: bool) -> Result<Vec<Warning>, Error> {
    if strict {
        capture.require_complete()?;
    }
    let word = |warning: rgp_analyze::tables::Diagnostic| {
        let is_loss = warning.severity == Severity::Error;
        let incomplete = if is_loss { "the capture is incomplete. " } else { "" };
        (is_loss, format!("{}: {incomplete}{}", capture.name(), warning.message))
    };
    Ok(capture.warnings()?.into_iter().map(word).collect())
}
