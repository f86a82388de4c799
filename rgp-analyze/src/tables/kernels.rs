//! The table `kernels`.

use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::code::pipes::Pipe;

use super::listings::SelectedListings;
use crate::code::function::Functions;
use crate::code::liveness::live_vgprs;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::timing::pipe_use::pipe_work;
use crate::timing::sinks::listing::{Listing, TimingDetail};
use crate::timing::sinks::lives::Lives;
use crate::timing::verdict::{KernelBound, KernelVerdict, LifeShares};

table! {
    /// What limits each kernel or shader stage, going by its traced waves. By event and stage.
    Kernel in "kernels" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
        /// The hardware stage.
        stage: Stage,
        /// Its row in `shaders`.
        shader: u32,
        /// Its name, without namespaces, template arguments and parameters.
        kernel: Arc<str>,
        /// What limits it; null if that turns on the cost of matrix instructions, which we lack for the chip.
        bound: Option<KernelBound>,
        /// The utilization or the share that gave that verdict.
        bound_share: Option<f64> [Share],
        /// A pipe's utilization is 0.6 or more, so more waves cannot help.
        saturated: bool,
        /// The waves that were followed from their first instruction to their end.
        traced_waves: u64,
        /// Their mean life.
        wave_cycles: f64 [Cycles],
        /// The instructions that one of them ran, on average.
        wave_instructions: f64,
        /// The traced waves on a SIMD, on average, while it has any.
        resident_waves: f64,
        /// How busy the vector unit was, as in `pipes`.
        valu_utilization: f64 [Share],
        /// The matrix unit; null if we lack its rates for the chip.
        matrix_utilization: Option<f64> [Share],
        /// The scalar unit.
        salu_utilization: f64 [Share],
        /// The vector memory pipe.
        vmem_utilization: f64 [Share],
        /// LDS.
        lds_utilization: f64 [Share],
        /// The most vector registers that were live at once, on the paths that the waves took.
        peak_live_vgprs: Option<u32>,
        /// The part of the waves' lives in which they stalled on vector or scalar memory.
        memory_issue_share: f64 [Share],
        /// In which they waited on it, or for their stores at the end.
        memory_latency_share: f64 [Share],
        /// In which they stalled or waited on LDS.
        lds_share: f64 [Share],
        /// In which they stalled or waited on exports.
        export_share: f64 [Share],
        /// In which they stood at a barrier.
        barrier_share: f64 [Share],
        /// In which they slept.
        sleep_share: f64 [Share],
        /// In which they started, or were idle so long that they probably waited for instructions.
        fetch_share: f64 [Share],
        /// In which they issued, stalled on arithmetic or a branch, or waited for a result.
        serial_share: f64 [Share],
        /// Its whole name, demangled.
        name: Arc<str>,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let listings = SelectedListings::new(context, query, TimingDetail::Lives)?;
    let rows = listings.with_lives().map(|(listing, lives)| row(listing, lives, listings.functions));
    Ok(listings.annotate_lives(Table::from_rows(rows), "traced waves"))
}

fn row(listing: &Listing, lives: &Lives, functions: Functions) -> Kernel {
    let pipes = pipe_work(lives, listing.wave_size, functions);
    let utilization = |pipe: Pipe| pipes[pipe as usize].utilization();
    let shares = LifeShares::of(lives);
    let verdict = KernelVerdict::of(functions.gfx, &pipes, &shares, lives.residence.is_one_round);
    let shader = functions.shader(listing.key.shader);
    let live = live_vgprs(&lives.flow_graph(functions), &lives.ids(), functions, listing.wave_size);
    Kernel {
        event: listing.key.event,
        stage: listing.key.stage,
        shader: listing.key.shader,
        kernel: shader.short_name().into(),
        bound: verdict.map(|verdict| verdict.bound),
        bound_share: verdict.map(|verdict| verdict.share),
        saturated: verdict.is_some_and(|verdict| verdict.is_saturated),
        traced_waves: lives.waves,
        wave_cycles: lives.per_wave(lives.residence.wave_cycles),
        wave_instructions: lives.per_wave(lives.instructions.iter().map(|charged| charged.hits).sum()),
        resident_waves: lives.residence.wave_cycles as f64 / lives.residence.simd_cycles.max(1) as f64,
        valu_utilization: utilization(Pipe::Valu).unwrap_or_default(),
        matrix_utilization: utilization(Pipe::Matrix),
        salu_utilization: utilization(Pipe::Salu).unwrap_or_default(),
        vmem_utilization: utilization(Pipe::Vmem).unwrap_or_default(),
        lds_utilization: utilization(Pipe::Lds).unwrap_or_default(),
        peak_live_vgprs: live.and_then(|live| live.into_iter().max()),
        memory_issue_share: shares.memory_issue,
        memory_latency_share: shares.memory_latency,
        lds_share: shares.lds,
        export_share: shares.export,
        barrier_share: shares.barrier,
        sleep_share: shares.sleep,
        fetch_share: shares.fetch,
        serial_share: shares.serial,
        name: shader.name().into(),
    }
}
