//! What the rules about a kernel's verdict share.
//!
//! The cause that gives the verdict has its whole share at stake. Any other fades in as its share grows, so that two
//! builds which differ a little get findings which differ a little.

use std::cmp::Reverse;

use super::candidate::{Candidate, Candidates};
use super::facts::Facts;
use super::shader::{ShaderUse, each_shader};
use crate::tables::instructions::Instruction;
use crate::tables::kernels::Kernel;
use crate::timing::verdict::KernelBound;
use crate::units::{counted, percent};

/// Shares of the waves' lives, for a cause that does not give the verdict.
const LESSER_CAUSE: [f64; 2] = [0.1, 0.3];
/// The utilizations over which a pipe comes to count as saturated.
const SATURATION: [f64; 2] = [0.5, 0.6];
const MAX_NAMED: usize = 3;

/// 0 up to the first bound, 1 from the second, and in proportion between them.
pub(super) fn fade_in(value: f64, [from, to]: [f64; 2]) -> f64 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// From 0 while every pipe has room, to 1 once one is saturated.
pub(super) fn saturation(kernel: &Kernel) -> f64 {
    if kernel.saturated {
        return 1.0;
    }
    let pipes = [kernel.valu_utilization, kernel.salu_utilization, kernel.vmem_utilization, kernel.lds_utilization];
    fade_in(pipes.into_iter().chain(kernel.matrix_utilization).fold(0.0, f64::max), SATURATION)
}

/// The part at stake for a cause that takes `share` of the waves' lives. Beside a saturated pipe there is none: the waves
/// would only queue there.
pub(super) fn part_for_share(kernel: &Kernel, bound: KernelBound, share: f64) -> f64 {
    match kernel.bound_share {
        Some(whole) if kernel.bound == Some(bound) => whole,
        _ => share * fade_in(share, LESSER_CAUSE) * (1.0 - saturation(kernel)),
    }
}

/// The part at stake for a pipe with this utilization.
pub(super) fn part_for_pipe(kernel: &Kernel, bound: KernelBound, utilization: f64) -> f64 {
    match kernel.bound_share {
        Some(whole) if kernel.bound == Some(bound) && kernel.saturated => whole,
        _ => utilization * fade_in(utilization, SATURATION),
    }
}

/// The costliest run of a shader, whose waves were traced.
pub(super) struct TimedKernel<'a> {
    pub(super) facts: &'a Facts<'a>,
    pub(super) row: &'a Kernel,
    pub(super) instructions: &'a [Instruction],
    pub(super) event: u32,
    /// What a title calls it.
    pub(super) subject: String,
}

/// A finding without its stake.
pub(super) struct FindingText {
    pub(super) title: String,
    pub(super) evidence: String,
    /// Without its full stop.
    pub(super) advice: String,
}

/// A finding for each timed shader of which `part` puts some time at stake.
pub(super) fn each_kernel(
    facts: &Facts,
    part: impl Fn(&TimedKernel) -> f64,
    describe: impl Fn(&TimedKernel) -> Option<FindingText>,
) -> Candidates {
    each_shader(facts, |shader| {
        let Some(timing) = shader.timing(facts)? else { return Ok(None) };
        let Some(row) = &timing.kernel else { return Ok(None) };
        let event = shader.costliest().event;
        let kernel = TimedKernel {
            facts,
            row,
            instructions: &timing.instructions,
            event,
            subject: shader.subject(facts, event),
        };
        let part = part(&kernel);
        Ok(if part > 0.0 { describe(&kernel).and_then(|text| candidate(shader, part, text)) } else { None })
    })
}

fn candidate(shader: &ShaderUse, part: f64, text: FindingText) -> Option<Candidate> {
    Some(Candidate {
        stake: Some(shader.stake()?.times(part)),
        title: text.title,
        evidence: text.evidence,
        advice: format!("{}. `rgp instructions --event {}` has the listing.", text.advice, shader.costliest().event),
    })
}

impl TimedKernel<'_> {
    /// The instructions with the most `cost`, of those that have any.
    pub(super) fn costliest(&self, cost: impl Fn(&Instruction) -> u64) -> Vec<&Instruction> {
        let mut rows: Vec<_> = self.instructions.iter().filter(|row| cost(row) > 0).collect();
        rows.sort_by_key(|row| Reverse(cost(row)));
        rows.truncate(MAX_NAMED);
        rows
    }

    /// The same, of the instructions that `counts` keeps, by their part of the waves' lives.
    pub(super) fn costliest_of(&self, counts: impl Fn(&Instruction) -> bool) -> Vec<&Instruction> {
        self.costliest(|row| if counts(row) { row.attributed_cycles.unwrap_or(0) } else { 0 })
    }

    /// An instruction's part of the waves' lives.
    pub(super) fn share(&self, row: &Instruction) -> f64 {
        row.attributed_cycles.unwrap_or(0) as f64 / (self.row.wave_cycles * self.row.traced_waves as f64).max(1.0)
    }

    /// Instructions with their places and shares; `None` if there are none.
    pub(super) fn list(&self, rows: &[&Instruction]) -> Option<String> {
        let one = |row: &&Instruction| format!("`{}` at {}, {}", row.mnemonic(), row.place(), percent(self.share(row)));
        (!rows.is_empty()).then(|| rows.iter().map(one).collect::<Vec<_>>().join("; "))
    }

    /// What the figures rest on.
    pub(super) fn sample(&self) -> String {
        counted(self.row.traced_waves, "traced wave")
    }
}
