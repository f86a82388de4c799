//! From one trace's shader clocks to the time line.

use std::sync::Arc;

use crate::decode::clock_lines::{ClockLines, ClockReader, MAX_CYCLES};
use crate::decode::clock_samples::{RealtimeSample, RealtimeSamples};
use crate::decode::huge_vec::SpooledLists;
use crate::time::{Cycles, Ticks};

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

    /// Those of its samples.
    pub(super) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.samples.list)
    }

    /// Gives up its memory for the next list in a file that [`bytes`](Self::bytes) were written to.
    pub(super) fn move_to(&mut self, spooled: &mut SpooledLists) {
        self.samples =
            Arc::new(RealtimeSamples { list: spooled.copy_of(&self.samples.list), first: self.samples.first });
    }

    fn last_sample(&self) -> RealtimeSample {
        self.samples.list[self.samples.list.len() - 1]
    }

    pub(super) fn lines(&self) -> ClockLines<'_> {
        let Self { ticks_per_period, origin, shift, .. } = *self;
        ClockLines { samples: &self.samples.list, ticks_per_period, origin, shift }
    }

    /// Whether all times up to `cycles` are within the limit. Nothing else may be asked of a clock that fails this.
    pub(crate) fn reaches(&self, cycles: Cycles) -> bool {
        self.lines().reach(cycles)
    }

    /// The mean rate between the first and the last sample.
    pub(super) fn mean_hz(&self) -> f64 {
        let last = self.last_sample();
        let cycles = last.cycles - self.samples.list[0].cycles;
        cycles.0 as f64 / (last.periods as f64 * self.ticks_per_period) * 1e9
    }

    pub(crate) fn time(&self, cycles: Cycles) -> Ticks {
        self.lines().segment(cycles, 0).time(cycles)
    }

    /// For many times that mostly increase.
    pub(crate) fn reader(&self) -> ClockReader<'_> {
        self.lines().reader()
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
