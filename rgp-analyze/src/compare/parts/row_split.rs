//! The parts of a row's change. Each event is split on its own, so that a shift between events with short waves and
//! events with long ones does not pass for a change of the waves.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use crate::compare::judge::TimeChange;
use crate::compare::pairing::{EventPair, Pairing, RowSubject};
use crate::compare::parts::event_split::{EventWaves, PartAmounts, TypicalEvent, split_event};
use crate::compare::parts::part::{ChangePart, Part, PartDetail, PartKind};
use crate::compare::time_unit::TimeUnit;

/// The parts of some events' change.
#[derive(Clone, Debug, Default)]
pub(in crate::compare) struct ChangeSplit {
    pub(super) amounts: PartAmounts,
    /// Over the events that both sides have: in the base, and in the new build.
    pub(super) totals: [EventWaves; 2],
}

impl ChangeSplit {
    pub(super) fn add(&mut self, pairing: &Pairing, pair: EventPair, times: &TimeChange) {
        match pair {
            EventPair::Both { base, new } => {
                let base = TypicalEvent::of(&pairing.base.events[base]);
                let new = TypicalEvent::of(&pairing.new.events[new]);
                let clock_ratio = times.clocks().map_or(1.0, |(base, new)| new / base);
                split_event(&base, &new, clock_ratio, &mut self.amounts);
                self.totals[0] += base.totals;
                self.totals[1] += new.totals;
            }
            EventPair::OnlyBase(_) => self.amounts.add(PartKind::Removed, pairing.lost_ticks(pair)),
            EventPair::OnlyNew(_) => self.amounts.add(PartKind::Added, pairing.lost_ticks(pair)),
        }
    }

    pub(in crate::compare) fn of(pairing: &Pairing, subject: &RowSubject, times: &TimeChange) -> Self {
        let mut split = Self::default();
        for pair in typical_pairs(pairing, subject) {
            split.add(pairing, pair, times);
        }
        split
    }

    /// Whole numbers that sum to `lost`, the largest first and none of them 0.
    fn rounded(&self, lost: i64) -> Vec<(Part, i64)> {
        let unsplit = (lost as f64 - self.amounts.0.values().sum::<f64>()).round() as i64;
        let mut parts: Vec<_> = self.amounts.0.iter().map(|(&part, ticks)| (part, ticks.round() as i64)).collect();
        parts.push((PartKind::Other.into(), unsplit));
        let rounding = lost - parts.iter().map(|(_, ticks)| ticks).sum::<i64>();
        if let Some((_, largest)) = parts.iter_mut().max_by_key(|(_, ticks)| ticks.abs()) {
            *largest += rounding;
        }
        parts.retain(|&(_, ticks)| ticks != 0);
        parts.sort_by_key(|&(_, ticks)| Reverse(ticks.abs()));
        parts
    }
}

/// The events of a row that make up its median time: on each side those that most runs have, or else all.
pub(super) fn typical_pairs(pairing: &Pairing, subject: &RowSubject) -> Vec<EventPair> {
    pairing.pairs_among(&pairing.base.typical_events(&subject.base), &pairing.new.typical_events(&subject.new))
}

/// Makes the rows of `compare_parts`.
#[derive(Default)]
pub(in crate::compare) struct PartRows {
    /// By part, and whether it is a loss.
    labels: HashMap<(Part, bool), Arc<str>>,
}

impl PartRows {
    pub(in crate::compare) fn of_row(
        &mut self,
        row: u32,
        pairing: &Pairing,
        subject: &RowSubject,
        times: &TimeChange,
    ) -> Vec<ChangePart> {
        let lost = times.lost_ticks() as i64;
        let unit = pairing.unit();
        let mut rows = Vec::new();
        for (part, ticks) in ChangeSplit::of(pairing, subject, times).rounded(lost) {
            let (state, on, cause) = match part.detail {
                Some(PartDetail::State(state, on)) => (Some(state), on, None),
                Some(PartDetail::Ledger(cause)) => (None, None, Some(cause)),
                None => (None, None, None),
            };
            let is_loss = ticks > 0;
            rows.push(ChangePart {
                row,
                level: subject.topic.level(),
                key: subject.key.clone(),
                part: part.kind,
                state,
                on,
                cause,
                lost_ns: unit.ns(ticks as f64),
                lost_cycles: (unit == TimeUnit::Cycles).then_some(ticks),
                share: (lost != 0).then(|| ticks as f64 / lost as f64),
                label: self.labels.entry((part, is_loss)).or_insert_with(|| part.label(is_loss).into()).clone(),
            });
        }
        rows
    }
}
