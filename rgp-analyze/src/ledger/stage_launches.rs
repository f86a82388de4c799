//! Until when each stage of each event started waves, and how many its resources let in.

use crate::ids::EventNumber;
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::data::Timeline;

/// A stage is at its limit while it holds this share of the slots that the limit allows.
const AT_LIMIT: f64 = 0.9;

/// One stage of one event, or all waves of no event.
#[derive(Clone, Copy)]
pub(super) struct StageLaunch {
    pub(super) event: Option<EventNumber>,
    /// From the start of its first wave to that of its last.
    pub(super) launching: Span,
    /// The waves in flight from which it is at its limit; `None` if it has none, or never had so many.
    pub(super) limit: Option<i64>,
}

pub(super) struct StageLaunches {
    /// The waves of no event first, and then by event and stage.
    pub(super) stages: Vec<StageLaunch>,
    /// For each recording, each cohort's place in `stages`.
    pub(super) by_cohort: Vec<Vec<u32>>,
    /// By event, when its last wave started; `None` without waves.
    pub(super) last_starts: Vec<Option<Ticks>>,
}

impl StageLaunches {
    pub(super) fn new(timeline: &Timeline, slots: u32) -> Self {
        let mut stages = vec![StageLaunch { event: None, launching: Span::default(), limit: None }];
        let mut first_stages = Vec::with_capacity(timeline.events.len());
        for (number, event) in timeline.numbered_events() {
            first_stages.push(stages.len());
            for run in &event.stages {
                let allowed = timeline.launch(event, run.stage).limit.map(|limit| limit.share);
                let limit = allowed.filter(|&share| share < 1.0).map(|share| waves_at_limit(share, slots));
                stages.push(StageLaunch {
                    event: Some(number),
                    launching: Span::instant(run.span.start),
                    limit: limit.filter(|&waves| waves <= run.waves.min(event.activity.peak.into()) as i64),
                });
            }
        }

        let mut by_cohort = Vec::with_capacity(timeline.recordings.len());
        for (recording, sums) in timeline.recordings.iter().zip(timeline.cohort_sums()) {
            let mut places = Vec::with_capacity(sums.len());
            for ((cohort, &owner), sums) in recording.trace.cohorts.iter().zip(&recording.owners).zip(sums) {
                let place_of = |owner: EventNumber| {
                    let runs = &timeline.events[owner].stages;
                    Some(first_stages[owner] + runs.iter().position(|run| Some(run.stage) == cohort.launcher.stage())?)
                };
                let place = owner.and_then(place_of).unwrap_or(0);
                stages[place].launching.end = stages[place].launching.end.max(sums.last_start);
                places.push(place as u32);
            }
            by_cohort.push(places);
        }

        let mut last_starts = vec![None; timeline.events.len()];
        for stage in &stages {
            if let Some(event) = stage.event {
                last_starts[event] = last_starts[event].max(Some(stage.launching.end));
            }
        }
        Self { stages, by_cohort, last_starts }
    }
}

fn waves_at_limit(allowed_share: f64, slots: u32) -> i64 {
    // The allowed slots are a whole number, which the share's last bit must not tip over.
    let allowed = (allowed_share * f64::from(slots)).round();
    (AT_LIMIT * allowed - 1e-6).ceil().max(1.0) as i64
}
