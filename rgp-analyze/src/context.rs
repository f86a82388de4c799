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
use crate::parallel;
use crate::query::Query;
use crate::selection::Selection;
use crate::source::input::{CaptureInput, InputFile, OpenFile};
use crate::timeline::data::Timeline;
use crate::timeline::file::TimelineFile;
use crate::timeline::outline;
use crate::timeline::run::{MAX_RUN_EVENTS, RunBuilder, RunRefusal};
use crate::timeline::run_checks::FileOrigin;
use crate::timing::cache::TimingCache;
use crate::timing::second_pass::SecondPass;

/// A run's files are decoded in rounds of about this many bytes or files, which are all in memory until they are joined.
const ROUND_BYTES: u64 = 16 << 20;
const ROUND_FILES: usize = 256;

/// A capture's files, with its time line and instruction timing, each made on first use.
pub(crate) struct Context {
    input: CaptureInput,
    decoder: Decoder,
    monitor: Monitor,
    timeline: OnceLock<Timeline>,
    /// No table but the whole capture's `summary` is expected.
    is_for_summary: bool,
    outline: OnceLock<Option<Timeline>>,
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
            timeline: OnceLock::new(),
            is_for_summary: false,
            outline: OnceLock::new(),
            timing: TimingCache::default(),
            graphics: OnceLock::new(),
            pass_costs: OnceLock::new(),
            ledger: OnceLock::new(),
        })
    }

    pub(crate) fn with_decoder(self, decoder: Decoder) -> Self {
        Self { decoder, ..self }
    }

    pub(crate) fn for_summary(self) -> Self {
        Self { is_for_summary: true, ..self }
    }

    pub(crate) fn name(&self) -> &str {
        &self.input.name
    }

    pub(crate) fn input(&self) -> &CaptureInput {
        &self.input
    }

    /// That of a run's first file.
    pub(crate) fn source(&self) -> &Source {
        &self.input.first.source
    }

    pub(crate) fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// That of a run's first file. The GPU is the same in all; streams and queue events are each file's own.
    pub(crate) fn profile(&self) -> Result<&Profile, Error> {
        self.input.first.profile()
    }

    pub(crate) fn timeline(&self) -> Result<&Timeline, Error> {
        once(&self.timeline, || {
            let mut timeline = if self.input.files.len() == 1 {
                self.input.read(0, |file| self.timeline_of(file, &self.monitor))?
            } else {
                self.timeline_of_run(MAX_RUN_EVENTS)?
            };
            if let Some(loss) = &self.input.loss {
                timeline.diagnostics.add(DiagnosticCode::IncompleteRun, None, 1, loss);
            }
            Ok(timeline)
        })
    }

    /// The time line, or its [`outline`] if that is all that will be needed.
    pub(crate) fn outline(&self) -> Result<&Timeline, Error> {
        let is_one_file = self.input.files.len() == 1 && self.input.loss.is_none();
        if self.is_for_summary
            && is_one_file
            && self.timeline.get().is_none()
            && let Some(outline) = once(&self.outline, || self.input.read(0, |file| self.outline_of(file)))?
        {
            return Ok(outline);
        }
        self.timeline()
    }

    fn outline_of(&self, file: &OpenFile) -> Result<Option<Timeline>, Error> {
        let profile = file.profile()?;
        let Some(kernel) = self.decoder.kernel()? else { return Ok(None) };
        let Some(folding) = outline::folding(profile, kernel) else { return Ok(None) };
        let decoded = decode(profile, Some(kernel), Some(folding), &self.monitor);
        self.check_interrupt()?;
        Timeline::outline(profile, decoded, kernel)
            .map_err(|limit| Error::new(ErrorKind::Limit, file.source.name(), limit))
    }

    fn timeline_of(&self, file: &OpenFile, monitor: &Monitor) -> Result<Timeline, Error> {
        let profile = file.profile()?;
        let kernel = self.decoder.kernel()?;
        let decoded = decode(profile, kernel, None, monitor);
        self.check_interrupt()?;
        Timeline::new(profile, decoded, kernel.is_none())
            .map_err(|limit| Error::new(ErrorKind::Limit, file.source.name(), limit))
    }

    fn timeline_of_run(&self, max_events: usize) -> Result<Timeline, Error> {
        let files = &self.input.files;
        let read = |index: usize| {
            self.input.read(index, |open| {
                // The capture's monitor counts files.
                let timeline = self.timeline_of(open, &Monitor::default())?;
                let file = &files[index];
                Ok((FileOrigin::new(file.name.clone(), file.is_numbered(), open.profile()?, &timeline), timeline))
            })
        };
        self.monitor.begin(files.len() as u64);
        let mut run = RunBuilder::new(max_events);
        let mut first_loss = None;
        let mut round = 0..0;
        while round.end < files.len() {
            round = round.end..round.end + round_len(&files[round.end..]);
            for (index, result) in round.clone().zip(parallel::map(round.clone().collect(), true, read)) {
                match result {
                    Ok((origin, timeline)) => {
                        run.add(index, origin, timeline).map_err(|refusal| self.refuse(refusal))?
                    }
                    Err(error) if files[index].is_lost(&error) => {
                        run.add_lost(format!("The run lacks the work of {error}"));
                        first_loss.get_or_insert(error);
                    }
                    Err(error) => return Err(error),
                }
            }
            self.monitor.advance(round.len() as u64);
        }
        run.finish().ok_or_else(|| first_loss.expect("a run has files, and each was added or lost"))
    }

    fn refuse(&self, refusal: RunRefusal) -> Error {
        match refusal {
            RunRefusal::Mixed(message) => self.error(ErrorKind::Usage, message),
            RunRefusal::Limit(message) => {
                self.error(ErrorKind::Limit, format!("{message}; join fewer files at a time"))
            }
        }
    }

    pub(crate) fn select(&self, query: &Query) -> Result<Selection<'_>, Error> {
        Selection::new(self.name(), self.timeline()?, query)
    }

    pub(crate) fn second_pass(&self) -> Result<SecondPass<'_>, Error> {
        let timeline = self.timeline()?;
        Ok(SecondPass::new(&self.input, timeline, self.decoder.kernel()?, &self.monitor, &self.timing))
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

    /// Runs something that reads one of the time line's files, which a run opens again for it.
    pub(crate) fn read_file<T>(
        &self,
        file: &TimelineFile,
        work: impl FnOnce(&OpenFile) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.check_interrupt()?;
        self.input.read(file.input, work)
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

/// How many of `files` make a round: at least one.
fn round_len(files: &[InputFile]) -> usize {
    let mut bytes = 0;
    let fitting = files.iter().take(ROUND_FILES).take_while(|file| {
        bytes += file.bytes();
        bytes <= ROUND_BYTES
    });
    fitting.count().max(1)
}

/// Fills `cell` on first use. Two threads may both do the work: a lock held across parallel work could deadlock a
/// thread pool, and would stay locked in a forked child.
pub(crate) fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_past_the_limit_of_events_is_refused() -> Result<(), Error> {
        let context = Context::new(CaptureInput::join("both", &["../testdata/demo.rgp"; 2])?)?;
        let events = context.timeline()?.events.len();
        assert_eq!(context.timeline_of_run(events)?.events.len(), events);

        let limit = events - 1;
        let error = context.timeline_of_run(limit).err().expect("one event is too many");
        assert_eq!(error.kind(), ErrorKind::Limit);
        let message = format!("it has more than {limit} events, which is the limit; join fewer files at a time");
        assert_eq!(error.message(), message);
        assert!(error.to_string().contains("both"), "{error}");
        Ok(())
    }
}
