//! Which rows people are shown. One slow dispatch is also a slow pipeline and a chain of slow regions, and should be
//! told once.

use super::Level;
use super::cause::differs;
use super::pairing::{Link, Pairing, Subject, Topic};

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
pub(super) fn highlights(pairing: &Pairing, rows: &[(&Subject, Urgency)]) -> Vec<bool> {
    let mut order: Vec<_> = (0..rows.len()).collect();
    order.sort_by_key(|&row| match rows[row].0.topic {
        Topic::Region(region) => (0, usize::MAX - region),
        Topic::Pipeline(_) => (1, row),
        Topic::Event | Topic::Capture => (2, row),
    });
    let mut told = [pairing.base, pairing.new].map(|side| vec![None; side.slots.len()]);
    let mut is_shown = vec![false; rows.len()];
    for row in order {
        let (subject, urgency) = rows[row];
        if subject.topic == Topic::Capture {
            is_shown[row] = true;
            continue;
        }
        let links = pairing.links(subject);
        let told_as = |(base, new): Link| base.and_then(|slot| told[0][slot]).max(new.and_then(|slot| told[1][slot]));
        let has_news = links.iter().any(|&link| told_as(link).is_none() && differs(pairing, link));
        let is_untold = || {
            let (old, fresh): (Vec<Link>, Vec<Link>) = links.iter().partition(|&&link| told_as(link) >= Some(urgency));
            let lost = |links: &[Link]| links.iter().map(|&link| pairing.lost_ns(link)).sum::<f64>().abs();
            old.is_empty() || 2.0 * lost(&fresh) > lost(&old)
        };
        // A pipeline or event that came or went is in the cause of any region that is shown around it.
        let is_turnover = (subject.base.is_empty() || subject.new.is_empty()) && subject.topic.level() != Level::Region;
        is_shown[row] = has_news || urgency > Urgency::Still && !is_turnover && is_untold();
        if is_shown[row] {
            for (told, slots) in told.iter_mut().zip([&subject.base, &subject.new]) {
                slots.iter().for_each(|&slot| told[slot] = told[slot].max(Some(urgency)));
            }
        }
    }
    is_shown
}
