//! Finding the lasting steps in noisy series.
//!
//! Odd runs are left out, and odd values replaced by the median of the five around them, which leaves a step where it
//! is. The series is then split, again and again, where the means of the runs on either side differ the most surely.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::compare::judge::TimeChange;
use crate::compare::options::Options;
use crate::compare::rows::Verdict;
use crate::compare::statistics::{
    ALPHA, OUTLIER_DEVIATIONS, critical, logarithm, mean, median, min_deviation, robust_deviation,
};
use crate::compare::trend::history::TimeSeries;

/// The runs that a state must last.
pub(super) const LASTING_RUNS: usize = 3;
/// The other rows of a level count for at most this many degrees of freedom.
const MAX_POOLED_FREEDOM: usize = 20;

/// A change of one series.
#[derive(Clone, Copy, Debug)]
pub(in crate::compare) struct ChangePoint {
    pub(in crate::compare) series: usize,
    /// The place of the first build that shows it.
    pub(in crate::compare) place: usize,
    pub(super) times: TimeChange,
    pub(super) verdict: Verdict,
}

/// The lasting changes. `all_series` are by level, and `places` are those of the builds that were read.
pub(in crate::compare) fn find_change_points(
    all_series: &[TimeSeries],
    places: &[usize],
    options: &Options,
) -> Vec<ChangePoint> {
    let levels: Vec<_> = all_series.chunk_by(|a, b| a.level() == b.level()).collect();
    let odd_runs = odd_runs(&all_series[0]);
    let mut found = Vec::new();
    let mut number = 0;
    for level in &levels {
        let long_series = level.iter().filter(|series| series.points.len() > LASTING_RUNS);
        let usual_deviation = median(long_series.map(|series| deviation(&logs(series)))).unwrap_or(0.0);
        let mut criticals = HashMap::new();
        for series in *level {
            let values = logs(series);
            let deviation = deviation(&values).max(usual_deviation);
            // Differences of neighbours overlap, so each is worth about half a run.
            let freedom = (values.len() / 2 + (level.len() - 1).min(MAX_POOLED_FREEDOM)) as f64;
            let tests = options.benchmarks * levels.len() * level.len() * values.len();
            let min_t = *criticals.entry(values.len()).or_insert_with(|| critical(ALPHA / tests as f64, freedom));
            let kept: Vec<_> = (0..values.len()).filter(|&index| !odd_runs.contains(&series.points[index].0)).collect();
            let kept_values: Vec<_> = kept.iter().map(|&index| values[index]).collect();
            let cuts: Vec<_> = cuts(&kept_values, deviation, min_t, options).into_iter().map(|cut| kept[cut]).collect();
            found.extend(steps(number, series, &cuts, options));
            found.extend(arrival_and_departure(number, series, &cuts, places));
            number += 1;
        }
    }
    found
}

fn logs(series: &TimeSeries) -> Vec<f64> {
    series.points.iter().map(|(_, time)| logarithm(time.ticks)).collect()
}

/// The runs that are odd as a whole. Two of them and a spike nearby would pass for a state in some row of hundreds.
fn odd_runs(whole: &TimeSeries) -> HashSet<usize> {
    let values = logs(whole);
    let reach = (OUTLIER_DEVIATIONS * deviation(&values)).clamp(0.05, 0.1);
    if values.len() < 2 * LASTING_RUNS {
        return HashSet::new();
    }
    let is_odd = |&index: &usize| (values[index] - around(&values, index)).abs() > reach;
    (0..values.len()).filter(is_odd).map(|index| whole.points[index].0).collect()
}

/// The median of the five values nearest to one.
fn around(values: &[f64], index: usize) -> f64 {
    const AROUND: usize = 2 * LASTING_RUNS - 1;
    let first = index.saturating_sub(AROUND / 2).min(values.len() - AROUND);
    median(values[first..first + AROUND].iter().copied()).unwrap_or(values[index])
}

/// Whether enough values agree with their median to be one state, and not odd runs that happen to be neighbours.
fn is_state(values: &[f64], reach: f64) -> bool {
    let middle = median(values.iter().copied()).unwrap_or(0.0);
    values.iter().filter(|&value| (value - middle).abs() <= reach).count() >= LASTING_RUNS
}

/// The noise of one run, from the differences of neighbours, of which steps and odd runs spoil only a few.
fn deviation(values: &[f64]) -> f64 {
    let differences: Vec<_> = values.windows(2).map(|pair| (pair[1] - pair[0]) / 2f64.sqrt()).collect();
    let floor = min_deviation(median(values.iter().copied()).unwrap_or(0.0));
    let reach = OUTLIER_DEVIATIONS * robust_deviation(differences.iter().copied()).max(floor);
    let squares: Vec<_> = differences.iter().filter(|one| one.abs() <= reach).map(|one| one * one).collect();
    if squares.is_empty() { floor } else { mean(&squares).sqrt().max(floor) }
}

/// The sums of the first 0, 1, 2... values, with odd ones replaced by the median of those around them.
fn smoothed_sums(values: &[f64], reach: f64) -> Vec<f64> {
    let mut sums = vec![0.0];
    for (index, &value) in values.iter().enumerate() {
        let around = around(values, index);
        sums.push(sums[index] + if (value - around).abs() > reach { around } else { value });
    }
    sums
}

/// The indices at which a new state begins, in order.
fn cuts(values: &[f64], deviation: f64, min_t: f64, options: &Options) -> Vec<usize> {
    let reach = OUTLIER_DEVIATIONS * deviation;
    let mut cuts = Vec::new();
    let mut unsplit = Vec::new();
    unsplit.push(0..values.len());
    while let Some(range) = unsplit.pop() {
        if let Some(cut) = surest_cut(&values[range.clone()], deviation, min_t, options) {
            let cut = range.start + cut;
            cuts.push(cut);
            unsplit.extend([range.start..cut, cut..range.end]);
        }
    }
    cuts.sort_unstable();
    let bounds: Vec<_> = [0].into_iter().chain(cuts).chain([values.len()]).collect();
    let states = bounds.windows(2).filter(|bounds| is_state(&values[bounds[0]..bounds[1]], reach));
    states.skip(1).map(|bounds| bounds[0]).collect()
}

/// Where the means of the values on either side differ the most surely, if that is surely enough.
fn surest_cut(values: &[f64], deviation: f64, min_t: f64, options: &Options) -> Option<usize> {
    let end = values.len();
    if end < 2 * LASTING_RUNS {
        return None;
    }
    let reach = OUTLIER_DEVIATIONS * deviation;
    let sums = smoothed_sums(values, reach);
    let level = |range: &Range<usize>| (sums[range.end] - sums[range.start]) / range.len() as f64;
    let mut best_t = min_t;
    let mut best = None;
    for cut in LASTING_RUNS..=end - LASTING_RUNS {
        // Windows of doubling width find a short state within a long history too.
        for width in (0..).map(|power| LASTING_RUNS << power).take_while(|width| width / 2 < end) {
            let before = cut.saturating_sub(width)..cut;
            let after = cut..end.min(cut + width);
            let error = deviation * (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt();
            let t = (level(&after) - level(&before)).abs() / error;
            if t > best_t && options.matters(level(&before).exp(), level(&after).exp()) {
                best_t = t;
                best = Some((before, after));
            }
        }
    }
    // An odd run next to a step pulls the means, so the place is settled on the runs as they were.
    let (before, after) = best?;
    let old_level = median(values[before.clone()].iter().copied())?;
    let new_level = median(values[after.clone()].iter().copied())?;
    let misfit = |cut: usize| {
        let distance = |index: usize| values[index] - if index < cut { old_level } else { new_level };
        (before.start..after.end).map(|index| distance(index).abs().min(reach).powi(2)).sum::<f64>()
    };
    let near =
        (after.start + 1 - LASTING_RUNS).max(LASTING_RUNS)..(after.start + LASTING_RUNS).min(end + 1 - LASTING_RUNS);
    near.rev().min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)))
}

/// The cuts across which the medians differ by enough.
fn steps(number: usize, series: &TimeSeries, cuts: &[usize], options: &Options) -> Vec<ChangePoint> {
    let mut steps = Vec::new();
    let mut start = 0;
    for (index, &cut) in cuts.iter().enumerate() {
        let end = cuts.get(index + 1).copied().unwrap_or(series.points.len());
        let times = TimeChange { base: series.median_of(start..cut), new: series.median_of(cut..end) };
        if !times.matters(options) {
            continue;
        }
        let verdict = if times.is_by_clock(options) {
            Verdict::Same
        } else if times.lost_ticks() > 0.0 {
            Verdict::Slower
        } else {
            Verdict::Faster
        };
        steps.push(ChangePoint { series: number, place: series.points[cut].0, times, verdict });
        start = cut;
    }
    steps
}

/// Where the work came or went for good. Work that comes and goes all along does neither.
fn arrival_and_departure(number: usize, series: &TimeSeries, cuts: &[usize], runs: &[usize]) -> Vec<ChangePoint> {
    let places: Vec<_> = series.points.iter().map(|(run, _)| runs.partition_point(|one| one < run)).collect();
    let is_unbroken = |window: &[usize]| window[LASTING_RUNS - 1] - window[0] == LASTING_RUNS - 1;
    let Some(first) = places.windows(LASTING_RUNS).position(is_unbroken) else { return Vec::new() };
    let last = places.windows(LASTING_RUNS).rposition(is_unbroken).unwrap_or(first) + LASTING_RUNS - 1;
    // It must be in nine of ten runs of its time, and in at most one of ten outside; one odd run is always allowed.
    let are_few = |odd: usize, all: usize| odd <= (all / 10).max(1);
    let span = places[last] - places[first] + 1;
    let is_steady = are_few(span - (last - first + 1), span);
    let is_absent = |present: usize, all: usize| is_steady && all >= LASTING_RUNS + present && are_few(present, all);
    let mut found = Vec::new();
    if is_absent(first, places[first]) {
        let times = TimeChange { base: None, new: series.median_of(0..cuts.first().copied().unwrap_or(places.len())) };
        found.push(ChangePoint { series: number, place: runs[places[first]], times, verdict: Verdict::Added });
    }
    if is_absent(places.len() - 1 - last, runs.len() - 1 - places[last]) {
        let times = TimeChange { base: series.median_of(cuts.last().copied().unwrap_or(0)..places.len()), new: None };
        found.push(ChangePoint { series: number, place: runs[places[last] + 1], times, verdict: Verdict::Removed });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cuts of a series with these levels and 1 % of noise.
    fn cuts_of(levels: &[(usize, f64)]) -> Vec<usize> {
        let mut random = fastrand::Rng::with_seed(3);
        let levels = levels.iter().flat_map(|&(runs, level)| vec![level; runs]);
        let values: Vec<_> =
            levels.map(|level| logarithm(1e5 * level * (1.0 + 0.035 * (random.f64() - 0.5)))).collect();
        cuts(&values, deviation(&values), 5.0, &Options::default())
    }

    #[test]
    fn odd_runs_are_no_change_wherever_they_are() {
        assert_eq!(cuts_of(&[(1, 2.0), (7, 1.0), (2, 1.3), (9, 1.0), (1, 3.0)]), [0usize; 0]);
        assert_eq!(cuts_of(&[(12, 1.0), (2, 3.0)]), [0usize; 0]);
    }

    #[test]
    fn steps_are_found_where_they_begin() {
        assert_eq!(cuts_of(&[(12, 1.0), (3, 1.2)]), [12]);
        assert_eq!(cuts_of(&[(8, 1.0), (1, 2.0), (8, 1.2)]), [9]);
        assert_eq!(cuts_of(&[(8, 1.0), (1, 1.2), (1, 2.0), (8, 1.2)]), [8]);
        assert_eq!(cuts_of(&[(500, 1.0), (4, 1.1), (300, 1.0), (200, 0.9)]), [500, 504, 804]);
    }
}
