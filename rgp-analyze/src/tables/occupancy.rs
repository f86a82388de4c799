use std::collections::BTreeMap;

use rgp_format::Stage;

use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::query::{Query, TableOption, Takes};
use crate::span::Span;
use crate::timeline::data::NO_EVENT;
use crate::timeline::recording::Recording;
use crate::units::ratio;

table! {
    /// Waves in flight over time, in buckets of equal length. By bucket, then stage.
    Occupancy in "occupancy" {
        /// The start of the bucket.
        start_ns: Option<i64> [Ns],
        /// Its end.
        end_ns: Option<i64> [Ns],
        /// The hardware stage.
        stage: Option<Stage>,
        /// The stage's waves in flight, on average over the bucket.
        mean_waves: f64,
        /// That, over the wave slots of the traced engines.
        occupancy: Option<f64> [Share],
        /// Only by event: the event; null for the waves of none.
        event: Option<u32>,
    }
}

pub(super) const OPTIONS: &[TableOption] = &[
    TableOption::new("buckets", Takes::Number, "Divide the time into this many buckets (default 200)"),
    TableOption::new(
        "by",
        Takes::Choice(&["stage", "event"]),
        "With `event`, a row for each event's stage while it runs",
    ),
];

const MAX_BUCKETS: u64 = 1_000_000;
const MAX_ROWS: usize = 20_000_000;

struct Buckets {
    span: Span,
    count: usize,
}

impl Buckets {
    fn start(&self, bucket: usize) -> i64 {
        self.span.start + (i128::from(self.span.len()) * bucket as i128 / self.count as i128) as i64
    }

    /// The bucket of a time within the span.
    fn at(&self, time: i64) -> usize {
        let bucket = ((i128::from(time - self.span.start) + 1) * self.count as i128 - 1) / i128::from(self.span.len());
        (bucket as usize).min(self.count - 1)
    }
}

/// One stage's waves, or those of one event's stage, over the buckets from `first`.
struct Series {
    first: usize,
    /// For each bucket: by how many the waves in flight changed, and how much of the bucket those changes missed.
    changes: Vec<(i64, i64)>,
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let (timeline, by_event) = (selection.timeline, query.option("by") == Some("event"));
    let wanted = query.number("buckets").unwrap_or(200);
    if !(1..=MAX_BUCKETS).contains(&wanted) {
        return Err(Error::new(ErrorKind::Usage, "buckets", format!("give a number from 1 to {MAX_BUCKETS}")));
    }
    let named = || selection.events().filter_map(|(_, event)| event.worked()).reduce(Span::hull);
    let span = if selection.names_events() { named() } else { timeline.busy.hull() }
        .unwrap_or_default()
        .within(selection.window);
    let buckets = Buckets { span, count: wanted.min(span.len() as u64) as usize };

    // The key of each cohort's series, and the time that each series covers.
    let mut extents: BTreeMap<(u32, Option<Stage>), (Span, usize)> = BTreeMap::new();
    let mut series_of = |recording: &Recording| -> Vec<Option<usize>> {
        let cohorts = recording.trace.cohorts.iter().zip(&recording.owners);
        let series = |(cohort, &owner): (&crate::decode::launchers::Cohort, &u32)| {
            let event = timeline.events.get(owner as usize).filter(|_| by_event);
            let (key, next) = ((if by_event { owner } else { NO_EVENT }, cohort.launcher.stage()), extents.len());
            let extent = event.map_or(span, |event| event.span);
            (buckets.count > 0 && selection.keeps(owner) && extent.touches(span))
                .then(|| extents.entry(key).or_insert((extent, next)).1)
        };
        cohorts.map(series).collect()
    };
    let series_by_cohort: Vec<_> = timeline.recordings.iter().map(&mut series_of).collect();
    let reach = |extent: Span| buckets.at(extent.within(span).start)..buckets.at(extent.within(span).end) + 1;
    if extents.values().map(|&(extent, _)| reach(extent).len()).sum::<usize>() > MAX_ROWS {
        return Err(
            context.error(ErrorKind::Limit, format!("`occupancy` would pass {MAX_ROWS} rows; ask for fewer buckets"))
        );
    }
    let mut all: Vec<_> = extents.values().map(|_| Series { first: 0, changes: Vec::new() }).collect();
    for &(extent, index) in extents.values() {
        all[index] = Series { first: reach(extent).start, changes: vec![(0, 0); reach(extent).len()] };
    }
    for (recording, series) in timeline.recordings.iter().zip(&series_by_cohort).filter(|_| buckets.count > 0) {
        add_edges(recording, series, &buckets, &mut all);
    }

    let mut rows = Vec::new();
    for (&(event, stage), &(_, index)) in &extents {
        let mut in_flight = 0;
        for (bucket, &(change, missed)) in (all[index].first..).zip(&all[index].changes) {
            let (start, end) = (buckets.start(bucket), buckets.start(bucket + 1));
            in_flight += change;
            let mean_waves = ratio(i128::from(in_flight) * i128::from(end - start) - i128::from(missed), end - start);
            rows.extend(mean_waves.filter(|&waves| waves > 0.0 || !by_event).map(|mean_waves| Occupancy {
                start_ns: Some(start),
                end_ns: Some(end),
                stage,
                mean_waves,
                occupancy: timeline.occupancy(Some(mean_waves)),
                event: (event != NO_EVENT).then_some(event),
            }));
        }
    }
    rows.sort_by_key(|row| row.start_ns);
    let table = notes::table_of(&selection, rows, "waves");
    Ok(if by_event { table } else { table.without(&["event"]) })
}

fn add_edges(recording: &Recording, series_by_cohort: &[Option<usize>], buckets: &Buckets, all: &mut [Series]) {
    let mut clock = recording.clock.reader();
    let (mut bucket, mut start, mut end) = (0, 0, i64::MIN);
    recording.trace.edges.iter_from(0).for_each(|(cycles, edge)| {
        let Some(series) = series_by_cohort[edge.cohort()].map(|index| &mut all[index]) else { return };
        let time = clock.ns(cycles).clamp(buckets.span.start, buckets.span.end);
        if time >= end {
            bucket = buckets.at(time);
            (start, end) = (buckets.start(bucket), buckets.start(bucket + 1));
        }
        let (step, (change, missed)) =
            (if edge.change().rises() { 1 } else { -1 }, &mut series.changes[bucket - series.first]);
        (*change, *missed) = (*change + step, missed.wrapping_add(step * (time - start)));
    });
}
