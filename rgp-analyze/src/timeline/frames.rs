//! Which submission and which frame each event belongs to.

use std::collections::HashMap;

use rgp_format::container::{Profile, QueueEvent, QueueEventKind};

use super::clock_sync::ClockSync;
use super::data::Timeline;
use super::event::TimelineEvent;
use crate::time::Ticks;

/// Sets each event's `submit` and `frame`. A capture without queue events says neither.
pub(super) fn place_events(timeline: &mut Timeline, profile: &Profile) {
    if profile.queue_events.is_empty() {
        return;
    }
    let submissions = Submissions::new(&profile.queue_events, &timeline.clock_sync);
    for index in 0..timeline.events.len() {
        let event = &timeline.events[index];
        timeline.events[index].submit = submissions.find(event);
    }
    // A task shader runs on a compute queue, but was submitted with its draw.
    for index in 0..timeline.events.len() {
        if let Some(parent) = timeline.events[index].parent {
            timeline.events[index].submit = timeline.events[parent].submit;
        }
    }
    number_frames(timeline, &Presents::new(&profile.queue_events, &timeline.clock_sync));
}

/// Presents with no event between them count once, so that the frames which a driver times before the trace, or a second
/// window, leave no hole in the numbers.
fn number_frames(timeline: &mut Timeline, presents: &Presents) {
    let counts: Vec<Option<usize>> = timeline.events.iter().map(|event| presents.before(event)).collect();
    let mut distinct: Vec<usize> = counts.iter().flatten().copied().collect();
    distinct.sort_unstable();
    distinct.dedup();
    for (event, count) in timeline.events.iter_mut().zip(counts) {
        event.frame = count.map(|count| distinct.partition_point(|&earlier| earlier < count) as u64);
    }
    timeline.presented_frames = distinct.partition_point(|&count| count < presents.rows.len()) as u64;
}

/// A row of `submits` that ran a command buffer.
#[derive(Clone, Copy)]
struct SubmitRow {
    row: u32,
    start: Option<Ticks>,
}

/// The submitted command buffers, by whether their queue is a compute queue and by their id, in order of their starts.
struct Submissions(HashMap<(bool, Option<u32>), Vec<SubmitRow>>);

impl Submissions {
    fn new(queue_events: &[QueueEvent], clock_sync: &ClockSync) -> Self {
        let mut lists = HashMap::<_, Vec<SubmitRow>>::new();
        for (row, event) in (0..).zip(queue_events).filter(|(_, event)| event.kind == QueueEventKind::Submit) {
            let start = placed_start(event, clock_sync);
            for is_compute in [false, true].into_iter().filter(|&is_compute| may_run_on(event, is_compute)) {
                lists.entry((is_compute, event.command_buffer)).or_default().push(SubmitRow { row, start });
            }
        }
        for list in lists.values_mut() {
            list.sort_by_key(|submit| submit.start);
        }
        Self(lists)
    }

    /// A buffer that is submitted again repeats its id, and Mesa states none. Then the last submission to begin before the
    /// buffer's start marker is the one.
    fn find(&self, event: &TimelineEvent) -> Option<u32> {
        let is_compute = event.queue?.is_compute();
        let primary = event.buffer.map(|buffer| buffer.primary_id);
        let named = primary.and_then(|id| self.0.get(&(is_compute, Some(id))));
        let list = named.or_else(|| self.0.get(&(is_compute, None)))?;
        if let [only] = list[..]
            && (named.is_some() || only.start.is_none())
        {
            return Some(only.row);
        }
        let began = event.buffer.map_or(event.issued, |buffer| buffer.primary_start);
        let last = list[..list.partition_point(|submit| submit.start <= Some(began))].last()?;
        last.start.map(|_| last.row)
    }
}

struct Presents {
    /// Their rows in `submits`.
    rows: Vec<u32>,
    /// In order; `None` unless all lie on the time line.
    times: Option<Vec<Ticks>>,
    /// Those before the submissions, if none lies among them.
    before_all: Option<usize>,
}

impl Presents {
    fn new(queue_events: &[QueueEvent], clock_sync: &ClockSync) -> Self {
        let of_kind = |kind| (0..).zip(queue_events).filter(move |(_, event)| event.kind == kind);
        let rows: Vec<u32> = of_kind(QueueEventKind::Present).map(|(row, _)| row).collect();
        let mut times: Option<Vec<Ticks>> =
            of_kind(QueueEventKind::Present).map(|(_, event)| placed_start(event, clock_sync)).collect();
        if let Some(times) = &mut times {
            times.sort_unstable();
        }
        let mut counts = of_kind(QueueEventKind::Submit).map(|(row, _)| rows.partition_point(|&present| present < row));
        let first = counts.next();
        let before_all = first.filter(|&first| counts.all(|count| count == first));
        Self { rows, times, before_all }
    }

    /// The order of the calls decides where it can: a queue may begin the next frame before the last one is presented.
    fn before(&self, event: &TimelineEvent) -> Option<usize> {
        match (event.submit, &self.times) {
            (Some(submit), _) => Some(self.rows.partition_point(|&present| present < submit)),
            (None, Some(times)) => Some(times.partition_point(|&present| present <= event.issued)),
            (None, None) => self.before_all,
        }
    }
}

/// Whether a submission's queue can be a compute pipe, or else the graphics pipe. A queue of unknown type can be either.
fn may_run_on(event: &QueueEvent, is_compute: bool) -> bool {
    match event.queue.as_deref().and_then(|name| name.split(' ').next()) {
        Some("graphics") => !is_compute,
        Some("compute") => is_compute,
        Some("queue") | None => true,
        Some(_) => false,
    }
}

fn placed_start(event: &QueueEvent, clock_sync: &ClockSync) -> Option<Ticks> {
    clock_sync.gpu_time(event.gpu_start.filter(|_| clock_sync.has_gpu_times)?)
}
