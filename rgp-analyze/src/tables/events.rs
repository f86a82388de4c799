//! `events`, and the two tables that add columns to it.

use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::container::Api;
use rgp_format::marker::CallKind;
use rgp_format::occupancy::Limiter;
use rgp_format::sqtt::Queue;
use rgp_format::sqtt::graphics::{CullMode, DepthOrder, Topology};

use super::notes;
use crate::columns::{Hash, Table, table};
use crate::context::Context;
use crate::decode::commands::WorkCommand;
use crate::error::Error;
use crate::ids::EventNumber;
use crate::query::Query;
use crate::selection::Selection;
use crate::timeline::cycle_counter::CycleCounter;
use crate::timeline::event::{EventDetail, EventKind, TimelineEvent};
use crate::units::ratio;

/// Declares a table with the columns of `events` and more, and `extend`, which makes its row from an [`Event`].
macro_rules! event_table {
    ($(#[doc = $about:literal])+ $row:ident in $table:literal { $($more:tt)* }) => {
        event_table! {
            @ [$(#[doc = $about])+] $row $table
            [
                /// Its number in command order, from 0, counting draws, dispatches and barriers on all queues.
                event: u32,
                /// What it is; null where the capture does not say.
                kind: Option<EventKind>,
                /// The API call that caused it, such as `vkCmdDispatch`. A copy or clear can be a draw or a dispatch.
                call: Option<Arc<str>>,
                /// The hardware queue: `graphics`, or `compute` with its micro-engine and pipe.
                queue: Option<Arc<str>>,
                /// The path of the labels around it, joined by `/`; null outside all labels.
                region: Option<Arc<str>>,
                /// The API's hash of its pipeline.
                pipeline: Option<Hash>,
                /// The start of its first wave. Without waves, the time of its marker; for a barrier, of its start marker.
                start_ns: Option<i64> [Ns],
                /// The end of its last wave; for a barrier, the time of its end marker.
                end_ns: Option<i64> [Ns],
                /// From start to end. Durations overlap, so they do not add up.
                duration_ns: Option<i64> [Ns],
                /// The part of the duration in which at least one of its waves ran.
                work_ns: Option<i64> [Ns],
                /// Its share of the busy time: each instant is shared among the events by their waves in flight. These add up.
                attributed_ns: Option<i64> [Ns],
                /// The waves that it launched.
                waves: Option<u64>,
                /// The sum of its waves' lanes.
                threads: Option<u64>,
                /// Its waves in flight, on average over its duration.
                mean_waves: Option<f64>,
                /// The most of its waves in flight at once.
                peak_waves: Option<u64>,
                /// The occupancy achieved: `mean_waves` over the wave slots of the traced engines.
                occupancy: Option<f64> [Share],
            ]
            [$($more)*]
            [
                /// When the command processor issued it, which can be long before it ran.
                issue_ns: Option<i64> [Ns],
                /// The shader clock measured while its waves ran.
                shader_clock_hz: Option<u64> [Hz],
                /// The one-shot labels and the kernel name that the driver put before it, joined by `, `.
                label: Option<Arc<str>>,
                /// The barrier that it works for, the multi-draw that it continues, or the draw whose task shader it is.
                parent: Option<u32>,
                /// Its waves were not tied to it by counting, or a check failed, so they may be another event's.
                approximate: bool,
                /// False if damage to the capture, or the end of the trace, may have cost it waves.
                complete: bool,
                /// `INTEL_MEASURE` only: the log's `count`, whose meaning depends on `call`.
                count: Option<u64>,
                /// The presents before it, counted from the first event on; null without queue events. In an
                /// `INTEL_MEASURE` log, the number of images acquired before it.
                frame: Option<u64>,
                /// `INTEL_MEASURE` only: the number of its command buffer.
                batch: Option<u64>,
                /// The id that the driver gave its command buffer. A secondary buffer has its own.
                command_buffer: Option<u32>,
                /// The row of `submits` that ran it, counted from 0 with presents and semaphores.
                submit: Option<u32>,
                /// `attributed_ns` in shader clocks, which a capture without a clock has too.
                attributed_cycles: Option<u64> [Cycles],
            ]
        }
    };
    (
        @ [$(#[doc = $about:literal])+] $row:ident $table:literal
        [$($(#[doc = $first_doc:literal])+ $first:ident: $first_type:ty $([$first_unit:ident])?,)+]
        [$($(#[doc = $own_doc:literal])+ $own:ident: $own_type:ty $([$own_unit:ident])?,)*]
        [$($(#[doc = $last_doc:literal])+ $last:ident: $last_type:ty $([$last_unit:ident])?,)+]
    ) => {
        table! {
            $(#[doc = $about])+
            $row in $table {
                $($(#[doc = $first_doc])+ $first: $first_type $([$first_unit])?,)+
                $($(#[doc = $own_doc])+ $own: $own_type $([$own_unit])?,)*
                $($(#[doc = $last_doc])+ $last: $last_type $([$last_unit])?,)+
            }
        }

        impl $row {
            /// The event's row, with the further columns null.
            #[allow(dead_code, reason = "`Event` needs no extending")]
            fn extend(event: Event) -> Self {
                Self { $($first: event.$first,)+ $($own: None,)* $($last: event.$last,)+ }
            }
        }
    };
}

event_table! {
    /// Every dispatch, draw and barrier, in command order.
    Event in "events" {}
}

event_table! {
    /// Each event that launched compute work, with its shader, grid and occupancy. In command order.
    Dispatch in "dispatches" {
        /// Its row in `shaders`; null if its code is not in the capture.
        shader: Option<u32>,
        /// The kernel's name, demangled, or the shader's entry point.
        name: Option<Arc<str>>,
        /// Workgroups along x.
        groups_x: Option<u64>,
        /// Workgroups along y.
        groups_y: Option<u64>,
        /// Workgroups along z.
        groups_z: Option<u64>,
        /// Threads in a workgroup.
        workgroup_size: Option<u64>,
        /// 32 or 64.
        wave_size: Option<u64>,
        /// Vector registers, as the code object states them, or else the trace's registers.
        vgprs: Option<u64>,
        /// Scalar registers, likewise.
        sgprs: Option<u64>,
        /// LDS of a workgroup, with what the launch added to the code object's.
        lds_bytes: Option<u64> [Bytes],
        /// Scratch memory of a thread.
        scratch_bytes: Option<u64> [Bytes],
        /// The waves that its resources let a SIMD hold, counting the LDS that the launch asked for.
        waves_per_simd: Option<u64>,
        /// The occupancy allowed: `waves_per_simd` over a SIMD's slots.
        occupancy_limit: Option<f64> [Share],
        /// The resource that sets that limit.
        limiter: Option<Limiter>,
        /// The most clocks that any engine counted from its first wave's start to its last one's end.
        duration_cycles: Option<u64> [Cycles],
        /// The profiler's number for it, in a folder of rocprofv3 or rocprofv2.
        dispatch_id: Option<u64>,
        /// Its duration in rocprofv3's `kernel_trace.csv`, which includes the launch and so is longer than the waves' span.
        profiler_ns: Option<i64> [Ns],
        /// The rays that `vkCmdTraceRaysKHR` asked for along x. Only RADV states them, and not for an indirect call.
        rays_x: Option<u64>,
        /// Rays along y.
        rays_y: Option<u64>,
        /// Rays along z.
        rays_z: Option<u64>,
    }
}

event_table! {
    /// Each event that drew, in command order. `stages` has its shaders.
    Draw in "draws" {
        /// Vertices or indices, summed over a multi-draw; null for indirect and mesh draws.
        vertices: Option<u64>,
        /// Instances.
        instances: Option<u64>,
        /// Context registers were written since the draw before, so it took another bank of them. Null
        /// for the first, and before gfx10.
        context_roll: Option<bool>,
        /// The hardware draws that it issued: more than 1 for a multi-draw, and 0 if it was skipped.
        hardware_draws: Option<u64>,
        /// Its row in `passes`; null for the driver's own draws, and where the trace does not show its targets.
        pass: Option<u32>,
        /// How its vertices make primitives; null for a mesh draw. A `rectangle_list` is the driver's own.
        topology: Option<Topology>,
        /// It has a depth target and tests against it. This and the next four are null where the trace does not show them.
        depth_test: Option<bool>,
        /// It also writes depth.
        depth_write: Option<bool>,
        /// Whether depth is tested before or after the pixel shader, judged by what the shader does; null without the test.
        depth_order: Option<DepthOrder>,
        /// Some colour target has a channel to write, and blending on.
        blend: Option<bool>,
        /// The faces that are culled.
        cull: Option<CullMode>,
    }
}

/// Makes the rows of `events`.
struct EventRows<'a> {
    selection: &'a Selection<'a>,
    profiled_mean_waves: Option<Vec<Option<f64>>>,
    cycles: CycleCounter,
    queue_names: [std::cell::OnceCell<Arc<str>>; Queue::COUNT],
}

impl<'a> EventRows<'a> {
    fn new(selection: &'a Selection) -> Self {
        Self {
            selection,
            profiled_mean_waves: selection.timeline.profiled_mean_waves(),
            cycles: CycleCounter::new(selection.timeline),
            queue_names: Default::default(),
        }
    }

    fn row(&self, number: EventNumber, event: &TimelineEvent) -> Event {
        let selection = self.selection;
        let measured = if let EventDetail::Measured(row) = event.detail { Some(row) } else { None };
        let has_end = !matches!(event.detail, EventDetail::Barrier(barrier) if barrier.end.is_none());
        let traced = measured.is_none();
        let activity = event.activity;
        let mean_waves = match &self.profiled_mean_waves {
            Some(by_event) => by_event[number],
            None if event.work().is_some() => ratio(activity.wave_time, event.span.len()),
            None => None,
        };
        Event {
            event: number.get(),
            kind: event.kind,
            call: event.call.clone(),
            queue: event
                .queue
                .map(|queue| self.queue_names[queue.index()].get_or_init(|| queue.to_string().into()).clone()),
            region: selection.timeline.region_path(event),
            pipeline: event.pipeline.map(Hash),
            start_ns: selection.ns(event.span.start),
            end_ns: selection.ns(has_end.then_some(event.span.end)),
            duration_ns: selection.ns(has_end.then_some(event.span.len())),
            attributed_cycles: self.cycles.attributed(event),
            work_ns: selection.ns(traced.then_some(activity.work)),
            attributed_ns: selection.ns(activity.attributed),
            waves: traced.then(|| event.waves()),
            threads: measured.map_or(Some(event.threads()), |row| row.threads),
            mean_waves,
            peak_waves: traced.then_some(activity.peak.into()),
            occupancy: selection.timeline.occupancy(mean_waves),
            issue_ns: selection.ns(traced.then_some(event.issued)),
            shader_clock_hz: event.clocked.hz(),
            label: event.label.clone(),
            parent: event.parent.map(EventNumber::get),
            approximate: event.is_approximate,
            complete: event.is_complete,
            count: measured.map(|row| row.count),
            frame: event.frame,
            batch: measured.map(|row| row.batch),
            command_buffer: event.command_buffer(),
            submit: event.submit,
        }
    }
}

pub(super) fn events(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let event_rows = EventRows::new(&selection);
    let rows = notes::counted(selection.events()).map(|(number, event)| event_rows.row(number, event));
    Ok(notes::table_of(&selection, rows, "events"))
}

/// The rows of `events`, without the memory of their table.
pub(super) fn event_list(context: &Context, query: &Query) -> Result<Vec<Event>, Error> {
    let selection = context.select(query)?;
    let event_rows = EventRows::new(&selection);
    let mut rows = Vec::with_capacity(selection.events().count());
    rows.extend(selection.events().map(|(number, event)| event_rows.row(number, event)));
    Ok(rows)
}

pub(super) fn dispatches(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let event_rows = EventRows::new(&selection);
    let mut names = super::shaders::ShaderNames::new(selection.timeline);
    let durations = selection.timeline.durations_in_cycles();
    let api = context.profile()?.api.as_ref().map(|info| info.api);
    let row = |(number, event): (EventNumber, &TimelineEvent)| {
        let profiled = selection.timeline.profiled(event);
        let launch = selection.timeline.launch(event, Stage::Cs);
        let work = event.work();
        let groups =
            work.and_then(|work| work.dispatch.map_or_else(|| work.marker?.groups, |dispatch| dispatch.groups));
        let groups = profiled.and_then(|profiled| profiled.groups).or(groups);
        let [groups_x, groups_y, groups_z] = [0, 1, 2].map(|axis| groups.map(|groups| groups[axis].into()));
        let rays = work.and_then(|work| rays(work, api));
        let [rays_x, rays_y, rays_z] = [0, 1, 2].map(|axis| rays.map(|rays| rays[axis].into()));
        let resources = launch.resources;
        Dispatch {
            shader: launch.location.map(|location| location.shader as u32),
            name: launch
                .location
                .map(|location| names.of(location.shader))
                .or_else(|| selection.timeline.name_without_code(event).map(Arc::from)),
            groups_x,
            groups_y,
            groups_z,
            workgroup_size: resources.workgroup_size.map(u64::from),
            wave_size: resources.wave_size.map(u64::from),
            vgprs: resources.vgprs.map(u64::from),
            sgprs: resources.sgprs.map(u64::from),
            lds_bytes: resources.lds_bytes.map(u64::from),
            scratch_bytes: resources.scratch_bytes.map(u64::from),
            waves_per_simd: launch.limit.map(|limit| limit.waves_per_simd.into()),
            occupancy_limit: launch.limit.map(|limit| limit.share),
            limiter: launch.limit.map(|limit| limit.limiter),
            duration_cycles: event.work().map(|_| durations[number].0),
            dispatch_id: profiled.and_then(|profiled| profiled.id),
            profiler_ns: profiled.and_then(|profiled| profiled.duration_ns),
            rays_x,
            rays_y,
            rays_z,
            ..Dispatch::extend(event_rows.row(number, event))
        }
    };
    let dispatches = selection.events().filter(|(_, event)| event.kind == Some(EventKind::Dispatch));
    Ok(notes::table_of(&selection, notes::counted(dispatches).map(row), "dispatches"))
}

/// The size of a call that traces rays. RADV's marker counts its threads, which are its rays; AMD's counts workgroups.
fn rays(work: &WorkCommand, api: Option<Api>) -> Option<[u32; 3]> {
    let marker = work.marker.filter(|marker| marker.call.traces_rays(api) && !work.shares_marker)?;
    if work.dispatch?.flags.marker_counts_threads() { marker.groups } else { None }
}

pub(super) fn draws(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let event_rows = EventRows::new(&selection);
    let graphics = context.graphics()?;
    let row = |(number, event): (EventNumber, &TimelineEvent)| {
        let state = graphics.draw(number);
        let draw = event.work().and_then(|work| work.draw);
        let counted = draw.filter(|_| event.call_kind != CallKind::Mesh);
        Draw {
            vertices: counted.and_then(|draw| draw.vertices),
            instances: counted.and_then(|draw| draw.instances).map(u64::from),
            context_roll: event.context_roll(),
            hardware_draws: event.work().map(|_| draw.map_or(0, |draw| draw.initiators.into())),
            pass: state.pass,
            topology: state.fixed_function.topology,
            depth_test: state.fixed_function.depth_test,
            depth_write: state.fixed_function.depth_write,
            depth_order: state.fixed_function.depth_order,
            blend: state.fixed_function.blend,
            cull: state.fixed_function.cull,
            ..Draw::extend(event_rows.row(number, event))
        }
    };
    let draws = selection.events().filter(|(_, event)| event.kind == Some(EventKind::Draw));
    Ok(notes::table_of(&selection, notes::counted(draws).map(row), "draws"))
}
