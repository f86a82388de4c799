//! From one trace's shader clocks to the time line.

use std::sync::Arc;

use crate::decode::clock_samples::{RealtimeSample, RealtimeSamples};
use crate::span::Span;
use crate::time::{Cycles, Ticks};

/// Times stay within this of zero, about three days, so that sums of them cannot overflow.
pub(crate) const MAX_TICKS: i64 = 1 << 48;
const MAX_CYCLES: Cycles = Cycles(1 << 56);
const FRACTION_BITS: u32 = 32;
const HALF: i64 = 1 << (FRACTION_BITS - 1);

/// Interpolates between realtime samples, and continues the nearest segment beyond them.
///
/// The shader clock is no time base: in real captures it ran at 0.7 to 2.7 GHz within 100 µs, and engines drifted
/// apart by thousands of clocks.
#[derive(Clone)]
pub(crate) struct EngineClock {
    /// At least two.
    samples: Arc<RealtimeSamples>,
    ticks_per_period: f64,
    /// The time of the first sample.
    origin: Ticks,
    /// What to add to this trace's cycles to get those of the samples, which may be another engine's.
    shift: i64,
}

impl EngineClock {
    /// `None` with fewer than two samples.
    pub(super) fn sampled(samples: Arc<RealtimeSamples>, ticks_per_period: f64, origin: Ticks) -> Option<Self> {
        (samples.list.len() >= 2).then_some(Self { samples, ticks_per_period, origin, shift: 0 })
    }

    /// A clock of constant rate whose cycle 0 is at `origin`. Without a rate, a tick is a cycle.
    pub(super) fn steady(hz: Option<u64>, origin: Ticks) -> Self {
        const TICKS_PER_SECOND: u64 = 1_000_000_000;
        let cycles = Cycles(hz.unwrap_or(TICKS_PER_SECOND)).clamp(Cycles(1), MAX_CYCLES);
        let mut samples = RealtimeSamples::default();
        samples.list.push(RealtimeSample::default());
        samples.list.push(RealtimeSample { cycles, periods: TICKS_PER_SECOND });
        Self { samples: Arc::new(samples), ticks_per_period: 1.0, origin, shift: 0 }
    }

    /// This clock for another engine, which counted `theirs` when this one counted `ours`.
    pub(super) fn lent(&self, ours: Cycles, theirs: Cycles) -> Self {
        Self { shift: ours.min(MAX_CYCLES).0 as i64 - theirs.min(MAX_CYCLES).0 as i64, ..self.clone() }
    }

    pub(super) fn delay(&mut self, by: Ticks) {
        self.origin += by;
    }

    fn last_sample(&self) -> RealtimeSample {
        self.samples.list[self.samples.list.len() - 1]
    }

    /// Whether all times up to `cycles` are within the limit. Nothing else may be asked of a clock that fails this.
    pub(crate) fn reaches(&self, cycles: Cycles) -> bool {
        let last = self.last_sample();
        let is_near = |cycles| self.segment(cycles, 0).wide_time(cycles).abs() < i128::from(MAX_TICKS);
        cycles.max(last.cycles) < MAX_CYCLES
            && self.origin.0.unsigned_abs() < MAX_TICKS as u64
            && last.periods as f64 * self.ticks_per_period < MAX_TICKS as f64
            && is_near(Cycles::ZERO)
            && is_near(cycles)
    }

    /// The mean rate between the first and the last sample.
    pub(super) fn mean_hz(&self) -> f64 {
        let last = self.last_sample();
        let cycles = last.cycles - self.samples.list[0].cycles;
        cycles.0 as f64 / (last.periods as f64 * self.ticks_per_period) * 1e9
    }

    pub(crate) fn time(&self, cycles: Cycles) -> Ticks {
        self.segment(cycles, 0).time(cycles)
    }

    /// For many times that mostly increase.
    pub(crate) fn reader(&self) -> ClockReader<'_> {
        ClockReader { clock: self, segment: self.segment(Cycles::ZERO, 0) }
    }

    /// A sample's cycles on this trace's counter. They are negative for a borrowed sample from before its start.
    #[inline(always)]
    fn own_cycles(&self, sample: &RealtimeSample) -> i64 {
        sample.cycles.0 as i64 - self.shift
    }

    /// The last sample at or before `cycles` that has another after it, or else the first. It searches in steps that
    /// double from number `near`.
    #[inline(always)]
    fn sample_before(&self, cycles: Cycles, near: usize) -> usize {
        let samples: &[RealtimeSample] = &self.samples.list;
        let last = samples.len() - 2;
        let is_past = |sample: &RealtimeSample| self.own_cycles(sample) <= cycles.0 as i64;
        let mut index = if is_past(&samples[near]) { near } else { 0 };
        if index == last || !is_past(&samples[index + 1]) {
            return index;
        }
        index += 1;
        let mut step = 1;
        while index + step <= last && is_past(&samples[index + step]) {
            index += step;
            step *= 2;
        }
        index + samples[index + 1..(index + step).min(last + 1)].partition_point(is_past)
    }

    /// The segment for `cycles`, which is likely to be at or soon after number `near`.
    #[inline]
    fn segment(&self, cycles: Cycles, near: usize) -> ClockSegment {
        let samples: &[RealtimeSample] = &self.samples.list;
        let index = self.sample_before(cycles, near);
        let from = &samples[index];
        let to = &samples[index + 1];
        let elapsed =
            |sample: &RealtimeSample| Ticks((sample.periods as i64 as f64 * self.ticks_per_period + 0.5) as i64);
        let bound = |sample| Cycles(self.own_cycles(sample).max(0) as u64);
        let ticks_per_cycle =
            (elapsed(to) - elapsed(from)).as_f64() / (self.own_cycles(to) - self.own_cycles(from)) as f64;
        ClockSegment {
            index,
            first: if index == 0 { Cycles::ZERO } else { bound(from) },
            end: if index == samples.len() - 2 { Cycles::MAX } else { bound(to) },
            base_cycles: self.own_cycles(from),
            base_time: self.origin + elapsed(from),
            // A little low, so that rounding can never carry a time past the next sample's.
            slope: (ticks_per_cycle * ((1u64 << FRACTION_BITS) as f64 * (1.0 - 2.0 * f64::EPSILON))) as i64,
        }
    }
}

/// The straight line that holds for the cycles in `first..end`.
#[derive(Clone, Copy)]
pub(crate) struct ClockSegment {
    index: usize,
    first: Cycles,
    end: Cycles,
    base_cycles: i64,
    base_time: Ticks,
    /// Ticks for each cycle, with [`FRACTION_BITS`] after the point.
    slope: i64,
}

impl ClockSegment {
    #[inline(always)]
    fn wide_time(&self, cycles: Cycles) -> i128 {
        let since = i128::from(cycles.0 as i64 - self.base_cycles) * i128::from(self.slope);
        i128::from(self.base_time) + ((since + i128::from(HALF)) >> FRACTION_BITS)
    }

    #[inline(always)]
    pub(crate) fn time(&self, cycles: Cycles) -> Ticks {
        Ticks(self.wide_time(cycles) as i64)
    }

    /// The line from `cycles` on, in narrower numbers, as far as the end of `window`. The time of `cycles` must be within
    /// the window, and that shorter than 2^30.
    #[inline(always)]
    pub(crate) fn narrowed(&self, cycles: Cycles, window: Span) -> NarrowSegment {
        let fraction = (cycles.0 as i64 - self.base_cycles).wrapping_mul(self.slope).wrapping_add(HALF) as u32;
        let at_first = ((self.time(cycles) - window.start).0 as u64) << FRACTION_BITS | u64::from(fraction);
        let slope = self.slope as u64;
        let left = ((window.len().0 as u64) << FRACTION_BITS) - at_first;
        let mut reach = (self.end - cycles).0;
        // Most segments end before the window does, which spares the division.
        if reach.checked_mul(slope).is_none_or(|rise| rise >= left) {
            reach = reach.min(left.div_ceil(slope));
        }
        NarrowSegment {
            at_zero: at_first.wrapping_sub(cycles.0.wrapping_mul(slope)),
            slope,
            end: cycles + Cycles(reach),
        }
    }
}

/// The part of a [`ClockSegment`] within a window, which holds for cycles before `end`.
#[derive(Clone, Copy)]
pub(crate) struct NarrowSegment {
    at_zero: u64,
    slope: u64,
    pub(crate) end: Cycles,
}

impl NarrowSegment {
    /// The time since the window's start.
    #[inline(always)]
    pub(crate) fn time(&self, cycles: Cycles) -> Ticks {
        Ticks((self.at_zero.wrapping_add(cycles.0.wrapping_mul(self.slope)) >> FRACTION_BITS) as i64)
    }
}

/// A clock that remembers the segment it last used.
pub(crate) struct ClockReader<'a> {
    clock: &'a EngineClock,
    segment: ClockSegment,
}

impl ClockReader<'_> {
    #[inline(always)]
    pub(crate) fn segment(&mut self, cycles: Cycles) -> ClockSegment {
        if !(self.segment.first..self.segment.end).contains(&cycles) {
            self.segment = self.clock.segment(cycles, self.segment.index);
        }
        self.segment
    }

    #[inline(always)]
    pub(crate) fn time(&mut self, cycles: Cycles) -> Ticks {
        self.segment(cycles).time(cycles)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(samples: &[(u64, u64)]) -> EngineClock {
        let mut all = RealtimeSamples::default();
        for &(cycles, periods) in samples {
            all.list.push(RealtimeSample { cycles: Cycles(cycles), periods });
        }
        EngineClock::sampled(Arc::new(all), 10.0, Ticks(1000)).unwrap()
    }

    #[test]
    fn times_follow_the_nearest_segment() {
        let clock = clock(&[(100, 0), (300, 10), (400, 20), (500, 20), (900, 30)]);
        let expected = [(0, 950), (100, 1000), (200, 1050), (350, 1150), (450, 1200), (700, 1250), (1300, 1400)];
        let mut reader = clock.reader();
        for (cycles, ns) in expected.into_iter().chain(expected.into_iter().rev()) {
            assert_eq!(
                (clock.time(Cycles(cycles)), reader.time(Cycles(cycles))),
                (Ticks(ns), Ticks(ns)),
                "at {cycles}"
            );
        }
    }

    #[test]
    fn a_lent_clock_agrees_at_the_shared_token() {
        let clock = clock(&[(100, 0), (300, 10), (400, 20)]);
        let lent = clock.lent(Cycles(350), Cycles(20));
        assert_eq!([20, 70, 0].map(|cycles| lent.reader().time(Cycles(cycles)).0), [1150, 1200, 1130]);
    }

    #[test]
    fn absurd_times_are_out_of_reach() {
        assert!(clock(&[(0, 0), (250, 10)]).reaches(Cycles(1 << 40)));
        assert!(!clock(&[(0, 0), (250, 10)]).reaches(Cycles(1 << 55)));
        assert!(!clock(&[(0, 0), (250, u64::MAX)]).reaches(Cycles(1)));
    }
}
