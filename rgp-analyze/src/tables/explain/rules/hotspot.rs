//! A pipeline that takes much of the time. It is listed only if no other rule says why.

use crate::error::Error;
use crate::query::Query;
use crate::tables::events::Event;
use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::Facts;
use crate::tables::mix;
use crate::units::{counted, percent};

const MIN_SHARE: f64 = 0.3;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let time = |event: &&Event| Some((event.event, event.attributed_ns? as f64));
    let stakes = facts.programs().filter_map(|events| Stake::of(events.iter().filter_map(time)));
    let costly = stakes.filter(|stake| facts.share_of_whole(stake.ns) >= MIN_SHARE);
    costly.filter_map(|stake| stake.event.map(|event| candidate(facts, stake, event))).collect()
}

fn candidate(facts: &Facts, stake: Stake, event: u32) -> Result<Candidate, Error> {
    let shader = facts.shaders.iter().find(|shader| shader.runs.iter().any(|run| run.row.event == event));
    let is_drivers = facts.driver_task(event).is_some();
    let subject = facts.pipeline_subject(event, stake.events.iter().copied());
    let verdict = match (shader, facts.summary.wave_slots) {
        _ if is_drivers => "Its shader and grid are the driver's.",
        (None, _) => "The log has only times, so it cannot show why.",
        (_, None) => "No rule finds a fault in it, but the capture does not say how many waves the GPU holds.",
        _ => "No rule finds a fault in it.",
    };
    let advice = match shader {
        None if is_drivers => "Ask for less of this work: fewer or smaller images, buffers or structures.".into(),
        None => "Change one thing at a time, and measure each with `rgp compare`.".into(),
        Some(shader) if shader.timing(facts)?.is_some() => {
            format!("`rgp instructions --event {}` shows where its waves spend their time.", shader.costliest().event)
        }
        Some(shader) => advice_without_timing(facts, shader.costliest().event)?,
    };
    Ok(Candidate {
        title: format!("{} of the time goes to {}", percent(facts.share_of_whole(stake.ns)), subject),
        evidence: format!("It takes {} in {}. {verdict}", facts.time(stake.ns), counted(stake.count(), "event")),
        advice,
        stake: Some(stake),
    })
}

/// Timing can be on and still give nothing, as without the code, so the table's own reason is passed on.
fn advice_without_timing(facts: &Facts, event: u32) -> Result<String, Error> {
    let table = mix::build(facts.context, &Query::default().event(event))?;
    Ok(match table.notes().first() {
        Some(reason) if table.is_empty() => format!("Instruction timing would show more, but {reason}."),
        _ => format!("`rgp instructions --event {event}` shows where its waves spend their time."),
    })
}
