//! What a trace lost, from when, and which events that touches.

use rgp_format::container::Profile;
use rgp_format::sqtt::Queue;

use super::event::Event;
use super::recording::Recording;
use crate::decode::commands::Work;
use crate::decode::launchers::{Progress, Standing};
use crate::decode::trace::Loss;
use crate::diagnostics::Diagnostics;
use crate::span::{Span, Spans};
use crate::units;

/// What the container and the decoder know about the streams.
pub(super) struct Evidence<'a> {
    pub(super) profile: &'a Profile,
    /// For each stream, whether its tokens break off before its end.
    pub(super) is_broken: Vec<bool>,
    /// Whether times can be shown.
    pub(super) is_timed: bool,
}

impl Evidence<'_> {
    /// Whether the stream has just the size of a trace buffer, which is whole pages, as another engine's has.
    fn looks_full(&self, stream: usize) -> bool {
        let streams = &self.profile.streams;
        let size = streams[stream].bytes.len();
        let neighbours = [stream.wrapping_sub(1), stream + 1].into_iter().filter_map(|index| streams.get(index));
        size >= 1 << 20 && (size + 32) % 4096 <= 32 && neighbours.into_iter().any(|other| other.bytes.len() == size)
    }

    fn when(&self, ns: i64) -> String {
        if self.is_timed { format!("at {}", units::duration(ns)) } else { "part of the way through".into() }
    }
}

/// Reports the losses of one recording and marks `events`, which are those of its part. `pairs` has the event of each
/// of its commands.
pub(super) fn assess(
    recording: &Recording,
    pairs: &[Option<u32>],
    events: &mut [Event],
    evidence: &Evidence,
    diagnostics: &mut Diagnostics,
) {
    let (trace, engine) = (&recording.trace, Some(recording.engine));
    let ns = |cycles| if cycles > trace.end_cycles { Span::ALWAYS.end } else { recording.clock.ns(cycles) };
    let span_of = |loss: &Loss| (Span { start: ns(loss.from), end: ns(loss.to) }, loss.first_slot);
    let mut losses: Vec<_> = trace.losses.iter().map(span_of).collect();
    if let Some(loss) = trace.losses.first() {
        let message = format!(
            "The hardware dropped tokens, first {}. Waves are missing from the events marked incomplete, and labels may be. \
             Capture again with instruction timing off, or with a lighter load.",
            evidence.when(ns(loss.from))
        );
        diagnostics.error("lost_packets", engine, trace.tally.lost_packets, message);
    }
    if ends_early(recording, pairs, events, evidence, diagnostics) {
        losses.push((Span { start: ns(trace.end_cycles), ..Span::ALWAYS }, trace.counts.first_open_slot));
    }
    if !losses.is_empty() {
        mark(recording, pairs, events, &losses);
    }
    report_tally(recording, diagnostics);
}

/// Marks the events that ran during a loss, or were still to launch waves when it began. Each loss comes with the first
/// slot that the graphics pipe had not passed.
fn mark(recording: &Recording, pairs: &[Option<u32>], events: &mut [Event], losses: &[(Span, u32)]) {
    let lost: Spans = losses.iter().map(|&(span, _)| span).collect();
    for event in &mut *events {
        // Engines disagree on a command's time by some tens of nanoseconds.
        event.is_complete &= !lost.touches(event.span.hull(Span { start: event.issued, end: event.issued + 50 }));
    }
    // Each queue's work as when it was issued, its slot, and its event.
    let mut queues: [Vec<(i64, u32, Option<u32>)>; Queue::COUNT] = Default::default();
    for (command, &event) in recording.trace.log.commands.iter().zip(pairs) {
        queues[command.queue.index()]
            .extend(command.work().map(|work| (recording.clock.ns(command.issued), work.slot, event)));
    }
    for (queue, work) in queues.iter().enumerate() {
        let mut marked = 0;
        for &(span, first_slot) in losses {
            let issued = work.partition_point(|&(issued, ..)| issued <= span.end);
            let first = match queue == Queue::GRAPHICS.index() {
                true => work.partition_point(|&(_, slot, _)| slot < first_slot),
                // A compute pipe launches one dispatch at a time.
                false => work.partition_point(|&(issued, ..)| issued < span.start).saturating_sub(1),
            };
            for event in work.get(first.max(marked)..issued).unwrap_or_default().iter().filter_map(|&(.., event)| event)
            {
                events[event as usize].is_complete = false;
            }
            marked = marked.max(issued);
        }
    }
}

/// Whether a launcher had not passed every marker event when the trace ended.
fn has_unpassed_slots(recording: &Recording) -> bool {
    let counts = &recording.trace.counts;
    let is_behind = |progress: &Progress| {
        progress.reports_events && progress.standing == Standing::Counted && progress.marks < counts.issued.marks
    };
    !counts.miscounted && counts.launchers.iter().any(|(_, progress)| is_behind(progress))
}

/// Whether the trace stops before the work does. The container does not say whether a buffer was full, so this goes
/// by what is left hanging.
fn ends_early(
    recording: &Recording,
    pairs: &[Option<u32>],
    events: &[Event],
    evidence: &Evidence,
    diagnostics: &mut Diagnostics,
) -> bool {
    let (trace, stream) = (&recording.trace, &evidence.profile.streams[recording.stream]);
    let when = evidence.when(recording.clock.ns(trace.end_cycles));
    if trace.is_last && stream.cut {
        let message = format!(
            "The file ends inside this engine's trace, {when}, and its later waves are missing. Copy the file again."
        );
        diagnostics.error("cut_stream", Some(recording.engine), 1, message);
        return true;
    }
    if evidence.is_broken[recording.stream] && trace.is_last {
        return true;
    }
    let has_run = |work: &Work| work.draw.is_some() || work.dispatch.is_some();
    let last_seen = pairs.iter().flatten().max().map_or(0, |&event| event as usize + 1);
    let lost_at_end = trace.losses.last().is_some_and(|loss| loss.to > trace.end_cycles);
    let misses_commands = !lost_at_end && events[last_seen..].iter().any(|event| event.work().is_some_and(has_run));
    let owned_wave_outlived = || {
        let cohorts = trace.cohorts.iter().zip(&recording.owners);
        cohorts
            .into_iter()
            .any(|(cohort, &owner)| cohort.cut && cohort.last_end == trace.end_cycles && owner != super::data::NO_EVENT)
    };
    let stopped = trace.counts.stopped;
    let ends_early = misses_commands
        || has_unpassed_slots(recording)
        || trace.tally.outlived > 0 && (!stopped || owned_wave_outlived())
        || trace.is_last && (stream.full || !stopped && evidence.looks_full(recording.stream));
    let (code, advice) = match stopped {
        true => ("stopped_early", "Let the GPU finish its work before the capture ends."),
        false => ("full_buffer", "Its buffer was probably full: enlarge it, or turn instruction timing off."),
    };
    let message = format!(
        "The trace ends {when}, while work was still running or queued, and all later waves are missing. {advice}"
    );
    diagnostics.error(code, Some(recording.engine), ends_early.into(), message);
    if !ends_early {
        let message = "Waves of no event were still running when the trace stopped.";
        diagnostics.info("waves_outlived_trace", Some(recording.engine), trace.tally.outlived, message);
    }
    ends_early
}

fn report_tally(recording: &Recording, diagnostics: &mut Diagnostics) {
    let (tally, engine) = (recording.trace.tally, Some(recording.engine));
    let message = "Waves were in flight when the trace began. They count as busy from then on, for no event and no stage, and are not in `waves`.";
    diagnostics.warning("waves_before_trace", engine, tally.older, message);
    let message = "Waves ended whose starts were lost. They are in no table.";
    diagnostics.info("wave_end_without_start", engine, tally.unknown_ends, message);
    let message = "Slots were taken again before their waves had ended, so tokens were lost or misread. Capture again.";
    diagnostics.error("wave_without_end", engine, tally.lost_ends, message);
    let message = "Waves were saved for a context switch. The time until they were restored counts as idle, and their ends are null.";
    diagnostics.warning("context_switch", engine, tally.saved, message);
    let message = "The hardware dropped register tokens, so an event's call, label or shader may be missing or stale.";
    diagnostics.warning("dropped_registers", engine, tally.dropped_registers, message);
    let message = format!(
        "The trace held up the GPU for {} clocks, because tokens came faster than they could be written. \
         Times are longer than without tracing; turn instruction timing off to avoid that.",
        units::count(tally.stalled_cycles)
    );
    diagnostics.warning("trace_stalled_gpu", engine, tally.stalls, message);
    diagnostics.warning(
        "power_throttling",
        engine,
        tally.throttles,
        "The GPU throttled itself to limit its current, which slows the work.",
    );
}
