//! Invariants that hold between events, their waves and the queues. A counter that is off by one breaks them quickly.

use rgp_format::Stage;
use rgp_format::diagnostic::DiagnosticCode;
use rgp_format::marker::CallKind;

use super::event::TimelineEvent;
use crate::diagnostics::Diagnostics;
use crate::ids::EventNumber;
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::units;

/// Realtime samples step by 40 ns, so engines can disagree on an instant by as much.
const ENGINE_SKEW: Ticks = Ticks(60);
/// Interpolation placed a wave's end up to 0.61 µs after its submission's timestamp in real captures.
pub(super) const SUBMIT_SLACK: Ticks = Ticks(1000);

/// Checks each event's waves against its command. They must be those of all engines, and numbered from `first`.
pub(super) fn check_events(events: &mut [TimelineEvent], first: EventNumber, diagnostics: &mut Diagnostics) {
    for (offset, event) in (0..).zip(events) {
        if !event.is_complete || event.is_approximate {
            continue;
        }
        let number = first.plus(offset);
        check_threads(event, number, diagnostics);
        if has_stages_out_of_order(event) {
            event.is_approximate = true;
            let message = format!(
                "A later stage of a draw began before an earlier one, first in event {number}. Waves went to the wrong draws."
            );
            diagnostics.add(DiagnosticCode::StagesOutOfOrder, None, 1, message);
        }
        if shades_too_few_vertices(event) {
            event.is_approximate = true;
            let message = format!(
                "A draw shaded fewer vertices than it has, first in event {number}. Waves may have gone to the wrong draws."
            );
            diagnostics.add(DiagnosticCode::VerticesMissing, None, 1, message);
        }
    }
}

fn check_threads(event: &mut TimelineEvent, number: EventNumber, diagnostics: &mut Diagnostics) {
    let Some(expected) = expected_threads(event) else { return };
    let found = event.threads();
    if found == expected {
        return;
    }
    let message = format!(
        "Dispatches ran other numbers of threads than their grids hold: event {number} ran {} for {}.",
        units::count(found),
        units::count(expected)
    );
    if found < expected {
        event.is_complete = false;
        diagnostics.add(
            DiagnosticCode::ThreadsMissing,
            None,
            1,
            message + " Waves are missing from the trace; capture again.",
        );
    } else {
        event.is_approximate = true;
        diagnostics.add(DiagnosticCode::ThreadsInExcess, None, 1, message + " They have waves of other work.");
    }
}

/// The threads of a dispatch's grid, where that is known exactly.
pub(super) fn expected_threads(event: &TimelineEvent) -> Option<u64> {
    let dispatch = event.work()?.dispatch?;
    if dispatch.initiators != 1 || dispatch.flags.has_partial_groups() {
        return None;
    }
    let [x, y, z] = dispatch.groups?.map(u64::from);
    u64::from(dispatch.workgroup_size?).checked_mul(x)?.checked_mul(y)?.checked_mul(z)
}

fn has_stages_out_of_order(event: &TimelineEvent) -> bool {
    let starts = event.stages.iter().filter(|run| run.stage != Stage::Cs).map(|run| run.span.start);
    !starts.is_sorted_by(|&earlier, &later| earlier <= later + ENGINE_SKEW)
}

/// Without indices or tessellation every vertex takes a lane, except the few left over from the last primitive.
fn shades_too_few_vertices(event: &TimelineEvent) -> bool {
    const MAX_LEFT_OVER: u64 = 5;
    let Some(draw) = event.work().and_then(|work| work.draw) else { return false };
    let (Some(vertices), Some(instances), Some(first)) = (draw.vertices, draw.instances, event.stages.first()) else {
        return false;
    };
    let is_plain = !draw.indexed && draw.initiators == 1 && event.call_kind == CallKind::Draw;
    is_plain
        && matches!(first.stage, Stage::Gs | Stage::Vs)
        && first.threads < vertices.saturating_sub(MAX_LEFT_OVER).saturating_mul(instances.into())
}

/// Checks that events ran while a command buffer did, as far as the submissions' timestamps reach.
pub(super) fn check_submits(events: &[TimelineEvent], submits: &Spans, diagnostics: &mut Diagnostics) {
    let widen = |span: Span| Span { start: span.start - SUBMIT_SLACK, end: span.end + SUBMIT_SLACK };
    let widened: Spans = submits.iter().map(widen).collect();
    if widened.hull().is_some() {
        let outside = events.iter().filter_map(TimelineEvent::worked).filter(|&span| widened.covers(span) < span.len());
        let message = "Events ran outside every submission's timestamps. Either the driver timed only some command buffers, or the \
                       queues' times do not line up with the trace's.";
        diagnostics.add(DiagnosticCode::EventOutsideSubmits, None, outside.count() as u64, message);
    }
}
