//! From one trace's shader clocks to nanoseconds.

use std::sync::Arc;

use crate::decode::clock_samples::{Sample, Samples};

/// Times stay within this many nanoseconds of zero, about three days, so that sums of them cannot overflow.
pub(crate) const MAX_NS: i64 = 1 << 48;
const MAX_CYCLES: u64 = 1 << 56;
const FRACTION_BITS: u32 = 32;
const HALF: i64 = 1 << (FRACTION_BITS - 1);

/// Interpolates between realtime samples, and continues the nearest segment beyond them.
///
/// The shader clock is no time base: in real captures it ran at 0.7 to 2.7 GHz within 100 µs, and engines drifted
/// apart by thousands of clocks.
#[derive(Clone)]
pub(crate) struct Clock {
    /// At least two.
    samples: Arc<Samples>,
    ns_per_tick: f64,
    /// The time of the first sample.
    origin: i64,
    /// What to add to this trace's cycles to get those of the samples, which may be another engine's.
    shift: i64,
}

impl Clock {
    /// `None` with fewer than two samples.
    pub(super) fn sampled(samples: Arc<Samples>, ns_per_tick: f64, origin: i64) -> Option<Self> {
        (samples.list.len() >= 2).then_some(Self { samples, ns_per_tick, origin, shift: 0 })
    }

    /// A clock of constant rate whose cycle 0 is at `origin`.
    pub(super) fn steady(hz: u64, origin: i64) -> Self {
        let mut samples = Samples::default();
        samples.list.push(Sample::default());
        samples.list.push(Sample { cycles: hz.clamp(1, MAX_CYCLES), ticks: 1_000_000_000 });
        Self { samples: Arc::new(samples), ns_per_tick: 1.0, origin, shift: 0 }
    }

    /// This clock for another engine, which counted `theirs` when this one counted `ours`.
    pub(super) fn lent(&self, ours: u64, theirs: u64) -> Self {
        Self { shift: ours.min(MAX_CYCLES) as i64 - theirs.min(MAX_CYCLES) as i64, ..self.clone() }
    }

    pub(super) fn delay(&mut self, ns: i64) {
        self.origin += ns;
    }

    /// Whether all times up to `cycles` are within the limit. Nothing else may be asked of a clock that fails this.
    pub(crate) fn reaches(&self, cycles: u64) -> bool {
        let last = self.samples.list[self.samples.list.len() - 1];
        let is_near = |cycles| self.segment(cycles, 0).wide_ns(cycles).abs() < i128::from(MAX_NS);
        cycles.max(last.cycles) < MAX_CYCLES
            && self.origin.unsigned_abs() < MAX_NS as u64
            && last.ticks as f64 * self.ns_per_tick < MAX_NS as f64
            && is_near(0)
            && is_near(cycles)
    }

    /// The mean rate between the first and the last sample.
    pub(super) fn mean_hz(&self) -> f64 {
        let (first, last) = (self.samples.list[0], self.samples.list[self.samples.list.len() - 1]);
        (last.cycles - first.cycles) as f64 / (last.ticks as f64 * self.ns_per_tick) * 1e9
    }

    pub(crate) fn ns(&self, cycles: u64) -> i64 {
        self.segment(cycles, 0).ns(cycles)
    }

    /// For many times that mostly increase.
    pub(crate) fn reader(&self) -> ClockReader<'_> {
        ClockReader { clock: self, segment: self.segment(0, 0) }
    }

    /// The segment for `cycles`, which is likely to be at or soon after number `near`.
    #[inline]
    fn segment(&self, cycles: u64, near: usize) -> Segment {
        let samples: &[Sample] = &self.samples.list;
        let last = samples.len() - 2;
        let own = |sample: &Sample| sample.cycles as i64 - self.shift;
        let is_past = |sample: &Sample| own(sample) <= cycles as i64;
        let mut index = if is_past(&samples[near]) { near } else { 0 };
        if index < last && is_past(&samples[index + 1]) {
            let mut reach = 1;
            index += 1;
            while index + reach <= last && is_past(&samples[index + reach]) {
                (index, reach) = (index + reach, reach * 2);
            }
            index += samples[index + 1..(index + reach).min(last + 1)].partition_point(is_past);
        }
        let (from, to) = (&samples[index], &samples[index + 1]);
        let ns = |sample: &Sample| (sample.ticks as i64 as f64 * self.ns_per_tick + 0.5) as i64;
        let ns_per_cycle = (ns(to) - ns(from)) as f64 / (own(to) - own(from)) as f64;
        Segment {
            index,
            first: if index == 0 { 0 } else { own(from).max(0) as u64 },
            end: if index == last { u64::MAX } else { own(to).max(0) as u64 },
            cycles: own(from),
            ns: self.origin + ns(from),
            // A little low, so that rounding can never carry a time past the next sample's.
            slope: (ns_per_cycle * ((1u64 << FRACTION_BITS) as f64 * (1.0 - 2.0 * f64::EPSILON))) as i64,
        }
    }
}

/// The straight line that holds for the cycles in `first..end`.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    index: usize,
    first: u64,
    end: u64,
    cycles: i64,
    ns: i64,
    slope: i64,
}

impl Segment {
    #[inline(always)]
    fn wide_ns(&self, cycles: u64) -> i128 {
        let since = i128::from(cycles as i64 - self.cycles) * i128::from(self.slope);
        i128::from(self.ns) + ((since + i128::from(HALF)) >> FRACTION_BITS)
    }

    #[inline(always)]
    pub(crate) fn ns(&self, cycles: u64) -> i64 {
        self.wide_ns(cycles) as i64
    }

    /// The line from `cycles` on, in narrower numbers: for the nanoseconds since `start`, as far as `length` after it.
    /// The time of `cycles` must be within that, and `length` below 2^30.
    #[inline(always)]
    pub(crate) fn narrowed(&self, cycles: u64, start: i64, length: i64) -> Line {
        let fraction = (cycles as i64 - self.cycles).wrapping_mul(self.slope).wrapping_add(HALF) as u32;
        let at_first = ((self.ns(cycles) - start) as u64) << FRACTION_BITS | u64::from(fraction);
        let (slope, left) = (self.slope as u64, ((length as u64) << FRACTION_BITS) - at_first);
        let reach = self.end - cycles;
        // Most segments end before the window does, which spares the division.
        let reach = if reach.checked_mul(slope).is_some_and(|rise| rise < left) {
            reach
        } else {
            left.div_ceil(slope).min(reach)
        };
        Line { at_zero: at_first.wrapping_sub(cycles.wrapping_mul(slope)), slope, end: cycles + reach }
    }
}

/// A part of a [`Segment`], which holds for cycles before `end`.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    at_zero: u64,
    slope: u64,
    pub(crate) end: u64,
}

impl Line {
    #[inline(always)]
    pub(crate) fn ns(&self, cycles: u64) -> u64 {
        self.at_zero.wrapping_add(cycles.wrapping_mul(self.slope)) >> FRACTION_BITS
    }
}

/// A clock that remembers the segment it last used.
pub(crate) struct ClockReader<'a> {
    clock: &'a Clock,
    segment: Segment,
}

impl ClockReader<'_> {
    #[inline(always)]
    pub(crate) fn segment(&mut self, cycles: u64) -> Segment {
        if !(self.segment.first..self.segment.end).contains(&cycles) {
            self.segment = self.clock.segment(cycles, self.segment.index);
        }
        self.segment
    }

    #[inline(always)]
    pub(crate) fn ns(&mut self, cycles: u64) -> i64 {
        self.segment(cycles).ns(cycles)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clock(samples: &[(u64, u64)]) -> Clock {
        let mut all = Samples::default();
        samples.iter().for_each(|&(cycles, ticks)| all.list.push(Sample { cycles, ticks }));
        Clock::sampled(Arc::new(all), 10.0, 1000).unwrap()
    }

    #[test]
    fn times_follow_the_nearest_segment() {
        let clock = clock(&[(100, 0), (300, 10), (400, 20), (500, 20), (900, 30)]);
        let expected = [(0, 950), (100, 1000), (200, 1050), (350, 1150), (450, 1200), (700, 1250), (1300, 1400)];
        let mut reader = clock.reader();
        for (cycles, ns) in expected.into_iter().chain(expected.into_iter().rev()) {
            assert_eq!((clock.ns(cycles), reader.ns(cycles)), (ns, ns), "at {cycles}");
        }
    }

    #[test]
    fn a_lent_clock_agrees_at_the_shared_token() {
        let clock = clock(&[(100, 0), (300, 10), (400, 20)]);
        let lent = clock.lent(350, 20);
        assert_eq!([lent.ns(20), lent.ns(70), lent.reader().ns(0)], [1150, 1200, 1130]);
    }

    #[test]
    fn absurd_times_are_out_of_reach() {
        assert!(clock(&[(0, 0), (250, 10)]).reaches(1 << 40));
        assert!(!clock(&[(0, 0), (250, 10)]).reaches(1 << 55));
        assert!(!clock(&[(0, 0), (250, u64::MAX)]).reaches(1));
    }
}
