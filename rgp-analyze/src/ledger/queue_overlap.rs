//! When each hardware queue had waves in flight.

use rgp_format::sqtt::Queue;

use super::in_flight::times_in_flight;
use crate::ids::EventNumber;
use crate::span::{Span, Spans};
use crate::timeline::data::Timeline;

const TAGS: usize = 2 * (Queue::COUNT + 1);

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
    let times = times_of_only_tag(timeline, &tags).unwrap_or_else(|| times_by_tag(timeline, &tags));
    let of_queue = |[others, kept]: &[Spans; 2]| QueueWaves {
        all: others.iter().chain(kept.iter()).collect(),
        kept: kept.clone(),
    };
    times.as_chunks::<2>().0.iter().map(of_queue).collect()
}

fn times_by_tag(timeline: &Timeline, tags: &[Vec<u32>]) -> Vec<Spans> {
    times_in_flight(timeline, tags, &[1; TAGS], &Spans::from_iter([Span::ALWAYS]))
}

/// The same without going through the waves, if they all have one tag. Most captures have one queue.
fn times_of_only_tag(timeline: &Timeline, tags: &[Vec<u32>]) -> Option<Vec<Spans>> {
    let mut tags = tags.iter().flatten();
    let only = tags.next().filter(|&first| tags.all(|tag| tag == first))?;
    let mut times = vec![Spans::default(); TAGS];
    times[*only as usize] = timeline.busy.clone();
    Some(times)
}

#[cfg(test)]
mod tests {
    use rgp_format::container::Source;
    use rgp_synth::Frame;

    use super::*;
    use crate::decode::streams::decode;
    use crate::monitor::Monitor;

    #[test]
    fn waves_of_one_tag_run_whenever_the_gpu_is_busy() {
        for seed in 0..20 {
            let source = Source::from_bytes("frame", Frame::random(seed).run().0.legacy()).unwrap();
            let profile = source.profile().unwrap();
            let timeline = &Timeline::new(&profile, decode(&profile, None, None, &Monitor::default()), false).unwrap();
            let mut tags: Vec<_> = timeline.recordings.iter().map(|one| vec![3; one.owners.len()]).collect();
            assert_eq!(times_of_only_tag(timeline, &tags), Some(times_by_tag(timeline, &tags)));

            tags.push(vec![2]);
            assert_eq!(times_of_only_tag(timeline, &tags), None);
        }
    }
}
