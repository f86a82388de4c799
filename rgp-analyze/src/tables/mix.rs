//! The table `mix`.

use rgp_format::Stage;
use rgp_format::isa::Category;

use super::instructions::{is_by_shader, selected};
use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::timing::sinks::listing::timing;
use crate::units::ratio;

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
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let source = context.second_pass()?;
    let selection = context.select(query)?;
    let timing = timing(source, &selection, is_by_shader(query), |_| {})?;
    let rows = selected(&timing, &selection).into_iter().flat_map(|listing| {
        let mut sums = [(0, 0u64); Category::ALL.len()];
        for line in &listing.lines {
            let (hits, cycles) = &mut sums[source.functions.row(line.spot).instruction.category as usize];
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
    Ok(notes::say_what_is_untimed(&selection, Table::from_rows(rows), &timing))
}
