//! The table `shader_data`: what shaders wrote with `s_ttracedata`. Any wave can, traced or not.

use std::collections::HashMap;

use rgp_format::Stage;
use rgp_format::sqtt::TokenKind;

use super::{file_names, notes};
use crate::columns::{Row, Table, table};
use crate::context::Context;
use crate::decode::edges::SlotChange;
use crate::error::{Error, ErrorKind};
use crate::ids::EventNumber;
use crate::query::Query;
use crate::selection::Selection;
use crate::span::Span;
use crate::time::Cycles;
use crate::timeline::recording::Recording;
use crate::timing::second_pass::SecondPass;
use crate::timing::sinks::listing::MAX_ROWS;
use crate::units;

table! {
    /// The values that shaders wrote into the trace with `s_ttracedata`. By engine and time.
    ShaderData in "shader_data" {
        /// The event of the wave that wrote it; null if that is unknown.
        event: Option<u32>,
        /// The wave's stage.
        stage: Option<Stage>,
        /// The shader engine.
        engine: u32,
        /// The shader array.
        array: u8,
        /// The WGP, or the CU before gfx10.
        unit: u8,
        /// The SIMD.
        simd: u8,
        /// The wave slot.
        slot: u8,
        /// When it was written.
        time_ns: Option<i64> [Ns],
        /// The same on the engine's clock, as in `waves`.
        time_cycles: u64 [Cycles],
        /// The value.
        value: u64,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let pass = context.second_pass()?;
    let selection = context.select(query)?;
    let mut recordings: Vec<_> = pass.timeline.recordings.iter().collect();
    recordings.sort_by_key(|recording| recording.engine);
    context.monitor().begin(recordings.len() as u64);
    let mut parts = Vec::new();
    let mut rows = 0;
    for recording in recordings {
        let part = pass.with_stream(recording, |stream| {
            Table::from_rows(values(pass, recording, stream, &selection).take(MAX_ROWS + 1 - rows))
        })?;
        rows += part.len();
        if rows > MAX_ROWS {
            let message =
                format!("`{}` has more than {} rows; filter it", ShaderData::TABLE, units::count(MAX_ROWS as u64));
            return Err(context.error(ErrorKind::Limit, message));
        }
        parts.push((recording.file, part));
        context.monitor().advance(1);
    }
    let table = file_names::join_parts::<ShaderData>(context, parts)?;
    Ok(notes::say_why_empty(&selection, table, "values from `s_ttracedata`"))
}

fn values<'a>(
    pass: SecondPass<'a>,
    recording: &'a Recording,
    stream: &'a [u8],
    selection: &'a Selection,
) -> impl Iterator<Item = ShaderData> {
    let mut edges = recording.trace.edges.iter_from(0).peekable();
    // The cohort of the last wave in each slot, unless its end was lost. A value can trail its wave's end.
    let mut cohorts = HashMap::new();
    pass.tokens(recording, stream).filter_map(move |token| {
        let TokenKind::ShaderData { place, value, .. } = token.kind else { return None };
        while let Some((_, edge)) = edges.next_if(|&(cycles, _)| cycles < Cycles(token.cycles)) {
            cohorts.insert(edge.place(), (edge.change() != SlotChange::CUT).then_some(edge.cohort()));
        }
        let cohort = cohorts.get(&place).copied().flatten();
        let time = recording.clock.time(Cycles(token.cycles));
        let event = cohort.and_then(|cohort| recording.owners[cohort]);
        let is_kept = selection.keeps(event) && selection.window.touches(Span::instant(time));
        is_kept.then(|| ShaderData {
            event: event.map(EventNumber::get),
            stage: cohort.and_then(|cohort| recording.trace.cohorts[cohort].launcher.stage()),
            engine: recording.engine,
            array: place.array(),
            unit: place.unit(),
            simd: place.simd(),
            slot: place.slot(),
            time_ns: selection.ns(time),
            time_cycles: token.cycles,
            value: value.into(),
        })
    })
}
