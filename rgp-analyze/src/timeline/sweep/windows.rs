//! Merges the engines' edges a window of time at a time, so that they stay in the cache and their times are short.

use super::activity::Shares;
use super::keys::{Key, Keys};
use super::levels::Levels;
use super::tally::Tally;
use crate::decode::edges::Edge;
use crate::span::{Span, Spans};
use crate::timeline::clock::{ClockReader, Line};
use crate::timeline::data::NO_EVENT;
use crate::timeline::recording::Recording;

/// The length of a window where edges lie thick: the most that one pass can sort.
const MIN_NS: i64 = 4096;
/// Windows grow and shrink so as to hold about this many edges.
const USUAL_EDGES: std::ops::Range<usize> = 256..4096;

/// The edges of one recording that are left of a slice.
struct Source<'a> {
    recording: &'a Recording,
    /// What stands for the event in the keys, by cohort.
    owners: &'a [u32],
    clock: ClockReader<'a>,
    next: usize,
    end: usize,
    /// The time of the next edge.
    time: i64,
}

impl<'a> Source<'a> {
    fn new(recording: &'a Recording, owners: &'a [u32], slice: Span) -> Option<Self> {
        let (next, end) = (recording.edges_before(slice.start), recording.edges_before(slice.end + 1));
        let time = recording.edge_ns(next).filter(|_| next < end)?;
        Some(Self { recording, owners, clock: recording.clock.reader(), next, end, time })
    }

    /// Appends the edges before `window.end`.
    #[inline(never)]
    fn take(&mut self, window: Span, keys: &mut Keys) {
        while self.next < self.end {
            let (base, run) = self.recording.trace.edges.run_at(self.next);
            let mut run = &run[..run.len().min(self.end - self.next)];
            while let Some(first) = run.first().map(|edge| edge.cycles(base)) {
                let segment = self.clock.segment(first);
                self.time = segment.ns(first);
                if self.time >= window.end {
                    return;
                }
                let line = segment.narrowed(first, window.start, window.len());
                let taken = convert(run, base, line, self.owners, keys.room());
                keys.keep(taken);
                (run, self.next) = (&run[taken..], self.next + taken);
            }
        }
    }

    /// The events that its edges belong to. A cohort lies wholly within one slice.
    fn events(&self) -> impl Iterator<Item = u32> {
        let cycles = |index| self.recording.trace.edges.cycles_at(index).unwrap_or(0);
        let during = cycles(self.next)..=cycles(self.end - 1);
        let cohorts = self.recording.trace.cohorts.iter().zip(self.owners);
        cohorts
            .filter(move |&(cohort, &owner)| owner != NO_EVENT && during.contains(&cohort.first_start))
            .map(|(_, &owner)| owner)
    }
}

/// Writes the keys of the edges that `line` holds for, and gives their number.
#[inline(always)]
fn convert(edges: &[Edge], base: u64, line: Line, owners: &[u32], keys: &mut [Key]) -> usize {
    let edges = &edges[..edges.len().min(keys.len())];
    for (taken, (edge, key)) in edges.iter().zip(keys).enumerate() {
        let cycles = edge.cycles(base);
        if cycles >= line.end {
            return taken;
        }
        *key = Key::new(line.ns(cycles), edge.change().rises(), owners[edge.cohort()]);
    }
    edges.len()
}

/// Hands out the edges of all sources, window by window.
struct EdgeWindows<'a> {
    /// Those that have not begun, the earliest last.
    waiting: Vec<Source<'a>>,
    begun: Vec<Source<'a>>,
    length: i64,
}

impl<'a> EdgeWindows<'a> {
    fn new(sources: impl Iterator<Item = Source<'a>>) -> Self {
        let mut waiting: Vec<_> = sources.collect();
        waiting.sort_by_key(|source| std::cmp::Reverse(source.time));
        Self { waiting, begun: Vec::new(), length: MIN_NS }
    }

    /// The time of the next edge, at which the next window starts.
    fn next_start(&mut self) -> Option<i64> {
        self.begun.retain(|source| source.next < source.end);
        self.begun.iter().chain(self.waiting.last()).map(|source| source.time).min()
    }

    /// Replaces `keys` with the edges of a window from `start`, which ends at `limit` or before.
    fn take(&mut self, start: i64, limit: i64, keys: &mut Keys) {
        while let Some(source) = self.waiting.pop_if(|source| source.time == start) {
            self.begun.push(source);
        }
        let next_source = self.waiting.last().map_or(i64::MAX, |source| source.time);
        let window = Span { start, end: (start + self.length).min(limit).min(next_source) };
        keys.clear();
        for source in &mut self.begun {
            source.take(window, keys);
        }
        if keys.unsorted().len() >= USUAL_EDGES.end {
            self.length = MIN_NS.max(self.length / 4);
        } else if keys.unsorted().len() < USUAL_EDGES.start && window.len() == self.length {
            self.length = Key::MAX_NS.min(self.length * 2);
        }
    }
}

/// Calls `visit` for each start and end of a wave in order of time, ends first, with its time, whether the wave starts, and
/// the tag of its cohort. `tags` has a list for each recording.
pub(crate) fn for_each_edge(recordings: &[Recording], tags: &[Vec<u32>], mut visit: impl FnMut(i64, bool, u32)) {
    let sources =
        recordings.iter().zip(tags).filter_map(|(recording, tags)| Source::new(recording, tags, Span::ALWAYS));
    let mut windows = EdgeWindows::new(sources);
    let mut keys = Keys::default();
    while let Some(start) = windows.next_start() {
        windows.take(start, i64::MAX, &mut keys);
        for key in keys.sorted() {
            visit(start + key.time(), key.rises(), key.event());
        }
    }
}

/// Waves run only within `stretches`.
pub(super) fn sweep_slice(recordings: &[Recording], slice: Span, stretches: &Spans, shares: &Shares) -> Tally {
    let sources = recordings.iter().filter_map(|recording| Source::new(recording, &recording.owners, slice));
    let mut windows = EdgeWindows::new(sources);
    let events = windows.waiting.iter().flat_map(Source::events);
    let (first, end) = events.fold((NO_EVENT, 0), |(first, end), event| (first.min(event), end.max(event + 1)));
    let mut tally = Tally::new(first.min(end)..end);

    let mut keys = Keys::default();
    let mut levels = Levels::default();
    let mut stretches = stretches.iter().peekable();
    while let Some(start) = windows.next_start() {
        // A window that ends where the GPU falls idle often holds only one event, which is quicker to run.
        while stretches.next_if(|stretch| stretch.end < start).is_some() {}
        windows.take(start, stretches.peek().map_or(i64::MAX, |stretch| stretch.end + 1), &mut keys);
        if let Some(event) = keys.only_event().filter(|&event| tally.runs_alone(event))
            && let Some(course) = levels.follow(keys.unsorted(), keys.length(), tally.in_flight())
        {
            tally.run_alone(Span { start, end: start + keys.length() as i64 }, course, event, shares);
        } else {
            tally.run(keys.sorted().iter().map(|key| (start + key.time(), key.rises(), key.event())), shares);
        }
    }
    tally
}
