//! When each row began.
//!
//! A row follows the one before it by that row's `time_us` and its own `idle_us`. That fails where the rows of two
//! queues overlap, where a row has gaps within it, and where rows were lost or sorted. The ticks show those cases.

use super::row::RowTiming;

/// Timestamps wrap here before Xe2, and Mesa adds this to any difference that is negative.
const WRAP_TICKS: i128 = 1 << 36;
/// The rates at which the timestamps of Intel's GPUs count.
const TICK_RATES_HZ: [f64; 6] = [12e6, 12.5e6, 19.2e6, 24e6, 25e6, 38.4e6];
/// The longest that two queues' rows are taken to overlap.
const MAX_OVERLAP_NS: f64 = 10e9;
/// Within this, neither adding a duration nor subtracting another start can overflow.
const MAX_START_NS: i64 = 1 << 61;

/// The start of each row, with the first at 0.
pub(super) fn starts(rows: &[RowTiming]) -> Vec<i64> {
    let tick_ns = tick_ns(rows);
    let mut start = 0_i64;
    let mut starts = vec![start];
    for pair in rows.windows(2) {
        start = start.saturating_add(step(&pair[0], &pair[1], tick_ns)).clamp(-MAX_START_NS, MAX_START_NS);
        starts.push(start);
    }
    starts
}

/// From the start of `previous` to that of `row`.
fn step(previous: &RowTiming, row: &RowTiming, tick_ns: Option<f64>) -> i64 {
    let printed = previous.duration_ns + row.idle_ns;
    let (Some(tick_ns), Some((from, _)), Some((to, _))) = (tick_ns, previous.ticks, row.ticks) else {
        // Without ticks, an overlap still shows as an idle time just short of a whole turn of the counter.
        let mut turns = TICK_RATES_HZ.iter().map(|rate| WRAP_TICKS as f64 * 1e9 / rate);
        let turn = turns.find(|turn| (0.0..MAX_OVERLAP_NS).contains(&(turn - row.idle_ns as f64)));
        return printed - turn.unwrap_or(0.0).round() as i64;
    };
    let counted = between(from, to) as f64 * tick_ns;
    // The printed figures are exact and the length of a tick is an estimate, so they win unless clearly wrong.
    let slack = 4.0 * tick_ns + if previous.is_merged { 0.0 } else { counted.abs() / 100.0 };
    if (counted - printed as f64).abs() <= slack { printed } else { counted.round() as i64 }
}

/// The signed difference of two timestamps, by the shorter way round if they may have wrapped.
fn between(from: u64, to: u64) -> i128 {
    let difference = i128::from(to) - i128::from(from);
    if i128::from(from.max(to)) >= WRAP_TICKS {
        difference
    } else if difference < -WRAP_TICKS / 2 {
        difference + WRAP_TICKS
    } else if difference > WRAP_TICKS - WRAP_TICKS / 64 {
        difference - WRAP_TICKS
    } else {
        difference
    }
}

/// A stretch of time, as it is printed and as its ticks count it.
#[derive(Clone, Copy)]
struct TwiceMeasured {
    ns: f64,
    ticks: f64,
}

/// The length of a tick, if the ticks agree with the printed times.
fn tick_ns(rows: &[RowTiming]) -> Option<f64> {
    let mut stretches: Vec<_> = rows.iter().filter_map(duration).collect();
    if stretches.is_empty() {
        // A merged row leaves out its gaps, but the gaps between rows are whole.
        stretches = rows.windows(2).filter_map(|pair| gap(&pair[0], &pair[1])).collect();
    }
    common_ratio(&stretches)
}

fn duration(row: &RowTiming) -> Option<TwiceMeasured> {
    let (start, end) = row.ticks?;
    (!row.is_merged).then(|| TwiceMeasured { ns: row.duration_ns as f64, ticks: between(start, end) as f64 })
}

fn gap(previous: &RowTiming, row: &RowTiming) -> Option<TwiceMeasured> {
    let (_, end) = previous.ticks?;
    let (start, _) = row.ticks?;
    let ticks = between(end, start);
    (ticks >= 0).then_some(TwiceMeasured { ns: row.idle_ns as f64, ticks: ticks as f64 })
}

/// Nanoseconds over ticks, if nearly all stretches have that ratio. Rounded ticks do not; a torn one is outvoted.
fn common_ratio(stretches: &[TwiceMeasured]) -> Option<f64> {
    let mut ratios: Vec<_> = stretches.iter().map(|one| one.ns / one.ticks).collect();
    ratios.sort_unstable_by(f64::total_cmp);
    let median = *ratios.get(ratios.len() / 2).filter(|ratio| ratio.is_normal() && **ratio > 0.0)?;
    let agreeing = || stretches.iter().filter(|one| (one.ns - one.ticks * median).abs() <= 2.0 + one.ns / 200.0);
    let ns: f64 = agreeing().map(|one| one.ns).sum();
    let ticks: f64 = agreeing().map(|one| one.ticks).sum();
    (agreeing().count() * 10 >= stretches.len() * 9 && ticks > 0.0).then(|| ns / ticks)
}
