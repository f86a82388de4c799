use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rgp_format::sqtt::Queue;

use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::ledger::queue_overlap::{QueueWaves, queue_waves};
use crate::query::Query;
use crate::selection::Selection;
use crate::span::Spans;
use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::event::TimelineEvent;
use crate::units::ratio;

table! {
    /// Each hardware queue with work, and how much of it ran beside another's. Graphics first. A last row with no queue has
    /// the waves of no event, if there are any, so that `attributed_ns` adds up to the busy time.
    QueueUse in "queues" {
        /// The hardware queue: `graphics`, or `compute` with its micro-engine and pipe.
        queue: Option<Arc<str>>,
        /// Its draws, dispatches and barriers.
        events: u64,
        /// The time in which any of its waves ran.
        busy_ns: Option<i64> [Ns],
        /// The part of that in which another queue's ran too.
        overlap_ns: Option<i64> [Ns],
        /// The sum of its events' `attributed_ns`.
        attributed_ns: Option<i64> [Ns],
        /// Its waves.
        waves: u64,
        /// The occupancy that they achieved while any of them ran.
        occupancy: Option<f64> [Share],
        /// What the other queues ran meanwhile: up to five paths of labels, the longest overlap first, joined by `, `.
        overlapped: Option<Arc<str>>,
    }
}

const MAX_OVERLAPPED: usize = 5;

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    let waves = queue_waves(timeline, |owner| owner.map_or(!selection.is_filtered(), |owner| selection.keeps(owner)));
    let mut by_queue = BTreeMap::<usize, (Queue, Vec<&TimelineEvent>)>::new();
    for (_, event) in selection.events() {
        if let Some(queue) = event.queue {
            by_queue.entry(queue.index()).or_insert((queue, Vec::new())).1.push(event);
        }
    }
    let with_work = by_queue.values().filter(|(_, events)| events.iter().any(|event| event.worked().is_some()));
    let mut rows: Vec<_> = with_work.map(|(queue, events)| row(&selection, *queue, events, &waves)).collect();

    let strays = &waves[Queue::COUNT].kept;
    if strays.hull().is_some() {
        rows.push(QueueUse {
            queue: None,
            events: 0,
            busy_ns: selection.ns(strays.len()),
            overlap_ns: None,
            attributed_ns: selection.ns(timeline.stray_activity.attributed),
            waves: timeline.stray_waves,
            occupancy: timeline.occupancy(ratio(timeline.stray_activity.wave_time, strays.len())),
            overlapped: None,
        });
    }
    Ok(notes::table_of(&selection, rows, "queues with waves"))
}

fn row(selection: &Selection, queue: Queue, events: &[&TimelineEvent], waves: &[QueueWaves]) -> QueueUse {
    let busy = &waves[queue.index()].kept;
    let other_queues = (0..Queue::COUNT).filter(|&other| other != queue.index());
    let others: Spans = other_queues.flat_map(|other| waves[other].all.iter()).collect();
    let wave_time: i128 = events.iter().map(|event| i128::from(event.activity.wave_time)).sum();
    QueueUse {
        queue: Some(queue.to_string().into()),
        events: events.len() as u64,
        busy_ns: selection.ns(busy.len()),
        overlap_ns: selection.ns(busy.iter().map(|span| others.covers(span)).sum::<Ticks>()),
        attributed_ns: selection.ns(events.iter().map(|event| event.activity.attributed).sum::<Ticks>()),
        waves: events.iter().map(|event| event.waves()).sum(),
        occupancy: selection.timeline.occupancy(ratio(wave_time, busy.len())),
        overlapped: overlapped_labels(selection.timeline, queue, busy),
    }
}

fn overlapped_labels(timeline: &Timeline, queue: Queue, busy: &Spans) -> Option<Arc<str>> {
    let mut by_path = BTreeMap::<Arc<str>, Vec<_>>::new();
    for event in timeline.events.iter().filter(|event| event.queue != Some(queue)) {
        if let Some(span) = event.worked().filter(|&span| busy.covers(span) > Ticks::ZERO)
            && let Some(path) = timeline.region_path(event)
        {
            by_path.entry(path).or_default().push(span);
        }
    }
    let overlap = |spans: Vec<_>| Spans::from_iter(spans).iter().map(|span| busy.covers(span)).sum::<Ticks>();
    let mut paths: Vec<_> = by_path.into_iter().map(|(path, spans)| (Reverse(overlap(spans)), path)).collect();
    paths.sort();
    let longest: Vec<&str> = paths.iter().take(MAX_OVERLAPPED).map(|(_, path)| &**path).collect();
    (!longest.is_empty()).then(|| longest.join(", ").into())
}
