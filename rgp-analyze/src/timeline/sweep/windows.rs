//! Merges the engines' edges a window of time at a time, so that they stay in the cache and their times are short.

use std::ops::Range;

use super::activity::Shares;
use super::keys::{CohortTag, EdgeKey, EdgeKeys};
use super::levels::Levels;
use super::sums::SweepSums;
use crate::decode::clock_lines::{ClockReader, NarrowSegment};
use crate::decode::edges::Edge;
use crate::ids::EventNumber;
use crate::span::{Span, Spans};
use crate::time::{Cycles, Ticks};
use crate::timeline::recording::Recording;

/// The length of a window where edges are dense: the most that one pass can sort.
const MIN_WINDOW: Ticks = Ticks(4096);
/// Windows grow and shrink so as to hold about this many edges.
const USUAL_EDGES: Range<usize> = 256..4096;

/// The edges of one recording that are left of a slice.
struct EdgeSource<'a, T> {
    recording: &'a Recording,
    /// By cohort.
    tags: &'a [T],
    clock: ClockReader<'a>,
    next: usize,
    end: usize,
    /// The time of the next edge.
    time: Ticks,
}

impl<'a, T: CohortTag> EdgeSource<'a, T> {
    fn new(recording: &'a Recording, tags: &'a [T], slice: Span) -> Option<Self> {
        let next = recording.edges_before(slice.start);
        let end = recording.edges_before(slice.end + Ticks::ONE);
        if next >= end {
            return None;
        }
        let time = recording.edge_time(next)?;
        Some(Self { recording, tags, clock: recording.clock.reader(), next, end, time })
    }

    /// Appends the edges before `window.end`.
    #[inline(never)]
    fn take(&mut self, window: Span, keys: &mut EdgeKeys) {
        while self.next < self.end {
            let (base, run) = self.recording.trace.edges.run_at(self.next);
            let mut run = &run[..run.len().min(self.end - self.next)];
            while let Some(first) = run.first().map(|edge| edge.cycles(base)) {
                let segment = self.clock.segment(first);
                self.time = segment.time(first);
                if self.time >= window.end {
                    return;
                }
                let line = segment.narrowed(first, window);
                let taken = convert(run, base, line, self.tags, keys.room());
                keys.keep(taken);
                run = &run[taken..];
                self.next += taken;
            }
        }
    }
}

impl EdgeSource<'_, Option<EventNumber>> {
    /// The events that its edges belong to. A cohort lies wholly within one slice.
    fn events(&self) -> impl Iterator<Item = EventNumber> {
        let cycles = |index| self.recording.trace.edges.cycles_at(index).unwrap_or_default();
        let during = cycles(self.next)..=cycles(self.end - 1);
        let cohorts = self.recording.trace.cohorts.iter().zip(self.tags);
        cohorts.filter(move |(cohort, _)| during.contains(&cohort.first_start)).filter_map(|(_, &owner)| owner)
    }
}

/// Writes the keys of the edges that `line` holds for, and gives their number.
#[inline(always)]
fn convert(edges: &[Edge], base: Cycles, line: NarrowSegment, tags: &[impl CohortTag], keys: &mut [EdgeKey]) -> usize {
    let edges = &edges[..edges.len().min(keys.len())];
    for (taken, (edge, key)) in edges.iter().zip(keys).enumerate() {
        let cycles = edge.cycles(base);
        if cycles >= line.end {
            return taken;
        }
        *key = EdgeKey::new(line.time(cycles), edge.change().rises(), tags[edge.cohort()]);
    }
    edges.len()
}

/// Hands out the edges of all sources, window by window.
struct EdgeWindows<'a, T> {
    /// Those that have not begun, the earliest last.
    waiting: Vec<EdgeSource<'a, T>>,
    begun: Vec<EdgeSource<'a, T>>,
    length: Ticks,
}

impl<'a, T: CohortTag> EdgeWindows<'a, T> {
    fn new(sources: impl Iterator<Item = EdgeSource<'a, T>>) -> Self {
        let mut waiting: Vec<_> = sources.collect();
        waiting.sort_by_key(|source| std::cmp::Reverse(source.time));
        Self { waiting, begun: Vec::new(), length: MIN_WINDOW }
    }

    /// The time of the next edge, at which the next window starts.
    fn next_start(&mut self) -> Option<Ticks> {
        self.begun.retain(|source| source.next < source.end);
        self.begun.iter().chain(self.waiting.last()).map(|source| source.time).min()
    }

    /// Replaces `keys` with the edges of a window from `start`, which ends at `limit` or before.
    fn take(&mut self, start: Ticks, limit: Ticks, keys: &mut EdgeKeys) {
        while let Some(source) = self.waiting.pop_if(|source| source.time == start) {
            self.begun.push(source);
        }
        let next_source = self.waiting.last().map_or(Ticks::MAX, |source| source.time);
        let window = Span { start, end: (start + self.length).min(limit).min(next_source) };
        keys.clear();
        for source in &mut self.begun {
            source.take(window, keys);
        }
        if keys.unsorted().len() >= USUAL_EDGES.end {
            self.length = MIN_WINDOW.max(Ticks(self.length.0 / 4));
        } else if keys.unsorted().len() < USUAL_EDGES.start && window.len() == self.length {
            self.length = EdgeKey::MAX_TIME.min(self.length + self.length);
        }
    }
}

/// Calls `visit` for each start and end of a wave in order of time, ends first, with its time, whether the wave starts, and
/// the tag of its cohort. `tags` has a list for each recording.
pub(crate) fn for_each_edge(recordings: &[Recording], tags: &[Vec<u32>], visit: impl FnMut(Ticks, bool, u32)) {
    for_each_edge_within(recordings, tags, &Spans::from_iter([Span::ALWAYS]), visit);
}

/// The same for those at the given `times`, whose ends are included.
pub(crate) fn for_each_edge_within(
    recordings: &[Recording],
    tags: &[Vec<u32>],
    times: &Spans,
    mut visit: impl FnMut(Ticks, bool, u32),
) {
    let sources = recordings.iter().zip(tags).flat_map(|(recording, tags)| {
        times.within(recording.span()).filter_map(move |slice| EdgeSource::new(recording, tags, slice))
    });
    let mut windows = EdgeWindows::new(sources);
    let mut keys = EdgeKeys::default();
    while let Some(start) = windows.next_start() {
        windows.take(start, Ticks::MAX, &mut keys);
        for key in keys.sorted() {
            visit(start + key.time(), key.rises(), key.tag());
        }
    }
}

/// Waves run only within `stretches`.
pub(super) fn sweep_slice(recordings: &[Recording], slice: Span, stretches: &Spans, shares: &Shares) -> SweepSums {
    let sources = recordings.iter().filter_map(|recording| EdgeSource::new(recording, &recording.owners, slice));
    let mut windows = EdgeWindows::new(sources);
    let mut events: Option<Range<EventNumber>> = None;
    for event in windows.waiting.iter().flat_map(EdgeSource::events) {
        let range = events.get_or_insert(event..event);
        *range = range.start.min(event)..range.end.max(event.plus(1));
    }
    let mut sums = SweepSums::new(events.unwrap_or(EventNumber::new(0)..EventNumber::new(0)));

    let mut keys = EdgeKeys::default();
    let mut levels = Levels::default();
    let mut stretches = stretches.iter().peekable();
    while let Some(start) = windows.next_start() {
        // A window that ends where the GPU falls idle often holds only one event, which is quicker to run.
        while stretches.next_if(|stretch| stretch.end < start).is_some() {}
        windows.take(start, stretches.peek().map_or(Ticks::MAX, |stretch| stretch.end + Ticks::ONE), &mut keys);
        if let Some(event) = keys.only_tag().filter(|&event| sums.runs_alone(event))
            && let Some(summary) = levels.follow(keys.unsorted(), keys.length(), sums.in_flight())
        {
            sums.run_alone(Span { start, end: start + Ticks(keys.length() as i64) }, summary, event, shares);
        } else {
            sums.run(keys.sorted().iter().map(|key| (start + key.time(), key.rises(), key.tag())), shares);
        }
    }
    sums
}
