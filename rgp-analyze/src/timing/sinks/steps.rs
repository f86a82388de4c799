//! The waves that have instructions, and one wave's instructions in order.

use crate::code::function::InstructionId;
use crate::timing::execution::Execution;
use crate::timing::sink::{Sink, WaveId};
use crate::timing::waits::Outstanding;
use crate::timing::walk::{Outcome, Path};

/// Lists the waves that have instructions, with their number.
#[derive(Default)]
pub(crate) struct TimedWaves(pub(crate) Vec<(WaveId, u64)>);

impl Sink for TimedWaves {
    fn path(&mut self, _: WaveId, _: &Path, _: Option<&mut Outstanding>) {}

    fn end(&mut self, wave: WaveId, outcome: Outcome) {
        self.0.extend((outcome.placed > 0).then_some((wave, outcome.placed)));
    }
}

/// Keeps each instruction with its idle time and its interval.
#[derive(Default)]
pub(crate) struct StepLog(pub(crate) Vec<(InstructionId, Execution, u64, u64)>);

impl Sink for StepLog {
    fn path(&mut self, _: WaveId, path: &Path, _: Option<&mut Outstanding>) {
        for (first, _, range) in path.placed() {
            let executions = &path.executions()[range.start - 1..range.end + 1];
            self.0.extend(executions.array_windows().zip(0..).map(|(&[before, execution, next], index)| {
                (first.after(index), execution, execution.idle_after(before), execution.interval_until(next))
            }));
        }
    }

    fn end(&mut self, _: WaveId, _: Outcome) {}
}
