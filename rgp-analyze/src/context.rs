//! What the tables of a capture are made from.

use std::sync::OnceLock;

use rgp_format::container::{Profile, Source};
use rgp_format::diagnostic::DiagnosticCode;

use crate::decode::decoder::Decoder;
use crate::decode::streams::decode;
use crate::error::{Error, ErrorKind};
use crate::graphics::pass_costs::{PassCost, pass_costs};
use crate::graphics::state::GraphicsState;
use crate::ledger::data::Ledger;
use crate::monitor::Monitor;
use crate::query::Query;
use crate::selection::Selection;
use crate::source::input::CaptureInput;
use crate::timeline::data::Timeline;
use crate::timing::cache::TimingCache;
use crate::timing::second_pass::SecondPass;

/// A capture's source, with its profile, time line and instruction timing, each made on first use.
pub(crate) struct Context {
    input: CaptureInput,
    decoder: Decoder,
    monitor: Monitor,
    profile: OnceLock<Profile>,
    timeline: OnceLock<Timeline>,
    timing: TimingCache,
    graphics: OnceLock<GraphicsState>,
    pass_costs: OnceLock<Vec<PassCost>>,
    ledger: OnceLock<Option<Ledger>>,
}

impl Context {
    pub(crate) fn new(input: CaptureInput) -> Result<Self, Error> {
        Ok(Self {
            input,
            decoder: Decoder::from_environment()?,
            monitor: Monitor::default(),
            profile: OnceLock::new(),
            timeline: OnceLock::new(),
            timing: TimingCache::default(),
            graphics: OnceLock::new(),
            pass_costs: OnceLock::new(),
            ledger: OnceLock::new(),
        })
    }

    pub(crate) fn with_decoder(self, decoder: Decoder) -> Self {
        Self { decoder, ..self }
    }

    pub(crate) fn name(&self) -> &str {
        self.input.source.name()
    }

    pub(crate) fn input(&self) -> &CaptureInput {
        &self.input
    }

    pub(crate) fn source(&self) -> &Source {
        &self.input.source
    }

    pub(crate) fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    pub(crate) fn profile(&self) -> Result<&Profile, Error> {
        once(&self.profile, || self.read(|| Ok(self.source().profile()?)))
    }

    pub(crate) fn timeline(&self) -> Result<&Timeline, Error> {
        once(&self.timeline, || {
            let profile = self.profile()?;
            let kernel = self.decoder.kernel()?;
            self.read(|| {
                let decoded = decode(profile, kernel, &self.monitor);
                self.check_interrupt()?;
                let timeline = Timeline::new(profile, decoded, kernel.is_none());
                let mut timeline = timeline.map_err(|limit| self.error(ErrorKind::Limit, limit))?;
                if let Some(loss) = &self.input.loss {
                    timeline.diagnostics.add(DiagnosticCode::IncompleteRun, None, 1, loss);
                }
                Ok(timeline)
            })
        })
    }

    pub(crate) fn select(&self, query: &Query) -> Result<Selection<'_>, Error> {
        Selection::new(self.name(), self.timeline()?, query)
    }

    pub(crate) fn second_pass(&self) -> Result<SecondPass<'_>, Error> {
        let timeline = self.timeline()?;
        Ok(SecondPass::new(self.name(), self.profile()?, timeline, self.decoder.kernel()?, &self.monitor, &self.timing))
    }

    /// Each draw's state and pass. The first use reads one engine's tokens again, if the capture has draws.
    pub(crate) fn graphics(&self) -> Result<&GraphicsState, Error> {
        once(&self.graphics, || {
            let second_pass = self.second_pass()?;
            self.read(|| {
                GraphicsState::new(self.timeline()?, |recording, visit| second_pass.read_structure(recording, visit))
            })
        })
    }

    /// By pass. The first use goes through all waves again.
    pub(crate) fn pass_costs(&self) -> Result<&[PassCost], Error> {
        Ok(once(&self.pass_costs, || Ok(pass_costs(self.timeline()?, self.graphics()?)))?)
    }

    /// The ledger of the whole span, if the capture has one. The first use goes through all waves again.
    pub(crate) fn ledger(&self) -> Result<Option<&Ledger>, Error> {
        let timeline = self.timeline()?;
        Ok(once(&self.ledger, || Ok(Ledger::new(timeline, timeline.busy.hull().unwrap_or_default())))?.as_ref())
    }

    /// Runs something that reads the file. Its result is worthless if the file changed meanwhile.
    pub(crate) fn read<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let result = work();
        self.source().check_unchanged()?;
        result
    }

    pub(crate) fn check_interrupt(&self) -> Result<(), Error> {
        self.monitor.check(self.name())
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
