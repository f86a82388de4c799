//! Which pipeline each event ran.
//!
//! RADV writes no bind for its own clears and copies, nor for shader objects, so the last bind can be stale. The
//! shader's address is trusted first. Where several pipelines share that code, the bind decides.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::code::ShaderCode;
use rgp_format::container::{Api, Profile};
use rgp_format::marker::{Call, CallKind};

use super::data::Timeline;
use super::event::{EventKind, TimelineEvent};
use crate::decode::commands::{MarkerDialect, WorkCommand};
use crate::ids::ShaderId;

/// RADV gives this hash to every pipeline that is linked from libraries without optimising, so it names none.
pub(crate) const NO_HASH: u64 = 0;
/// The bits of an address that a trace always shows.
const LOW_ADDRESS: u64 = (1 << 40) - 1;
/// The label that RADV puts around its own passes begins with this.
pub(super) const BUILD_LABEL: &str = "vkCmdBuildAccelerationStructures";

/// Sets each event's pipeline, and what only the pipeline tells: its vertex shader, and whose work it is.
pub(super) fn identify(timeline: &mut Timeline, profile: &Profile) {
    let mut finder = PipelineFinder::new(timeline, profile);
    let unnamed_draw: Arc<str> = "unnamed draw".into();
    let unnamed_dispatch: Arc<str> = "unnamed dispatch".into();
    let own_work: Arc<str> = Call::NO_TYPE.name(Some(Api::Vulkan)).into();
    for index in 0..timeline.events.len() {
        let event = &timeline.events[index];
        let Some(work) = event.work() else { continue };
        let call = if !finder.lacks_type(work) {
            None
        } else if finder.is_drivers_own(timeline, event, work) {
            Some((&own_work, CallKind::Internal))
        } else if work.draw.is_some() {
            Some((&unnamed_draw, CallKind::Draw))
        } else {
            Some((&unnamed_dispatch, CallKind::Dispatch))
        };
        let call_kind = call.map_or(event.call_kind, |(_, kind)| kind);
        let bound = if call_kind == CallKind::Internal { None } else { work.bound };
        let pipeline = finder.pipeline(timeline, event, bound);
        let vertex_shader = finder.shader_behind_prolog(timeline, event, pipeline);

        let event = &mut timeline.events[index];
        event.pipeline = pipeline.filter(|&hash| hash != NO_HASH);
        event.vertex_shader = vertex_shader;
        event.call_kind = call_kind;
        if let Some((name, _)) = call {
            event.call = Some(name.clone());
        }
    }
    inherit_for_task_shaders(&mut timeline.events);
}

/// AMD's drivers bind a task shader's pipeline on the graphics queue alone.
fn inherit_for_task_shaders(events: &mut [TimelineEvent]) {
    for index in 0..events.len() {
        let event = &events[index];
        let is_task = event.kind == Some(EventKind::Dispatch) && event.call_kind == CallKind::Mesh;
        if is_task && let Some(parent) = event.parent {
            events[index].pipeline = events[parent].pipeline.or(event.pipeline);
        }
    }
}

struct PipelineFinder {
    dialect: MarkerDialect,
    /// Each pipeline with the hash of its code object.
    objects: HashSet<(u64, Option<u128>)>,
    /// Each pipeline with the low bits of its shaders' addresses.
    addresses: HashSet<(u64, u64)>,
    /// A loaded shader for each stage of each pipeline.
    shaders: HashMap<(u64, Stage), ShaderId>,
    /// The pipelines that the program bound.
    bound: HashSet<u64>,
    /// The pipelines whose draws have been seen to start in their own vertex shader.
    without_prolog: HashSet<u64>,
}

impl PipelineFinder {
    fn new(timeline: &Timeline, profile: &Profile) -> Self {
        let mut finder = Self {
            dialect: MarkerDialect::of(profile),
            objects: profile.correlations.iter().map(|one| (one.api_hash, Some(one.internal_hash))).collect(),
            addresses: HashSet::new(),
            shaders: HashMap::new(),
            bound: HashSet::new(),
            without_prolog: HashSet::new(),
        };
        for (id, shader) in ShaderId::enumerate(&timeline.code.shaders) {
            if let (Some(pipeline), Some(address)) = (shader.pipeline, shader.address) {
                finder.addresses.insert((pipeline, address & LOW_ADDRESS));
                finder.shaders.entry((pipeline, shader.stage)).or_insert(id);
            }
        }
        finder.bound.extend(timeline.events.iter().filter_map(|event| event.work()?.bound));
        finder
    }

    /// RADV sets no type for multi-draws and `vkCmdDispatchBase`, which leaves that of its own work, or early in a
    /// command buffer that of `vkCmdDraw` (`radv_sqtt_layer.c`).
    fn lacks_type(&self, work: &WorkCommand) -> bool {
        if !self.dialect.is_mesa || self.dialect.api != Some(Api::Vulkan) {
            return false;
        }
        match work.marker.map(|marker| marker.call) {
            Some(Call::NO_TYPE) => work.is_initiated(),
            Some(Call::VULKAN_DRAW) => work.dispatch.is_some(),
            _ => false,
        }
    }

    /// The calls that have no type have no markers around them either, and run what the program bound.
    fn is_drivers_own(&self, timeline: &Timeline, event: &TimelineEvent, work: &WorkCommand) -> bool {
        work.is_inside_call
            || timeline.region_path(event).is_some_and(|path| path.contains(BUILD_LABEL))
            || self.pipeline(timeline, event, work.bound).is_some_and(|pipeline| !self.bound.contains(&pipeline))
    }

    fn pipeline(&self, timeline: &Timeline, event: &TimelineEvent, bound: Option<u64>) -> Option<u64> {
        let Some(shader) = shader_with_pipeline(timeline, event) else {
            return bound.filter(|&bound| !self.is_stale(bound, event));
        };
        let object = timeline.code.objects[shader.object].hash;
        match bound {
            Some(bound) if shader.pipeline == Some(bound) || self.objects.contains(&(bound, object)) => Some(bound),
            _ => shader.pipeline,
        }
    }

    /// Whether the registers show that the event ran other code than the bound pipeline's, as with shader objects.
    fn is_stale(&self, bound: u64, event: &TimelineEvent) -> bool {
        // `None` if the register is not in the trace, or the pipeline has no such shader in the capture.
        let points_into_pipeline = |stage| {
            let address = event.program(stage)?.address_low;
            self.shaders.contains_key(&(bound, stage)).then(|| self.addresses.contains(&(bound, address)))
        };
        if !self.dialect.is_mesa {
            return false;
        }
        if event.kind == Some(EventKind::Dispatch) {
            return points_into_pipeline(Stage::Cs) == Some(false);
        }
        if points_into_pipeline(Stage::Vs).or(points_into_pipeline(Stage::Gs)) != Some(false) {
            return false;
        }
        // The vertex stage starts elsewhere, which only a prolog can explain.
        let can_have_prolog = event.call_kind != CallKind::Mesh && !self.without_prolog.contains(&bound);
        let has_its_pixel_shader = points_into_pipeline(Stage::Ps).unwrap_or(event.stage(Stage::Ps).is_none());
        !can_have_prolog || !has_its_pixel_shader
    }

    /// With dynamic vertex input, RADV points the first stage at a prolog that it does not store. The shader is then
    /// the one stored with the draw's pixel shader, or else the pipeline's.
    fn shader_behind_prolog(
        &mut self,
        timeline: &Timeline,
        event: &TimelineEvent,
        pipeline: Option<u64>,
    ) -> Option<ShaderId> {
        let stage = event.stages.first()?.stage;
        if !self.dialect.is_mesa || matches!(stage, Stage::Ps | Stage::Cs) || event.program(stage).is_none() {
            return None;
        }
        let named = pipeline.filter(|&hash| hash != NO_HASH);
        if timeline.locate(event, stage).is_some() {
            self.without_prolog.extend(named);
            return None;
        }
        let shaders = &timeline.code.shaders;
        let pixel_shader = timeline.locate(event, Stage::Ps).map(|location| &shaders[location.shader]);
        let shader = match pixel_shader {
            Some(pixel_shader) if event.stage(Stage::Ps).is_some() || pixel_shader.pipeline == Some(pipeline?) => {
                let first = shaders.partition_point(|shader| shader.object < pixel_shader.object);
                let mut stored = shaders[first..].iter().take_while(|shader| shader.object == pixel_shader.object);
                ShaderId::from_index(first + stored.position(|shader| shader.stage == stage)?)
            }
            _ => *self.shaders.get(&(named?, stage))?,
        };
        Some(shader)
    }
}

/// A shader that the event ran and whose pipeline is known.
fn shader_with_pipeline<'a>(timeline: &'a Timeline, event: &TimelineEvent) -> Option<&'a ShaderCode> {
    let is_draw = event.work()?.draw.is_some();
    let stages: &[_] = if is_draw { &[Stage::Ps, Stage::Gs, Stage::Vs, Stage::Hs] } else { &[Stage::Cs] };
    // The registers of a stage that a draw does not use are left over from another pipeline.
    let used = stages.iter().filter(|&&stage| stage == Stage::Cs || event.stage(stage).is_some());
    let mut shaders = used.filter_map(|&stage| Some(&timeline.code.shaders[timeline.locate(event, stage)?.shader]));
    shaders.find(|shader| shader.pipeline.is_some())
}
