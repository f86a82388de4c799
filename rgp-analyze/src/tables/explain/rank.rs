//! Asks every rule, and ranks what they find.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::candidate::{Candidate, Found, MIN_SHARE, Stake};
use super::facts::Facts;
use super::finding::{Finding, Rule};
use super::rules::*;
use crate::columns::Table;
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::time::Ticks;
use crate::units;

type Find = fn(&Facts) -> Found;

/// Caveats are listed in this order. `Hotspot` is last, since it yields to all others.
const RULES: &[(Rule, Find)] = &[
    (Rule::Incomplete, caveats::incomplete),
    (Rule::Approximate, caveats::approximate),
    (Rule::UnsteadyClock, unsteady_clock::find),
    (Rule::CpuBound, cpu_bound::find),
    (Rule::BarrierDrain, barrier_drain::find),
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

/// Caveats do not count.
const MAX_FINDINGS: usize = 10;

pub(crate) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let facts = Facts::read(context, query)?;
    let (mut found, mut explained) = (Vec::new(), HashSet::new());
    for &(rule, find) in RULES {
        for candidate in find(&facts)? {
            let is_repeat =
                rule == Rule::Hotspot && candidate.stake.as_ref().is_some_and(|stake| explained.contains(&stake.event));
            let events = candidate.stake.as_ref().map(|stake| stake.events.clone()).unwrap_or_default();
            let finding = finding(rule, candidate, &facts);
            if !is_repeat && finding.share.is_none_or(|share| share >= MIN_SHARE) {
                explained.extend(events.into_iter().map(Some));
                found.push(finding);
            }
        }
    }
    found.sort_by_key(|finding| (finding.rule == Rule::Hotspot, finding.at_stake_ns.map(Reverse)));

    let kept = found.iter().filter(|finding| finding.at_stake_ns.is_none()).count() + MAX_FINDINGS;
    let left_out = found.len().saturating_sub(kept) as u64;
    // The findings were ranked in ticks.
    let selection = context.select(query)?;
    let row = |(rank, found): (u32, Finding)| Finding {
        rank,
        at_stake_ns: selection.ns(found.at_stake_ns.map(Ticks)),
        ..found
    };
    let mut table = Table::from_rows((1..).zip(found).take(kept).map(row));
    if left_out > 0 {
        let findings = units::counted(left_out, "lesser finding");
        table = table.with_note(format!("{findings} left out; filter by region to see more"));
    }
    Ok(match facts.gpu_ns {
        0 => table.with_note("no work was measured, or the filters keep none"),
        _ => table.empty_because(|| format!("no rule found {} of the time at stake", units::percent(MIN_SHARE))),
    })
}

fn finding(rule: Rule, candidate: Candidate, facts: &Facts) -> Finding {
    let Candidate { stake, title, evidence, advice } = candidate;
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
