//! How long waves filled slots: the sum of their lifetimes, between given times and by event.

use crate::ids::EventNumber;
use crate::parallel;
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::recording::Recording;

/// The starts and ends of waves that lie after one time and up to the next.
#[derive(Clone, Copy, Default)]
struct EdgeSums {
    /// The starts less the ends.
    net_starts: i64,
    /// The same, each weighted by the ticks from it to the later time.
    net_ticks: i128,
}

/// The ticks that the waves of the events which `keeps` lived between each of `times` and the next. The times increase,
/// and there is at least one.
pub(super) fn wave_ticks_between(
    timeline: &Timeline,
    times: &[Ticks],
    keeps: impl Fn(Option<EventNumber>) -> bool + Sync,
) -> Vec<u128> {
    let recordings: Vec<_> = timeline.recordings.iter().collect();
    let by_recording = parallel::map(recordings, timeline.has_many_edges(), |one| sum_edges(one, times, &keeps));
    let mut sums = vec![EdgeSums::default(); times.len()];
    for (place, more) in by_recording.into_iter().flatten() {
        sums[place].net_starts += more.net_starts;
        sums[place].net_ticks += more.net_ticks;
    }
    let mut in_flight = sums[0].net_starts;
    let mut wave_ticks = Vec::with_capacity(times.len() - 1);
    for (pair, sums) in times.windows(2).zip(&sums[1..]) {
        let lived = i128::from(in_flight) * i128::from(pair[1] - pair[0]) + sums.net_ticks;
        wave_ticks.push(lived.max(0) as u128);
        in_flight += sums.net_starts;
    }
    wave_ticks
}

/// The sums of one recording, each with the place of the later time. Edges after the last time are left out.
fn sum_edges(
    recording: &Recording,
    times: &[Ticks],
    keeps: &impl Fn(Option<EventNumber>) -> bool,
) -> Vec<(usize, EdgeSums)> {
    let weights: Vec<i8> = recording.owners.iter().map(|&owner| keeps(owner).into()).collect();
    let mut found = Vec::new();
    let mut place = 0;
    let mut until = times[0];
    let mut sums = EdgeSums::default();
    recording.for_each_edge(|time, edge| {
        if time > until {
            std::hint::cold_path();
            found.push((place, std::mem::take(&mut sums)));
            place = first_not_before(times, place, time);
            until = times.get(place).copied().unwrap_or(Span::ALWAYS.end);
        }
        let sign = i64::from(weights[edge.cohort()]) * (2 * i64::from(edge.change().rises()) - 1);
        sums.net_starts += sign;
        sums.net_ticks += i128::from(sign * (until - time).0);
    });
    found.push((place, sums));
    found.retain(|&(place, _)| place < times.len());
    found
}

/// The first place after `from` whose time is not before `time`. It is mostly a near one.
fn first_not_before(times: &[Ticks], from: usize, time: Ticks) -> usize {
    let mut reach = 4;
    while times.get(from + reach).is_some_and(|&later| later < time) {
        reach *= 4;
    }
    from + times[from..times.len().min(from + reach)].partition_point(|&earlier| earlier < time)
}

/// The ticks that waves lived within `window`: first those of no event, and then each event's.
pub(super) fn wave_ticks_by_event(timeline: &Timeline, window: Span) -> Vec<u128> {
    if Some(window) == timeline.busy.hull() {
        let activities =
            [timeline.stray_activity].into_iter().chain(timeline.events.iter().map(|event| event.activity));
        return activities.map(|activity| activity.wave_time.0.max(0) as u128).collect();
    }
    let mut sums = vec![0_i128; timeline.events.len() + 1];
    for recording in &timeline.recordings {
        recording.for_each_edge(|time, edge| {
            let time = i128::from(time.clamp(window.start, window.end));
            let sum = &mut sums[EventNumber::pack(recording.owners[edge.cohort()]) as usize];
            *sum += if edge.change().rises() { -time } else { time };
        });
    }
    sums.into_iter().map(|sum| sum.max(0) as u128).collect()
}
