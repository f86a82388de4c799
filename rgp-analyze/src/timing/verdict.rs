//! What limits a kernel, from the use of its pipes and the states of its waves. The thresholds are our judgement.

use rgp_format::Gfx;
use rgp_format::code::pipes::Pipe;

use super::life::{StateCause, WaveState};
use super::pipe_use::PipeWork;
use super::sinks::lives::Lives;
use crate::named_enum::named_enum;

/// From this utilization a pipe counts as saturated. Costs are lower bounds, so no real pipe reaches 1.
const MIN_SATURATED: f64 = 0.6;
/// The share of their lives that one round of waves spends starting and finishing, from which the kernel is too short.
const MIN_OVERHEAD: f64 = 0.5;
const MIN_SERIAL: f64 = 0.6;

named_enum! {
    /// What limits a kernel.
    KernelBound {
        /// The vector unit is saturated.
        Valu = "valu",
        /// The matrix unit is saturated.
        Matrix = "matrix",
        /// The scalar unit is saturated.
        Salu = "salu",
        /// LDS is saturated, or waves mostly stall or wait on it.
        Lds = "lds",
        /// The memory pipe does not take requests as fast as they come.
        MemoryIssue = "memory_issue",
        /// Waves wait for memory to answer.
        MemoryLatency = "memory_latency",
        /// Waves mostly stall or wait on exports.
        Export = "export",
        /// Waves mostly wait for each other.
        Barrier = "barrier",
        /// Waves mostly sleep.
        Sleep = "sleep",
        /// Waves mostly wait for their instructions.
        Fetch = "fetch",
        /// A wave's own instructions, one after another, with no pipe full.
        Serial = "serial",
        /// One round of waves, which mostly start, fetch their arguments and finish.
        TooShort = "too_short",
    }
}

/// The parts of the waves' lives. All but `overhead` add up to 1, less the time that waves took to end with no store left.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LifeShares {
    pub(crate) memory_issue: f64,
    pub(crate) memory_latency: f64,
    pub(crate) lds: f64,
    pub(crate) export: f64,
    pub(crate) barrier: f64,
    pub(crate) sleep: f64,
    pub(crate) fetch: f64,
    pub(crate) serial: f64,
    /// Starting, waiting for scalar loads, and ending.
    pub(crate) overhead: f64,
}

impl LifeShares {
    pub(crate) fn of(lives: &Lives) -> Self {
        use StateCause::{Export, Fetch, Lds, Smem, Vmem};
        use WaveState::{Barrier, Drain, Idle, Issue, Sleep, Stall, Start, Wait};

        let mut shares = Self::default();
        for (state, on, cycles) in lives.states.iter() {
            let share = lives.share(cycles);
            match (state, on) {
                (Stall, Some(Vmem | Smem)) => shares.memory_issue += share,
                (Wait, Some(Vmem | Smem)) | (Drain, Some(_)) => shares.memory_latency += share,
                (Stall | Wait, Some(Lds)) => shares.lds += share,
                (Stall | Wait, Some(Export)) => shares.export += share,
                (Barrier, _) => shares.barrier += share,
                (Sleep, _) => shares.sleep += share,
                (Start, _) | (Idle, Some(Fetch)) => shares.fetch += share,
                (Issue | Stall | Idle | Wait, _) => shares.serial += share,
                (Drain, None) => {}
            }
            if matches!((state, on), (Start | Drain, _) | (Wait, Some(Smem))) {
                shares.overhead += share;
            }
        }
        shares
    }
}

/// What limits a kernel, and how much.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct KernelVerdict {
    pub(crate) bound: KernelBound,
    /// The utilization or the share that gave it.
    pub(crate) share: f64,
    pub(crate) is_saturated: bool,
}

impl KernelVerdict {
    /// `None` where waves run one instruction after another and a pipe's cost is unknown, since that pipe may be full.
    pub(crate) fn of(
        gfx: Gfx,
        pipes: &[PipeWork; Pipe::ALL.len()],
        shares: &LifeShares,
        is_one_round: bool,
    ) -> Option<Self> {
        let (bound, share) = busiest_pipe(gfx, pipes);
        if share >= MIN_SATURATED {
            return Some(Self { bound, share, is_saturated: true });
        }
        let (bound, share) = if is_one_round && shares.overhead >= MIN_OVERHEAD {
            (KernelBound::TooShort, shares.overhead)
        } else if shares.serial >= MIN_SERIAL {
            (KernelBound::Serial, shares.serial)
        } else {
            largest_share(shares)
        };
        let is_unsure = bound == KernelBound::Serial && pipes.iter().any(|pipe| pipe.busy_cycles.is_none());
        (!is_unsure).then_some(Self { bound, share, is_saturated: false })
    }
}

fn busiest_pipe(gfx: Gfx, pipes: &[PipeWork; Pipe::ALL.len()]) -> (KernelBound, f64) {
    let utilization = |pipe: Pipe| pipes[pipe as usize].utilization().unwrap_or(0.0);
    let mut vector =
        largest([(KernelBound::Valu, utilization(Pipe::Valu)), (KernelBound::Matrix, utilization(Pipe::Matrix))]);
    if Pipe::valu_runs_matrices(gfx) {
        vector.1 = (utilization(Pipe::Valu) + utilization(Pipe::Matrix)).min(1.0);
    }
    largest([
        vector,
        (KernelBound::Salu, utilization(Pipe::Salu)),
        (KernelBound::MemoryIssue, utilization(Pipe::Vmem)),
        (KernelBound::Lds, utilization(Pipe::Lds)),
    ])
}

/// The two shares of memory compete as their sum, and the larger of them names the verdict.
fn largest_share(shares: &LifeShares) -> (KernelBound, f64) {
    let other = largest([
        (KernelBound::Lds, shares.lds),
        (KernelBound::Export, shares.export),
        (KernelBound::Barrier, shares.barrier),
        (KernelBound::Sleep, shares.sleep),
        (KernelBound::Fetch, shares.fetch),
    ]);
    if other.1 > shares.memory_latency + shares.memory_issue {
        return other;
    }
    largest([(KernelBound::MemoryLatency, shares.memory_latency), (KernelBound::MemoryIssue, shares.memory_issue)])
}

/// The first, of several that are equal.
fn largest<const N: usize>(candidates: [(KernelBound, f64); N]) -> (KernelBound, f64) {
    candidates.into_iter().fold(candidates[0], |best, next| if next.1 > best.1 { next } else { best })
}
