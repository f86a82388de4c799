//! Reasons to doubt a comparison.

use std::collections::BTreeSet;

use super::side::{Notes, Side};
use super::statistics::{OUTLYING, median, robust_deviation};
use crate::units;

/// Repeats plainly hold different work if this share of a run's time is not in the others.
const DIFFERENT_SHARE: f64 = 0.1;

pub(super) fn warnings(base: &Side, new: &Side) -> Vec<String> {
    let mut warnings = Vec::new();
    for (what, base) in &base.notes.settings {
        if let Some(new) = new.notes.settings.get(what).filter(|new| *new != base) {
            let (base, new) = (list(base), list(new));
            warnings.push(format!(
                "the sides differ in {what}: {base} → {new}. A change may come from that, not from the code"
            ));
        }
    }
    for (side, whose) in [(base, "the base runs"), (new, "the new runs")] {
        warnings.extend(side.notes.warnings(whose));
        warnings.extend(
            [different_work(side, whose), copies(side, whose), approximation(side, whose)].into_iter().flatten(),
        );
    }
    let mut seen = BTreeSet::new();
    warnings.retain(|warning| seen.insert(warning.clone()));
    warnings
}

fn list(values: &BTreeSet<String>) -> String {
    values.iter().map(String::as_str).collect::<Vec<_>>().join(" and ")
}

impl Notes {
    /// The settings in which the runs differ, and what their captures warn of.
    pub(super) fn warnings(&self, whose: &str) -> Vec<String> {
        let mixed = self.settings.iter().filter(|(_, values)| values.len() > 1);
        let mixed =
            mixed.map(|(what, values)| format!("{whose} differ in {what}: {}. Take them all alike", list(values)));
        let own = self.warnings.values().map(|(message, runs)| match runs {
            1 => message.clone(),
            _ => format!("{message} (and likewise {})", units::counted(runs - 1, "more run")),
        });
        mixed.chain(own).collect()
    }
}

fn different_work(side: &Side, whose: &str) -> Option<String> {
    // For each run, the time of the work that it alone has, lacks or does otherwise.
    let (mut odd_ns, mut usual_ns) = (vec![0.0; side.runs()], 0.0);
    for (index, slot) in side.slots.iter().enumerate() {
        let (ns, is_usual) = (slot.ns(), side.is_usual(index));
        let is_mostly_variant =
            2 * slot.readings.iter().filter(|reading| reading.is_variant).count() > slot.readings.len();
        usual_ns += if is_usual { ns } else { 0.0 };
        for reading in &slot.readings {
            if !is_usual {
                odd_ns[reading.run] += reading.cost.time.ns;
            } else if reading.is_variant == is_mostly_variant {
                odd_ns[reading.run] -= ns;
            }
        }
    }
    let shares = odd_ns.iter().zip(&side.busy).map(|(odd, busy)| ((odd + usual_ns) / busy.ns.max(usual_ns)).min(1.0));
    let (run, share) = shares.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (share >= DIFFERENT_SHARE).then(|| {
        format!(
            "{whose} hold different work: {} of the time of {} is unlike the others. Repeats must be of one frame; if \
             the files are the submissions of one run, put them in a subfolder",
            units::percent(share),
            side.names[run]
        )
    })
}

fn copies(side: &Side, whose: &str) -> Option<String> {
    let are_copies = side.runs() > 1 && side.busy.iter().all(|busy| busy.ns == side.busy[0].ns);
    are_copies.then(|| {
        format!("{whose} all took exactly the same time. Copies of one capture show no noise; capture each anew")
    })
}

fn approximation(side: &Side, whose: &str) -> Option<String> {
    let events = side.slots.iter().filter(|slot| slot.step.is_approximate).count() as u64;
    (events > 0).then(|| {
        let events = units::counted(events, "event");
        format!(
            "in {whose}, the waves of {events} may be a neighbour's, so the rows marked `approximate` may trade time"
        )
    })
}

/// A sentence for each run whose whole time lies far from the others'.
pub(super) fn outliers(side: &Side) -> Vec<String> {
    let Some(middle) = median(side.busy.iter().map(|busy| busy.ns)).filter(|_| side.runs() > 2) else {
        return Vec::new();
    };
    let changes: Vec<_> = side.busy.iter().map(|busy| busy.ns / middle - 1.0).collect();
    let reach = (OUTLYING * robust_deviation(changes.iter().copied())).max(0.1);
    let say = |(name, change): (&String, &f64)| {
        let way = if *change > 0.0 { "more" } else { "less" };
        format!("{name} is an outlier: it took {} {way} time than the median run", units::percent(change.abs()))
    };
    side.names.iter().zip(&changes).filter(|(_, change)| change.abs() > reach).map(say).collect()
}
