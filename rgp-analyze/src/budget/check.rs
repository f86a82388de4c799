//! Holding a run to a budget.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::rule::{Bound, Limit, Rule, adds_up, cells, is_inside, texts};
use super::{Budget, did_you_mean, error_at};
use crate::columns::table;
use crate::named_enum::named_enum;
use crate::store::{Run, Snapshot};
use crate::tables::{Diagnostic, Region, Severity};
use crate::{Error, Row, Rows, Table, Type, Unit, Value, units};

named_enum! {
    /// Whether a value keeps to its limit.
    Verdict {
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
        bound: Bound,
        /// What the budget allows.
        limit: f64,
        /// `within` or `broken`.
        verdict: Verdict,
    }
}

impl Budget {
    /// Holds a run to every limit. The [`notes`](Table::notes) of the result have the run's warnings.
    ///
    /// An incomplete run fails with [`ErrorKind::Incomplete`](crate::ErrorKind). A section that matches no row and a
    /// limit on a value that is null fail with [`ErrorKind::Usage`](crate::ErrorKind).
    pub fn check(&self, run: &Run) -> Result<Rows<Check>, Error> {
        let tables: Vec<_> = self.rules.iter().map(|rule| rule.section.table).chain([Region::TABLE]).collect();
        let snapshots = run.load_only(&tables)?;
        snapshots.iter().try_for_each(Snapshot::require_complete)?;
        let mut checker = Checker { budget: &self.name, run: run.name().into(), checks: Vec::new() };
        self.rules.iter().try_for_each(|rule| checker.apply(rule, &snapshots))?;
        let notes = self.notes(run, &snapshots)?;
        Ok(Rows::trusting(notes.into_iter().fold(Table::from_rows(checker.checks), Table::with_note)))
    }

    fn notes(&self, run: &Run, snapshots: &[Snapshot]) -> Result<Vec<String>, Error> {
        let (mut notes, mut codes) = (Vec::new(), HashSet::new());
        for snapshot in snapshots {
            let warnings = snapshot.rows::<Diagnostic>()?.into_iter().filter(|row| row.severity > Severity::Info);
            let new = warnings.filter(|warning| codes.insert(warning.code.clone()));
            notes.extend(new.map(|warning| format!("{}: {}", snapshot.name(), warning.message)));
        }
        let of_frame = || self.rules.iter().filter(|rule| rule.section.is_frame()).flat_map(|rule| &rule.limits);
        let for_each_file = of_frame().find(|limit| limit.bound == Bound::Max && adds_up(limit.column.name()));
        if let Some(limit) = for_each_file
            && snapshots.len() > 1
            && !of_frame().any(|limit| limit.bound.is_total())
        {
            let (run, files, column) = (run.name(), snapshots.len(), limit.column.name());
            notes.push(format!(
                "{run}: `{column}.max` limits each of its {files} files; `max_total` would limit their sum"
            ));
        }
        Ok(notes)
    }
}

struct Checker<'a> {
    budget: &'a str,
    run: Arc<str>,
    checks: Vec<Check>,
}

impl Checker<'_> {
    fn apply(&mut self, rule: &Rule, snapshots: &[Snapshot]) -> Result<(), Error> {
        let selected = rule.select(snapshots)?;
        if selected.is_empty() {
            return Err(self.nothing_matches(rule, snapshots)?);
        }
        let keys: Vec<_> = selected.iter().map(|(_, table)| rule.keys(table)).collect();
        for limit in &rule.limits {
            let (mut known, section) = (Vec::new(), Arc::<str>::from(rule.section.heading));
            for ((snapshot, table), keys) in selected.iter().zip(&keys) {
                let capture = Arc::<str>::from(snapshot.name());
                let rows = numbers(table, limit.column.name()).zip(keys).zip(counts_in_total(table));
                for ((value, key), _) in rows.filter(|&(_, counts)| counts || !limit.bound.is_total()) {
                    match value {
                        Some(value) => known.push((Some(capture.clone()), key.as_str().into(), value)),
                        None if limit.skips_null => {}
                        None => return Err(self.unknown_value(rule, limit, &capture, &format!("`{key}`"))),
                    }
                }
            }
            if known.is_empty() {
                return Err(self.unknown_value(rule, limit, &self.run, "any row that matches"));
            }
            if limit.bound.is_total() {
                known = vec![(None, patterns_of(rule).into(), known.iter().map(|&(.., value)| value).sum())];
            }
            let (column, is_bool) = (Arc::<str>::from(limit.column.name()), limit.column.kind() == Type::Bool);
            let unit = limit.column.unit().map(Unit::name).or(is_bool.then_some("bool")).map(Arc::<str>::from);
            self.checks.extend(known.into_iter().map(|(capture, key, value)| {
                let is_within = if limit.bound.is_upper() { value <= limit.value } else { value >= limit.value };
                Check {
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
                    verdict: if is_within { Verdict::Within } else { Verdict::Broken },
                }
            }));
        }
        Ok(())
    }

    fn unknown_value(&self, rule: &Rule, limit: &Limit, capture: &str, row: &str) -> Error {
        let column = limit.column.name();
        let advice = match column {
            "frame_ns" => "that takes two presents, so limit `busy_ns` or `span_ns`".into(),
            _ if limit.skips_null || rule.section.is_frame() => "remove the limit".into(),
            _ => format!("narrow the patterns, or add `{column}.skip_null = true`"),
        };
        error_at(self.budget, limit.line, format!("{capture} does not tell the `{column}` of {row}; {advice}"))
    }

    /// Blames the first pattern that matches nothing by itself, if there is one.
    fn nothing_matches(&self, rule: &Rule, snapshots: &[Snapshot]) -> Result<Error, Error> {
        let (table, run) = (rule.section.table, &self.run);
        let tables = |name| snapshots.iter().filter_map(move |snapshot| snapshot.table(name));
        let rows = tables(table).map(Table::len).sum::<usize>() as u64;
        if rows == 0 {
            return Ok(error_at(self.budget, rule.line, format!("{run} has no {table}; remove the section")));
        }
        let listing = format!("`rgp {table}` lists its {}", units::counted(rows, "row"));
        for pattern in &rule.patterns {
            if (Rule { patterns: vec![pattern.clone()], ..rule.clone() }).select(snapshots)?.is_empty() {
                let own = tables(table).flat_map(|table| texts(table, pattern.column));
                let labels = tables(Region::TABLE).filter(|_| pattern.column == "region");
                let known: BTreeSet<_> = own.chain(labels.flat_map(|table| texts(table, "name"))).flatten().collect();
                let advice = did_you_mean(&pattern.text, known.into_iter().filter(|text| *text != pattern.text));
                let (column, text, advice) = (pattern.column, &pattern.text, advice.unwrap_or(listing));
                let message = format!("the {column} `{text}` matches no {table} in {run}; {advice}");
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

fn patterns_of(rule: &Rule) -> String {
    let patterns: Vec<_> = rule.patterns.iter().map(|pattern| pattern.text.as_str()).collect();
    match rule.section {
        section if section.is_frame() => section.heading.into(),
        section if patterns.is_empty() => format!("all {}", section.heading),
        _ => patterns.join(" "),
    }
}
