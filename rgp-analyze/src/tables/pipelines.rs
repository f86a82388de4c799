use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::code::{Abi, is_generic_name, short_name};
use rgp_format::occupancy::Limiter;

use super::barriers::list;
use super::names::{self, UsedIn};
use super::notes;
use crate::columns::{Hash, Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::selection::Selection;
use crate::time::Ticks;
use crate::timeline::cycle_counter::CycleCounter;
use crate::timeline::data::Timeline;
use crate::timeline::event::{ClockedTime, EventDetail, TimelineEvent};

table! {
    /// Each pipeline or kernel that ran, costliest first. A row with no pipeline and no name has all other work, so that
    /// `attributed_ns` adds up to the busy time.
    Pipeline in "pipelines" {
        /// The API's hash. The kernels of one HIP or OpenCL module share it.
        pipeline: Option<Hash>,
        /// The kernel's name, or the entry point of the pipeline's last stage.
        name: Option<Arc<str>>,
        /// The events that used it.
        events: u64,
        /// Their waves.
        waves: Option<u64>,
        /// The sum of their `attributed_ns`.
        attributed_ns: Option<i64> [Ns],
        /// The shortest of their durations.
        min_ns: Option<i64> [Ns],
        /// The median.
        median_ns: Option<i64> [Ns],
        /// The mean.
        mean_ns: Option<i64> [Ns],
        /// The longest.
        max_ns: Option<i64> [Ns],
        /// The stages that ran waves, joined by `, `.
        stages: Option<Arc<str>>,
        /// The most vector registers of any stage.
        vgprs: Option<u64>,
        /// The most LDS of any stage, with what its launches added.
        lds_bytes: Option<u64> [Bytes],
        /// The most scratch memory of any stage, per thread.
        scratch_bytes: Option<u64> [Bytes],
        /// The lowest occupancy that any stage's resources allow.
        occupancy_limit: Option<f64> [Share],
        /// The resource that sets that limit.
        limiter: Option<Limiter>,
        /// The region of its costliest event.
        region: Option<Arc<str>>,
        /// `attributed_ns` in shader clocks, which a capture without a clock has too.
        attributed_cycles: Option<u64> [Cycles],
        /// What to call it: a short name if the shader has one that tells, and otherwise its API stages or what the driver
        /// ran it for, its short hash, and the labels that it is used in.
        title: Option<Arc<str>>,
        /// The API's stages that ran, joined by ` + `.
        api_stages: Option<Arc<str>>,
        /// The vector registers of each stage, such as `vertex 24, pixel 48`.
        stage_vgprs: Option<Arc<str>>,
    }
}

/// What the events of one row share.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct PipelineKey<'a> {
    pipeline: Option<u64>,
    /// The shader, since the kernels of one HIP or OpenCL module share their pipeline.
    kernel: Option<usize>,
    /// The profiler's name for a kernel whose code is missing.
    profiled_name: Option<&'a str>,
}

impl<'a> PipelineKey<'a> {
    fn of(event: &TimelineEvent, timeline: &'a Timeline) -> Self {
        let code = &timeline.code;
        let shader = timeline.locate(event, Stage::Cs).map(|location| location.shader);
        let kernel = shader.filter(|&shader| code.objects[code.shaders[shader].object].abi == Some(Abi::Hsa));
        let profiled = timeline.profiled(event).filter(|_| shader.is_none());
        Self { pipeline: event.pipeline, kernel, profiled_name: profiled.and_then(|dispatch| dispatch.name.as_deref()) }
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    let mut groups: BTreeMap<PipelineKey, Vec<&TimelineEvent>> = BTreeMap::new();
    for (_, event) in selection.events().filter(|(_, event)| !matches!(event.detail, EventDetail::Barrier(_))) {
        groups.entry(PipelineKey::of(event, timeline)).or_default().push(event);
    }
    let other_work = PipelineKey::default();
    let has_strays = (timeline.stray_waves > 0 || timeline.stray_activity.peak > 0) && !selection.is_filtered();
    if has_strays {
        groups.entry(other_work).or_default();
    }
    let cycles = CycleCounter::new(timeline);
    let mut rows = Vec::with_capacity(groups.len());
    for (key, events) in groups {
        let mut row = timing(key.pipeline, &events, &selection);
        let mut attributed: Ticks = events.iter().map(|event| event.activity.attributed).sum();
        if key != other_work {
            add_resources(&mut row, &events, timeline);
            row.name = row.name.or(key.profiled_name.map(Arc::from));
            row.title = title(&row, &events, timeline).map(Arc::from);
        } else if has_strays {
            row.waves = row.waves.map(|waves| waves + timeline.stray_waves);
            attributed += timeline.stray_activity.attributed;
        }
        let clocked = events.iter().map(|event| event.clocked).fold(ClockedTime::default(), ClockedTime::plus);
        row.attributed_ns = selection.ns(attributed);
        row.attributed_cycles = cycles.count(attributed, clocked);
        rows.push((attributed, row));
    }
    rows.sort_by_key(|&(attributed, _)| std::cmp::Reverse(attributed));
    Ok(notes::table_of(&selection, rows.into_iter().map(|(_, row)| row), "draws or dispatches"))
}

fn timing(pipeline: Option<u64>, events: &[&TimelineEvent], selection: &Selection) -> Pipeline {
    let mut durations: Vec<_> = events.iter().map(|event| event.span.len()).collect();
    durations.sort_unstable();
    let count = durations.len();
    let median = durations.get(count / 2).map(|upper| Ticks(upper.0.midpoint(durations[(count - 1) / 2].0)));
    let total: i128 = durations.iter().copied().map(i128::from).sum();
    let mean = total.checked_div(count as i128).map(|mean| Ticks(mean as i64));
    let costliest = events.iter().rev().max_by_key(|event| event.activity.attributed);
    Pipeline {
        pipeline: pipeline.map(Hash),
        name: None,
        events: count as u64,
        waves: events.iter().map(|event| event.work().map(|_| event.waves())).sum(),
        attributed_ns: None,
        attributed_cycles: None,
        min_ns: selection.ns(durations.first().copied()),
        median_ns: selection.ns(median),
        mean_ns: selection.ns(mean),
        max_ns: selection.ns(durations.last().copied()),
        stages: None,
        vgprs: None,
        lds_bytes: None,
        scratch_bytes: None,
        occupancy_limit: None,
        limiter: None,
        region: costliest.and_then(|event| selection.timeline.region_path(event)),
        title: None,
        api_stages: None,
        stage_vgprs: None,
    }
}

fn add_resources(row: &mut Pipeline, events: &[&TimelineEvent], timeline: &Timeline) {
    let mut stages = BTreeSet::new();
    // By stage and shader.
    let mut shader_vgprs = BTreeMap::new();
    let mut last_stage = None;
    for (event, run) in events.iter().flat_map(|event| event.stages.iter().map(move |run| (event, run))) {
        let launch = timeline.launch(event, run.stage);
        stages.insert(run.stage);
        shader_vgprs.insert((run.stage, launch.location.map(|location| location.shader)), launch.resources.vgprs);
        last_stage = last_stage.max(launch.location.map(|location| (run.stage, location.shader)));
        row.vgprs = row.vgprs.max(launch.resources.vgprs.map(u64::from));
        row.lds_bytes = row.lds_bytes.max(launch.resources.lds_bytes.map(u64::from));
        row.scratch_bytes = row.scratch_bytes.max(launch.resources.scratch_bytes.map(u64::from));
        if let Some(limit) = launch.limit.filter(|limit| row.occupancy_limit.is_none_or(|lowest| limit.share < lowest))
        {
            row.occupancy_limit = Some(limit.share);
            row.limiter = Some(limit.limiter);
        }
    }
    row.name = last_stage.map(|(_, shader)| timeline.code.shaders[shader].name().into());
    row.stages = (!stages.is_empty()).then(|| list(stages.into_iter().map(Stage::name)));
    let shaders = shader_vgprs.keys().filter_map(|&(_, shader)| Some(&timeline.code.shaders[shader?]));
    row.api_stages = names::api_stages(shaders).map(Arc::from);
    let describe = |(&(stage, shader), &vgprs): (&(Stage, Option<usize>), &Option<u32>)| {
        let api_stage = shader.and_then(|shader| names::api_stage(&timeline.code.shaders[shader]));
        Some(format!("{} {}", api_stage.as_deref().unwrap_or(stage.name()), vgprs?))
    };
    let vgprs: Vec<String> = shader_vgprs.iter().filter_map(describe).collect();
    row.stage_vgprs = (!vgprs.is_empty()).then(|| vgprs.join(", ").into());
}

fn title(row: &Pipeline, events: &[&TimelineEvent], timeline: &Timeline) -> Option<String> {
    if let Some(name) = row.name.as_deref().filter(|name| !is_generic_name(name)) {
        return Some(short_name(name));
    }
    let costliest = events.iter().max_by_key(|event| event.activity.attributed)?;
    let kind = match names::request(timeline, costliest) {
        Some(request) => Some(format!("driver: {request}")),
        None => row.api_stages.as_deref().or(row.stages.as_deref()).map(str::to_owned),
    };
    let hash = row.pipeline.map(Hash::short);
    let place = match costliest.region.filter(|_| timeline.build_label(costliest).is_some()) {
        // The labels of a build are the driver's, and long with its parameters.
        Some(step) => timeline.regions[step].name.split('(').next().map(|step| format!("({step})")),
        None => UsedIn::of(timeline, events.iter().copied()).map(|used| format!("in {}{}", used.path, used.others())),
    };
    Some([hash, kind, place].into_iter().flatten().collect::<Vec<_>>().join(" "))
}
