//! Ties task shaders to their draws.
//!
//! A task shader runs as a dispatch on a companion compute queue. RADV and PAL write the draw's event marker to both
//! queues, but its labels to the graphics queue alone.

use std::collections::{HashMap, VecDeque};

use rgp_format::marker::{CallKind, EventMarker};

use super::event::{EventKind, TimelineEvent};
use crate::ids::EventNumber;

/// Makes each task dispatch a child of its draw, in that draw's region. `events` are numbered from `first`.
pub(super) fn link(events: &mut [TimelineEvent], first: EventNumber) {
    let is_on_compute_pipe = |event: &TimelineEvent| event.queue.is_some_and(|queue| queue.is_compute());
    let tasks: Vec<_> =
        (0..events.len()).filter(|&at| is_on_compute_pipe(&events[at]) && mesh_marker(&events[at]).is_some()).collect();
    if tasks.is_empty() {
        return;
    }

    // A command buffer that is submitted again repeats its markers, so they pair off in order.
    let mut draws: HashMap<_, VecDeque<usize>> = HashMap::new();
    for (at, event) in events.iter().enumerate() {
        let is_draw = event.kind == Some(EventKind::Draw) && !is_on_compute_pipe(event) && !shares_marker(event);
        if is_draw && let Some(marker) = mesh_marker(event) {
            draws.entry(marker.identity()).or_default().push_back(at);
        }
    }
    for task in tasks {
        if shares_marker(&events[task]) {
            events[task].region = events[task].parent.and_then(|parent| events[parent.index() - first.index()].region);
            continue;
        }
        let Some(marker) = mesh_marker(&events[task]) else { continue };
        if events[task].call_kind == CallKind::Mesh {
            events[task].kind = Some(EventKind::Dispatch);
        }
        if let Some(draw) = draws.get_mut(&marker.identity()).and_then(VecDeque::pop_front) {
            events[task].region = events[draw].region;
            events[task].parent = Some(first.plus(draw as u32));
        }
    }
}

/// Its marker, if that may be a mesh draw's. DirectX's numbers for calls are not public.
fn mesh_marker(event: &TimelineEvent) -> Option<EventMarker> {
    let marker = event.work()?.marker?;
    match event.call_kind {
        CallKind::Mesh => Some(marker),
        CallKind::Unknown if marker.groups.is_none() => Some(marker),
        _ => None,
    }
}

fn shares_marker(event: &TimelineEvent) -> bool {
    event.work().is_some_and(|work| work.shares_marker)
}
