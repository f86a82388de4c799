//! The largest parts of a change, which lead its cause.

use std::collections::BTreeMap;
use std::fmt;

use crate::compare::judge::TimeChange;
use crate::compare::pairing::{Pairing, RowSubject};
use crate::compare::parts::event_split::EventWaves;
use crate::compare::parts::part::{PartDetail, PartKind};
use crate::compare::parts::row_split::{ChangeSplit, typical_pairs};
use crate::compare::time_unit::TimeUnit;
use crate::named_enum::NamedEnum;
use crate::units;

/// Parts that are named for one row.
const MAX_NAMED: usize = 3;
/// After the largest, a part is named if it is this share of the change.
const MIN_SHARE: f64 = 0.25;
/// A part is said to lie in one place if that has this share of it.
const MIN_SHARE_OF_PLACE: f64 = 2.0 / 3.0;
/// A state or a cause of the ledger is named if it has this share of its part.
const MIN_SHARE_OF_DETAIL: f64 = 1.0 / 3.0;

/// One kind of part, with all its details together.
#[derive(Clone, Debug)]
pub(in crate::compare) struct LargePart {
    pub(in crate::compare) kind: PartKind,
    /// A region or pipeline, where the row does not say that already.
    pub(in crate::compare) place: Option<String>,
    ticks: f64,
    unit: TimeUnit,
    /// The waves, their life, or those in flight: in the base, and in the new build.
    figures: Option<[f64; 2]>,
    /// The largest detail, and its share.
    detail: Option<(PartDetail, f64)>,
}

/// The largest part that goes the way of the change, and then the other large ones.
pub(in crate::compare) fn large_parts(pairing: &Pairing, subject: &RowSubject, times: &TimeChange) -> Vec<LargePart> {
    let whole = ChangeSplit::of(pairing, subject, times);
    let lost = times.lost_ticks();
    let kinds = PartKind::VALUES.iter().map(|&kind| (kind, whole.amounts.of_kind(kind) / lost));
    let mut shares: Vec<_> = kinds.filter(|(_, share)| share.is_finite()).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    if shares.first().is_none_or(|&(_, share)| share <= 0.0) {
        return Vec::new();
    }
    let mut others = shares.split_off(1);
    others.retain(|(_, share)| share.abs() >= MIN_SHARE);
    others.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));

    let mut by_place: BTreeMap<String, ChangeSplit> = BTreeMap::new();
    for pair in typical_pairs(pairing, subject) {
        if let Some(place) = pairing.place_of(subject, &pairing.latest(pair).event) {
            by_place.entry(place).or_default().add(pairing, pair, times);
        }
    }
    let locate = |kind: PartKind| {
        let share_in = |split: &ChangeSplit| split.amounts.of_kind(kind) / whole.amounts.of_kind(kind);
        let largest = by_place.iter().max_by(|a, b| share_in(a.1).total_cmp(&share_in(b.1)));
        match largest.filter(|(_, split)| share_in(split) >= MIN_SHARE_OF_PLACE) {
            Some((place, split)) => LargePart::of(kind, Some(place.clone()), split, pairing.unit()),
            None => LargePart::of(kind, None, &whole, pairing.unit()),
        }
    };
    shares.into_iter().chain(others).take(MAX_NAMED).map(|(kind, _)| locate(kind)).collect()
}

impl LargePart {
    fn of(kind: PartKind, place: Option<String>, split: &ChangeSplit, unit: TimeUnit) -> Self {
        let ticks = split.amounts.of_kind(kind);
        let figure: fn(EventWaves) -> f64 = match kind {
            PartKind::LongerWaves => EventWaves::life,
            PartKind::FewerInFlight => EventWaves::in_flight,
            _ => |totals| totals.waves,
        };
        let [base, new] = split.totals.map(figure);
        // Means over unlike events can move against the part, and would then only confuse.
        let rise = if kind == PartKind::FewerInFlight { base - new } else { new - base };
        let details = split.amounts.0.iter().filter(|(part, _)| part.kind == kind);
        let details = details.filter_map(|(part, own)| Some((part.detail?, own / ticks)));
        Self {
            kind,
            place,
            ticks,
            unit,
            figures: (rise * ticks > 0.0).then_some([base, new]),
            detail: details.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, share)| share >= MIN_SHARE_OF_DETAIL),
        }
    }
}

/// Such as `longer waves (+31.2 µs), 1.20 µs → 4.30 µs each, mostly waiting for vector memory`.
impl fmt::Display for LargePart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_loss = self.ticks > 0.0;
        let sign = if is_loss { "+" } else { "" };
        write!(f, "{} ({sign}{})", self.kind.words(is_loss), self.unit.describe(self.ticks.round() as i64))?;
        if let Some([base, new]) = self.figures {
            if self.kind == PartKind::LongerWaves {
                write!(f, ", {} each", self.unit.describe_both(base.round() as i64, new.round() as i64))?;
            } else {
                write!(f, ", {} → {}", units::mean_count(base), units::mean_count(new))?;
            }
        }
        if let Some((detail, share)) = self.detail {
            let how_much = if share > 0.5 { "mostly" } else { "partly" };
            let less = if is_loss { "" } else { "from less time " };
            write!(f, ", {how_much} {less}{}", detail.words())?;
        }
        Ok(())
    }
}
