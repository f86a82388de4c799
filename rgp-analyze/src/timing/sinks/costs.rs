//! What each execution of a path cost, in lists of short numbers that the compiler turns into vectors.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::code::token_kinds::TokenKinds;
use crate::timing::execution::Execution;
use crate::timing::life::MIN_FETCH_CYCLES;

/// The values in a vector. Each list has that many to spare.
pub(crate) const LANES: usize = 8;
/// Intervals below this are counted in place; the others are listed.
pub(crate) const SHORT: usize = 31;
/// Times within `1 << REACH_BITS` of each other, and a stall as long, leave all differences within an `i32`.
const REACH_BITS: u32 = 29;

/// By execution. They are what [`Execution`]'s methods give.
#[derive(Default)]
pub(crate) struct ExecutionCosts {
    pub(crate) stall: Vec<u32>,
    pub(crate) cycles: Vec<u32>,
    pub(crate) idle: Vec<u32>,
    pub(crate) intervals: Vec<u32>,
    /// The intervals, but at most [`SHORT`].
    pub(crate) buckets: Vec<u8>,
    /// The part of the wave's life that is its own, if it and the one before are ordinary instructions.
    pub(crate) charged: Vec<u32>,
    /// The parts of that in which it was held back by its pipe, and in which it issued.
    pub(crate) held: Vec<u32>,
    pub(crate) issuing: Vec<u32>,
    /// `charged`, but at most [`MIN_FETCH_CYCLES`].
    short_charges: Vec<u8>,
    len: usize,
    /// No cycles, stall, idle time or charge of the last measure is greater.
    pub(crate) bound: u32,
    /// The low halves of the executions' times, and of the times that they are dated at.
    times: Vec<u32>,
    issues: Vec<u32>,
}

impl ExecutionCosts {
    /// Finds the stalls and cycles of `executions`, and comes before the other measures. False if they lie too far apart.
    #[inline(always)]
    pub(crate) fn measure(&mut self, executions: &[Execution]) -> bool {
        let Some(first) = executions.first() else { return false };
        let len = executions.len();
        if self.buckets.len() < len + LANES {
            self.grow(len + LANES);
        }
        let base = first.time.min(u64::MAX / 2).saturating_sub(1 << (REACH_BITS - 1));
        let times = &mut self.times[..len];
        let issues = &mut self.issues[..len];
        let stall = &mut self.stall[..len];
        let cycles = &mut self.cycles[..len];
        self.len = len;
        len >= 3 && split(executions, base, times, issues, stall, cycles)
    }

    /// Finds the idle times and intervals of all but the first and the last.
    #[inline(always)]
    pub(crate) fn measure_intervals(&mut self) {
        let len = self.len;
        let [times, issues, stall, cycles] =
            [&self.times, &self.issues, &self.stall, &self.cycles].map(|list| &list[..len]);
        let idle = &mut self.idle[1..len - 1];
        let intervals = &mut self.intervals[1..len - 1];
        self.bound = differences(times, issues, stall, cycles, idle, intervals, &mut self.buckets[1..len - 1]);
    }

    /// Finds the charges of all but the first and the last. False if one starts before the one before it has issued, since
    /// a charge can then hang on any number of earlier executions.
    #[inline(always)]
    pub(crate) fn measure_charges(&mut self) -> bool {
        let len = self.len;
        let [times, issues, stall, cycles] =
            [&self.times, &self.issues, &self.stall, &self.cycles].map(|list| &list[..len]);
        let [charged, held, issuing] =
            [&mut self.charged, &mut self.held, &mut self.issuing].map(|list| &mut list[1..len - 1]);
        let bound =
            charges([times, issues, stall, cycles], charged, held, issuing, &mut self.short_charges[1..len - 1]);
        self.bound = bound.unwrap_or(0);
        bound.is_some()
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let Self {
            stall, cycles, idle, intervals, buckets, charged, held, issuing, short_charges, times, issues, ..
        } = self;
        for list in [stall, cycles, idle, intervals, charged, held, issuing, times, issues] {
            list.resize(len, 0);
        }
        buckets.resize(len, 0);
        short_charges.resize(len, 0);
    }

    /// A bit for each of up to 64 executions whose interval is not short.
    #[inline(always)]
    pub(crate) fn long(&self, executions: Range<usize>) -> u64 {
        reaching(&self.buckets, executions, SHORT as u64)
    }

    /// The same for those whose charge is long enough to hold a fetch.
    #[inline(always)]
    pub(crate) fn may_fetch(&self, executions: Range<usize>) -> u64 {
        reaching(&self.short_charges, executions, MIN_FETCH_CYCLES)
    }
}

/// A bit for each of up to 64 `values` that is `limit`. None may be greater, and `limit` not above 128.
#[inline(always)]
fn reaching(values: &[u8], range: Range<usize>, limit: u64) -> u64 {
    const BYTES: u64 = u64::MAX / 255;
    let eights = values[range.start..][..range.len().next_multiple_of(8)].as_chunks::<8>().0;
    let bits = eights.iter().rfold(0, |later, &eight| {
        let flags = (u64::from_le_bytes(eight) + (128 - limit) * BYTES) & (128 * BYTES);
        // The product has the eight flags side by side in its top byte.
        later << 8 | flags.wrapping_mul(0x0002_0408_1020_4081) >> 56
    });
    bits & u64::MAX >> (64 - range.len())
}

/// Whether all executions are within reach of `base`. Reading each as two words is what lets the compiler use vectors.
#[inline(always)]
fn split(
    executions: &[Execution],
    base: u64,
    times: &mut [u32],
    issues: &mut [u32],
    stall: &mut [u32],
    cycles: &mut [u32],
) -> bool {
    let mut out_of_reach = 0;
    for (index, &[time, rest]) in bytemuck::cast_slice::<_, [u64; 2]>(executions).iter().enumerate() {
        let since = time.wrapping_sub(base);
        let low = since as u32;
        let stalled = rest as u32;
        // The cycles in its low half, and the kind in its high half.
        let meaning = (rest >> 32) as u32;
        out_of_reach |= (low | stalled) >> REACH_BITS | (since >> 32) as u32;
        times[index] = low;
        stall[index] = stalled;
        cycles[index] = meaning & 0xFFFF;
        let is_wait = meaning & u32::from(TokenKinds::WAITS.bits()) << 16 != 0;
        issues[index] = low.wrapping_sub(select_unpredictable(is_wait, stalled, 0));
    }
    out_of_reach == 0
}

/// Gives a bound for the stalls, cycles and idle times.
#[inline(always)]
fn differences(
    times: &[u32],
    issues: &[u32],
    stall: &[u32],
    cycles: &[u32],
    idle: &mut [u32],
    intervals: &mut [u32],
    buckets: &mut [u8],
) -> u32 {
    let mut bound = u16::MAX.into();
    let positive = |difference: u32| (difference as i32).max(0) as u32;
    for before in 0..times.len() - 2 {
        let execution = before + 1;
        let next = before + 2;
        let start = times[execution].wrapping_sub(stall[execution]);
        let end_before = times[before].wrapping_add(cycles[before]);
        idle[before] = positive(start.wrapping_sub(end_before));
        intervals[before] = positive(issues[next].wrapping_sub(issues[execution]));
        buckets[before] = intervals[before].min(SHORT as u32) as u8;
        bound |= stall[execution] | idle[before];
    }
    bound
}

/// Gives a bound for the charges and the cycles; `None` if one starts before the one before it has issued.
#[inline(always)]
fn charges(
    [times, issues, stall, cycles]: [&[u32]; 4],
    charged: &mut [u32],
    held: &mut [u32],
    issuing: &mut [u32],
    short_charges: &mut [u8],
) -> Option<u32> {
    let mut bound = u16::MAX.into();
    let mut signs = 0;
    for before in 0..times.len() - 2 {
        let execution = before + 1;
        let next = before + 2;
        let start = times[execution].wrapping_sub(stall[execution]);
        let idle = (start.wrapping_sub(times[before].wrapping_add(cycles[before])) as i32).max(0) as u32;
        let until_next = times[next].wrapping_sub(stall[next]).wrapping_sub(times[execution]);
        signs |= until_next;
        issuing[before] = cycles[execution].min(until_next);
        // This is 0 for a wait's token, which is dated at its start.
        held[before] = issues[execution].wrapping_sub(start);
        charged[before] = idle.wrapping_add(stall[execution]).wrapping_add(issuing[before]);
        short_charges[before] = charged[before].min(MIN_FETCH_CYCLES as u32) as u8;
        bound |= charged[before];
    }
    (signs as i32 >= 0).then_some(bound)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn executions(first: u64, max_gap: u64) -> Vec<Execution> {
        let mut random = fastrand::Rng::with_seed(max_gap);
        let mut time = first;
        let execution = |_| {
            time += random.u64(..=max_gap);
            let kind =
                [TokenKinds::VECTOR, TokenKinds::IMMEDIATE, TokenKinds::BARRIER, TokenKinds::NONE][random.usize(..4)];
            Execution::new(time.saturating_sub(random.u64(..=max_gap)), time, random.u16(..40), kind)
        };
        (0..66).map(execution).collect()
    }

    #[test]
    fn costs_are_those_of_the_beats() {
        for (first, max_gap) in [(0, 3), (0, 60), ((1 << 32) - 500, 60), (1 << 55, 1 << 22)] {
            let executions = executions(first, max_gap);
            let mut costs = ExecutionCosts::default();
            assert!(costs.measure(&executions));
            costs.measure_intervals();
            let long = costs.long(1..65);
            for (&[before, execution, next], at) in executions.array_windows().zip(1..) {
                let interval = execution.interval_until(next);
                assert_eq!(
                    [&costs.stall, &costs.cycles, &costs.idle, &costs.intervals].map(|list| u64::from(list[at])),
                    [execution.stall.into(), execution.cycles.into(), execution.idle_after(before), interval]
                );
                assert_eq!(long >> (at - 1) & 1 == 1, interval >= SHORT as u64);
            }
        }
    }

    #[test]
    fn beats_that_lie_far_apart_are_left_to_the_plain_way() {
        assert!(!ExecutionCosts::default().measure(&executions(0, 1 << 28)));
        assert!(!ExecutionCosts::default().measure(&[0, 1, (1 << 32) + 2].map(Execution::instant)));
    }
}
