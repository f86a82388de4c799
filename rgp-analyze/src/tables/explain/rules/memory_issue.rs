//! The memory pipe does not take requests as fast as they come.

use crate::tables::explain::candidate::Candidates;
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::{FindingText, TimedKernel, each_kernel, part_for_pipe, part_for_share};
use crate::tables::instructions::Instruction;
use crate::timing::verdict::KernelBound;
use crate::units::{count, percent};

/// The most that one instruction moves for each lane.
const WIDEST_BYTES: u32 = 16;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let part = |kernel: &TimedKernel| {
        let stalls = part_for_share(kernel.row, KernelBound::MemoryIssue, kernel.row.memory_issue_share);
        stalls.max(part_for_pipe(kernel.row, KernelBound::MemoryIssue, kernel.row.vmem_utilization))
    };
    each_kernel(facts, part, describe)
}

fn describe(kernel: &TimedKernel) -> Option<FindingText> {
    let is_memory = |row: &Instruction| row.bears_on(KernelBound::MemoryIssue);
    let worst = kernel.costliest(|row| if is_memory(row) { row.stall_cycles.saturating_add(1) } else { 0 });
    let one = |row: &&Instruction| {
        let bytes = row.lane_bytes.map_or(String::new(), |bytes| format!(", {bytes} bytes a lane"));
        format!(
            "`{}` at {}{bytes}, {} clocks each time",
            row.mnemonic(),
            row.place(),
            count(row.stall_cycles / row.hits)
        )
    };
    let advice = if worst.first()?.lane_bytes.is_some_and(|bytes| bytes < WIDEST_BYTES) {
        "Move more bytes with each instruction, up to 16 a lane, and make neighbouring threads touch neighbouring addresses"
    } else {
        "Make neighbouring threads touch neighbouring addresses, spread the requests among the arithmetic, or move less data \
         by keeping more in registers or LDS"
    };
    Some(FindingText {
        title: format!("Memory does not take the requests of {} as fast as they come", kernel.subject),
        evidence: format!(
            "Waves stall on it for {} of their lives, and the pipe is at least {} busy, in {}. The longest stalls: {}.",
            percent(kernel.row.memory_issue_share),
            percent(kernel.row.vmem_utilization),
            kernel.sample(),
            worst.iter().map(one).collect::<Vec<_>>().join("; "),
        ),
        advice: advice.into(),
    })
}
