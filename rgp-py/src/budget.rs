//! Budgets.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use rgp_analyze::budget::Budget;
use rgp_analyze::{Error, batch};

use crate::error::exception;
use crate::store::{Run, unwrap};
use crate::table::Table;
use crate::work;

/// The checks of each run.
#[pyfunction]
pub(crate) fn check(py: Python<'_>, runs: Vec<Run>, budget: PathBuf) -> PyResult<Vec<Table>> {
    let stopped = AtomicBool::new(false);
    let check_all = || -> Result<_, Error> {
        let budget = Budget::load(budget)?;
        let checks = batch::map(&runs, |run| (!stopped.load(Relaxed)).then(|| budget.check(&run.0)));
        checks.into_iter().flatten().map(|rows| Ok(Table(rows?.into_table()))).collect()
    };
    work::watched(py, check_all, |_| Ok(()), || stopped.store(true, Relaxed))?.map_err(exception)
}

#[pyfunction]
pub(crate) fn write_budget(py: Python<'_>, runs: Vec<Run>, path: PathBuf, margin: Option<f64>) -> PyResult<()> {
    let margin = margin.unwrap_or(Budget::USUAL_MARGIN);
    let budget = py.detach(|| Budget::starting_from(&unwrap(runs), margin)).map_err(exception)?;
    py.check_signals()?;
    budget.save(path).map_err(exception)
}
