//! Builds the [`Timeline`] from the decoded streams.

use std::collections::BTreeSet;

use rgp_format::code::Code;
use rgp_format::container::{Container, Profile};
use rgp_format::diagnostic::DiagnosticCode;
use rgp_format::occupancy::Hardware;

use super::clock_sync::{self, Unplaced};
use super::damage::Evidence;
use super::data::Timeline;
use super::event::TimelineEvent;
use super::event_builder::EventBuilder;
use super::file::TimelineFile;
use super::join::{self, StrayWaves};
use super::recording::Recording;
use super::submits::Queues;
use super::{checks, frames, intel, launch, pipelines, profiled, sweep};
use crate::decode::trace::Decoded;
use crate::diagnostics::Diagnostics;
use crate::ids::EventNumber;
use crate::span::{Span, Spans};
use crate::time::Ticks;

impl Timeline {
    /// `plainly` takes the plain twin of every fast path. The error is a limit that the capture passes.
    pub(crate) fn new(profile: &Profile, decoded: Vec<Decoded>, plainly: bool) -> Result<Self, String> {
        let (mut timeline, strays) = Self::unswept(profile, decoded)?;
        for recording in &mut timeline.recordings {
            recording.trace.keep_only_waves();
        }
        pipelines::identify(&mut timeline, profile);
        frames::place_events(&mut timeline, profile);
        timeline.sweep(&strays, plainly);
        timeline.report();
        Ok(timeline)
    }

    /// The events with their waves counted, and the waves of no event.
    pub(super) fn unswept(profile: &Profile, decoded: Vec<Decoded>) -> Result<(Self, Vec<StrayWaves>), String> {
        let mut diagnostics = Diagnostics::default();
        for problem in &profile.problems {
            diagnostics.problem(problem);
        }
        let is_broken = decoded.iter().map(|decoded| decoded.broken.is_some()).collect();
        let traces = gather_traces(profile, decoded, &mut diagnostics)?;
        let trace_count = traces.len();
        let (mut recordings, clock_sync) = clock_sync::place(traces, profile, &mut diagnostics);

        let measured_events = intel::events(&profile.measurements)?;
        let queues = Queues::new(profile, &clock_sync, &recordings);
        let engines: BTreeSet<_> = profile.streams.iter().map(|stream| stream.engine).collect();
        let evidence = Evidence {
            profile,
            is_broken,
            unit: clock_sync.unit,
            submits: if clock_sync.has_gpu_times { queues.running.hull() } else { None },
            active_engines: profile.gpu.iter().flat_map(|gpu| &gpu.compute_units).filter(|&&units| units > 0).count(),
        };
        let lost_a_trace = trace_count > recordings.len() || container_lost_a_trace(&evidence, engines.len());

        let mut builder = EventBuilder::new(measured_events, profile.api.as_ref().map(|info| info.api));
        let mut strays = Vec::new();
        for part in recordings.chunk_by_mut(|a, b| a.part == b.part) {
            let first = join::add_part(part, &mut builder, &mut strays, &evidence, &mut diagnostics)?;
            let events = &mut builder.events[first.index()..];
            let lacks_engine = profile.container != Container::Att && part.len() < engines.len();
            if lacks_engine && !events.is_empty() {
                let message = "An engine's trace is empty or missing, so its share of the waves is too. Capture again.";
                diagnostics.add(DiagnosticCode::MissingEngine, None, 1, message);
            }
            if lacks_engine || lost_a_trace {
                for event in &mut *events {
                    event.is_complete = false;
                }
            }
            if evidence.has_all_engines(part) {
                checks::check_events(events, first, &mut diagnostics);
            }
        }

        let EventBuilder { events, regions, .. } = builder;
        let code = Code::read(profile, &launch::traced_loads(&recordings, profile));
        for problem in &code.problems {
            diagnostics.problem(problem);
        }
        let gfx = profile.gfx.or(recordings.first().map(|recording| recording.trace.header.gfx()));
        let file = TimelineFile {
            input: 0,
            span: traced_span(&recordings, &events),
            events: EventNumber::new(0)..EventNumber::next_in(&events),
            submits: 0..profile.queue_events.len() as u32,
            clock_sync,
            address_space: 0,
            profiled_parts: profiled::profiled_parts(profile, &events),
        };
        let mut timeline = Self {
            container: profile.container,
            gfx,
            files: vec![file],
            untraced: Spans::default(),
            estimated_wave_slots: None,
            queues,
            presented_frames: 0,
            clock_sync,
            recordings,
            events,
            regions,
            busy: Spans::default(),
            wave_time: 0,
            cohort_sums: Default::default(),
            stray_waves: strays.iter().map(|stray| stray.waves).sum(),
            stray_activity: Default::default(),
            hardware: gfx.and_then(|gfx| Hardware::of(gfx, profile.gpu.as_ref(), &code)),
            code,
            wave_slots: wave_slots(profile, &engines),
            engines,
            diagnostics,
        };
        timeline.estimate_wave_slots();
        Ok((timeline, strays))
    }

    pub(super) fn sweep(&mut self, strays: &[StrayWaves], plainly: bool) {
        let swept = sweep_waves(self.container, &self.recordings, &self.events, strays, plainly);
        self.wave_time = swept.events.iter().chain([&swept.strays]).map(|one| i128::from(one.wave_time)).sum();
        for (event, activity) in self.events.iter_mut().zip(swept.events) {
            event.activity = activity;
        }
        self.stray_activity = swept.strays;
        self.busy = swept.busy;
    }

    pub(super) fn report(&mut self) {
        if self.clock_sync.has_gpu_times {
            checks::check_submits(&self.events, &self.queues.running, &mut self.diagnostics);
        }
        let share = match self.clock_sync.unit.nanos(self.stray_activity.attributed) {
            Some(nanos) => format!("{nanos} of the busy time"),
            None => "a share of the busy time".into(),
        };
        let message = format!(
            "Waves belong to no event, as when their work was issued before the trace or by another process. They take {share}."
        );
        self.diagnostics.add(DiagnosticCode::WavesWithoutEvent, None, self.stray_waves, message);
        if self.recordings.is_empty() && self.container != Container::IntelMeasure && self.diagnostics.is_complete() {
            let message = "The capture has no tokens, so nothing was measured. The driver ran without a GPU, or the trace never started.";
            self.diagnostics.add(DiagnosticCode::NoTokens, None, 1, message);
        }
    }
}

/// It ends after the last token's tick, so that nothing in one file is simultaneous with the next.
fn traced_span(recordings: &[Recording], events: &[TimelineEvent]) -> Span {
    let spans = recordings.iter().map(Recording::span).chain(events.iter().map(|event| event.span));
    let span = spans.fold(Span::default(), Span::hull);
    if recordings.is_empty() { span } else { Span { end: span.end + Ticks::ONE, ..span } }
}

/// Whether the container lost work that no cut stream accounts for. Which engine's trace, or which rows of a log, is then
/// not known, so any event may be short.
fn container_lost_a_trace(evidence: &Evidence, traced_engines: usize) -> bool {
    let Evidence { profile, active_engines, .. } = *evidence;
    // A profiler traces only the engines that it is asked to.
    let lacks_engines = profile.container != Container::Att && (active_engines == 0 || traced_engines < active_engines);
    let has_cut_stream = profile.streams.iter().any(|stream| stream.cut);
    profile.problems.iter().any(|problem| problem.loses_work) && (lacks_engines || !has_cut_stream)
}

fn sweep_waves(
    container: Container,
    recordings: &[Recording],
    events: &[TimelineEvent],
    strays: &[StrayWaves],
    plainly: bool,
) -> sweep::Swept {
    if container == Container::IntelMeasure {
        let waves: Vec<_> = EventNumber::enumerate(events).map(|(number, event)| (event.span, Some(number))).collect();
        return sweep::sweep_plainly(&waves, events.len());
    }
    if plainly {
        let waves: Vec<_> = recordings.iter().flat_map(Recording::stretches).collect();
        return sweep::sweep_plainly(&waves, events.len());
    }
    let of_events = events.iter().filter_map(|event| Some((event.worked()?, event.waves())));
    let extents = of_events.chain(strays.iter().map(|stray| (stray.span, stray.waves)));
    sweep::sweep(recordings, extents.collect(), events.len())
}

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
            let advice = if profile.container == Container::Att {
                "A buffer that the hardware left stale looks like this, so trace again."
            } else {
                "If the file is not damaged, please report it with the output of `rgp diagnostics --report`."
            };
            let message =
                format!("Decoding stopped because {cause}, and the engine's later waves are missing. {advice}");
            diagnostics.add(DiagnosticCode::BrokenFraming, Some(stream.engine), 1, message);
        }
        for (number, trace) in decoded.traces.into_iter().enumerate() {
            traces.push(Unplaced::new(index, stream, number, trace));
        }
    }
    Ok(traces)
}

fn wave_slots(profile: &Profile, engines: &BTreeSet<u32>) -> Option<u64> {
    let gpu = profile.gpu.as_ref()?;
    let units: Option<u64> =
        engines.iter().map(|&engine| gpu.compute_units.get(engine as usize).map(|&units| u64::from(units))).sum();
    units?.checked_mul(gpu.simds_per_cu?.into())?.checked_mul(gpu.slots_per_simd?.into()).filter(|&slots| slots > 0)
}
