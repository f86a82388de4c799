//! The buckets of the tables that follow a quantity over time.

use crate::error::{Error, ErrorKind};
use crate::query::{Query, TableOption, Takes};
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::units;

pub(super) const BUCKETS: TableOption =
    TableOption::new("buckets", Takes::Number, "Divide the time into this many buckets (default 200)");
pub(super) const GAPS: TableOption = TableOption::new(
    "gaps",
    Takes::Time,
    "Give one bucket to each idle gap longer than this, and spend the others where waves run",
);

const DEFAULT_BUCKETS: u64 = 200;
const MAX_BUCKETS: u64 = 1_000_000;
/// A brief stretch of work between long ones gets this many, if there are enough for all.
const MIN_STRETCH_BUCKETS: u64 = 32;

/// Buckets that cover a span, in order. None is empty.
pub(super) struct TimeBuckets {
    /// Bucket `i` lasts from edge `i` to edge `i + 1`.
    edges: Vec<Ticks>,
}

impl TimeBuckets {
    /// Divides `span` as the options [`BUCKETS`] and [`GAPS`] ask. `busy` is when any wave ran.
    pub(super) fn new(busy: &Spans, span: Span, query: &Query) -> Result<Self, Error> {
        let wanted = query.number(BUCKETS.name).unwrap_or(DEFAULT_BUCKETS);
        if !(1..=MAX_BUCKETS).contains(&wanted) {
            return Err(Error::new(ErrorKind::Usage, BUCKETS.name, format!("give a number from 1 to {MAX_BUCKETS}")));
        }
        let stretches = match query.option(GAPS.name) {
            Some(time) => between_long_gaps(busy, span, Ticks(units::parse_duration(time)?)),
            None => vec![span],
        };
        let total: i128 = stretches.iter().map(|stretch| i128::from(stretch.len())).sum();
        let least = i128::from((wanted / stretches.len() as u64).clamp(1, MIN_STRETCH_BUCKETS));
        let mut edges = Vec::new();
        for stretch in stretches {
            let length = i128::from(stretch.len());
            let count = (i128::from(wanted) * length / total.max(1)).max(least).min(length);
            edges.extend((0..count).map(|bucket| stretch.start + Ticks((length * bucket / count) as i64)));
            edges.push(stretch.end);
        }
        Ok(Self { edges })
    }

    pub(super) fn edges(&self) -> &[Ticks] {
        &self.edges
    }

    pub(super) fn len(&self) -> usize {
        self.edges.len() - 1
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The time that they cover.
    pub(super) fn whole(&self) -> Span {
        Span { start: self.edges[0], end: self.edges[self.len()] }
    }

    pub(super) fn span(&self, bucket: usize) -> Span {
        Span { start: self.edges[bucket], end: self.edges[bucket + 1] }
    }

    /// The bucket of a time within [`whole`](Self::whole). Its end belongs to the last.
    pub(super) fn at(&self, time: Ticks) -> usize {
        self.edges[..self.len()].partition_point(|&start| start <= time).saturating_sub(1)
    }
}

/// What is left of `span` without the idle gaps that are longer than `long`. The first or last part can be an instant.
fn between_long_gaps(busy: &Spans, span: Span, long: Ticks) -> Vec<Span> {
    let mut stretches = Vec::new();
    let mut start = span.start;
    for gap in busy.gaps().map(|gap| gap.within(span)).filter(|gap| gap.len() > long.max(Ticks::ZERO)) {
        stretches.push(Span { start, end: gap.start });
        start = gap.end;
    }
    stretches.push(Span { start, end: span.end });
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(start: i64, end: i64, query: &Query) -> Vec<i64> {
        let span = |(start, end)| Span { start: Ticks(start), end: Ticks(end) };
        let busy = [(0, 10), (12, 20), (1000, 1020)].into_iter().map(span).collect();
        TimeBuckets::new(&busy, span((start, end)), query).unwrap().edges.iter().map(|edge| edge.0).collect()
    }

    #[test]
    fn a_long_gap_is_one_bucket() {
        let equal = Query::default().set("buckets", 4).unwrap();
        assert_eq!(edges(0, 1020, &equal), [0, 255, 510, 765, 1020]);
        let sparse = equal.set("gaps", "5ns").unwrap();
        assert_eq!(edges(0, 1020, &sparse), [0, 10, 20, 1000, 1010, 1020]);
        assert_eq!(edges(500, 1020, &sparse), [500, 1000, 1005, 1010, 1015, 1020]);
        assert_eq!(edges(7, 7, &sparse), [7]);
    }
}
