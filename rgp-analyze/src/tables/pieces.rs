//! The table `pieces`: the states of the waves of a SIMD over time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::sync::Arc;

use rgp_format::Stage;

use super::listings::{SelectedListings, called_function};
use crate::code::function::InstructionId;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::query::{Query, TableOption, Takes};
use crate::timing::life::{LifePiece, StateCause, WaveState};
use crate::timing::plan::TimingPlan;
use crate::timing::sinks::listing::TimingDetail;
use crate::timing::sinks::steps::{MAX_STEPS, TimedWave, WalkedStep, record_steps, timed_waves};
use crate::units;

table! {
    /// The lives of traced waves, cut into stretches of one state. For each event, the waves of the SIMD that had the
    /// most. By event, SIMD, wave and time.
    Piece in "pieces" {
        /// The wave's event.
        event: u32,
        /// The hardware stage.
        stage: Stage,
        /// The wave's number among the timed waves within the filters, as in `steps`.
        wave: u32,
        /// The shader engine.
        engine: u8,
        /// The shader array.
        array: u8,
        /// The WGP, or the CU before gfx10.
        unit: u8,
        /// The SIMD.
        simd: u8,
        /// The wave slot.
        slot: u8,
        /// When the piece begins, on the engine's clock.
        start_cycles: u64 [Cycles],
        /// When it ends, which is when the wave's next begins.
        end_cycles: u64 [Cycles],
        /// What the wave was doing.
        state: WaveState,
        /// What that was on, as in `states`.
        on: Option<StateCause>,
        /// The instruction that it is charged to.
        offset: u32 [Address],
        /// The function that the shader called; null in the shader's own code.
        function: Option<Arc<str>>,
        /// When the event's last traced wave on this SIMD ended. With `limit`, the rows can stop before then.
        last_cycles: u64 [Cycles],
    }
}

pub(super) const OPTIONS: &[TableOption] = &[
    TableOption::new("all", Takes::Flag, "Every traced SIMD, and not only one for each event"),
    TableOption::new("limit", Takes::Number, "At most this many rows for each event and SIMD: those that begin first"),
];

/// The whole waves of one event on one SIMD.
struct SimdWaves {
    /// In order of their starts.
    waves: Vec<TimedWave>,
    last_cycles: u64,
    /// No piece is given that begins at this time or later.
    cut: u64,
}

impl SimdWaves {
    /// Leaves out the waves that start after `limit` instructions have run, so that they need not be walked.
    fn new(mut waves: Vec<TimedWave>, plan: &TimingPlan, limit: u64) -> Self {
        waves.sort_by_key(|wave| plan.start(wave.id).cycles);
        let last_cycles = waves.iter().filter_map(|wave| wave.outcome.ended).max().unwrap_or(0);
        let mut running = BinaryHeap::new();
        let mut finished_steps = 0;
        for (index, wave) in waves.iter().enumerate() {
            let start = plan.start(wave.id).cycles;
            while let Some(&Reverse((end, steps))) = running.peek()
                && end <= Some(start)
            {
                finished_steps += steps;
                running.pop();
            }
            if finished_steps >= limit {
                waves.truncate(index);
                return Self { waves, last_cycles, cut: start };
            }
            running.push(Reverse((wave.outcome.ended, wave.outcome.placed)));
        }
        Self { waves, last_cycles, cut: u64::MAX }
    }
}

fn choose(waves: Vec<TimedWave>, plan: &TimingPlan, every_simd: bool, limit: u64) -> Vec<SimdWaves> {
    let mut by_event = BTreeMap::<u32, BTreeMap<_, Vec<_>>>::new();
    for wave in waves.into_iter().filter(|wave| wave.outcome.is_whole()) {
        let by_simd = by_event.entry(plan.stages[wave.id.stage as usize].event).or_default();
        by_simd.entry((wave.id.recording, plan.start(wave.id).place.simd())).or_default().push(wave);
    }
    let mut chosen = Vec::new();
    for by_simd in by_event.into_values() {
        if every_simd {
            chosen.extend(by_simd.into_values());
        } else {
            chosen.extend(by_simd.into_values().rev().max_by_key(Vec::len));
        }
    }
    chosen.into_iter().map(|waves| SimdWaves::new(waves, plan, limit)).collect()
}

/// When the first piece past `limit` begins.
fn start_past_limit(waves: &[Vec<(InstructionId, LifePiece)>], limit: u64) -> u64 {
    if waves.iter().map(|pieces| pieces.len() as u64).sum::<u64>() <= limit {
        return u64::MAX;
    }
    let mut starts: Vec<_> = waves.iter().flatten().map(|(_, piece)| piece.start).collect();
    *starts.select_nth_unstable(limit as usize).1
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let pass = context.second_pass()?;
    let selection = context.select(query)?;
    let limit = query.number("limit").unwrap_or(u64::MAX);
    let mut plan = pass.plan(|event| selection.keeps(event));
    let simds = choose(timed_waves(pass, &plan)?, &plan, query.flag("all"), limit);
    let waves: Vec<_> = simds.iter().flat_map(|simd| &simd.waves).copied().collect();
    if waves.iter().map(|wave| wave.outcome.placed.min(limit)).sum::<u64>() > MAX_STEPS {
        let most = units::count(MAX_STEPS);
        let message = format!("`pieces` would cover more than {most} instructions; filter it, or give a lower `limit`");
        return Err(context.error(ErrorKind::Limit, message));
    }
    let record = |step: WalkedStep, pieces: &mut Vec<_>| {
        if pieces.len() as u64 <= limit {
            pieces.extend(step.pieces.iter().filter(|piece| piece.cycles() > 0).map(|&piece| (step.id, piece)));
        }
    };
    let mut recorded = record_steps(pass, &mut plan, &waves, record)?.into_iter();

    let mut kept = Vec::new();
    for simd in &simds {
        let of_simd: Vec<_> = recorded.by_ref().take(simd.waves.len()).collect();
        let cut = simd.cut.min(start_past_limit(&of_simd, limit));
        for (wave, mut pieces) in simd.waves.iter().zip(of_simd) {
            pieces.retain(|(_, piece)| piece.start < cut);
            kept.push((wave, simd.last_cycles, pieces));
        }
    }
    let rows = kept.into_iter().flat_map(|(wave, last_cycles, pieces)| {
        let stage = &plan.stages[wave.id.stage as usize];
        let shader = stage.entry.map_or(0, |entry| entry.shader as u32);
        let place = plan.start(wave.id).place;
        let mut names = HashMap::new();
        pieces.into_iter().map(move |(id, piece)| Piece {
            event: stage.event,
            stage: stage.stage,
            wave: wave.number,
            engine: pass.timeline.recordings[wave.id.recording].engine as u8,
            array: place.array(),
            unit: place.unit(),
            simd: place.simd(),
            slot: place.slot(),
            start_cycles: piece.start,
            end_cycles: piece.end,
            state: piece.state,
            on: piece.on,
            offset: pass.functions.row(id).offset,
            function: names.entry(id.function).or_insert_with(|| called_function(pass.functions, shader, id)).clone(),
            last_cycles,
        })
    });
    let table = Table::from_rows(rows);
    if !table.is_empty() {
        return Ok(table);
    }
    Ok(SelectedListings::new(context, query, TimingDetail::Coverage)?.annotate_lives(table, "traced waves"))
}
