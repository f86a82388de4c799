use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use rgp_format::code::Code;
use rgp_format::container::{Profile, Source};

use crate::analysis::Analysis;
use crate::tables::{self, Diagnostic, Severity};
use crate::{Decoder, Error, ErrorKind, Monitor, Query, Table, decode};

/// One capture. Opening it reads little; its tokens are decoded once, when a table first needs them.
///
/// ```
/// let capture = rgp_analyze::Capture::open("../testdata/demo.rgp")?;
/// for dispatch in capture.dispatches()? {
///     println!("{:?} took {:?} ns", dispatch.region, dispatch.duration_ns);
/// }
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub struct Capture {
    source: Source,
    pub(crate) decoder: Decoder,
    monitor: Monitor,
    profile: OnceLock<Profile>,
    analysis: OnceLock<Analysis>,
    pub(crate) instructions: crate::instructions::Cache,
}

impl Capture {
    /// Opens a capture of any kind, compressed or not, or a folder that rocprofv3 wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(Source::open(path)?)
    }

    /// A capture held in memory. `name` stands for it in messages.
    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        Self::new(Source::from_bytes(name, bytes)?)
    }

    /// A capture read from a pipe or the like. `name` stands for it in messages.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self, Error> {
        Self::new(Source::from_reader(name, reader)?)
    }

    fn new(source: Source) -> Result<Self, Error> {
        let decoder = Decoder::from_environment()?;
        let (monitor, profile, analysis, instructions) = Default::default();
        Ok(Self { source, decoder, monitor, profile, analysis, instructions })
    }

    /// Chooses the decoder, whatever `RGP_DECODER` says.
    pub fn with_decoder(self, decoder: Decoder) -> Self {
        Self { decoder, ..self }
    }

    /// The path that it was opened by, or the name that it was given.
    pub fn name(&self) -> &str {
        self.source.name()
    }

    /// The file's bytes and chunks.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// What the container states: the GPU, the API, the CPU, the clocks and the streams.
    pub fn profile(&self) -> Result<&Profile, Error> {
        once(&self.profile, || self.read(|| Ok(self.source.profile()?)))
    }

    /// The code objects and their shaders, numbered as in the tables.
    pub fn code(&self) -> Result<&Code, Error> {
        Ok(&self.analysis()?.code)
    }

    /// For another thread to watch or interrupt the work.
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// Any of the [`tables`] by name, filtered by `query`.
    pub fn table(&self, name: &str, query: &Query) -> Result<Table, Error> {
        let info = tables::find(name)?;
        query.check(info.name, info.options)?;
        let table = self.read(|| (info.build)(self, query))?;
        let is_timed = self.analysis.get().is_none_or(|analysis| analysis.timeline.is_timed);
        Ok(if is_timed { table } else { table.without_times() })
    }

    /// Whether nothing shows that work is missing.
    pub fn is_complete(&self) -> Result<bool, Error> {
        Ok(self.analysis()?.diagnostics.is_complete())
    }

    /// Fails with [`ErrorKind::Incomplete`] if work is missing.
    pub fn require_complete(&self) -> Result<(), Error> {
        match self.warnings()?.first().filter(|gravest| gravest.severity == Severity::Error) {
            Some(gravest) => {
                Err(self.error(ErrorKind::Incomplete, format!("the capture is incomplete. {}", gravest.message)))
            }
            None => Ok(()),
        }
    }

    /// The errors and warnings that bear on every table, gravest first and one for each code. The table `diagnostics`
    /// has them by engine, and adds those of counters and instruction timing.
    pub fn warnings(&self) -> Result<Vec<Diagnostic>, Error> {
        let mut rows = self.analysis()?.diagnostics.rows();
        rows.retain(|row| row.severity > Severity::Info);
        rows.dedup_by(|next, kept| {
            let is_same = next.code == kept.code;
            if is_same {
                (kept.count, kept.engine) = (kept.count + next.count, None);
            }
            is_same
        });
        Ok(rows)
    }

    pub(crate) fn analysis(&self) -> Result<&Analysis, Error> {
        once(&self.analysis, || {
            let (profile, kernel) = (self.profile()?, self.decoder.kernel()?);
            self.read(|| {
                let decoded = decode::decode(profile, kernel, &self.monitor);
                self.check_interrupt()?;
                Analysis::new(profile, decoded, kernel.is_none()).map_err(|limit| self.error(ErrorKind::Limit, limit))
            })
        })
    }

    /// Runs something that reads the file. Its result is worthless if the file changed meanwhile.
    fn read<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let result = work();
        self.source.check_unchanged()?;
        result
    }

    pub(crate) fn check_interrupt(&self) -> Result<(), Error> {
        if self.monitor.is_interrupted() { Err(self.error(ErrorKind::Interrupted, "interrupted")) } else { Ok(()) }
    }

    pub(crate) fn error(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::new(kind, self.name(), message)
    }
}

/// Fills `cell` on first use. Two threads may both do the work: a lock held across parallel work could deadlock a
/// thread pool, and would stay locked in a forked child.
pub(crate) fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").field("name", &self.name()).finish_non_exhaustive()
    }
}
