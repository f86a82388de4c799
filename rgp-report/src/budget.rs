//! The result of `rgp check`, for a pull request and for a CI system.

use std::io::{self, Write};

use rgp_analyze::budget::{BudgetOutcome, CheckLine};
use rgp_analyze::format::code::short_name;
use rgp_analyze::units;

use crate::junit::{TestCase, write_cases};
use crate::markdown::{MAX_ROWS, cell, code, line, remarks};

/// The headline, each row that breaks a limit, and for each other limit the row that comes closest.
pub fn budget_markdown(outcome: &BudgetOutcome) -> String {
    let mut text = format!("**{}**\n", outcome.headline());
    for error in outcome.errors().iter().take(MAX_ROWS) {
        text += &format!("\n> **Error:** {}\n", code(&error.to_string()));
    }
    let lines = outcome.lines();
    let names_runs = outcome.checked_runs() > 1;
    if !lines.is_empty() {
        let (heading, alignment) = if names_runs { (" Worst run |", "---|") } else { ("", "") };
        text += &format!(
            "\n| Verdict | Line | What | Column | Value | Limit |{heading}\n|---|--:|---|---|--:|---|{alignment}\n"
        );
    }
    for row in lines.iter().take(MAX_ROWS) {
        let check = &row.worst;
        let (value, limit) = check.quantities();
        let cells = [
            if row.is_broken() { "**broken**".into() } else { check.verdict.to_string() },
            check.line.to_string(),
            cell(&short_name(&check.key)),
            cell(&check.column),
            value,
            format!("{} {limit}", check.bound),
        ];
        text += &line(cells.into_iter().chain(names_runs.then(|| cell(&check.run))).map(Some));
    }
    if lines.len() > MAX_ROWS {
        text += &format!("\nLeft out: {}.\n", units::counted((lines.len() - MAX_ROWS) as u64, "row"));
    }
    text + &remarks(outcome.checks().notes(), &[])
}

/// Writes JUnit XML with a test for each limit, and a failed one for each run that could not be checked.
pub fn write_budget_junit(outcome: &BudgetOutcome, out: &mut dyn Write) -> io::Result<()> {
    let mut lines: Vec<_> = outcome.lines().iter().collect();
    lines.sort_by_key(|line| line.limit());
    let mut cases: Vec<_> = lines.chunk_by(|a, b| a.limit() == b.limit()).map(limit_case).collect();
    cases.extend(outcome.errors().iter().enumerate().map(|(number, error)| TestCase {
        class: "rgp.check".into(),
        name: format!("unchecked run {}", number + 1),
        ns: 0,
        mark: Some("failure"),
        message: error.to_string(),
    }));
    write_cases("rgp check", &cases, outcome.checks().notes(), out)
}

/// A test is named by its limit and not by a row, which would differ from build to build.
fn limit_case(lines: &[&CheckLine]) -> TestCase {
    let describe = |line: &&CheckLine| {
        let check = &line.worst;
        let (value, limit) = check.quantities();
        format!("{} has {value} in {}, against {} {limit}", check.key, check.run, check.bound)
    };
    let mut message = lines.iter().take(MAX_ROWS).map(describe).collect::<Vec<_>>().join("; ");
    if lines.len() > MAX_ROWS {
        message += &format!("; and {} more", lines.len() - MAX_ROWS);
    }
    let check = &lines[0].worst;
    TestCase {
        class: format!("rgp.check.{}", check.section),
        name: format!("line {}: {}.{}", check.line, check.column, check.bound),
        ns: 0,
        mark: lines[0].is_broken().then_some("failure"),
        message,
    }
}
