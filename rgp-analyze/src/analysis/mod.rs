//! From traces to events on one time line. Every table but `chunks` is a view of the [`Analysis`].

mod attribute;
mod checks;
pub(crate) mod clock;
mod damage;
pub(crate) mod diagnostics;
pub(crate) mod events;
pub(crate) mod launch;
mod measured;
mod queues;
pub(crate) mod sweep;
mod timeline;

use std::collections::{BTreeSet, HashSet};

use clock::Clock;
use diagnostics::Diagnostics;
use events::{Event, Gathered, Region};
use rgp_format::Gfx;
use rgp_format::code::Code;
use rgp_format::container::{Container, Profile};
use rgp_format::occupancy::Hardware;
use rgp_format::sqtt::Place;
use sweep::Activity;
use timeline::{Timeline, Unplaced};

use crate::decode::{Decoded, Trace};
use crate::span::{Span, Spans};
use crate::units;

/// The owner of waves that belong to no event.
pub(crate) const NO_EVENT: u32 = u32::MAX;

pub(crate) struct Analysis {
    pub(crate) container: Container,
    pub(crate) gfx: Option<Gfx>,
    pub(crate) timeline: Timeline,
    /// By part, then engine.
    pub(crate) recordings: Vec<Recording>,
    /// In command order.
    pub(crate) events: Vec<Event>,
    /// In order of their pushes, so each comes after its parent.
    pub(crate) regions: Vec<Region>,
    /// When any wave ran.
    pub(crate) busy: Spans,
    /// The waves of no event.
    pub(crate) stray_waves: u64,
    pub(crate) stray_activity: Activity,
    pub(crate) queues: queues::Queues,
    pub(crate) code: Code,
    pub(crate) hardware: Option<Hardware>,
    pub(crate) engines: BTreeSet<u32>,
    /// The wave slots of the traced engines.
    pub(crate) wave_slots: Option<u64>,
    pub(crate) diagnostics: Diagnostics,
}

/// A trace with its place in the capture.
pub(crate) struct Recording {
    /// Its index among the profile's streams.
    pub(crate) stream: usize,
    pub(crate) engine: u32,
    /// The stream's part, and its number among the traces joined in that stream. Traces of one part saw the same commands.
    pub(crate) part: (u32, usize),
    pub(crate) trace: Trace,
    pub(crate) clock: Clock,
    /// The clock comes from the trace's own realtime samples.
    pub(crate) is_measured: bool,
    /// The event of each cohort, or [`NO_EVENT`].
    pub(crate) owners: Vec<u32>,
}

impl Recording {
    pub(crate) fn edge_ns(&self, index: usize) -> Option<i64> {
        self.trace.edges.cycles_at(index).map(|cycles| self.clock.ns(cycles))
    }

    /// How many edges come before a time.
    pub(crate) fn edges_before(&self, time: i64) -> usize {
        let (mut low, mut high) = (0, self.trace.edges.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.edge_ns(middle) < Some(time) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// Each stretch in which a wave held a slot, with its event, in order of their ends.
    fn stretches(&self) -> impl Iterator<Item = (Span, u32)> {
        let (mut starts, mut clock) = (vec![0; Place::COUNT], self.clock.reader());
        self.trace.edges.iter_from(0).filter_map(move |(cycles, edge)| {
            let (time, start) = (clock.ns(cycles), &mut starts[edge.place().index()]);
            let span = Span { start: std::mem::replace(start, time), end: time };
            (!edge.change().rises()).then(|| (span, self.owners[edge.cohort()]))
        })
    }
}

impl Analysis {
    /// `plainly` takes the plain twin of every fast path. The error is a limit that the capture passes.
    pub(crate) fn new(profile: &Profile, decoded: Vec<Decoded>, plainly: bool) -> Result<Self, String> {
        let mut diagnostics = Diagnostics::default();
        profile.problems.iter().for_each(|problem| diagnostics.problem(problem));
        let is_broken = decoded.iter().map(|decoded| decoded.broken.is_some()).collect();
        let traces = gather_traces(profile, decoded, &mut diagnostics)?;
        let trace_count = traces.len();
        let (mut recordings, timeline) = timeline::place(traces, profile, &mut diagnostics);

        let mut gathered = Gathered::default();
        gathered.events = measured::events(&profile.measurements)?;
        let context = damage::Context { profile, is_broken, is_timed: timeline.is_timed };
        let engines: BTreeSet<_> = profile.streams.iter().map(|stream| stream.engine).collect();
        let active = profile.gpu.iter().flat_map(|gpu| &gpu.compute_units).filter(|&&units| units > 0).count();
        // Which engine's trace, or which rows of a log, the container lost is not known, so any event may be short.
        let lost_a_trace = trace_count > recordings.len()
            || profile.problems.iter().any(|problem| problem.loses_work)
                && (engines.len() < active || !profile.streams.iter().any(|stream| stream.cut));
        for part in recordings.chunk_by_mut(|a, b| a.part == b.part) {
            let first = gathered.events.len();
            gathered.add(part, &context, &mut diagnostics)?;
            let events = &mut gathered.events[first..];
            let is_short = profile.container != Container::Att && part.len() < engines.len();
            let message = "An engine's trace is empty or missing, so its share of the waves is too. Capture again.";
            diagnostics.error("missing_engine", None, (is_short && !events.is_empty()).into(), message);
            events.iter_mut().for_each(|event| event.is_complete &= !is_short && !lost_a_trace);
            checks::check_events(events, first, active > 0 && part.len() >= active, &mut diagnostics);
        }

        let Gathered { mut events, regions, strays, .. } = gathered;
        let stray_waves = strays.iter().map(|&(_, waves)| waves).sum();
        let sweep_plainly = |waves: Vec<_>| sweep::sweep_plainly(&waves, events.len());
        let mut swept = match profile.container {
            Container::IntelMeasure => sweep_plainly(events.iter().map(|event| event.span).zip(0..).collect()),
            _ if plainly => sweep_plainly(recordings.iter().flat_map(Recording::stretches).collect()),
            _ => {
                let extents = events.iter().filter_map(|event| Some((event.worked()?, event.waves())));
                sweep::sweep(&recordings, extents.chain(strays).collect(), events.len())
            }
        };
        let stray_activity = swept.activity.pop().unwrap_or_default();
        events.iter_mut().zip(swept.activity).for_each(|(event, activity)| event.activity = activity);

        let code = Code::read(profile, &launch::traced_loads(&recordings, profile));
        code.problems.iter().for_each(|problem| diagnostics.problem(problem));
        let gfx = profile.gfx.or(recordings.first().map(|recording| recording.trace.header.gfx()));
        let mut analysis = Self {
            container: profile.container,
            gfx,
            queues: queues::Queues::new(profile, &timeline),
            timeline,
            recordings,
            events,
            regions,
            busy: swept.busy,
            stray_waves,
            stray_activity,
            hardware: gfx.and_then(|gfx| Hardware::of(gfx, profile.gpu.as_ref(), &code)),
            code,
            wave_slots: wave_slots(profile, &engines),
            engines,
            diagnostics,
        };
        analysis.find_pipelines(profile);
        analysis.report();
        Ok(analysis)
    }

    fn find_pipelines(&mut self, profile: &Profile) {
        let correlated: HashSet<_> =
            profile.correlations.iter().map(|one| (one.api_hash, Some(one.internal_hash))).collect();
        for index in 0..self.events.len() {
            let shares_code = |hash, shader: &rgp_format::code::Shader| {
                correlated.contains(&(hash, self.code.objects[shader.object].hash))
            };
            self.events[index].pipeline =
                self.pipeline_of(&self.events[index], shares_code).or(self.events[index].pipeline);
        }
    }

    fn report(&mut self) {
        if self.timeline.has_gpu_times {
            checks::check_submits(&self.events, &self.queues.running, &mut self.diagnostics);
        }
        let share = match self.timeline.is_timed {
            true => format!("{} of the busy time", units::duration(self.stray_activity.attributed_ns)),
            false => "a share of the busy time".into(),
        };
        let message = format!(
            "Waves belong to no event, as when their work was issued before the trace or by another process. They take {share}."
        );
        self.diagnostics.warning("waves_without_event", None, self.stray_waves, message);
        let is_empty =
            self.recordings.is_empty() && self.container != Container::IntelMeasure && self.diagnostics.is_complete();
        let message = "The capture has no tokens, so nothing was measured. The driver ran without a GPU, or the trace never started.";
        self.diagnostics.warning("no_tokens", None, is_empty.into(), message);
    }

    /// The events that a capture has, with their numbers.
    pub(crate) fn numbered_events(&self) -> impl Iterator<Item = (u32, &Event)> + Clone {
        self.events.iter().enumerate().map(|(number, event)| (number as u32, event))
    }
}

/// All traces, by part and engine.
fn gather_traces(
    profile: &Profile,
    decoded: Vec<Decoded>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Unplaced>, String> {
    let mut traces = Vec::new();
    for (index, (stream, decoded)) in profile.streams.iter().zip(decoded).enumerate() {
        if let Some(limit) = decoded.past_limit {
            return Err(limit);
        }
        if let Some(cause) = decoded.broken {
            let message = format!(
                "Decoding stopped because {cause}, and the engine's later waves are missing. If the file is not damaged, \
                 please report it with the output of `rgp diagnostics --report`."
            );
            diagnostics.error("broken_framing", Some(stream.engine), 1, message);
        }
        let place =
            |(number, trace)| Unplaced { stream: index, engine: stream.engine, part: (stream.part, number), trace };
        traces.extend(decoded.traces.into_iter().enumerate().map(place));
    }
    traces.sort_by_key(|one| (one.part, one.engine));
    Ok(traces)
}

fn wave_slots(profile: &Profile, engines: &BTreeSet<u32>) -> Option<u64> {
    let gpu = profile.gpu.as_ref()?;
    let units: Option<u64> =
        engines.iter().map(|&engine| gpu.compute_units.get(engine as usize).map(|&units| u64::from(units))).sum();
    units?.checked_mul(gpu.simds_per_cu?.into())?.checked_mul(gpu.slots_per_simd?.into()).filter(|&slots| slots > 0)
}
