//! Cuts the life of a wave into pieces with no gap or overlap, each in one state and charged to one instruction.

use rgp_format::code::pipes::{Pipe, StepClass};

use super::execution::Execution;
use super::path::WavePath;
use super::waits::{Outstanding, PendingStep};
use crate::code::function::{Function, InstructionId, StepFacts};
use crate::named_enum::{NamedEnum, named_enum};

/// No token tells of a miss in the instruction cache. An idle time of this many clocks or more is taken for one.
pub(crate) const MIN_FETCH_CYCLES: u64 = 128;

named_enum! {
    /// What a wave is doing.
    WaveState {
        /// It has been launched, and its first instruction has yet to start.
        Start = "start",
        /// It issues an instruction to a pipe.
        Issue = "issue",
        /// Its instruction is ready, and the pipe does not take it.
        Stall = "stall",
        /// Its next instruction is not ready: it needs a result, or is yet to be fetched.
        Idle = "idle",
        /// It waits for a counter of unfinished instructions.
        Wait = "wait",
        /// It waits for the other waves of its workgroup.
        Barrier = "barrier",
        /// It sleeps.
        Sleep = "sleep",
        /// It has reached `s_endpgm`, and has yet to end.
        Drain = "drain",
    }
}

named_enum! {
    /// What a wave's state is on: a pipe, or the fetching of instructions.
    StateCause {
        /// Vector arithmetic.
        Valu = "valu",
        /// Matrix multiplication.
        Matrix = "matrix",
        /// Scalar arithmetic.
        Salu = "salu",
        /// Scalar memory.
        Smem = "smem",
        /// Vector memory.
        Vmem = "vmem",
        /// Local data share.
        Lds = "lds",
        /// Export.
        Export = "export",
        /// Branches and messages.
        Branch = "branch",
        /// The instruction cache, going by the length of a gap.
        Fetch = "fetch",
    }
}

impl From<Pipe> for StateCause {
    #[inline(always)]
    fn from(pipe: Pipe) -> Self {
        // The causes begin with the pipes, in their order.
        Self::VALUES[pipe as usize]
    }
}

/// A stretch of a wave's life in one state, on its engine's clock. It can be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LifePiece {
    pub(crate) state: WaveState,
    pub(crate) on: Option<StateCause>,
    pub(crate) start: u64,
    pub(crate) end: u64,
}

impl LifePiece {
    #[inline(always)]
    pub(crate) fn cycles(self) -> u64 {
        self.end - self.start
    }
}

/// What takes the pieces of a step.
pub(crate) trait PieceSink {
    fn piece(&mut self, piece: LifePiece);

    /// Follows the piece of a wait, with what it awaited.
    fn waited(&mut self, _piece: LifePiece, _awaited: Option<PendingStep>) {}
}

/// How far the life of one wave has been cut.
#[derive(Default)]
pub(crate) struct WaveLife {
    pub(crate) start: u64,
    /// Where the next piece begins. It never moves back, nor past `end`.
    pub(crate) cursor: u64,
    /// The latest possible time, until the wave's end is known.
    end: u64,
    has_stepped: bool,
    outstanding: Outstanding,
}

impl WaveLife {
    /// Makes this the life of the wave whose first stretch is `path`.
    pub(crate) fn begin(&mut self, path: &WavePath) {
        self.start = path.executions()[0].time;
        self.cursor = self.start;
        self.has_stepped = false;
        self.outstanding.clear();
    }

    /// Comes before the steps of each stretch.
    pub(crate) fn enter(&mut self, path: &WavePath) {
        self.end = path.outcome.ended.unwrap_or(u64::MAX).max(self.cursor);
    }

    /// Whether neither what has been cut nor the wave's end reaches into the steps between the first and the last of `path`.
    pub(crate) fn is_within(&self, path: &WavePath) -> bool {
        let executions = path.executions();
        let (&[_, first, second, ..], &[.., last, _]) = (executions, executions) else { return false };
        self.cursor <= first.end().min(second.start()) && last.start() <= self.end
    }

    /// Cuts the pieces of one execution of the instruction `id`. `next` is the wave's next.
    #[inline(always)]
    pub(crate) fn step(
        &mut self,
        function: &Function,
        id: InstructionId,
        facts: StepFacts,
        execution: Execution,
        next: Execution,
        sink: &mut impl PieceSink,
    ) {
        let end = execution.end().min(next.start());
        if !self.has_stepped {
            self.has_stepped = true;
            let takes_its_stall = matches!(facts.class, StepClass::Pipe(_) | StepClass::Sleep);
            let first = if takes_its_stall { execution.start() } else { execution.time };
            sink.piece(self.until(first, WaveState::Start, None));
        }
        match facts.class {
            StepClass::Pipe(pipe) => {
                // A skipped instruction leaves an immediate token, which does not show that the pipe held it back.
                sink.piece(self.idle_until(if execution.kind.is_wait() { execution.time } else { execution.start() }));
                sink.piece(self.until(execution.time, WaveState::Stall, Some(pipe.into())));
                sink.piece(self.until(end, WaveState::Issue, Some(pipe.into())));
                if facts.has_effects() {
                    self.issue(function, id, execution);
                }
            }
            StepClass::Wait => {
                let awaited = self.wait(function, id, execution, end);
                let on = awaited.and_then(|step| step.pipe).map(StateCause::from);
                let piece = self.until(end, WaveState::Wait, on);
                sink.piece(piece);
                sink.waited(piece, awaited);
            }
            StepClass::DependencyWait => sink.piece(self.until(end, WaveState::Idle, None)),
            StepClass::Filler => sink.piece(self.idle_until(end)),
            StepClass::Sleep => sink.piece(self.until(end, WaveState::Sleep, None)),
            StepClass::Barrier => sink.piece(self.until(next.start(), WaveState::Barrier, None)),
            StepClass::End => {
                let on = self.outstanding.has_vector_memory().then_some(StateCause::Vmem);
                // Tokens after `s_endpgm` leave the end unknown here. Such a wave is not whole, and does not count.
                let wave_end = if self.end == u64::MAX { end } else { self.end };
                sink.piece(self.until(wave_end, WaveState::Drain, on));
            }
        }
    }

    /// The part of a step of a pipe that concerns the counters.
    #[inline(always)]
    pub(crate) fn issue(&mut self, function: &Function, id: InstructionId, execution: Execution) {
        let facts = function.facts[id.row as usize];
        self.outstanding.issue(function, facts, PendingStep { id, pipe: facts.awaited_on, issue: execution.time });
    }

    /// The same for a wait that lasted until `end`. Gives what it awaited.
    #[inline(always)]
    pub(crate) fn wait(
        &mut self,
        function: &Function,
        id: InstructionId,
        execution: Execution,
        end: u64,
    ) -> Option<PendingStep> {
        let facts = function.facts[id.row as usize];
        self.outstanding.wait(function, facts, PendingStep { id, pipe: facts.awaited_on, issue: execution.time }, end)
    }

    #[inline(always)]
    fn until(&mut self, time: u64, state: WaveState, on: Option<StateCause>) -> LifePiece {
        let start = self.cursor;
        self.cursor = time.min(self.end).max(start);
        LifePiece { state, on, start, end: self.cursor }
    }

    #[inline(always)]
    fn idle_until(&mut self, time: u64) -> LifePiece {
        let piece = self.until(time, WaveState::Idle, None);
        LifePiece { on: (piece.cycles() >= MIN_FETCH_CYCLES).then_some(StateCause::Fetch), ..piece }
    }
}

/// The clocks in each state, by what it is on.
#[derive(Clone, Debug, Default)]
pub(crate) struct StateCycles([[u64; StateCause::VALUES.len() + 1]; WaveState::VALUES.len()]);

impl StateCycles {
    #[inline(always)]
    fn column(on: Option<StateCause>) -> usize {
        on.map_or(StateCause::VALUES.len(), |cause| cause as usize)
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, state: WaveState, on: Option<StateCause>, cycles: u64) {
        let sum = &mut self.0[state as usize][Self::column(on)];
        *sum = sum.wrapping_add(cycles);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        for (sum, more) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *sum = sum.wrapping_add(*more);
        }
    }

    pub(crate) fn get(&self, state: WaveState, on: Option<StateCause>) -> u64 {
        self.0[state as usize][Self::column(on)]
    }

    /// Each state and cause that has time.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (WaveState, Option<StateCause>, u64)> {
        let causes = || StateCause::VALUES.iter().copied().map(Some).chain([None]);
        let all =
            WaveState::VALUES.iter().flat_map(move |&state| causes().map(move |on| (state, on, self.get(state, on))));
        all.filter(|&(.., cycles)| cycles > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pipe_is_the_cause_of_its_name() {
        assert!(Pipe::ALL.iter().all(|&pipe| StateCause::from(pipe).name() == pipe.name()));
    }
}
