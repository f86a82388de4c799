//! Builds the [`Timeline`] from the decoded streams.

use std::collections::BTreeSet;

use rgp_format::code::Code;
use rgp_format::container::{Container, Profile};
use rgp_format::occupancy::Hardware;

use super::clock_sync::Unplaced;
use super::data::Timeline;
use super::join::Gathered;
use super::recording::Recording;
use super::submits::Queues;
use super::{checks, damage, intel, launch, pipelines, profiled, sweep};
use crate::decode::trace::Decoded;
use crate::diagnostics::Diagnostics;
use crate::units;

impl Timeline {
    /// `plainly` takes the plain twin of every fast path. The error is a limit that the capture passes.
    pub(crate) fn new(profile: &Profile, decoded: Vec<Decoded>, plainly: bool) -> Result<Self, String> {
        let mut diagnostics = Diagnostics::default();
        profile.problems.iter().for_each(|problem| diagnostics.problem(problem));
        let is_broken = decoded.iter().map(|decoded| decoded.broken.is_some()).collect();
        let traces = gather_traces(profile, decoded, &mut diagnostics)?;
        let trace_count = traces.len();
        let (mut recordings, clock_sync) = super::clock_sync::place(traces, profile, &mut diagnostics);

        let mut gathered = Gathered::default();
        gathered.events = intel::events(&profile.measurements)?;
        let engines: BTreeSet<_> = profile.streams.iter().map(|stream| stream.engine).collect();
        let active = profile.gpu.iter().flat_map(|gpu| &gpu.compute_units).filter(|&&units| units > 0).count();
        // A profiler traces only the engines that it is asked to.
        let lacks_engines = profile.container != Container::Att && (active == 0 || engines.len() < active);
        let queues = Queues::new(profile, &clock_sync, &recordings);
        let submits = if clock_sync.has_gpu_times { queues.running.hull() } else { None };
        let evidence =
            damage::Evidence { profile, is_broken, is_timed: clock_sync.is_timed, submits, active_engines: active };
        // Which engine's trace, or which rows of a log, the container lost is not known, so any event may be short.
        let lost_a_trace = trace_count > recordings.len()
            || profile.problems.iter().any(|problem| problem.loses_work)
                && (lacks_engines || !profile.streams.iter().any(|stream| stream.cut));
        for part in recordings.chunk_by_mut(|a, b| a.part == b.part) {
            let first = gathered.events.len();
            gathered.add(part, &evidence, &mut diagnostics)?;
            let events = &mut gathered.events[first..];
            let is_short = profile.container != Container::Att && part.len() < engines.len();
            let message = "An engine's trace is empty or missing, so its share of the waves is too. Capture again.";
            diagnostics.error("missing_engine", None, (is_short && !events.is_empty()).into(), message);
            events.iter_mut().for_each(|event| event.is_complete &= !is_short && !lost_a_trace);
            checks::check_events(events, first, evidence.has_all_engines(part), &mut diagnostics);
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
        let mut timeline = Self {
            container: profile.container,
            gfx,
            profiled_parts: profiled::profiled_parts(profile, &events),
            estimated_wave_slots: None,
            queues,
            clock_sync,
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
        pipelines::identify(&mut timeline, profile);
        timeline.estimate_wave_slots();
        timeline.report();
        Ok(timeline)
    }

    fn report(&mut self) {
        if self.clock_sync.has_gpu_times {
            checks::check_submits(&self.events, &self.queues.running, &mut self.diagnostics);
        }
        let share = match self.clock_sync.is_timed {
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
            let advice = if profile.container == Container::Att {
                "A buffer that the hardware left stale looks like this, so trace again."
            } else {
                "If the file is not damaged, please report it with the output of `rgp diagnostics --report`."
            };
            let message =
                format!("Decoding stopped because {cause}, and the engine's later waves are missing. {advice}");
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
