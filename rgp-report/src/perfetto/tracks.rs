//! Which tracks a trace has, and what is on them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rgp_analyze::tables::{EventKind, Region, Submit};
use rgp_analyze::{Capture, Table, Value};

use super::PerfettoError;
use super::arguments::{Arguments, argument, slice};
use super::lanes::Extent;
use super::writer::{Track, Writer};
use crate::counters::Series;
use crate::occupancy::Steps;
use crate::source::short_name;
use crate::titles;

type Written = Result<(), PerfettoError>;

pub(super) struct Tracks<'a> {
    pub(super) capture: &'a Capture,
    pub(super) writer: Writer<'a>,
    pub(super) root: Track,
}

/// The slices of one track, each with its row in a table.
#[derive(Default)]
struct Slices {
    extents: Vec<Extent>,
    rows: Vec<usize>,
}

impl Slices {
    /// Without an end it is an instant, and without a start it is left out.
    fn push(&mut self, row: usize, start: Option<i64>, end: Option<i64>, parent: Option<usize>) {
        if let Some(start) = start {
            self.extents.push(Extent { start, end: end.unwrap_or(start).max(start), parent });
            self.rows.push(row);
        }
    }
}

#[derive(Default)]
struct Queue {
    regions: Slices,
    /// The regions around the last one, and that one.
    open: Vec<usize>,
    work: Slices,
    barriers: Slices,
}

impl Queue {
    fn push_region(&mut self, row: usize, region: &Region) {
        self.open.truncate(region.depth as usize);
        let parent = self.open.last().copied();
        self.open.extend(region.start_ns.map(|_| self.regions.rows.len()));
        self.regions.push(row, region.start_ns, region.end_ns, parent);
    }
}

impl Tracks<'_> {
    /// One slice over all work, with the summary and the warnings as its arguments.
    pub(super) fn summary(&mut self, span: Range<i64>) -> Written {
        let mut arguments = Arguments::new(&self.capture.summary()?.into_table())?.of(0);
        let warnings = self.capture.warnings()?;
        arguments.extend(warnings.iter().filter_map(|one| argument(&one.code, Value::Text(&one.message))));
        let extent = Extent { start: span.start, end: span.end, parent: None };
        let describe = |_| slice("capture", short_name(self.capture.name(), 1), arguments.clone());
        Ok(self.writer.slices(self.root, "Capture", &[extent], describe)?)
    }

    /// For each of the API's queues: when the CPU made its calls, and when the GPU ran them.
    pub(super) fn submits(&mut self) -> Written {
        let table = self.capture.submits()?;
        let (submits, arguments) = (table.to_vec(), Arguments::new(&table)?);
        let mut queues: BTreeMap<&str, [Slices; 2]> = BTreeMap::new();
        for (row, submit) in submits.iter().enumerate() {
            let [calls, runs] = queues.entry(submit.queue.as_deref().unwrap_or("unknown")).or_default();
            calls.push(row, submit.cpu_ns, None, None);
            runs.push(row, submit.start_ns, submit.end_ns, None);
        }
        let name = |submit: &Submit| submit.kind.map_or("queue event", |kind| kind.name());
        for (queue, both) in &queues {
            for (side, slices) in ["CPU calls", "Submissions"].into_iter().zip(both) {
                self.writer.slices(self.root, &format!("{side}: {queue}"), &slices.extents, |index| {
                    let row = slices.rows[index];
                    slice("submit", name(&submits[row]), arguments.of(row))
                })?;
            }
        }
        Ok(())
    }

    /// For each hardware queue: its regions, its draws and dispatches, and its barriers.
    pub(super) fn queues(&mut self) -> Written {
        let capture = self.capture;
        let (events, regions, titles) = (capture.events()?, capture.regions()?, titles::of_events(capture)?);
        let (event_rows, region_rows) = (events.to_vec(), regions.to_vec());
        let mut queues: BTreeMap<Option<&Arc<str>>, Queue> = BTreeMap::new();
        for (row, region) in region_rows.iter().enumerate() {
            queues.entry(Some(&region.queue)).or_default().push_region(row, region);
        }
        for (row, event) in event_rows.iter().enumerate() {
            let queue = queues.entry(event.queue.as_ref()).or_default();
            let slices = if event.kind == Some(EventKind::Barrier) { &mut queue.barriers } else { &mut queue.work };
            slices.push(row, event.start_ns, event.end_ns, None);
        }

        // An event's arguments come from the table of its kind, which says more than `events`.
        let tables: [Table; 4] = [
            events.into_table(),
            capture.dispatches()?.into_table(),
            capture.draws()?.into_table(),
            capture.barriers()?.into_table(),
        ];
        let arguments = tables.iter().map(Arguments::new).collect::<Result<Vec<_>, _>>()?;
        let mut sources = vec![(0, 0); event_rows.len()];
        for (source, table) in tables.iter().enumerate() {
            for (row, event) in table.values("event")?.filter_map(Value::as_f64).enumerate() {
                sources[event as usize] = (source, row);
            }
        }

        let of_regions = Arguments::new(&regions)?;
        for (name, queue) in &queues {
            let name = name.map_or("Queue".into(), |name| format!("Queue: {name}"));
            let group = self.writer.track(Some(self.root), &name)?;
            self.writer.slices(group, "Regions", &queue.regions.extents, |index| {
                let row = queue.regions.rows[index];
                slice("region", &region_rows[row].name, of_regions.of(row))
            })?;
            for (name, slices) in [("Events", &queue.work), ("Barriers", &queue.barriers)] {
                self.writer.slices(group, name, &slices.extents, |index| {
                    let event = slices.rows[index];
                    let (kind, (source, row)) = (event_rows[event].kind, sources[event]);
                    slice(kind.map_or("event", |kind| kind.name()), &titles[event], arguments[source].of(row))
                })?;
            }
        }
        Ok(())
    }

    /// The occupancy of all stages and of each; in waves where the capture does not say how many fit.
    pub(super) fn occupancy(&mut self, steps: &Steps, wave_slots: Option<u64>) -> Written {
        if steps.stages.is_empty() {
            return Ok(());
        }
        let group = self.writer.track(Some(self.root), "Occupancy")?;
        let slots = wave_slots.filter(|&slots| slots > 0);
        let (unit, scale) = slots.map_or(("waves", 1.0), |slots| ("%", 100.0 / slots as f64));
        let total: Vec<f64> =
            (0..steps.edges.len() - 1).map(|step| steps.stages.values().map(|waves| waves[step]).sum()).collect();
        let stages = steps.stages.iter().map(|(stage, waves)| (stage.map_or("unknown", |stage| stage.name()), waves));
        for (name, waves) in [("all stages", &total)].into_iter().chain(stages) {
            let values = waves.iter().map(|waves| waves * scale).chain([0.0]);
            self.writer.counter(group, (name, unit), steps.edges.iter().copied().zip(values))?;
        }
        Ok(())
    }

    pub(super) fn counters(&mut self, all: &[Series]) -> Written {
        if all.is_empty() {
            return Ok(());
        }
        let group = self.writer.track(Some(self.root), "Counters")?;
        for series in all {
            // A counter track cannot say "unknown", so it holds its last value there.
            let known = series.edges.iter().zip(&series.values).filter_map(|(&time, &value)| Some((time, value?)));
            self.writer.counter(group, (&series.name, &series.unit), known)?;
        }
        Ok(())
    }

    /// Each wave on a track for its SIMD. One whose end the trace does not show is an instant.
    pub(super) fn waves(&mut self) -> Written {
        let mut units: BTreeMap<_, BTreeMap<u8, (Slices, Vec<_>)>> = BTreeMap::new();
        for wave in self.capture.waves()? {
            let simds = units.entry((wave.engine, wave.array, wave.unit)).or_default();
            let (slices, details) = simds.entry(wave.simd).or_default();
            slices.push(details.len(), wave.start_ns, wave.end_ns, None);
            details.push((wave.stage, wave.event, wave.slot));
        }
        if units.is_empty() {
            return Ok(());
        }
        let group = self.writer.track(Some(self.root), "Waves")?;
        for ((engine, array, unit), simds) in units {
            let unit = self.writer.track(Some(group), &format!("Engine {engine}, array {array}, unit {unit}"))?;
            for (simd, (slices, details)) in simds {
                self.writer.slices(unit, &format!("SIMD {simd}"), &slices.extents, |index| {
                    let (stage, event, slot) = details[slices.rows[index]];
                    let event = event.and_then(|event| argument("event", Value::Int(event.into())));
                    let arguments = event.into_iter().chain(argument("slot", Value::Int(slot.into())));
                    slice("wave", stage.map_or("wave", |stage| stage.name()), arguments.collect())
                })?;
            }
        }
        Ok(())
    }
}
