//! When each hardware queue had waves in flight.

use rgp_format::sqtt::Queue;

use crate::ids::EventNumber;
use crate::span::{Span, Spans};
use crate::timeline::data::Timeline;
use crate::timeline::sweep::for_each_edge;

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
    let mut waves = [0_i64; 2 * (Queue::COUNT + 1)];
    let mut spans = vec![Vec::<Span>::new(); waves.len()];
    for_each_edge(&timeline.recordings, &tags, |time, rises, tag| {
        let waves = &mut waves[tag as usize];
        let spans = &mut spans[tag as usize];
        *waves += if rises { 1 } else { -1 };
        if rises && *waves == 1 {
            spans.push(Span::instant(time));
        } else if !rises
            && *waves == 0
            && let Some(last) = spans.last_mut()
        {
            last.end = time;
        }
    });
    let of_queue = |[others, kept]: &[Vec<Span>; 2]| QueueWaves {
        all: others.iter().chain(kept).copied().collect(),
        kept: kept.iter().copied().collect(),
    };
    spans.as_chunks::<2>().0.iter().map(of_queue).collect()
}
