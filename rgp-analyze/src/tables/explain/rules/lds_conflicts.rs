//! The counters show LDS stalling on bank conflicts.

use crate::tables::events::Event;
use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::fade_in;
use crate::units::percent;

/// The shares of the GPU's clocks over which the finding fades in.
const STALLED: [f64; 2] = [0.05, 0.1];

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    Ok(facts.programs().filter_map(|events| examine(facts, &events)).collect())
}

fn examine(facts: &Facts, events: &[&Event]) -> Option<Candidate> {
    let stalled = |event| Some(facts.counter(event, "LDS Bank Conflict")?.value? / 100.0);
    let lost = |event: &&Event| {
        let share = stalled(event.event)?;
        Some((event.event, share * fade_in(share, STALLED) * event.attributed_ns? as f64))
    };
    let stake = Stake::of(events.iter().filter_map(lost))?;
    let worst = stake.event?;
    Some(Candidate {
        stake: Some(stake),
        title: format!("LDS bank conflicts stall {}", facts.pipeline_subject(worst, [worst])),
        evidence: format!(
            "The counters show conflicts in {} of the GPU's clocks while it ran.",
            percent(stalled(worst)?)
        ),
        advice:
            "Make the lanes of a wave touch different 4-byte banks: pad each row of a tile by one element, swizzle \
                 the index, or keep each field in an array of its own."
                .into(),
    })
}
