//! How a trace ends: stopped by its driver, or cut short.
//!
//! A driver waits for the queue from which it stops the trace, and for no other (`radv_sqtt_stop_capturing`, PAL's
//! `SubmitEndTraceGpuWork`). So work that another queue runs at the stop is cut off, and the capture is still sound.

use std::collections::BTreeSet;

use rgp_format::container::{Producer, Profile};
use rgp_format::diagnostic::DiagnosticCode;
use rgp_format::sqtt::Queue;

use super::checks::{SUBMIT_SLACK, expected_threads};
use super::damage::Evidence;
use super::event::TimelineEvent;
use super::recording::Recording;
use crate::decode::commands::WorkCommand;
use crate::decode::launchers::{CountState, LauncherProgress};
use crate::decode::trace::Trace;
use crate::diagnostics::Diagnostics;
use crate::ids::{CommandId, EventNumber};
use crate::time::Ticks;

const PAGE_BYTES: usize = 4096;
const MIB: usize = 1 << 20;
/// The hardware writes blocks of this size, and from gfx10 leaves the last one of a buffer unused.
const BLOCK_BYTES: usize = 32;

/// What all engines of a part show together.
#[derive(Clone, Copy)]
pub(super) struct OtherEngines {
    any_stopped: bool,
    last_wave_end: Option<Ticks>,
}

impl OtherEngines {
    pub(super) fn of(part: &[Recording], events: &[TimelineEvent]) -> Self {
        Self {
            any_stopped: part.iter().any(|recording| recording.trace.counts.stopped_from.is_some()),
            last_wave_end: events.iter().filter_map(TimelineEvent::worked).map(|span| span.end).max(),
        }
    }
}

/// Whether the trace should have all the work of `queue`.
fn is_waited_for(trace: &Trace, queue: Queue) -> bool {
    trace.counts.stopped_from.is_none_or(|stopper| stopper == queue)
}

/// Whether a launcher had not passed every marker event when the trace ended.
fn has_unpassed_slots(trace: &Trace) -> bool {
    let counts = &trace.counts;
    let is_behind = |progress: &LauncherProgress| {
        progress.reports_events && progress.count_state == CountState::Counted && progress.marks < counts.issued.marks
    };
    !counts.miscounted && counts.launchers.iter().any(|(_, progress)| is_behind(progress))
}

/// The queue and owner of each cohort that had a wave running at the end.
fn running_at_end(recording: &Recording) -> impl Iterator<Item = (Queue, EventNumber)> {
    let trace = &recording.trace;
    let cohorts = trace.cohorts.iter().zip(&recording.owners);
    cohorts
        .filter(|(cohort, _)| cohort.cut && cohort.last_end == trace.end_cycles)
        .filter_map(|(cohort, &owner)| Some((cohort.launcher.queue(), owner?)))
}

/// Whether the trace stops before the work does. It reports that.
pub(super) fn ends_early(
    recording: &Recording,
    pairs: &[Option<CommandId>],
    events: &[TimelineEvent],
    others: OtherEngines,
    evidence: &Evidence,
    diagnostics: &mut Diagnostics,
) -> bool {
    let trace = &recording.trace;
    let stream = &evidence.profile.streams[recording.stream];
    let engine = Some(recording.engine);
    let when = evidence.when(recording.span().end);
    if trace.is_last && evidence.is_broken[recording.stream] {
        return true;
    }
    if trace.is_last && stream.cut {
        let message = format!("The file ends inside this engine's trace, {when}, and its later waves are missing.");
        diagnostics.add(DiagnosticCode::CutStream, engine, 1, message);
        return true;
    }

    let is_stopped = trace.counts.stopped_from.is_some();
    let leaves_work = leaves_work_undone(recording, pairs, events);
    let is_full = trace.is_last && (stream.full || !is_stopped && filled_while_idle(recording, others, evidence));
    if !leaves_work && !is_full {
        if running_at_end(recording).next().is_none() {
            let message = "Waves of no event were still running when the trace stopped.";
            diagnostics.add(DiagnosticCode::WavesOutlivedTrace, engine, trace.incidents.outlived, message);
        }
        return false;
    }
    let cause = if leaves_work { "while work was still running or queued" } else { "before the driver stopped it" };
    let message = format!("The trace ends {when}, {cause}, and all later waves are missing.");
    if is_stopped && !stream.full {
        diagnostics.add(
            DiagnosticCode::StoppedEarly,
            engine,
            1,
            message + " Let the GPU finish its work before the capture ends.",
        );
    } else {
        let advice = " Its buffer was probably full: enlarge it or, if instruction timing was on, turn that off.";
        diagnostics.add(DiagnosticCode::FullBuffer, engine, 1, message + advice);
    }
    true
}

/// Whether work that the trace should have was running, queued, or seen by other engines only.
fn leaves_work_undone(recording: &Recording, pairs: &[Option<CommandId>], events: &[TimelineEvent]) -> bool {
    let trace = &recording.trace;
    let seen = pairs.iter().flatten().max().map_or(0, |event| event.index() + 1);
    let is_due = |event: &TimelineEvent| {
        event.work().is_some_and(WorkCommand::is_initiated)
            && event.queue.is_some_and(|queue| is_waited_for(trace, queue))
    };
    let lost_at_end = trace.losses.last().is_some_and(|loss| loss.to > trace.end_cycles);
    let misses_commands = !lost_at_end && events[seen..].iter().any(is_due);
    let has_queued_draws = is_waited_for(trace, Queue::GRAPHICS) && has_unpassed_slots(trace);
    let has_running_waves = trace.incidents.outlived > 0
        && trace.counts.stopped_from.is_none_or(|stopper| running_at_end(recording).any(|(queue, _)| queue == stopper));
    misses_commands || has_queued_draws || has_running_waves
}

/// Whether a trace that shows no stop, and leaves nothing running, ended with its buffer. Only RDF states a buffer's
/// size, and the lack of a stop proves nothing alone: the last tokens are not always written out.
fn filled_while_idle(recording: &Recording, others: OtherEngines, evidence: &Evidence) -> bool {
    let is_after_end = |time: Ticks| recording.is_measured && time > recording.span().end + SUBMIT_SLACK;
    let queue_ran_on = evidence.submits.is_some_and(|submits| is_after_end(submits.end));
    let others_ran_on = others.any_stopped && others.last_wave_end.is_some_and(is_after_end);
    recording.trace.log.ends_inside_buffer
        || queue_ran_on
        || others_ran_on
        || is_as_long_as_a_buffer(recording, evidence.profile)
}

/// Buffers are whole pages, and mostly whole MiB. One stream in 64 has the length of whole pages by chance, so that
/// counts only with a further sign.
fn is_as_long_as_a_buffer(recording: &Recording, profile: &Profile) -> bool {
    let size = profile.streams[recording.stream].bytes.len();
    let fills_whole = |unit: usize| size + BLOCK_BYTES >= unit && (size + BLOCK_BYTES) % unit <= BLOCK_BYTES;
    let neighbours = [recording.stream.checked_sub(1), Some(recording.stream + 1)];
    let mut neighbours = neighbours.into_iter().filter_map(|index| profile.streams.get(index?));
    let has_twin = size >= MIB && neighbours.any(|other| other.bytes.len() == size);
    // Every real stream of these drivers that we have shows its stop. None from gfx9 does.
    let should_show_stop = matches!(profile.producer, Some(Producer::Mesa | Producer::Pal))
        && recording.trace.header.gfx().properties().is_rdna;
    fills_whole(MIB) || fills_whole(PAGE_BYTES) && (has_twin || should_show_stop)
}

/// Marks and reports the events that other queues had not finished at the stop. `events` are numbered from `first`.
pub(super) fn mark_work_cut_by_stop(
    part: &[Recording],
    pairs: &[Vec<Option<CommandId>>],
    events: &mut [TimelineEvent],
    first: EventNumber,
    evidence: &Evidence,
    diagnostics: &mut Diagnostics,
) {
    let mut cut = BTreeSet::new();
    for (recording, pairs) in part.iter().zip(pairs) {
        let Some(stopper) = recording.trace.counts.stopped_from else { continue };
        let mut unfinished: Vec<_> =
            running_at_end(recording).map(|(_, owner)| CommandId::new(owner.get() - first.get())).collect();
        unfinished.extend(not_launched(&recording.trace, pairs, events, evidence.has_all_engines(part)));
        unfinished.extend(not_seen(&recording.trace, pairs, events));
        cut.extend(unfinished.into_iter().filter(|&event| events[event].queue != Some(stopper)));
    }
    for &event in &cut {
        events[event].is_complete = false;
    }
    if let Some(event) = cut.first() {
        let message = format!(
            "Another queue was still at work when the trace stopped, first on event {}. Drivers do not wait for that. \
             Those events are marked incomplete, and their times end with the trace; the rest holds.",
            first.plus(event.get())
        );
        diagnostics.add(DiagnosticCode::RunningAtStop, None, cut.len() as u64, message);
    }
}

/// The events that had waves left to launch on this engine.
fn not_launched(
    trace: &Trace,
    pairs: &[Option<CommandId>],
    events: &[TimelineEvent],
    has_all_engines: bool,
) -> Vec<CommandId> {
    let mut found = Vec::new();
    for unfinished in &trace.log.unfinished {
        let Some(number) = pairs[unfinished.command] else { continue };
        let event = &events[number];
        let is_short = match expected_threads(event) {
            Some(expected) if has_all_engines => event.threads() < expected,
            _ => unfinished.awaits_marker_event || event.stages.is_empty(),
        };
        if is_short {
            found.push(number);
        }
    }
    if has_unpassed_slots(trace) {
        for (command, &event) in trace.log.commands.iter().zip(pairs) {
            let is_open = command.work().is_some_and(|work| work.slot >= trace.counts.first_open_slot);
            if command.queue == Queue::GRAPHICS && is_open {
                found.extend(event);
            }
        }
    }
    found
}

/// The work that each queue issued after this engine had stopped. Engines do not stop at quite the same time.
fn not_seen(trace: &Trace, pairs: &[Option<CommandId>], events: &[TimelineEvent]) -> Vec<CommandId> {
    let mut last_seen = [None; Queue::COUNT];
    for (command, &event) in trace.log.commands.iter().zip(pairs) {
        let last = &mut last_seen[command.queue.index()];
        *last = event.or(*last);
    }
    let is_unseen = |&(number, event): &(CommandId, &TimelineEvent)| {
        event.work().is_some() && event.queue.is_some_and(|queue| Some(number) > last_seen[queue.index()])
    };
    CommandId::enumerate(events).filter(is_unseen).map(|(number, _)| number).collect()
}
