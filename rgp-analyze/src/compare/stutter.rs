//! A slowdown that strikes only some of the new runs. Medians miss it, and the tests would take it for outliers.

use std::fmt;

use statrs::distribution::{Binomial, DiscreteCDF, Hypergeometric};

use crate::compare::options::Options;
use crate::compare::statistics::{OUTLIER_DEVIATIONS, logarithm, median, min_deviation, robust_deviation};

/// One slow run is an outlier.
const MIN_SLOW_RUNS: usize = 2;
/// Stutter is reported if the base's own slow runs would give fewer rows like it than this, in a whole level.
const MAX_ROWS_BY_CHANCE: f64 = 0.1;
/// The part of the chance of a false alarm that is for stutter.
const ALARM_SHARE: f64 = 0.1;

/// Some runs of a side, and all of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct SlowRuns {
    pub(super) slow: usize,
    all: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Stutter {
    base: SlowRuns,
    pub(super) new: SlowRuns,
    /// How much slower than usual the slow new runs are, as a fraction.
    pub(super) change: f64,
    /// By Fisher's exact test, corrected. It proves stutter only with about 20 runs a side or more.
    pub(super) p: f64,
}

/// One row's times, as logarithms.
pub(super) struct StutterSample {
    base: Vec<f64>,
    new: Vec<f64>,
    base_median: f64,
}

impl StutterSample {
    /// `None` with too few runs to tell what is usual.
    pub(super) fn new([base, new]: [Vec<f64>; 2]) -> Option<Self> {
        if base.len().min(new.len()) < 2 * MIN_SLOW_RUNS {
            return None;
        }
        let base: Vec<_> = base.into_iter().map(logarithm).collect();
        let mut new: Vec<_> = new.into_iter().map(logarithm).collect();
        new.sort_unstable_by(f64::total_cmp);
        Some(Self { base_median: median(base.iter().copied())?, base, new })
    }

    fn deviation(&self) -> f64 {
        robust_deviation(self.base.iter().map(|value| value - self.base_median)).max(min_deviation(self.base_median))
    }

    fn slow_runs(&self, usual_deviation: f64, options: &Options) -> Stutter {
        // The lower median is a usual run even if half of them are slow.
        let new_usual = self.new[(self.new.len() - 1) / 2];
        let reach = (OUTLIER_DEVIATIONS * self.deviation().max(usual_deviation)).max((2.0 * options.margin()).ln_1p());
        let is_slow = |value: f64, usual: f64| value - usual > reach && options.matters(usual.exp(), value.exp());
        let base_slow = self.base.iter().filter(|&&value| is_slow(value, self.base_median)).count();
        // A run that is no slower than the base's usual one is no slowdown, however fast the others became.
        let usual = new_usual.max(self.base_median);
        let new_slow: Vec<_> = self.new.iter().copied().filter(|&value| is_slow(value, usual)).collect();
        Stutter {
            base: SlowRuns { slow: base_slow, all: self.base.len() },
            new: SlowRuns { slow: new_slow.len(), all: self.new.len() },
            change: median(new_slow).map_or(0.0, |slow| (slow - new_usual).exp_m1()),
            p: 1.0,
        }
    }
}

/// The stutter of each row of a level. `family` is the number of tests that share the chance of a false alarm.
pub(super) fn find_stutter(samples: &[Option<StutterSample>], family: f64, options: &Options) -> Vec<Option<Stutter>> {
    let usual_deviation = median(samples.iter().flatten().map(StutterSample::deviation)).unwrap_or(0.0);
    let counts: Vec<_> =
        samples.iter().map(|sample| Some(sample.as_ref()?.slow_runs(usual_deviation, options))).collect();
    // How often a time is slow by chance. A base that never was still leaves room for it.
    let slow_times: usize = counts.iter().flatten().map(|count| count.base.slow).sum();
    let all_times: usize = counts.iter().flatten().map(|count| count.base.all).sum();
    let usual_chance = (slow_times as f64 + 0.5) / (all_times + 1) as f64;
    let rows = (counts.iter().flatten().count() * options.benchmarks) as f64;
    let judge = |stutter: Stutter| {
        let Stutter { base, new, .. } = stutter;
        if new.slow < MIN_SLOW_RUNS {
            return None;
        }
        let fewer = new.slow as u64 - 1;
        let chance = usual_chance.max(base.slow as f64 / base.all as f64);
        let rows_by_chance = rows * Binomial::new(chance, new.all as u64).ok()?.sf(fewer);
        let fisher =
            Hypergeometric::new((base.all + new.all) as u64, (base.slow + new.slow) as u64, new.all as u64).ok()?;
        (rows_by_chance <= MAX_ROWS_BY_CHANCE)
            .then(|| Stutter { p: (fisher.sf(fewer) * family / ALARM_SHARE).min(1.0), ..stutter })
    };
    counts.into_iter().map(|count| judge(count?)).collect()
}

impl fmt::Display for Stutter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "stutter: {} of {} new runs take about {:.0} % longer than the rest, against {} of {} base runs",
            self.new.slow,
            self.new.all,
            self.change * 100.0,
            self.base.slow,
            self.base.all
        )
    }
}
