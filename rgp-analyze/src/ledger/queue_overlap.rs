//! When each hardware queue had waves in flight.

use rgp_format::sqtt::Queue;

use super::in_flight::times_in_flight;
use crate::ids::EventNumber;
use crate::span::{Span, Spans};
use crate::timeline::data::Timeline;

/// The waves of one queue.
#[derive(Default)]
pub(crate) struct QueueWaves {
    /// When any of them ran.
    pub(crate) all: Spans,
    /// When those of the kept events did.
    pub(crate) kept: Spans,
}

/// By the queue's index, and last the waves of no event.
pub(crate) fn queue_waves(timeline: &Timeline, keeps: impl Fn(Option<EventNumber>) -> bool) -> Vec<QueueWaves> {
    // Each queue has two tags: the even one for the waves that are not kept.
    let tag = |&owner: &Option<EventNumber>| {
        let queue = owner.and_then(|owner| timeline.events[owner].queue);
        2 * queue.map_or(Queue::COUNT, Queue::index) as u32 + u32::from(keeps(owner))
    };
    let tags: Vec<Vec<u32>> = timeline.recordings.iter().map(|one| one.owners.iter().map(tag).collect()).collect();
    let always = Spans::from_iter([Span::ALWAYS]);
    let times = times_in_flight(timeline, &tags, &[1; 2 * (Queue::COUNT + 1)], &always);
    let of_queue = |[others, kept]: &[Spans; 2]| QueueWaves {
        all: others.iter().chain(kept.iter()).collect(),
        kept: kept.clone(),
    };
    times.as_chunks::<2>().0.iter().map(of_queue).collect()
}
