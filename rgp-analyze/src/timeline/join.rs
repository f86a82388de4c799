//! Joins the commands of one part of a capture with their waves.
//!
//! The part's events are made from the commands of one engine, its *leader*. So within a part, the id of a leader's
//! command is also the place of its event.

use rgp_format::Stage;
use rgp_format::diagnostic::DiagnosticCode;

use super::attribute::{Attribution, attribute};
use super::command_matcher::CommandMatcher;
use super::damage::{self, Evidence};
use super::event::{ClockedTime, EventKind, StageRun, TimelineEvent};
use super::event_builder::EventBuilder;
use super::recording::Recording;
use super::{task_shaders, trace_end};
use crate::decode::commands::{BarrierCommand, CommandBody, CommandList};
use crate::decode::launchers::Cohort;
use crate::diagnostics::Diagnostics;
use crate::ids::{CommandId, EventNumber};
use crate::parallel;
use crate::span::Span;

/// With fewer, waking other threads costs more than it saves.
const MANY_COHORTS: usize = 4000;

/// Waves that belong to no event.
pub(super) struct StrayWaves {
    pub(super) span: Span,
    pub(super) waves: u64,
}

/// Adds the events that the engines of `part` saw, and sets the recordings' owners. Gives the number of the first event.
/// The error is a limit passed.
pub(super) fn add_part(
    part: &mut [Recording],
    builder: &mut EventBuilder,
    strays: &mut Vec<StrayWaves>,
    evidence: &Evidence,
    diagnostics: &mut Diagnostics,
) -> Result<EventNumber, String> {
    let leader = choose_leader(part);
    let is_large = part.iter().map(|recording| recording.trace.cohorts.len()).sum::<usize>() > MANY_COHORTS;
    let matcher = CommandMatcher::new(&part[leader]);
    let place = |recording: &Recording| (matcher.pair_with(recording), cohort_spans(recording));
    let ((first, placed), attributions) = parallel::join(
        is_large,
        || {
            parallel::join(
                is_large,
                || builder.add(&part[leader]),
                || parallel::map(part.iter().collect(), is_large, place),
            )
        },
        || attribute(part, is_large, diagnostics),
    );
    let first = first?;
    let (pairs, spans): (Vec<_>, Vec<_>) = placed.into_iter().unzip();
    part[leader].events = first..EventNumber::next_in(&builder.events);
    report_markers(&part[leader].trace.log, diagnostics);
    let events = &mut builder.events[first.index()..];

    for (engine, recording) in part.iter_mut().enumerate() {
        let owners = add_waves(recording, &pairs[engine], &attributions[engine], &spans[engine], events, strays);
        recording.owners = owners.into_iter().map(|owner| owner.map(|command| first.plus(command.get()))).collect();
    }
    if part.iter().all(|recording| recording.trace.losses.is_empty()) {
        doubt_empty_draws(events);
    }
    take_kinds_from_waves(events);
    task_shaders::link(events, first);

    let others = trace_end::OtherEngines::of(part, events);
    for (recording, pairs) in part.iter().zip(&pairs) {
        damage::assess(recording, pairs, events, others, evidence, diagnostics);
    }
    trace_end::mark_work_cut_by_stop(part, &pairs, events, first, evidence, diagnostics);
    Ok(first)
}

/// The engine whose command list is the most trustworthy; of equals, the first.
fn choose_leader(part: &[Recording]) -> usize {
    let rank = |recording: &Recording| {
        let trace = &recording.trace;
        let is_lossless = trace.losses.is_empty();
        let is_whole = is_lossless && trace.counts.stopped_from.is_some();
        (is_whole, trace.log.commands.len(), is_lossless, recording.is_measured)
    };
    (0..part.len()).rev().max_by_key(|&index| rank(&part[index])).unwrap_or(0)
}

/// From each cohort's first start to its last end.
fn cohort_spans(recording: &Recording) -> Vec<Span> {
    let mut starts = recording.clock.reader();
    let mut ends = recording.clock.reader();
    let span = |cohort: &Cohort| Span { start: starts.time(cohort.first_start), end: ends.time(cohort.last_end) };
    recording.trace.cohorts.iter().map(span).collect()
}

/// Adds each cohort to its event or to the strays, and gives its command in the leader's trace.
fn add_waves(
    recording: &Recording,
    pairs: &[Option<CommandId>],
    attributions: &[Attribution],
    spans: &[Span],
    events: &mut [TimelineEvent],
    strays: &mut Vec<StrayWaves>,
) -> Vec<Option<CommandId>> {
    let mut owners = Vec::with_capacity(attributions.len());
    for ((cohort, attribution), &span) in recording.trace.cohorts.iter().zip(attributions).zip(spans) {
        let waves = cohort.waves.into();
        let owner = attribution.command.and_then(|command| pairs[command]);
        owners.push(owner);
        let (Some(owner), Some(stage)) = (owner, cohort.launcher.stage()) else {
            strays.push(StrayWaves { span, waves });
            continue;
        };
        let event = &mut events[owner];
        event.add(StageRun { stage, wave_size: cohort.wave_size, span, waves, threads: cohort.threads });
        event.is_approximate |= attribution.is_approximate;
        event.is_complete &= !cohort.cut;
        if recording.is_measured {
            let cycles = cohort.last_end - cohort.first_start;
            event.clocked = event.clocked.plus(ClockedTime { cycles, time: span.len() });
        }
    }
    owners
}

/// A wave that went to the wrong draw is missing from another, which may have been given none.
fn doubt_empty_draws(events: &mut [TimelineEvent]) {
    let is_whole_draw = |event: &TimelineEvent| event.kind == Some(EventKind::Draw) && event.is_complete;
    if !events.iter().any(|event| is_whole_draw(event) && event.is_approximate) {
        return;
    }
    for event in events {
        if is_whole_draw(event) && event.stages.is_empty() {
            event.is_approximate = true;
        }
    }
}

/// Where neither an initiator nor the call says what an event is, its waves do.
fn take_kinds_from_waves(events: &mut [TimelineEvent]) {
    for event in events.iter_mut().filter(|event| event.kind.is_none()) {
        let Some(run) = event.stages.first() else { continue };
        event.kind = Some(if run.stage == Stage::Cs { EventKind::Dispatch } else { EventKind::Draw });
    }
}

fn report_markers(log: &CommandList, diagnostics: &mut Diagnostics) {
    let message =
        "Labels ended that began before the trace, so the region paths before those ends lack their outer parts.";
    diagnostics.add(DiagnosticCode::LabelEndWithoutBegin, None, log.stray_pops, message);

    let open_labels = log.labels.iter().filter(|label| !label.popped);
    let message = "Labels were still open when the trace ended. Each holds all later work of its queue.";
    diagnostics.add(DiagnosticCode::LabelWithoutEnd, None, open_labels.count() as u64, message);

    let bodies = log.commands.iter().map(|command| &command.body);
    let open_barriers = bodies.filter(|body| matches!(body, CommandBody::Barrier(BarrierCommand { end: None, .. })));
    let message = "The trace does not have the end of a barrier, so its duration is null.";
    diagnostics.add(DiagnosticCode::BarrierWithoutEnd, None, open_barriers.count() as u64, message);

    let message = "Markers of a kind with no public layout were passed over.";
    diagnostics.add(DiagnosticCode::UnknownMarkers, None, log.unknown_markers, message);
    let message = "Marker words belonged to no whole marker, so an event's call or a label may be missing.";
    diagnostics.add(DiagnosticCode::BrokenMarkers, None, log.lost_marker_words, message);
}
