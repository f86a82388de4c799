//! Comparisons and trends.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use rgp_analyze::compare::{self, HistoryOrder, Options, SuiteComparison};
use rgp_analyze::{Error, Monitor, units};

use crate::error::{PythonFailure, exception, failure};
use crate::store::{NativeRun, unwrap};
use crate::table::NativeTable;
use crate::work;

/// What counts as a change, as the command takes it.
#[derive(FromPyObject)]
pub(crate) struct ChangeCriteria {
    threshold: Option<String>,
    min_ns: Option<String>,
    by: Vec<String>,
    by_size: bool,
}

fn judge<T: Send>(
    py: Python<'_>,
    criteria: ChangeCriteria,
    job: impl FnOnce(Options) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let monitor = Arc::<Monitor>::default();
    let mut options = Options::default().monitor(monitor.clone()).by_tags(criteria.by).by_size(criteria.by_size);
    if let Some(threshold) = criteria.threshold {
        options = options.threshold(Options::parse_threshold(&threshold).map_err(exception)?);
    }
    if let Some(min_ns) = criteria.min_ns {
        options = options.min_ns(units::parse_duration(&min_ns).map_err(exception)?);
    }
    work::watched(py, || job(options), |_| Ok(()), || monitor.interrupt())?.map_err(exception)
}

#[pyclass(frozen, name = "Comparison", module = "rgpy._native")]
pub(crate) struct NativeComparison(SuiteComparison);

#[pymethods]
impl NativeComparison {
    #[new]
    fn new(py: Python<'_>, base: Vec<NativeRun>, new: Vec<NativeRun>, criteria: ChangeCriteria) -> PyResult<Self> {
        judge(py, criteria, |options| compare::compare_suites(&unwrap(base), &unwrap(new), &options)).map(Self)
    }

    fn rows(&self) -> NativeTable {
        NativeTable(self.0.rows())
    }

    fn parts(&self) -> NativeTable {
        NativeTable(self.0.table(|comparison| comparison.parts().clone().into_table()))
    }

    fn shader(&self, py: Python<'_>, pattern: &str, benchmark: Option<&str>) -> PyResult<NativeShaderComparison> {
        py.detach(|| self.0.benchmark(benchmark)?.comparison.shader(pattern))
            .map(NativeShaderComparison)
            .map_err(exception)
    }

    fn counters(&self) -> NativeTable {
        NativeTable(self.0.table(|comparison| comparison.counters().clone().into_table()))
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

    fn lacks_benchmark(&self) -> bool {
        self.0.lacks_benchmark()
    }

    fn headline(&self) -> String {
        self.0.headline()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes()
    }

    fn markdown(&self) -> String {
        rgp_report::suite_markdown(&self.0)
    }

    fn page(&self, py: Python<'_>, benchmark: Option<&str>, redact: bool) -> PyResult<String> {
        let options = rgp_report::PageOptions::default().redact(redact);
        let page = || match benchmark {
            Some(_) => rgp_report::comparison_page_with(&self.0.benchmark(benchmark)?.comparison, options),
            None => rgp_report::suite_page(&self.0, options),
        };
        py.detach(page).map_err(exception)
    }
}

#[pyclass(frozen, name = "ShaderComparison", module = "rgpy._native")]
pub(crate) struct NativeShaderComparison(compare::ShaderComparison);

#[pymethods]
impl NativeShaderComparison {
    fn title(&self) -> String {
        self.0.title()
    }

    fn tally(&self) -> NativeTable {
        NativeTable(self.0.tally.clone().into_table())
    }

    fn listings(&self) -> NativeTable {
        NativeTable(self.0.listings.clone().into_table())
    }

    fn notes(&self) -> &[String] {
        &self.0.notes
    }

    fn markdown(&self) -> String {
        rgp_report::shader_markdown(&self.0)
    }
}

#[pyclass(frozen, name = "Trend", module = "rgpy._native")]
pub(crate) struct NativeTrend(compare::Trend);

#[pymethods]
impl NativeTrend {
    #[new]
    fn new(
        py: Python<'_>,
        history: Vec<NativeRun>,
        criteria: ChangeCriteria,
        order: Option<&str>,
        repository: Option<PathBuf>,
    ) -> PyResult<Self> {
        let order = HistoryOrder::parse(order, repository.as_deref()).map_err(exception)?;
        judge(py, criteria, |options| compare::trend(&unwrap(history), &options.order(order))).map(Self)
    }

    fn rows(&self) -> NativeTable {
        NativeTable(self.0.rows().clone().into_table())
    }

    fn series(&self) -> NativeTable {
        NativeTable(self.0.series().into_table())
    }

    fn skipped(&self, py: Python<'_>) -> Vec<PythonFailure> {
        self.0.skipped().iter().map(|error| failure(py, error.subject().to_owned(), error.clone())).collect()
    }

    fn headline(&self) -> String {
        self.0.headline()
    }

    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    fn notes(&self) -> &[String] {
        self.0.notes()
    }

    fn markdown(&self) -> String {
        rgp_report::trend_markdown(&self.0)
    }
}
