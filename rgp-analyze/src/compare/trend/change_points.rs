//! Finding the lasting steps in noisy series.
//!
//! Odd runs are left out, and odd values replaced by the median of the five around them, which leaves a step where it
//! is. The series is then split, again and again, where the means of the runs on either side differ the most surely.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::compare::judge::{MedianTime, TimeChange};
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

/// A lasting change of one track.
#[derive(Clone, Copy, Debug)]
pub(in crate::compare) struct ChangePoint {
    pub(in crate::compare) track: usize,
    /// The first run that shows it.
    pub(in crate::compare) run: usize,
    pub(super) shift: TimeChange,
    pub(super) verdict: Verdict,
}

#[derive(Debug, Default)]
pub(in crate::compare) struct Found {
    pub(in crate::compare) turns: Vec<ChangePoint>,
    /// The track that lost the most in the last run without that having lasted yet, and its change.
    pub(super) pending: Option<(usize, f64)>,
}

/// `tracks` are by level, and `runs` are those that were read.
pub(in crate::compare) fn find_change_points(tracks: &[TimeSeries], runs: &[usize], options: &Options) -> Found {
    let levels: Vec<_> = tracks.chunk_by(|a, b| a.level() == b.level()).collect();
    let mut found = Found::default();
    let mut number = 0;
    let mut most_pending_ns = 0.0;
    let odd_runs = odd_runs(&tracks[0]);
    for level in &levels {
        let usual =
            median(level.iter().filter(|track| track.points.len() > LASTING_RUNS).map(|track| deviation(&logs(track))));
        let mut least_ts = HashMap::new();
        for track in *level {
            let values = logs(track);
            let deviation = deviation(&values).max(usual.unwrap_or(0.0));
            // Differences of neighbours overlap, so each is worth about half a run.
            let freedom = (values.len() / 2 + (level.len() - 1).min(MAX_POOLED_FREEDOM)) as f64;
            let tests = levels.len() * level.len() * values.len();
            let least_t = *least_ts.entry(values.len()).or_insert_with(|| critical(ALPHA / tests as f64, freedom));
            let kept: Vec<_> = (0..values.len()).filter(|&index| !odd_runs.contains(&track.points[index].0)).collect();
            let cuts = cuts(&kept.iter().map(|&index| values[index]).collect::<Vec<_>>(), deviation, least_t, options);
            let cuts: Vec<_> = cuts.into_iter().map(|cut| kept[cut]).collect();
            let (turns, last) = turns(number, track, &cuts, options);
            found.turns.extend(turns);
            found.turns.extend(arrival_and_departure(number, track, &cuts, runs));

            let (run, time) = track.points[track.points.len() - 1];
            let is_odd =
                logarithm(time.ns) - logarithm(last.ns) > least_t * deviation && options.matters(last.ns, time.ns);
            if is_odd && Some(&run) == runs.last() && time.ns - last.ns > most_pending_ns && last.ns > 0.0 {
                (found.pending, most_pending_ns) = (Some((number, time.ns / last.ns - 1.0)), time.ns - last.ns);
            }
            number += 1;
        }
    }
    found
}

fn logs(track: &TimeSeries) -> Vec<f64> {
    track.points.iter().map(|(_, time)| logarithm(time.ns)).collect()
}

/// The runs that are odd as a whole. Two of them and a spike nearby would pass for a state in some row of hundreds.
fn odd_runs(whole: &TimeSeries) -> HashSet<usize> {
    let values = logs(whole);
    let reach = (OUTLIER_DEVIATIONS * deviation(&values)).clamp(0.05, 0.1);
    let is_odd =
        |&index: &usize| values.len() >= 2 * LASTING_RUNS && (values[index] - around(&values, index)).abs() > reach;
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
fn calm_sums(values: &[f64], reach: f64) -> Vec<f64> {
    let mut sums = vec![0.0];
    for (index, &value) in values.iter().enumerate() {
        let around = around(values, index);
        sums.push(sums[index] + if (value - around).abs() > reach { around } else { value });
    }
    sums
}

/// The indices at which a new state begins, in order.
fn cuts(values: &[f64], deviation: f64, least_t: f64, options: &Options) -> Vec<usize> {
    let reach = OUTLIER_DEVIATIONS * deviation;
    let mut cuts = Vec::new();
    let mut left = vec![(0, values.len())];
    while let Some((start, end)) = left.pop() {
        if end - start < 2 * LASTING_RUNS {
            continue;
        }
        let sums = calm_sums(&values[start..end], reach);
        let level = |range: &Range<usize>| (sums[range.end - start] - sums[range.start - start]) / range.len() as f64;
        let mut best = (least_t, None);
        // Windows of doubling width find a short state within a long history too.
        let widths = || (0..).map(|power| LASTING_RUNS << power).take_while(|width| width / 2 < end - start);
        for (cut, width) in
            (start + LASTING_RUNS..=end - LASTING_RUNS).flat_map(|cut| widths().map(move |width| (cut, width)))
        {
            let before = cut.saturating_sub(width).max(start)..cut;
            let after = cut..end.min(cut + width);
            let error = deviation * (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt();
            let t = (level(&after) - level(&before)).abs() / error;
            if t > best.0 && options.matters(level(&before).exp(), level(&after).exp()) {
                best = (t, Some((before, after)));
            }
        }
        if let Some((before, after)) = best.1 {
            let levels = [&before, &after].map(|range| median(values[range.clone()].iter().copied()).unwrap_or(0.0));
            // An odd run next to a step pulls the means, so the place is settled on the runs as they were.
            let misfit = |cut: usize| {
                let far = |index: usize| (values[index] - levels[usize::from(index >= cut)]).abs().min(reach).powi(2);
                (before.start..after.end).map(far).sum::<f64>()
            };
            let near = (after.start + 1 - LASTING_RUNS).max(start + LASTING_RUNS)
                ..(after.start + LASTING_RUNS).min(end + 1 - LASTING_RUNS);
            let cut = near.rev().min_by(|&a, &b| misfit(a).total_cmp(&misfit(b))).unwrap_or(after.start);
            cuts.push(cut);
            left.extend([(start, cut), (cut, end)]);
        }
    }
    cuts.sort_unstable();
    let bounds: Vec<_> = [0].into_iter().chain(cuts).chain([values.len()]).collect();
    let states = bounds.windows(2).filter(|bounds| is_state(&values[bounds[0]..bounds[1]], reach));
    states.skip(1).map(|bounds| bounds[0]).collect()
}

fn middle(track: &TimeSeries, range: Range<usize>) -> Option<MedianTime> {
    MedianTime::of(&track.points[range].iter().map(|(_, time)| *time).collect::<Vec<_>>())
}

/// The cuts across which the medians differ by enough, and the middle of the last state.
fn turns(number: usize, track: &TimeSeries, cuts: &[usize], options: &Options) -> (Vec<ChangePoint>, MedianTime) {
    let mut turns = Vec::new();
    let mut start = 0;
    for (&cut, &end) in cuts.iter().zip(cuts.iter().skip(1).chain([&track.points.len()])) {
        let shift = TimeChange { base: middle(track, start..cut), new: middle(track, cut..end) };
        if shift.matters(options) {
            let verdict = if shift.is_by_clock(options) {
                Verdict::Same
            } else if shift.lost_ns() > 0.0 {
                Verdict::Slower
            } else {
                Verdict::Faster
            };
            turns.push(ChangePoint { track: number, run: track.points[cut].0, shift, verdict });
            start = cut;
        }
    }
    (turns, middle(track, start..track.points.len()).expect("a track has a point"))
}

/// Where the work came or went for good. Work that comes and goes all along does neither.
fn arrival_and_departure(number: usize, track: &TimeSeries, cuts: &[usize], runs: &[usize]) -> Vec<ChangePoint> {
    let places: Vec<_> = track.points.iter().map(|(run, _)| runs.partition_point(|one| one < run)).collect();
    let is_unbroken = |window: &[usize]| window[LASTING_RUNS - 1] - window[0] == LASTING_RUNS - 1;
    let Some(first) = places.windows(LASTING_RUNS).position(is_unbroken) else { return Vec::new() };
    let last = places.windows(LASTING_RUNS).rposition(is_unbroken).unwrap_or(first) + LASTING_RUNS - 1;
    // It must be in nine of ten runs of its time, and in at most one of ten outside; one odd run is always allowed.
    let are_few = |odd: usize, all: usize| odd <= (all / 10).max(1);
    let span = places[last] - places[first] + 1;
    let is_steady = are_few(span - (last - first + 1), span);
    let is_absent = |present: usize, all: usize| is_steady && all >= LASTING_RUNS + present && are_few(present, all);
    let mut turns = Vec::new();
    if is_absent(first, places[first]) {
        let shift = TimeChange { base: None, new: middle(track, 0..cuts.first().copied().unwrap_or(places.len())) };
        turns.push(ChangePoint { track: number, run: runs[places[first]], shift, verdict: Verdict::Added });
    }
    if is_absent(places.len() - 1 - last, runs.len() - 1 - places[last]) {
        let shift = TimeChange { base: middle(track, cuts.last().copied().unwrap_or(0)..places.len()), new: None };
        turns.push(ChangePoint { track: number, run: runs[places[last] + 1], shift, verdict: Verdict::Removed });
    }
    turns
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
