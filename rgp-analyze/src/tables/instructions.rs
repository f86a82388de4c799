//! The table `instructions`.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::code::pipes::Pipe;
use rgp_format::isa::Category;

use super::listings::SelectedListings;
use crate::code::disassembly::{Labeller, Labels};
use crate::code::function::{Functions, InstructionId};
use crate::code::liveness::live_vgprs;
use crate::code::loops::LoopNest;
use crate::columns::{Row, Table, table};
use crate::context::Context;
use crate::diagnostics::Diagnostics;
use crate::error::Error;
use crate::parallel;
use crate::query::Query;
use crate::selection::Selection;
use crate::timeline::event::TimelineEvent;
use crate::timing::sinks::coverage;
use crate::timing::sinks::life_page::WaitProfile;
use crate::timing::sinks::listing::{Listing, TimingDetail};
use crate::timing::sinks::lives::Lives;
use crate::timing::sinks::sums::InstructionTimes;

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
        offset: u32 [Address],
        /// The disassembly, as LLVM prints it.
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
        target: Option<u32> [Address],
        /// For a wait, the offsets and mnemonics of the instructions that it waited for, such as
        /// `0x1c global_load_b32, 0x24 global_load_b32`. It names at most 16, and always `awaited`.
        waits_for: Option<Arc<str>>,
        /// The function that the shader called; null in the shader's own code.
        function: Option<Arc<str>>,
        /// The source file, if the code object has line tables.
        file: Option<Arc<str>>,
        /// The line in that file.
        line: Option<u32>,
        /// Its part of the waves' lives, with the gap before it. These add up to the lives of the waves that were followed
        /// from their first instruction to their end, on which the columns from here on rest; null without such a wave.
        attributed_cycles: Option<u64> [Cycles],
        /// The unit that runs it; null for waits, barriers and the like.
        pipe: Option<Pipe>,
        /// For a memory instruction, the bytes that it asks for in each lane.
        lane_bytes: Option<u32> [Bytes],
        /// The vector registers that are live before it, on the paths that the waves took: a lower bound.
        live_vgprs: Option<u32>,
        /// The `header` of the innermost loop that it lies in.
        loop_header: Option<u32> [Address],
        /// For a wait, the pipe that it waited on for the most clocks.
        waits_on: Option<Pipe>,
        /// For a wait, how many instructions it waited for.
        waits_for_count: Option<u32>,
        /// The offset of the instruction that it awaited for the most clocks.
        awaited: Option<u32> [Address],
        /// That instruction's mnemonic.
        awaited_mnemonic: Option<Arc<str>>,
        /// The function that it lies in; null in the shader's own code.
        awaited_function: Option<Arc<str>>,
        /// The mean clocks from its issue to the start of this wait.
        awaited_lead_cycles: Option<f64> [Cycles],
        /// The mean clocks from its issue to the end of this wait.
        awaited_latency_cycles: Option<f64> [Cycles],
    }
}

/// What an empty table lacks.
pub(super) const ABSENT: &str = "events with waves";
/// Rows that are made into columns together, on one thread.
const BATCH_ROWS: usize = 1 << 13;
/// The instructions that `waits_for` names.
const MAX_NAMED: usize = 16;

/// A wait with an instruction that it required complete.
type Requirement = (InstructionId, InstructionId);

/// Listings whose rows are made together.
#[derive(Default)]
struct ListingBatch<'a> {
    listings: Vec<&'a Listing>,
    rows: usize,
}

fn by_function(times: &[InstructionTimes]) -> impl Iterator<Item = (u32, &[InstructionTimes])> {
    times.chunk_by(|a, b| a.id.function == b.id.function).map(|times| (times[0].id.function, times))
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let listings = SelectedListings::new(context, query, TimingDetail::Instructions)?;
    let table = table_of(listings.iter(), listings.functions);
    context.check_interrupt()?;
    Ok(point_to_code(listings.annotate(table, ABSENT), &listings.selection))
}

pub(super) fn table_of<'a>(listings: impl Iterator<Item = &'a Listing>, functions: Functions) -> Table {
    let mut labeller = Labeller::new(functions);
    let mut batches = Vec::new();
    let mut batch = ListingBatch::default();
    for listing in listings {
        for (function, times) in by_function(&listing.times) {
            labeller.want(function, listing.wave_size, times.iter().map(|times| times.id.row));
        }
        if batch.rows >= BATCH_ROWS {
            batches.push(std::mem::take(&mut batch));
        }
        batch.rows += listing.times.len();
        batch.listings.push(listing);
    }
    if batch.rows > 0 {
        batches.push(batch);
    }
    let labels = labeller.finish();
    let arrays = parallel::map(batches, true, |batch| {
        let mut maker = InstructionRows { functions, labels: &labels, wait_texts: HashMap::new() };
        let rows = batch.listings.iter().flat_map(|listing| maker.rows(listing));
        Instruction::arrays(CountedRows { rows, left: batch.rows })
    });
    Table::from_arrays(Instruction::TABLE, Instruction::COLUMNS.into(), arrays)
}

/// Where nothing was timed, the instructions themselves can still be listed.
pub(super) fn point_to_code(table: Table, selection: &Selection) -> Table {
    let timeline = selection.timeline;
    let has_code = |event: &TimelineEvent| event.stages.iter().any(|run| timeline.locate(event, run.stage).is_some());
    if table.is_empty() && selection.events().any(|(_, event)| has_code(event)) {
        table.with_note("`code` lists the instructions without their times, and takes the same filters")
    } else {
        table
    }
}

/// An iterator whose length is known beforehand, so that its columns need not grow.
struct CountedRows<I> {
    rows: I,
    left: usize,
}

impl<I: Iterator> Iterator for CountedRows<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.left = self.left.saturating_sub(1);
        self.rows.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, first: B, f: F) -> B {
        self.rows.fold(first, f)
    }
}

/// What the whole waves of a listing say of its instructions.
struct LifeColumns<'a> {
    lives: &'a Lives,
    nest: LoopNest,
    /// For each of the lives' instructions.
    live_vgprs: Option<Vec<u32>>,
    /// The instruction after the one that was last found. Rows mostly ask in order.
    next: usize,
}

impl<'a> LifeColumns<'a> {
    fn new(lives: &'a Lives, functions: Functions, wave_size: u8) -> Self {
        let graph = lives.flow_graph(functions);
        let live_vgprs = live_vgprs(&graph, &lives.ids(), functions, wave_size);
        Self { lives, nest: LoopNest::of(&graph), live_vgprs, next: 0 }
    }

    /// Its index among the lives' instructions; `None` if no whole wave ran it.
    fn find(&mut self, id: InstructionId) -> Option<usize> {
        let instructions = &self.lives.instructions;
        let index = match instructions.get(self.next) {
            Some(next) if next.id == id => self.next,
            _ => instructions.binary_search_by_key(&id, |charged| charged.id).ok()?,
        };
        self.next = index + 1;
        Some(index)
    }

    fn loop_header(&self, index: usize) -> Option<InstructionId> {
        Some(self.lives.instructions[self.nest.loops[self.nest.innermost[index]?].header].id)
    }
}

/// The words for one wait.
#[derive(Clone)]
struct WaitText {
    waits_for: Arc<str>,
    count: u32,
    awaited_mnemonic: Option<Arc<str>>,
}

/// Makes the rows of `instructions`.
struct InstructionRows<'a> {
    functions: Functions<'a>,
    labels: &'a Labels,
    /// By what a wait required and awaited, which recurs from event to event.
    wait_texts: HashMap<(&'a [Requirement], Option<InstructionId>), WaitText>,
}

impl<'a> InstructionRows<'a> {
    fn rows(&mut self, listing: &'a Listing) -> impl Iterator<Item = Instruction> + use<'a> {
        let Self { functions, labels, .. } = *self;
        let key = listing.key;
        let mut waits = self.waits(listing);
        let mut life = listing.lives.as_deref().map(|lives| LifeColumns::new(lives, functions, listing.wave_size));
        let with_code = by_function(&listing.times).flat_map(move |(number, times)| {
            let function = functions.get(number);
            let workloads = functions.workloads(number, listing.wave_size);
            let labels = labels.of(number, listing.wave_size);
            times.iter().filter_map(move |times| {
                let row = times.id.row as usize;
                Some((times, &function.rows[row], function.facts[row], workloads[row], labels[row].as_ref()?))
            })
        });
        with_code.map(move |(times, row, facts, workload, label)| {
            let index = life.as_mut().and_then(|life| life.find(times.id));
            let found = life.as_ref().zip(index);
            let wait = waits.pop_if(|(id, ..)| *id == times.id);
            let profile = wait.as_ref().and_then(|&(_, profile, _)| profile);
            let awaited = profile.and_then(|profile| profile.awaited);
            let text = wait.map(|(.., text)| text);
            let is_branch = row.instruction.category == Category::Branch;
            Instruction {
                event: key.event,
                shader: key.shader,
                stage: key.stage,
                offset: row.offset,
                text: label.text.clone(),
                category: row.instruction.category,
                hits: times.intervals.count,
                latency_cycles: times.latency,
                stall_cycles: times.stall,
                idle_cycles: times.idle,
                interval_cycles: times.intervals.sum,
                p50_cycles: times.intervals.p50,
                p95_cycles: times.intervals.p95,
                max_cycles: times.intervals.max,
                waves: listing.waves,
                taken: is_branch.then(|| times.taken as f64 / times.intervals.count as f64),
                target: row.target_offset(),
                function: (times.id.function != key.shader).then(|| label.function.clone()),
                file: label.source.as_ref().map(|place| place.file.clone()),
                line: label.source.as_ref().map(|place| place.line),
                attributed_cycles: life
                    .as_ref()
                    .map(|life| index.map_or(0, |index| life.lives.instructions[index].cycles)),
                pipe: facts.class.pipe(),
                lane_bytes: (workload.lane_bytes > 0).then_some(workload.lane_bytes),
                live_vgprs: found.and_then(|(life, index)| Some(life.live_vgprs.as_ref()?[index])),
                loop_header: found.and_then(|(life, index)| life.loop_header(index)).map(|id| functions.row(id).offset),
                waits_on: profile.and_then(|profile| profile.on),
                waits_for_count: text.as_ref().map(|text| text.count),
                awaited: awaited.map(|awaited| functions.row(awaited.id).offset),
                awaited_mnemonic: text.as_ref().and_then(|text| text.awaited_mnemonic.clone()),
                awaited_function: awaited
                    .and_then(|awaited| super::listings::called_function(functions, key.shader, awaited.id)),
                awaited_lead_cycles: awaited.map(|awaited| awaited.mean_lead),
                awaited_latency_cycles: awaited.map(|awaited| awaited.mean_latency),
                waits_for: text.map(|text| text.waits_for),
            }
        })
    }

    /// The waits that required something, in the reverse order of the rows.
    fn waits(&mut self, listing: &'a Listing) -> Vec<(InstructionId, Option<WaitProfile>, WaitText)> {
        let profiles = listing.lives.as_ref().map_or(&[][..], |lives| &lives.waits);
        let mut waits = Vec::new();
        for required in listing.required.chunk_by(|a, b| a.0 == b.0) {
            let id = required[0].0;
            let profile = profiles.binary_search_by_key(&id, |profile| profile.id).ok().map(|index| profiles[index]);
            let awaited = profile.and_then(|profile| profile.awaited).map(|awaited| awaited.id);
            let text = self
                .wait_texts
                .entry((required, awaited))
                .or_insert_with(|| describe(self.functions, required, awaited));
            waits.push((id, profile, text.clone()));
        }
        waits.sort_by_key(|&(id, ..)| std::cmp::Reverse((id.function != listing.key.shader, id)));
        waits
    }
}

/// `required` is all that one wait did.
fn describe(functions: Functions, required: &[Requirement], awaited: Option<InstructionId>) -> WaitText {
    let wait = required[0].0;
    let mut named: Vec<_> = required.iter().take(MAX_NAMED).map(|&(_, cause)| cause).collect();
    if let Some(awaited) = awaited.filter(|awaited| !named.contains(awaited)) {
        named.pop();
        named.push(awaited);
    }
    let name = |cause: InstructionId| {
        let row = functions.row(cause);
        if cause.function == wait.function {
            format!("{:#x} {}", row.offset, row.instruction)
        } else {
            format!("{}+{:#x} {}", functions.shader(cause.function).symbol(), row.offset, row.instruction)
        }
    };
    let mut words: Vec<_> = named.into_iter().map(name).collect();
    if required.len() > MAX_NAMED {
        words.push(format!("and {} more", required.len() - MAX_NAMED));
    }
    WaitText {
        waits_for: words.join(", ").into(),
        count: required.len() as u32,
        awaited_mnemonic: awaited.map(|id| functions.row(id).instruction.to_string().into()),
    }
}

/// Adds what the `diagnostics` table should say about these tables.
pub(crate) fn diagnose(context: &Context, diagnostics: &mut Diagnostics) -> Result<(), Error> {
    let listings = SelectedListings::new(context, &Query::default(), TimingDetail::Coverage)?;
    coverage::diagnose(&listings.timing.stages, diagnostics);
    Ok(())
}
