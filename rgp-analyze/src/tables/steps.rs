//! The table `steps`: one wave's instructions in order.

use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::isa::Category;

use super::notes;
use crate::code::disassembly::Labeller;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::query::{Query, TableOption, Takes};
use crate::timing::plan::Plan;
use crate::timing::second_pass::SecondPass;
use crate::timing::sink::WaveId;
use crate::timing::sinks::listing::MAX_ROWS;
use crate::timing::sinks::listing::timing;
use crate::timing::sinks::steps::{StepLog, TimedWaves};
use crate::units;

table! {
    /// The instructions of one traced wave, in the order in which it ran them.
    Step in "steps" {
        /// The wave's event.
        event: u32,
        /// Its row in `shaders`.
        shader: u32,
        /// The hardware stage.
        stage: Stage,
        /// Bytes from the entry point, or from the start of `function`.
        offset: u32,
        /// The disassembly if a recent LLVM is installed, or else the mnemonic.
        text: Arc<str>,
        /// The kind of work.
        category: Category,
        /// When it issued, or when a wait began.
        time_ns: Option<i64> [Ns],
        /// The same on the engine's clock, as in `waves`.
        time_cycles: u64 [Cycles],
        /// The clocks that it stalled and took to issue, or that a wait lasted.
        latency_cycles: u64 [Cycles],
        /// The part of the latency in which it was ready but held back, or waited.
        stall_cycles: u64 [Cycles],
        /// The clocks between the end of the instruction before and its start.
        idle_cycles: u64 [Cycles],
        /// The clocks from its issue to the wave's next.
        interval_cycles: u64 [Cycles],
        /// The function that the shader called; null in the shader's own code.
        function: Option<Arc<str>>,
    }
}

pub(super) const OPTIONS: &[TableOption] = &[TableOption::new(
    "wave",
    Takes::Number,
    "Which of the timed waves within the filters, from 0 (the default), by event, stage and start",
)];

/// The wave that the query asks for; `None` if no wave has instructions.
fn choose(source: SecondPass, plan: &Plan, query: &Query) -> Result<Option<WaveId>, Error> {
    let mut waves = source.read(plan, TimedWaves::default, |roll| roll.0)?.concat();
    waves.sort_by_cached_key(|(wave, _)| {
        let (sample, start) = (&plan.samples[wave.sample as usize], plan.starts[wave.recording][wave.start]);
        let time = source.timeline.recordings[wave.recording].clock.ns(start.cycles);
        (sample.event, sample.stage, time, wave.recording, wave.start)
    });
    let (number, refuse) = (query.number("wave").unwrap_or(0), |kind, message| Err(source.error(kind, message)));
    match usize::try_from(number).ok().and_then(|number| waves.get(number)) {
        Some(&(_, steps)) if steps > MAX_ROWS as u64 => {
            let most = units::count(MAX_ROWS as u64);
            refuse(ErrorKind::Limit, format!("the wave ran more than {most} instructions; `instructions` adds them up"))
        }
        None if !waves.is_empty() => {
            let timed = units::counted(waves.len() as u64, "timed wave");
            refuse(ErrorKind::Usage, format!("there is no wave {number}: the selection has {timed}, numbered from 0"))
        }
        chosen => Ok(chosen.map(|&(wave, _)| wave)),
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let source = context.second_pass()?;
    let selection = context.select(query)?;
    let mut plan = source.plan(|event| selection.keeps(event));
    let chosen = choose(source, &plan, query)?;
    let Some((wave, entry)) = chosen.and_then(|wave| Some((wave, plan.samples[wave.sample as usize].entry?))) else {
        let timing = timing(source, &selection, false, |_| {})?;
        return Ok(notes::say_what_is_untimed(&selection, Table::from_rows::<Step>([]), &timing));
    };
    plan.starts.iter_mut().flatten().for_each(|start| start.sample = None);
    plan.starts[wave.recording][wave.start].sample = Some(wave.sample);
    let steps: Vec<_> = source.read(&plan, StepLog::default, |log| log.0)?.into_iter().flatten().collect();

    let (sample, shader) = (&plan.samples[wave.sample as usize], entry.shader as u32);
    let mut labeller = Labeller::new(source.functions, &source.cache.texts);
    for run in steps.chunk_by(|a, b| a.0.function == b.0.function) {
        labeller.want(run[0].0.function, sample.wave_size, run.iter().map(|step| step.0.row));
    }
    let (labels, mut clock) = (labeller.finish(), source.timeline.recordings[wave.recording].clock.reader());
    let rows = steps.into_iter().filter_map(|(spot, execution, idle_cycles, interval_cycles)| {
        let (row, label) =
            (source.functions.row(spot), labels.of(spot.function, sample.wave_size)[spot.row as usize].as_ref()?);
        Some(Step {
            event: sample.event,
            shader,
            stage: sample.stage,
            offset: row.offset,
            text: label.text.clone(),
            category: row.instruction.category,
            time_ns: Some(clock.ns(execution.issue())),
            time_cycles: execution.issue(),
            latency_cycles: execution.latency(),
            stall_cycles: execution.held.into(),
            idle_cycles,
            interval_cycles,
            function: (spot.function != shader).then(|| label.function.clone()),
        })
    });
    Ok(notes::say_if_operands_are_missing(Table::from_rows(rows), &labels))
}
