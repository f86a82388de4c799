//! Adds up the times of all the waves of one listing, instruction by instruction.

use std::collections::BTreeMap;
use std::ops::Range;

use super::costs::{ExecutionCosts, SHORT};
use super::percentiles::{IntervalHistogram, MAX_VALUES, Percentiles};
use super::row_sums::RowSums;
use crate::code::function::{Functions, InstructionId, PAGE};
use crate::timing::execution::Execution;
use crate::timing::path::WavePath;

/// A power of two, which spares a bounds check.
const COUNTS: usize = SHORT + 1;
/// A listed interval has its row in the page above this bit.
const ROW_AT: u32 = 58;
const INTERVAL: u64 = (1 << ROW_AT) - 1;

/// One executed instruction of a listing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InstructionTimes {
    pub(crate) id: InstructionId,
    pub(crate) latency: u64,
    pub(crate) stall: u64,
    pub(crate) idle: u64,
    pub(crate) taken: u64,
    pub(crate) intervals: Percentiles,
}

struct IntervalPage {
    /// By row: the stalls, the cycles and the idle times.
    sums: RowSums<3>,
    taken: [u64; PAGE],
    /// By row and interval. The last counts the listed ones.
    counts: Vec<[u32; COUNTS]>,
    long: Vec<u64>,
    /// Where the counts and the list go before they grow too large. Empty until then.
    settled: Vec<IntervalHistogram>,
    /// The runs since then, each of which adds at most 1 to a count.
    runs: u32,
}

impl IntervalPage {
    fn new(rows: usize) -> Box<Self> {
        Box::new(Self {
            sums: RowSums::default(),
            taken: [0; _],
            counts: vec![[0; _]; rows],
            long: Vec::new(),
            settled: Vec::new(),
            runs: 0,
        })
    }

    /// Adds a range of executions to the rows from `first`. The plain twin of [`add`](Self::add).
    fn add_plainly(&mut self, first: usize, executions: &[Execution], range: Range<usize>) {
        for (&[before, execution, next], row) in executions[range.start - 1..range.end + 1].array_windows().zip(first..)
        {
            let values = [execution.stall.into(), execution.cycles.into(), execution.idle_after(before)];
            for (sum, value) in values.into_iter().enumerate() {
                self.sums.add_one(sum, row, value);
            }
            let interval = execution.interval_until(next);
            self.counts[row][interval.min(SHORT as u64) as usize] += 1;
            if interval >= SHORT as u64 {
                self.long.push((row as u64) << ROW_AT | interval.min(INTERVAL));
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, first: usize, costs: &ExecutionCosts, executions: Range<usize>) {
        self.sums.add(first, [&costs.stall, &costs.cycles, &costs.idle], executions.clone(), costs.bound);
        // Many processors hold a load back until the addresses of all earlier stores are known, so eight buckets come at once.
        let (eights, rest) = self.counts[first..first + executions.len()].as_chunks_mut::<8>();
        let mut buckets =
            costs.buckets[executions.start..].as_chunks::<8>().0.iter().map(|&eight| u64::from_le_bytes(eight));
        let count = |rows: &mut [[u32; _]], buckets: u64| {
            rows.iter_mut()
                .zip(buckets.to_le_bytes())
                .for_each(|(counts, bucket): (&mut [u32; COUNTS], _)| counts[usize::from(bucket) % COUNTS] += 1)
        };
        eights.iter_mut().zip(&mut buckets).for_each(|(rows, buckets)| count(rows, buckets));
        count(rest, buckets.next().unwrap_or(0));
        let mut listed = costs.long(executions.clone());
        let intervals = &costs.intervals[executions];
        self.long.extend((0..listed.count_ones()).map(|_| {
            let index = listed.trailing_zeros() as usize;
            listed &= listed - 1;
            ((first + index) as u64) << ROW_AT | u64::from(intervals[index])
        }));
    }

    fn is_full(&self) -> bool {
        self.long.len() > MAX_VALUES - SHORT || self.runs > u32::MAX / 4
    }

    #[cold]
    fn settle(&mut self) {
        self.settled.resize_with(self.counts.len(), IntervalHistogram::default);
        for (counts, histogram) in self.counts.iter_mut().zip(&mut self.settled) {
            let short = (0..SHORT as u64).zip(std::mem::take(counts)).filter(|&(_, count)| count > 0);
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
        self.sums.merge(&other.sums);
        let counts = self.counts.as_flattened_mut().iter_mut().zip(other.counts.as_flattened());
        counts.for_each(|(count, other)| *count += other);
        self.taken.iter_mut().zip(other.taken).for_each(|(taken, other)| *taken += other);
        self.long.extend(other.long);
        self.runs += other.runs;
        if self.is_full() || !other.settled.is_empty() {
            self.settle();
        }
        self.settled.iter_mut().zip(other.settled).for_each(|(histogram, other)| histogram.merge(other));
    }

    fn finish(&mut self, first: InstructionId, times: &mut Vec<InstructionTimes>) {
        if !self.settled.is_empty() {
            self.settle();
        }
        // A counting sort brings each row's listed intervals together.
        let mut ends = [0; PAGE];
        let mut total = 0;
        let mut long = vec![0; self.long.len()];
        for (end, counts) in ends.iter_mut().zip(&self.counts) {
            *end = total;
            total += counts[SHORT] as usize;
        }
        for entry in &self.long {
            let end = &mut ends[(entry >> ROW_AT) as usize];
            long[*end] = entry & INTERVAL;
            *end += 1;
        }
        for (row, counts) in self.counts.iter().enumerate() {
            let listed = &mut long[ends[row] - counts[SHORT] as usize..ends[row]];
            let intervals = self
                .settled
                .get(row)
                .map_or_else(|| Percentiles::of(&counts[..SHORT], listed), IntervalHistogram::percentiles);
            if intervals.count > 0 {
                let [stall, cycles, idle] = self.sums.of(row);
                let id = first.after(row as u32);
                let latency = stall.wrapping_add(cycles);
                times.push(InstructionTimes { id, latency, stall, idle, taken: self.taken[row], intervals });
            }
        }
    }
}

/// The sums of one listing so far.
#[derive(Default)]
pub(crate) struct IntervalSums {
    /// By their first row.
    pages: BTreeMap<InstructionId, Box<IntervalPage>>,
}

impl IntervalSums {
    /// Calls `add` for each part of a run that lies in one page, with its first row there and its executions.
    #[inline(always)]
    fn add_runs(
        &mut self,
        path: &WavePath,
        functions: Functions,
        add: impl Fn(&mut IntervalPage, usize, Range<usize>),
    ) {
        for run in path.placed() {
            for part in run.by_page() {
                let first = part.page();
                let rows = || (functions.get(first.function).rows.len() - first.row as usize).min(PAGE);
                let page = self.pages.entry(first).or_insert_with(|| IntervalPage::new(rows()));
                let row = part.first.row as usize % PAGE;
                page.taken[row + part.executions.len() - 1] += u64::from(part.ends_taken);
                add(page, row, part.executions);
                page.runs += 1;
                if page.is_full() {
                    page.settle();
                }
            }
        }
    }

    /// `costs` have been measured for `path`.
    #[inline(always)]
    pub(crate) fn add(&mut self, path: &WavePath, functions: Functions, costs: &mut ExecutionCosts) {
        costs.measure_intervals();
        self.add_runs(
            path,
            functions,
            #[inline(always)]
            |page, row, executions| page.add(row, costs, executions),
        );
    }

    /// The plain twin of [`add`](Self::add).
    pub(crate) fn add_plainly(&mut self, path: &WavePath, functions: Functions) {
        self.add_runs(path, functions, |page, row, executions| page.add_plainly(row, path.executions(), executions));
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (first, page) in other.pages {
            self.pages.entry(first).or_insert_with(|| IntervalPage::new(page.counts.len())).merge(*page);
        }
    }

    /// In order of their ids.
    pub(crate) fn finish(self) -> Vec<InstructionTimes> {
        let mut times = Vec::with_capacity(self.pages.values().map(|page| page.counts.len()).sum());
        self.pages.into_iter().for_each(|(first, mut page)| page.finish(first, &mut times));
        times.shrink_to_fit();
        times
    }
}
