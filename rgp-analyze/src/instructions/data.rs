//! The table `shader_data`: what shaders wrote with `s_ttracedata`. Any wave can, traced or not.

use std::collections::HashMap;

use rgp_format::sqtt::TokenKind;

use super::reader::Source;
use super::rows::ShaderData;
use super::timing::MOST_ROWS;
use crate::analysis::{NO_EVENT, Recording};
use crate::span::Span;
use crate::tables::Selection;
use crate::{Capture, Error, ErrorKind, Query, Row, Table, units};

pub(super) fn build(capture: &Capture, query: &Query) -> Result<Table, Error> {
    let (source, selection) = (Source::new(capture)?, Selection::new(capture, query)?);
    let mut recordings: Vec<_> = source.analysis.recordings.iter().collect();
    recordings.sort_by_key(|recording| recording.engine);
    capture.monitor().begin(recordings.len() as u64);
    let values = recordings.into_iter().flat_map(|recording| {
        capture.monitor().advance(1);
        values(source, recording, &selection)
    });
    let table = Table::from_rows(values.take(MOST_ROWS + 1));
    capture.check_interrupt()?;
    if table.len() > MOST_ROWS {
        let message =
            format!("`{}` has more than {} rows; filter it", ShaderData::TABLE, units::count(MOST_ROWS as u64));
        return Err(capture.error(ErrorKind::Limit, message));
    }
    Ok(selection.explain(table, "values from `s_ttracedata`"))
}

fn values<'a>(
    source: Source<'a>,
    recording: &'a Recording,
    selection: &'a Selection,
) -> impl Iterator<Item = ShaderData> {
    let mut edges = recording.trace.edges.iter_from(0).peekable();
    // The cohort of the last wave in each slot, unless its end was lost. A value can trail its wave's end.
    let mut cohorts = HashMap::new();
    source.tokens(recording).filter_map(move |token| {
        let TokenKind::ShaderData { place, value, .. } = token.kind else { return None };
        while let Some((_, edge)) = edges.next_if(|&(cycles, _)| cycles < token.cycles) {
            cohorts.insert(edge.place(), (edge.change() != crate::decode::edges::Change::CUT).then_some(edge.cohort()));
        }
        let (cohort, time) = (cohorts.get(&place).copied().flatten(), recording.clock.ns(token.cycles));
        let event = cohort.map_or(NO_EVENT, |cohort| recording.owners[cohort]);
        let is_kept = selection.keeps(event) && selection.window.touches(Span { start: time, end: time });
        is_kept.then(|| ShaderData {
            event: (event != NO_EVENT).then_some(event),
            stage: cohort.and_then(|cohort| recording.trace.cohorts[cohort].launcher.stage()),
            engine: recording.engine,
            array: place.array(),
            unit: place.unit(),
            simd: place.simd(),
            slot: place.slot(),
            time_ns: Some(time),
            time_cycles: token.cycles,
            value: value.into(),
        })
    })
}
