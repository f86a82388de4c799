//! When each event meets each of the tests for empty slots.

use rgp_format::sqtt::Queue;

use super::cause::LedgerCause;
use super::stage_launches::StageLaunches;
use super::wave_tests::{times_at_limit, times_of_own_work};
use crate::ids::EventNumber;
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::event::EventKind;

/// A draw that rolls the context is taken to wait for the draws from this many rolls before it. The hardware has eight
/// banks of context registers, not all free for draws; the number is a guess, and no real trace has tested it.
pub(crate) const CONTEXTS_IN_FLIGHT: usize = 6;

/// What must hold for empty slots to be charged to a cause. The first that holds counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SlotTest {
    Untraced,
    /// And no wave runs.
    NoCommandBuffer,
    /// And no wave runs.
    BarrierOpen,
    /// And nothing else does.
    OwnWorkRuns,
    AtLimit,
    Draining,
    Launching,
    AwaitsContext,
    StartsNext,
}

impl SlotTest {
    pub(super) const ALL: [Self; 9] = [
        Self::Untraced,
        Self::NoCommandBuffer,
        Self::BarrierOpen,
        Self::OwnWorkRuns,
        Self::AtLimit,
        Self::Draining,
        Self::Launching,
        Self::AwaitsContext,
        Self::StartsNext,
    ];

    pub(super) const fn cause(self) -> LedgerCause {
        match self {
            Self::Untraced => LedgerCause::Untraced,
            Self::NoCommandBuffer => LedgerCause::NoWork,
            Self::BarrierOpen | Self::OwnWorkRuns => LedgerCause::Barrier,
            Self::AtLimit => LedgerCause::Limit,
            Self::Draining => LedgerCause::Drain,
            Self::Launching => LedgerCause::Launch,
            Self::AwaitsContext => LedgerCause::ContextRoll,
            Self::StartsNext => LedgerCause::Gap,
        }
    }
}

/// An event, or nobody, meets a test for a time.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub(super) test: SlotTest,
    pub(super) event: Option<EventNumber>,
    pub(super) span: Span,
}

/// Claims that each last for some time. At every instant, one of them is for [`SlotTest::StartsNext`].
pub(super) fn claims(timeline: &Timeline, launches: &StageLaunches) -> Vec<Claim> {
    let last_starts = &launches.last_starts;
    let mut claims = Vec::new();
    let mut add = |test, event, span: Span| {
        if span.start < span.end {
            claims.push(Claim { test, event, span });
        }
    };
    for span in timeline.untraced.iter() {
        add(SlotTest::Untraced, None, span);
    }
    for span in timeline.without_command_buffer().iter().flat_map(|spans| spans.iter()) {
        timeline.busy.outside(span).for_each(|idle| add(SlotTest::NoCommandBuffer, None, idle));
    }
    for (barrier, span) in holds(timeline, last_starts) {
        for idle in timeline.busy.outside(timeline.events[barrier].span) {
            add(SlotTest::BarrierOpen, Some(barrier), idle);
        }
        add(SlotTest::Draining, Some(barrier), span);
    }
    for (barrier, times) in times_of_own_work(timeline) {
        times.iter().for_each(|span| add(SlotTest::OwnWorkRuns, Some(barrier), span));
    }
    for (event, times) in times_at_limit(timeline, launches) {
        times.iter().for_each(|span| add(SlotTest::AtLimit, Some(event), span));
    }
    for (number, event) in timeline.numbered_events() {
        if let Some(end) = last_starts[number] {
            add(SlotTest::Launching, Some(number), Span { start: event.span.start, end });
        }
    }
    for (draw, span) in context_waits(timeline) {
        add(SlotTest::AwaitsContext, Some(draw), span);
    }
    let mut last_start = Span::ALWAYS.start;
    for (event, span) in turns(timeline, None) {
        add(SlotTest::StartsNext, Some(event), span);
        last_start = span.end;
    }
    add(SlotTest::StartsNext, None, Span { start: last_start, end: Span::ALWAYS.end });
    claims
}

/// Each barrier, with the part of its span in which all earlier work of its queue has started its last wave. Later work
/// could start no sooner than that without it.
pub(super) fn holds(timeline: &Timeline, last_starts: &[Option<Ticks>]) -> Vec<(EventNumber, Span)> {
    let mut all_started = [Span::ALWAYS.start; Queue::COUNT];
    let mut holds = Vec::new();
    for (number, event) in timeline.numbered_events() {
        let Some(queue) = event.queue else { continue };
        let all_started = &mut all_started[queue.index()];
        if event.kind == Some(EventKind::Barrier) {
            let start = (*all_started).max(event.span.start).min(event.span.end);
            holds.push((number, Span { start, end: event.span.end }));
        } else if let Some(last_start) = last_starts[number] {
            *all_started = last_start.max(*all_started);
        }
    }
    holds
}

/// Each draw that rolls the context, with the time in which it is the next draw and no context is free.
pub(super) fn context_waits(timeline: &Timeline) -> Vec<(EventNumber, Span)> {
    let context_free = times_of_free_context(timeline);
    let wait = |(draw, turn): (EventNumber, Span)| Some((draw, turn.within(Span { end: context_free[draw]?, ..turn })));
    turns(timeline, Some(EventKind::Draw)).into_iter().filter_map(wait).collect()
}

/// The events of a kind, or all, in order of their starts, each with the time in which it is the next to start.
fn turns(timeline: &Timeline, kind: Option<EventKind>) -> Vec<(EventNumber, Span)> {
    let events = timeline.numbered_events().filter(|(_, event)| kind.is_none() || event.kind == kind);
    let mut starts: Vec<_> = events.map(|(number, event)| (event.span.start, number)).collect();
    starts.sort();
    let mut turns = Vec::with_capacity(starts.len());
    let mut start = Span::ALWAYS.start;
    for at_once in starts.chunk_by(|a, b| a.0 == b.0) {
        let end = at_once[0].0;
        turns.extend(at_once.iter().map(|&(_, number)| (number, Span { start, end })));
        start = end;
    }
    turns
}

/// By event: for a draw that rolls the context, when the last of the draws that it must outwait ended.
fn times_of_free_context(timeline: &Timeline) -> Vec<Option<Ticks>> {
    let mut free = vec![None; timeline.events.len()];
    // For each queue and context so far: the latest end of a draw in it or in an earlier one.
    let mut contexts: [Vec<Option<Ticks>>; Queue::COUNT] = std::array::from_fn(|_| vec![None]);
    for (number, event) in timeline.numbered_events().filter(|(_, event)| event.kind == Some(EventKind::Draw)) {
        let Some(queue) = event.queue else { continue };
        let ends = &mut contexts[queue.index()];
        if event.context_roll() == Some(true) {
            free[number] = ends.len().checked_sub(CONTEXTS_IN_FLIGHT).and_then(|context| ends[context]);
            ends.push(ends[ends.len() - 1]);
        }
        let current = ends.len() - 1;
        ends[current] = ends[current].max(event.worked().map(|span| span.end));
    }
    free
}
