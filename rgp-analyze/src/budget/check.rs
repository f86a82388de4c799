//! Holding a run to a budget.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rgp_format::diagnostic::Severity;

use crate::budget::file::Budget;
use crate::budget::messages::{did_you_mean, error_at};
use crate::budget::rule::{BudgetRule, Limit, LimitKind, adds_up, cells, is_inside, texts};
use crate::capture::Capture;
use crate::columns::{Row, Rows, Table, Type, Unit, Value, table};
use crate::error::Error;
use crate::named_enum::named_enum;
use crate::store::{Run, Snapshot};
use crate::tables::{Diagnostic, Region};
use crate::units;

named_enum! {
    /// Whether a value keeps to its limit.
    BudgetVerdict {
        /// It does. A value at the limit is within it.
        Within = "within",
        /// It does not.
        Broken = "broken",
    }
}

table! {
    /// Each value that a budget limits, by run and in the order of the budget's lines.
    Check in "check" {
        /// The run.
        run: Arc<str>,
        /// The file that the value comes from; null for a total.
        capture: Option<Arc<str>>,
        /// The line of the budget that states the limit, from 1.
        line: u32,
        /// The section of the budget, such as `frame` or `regions`.
        section: Arc<str>,
        /// The row, as a person would name it; for a total, the patterns.
        key: Arc<str>,
        /// The column that is limited.
        column: Arc<str>,
        /// The unit of `value` and `limit`, such as `ns`, `bytes` or `share`; `bool` for 0 and 1; null for a count.
        unit: Option<Arc<str>>,
        /// What the run has.
        value: f64,
        /// `max`, `min`, `max_total` or `min_total`.
        bound: LimitKind,
        /// What the budget allows.
        limit: f64,
        /// `within` or `broken`.
        verdict: BudgetVerdict,
    }
}

impl Budget {
    /// Holds a run to every limit. The [`notes`](Table::notes) of the result have the run's warnings.
    ///
    /// An incomplete run fails with [`ErrorKind::Incomplete`](crate::ErrorKind). A section that matches no row and a
    /// limit on a value that is null fail with [`ErrorKind::Usage`](crate::ErrorKind).
    pub fn check(&self, run: &Run) -> Result<Rows<Check>, Error> {
        let snapshots = run.load_only(&self.tables())?;
        for snapshot in &snapshots {
            snapshot.require_complete()?;
        }
        let mut checker = Checker { budget: &self.name, run: run.name().into(), checks: Vec::new() };
        for rule in &self.rules {
            checker.apply(rule, &snapshots)?;
        }
        let mut table = Table::from_rows(checker.checks);
        for note in self.notes(run, &snapshots)? {
            table = table.with_note(note);
        }
        Ok(Rows::trusting(table))
    }

    /// Like [`check`](Self::check), for a capture that is already open. It makes only the tables that the limits need.
    pub fn check_capture(&self, capture: &Capture) -> Result<Rows<Check>, Error> {
        self.check(&Run::with_only(capture, &self.tables())?)
    }

    fn tables(&self) -> Vec<&'static str> {
        self.rules.iter().map(|rule| rule.section.table).chain([Region::TABLE]).collect()
    }

    fn notes(&self, run: &Run, snapshots: &[Snapshot]) -> Result<Vec<String>, Error> {
        let mut notes = Vec::new();
        let mut codes = HashSet::new();
        for snapshot in snapshots {
            let warnings = snapshot.rows::<Diagnostic>()?.into_iter().filter(|row| row.severity > Severity::Info);
            let new = warnings.filter(|warning| codes.insert(warning.code.clone()));
            notes.extend(new.map(|warning| format!("{}: {}", snapshot.name(), warning.message)));
        }
        let of_frame = || self.rules.iter().filter(|rule| rule.section.is_frame()).flat_map(|rule| &rule.limits);
        let for_each_file = of_frame().find(|limit| limit.bound == LimitKind::Max && adds_up(limit.column.name()));
        if let Some(limit) = for_each_file
            && snapshots.len() > 1
            && !of_frame().any(|limit| limit.bound.is_total())
        {
            let run = run.name();
            let files = snapshots.len();
            let column = limit.column.name();
            notes.push(format!(
                "{run}: `{column}.max` limits each of its {files} files; `max_total` would limit their sum"
            ));
        }
        Ok(notes)
    }
}

/// A value that a limit applies to.
struct LimitedValue {
    /// `None` for a total.
    capture: Option<Arc<str>>,
    key: Arc<str>,
    value: f64,
}

struct Checker<'a> {
    budget: &'a str,
    run: Arc<str>,
    checks: Vec<Check>,
}

impl Checker<'_> {
    fn apply(&mut self, rule: &BudgetRule, snapshots: &[Snapshot]) -> Result<(), Error> {
        let selected = rule.select(snapshots)?;
        if selected.is_empty() {
            return Err(self.nothing_matches(rule, snapshots)?);
        }
        let section = Arc::<str>::from(rule.section.heading);
        for limit in &rule.limits {
            let column = Arc::<str>::from(limit.column.name());
            let unit =
                if limit.column.kind() == Type::Bool { Some("bool") } else { limit.column.unit().map(Unit::name) };
            let unit = unit.map(Arc::<str>::from);
            for LimitedValue { capture, key, value } in self.values(rule, limit, &selected)? {
                let is_within = if limit.bound.is_upper() { value <= limit.value } else { value >= limit.value };
                self.checks.push(Check {
                    run: self.run.clone(),
                    capture,
                    line: limit.line,
                    section: section.clone(),
                    key,
                    column: column.clone(),
                    unit: unit.clone(),
                    value,
                    bound: limit.bound,
                    limit: limit.value,
                    verdict: if is_within { BudgetVerdict::Within } else { BudgetVerdict::Broken },
                });
            }
        }
        Ok(())
    }

    /// The value of each selected row, or their total. There is at least one.
    fn values(
        &self,
        rule: &BudgetRule,
        limit: &Limit,
        selected: &[(&Snapshot, Table)],
    ) -> Result<Vec<LimitedValue>, Error> {
        let mut values = Vec::new();
        for (snapshot, table) in selected {
            let capture = Arc::<str>::from(snapshot.name());
            let rows = numbers(table, limit.column.name()).zip(rule.keys(table)).zip(counts_in_total(table));
            for ((value, key), counts_in_total) in rows {
                if limit.bound.is_total() && !counts_in_total {
                    continue;
                }
                match value {
                    Some(value) => values.push(LimitedValue { capture: Some(capture.clone()), key: key.into(), value }),
                    None if limit.skips_null => {}
                    None => return Err(self.unknown_value(rule, limit, &capture, &format!("`{key}`"))),
                }
            }
        }
        if values.is_empty() {
            return Err(self.unknown_value(rule, limit, &self.run, "any row that matches"));
        }
        if limit.bound.is_total() {
            let total = values.iter().map(|row| row.value).sum();
            values = vec![LimitedValue { capture: None, key: total_key(rule).into(), value: total }];
        }
        Ok(values)
    }

    fn unknown_value(&self, rule: &BudgetRule, limit: &Limit, capture: &str, row: &str) -> Error {
        let column = limit.column.name();
        let advice = if column == "frame_ns" {
            "that takes two presents, so limit `busy_ns` or `span_ns`".into()
        } else if limit.skips_null || rule.section.is_frame() {
            "remove the limit".into()
        } else {
            format!("narrow the patterns, or add `{column}.skip_null = true`")
        };
        error_at(self.budget, limit.line, format!("{capture} does not tell the `{column}` of {row}; {advice}"))
    }

    /// Blames the first pattern that matches nothing by itself, if there is one.
    fn nothing_matches(&self, rule: &BudgetRule, snapshots: &[Snapshot]) -> Result<Error, Error> {
        let table = rule.section.table;
        let run = &self.run;
        let tables = |name| snapshots.iter().filter_map(move |snapshot| snapshot.table(name));
        let rows = tables(table).map(Table::len).sum::<usize>() as u64;
        if rows == 0 {
            return Ok(error_at(self.budget, rule.line, format!("{run} has no {table}; remove the section")));
        }
        let listing = format!("`rgp {table}` lists its {}", units::counted(rows, "row"));
        for pattern in &rule.patterns {
            if (BudgetRule { patterns: vec![pattern.clone()], ..rule.clone() }).select(snapshots)?.is_empty() {
                let mut known: BTreeSet<_> =
                    tables(table).flat_map(|table| texts(table, pattern.column)).flatten().collect();
                if pattern.column == "region" {
                    known.extend(tables(Region::TABLE).flat_map(|table| texts(table, "name")).flatten());
                }
                let advice = did_you_mean(&pattern.text, known.into_iter().filter(|text| *text != pattern.text));
                let advice = advice.unwrap_or(listing);
                let message =
                    format!("the {} `{}` matches no {table} in {run}; {advice}", pattern.column, pattern.text);
                return Ok(error_at(self.budget, pattern.line, message));
            }
        }
        Ok(error_at(self.budget, rule.line, format!("no {table} in {run} match all these patterns at once; {listing}")))
    }
}

pub(super) fn numbers<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Option<f64>> + use<'a> {
    cells(table, column).map(|value| if let Value::Bool(truth) = value { Some(truth.into()) } else { value.as_f64() })
}

/// Whether each row adds to a total. A region includes those inside it, which must not count twice.
fn counts_in_total(table: &Table) -> Vec<bool> {
    if table.name() != Region::TABLE {
        return vec![true; table.len()];
    }
    // A label can have a `/` of its own, so only the part before it says what is around it.
    let paths: HashSet<_> = texts(table, "region").flatten().collect();
    let labels = texts(table, "region").flatten().zip(texts(table, "name").flatten());
    labels.map(|(path, name)| !is_inside(path.strip_suffix(name).unwrap_or(path), &paths)).collect()
}

/// What to call the total of a rule's rows.
fn total_key(rule: &BudgetRule) -> String {
    if rule.section.is_frame() {
        rule.section.heading.into()
    } else if rule.patterns.is_empty() {
        format!("all {}", rule.section.heading)
    } else {
        rule.patterns.iter().map(|pattern| pattern.text.as_str()).collect::<Vec<_>>().join(" ")
    }
}
