//! When each row began.
//!
//! A row follows the one before it by that row's `time_us` and its own `idle_us`. That fails where the rows of two
//! queues overlap, where a row has gaps within it, and where rows were lost or sorted. The ticks show those cases.

use super::row::Timing;

/// Timestamps wrap here before Xe2, and Mesa adds this to any difference that is negative.
const WRAP_TICKS: i128 = 1 << 36;
/// The rates at which the timestamps of Intel's GPUs count.
const TICK_RATES_HZ: [f64; 6] = [12e6, 12.5e6, 19.2e6, 24e6, 25e6, 38.4e6];
/// The longest that two queues' rows are taken to overlap.
const OVERLAP_NS: f64 = 10e9;

/// The start of each row, with the first at 0.
pub(super) fn starts(rows: &[Timing]) -> impl Iterator<Item = i64> {
    let tick_ns = tick_ns(rows);
    let steps = rows.windows(2).map(move |pair| step(&pair[0], &pair[1], tick_ns));
    std::iter::once(0).chain(steps.scan(0_i64, |start, step| {
        // Bounded so that adding a duration, or subtracting another start, cannot overflow.
        *start = start.saturating_add(step).clamp(-1 << 61, 1 << 61);
        Some(*start)
    }))
}

fn step(previous: &Timing, row: &Timing, tick_ns: Option<f64>) -> i64 {
    let printed = previous.duration_ns + row.idle_ns;
    let (Some(tick_ns), Some((from, _)), Some((to, _))) = (tick_ns, previous.ticks, row.ticks) else {
        // Without ticks, an overlap still shows as an idle time just short of a whole turn of the counter.
        let mut turns = TICK_RATES_HZ.iter().map(|rate| WRAP_TICKS as f64 * 1e9 / rate);
        let turn = turns.find(|turn| (0.0..OVERLAP_NS).contains(&(turn - row.idle_ns as f64)));
        return printed - turn.unwrap_or(0.0).round() as i64;
    };
    let counted = between(from, to) as f64 * tick_ns;
    // The printed figures are exact and the length of a tick is an estimate, so they win unless clearly wrong.
    let slack = 4.0 * tick_ns + if previous.merged { 0.0 } else { counted.abs() / 100.0 };
    if (counted - printed as f64).abs() <= slack { printed } else { counted.round() as i64 }
}

/// The signed difference of two timestamps, by the shorter way round if they may have wrapped.
fn between(from: u64, to: u64) -> i128 {
    let difference = i128::from(to) - i128::from(from);
    match difference {
        _ if i128::from(from.max(to)) >= WRAP_TICKS => difference,
        _ if difference < -WRAP_TICKS / 2 => difference + WRAP_TICKS,
        _ if difference > WRAP_TICKS - WRAP_TICKS / 64 => difference - WRAP_TICKS,
        _ => difference,
    }
}

/// The length of a tick, if the ticks agree with the printed times.
fn tick_ns(rows: &[Timing]) -> Option<f64> {
    let plain = rows.iter().filter(|row| !row.merged).filter_map(|row| {
        let (start, end) = row.ticks?;
        Some((row.duration_ns as f64, between(start, end) as f64))
    });
    if plain.clone().next().is_some() {
        return common_ratio(plain);
    }
    // A merged row leaves out its gaps, but the gaps between rows are whole.
    let gaps = rows.windows(2).filter_map(|pair| {
        Some((pair[1].idle_ns as f64, between(pair[0].ticks?.1, pair[1].ticks?.0) as f64)).filter(|gap| gap.1 >= 0.0)
    });
    common_ratio(gaps)
}

/// Nanoseconds over ticks, if nearly all pairs have that ratio. Rounded ticks do not; a torn one is outvoted.
fn common_ratio(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> Option<f64> {
    let mut ratios: Vec<_> = pairs.clone().map(|(ns, ticks)| ns / ticks).collect();
    ratios.sort_unstable_by(f64::total_cmp);
    let median = *ratios.get(ratios.len() / 2).filter(|ratio| ratio.is_normal() && **ratio > 0.0)?;
    let agreeing = pairs.filter(|(ns, ticks)| (ns - ticks * median).abs() <= 2.0 + ns / 200.0);
    let (count, ns, ticks) = agreeing.fold((0, 0.0, 0.0), |sum, pair| (sum.0 + 1, sum.1 + pair.0, sum.2 + pair.1));
    (count * 10 >= ratios.len() * 9 && ticks > 0.0).then(|| ns / ticks)
}
