//! Waves that start with many of their lanes unused.

use rgp_format::Stage;

use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::fade_in;
use crate::tables::explain::shader::{ShaderUse, each_shader};
use crate::tables::stages::EventStage;
use crate::units::{counted, percent};

/// The shares of empty lanes over which the finding fades in.
const EMPTY: [f64; 2] = [0.25, 0.4];
/// Fewer waves could not be packed much better.
const MIN_WAVES: u64 = 8;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    each_shader(facts, |shader| {
        let Some(found) = examine(facts, shader) else { return Ok(None) };
        // Full lanes save issue slots, not waits.
        let kernel = shader.timing(facts)?.and_then(|timing| timing.kernel.as_ref());
        let vector_use = kernel.map_or(1.0, |kernel| kernel.valu_utilization);
        Ok(Some(Candidate { stake: found.stake.map(|stake| stake.times(vector_use)), ..found }))
    })
}

fn fill(row: &EventStage) -> f64 {
    row.threads as f64 / (row.waves * row.wave_size) as f64
}

fn examine(facts: &Facts, shader: &ShaderUse) -> Option<Candidate> {
    // How the waves of geometry stages are packed is the driver's choice.
    let can_be_packed = |row: &EventStage| matches!(row.stage, Stage::Cs | Stage::Ps) && row.waves >= MIN_WAVES;
    let packable = || shader.runs.iter().filter(|run| can_be_packed(&run.row));
    let wasted = |empty: f64| empty * fade_in(empty, EMPTY);
    let stake = Stake::of(packable().map(|run| (run.row.event, run.ns * wasted(1.0 - fill(&run.row)))))?;
    let worst = &packable().find(|run| Some(run.row.event) == stake.event)?.row;
    let size = worst.wave_size;
    let group = facts.dispatch(worst.event).and_then(|dispatch| dispatch.workgroup_size);
    let advice = match group {
        Some(threads) if threads % size != 0 => {
            format!("Its workgroups have {}; make that a multiple of {size}.", counted(threads, "thread"))
        }
        _ if worst.stage == Stage::Cs => "Round the grid up to whole workgroups, or make it less narrow.".into(),
        _ => "Small or thin triangles do this. Use coarser levels of detail, or impostors in the distance.".into(),
    };
    Some(Candidate {
        stake: Some(stake),
        title: format!("Waves are {} empty in {}", percent(1.0 - fill(worst)), shader.subject(facts, worst.event)),
        evidence: format!(
            "{} started with {:.1} of their {size} lanes in use, on average.",
            counted(worst.waves, "wave"),
            fill(worst) * size as f64
        ),
        advice,
    })
}
