//! What a trace lost, from when, and which events that touches.

use rgp_format::container::Profile;
use rgp_format::diagnostic::DiagnosticCode;
use rgp_format::sqtt::Queue;

use super::event::TimelineEvent;
use super::recording::Recording;
use super::trace_end::{self, OtherEngines};
use crate::diagnostics::Diagnostics;
use crate::ids::CommandId;
use crate::span::{Span, Spans};
use crate::time::{TickUnit, Ticks};
use crate::units;

/// What the container and the decoder know about the streams.
pub(super) struct Evidence<'a> {
    pub(super) profile: &'a Profile,
    /// For each stream, whether its tokens break off before its end.
    pub(super) is_broken: Vec<bool>,
    pub(super) unit: TickUnit,
    /// From the first submission to the last, if their timestamps can be set against the traces.
    pub(super) submits: Option<Span>,
    /// The GPU's shader engines; 0 if not known.
    pub(super) active_engines: usize,
}

impl Evidence<'_> {
    /// Whether `part` has the waves of the whole GPU.
    pub(super) fn has_all_engines(&self, part: &[Recording]) -> bool {
        self.active_engines > 0 && part.len() >= self.active_engines
    }

    pub(super) fn when(&self, time: Ticks) -> String {
        match self.unit.nanos(time) {
            Some(nanos) => format!("at {nanos}"),
            None => "part of the way through".into(),
        }
    }
}

/// Engines disagree on a command's time by up to this much.
const ISSUE_SKEW: Ticks = Ticks(50);

/// A stretch of the time line of which an engine's trace shows too little.
#[derive(Clone, Copy)]
struct LostSpan {
    span: Span,
    /// The first slot that the graphics pipe had not passed when it began.
    first_slot: u32,
}

/// A draw or dispatch as one engine saw it.
struct SeenWork {
    issued: Ticks,
    slot: u32,
    event: Option<CommandId>,
}

/// Reports the losses of one recording and marks `events`, which are those of its part. `pairs` has the event of each
/// of its commands.
pub(super) fn assess(
    recording: &Recording,
    pairs: &[Option<CommandId>],
    events: &mut [TimelineEvent],
    others: OtherEngines,
    evidence: &Evidence,
    diagnostics: &mut Diagnostics,
) {
    let trace = &recording.trace;
    let engine = Some(recording.engine);
    let time = |cycles| if cycles > trace.end_cycles { Span::ALWAYS.end } else { recording.clock.time(cycles) };
    let mut losses = Vec::new();
    for loss in &trace.losses {
        losses
            .push(LostSpan { span: Span { start: time(loss.from), end: time(loss.to) }, first_slot: loss.first_slot });
    }
    if let Some(loss) = trace.losses.first() {
        let message = format!(
            "The hardware dropped tokens, first {}. Waves are missing from the events marked incomplete, and labels may be. \
             Capture again with a lighter load or, if instruction timing was on, with that off.",
            evidence.when(time(loss.from))
        );
        diagnostics.add(DiagnosticCode::LostPackets, engine, trace.incidents.lost_packets, message);
    }
    if trace_end::ends_early(recording, pairs, events, others, evidence, diagnostics) {
        let span = Span { start: time(trace.end_cycles), ..Span::ALWAYS };
        losses.push(LostSpan { span, first_slot: trace.counts.first_open_slot });
    }
    if !losses.is_empty() {
        mark(recording, pairs, events, &losses);
    }
    report_incidents(recording, diagnostics);
}

/// Marks the events that ran during a loss, or were still to launch waves when it began.
fn mark(recording: &Recording, pairs: &[Option<CommandId>], events: &mut [TimelineEvent], losses: &[LostSpan]) {
    let lost: Spans = losses.iter().map(|loss| loss.span).collect();
    for event in &mut *events {
        let issue = Span { start: event.issued, end: event.issued + ISSUE_SKEW };
        event.is_complete &= !lost.touches(event.span.hull(issue));
    }

    let mut queues: [Vec<SeenWork>; Queue::COUNT] = Default::default();
    for (command, &event) in recording.trace.log.commands.iter().zip(pairs) {
        if let Some(work) = command.work() {
            let issued = recording.clock.time(command.issued);
            queues[command.queue.index()].push(SeenWork { issued, slot: work.slot, event });
        }
    }
    for (queue, work) in queues.iter().enumerate() {
        // Each loss goes on from where the one before left off.
        let mut rest = &work[..];
        for loss in losses {
            let (issued, later) = rest.split_at(rest.partition_point(|work| work.issued <= loss.span.end));
            let first = if queue == Queue::GRAPHICS.index() {
                issued.partition_point(|work| work.slot < loss.first_slot)
            } else {
                last_launched_before(issued, loss.span.start, events).unwrap_or(0)
            };
            for event in issued[first..].iter().filter_map(|work| work.event) {
                events[event].is_complete = false;
            }
            rest = later;
        }
    }
}

/// A compute pipe launches one dispatch at a time, so all before this one had launched their waves.
fn last_launched_before(work: &[SeenWork], time: Ticks, events: &[TimelineEvent]) -> Option<usize> {
    work.iter().rposition(|work| {
        let worked = work.event.and_then(|event| events[event].worked());
        work.issued < time && worked.is_some_and(|span| span.start < time)
    })
}

fn report_incidents(recording: &Recording, diagnostics: &mut Diagnostics) {
    let incidents = recording.trace.incidents;
    let engine = Some(recording.engine);
    let message = "Waves were in flight when the trace began. They count as busy from then on, for no event and no stage, and are not in `waves`.";
    diagnostics.add(DiagnosticCode::WavesBeforeTrace, engine, incidents.older, message);
    let message = "Waves ended whose starts were lost. They are in no table.";
    diagnostics.add(DiagnosticCode::WaveEndWithoutStart, engine, incidents.unknown_ends, message);
    let message = "Slots were taken again before their waves had ended, so tokens were lost or misread. Capture again.";
    diagnostics.add(DiagnosticCode::WaveWithoutEnd, engine, incidents.lost_ends, message);
    let message = "Waves were saved for a context switch. The time until they were restored counts as idle, and their ends are null.";
    diagnostics.add(DiagnosticCode::ContextSwitch, engine, incidents.saved, message);
    let message = "The hardware dropped register tokens, so an event's call, label or shader may be missing or stale.";
    diagnostics.add(DiagnosticCode::DroppedRegisters, engine, incidents.dropped_registers, message);
    let message = format!(
        "The trace held up the GPU for {} clocks, because tokens came faster than they could be written. \
         Times are longer than without tracing. If instruction timing was on, turn it off to avoid that.",
        units::count(incidents.stalled_cycles)
    );
    diagnostics.add(DiagnosticCode::TraceStalledGpu, engine, incidents.stalls, message);
    diagnostics.add(
        DiagnosticCode::PowerThrottling,
        engine,
        incidents.throttles,
        "The GPU throttled itself to limit its current, which slows the work.",
    );
}
