//! Occupancy with its detail spent where waves run.
//!
//! A compute program's trace can be microsecond kernels spread over a second. Equal buckets would blur each into
//! nothing, so the long idle gaps are left out and the stretches between them share the buckets.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use rgp_analyze::tables::{Occupancy, Stage, Summary};
use rgp_analyze::{Capture, Error, Query};

/// Each stretch takes a pass over all waves. This bounds stretches times waves, and so the time.
const MOST_WAVE_VISITS: u64 = 20_000_000;
const MOST_STRETCHES: u64 = 2000;
/// A gap is long if it passes this share of all the time that events run.
const LONG_GAP: f64 = 0.1;
/// Or if it passes this multiple of an event's mean time.
const LONG_GAP_EVENTS: f64 = 20.0;
const FEWEST_BUCKETS: i128 = 32;

/// The mean waves in flight of each stage, as steps over time.
#[derive(Debug, Default)]
pub(crate) struct Steps {
    /// Step `i` lasts from edge `i` to edge `i + 1`.
    pub(crate) edges: Vec<i64>,
    pub(crate) stages: BTreeMap<Option<Stage>, Vec<f64>>,
}

/// About `buckets` steps. `busy` is what [`busy_stretches`] gave.
pub(crate) fn steps(capture: &Capture, summary: &Summary, busy: &[Range<i64>], buckets: u64) -> Result<Steps, Error> {
    let mut steps = Steps::default();
    let Some(waves) = summary.waves.filter(|&waves| waves > 0) else { return Ok(steps) };
    let stretches = joined_to_at_most((MOST_WAVE_VISITS / waves).clamp(1, MOST_STRETCHES) as usize, busy);
    let total: i128 = stretches.iter().map(length).sum();
    for stretch in &stretches {
        let share = (i128::from(buckets) * length(stretch) / total.max(1)).max(FEWEST_BUCKETS);
        let query = Query::default().from_ns(stretch.start).to_ns(stretch.end).set("buckets", share)?;
        capture.table("occupancy", &query)?.rows::<Occupancy>()?.iter().for_each(|row| steps.push(&row));
    }
    let count = steps.edges.len().saturating_sub(1);
    steps.stages.values_mut().for_each(|values| values.resize(count, 0.0));
    Ok(steps)
}

impl Steps {
    /// Rows come in order of time.
    fn push(&mut self, row: &Occupancy) {
        let Some((start, end)) = row.start_ns.zip(row.end_ns) else { return };
        for edge in [start, end] {
            if self.edges.last().is_none_or(|&last| last < edge) {
                self.edges.push(edge);
            }
        }
        let values = self.stages.entry(row.stage).or_default();
        values.resize(self.edges.len().saturating_sub(2), 0.0);
        values.push(row.mean_waves);
    }
}

/// The times in which anything runs, in order, with only long gaps between them.
pub(crate) fn busy_stretches(capture: &Capture, summary: &Summary) -> Result<Vec<Range<i64>>, Error> {
    let events = capture.events()?;
    let working = events.iter().filter(|event| event.waves != Some(0));
    let mut spans: Vec<_> = working.filter_map(|event| Some(event.start_ns?..event.end_ns?)).collect();
    if summary.waves > events.iter().map(|event| event.waves).sum() {
        // A wave whose end was lost may have run to the end of the trace.
        let last = spans.iter().map(|span| span.end).max();
        let unowned = capture.waves()?.into_iter().filter(|wave| wave.event.is_none());
        spans.extend(unowned.filter_map(|wave| Some(wave.start_ns?..wave.end_ns.or(last.max(wave.start_ns))?)));
    }
    spans.sort_unstable_by_key(|span| span.start);
    let count = spans.len();
    let spans = joined(spans, |_, gap| gap <= 0);
    let running = spans.iter().map(length).sum::<i128>() as f64;
    let long = running * LONG_GAP.min(LONG_GAP_EVENTS / count as f64);
    Ok(joined(spans, |_, gap| gap as f64 <= long))
}

/// Keeps only the longest gaps.
fn joined_to_at_most(most: usize, spans: &[Range<i64>]) -> Vec<Range<i64>> {
    let mut after_gap: Vec<_> = (1..spans.len()).collect();
    after_gap.sort_by_key(|&index| Reverse(spans[index].start - spans[index - 1].end));
    after_gap.truncate(most - 1);
    after_gap.sort_unstable();
    joined(spans.to_vec(), |index, _| after_gap.binary_search(&index).is_err())
}

/// Joins a span to those before it if `joins` says so, given its index and the gap.
fn joined(spans: Vec<Range<i64>>, joins: impl Fn(usize, i64) -> bool) -> Vec<Range<i64>> {
    let mut result: Vec<Range<i64>> = Vec::new();
    for (index, span) in spans.into_iter().enumerate() {
        match result.last_mut() {
            Some(last) if joins(index, span.start - last.end) => last.end = last.end.max(span.end),
            _ => result.push(span),
        }
    }
    result
}

fn length(span: &Range<i64>) -> i128 {
    (span.end - span.start).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_gaps_close_first() {
        let spans = [0..1, 10..11, 13..14, 50..51];
        assert_eq!(joined_to_at_most(9, &spans), spans);
        assert_eq!(joined_to_at_most(3, &spans), [0..1, 10..14, 50..51]);
        assert_eq!(joined_to_at_most(2, &spans), [0..14, 50..51]);
        assert_eq!(joined_to_at_most(2, &[]), []);
    }
}
