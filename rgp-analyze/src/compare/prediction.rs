//! A new run against a history, which knows the noise.
//!
//! A rank test cannot speak of one run. So the run is held to the interval in which the history expects another of its
//! own. That allows for ordinary noise. A disturbed run lies far outside it, so a change with no exact cause must also
//! be larger than the disturbances that the history has seen.

use std::collections::{HashMap, HashSet};

use statrs::distribution::ContinuousCDF;

use crate::compare::cause::differs;
use crate::compare::pairing::{Pairing, RowSubject};
use crate::compare::quantities::GpuTime;
use crate::compare::statistics::{
    ALPHA, OUTLIER_DEVIATIONS, TestResult, critical, logarithm, mean, median, min_deviation, robust_deviation, student,
};

/// The fewest base runs that count as a history.
const MIN_HISTORY: usize = 8;
/// The part of [`ALPHA`] that is for ordinary noise. The rest is for a disturbance of a kind that the history lacks.
const NOISE_SHARE: f64 = 0.1;
/// A shorter history is too likely to have met no disturbance yet, and is taken to have met one of this size.
const SHORT_HISTORY: usize = 10;
const ASSUMED_DISTURBANCE: f64 = 0.2;
/// Rows of like size whose noise is pooled.
const POOL_ROWS: usize = 100;
/// The other rows count for at most this many degrees of freedom, since noise that a run shares is in all its rows.
const MAX_POOLED_FREEDOM: usize = 20;

/// The times of one row, as logarithms.
pub(super) struct HistoryRow {
    /// At least three, each with its run.
    history: Vec<(usize, f64)>,
    median: f64,
    /// Of the new times, the one that is nearest to the history: all must show a change.
    new: f64,
}

impl HistoryRow {
    /// `None` without a new time, or with too few in the history to tell their noise.
    pub(super) fn new(
        history_ticks: impl IntoIterator<Item = (usize, f64)>,
        new_ticks: impl IntoIterator<Item = f64>,
    ) -> Option<Self> {
        let history: Vec<_> = history_ticks.into_iter().map(|(run, ticks)| (run, logarithm(ticks))).collect();
        if history.len() < 3 {
            return None;
        }
        let median = median(history.iter().map(|&(_, value)| value))?;
        let new: Vec<_> = new_ticks.into_iter().map(logarithm).collect();
        let lowest = new.iter().copied().reduce(f64::min)?;
        let highest = new.iter().copied().reduce(f64::max)?;
        Some(Self { history, median, new: median.clamp(lowest, highest) })
    }

    fn robust_deviation(&self) -> f64 {
        robust_deviation(self.history.iter().map(|(_, value)| value - self.median))
    }
}

/// What the history makes of a row's new time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prediction {
    against_noise: TestResult,
    /// The chance of a disturbance as large as the change; 0 if the history has seen nothing like it.
    disturbance_chance: f64,
}

impl Prediction {
    /// `is_explained` says that exact differences go with the change, so that it is no disturbance.
    pub(super) fn test(&self, is_explained: impl FnOnce() -> bool) -> TestResult {
        let test = self.against_noise;
        if test.p <= ALPHA && self.disturbance_chance > test.p && !is_explained() {
            return TestResult { p: self.disturbance_chance, ..test };
        }
        test
    }
}

/// A time in the history that ordinary noise does not explain.
struct Disturbance {
    run: usize,
    /// The logarithm of its row's usual time.
    row_size: f64,
    size: f64,
}

/// A row's history without its disturbances.
struct QuietHistory {
    mean: f64,
    deviation: f64,
    runs: usize,
}

/// Whether the base runs can stand in for the repeats that the new build lacks. With two new runs, as many base runs are
/// enough for the rank test.
pub(super) fn is_against_history(base_runs: usize, new_runs: usize) -> bool {
    base_runs >= MIN_HISTORY && new_runs == 1
}

/// Whether most of the time that a row lost or gained is in events in which something exact differs.
pub(super) fn is_explained(pairing: &Pairing, subject: &RowSubject) -> bool {
    let mut all_ticks = 0.0;
    let mut explained_ticks = 0.0;
    for pair in pairing.pairs(subject) {
        let lost_ticks = pairing.lost_ticks(pair);
        all_ticks += lost_ticks;
        if differs(pairing, pair) {
            explained_ticks += lost_ticks;
        }
    }
    explained_ticks / all_ticks >= 0.5
}

/// A prediction for each row. `family` is the number of tests that share [`ALPHA`].
pub(super) fn predict_all(rows: &[Option<HistoryRow>], family: f64) -> Vec<Option<Prediction>> {
    let mut by_size: Vec<_> = rows.iter().enumerate().filter_map(|(index, row)| Some((index, row.as_ref()?))).collect();
    by_size.sort_by(|a, b| a.1.median.total_cmp(&b.1.median));
    let mut disturbances = Vec::new();
    let mut criticals = HashMap::new();
    let mut predictions = vec![None; rows.len()];
    let pools = by_size.len().div_ceil(POOL_ROWS).max(1);
    for pool in by_size.chunks(by_size.len().div_ceil(pools).max(1)) {
        let usual_scale = median(pool.iter().map(|(_, row)| row.robust_deviation())).unwrap_or(0.0);
        let quiet: Vec<_> =
            pool.iter().map(|(_, row)| without_disturbances(row, usual_scale, &mut disturbances)).collect();
        let usual_deviation = median(quiet.iter().map(|history| history.deviation)).unwrap_or(0.0);
        for (&(index, row), history) in pool.iter().zip(quiet) {
            // The pool may raise a row's noise, but never talks a noisy row into being quiet.
            let deviation = history.deviation.max(usual_deviation);
            let freedom = history.runs - 1 + (pool.len() - 1).min(MAX_POOLED_FREEDOM);
            let error = deviation * (1.0 + 1.0 / history.runs as f64).sqrt();
            let shift = row.new - history.mean;
            let reach = error * *criticals.entry(freedom).or_insert_with(|| critical(ALPHA, freedom as f64));
            let p = 2.0 * student(freedom as f64).cdf(-shift.abs() / error);
            let against_noise = TestResult {
                interval: ((shift - reach).exp_m1(), (shift + reach).exp_m1()),
                p: (p * family / NOISE_SHARE).min(1.0),
                rank_p: None,
                deviation,
                has_risen: shift > 0.0,
                has_enough_runs: true,
            };
            predictions[index] = Some(Prediction { against_noise, disturbance_chance: 0.0 });
        }
    }
    for (index, row) in by_size {
        if let Some(prediction) = &mut predictions[index]
            && prediction.against_noise.p <= ALPHA
        {
            prediction.disturbance_chance = disturbance_chance(row, &disturbances);
        }
    }
    predictions
}

fn without_disturbances(row: &HistoryRow, usual_scale: f64, disturbances: &mut Vec<Disturbance>) -> QuietHistory {
    let floor = min_deviation(row.median);
    let reach = OUTLIER_DEVIATIONS * row.robust_deviation().max(usual_scale).max(floor);
    let mut kept = Vec::new();
    for &(run, value) in &row.history {
        let size = (value - row.median).abs();
        if size <= reach {
            kept.push(value);
        } else {
            disturbances.push(Disturbance { run, row_size: row.median, size });
        }
    }
    let mean = mean(&kept);
    let variance = kept.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (kept.len() - 1) as f64;
    QuietHistory { mean, deviation: variance.sqrt().max(floor), runs: kept.len() }
}

fn disturbance_chance(row: &HistoryRow, disturbances: &[Disturbance]) -> f64 {
    // A much shorter row is thrown further by the same mishap, and says nothing of this one.
    let alike = disturbances.iter().filter(|one| one.row_size >= row.median - std::f64::consts::LN_10);
    let mut largest: f64 = if row.history.len() < SHORT_HISTORY { ASSUMED_DISTURBANCE } else { 0.0 };
    let mut runs = HashSet::new();
    for disturbance in alike {
        largest = largest.max(disturbance.size);
        runs.insert(disturbance.run);
    }
    let disturbed = runs.len().max(1) as f64;
    // The largest of k values falls short of the largest possible by about a k-th.
    if (row.new - row.median).abs() > largest * (1.0 + 1.0 / disturbed) {
        return 0.0;
    }
    ((disturbed + 1.0) / (row.history.len() + 1) as f64).min(1.0)
}

/// The test of each subject, from its times in the base runs and in the one new run.
pub(super) fn test_against_history(
    pairing: &Pairing,
    subjects: &[RowSubject],
    family: f64,
    ticks_of: impl Fn(usize, &GpuTime) -> Option<f64>,
) -> Vec<Option<TestResult>> {
    let mut rows = Vec::new();
    for (row, subject) in subjects.iter().enumerate() {
        let [base, new] = pairing.times(subject).map(|times| times.into_iter().map(|time| ticks_of(row, &time?)));
        let history: Vec<_> = base.enumerate().filter_map(|(run, ticks)| Some((run, ticks?))).collect();
        rows.push(if history.len() >= MIN_HISTORY { HistoryRow::new(history, new.flatten()) } else { None });
    }
    let predictions = predict_all(&rows, family).into_iter().zip(subjects);
    predictions.map(|(prediction, subject)| Some(prediction?.test(|| is_explained(pairing, subject)))).collect()
}
