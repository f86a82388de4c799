//! One engine's trace on the time line.

use std::ops::Range;

use rgp_format::sqtt::Place;

use super::clock::EngineClock;
use crate::decode::edges::{Edge, count_before};
use crate::decode::trace::Trace;
use crate::ids::EventNumber;
use crate::span::Span;
use crate::time::{Cycles, Ticks};

/// A trace with its place in the capture.
pub(crate) struct Recording {
    /// Its index among the time line's files.
    pub(crate) file: usize,
    /// Its index among that file's streams.
    pub(crate) stream: usize,
    pub(crate) engine: u32,
    /// The unit that gave instruction tokens, where the container says.
    pub(crate) traced_unit: Option<u32>,
    /// The stream's part, and its number among the traces joined in that stream. Traces of one part saw the same commands.
    pub(crate) part: (u32, usize),
    pub(crate) trace: Trace,
    pub(crate) clock: EngineClock,
    /// The clock comes from the trace's own realtime samples.
    pub(crate) is_measured: bool,
    /// The event of each cohort, if it has one.
    pub(crate) owners: Vec<Option<EventNumber>>,
    /// The events that were made from its commands. Only one recording of each part has any.
    pub(super) events: Range<EventNumber>,
}

impl Recording {
    pub(crate) fn events(&self) -> impl Iterator<Item = EventNumber> {
        (self.events.start.get()..self.events.end.get()).map(EventNumber::new)
    }

    /// From the trace's start to its last token.
    pub(super) fn span(&self) -> Span {
        Span { start: self.clock.time(Cycles::ZERO), end: self.clock.time(self.trace.end_cycles) }
    }

    pub(crate) fn edge_time(&self, index: usize) -> Option<Ticks> {
        self.trace.edges.cycles_at(index).map(|cycles| self.clock.time(cycles))
    }

    /// Calls `visit` for each edge with its time. The clock is consulted once for each stretch between two of its samples.
    #[inline(always)]
    pub(crate) fn for_each_edge(&self, mut visit: impl FnMut(Ticks, Edge)) {
        let mut clock = self.clock.reader();
        let mut next = 0;
        while let (base, run @ [first, ..]) = self.trace.edges.run_at(next) {
            let first = first.cycles(base);
            let segment = clock.segment(first);
            let line = segment.split_from(first);
            let on_line = &run[..count_before(run, base, segment.end)];
            for &edge in on_line {
                visit(line.time_after((edge.cycles(base) - first).0 as u32), edge);
            }
            next += on_line.len();
        }
    }

    /// How many edges come before a time.
    pub(crate) fn edges_before(&self, time: Ticks) -> usize {
        let mut candidates = 0..self.trace.edges.len();
        while !candidates.is_empty() {
            let middle = candidates.start.midpoint(candidates.end);
            if self.edge_time(middle) < Some(time) {
                candidates.start = middle + 1;
            } else {
                candidates.end = middle;
            }
        }
        candidates.start
    }

    /// Each stretch in which a wave held a slot, with its event, in order of their ends.
    pub(super) fn stretches(&self) -> impl Iterator<Item = (Span, Option<EventNumber>)> {
        let mut starts = vec![Ticks::ZERO; Place::COUNT];
        let mut clock = self.clock.reader();
        self.trace.edges.iter_from(0).filter_map(move |(cycles, edge)| {
            let time = clock.time(cycles);
            let start = &mut starts[edge.place().index()];
            if edge.change().rises() {
                *start = time;
                return None;
            }
            Some((Span { start: *start, end: time }, self.owners[edge.cohort()]))
        })
    }
}
