//! Budgets.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use rgp_analyze::budget::{Budget, BudgetOutcome};
use rgp_analyze::{Error, batch};

use crate::error::exception;
use crate::store::{NativeRun, unwrap};
use crate::table::NativeTable;
use crate::work;

/// The checks of all runs, and the same as Markdown and as JUnit XML.
#[pyfunction]
pub(crate) fn check(py: Python<'_>, runs: Vec<NativeRun>, budget: PathBuf) -> PyResult<(NativeTable, String, String)> {
    let stopped = AtomicBool::new(false);
    let check_all = || -> Result<_, Error> {
        let budget = Budget::load(budget)?;
        let checks = batch::map(&runs, |run| (!stopped.load(Relaxed)).then(|| budget.check(&run.0)));
        let outcome = BudgetOutcome::new(checks.into_iter().flatten());
        outcome.errors().first().cloned().map_or(Ok(outcome), Err)
    };
    let outcome = work::watched(py, check_all, |_| Ok(()), || stopped.store(true, Relaxed))?.map_err(exception)?;
    let mut junit = Vec::new();
    rgp_report::write_budget_junit(&outcome, &mut junit)?;
    let junit = String::from_utf8_lossy(&junit).into_owned();
    Ok((NativeTable(outcome.checks().clone().into_table()), rgp_report::budget_markdown(&outcome), junit))
}

/// Gives the notes on its runs.
#[pyfunction]
pub(crate) fn write_budget(
    py: Python<'_>,
    runs: Vec<NativeRun>,
    path: PathBuf,
    margin: Option<f64>,
) -> PyResult<Vec<String>> {
    let margin = margin.unwrap_or(Budget::USUAL_MARGIN);
    let budget = py.detach(|| Budget::starting_from(&unwrap(runs), margin)).map_err(exception)?;
    py.check_signals()?;
    budget.save(path).map_err(exception)?;
    Ok(budget.notes().to_vec())
}
