//! What each wait waited for, found by keeping a queue for each of a wave's counters.

use std::collections::VecDeque;

use rgp_format::code::pipes::Pipe;
use rgp_format::isa::Counter;

use super::path::StraightRun;
use crate::code::function::{CounterEffect, Function, Functions, InstructionId, StepFacts};

/// No counter counts higher, so what is older has completed.
const MAX_PENDING: usize = 64;
/// LDS answers within this many clocks, so a wait that ends later was for something else. Our judgement.
const MAX_LDS_CYCLES: u64 = 256;
/// The trace does not say which of several kinds of work came back last. We take the one that is usually slowest.
const SLOWEST_FIRST: [Pipe; 4] = [Pipe::Vmem, Pipe::Export, Pipe::Smem, Pipe::Lds];
const VECTOR_MEMORY: [Counter; 6] =
    [Counter::Vm, Counter::Vs, Counter::Load, Counter::Store, Counter::Sample, Counter::Bvh];

/// An instruction that has issued and may not have completed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingStep {
    pub(crate) id: InstructionId,
    /// What a wait for it is on.
    pub(crate) pipe: Option<Pipe>,
    pub(crate) issue: u64,
}

/// A wave's unfinished instructions: for each counter, the oldest first.
#[derive(Default)]
pub(crate) struct Outstanding([VecDeque<PendingStep>; Counter::ALL.len()]);

impl Outstanding {
    pub(crate) fn clear(&mut self) {
        self.0.iter_mut().for_each(VecDeque::clear);
    }

    pub(crate) fn has_vector_memory(&self) -> bool {
        VECTOR_MEMORY.iter().any(|&counter| !self.0[counter as usize].is_empty())
    }

    /// Applies an effect of `step`, and reports each instruction that it is the first to require complete.
    #[inline(always)]
    fn apply(&mut self, effect: CounterEffect, step: PendingStep, mut required: impl FnMut(PendingStep)) {
        match effect {
            CounterEffect::Raise(counter) => {
                let queue = &mut self.0[counter as usize];
                if queue.len() == MAX_PENDING {
                    queue.pop_front();
                }
                queue.push_back(step);
            }
            CounterEffect::Wait(wait) => {
                let queue = &mut self.0[wait.counter as usize];
                while queue.len() > wait.allowed as usize
                    && let Some(oldest) = queue.pop_front()
                {
                    required(oldest);
                }
            }
        }
    }

    /// Takes a step that is no wait.
    #[inline(always)]
    pub(crate) fn issue(&mut self, function: &Function, facts: StepFacts, step: PendingStep) {
        for &(_, effect) in function.effects_of(facts) {
            self.apply(effect, step, |_| {});
        }
    }

    /// Takes a wait that lasted until `end`. Gives what it awaited: the youngest step that it required of the pipe that
    /// it waited on.
    #[inline(always)]
    pub(crate) fn wait(
        &mut self,
        function: &Function,
        facts: StepFacts,
        wait: PendingStep,
        end: u64,
    ) -> Option<PendingStep> {
        let mut youngest: [Option<PendingStep>; Pipe::ALL.len()] = [None; _];
        let mut last_issue = 0;
        for &(_, effect) in function.effects_of(facts) {
            self.apply(effect, wait, |step| {
                let Some(pipe) = step.pipe else { return };
                let known = &mut youngest[pipe as usize];
                if known.is_none_or(|known| known.issue <= step.issue) {
                    *known = Some(step);
                    last_issue = last_issue.max(step.issue);
                }
            });
        }
        let recent_lds = youngest[Pipe::Lds as usize]
            .filter(|step| step.issue == last_issue && end.saturating_sub(step.issue) <= MAX_LDS_CYCLES);
        recent_lds.or_else(|| SLOWEST_FIRST.iter().find_map(|&pipe| youngest[pipe as usize]))
    }

    /// Follows `runs` without their times, and reports each wait with each instruction that it required.
    pub(crate) fn follow(
        &mut self,
        runs: &[StraightRun],
        functions: Functions,
        mut required: impl FnMut(InstructionId, InstructionId),
    ) {
        for run in runs {
            let Some(first) = run.first else {
                self.clear();
                continue;
            };
            for &(row, effect) in functions.get(first.function).effects_in(first.row..first.row + run.len) {
                let id = InstructionId { row, ..first };
                self.apply(effect, PendingStep { id, pipe: None, issue: 0 }, |step| required(id, step.id));
            }
        }
    }
}
