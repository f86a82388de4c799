//! Asks every rule, and ranks what they find.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::candidate::{Candidate, Candidates, MIN_SHARE, Stake};
use super::facts::Facts;
use super::finding::{Finding, Rule};
use super::rules::*;
use crate::columns::Table;
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::time::Ticks;
use crate::units;

type Find = fn(&Facts) -> Candidates;

/// Caveats are listed in this order. `Hotspot` is last, since it yields to all others.
const RULES: &[(Rule, Find)] = &[
    (Rule::Incomplete, caveats::incomplete),
    (Rule::Approximate, caveats::approximate),
    (Rule::UnsteadyClock, unsteady_clock::find),
    (Rule::CpuBound, cpu_bound::find),
    (Rule::DisplayBound, cpu_bound::display),
    (Rule::BarrierDrain, barrier_drain::find),
    (Rule::ContextWait, context_wait::find),
    (Rule::DriverWork, driver_work::find),
    (Rule::Overlap, overlap::find),
    (Rule::LowOccupancy, low_occupancy::find),
    (Rule::SmallDispatch, small_dispatch::find),
    (Rule::PartialRound, partial_round::find),
    (Rule::LongTail, long_tail::find),
    (Rule::EmptyLanes, empty_lanes::find),
    (Rule::Scratch, scratch::find),
    (Rule::MemoryWait, memory_wait::find),
    (Rule::MemoryIssue, memory_issue::find),
    (Rule::ValuBound, busy_pipe::valu),
    (Rule::MatrixBound, busy_pipe::matrix),
    (Rule::SaluBound, busy_pipe::salu),
    (Rule::LdsBound, held_waves::lds),
    (Rule::ExportBound, held_waves::export),
    (Rule::BarrierWait, held_waves::barrier),
    (Rule::Sleeping, held_waves::sleep),
    (Rule::InstructionFetch, instruction_fetch::find),
    (Rule::Serial, serial::find),
    (Rule::TooShort, too_short::find),
    (Rule::LdsConflicts, lds_conflicts::find),
    (Rule::Bandwidth, bandwidth::find),
    (Rule::Hotspot, hotspot::find),
];

pub(crate) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let facts = Facts::read(context, query)?;
    let mut found = ask_rules(&facts)?;
    found.sort_by_key(|finding| (finding.rule == Rule::Hotspot, finding.at_stake_ns.map(Reverse)));

    // The findings were ranked in ticks.
    let selection = context.select(query)?;
    let row = |(rank, found): (u32, Finding)| Finding {
        rank,
        at_stake_ns: selection.ns(found.at_stake_ns.map(Ticks)),
        if_removed_ns: selection.ns(found.if_removed_ns.map(Ticks)),
        if_moved_ns: selection.ns(found.if_moved_ns.map(Ticks)),
        ..found
    };
    let table = Table::from_rows((1..).zip(found).map(row));
    if facts.whole_ns == 0 || facts.events.is_empty() && query.is_filtered() {
        return Ok(table.with_note("no work was measured, or the filters keep none"));
    }
    Ok(table.empty_because(|| format!("no rule found {} of the time at stake", units::percent(MIN_SHARE))))
}

/// The caveats, and the findings with enough at stake.
fn ask_rules(facts: &Facts) -> Result<Vec<Finding>, Error> {
    let mut found = Vec::new();
    let mut explained = HashSet::new();
    for &(rule, find) in RULES {
        for candidate in find(facts)? {
            if let Some(stake) = &candidate.stake {
                let is_repeat = rule == Rule::Hotspot && stake.event.is_some_and(|event| explained.contains(&event));
                let is_enough = stake.elapsed_ns.map_or(facts.is_listed(stake.ns), |all| stake.ns >= MIN_SHARE * all);
                if is_repeat || !is_enough {
                    continue;
                }
                // Room for other work says nothing of why an event takes long.
                if rule != Rule::Overlap {
                    explained.extend(stake.events.iter().copied());
                }
            }
            found.push(finding(rule, candidate, facts));
        }
    }
    Ok(found)
}

fn finding(rule: Rule, candidate: Candidate, facts: &Facts) -> Finding {
    let Candidate { stake, title, evidence, advice } = candidate;
    let stake = stake.as_ref();
    let savings = stake.and_then(|stake| stake.savings);
    let event = stake.and_then(|stake| facts.event(stake.event?));
    Finding {
        rank: 0,
        rule,
        event: event.map(|event| event.event),
        region: event.and_then(|event| event.region.clone()),
        pipeline: event.and_then(|event| event.pipeline),
        events: stake.map(Stake::count).filter(|&events| events > 0),
        at_stake_ns: stake.map(|stake| stake.ns.round() as i64),
        share: stake.map(|stake| stake.elapsed_ns.map_or(facts.share_of_whole(stake.ns), |elapsed| stake.ns / elapsed)),
        title,
        evidence,
        advice,
        if_removed_ns: savings.map(|savings| savings.if_removed.round() as i64),
        if_moved_ns: savings.map(|savings| savings.if_moved.round() as i64),
    }
}
