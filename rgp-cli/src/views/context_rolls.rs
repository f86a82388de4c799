//! Context rolls: how many there are, which state causes them, and then the rolls themselves.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rgp_analyze::tables::ContextRoll;
use rgp_analyze::{Error, units};

use super::Request;
use crate::terminal::grid::{Strip, or_dash, side_by_side};

const MAX_ROWS: usize = 20;

/// The rolls that wrote one kind of state.
#[derive(Default)]
struct StateRolls {
    written: u64,
    unchanged: u64,
    /// It was the only kind that changed.
    only_change: u64,
    redundant: u64,
}

pub(super) fn render(request: &Request) -> Result<String, Error> {
    let screen = request.screen;
    let rolls = request.table.clone().rows::<ContextRoll>()?.to_vec();
    if rolls.is_empty() {
        return Ok(String::new());
    }
    let draws = request.capture.table("draws", request.query)?.len() as u64;
    let mut headline =
        format!("{} of {} rolled the context", units::count(rolls.len() as u64), units::counted(draws, "draw"));
    if rolls.iter().any(|roll| roll.redundant.is_some()) {
        let redundant = rolls.iter().filter(|roll| roll.redundant == Some(true)).count() as u64;
        headline += &format!(" · {} redundant", units::count(redundant));
    }
    let unexplained = rolls.iter().filter(|roll| roll.state.is_none()).count() as u64;
    if unexplained > 0 {
        headline += &format!(" · the trace lacks the writes of {}", units::count(unexplained));
    }

    let mut text = screen.bold(&screen.wrap(&headline, 0)) + "\n";
    if unexplained < rolls.len() as u64 {
        text += &side_by_side(&causes(&rolls), screen);
        text += "\n";
    }
    text += &side_by_side(&list(&rolls[..rolls.len().min(MAX_ROWS)]), screen);
    if rolls.len() > MAX_ROWS {
        let count = units::count(rolls.len() as u64);
        let left_out = format!("{MAX_ROWS} of {count} rolls shown; use --region PATTERN, --top N or --format csv.");
        text += &screen.dim(&screen.wrap(&left_out, 0));
    }
    Ok(text)
}

fn groups(list: Option<&str>) -> impl Iterator<Item = &str> {
    list.unwrap_or_default().split_terminator(',')
}

/// The kinds of state that a roll wrote without changing them. None are known to be if `changed` is null.
fn unchanged(roll: &ContextRoll) -> impl Iterator<Item = &str> {
    let is_unchanged =
        |group: &&str| roll.changed.is_some() && groups(roll.changed.as_deref()).all(|changed| changed != *group);
    groups(roll.state.as_deref()).filter(is_unchanged)
}

/// For each kind of state, the rolls that it had a part in. The commonest comes first.
fn causes(rolls: &[ContextRoll]) -> Vec<Strip> {
    let mut by_state: BTreeMap<&str, StateRolls> = BTreeMap::new();
    for roll in rolls {
        for group in groups(roll.state.as_deref()) {
            let sums = by_state.entry(group).or_default();
            sums.written += 1;
            sums.unchanged += u64::from(unchanged(roll).any(|unchanged| unchanged == group));
            sums.only_change += u64::from(roll.changed.as_deref() == Some(group));
            sums.redundant += u64::from(roll.redundant == Some(true));
        }
    }
    let mut states: Vec<_> = by_state.into_iter().collect();
    states.sort_by_key(|(_, sums)| Reverse(sums.written));
    let column = |cell: fn(&StateRolls) -> u64| states.iter().map(move |(_, sums)| units::count(cell(sums)));
    vec![
        Strip::text("state", states.iter().map(|(group, _)| group)),
        Strip::numbers("written in", column(|sums| sums.written)),
        Strip::numbers("unchanged in", column(|sums| sums.unchanged)),
        Strip::numbers("only change of", column(|sums| sums.only_change)),
        Strip::numbers("in redundant rolls", column(|sums| sums.redundant)),
    ]
}

fn list(rolls: &[ContextRoll]) -> Vec<Strip> {
    let column = |cell: fn(&ContextRoll) -> Option<String>| rolls.iter().map(move |roll| or_dash(cell(roll)));
    let mut strips = vec![
        Strip::numbers("event", column(|roll| Some(roll.event.to_string()))),
        Strip::numbers("pass", column(|roll| roll.pass.map(|pass| pass.to_string()))),
    ];
    if rolls.iter().any(|roll| roll.region.is_some()) {
        strips.push(Strip::text("region", column(|roll| roll.region.as_deref().map(str::to_owned))));
    }
    strips.push(Strip::text("changed", column(what_changed)));
    strips
}

fn what_changed(roll: &ContextRoll) -> Option<String> {
    if roll.redundant == Some(true) {
        return Some(format!("nothing; wrote {} again", roll.state.as_deref()?.replace(',', ", ")));
    }
    Some(roll.changed.as_deref()?.replace(',', ", "))
}
