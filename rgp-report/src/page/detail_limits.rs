//! What keeps a page small.

use crate::event_limit::MAX_EVENTS;

pub(super) const MIN_BUCKETS: u64 = 4096;

/// How much detail a frame has room for.
#[derive(Clone, Copy)]
pub(super) struct DetailLimits {
    /// Their tables are whole, so past this there is no frame.
    pub(super) events: usize,
    /// The steps of the occupancy chart.
    pub(super) buckets: u64,
    /// Over all counters. Past it, neighbouring samples are averaged.
    pub(super) counter_samples: usize,
    /// Rows of `instructions`, and of `counters` by event or region. Past it, the cheapest events go without.
    pub(super) rows_by_event: usize,
    /// Rows of `pieces`.
    pub(super) pieces: usize,
}

impl DetailLimits {
    pub(super) const PAGE: Self =
        Self { events: MAX_EVENTS, buckets: 1 << 17, counter_samples: 400_000, rows_by_event: 80_000, pieces: 600_000 };

    /// For each of several frames on one page.
    pub(super) fn shared_by(self, frames: usize) -> Self {
        Self {
            events: self.events / frames,
            buckets: (self.buckets / frames as u64).max(MIN_BUCKETS),
            counter_samples: self.counter_samples.div_ceil(frames),
            rows_by_event: self.rows_by_event / frames,
            pieces: self.pieces / frames,
        }
    }
}
