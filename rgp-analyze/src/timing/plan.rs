//! Which waves were traced, and the stretches of the streams in which they start.

use std::collections::HashMap;
use std::ops::Range;

use rgp_format::Stage;
use rgp_format::code::{LoadTime, Location};
use rgp_format::sqtt::Place;

use super::sink::WaveId;
use crate::decode::edges::Edges;
use crate::decode::launchers::Cohort;
use crate::decode::trace::Checkpoint;
use crate::ids::EventNumber;
use crate::time::{Cycles, Ticks};
use crate::timeline::data::Timeline;
use crate::timeline::recording::Recording;

/// The traced waves of one stage of an event.
#[derive(Clone, Debug)]
pub(crate) struct TracedStage {
    pub(crate) event: u32,
    pub(crate) stage: Stage,
    pub(crate) wave_size: u8,
    /// `None` if the code is not in the capture.
    pub(crate) entry: Option<Location>,
    pub(crate) load_time: LoadTime,
    /// Its [`SlotStart`]s.
    pub(crate) starts: u64,
    /// Those of them that lie in the plan's segments. A recording without instruction tokens has no segments.
    pub(crate) followed: u64,
}

/// A wave takes a slot of the traced SIMD.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlotStart {
    pub(crate) cycles: u64,
    /// Its index in the plan's stages; `None` if the wave is not asked for.
    pub(crate) stage: Option<u32>,
    pub(crate) place: Place,
    /// It was saved earlier, and now goes on.
    pub(crate) is_restore: bool,
}

/// A stretch of a recording, from one of its checkpoints to the next.
#[derive(Clone, Debug)]
pub(crate) struct PlanSegment {
    pub(crate) recording: usize,
    pub(crate) checkpoint: usize,
    pub(crate) starts: Range<usize>,
    /// The plan has no later one of this recording.
    pub(crate) is_last: bool,
}

pub(crate) struct TimingPlan {
    pub(crate) stages: Vec<TracedStage>,
    /// By recording, in stream order. Those far from the waves that are asked for are left out.
    pub(crate) starts: Vec<Vec<SlotStart>>,
    /// For each recording, whether each place is traced.
    traced: Vec<TracedSimds>,
    /// In order of time, so that a reader has few events open at once.
    pub(crate) segments: Vec<PlanSegment>,
}

/// A flag for each SIMD of an engine.
pub(crate) struct TracedSimds([bool; TracedSimds::SIMDS]);

impl TracedSimds {
    const SIMDS: usize = 128;
    const SLOTS: usize = Place::COUNT / Self::SIMDS;

    fn of(recording: &Recording) -> Self {
        let unit = recording.traced_unit;
        Self(std::array::from_fn(|simd| recording.trace.header.traces(Place::from_index(simd * Self::SLOTS), unit)))
    }

    #[inline]
    pub(crate) fn has(&self, place: Place) -> bool {
        self.0[place.index() / Self::SLOTS]
    }
}

/// The checkpoints that begin a stretch in which a wave of one of `cohorts` may start.
fn stretches_of<'a>(
    cohorts: impl Iterator<Item = &'a Cohort>,
    checkpoints: &[Checkpoint],
    edges: &Edges,
) -> Range<usize> {
    let lives = cohorts.map(|cohort| (cohort.first_start, cohort.last_end));
    let Some((from, to)) = lives.reduce(|(from, to), (start, end)| (from.min(start), to.max(end))) else { return 0..0 };
    let next_edge = |checkpoint: &Checkpoint| edges.cycles_at(checkpoint.edge).unwrap_or(Cycles::MAX);
    let first = checkpoints.partition_point(|checkpoint| next_edge(checkpoint) < from).saturating_sub(1);
    first..checkpoints.partition_point(|checkpoint| next_edge(checkpoint) <= to)
}

impl TimingPlan {
    /// For the events that `keeps` keeps. A recording that `can_seek` denies is one segment.
    pub(crate) fn new(
        timeline: &Timeline,
        keeps: impl Fn(EventNumber) -> bool,
        can_seek: impl Fn(&Recording) -> bool,
    ) -> Self {
        let mut plan = Self { stages: Vec::new(), starts: Vec::new(), traced: Vec::new(), segments: Vec::new() };
        let mut numbers = HashMap::new();
        let mut dated = Vec::new();
        let is_kept: Vec<bool> = timeline.numbered_events().map(|(number, _)| keeps(number)).collect();
        for (index, recording) in timeline.recordings.iter().enumerate() {
            let trace = &recording.trace;
            // Often only one event is asked for, so the other cohorts are not touched.
            let mut stage_of_cohort = vec![None; trace.cohorts.len()];
            let mut wanted = Vec::new();
            for (index, &owner) in recording.owners.iter().enumerate() {
                if let Some(event) = owner.filter(|&event| is_kept[event])
                    && let Some(stage) = trace.cohorts[index].launcher.stage()
                {
                    let number = *numbers.entry((event, stage)).or_insert_with(|| plan.add(timeline, event, stage));
                    stage_of_cohort[index] = Some(number);
                    wanted.push(&trace.cohorts[index]);
                }
            }
            let checkpoints = if can_seek(recording) { &trace.checkpoints[..] } else { &trace.checkpoints[..1] };
            let wanted = stretches_of(wanted.into_iter(), checkpoints, &trace.edges);
            let traced = if wanted.is_empty() { TracedSimds([false; _]) } else { TracedSimds::of(recording) };
            let mut starts = Vec::new();
            let mut time = Ticks::MIN;
            for number in wanted.clone() {
                let checkpoint = checkpoints[number];
                let end = checkpoints.get(number + 1).map_or(trace.edges.len(), |next| next.edge);
                let first = starts.len();
                trace.edges.iter_from(checkpoint.edge).take(end - checkpoint.edge).for_each(|(cycles, edge)| {
                    // One branch that is seldom taken costs less than two, of which the first is taken every other time.
                    if edge.change().rises() & traced.has(edge.place()) {
                        let stage = stage_of_cohort[edge.cohort()];
                        if let Some(stage) = stage {
                            plan.stages[stage as usize].starts += 1;
                            plan.stages[stage as usize].followed += u64::from(trace.may_have_instructions);
                        }
                        let is_restore = edge.change().new_wave().is_none();
                        starts.push(SlotStart { cycles: cycles.0, stage, place: edge.place(), is_restore });
                    }
                });
                time = time.max(recording.clock.time(checkpoint.cycles));
                let is_last = number + 1 == wanted.end;
                let segment =
                    PlanSegment { recording: index, checkpoint: number, starts: first..starts.len(), is_last };
                if trace.may_have_instructions {
                    dated.push(((recording.file, recording.part, time), segment));
                }
            }
            plan.starts.push(starts);
            plan.traced.push(traced);
        }
        dated.sort_by_key(|&(date, _)| date);
        plan.segments = dated.into_iter().map(|(_, segment)| segment).collect();
        plan
    }

    pub(crate) fn start(&self, wave: WaveId) -> SlotStart {
        self.starts[wave.recording][wave.start]
    }

    /// Asks for no other waves than these.
    pub(crate) fn keep_only(&mut self, waves: impl Iterator<Item = WaveId>) {
        for start in self.starts.iter_mut().flatten() {
            start.stage = None;
        }
        for wave in waves {
            self.starts[wave.recording][wave.start].stage = Some(wave.stage);
        }
    }

    fn add(&mut self, timeline: &Timeline, number: EventNumber, stage: Stage) -> u32 {
        let event = &timeline.events[number];
        self.stages.push(TracedStage {
            event: number.get(),
            stage,
            wave_size: event.stage(stage).map_or(64, |run| run.wave_size),
            entry: timeline.locate(event, stage),
            load_time: timeline.load_time(event),
            starts: 0,
            followed: 0,
        });
        self.stages.len() as u32 - 1
    }

    pub(crate) fn traced(&self, recording: usize) -> &TracedSimds {
        &self.traced[recording]
    }

    /// Whether a wave that is asked for starts in the segment.
    pub(crate) fn wants(&self, segment: &PlanSegment) -> bool {
        self.starts[segment.recording][segment.starts.clone()].iter().any(|start| start.stage.is_some())
    }
}
