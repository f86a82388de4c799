//! Changes in the last builds, which have not lasted yet.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::compare::judge::TimeChange;
use crate::compare::options::Options;
use crate::compare::prediction::{HistoryRow, Prediction, predict_all};
use crate::compare::rows::Verdict;
use crate::compare::statistics::ALPHA;
use crate::compare::trend::change_points::{ChangePoint, LASTING_RUNS};
use crate::compare::trend::history::TimeSeries;

/// The last builds are held to at most this many before them, since noise changes over the months.
const MAX_HISTORY: usize = 50;

/// A change in the last one or two builds that ordinary noise does not explain.
pub(in crate::compare) struct PendingChange {
    pub(super) point: ChangePoint,
    /// The history has had disturbances as large, so it counts only with an exact cause.
    pub(in crate::compare) may_be_disturbance: bool,
}

/// `all_series` are by level, `places` are those of the builds that were read, and `lasting` has the other changes.
pub(in crate::compare) fn find_pending(
    all_series: &[TimeSeries],
    places: &[usize],
    lasting: &[ChangePoint],
    options: &Options,
) -> Vec<PendingChange> {
    let mut state_starts = vec![0; all_series.len()];
    for point in lasting {
        state_starts[point.series] = state_starts[point.series].max(point.place);
    }
    let levels: Vec<_> = all_series.chunk_by(|a, b| a.level() == b.level()).collect();
    let mut found = BTreeMap::new();
    // A change that two builds show began at the first of them.
    for builds in (1..LASTING_RUNS).rev().filter(|builds| builds + LASTING_RUNS <= places.len()) {
        let recent = &places[places.len() - builds..];
        let mut first = 0;
        for level in &levels {
            let numbers = first..first + level.len();
            first = numbers.end;
            let splits: Vec<_> =
                numbers.clone().map(|number| split(&all_series[number], state_starts[number], recent)).collect();
            let rows: Vec<_> =
                level.iter().zip(&splits).map(|(series, split)| history_row(series, split.clone()?)).collect();
            let family = (options.benchmarks * levels.len() * level.len()) as f64;
            for ((number, history), prediction) in numbers.zip(splits).zip(predict_all(&rows, family)) {
                let series = &all_series[number];
                let change = match history.zip(prediction) {
                    Some((history, prediction)) => change_in_time(series, history, prediction, options),
                    None => arrival_or_departure(series, places, builds).map(|times| (times, false)),
                };
                if let Some((times, may_be_disturbance)) = change {
                    let point = ChangePoint { series: number, place: recent[0], times, verdict: Verdict::Pending };
                    found.entry(number).or_insert(PendingChange { point, may_be_disturbance });
                }
            }
        }
    }
    found.into_values().collect()
}

/// The points of a series' last state that come before the `recent` builds. `None` unless it has all of these.
fn split(series: &TimeSeries, state_start: usize, recent: &[usize]) -> Option<Range<usize>> {
    let end = series.points.len().checked_sub(recent.len())?;
    let start = series.points.partition_point(|&(place, _)| place < state_start).max(end.saturating_sub(MAX_HISTORY));
    (series.points[end].0 == recent[0] && start < end).then_some(start..end)
}

fn history_row(series: &TimeSeries, history: Range<usize>) -> Option<HistoryRow> {
    let recent = series.points[history.end..].iter().map(|(_, time)| time.ticks);
    HistoryRow::new(series.points[history].iter().map(|(place, time)| (*place, time.ticks)), recent)
}

/// The change, and whether it may be a disturbance.
fn change_in_time(
    series: &TimeSeries,
    history: Range<usize>,
    prediction: Prediction,
    options: &Options,
) -> Option<(TimeChange, bool)> {
    let base = series.median_of(history.clone());
    let matters_in = |index: usize| TimeChange { base, new: series.median_of(index..index + 1) }.matters(options);
    let recent = history.end..series.points.len();
    let times = TimeChange { base, new: series.median_of(recent.clone()) };
    if prediction.test(|| true).p > ALPHA || !recent.into_iter().all(matters_in) || times.is_by_clock(options) {
        return None;
    }
    Some((times, prediction.test(|| false).p > ALPHA))
}

/// Work that the last `builds` builds all have and no other has, or the other way round.
fn arrival_or_departure(series: &TimeSeries, places: &[usize], builds: usize) -> Option<TimeChange> {
    let (earlier, recent) = places.split_at(places.len() - builds);
    let own = || series.points.iter().map(|(place, _)| place);
    let all = series.median_of(0..series.points.len());
    if own().eq(recent) {
        return Some(TimeChange { base: None, new: all });
    }
    // It may have been added on the way, but was never missing since.
    let since_arrival = &earlier[earlier.len().checked_sub(series.points.len())?..];
    (since_arrival.len() >= LASTING_RUNS && own().eq(since_arrival)).then_some(TimeChange { base: all, new: None })
}
