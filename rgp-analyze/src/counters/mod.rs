//! The table `counters`: the file's samples, placed on the time line and summed over events and regions.

mod groups;
pub(crate) mod rows;
mod samples;
mod shape;

use groups::Grouper;
use rgp_format::container::{Container, Counters};
use rows::Counter;
use samples::Sums;
use shape::Grid;

use crate::analysis::diagnostics::Diagnostics;
use crate::tables::{Region, Selection, register};
use crate::{Capture, Error, ErrorKind, Query, Row, Table, TableOption, Takes, units};

register! {
    counters: Counter = build, OPTIONS;
}

const OPTIONS: &[TableOption] = &[
    TableOption::new(
        "by",
        Takes::Choice(&["sample", "capture", "event", "region"]),
        "One value for each sample (the default), for all that the filters keep, for each event, or for each region",
    ),
    TableOption::new("wide", Takes::Flag, "A column for each counter, instead of a row"),
    TableOption::new("raw", Takes::Flag, "The hardware's own counters, by block and event, instead of the named ones"),
];

const MOST_VALUES: usize = 20_000_000;
const UNPLACED: &str = "nothing ties the counters' timestamps to the trace, so they have no time, event or region";

fn build(capture: &Capture, query: &Query) -> Result<Table, Error> {
    let selection = Selection::new(capture, query)?;
    let (by, source) = (query.option("by").unwrap_or("sample"), capture.source());
    let sampled = if query.flag("raw") { source.raw_counters()? } else { source.counters()? };
    let Counters { timestamps, counters, problems, .. } = sampled.unwrap_or_default();
    let grouper = Grouper::new(&selection, &timestamps);
    let groups = match by {
        "capture" => grouper.capture().into_iter().collect(),
        "event" => grouper.events(),
        "region" => grouper.regions(capture.table(Region::TABLE, &query.filters())?.rows()?.into_iter()),
        _ => grouper.samples(),
    };
    if groups.len().saturating_mul(counters.len()) > MOST_VALUES {
        let most = units::count(MOST_VALUES as u64);
        let message = format!("`counters` would pass {most} values; filter it by time or region, or go by region");
        return Err(capture.error(ErrorKind::Limit, message));
    }
    let values = counters.iter().map(|counter| {
        if by == "sample" {
            return groups.iter().map(|group| counter.value(group.stretches[0].touched().start)).collect();
        }
        let sums = Sums::new(counter);
        groups.iter().map(|group| sums.over(&group.stretches)).collect()
    });
    let grid = Grid {
        groups: if counters.is_empty() { &[] } else { &groups },
        counters: &counters,
        values: values.collect(),
        peak_bandwidth: capture.profile()?.gpu.as_ref().and_then(|gpu| gpu.peak_bandwidth),
    };
    let mut table = if query.flag("wide") { grid.wide() } else { grid.long() }.without(match by {
        "sample" => &["event", "region", "samples", "few_samples", "own_share", "shared", "approximate"],
        "capture" if selection.names_events() => &["event", "region"],
        "capture" => &["event", "region", "own_share", "shared"],
        "region" => &["event"],
        _ => &[],
    });

    if counters.is_empty() {
        return Ok(table.with_note(why_none(capture, query.flag("raw"))?));
    }
    if grouper.placed().is_none() {
        table = table.with_note(UNPLACED);
    }
    table = selection.explain(table, if by == "region" { "debug labels with samples" } else { "samples of such work" });
    let means: Vec<_> = counters.iter().filter(|one| shape::is_mean(one)).map(|one| one.name.as_str()).collect();
    if by != "sample" && !means.is_empty() {
        let names = means.join(", ");
        table = table.with_note(format!("these rates lack their components, so they are means of samples: {names}"));
    }
    Ok(problems.into_iter().fold(table, |table, problem| table.with_note(problem.message)))
}

fn why_none(capture: &Capture, is_raw: bool) -> Result<&'static str, Error> {
    let has_others = if is_raw { capture.source().counters()? } else { capture.source().raw_counters()? }.is_some();
    Ok(match capture.profile()?.container {
        _ if has_others && is_raw => "the capture has only finished counters; leave out `raw`",
        _ if has_others => "the capture's raw counters make up no named one; ask for `raw`",
        Container::IntelMeasure => "an INTEL_MEASURE log has no counters; it records only times",
        Container::Att => "rocprofv3's traces hold no sampled counters",
        _ => "no counters were recorded; they need gfx10 or later, and must be switched on when capturing",
    })
}

/// Adds what the `diagnostics` table should say about the counters. Unreadable ones cost no work, so they only warn.
pub(crate) fn diagnose(capture: &Capture, diagnostics: &mut Diagnostics) -> Result<(), Error> {
    match capture.source().counters() {
        Ok(None) => {}
        Ok(Some(sampled)) => {
            sampled.problems.iter().for_each(|problem| diagnostics.problem(problem));
            let means = sampled.counters.iter().filter(|counter| shape::is_mean(counter)).count() as u64;
            let message =
                "The file lacks the components of some rates, so over a range they are approximate: means of samples.";
            diagnostics.info("rates_without_components", None, means, message);
            let selection = Selection::new(capture, &Query::default())?;
            let is_unplaced = Grouper::new(&selection, &sampled.timestamps).placed().is_none();
            let message = "Nothing ties the counters' timestamps to the trace, so they have no time, event or region.";
            diagnostics.warning("counters_without_time", None, is_unplaced.into(), message);
        }
        Err(error) => diagnostics.warning("unreadable_counters", None, 1, error.to_string()),
    }
    Ok(())
}
