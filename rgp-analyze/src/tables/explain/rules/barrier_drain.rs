//! Barriers during which no wave runs.

use crate::tables::barriers;
use crate::tables::barriers::Barrier;
use crate::tables::explain::candidate::{Candidate, Found, Stake};
use crate::tables::explain::facts::{Facts, read};
use crate::units::counted;

/// Every frame needs some barriers.
const MIN_SHARE: f64 = 0.03;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Found {
    Ok(Vec::from_iter(examine(facts, &read(facts.context, facts.query, barriers::build)?.to_vec())))
}

fn examine(facts: &Facts, barriers: &[Barrier]) -> Option<Candidate> {
    let mut stake = Stake::of(barriers.iter().filter_map(|row| Some((row.event, row.exposed_ns? as f64))))?;
    // Barriers of two queues can be exposed at once, and the summary counts that time once.
    stake.ns = facts.summary.idle_barrier_ns.map_or(stake.ns, |ns| stake.ns.min(ns as f64));
    let worst = barriers.iter().find(|row| Some(row.event) == stake.event)?;
    let actions = [("waits for", &worst.waits), ("flushes", &worst.flushes), ("invalidates", &worst.invalidates)];
    let listed =
        actions.into_iter().filter_map(|(verb, list)| Some((verb, list.as_deref().filter(|list| !list.is_empty())?)));
    let actions: String = listed.map(|(verb, list)| format!("; {verb} {list}")).collect();
    let evidence = format!(
        "No wave ran for {} inside {}. The worst costs {} ({}{actions}).",
        facts.time(stake.ns),
        counted(stake.count(), "barrier"),
        facts.time(worst.exposed_ns? as f64),
        worst.reason,
    );
    (facts.share(stake.ns) >= MIN_SHARE).then(|| Candidate {
        stake: Some(stake),
        title: "Barriers drain the GPU".into(),
        evidence,
        advice: "Issue independent work together and follow it with one barrier, narrow the stages and accesses, or \
                 run other work on a compute queue meanwhile. `rgp barriers` lists them."
            .into(),
    })
}
