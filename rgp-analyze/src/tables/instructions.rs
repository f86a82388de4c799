//! The table `instructions`.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::isa::Category;

use super::notes;
use crate::code::disassembly::{Labeller, Labels};
use crate::code::function::{Functions, InstructionId};
use crate::columns::{Row, Table, table};
use crate::context::Context;
use crate::diagnostics::Diagnostics;
use crate::error::Error;
use crate::parallel;
use crate::query::{Query, TableOption, Takes};
use crate::selection::Selection;
use crate::timing::plan::Plan;
use crate::timing::sinks::coverage;
use crate::timing::sinks::listing::{Listing, Timing, timing};
use crate::timing::sinks::sums::Line;

table! {
    /// The time that the traced waves spent on each instruction that they ran. By event, stage and offset, with the
    /// functions that a shader calls after its own code.
    Instruction in "instructions" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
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
        /// Executions by the traced waves.
        hits: u64,
        /// The sum of the clocks that it stalled and took to issue, or that a wait lasted: rocprofv3's latency.
        latency_cycles: u64 [Cycles],
        /// The part of the latency in which it was ready but held back, or waited.
        stall_cycles: u64 [Cycles],
        /// The sum of the clocks between the end of the instruction before and its start.
        idle_cycles: u64 [Cycles],
        /// The sum of the clocks from its issue to the wave's next: what RGP calls latency.
        interval_cycles: u64 [Cycles],
        /// The median of those intervals.
        p50_cycles: u64 [Cycles],
        /// Their 95th percentile.
        p95_cycles: u64 [Cycles],
        /// The longest.
        max_cycles: u64 [Cycles],
        /// The traced waves of this event and stage: the sample that its rows rest on.
        waves: u64,
        /// For a branch, the share of its hits that took it.
        taken: Option<f64> [Share],
        /// For a branch, the offset that it leads to.
        target: Option<u32>,
        /// For a wait, the offsets and mnemonics of the instructions that it waited for, such as
        /// `0x1c global_load_b32, 0x24 global_load_b32`.
        waits_for: Option<Arc<str>>,
        /// The function that the shader called; null in the shader's own code.
        function: Option<Arc<str>>,
        /// The source file, if the code object has line tables.
        file: Option<Arc<str>>,
        /// The line in that file.
        line: Option<u32>,
    }
}

pub(super) const BY: &[TableOption] = &[TableOption::new(
    "by",
    Takes::Choice(&["event", "shader"]),
    "`shader` merges the events that ran a shader; the default is `event`",
)];

/// Rows that are made into columns together, on one thread.
const BATCH: usize = 1 << 14;
/// The causes of a wait that are named.
const MAX_CAUSES: usize = 16;

pub(super) fn is_by_shader(query: &Query) -> bool {
    query.option("by") == Some("shader")
}

pub(super) fn selected<'a>(timing: &'a Timing, selection: &Selection) -> Vec<&'a Listing> {
    timing.listings.iter().filter(|listing| listing.key.event.is_none_or(|event| selection.keeps(event))).collect()
}

fn by_function(lines: &[Line]) -> impl Iterator<Item = (u32, &[Line])> {
    lines.chunk_by(|a, b| a.spot.function == b.spot.function).map(|lines| (lines[0].spot.function, lines))
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let source = context.second_pass()?;
    let selection = context.select(query)?;
    let mut labeller = Labeller::new(source.functions, &source.cache.texts);
    let prepare = |plan: &Plan| {
        if source.is_large() {
            for sample in plan.samples.iter().filter(|sample| sample.starts > 0) {
                if let Some(entry) = sample.entry {
                    labeller.prepare(entry.shader as u32, sample.wave_size);
                }
            }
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
        let mut maker = RowMaker { functions: source.functions, labels: &labels, causes: HashMap::new() };
        let rows = listings.iter().flat_map(|listing| maker.rows(listing));
        Instruction::arrays(Counted(rows, count))
    });
    context.check_interrupt()?;
    let table = Table::from_arrays(Instruction::TABLE, Instruction::COLUMNS.into(), arrays);
    Ok(notes::say_if_operands_are_missing(notes::say_what_is_untimed(&selection, table, &timing), &labels))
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
    functions: Functions<'a>,
    labels: &'a Labels,
    /// The text for each wait with its causes, which recur from event to event.
    causes: HashMap<&'a [(InstructionId, InstructionId)], Arc<str>>,
}

impl<'a> RowMaker<'a> {
    fn rows(&mut self, listing: &'a Listing) -> impl Iterator<Item = Instruction> + use<'a> {
        let (functions, labels, key) = (self.functions, self.labels, listing.key);
        let waits = listing.waited.chunk_by(|a, b| a.0 == b.0);
        let mut waits: Vec<_> = waits.map(|pairs| (pairs[0].0, self.describe(pairs))).collect();
        // In the order of the lines, from the back.
        waits.sort_by_key(|(spot, _)| std::cmp::Reverse((spot.function != key.shader, *spot)));
        let lines = by_function(&listing.lines).flat_map(move |(function, lines)| {
            let (rows, labels) = (&functions.get(function).rows, labels.of(function, listing.wave_size));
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

    fn describe(&mut self, pairs: &'a [(InstructionId, InstructionId)]) -> Arc<str> {
        let functions = self.functions;
        let name = |&(wait, cause): &(InstructionId, InstructionId)| {
            let row = functions.row(cause);
            match cause.function == wait.function {
                true => format!("{:#x} {}", row.offset, row.instruction),
                false => {
                    format!("{}+{:#x} {}", functions.function(cause.function).symbol(), row.offset, row.instruction)
                }
            }
        };
        let text = || {
            let more = (pairs.len() > MAX_CAUSES).then(|| format!("and {} more", pairs.len() - MAX_CAUSES));
            pairs.iter().take(MAX_CAUSES).map(name).chain(more).collect::<Vec<_>>().join(", ").into()
        };
        self.causes.entry(pairs).or_insert_with(text).clone()
    }
}

/// Adds what the `diagnostics` table should say about these tables.
pub(crate) fn diagnose(context: &Context, diagnostics: &mut Diagnostics) -> Result<(), Error> {
    let source = context.second_pass()?;
    let everything = context.select(&Query::default())?;
    // Either grouping counts the same waves, and that by shader needs less memory.
    let by_shader = source.cache.whole[0].get().is_none();
    coverage::diagnose(&timing(source, &everything, by_shader, |_| {})?.samples, diagnostics);
    Ok(())
}
