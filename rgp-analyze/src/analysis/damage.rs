//! What a trace lost, from when, and which events that touches.

use rgp_format::container::Profile;
use rgp_format::sqtt::Queue;

use super::Recording;
use super::diagnostics::Diagnostics;
use super::events::Event;
use crate::decode::commands::Work;
use crate::decode::launchers::Standing;
use crate::span::{Span, Spans};
use crate::units;

/// What the container and the decoder know about the streams.
pub(super) struct Context<'a> {
    pub(super) profile: &'a Profile,
    /// For each stream, whether its tokens break off before its end.
    pub(super) is_broken: Vec<bool>,
    /// Whether times can be shown.
    pub(super) is_timed: bool,
}

impl Context<'_> {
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
    context: &Context,
    diagnostics: &mut Diagnostics,
) {
    let (trace, engine) = (&recording.trace, Some(recording.engine));
    let ns = |cycles| if cycles > trace.end_cycles { Span::ALWAYS.end } else { recording.clock.ns(cycles) };
    // Work of the graphics pipe that was issued but had not yet passed every launcher can have lost waves too.
    let issue_of_slot: Vec<(u32, i64)> = match trace.losses.is_empty() && first_unpassed_slot(recording).is_none() {
        true => Vec::new(),
        false => (trace.log.commands.iter().filter(|command| command.queue == Queue::GRAPHICS))
            .filter_map(|command| Some((command.work()?.slot, ns(command.issued))))
            .collect(),
    };
    let (mut lost, mut queued) = (Vec::new(), Vec::new());
    let mut lose = |span: Span, first_slot: Option<u32>| {
        lost.push(span);
        let first =
            first_slot.and_then(|first| issue_of_slot.get(issue_of_slot.partition_point(|&(slot, _)| slot < first)));
        queued.extend(first.map(|&(_, issued)| Span { start: issued.min(span.start), ..span }));
    };
    for loss in &trace.losses {
        lose(Span { start: ns(loss.from), end: ns(loss.to) }, loss.first_slot);
    }
    if let Some(loss) = trace.losses.first() {
        let message = format!(
            "The hardware dropped tokens, first {}. Waves are missing from the events marked incomplete, and labels may be. \
             Capture again with instruction timing off, or with a lighter load.",
            context.when(ns(loss.from))
        );
        diagnostics.error("lost_packets", engine, trace.tally.lost_packets, message);
    }
    if ends_early(recording, pairs, events, context, diagnostics) {
        lose(Span { start: ns(trace.end_cycles), ..Span::ALWAYS }, first_unpassed_slot(recording));
    }
    if !lost.is_empty() {
        let (lost, queued): (Spans, Spans) = (lost.into_iter().collect(), queued.into_iter().collect());
        for event in events {
            // Engines disagree on a command's time by some tens of nanoseconds.
            let issue = Span { start: event.issued, end: event.issued + 50 };
            let was_queued = event.queue == Some(Queue::GRAPHICS) && event.work().is_some() && queued.touches(issue);
            event.is_complete &= !was_queued && !lost.touches(event.span.hull(Span::instant(event.issued)));
        }
    }
    report_tally(recording, diagnostics);
}

/// The first slot that some launcher had not passed when the trace ended.
fn first_unpassed_slot(recording: &Recording) -> Option<u32> {
    let counts = &recording.trace.counts;
    let counted = counts
        .launchers
        .iter()
        .filter(|(_, progress)| progress.reports_events && progress.standing == Standing::Counted);
    counted.map(|(_, progress)| progress.marks).min().filter(|&marks| marks < counts.issued.marks && !counts.miscounted)
}

/// Whether the trace stops before the work does. The container does not say whether a buffer was full, so this goes
/// by what is left hanging.
fn ends_early(
    recording: &Recording,
    pairs: &[Option<u32>],
    events: &[Event],
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> bool {
    let (trace, stream) = (&recording.trace, &context.profile.streams[recording.stream]);
    let when = context.when(recording.clock.ns(trace.end_cycles));
    if trace.is_last && stream.cut {
        let message = format!(
            "The file ends inside this engine's trace, {when}, and its later waves are missing. Copy the file again."
        );
        diagnostics.error("cut_stream", Some(recording.engine), 1, message);
        return true;
    }
    if context.is_broken[recording.stream] && trace.is_last {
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
            .any(|(cohort, &owner)| cohort.cut && cohort.last_end == trace.end_cycles && owner != super::NO_EVENT)
    };
    let stopped = trace.counts.stopped;
    let ends_early = misses_commands
        || first_unpassed_slot(recording).is_some()
        || trace.tally.outlived > 0 && (!stopped || owned_wave_outlived())
        || trace.is_last && (stream.full || !stopped && context.looks_full(recording.stream));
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
    let message =
        "Waves ended whose starts are not in the trace, as when they are older than it. They are in no table.";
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
