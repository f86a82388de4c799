//! Adds up the walks of one listing, instruction by instruction.

use std::collections::{BTreeMap, BTreeSet};

use super::beat::Beat;
use super::routine::{Routines, Spot};
use super::spread::{Histogram, MOST_VALUES, Spread};
use super::waits::Outstanding;
use super::walk::{Path, Run};

/// Rows that get their memory together, so that the cost follows the code that ran and not the size of the shader.
const PAGE: usize = 64;
/// Intervals below this are counted in place; the others are listed.
const SHORT: usize = 25;
/// A listed interval has its row in the page above this bit.
const ROW_AT: u32 = 58;
const INTERVAL: u64 = (1 << ROW_AT) - 1;

/// One executed instruction of a listing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub(super) spot: Spot,
    pub(super) latency: u64,
    pub(super) stall: u64,
    pub(super) idle: u64,
    pub(super) taken: u64,
    pub(super) intervals: Spread,
}

/// Two cache lines.
#[derive(Clone, Copy, Default)]
struct Cell {
    stall: u64,
    cycles: u64,
    idle: u64,
    /// The last counts the listed ones.
    counts: [u32; SHORT + 1],
}

struct Page {
    cells: Vec<Cell>,
    taken: Vec<u64>,
    long: Vec<u64>,
    /// Where the counts and the list go before they grow too large. Empty until then.
    settled: Vec<Histogram>,
    /// The runs since then, each of which adds at most 1 to a count.
    runs: u32,
}

impl Page {
    fn new(rows: usize) -> Self {
        Self {
            cells: vec![Cell::default(); rows],
            taken: vec![0; rows],
            long: Vec::new(),
            settled: Vec::new(),
            runs: 0,
        }
    }

    /// Adds the beats between the first and the last to the rows from `first`.
    #[inline(never)]
    fn add(&mut self, first: usize, beats: &[Beat], intervals: &mut [u64; PAGE + 1]) {
        let cells = &mut self.cells[first..first + beats.len() - 2];
        let (mut before, mut beat, mut listed) = (beats[0], beats[1], 0u64);
        for ((cell, &next), interval) in cells.iter_mut().zip(&beats[2..]).zip(intervals.iter_mut()) {
            *interval = beat.interval_until(next);
            listed = listed << 1 | u64::from(*interval >= SHORT as u64);
            cell.stall = cell.stall.wrapping_add(beat.held.into());
            cell.cycles = cell.cycles.wrapping_add(beat.cycles.into());
            cell.idle = cell.idle.wrapping_add(beat.idle_after(before));
            (before, beat) = (beat, next);
        }
        // Many processors hold a load back until the addresses of all earlier stores are known. So the counts have a
        // loop of their own, which loads each index one turn early.
        let mut interval = intervals[0];
        for (cell, &next) in cells.iter_mut().zip(&intervals[1..]) {
            cell.counts[interval.min(SHORT as u64) as usize] += 1;
            interval = next;
        }
        self.long.extend((0..listed.count_ones()).map(|_| {
            let index = cells.len() - 1 - listed.trailing_zeros() as usize;
            listed &= listed - 1;
            ((first + index) as u64) << ROW_AT | intervals[index].min(INTERVAL)
        }));
        self.runs += 1;
        if self.is_full() {
            self.settle();
        }
    }

    fn is_full(&self) -> bool {
        self.long.len() > MOST_VALUES - SHORT || self.runs > u32::MAX / 4
    }

    #[cold]
    fn settle(&mut self) {
        self.settled.resize_with(self.cells.len(), Histogram::default);
        for (cell, histogram) in self.cells.iter_mut().zip(&mut self.settled) {
            let short = (0..SHORT as u64).zip(std::mem::take(&mut cell.counts)).filter(|&(_, count)| count > 0);
            short.for_each(|(value, count)| histogram.add(value, count.into()));
        }
        self.long.sort_unstable();
        for same in self.long.chunk_by(u64::eq) {
            self.settled[(same[0] >> ROW_AT) as usize].add(same[0] & INTERVAL, same.len() as u64);
        }
        self.long.clear();
        self.runs = 0;
    }

    fn merge(&mut self, other: Self) {
        for (cell, other) in self.cells.iter_mut().zip(other.cells) {
            cell.stall = cell.stall.wrapping_add(other.stall);
            cell.cycles = cell.cycles.wrapping_add(other.cycles);
            cell.idle = cell.idle.wrapping_add(other.idle);
            cell.counts.iter_mut().zip(other.counts).for_each(|(count, other)| *count += other);
        }
        self.taken.iter_mut().zip(other.taken).for_each(|(taken, other)| *taken += other);
        self.long.extend(other.long);
        self.runs += other.runs;
        if self.is_full() || !other.settled.is_empty() {
            self.settle();
        }
        self.settled.iter_mut().zip(other.settled).for_each(|(histogram, other)| histogram.merge(other));
    }

    fn finish(mut self, first: Spot, lines: &mut Vec<Line>) {
        if !self.settled.is_empty() {
            self.settle();
        }
        // A counting sort brings each row's listed intervals together.
        let (mut ends, mut total, mut long) = ([0; PAGE], 0, vec![0; self.long.len()]);
        for (end, cell) in ends.iter_mut().zip(&self.cells) {
            *end = total;
            total += cell.counts[SHORT] as usize;
        }
        for entry in self.long {
            let end = &mut ends[(entry >> ROW_AT) as usize];
            long[*end] = entry & INTERVAL;
            *end += 1;
        }
        for (row, cell) in self.cells.iter().enumerate() {
            let listed = &mut long[ends[row] - cell.counts[SHORT] as usize..ends[row]];
            let intervals =
                self.settled.get(row).map_or_else(|| Spread::of(&cell.counts[..SHORT], listed), Histogram::spread);
            if intervals.count > 0 {
                let (spot, latency) = (first.after(row as u32), cell.stall.wrapping_add(cell.cycles));
                lines.push(Line {
                    spot,
                    latency,
                    stall: cell.stall,
                    idle: cell.idle,
                    taken: self.taken[row],
                    intervals,
                });
            }
        }
    }
}

/// The sums of one listing so far.
#[derive(Default)]
pub(super) struct Tally {
    /// By their first row.
    pages: BTreeMap<Spot, Page>,
    /// Each wait with each instruction that it waited for.
    waited: BTreeSet<(Spot, Spot)>,
    /// The way of the last wave that came in one piece. Most waves go the same way, and so wait for the same.
    last_way: Vec<Run>,
}

/// Buffers for [`Tally::add`].
pub(super) struct Scratch {
    intervals: [u64; PAGE + 1],
    outstanding: Outstanding,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { intervals: [0; _], outstanding: Outstanding::default() }
    }
}

impl Tally {
    pub(super) fn add(
        &mut self,
        path: &Path,
        outstanding: Option<&mut Outstanding>,
        routines: Routines,
        scratch: &mut Scratch,
    ) {
        for (mut spot, ends_taken, mut beats) in path.placed() {
            while beats.len() > 2 {
                let row = spot.row as usize % PAGE;
                let (first, count) = (Spot { row: spot.row - row as u32, ..spot }, (beats.len() - 2).min(PAGE - row));
                let rows = || (routines.get(spot.function).rows.len() - first.row as usize).min(PAGE);
                let page = self.pages.entry(first).or_insert_with(|| Page::new(rows()));
                page.add(row, &beats[..count + 2], &mut scratch.intervals);
                (spot, beats) = (spot.after(count as u32), &beats[count..]);
                page.taken[row + count - 1] += u64::from(ends_taken && beats.len() == 2);
            }
        }
        let outstanding = match outstanding {
            Some(outstanding) => outstanding,
            None if self.last_way == path.runs => return,
            None => {
                self.last_way.clone_from(&path.runs);
                scratch.outstanding.clear();
                &mut scratch.outstanding
            }
        };
        outstanding.follow(&path.runs, routines, |wait, cause| _ = self.waited.insert((wait, cause)));
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (first, page) in other.pages {
            self.pages.entry(first).or_insert_with(|| Page::new(page.cells.len())).merge(page);
        }
        self.waited.extend(other.waited);
    }

    /// The lines and the waits' causes, both by spot.
    pub(super) fn finish(self) -> (Vec<Line>, Vec<(Spot, Spot)>) {
        let mut lines = Vec::with_capacity(self.pages.values().map(|page| page.cells.len()).sum());
        self.pages.into_iter().for_each(|(first, page)| page.finish(first, &mut lines));
        lines.shrink_to_fit();
        (lines, self.waited.into_iter().collect())
    }
}
