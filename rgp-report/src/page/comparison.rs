//! All that a page holds about a comparison. `web/src/comparison.js` reads it.

use rgp_analyze::compare::Comparison;
use rgp_analyze::store::Snapshot;
use rgp_analyze::{Capture, Error};
use serde_json::{Value as Json, json};

use super::{columns, frame};
use crate::source::short_name;

pub(super) fn describe(comparison: &Comparison) -> Result<Json, Error> {
    let sides = [comparison.base_run().load()?, comparison.new_run().load()?];
    let frames = sides.iter().zip(most_telling(&sides)).map(|(captures, index)| describe_frame(&captures[index]));
    let mut page = json!({ "comparison": {
        "headline": comparison.headline(),
        "hasRegression": comparison.has_regression(),
        "mayHaveRegression": comparison.may_have_regression(),
        "warnings": comparison.warnings(),
        "notes": comparison.notes(),
        "captures": [sides[0].len(), sides[1].len()],
    }});
    page["comparison"]["changes"] = columns::table(comparison.rows())?;
    page["comparison"]["counters"] = columns::table(comparison.counters())?;
    page["frames"] = frames.collect::<Result<_, _>>()?;
    Ok(page)
}

/// A run can have a capture for each submission, and one is shown: the pair that differs most, or if the sides do not
/// pair up, the busiest of each.
fn most_telling(sides: &[Vec<Snapshot>; 2]) -> [usize; 2] {
    let busy = |side: usize, index: usize| sides[side][index].summary().busy_ns.unwrap_or(0);
    let pair_up = sides[0].len() == sides[1].len();
    let weight = |side, index| {
        if pair_up { busy(0, index).abs_diff(busy(1, index)) } else { busy(side, index).unsigned_abs() }
    };
    [0, 1].map(|side| (0..sides[side].len()).max_by_key(|&index| weight(side, index)).unwrap_or(0))
}

fn describe_frame(snapshot: &Snapshot) -> Result<Json, Error> {
    let mut described = match snapshot.path() {
        Some(path) => frame::describe(&Capture::open(path)?, frame::HALF_A_PAGE)?,
        None => frame::describe_tables(snapshot)?,
    };
    described["name"] = short_name(snapshot.name(), 2).into();
    Ok(described)
}
