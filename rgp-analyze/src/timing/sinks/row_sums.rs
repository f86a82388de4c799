//! Sums for each row of a page, to which the executions of a run are added as vectors.

use std::ops::Range;

use super::costs::LANES;
use crate::code::function::PAGE;

/// `N` sums for each row. They wrap.
pub(super) struct RowSums<const N: usize> {
    /// What has been added of late, in short numbers, of which a vector holds twice as many. There is room for a vector
    /// that begins at the last row.
    recent: [[u32; PAGE + LANES]; N],
    /// None of those is greater.
    bound: u32,
    earlier: [[u64; PAGE]; N],
}

impl<const N: usize> Default for RowSums<N> {
    fn default() -> Self {
        Self { recent: [[0; _]; _], bound: 0, earlier: [[0; _]; _] }
    }
}

impl<const N: usize> RowSums<N> {
    /// Adds a range of each of `values` to the rows from `first`. None is above `bound`, and each list goes on for a vector.
    #[inline(always)]
    pub(super) fn add(&mut self, first: usize, values: [&[u32]; N], range: Range<usize>, bound: u32) {
        const KEEP: [[u32; LANES]; 2] = [[u32::MAX; LANES], [0; LANES]];
        if self.bound.checked_add(bound).is_none() {
            self.settle();
        }
        self.bound += bound;
        let whole = range.len() / LANES;
        let keep = &KEEP.as_flattened()[LANES - range.len() % LANES..][..LANES];
        let mut sums: [&mut [[u32; LANES]]; N] = std::array::from_fn(|_| Default::default());
        let mut lists: [&[[u32; LANES]]; N] = [&[]; N];
        for (sum, recent) in self.recent.iter_mut().enumerate() {
            sums[sum] = &mut recent[first..].as_chunks_mut().0[..=whole];
            lists[sum] = &values[sum][range.start..].as_chunks().0[..=whole];
        }
        for vector in 0..whole {
            for sum in 0..N {
                add_lanes(&mut sums[sum][vector], lists[sum][vector], &KEEP[0]);
            }
        }
        for sum in 0..N {
            add_lanes(&mut sums[sum][whole], lists[sum][whole], keep);
        }
    }

    #[inline(always)]
    pub(super) fn add_one(&mut self, sum: usize, row: usize, value: u64) {
        self.earlier[sum][row] = self.earlier[sum][row].wrapping_add(value);
    }

    pub(super) fn of(&self, row: usize) -> [u64; N] {
        std::array::from_fn(|sum| self.earlier[sum][row].wrapping_add(self.recent[sum][row].into()))
    }

    #[cold]
    fn settle(&mut self) {
        let recent = std::mem::take(self);
        self.merge(&recent);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for row in 0..PAGE {
            for (sum, value) in other.of(row).into_iter().enumerate() {
                self.add_one(sum, row, value);
            }
        }
    }
}

#[inline(always)]
fn add_lanes(sums: &mut [u32; LANES], values: [u32; LANES], keep: &[u32]) {
    let mut added = *sums;
    for lane in 0..LANES {
        added[lane] += values[lane] & keep[lane];
    }
    *sums = added;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_exact_past_32_bits() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut sums = RowSums::<1>::default();
        let mut expected = [0; PAGE];
        for _ in 0..300 {
            let bound = u32::MAX >> random.u32(1..8);
            let values: Vec<_> = (0..PAGE + 2 * LANES).map(|_| random.u32(..=bound)).collect();
            let first = random.usize(..PAGE);
            let count = random.usize(1..=PAGE - first);
            sums.add(first, [&values], 3..3 + count, bound);
            for (sum, &value) in expected[first..].iter_mut().zip(&values[3..3 + count]) {
                *sum += u64::from(value);
            }
        }
        assert_eq!(std::array::from_fn(|row| sums.of(row)[0]), expected);
    }
}
