//! What a stage of an event ran: its shader, its resources, and the occupancy that they allow.

use std::collections::HashMap;

use rgp_format::Stage;
use rgp_format::code::{LoadTime, Location, Resources, ShaderCode};
use rgp_format::container::{Container, LoaderEvent, Profile};
use rgp_format::occupancy::OccupancyLimit;
use rgp_format::sqtt::Program;

use super::data::Timeline;
use super::event::TimelineEvent;
use super::recording::Recording;
use crate::decode::commands::stage_index;

pub(crate) struct Launch<'a> {
    /// The shader's number, and how far into it the waves begin.
    pub(crate) location: Option<Location>,
    pub(crate) shader: Option<&'a ShaderCode>,
    /// As the code object states them, or else as the registers do. The LDS includes what the launch added.
    pub(crate) resources: Resources,
    pub(crate) limit: Option<OccupancyLimit>,
}

impl TimelineEvent {
    /// The stage's registers as of the event's initiator.
    pub(crate) fn program(&self, stage: Stage) -> Option<Program> {
        self.work()?.programs.as_ref()?[stage_index(stage)]
    }
}

impl Timeline {
    /// The shader that `stage` of `event` ran, by its entry address.
    pub(crate) fn locate(&self, event: &TimelineEvent, stage: Stage) -> Option<Location> {
        let program = event.program(stage)?;
        let time = self.load_time(event);
        match program.address_high {
            Some(high) => self.code.find(u64::from(high) << 40 | program.address_low, time),
            None => self.code.find_low(program.address_low, time),
        }
    }

    /// The time of an event on the clock of the loader events, which decides between loads at one address.
    pub(crate) fn load_time(&self, event: &TimelineEvent) -> LoadTime {
        let file = &self.files[event.file as usize];
        let cpu_time = if self.container == Container::Att {
            Some(u64::from(event.part) + 1)
        } else {
            file.clock_sync.cpu_timestamp(event.issued)
        };
        LoadTime { address_space: file.address_space, cpu_time }
    }

    pub(crate) fn launch(&self, event: &TimelineEvent, stage: Stage) -> Launch<'_> {
        let is_first_stage = event.stages.first().is_some_and(|run| run.stage == stage);
        let behind_prolog = if is_first_stage { event.vertex_shader } else { None };
        let location =
            behind_prolog.map(|shader| Location::entry_of(shader.index())).or_else(|| self.locate(event, stage));
        let shader = location.map(|location| &self.code.shaders[location.shader]);
        let dispatch = event.work().and_then(|work| work.dispatch).filter(|_| stage == Stage::Cs);
        let wave_size =
            event.stage(stage).map(|run| run.wave_size).or(dispatch.map(|dispatch| dispatch.flags.wave_size()));
        let program = event.program(stage).unwrap_or_default();
        let mut traced = self.gfx.map_or_else(Resources::default, |gfx| {
            Resources::from_registers(
                gfx,
                self.code.target(),
                stage,
                wave_size.map(u32::from),
                program.rsrc1,
                program.rsrc2,
            )
        });
        let profiled = self.profiled(event);
        traced.workgroup_size = dispatch
            .and_then(|dispatch| dispatch.workgroup_size)
            .or(profiled.and_then(|profiled| profiled.workgroup_size));
        let mut resources = shader.map_or(traced, |shader| shader.resources.or(traced));
        resources.workgroup_size = traced.workgroup_size.or(resources.workgroup_size);
        resources.wave_size = traced.wave_size.or(resources.wave_size);
        let mut allocated = resources;
        if let Some(gfx) = self.gfx.filter(|_| stage == Stage::Cs) {
            let stated = profiled.and_then(|profiled| profiled.lds_bytes).or(resources.lds_bytes);
            resources.lds_bytes = Resources::launched_lds(gfx, self.code.target(), stated, traced.lds_bytes);
            allocated.lds_bytes = traced.lds_bytes.or(resources.lds_bytes);
        }
        let limit = self.hardware.as_ref().and_then(|hardware| hardware.limit(stage, &allocated));
        Launch { location, shader, resources, limit }
    }
}

/// The loads that rocprofv3 writes into its traces, each dated by the first trace that has it.
pub(super) fn traced_loads(recordings: &[Recording], profile: &Profile) -> Vec<LoaderEvent> {
    if profile.container != Container::Att {
        return Vec::new();
    }
    let mut hash_at = HashMap::new();
    let mut loads = Vec::new();
    for recording in recordings {
        // A code object that is unloaded during a trace may have run in it.
        for mut load in recording.trace.log.loads.iter().copied().filter(|load| !load.unload) {
            if hash_at.insert(load.address, load.hash) != Some(load.hash) {
                load.cpu_time = u64::from(recording.part.0) + 1;
                loads.push(load);
            }
        }
    }
    loads
}
