//! The most that removing a barrier, or overlapping a pass, could save: the work that could then fill the empty slots.
//!
//! These are bounds. They take it that the work does not depend on what it would then run beside, which the trace cannot
//! show, and that it would run no slower there. The work keeps its order, and the slots that it took in the trace.

use std::collections::HashMap;
use std::ops::Range;

use rgp_format::sqtt::Queue;

use super::cause::LedgerCause;
use super::claims::context_waits;
use super::data::{BarrierCost, Ledger};
use crate::ids::EventNumber;
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::event::{EventDetail, TimelineEvent};

/// In ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BarrierSavings {
    pub(crate) cost: BarrierCost,
    /// How long it held its queue while there was work, or its own work ran on. Neither saving is more.
    pub(crate) held: f64,
    /// Without it, the work up to the next barrier that waits for as much could fill its drain.
    pub(crate) if_removed: f64,
    /// With it and the work that it waits for on another queue, all later work of its queue could.
    pub(crate) if_moved: f64,
}

/// In ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PassSavings {
    /// The time in which waves ran from its first to its last, which is the most that removing it could save.
    pub(crate) busy: f64,
    /// The slots that stood empty in that time.
    pub(crate) empty: f64,
    /// With a compute queue, the work before and after it could fill those.
    pub(crate) if_moved: f64,
}

/// A draw that is likely to have waited for a free context. In ticks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ContextWait {
    pub(crate) draw: EventNumber,
    /// From the start of the draw before it until a context came free.
    pub(crate) waited: Ticks,
    /// The slots that stood empty for it.
    pub(crate) empty: Ticks,
    /// It and the work after it, up to the next barrier that waits, could fill those.
    pub(crate) if_removed: f64,
}

/// The work of each queue in command order, with running sums.
pub(crate) struct WhatIf<'a> {
    timeline: &'a Timeline,
    ledger: &'a Ledger,
    queues: [QueuedWork; Queue::COUNT],
}

struct QueuedWork {
    events: Vec<EventNumber>,
    /// The slots that the events before each place filled, in ticks of all slots.
    filled: Vec<f64>,
    /// Their attributed time.
    time: Vec<f64>,
    /// The places of the barriers that wait for a shader stage.
    fences: Vec<usize>,
}

impl<'a> WhatIf<'a> {
    pub(crate) fn new(timeline: &'a Timeline, ledger: &'a Ledger) -> Self {
        let empty = || QueuedWork { events: Vec::new(), filled: vec![0.0], time: vec![0.0], fences: Vec::new() };
        let mut queues: [QueuedWork; Queue::COUNT] = std::array::from_fn(|_| empty());
        for (number, event) in timeline.numbered_events() {
            let Some(queue) = event.queue else { continue };
            let work = &mut queues[queue.index()];
            let place = work.events.len();
            if !waits_of(event).is_empty() {
                work.fences.push(place);
            }
            // A barrier's own work waits as the barrier does.
            if event.worked().is_some() && timeline.barrier_served_by(event).is_none() {
                work.events.push(number);
                work.filled.push(work.filled[place] + ledger.of(number)[LedgerCause::Running].as_f64());
                work.time.push(work.time[place] + event.activity.attributed.as_f64());
            }
        }
        Self { timeline, ledger, queues }
    }

    /// For each barrier, in command order.
    pub(crate) fn barriers(&self) -> Vec<BarrierSavings> {
        let mut later: [LaterBarriers; Queue::COUNT] = Default::default();
        let mut savings = Vec::with_capacity(self.ledger.barriers.len());
        for &cost in self.ledger.barriers.iter().rev() {
            let event = &self.timeline.events[cost.barrier];
            let Some(queue) = event.queue.map(Queue::index) else { continue };
            let work = &self.queues[queue];
            let place = work.place_of(cost.barrier);
            let fence = later[queue].add(place, waits_of(event)).unwrap_or(work.events.len());

            let held =
                (self.timeline.busy.covers(cost.hold) + cost.own).min(cost.hold.len()).max(cost.whole()).as_f64();
            let saved_by = |later| (cost.own.as_f64() + work.fitting_after(later, cost.drain.as_f64())).min(held);
            let if_removed = saved_by(place..fence);
            let if_moved = saved_by(place..work.events.len());
            savings.push(BarrierSavings { cost, held, if_removed, if_moved });
        }
        savings.reverse();
        savings
    }

    /// For a run of events of one queue, in order; `None` if none of them has waves.
    pub(crate) fn pass(&self, events: &[EventNumber]) -> Option<PassSavings> {
        let span = events.iter().filter_map(|&event| self.timeline.events[event].worked()).reduce(Span::hull)?;
        let busy = self.timeline.busy.covers(span).as_f64();
        let empty = (busy - self.ledger.filled(span)).max(0.0);

        let work = &self.queues[self.timeline.events[events[0]].queue?.index()];
        let first = work.place_of(events[0]);
        let later = work.place_of(events[events.len() - 1].plus(1))..work.events.len();
        let later_fill = work.filled[later.end] - work.filled[later.start];
        let later_first = work.fitting_after(later.clone(), empty) + work.fitting_before(first, empty - later_fill);
        let earlier_first = work.fitting_before(first, empty) + work.fitting_after(later, empty - work.filled[first]);
        Some(PassSavings { busy, empty, if_moved: later_first.max(earlier_first).min(busy) })
    }

    /// The draws that the ledger charges for `context_roll`, in order of their starts.
    pub(crate) fn context_waits(&self) -> Vec<ContextWait> {
        let wait = |(draw, span): (EventNumber, Span)| {
            let empty = Some(self.ledger.of(draw)[LedgerCause::ContextRoll]).filter(|&empty| empty > Ticks::ZERO)?;
            let work = &self.queues[self.timeline.events[draw].queue?.index()];
            let place = work.place_of(draw);
            let next_fence = work.fences.get(work.fences.partition_point(|&fence| fence <= place));
            let later = place..next_fence.copied().unwrap_or(work.events.len());
            let if_removed = work.fitting_after(later, empty.as_f64()).min(span.len().as_f64());
            Some(ContextWait { draw, waited: span.len(), empty, if_removed })
        };
        context_waits(self.timeline).into_iter().filter_map(wait).collect()
    }
}

/// The barriers of one queue, taken from the last to the first.
#[derive(Default)]
struct LaterBarriers {
    /// For each set of waits, the nearest place with such a barrier.
    nearest: HashMap<Vec<&'static str>, usize>,
    /// Barriers with no work between them stand or fall together, so those at the latest place are not yet in `nearest`.
    place: usize,
    at_place: Vec<Vec<&'static str>>,
}

impl LaterBarriers {
    /// Adds a barrier, and gives the place of the next one that would hold up all that it does.
    fn add(&mut self, place: usize, waits: Vec<&'static str>) -> Option<usize> {
        if place != self.place {
            self.nearest.extend(self.at_place.drain(..).map(|waits| (waits, self.place)));
            self.place = place;
        }
        let as_strict = self.nearest.iter().filter(|(later, _)| covers(later, &waits));
        let fence = as_strict.map(|(_, &place)| place).min();
        self.at_place.push(waits);
        fence
    }
}

impl QueuedWork {
    /// The place of the first work that is not before `event`.
    fn place_of(&self, event: EventNumber) -> usize {
        self.events.partition_point(|&earlier| earlier < event)
    }

    /// The time of as much of the work in `places`, from its start, as fills `room`.
    fn fitting_after(&self, places: Range<usize>, room: f64) -> f64 {
        if room <= 0.0 {
            return 0.0;
        }
        self.time_at(self.filled[places.start] + room).min(self.time[places.end]) - self.time[places.start]
    }

    /// The time of as much of the work before `place`, from its end, as fills `room`.
    fn fitting_before(&self, place: usize, room: f64) -> f64 {
        if room <= 0.0 {
            return 0.0;
        }
        (self.time[place] - self.time_at(self.filled[place] - room)).max(0.0)
    }

    /// The time that the work has taken once it has filled so many slots.
    fn time_at(&self, filled: f64) -> f64 {
        let next = self.filled.partition_point(|&sum| sum <= filled);
        if next == 0 || next == self.filled.len() {
            return self.time[next.saturating_sub(1)];
        }
        let part = (filled - self.filled[next - 1]) / (self.filled[next] - self.filled[next - 1]);
        self.time[next - 1] + part * (self.time[next] - self.time[next - 1])
    }
}

/// The shader stages that a barrier waits for.
fn waits_of(event: &TimelineEvent) -> Vec<&'static str> {
    let EventDetail::Barrier(barrier) = event.detail else { return Vec::new() };
    let waits = barrier.end.into_iter().flat_map(|end| end.actions.waits());
    waits.filter(|wait| matches!(*wait, "all" | "timestamp" | "vs" | "ps" | "cs")).collect()
}

/// Whether a barrier with the `later` waits would hold up all that one with the `earlier` does.
fn covers(later: &[&str], earlier: &[&str]) -> bool {
    let waits_for_all = later.iter().any(|wait| matches!(*wait, "all" | "timestamp"));
    waits_for_all || !later.is_empty() && earlier.iter().all(|wait| later.contains(wait))
}
