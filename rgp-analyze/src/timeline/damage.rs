//! What a trace lost, from when, and which events that touches.

use rgp_format::container::Profile;
use rgp_format::sqtt::Queue;

use super::event::Event;
use super::recording::Recording;
use super::trace_end::{self, OtherEngines};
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

    pub(super) fn when(&self, ns: i64) -> String {
        if self.is_timed { format!("at {}", units::duration(ns)) } else { "part of the way through".into() }
    }
}

/// Reports the losses of one recording and marks `events`, which are those of its part. `pairs` has the event of each
/// of its commands.
pub(super) fn assess(
    recording: &Recording,
    pairs: &[Option<u32>],
    events: &mut [Event],
    others: OtherEngines,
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
             Capture again with a lighter load or, if instruction timing was on, with that off.",
            evidence.when(ns(loss.from))
        );
        diagnostics.error("lost_packets", engine, trace.tally.lost_packets, message);
    }
    if trace_end::ends_early(recording, pairs, events, others, evidence, diagnostics) {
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
                // A compute pipe launches one dispatch at a time, but its markers may run ahead.
                false => {
                    let announced = &work[..work.partition_point(|&(issued, ..)| issued < span.start)];
                    let began_before_loss = |&(.., event): &(i64, u32, Option<u32>)| {
                        event
                            .and_then(|event| events[event as usize].worked())
                            .is_some_and(|ran| ran.start < span.start)
                    };
                    let unmarked = announced.get(marked..).unwrap_or_default();
                    marked + unmarked.iter().rposition(began_before_loss).unwrap_or(0)
                }
            };
            for event in work.get(first.max(marked)..issued).unwrap_or_default().iter().filter_map(|&(.., event)| event)
            {
                events[event as usize].is_complete = false;
            }
            marked = marked.max(issued);
        }
    }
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
         Times are longer than without tracing. If instruction timing was on, turn it off to avoid that.",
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
