//! The checks of several runs, in the few lines that people read.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::budget::check::{BudgetVerdict, Check};
use crate::budget::rule::LimitKind;
use crate::columns::{Rows, Table};
use crate::error::Error;
use crate::units::{self, counted};

/// What came of holding some runs to a budget.
#[derive(Clone, Debug)]
pub struct BudgetOutcome {
    checks: Rows<Check>,
    checked_runs: u64,
    errors: Vec<Error>,
    lines: Vec<CheckLine>,
}

/// The checks of a limit that one line stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckLine {
    /// The one that is furthest over the limit, or closest to it.
    pub worst: Check,
    /// How many there are.
    pub count: u64,
}

impl BudgetOutcome {
    /// From what [`Budget::check`](super::Budget::check) gave for each run.
    pub fn new(results: impl IntoIterator<Item = Result<Rows<Check>, Error>>) -> Self {
        let mut tables = Vec::new();
        let mut errors = Vec::new();
        for result in results {
            match result {
                Ok(checks) => tables.push(checks.into_table()),
                Err(error) => errors.push(error),
            }
        }
        let checks = Table::concat(&tables).map_or_else(|| std::iter::empty().collect(), Rows::trusting);
        Self { lines: lines(&checks), checks, checked_runs: tables.len() as u64, errors }
    }

    /// Every value that was checked. Its [`notes`](Table::notes) are the runs' warnings.
    pub fn checks(&self) -> &Rows<Check> {
        &self.checks
    }

    /// The runs that could be checked.
    pub fn checked_runs(&self) -> u64 {
        self.checked_runs
    }

    /// Why each of the others could not.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// Whether any limit is broken.
    pub fn is_broken(&self) -> bool {
        self.lines.first().is_some_and(CheckLine::is_broken)
    }

    /// A line for each row that breaks a limit, then one for each limit that holds.
    pub fn lines(&self) -> &[CheckLine] {
        &self.lines
    }

    /// The verdict in a sentence or two.
    pub fn headline(&self) -> String {
        let all: HashSet<_> = self.lines.iter().map(CheckLine::limit).collect();
        let broken: HashSet<_> = self.lines.iter().filter(|line| line.is_broken()).map(CheckLine::limit).collect();
        let broken_checks = self.checks.iter().filter(|check| check.verdict == BudgetVerdict::Broken);
        let over: HashSet<_> = broken_checks.map(|check| check.run).collect();
        let limits = counted(all.len() as u64, "limit");
        let runs = counted(self.checked_runs, "run");
        let found = match (over.len(), self.checked_runs) {
            (_, 0) => String::new(),
            (0, _) => format!("Within the budget: {limits} kept in {runs}."),
            (_, 1) => format!("Over the budget: {} of {limits} broken.", broken.len()),
            (over, _) => format!("Over the budget: {} of {limits} broken, in {over} of {runs}.", broken.len()),
        };
        if self.errors.is_empty() {
            return found;
        }
        format!("{} could not be checked. {found}", counted(self.errors.len() as u64, "run")).trim_end().into()
    }
}

fn lines(checks: &Rows<Check>) -> Vec<CheckLine> {
    let mut lines = BTreeMap::<_, CheckLine>::new();
    for check in checks {
        let broken_row = (check.verdict == BudgetVerdict::Broken).then(|| check.key.clone());
        let group = (check.line, check.column.clone(), check.bound, broken_row);
        let line = lines.entry(group).or_insert_with(|| CheckLine { worst: check.clone(), count: 0 });
        line.count += 1;
        if check.excess() > line.worst.excess() {
            line.worst = check;
        }
    }
    let (mut broken, mut within): (Vec<_>, Vec<_>) = lines.into_values().partition(CheckLine::is_broken);
    broken.sort_by(|a, b| a.limit().cmp(&b.limit()).then(b.worst.excess().total_cmp(&a.worst.excess())));
    let broken_limits: HashSet<_> = broken.iter().map(CheckLine::limit).collect();
    within.retain(|line| !broken_limits.contains(&line.limit()));
    broken.append(&mut within);
    broken
}

impl CheckLine {
    /// Whether it breaks its limit.
    pub fn is_broken(&self) -> bool {
        self.worst.verdict == BudgetVerdict::Broken
    }

    /// What tells its limit from the budget's others: the line, the column and the bound.
    pub fn limit(&self) -> (u32, Arc<str>, LimitKind) {
        (self.worst.line, self.worst.column.clone(), self.worst.bound)
    }
}

impl Check {
    /// How far the value is past the limit.
    fn excess(&self) -> f64 {
        if self.bound.is_upper() { self.value - self.limit } else { self.limit - self.value }
    }

    /// The value and the limit in their unit, or exactly if rounding would hide that they differ.
    pub fn quantities(&self) -> (String, String) {
        let scaled = |number: f64| match self.unit.as_deref() {
            Some("ns") => units::duration(number as i64),
            Some("bytes") => units::bytes(number),
            Some("Hz") => units::frequency(number),
            Some("share") => units::percent(number),
            Some("bool") => (number != 0.0).to_string(),
            Some("cycles") => units::count(number.round() as i64),
            _ if number.fract() == 0.0 => units::count(number as i64),
            _ => format!("{number:.2}"),
        };
        let value = scaled(self.value);
        let limit = scaled(self.limit);
        if value == limit && self.verdict == BudgetVerdict::Broken {
            return (self.value.to_string(), self.limit.to_string());
        }
        (value, limit)
    }
}
