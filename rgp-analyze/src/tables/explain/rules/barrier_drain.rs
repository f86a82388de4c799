//! Barriers leave slots empty that later work could fill.

use crate::ledger::what_if::BarrierSavings;
use crate::query::Query;
use crate::span::Spans;
use crate::tables::barriers::{self, Barrier};
use crate::tables::explain::candidate::{Candidate, Candidates, ONLY_A_BOUND, Savings, Stake};
use crate::tables::explain::facts::{Facts, read};
use crate::time::Ticks;
use crate::units::counted;

/// Every frame needs some barriers, and each lets a last round of waves run out. Shares of the GPU's time: for what
/// barriers take themselves, and for all that is at stake.
const MIN_OWN_SHARE: f64 = 0.03;
const MIN_SHARE: f64 = 0.1;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let Some(what_if) = &facts.what_if else { return Ok(Vec::new()) };
    let mut barriers = what_if.barriers();
    // The program has no say in those inside a build. They count for the build.
    barriers.retain(|savings| facts.timeline.build_label(&facts.timeline.events[savings.cost.barrier]).is_none());
    let own: Ticks = barriers.iter().map(|savings| savings.cost.own).sum();
    let is_much =
        facts.share_of_whole(own.as_f64()) >= MIN_OWN_SHARE || facts.share_of_whole(at_stake(&barriers)) >= MIN_SHARE;
    if !is_much && facts.query.event.is_none() {
        return Ok(Vec::new());
    }

    barriers.retain(|savings| facts.event(savings.cost.barrier.get()).is_some() && savings.cost.whole() > Ticks::ZERO);
    let stake = Stake::of(barriers.iter().map(|savings| (savings.cost.barrier.get(), savings.if_moved)));
    let Some(stake) = stake else { return Ok(Vec::new()) };
    let Some(worst) = barriers.iter().find(|savings| Some(savings.cost.barrier.get()) == stake.event) else {
        return Ok(Vec::new());
    };
    let row = read::<Barrier>(facts.context, &Query::default().event(worst.cost.barrier.get()), barriers::build)?;
    let savings = Savings { if_removed: worst.if_removed, if_moved: worst.if_moved };
    let stake = Stake { ns: at_stake(&barriers), savings: Some(savings), ..stake };
    Ok(Vec::from_iter(row.first().map(|row| candidate(facts, stake, &barriers, worst, &row))))
}

/// Barriers of two queues can hold at once, and that time can be saved only once.
fn at_stake(barriers: &[BarrierSavings]) -> f64 {
    let held = barriers.iter().map(|savings| savings.cost.hold).collect::<Spans>().len();
    let cost: Ticks = barriers.iter().map(|savings| savings.cost.whole()).sum();
    let savings = || barriers.iter().map(|savings| savings.if_moved);
    savings().sum::<f64>().min(savings().fold(held.max(cost).as_f64(), f64::max))
}

fn candidate(facts: &Facts, stake: Stake, all: &[BarrierSavings], worst: &BarrierSavings, row: &Barrier) -> Candidate {
    let time = |ticks: Ticks| facts.time(ticks.as_f64());
    let drain: Ticks = all.iter().map(|savings| savings.cost.drain).sum();
    let own: Ticks = all.iter().map(|savings| savings.cost.own).sum();
    let parts = format!(
        "{} of all wave slots: {} while earlier waves ran out, and {} with no wave running, or only a barrier's own",
        time(drain + own),
        time(drain),
        time(own)
    );
    let (title, costs) = match all.len() as u64 {
        1 => (format!("Barrier {} drains the GPU", row.event), format!("It costs {parts} ({}).", describe(row))),
        several => (
            "Barriers drain the GPU".into(),
            format!(
                "{} cost {parts}. The worst costs {} (event {}, {}).",
                counted(several, "barrier"),
                time(worst.cost.whole()),
                row.event,
                describe(row)
            ),
        ),
    };
    Candidate {
        stake: Some(stake),
        title,
        evidence: format!(
            "{costs} It holds its queue for {}. Removing it could save at most {}, and moving the work that it waits \
             for to a compute queue at most {}. {ONLY_A_BOUND}",
            facts.time(worst.held),
            facts.time(worst.if_removed),
            facts.time(worst.if_moved),
        ),
        advice: "Issue independent work together and follow it with one barrier, narrow the stages and accesses, or \
                 run other work on a compute queue meanwhile. `rgp barriers --sort cost_ns` lists them."
            .into(),
    }
}

fn describe(row: &Barrier) -> String {
    let mut words = row.reason.to_string();
    for (verb, list) in [("waits for", &row.waits), ("flushes", &row.flushes), ("invalidates", &row.invalidates)] {
        if let Some(list) = list.as_deref().filter(|list| !list.is_empty()) {
            words += &format!("; {verb} {list}");
        }
    }
    words
}
