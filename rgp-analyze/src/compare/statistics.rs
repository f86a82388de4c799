//! Whether two sets of times differ by more than noise.
//!
//! A rank test alone cannot carry a correction for hundreds of rows: with 8 runs a side its least p is 1.6e-4, and one
//! outlier raises that to 0.01. So a change has to pass two tests. The exact Mann-Whitney test, uncorrected, assumes
//! nothing about the noise. A t test on the logarithms carries the correction; it sets outliers aside, and steadies
//! each row's variance with that of rows of like size (Smyth's empirical Bayes, 2004).

use std::collections::HashMap;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The share of comparisons of identical builds that may raise an alarm.
pub(super) const ALPHA: f64 = 0.05;
/// The fewest runs a side with which the rank test can reach [`ALPHA`].
pub(super) const MIN_RUNS: u64 = 4;
/// A value this many robust deviations from its median is an outlier.
pub(super) const OUTLIER_DEVIATIONS: f64 = 3.5;
/// Rows of like size whose noise is pooled.
const POOL_ROWS: usize = 100;
/// The pool counts for at most this many degrees of freedom, since noise that a whole run shares is in all its rows.
const MAX_POOLED_FREEDOM: f64 = 30.0;

pub(super) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_unstable_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The standard deviation that these residuals would have if they were normal and without outliers.
pub(super) fn robust_deviation(residuals: impl IntoIterator<Item = f64>) -> f64 {
    1.4826 * median(residuals.into_iter().map(f64::abs)).unwrap_or(0.0)
}

/// Noise multiplies times, so all tests are of logarithms.
pub(super) fn logarithm(ticks: f64) -> f64 {
    ticks.max(1.0).ln()
}

/// The least noise that a time is taken to have, however well the repeats agree: that of the clock's 40 ns steps, and
/// a thousandth.
pub(super) fn min_deviation(log_ticks: f64) -> f64 {
    (12.0 / log_ticks.exp()).clamp(0.001, 0.5)
}

/// The value that Student's t passes, either way, with this chance.
pub(super) fn critical(chance: f64, freedom: f64) -> f64 {
    -student(freedom).inverse_cdf(chance / 2.0)
}

pub(super) fn student(freedom: f64) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom.max(1.0)).expect("the freedom is positive")
}

/// Which runs of each side were slow as a whole, by their paces. All events together tell that far better than one row
/// can. None are if some run is as far the other way, for then the machine has two states; and a side keeps half of
/// its runs, and [`MIN_RUNS`].
pub(super) fn slow_runs(paces: [Vec<f64>; 2]) -> [Vec<bool>; 2] {
    let residuals = paces.map(|paces| {
        let mut sorted = paces.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        paces.iter().map(|pace| pace - sorted[(sorted.len() - 1) / 2]).collect::<Vec<_>>()
    });
    // Slow runs spoil only the upper half.
    let lower = residuals.iter().flatten().copied().filter(|&residual| residual < 0.0);
    let reach = (OUTLIER_DEVIATIONS * robust_deviation(lower)).clamp(0.05, 0.1);
    let has_two_states = residuals.iter().flatten().any(|&residual| residual < -reach);
    residuals.map(|residuals| {
        let kept = residuals.iter().filter(|&&residual| residual <= reach).count() as u64;
        let may_drop = !has_two_states && kept >= MIN_RUNS;
        residuals.iter().map(|&residual| may_drop && residual > reach).collect()
    })
}

/// The times of one row, as logarithms: the base's, then the new build's. Neither is empty.
pub(super) struct LogTimes {
    sides: [Vec<f64>; 2],
    medians: [f64; 2],
}

impl LogTimes {
    pub(super) fn new(ticks: [Vec<f64>; 2]) -> Option<Self> {
        let sides = ticks.map(|ticks| ticks.into_iter().map(logarithm).collect::<Vec<_>>());
        let medians = [median(sides[0].iter().copied())?, median(sides[1].iter().copied())?];
        Some(Self { sides, medians })
    }

    fn count(&self) -> usize {
        self.sides[0].len() + self.sides[1].len()
    }

    fn floor(&self) -> f64 {
        min_deviation(self.medians[0].max(self.medians[1]))
    }

    fn scale(&self) -> f64 {
        let residuals = (0..2).flat_map(|side| self.sides[side].iter().map(move |value| value - self.medians[side]));
        robust_deviation(residuals) * self.count() as f64 / (self.count() - 2) as f64
    }

    /// Without its outliers. `None` if a side has outliers where the other side lies: the row then has two states in
    /// both builds, and setting aside the rarer of each side would invent a change. Noise seldom makes a run fast, so
    /// one fast outlier shows that. One slow outlier can land there by chance.
    fn trimmed(&self, scale: f64) -> Option<[Vec<f64>; 2]> {
        let reach = OUTLIER_DEVIATIONS * scale.max(self.floor());
        let is_near = |value: f64, side: usize| (value - self.medians[side]).abs() <= reach;
        let [faster, slower] = if self.medians[1] > self.medians[0] { [0, 1] } else { [1, 0] };
        let strays = |own: usize, other: usize| {
            self.sides[own].iter().filter(|&&value| !is_near(value, own) && is_near(value, other)).count()
        };
        if strays(slower, faster) >= 1 || strays(faster, slower) >= 2 {
            return None;
        }
        let kept = [0, 1].map(|side| {
            let kept: Vec<_> = self.sides[side].iter().copied().filter(|&value| is_near(value, side)).collect();
            if kept.len() >= 2 && 2 * kept.len() > self.sides[side].len() { kept } else { self.sides[side].clone() }
        });
        Some(kept)
    }
}

/// What the repeats of a row show.
#[derive(Clone, Copy, Debug)]
pub(super) struct TestResult {
    /// The 95 % interval of the relative change.
    pub(super) interval: (f64, f64),
    /// Corrected, and never below `rank_p`.
    pub(super) p: f64,
    /// `None` for one run against a history.
    pub(super) rank_p: Option<f64>,
    /// The relative noise of one run.
    pub(super) deviation: f64,
    /// The new build's times, outliers aside, are the greater.
    pub(super) has_risen: bool,
    /// The rank test could have passed.
    pub(super) has_enough_runs: bool,
}

/// Tests each sample that has a spread. `family` is the number of tests that share [`ALPHA`].
pub(super) fn test_all(samples: &[Option<LogTimes>], family: f64) -> Vec<Option<TestResult>> {
    let has_spread = |sample: &&LogTimes| sample.sides.iter().all(|side| side.len() >= 2);
    let mut by_size: Vec<_> =
        (0..samples.len()).filter_map(|row| Some((row, samples[row].as_ref().filter(has_spread)?))).collect();
    by_size.sort_by(|a, b| a.1.medians[0].total_cmp(&b.1.medians[0]));
    let mut tests = vec![None; samples.len()];
    let mut ranks = RankTest::default();
    let mut criticals = HashMap::new();
    let pools = by_size.len().div_ceil(POOL_ROWS).max(1);
    for pool in by_size.chunks(by_size.len().div_ceil(pools).max(1)) {
        let scales: Vec<_> = pool.iter().map(|(_, sample)| sample.scale()).collect();
        let usual_scale = median(scales.iter().copied()).unwrap_or(0.0);
        let fit = |((_, sample), scale): (&(usize, &LogTimes), f64)| RowFit::new(sample, scale.max(usual_scale));
        let fits: Vec<_> = pool.iter().zip(scales).map(fit).collect();
        let prior = VariancePrior::of(&fits);
        for (&(row, sample), fit) in pool.iter().zip(&fits) {
            tests[row] = Some(fit.test(sample, prior, family, &mut ranks, &mut criticals));
        }
    }
    tests
}

struct RowFit {
    kept: [Vec<f64>; 2],
    has_two_states: bool,
    variances: [f64; 2],
    /// Of both sides together.
    variance: f64,
    freedom: f64,
}

impl RowFit {
    fn new(sample: &LogTimes, scale: f64) -> Self {
        let trimmed = sample.trimmed(scale);
        let has_two_states = trimmed.is_none();
        let kept = trimmed.unwrap_or_else(|| sample.sides.clone());
        let freedoms = kept.each_ref().map(|side| (side.len() - 1) as f64);
        let variances = [0, 1].map(|side| {
            let mean = mean(&kept[side]);
            kept[side].iter().map(|value| (value - mean).powi(2)).sum::<f64>() / freedoms[side]
        });
        let freedom = freedoms[0] + freedoms[1];
        let variance =
            ((variances[0] * freedoms[0] + variances[1] * freedoms[1]) / freedom).max(sample.floor().powi(2));
        Self { kept, has_two_states, variances, variance, freedom }
    }

    fn test(
        &self,
        sample: &LogTimes,
        prior: VariancePrior,
        family: f64,
        ranks: &mut RankTest,
        criticals: &mut HashMap<u64, f64>,
    ) -> TestResult {
        let borrowed = if self.has_two_states { 0.0 } else { prior.freedom };
        let freedom = self.freedom + borrowed;
        // The pool may raise a row's variance, but never talks a noisy row into being quiet.
        let variance = ((borrowed * prior.variance + self.freedom * self.variance) / freedom).max(self.variance);
        let [base_runs, new_runs] = self.kept.each_ref().map(|side| side.len() as f64);
        let unpooled = self.variances[0] / base_runs + self.variances[1] / new_runs;
        let error = (variance / base_runs + variance / new_runs).max(unpooled).sqrt();
        let shift = mean(&self.kept[1]) - mean(&self.kept[0]);
        let t_p = 2.0 * student(freedom).cdf(-shift.abs() / error);
        let rank_p = ranks.p(&sample.sides).min(ranks.p(&self.kept));
        let reach = error * *criticals.entry(freedom as u64).or_insert_with(|| critical(ALPHA, freedom.floor()));
        TestResult {
            interval: ((shift - reach).exp_m1(), (shift + reach).exp_m1()),
            p: (t_p * family).clamp(rank_p, 1.0),
            rank_p: Some(rank_p),
            deviation: variance.sqrt(),
            has_risen: shift > 0.0,
            has_enough_runs: ranks.tail(0, sample.sides[0].len(), sample.sides[1].len()) <= ALPHA,
        }
    }
}

/// What a pool says of the variance of any of its rows, and how firmly.
#[derive(Clone, Copy)]
struct VariancePrior {
    variance: f64,
    freedom: f64,
}

impl VariancePrior {
    fn of(fits: &[RowFit]) -> Self {
        let logs: Vec<_> = fits.iter().map(|fit| fit.variance.ln()).collect();
        let middle = median(logs.iter().copied()).unwrap_or(0.0);
        let own_freedom = median(fits.iter().map(|fit| fit.freedom)).unwrap_or(2.0);
        // The logarithm of a variance of f degrees of freedom itself has a variance of about 2 / (f - 1). What the
        // rows show beyond that is their true difference.
        let spread = robust_deviation(logs.iter().map(|log| log - middle)).powi(2);
        let excess = (spread - 2.0 / (own_freedom - 1.0)).max(1e-9);
        Self {
            // The median of such a variance falls short of its mean.
            variance: middle.exp() * own_freedom / (own_freedom - 2.0 / 3.0),
            freedom: (1.0 + 2.0 / excess).min(MAX_POOLED_FREEDOM).min((fits.len() - 1) as f64),
        }
    }
}

/// The two-sided Mann-Whitney test. It keeps the distribution for each pair of sizes, which thousands of rows share.
#[derive(Default)]
struct RankTest(HashMap<(usize, usize), Vec<f64>>);

impl RankTest {
    fn p(&mut self, [base, new]: &[Vec<f64>; 2]) -> f64 {
        let mut sorted = base.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        // Twice the pairs in which the new run is the slower, with ties as halves.
        let below =
            |&value: &f64| sorted.partition_point(|&one| one < value) + sorted.partition_point(|&one| one <= value);
        let twice: usize = new.iter().map(below).sum();
        self.tail(twice.min(2 * base.len() * new.len() - twice).div_ceil(2), base.len(), new.len())
    }

    /// Twice the chance of at most `pairs` pairs out of order.
    fn tail(&mut self, pairs: usize, n: usize, m: usize) -> f64 {
        const MAX_EXACT_PAIRS: usize = 625;
        let chance = if n * m <= MAX_EXACT_PAIRS {
            self.0.entry((n, m)).or_insert_with(|| Self::cumulative(n, m))[pairs]
        } else {
            let all = (n * m) as f64;
            Normal::standard().cdf((pairs as f64 + 0.5 - all / 2.0) / (all * (n + m + 1) as f64 / 12.0).sqrt())
        };
        (2.0 * chance).min(1.0)
    }

    /// The orderings with each number of such pairs are the coefficients of a Gaussian binomial.
    fn cumulative(n: usize, m: usize) -> Vec<f64> {
        let mut ways = vec![0i64; n * m + 1];
        ways[0] = 1;
        for i in 1..=n {
            for pairs in (m + i..ways.len()).rev() {
                ways[pairs] -= ways[pairs - m - i];
            }
            for pairs in i..ways.len() {
                ways[pairs] += ways[pairs - i];
            }
        }
        for pairs in 1..ways.len() {
            ways[pairs] += ways[pairs - 1];
        }
        ways.iter().map(|&up_to| up_to as f64 / ways[n * m] as f64).collect()
    }
}

/// About how many runs a side find a change of this size nine times in ten.
pub(super) fn runs_needed(change: f64, deviation: f64, family: f64) -> u64 {
    let z = -Normal::standard().inverse_cdf(ALPHA / family / 2.0);
    // Guenther's correction for a variance that is not known.
    let runs = 2.0 * (deviation * (z + 1.28) / change.abs().ln_1p()).powi(2) + z * z / 8.0;
    (runs.ceil() as u64).max(MIN_RUNS)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of all ways to deal the values out that are as lopsided as this one.
    fn plain_p(sides: &[Vec<f64>; 2]) -> f64 {
        let all = sides.concat();
        let n = sides[0].len();
        let ranks: Vec<_> = all.iter().map(|value| all.iter().filter(|&one| one < value).count()).collect();
        let lean = |hand: u32| {
            let sum: usize = (0..all.len()).filter(|index| hand >> index & 1 == 1).map(|index| ranks[index]).sum();
            (2 * sum).abs_diff(n * (all.len() - 1))
        };
        let hands: Vec<_> = (0..1u32 << all.len()).filter(|hand| hand.count_ones() as usize == n).map(lean).collect();
        hands.iter().filter(|&&one| one >= lean((1 << n) - 1)).count() as f64 / hands.len() as f64
    }

    #[test]
    fn the_rank_test_agrees_with_plain_enumeration() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut ranks = RankTest::default();
        for _ in 0..60 {
            let sides =
                [0.0, 0.3].map(|shift| (0..random.usize(2..8)).map(|_| random.f64() + shift).collect::<Vec<_>>());
            assert!((ranks.p(&sides) - plain_p(&sides)).abs() < 1e-9, "{sides:?}");
        }
        assert!(ranks.tail(0, 4, 4) <= ALPHA && ranks.tail(0, 3, 3) > ALPHA);
        assert!((ranks.tail(220, 25, 25) - ranks.tail(230, 25, 26)).abs() < 0.005);
    }

    fn test(base: &[f64], new: &[f64]) -> TestResult {
        let ticks = [base, new].map(|side| side.iter().map(|time| time * 1000.0).collect());
        test_all(&[LogTimes::new(ticks)], 600.0)[0].unwrap()
    }

    #[test]
    fn outliers_do_not_hide_a_change() {
        let base = [100.0, 101.0, 99.0, 130.0, 100.5, 99.5, 145.0, 100.2];
        let test = test(&base, &[110.0, 111.0, 109.0, 110.3, 110.5, 109.5, 150.0, 110.2]);
        assert!(test.p < 0.01 && test.interval.0 > 0.09 && test.interval.1 < 0.115, "{test:?}");
    }

    #[test]
    fn a_row_with_two_states_is_no_change() {
        let base = [100.0, 101.0, 99.0, 130.0, 100.5, 99.5, 131.0, 100.2];
        assert!(test(&base, &[130.0, 131.0, 100.0, 129.0, 130.5, 99.5, 129.5, 130.2]).p > ALPHA);
        assert!(test(&base, &[130.0, 131.0, 130.4, 129.0, 130.5, 129.8, 129.5, 130.2]).p > ALPHA);
    }
}
