//! The table `mix`.

use rgp_format::Stage;
use rgp_format::isa::Category;

use super::listings::SelectedListings;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::timing::sinks::listing::TimingDetail;

table! {
    /// The instruction mix: what the traced waves ran, by kind of work. By event, stage and category.
    Mix in "mix" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
        /// The hardware stage.
        stage: Stage,
        /// Its row in `shaders`.
        shader: u32,
        /// The kind of work.
        category: Category,
        /// Instructions of this kind that the traced waves ran.
        hits: u64,
        /// `hits` over `waves`.
        hits_per_wave: f64,
        /// The sum of the clocks from their issue to the wave's next.
        interval_cycles: u64 [Cycles],
        /// The traced waves of this event and stage: the sample that its rows rest on.
        waves: u64,
        /// The sum of their `attributed_cycles`; null if no wave was followed from its first instruction to its end.
        attributed_cycles: Option<u64> [Cycles],
    }
}

#[derive(Clone, Copy, Default)]
struct CategorySums {
    hits: u64,
    interval_cycles: u64,
    attributed_cycles: u64,
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let listings = SelectedListings::new(context, query, TimingDetail::Instructions)?;
    let category_of = |id| listings.functions.row(id).instruction.category as usize;
    let rows = listings.iter().flat_map(|listing| {
        let mut by_category = [CategorySums::default(); Category::ALL.len()];
        for times in &listing.times {
            let sums = &mut by_category[category_of(times.id)];
            sums.hits += times.intervals.count;
            sums.interval_cycles = sums.interval_cycles.saturating_add(times.intervals.sum);
        }
        for charged in listing.lives.iter().flat_map(|lives| &lives.instructions) {
            let sums = &mut by_category[category_of(charged.id)];
            sums.attributed_cycles = sums.attributed_cycles.saturating_add(charged.cycles);
        }
        let used = Category::ALL.iter().zip(by_category).filter(|(_, sums)| sums.hits > 0);
        used.map(|(&category, sums)| Mix {
            event: listing.key.event,
            stage: listing.key.stage,
            shader: listing.key.shader,
            category,
            hits: sums.hits,
            hits_per_wave: sums.hits as f64 / listing.waves.max(1) as f64,
            interval_cycles: sums.interval_cycles,
            waves: listing.waves,
            attributed_cycles: listing.lives.as_ref().map(|_| sums.attributed_cycles),
        })
    });
    Ok(listings.annotate(Table::from_rows(rows), "events with waves"))
}
