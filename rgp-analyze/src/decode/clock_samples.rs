//! Readings of the constant reference clock, which tie a trace's shader clocks to real time.

use bytemuck::{Pod, Zeroable};

use super::huge_vec::HugeVec;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sample {
    pub(crate) cycles: u64,
    /// Since the trace's first reading.
    pub(crate) ticks: u64,
}

/// The samples of one trace. Their cycles increase, and their ticks never decrease.
#[derive(Default)]
pub(crate) struct Samples {
    pub(crate) list: HugeVec<Sample>,
    /// The first reading, and the number of bits that it was cut to.
    pub(crate) first: (u64, u8),
}

/// The difference between two readings of `width` bits, taking the shorter way round.
#[inline]
pub(crate) fn ticks_between(from: u64, to: u64, width: u8) -> i64 {
    let unused = 64 - u32::from(width.clamp(1, 64));
    (to.wrapping_sub(from) << unused) as i64 >> unused
}

#[derive(Default)]
pub(super) struct Sampler {
    samples: Samples,
    /// The last sample kept, and its reading.
    last: Option<(Sample, u64)>,
    /// The first and last time since then at which the counter stood still.
    standstill: Option<(u64, u64)>,
    /// The parts of the trace so far that had a standstill.
    interrupted: Sample,
}

impl Sampler {
    #[inline(always)]
    pub(super) fn sample(&mut self, cycles: u64, reading: u64, width: u8) {
        let mut sample = Sample { cycles, ticks: 0 };
        match self.last {
            None => (self.samples.first, self.standstill, self.interrupted) = ((reading, width), None, sample),
            Some((last, last_reading)) => {
                let ticks = ticks_between(last_reading, reading, width);
                if ticks <= 0 || cycles <= last.cycles {
                    return;
                }
                sample.ticks = last.ticks.saturating_add(ticks as u64);
                if let Some(standstill) = self.standstill.take() {
                    self.bridge(last, sample, standstill);
                }
            }
        }
        self.samples.list.push(sample);
        self.last = Some((sample, reading));
    }

    pub(super) fn time_lost(&mut self, cycles: u64) {
        self.standstill = Some((self.standstill.map_or(cycles, |(first, _)| first), cycles));
    }

    /// Interpolating across a standstill would stretch the work on both sides of it. So time runs on from each side at
    /// the rate seen so far, and the standstill gets what is left.
    #[cold]
    fn bridge(&mut self, before: Sample, after: Sample, (first, last): (u64, u64)) {
        let running_cycles = before.cycles - self.interrupted.cycles;
        let ticks_per_cycle = (before.ticks - self.interrupted.ticks) as f64 / running_cycles as f64;
        self.interrupted.cycles += after.cycles - before.cycles;
        self.interrupted.ticks += after.ticks - before.ticks;
        let last = last.max(first.saturating_add(1)).min(after.cycles);
        let ticks_for = |cycles: u64| (cycles as f64 * ticks_per_cycle).round() as u64;
        let stop = Sample { cycles: first, ticks: before.ticks.saturating_add(ticks_for(first - before.cycles)) };
        let go = Sample { cycles: last, ticks: after.ticks.saturating_sub(ticks_for(after.cycles - last)) };
        if running_cycles > 0 && stop.ticks < go.ticks {
            let is_between = |sample: &Sample| before.cycles < sample.cycles && sample.cycles < after.cycles;
            [stop, go].into_iter().filter(is_between).for_each(|sample| self.samples.list.push(sample));
        }
    }

    pub(super) fn expect_at_most(&mut self, more: usize) {
        self.samples.list.expect_at_most(more);
    }

    pub(super) fn finish(self) -> Samples {
        self.samples
    }
}
