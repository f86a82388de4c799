//! The distribution of an instruction's intervals, in bounded memory.

use std::collections::BTreeMap;

/// The distinct values up to which percentiles are exact.
pub(crate) const MAX_VALUES: usize = 1 << 14;
/// The significant bits that values keep beyond that, which makes a percentile less than 0.4 % too low.
const COARSE_BITS: u32 = 9;

/// What the tables say of a distribution.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Percentiles {
    pub(crate) count: u64,
    pub(crate) sum: u64,
    pub(crate) p50: u64,
    pub(crate) p95: u64,
    pub(crate) max: u64,
}

/// The indices in sorted order of the median and the 95th percentile, by nearest rank.
fn ranks(count: u64) -> [u64; 2] {
    [count.div_ceil(2), count - count / 20].map(|rank| rank.saturating_sub(1))
}

impl Percentiles {
    /// Of `short[value]` times each small value, and the greater ones in `long`, which it reorders.
    pub(crate) fn of(short: &[u32], long: &mut [u64]) -> Self {
        let mut percentiles = Self::default();
        let mut short_count = 0;
        let used = short.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
        for (value, &count) in (0..).zip(&short[..used]) {
            short_count += u64::from(count);
            percentiles.sum += value * u64::from(count);
        }
        percentiles.count = short_count + long.len() as u64;
        percentiles.sum = long.iter().fold(percentiles.sum, |sum, &value| sum.saturating_add(value));
        percentiles.max = long.iter().copied().max().unwrap_or(used.saturating_sub(1) as u64);
        [percentiles.p50, percentiles.p95] = ranks(percentiles.count).map(|rank| match rank.checked_sub(short_count) {
            Some(rank) if !long.is_empty() => *long.select_nth_unstable(rank as usize).1,
            _ => value_at(rank, (0..).zip(short.iter().map(|&count| count.into()))),
        });
        percentiles
    }
}

fn value_at(rank: u64, mut counts: impl Iterator<Item = (u64, u64)>) -> u64 {
    let mut seen = 0;
    let reaches = |&(_, count): &(u64, u64)| {
        seen += count;
        seen > rank
    };
    counts.find(reaches).map_or(0, |(value, _)| value)
}

/// Values with their counts. What it holds in the end does not depend on the order in which they came.
#[derive(Default)]
pub(crate) struct IntervalHistogram {
    counts: BTreeMap<u64, u64>,
    is_coarse: bool,
    sum: u64,
    max: u64,
}

impl IntervalHistogram {
    pub(crate) fn add(&mut self, value: u64, count: u64) {
        self.sum = self.sum.saturating_add(value.saturating_mul(count));
        self.max = self.max.max(value);
        self.count(value, count);
    }

    fn count(&mut self, value: u64, count: u64) {
        let dropped = if self.is_coarse { (u64::BITS - value.leading_zeros()).saturating_sub(COARSE_BITS) } else { 0 };
        *self.counts.entry(value >> dropped << dropped).or_default() += count;
        if self.counts.len() > MAX_VALUES {
            self.coarsen();
        }
    }

    fn coarsen(&mut self) {
        if !self.is_coarse {
            self.is_coarse = true;
            std::mem::take(&mut self.counts).into_iter().for_each(|(value, count)| self.count(value, count));
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        if other.is_coarse {
            self.coarsen();
        }
        self.sum = self.sum.saturating_add(other.sum);
        self.max = self.max.max(other.max);
        other.counts.into_iter().for_each(|(value, count)| self.count(value, count));
    }

    pub(crate) fn percentiles(&self) -> Percentiles {
        let count = self.counts.values().sum();
        let [p50, p95] =
            ranks(count).map(|rank| value_at(rank, self.counts.iter().map(|(&value, &count)| (value, count))));
        Percentiles { count, sum: self.sum, p50, p95, max: self.max }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn histogram(values: impl IntoIterator<Item = u64>) -> IntervalHistogram {
        let mut histogram = IntervalHistogram::default();
        values.into_iter().for_each(|value| histogram.add(value, 1));
        histogram
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let expected = Percentiles { count: 100, sum: 5050, p50: 50, p95: 95, max: 100 };
        assert_eq!(histogram(1..=100).percentiles(), expected);
        for split in [1, 50, 51, 96, 101] {
            let short: Vec<_> = (0..split).map(|value| u32::from(value > 0)).collect();
            assert_eq!(Percentiles::of(&short, &mut (split..=100).rev().collect::<Vec<_>>()), expected, "{split}");
        }
    }

    #[test]
    fn very_many_values_are_rounded_the_same_in_any_order() {
        let whole = histogram(1..=100_001);
        let mut merged = histogram(99_000..=100_001);
        merged.merge(histogram(1..99_000));
        let Percentiles { sum, p50, max, .. } = whole.percentiles();
        assert_eq!((sum, p50, max), (5_000_150_001, 49_920, 100_001));
        assert_eq!(merged.percentiles(), whole.percentiles());
        assert!(whole.counts.len() < 3000);
    }
}
