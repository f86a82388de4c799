//! The table `steps`: the instructions of traced waves, in order.

use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::isa::Category;

use super::listings::SelectedListings;
use crate::code::disassembly::Labeller;
use crate::code::function::InstructionId;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::query::{Query, TableOption, Takes};
use crate::time::Cycles;
use crate::timing::execution::Execution;
use crate::timing::life::{StateCause, WaveState};
use crate::timing::sinks::listing::TimingDetail;
use crate::timing::sinks::steps::{MAX_STEPS, TimedWave, WalkedStep, record_steps, timed_waves};
use crate::units;

table! {
    /// The instructions of one traced wave, or of all, in the order in which each ran them. The columns `event`, `engine`,
    /// `array`, `unit`, `simd`, `slot` and `start_cycles` together join `waves`.
    Step in "steps" {
        /// The wave's event.
        event: u32,
        /// Its row in `shaders`.
        shader: u32,
        /// The hardware stage.
        stage: Stage,
        /// Bytes from the entry point, or from the start of `function`.
        offset: u32 [Address],
        /// The disassembly, as LLVM prints it.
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
        /// Its part of the wave's life. This and the next two are null unless the wave was followed from start to end.
        attributed_cycles: Option<u64> [Cycles],
        /// The state in which the most of that passed. `pieces` has each state.
        state: Option<WaveState>,
        /// What that state was on, as in `states`.
        on: Option<StateCause>,
        /// The wave's number among the timed waves within the filters, as the option `wave` takes it.
        wave: u32,
        /// The wave's shader engine.
        engine: u8,
        /// Its shader array.
        array: u8,
        /// Its WGP, or its CU before gfx10.
        unit: u8,
        /// Its SIMD.
        simd: u8,
        /// Its wave slot.
        slot: u8,
        /// When the wave started, on the engine's clock.
        start_cycles: u64 [Cycles],
    }
}

pub(super) const OPTIONS: &[TableOption] = &[
    TableOption::new(
        "wave",
        Takes::Number,
        "Which of the timed waves within the filters, from 0 (the default), by event, stage and start",
    ),
    TableOption::new("all", Takes::Flag, "All the timed waves within the filters, one after another"),
];

struct RecordedStep {
    id: InstructionId,
    execution: Execution,
    idle_cycles: u64,
    interval_cycles: u64,
    attributed_cycles: u64,
    longest_piece: Option<(WaveState, Option<StateCause>)>,
}

fn record(step: WalkedStep, steps: &mut Vec<RecordedStep>) {
    steps.push(RecordedStep {
        id: step.id,
        execution: step.execution,
        idle_cycles: step.execution.idle_after(step.before),
        interval_cycles: step.execution.interval_until(step.next),
        attributed_cycles: step.pieces.iter().map(|piece| piece.cycles()).sum(),
        longest_piece: step.pieces.iter().max_by_key(|piece| piece.cycles()).map(|piece| (piece.state, piece.on)),
    });
}

/// The waves that the query asks for.
fn choose(context: &Context, waves: Vec<TimedWave>, query: &Query) -> Result<Vec<TimedWave>, Error> {
    if query.flag("all") && query.number("wave").is_some() {
        return Err(
            context.error(ErrorKind::Usage, "`wave` asks for one wave and `all` for every one; give only one of them")
        );
    }
    if query.flag("all") || waves.is_empty() {
        return Ok(waves);
    }
    let number = query.number("wave").unwrap_or(0);
    match waves.iter().find(|wave| u64::from(wave.number) == number) {
        Some(&wave) => Ok(vec![wave]),
        None => {
            let timed = units::counted(waves.len() as u64, "timed wave");
            let message = format!("there is no wave {number}: the selection has {timed}, numbered from 0");
            Err(context.error(ErrorKind::Usage, message))
        }
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let pass = context.second_pass()?;
    let selection = context.select(query)?;
    let mut plan = pass.plan(|event| selection.keeps(event));
    let chosen = choose(context, timed_waves(pass, &plan)?, query)?;
    if chosen.is_empty() {
        let listings = SelectedListings::new(context, query, TimingDetail::Coverage)?;
        return Ok(listings.annotate(Table::from_rows::<Step>([]), "events with waves"));
    }
    if chosen.iter().map(|wave| wave.outcome.placed).sum::<u64>() > MAX_STEPS {
        let limit = units::count(MAX_STEPS);
        let message =
            format!("`steps` would have more than {limit} rows; filter it, or let `instructions` add them up");
        return Err(context.error(ErrorKind::Limit, message));
    }
    let recorded = record_steps(pass, &mut plan, &chosen, record)?;

    let mut labeller = Labeller::new(pass.functions);
    for (wave, steps) in chosen.iter().zip(&recorded) {
        let wave_size = plan.stages[wave.id.stage as usize].wave_size;
        for run in steps.chunk_by(|a, b| a.id.function == b.id.function) {
            labeller.want(run[0].id.function, wave_size, run.iter().map(|step| step.id.row));
        }
    }
    let labels = &labeller.finish();
    let selection = &selection;
    let rows = chosen.iter().zip(recorded).flat_map(|(wave, steps)| {
        let stage = &plan.stages[wave.id.stage as usize];
        let shader = stage.entry.map_or(0, |entry| entry.shader as u32);
        let start = plan.start(wave.id);
        let recording = &pass.timeline.recordings[wave.id.recording];
        let mut clock = recording.clock.reader();
        let is_whole = wave.outcome.is_whole();
        steps.into_iter().filter_map(move |step| {
            let row = pass.functions.row(step.id);
            let label = labels.of(step.id.function, stage.wave_size)[step.id.row as usize].as_ref()?;
            let longest_piece = step.longest_piece.filter(|_| is_whole);
            Some(Step {
                event: stage.event,
                shader,
                stage: stage.stage,
                offset: row.offset,
                text: label.text.clone(),
                category: row.instruction.category,
                time_ns: selection.ns(clock.time(Cycles(step.execution.issue()))),
                time_cycles: step.execution.issue(),
                latency_cycles: step.execution.latency(),
                stall_cycles: step.execution.stall.into(),
                idle_cycles: step.idle_cycles,
                interval_cycles: step.interval_cycles,
                function: (step.id.function != shader).then(|| label.function.clone()),
                attributed_cycles: is_whole.then_some(step.attributed_cycles),
                state: longest_piece.map(|(state, _)| state),
                on: longest_piece.and_then(|(_, on)| on),
                wave: wave.number,
                engine: recording.engine as u8,
                array: start.place.array(),
                unit: start.place.unit(),
                simd: start.place.simd(),
                slot: start.place.slot(),
                start_cycles: start.cycles,
            })
        })
    });
    Ok(Table::from_rows(rows))
}
