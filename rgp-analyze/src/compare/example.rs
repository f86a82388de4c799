//! Where to look at a row in the two median runs.

use std::cmp::Reverse;

use crate::compare::pairing::{Pairing, RowSubject};
use crate::compare::repeats::Repeats;

/// The numbers, in the median base run and the median new run, of the row's event whose time moved the most. An event
/// that both runs have goes before one that only one has.
pub(super) fn example_events(pairing: &Pairing, subject: &RowSubject) -> [Option<u32>; 2] {
    let base_run = pairing.base.median_run();
    let new_run = pairing.new.median_run();
    let candidates = pairing.pairs(subject).into_iter().map(|pair| {
        let numbers =
            [number_in(pairing.base, base_run, pair.base()), number_in(pairing.new, new_run, pair.new_index())];
        (numbers, pairing.lost_ticks(pair).abs() as i64)
    });
    let best =
        candidates.min_by_key(|&(numbers, moved_ticks)| Reverse((numbers.iter().flatten().count(), moved_ticks)));
    best.map(|(numbers, _)| numbers).unwrap_or_default()
}

fn number_in(side: &Repeats, run: usize, index: Option<usize>) -> Option<u32> {
    side.events[index?].readings.iter().find(|reading| reading.run == run).map(|reading| reading.number)
}
