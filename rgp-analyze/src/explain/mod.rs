//! The table `explain`. Each of the [`rules`] reads the other tables through [`Facts`]; this module ranks what they find.

mod draft;
mod facts;
pub(crate) mod rows;
mod rules;
mod shader;

use std::cmp::Reverse;
use std::collections::HashSet;

use draft::{Draft, Stake};
use facts::Facts;
use rows::{Finding, Rule};

use crate::tables::register;
use crate::{Capture, Error, Query, Table, units};

register! {
    explain: Finding = build;
}

/// A smaller share of the GPU's time is within the noise between two runs.
const LEAST_SHARE: f64 = 0.01;
/// Caveats do not count.
const MOST_FINDINGS: usize = 10;

fn build(capture: &Capture, query: &Query) -> Result<Table, Error> {
    let facts = Facts::read(capture, query)?;
    let (mut found, mut explained) = (Vec::new(), HashSet::new());
    for &(rule, find) in rules::ALL {
        for draft in find(&facts)? {
            let is_repeat =
                rule == Rule::Hotspot && draft.stake.as_ref().is_some_and(|stake| explained.contains(&stake.event));
            let events = draft.stake.as_ref().map(|stake| stake.events.clone()).unwrap_or_default();
            let finding = finding(rule, draft, &facts);
            if !is_repeat && finding.share.is_none_or(|share| share >= LEAST_SHARE) {
                explained.extend(events.into_iter().map(Some));
                found.push(finding);
            }
        }
    }
    found.sort_by_key(|finding| (finding.rule == Rule::Hotspot, finding.at_stake_ns.map(Reverse)));

    let kept = found.iter().filter(|finding| finding.at_stake_ns.is_none()).count() + MOST_FINDINGS;
    let left_out = found.len().saturating_sub(kept) as u64;
    let mut table = Table::from_rows((1..).zip(found).take(kept).map(|(rank, found)| Finding { rank, ..found }));
    if left_out > 0 {
        let findings = units::counted(left_out, "lesser finding");
        table = table.with_note(format!("{findings} left out; filter by region to see more"));
    }
    Ok(match facts.gpu_ns {
        0 => table.with_note("no work was measured, or the filters keep none"),
        _ => table.empty_because(|| format!("no rule found {} of the time at stake", units::percent(LEAST_SHARE))),
    })
}

fn finding(rule: Rule, draft: Draft, facts: &Facts) -> Finding {
    let Draft { stake, title, evidence, advice } = draft;
    let stake = stake.as_ref();
    let event = stake.and_then(|stake| facts.event(stake.event?));
    Finding {
        rank: 0,
        rule,
        event: event.map(|event| event.event),
        region: event.and_then(|event| event.region.clone()),
        pipeline: event.and_then(|event| event.pipeline),
        events: stake.map(Stake::count).filter(|&events| events > 0),
        at_stake_ns: stake.map(|stake| stake.ns.round() as i64),
        share: stake.map(|stake| stake.elapsed_ns.map_or(facts.share(stake.ns), |elapsed| stake.ns / elapsed)),
        title,
        evidence,
        advice,
    }
}
