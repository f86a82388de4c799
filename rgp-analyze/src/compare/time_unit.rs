//! What the times of a comparison count.

use crate::units;

/// What the times of a comparison or a history count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimeUnit {
    /// Real time.
    #[default]
    Nanoseconds,
    /// Shader clocks, since some run does not say how fast its clock ran.
    Cycles,
}

impl TimeUnit {
    /// A time in words, such as `1.50 µs` or `3,000 clocks`.
    pub fn describe(self, ticks: i64) -> String {
        match self {
            Self::Nanoseconds => units::duration(ticks),
            Self::Cycles => format!("{} clocks", units::count(ticks)),
        }
    }

    /// Two times in words, such as `1.50 µs → 2.00 µs` or `3,000 → 4,000 clocks`.
    pub fn describe_both(self, base: i64, new: i64) -> String {
        match self {
            Self::Nanoseconds => format!("{} → {}", self.describe(base), self.describe(new)),
            Self::Cycles => format!("{} → {}", units::count(base), self.describe(new)),
        }
    }

    /// What a `*_ns` column gets for a time.
    pub(super) fn ns(self, ticks: f64) -> Option<i64> {
        (self == Self::Nanoseconds).then_some(ticks as i64)
    }
}

/// A row's times in the unit that they were compared in: its `*_ns`, or without a clock its `*_cycles`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowTimes {
    /// What the others count.
    pub unit: TimeUnit,
    /// `None` if the base lacks the work.
    pub base: Option<i64>,
    /// `None` if the new build lacks it.
    pub new: Option<i64>,
}

impl RowTimes {
    /// From a row's columns, each pair with the base first.
    pub(super) fn of(ns: [Option<i64>; 2], cycles: [Option<i64>; 2]) -> Self {
        if ns == [None, None] {
            Self { unit: TimeUnit::Cycles, base: cycles[0], new: cycles[1] }
        } else {
            Self { unit: TimeUnit::Nanoseconds, base: ns[0], new: ns[1] }
        }
    }

    /// Negative for a gain.
    pub fn lost(self) -> i64 {
        self.new.unwrap_or(0) - self.base.unwrap_or(0)
    }

    /// The base's time and the new one, in words.
    pub fn describe(self) -> [Option<String>; 2] {
        [self.base, self.new].map(|ticks| Some(self.unit.describe(ticks?)))
    }
}
