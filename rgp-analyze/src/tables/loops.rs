//! The table `loops`.

use std::sync::Arc;

use rgp_format::Stage;

use super::listings::{SelectedListings, called_function};
use crate::code::function::Functions;
use crate::code::loops::LoopNest;
use crate::code::source_lines::SourceLocator;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::timing::sinks::listing::{Listing, TimingDetail};
use crate::timing::sinks::lives::Lives;

table! {
    /// Each loop that a traced wave repeated. By event, stage and header, with those of called functions last.
    Loop in "loops" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
        /// The hardware stage.
        stage: Stage,
        /// Its row in `shaders`.
        shader: u32,
        /// The offset of the instruction through which it is entered.
        header: u32 [Address],
        /// The loops around it.
        depth: u32,
        /// The header of the innermost of those.
        parent: Option<u32> [Address],
        /// The distinct instructions that ran in it, those of inner loops included.
        instructions: u64,
        /// The hits of its header, over all traced waves.
        iterations: u64,
        /// The times that waves entered it.
        entries: u64,
        /// The `attributed_cycles` of its instructions.
        cycles: u64 [Cycles],
        /// The part of the waves' lives that this is.
        share: f64 [Share],
        /// `cycles` over `iterations`.
        cycles_per_iteration: f64 [Cycles],
        /// `cycles` over `traced_waves`.
        cycles_per_wave: f64 [Cycles],
        /// The waves that were followed from their first instruction to their end.
        traced_waves: u64,
        /// The function that the header lies in; null in the shader's own code.
        function: Option<Arc<str>>,
        /// The header's source file, if the code object has line tables.
        file: Option<Arc<str>>,
        /// Its line in that file.
        line: Option<u32>,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let listings = SelectedListings::new(context, query, TimingDetail::Lives)?;
    let mut locator = SourceLocator::new(listings.functions);
    let rows =
        listings.with_lives().flat_map(|(listing, lives)| rows(listing, lives, listings.functions, &mut locator));
    Ok(listings.annotate_lives(Table::from_rows(rows), "loops that a traced wave repeated"))
}

fn rows(listing: &Listing, lives: &Lives, functions: Functions, locator: &mut SourceLocator) -> Vec<Loop> {
    let nest = LoopNest::of(&lives.flow_graph(functions));
    if nest.loops.is_empty() {
        return Vec::new();
    }
    let sizes = nest.sums(|_| 1);
    let cycles = nest.sums(|node| lives.instructions[node].cycles);
    let places = locator.places(lives.instructions.iter().map(|charged| charged.id));
    let header_of = |number: usize| lives.instructions[nest.loops[number].header];
    let mut numbers: Vec<_> = (0..nest.loops.len()).collect();
    numbers.sort_by_key(|&number| (header_of(number).id.function != listing.key.shader, header_of(number).id));
    let row = |number: usize| {
        let found = nest.loops[number];
        let header = header_of(number);
        let place = places[found.header].as_ref();
        Loop {
            event: listing.key.event,
            stage: listing.key.stage,
            shader: listing.key.shader,
            header: functions.row(header.id).offset,
            depth: found.depth,
            parent: found.parent.map(|parent| functions.row(header_of(parent).id).offset),
            instructions: sizes[number],
            iterations: header.hits,
            entries: header.hits.saturating_sub(found.repeats),
            cycles: cycles[number],
            share: lives.share(cycles[number]),
            cycles_per_iteration: cycles[number] as f64 / header.hits as f64,
            cycles_per_wave: lives.per_wave(cycles[number]),
            traced_waves: lives.waves,
            function: called_function(functions, listing.key.shader, header.id),
            file: place.map(|place| place.file.clone()),
            line: place.map(|place| place.line),
        }
    };
    numbers.into_iter().map(row).collect()
}
