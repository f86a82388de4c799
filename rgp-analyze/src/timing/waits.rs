//! What each wait waited for, found by keeping a wave's counters as the hardware does.

use std::collections::VecDeque;

use rgp_format::isa::Counter;

use super::walk::Run;
use crate::code::function::{Effect, Functions, InstructionId};

/// No counter counts higher, so what is older has completed.
const MOST: usize = 64;

/// A wave's unfinished instructions, oldest first: by counter, those that complete in any order and those in turn.
#[derive(Default)]
pub(crate) struct Outstanding([[VecDeque<InstructionId>; 2]; Counter::ALL.len()]);

impl Outstanding {
    pub(crate) fn clear(&mut self) {
        self.0.as_flattened_mut().iter_mut().for_each(VecDeque::clear);
    }

    /// Follows `runs`, and reports each wait with each instruction that it is the first to require complete.
    pub(crate) fn follow(
        &mut self,
        runs: &[Run],
        functions: Functions,
        mut waited: impl FnMut(InstructionId, InstructionId),
    ) {
        for run in runs {
            let Some(first) = run.spot else {
                self.clear();
                continue;
            };
            let effects = &functions.get(first.function).effects;
            let later = &effects[effects.partition_point(|&(row, _)| row < first.row)..];
            for &(row, effect) in later.iter().take_while(|&&(row, _)| row < first.row + run.len) {
                let spot = InstructionId { row, ..first };
                match effect {
                    Effect::Raise(increment) => {
                        let queue = &mut self.0[increment.counter as usize][usize::from(increment.in_order)];
                        if queue.len() == MOST {
                            queue.pop_front();
                        }
                        queue.push_back(spot);
                    }
                    Effect::Wait(wait) => {
                        let [unordered, ordered] = &mut self.0[wait.counter as usize];
                        let due = ordered.len().saturating_sub(wait.allowed as usize);
                        ordered.drain(..due).for_each(|cause| waited(spot, cause));
                        if wait.allowed == 0 {
                            unordered.drain(..).for_each(|cause| waited(spot, cause));
                        }
                    }
                }
            }
        }
    }
}
