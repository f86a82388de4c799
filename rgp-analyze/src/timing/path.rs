//! What a walk gives: a wave's way through its code, a stretch at a time, and what became of the wave.

use std::ops::Range;

use super::execution::Execution;
use crate::code::function::{InstructionId, PAGE};

/// Instructions that a wave ran one after the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StraightRun {
    /// `None` for an execution that only marks where a gap in the walk begins or ends.
    pub(crate) first: Option<InstructionId>,
    pub(crate) len: u32,
    /// The last is a branch that was taken, or a jump.
    pub(crate) ends_taken: bool,
}

/// A run that lies in code.
pub(crate) struct PathStretch {
    pub(crate) first: InstructionId,
    pub(crate) ends_taken: bool,
    /// Among the path's executions, of which there is one more on either side.
    pub(crate) executions: Range<usize>,
}

impl PathStretch {
    /// Its parts that each lie in one page.
    #[inline(always)]
    pub(crate) fn by_page(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let first = self.first;
            let start = self.executions.start;
            let count = self.executions.len().min(PAGE - first.row as usize % PAGE);
            self.first = first.after(count as u32);
            self.executions.start += count;
            let ends_taken = self.ends_taken && self.executions.is_empty();
            (count > 0).then_some(Self { first, ends_taken, executions: start..start + count })
        })
    }

    /// The first row of the page in which it begins.
    #[inline(always)]
    pub(crate) fn page(&self) -> InstructionId {
        InstructionId { row: self.first.row / PAGE as u32 * PAGE as u32, ..self.first }
    }
}

/// A stretch of a wave's way through its code.
#[derive(Default)]
pub(crate) struct WavePath {
    /// One for each instruction of the runs, with one more before and after them. Before a wave's first instruction
    /// stands the instant of its start.
    pub(super) executions: Vec<Execution>,
    pub(crate) runs: Vec<StraightRun>,
    /// More of the wave will come.
    pub(crate) goes_on: bool,
    /// What has become of the wave so far.
    pub(crate) outcome: WalkOutcome,
}

impl WavePath {
    pub(crate) fn placed(&self) -> impl Iterator<Item = PathStretch> {
        let mut next = 1;
        self.runs.iter().filter_map(move |run| {
            let executions = next..next + run.len as usize;
            next = executions.end;
            Some(PathStretch { first: run.first?, ends_taken: run.ends_taken, executions })
        })
    }

    pub(crate) fn executions(&self) -> &[Execution] {
        &self.executions
    }

    /// Whether the wave is whole, or may still turn out so.
    pub(crate) fn may_be_whole(&self) -> bool {
        if self.goes_on { self.outcome.is_unbroken() } else { self.outcome.is_whole() }
    }

    pub(super) fn extend(&mut self, first: InstructionId, executions: &[Execution]) {
        let len = executions.len() as u32;
        self.executions.extend_from_slice(executions);
        match self.runs.last_mut() {
            Some(last) if !last.ends_taken && last.first.map(|id| id.after(last.len)) == Some(first) => last.len += len,
            _ => self.runs.push(StraightRun { first: Some(first), len, ends_taken: false }),
        }
    }

    /// Notes where a gap in the walk begins or ends.
    pub(super) fn mark(&mut self, time: u64) {
        self.executions.push(Execution::instant(time));
        self.runs.push(StraightRun { first: None, len: 1, ends_taken: false });
    }

    /// When its last execution ended.
    pub(super) fn end(&self) -> u64 {
        self.executions.last().map_or(0, |execution| execution.end())
    }
}

/// What became of a wave.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WalkOutcome {
    pub(crate) has_tokens: bool,
    /// Its instructions that are in the tables.
    pub(crate) placed: u64,
    /// It was saved earlier, so this is not its beginning.
    pub(crate) is_restored: bool,
    /// It stopped matching its code.
    pub(crate) strayed: bool,
    /// It jumped out of the capture's code, or met an instruction that no token lets us follow.
    pub(crate) left: bool,
    pub(crate) trapped: bool,
    pub(crate) cut: bool,
    /// When it ended, if it did so at `s_endpgm`.
    pub(crate) ended: Option<u64>,
}

impl WalkOutcome {
    fn is_unbroken(self) -> bool {
        !(self.is_restored || self.strayed || self.left || self.trapped)
    }

    /// Whether it was followed without a gap from its first instruction to its end.
    pub(crate) fn is_whole(self) -> bool {
        self.is_unbroken() && self.ended.is_some()
    }
}
