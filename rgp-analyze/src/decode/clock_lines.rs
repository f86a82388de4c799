//! The straight lines between a trace's realtime samples, which turn its shader clocks into ticks.

use super::clock_samples::RealtimeSample;
use crate::span::Span;
use crate::time::{Cycles, Ticks};

/// Times stay within this of zero, about three days, so that sums of them cannot overflow.
pub(crate) const MAX_TICKS: i64 = 1 << 48;
pub(crate) const MAX_CYCLES: Cycles = Cycles(1 << 56);
const FRACTION_BITS: u32 = 32;
const HALF: i64 = 1 << (FRACTION_BITS - 1);

/// A line from each sample to the next. The first and the last go on beyond the samples.
#[derive(Clone, Copy)]
pub(crate) struct ClockLines<'a> {
    /// At least two.
    pub(crate) samples: &'a [RealtimeSample],
    pub(crate) ticks_per_period: f64,
    /// The time of the first sample.
    pub(crate) origin: Ticks,
    /// What to add to the trace's cycles to get those of the samples, which may be another engine's.
    pub(crate) shift: i64,
}

impl<'a> ClockLines<'a> {
    /// Whether all times up to `cycles` are within the limit. Nothing else may be asked of lines that fail this.
    pub(crate) fn reach(&self, cycles: Cycles) -> bool {
        let last = self.samples[self.samples.len() - 1];
        let is_near = |cycles| self.segment(cycles, 0).wide_time(cycles).abs() < i128::from(MAX_TICKS);
        cycles.max(last.cycles) < MAX_CYCLES
            && self.origin.0.unsigned_abs() < MAX_TICKS as u64
            && last.periods as f64 * self.ticks_per_period < MAX_TICKS as f64
            && is_near(Cycles::ZERO)
            && is_near(cycles)
    }

    /// For many times that mostly increase.
    pub(crate) fn reader(self) -> ClockReader<'a> {
        ClockReader { lines: self, segment: self.segment(Cycles::ZERO, 0) }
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
        let samples = self.samples;
        let last = samples.len() - 2;
        let is_past = |sample: &RealtimeSample| self.own_cycles(sample) <= cycles.0 as i64;
        let mut index = near;
        let mut step = 1;
        while index > 0 && !is_past(&samples[index]) {
            index = index.saturating_sub(step);
            step *= 2;
        }
        if index == last || !is_past(&samples[index + 1]) {
            return index;
        }
        index += 1;
        step = 1;
        while index + step <= last && is_past(&samples[index + step]) {
            index += step;
            step *= 2;
        }
        index + samples[index + 1..(index + step).min(last + 1)].partition_point(is_past)
    }

    /// The segment for `cycles`, which is likely to be at or near number `near`.
    #[inline]
    pub(crate) fn segment(&self, cycles: Cycles, near: usize) -> ClockSegment {
        let samples = self.samples;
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
    pub(crate) end: Cycles,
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

    #[inline(always)]
    fn fraction(&self, cycles: Cycles) -> u32 {
        (cycles.0 as i64 - self.base_cycles).wrapping_mul(self.slope).wrapping_add(HALF) as u32
    }

    /// The line from `cycles` on.
    #[inline(always)]
    pub(crate) fn split_from(&self, cycles: Cycles) -> SplitLine {
        SplitLine {
            start: self.time(cycles),
            whole_slope: self.slope >> FRACTION_BITS,
            start_fraction: self.fraction(cycles),
            slope_fraction: self.slope as u32,
        }
    }

    /// The line from `cycles` on, in narrower numbers, as far as the end of `window`. The time of `cycles` must be within
    /// the window, and that shorter than 2^30.
    #[inline(always)]
    pub(crate) fn narrowed(&self, cycles: Cycles, window: Span) -> NarrowSegment {
        let at_first =
            ((self.time(cycles) - window.start).0 as u64) << FRACTION_BITS | u64::from(self.fraction(cycles));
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

/// A [`ClockSegment`] with its whole ticks and fractions apart. After *n* cycles the time is `start`, plus *n* times
/// `whole_slope`, plus the [`carry`](Self::carry).
#[derive(Clone, Copy)]
pub(crate) struct SplitLine {
    pub(super) start: Ticks,
    pub(super) whole_slope: i64,
    start_fraction: u32,
    slope_fraction: u32,
}

impl SplitLine {
    #[inline(always)]
    pub(crate) fn time_after(&self, cycles: u32) -> Ticks {
        self.start + Ticks(self.whole_slope * i64::from(cycles) + self.carry(cycles) as i64)
    }

    /// The whole ticks that the fractions come to after `cycles`.
    #[inline(always)]
    pub(super) fn carry(&self, cycles: u32) -> u64 {
        (u64::from(self.start_fraction) + u64::from(cycles) * u64::from(self.slope_fraction)) >> FRACTION_BITS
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
    lines: ClockLines<'a>,
    segment: ClockSegment,
}

impl ClockReader<'_> {
    #[inline(always)]
    pub(crate) fn segment(&mut self, cycles: Cycles) -> ClockSegment {
        if !(self.segment.first..self.segment.end).contains(&cycles) {
            self.segment = self.lines.segment(cycles, self.segment.index);
        }
        self.segment
    }

    #[inline(always)]
    pub(crate) fn time(&mut self, cycles: Cycles) -> Ticks {
        self.segment(cycles).time(cycles)
    }
}
