//! The tables `instructions` and `mix`.

use std::collections::HashMap;
use std::sync::Arc;

use super::census::annotate;
use super::labels::{Labeller, Labels};
use super::plan::Plan;
use super::reader::Source;
use super::routine::{Routines, Spot};
use super::rows::{Category, Instruction, Mix};
use super::tally::Line;
use super::timing::{Listing, Timing};
use crate::tables::{Selection, ratio};
use crate::{Capture, Error, Query, Row, Table, parallel};

/// Rows that are made into columns together, on one thread.
const BATCH: usize = 1 << 14;
/// The causes of a wait that are named.
const MOST_CAUSES: usize = 16;

/// The timing of at least the selected events. That of the whole capture is kept, since several tables are views of it.
/// `before_walking` is called if there is a walk to wait for.
pub(super) fn timing(
    source: Source,
    selection: &Selection,
    by_shader: bool,
    before_walking: impl FnOnce(&Plan),
) -> Result<Arc<Timing>, Error> {
    let whole = &source.capture.instructions.whole[usize::from(by_shader)];
    if let Some(timing) = whole.get().filter(|_| !(by_shader && selection.is_filtered())) {
        return Ok(timing.clone());
    }
    let plan = source.plan(|event| selection.keeps(event));
    before_walking(&plan);
    let timing = Arc::new(Timing::new(source, &plan, by_shader)?);
    Ok(if selection.is_filtered() { timing } else { whole.get_or_init(|| timing).clone() })
}

fn is_by_shader(query: &Query) -> bool {
    query.option("by") == Some("shader")
}

fn selected<'a>(timing: &'a Timing, selection: &Selection) -> Vec<&'a Listing> {
    timing.listings.iter().filter(|listing| listing.key.event.is_none_or(|event| selection.keeps(event))).collect()
}

fn by_function(lines: &[Line]) -> impl Iterator<Item = (u32, &[Line])> {
    lines.chunk_by(|a, b| a.spot.function == b.spot.function).map(|lines| (lines[0].spot.function, lines))
}

pub(super) fn instructions(capture: &Capture, query: &Query) -> Result<Table, Error> {
    let (source, selection) = (Source::new(capture)?, Selection::new(capture, query)?);
    let mut labeller = Labeller::new(source);
    let prepare = |plan: &Plan| {
        if source.is_large() {
            labeller.prepare(plan);
        }
    };
    let timing = timing(source, &selection, is_by_shader(query), prepare)?;
    let mut batches: Vec<(usize, Vec<&Listing>)> = Vec::new();
    for listing in selected(&timing, &selection) {
        for (function, lines) in by_function(&listing.lines) {
            labeller.want(function, listing.wave_size, lines.iter().map(|line| line.spot.row));
        }
        match batches.last_mut().filter(|(rows, _)| *rows < BATCH) {
            Some((rows, listings)) => (*rows, _) = (*rows + listing.lines.len(), listings.push(listing)),
            None => batches.push((listing.lines.len(), vec![listing])),
        }
    }
    let labels = labeller.finish();
    let arrays = parallel::map(batches, true, |(count, listings)| {
        let mut maker = RowMaker { routines: source.routines, labels: &labels, causes: HashMap::new() };
        let rows = listings.iter().flat_map(|listing| maker.rows(listing));
        Instruction::arrays(Counted(rows, count))
    });
    capture.check_interrupt()?;
    let table = Table::from_arrays(Instruction::TABLE, Instruction::COLUMNS.into(), arrays);
    Ok(labels.annotate(annotate(table, &timing.samples, &selection)))
}

/// An iterator whose length is known beforehand, so that its columns need not grow.
struct Counted<I>(I, usize);

impl<I: Iterator> Iterator for Counted<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.1 = self.1.saturating_sub(1);
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1, Some(self.1))
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, first: B, f: F) -> B {
        self.0.fold(first, f)
    }
}

struct RowMaker<'a> {
    routines: Routines<'a>,
    labels: &'a Labels,
    /// The text for each wait with its causes, which recur from event to event.
    causes: HashMap<&'a [(Spot, Spot)], Arc<str>>,
}

impl<'a> RowMaker<'a> {
    fn rows(&mut self, listing: &'a Listing) -> impl Iterator<Item = Instruction> + use<'a> {
        let (routines, labels, key) = (self.routines, self.labels, listing.key);
        let waits = listing.waited.chunk_by(|a, b| a.0 == b.0);
        let mut waits: Vec<_> = waits.map(|pairs| (pairs[0].0, self.describe(pairs))).collect();
        // In the order of the lines, from the back.
        waits.sort_by_key(|(spot, _)| std::cmp::Reverse((spot.function != key.shader, *spot)));
        let lines = by_function(&listing.lines).flat_map(move |(function, lines)| {
            let (rows, labels) = (&routines.get(function).rows, labels.of(function, listing.wave_size));
            lines.iter().filter_map(move |line| {
                Some((line, &rows[line.spot.row as usize], labels[line.spot.row as usize].as_ref()?))
            })
        });
        lines.map(move |(line, row, label)| Instruction {
            event: key.event,
            shader: key.shader,
            stage: key.stage,
            offset: row.offset,
            text: label.text.clone(),
            category: row.instruction.category,
            hits: line.intervals.count,
            latency_cycles: line.latency,
            stall_cycles: line.stall,
            idle_cycles: line.idle,
            interval_cycles: line.intervals.sum,
            p50_cycles: line.intervals.p50,
            p95_cycles: line.intervals.p95,
            max_cycles: line.intervals.max,
            waves: listing.waves,
            taken: (row.instruction.category == Category::Branch)
                .then(|| line.taken as f64 / line.intervals.count as f64),
            target: row.target_offset(),
            waits_for: waits.pop_if(|(spot, _)| *spot == line.spot).map(|(_, text)| text),
            function: (line.spot.function != key.shader).then(|| label.function.clone()),
            file: label.source.as_ref().map(|(file, _)| file.clone()),
            line: label.source.as_ref().map(|&(_, line)| line),
        })
    }

    fn describe(&mut self, pairs: &'a [(Spot, Spot)]) -> Arc<str> {
        let routines = self.routines;
        let name = |&(wait, cause): &(Spot, Spot)| {
            let row = routines.row(cause);
            match cause.function == wait.function {
                true => format!("{:#x} {}", row.offset, row.instruction),
                false => {
                    format!("{}+{:#x} {}", routines.function(cause.function).symbol(), row.offset, row.instruction)
                }
            }
        };
        let text = || {
            let more = (pairs.len() > MOST_CAUSES).then(|| format!("and {} more", pairs.len() - MOST_CAUSES));
            pairs.iter().take(MOST_CAUSES).map(name).chain(more).collect::<Vec<_>>().join(", ").into()
        };
        self.causes.entry(pairs).or_insert_with(text).clone()
    }
}

pub(super) fn mix(capture: &Capture, query: &Query) -> Result<Table, Error> {
    let (source, selection) = (Source::new(capture)?, Selection::new(capture, query)?);
    let timing = timing(source, &selection, is_by_shader(query), |_| {})?;
    let rows = selected(&timing, &selection).into_iter().flat_map(|listing| {
        let mut sums = [(0, 0u64); Category::ALL.len()];
        for line in &listing.lines {
            let (hits, cycles) = &mut sums[source.routines.row(line.spot).instruction.category as usize];
            (*hits, *cycles) = (*hits + line.intervals.count, cycles.saturating_add(line.intervals.sum));
        }
        let used = Category::ALL.iter().zip(sums).filter(|(_, (hits, _))| *hits > 0);
        used.map(|(&category, (hits, interval_cycles))| Mix {
            event: listing.key.event,
            stage: listing.key.stage,
            shader: listing.key.shader,
            category,
            hits,
            hits_per_wave: ratio(hits, listing.waves.max(1)).unwrap_or_default(),
            interval_cycles,
            waves: listing.waves,
        })
    });
    Ok(annotate(Table::from_rows(rows), &timing.samples, &selection))
}
