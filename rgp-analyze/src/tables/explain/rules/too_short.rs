//! One round of waves, which mostly start, fetch their arguments and finish.

use crate::tables::explain::candidate::Candidates;
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::{FindingText, TimedKernel, each_kernel, part_for_share};
use crate::timing::verdict::KernelBound;
use crate::units::{count, percent};

/// Below the verdict's threshold, the same time shows as `memory_wait` and `instruction_fetch`.
pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    each_kernel(facts, |kernel| part_for_share(kernel.row, KernelBound::TooShort, 0.0), describe)
}

fn describe(kernel: &TimedKernel) -> Option<FindingText> {
    Some(FindingText {
        title: format!("Waves of {} are too short to pay for their launch", kernel.subject),
        evidence: format!(
            "Of {}, each ran {} instructions in {} clocks. Starting, loading arguments and finishing took {} of that.",
            kernel.sample(),
            count(kernel.row.wave_instructions.round() as u64),
            count(kernel.row.wave_cycles.round() as u64),
            percent(kernel.row.bound_share?),
        ),
        advice:
            "Merge it with the work before or after it, or give it more data at a time. Its own code hardly matters"
                .into(),
    })
}
