use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::occupancy::Limiter;

use super::{names, notes};
use crate::columns::{Hash, Table, table};
use crate::context::Context;
use crate::decode::commands::stage_index;
use crate::error::Error;
use crate::query::Query;
use crate::time::Ticks;
use crate::timeline::cycle_counter::CycleCounter;
use crate::timeline::data::Timeline;
use crate::units::ratio;

table! {
    /// Each shader stage of each event that ran waves, with its resources. By event, then in pipeline order.
    EventStage in "stages" {
        /// The event.
        event: u32,
        /// The hardware stage.
        stage: Stage,
        /// The API's stages that it runs, such as `vertex` or `vertex + hull`; null where the code object does not say.
        api_stage: Option<Arc<str>>,
        /// Its row in `shaders`; null if its code is not in the capture.
        shader: Option<u32>,
        /// The start of the stage's first wave.
        start_ns: Option<i64> [Ns],
        /// The end of its last wave.
        end_ns: Option<i64> [Ns],
        /// From start to end.
        duration_ns: Option<i64> [Ns],
        /// Its waves.
        waves: u64,
        /// The sum of its waves' lanes.
        threads: u64,
        /// The mean lifetime of its waves.
        mean_wave_ns: Option<f64> [Ns],
        /// The path of the labels around the event.
        region: Option<Arc<str>>,
        /// Our hash of the shader's machine code.
        code_hash: Option<Hash>,
        /// 32 or 64.
        wave_size: u64,
        /// Vector registers, as the code object states them, or else the trace's registers.
        vgprs: Option<u64>,
        /// Scalar registers, likewise.
        sgprs: Option<u64>,
        /// LDS of a workgroup, with what the launch added to the code object's.
        lds_bytes: Option<u64> [Bytes],
        /// Scratch memory of a thread.
        scratch_bytes: Option<u64> [Bytes],
        /// The waves that its resources let a SIMD hold.
        waves_per_simd: Option<u64>,
        /// The occupancy allowed: `waves_per_simd` over a SIMD's slots.
        occupancy_limit: Option<f64> [Share],
        /// The resource that sets that limit.
        limiter: Option<Limiter>,
        /// `mean_wave_ns` in shader clocks, which a capture without a clock has too.
        mean_wave_cycles: Option<f64> [Cycles],
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = &context.select(query)?;
    let timeline = selection.timeline;
    let api_stages: &Vec<_> = &timeline.code.shaders.iter().map(names::api_stage).collect();
    let lifetimes = &lifetimes(timeline);
    let cycles = CycleCounter::new(timeline);
    let runs = selection.events().flat_map(|(number, event)| event.stages.iter().map(move |run| (number, event, run)));
    let rows = notes::counted(runs).map(|(number, event, run)| {
        let launch = timeline.launch(event, run.stage);
        let lifetime = lifetimes[number][stage_index(run.stage)];
        EventStage {
            event: number.get(),
            stage: run.stage,
            api_stage: launch.location.and_then(|location| api_stages[location.shader].clone()),
            shader: launch.location.map(|location| location.shader as u32),
            start_ns: selection.ns(run.span.start),
            end_ns: selection.ns(run.span.end),
            duration_ns: selection.ns(run.span.len()),
            waves: run.waves,
            threads: run.threads,
            mean_wave_ns: selection.ns(lifetime).and_then(|ns| ratio(ns, run.waves)),
            mean_wave_cycles: cycles.count(lifetime, event.clocked).and_then(|sum| ratio(sum, run.waves)),
            region: timeline.region_path(event),
            code_hash: launch.shader.map(|shader| Hash(shader.code_hash())),
            wave_size: run.wave_size.into(),
            vgprs: launch.resources.vgprs.map(u64::from),
            sgprs: launch.resources.sgprs.map(u64::from),
            lds_bytes: launch.resources.lds_bytes.map(u64::from),
            scratch_bytes: launch.resources.scratch_bytes.map(u64::from),
            waves_per_simd: launch.limit.map(|limit| limit.waves_per_simd.into()),
            occupancy_limit: launch.limit.map(|limit| limit.share),
            limiter: launch.limit.map(|limit| limit.limiter),
        }
    });
    Ok(notes::table_of(selection, rows, "events with waves"))
}

/// The sum of the waves' lifetimes, by event and stage.
fn lifetimes(timeline: &Timeline) -> Vec<[Ticks; Stage::ALL.len()]> {
    let mut sums = vec![[Ticks::ZERO; _]; timeline.events.len()];
    for (recording, by_cohort) in timeline.recordings.iter().zip(timeline.cohort_sums()) {
        for ((cohort, &owner), own) in recording.trace.cohorts.iter().zip(&recording.owners).zip(by_cohort) {
            if let (Some(event), Some(stage)) = (owner, cohort.launcher.stage()) {
                let sum = &mut sums[event][stage_index(stage)];
                *sum = sum.saturating_add(own.lifetime);
            }
        }
    }
    sums
}
