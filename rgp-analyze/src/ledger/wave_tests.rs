//! The tests that depend on the waves in flight.

use std::collections::BTreeMap;

use super::in_flight::{NEVER, times_in_flight};
use super::stage_launches::{StageLaunch, StageLaunches};
use crate::ids::EventNumber;
use crate::span::{Span, Spans};
use crate::timeline::data::Timeline;

/// When each event had a stage at its limit, with more waves to start.
pub(super) fn times_at_limit(timeline: &Timeline, launches: &StageLaunches) -> Vec<(EventNumber, Spans)> {
    let limited = launches.stages.iter().filter(|stage| stage.limit.is_some());
    let within: Spans = limited.map(|stage| stage.launching).collect();
    let limits: Vec<i64> = launches.stages.iter().map(|stage| stage.limit.unwrap_or(NEVER)).collect();
    let times = times_in_flight(timeline, &launches.by_cohort, &limits, &within);

    let stages: Vec<(&StageLaunch, &Spans)> =
        launches.stages.iter().zip(&times).filter(|(stage, _)| stage.limit.is_some()).collect();
    let of_event = |stages: &[(&StageLaunch, &Spans)]| {
        let spans = stages.iter().flat_map(|(stage, times)| times.within(stage.launching));
        Some((stages[0].0.event?, spans.collect()))
    };
    stages.chunk_by(|a, b| a.0.event == b.0.event).filter_map(of_event).collect()
}

/// When each barrier's own work ran, and nothing beside it but other barriers'.
pub(super) fn times_of_own_work(timeline: &Timeline) -> Vec<(EventNumber, Spans)> {
    const UNCONCERNED: u32 = 0;
    const OTHER_WORK: u32 = 1;
    let mut barrier_groups = BTreeMap::<EventNumber, u32>::new();
    let mut own_work = Vec::new();
    for event in &timeline.events {
        if let Some((barrier, span)) = timeline.barrier_served_by(event).zip(event.worked()) {
            let next_group = OTHER_WORK + 1 + barrier_groups.len() as u32;
            barrier_groups.entry(barrier).or_insert(next_group);
            own_work.push(span);
        }
    }
    if own_work.is_empty() {
        return Vec::new();
    }

    let own_work = Spans::from_iter(own_work);
    let mut within = Vec::new();
    let mut groups = Vec::with_capacity(timeline.recordings.len());
    for recording in &timeline.recordings {
        let mut starts = recording.clock.reader();
        let mut ends = recording.clock.reader();
        let mut by_cohort = vec![UNCONCERNED; recording.owners.len()];
        for ((cohort, owner), group) in recording.trace.cohorts.iter().zip(&recording.owners).zip(&mut by_cohort) {
            let span = Span { start: starts.time(cohort.first_start), end: ends.time(cohort.last_end) };
            if own_work.touches(span) {
                let barrier = owner.and_then(|owner| timeline.barrier_served_by(&timeline.events[owner]));
                *group = barrier.and_then(|barrier| barrier_groups.get(&barrier).copied()).unwrap_or(OTHER_WORK);
                within.push(span);
            }
        }
        groups.push(by_cohort);
    }

    let mut min_waves = vec![1; OTHER_WORK as usize + 1 + barrier_groups.len()];
    min_waves[UNCONCERNED as usize] = NEVER;
    let times = times_in_flight(timeline, &groups, &min_waves, &Spans::from_iter(within));
    let alone = |group: u32| times[group as usize].iter().flat_map(|span| times[OTHER_WORK as usize].outside(span));
    barrier_groups.into_iter().map(|(barrier, group)| (barrier, alone(group).collect())).collect()
}
