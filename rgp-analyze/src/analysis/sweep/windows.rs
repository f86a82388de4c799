//! Merges the engines' edges a window of time at a time. A window's edges fit the cache and their times fit two digits,
//! so a radix sort orders them with no branch to mispredict.

use super::{Shares, Tally};
use crate::analysis::clock::ClockReader;
use crate::analysis::{NO_EVENT, Recording};
use crate::span::Span;

/// Edges in a window, roughly.
const WINDOW_EDGES: usize = 3072;
const MOST_DIGIT_BITS: u32 = 11;
/// A key has one more bit than its time, for whether the wave starts.
const MOST_WINDOW_NS: i64 = 1 << (2 * MOST_DIGIT_BITS - 1);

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

    /// Appends the edges before `window.end` as keys: time since `window.start`, whether the wave starts, and slot.
    fn take(&mut self, window: Span, tally: &Tally, keys: &mut Vec<u64>) {
        let (first_event, count) = (tally.first_event, tally.events.len() as u32 - 1);
        let owners = &self.recording.owners[..];
        while self.next < self.end {
            let (base, run) = self.recording.trace.edges.run_at(self.next);
            let mut run = &run[..run.len().min(self.end - self.next)];
            while let Some(first) = run.first() {
                let segment = self.clock.segment(first.cycles(base));
                self.time = segment.ns(first.cycles(base));
                if self.time >= window.end {
                    return;
                }
                let before = keys.len();
                keys.extend(run.iter().map_while(|edge| {
                    let cycles = edge.cycles(base);
                    let time = segment.ns(cycles);
                    let slot = Tally::slot(owners[edge.cohort()], first_event, count);
                    let key = (time.wrapping_sub(window.start) as u64) << 33
                        | u64::from(edge.change().rises()) << 32
                        | u64::from(slot);
                    (cycles < segment.end && time < window.end).then_some(key)
                }));
                run = &run[keys.len() - before..];
                self.next += keys.len() - before;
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

pub(super) fn sweep_slice(recordings: &[Recording], slice: Span, shares: &Shares) -> Tally {
    let mut waiting: Vec<_> = recordings.iter().filter_map(|recording| Source::new(recording, slice)).collect();
    waiting.sort_by_key(|source| std::cmp::Reverse(source.time));
    let events = waiting.iter().flat_map(Source::events);
    let (first, end) = events.fold((NO_EVENT, 0), |(first, end), event| (first.min(event), end.max(event + 1)));
    let mut tally = Tally::new(first.min(end)..end);

    let (mut sources, mut keys, mut sorter) = (Vec::<Source>::new(), Vec::new(), Sorter::default());
    loop {
        sources.retain(|source| source.next < source.end);
        let Some(start) = sources.iter().chain(waiting.last()).map(|source| source.time).min() else { return tally };
        while let Some(source) = waiting.pop_if(|source| source.time == start) {
            sources.push(source);
        }
        let each = (WINDOW_EDGES / sources.len()).max(16);
        let limits = sources.iter().filter_map(|source| source.recording.edge_ns(source.next + each));
        let end = limits.chain(waiting.last().map(|source| source.time)).fold(start + MOST_WINDOW_NS, i64::min);
        let window = Span { start, end: end.max(start + 1) };

        keys.clear();
        sources.iter_mut().for_each(|source| source.take(window, &tally, &mut keys));
        let edges = sorter.sort(&mut keys, 2 * window.len() as u64).iter();
        tally.run(edges.map(|&key| (start + (key >> 33) as i64, key >> 32 & 1 == 1, key as u32)), shares);
    }
}

struct Sorter {
    spare: Vec<u64>,
    offsets: Box<[[u32; 1 << MOST_DIGIT_BITS]; 2]>,
}

impl Default for Sorter {
    fn default() -> Self {
        Self { spare: Vec::new(), offsets: Box::new([[0; _]; 2]) }
    }
}

impl Sorter {
    /// Sorts by the high halves, which are below `limit`.
    fn sort<'k>(&mut self, keys: &'k mut [u64], limit: u64) -> &'k [u64] {
        let digit_bits = limit.next_power_of_two().trailing_zeros().div_ceil(2);
        let mask = ((1 << digit_bits) - 1) % (1 << MOST_DIGIT_BITS);
        if keys.len() < 64.max(mask / 8) {
            keys.sort_unstable();
            return keys;
        }
        let digit = |key: u64, place: u32| (key >> (32 + place * digit_bits)) as usize & mask;
        let [low, high] = &mut *self.offsets;
        low[..=mask].fill(0);
        high[..=mask].fill(0);
        for &key in &*keys {
            low[digit(key, 0)] += 1;
            high[digit(key, 1)] += 1;
        }
        let (mut low_sum, mut high_sum) = (0, 0);
        for (low, high) in low[..=mask].iter_mut().zip(&mut high[..=mask]) {
            low_sum += std::mem::replace(low, low_sum);
            high_sum += std::mem::replace(high, high_sum);
        }
        self.spare.resize(self.spare.len().max(keys.len()), 0);
        let spare = &mut self.spare[..keys.len()];
        let scatter = |from: &[u64], to: &mut [u64], offsets: &mut [u32; 1 << MOST_DIGIT_BITS], place| {
            for &key in from {
                let offset = &mut offsets[digit(key, place)];
                to[*offset as usize] = key;
                *offset += 1;
            }
        };
        scatter(keys, spare, low, 0);
        scatter(spare, keys, high, 1);
        keys
    }
}
