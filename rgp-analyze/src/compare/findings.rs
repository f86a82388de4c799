//! From a pairing to the answer.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::columns::Rows;
use crate::compare::change_row::change_row;
use crate::compare::difference::Cause;
use crate::compare::highlight::{Urgency, highlights};
use crate::compare::judge::{Judgement, judge};
use crate::compare::label_matching::RegionId;
use crate::compare::options::Options;
use crate::compare::pairing::{EventPair, Pairing, WHOLE_KEY};
use crate::compare::quantities::EventCost;
use crate::compare::repeats::{CounterValues, Repeats};
use crate::compare::rows::{Change, CounterChange, Level, Verdict};
use crate::compare::statistics::{MIN_RUNS, median};
use crate::compare::warnings::{comparison_warnings, outlier_notes};
use crate::units;

#[derive(Clone, Debug)]
pub(super) struct ComparisonFindings {
    pub(super) rows: Rows<Change>,
    /// One for each row.
    pub(super) causes: Vec<Cause>,
    pub(super) counters: Rows<CounterChange>,
    has_slower_row: bool,
    /// What the added work costs, if that is a regression.
    added_ns: Option<f64>,
    pub(super) looks_slower: bool,
    pub(super) needs_more_runs: bool,
    pub(super) headline: String,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
}

impl ComparisonFindings {
    pub(super) fn of(pairing: &Pairing, options: &Options) -> Self {
        let judgements = judge(pairing, options);
        let judged = || pairing.subjects.iter().zip(&judgements);
        let urgencies: Vec<_> =
            judged().map(|(subject, judgement)| (subject, urgency_of(judgement, options))).collect();
        let mut changes = Vec::new();
        for ((subject, judgement), is_shown) in judged().zip(highlights(pairing, &urgencies)) {
            changes.push(change_row(pairing, subject, judgement, is_shown, options));
        }
        changes.sort_by_key(|(row, _)| (row.level != Level::Capture, Reverse(row.lost_ns), row.level));
        let (rows, causes): (Vec<_>, Vec<_>) = changes.into_iter().unzip();

        let added_ns = added_work_ns(pairing, options);
        let has_enough_runs = judgements[0].test.is_some_and(|test| test.has_enough_runs);
        let slow_looking_levels: BTreeSet<_> = judged()
            .filter(|(_, judgement)| looks_slower(judgement, options))
            .map(|(subject, _)| subject.topic.level())
            .collect();
        let mut findings = Self {
            rows: rows.iter().cloned().collect(),
            causes,
            counters: counter_rows(pairing),
            has_slower_row: rows.iter().any(|row| row.verdict == Verdict::Slower),
            added_ns: if has_enough_runs { added_ns } else { None },
            looks_slower: added_ns.is_some() || !slow_looking_levels.is_empty(),
            needs_more_runs: !has_enough_runs
                && (slow_looking_levels.contains(&Level::Capture) || slow_looking_levels.contains(&Level::Region)),
            headline: String::new(),
            warnings: comparison_warnings(pairing.base, pairing.new),
            notes: [outlier_notes(pairing.base), outlier_notes(pairing.new)].concat(),
        };
        findings.headline = findings.headline(&rows, has_enough_runs, options);
        findings
    }

    pub(super) fn has_regression(&self) -> bool {
        self.has_slower_row || self.added_ns.is_some()
    }

    fn headline(&self, rows: &[Change], has_enough_runs: bool, options: &Options) -> String {
        let whole = &rows[0];
        let counts = verdict_counts(&rows[1..]);
        let doubtful = rows.iter().find(|row| row.verdict == Verdict::Unsure && row.highlight && row.lost_ns > 0);
        let needed = doubtful.and_then(|row| row.runs_needed).or(whole.runs_needed).unwrap_or(MIN_RUNS);
        if self.has_slower_row {
            format!("Regression{counts}.")
        } else if let Some(ns) = self.added_ns {
            format!("Regression{counts}: the added work costs {}.", units::duration(ns as i64))
        } else if !has_enough_runs {
            format!(
                "Unsure{counts}: {} against {} cannot tell a change in time from noise. That takes at least {needed} \
                 runs a side.",
                units::counted(whole.base_runs, "run"),
                whole.new_runs
            )
        } else if self.looks_slower {
            format!(
                "No regression is proven{counts}, but some rows look slower. About {needed} runs a side would settle \
                 the largest."
            )
        } else if whole.verdict == Verdict::Unsure {
            format!(
                "No regression is proven{counts}, but the runs do not rule out {}. That takes about {} runs a side.",
                units::percent(options.margin()),
                whole.runs_needed.unwrap_or(needed)
            )
        } else {
            format!("No regression{counts}.")
        }
    }
}

/// Such as ` (2 slower, 1 added)`, of the highlighted rows.
fn verdict_counts(rows: &[Change]) -> String {
    let mut counts = Vec::new();
    for verdict in [Verdict::Slower, Verdict::Faster, Verdict::Added, Verdict::Removed] {
        let count = rows.iter().filter(|row| row.highlight && row.verdict == verdict).count();
        if count > 0 {
            counts.push(format!("{count} {verdict}"));
        }
    }
    if counts.is_empty() { String::new() } else { format!(" ({})", counts.join(", ")) }
}

fn urgency_of(judgement: &Judgement, options: &Options) -> Urgency {
    let times = judgement.times;
    match judgement.verdict {
        Verdict::Slower => Urgency::Slower,
        Verdict::Faster | Verdict::Added | Verdict::Removed => Urgency::Proven,
        Verdict::Unsure if times.is_large(options) && !times.is_by_clock(options) => Urgency::Unproven,
        Verdict::Unsure | Verdict::Same | Verdict::Pending => Urgency::Still,
    }
}

fn looks_slower(judgement: &Judgement, options: &Options) -> bool {
    urgency_of(judgement, options) == Urgency::Unproven && judgement.times.lost_ns() > 0.0
}

/// The time of the events added less that of those removed, with the idle time of barriers, if both that and the
/// rise of the whole pass the threshold. Work that only fills gaps beside other work takes a share but costs nothing.
fn added_work_ns(pairing: &Pairing, options: &Options) -> Option<f64> {
    let whole = pairing.whole();
    let mut added = Vec::new();
    let mut removed = Vec::new();
    for pair in pairing.pairs(whole) {
        match pair {
            EventPair::OnlyNew(index) => added.push(index),
            EventPair::OnlyBase(index) => removed.push(index),
            EventPair::Both { .. } => {}
        }
    }
    let cost = |side: &Repeats, indices: &[usize]| {
        let totals = side.totals(indices.iter().copied().filter(|&index| side.is_in_most_runs(index)));
        median(totals.iter().map(|total| total.as_ref().map_or(0.0, EventCost::ns_with_idle)))
    };
    let added_ns = cost(pairing.new, &added)? - cost(pairing.base, &removed)?;
    let base_ns = cost(pairing.base, &whole.base)?;
    let new_ns = cost(pairing.new, &whole.new)?;
    let is_a_rise = |ns: f64| ns > 0.0 && options.matters(base_ns, base_ns + ns);
    (is_a_rise(added_ns) && is_a_rise(new_ns - base_ns)).then_some(added_ns)
}

fn counter_rows(pairing: &Pairing) -> Rows<CounterChange> {
    let sides = [&pairing.base.counters, &pairing.new.counters];
    let mut names = BTreeSet::new();
    for (region, counters) in sides.into_iter().flatten() {
        names.extend(counters.keys().map(|name| (region, name)));
    }
    let row = |(region, name): (&Option<RegionId>, &Arc<str>)| {
        let counters: [Option<&CounterValues>; 2] = sides.map(|side| side.get(region)?.get(name));
        let [base, new] = counters.map(|counter| median(counter?.values.iter().copied()));
        CounterChange {
            level: if region.is_some() { Level::Region } else { Level::Capture },
            key: region.map_or(WHOLE_KEY.into(), |region| pairing.paths[region].clone()),
            counter: name.clone(),
            unit: counters.into_iter().flatten().next().map(|counter| counter.unit.clone()).unwrap_or_default(),
            base,
            new,
            change: base.zip(new).map(|(base, new)| new / base - 1.0),
            approximate: counters.into_iter().flatten().any(|counter| counter.is_approximate),
        }
    };
    let rows: Rows<_> = names.into_iter().map(row).collect();
    Rows::trusting(rows.into_table().empty_because(|| "neither side recorded counters".into()))
}
