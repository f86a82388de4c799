//! What each wait waited for, found by keeping a queue for each of a wave's counters.

use std::ops::Range;

use rgp_format::code::pipes::Pipe;
use rgp_format::isa::WaitCounter;

use super::path::StraightRun;
use crate::code::function::{CounterEffect, Function, Functions, InstructionId, StepFacts};

/// No counter counts higher, so what is older has completed.
const MAX_PENDING: usize = 64;
/// LDS answers within this many clocks, so a wait that ends later was for something else. Our judgement.
const MAX_LDS_CYCLES: u64 = 256;
/// The trace does not say which of several kinds of work came back last. We take the one that is usually slowest.
const SLOWEST_FIRST: [Pipe; 4] = [Pipe::Vmem, Pipe::Export, Pipe::Smem, Pipe::Lds];
const VECTOR_MEMORY: [WaitCounter; 6] =
    [WaitCounter::Vm, WaitCounter::Vs, WaitCounter::Load, WaitCounter::Store, WaitCounter::Sample, WaitCounter::Bvh];

/// An instruction that has issued and may not have completed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingStep {
    pub(crate) id: InstructionId,
    /// What a wait for it is on.
    pub(crate) pipe: Option<Pipe>,
    pub(crate) issue: u64,
}

/// The unfinished instructions of one counter.
#[derive(Default)]
struct CounterQueue {
    /// The last [`MAX_PENDING`] steps, by their number. Empty until the first.
    ring: Vec<PendingStep>,
    /// The numbers of those that are unfinished.
    numbers: Range<usize>,
    /// From this number on, all are of one pipe and in order of time.
    alike_from: usize,
}

impl CounterQueue {
    #[inline(always)]
    fn get(&self, number: usize) -> PendingStep {
        self.ring[number % MAX_PENDING]
    }

    #[inline(always)]
    fn raise(&mut self, step: PendingStep) {
        if self.ring.len() < MAX_PENDING {
            self.ring = vec![step; MAX_PENDING];
        }
        let number = self.numbers.end;
        let last = &self.ring[number.wrapping_sub(1) % MAX_PENDING];
        if last.pipe != step.pipe || last.issue > step.issue {
            self.alike_from = number;
        }
        self.ring[number % MAX_PENDING] = step;
        self.numbers.end += 1;
    }

    /// Gives the numbers of the steps that a wait is the first to require complete.
    #[inline(always)]
    fn wait(&mut self, allowed: u32) -> Range<usize> {
        let first = self.numbers.start.max(self.numbers.end.saturating_sub(MAX_PENDING));
        self.numbers.start = first.max(self.numbers.end.saturating_sub(allowed as usize));
        first..self.numbers.start
    }
}

/// A wave's unfinished instructions, by counter.
#[derive(Default)]
pub(crate) struct Outstanding([CounterQueue; WaitCounter::ALL.len()]);

impl Outstanding {
    pub(crate) fn clear(&mut self) {
        self.0.iter_mut().for_each(|queue| queue.numbers.start = queue.numbers.end);
    }

    pub(crate) fn has_vector_memory(&self) -> bool {
        VECTOR_MEMORY.iter().any(|&counter| !self.0[counter as usize].numbers.is_empty())
    }

    /// Applies an effect of `step`. Gives its queue, and the numbers there that it is the first to require complete.
    #[inline(always)]
    fn apply(&mut self, effect: CounterEffect, step: PendingStep) -> (&CounterQueue, Range<usize>) {
        match effect {
            CounterEffect::Raise(counter) => {
                let queue = &mut self.0[counter as usize];
                queue.raise(step);
                (queue, 0..0)
            }
            CounterEffect::Wait(wait) => {
                let queue = &mut self.0[wait.counter as usize];
                let required = queue.wait(wait.allowed);
                (queue, required)
            }
        }
    }

    /// Takes a step that is no wait.
    #[inline(always)]
    pub(crate) fn issue(&mut self, function: &Function, facts: StepFacts, step: PendingStep) {
        for &(_, effect) in function.effects_of(facts) {
            self.apply(effect, step);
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
        // Most waits are for one counter with one kind of work, of which the last that they require is the youngest.
        if let &[(_, CounterEffect::Wait(only))] = function.effects_of(facts)
            && let queue = &mut self.0[only.counter as usize]
            && queue.alike_from <= queue.numbers.start
        {
            let last = queue.wait(only.allowed).next_back()?;
            let youngest = queue.get(last);
            return youngest.pipe.is_some_and(|pipe| SLOWEST_FIRST.contains(&pipe)).then_some(youngest);
        }
        self.wait_for_any(function, facts, wait, end)
    }

    #[inline(never)]
    fn wait_for_any(
        &mut self,
        function: &Function,
        facts: StepFacts,
        wait: PendingStep,
        end: u64,
    ) -> Option<PendingStep> {
        let mut youngest: [Option<PendingStep>; Pipe::ALL.len()] = [None; _];
        let mut last_issue = 0;
        for &(_, effect) in function.effects_of(facts) {
            let (queue, required) = self.apply(effect, wait);
            for step in required.map(|number| queue.get(number)) {
                let Some(pipe) = step.pipe else { continue };
                let known = &mut youngest[pipe as usize];
                if known.is_none_or(|known| known.issue <= step.issue) {
                    *known = Some(step);
                    last_issue = last_issue.max(step.issue);
                }
            }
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
                let (queue, numbers) = self.apply(effect, PendingStep { id, pipe: None, issue: 0 });
                numbers.for_each(|number| required(id, queue.get(number).id));
            }
        }
    }
}
