//! When groups of waves had enough in flight.

use crate::span::{Span, Spans};
use crate::timeline::data::Timeline;
use crate::timeline::sweep::for_each_edge_within;

/// The count of a group that is of no interest.
pub(super) const NEVER: i64 = i64::MAX;

/// For each group, when at least its `min_waves` were in flight. `groups` has each cohort's, for each recording.
///
/// Only starts and ends `within` are counted. So a group's answer holds as far as that covers it from its first start on.
pub(super) fn times_in_flight(
    timeline: &Timeline,
    groups: &[Vec<u32>],
    min_waves: &[i64],
    within: &Spans,
) -> Vec<Spans> {
    // Counts are negative for an instant while a wave of no length has ended but not yet begun.
    let mut counts = vec![0_i64; min_waves.len()];
    let mut times = vec![Vec::<Span>::new(); min_waves.len()];
    for_each_edge_within(&timeline.recordings, groups, within, |time, rises, group| {
        let group = group as usize;
        let higher_count = counts[group] + i64::from(rises);
        counts[group] += if rises { 1 } else { -1 };
        if higher_count != min_waves[group] {
            return;
        }
        if rises {
            times[group].push(Span { start: time, ..Span::ALWAYS });
        } else if let Some(last) = times[group].last_mut() {
            last.end = time;
        }
    });
    times.into_iter().map(Spans::from_iter).collect()
}
