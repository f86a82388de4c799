//! The table `states`.

use std::cmp::Reverse;

use rgp_format::Stage;

use super::listings::SelectedListings;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::timing::life::{StateCause, WaveState};
use crate::timing::sinks::listing::TimingDetail;

table! {
    /// Where the lives of the traced waves went. By event and stage, the most time first. The cycles of a stage add up to
    /// those lives exactly.
    StateTime in "states" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
        /// The hardware stage.
        stage: Stage,
        /// Its row in `shaders`.
        shader: u32,
        /// What the waves were doing.
        state: WaveState,
        /// The pipe that they issued to, stalled or waited on, or `fetch` for an idle time of 128 clocks or more.
        on: Option<StateCause>,
        /// The clocks, summed over the waves.
        cycles: u64 [Cycles],
        /// The part of their lives that this is.
        share: f64 [Share],
        /// `cycles` over `traced_waves`.
        cycles_per_wave: f64 [Cycles],
        /// The waves that were followed from their first instruction to their end.
        traced_waves: u64,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let listings = SelectedListings::new(context, query, TimingDetail::Lives)?;
    let rows = listings.with_lives().flat_map(|(listing, lives)| {
        let mut states: Vec<_> = lives.states.iter().collect();
        states.sort_by_key(|&(.., cycles)| Reverse(cycles));
        states.into_iter().map(|(state, on, cycles)| StateTime {
            event: listing.key.event,
            stage: listing.key.stage,
            shader: listing.key.shader,
            state,
            on,
            cycles,
            share: lives.share(cycles),
            cycles_per_wave: lives.per_wave(cycles),
            traced_waves: lives.waves,
        })
    });
    Ok(listings.annotate_lives(Table::from_rows(rows), "traced waves"))
}
