//! The numbers that are kept of each event.

use std::iter::Sum;
use std::num::NonZeroU32;
use std::ops::AddAssign;

use crate::compare::time_unit::TimeUnit;

/// A time, counted both ways.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GpuTime {
    /// In the [`TimeUnit`] of the comparison.
    pub(super) ticks: f64,
    /// NaN where the clock is unknown, which a sum then inherits.
    pub(super) cycles: f64,
}

impl GpuTime {
    /// From a table's columns. The store of an earlier release has no cycles, but has the clock's rate.
    pub(super) fn of(ns: Option<f64>, cycles: Option<f64>, clock_hz: Option<u64>) -> Self {
        match ns {
            Some(ns) => Self { ticks: ns, cycles: clock_hz.map_or(f64::NAN, |hz| ns * hz as f64 / 1e9) },
            None => Self { ticks: 0.0, cycles: cycles.unwrap_or(0.0) },
        }
    }

    pub(super) fn counted_in(self, unit: TimeUnit) -> Self {
        match unit {
            TimeUnit::Nanoseconds => self,
            TimeUnit::Cycles => Self { ticks: self.cycles.round(), cycles: self.cycles.round() },
        }
    }
}

impl AddAssign for GpuTime {
    fn add_assign(&mut self, more: Self) {
        self.ticks += more.ticks;
        self.cycles += more.cycles;
    }
}

/// What an event took.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EventCost {
    pub(super) time: GpuTime,
    /// The time for which a barrier left the GPU empty.
    pub(super) idle_ticks: f64,
}

impl EventCost {
    pub(super) fn ticks_with_idle(&self) -> f64 {
        self.time.ticks + self.idle_ticks
    }
}

/// The range and mean of a count over repeats.
#[derive(Clone, Copy, Debug)]
pub(super) struct CountRange {
    min: f64,
    max: f64,
    pub(super) mean: f64,
    runs: NonZeroU32,
}

impl CountRange {
    pub(super) fn of(value: f64) -> Self {
        Self { min: value, max: value, mean: value, runs: NonZeroU32::MIN }
    }

    /// The range over the repeats of both.
    pub(super) fn join(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        let (Some(a), Some(b)) = (one, other) else { return one.or(other) };
        let runs = a.runs.saturating_add(b.runs.get());
        Some(Self {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            mean: a.mean + (b.mean - a.mean) * f64::from(b.runs.get()) / f64::from(runs.get()),
            runs,
        })
    }

    /// Whether no run of one lies among those of the other, and their means are at least this share apart.
    pub(super) fn differs(self, new: Self, share: f64) -> bool {
        let is_apart = self.max < new.min || new.max < self.min;
        is_apart && (new.mean - self.mean).abs() >= share * self.mean.abs()
    }
}

impl Sum for CountRange {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::of(0.0), |a, b| Self {
            min: a.min + b.min,
            max: a.max + b.max,
            mean: a.mean + b.mean,
            runs: NonZeroU32::MIN,
        })
    }
}
