//! Waves wait for their instructions. No token says so: long gaps are taken for misses in the instruction cache.

use crate::tables::explain::candidate::Candidates;
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::{FindingText, TimedKernel, each_kernel, part_for_share};
use crate::tables::instructions::Instruction;
use crate::timing::verdict::KernelBound;
use crate::units::{count, percent};

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let part = |kernel: &TimedKernel| match kernel.row.bound {
        // The start of its waves is part of that finding.
        Some(KernelBound::TooShort) => 0.0,
        _ => part_for_share(kernel.row, KernelBound::Fetch, kernel.row.fetch_share),
    };
    each_kernel(facts, part, describe)
}

fn describe(kernel: &TimedKernel) -> Option<FindingText> {
    let one = |row: &&Instruction| format!("{}, {} clocks", row.place(), count(row.idle_cycles / row.hits));
    let longest = kernel.costliest(|row| row.idle_cycles);
    let is_notable = |row: &&&Instruction| row.idle_cycles >= longest[0].idle_cycles / 10;
    let gaps: Vec<_> = longest.iter().filter(is_notable).map(one).collect();
    Some(FindingText {
        title: format!("Waves of {} seem to wait for instructions for {} of their lives", kernel.subject, percent(kernel.row.fetch_share)),
        evidence: format!(
            "That is their start, and gaps of 128 clocks or more, in {}. The longest gaps come before {}.",
            kernel.sample(),
            gaps.join("; ")
        ),
        advice: "Code that runs once is fetched from memory. Unroll and inline less, keep rare paths apart from the common one, \
                 or give each wave more work in the same code"
            .into(),
    })
}
