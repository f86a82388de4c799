use rgp_format::Stage;
use rgp_format::sqtt::Place;

use super::{file_names, notes};
use crate::columns::{Row, Table, table};
use crate::context::Context;
use crate::decode::edges::SlotChange;
use crate::error::Error;
use crate::ids::EventNumber;
use crate::parallel;
use crate::query::Query;
use crate::selection::Selection;
use crate::span::Span;
use crate::time::{Cycles, Ticks};
use crate::timeline::recording::Recording;

table! {
    /// Every wave, by engine and start.
    Wave in "waves" {
        /// Its event; null if it belongs to none.
        event: Option<u32>,
        /// The shader engine.
        engine: u8,
        /// The shader array within the engine.
        array: u8,
        /// The WGP within the array, or the CU before gfx10.
        unit: u8,
        /// The SIMD within the unit.
        simd: u8,
        /// The wave slot within the SIMD.
        slot: u8,
        /// The hardware stage.
        stage: Option<Stage>,
        /// 32 or 64.
        wave_size: u8,
        /// Its threads.
        lanes: u8,
        /// When it started.
        start_ns: Option<i64> [Ns],
        /// When it ended; null if the trace does not show that.
        end_ns: Option<i64> [Ns],
        /// When it started, on its engine's own clock. Engines do not keep step.
        start_cycles: u64 [Cycles],
        /// When it ended, likewise.
        end_cycles: Option<u64> [Cycles],
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let mut recordings: Vec<_> = selection.timeline.recordings.iter().collect();
    recordings.sort_by_key(|recording| recording.engine);
    let is_large = recordings.iter().map(|recording| recording.trace.edges.len()).sum::<usize>() > 100_000;
    let files: Vec<_> = recordings.iter().map(|recording| recording.file).collect();
    let batches = parallel::map(recordings, is_large, |recording| {
        if context.monitor().is_interrupted() {
            return Wave::arrays(std::iter::empty());
        }
        let kept: Vec<_> = recording.owners.iter().map(|&owner| selection.keeps(owner)).collect();
        let waves = waves(recording, &kept, &selection);
        if !selection.is_filtered() {
            return Wave::arrays(waves);
        }
        // Without a clock there are no times, and no window either.
        let span = |wave: &Wave| Span {
            start: wave.start_ns.map_or(Ticks::ZERO, Ticks),
            end: wave.end_ns.map_or(Span::ALWAYS.end, Ticks),
        };
        Wave::arrays(waves.filter(|wave| selection.window.touches(span(wave))))
    });
    context.check_interrupt()?;
    let counts: Vec<_> = batches.iter().map(|arrays| arrays[0].len()).collect();
    let files = files.into_iter().zip(counts).flat_map(|(file, rows)| std::iter::repeat_n(Some(file), rows));
    let table = Table::from_arrays(Wave::TABLE, Wave::COLUMNS.into(), batches);
    file_names::name_files(context, notes::say_why_empty(&selection, table, "waves"), files)
}

/// The waves of the cohorts that are `kept`, in order of their starts.
fn waves(recording: &Recording, kept: &[bool], selection: &Selection) -> impl Iterator<Item = Wave> {
    const UNKNOWN: Cycles = Cycles::MAX;
    let edges = || recording.trace.edges.iter_from(0).filter(|(_, edge)| kept[edge.cohort()]);
    // For each slot, the wave that holds it; a restored wave has no row of its own.
    let mut holders = vec![usize::MAX; Place::COUNT];
    let mut ends = Vec::new();
    edges().for_each(|(cycles, edge)| {
        let holder = std::mem::replace(&mut holders[edge.place().index()], usize::MAX);
        if edge.change().new_wave().is_some() {
            holders[edge.place().index()] = ends.len();
            ends.push(UNKNOWN);
        } else if let Some(end) = ends.get_mut(holder).filter(|_| edge.change() == SlotChange::END) {
            *end = cycles;
        }
    });
    let mut starts = edges().filter_map(|(cycles, edge)| Some((cycles, edge, edge.change().new_wave()?)));
    let mut start_clock = recording.clock.reader();
    let mut end_clock = recording.clock.reader();
    ends.into_iter().map(move |end| {
        let (start, edge, (wave_size, lanes)) = starts.next().expect("`ends` has an entry for each start");
        let place = edge.place();
        let end = (end != UNKNOWN).then_some(end);
        Wave {
            event: recording.owners[edge.cohort()].map(EventNumber::get),
            engine: recording.engine.min(u8::MAX.into()) as u8,
            array: place.array(),
            unit: place.unit(),
            simd: place.simd(),
            slot: place.slot(),
            stage: recording.trace.cohorts[edge.cohort()].launcher.stage(),
            wave_size,
            lanes,
            start_ns: selection.ns(start_clock.time(start)),
            end_ns: selection.ns(end.map(|end| end_clock.time(end))),
            start_cycles: start.0,
            end_cycles: end.map(|end| end.0),
        }
    })
}
