//! All that a page holds about one capture. `web/src/frame.js` reads it.

use rgp_analyze::tables::{
    Barrier, Diagnostic, Dispatch, Draw, Event, EventStage, Finding, Pipeline, Region, Shader, Submit, Summary,
};
use rgp_analyze::{Capture, Error, Query, Row, Rows, Table};
use serde_json::{Value as Json, json};

use super::{columns, per_event};
use crate::occupancy::OccupancyOverTime;
use crate::source::{Source, short_name};
use crate::stacked::StackedSeries;
use crate::{counters, titles};

/// How much detail a frame has room for.
#[derive(Clone, Copy)]
pub(super) struct DetailLimits {
    /// The steps of the occupancy chart.
    buckets: u64,
    /// Over all counters. Past it, neighbouring samples are averaged.
    counter_samples: usize,
    /// Rows of `instructions`, and of `counters` by event. Past it, the cheapest events go without.
    rows_by_event: usize,
}

pub(super) const A_PAGE: DetailLimits =
    DetailLimits { buckets: 1 << 17, counter_samples: 400_000, rows_by_event: 80_000 };
pub(super) const HALF_A_PAGE: DetailLimits =
    DetailLimits { buckets: 1 << 16, counter_samples: 200_000, rows_by_event: 40_000 };

const MIN_BUCKETS: u64 = 4096;
const WAVES_PER_BUCKET: u64 = 4;
const EVENT_COUNTER_COLUMNS: [&str; 7] = ["event", "counter", "value", "unit", "few_samples", "shared", "approximate"];

pub(super) fn describe(capture: &Capture, room: DetailLimits) -> Result<Json, Error> {
    let mut frame = describe_tables(capture)?;
    let tables = &mut frame["tables"];
    tables["explain"] = columns::table(&capture.rows::<Finding>()?.into_table())?;
    tables["instructions"] = per_event::describe(capture, &capture.instructions()?.into_table(), room.rows_by_event)?;
    let by_event = capture.table("counters", &Query::default().set("by", "event")?)?.select(&EVENT_COUNTER_COLUMNS)?;
    tables["counters"] = per_event::describe(capture, &by_event, room.rows_by_event)?;
    tables["warnings"] = columns::table(&capture.warnings()?.into_iter().collect::<Rows<_>>())?;

    let summary = capture.summary_row()?;
    let buckets = (summary.waves.unwrap_or(0) / WAVES_PER_BUCKET).clamp(MIN_BUCKETS, room.buckets);
    frame["name"] = short_name(capture.name(), 1).into();
    let occupancy = OccupancyOverTime::of(capture, buckets)?;
    frame["busy"] = occupancy.busy.iter().map(|span| json!([span.start, span.end])).collect();
    frame["occupancy"] = describe_occupancy(&occupancy.waves);
    frame["counters"] = describe_counters(&counters::series(capture)?, room.counter_samples);
    Ok(frame)
}

/// The part that needs no capture.
pub(super) fn describe_tables(source: &impl Source) -> Result<Json, Error> {
    let mut frame = json!({});
    for table in [
        source.rows::<Summary>()?.into_table(),
        source.rows::<Event>()?.into_table(),
        beyond_events(&source.rows::<Dispatch>()?.into_table())?,
        beyond_events(&source.rows::<Draw>()?.into_table())?,
        source.rows::<EventStage>()?.into_table(),
        source.rows::<Barrier>()?.into_table(),
        source.rows::<Region>()?.into_table(),
        source.rows::<Pipeline>()?.into_table(),
        source.rows::<Shader>()?.into_table(),
        source.rows::<Submit>()?.into_table(),
        source.rows::<Diagnostic>()?.into_table(),
    ] {
        frame["tables"][table.name()] = columns::table(&table)?;
    }
    let titles = titles::of_events(source)?;
    let about = "Its label, or else its kernel, shader, reason or call.";
    frame["titles"] = columns::text_column("title", about, titles.iter().map(|title| &**title));
    Ok(frame)
}

/// The event's number, and the columns that `events` lacks.
fn beyond_events(table: &Table) -> Result<Table, Error> {
    let is_own = |name: &&str| *name == "event" || Event::COLUMNS.iter().all(|shared| shared.name() != *name);
    table.select(&table.columns().iter().map(|column| column.name()).filter(is_own).collect::<Vec<_>>())
}

fn describe_occupancy(steps: &StackedSeries) -> Json {
    let stages = steps.layers.iter().map(
        |layer| json!({ "stage": layer.name, "waves": layer.values.iter().copied().map(short).collect::<Json>() }),
    );
    json!({ "edges": differences(steps.edges.iter().copied()), "stages": stages.collect::<Json>() })
}

fn describe_counters(all: &[counters::CounterSeries], max_samples: usize) -> Json {
    let merged = all.iter().map(|series| series.values.len()).sum::<usize>().div_ceil(max_samples).max(1);
    let mean =
        |group: &[Option<f64>]| short(group.iter().flatten().sum::<f64>() / group.iter().flatten().count() as f64);
    let describe = |series: &counters::CounterSeries| {
        let starts = series.edges.iter().take(series.values.len()).step_by(merged);
        json!({
            "name": &*series.name,
            "unit": &*series.unit,
            "merged": merged,
            "edges": differences(starts.chain(series.edges.last()).copied()),
            "values": series.values.chunks(merged).map(mean).collect::<Json>(),
        })
    };
    all.iter().map(describe).collect()
}

/// Each time less the one before, which compresses to almost nothing.
fn differences(times: impl Iterator<Item = i64>) -> Json {
    let mut differences = Vec::new();
    let mut last = 0;
    for time in times {
        differences.push(time - last);
        last = time;
    }
    differences.into()
}

/// Four significant digits are more than a chart or its tooltip shows. What is not a number becomes null.
fn short(value: f64) -> Json {
    format!("{value:.3e}").parse::<f64>().ok().into()
}
