//! From a pairing to the answer.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::columns::{Rows, Table};
use crate::compare::change_row::change_row;
use crate::compare::difference::Cause;
use crate::compare::highlight::{Urgency, highlights};
use crate::compare::judge::{Judgement, judge};
use crate::compare::label_matching::RegionId;
use crate::compare::options::Options;
use crate::compare::pairing::{EventPair, Pairing, WHOLE_KEY};
use crate::compare::parts::part::ChangePart;
use crate::compare::parts::row_split::PartRows;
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
    pub(super) parts: Rows<ChangePart>,
    pub(super) counters: Rows<CounterChange>,
    has_slower_row: bool,
    /// What the added work costs, if that is a regression.
    added_ticks: Option<f64>,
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
        let is_shown = highlights(pairing, &urgencies);
        let mut order: Vec<_> = (0..judgements.len()).collect();
        order.sort_by_cached_key(|&index| {
            let level = pairing.subjects[index].topic.level();
            (level != Level::Capture, Reverse(judgements[index].times.lost_ticks() as i64), level)
        });
        // Each row goes into its columns as it is made. As structs they would take twice the memory.
        let mut causes = Vec::with_capacity(order.len());
        let mut shown = Vec::new();
        let make_row = |&index: &usize| {
            let (row, cause) =
                change_row(pairing, &pairing.subjects[index], &judgements[index], is_shown[index], options);
            causes.push(cause);
            if row.highlight {
                shown.push(row.clone());
            }
            row
        };
        let rows: Rows<Change> = order.iter().map(make_row).collect();
        let mut part_rows = PartRows::default();
        let parts = (0..).zip(&order).flat_map(|(row, &index)| {
            part_rows.of_row(row, pairing, &pairing.subjects[index], &judgements[index].times)
        });
        let parts = Rows::trusting(Table::from_rows(parts).empty_because(|| "no time changed".into()));

        let added_ticks = added_work_ticks(pairing, options);
        let has_enough_runs = judgements[0].test.is_some_and(|test| test.has_enough_runs);
        let slow_looking_levels: BTreeSet<_> = judged()
            .filter(|(_, judgement)| looks_slower(judgement, options))
            .map(|(subject, _)| subject.topic.level())
            .collect();
        let mut findings = Self {
            rows,
            parts,
            causes,
            counters: counter_rows(pairing),
            has_slower_row: judgements.iter().any(|judgement| judgement.verdict == Verdict::Slower),
            added_ticks: if has_enough_runs { added_ticks } else { None },
            looks_slower: added_ticks.is_some() || !slow_looking_levels.is_empty(),
            needs_more_runs: !has_enough_runs
                && (slow_looking_levels.contains(&Level::Capture) || slow_looking_levels.contains(&Level::Region)),
            headline: String::new(),
            warnings: comparison_warnings(pairing.base, pairing.new),
            notes: notes(pairing, &judgements[0], options),
        };
        findings.headline = findings.headline(&shown, has_enough_runs, options);
        findings
    }

    pub(super) fn has_regression(&self) -> bool {
        self.has_slower_row || self.added_ticks.is_some()
    }

    /// `rows` are the highlighted ones.
    fn headline(&self, rows: &[Change], has_enough_runs: bool, options: &Options) -> String {
        let whole = &rows[0];
        let counts = verdict_counts(&rows[1..]);
        let doubtful = rows.iter().find(|row| row.verdict == Verdict::Unsure && row.times().lost() > 0);
        let needed = doubtful.and_then(|row| row.runs_needed).or(whole.runs_needed).unwrap_or(MIN_RUNS);
        let stutters = rows.iter().any(|row| row.stutter_runs.is_some());
        if self.has_slower_row && stutters {
            format!("Regression{counts}, with stutter.")
        } else if self.has_slower_row {
            format!("Regression{counts}.")
        } else if let Some(ticks) = self.added_ticks {
            format!("Regression{counts}: the added work costs {}.", options.unit.describe(ticks as i64))
        } else if !has_enough_runs {
            format!(
                "Unsure{counts}: {} against {} cannot tell a change in time from noise. That takes at least {needed} \
                 runs a side.",
                units::counted(whole.base_runs, "run"),
                whole.new_runs
            )
        } else if stutters {
            format!(
                "No regression is proven{counts}, but the new build stutters: some of its runs are much slower than the \
                 rest. More runs would tell that from a disturbed machine."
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
        let count = rows.iter().filter(|row| row.verdict == verdict).count();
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
        Verdict::Unsure if judgement.stutter.is_some() => Urgency::Unproven,
        Verdict::Unsure if times.is_large(options) && !times.is_by_clock(options) => Urgency::Unproven,
        Verdict::Unsure | Verdict::Same | Verdict::Pending => Urgency::Still,
    }
}

fn looks_slower(judgement: &Judgement, options: &Options) -> bool {
    let is_unproven_rise = urgency_of(judgement, options) == Urgency::Unproven && judgement.times.lost_ticks() > 0.0;
    is_unproven_rise || judgement.stutter.is_some()
}

fn notes(pairing: &Pairing, whole: &Judgement, options: &Options) -> Vec<String> {
    let mut notes = Vec::from_iter(options.unit_note());
    notes.extend(outlier_notes(pairing.base, "is an outlier"));
    notes.extend(outlier_notes(pairing.new, if whole.stutter.is_some() { "stutters" } else { "is an outlier" }));
    notes
}

/// The time of the events added less that of those removed, with the idle time of barriers, if both that and the
/// rise of the whole pass the threshold. Work that only fills gaps beside other work takes a share but costs nothing.
fn added_work_ticks(pairing: &Pairing, options: &Options) -> Option<f64> {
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
        median(totals.iter().map(|total| total.as_ref().map_or(0.0, EventCost::ticks_with_idle)))
    };
    let added_ticks = cost(pairing.new, &added)? - cost(pairing.base, &removed)?;
    let base_ticks = cost(pairing.base, &whole.base)?;
    let new_ticks = cost(pairing.new, &whole.new)?;
    let is_a_rise = |ticks: f64| ticks > 0.0 && options.matters(base_ticks, base_ticks + ticks);
    (is_a_rise(added_ticks) && is_a_rise(new_ticks - base_ticks)).then_some(added_ticks)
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
