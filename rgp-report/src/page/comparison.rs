//! All that a page holds about a comparison. `web/src/compare/report.js` reads it.

use std::collections::HashMap;

use rgp_analyze::Error;
use rgp_analyze::compare::{Comparison, TimeUnit};
use rgp_analyze::store::Run;
use rgp_analyze::tables::Event;
use serde_json::{Value as Json, json};

use super::columns::PageEncoder;
use super::detail_limits::DetailLimits;
use super::{frame, shaders};
use crate::source::end_of_path;

/// `limits` are for both sides together. Without them there are only the rows.
pub(super) fn describe(
    comparison: &Comparison,
    limits: Option<DetailLimits>,
    encoder: &mut PageEncoder,
) -> Result<Json, Error> {
    let base = comparison.base_run();
    let new = comparison.new_run();
    let names =
        if encoder.is_redacted() { ["base".into(), "new".into()] } else { [run_name(base, new), run_name(new, base)] };
    let mut described = json!({
        "names": names,
        "headline": (!encoder.is_redacted()).then(|| comparison.headline()),
        "hasRegression": comparison.has_regression(),
        "mayHaveRegression": comparison.may_have_regression(),
        "unit": if comparison.unit() == TimeUnit::Cycles { "cycles" } else { "ns" },
        "threshold": comparison.threshold(),
        "leastTime": comparison.min_time(),
        "warningCount": comparison.warnings().len(),
        "warnings": encoder.sentences(comparison.warnings()),
        "notes": encoder.sentences(comparison.notes()),
        "ranking": ranking(comparison),
    });
    if let Some(limits) = limits {
        let base = describe_run(base, limits.shared_by(2), encoder)?;
        let new = describe_run(new, limits.shared_by(2), encoder)?;
        described["frames"] = base.zip(new).map(|(base, new)| vec![base, new]).into();
        if !encoder.is_redacted() {
            described["shaders"] = shaders::describe(comparison, limits.rows_by_event, encoder)?;
        }
    }
    described["changes"] = encoder.table(comparison.rows())?;
    described["parts"] = encoder.table(&comparison.parts().select(&["row", "lost_ns", "lost_cycles", "label"])?)?;
    described["counters"] = encoder.table(comparison.counters())?;
    Ok(described)
}

/// The highlighted rows by number, in the order in which the command prints them.
fn ranking(comparison: &Comparison) -> Vec<usize> {
    let rows = comparison.rows().iter().enumerate().filter(|(_, row)| row.highlight);
    let numbers: HashMap<_, _> = rows.map(|(number, row)| ((row.level, row.key), number)).collect();
    comparison.highlights().into_iter().map(|change| numbers[&(change.row.level, change.row.key)]).collect()
}

/// The tags that tell a stored run from the other, or else the end of its path.
fn run_name(run: &Run, other: &Run) -> String {
    let own_tags = run.tags().iter().filter(|&(tag, value)| other.tags().get(tag) != Some(value));
    let own_tags: Vec<_> = own_tags.map(|(tag, value)| format!("{tag}={value}")).collect();
    if own_tags.is_empty() { end_of_path(run.name(), 2).into() } else { own_tags.join(", ") }
}

/// `None` if it has too many events, or if all that is left of it are tables for each of its files, as release 0.1.0
/// stored them.
fn describe_run(run: &Run, limits: DetailLimits, encoder: &mut PageEncoder) -> Result<Option<Json>, Error> {
    if let Some(capture) = run.open()? {
        if capture.event_count()? > limits.events {
            return Ok(None);
        }
        return frame::describe(&capture, limits, encoder).map(Some);
    }
    match run.load()?.as_slice() {
        [snapshot] if snapshot.rows::<Event>()?.len() <= limits.events => {
            frame::describe_tables(snapshot, encoder).map(Some)
        }
        _ => Ok(None),
    }
}
