//! The three kinds of time: an engine's own cycles, ticks of the capture's time line, and real nanoseconds.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

use crate::units;

/// Shader clocks on one engine's counter, since its trace began or between two tokens. Engines do not keep step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Cycles(pub(crate) u64);

/// A time or a length on the capture's time line, which all engines share. Its [`TickUnit`] says what a tick is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Ticks(pub(crate) i64);

/// Real time. Ticks become this only through [`TickUnit::nanos`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nanos(i64);

/// What a tick of a time line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TickUnit {
    Nanosecond,
    /// The capture has no clock. Shares and orders hold, but no real time is known.
    ShaderCycle,
}

macro_rules! arithmetic {
    ($name:ident) => {
        impl $name {
            pub(crate) const ZERO: Self = Self(0);

            #[inline(always)]
            pub(crate) const fn saturating_add(self, other: Self) -> Self {
                Self(self.0.saturating_add(other.0))
            }
        }

        impl Add for $name {
            type Output = Self;

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Sub for $name {
            type Output = Self;

            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl AddAssign for $name {
            #[inline(always)]
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl SubAssign for $name {
            #[inline(always)]
            fn sub_assign(&mut self, other: Self) {
                self.0 -= other.0;
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(times: I) -> Self {
                times.fold(Self::ZERO, Add::add)
            }
        }

        impl From<$name> for i128 {
            #[inline(always)]
            fn from(time: $name) -> Self {
                time.0.into()
            }
        }
    };
}

arithmetic!(Cycles);
arithmetic!(Ticks);

impl Cycles {
    pub(crate) const MAX: Self = Self(u64::MAX);
}

impl Ticks {
    pub(crate) const ONE: Self = Self(1);
    pub(crate) const MIN: Self = Self(i64::MIN);
    pub(crate) const MAX: Self = Self(i64::MAX);

    pub(crate) const fn as_f64(self) -> f64 {
        self.0 as f64
    }
}

impl Nanos {
    #[inline(always)]
    pub(crate) const fn get(self) -> i64 {
        self.0
    }
}

impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&units::duration(self.0))
    }
}

impl TickUnit {
    #[inline(always)]
    pub(crate) const fn nanos(self, ticks: Ticks) -> Option<Nanos> {
        match self {
            Self::Nanosecond => Some(Nanos(ticks.0)),
            Self::ShaderCycle => None,
        }
    }

    /// A length in words, such as `1.50 µs` or `3,000 clocks`.
    pub(crate) fn describe(self, ticks: Ticks) -> String {
        match self.nanos(ticks) {
            Some(nanos) => nanos.to_string(),
            None => format!("{} clocks", units::count(ticks)),
        }
    }
}
