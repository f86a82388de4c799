//! What if other work ran beside a pass? One finding gives the passes with the most to gain.

use rgp_format::sqtt::Queue;

use crate::error::Error;
use crate::ids::{EventNumber, RegionId};
use crate::ledger::what_if::PassSavings;
use crate::tables::explain::candidate::{Candidate, Candidates, ONLY_A_BOUND, Savings, Stake};
use crate::tables::explain::facts::Facts;
use crate::timeline::event::EventKind;
use crate::units::percent;

/// Of the slots while the pass runs. A fuller pass is listed only when the filters keep no other.
const MIN_EMPTY: f64 = 0.5;
const MAX_RUNNERS_UP: usize = 2;

/// A row of `passes`, or a run of the program's other work of one kind in one label, such as its dispatches.
struct WorkPass {
    key: PassKey,
    /// The label that all its events share.
    region: Option<RegionId>,
    events: Vec<EventNumber>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PassKey {
    Render(u32),
    Label(Option<RegionId>, Option<EventKind>),
}

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let Some(what_if) = &facts.what_if else { return Ok(Vec::new()) };
    let mut passes = passes(facts)?;
    passes.retain(|pass| pass.events.iter().any(|event| facts.event(event.get()).is_some()));
    let is_asked_about = passes.len() == 1 && facts.query.is_filtered();
    let mut ranked: Vec<_> = passes.iter().filter_map(|pass| Some((pass, what_if.pass(&pass.events)?))).collect();
    ranked
        .retain(|(_, savings)| savings.if_moved > 0.0 && (is_asked_about || savings.empty >= MIN_EMPTY * savings.busy));
    ranked.sort_by(|a, b| b.1.if_moved.total_cmp(&a.1.if_moved));
    Ok(Vec::from_iter(candidate(facts, &ranked)))
}

/// Those of the graphics queue, in command order.
fn passes(facts: &Facts) -> Result<Vec<WorkPass>, Error> {
    let graphics = if facts.summary.draws > 0 { Some(facts.context.graphics()?) } else { None };
    let runs = graphics.map_or(&[][..], |graphics| &graphics.passes);
    // Other work can cut a render pass into many pieces.
    let pass_regions: Vec<_> = runs.iter().map(|run| run.region(facts.timeline)).collect();
    let mut passes: Vec<WorkPass> = Vec::new();
    for (number, event) in facts.timeline.numbered_events() {
        if event.queue != Some(Queue::GRAPHICS) || event.worked().is_none() || facts.driver_task(number.get()).is_some()
        {
            continue;
        }
        let render_pass = graphics.and_then(|graphics| graphics.draw(number).pass);
        let key = render_pass.map_or(PassKey::Label(event.region, event.kind), PassKey::Render);
        match passes.last_mut() {
            Some(last) if last.key == key => last.events.push(number),
            _ => {
                let region = render_pass.map_or(event.region, |pass| pass_regions[pass as usize]);
                passes.push(WorkPass { key, region, events: vec![number] });
            }
        }
    }
    Ok(passes)
}

fn candidate(facts: &Facts, ranked: &[(&WorkPass, PassSavings)]) -> Option<Candidate> {
    let ((pass, savings), others) = ranked.split_first()?;
    let kept = pass.events.iter().filter_map(|event| facts.event(event.get()));
    let stake = Stake::of(kept.map(|event| (event.event, event.attributed_ns.unwrap_or(0) as f64)))?;
    let has_draws = facts.timeline.events[pass.events[0]].kind == Some(EventKind::Draw);
    let advice = if has_draws {
        "A compute queue runs no draws: rewrite a full-screen pass as a dispatch, or find dispatches that neither need \
         this pass nor feed it, and submit those there."
    } else {
        "If the work before or after it does not depend on it, submit it to a compute queue, with semaphores in place \
         of its barriers."
    };
    let runner_up =
        |(pass, savings): &(&WorkPass, PassSavings)| format!("{}, {}", name(facts, pass), facts.time(savings.if_moved));
    let runners_up: Vec<_> = others.iter().take(MAX_RUNNERS_UP).map(runner_up).collect();
    let runners_up =
        if runners_up.is_empty() { String::new() } else { format!(" Next come {}.", runners_up.join("; ")) };
    let bounds = Savings { if_removed: savings.busy, if_moved: savings.if_moved };
    Some(Candidate {
        stake: Some(Stake { ns: savings.if_moved, savings: Some(bounds), ..stake }),
        title: format!("Other work could run beside {}", name(facts, pass)),
        evidence: format!(
            "While it runs, {} of the wave slots stand empty. Removing it could save at most {}, and moving it to a \
             compute queue, so that the work around it fills those slots, at most {}.{runners_up} {ONLY_A_BOUND}",
            percent(savings.empty / savings.busy),
            facts.time(savings.busy),
            facts.time(savings.if_moved),
        ),
        advice: format!("{advice} `rgp queues` then shows what overlapped."),
    })
}

fn name(facts: &Facts, pass: &WorkPass) -> String {
    let place = pass.region.map_or(String::new(), |region| format!(" in `{}`", facts.timeline.regions[region].path));
    match (pass.key, &pass.events[..]) {
        (PassKey::Render(number), _) => format!("pass {number}{place}"),
        (_, [only]) => format!("event {only}{place}"),
        (_, events) => format!("events {} to {}{place}", events[0], events[events.len() - 1]),
    }
}
