//! All that a page holds about one capture. `web/src/frame/model.js` reads it.

use rgp_analyze::tables::{
    Barrier, ContextRoll, Diagnostic, Dispatch, Draw, Event, EventStage, Finding, LedgerEntry, Pipeline, QueueUse,
    Region, RenderPass, RenderTarget, Shader, Submit, Summary,
};
use rgp_analyze::{Capture, Error, Query, Row, Rows, Table};
use serde_json::{Value as Json, json};

use super::columns::PageEncoder;
use super::detail_limits::{DetailLimits, MIN_BUCKETS};
use super::per_event::{self, EventRanking};
use super::{charts, kernels};
use crate::occupancy::OccupancyOverTime;
use crate::source::TableSource;
use crate::{counters, titles};

const WAVES_PER_BUCKET: u64 = 4;
const COUNTER_COLUMNS: [&str; 6] = ["counter", "value", "unit", "few_samples", "shared", "approximate"];

pub(super) fn describe(capture: &Capture, limits: DetailLimits, encoder: &mut PageEncoder) -> Result<Json, Error> {
    let mut frame = describe_tables(capture, encoder)?;
    frame["unit"] = if capture.has_clock()? { "ns" } else { "cycles" }.into();

    let ranking = EventRanking::of(capture)?;
    kernels::describe(capture, &ranking, limits, encoder, &mut frame)?;
    let tables = &mut frame["tables"];
    tables["explain"] = encoder.table(&capture.timed::<Finding>()?)?;
    tables["warnings"] = encoder.table(&capture.warnings()?.into_iter().collect::<Rows<_>>())?;
    let by_event = counters_by(capture, "event", &["event"])?;
    tables["counters"] = per_event::describe(&by_event, &ranking.left_out(&by_event, limits.rows_by_event)?, encoder)?;
    let by_region = counters_by(capture, "region", &["region", "time_ns", "duration_ns"])?;
    if by_region.len() <= limits.rows_by_event {
        tables["region_counters"] = encoder.table(&by_region)?;
    }

    let waves = capture.summary_row()?.waves.unwrap_or(0);
    let occupancy = OccupancyOverTime::of(capture, (waves / WAVES_PER_BUCKET).clamp(MIN_BUCKETS, limits.buckets))?;
    frame["busy"] = occupancy.busy.iter().map(|span| json!([span.start, span.end])).collect();
    frame["occupancy"] = charts::stacked(&occupancy.waves);
    frame["ledger"] = charts::stacked(&occupancy.ledger(capture)?);
    frame["counters"] = charts::counters(&counters::series(capture)?, limits.counter_samples);
    Ok(frame)
}

/// The part that needs no capture.
pub(super) fn describe_tables(source: &impl TableSource, encoder: &mut PageEncoder) -> Result<Json, Error> {
    let mut frame = json!({ "unit": "ns", "isRedacted": encoder.is_redacted() });
    for table in [
        source.timed::<Summary>()?,
        source.timed::<Region>()?,
        source.timed::<Event>()?,
        beyond_events(&source.rows::<Dispatch>()?.into_table())?,
        beyond_events(&source.rows::<Draw>()?.into_table())?,
        source.timed::<EventStage>()?,
        source.timed::<Barrier>()?,
        source.timed::<RenderPass>()?,
        source.timed::<RenderTarget>()?,
        source.timed::<ContextRoll>()?,
        source.timed::<LedgerEntry>()?,
        source.timed::<QueueUse>()?,
        source.timed::<Pipeline>()?,
        source.timed::<Shader>()?,
        source.rows::<Submit>()?.into_table(),
        source.timed::<Diagnostic>()?,
    ] {
        frame["tables"][table.name()] = encoder.table(&table)?;
    }
    frame["titles"] = encoder.titles(&titles::of_events(source)?);
    Ok(frame)
}

/// The event's number, and the columns that `events` lacks.
fn beyond_events(table: &Table) -> Result<Table, Error> {
    let is_own = |name: &&str| *name == "event" || Event::COLUMNS.iter().all(|shared| shared.name() != *name);
    table.select(&table.columns().iter().map(|column| column.name()).filter(is_own).collect::<Vec<_>>())
}

fn counters_by(capture: &Capture, group: &str, keys: &[&str]) -> Result<Table, Error> {
    capture.table("counters", &Query::default().set("by", group)?)?.select(&[keys, &COUNTER_COLUMNS].concat())
}
