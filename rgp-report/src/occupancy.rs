//! Occupancy with its detail spent where waves run.
//!
//! A compute program's trace can be microsecond kernels spread over a second. Equal buckets would blur each into
//! nothing, so a long idle gap gets one bucket and the stretches between the gaps share the rest.

use std::ops::Range;

use rgp_analyze::tables::{Event, Summary};
use rgp_analyze::{Capture, Error, Query};

use crate::source::TableSource;
use crate::stacked::StackedSeries;
use crate::times;

/// A gap is long if it passes this share of the busy time.
const LONG_GAP_SHARE: f64 = 0.1;
/// Or if it passes this multiple of an event's mean time.
const LONG_GAP_EVENTS: f64 = 20.0;

pub(crate) struct OccupancyOverTime {
    /// The mean waves in flight of each stage.
    pub(crate) waves: StackedSeries,
    /// The times in which anything runs, in order, with only long gaps between them.
    pub(crate) busy: Vec<Range<i64>>,
    /// What gives these buckets.
    query: Query,
}

impl OccupancyOverTime {
    /// With about this many buckets.
    pub(crate) fn of(capture: &Capture, buckets: u64) -> Result<Self, Error> {
        let events = capture.timed::<Event>()?;
        let mut spans = Vec::new();
        for (span, waves) in times::spans(&events)?.into_iter().zip(times::integers(&events, "waves")?) {
            if waves != Some(0) {
                spans.extend(span);
            }
        }
        let busy_time = times::column(&capture.timed::<Summary>()?, "busy")?[0].unwrap_or(0);
        let long_gap = (busy_time as f64 * LONG_GAP_SHARE.min(LONG_GAP_EVENTS / spans.len() as f64)) as i64;

        let query = Query::default().set("buckets", buckets)?.set("gaps", long_gap)?;
        let waves = StackedSeries::of(&capture.table_in_cycles("occupancy", &query)?, "stage", "mean_waves")?;
        // These add the waves of no event.
        spans.extend(waves.totals().filter(|&(_, waves)| waves > 0.0).map(|(span, _)| span));
        Ok(Self { waves, busy: joined(spans, long_gap), query })
    }

    /// Each cause's share of the wave slots, in the same buckets.
    pub(crate) fn ledger(&self, capture: &Capture) -> Result<StackedSeries, Error> {
        let query = self.query.clone().set("by", "time")?;
        StackedSeries::of(&capture.table_in_cycles("ledger", &query)?, "cause", "share")
    }
}

/// The spans in order, with the gaps up to `max_gap` closed.
fn joined(mut spans: Vec<Range<i64>>, max_gap: i64) -> Vec<Range<i64>> {
    spans.sort_unstable_by_key(|span| span.start);
    let mut result: Vec<Range<i64>> = Vec::new();
    for span in spans {
        match result.last_mut() {
            Some(last) if span.start - last.end <= max_gap => last.end = last.end.max(span.end),
            _ => result.push(span),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_gaps_close() {
        assert_eq!(joined(vec![50..51, 0..9, 2..3, 10..11, 13..14], 2), [0..14, 50..51]);
    }
}
