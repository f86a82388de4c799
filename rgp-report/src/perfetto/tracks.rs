//! Which tracks a trace has, and what is on them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rgp_analyze::tables::{Barrier, Dispatch, Draw, Event, EventKind, Region, RenderPass, Submit, Summary};
use rgp_analyze::{Capture, Value};

use super::PerfettoError;
use super::arguments::{SliceArguments, argument, slice};
use super::lanes::SliceExtent;
use super::writer::{TraceWriter, TrackId};
use crate::counters::CounterTrack;
use crate::source::{TableSource, end_of_path};
use crate::stacked::StackedSeries;
use crate::{times, titles};

pub(super) struct TrackBuilder<'a> {
    pub(super) capture: &'a Capture,
    pub(super) writer: TraceWriter<'a>,
    pub(super) root: TrackId,
}

/// The slices of one track, each with its row in a table.
#[derive(Default)]
pub(super) struct TrackSlices {
    pub(super) extents: Vec<SliceExtent>,
    pub(super) rows: Vec<usize>,
}

impl TrackSlices {
    /// Gives the slice's index. A row without a time is left out.
    pub(super) fn push(&mut self, row: usize, span: Option<Range<i64>>, parent: Option<usize>) -> Option<usize> {
        let Range { start, end } = span?;
        self.extents.push(SliceExtent { start, end, parent });
        self.rows.push(row);
        Some(self.rows.len() - 1)
    }
}

/// The tracks of a hardware queue.
#[derive(Default)]
struct QueueSlices {
    regions: TrackSlices,
    /// The regions around the last one, and that one.
    open: Vec<usize>,
    work: TrackSlices,
    barriers: TrackSlices,
}

/// The tracks of one of the API's queues.
#[derive(Default)]
struct SubmitSlices {
    calls: TrackSlices,
    runs: TrackSlices,
}

impl TrackBuilder<'_> {
    /// One slice over all work, with the summary and the warnings as its arguments.
    pub(super) fn summary(&mut self, span: Range<i64>) -> Result<(), PerfettoError> {
        let mut arguments = SliceArguments::new(&self.capture.timed::<Summary>()?)?.of(0);
        let warnings = self.capture.warnings()?;
        arguments.extend(warnings.iter().filter_map(|one| argument(&one.code, Value::Text(&one.message))));
        let extent = SliceExtent { start: span.start, end: span.end, parent: None };
        let describe = |_| slice("capture", end_of_path(self.capture.name(), 1), arguments.clone());
        Ok(self.writer.slices(self.root, "Capture", &[extent], describe)?)
    }

    /// For each of the API's queues: when the CPU made its calls, and when the GPU ran them.
    pub(super) fn submits(&mut self) -> Result<(), PerfettoError> {
        let table = self.capture.submits()?;
        let submits = table.to_vec();
        let mut queues: BTreeMap<&str, SubmitSlices> = BTreeMap::new();
        for (row, (submit, span)) in submits.iter().zip(times::spans(&table)?).enumerate() {
            let queue = queues.entry(submit.queue.as_deref().unwrap_or("unknown")).or_default();
            queue.calls.push(row, submit.cpu_ns.map(|time| time..time), None);
            queue.runs.push(row, span, None);
        }
        let arguments = SliceArguments::new(&table)?;
        let name = |submit: &Submit| submit.kind.map_or("queue event", |kind| kind.name());
        for (queue, SubmitSlices { calls, runs }) in &queues {
            for (side, slices) in [("CPU calls", calls), ("Submissions", runs)] {
                self.writer.slices(self.root, &format!("{side}: {queue}"), &slices.extents, |index| {
                    let row = slices.rows[index];
                    slice("submit", name(&submits[row]), arguments.of(row))
                })?;
            }
        }
        Ok(())
    }

    /// For each hardware queue: its regions, its draws and dispatches, and its barriers.
    pub(super) fn queues(&mut self) -> Result<(), PerfettoError> {
        let capture = self.capture;
        let events = capture.events()?.to_vec();
        let regions = capture.regions()?.to_vec();
        let event_table = capture.timed::<Event>()?;
        let region_table = capture.timed::<Region>()?;

        let mut queues: BTreeMap<Option<&Arc<str>>, QueueSlices> = BTreeMap::new();
        for (row, (region, span)) in regions.iter().zip(times::spans(&region_table)?).enumerate() {
            let queue = queues.entry(Some(&region.queue)).or_default();
            queue.open.truncate(region.depth as usize);
            if let Some(index) = queue.regions.push(row, span, queue.open.last().copied()) {
                queue.open.push(index);
            }
        }
        for (row, (event, span)) in events.iter().zip(times::spans(&event_table)?).enumerate() {
            let queue = queues.entry(event.queue.as_ref()).or_default();
            let slices = if event.kind == Some(EventKind::Barrier) { &mut queue.barriers } else { &mut queue.work };
            slices.push(row, span, None);
        }

        // An event's arguments come from the table of its kind, which says more than `events`.
        let tables = [event_table, capture.timed::<Dispatch>()?, capture.timed::<Draw>()?, capture.timed::<Barrier>()?];
        let of_tables = tables.iter().map(SliceArguments::new).collect::<Result<Vec<_>, _>>()?;
        let mut of_events = vec![(&of_tables[0], 0); events.len()];
        for (table, arguments) in tables.iter().zip(&of_tables) {
            for (row, event) in times::integers(table, "event")?.into_iter().flatten().enumerate() {
                of_events[event as usize] = (arguments, row);
            }
        }

        let of_regions = SliceArguments::new(&region_table)?;
        let titles = titles::of_events(capture)?;
        for (name, queue) in &queues {
            let name = name.map_or("Queue".into(), |name| format!("Queue: {name}"));
            let group = self.writer.track(Some(self.root), &name)?;
            self.writer.slices(group, "Regions", &queue.regions.extents, |index| {
                let row = queue.regions.rows[index];
                slice("region", &regions[row].name, of_regions.of(row))
            })?;
            for (name, slices) in [("Events", &queue.work), ("Barriers", &queue.barriers)] {
                self.writer.slices(group, name, &slices.extents, |index| {
                    let event = slices.rows[index];
                    let (arguments, row) = of_events[event];
                    let kind = events[event].kind.map_or("event", |kind| kind.name());
                    slice(kind, &titles[event].text, arguments.of(row))
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn passes(&mut self) -> Result<(), PerfettoError> {
        let table = self.capture.timed::<RenderPass>()?;
        let mut slices = TrackSlices::default();
        for (row, span) in times::spans(&table)?.into_iter().enumerate() {
            slices.push(row, span, None);
        }
        let arguments = SliceArguments::new(&table)?;
        Ok(self.writer.slices(self.root, "Passes", &slices.extents, |index| {
            let pass = slices.rows[index];
            slice("pass", &format!("Pass {pass}"), arguments.of(pass))
        })?)
    }

    /// The occupancy of all stages and of each; in waves where the capture does not say how many fit.
    pub(super) fn occupancy(&mut self, waves: &StackedSeries, wave_slots: Option<u64>) -> Result<(), PerfettoError> {
        if waves.layers.is_empty() {
            return Ok(());
        }
        let group = self.writer.track(Some(self.root), "Occupancy")?;
        let (unit, scale) = match wave_slots {
            Some(slots) if slots > 0 => ("%", 100.0 / slots as f64),
            _ => ("waves", 1.0),
        };
        let totals: Vec<f64> = waves.totals().map(|(_, total)| total).collect();
        let stages = waves.layers.iter().map(|layer| (layer.name, &layer.values));
        for (name, values) in [("all stages", &totals)].into_iter().chain(stages) {
            let values = values.iter().map(|waves| waves * scale).chain([0.0]);
            self.writer.counter(group, name, unit, waves.edges.iter().copied().zip(values))?;
        }
        Ok(())
    }

    pub(super) fn counters(&mut self, all: &[CounterTrack]) -> Result<(), PerfettoError> {
        if all.is_empty() {
            return Ok(());
        }
        let group = self.writer.track(Some(self.root), "Counters")?;
        for series in all {
            // A counter track cannot say "unknown", so it holds its last value there.
            let known = series.edges.iter().zip(&series.values).filter_map(|(&time, &value)| Some((time, value?)));
            self.writer.counter(group, &series.name, &series.unit, known)?;
        }
        Ok(())
    }
}
