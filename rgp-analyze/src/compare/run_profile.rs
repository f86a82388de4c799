//! One run, reduced to what comparing needs.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::diagnostic::Severity;

use crate::columns::Hash;
use crate::compare::label_matching::{LabelMatcher, LabelPush, RegionId};
use crate::compare::options::Options;
use crate::compare::quantities::{CountRange, EventCost, GpuTime};
use crate::error::{Error, ErrorKind};
use crate::store::{AnalysisVersion, Run, Snapshot};
use crate::tables::{Barrier, Counter, Diagnostic, Dispatch, Draw, Event, EventStage, Mix, Region, Shader};
use crate::timeline::event::EventKind;
use crate::{batch, units};

/// The shader of one stage of an event.
#[derive(Clone, Debug)]
pub(super) struct StageShader {
    pub(super) stage: Stage,
    pub(super) code_hash: Option<Hash>,
    pub(super) code_bytes: Option<u64>,
    pub(super) wave_size: u64,
    pub(super) vgprs: Option<u64>,
    pub(super) sgprs: Option<u64>,
    pub(super) lds_bytes: Option<u64>,
    pub(super) scratch_bytes: Option<u64>,
    pub(super) waves_per_simd: Option<u64>,
    pub(super) occupancy_limit: Option<f64>,
    pub(super) waves: u64,
    /// Executed per wave.
    pub(super) instructions: Option<CountRange>,
}

/// A pipeline's hash, and a kernel's name. The kernels of one module share a hash.
pub(super) type PipelineId = (Option<Hash>, Option<Arc<str>>);

/// What a barrier does: the lists of the table `barriers`, `None` if empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct BarrierActions {
    pub(super) waits: Option<Arc<str>>,
    pub(super) flushes: Option<Arc<str>>,
    pub(super) invalidates: Option<Arc<str>>,
}

/// What an event is, apart from its time.
#[derive(Clone, Debug, Default)]
pub(super) struct ComparedEvent {
    /// Its capture, in a run of several.
    pub(super) part: Option<usize>,
    /// Its `event` in the tables.
    pub(super) number: u32,
    pub(super) kind: Option<EventKind>,
    pub(super) call: Option<Arc<str>>,
    pub(super) path: Option<Arc<str>>,
    /// `None` until [`RunProfile::resolve`].
    pub(super) region: Option<RegionId>,
    pub(super) pipeline: Option<Hash>,
    /// The kernel's or shader's name, if it has one of its own.
    pub(super) name: Option<Arc<str>>,
    /// A digest of its machine code, or else of its pipeline's hash or its actions.
    pub(super) code: u64,
    /// A digest of its grid, or of its vertices and instances.
    pub(super) size: u64,
    pub(super) workgroup_size: Option<u64>,
    pub(super) actions: Option<BarrierActions>,
    pub(super) shaders: Vec<StageShader>,
    pub(super) waves: Option<CountRange>,
    pub(super) is_approximate: bool,
}

impl ComparedEvent {
    pub(super) fn is_barrier(&self) -> bool {
        self.kind == Some(EventKind::Barrier)
    }

    pub(super) fn pipeline_id(&self) -> Option<PipelineId> {
        let is_known = self.pipeline.is_some() || self.name.is_some();
        (is_known && !self.is_barrier()).then(|| (self.pipeline, self.name.clone()))
    }
}

#[derive(Debug, Default)]
pub(super) struct RunProfile {
    pub(super) name: String,
    pub(super) busy: GpuTime,
    pub(super) events: Vec<ComparedEvent>,
    /// One for each event.
    pub(super) costs: Vec<EventCost>,
    pub(super) labels: Vec<LabelPush>,
    /// Over each capture, and over each push of a label.
    pub(super) counts: Vec<Counter>,
    /// How it was taken: what, and its value.
    pub(super) settings: BTreeSet<(&'static str, String)>,
    pub(super) warnings: Vec<Diagnostic>,
    /// The versions of rgp that made its tables.
    pub(super) versions: BTreeSet<AnalysisVersion>,
}

/// The tables that a profile is made from.
const COMPARED_TABLES: &[&str] = &[
    "events",
    "dispatches",
    "draws",
    "stages",
    "barriers",
    "regions",
    "shaders",
    "diagnostics",
    "counters",
    "region_counters",
    "mix",
];

/// Runs read at a time: enough to keep the cores busy, and few enough for memory not to follow the history.
const RUNS_AT_A_TIME: usize = 32;

/// Reads the runs on all cores, and hands them over in order.
pub(super) fn read_each(
    runs: &[Run],
    options: &Options,
    mut take: impl FnMut(Result<RunProfile, Error>) -> Result<(), Error>,
) -> Result<(), Error> {
    let read = |run: &Run| {
        if options.monitor.is_interrupted() {
            return Err(Error::new(ErrorKind::Interrupted, run.name(), "interrupted"));
        }
        let profile = RunProfile::read(run, options);
        options.monitor.advance(1);
        profile
    };
    for runs in runs.chunks(RUNS_AT_A_TIME) {
        for profile in batch::map(runs, read) {
            take(profile)?;
        }
    }
    Ok(())
}

pub(super) fn digest(value: impl std::hash::Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl RunProfile {
    pub(super) fn read(run: &Run, options: &Options) -> Result<Self, Error> {
        let snapshots = run.load_only(COMPARED_TABLES)?;
        let mut profile = Self { name: run.name().into(), ..Self::default() };
        for (part, snapshot) in snapshots.iter().enumerate() {
            snapshot.require_complete()?;
            profile.add(snapshot, (snapshots.len() > 1).then_some(part), options)?;
        }
        if profile.busy.ns <= 0.0 {
            let message = "no work was measured in it, so it cannot be compared; see `rgp summary`, and capture a frame \
                           or submission that draws or dispatches";
            return Err(Error::new(ErrorKind::Unsupported, run.name(), message));
        }
        let has_instructions =
            profile.events.iter().flat_map(|event| &event.shaders).any(|shader| shader.instructions.is_some());
        for (setting, is_on) in [("instruction tracing", has_instructions), ("counters", !profile.counts.is_empty())] {
            profile.settings.insert((setting, if is_on { "on" } else { "off" }.into()));
        }
        Ok(profile)
    }

    /// Gives each event its region among those of all runs, and tells the region of each path.
    pub(super) fn resolve(&mut self, labels: &mut LabelMatcher) -> HashMap<Arc<str>, RegionId> {
        let regions = labels.resolve(&self.labels);
        for event in &mut self.events {
            event.region = event.path.as_ref().and_then(|path| regions.get(path).copied());
        }
        regions
    }

    fn add(&mut self, snapshot: &Snapshot, part: Option<usize>, options: &Options) -> Result<(), Error> {
        let summary = snapshot.summary();
        if summary.busy_ns.is_none() && summary.waves > Some(0) {
            let message =
                "it does not say how fast its clock ran, so it has no times to compare; see `rgp diagnostics`";
            return Err(Error::new(ErrorKind::Unsupported, snapshot.name(), message));
        }
        self.versions.insert(snapshot.version().clone());
        let busy_ns = summary.busy_ns.unwrap_or(0);
        if busy_ns > 0 {
            self.busy += GpuTime::at(busy_ns, summary.shader_clock_hz);
        }
        let text = |value: &Option<Arc<str>>| value.as_deref().map(String::from);
        let settings = [
            ("GPU", text(&summary.gpu).or(text(&summary.gfx))),
            ("driver", text(&summary.producer)),
            ("driver version", text(&summary.driver)),
            ("API", text(&summary.api)),
            ("kind of file", Some(summary.container.to_string())),
            ("traced engines", summary.traced_engines.map(|engines| engines.to_string())),
            ("traced wave slots", summary.wave_slots.map(|slots| slots.to_string())),
        ];
        self.settings.extend(settings.into_iter().filter_map(|(what, value)| Some((what, value?))));
        self.warnings.extend(snapshot.rows::<Diagnostic>()?.iter().filter(|row| row.severity == Severity::Warning));
        let label = |region: Region| LabelPush { path: region.region, name: region.name };
        self.labels.extend(snapshot.rows::<Region>()?.iter().map(label));
        for table in ["counters", "region_counters"].into_iter().filter_map(|name| snapshot.table(name)) {
            self.counts.extend(table.clone().rows::<Counter>()?.iter().filter(|row| row.value.is_some()));
        }
        let (events, costs) = read_events(snapshot, part, options)?;
        self.events.extend(events);
        self.costs.extend(costs);
        Ok(())
    }
}

fn read_events(
    snapshot: &Snapshot,
    part: Option<usize>,
    options: &Options,
) -> Result<(Vec<ComparedEvent>, Vec<EventCost>), Error> {
    let dispatches: HashMap<_, _> = snapshot.rows::<Dispatch>()?.iter().map(|row| (row.event, row)).collect();
    let barriers: HashMap<_, _> = snapshot.rows::<Barrier>()?.iter().map(|row| (row.event, row)).collect();
    let draws = snapshot.rows::<Draw>()?;
    let draws: HashMap<_, _> = draws.iter().map(|row| (row.event, (row.vertices, row.instances))).collect();
    let mut shaders = read_shaders(snapshot)?;
    let convert = |event: Event| {
        let dispatch = dispatches.get(&event.event);
        let barrier = barriers.get(&event.event);
        let shaders = shaders.remove(&event.event).unwrap_or_default();
        let hashes: Vec<_> = shaders.iter().filter_map(|shader| shader.code_hash).collect();
        let actions = barrier.map(barrier_actions);
        let grid = dispatch.map(|row| (row.groups_x, row.groups_y, row.groups_z));
        let clock_hz = event.shader_clock_hz.or(snapshot.summary().shader_clock_hz);
        let cost = EventCost {
            time: GpuTime::at(event.attributed_ns.unwrap_or(0), clock_hz),
            idle_ns: barrier.and_then(|barrier| barrier.exposed_ns).unwrap_or(0) as f64,
        };
        // A log without waves tells an event's size by its threads.
        let threads = event.threads.filter(|_| event.waves.is_none());
        let compared = ComparedEvent {
            part,
            number: event.event,
            kind: event.kind,
            call: event.call,
            path: event.region,
            region: None,
            pipeline: event.pipeline,
            name: dispatch.and_then(|row| kernel_name(row, options)),
            code: if hashes.is_empty() { digest((event.pipeline, &actions)) } else { digest(hashes) },
            size: digest((grid, draws.get(&event.event), event.count, threads)),
            workgroup_size: dispatch.and_then(|row| row.workgroup_size),
            actions,
            shaders,
            waves: event.waves.map(|waves| CountRange::of(waves as f64)),
            is_approximate: event.approximate,
        };
        (compared, cost)
    };
    Ok(snapshot.rows::<Event>()?.iter().map(convert).unzip())
}

/// Such as `gemm`, or by size `gemm [64×64×1]`.
fn kernel_name(dispatch: &Dispatch, options: &Options) -> Option<Arc<str>> {
    let name = dispatch.name.clone().filter(|name| !rgp_format::code::is_generic_name(name));
    if !options.by_size {
        return name;
    }
    let size = match (dispatch.groups_x, dispatch.groups_y, dispatch.groups_z) {
        (Some(x), Some(y), Some(z)) => format!("{x}×{y}×{z}"),
        _ => dispatch.threads.map(|threads| units::counted(threads, "thread")).unwrap_or("unknown size".into()),
    };
    Some(name.map_or(format!("[{size}]"), |name| format!("{name} [{size}]")).into())
}

fn barrier_actions(barrier: &Barrier) -> BarrierActions {
    let unless_empty = |list: &Option<Arc<str>>| list.clone().filter(|list| !list.is_empty());
    BarrierActions {
        waits: unless_empty(&barrier.waits),
        flushes: unless_empty(&barrier.flushes),
        invalidates: unless_empty(&barrier.invalidates),
    }
}

/// The shaders of each event.
fn read_shaders(snapshot: &Snapshot) -> Result<HashMap<u32, Vec<StageShader>>, Error> {
    let code_bytes: HashMap<_, _> = snapshot.rows::<Shader>()?.iter().map(|row| (row.shader, row.code_bytes)).collect();
    let mut executed: HashMap<_, f64> = HashMap::new();
    for row in snapshot.rows::<Mix>()? {
        *executed.entry((row.event, row.stage)).or_default() += row.hits_per_wave;
    }
    let mut shaders: HashMap<_, Vec<_>> = HashMap::new();
    for row in snapshot.rows::<EventStage>()? {
        shaders.entry(row.event).or_default().push(StageShader {
            stage: row.stage,
            code_hash: row.code_hash,
            code_bytes: row.shader.and_then(|shader| code_bytes.get(&shader).copied()),
            wave_size: row.wave_size,
            vgprs: row.vgprs,
            sgprs: row.sgprs,
            lds_bytes: row.lds_bytes,
            scratch_bytes: row.scratch_bytes,
            waves_per_simd: row.waves_per_simd,
            occupancy_limit: row.occupancy_limit,
            waves: row.waves,
            instructions: executed.get(&(Some(row.event), row.stage)).copied().map(CountRange::of),
        });
    }
    Ok(shaders)
}
