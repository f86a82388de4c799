//! Single waves, step by step and piece by piece.

use std::collections::HashMap;

use crate::code::function::{Functions, InstructionId};
use crate::error::Error;
use crate::time::Cycles;
use crate::timing::execution::Execution;
use crate::timing::life::{LifePiece, PieceSink, WaveLife};
use crate::timing::path::{WalkOutcome, WavePath};
use crate::timing::plan::TimingPlan;
use crate::timing::second_pass::SecondPass;
use crate::timing::sink::{Sink, WaveId};
use crate::timing::sinks::coverage::Coverage;

/// The rows that a table of steps or pieces may have.
pub(crate) const MAX_STEPS: u64 = 10_000_000;

/// A wave that has instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TimedWave {
    pub(crate) id: WaveId,
    /// Its place among the plan's timed waves, by event, stage and start.
    pub(crate) number: u32,
    pub(crate) outcome: WalkOutcome,
}

#[derive(Default)]
struct OutcomeLog(Vec<(WaveId, WalkOutcome)>);

impl Sink for OutcomeLog {
    fn path(&mut self, _: WaveId, _: &WavePath) {}

    fn end(&mut self, wave: WaveId, outcome: WalkOutcome) {
        self.0.push((wave, outcome));
    }
}

/// The plan's waves that have instructions, in order.
pub(crate) fn timed_waves(pass: SecondPass, plan: &TimingPlan) -> Result<Vec<TimedWave>, Error> {
    let mut waves = pass.read(plan, OutcomeLog::default, |log| log.0)?.concat();
    let mut coverages = vec![Coverage::default(); plan.stages.len()];
    for &(wave, outcome) in &waves {
        coverages[wave.stage as usize] += Coverage::of(outcome);
    }
    waves.retain(|(wave, outcome)| outcome.placed > 0 && !coverages[wave.stage as usize].ran_other_code());
    waves.sort_by_cached_key(|&(wave, _)| {
        let stage = &plan.stages[wave.stage as usize];
        let time = pass.timeline.recordings[wave.recording].clock.time(Cycles(plan.start(wave).cycles));
        (stage.event, stage.stage, time, wave.recording, wave.start)
    });
    Ok((0..).zip(waves).map(|(number, (id, outcome))| TimedWave { id, number, outcome }).collect())
}

/// One execution of an instruction, between those before and after it.
pub(crate) struct WalkedStep<'a> {
    pub(crate) id: InstructionId,
    pub(crate) before: Execution,
    pub(crate) execution: Execution,
    pub(crate) next: Execution,
    /// Its pieces, some of which are empty. They mean something only if the wave is whole.
    pub(crate) pieces: &'a [LifePiece],
}

impl PieceSink for Vec<LifePiece> {
    fn piece(&mut self, piece: LifePiece) {
        self.push(piece);
    }
}

/// Keeps what `record` makes of each step.
struct StepLog<'a, T, F> {
    functions: Functions<'a>,
    record: &'a F,
    waves: HashMap<WaveId, (WaveLife, Vec<T>)>,
}

impl<T, F: Fn(WalkedStep, &mut Vec<T>)> Sink for StepLog<'_, T, F> {
    fn path(&mut self, wave: WaveId, path: &WavePath) {
        let (life, records) = self.waves.entry(wave).or_insert_with(|| {
            let mut life = WaveLife::default();
            life.begin(path);
            (life, Vec::new())
        });
        life.enter(path);
        let mut pieces = Vec::new();
        for run in path.placed() {
            let function = self.functions.get(run.first.function);
            let executions = &path.executions()[run.executions.start - 1..=run.executions.end];
            for (index, &[before, execution, next]) in (0..).zip(executions.array_windows()) {
                let id = run.first.after(index);
                pieces.clear();
                life.step(function, id, function.facts[id.row as usize], execution, next, &mut pieces);
                (self.record)(WalkedStep { id, before, execution, next, pieces: &pieces }, records);
            }
        }
    }

    fn end(&mut self, wave: WaveId, _: WalkOutcome) {
        if let Some((life, _)) = self.waves.get_mut(&wave) {
            *life = WaveLife::default();
        }
    }
}

/// Walks only the `chosen` waves of `plan`. Gives for each what `record` has added for its steps.
pub(crate) fn record_steps<T: Send>(
    pass: SecondPass,
    plan: &mut TimingPlan,
    chosen: &[TimedWave],
    record: impl Fn(WalkedStep, &mut Vec<T>) + Sync,
) -> Result<Vec<Vec<T>>, Error> {
    plan.keep_only(chosen.iter().map(|wave| wave.id));
    let new_log = || StepLog { functions: pass.functions, record: &record, waves: HashMap::new() };
    let logs = pass.read(plan, new_log, |log| log.waves)?;
    let mut by_wave: HashMap<_, _> = logs.into_iter().flatten().map(|(wave, (_, records))| (wave, records)).collect();
    Ok(chosen.iter().map(|wave| by_wave.remove(&wave.id).unwrap_or_default()).collect())
}
