use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::code::{RayFunctionKind, Resources};
use rgp_format::occupancy::Limiter;

use super::{names, notes};
use crate::columns::{Hash, Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::timeline::data::Timeline;
use crate::timeline::pipelines::NO_HASH;

table! {
    /// Each entry point in the code objects, whether it ran or not, with the occupancy that its resources allow.
    Shader in "shaders" {
        /// Its number, from 0, in file order.
        shader: u32,
        /// The kernel's name, demangled, or the shader's entry point.
        name: Arc<str>,
        /// The hardware stage.
        stage: Stage,
        /// The API's stages that it runs, such as `vertex` or `vertex + hull`; null where the code object does not say.
        api_stage: Option<Arc<str>>,
        /// The API's hash of its pipeline.
        pipeline: Option<Hash>,
        /// Our hash of its machine code, the same for the same code in any capture.
        code_hash: Hash,
        /// Where its entry point was loaded.
        address: Option<u64> [Address],
        /// The size of its code.
        code_bytes: u64 [Bytes],
        /// Vector registers, as the code object states them, or else the trace's registers. Mesa states them rounded up.
        vgprs: Option<u64>,
        /// Scalar registers, likewise.
        sgprs: Option<u64>,
        /// LDS of a workgroup, likewise.
        lds_bytes: Option<u64> [Bytes],
        /// Scratch memory of a thread.
        scratch_bytes: Option<u64> [Bytes],
        /// 32 or 64.
        wave_size: Option<u64>,
        /// Threads in a workgroup, if the code object fixes that or all its dispatches agree.
        workgroup_size: Option<u64>,
        /// The waves that its resources let a SIMD hold. For compute without a `workgroup_size`, by registers alone.
        waves_per_simd: Option<u64>,
        /// The occupancy allowed: `waves_per_simd` over a SIMD's slots.
        occupancy_limit: Option<f64> [Share],
        /// The resource that sets that limit.
        limiter: Option<Limiter>,
        /// The events that ran it. For a ray tracing function, the calls of its pipeline: a trace does not show whether
        /// their rays reached it.
        events: u64,
        /// The number of its code object.
        object: u32,
        /// Its part in a ray tracing pipeline. The `launch` code states the greatest needs of all, and those set the occupancy.
        ray_function: Option<RayFunctionKind>,
        /// A ray tracing function's stack frame, for each thread.
        stack_bytes: Option<u64> [Bytes],
        /// CDNA's accumulation registers, where the metadata states them. From gfx90a they are part of `vgprs`.
        agprs: Option<u64>,
        /// The vector registers that the compiler spilled, where the metadata states it.
        vgpr_spills: Option<u64>,
        /// The scalar registers that it spilled, likewise.
        sgpr_spills: Option<u64>,
    }
}

/// The shaders' names, each made once.
pub(crate) struct ShaderNames<'a> {
    timeline: &'a Timeline,
    names: Vec<Option<Arc<str>>>,
}

impl<'a> ShaderNames<'a> {
    pub(crate) fn new(timeline: &'a Timeline) -> Self {
        Self { timeline, names: vec![None; timeline.code.shaders.len()] }
    }

    pub(crate) fn of(&mut self, shader: usize) -> Arc<str> {
        self.names[shader].get_or_insert_with(|| self.timeline.code.shaders[shader].name().into()).clone()
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    // For each shader, its events and what they agree on.
    let mut uses: Vec<(u64, Option<Resources>)> = vec![(0, None); timeline.code.shaders.len()];
    for (_, event) in selection.events() {
        for launch in event.stages.iter().map(|run| timeline.launch(event, run.stage)) {
            let Some((events, agreed)) = launch.location.map(|location| &mut uses[location.shader]) else { continue };
            let agreed = agreed.get_or_insert(launch.resources);
            agreed.workgroup_size = agreed.workgroup_size.filter(|&size| Some(size) == launch.resources.workgroup_size);
            *events += 1;
        }
    }
    count_ray_calls(timeline, &mut uses);
    let shaders =
        (0..).zip(&timeline.code.shaders).zip(uses).filter(|(_, (events, _))| *events > 0 || !selection.is_filtered());
    let rows = shaders.map(|((number, shader), (events, traced))| {
        let resources = shader.resources.or(traced.unwrap_or_default());
        let limit = timeline.hardware.as_ref().and_then(|hardware| hardware.limit(shader.stage, &resources));
        Shader {
            shader: number,
            name: shader.name().into(),
            stage: shader.stage,
            api_stage: names::api_stage(shader),
            pipeline: shader.pipeline.filter(|&hash| hash != NO_HASH).map(Hash),
            code_hash: Hash(shader.code_hash()),
            address: shader.address,
            code_bytes: shader.code.len() as u64,
            vgprs: resources.vgprs.map(u64::from),
            sgprs: resources.sgprs.map(u64::from),
            lds_bytes: resources.lds_bytes.map(u64::from),
            scratch_bytes: resources.scratch_bytes.map(u64::from),
            wave_size: resources.wave_size.map(u64::from),
            workgroup_size: resources.workgroup_size.map(u64::from),
            waves_per_simd: limit.map(|limit| limit.waves_per_simd.into()),
            occupancy_limit: limit.map(|limit| limit.share),
            limiter: limit.map(|limit| limit.limiter),
            events,
            object: shader.object as u32,
            ray_function: shader.ray_function.map(|function| function.kind),
            stack_bytes: shader.ray_function.and_then(|function| function.stack_bytes).map(u64::from),
            agprs: shader.resources.agprs.map(u64::from),
            vgpr_spills: shader.resources.vgpr_spills.map(u64::from),
            sgpr_spills: shader.resources.sgpr_spills.map(u64::from),
        }
    });
    Ok(notes::table_of(&selection, rows, "code objects"))
}

/// Gives each function of a ray tracing pipeline the events that launched any of them.
fn count_ray_calls(timeline: &Timeline, uses: &mut [(u64, Option<Resources>)]) {
    let pipeline_of = |shader: &rgp_format::code::ShaderCode| {
        shader.ray_function.and(shader.pipeline).filter(|&hash| hash != NO_HASH)
    };
    let mut calls: HashMap<u64, u64> = HashMap::new();
    for (shader, (events, _)) in timeline.code.shaders.iter().zip(&*uses) {
        if let Some(pipeline) = pipeline_of(shader) {
            *calls.entry(pipeline).or_default() += events;
        }
    }
    for (shader, (events, _)) in timeline.code.shaders.iter().zip(uses) {
        if let Some(pipeline) = pipeline_of(shader) {
            *events = calls[&pipeline];
        }
    }
}
