use std::collections::BTreeMap;

use rgp_format::container::{Container, QueueEventKind};

use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::selection::Selection;
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::timeline::cycle_counter::CycleCounter;
use crate::timeline::event::{ClockedTime, EventKind, TimelineEvent};
use crate::timeline::idle::IdleCauses;
use crate::units::ratio;

table! {
    /// Each frame with events, in order. Filters choose frames, and do not cut them.
    FrameSummary in "frames" {
        /// Its number, as in `events`; null for the events whose frame the capture does not show.
        frame: Option<u64>,
        /// Events that launched compute work.
        dispatches: u64,
        /// Events that drew.
        draws: u64,
        /// Barriers.
        barriers: Option<u64>,
        /// Their waves.
        waves: Option<u64>,
        /// The start of its first wave.
        start_ns: Option<i64> [Ns],
        /// From there to the end of its last.
        span_ns: Option<i64> [Ns],
        /// The time in which waves ran during its events.
        busy_ns: Option<i64> [Ns],
        /// The same in shader clocks.
        busy_cycles: Option<u64> [Cycles],
        /// The sum of its events' shares of the busy time. These add up even where frames overlap.
        attributed_ns: Option<i64> [Ns],
        /// The part of the span that lies between the files of a run.
        untraced_ns: Option<i64> [Ns],
        /// The traced part of the span in which no wave ran. The next three columns divide it.
        idle_ns: Option<i64> [Ns],
        /// Idle time inside barriers.
        idle_barrier_ns: Option<i64> [Ns],
        /// Idle time between submissions; null without their timestamps.
        idle_submit_ns: Option<i64> [Ns],
        /// All other idle time.
        idle_other_ns: Option<i64> [Ns],
        /// From the present before it to the one that ends it, if one file has both. In a log, to the next frame's start.
        frame_ns: Option<i64> [Ns],
        /// The command buffers that held its events; null where the capture does not say.
        submits: Option<u64>,
        /// The occupancy that its waves achieved over the busy time.
        occupancy: Option<f64> [Share],
        /// Its first event.
        first_event: u32,
    }
}

struct FrameEvents<'a> {
    first: u32,
    /// At least one.
    events: Vec<&'a TimelineEvent>,
    is_kept: bool,
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    let mut frames = BTreeMap::new();
    for (number, event) in timeline.numbered_events() {
        let new = || FrameEvents { first: number.get(), events: Vec::new(), is_kept: false };
        let frame = frames.entry(event.frame).or_insert_with(new);
        frame.events.push(event);
        frame.is_kept |= selection.keeps(number);
    }
    let idle = IdleCauses::new(timeline);
    let cycles = CycleCounter::new(timeline);
    let mut rows = Vec::new();
    for (&number, frame) in frames.iter().filter(|(_, frame)| frame.is_kept) {
        let length = if timeline.container == Container::IntelMeasure {
            number.and_then(|number| logged_length(frame, frames.get(&number.checked_add(1))?))
        } else {
            presented_length(context, frame)?
        };
        rows.push(FrameSummary {
            frame: number,
            frame_ns: selection.ns(length),
            ..row(&selection, &idle, cycles, frame)
        });
    }
    Ok(notes::table_of(&selection, rows, "events"))
}

fn row(selection: &Selection, idle: &IdleCauses, cycles: CycleCounter, frame: &FrameEvents) -> FrameSummary {
    let timeline = selection.timeline;
    let events = || frame.events.iter();
    let count = |kind| events().filter(|event| event.kind == Some(kind)).count() as u64;
    let has_waves = timeline.container != Container::IntelMeasure;
    let worked: Spans = events().filter_map(|event| event.worked()).collect();
    let span = worked.hull();
    let busy: Ticks = worked.iter().map(|span| timeline.busy.covers(span)).sum();
    let idle = span.map(|span| idle.within(span));
    let causes = idle.filter(|_| has_waves);
    let wave_time: i128 = events().map(|event| i128::from(event.activity.wave_time)).sum();
    let clocked = events().map(|event| event.clocked).fold(ClockedTime::default(), ClockedTime::plus);
    let mut submits: Vec<_> = events().filter_map(|event| event.submit).collect();
    submits.sort_unstable();
    submits.dedup();
    FrameSummary {
        frame: None,
        dispatches: count(EventKind::Dispatch),
        draws: count(EventKind::Draw),
        barriers: has_waves.then(|| count(EventKind::Barrier)),
        waves: has_waves.then(|| events().map(|event| event.waves()).sum()),
        start_ns: selection.ns(span.map(|span| span.start)),
        span_ns: selection.ns(span.map(Span::len)),
        busy_ns: selection.ns(busy),
        busy_cycles: cycles.count(busy, clocked),
        attributed_ns: selection.ns(events().map(|event| event.activity.attributed).sum::<Ticks>()),
        untraced_ns: selection.ns(span.map(|span| timeline.untraced.covers(span))),
        idle_ns: selection.ns(idle.map(|idle| idle.total)),
        idle_barrier_ns: selection.ns(causes.map(|idle| idle.in_barriers)),
        idle_submit_ns: selection.ns(causes.and_then(|idle| idle.between_submits)),
        idle_other_ns: selection.ns(causes.map(|idle| idle.other)),
        frame_ns: None,
        submits: (!submits.is_empty()).then_some(submits.len() as u64),
        occupancy: timeline.occupancy(ratio(wave_time, busy)),
        first_event: frame.first,
    }
}

fn logged_length(frame: &FrameEvents, next: &FrameEvents) -> Option<Ticks> {
    let first = frame.events[0];
    let next = next.events[0];
    (first.file == next.file).then(|| next.span.start - first.span.start)
}

/// The time between the presents around the submission of the frame's first event.
fn presented_length(context: &Context, frame: &FrameEvents) -> Result<Option<Ticks>, Error> {
    let first = frame.events[0];
    let file = &context.timeline()?.files[first.file as usize];
    let Some(submit) = first.submit else { return Ok(None) };
    context.read_file(file, |open| {
        let (before, after) = open.profile()?.queue_events.split_at((submit - file.submits.start) as usize);
        let previous = before.iter().rfind(|event| event.kind == QueueEventKind::Present);
        let next = after.iter().find(|event| event.kind == QueueEventKind::Present);
        let time = |present| Some(file.clock_sync.queue_span(present)?.start);
        Ok(previous.and_then(time).zip(next.and_then(time)).map(|(previous, next)| next - previous))
    })
}
