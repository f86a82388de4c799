//! Draws start late because the draws before them hold all contexts.

use crate::ledger::claims::CONTEXTS_IN_FLIGHT;
use crate::query::Query;
use crate::tables::context_rolls::{self, ContextRoll};
use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::{Facts, read};
use crate::units::counted;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let Some(what_if) = &facts.what_if else { return Ok(Vec::new()) };
    let mut waits = what_if.context_waits();
    waits.retain(|wait| facts.event(wait.draw.get()).is_some());
    let stake = Stake::of(waits.iter().map(|wait| (wait.draw.get(), wait.if_removed)));
    let Some(stake) = stake.filter(|stake| facts.is_listed(stake.ns)) else { return Ok(Vec::new()) };
    let Some(worst) = waits.iter().find(|wait| Some(wait.draw.get()) == stake.event) else { return Ok(Vec::new()) };

    let draw = worst.draw.get();
    let roll = read::<ContextRoll>(facts.context, &Query::default().event(draw), context_rolls::build)?.first();
    let written =
        roll.and_then(|roll| roll.state).map_or(String::new(), |state| format!(" for {}", state.replace(',', ", ")));
    let title = match stake.count() {
        1 => format!("Draw {draw} started late, waiting for a free context"),
        several => format!("{} started late, waiting for a free context", counted(several, "draw")),
    };
    Ok(vec![Candidate {
        stake: Some(stake),
        title,
        evidence: format!(
            "Draw {draw} rolled the context{written}, and a draw from {CONTEXTS_IN_FLIGHT} or more rolls before it was \
             still in flight. It waited {}, which left {} of all wave slots empty. That number of rolls is a guess \
             about the hardware.",
            facts.time(worst.waited.as_f64()),
            facts.time(worst.empty.as_f64()),
        ),
        advice: "Sort small draws by their state, merge those that share it, and do not set state that has not \
                 changed. `rgp context_rolls` lists the rolls and their causes."
            .into(),
    }])
}
