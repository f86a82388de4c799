//! From a capture's tables to the events that are compared.

use std::collections::HashMap;
use std::iter::Peekable;
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::code::{is_generic_name, short_name};

use crate::columns::{Column, Row, RowIter, Table};
use crate::compare::difference::joined;
use crate::compare::empty_slots::read_empty_slots;
use crate::compare::options::Options;
use crate::compare::quantities::{CountRange, EventCost, GpuTime};
use crate::compare::run_profile::{BarrierWork, ComparedEvent, KernelName, LaunchedShader, StageShader, digest};
use crate::compare::time_unit::TimeUnit;
use crate::compare::wave_time::{CyclesByState, WaveTime};
use crate::error::Error;
use crate::store::Snapshot;
use crate::tables::{Barrier, Dispatch, Draw, Event, EventStage, LedgerEntry, Mix, Shader, StateTime, Summary};
use crate::units;

/// The rows of a table in command order, taken as their events come up. Holding them all would cost more memory than
/// the comparison does.
struct RowsByEvent<R: Row> {
    rows: Peekable<RowIter<R>>,
    event_of: fn(&R) -> u32,
}

impl<R: Row> RowsByEvent<R> {
    fn new(snapshot: &Snapshot, event_of: fn(&R) -> u32) -> Result<Self, Error> {
        Ok(Self { rows: snapshot.rows::<R>()?.into_iter().peekable(), event_of })
    }

    fn take(&mut self, event: u32) -> Option<R> {
        self.rows.next_if(|row| (self.event_of)(row) == event)
    }
}

/// What the traced waves of one stage of an event did.
#[derive(Default)]
struct TracedWaves {
    instructions: Option<f64>,
    states: Vec<CyclesByState>,
}

type NameAndSize = (Option<Arc<str>>, Option<String>);

struct EventReader<'a> {
    options: &'a Options,
    unit: TimeUnit,
    usual_hz: Option<u64>,
    dispatches: RowsByEvent<Dispatch>,
    draws: RowsByEvent<Draw>,
    barriers: RowsByEvent<Barrier>,
    stages: RowsByEvent<EventStage>,
    /// The last launch of each shader.
    launches: HashMap<(Option<u32>, Stage), Option<Arc<LaunchedShader>>>,
    kernels: HashMap<NameAndSize, Arc<KernelName>>,
    code_bytes: HashMap<u32, u64>,
    traced: HashMap<(Option<u32>, Stage), TracedWaves>,
}

/// The tables of a large capture take more memory than all else, and most of it is in columns that are not compared.
pub(super) fn without_unused_columns(table: Table) -> Table {
    let kept: &[&str] = match table.name() {
        Dispatch::TABLE => &["name", "groups_x", "groups_y", "groups_z", "threads", "workgroup_size"],
        Draw::TABLE => &["vertices", "instances"],
        Event::TABLE => &[
            "kind",
            "call",
            "queue",
            "region",
            "pipeline",
            "end_ns",
            "attributed_ns",
            "attributed_cycles",
            "waves",
            "threads",
            "shader_clock_hz",
            "parent",
            "count",
        ],
        EventStage::TABLE => {
            return table.without(&["api_stage", "start_ns", "end_ns", "duration_ns", "region", "limiter"]);
        }
        LedgerEntry::TABLE => return table.without(&["region"]),
        _ => return table,
    };
    // No row can be read without these.
    let required = ["event", "approximate", "complete"];
    let names = table.columns().iter().map(Column::name);
    table.without(&names.filter(|name| !kept.contains(name) && !required.contains(name)).collect::<Vec<_>>())
}

/// The capture's shader clock: as measured, or else the stated one that its times were made from.
pub(super) fn usual_hz(summary: &Summary) -> Option<u64> {
    let stated = || Some((units::ratio(summary.busy_cycles?, summary.busy_ns?)? * 1e9) as u64);
    summary.shader_clock_hz.or_else(stated)
}

pub(super) fn read_events(
    snapshot: &Snapshot,
    part: Option<u32>,
    unit: TimeUnit,
    options: &Options,
) -> Result<(Vec<ComparedEvent>, Vec<EventCost>), Error> {
    let mut reader = EventReader {
        options,
        unit,
        usual_hz: usual_hz(snapshot.summary()),
        dispatches: RowsByEvent::new(snapshot, |row: &Dispatch| row.event)?,
        draws: RowsByEvent::new(snapshot, |row: &Draw| row.event)?,
        barriers: RowsByEvent::new(snapshot, |row: &Barrier| row.event)?,
        stages: RowsByEvent::new(snapshot, |row: &EventStage| row.event)?,
        launches: HashMap::new(),
        kernels: HashMap::new(),
        code_bytes: snapshot.rows::<Shader>()?.iter().map(|row| (row.shader, row.code_bytes)).collect(),
        traced: read_traced_waves(snapshot)?,
    };
    // The ledger is in real time.
    let empty_slots = if unit == TimeUnit::Nanoseconds { read_empty_slots(snapshot)? } else { Vec::new() };
    let mut empty_slots = empty_slots.into_iter();
    let read = |row: Event| {
        let (event, cost) = reader.read(row);
        (ComparedEvent { part, empty_slots: empty_slots.next().unwrap_or_default(), ..event }, cost)
    };
    Ok(snapshot.rows::<Event>()?.iter().map(read).unzip())
}

impl EventReader<'_> {
    fn read(&mut self, event: Event) -> (ComparedEvent, EventCost) {
        let dispatch = self.dispatches.take(event.event);
        let draw = self.draws.take(event.event).map(|row| (row.vertices, row.instances));
        let barrier = self.barriers.take(event.event);
        let clock_hz = event.shader_clock_hz.or(self.usual_hz);
        let mut shaders = Vec::new();
        while let Some(stage) = self.stages.take(event.event) {
            shaders.push(self.shader(&stage, clock_hz));
        }
        let hashes: Vec<_> = shaders.iter().filter_map(|shader| shader.code_hash).collect();
        let actions = barrier.as_ref().map(|barrier| Box::new(barrier_actions(barrier)));
        let grid = dispatch.as_ref().map(|row| (row.groups_x, row.groups_y, row.groups_z));
        let exposed_ns = barrier.and_then(|barrier| barrier.exposed_ns);
        let cost = EventCost {
            time: self.time(
                event.attributed_ns.map(|ns| ns as f64),
                event.attributed_cycles.map(|cycles| cycles as f64),
                clock_hz,
            ),
            idle_ticks: self.time(exposed_ns.map(|ns| ns as f64), None, clock_hz).ticks,
        };
        // A log without waves tells an event's size by its threads.
        let threads = event.threads.filter(|_| event.waves.is_none());
        let compared = ComparedEvent {
            number: event.event,
            kind: event.kind,
            call: event.call,
            path: event.region,
            pipeline: event.pipeline,
            kernel: dispatch.as_ref().and_then(|row| self.kernel(row)),
            code: if hashes.is_empty() { digest((event.pipeline, &actions)) } else { digest(hashes) },
            size: digest((grid, draw, event.count, threads)),
            workgroup_size: dispatch.and_then(|row| row.workgroup_size),
            actions,
            shaders: shaders[..].into(),
            waves: event.waves.map(|waves| CountRange::of(waves as f64)),
            is_approximate: event.approximate,
            ..ComparedEvent::default()
        };
        (compared, cost)
    }

    /// Such as `gemm`, or by size `gemm [64×64×1]`.
    fn kernel(&mut self, dispatch: &Dispatch) -> Option<Arc<KernelName>> {
        let name = dispatch.name.clone().filter(|name| !is_generic_name(name));
        let size = self.options.by_size.then(|| launch_size(dispatch));
        if name.is_none() && size.is_none() {
            return None;
        }
        let kernel = self.kernels.entry((name, size)).or_insert_with_key(|(name, size)| {
            let with_size = |name: Option<String>| joined(name.iter().chain(size), " ");
            let whole = with_size(name.as_deref().map(String::from)).into();
            Arc::new(KernelName { whole, short: with_size(name.as_deref().map(short_name)) })
        });
        Some(kernel.clone())
    }

    fn time(&self, ns: Option<f64>, cycles: Option<f64>, clock_hz: Option<u64>) -> GpuTime {
        GpuTime::of(ns, cycles, clock_hz).counted_in(self.unit)
    }

    fn shader(&mut self, row: &EventStage, clock_hz: Option<u64>) -> StageShader {
        let traced = self.traced.remove(&(Some(row.event), row.stage)).unwrap_or_default();
        let life = self.time(row.mean_wave_ns, row.mean_wave_cycles, clock_hz).ticks;
        let narrow = |value: Option<u64>| value?.try_into().ok();
        let launched = LaunchedShader {
            stage: row.stage,
            code_hash: row.code_hash,
            code_bytes: narrow(row.shader.and_then(|shader| self.code_bytes.get(&shader).copied())),
            wave_size: row.wave_size as u32,
            vgprs: narrow(row.vgprs),
            sgprs: narrow(row.sgprs),
            lds_bytes: narrow(row.lds_bytes),
            scratch_bytes: narrow(row.scratch_bytes),
            waves_per_simd: narrow(row.waves_per_simd),
            occupancy_limit: row.occupancy_limit,
        };
        let alike = self.launches.entry((row.shader, row.stage)).or_default();
        if alike.as_deref() != Some(&launched) {
            *alike = None;
        }
        StageShader {
            launched: alike.get_or_insert_with(|| Arc::new(launched)).clone(),
            instructions: traced.instructions.map(CountRange::of),
            time: WaveTime { waves: row.waves as f64, ticks: row.waves as f64 * life, states: traced.states.into() },
        }
    }
}

fn read_traced_waves(snapshot: &Snapshot) -> Result<HashMap<(Option<u32>, Stage), TracedWaves>, Error> {
    let mut traced: HashMap<_, TracedWaves> = HashMap::new();
    for row in snapshot.rows::<Mix>()? {
        *traced.entry((row.event, row.stage)).or_default().instructions.get_or_insert(0.0) += row.hits_per_wave;
    }
    for row in snapshot.rows::<StateTime>()? {
        let state = CyclesByState { state: row.state, on: row.on, cycles: row.cycles as f32 };
        traced.entry((row.event, row.stage)).or_default().states.push(state);
    }
    Ok(traced)
}

/// Such as `[64×64×1]`.
fn launch_size(dispatch: &Dispatch) -> String {
    match (dispatch.groups_x, dispatch.groups_y, dispatch.groups_z) {
        (Some(x), Some(y), Some(z)) => format!("[{x}×{y}×{z}]"),
        _ => dispatch
            .threads
            .map_or("[unknown size]".into(), |threads| format!("[{}]", units::counted(threads, "thread"))),
    }
}

fn barrier_actions(barrier: &Barrier) -> BarrierWork {
    let unless_empty = |list: &Option<Arc<str>>| list.clone().filter(|list| !list.is_empty());
    BarrierWork {
        waits: unless_empty(&barrier.waits),
        flushes: unless_empty(&barrier.flushes),
        invalidates: unless_empty(&barrier.invalidates),
    }
}
