//! Which rows people are shown. One slow dispatch is also a slow pipeline and a chain of slow regions, and should be
//! told once.

use crate::compare::cause::differs;
use crate::compare::pairing::{EventPair, Pairing, RowSubject, Topic};
use crate::compare::rows::Level;

/// How much a row asks for attention. A row does not speak for a more pressing one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    /// Its time did not move, though something exact may differ.
    #[default]
    Still,
    /// Its time seems to have moved.
    Unproven,
    /// It is faster, added or removed.
    Proven,
    Slower,
}

/// For each subject given, whether it is shown. The innermost regions speak first, then pipelines, then events; a row
/// is left out if those before it hold all that differs in it and two thirds of its change. The capture always shows.
pub(super) fn highlights(pairing: &Pairing, rows: &[(&RowSubject, Urgency)]) -> Vec<bool> {
    let mut order: Vec<_> = (0..rows.len()).collect();
    order.sort_by_key(|&row| match rows[row].0.topic {
        Topic::Region(region) => (0, usize::MAX - region),
        Topic::Pipeline(_) => (1, row),
        Topic::Event | Topic::Capture => (2, row),
    });
    let mut shown =
        ShownEvents { base: vec![None; pairing.base.events.len()], new: vec![None; pairing.new.events.len()] };
    let mut is_shown = vec![false; rows.len()];
    for row in order {
        let (subject, urgency) = rows[row];
        if subject.topic == Topic::Capture {
            is_shown[row] = true;
        } else if shown.is_news(pairing, subject, urgency) {
            is_shown[row] = true;
            shown.add(subject, urgency);
        }
    }
    is_shown
}

/// For each event of each side, the most urgent row that is shown of those that hold it.
struct ShownEvents {
    base: Vec<Option<Urgency>>,
    new: Vec<Option<Urgency>>,
}

impl ShownEvents {
    fn add(&mut self, subject: &RowSubject, urgency: Urgency) {
        for &index in &subject.base {
            self.base[index] = self.base[index].max(Some(urgency));
        }
        for &index in &subject.new {
            self.new[index] = self.new[index].max(Some(urgency));
        }
    }

    fn shown_as(&self, pair: EventPair) -> Option<Urgency> {
        let in_base = pair.base().and_then(|index| self.base[index]);
        let in_new = pair.new_index().and_then(|index| self.new[index]);
        in_base.max(in_new)
    }

    /// Whether a row tells something that those shown so far do not.
    fn is_news(&self, pairing: &Pairing, subject: &RowSubject, urgency: Urgency) -> bool {
        let pairs = pairing.pairs(subject);
        if pairs.iter().any(|&pair| self.shown_as(pair).is_none() && differs(pairing, pair)) {
            return true;
        }
        // A pipeline or event that came or went is in the cause of any region that is shown around it.
        let is_on_one_side = subject.base.is_empty() || subject.new.is_empty();
        if urgency == Urgency::Still || (is_on_one_side && subject.topic.level() != Level::Region) {
            return false;
        }
        let (told, untold): (Vec<EventPair>, Vec<EventPair>) =
            pairs.iter().partition(|&&pair| self.shown_as(pair) >= Some(urgency));
        let moved_ticks = |pairs: &[EventPair]| pairs.iter().map(|&pair| pairing.lost_ticks(pair)).sum::<f64>().abs();
        told.is_empty() || 2.0 * moved_ticks(&untold) > moved_ticks(&told)
    }
}
