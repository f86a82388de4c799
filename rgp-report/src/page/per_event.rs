//! Tables with many rows for each event, cut down to what fits in a page.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use rgp_analyze::tables::Event;
use rgp_analyze::{Capture, Error, Table};
use serde_json::Value as Json;

use super::columns::PageEncoder;
use crate::source::TableSource;
use crate::times;

/// The events, from the one with the most attributed time.
pub(super) struct EventRanking(Vec<i64>);

impl EventRanking {
    pub(super) fn of(capture: &Capture) -> Result<Self, Error> {
        let costs = times::column(&capture.timed::<Event>()?, "attributed")?;
        let mut events: Vec<_> = (0..costs.len() as i64).collect();
        events.sort_by_key(|&event| Reverse(costs[event as usize]));
        Ok(Self(events))
    }

    pub(super) fn events(&self) -> impl Iterator<Item = i64> {
        self.0.iter().copied()
    }

    /// The events whose rows do not fit in `max_rows`, when the most expensive go first and each stays whole.
    pub(super) fn left_out(&self, table: &Table, max_rows: usize) -> Result<BTreeSet<i64>, Error> {
        Ok(self.past(&times::integers(table, "event")?, max_rows))
    }

    fn past(&self, owners: &[Option<i64>], mut room: usize) -> BTreeSet<i64> {
        let mut rows: HashMap<i64, usize> = HashMap::new();
        for &event in owners.iter().flatten() {
            *rows.entry(event).or_default() += 1;
        }
        let mut left_out = BTreeSet::new();
        for event in self.events() {
            let needed = rows.get(&event).copied().unwrap_or(0);
            if needed <= room {
                room -= needed;
            } else {
                left_out.insert(event);
            }
        }
        left_out
    }
}

/// The table without some events' rows, and with those events as `leftOut`.
pub(super) fn describe(table: &Table, left_out: &BTreeSet<i64>, encoder: &mut PageEncoder) -> Result<Json, Error> {
    let owners = times::integers(table, "event")?;
    let mut described = encoder.rows(table, |row| owners[row].is_none_or(|event| !left_out.contains(&event)))?;
    described["leftOut"] = left_out.iter().copied().collect();
    Ok(described)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_expensive_events_go_first_and_stay_whole() {
        let owners = [0, 0, 1, 1, 1, 2, 3, 3].map(Some);
        let ranking = EventRanking(vec![1, 3, 0, 2]);
        assert!(ranking.past(&owners, 8).is_empty());
        assert_eq!(ranking.past(&owners, 6), [0].into());
        assert_eq!(ranking.past(&owners, 2), [0, 1, 2].into());
    }
}
