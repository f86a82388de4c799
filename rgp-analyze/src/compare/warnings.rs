//! Reasons to doubt a comparison.

use std::collections::BTreeSet;

use crate::compare::cause::version_change;
use crate::compare::difference::joined;
use crate::compare::repeats::{Repeats, RunConditions};
use crate::compare::statistics::{OUTLIER_DEVIATIONS, median, robust_deviation};
use crate::units;

/// Repeats plainly hold different work if this share of a run's time is not in the others.
const DIFFERENT_SHARE: f64 = 0.1;

/// What follows the news that a change falls on a change of rgp's version.
pub(super) const VERSION_ADVICE: &str = "A change may come from a correction in rgp, not from the code; to be sure, \
                                         give the older captures' files, or ingest them into a new store";

pub(super) fn comparison_warnings(base: &Repeats, new: &Repeats) -> Vec<String> {
    let mut warnings = Vec::new();
    for (what, base) in &base.conditions.settings {
        if let Some(new) = new.conditions.settings.get(what).filter(|new| *new != base) {
            warnings.push(format!(
                "the sides differ in {what}: {} → {}. A change may come from that, not from the code",
                joined(base, " and "),
                joined(new, " and ")
            ));
        }
    }
    if let Some(change) = version_change(base, new) {
        warnings.push(format!("the sides were analysed by different versions of rgp, {change}. {VERSION_ADVICE}"));
    }
    for (side, whose) in [(base, "the base runs"), (new, "the new runs")] {
        warnings.extend(side.conditions.warnings(whose));
        warnings.extend(different_work(side, whose));
        warnings.extend(copies(side, whose));
        warnings.extend(approximation(side, whose));
    }
    let mut seen = BTreeSet::new();
    warnings.retain(|warning| seen.insert(warning.clone()));
    warnings
}

impl RunConditions {
    /// The settings in which the runs differ, and what their captures warn of.
    pub(super) fn warnings(&self, whose: &str) -> Vec<String> {
        let mixed = self.settings.iter().filter(|(_, values)| values.len() > 1);
        let mixed = mixed.map(|(what, values)| {
            format!("{whose} differ in {what}: {}. Take them all alike", joined(values, " and "))
        });
        let own = self.warnings.values().map(|(message, runs)| match runs {
            1 => message.clone(),
            _ => format!("{message} (and likewise {})", units::counted(runs - 1, "more run")),
        });
        mixed.chain(own).collect()
    }
}

pub(super) fn different_work(side: &Repeats, whose: &str) -> Option<String> {
    // For each run, the time of the work that it alone has, lacks or does otherwise.
    let mut odd_ticks = vec![0.0; side.runs()];
    let mut usual_ticks = 0.0;
    for (index, repeated) in side.events.iter().enumerate() {
        let readings = &repeated.readings;
        if !side.is_in_most_runs(index) {
            for reading in readings {
                odd_ticks[reading.run] += reading.cost.time.ticks;
            }
            continue;
        }
        // Every run is charged for it, and those that have it in its usual form get that back.
        let ticks = repeated.ticks();
        usual_ticks += ticks;
        let is_mostly_variant = 2 * readings.iter().filter(|reading| reading.is_variant).count() > readings.len();
        for reading in readings.iter().filter(|reading| reading.is_variant == is_mostly_variant) {
            odd_ticks[reading.run] -= ticks;
        }
    }
    let shares = odd_ticks
        .iter()
        .zip(&side.busy)
        .map(|(odd, busy)| ((odd + usual_ticks) / busy.ticks.max(usual_ticks)).min(1.0));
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

fn copies(side: &Repeats, whose: &str) -> Option<String> {
    let are_copies = side.runs() > 1 && side.busy.iter().all(|busy| busy.ticks == side.busy[0].ticks);
    are_copies.then(|| {
        format!("{whose} all took exactly the same time. Copies of one capture show no noise; capture each anew")
    })
}

fn approximation(side: &Repeats, whose: &str) -> Option<String> {
    let events = side.events.iter().filter(|repeated| repeated.event.is_approximate).count() as u64;
    (events > 0).then(|| {
        let events = units::counted(events, "event");
        format!(
            "in {whose}, the waves of {events} may be a neighbour's, so the rows marked `approximate` may trade time"
        )
    })
}

/// A sentence for each run whose whole time lies far from the others'.
pub(super) fn outlier_notes(side: &Repeats, remark: &str) -> Vec<String> {
    if side.runs() <= 2 {
        return Vec::new();
    }
    let middle = median(side.busy.iter().map(|busy| busy.ticks)).unwrap_or(0.0);
    let changes: Vec<_> = side.busy.iter().map(|busy| busy.ticks / middle - 1.0).collect();
    let reach = (OUTLIER_DEVIATIONS * robust_deviation(changes.iter().copied())).max(0.1);
    let say = |(name, change): (&String, &f64)| {
        let way = if *change > 0.0 { "more" } else { "less" };
        format!("{name} {remark}: it took {} {way} time than the median run", units::percent(change.abs()))
    };
    side.names.iter().zip(&changes).filter(|(_, change)| change.abs() > reach).map(say).collect()
}
