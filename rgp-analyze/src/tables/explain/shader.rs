//! Everything that one shader ran, so that one cause gives one finding however many events have it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rgp_format::Stage;

use super::candidate::{Candidate, Candidates, Stake};
use super::facts::{Facts, read};
use super::kernel::saturation;
use crate::error::Error;
use crate::query::Query;
use crate::tables::instructions::Instruction;
use crate::tables::kernels::Kernel;
use crate::tables::stages::EventStage;
use crate::tables::{instructions, kernels, stages};

/// Instruction timing takes another pass over an event's tokens. So it is read for one event of a shader, and only for
/// the shaders that could give a finding alone, or else for this many of the costliest.
const MIN_TIMED: usize = 8;

/// The runs of one shader with the same occupancy limit.
pub(super) struct ShaderUse {
    /// The costliest first. There is at least one.
    pub(super) runs: Vec<ShaderRun>,
    /// The sum over the runs.
    pub(super) ns: f64,
    timing: OnceCell<Option<ShaderTiming>>,
}

/// One stage of one event.
pub(super) struct ShaderRun {
    pub(super) row: EventStage,
    /// Its part of the event's attributed time, by the lifetimes of the waves.
    pub(super) ns: f64,
}

/// The instruction timing of a run.
pub(super) struct ShaderTiming {
    pub(super) instructions: Vec<Instruction>,
    /// The lifetimes of the traced waves, from their first instruction.
    pub(super) cycles: u64,
    /// `None` if no wave was followed from start to end.
    pub(super) kernel: Option<Kernel>,
}

/// The sum of the waves' lifetimes.
pub(super) fn wave_ns(row: &EventStage) -> f64 {
    row.mean_wave_ns.unwrap_or(0.0) * row.waves as f64
}

pub(super) fn gather(facts: &Facts) -> Result<Vec<ShaderUse>, Error> {
    let mut by_shader = BTreeMap::<_, Vec<ShaderRun>>::new();
    for stages in
        read::<EventStage>(facts.context, facts.query, stages::build)?.to_vec().chunk_by(|a, b| a.event == b.event)
    {
        // The program cannot change the driver's shaders.
        if facts.driver_task(stages[0].event).is_some() {
            continue;
        }
        let attributed_ns = facts.event(stages[0].event).and_then(|event| event.attributed_ns).unwrap_or(0);
        let all_wave_ns = stages.iter().map(wave_ns).sum::<f64>().max(1.0);
        for row in stages {
            let key = (row.stage, row.code_hash.ok_or_else(|| facts.program(row.event)), row.waves_per_simd);
            let ns = attributed_ns as f64 * wave_ns(row) / all_wave_ns;
            by_shader.entry(key).or_default().push(ShaderRun { row: row.clone(), ns });
        }
    }
    let shader = |mut runs: Vec<ShaderRun>| {
        runs.sort_by(|a, b| b.ns.total_cmp(&a.ns));
        ShaderUse { ns: runs.iter().map(|run| run.ns).sum(), runs, timing: OnceCell::new() }
    };
    let mut shaders: Vec<_> = by_shader.into_values().map(shader).collect();
    shaders.sort_by(|a, b| b.ns.total_cmp(&a.ns));
    for shader in shaders.iter_mut().skip(MIN_TIMED).filter(|shader| !facts.is_listed(shader.ns)) {
        shader.timing = None.into();
    }
    Ok(shaders)
}

impl ShaderUse {
    /// The costliest run. The others have the same resources.
    pub(super) fn costliest(&self) -> &EventStage {
        &self.runs[0].row
    }

    /// All of its time.
    pub(super) fn stake(&self) -> Option<Stake> {
        Stake::of(self.runs.iter().map(|run| (run.row.event, run.ns)))
    }

    /// What a title calls it, going by one of its events.
    pub(super) fn subject(&self, facts: &Facts, event: u32) -> String {
        let row = self.costliest();
        let usual_stage = match row.stage {
            Stage::Cs => "compute",
            Stage::Ps => "pixel",
            other => other.name(),
        };
        let part = match row.api_stage.as_deref() {
            Some(api_stage) if api_stage != usual_stage => format!("{api_stage} shader ({})", row.stage),
            _ => format!("{usual_stage} shader"),
        };
        facts.subject_among(&part, event, self.runs.iter().map(|run| run.row.event))
    }

    /// The timing of the costliest run, if it has any and the shader is among the costliest.
    pub(super) fn timing(&self, facts: &Facts) -> Result<Option<&ShaderTiming>, Error> {
        let is_traced = || facts.timeline.recordings.iter().any(|recording| recording.trace.may_have_instructions);
        if self.timing.get().is_none() && is_traced() {
            let EventStage { event, stage, .. } = *self.costliest();
            let query = Query::default().event(event);
            let rows = read::<Instruction>(facts.context, &query, instructions::build)?;
            let kernel =
                read::<Kernel>(facts.context, &query, kernels::build)?.into_iter().find(|row| row.stage == stage);
            let instructions: Vec<_> = rows.into_iter().filter(|row| row.stage == stage).collect();
            let cycles = instructions.iter().fold(0u64, |sum, row| sum.saturating_add(row.interval_cycles));
            self.timing.get_or_init(|| (cycles > 0).then_some(ShaderTiming { instructions, cycles, kernel }));
        }
        Ok(self.timing.get().and_then(Option::as_ref))
    }

    /// The part of a gain from more waves that is left: none at a saturated pipe, where they would only queue, and all
    /// without instruction timing.
    pub(super) fn room_for_waves(&self, facts: &Facts) -> Result<f64, Error> {
        let kernel = self.timing(facts)?.and_then(|timing| timing.kernel.as_ref());
        Ok(1.0 - kernel.map_or(0.0, saturation))
    }
}

impl ShaderTiming {
    /// The share of the waves' lifetimes that they spent at such instructions.
    pub(super) fn share(&self, counts: impl Fn(&Instruction) -> bool) -> f64 {
        let counted = self.instructions.iter().filter(|row| counts(row));
        counted.map(|row| row.interval_cycles as f64).sum::<f64>() / self.cycles as f64
    }
}

/// Puts a question to each shader that takes enough time to matter, of which there can be 100 at most.
pub(super) fn each_shader(
    facts: &Facts,
    examine: impl Fn(&ShaderUse) -> Result<Option<Candidate>, Error>,
) -> Candidates {
    let costly = facts.shaders.iter().take_while(|shader| facts.is_listed(shader.ns));
    costly.filter_map(|shader| examine(shader).transpose()).collect()
}
