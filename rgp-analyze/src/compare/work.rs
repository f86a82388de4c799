//! One run, reduced to what comparing needs.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::iter::Sum;
use std::ops::AddAssign;
use std::sync::Arc;

use super::Options;
use super::labels::{Label, Labels, RegionId};
use crate::store::{Run, Snapshot};
use crate::tables::{
    Barrier, Counter, Diagnostic, Dispatch, Draw, Event, EventKind, EventStage, Mix, Region, Severity, Shader, Stage,
};
use crate::{Error, ErrorKind, Hash, batch};

/// A time, counted both ways.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Time {
    pub(super) ns: f64,
    /// NaN where the clock is unknown, which a sum then inherits.
    pub(super) cycles: f64,
}

impl Time {
    pub(super) fn at(ns: i64, clock_hz: Option<u64>) -> Self {
        Self { ns: ns as f64, cycles: clock_hz.map_or(f64::NAN, |hz| ns as f64 * hz as f64 / 1e9) }
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, more: Self) {
        (self.ns, self.cycles) = (self.ns + more.ns, self.cycles + more.cycles);
    }
}

/// The range and mean of a count over repeats.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spread {
    least: f64,
    most: f64,
    pub(super) mean: f64,
    count: f64,
}

impl Spread {
    pub(super) fn of(value: f64) -> Self {
        Self { least: value, most: value, mean: value, count: 1.0 }
    }

    pub(super) fn join(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        one.into_iter().chain(other).reduce(|a, b| Self {
            least: a.least.min(b.least),
            most: a.most.max(b.most),
            mean: a.mean + (b.mean - a.mean) * b.count / (a.count + b.count),
            count: a.count + b.count,
        })
    }

    /// Whether no run of one lies among those of the other, and their means are at least this share apart.
    pub(super) fn differs(self, new: Self, share: f64) -> bool {
        (self.most < new.least || new.most < self.least) && (new.mean - self.mean).abs() >= share * self.mean.abs()
    }
}

impl Sum for Spread {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::of(0.0), |a, b| Self {
            least: a.least + b.least,
            most: a.most + b.most,
            mean: a.mean + b.mean,
            count: 1.0,
        })
    }
}

/// The shader of one stage of an event.
#[derive(Clone, Debug)]
pub(super) struct Program {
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
    pub(super) instructions: Option<Spread>,
}

/// A pipeline's hash, and a kernel's name. The kernels of one module share a hash.
pub(super) type PipelineId = (Option<Hash>, Option<Arc<str>>);

/// What an event is, apart from its time.
#[derive(Clone, Debug, Default)]
pub(super) struct Step {
    /// Its capture, in a run of several.
    pub(super) part: Option<usize>,
    pub(super) event: u32,
    pub(super) kind: Option<EventKind>,
    pub(super) call: Option<Arc<str>>,
    pub(super) path: Option<Arc<str>>,
    /// `None` until [`Work::resolve`].
    pub(super) region: Option<RegionId>,
    pub(super) pipeline: Option<Hash>,
    /// The kernel's or shader's name, if it has one of its own.
    pub(super) name: Option<Arc<str>>,
    /// A digest of its machine code, or else of its pipeline's hash or its actions.
    pub(super) code: u64,
    /// A digest of its grid, or of its vertices and instances.
    pub(super) size: u64,
    pub(super) workgroup_size: Option<u64>,
    /// What a barrier does.
    pub(super) actions: Option<String>,
    pub(super) programs: Vec<Program>,
    pub(super) waves: Option<Spread>,
    pub(super) is_approximate: bool,
}

impl Step {
    pub(super) fn is_barrier(&self) -> bool {
        self.kind == Some(EventKind::Barrier)
    }

    pub(super) fn pipeline_id(&self) -> Option<PipelineId> {
        let is_known = self.pipeline.is_some() || self.name.is_some();
        (is_known && !self.is_barrier()).then(|| (self.pipeline, self.name.clone()))
    }
}

/// What an event took.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub(super) time: Time,
    /// The time for which a barrier left the GPU empty.
    pub(super) idle_ns: f64,
}

#[derive(Debug, Default)]
pub(super) struct Work {
    pub(super) name: String,
    pub(super) busy: Time,
    pub(super) steps: Vec<Step>,
    /// One for each step.
    pub(super) costs: Vec<Cost>,
    pub(super) labels: Vec<Label>,
    /// Over each capture, and over each push of a label.
    pub(super) counts: Vec<Counter>,
    /// How it was taken: what, and its value.
    pub(super) settings: BTreeSet<(&'static str, String)>,
    pub(super) warnings: Vec<Diagnostic>,
}

/// Runs read at a time: enough to keep the cores busy, and few enough for memory not to follow the history.
const BATCH: usize = 32;

/// Reads the runs on all cores, and hands them over in order.
pub(super) fn read_each(
    runs: &[Run],
    options: &Options,
    mut take: impl FnMut(Result<Work, Error>) -> Result<(), Error>,
) -> Result<(), Error> {
    let read = |run: &Run| {
        if options.monitor.is_interrupted() {
            return Err(Error::new(ErrorKind::Interrupted, run.name(), "interrupted"));
        }
        let work = Work::read(run);
        options.monitor.advance(1);
        work
    };
    runs.chunks(BATCH).flat_map(|runs| batch::map(runs, read)).try_for_each(&mut take)
}

pub(super) fn digest(value: impl std::hash::Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Work {
    pub(super) fn read(run: &Run) -> Result<Self, Error> {
        let snapshots = run.load()?;
        let mut work = Self { name: run.name().into(), ..Self::default() };
        for (part, snapshot) in snapshots.iter().enumerate() {
            snapshot.require_complete()?;
            work.add(snapshot, (snapshots.len() > 1).then_some(part))?;
        }
        if work.busy.ns <= 0.0 {
            let message = "no work was measured in it, so it cannot be compared; see `rgp summary`, and capture a frame \
                           or submission that draws or dispatches";
            return Err(Error::new(ErrorKind::Unsupported, run.name(), message));
        }
        let has_instructions = work.steps.iter().flat_map(|step| &step.programs).any(|one| one.instructions.is_some());
        for (setting, is_on) in [("instruction tracing", has_instructions), ("counters", !work.counts.is_empty())] {
            work.settings.insert((setting, if is_on { "on" } else { "off" }.into()));
        }
        Ok(work)
    }

    /// Gives each step its region among those of all runs, and tells the region of each path.
    pub(super) fn resolve(&mut self, labels: &mut Labels) -> HashMap<Arc<str>, RegionId> {
        let regions = labels.resolve(&self.labels);
        for step in &mut self.steps {
            step.region = step.path.as_ref().and_then(|path| regions.get(path).copied());
        }
        regions
    }

    fn add(&mut self, snapshot: &Snapshot, part: Option<usize>) -> Result<(), Error> {
        let summary = snapshot.summary();
        let busy_ns = match summary.busy_ns {
            None if summary.waves > Some(0) => {
                let message =
                    "it does not say how fast its clock ran, so it has no times to compare; see `rgp diagnostics`";
                return Err(Error::new(ErrorKind::Unsupported, snapshot.name(), message));
            }
            busy_ns => busy_ns.unwrap_or(0),
        };
        if busy_ns > 0 {
            self.busy += Time::at(busy_ns, summary.shader_clock_hz);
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
        let label = |region: Region| Label { path: region.region, name: region.name };
        self.labels.extend(snapshot.rows::<Region>()?.iter().map(label));
        for table in ["counters", "region_counters"].into_iter().filter_map(|name| snapshot.table(name)) {
            self.counts.extend(table.clone().rows::<Counter>()?.iter().filter(|row| row.value.is_some()));
        }
        let (steps, costs) = steps(snapshot, part)?;
        self.steps.extend(steps);
        self.costs.extend(costs);
        Ok(())
    }
}

fn steps(snapshot: &Snapshot, part: Option<usize>) -> Result<(Vec<Step>, Vec<Cost>), Error> {
    let dispatches: HashMap<_, _> = snapshot.rows::<Dispatch>()?.iter().map(|row| (row.event, row)).collect();
    let barriers: HashMap<_, _> = snapshot.rows::<Barrier>()?.iter().map(|row| (row.event, row)).collect();
    let draws = snapshot.rows::<Draw>()?;
    let draws: HashMap<_, _> = draws.iter().map(|row| (row.event, (row.vertices, row.instances))).collect();
    let mut programs = programs(snapshot)?;
    let step = |event: Event| {
        let (dispatch, barrier) = (dispatches.get(&event.event), barriers.get(&event.event));
        let programs = programs.remove(&event.event).unwrap_or_default();
        let hashes: Vec<_> = programs.iter().filter_map(|program| program.code_hash).collect();
        let actions = barrier.map(actions);
        let grid = dispatch.map(|row| (row.groups_x, row.groups_y, row.groups_z));
        let clock_hz = event.shader_clock_hz.or(snapshot.summary().shader_clock_hz);
        let cost = Cost {
            time: Time::at(event.attributed_ns.unwrap_or(0), clock_hz),
            idle_ns: barrier.and_then(|barrier| barrier.exposed_ns).unwrap_or(0) as f64,
        };
        let step = Step {
            part,
            event: event.event,
            kind: event.kind,
            call: event.call,
            path: event.region,
            region: None,
            pipeline: event.pipeline,
            // Graphics compilers give every entry point of a stage the same name.
            name: dispatch.and_then(|row| row.name.clone()).filter(|name| !name.starts_with("_amdgpu_")),
            code: if hashes.is_empty() { digest((event.pipeline, &actions)) } else { digest(hashes) },
            size: digest((grid, draws.get(&event.event), event.count, event.threads.filter(|_| event.waves.is_none()))),
            workgroup_size: dispatch.and_then(|row| row.workgroup_size),
            actions,
            programs,
            waves: event.waves.map(|waves| Spread::of(waves as f64)),
            is_approximate: event.approximate,
        };
        (step, cost)
    };
    Ok(snapshot.rows::<Event>()?.iter().map(step).unzip())
}

fn actions(barrier: &Barrier) -> String {
    let lists = [("waits for", &barrier.waits), ("flushes", &barrier.flushes), ("invalidates", &barrier.invalidates)];
    let say = |(verb, list): (&str, &Option<Arc<str>>)| {
        list.as_ref().filter(|list| !list.is_empty()).map(|list| format!("{verb} {}", list.replace(", ", "+")))
    };
    let said: Vec<_> = lists.into_iter().filter_map(say).collect();
    if said.is_empty() { "does nothing".into() } else { said.join(", ") }
}

/// The shaders of each event.
fn programs(snapshot: &Snapshot) -> Result<HashMap<u32, Vec<Program>>, Error> {
    let code_bytes: HashMap<_, _> = snapshot.rows::<Shader>()?.iter().map(|row| (row.shader, row.code_bytes)).collect();
    let mut executed: HashMap<_, f64> = HashMap::new();
    for row in snapshot.rows::<Mix>()? {
        *executed.entry((row.event, row.stage)).or_default() += row.hits_per_wave;
    }
    let mut programs: HashMap<_, Vec<_>> = HashMap::new();
    for row in snapshot.rows::<EventStage>()? {
        programs.entry(row.event).or_default().push(Program {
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
            instructions: executed.get(&(Some(row.event), row.stage)).copied().map(Spread::of),
        });
    }
    Ok(programs)
}
