//! All that a page holds about one capture. `web/src/frame.js` reads it.

use rgp_analyze::{Capture, Error, Query, Rows};
use serde_json::{Value as Json, json};

use super::{columns, per_event};
use crate::{counters, occupancy, titles};

const TABLES: [&str; 10] =
    ["summary", "explain", "events", "stages", "barriers", "regions", "pipelines", "shaders", "submits", "diagnostics"];
/// The steps of the occupancy chart: one for every few waves, within these bounds.
const FEWEST_BUCKETS: u64 = 4096;
const MOST_BUCKETS: u64 = 1 << 17;
/// Over all counters. Past it, neighbouring samples are averaged.
const MOST_COUNTER_SAMPLES: usize = 400_000;
/// Rows of the tables by event. Past them, the cheapest events go without.
const MOST_INSTRUCTIONS: usize = 100_000;
const MOST_EVENT_COUNTERS: usize = 80_000;
const EVENT_COUNTER_COLUMNS: [&str; 7] = ["event", "counter", "value", "unit", "few_samples", "shared", "approximate"];

pub(super) fn describe(capture: &Capture) -> Result<Json, Error> {
    let whole = |name| capture.table(name, &Query::default());
    let mut tables = serde_json::Map::new();
    for name in TABLES {
        let known = if rgp_analyze::tables::find(name).is_ok() { whole(name)? } else { whole("summary")?.head(0) };
        tables.insert(name.into(), columns::table(&known)?);
    }
    let events = whole("events")?;
    for name in ["dispatches", "draws"] {
        let table = whole(name)?;
        let is_own = |name: &&str| *name == "event" || events.columns().iter().all(|shared| shared.name() != *name);
        let own: Vec<_> = table.columns().iter().map(|column| column.name()).filter(is_own).collect();
        tables.insert(name.into(), columns::table(&table.select(&own)?)?);
    }
    tables.insert("instructions".into(), per_event::describe(capture, &whole("instructions")?, MOST_INSTRUCTIONS)?);
    let by_event = capture.table("counters", &Query::default().set("by", "event")?)?.select(&EVENT_COUNTER_COLUMNS)?;
    tables.insert("counters".into(), per_event::describe(capture, &by_event, MOST_EVENT_COUNTERS)?);

    let summary = crate::summary(capture)?;
    let busy = occupancy::busy_stretches(capture, &summary)?;
    let buckets = (summary.waves.unwrap_or(0) / 4).clamp(FEWEST_BUCKETS, MOST_BUCKETS);
    let titles = titles::of_events(capture)?;
    let about_titles = "Its label, or else its kernel, shader, reason or call.";
    let mut frame = json!({
        "name": crate::short_name(capture),
        "warnings": columns::table(&capture.warnings()?.into_iter().collect::<Rows<_>>())?,
        "titles": columns::text_column("title", about_titles, titles.iter().map(|title| &**title)),
        "busy": busy.iter().map(|span| [span.start, span.end]).collect::<Vec<_>>(),
    });
    frame["tables"] = tables.into();
    frame["occupancy"] = describe_occupancy(&occupancy::steps(capture, &summary, &busy, buckets)?);
    frame["counters"] = describe_counters(&counters::series(capture)?);
    Ok(frame)
}

fn describe_occupancy(steps: &occupancy::Steps) -> Json {
    let stages = steps.stages.iter().map(|(stage, waves)| {
        json!({ "stage": stage.map(|stage| stage.name()), "waves": waves.iter().copied().map(short).collect::<Json>() })
    });
    json!({ "edges": differences(steps.edges.iter().copied()), "stages": stages.collect::<Json>() })
}

fn describe_counters(all: &[counters::Series]) -> Json {
    let merged = all.iter().map(|series| series.values.len()).sum::<usize>().div_ceil(MOST_COUNTER_SAMPLES).max(1);
    let mean =
        |group: &[Option<f64>]| short(group.iter().flatten().sum::<f64>() / group.iter().flatten().count() as f64);
    let describe = |series: &counters::Series| {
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
    times.scan(0, |last, time| Some(time - std::mem::replace(last, time))).collect()
}

/// Four significant digits are more than a chart or its tooltip shows. What is not a number becomes null.
fn short(value: f64) -> Json {
    format!("{value:.3e}").parse::<f64>().ok().into()
}
