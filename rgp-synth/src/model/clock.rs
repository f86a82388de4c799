//! Shader clocks, wall time and the reference clock. Only exactly rounded operations are used, so that every machine
//! gets the same bytes.

use crate::Gpu;

/// The reference clock at the beginning. It is past 2^36, so that gfx11's realtime samples have wrapped.
const EPOCH_TICKS: u64 = 0x35_1234_5600;
const NS_PER_TICK: u64 = 1_000_000_000 / Gpu::TIMESTAMP_HZ;

#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    pub(super) ghz: f64,
    /// The growth of a clock's length per nanosecond, as a share.
    pub(super) slowing: f64,
}

impl Clock {
    pub(super) fn ns(self, clocks: u64) -> f64 {
        let nominal = clocks as f64 / self.ghz;
        nominal * (1.0 + self.slowing * nominal / 2.0)
    }

    /// The inverse of [`Self::ns`].
    pub(super) fn clocks(self, ns: u64) -> u64 {
        let ns = ns as f64;
        (self.ghz * 2.0 * ns / (1.0 + (1.0 + 2.0 * self.slowing * ns).sqrt())).round() as u64
    }

    pub(super) fn ticks_at_ns(ns: u64) -> u64 {
        EPOCH_TICKS + ns / NS_PER_TICK
    }

    pub(super) fn ticks(self, clocks: u64) -> u64 {
        Self::ticks_at_ns(self.ns(clocks) as u64)
    }
}
