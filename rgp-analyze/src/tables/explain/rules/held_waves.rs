//! Waves that are held by LDS, by exports, at barriers or in sleep.

use crate::tables::explain::candidate::Candidates;
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::{FindingText, TimedKernel, each_kernel, part_for_pipe, part_for_share};
use crate::timing::verdict::KernelBound;
use crate::units::percent;

/// `doing` follows "Waves of the kernel".
fn text(kernel: &TimedKernel, doing: &str, share: f64, bound: KernelBound, advice: &str) -> Option<FindingText> {
    Some(FindingText {
        title: format!("Waves of {} {doing} for {} of their lives", kernel.subject, percent(share)),
        evidence: format!(
            "In {}, the most is at {}.",
            kernel.sample(),
            kernel.list(&kernel.costliest_of(|row| row.bears_on(bound)))?
        ),
        advice: advice.into(),
    })
}

pub(in crate::tables::explain) fn lds(facts: &Facts) -> Candidates {
    let part = |kernel: &TimedKernel| {
        let held = part_for_share(kernel.row, KernelBound::Lds, kernel.row.lds_share);
        held.max(part_for_pipe(kernel.row, KernelBound::Lds, kernel.row.lds_utilization))
    };
    each_kernel(facts, part, |kernel| {
        let advice = "Read LDS further ahead of its use and in wider pieces, keep reused values in registers, and look for \
                      bank conflicts";
        let mut text = text(kernel, "stall or wait on LDS", kernel.row.lds_share, KernelBound::Lds, advice)?;
        text.evidence += &format!(" LDS is at least {} busy.", percent(kernel.row.lds_utilization));
        Some(text)
    })
}

pub(in crate::tables::explain) fn export(facts: &Facts) -> Candidates {
    let advice =
        "Write fewer or narrower targets and attributes, blend less, or look at the stage that takes these outputs";
    each_kernel(
        facts,
        |kernel| part_for_share(kernel.row, KernelBound::Export, kernel.row.export_share),
        |kernel| text(kernel, "stall or wait on exports", kernel.row.export_share, KernelBound::Export, advice),
    )
}

pub(in crate::tables::explain) fn barrier(facts: &Facts) -> Candidates {
    let advice = "A barrier lasts until the slowest wave arrives, so look at what the others do before it. Share that work \
                  evenly, use two buffers so that fewer barriers are needed, or make workgroups smaller";
    each_kernel(
        facts,
        |kernel| part_for_share(kernel.row, KernelBound::Barrier, kernel.row.barrier_share),
        |kernel| text(kernel, "stand at barriers", kernel.row.barrier_share, KernelBound::Barrier, advice),
    )
}

pub(in crate::tables::explain) fn sleep(facts: &Facts) -> Candidates {
    let advice = "Shorten or remove the sleeps. If they poll for another wave, make that wave's work come first";
    each_kernel(
        facts,
        |kernel| part_for_share(kernel.row, KernelBound::Sleep, kernel.row.sleep_share),
        |kernel| text(kernel, "sleep", kernel.row.sleep_share, KernelBound::Sleep, advice),
    )
}
