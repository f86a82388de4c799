//! Dispatches with too few waves to fill the GPU, and little beside them. Many different small kernels are one cause,
//! so they make one finding.

use rgp_format::Stage;

use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::fade_in;
use crate::tables::explain::shader::{ShaderRun, wave_ns};
use crate::timeline::event::EventKind;
use crate::units::{count, counted};

/// Of the waves that the shader's resources allow at once. The finding fades out over this range.
const FILL: [f64; 2] = [0.25, 0.375];
/// Of its attributed time. With less, other work filled the GPU beside it.
const WASTE: [f64; 2] = [0.4, 0.5];

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let mut wasted = Vec::new();
    for shader in &facts.shaders {
        let runs: Vec<_> = shader.runs.iter().filter_map(|run| waste(facts, run)).collect();
        if !runs.is_empty() {
            let room = shader.room_for_waves(facts)?;
            wasted.extend(runs.into_iter().map(|(event, ns)| (event, ns * room)));
        }
    }
    Ok(Vec::from_iter(Stake::of(wasted).and_then(|stake| examine(facts, stake))))
}

/// The waves of a shader with this limit that the traced engines could hold.
fn room(facts: &Facts, occupancy_limit: Option<f64>) -> Option<f64> {
    Some((facts.summary.wave_slots? as f64 * occupancy_limit.unwrap_or(1.0)).round())
}

/// The attributed time beyond what the waves would take in a full GPU.
fn waste(facts: &Facts, run: &ShaderRun) -> Option<(u32, f64)> {
    let room = room(facts, run.row.occupancy_limit).filter(|_| run.row.stage == Stage::Cs)?;
    let wasted_ns = run.ns - wave_ns(&run.row) / room;
    let weight = (1.0 - fade_in(run.row.waves as f64 / room, FILL)) * fade_in(wasted_ns / run.ns, WASTE);
    // Waves that damage took away would make any dispatch look small.
    (weight > 0.0 && facts.event(run.row.event)?.complete).then_some((run.row.event, wasted_ns * weight))
}

fn examine(facts: &Facts, stake: Stake) -> Option<Candidate> {
    let worst = facts.dispatch(stake.event?)?;
    let is_barrier = |event: Option<u32>| event.and_then(|event| facts.event(event)?.kind) == Some(EventKind::Barrier);
    let is_fenced = is_barrier(worst.event.checked_sub(1)) && is_barrier(Some(worst.event + 1));
    let subject = facts.subject("dispatch", worst.event);
    let (title, which) = match stake.count() {
        1 => (format!("Too few waves to fill the GPU in {subject}"), "It".into()),
        several => (
            format!("Too few waves to fill the GPU in {}", counted(several, "dispatch")),
            format!("The worst, {subject},"),
        ),
    };
    Some(Candidate {
        stake: Some(stake),
        title,
        evidence: format!(
            "{which} ran {} for {} where {} would fit{}.",
            counted(worst.waves?, "wave"),
            facts.time(worst.duration_ns? as f64),
            count(room(facts, worst.occupancy_limit)? as u64),
            if is_fenced { ", between two barriers" } else { "" },
        ),
        advice: "Spread the work over more threads with less to do in each, merge small dispatches, or let them \
                 overlap other work: no barrier between them, or another queue. `rgp dispatches --sort waves:asc` lists them."
            .into(),
    })
}
