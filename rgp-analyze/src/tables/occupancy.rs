use std::collections::BTreeMap;
use std::ops::Range;

use rgp_format::Stage;

use super::buckets::{BUCKETS, GAPS, TimeBuckets};
use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::ids::EventNumber;
use crate::query::{Query, TableOption, Takes};
use crate::selection::Selection;
use crate::span::Span;
use crate::timeline::recording::Recording;
use crate::units::ratio;

table! {
    /// Waves in flight over time, in buckets that are of equal length unless `gaps` is given. By bucket, then stage.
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
    BUCKETS,
    GAPS,
    TableOption::new(
        "by",
        Takes::Choice(&["stage", "event"]),
        "With `event`, a row for each event's stage while it runs",
    ),
];

const MAX_ROWS: usize = 20_000_000;

/// A stage, and by event also the event.
type SeriesKey = (Option<EventNumber>, Option<Stage>);

/// The waves of one [`SeriesKey`], over the buckets in which they can run.
struct WaveSeries {
    buckets: Range<usize>,
    changes: Vec<BucketChange>,
}

#[derive(Clone, Copy, Default)]
struct BucketChange {
    /// By how many the waves in flight changed.
    waves: i64,
    /// How much of the bucket those changes missed.
    missed: i64,
}

/// Which series there are, and which one each cohort of each recording belongs to.
#[derive(Default)]
struct SeriesPlan {
    series: Vec<WaveSeries>,
    by_key: BTreeMap<SeriesKey, usize>,
    by_cohort: Vec<Vec<Option<usize>>>,
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    let by_event = query.option("by") == Some("event");
    let worked = if selection.names_events() {
        selection.events().filter_map(|(_, event)| event.worked()).reduce(Span::hull)
    } else {
        timeline.busy.hull()
    };
    let buckets = TimeBuckets::new(&timeline.busy, worked.unwrap_or_default().within(selection.window), query)?;

    let mut plan = if buckets.is_empty() { SeriesPlan::default() } else { plan(&selection, &buckets, by_event) };
    if plan.series.iter().map(|series| series.buckets.len()).sum::<usize>() > MAX_ROWS {
        let message = format!("`occupancy` would pass {MAX_ROWS} rows; ask for fewer buckets");
        return Err(context.error(ErrorKind::Limit, message));
    }
    for series in &mut plan.series {
        series.changes = vec![BucketChange::default(); series.buckets.len()];
    }
    for (recording, by_cohort) in timeline.recordings.iter().zip(&plan.by_cohort) {
        add_edges(recording, by_cohort, &buckets, &mut plan.series);
    }

    let mut rows = Vec::new();
    for (&(event, stage), &index) in &plan.by_key {
        let series = &plan.series[index];
        let mut in_flight = 0;
        for (bucket, change) in series.buckets.clone().zip(&series.changes) {
            let span = buckets.span(bucket);
            in_flight += change.waves;
            let wave_time = i128::from(in_flight) * i128::from(span.len()) - i128::from(change.missed);
            let Some(mean_waves) = ratio(wave_time, span.len()) else { continue };
            if mean_waves > 0.0 || !by_event {
                let occupancy = timeline.occupancy(Some(mean_waves));
                let row = Occupancy {
                    start_ns: selection.ns(span.start),
                    end_ns: selection.ns(span.end),
                    stage,
                    mean_waves,
                    occupancy,
                    event: event.map(EventNumber::get),
                };
                rows.push((bucket, row));
            }
        }
    }
    rows.sort_by_key(|&(bucket, _)| bucket);
    let table = notes::table_of(&selection, rows.into_iter().map(|(_, row)| row), "waves");
    Ok(if by_event { table } else { table.without(&["event"]) })
}

fn plan(selection: &Selection, buckets: &TimeBuckets, by_event: bool) -> SeriesPlan {
    let whole = buckets.whole();
    let mut plan = SeriesPlan::default();
    for recording in &selection.timeline.recordings {
        let mut by_cohort = Vec::new();
        for (cohort, &owner) in recording.trace.cohorts.iter().zip(&recording.owners) {
            let event = if by_event { owner } else { None };
            let extent = event.map_or(whole, |event| selection.timeline.events[event].span);
            if !selection.keeps(owner) || !extent.touches(whole) {
                by_cohort.push(None);
                continue;
            }
            let key = (event, cohort.launcher.stage());
            let index = *plan.by_key.entry(key).or_insert(plan.series.len());
            if index == plan.series.len() {
                let extent = extent.within(whole);
                let buckets = buckets.at(extent.start)..buckets.at(extent.end) + 1;
                plan.series.push(WaveSeries { buckets, changes: Vec::new() });
            }
            by_cohort.push(Some(index));
        }
        plan.by_cohort.push(by_cohort);
    }
    plan
}

fn add_edges(recording: &Recording, by_cohort: &[Option<usize>], buckets: &TimeBuckets, all: &mut [WaveSeries]) {
    let whole = buckets.whole();
    let mut bucket = 0;
    let mut span = buckets.span(bucket);
    recording.for_each_edge(|time, edge| {
        let Some(index) = by_cohort[edge.cohort()] else { return };
        let time = time.clamp(whole.start, whole.end);
        if time >= span.end {
            bucket = buckets.at(time);
            span = buckets.span(bucket);
        }
        let step = if edge.change().rises() { 1 } else { -1 };
        let series = &mut all[index];
        let change = &mut series.changes[bucket - series.buckets.start];
        change.waves += step;
        change.missed = change.missed.wrapping_add(step * (time - span.start).0);
    });
}
