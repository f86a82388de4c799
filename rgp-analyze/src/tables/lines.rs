//! The table `lines`.

use std::collections::BTreeMap;
use std::sync::Arc;

use rgp_format::Stage;

use super::listings::SelectedListings;
use crate::code::source_lines::{SourceLocator, SourcePlace, SourceTexts};
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::timing::sinks::listing::TimingDetail;

table! {
    /// The time of the traced waves on each source line. By event, stage, file and line. It needs code with line tables.
    LineTime in "lines" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
        /// The hardware stage.
        stage: Stage,
        /// Its row in `shaders`.
        shader: u32,
        /// The source file as the compiler saw it; for inlined code, the innermost.
        file: Arc<str>,
        /// The line, from 1. An instruction without one counts for that of the executed one before it.
        line: u32,
        /// Its distinct instructions that ran.
        instructions: u64,
        /// Their executions.
        hits: u64,
        /// Their `attributed_cycles`.
        cycles: u64 [Cycles],
        /// The part of the waves' lives that this is.
        share: f64 [Share],
        /// `cycles` over `traced_waves`.
        cycles_per_wave: f64 [Cycles],
        /// The waves that were followed from their first instruction to their end.
        traced_waves: u64,
        /// The text of the line, from the copy that rocprofv3 saved; null without one.
        source: Option<Arc<str>>,
    }
}

#[derive(Default)]
struct LineSums {
    instructions: u64,
    hits: u64,
    cycles: u64,
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let listings = SelectedListings::new(context, query, TimingDetail::Lives)?;
    let mut locator = SourceLocator::new(listings.functions);
    let mut texts = SourceTexts::new(context.profile()?);
    let mut rows = Vec::new();
    let mut without_lines = 0;
    for (listing, lives) in listings.with_lives() {
        let places = locator.places(lives.instructions.iter().map(|charged| charged.id));
        let mut by_place = BTreeMap::<SourcePlace, LineSums>::new();
        for (place, charged) in places.into_iter().zip(&lives.instructions) {
            let Some(place) = place else { continue };
            let sums = by_place.entry(place).or_default();
            sums.instructions += 1;
            sums.hits += charged.hits;
            sums.cycles = sums.cycles.saturating_add(charged.cycles);
        }
        if by_place.is_empty() {
            without_lines += 1;
        }
        rows.extend(by_place.into_iter().map(|(place, sums)| LineTime {
            event: listing.key.event,
            stage: listing.key.stage,
            shader: listing.key.shader,
            source: texts.line(&place),
            file: place.file,
            line: place.line,
            instructions: sums.instructions,
            hits: sums.hits,
            cycles: sums.cycles,
            share: lives.share(sums.cycles),
            cycles_per_wave: lives.per_wave(sums.cycles),
            traced_waves: lives.waves,
        }));
    }
    let mut table = Table::from_rows(rows);
    if without_lines > 0 {
        let stages = crate::units::counted(without_lines, "shader stage");
        table = table
            .with_note(format!("the code of {stages} has no line tables; compile it with -g or -gline-tables-only"));
    }
    Ok(listings.annotate_lives(table, "traced waves"))
}
