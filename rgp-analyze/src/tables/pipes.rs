//! The table `pipes`.

use rgp_format::Stage;
use rgp_format::code::pipes::Pipe;

use super::listings::SelectedListings;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::timing::life::WaveState;
use crate::timing::pipe_use::pipe_work;
use crate::timing::sinks::listing::TimingDetail;
use crate::units::ratio;

table! {
    /// How busy each execution unit was with the traced waves. By event, stage and pipe.
    PipeUse in "pipes" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
        /// The hardware stage.
        stage: Stage,
        /// Its row in `shaders`.
        shader: u32,
        /// The unit.
        pipe: Pipe,
        /// The instructions that it ran.
        instructions: u64,
        /// The least clocks that they held it for: an estimate. Null if we lack its rates for the chip.
        busy_cycles: Option<u64> [Cycles],
        /// `busy_cycles` over the clocks in which its SIMD held a traced wave, or its CU for gfx9's `vmem` and `lds`.
        utilization: Option<f64> [Share],
        /// For `valu` and `matrix`, the floating-point or matrix operations, counting every lane: an upper bound.
        operations: Option<u64>,
        /// For `smem`, `vmem` and `lds`, the bytes asked for, counting every lane: an upper bound. Images count as none.
        bytes: Option<u64> [Bytes],
        /// The clocks in which waves were ready for it and it did not take their instruction.
        stall_cycles: u64 [Cycles],
        /// The clocks in which waves waited for it to answer.
        wait_cycles: u64 [Cycles],
        /// The part of `wait_cycles` in which the wave's SIMD worked; null without such waits.
        hidden: Option<f64> [Share],
        /// The waves that were followed from their first instruction to their end.
        traced_waves: u64,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let listings = SelectedListings::new(context, query, TimingDetail::HiddenWaits)?;
    let rows = listings.with_lives().flat_map(|(listing, lives)| {
        let all = Pipe::ALL.iter().zip(pipe_work(lives, listing.wave_size, listings.functions));
        all.filter(|(_, work)| work.instructions > 0).map(|(&pipe, work)| {
            let wait_cycles = lives.states.get(WaveState::Wait, Some(pipe.into()));
            PipeUse {
                event: listing.key.event,
                stage: listing.key.stage,
                shader: listing.key.shader,
                pipe,
                instructions: work.instructions,
                busy_cycles: work.busy_cycles,
                utilization: work.utilization(),
                operations: matches!(pipe, Pipe::Valu | Pipe::Matrix).then_some(work.operations),
                bytes: matches!(pipe, Pipe::Smem | Pipe::Vmem | Pipe::Lds).then_some(work.bytes),
                stall_cycles: lives.states.get(WaveState::Stall, Some(pipe.into())),
                wait_cycles,
                hidden: lives.hidden.and_then(|hidden| ratio(hidden[pipe as usize], wait_cycles)),
                traced_waves: lives.waves,
            }
        })
    });
    Ok(listings.annotate_lives(Table::from_rows(rows), "traced waves that used a pipe"))
}
