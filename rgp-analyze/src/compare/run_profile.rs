//! One run, reduced to what comparing needs.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::diagnostic::{DiagnosticCode, Severity};

use crate::batch;
use crate::columns::Hash;
use crate::compare::empty_slots::EmptySlots;
use crate::compare::event_reader::{read_events, usual_hz, without_unused_columns};
use crate::compare::label_matching::{LabelMatcher, LabelPush, RegionId};
use crate::compare::options::Options;
use crate::compare::quantities::{CountRange, EventCost, GpuTime};
use crate::compare::time_unit::TimeUnit;
use crate::compare::wave_time::WaveTime;
use crate::error::{Error, ErrorKind};
use crate::store::{AnalysisVersion, Run, Snapshot};
use crate::tables::{Counter, Diagnostic, Region};
use crate::timeline::event::EventKind;

/// A shader as it was launched. The events that ran it alike share this.
#[derive(Debug, PartialEq)]
pub(super) struct LaunchedShader {
    pub(super) stage: Stage,
    pub(super) code_hash: Option<Hash>,
    pub(super) code_bytes: Option<u32>,
    pub(super) wave_size: u32,
    pub(super) vgprs: Option<u32>,
    pub(super) sgprs: Option<u32>,
    pub(super) lds_bytes: Option<u32>,
    pub(super) scratch_bytes: Option<u32>,
    pub(super) waves_per_simd: Option<u32>,
    pub(super) occupancy_limit: Option<f64>,
}

/// The shader of one stage of an event, and what its waves did.
#[derive(Clone, Debug)]
pub(super) struct StageShader {
    pub(super) launched: Arc<LaunchedShader>,
    /// Executed per wave.
    pub(super) instructions: Option<CountRange>,
    pub(super) time: WaveTime,
}

impl Deref for StageShader {
    type Target = LaunchedShader;

    fn deref(&self) -> &LaunchedShader {
        &self.launched
    }
}

/// A kernel's name, with its size if kernels are told apart by that.
#[derive(Debug)]
pub(super) struct KernelName {
    pub(super) whole: Arc<str>,
    /// What people are shown.
    pub(super) short: String,
}

/// A pipeline's hash, and a kernel's name. The kernels of one module share a hash.
pub(super) type PipelineId = (Option<Hash>, Option<Arc<str>>);

/// What a barrier does: the lists of the table `barriers`, `None` if empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct BarrierWork {
    pub(super) waits: Option<Arc<str>>,
    pub(super) flushes: Option<Arc<str>>,
    pub(super) invalidates: Option<Arc<str>>,
}

/// What an event is, apart from its time.
#[derive(Clone, Debug, Default)]
pub(super) struct ComparedEvent {
    /// Its capture, where a store of release 0.1.0 has several for one run.
    pub(super) part: Option<u32>,
    /// Its `event` in the tables.
    pub(super) number: u32,
    pub(super) kind: Option<EventKind>,
    pub(super) call: Option<Arc<str>>,
    pub(super) path: Option<Arc<str>>,
    /// `None` until [`RunProfile::resolve`].
    pub(super) region: Option<RegionId>,
    pub(super) pipeline: Option<Hash>,
    /// The kernel's or shader's name, if it has one of its own.
    pub(super) kernel: Option<Arc<KernelName>>,
    /// A digest of its machine code, or else of its pipeline's hash or its actions.
    pub(super) code: u64,
    /// A digest of its grid, or of its vertices and instances.
    pub(super) size: u64,
    pub(super) workgroup_size: Option<u64>,
    pub(super) actions: Option<Box<BarrierWork>>,
    pub(super) shaders: Box<[StageShader]>,
    pub(super) waves: Option<CountRange>,
    pub(super) empty_slots: EmptySlots,
    pub(super) is_approximate: bool,
}

impl ComparedEvent {
    pub(super) fn name(&self) -> Option<&Arc<str>> {
        self.kernel.as_ref().map(|kernel| &kernel.whole)
    }

    pub(super) fn is_barrier(&self) -> bool {
        self.kind == Some(EventKind::Barrier)
    }

    pub(super) fn pipeline_id(&self) -> Option<PipelineId> {
        let is_known = self.pipeline.is_some() || self.kernel.is_some();
        (is_known && !self.is_barrier()).then(|| (self.pipeline, self.name().cloned()))
    }
}

#[derive(Debug, Default)]
pub(super) struct RunProfile {
    pub(super) name: String,
    pub(super) unit: TimeUnit,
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
    "states",
    "ledger",
];

/// Runs read at a time: enough to keep the cores busy, and few enough for memory not to follow the history.
const MAX_RUNS_AT_A_TIME: usize = 32;
/// Large runs are read fewer at a time. Each of them keeps the cores busy by itself.
const MAX_EVENTS_AT_A_TIME: usize = 40_000;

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
    let mut unread = runs;
    let mut most_events = None;
    while !unread.is_empty() {
        let count = most_events.map_or(1, |events: usize| MAX_EVENTS_AT_A_TIME / events.max(1));
        let (next, later) = unread.split_at(count.clamp(1, MAX_RUNS_AT_A_TIME).min(unread.len()));
        for profile in batch::map(next, read) {
            most_events = most_events.max(profile.as_ref().ok().map(|profile| profile.events.len()));
            take(profile)?;
        }
        unread = later;
    }
    Ok(())
}

pub(super) fn digest(value: impl std::hash::Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn lacks_clock(snapshot: &Snapshot) -> bool {
    snapshot.summary().busy_ns.is_none() && snapshot.summary().waves > Some(0)
}

impl RunProfile {
    pub(super) fn read(run: &Run, options: &Options) -> Result<Self, Error> {
        let snapshots = run.load_narrowed(COMPARED_TABLES, without_unused_columns)?;
        let unit = if snapshots.iter().any(lacks_clock) { TimeUnit::Cycles } else { options.unit };
        let mut profile = Self { name: run.name().into(), unit, ..Self::default() };
        for (part, snapshot) in (0..).zip(&snapshots) {
            snapshot.require_complete()?;
            profile.add(snapshot, (snapshots.len() > 1).then_some(part), options)?;
        }
        if profile.busy.ticks <= 0.0 {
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

    fn add(&mut self, snapshot: &Snapshot, part: Option<u32>, options: &Options) -> Result<(), Error> {
        let summary = snapshot.summary();
        self.versions.insert(snapshot.version().clone());
        let busy_cycles = summary.busy_cycles.map(|cycles| cycles as f64);
        let busy = GpuTime::of(summary.busy_ns.map(|ns| ns as f64), busy_cycles, usual_hz(summary));
        let refuse = |message| Err(Error::new(ErrorKind::Unsupported, snapshot.name(), message));
        if lacks_clock(snapshot) && busy_cycles.is_none() {
            return refuse(
                "it has no clock, and the release that stored it kept no cycles; ingest it into a new store",
            );
        }
        if self.unit == TimeUnit::Cycles && busy.ticks > 0.0 && busy.cycles.is_nan() {
            return refuse(
                "it has no shader clocks, and another run has only those, so the two cannot be compared; capture both \
                 in the same way",
            );
        }
        if busy.ticks > 0.0 || busy.cycles > 0.0 {
            self.busy += busy.counted_in(self.unit);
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
        // The lack of a clock is told once, with the unit.
        let is_warning =
            |row: &Diagnostic| row.severity == Severity::Warning && &*row.code != DiagnosticCode::NoClock.name();
        self.warnings.extend(snapshot.rows::<Diagnostic>()?.iter().filter(is_warning));
        let label = |region: Region| LabelPush { path: region.region, name: region.name };
        self.labels.extend(snapshot.rows::<Region>()?.iter().map(label));
        for table in ["counters", "region_counters"].into_iter().filter_map(|name| snapshot.table(name)) {
            self.counts.extend(table.clone().rows::<Counter>()?.iter().filter(|row| row.value.is_some()));
        }
        let (events, costs) = read_events(snapshot, part, self.unit, options)?;
        if self.events.is_empty() {
            self.events = events;
        } else {
            self.events.extend(events);
        }
        self.costs.extend(costs);
        Ok(())
    }
}
