//! One engine's trace on the time line.

use std::ops::Range;

use rgp_format::sqtt::Place;

use super::clock::Clock;
use crate::decode::trace::Trace;
use crate::span::Span;

/// A trace with its place in the capture.
pub(crate) struct Recording {
    /// Its index among the profile's streams.
    pub(crate) stream: usize,
    pub(crate) engine: u32,
    /// The stream's part, and its number among the traces joined in that stream. Traces of one part saw the same commands.
    pub(crate) part: (u32, usize),
    pub(crate) trace: Trace,
    pub(crate) clock: Clock,
    /// The clock comes from the trace's own realtime samples.
    pub(crate) is_measured: bool,
    /// The event of each cohort, or [`NO_EVENT`].
    pub(crate) owners: Vec<u32>,
    /// The events that were made from its commands. Only one recording of each part has any.
    pub(crate) events: Range<u32>,
}

impl Recording {
    /// From the trace's start to its last token.
    pub(super) fn span(&self) -> Span {
        Span { start: self.clock.ns(0), end: self.clock.ns(self.trace.end_cycles) }
    }

    pub(crate) fn edge_ns(&self, index: usize) -> Option<i64> {
        self.trace.edges.cycles_at(index).map(|cycles| self.clock.ns(cycles))
    }

    /// How many edges come before a time.
    pub(crate) fn edges_before(&self, time: i64) -> usize {
        let (mut low, mut high) = (0, self.trace.edges.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.edge_ns(middle) < Some(time) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// Each stretch in which a wave held a slot, with its event, in order of their ends.
    pub(super) fn stretches(&self) -> impl Iterator<Item = (Span, u32)> {
        let (mut starts, mut clock) = (vec![0; Place::COUNT], self.clock.reader());
        self.trace.edges.iter_from(0).filter_map(move |(cycles, edge)| {
            let (time, start) = (clock.ns(cycles), &mut starts[edge.place().index()]);
            let span = Span { start: std::mem::replace(start, time), end: time };
            (!edge.change().rises()).then(|| (span, self.owners[edge.cohort()]))
        })
    }
}
