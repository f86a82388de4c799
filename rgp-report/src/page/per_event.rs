//! Tables with many rows for each event, cut down to what fits in a page.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use rgp_analyze::{Capture, Error, Table, Value};
use serde_json::Value as Json;

use super::columns;

/// The rows of the costliest events, and as `leftOut` the events that `max_rows` has no room for.
pub(super) fn describe(capture: &Capture, table: &Table, max_rows: usize) -> Result<Json, Error> {
    let number = |event: Value| event.as_f64().map_or(u32::MAX, |event| event as u32);
    let owners: Vec<_> = table.values("event")?.map(number).collect();
    let costs: Vec<_> = capture.events()?.iter().map(|event| event.attributed_ns).collect();
    let left_out = left_out(&owners, |event| costs.get(event as usize).copied().flatten(), max_rows);
    let is_left_out: HashSet<_> = left_out.iter().collect();
    let keeps: Vec<_> = owners.iter().map(|event| !is_left_out.contains(event)).collect();
    let mut described = columns::rows(table, |row| keeps[row])?;
    described["leftOut"] = left_out.into();
    Ok(described)
}

/// The events that do not fit in `room` rows, when the costliest go first. `owners` has each row's event.
fn left_out(owners: &[u32], cost: impl Fn(u32) -> Option<i64>, mut room: usize) -> Vec<u32> {
    let mut rows: BTreeMap<u32, usize> = BTreeMap::new();
    for &event in owners {
        *rows.entry(event).or_default() += 1;
    }
    let mut events: Vec<_> = rows.keys().copied().collect();
    events.sort_by_key(|&event| Reverse(cost(event)));
    let mut left_out = Vec::new();
    for event in events {
        if rows[&event] <= room {
            room -= rows[&event];
        } else {
            left_out.push(event);
        }
    }
    left_out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_costliest_events_go_first_and_stay_whole() {
        let (owners, cost) = ([0, 0, 1, 1, 1, 2, 3, 3], |event| Some([5, 9, 1, 7][event as usize]));
        assert!(left_out(&owners, cost, 8).is_empty());
        assert_eq!(left_out(&owners, cost, 6), [0]);
        assert_eq!(left_out(&owners, cost, 2), [1, 0, 2]);
    }
}
