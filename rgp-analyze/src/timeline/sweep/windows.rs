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
    clock: ClockReader<'a>,
    next: usize,
    end: usize,
    /// The time of the next edge.
    time: i64,
}

impl<'a> Source<'a> {
    fn new(recording: &'a Recording, slice: Span) -> Option<Self> {
        let (next, end) = (recording.edges_before(slice.start), recording.edges_before(slice.end + 1));
        let time = recording.edge_ns(next).filter(|_| next < end)?;
        Some(Self { recording, clock: recording.clock.reader(), next, end, time })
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
                let taken = convert(run, base, line, &self.recording.owners, keys.room());
                keys.keep(taken);
                (run, self.next) = (&run[taken..], self.next + taken);
            }
        }
    }

    /// The events that its edges belong to. A cohort lies wholly within one slice.
    fn events(&self) -> impl Iterator<Item = u32> {
        let cycles = |index| self.recording.trace.edges.cycles_at(index).unwrap_or(0);
        let during = cycles(self.next)..=cycles(self.end - 1);
        let cohorts = self.recording.trace.cohorts.iter().zip(&self.recording.owners);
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

/// Waves run only within `stretches`.
pub(super) fn sweep_slice(recordings: &[Recording], slice: Span, stretches: &Spans, shares: &Shares) -> Tally {
    let mut waiting: Vec<_> = recordings.iter().filter_map(|recording| Source::new(recording, slice)).collect();
    waiting.sort_by_key(|source| std::cmp::Reverse(source.time));
    let events = waiting.iter().flat_map(Source::events);
    let (first, end) = events.fold((NO_EVENT, 0), |(first, end), event| (first.min(event), end.max(event + 1)));
    let mut tally = Tally::new(first.min(end)..end);

    let (mut sources, mut keys, mut levels) = (Vec::<Source>::new(), Keys::default(), Levels::default());
    let (mut stretches, mut length) = (stretches.iter().peekable(), MIN_NS);
    loop {
        sources.retain(|source| source.next < source.end);
        let Some(start) = sources.iter().chain(waiting.last()).map(|source| source.time).min() else { return tally };
        while let Some(source) = waiting.pop_if(|source| source.time == start) {
            sources.push(source);
        }
        // A window that ends where the GPU falls idle often holds only one event, which is quicker to run.
        while stretches.next_if(|stretch| stretch.end < start).is_some() {}
        let limits =
            stretches.peek().map(|stretch| stretch.end + 1).into_iter().chain(waiting.last().map(|source| source.time));
        let window = Span { start, end: limits.fold(start + length, i64::min) };

        keys.clear();
        sources.iter_mut().for_each(|source| source.take(window, &mut keys));
        if keys.unsorted().len() >= USUAL_EDGES.end {
            length = MIN_NS.max(length / 4);
        } else if keys.unsorted().len() < USUAL_EDGES.start && window.len() == length {
            length = Key::MAX_NS.min(length * 2);
        }
        if let Some(event) = keys.only_event().filter(|&event| tally.runs_alone(event))
            && let Some(course) = levels.follow(keys.unsorted(), keys.length(), tally.in_flight())
        {
            tally.run_alone(Span { start, end: start + keys.length() as i64 }, course, event, shares);
        } else {
            tally.run(keys.sorted().iter().map(|key| (start + key.time(), key.rises(), key.event())), shares);
        }
    }
}
