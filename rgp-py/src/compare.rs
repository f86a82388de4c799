//! Comparisons and trends.

use std::sync::Arc;

use pyo3::prelude::*;
use rgp_analyze::compare::{self, Options};
use rgp_analyze::{Error, Monitor, units};

use crate::error::{Failure, exception, failure};
use crate::store::{Run, unwrap};
use crate::table::Table;
use crate::work;

/// The threshold and the least time that matters, as the command takes them.
type Limits = (Option<String>, Option<String>);

fn judge<T: Send>(
    py: Python<'_>,
    (threshold, min_ns): Limits,
    job: impl FnOnce(&Options) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let monitor = Arc::<Monitor>::default();
    let mut options = Options::default().monitor(monitor.clone());
    if let Some(threshold) = threshold {
        options = options.threshold(Options::parse_threshold(&threshold).map_err(exception)?);
    }
    if let Some(min_ns) = min_ns {
        options = options.min_ns(units::parse_duration(&min_ns).map_err(exception)?);
    }
    work::watched(py, || job(&options), |_| Ok(()), || monitor.interrupt())?.map_err(exception)
}

#[pyclass(frozen, module = "rgpy._native")]
pub(crate) struct Comparison(compare::Comparison);

#[pymethods]
impl Comparison {
    #[new]
    fn new(py: Python<'_>, base: Vec<Run>, new: Vec<Run>, limits: Limits) -> PyResult<Self> {
        judge(py, limits, |options| compare::compare(&unwrap(base), &unwrap(new), options)).map(Self)
    }

    fn rows(&self) -> Table {
        Table(self.0.rows().clone().into_table())
    }

    fn counters(&self) -> Table {
        Table(self.0.counters().clone().into_table())
    }

    fn has_regression(&self) -> bool {
        self.0.has_regression()
    }

    fn may_have_regression(&self) -> bool {
        self.0.may_have_regression()
    }

    fn needs_more_runs(&self) -> bool {
        self.0.needs_more_runs()
    }

    fn headline(&self) -> &str {
        self.0.headline()
    }

    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    fn notes(&self) -> &[String] {
        self.0.notes()
    }

    fn markdown(&self) -> String {
        rgp_report::comparison_markdown(&self.0)
    }

    fn page(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| rgp_report::comparison_page(&self.0)).map_err(exception)
    }
}

/// The lasting changes, the series, the runs left out, the warnings and the notes.
type Trend = (Table, Table, Vec<Failure>, Vec<String>, Vec<String>);

#[pyfunction]
pub(crate) fn trend(py: Python<'_>, history: Vec<Run>, limits: Limits) -> PyResult<Trend> {
    let trend = judge(py, limits, |options| compare::trend(&unwrap(history), options))?;
    let skipped = trend.skipped().iter().map(|error| failure(py, error.subject().to_owned(), error.clone())).collect();
    let rows = Table(trend.rows().clone().into_table());
    let series = Table(trend.series().into_table());
    Ok((rows, series, skipped, trend.warnings().to_vec(), trend.notes().to_vec()))
}
