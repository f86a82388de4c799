//! A wave's own instructions, one after another, take its life, and no pipe is full.

use crate::tables::explain::candidate::Candidates;
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::{FindingText, TimedKernel, each_kernel, fade_in, saturation};
use crate::timing::verdict::KernelBound;
use crate::units::{count, percent};

/// Every kernel has some serial time. From the second bound it gives the verdict.
const SERIAL_SHARE: [f64; 2] = [0.45, 0.6];

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let part = |kernel: &TimedKernel| {
        let share = kernel.row.serial_share;
        match kernel.row.bound {
            Some(KernelBound::Serial) => share,
            // A pipe whose cost is unknown may be full.
            None => 0.0,
            Some(_) => share * fade_in(share, SERIAL_SHARE) * (1.0 - saturation(kernel.row)),
        }
    };
    each_kernel(facts, part, describe)
}

fn describe(kernel: &TimedKernel) -> Option<FindingText> {
    let row = kernel.row;
    Some(FindingText {
        title: format!("Waves of {} run one instruction after another, with no unit full", kernel.subject),
        evidence: format!(
            "That takes {} of their lives. Of {}, each ran {} instructions in {} clocks, with {:.1} on a SIMD and the vector \
             unit {} busy. The costliest: {}.",
            percent(row.serial_share),
            kernel.sample(),
            count(row.wave_instructions.round() as u64),
            count(row.wave_cycles.round() as u64),
            row.resident_waves,
            percent(row.valu_utilization),
            kernel.list(&kernel.costliest_of(|row| row.pipe.is_some()))?,
        ),
        advice: "Put more waves on each SIMD, interleave independent chains of arithmetic, or run fewer instructions"
            .into(),
    })
}
