//! Invariants that hold between events, their waves and the queues. A counter that is off by one breaks them quickly.

use rgp_format::Stage;
use rgp_format::marker::CallKind;

use super::event::Event;
use crate::diagnostics::Diagnostics;
use crate::span::{Span, Spans};
use crate::units;

/// Realtime samples step by 40 ns, so engines can disagree on an instant by as much.
const ENGINE_SKEW_NS: i64 = 60;
/// Interpolation placed a wave's end up to 0.61 µs after its submission's timestamp in real captures.
pub(super) const SUBMIT_SLACK_NS: i64 = 1000;

/// Checks each event's waves against its command. Totals can be checked only if `all_engines` were traced.
pub(super) fn check_events(
    events: &mut [Event],
    first_number: usize,
    all_engines: bool,
    diagnostics: &mut Diagnostics,
) {
    for (number, event) in (first_number..).zip(events).filter(|(_, event)| event.is_complete && !event.is_approximate)
    {
        if let Some((expected, found)) = expected_threads(event).filter(|_| all_engines).zip(Some(event.threads())) {
            let message = || {
                let (expected, found) = (units::count(expected), units::count(found));
                format!(
                    "Dispatches ran other numbers of threads than their grids hold: event {number} ran {found} for {expected}."
                )
            };
            if found < expected {
                event.is_complete = false;
                diagnostics.error(
                    "threads_missing",
                    None,
                    1,
                    message() + " Waves are missing from the trace; capture again.",
                );
            } else if found > expected {
                event.is_approximate = true;
                diagnostics.warning("threads_in_excess", None, 1, message() + " They have waves of other work.");
            }
        }
        let starts = || event.stages.iter().filter(|run| run.stage != Stage::Cs).map(|run| run.span.start);
        if all_engines && starts().zip(starts().skip(1)).any(|(earlier, later)| earlier > later + ENGINE_SKEW_NS) {
            event.is_approximate = true;
            let message = format!(
                "A later stage of a draw began before an earlier one, first in event {number}. Waves went to the wrong draws."
            );
            diagnostics.warning("stages_out_of_order", None, 1, message);
        }
        if all_engines && shades_too_few_vertices(event) == Some(true) {
            event.is_approximate = true;
            let message = format!(
                "A draw shaded fewer vertices than it has, first in event {number}. Waves may have gone to the wrong draws."
            );
            diagnostics.warning("vertices_missing", None, 1, message);
        }
    }
}

pub(super) fn expected_threads(event: &Event) -> Option<u64> {
    let dispatch =
        event.work()?.dispatch.filter(|dispatch| dispatch.initiators == 1 && !dispatch.flags.has_partial_groups())?;
    dispatch
        .groups?
        .iter()
        .try_fold(u64::from(dispatch.workgroup_size?), |threads, &groups| threads.checked_mul(groups.into()))
}

/// Without indices or tessellation every vertex takes a lane, except the few left over from the last primitive.
fn shades_too_few_vertices(event: &Event) -> Option<bool> {
    let draw =
        event.work()?.draw.filter(|draw| !draw.indexed && draw.initiators == 1 && event.call_kind == CallKind::Draw)?;
    let first = event.stages.first().filter(|run| matches!(run.stage, Stage::Gs | Stage::Vs))?;
    Some(first.threads < draw.vertices?.saturating_sub(5).saturating_mul(draw.instances?.into()))
}

/// Checks that events ran while a command buffer did, as far as the submissions' timestamps reach.
pub(super) fn check_submits(events: &[Event], submits: &Spans, diagnostics: &mut Diagnostics) {
    let widen = |span: Span| Span { start: span.start - SUBMIT_SLACK_NS, end: span.end + SUBMIT_SLACK_NS };
    let widened: Spans = submits.iter().map(widen).collect();
    if widened.hull().is_some() {
        let outside = events.iter().filter_map(Event::worked).filter(|&span| widened.covers(span) < span.len());
        let message = "Events ran outside every submission's timestamps. Either the driver timed only some command buffers, or the \
                       queues' times do not line up with the trace's.";
        diagnostics.warning("event_outside_submits", None, outside.count() as u64, message);
    }
}
