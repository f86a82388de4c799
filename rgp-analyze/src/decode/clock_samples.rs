//! Readings of the constant reference clock, which tie a trace's shader clocks to real time.

use bytemuck::{Pod, Zeroable};

use super::huge_vec::HugeVec;
use crate::time::Cycles;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RealtimeSample {
    pub(crate) cycles: Cycles,
    /// Periods of the reference clock since the trace's first reading.
    pub(crate) periods: u64,
}

/// What the reference clock read, cut to `width` bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ClockReading {
    pub(crate) value: u64,
    pub(crate) width: u8,
}

impl ClockReading {
    /// The periods since another value of the clock, taking the shorter way round.
    #[inline]
    pub(crate) fn periods_since(self, earlier: u64) -> i64 {
        let unused = 64 - u32::from(self.width.clamp(1, 64));
        (self.value.wrapping_sub(earlier) << unused) as i64 >> unused
    }
}

/// The samples of one trace. Their cycles increase, and their periods never decrease.
#[derive(Default)]
pub(crate) struct RealtimeSamples {
    pub(crate) list: HugeVec<RealtimeSample>,
    pub(crate) first: ClockReading,
}

/// The first and the last time between two samples at which the cycle counter stood still.
#[derive(Clone, Copy)]
struct Standstill {
    first: Cycles,
    last: Cycles,
}

#[derive(Default)]
pub(super) struct RealtimeSampler {
    samples: RealtimeSamples,
    /// The last sample kept, and what the clock read then.
    last: Option<(RealtimeSample, u64)>,
    standstill: Option<Standstill>,
    /// The parts of the trace so far that had a standstill.
    interrupted: RealtimeSample,
}

impl RealtimeSampler {
    #[inline(always)]
    pub(super) fn sample(&mut self, cycles: Cycles, reading: ClockReading) {
        let mut sample = RealtimeSample { cycles, periods: 0 };
        match self.last {
            None => {
                self.samples.first = reading;
                self.standstill = None;
                self.interrupted = sample;
            }
            Some((last, last_value)) => {
                let periods = reading.periods_since(last_value);
                if periods <= 0 || cycles <= last.cycles {
                    return;
                }
                sample.periods = last.periods.saturating_add(periods as u64);
                if let Some(standstill) = self.standstill.take() {
                    self.bridge(last, sample, standstill);
                }
            }
        }
        self.samples.list.push(sample);
        self.last = Some((sample, reading.value));
    }

    pub(super) fn time_lost(&mut self, cycles: Cycles) {
        let first = self.standstill.map_or(cycles, |standstill| standstill.first);
        self.standstill = Some(Standstill { first, last: cycles });
    }

    /// Interpolating across a standstill would stretch the work on both sides of it. So time runs on from each side at
    /// the rate seen so far, and the standstill gets what is left.
    #[cold]
    fn bridge(&mut self, before: RealtimeSample, after: RealtimeSample, Standstill { first, last }: Standstill) {
        let running = before.cycles - self.interrupted.cycles;
        let periods_per_cycle = (before.periods - self.interrupted.periods) as f64 / running.0 as f64;
        self.interrupted.cycles += after.cycles - before.cycles;
        self.interrupted.periods += after.periods - before.periods;

        let last = last.max(first.saturating_add(Cycles(1))).min(after.cycles);
        let periods_in = |cycles: Cycles| (cycles.0 as f64 * periods_per_cycle).round() as u64;
        let stopped = before.periods.saturating_add(periods_in(first - before.cycles));
        let resumed = after.periods.saturating_sub(periods_in(after.cycles - last));
        if running == Cycles::ZERO || stopped >= resumed {
            return;
        }
        for (cycles, periods) in [(first, stopped), (last, resumed)] {
            if before.cycles < cycles && cycles < after.cycles {
                self.samples.list.push(RealtimeSample { cycles, periods });
            }
        }
    }

    pub(super) fn samples(&self) -> &[RealtimeSample] {
        &self.samples.list
    }

    pub(super) fn expect_at_most(&mut self, more: usize) {
        self.samples.list.expect_at_most(more);
    }

    pub(super) fn finish(self) -> RealtimeSamples {
        self.samples
    }
}
