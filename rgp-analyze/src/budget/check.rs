//! Holding a run to a budget.

use std::sync::Arc;

use crate::budget::file::Budget;
use crate::budget::messages::error_at;
use crate::budget::no_match;
use crate::budget::rule::{BudgetRule, Limit, LimitKind, TotalScope};
use crate::budget::run_tables::{RunTables, tables_for};
use crate::budget::section::BudgetSection;
use crate::budget::values::{ChosenRows, LimitedValue, UnknownValue};
use crate::capture::Capture;
use crate::columns::{Rows, Table, Type, Unit, table};
use crate::error::Error;
use crate::named_enum::named_enum;
use crate::store::Run;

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
        /// The file that the value comes from, or the run if it draws on several; null for a total.
        capture: Option<Arc<str>>,
        /// The line of the budget that states the limit, from 1.
        line: u32,
        /// The section of the budget, such as `frame` or `regions`.
        section: Arc<str>,
        /// The row, as a person would name it; for a total, the patterns.
        key: Arc<str>,
        /// The column that is limited, or `rows` for their number.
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
    /// An incomplete run fails with [`ErrorKind::Incomplete`](crate::ErrorKind). A limit on a value that is null, and
    /// a section that matches no row without counting them, fail with [`ErrorKind::Usage`](crate::ErrorKind).
    pub fn check(&self, run: &Run) -> Result<Rows<Check>, Error> {
        let run = RunTables::load(run, &self.sections())?;
        let mut checks = Vec::new();
        for rule in &self.rules {
            self.apply(rule, &run, &mut checks)?;
        }
        let mut notes = run.warnings()?;
        let is_by_frame = |rule: &BudgetRule| rule.section.is_frame() || rule.scope == TotalScope::Frame;
        if run.hides_frames() && self.rules.iter().any(is_by_frame) {
            let advice = "so all its frames count as one; if it has several, ingest it again";
            notes.push(format!("{}: its store lacks the table `frames`, {advice}", run.name));
        }
        Ok(Rows::trusting(notes.into_iter().fold(Table::from_rows(checks), Table::with_note)))
    }

    /// Like [`check`](Self::check), for a capture that is already open. It makes only the tables that the limits need.
    pub fn check_capture(&self, capture: &Capture) -> Result<Rows<Check>, Error> {
        self.check(&Run::with_only(capture, &tables_for(self.sections()))?)
    }

    fn sections(&self) -> Vec<&'static BudgetSection> {
        self.rules.iter().map(|rule| rule.section).collect()
    }

    fn apply(&self, rule: &BudgetRule, run: &RunTables, checks: &mut Vec<Check>) -> Result<(), Error> {
        let Some((all_rows, table)) = run.table(rule.section.table).zip(rule.select(run)?) else {
            let message =
                format!("{} was stored without `{}`; ingest it into a new store", run.name, rule.section.table);
            return Err(error_at(&self.name, rule.line, message));
        };
        if table.is_empty() {
            no_match::excuse(&self.name, rule, run, all_rows)?;
        }
        let chosen = ChosenRows { run, rule, table };
        let section = Arc::<str>::from(rule.section.heading);
        for limit in &rule.limits {
            let column = Arc::<str>::from(limit.column.name());
            let is_truth = limit.column.kind() == Type::Bool && !limit.bound.is_total();
            let unit = if is_truth { Some("bool") } else { limit.column.unit().map(Unit::name) };
            let unit = unit.map(Arc::<str>::from);
            let values = chosen.values(limit).map_err(|unknown| self.refuse(&chosen, limit, unknown))?;
            checks.extend(values.into_iter().map(|LimitedValue { capture, key, value }| Check {
                run: run.name.clone(),
                capture,
                line: limit.line,
                section: section.clone(),
                key,
                column: column.clone(),
                unit: unit.clone(),
                value,
                bound: limit.bound,
                limit: limit.value,
                verdict: if limit.allows(value) { BudgetVerdict::Within } else { BudgetVerdict::Broken },
            }));
        }
        Ok(())
    }

    fn refuse(&self, chosen: &ChosenRows, limit: &Limit, UnknownValue { capture, key }: UnknownValue) -> Error {
        let column = limit.column.name();
        let section = chosen.rule.section;
        let advice = if limit.column.unit() == Some(Unit::Ns) && !chosen.run.has_clock() {
            let same_in_cycles = section.column(&column.replace("_ns", "_cycles"));
            let in_cycles = same_in_cycles.or(section.columns().find(|other| other.unit() == Some(Unit::Cycles)));
            in_cycles.map_or("it has no clock, so limit a count or a share".into(), |other| {
                format!("it has no clock, so limit `{}`", other.name())
            })
        } else if column == "frame_ns" {
            "that takes two presents, so limit `busy_ns` or `span_ns`".into()
        } else if column == "count" {
            "to limit how many rows match, write `rows.max`".into()
        } else if limit.skips_null || section.is_frame() {
            "remove the limit".into()
        } else {
            format!("narrow the patterns, or add `{column}.skip_null = true`")
        };
        let row = key.map_or("any row that matches".into(), |key| format!("`{key}`"));
        error_at(&self.name, limit.line, format!("{capture} does not tell the `{column}` of {row}; {advice}"))
    }
}
