//! The native part of `rgpy`. It converts arguments, releases the GIL and maps errors; `python/rgpy` does the rest.

mod batch;
mod budget;
mod capture;
mod compare;
mod error;
mod profile;
mod store;
mod table;
mod work;

use std::ffi::OsString;
use std::io::Write;

use pyo3::prelude::*;

/// Runs the `rgp` command, and gives its exit status.
#[pyfunction]
fn run(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = rgp_cli::run(args);
        // Rust flushes stdout when its own `main` returns, which never happens here.
        std::io::stdout().flush().ok();
        status
    })
}

/// A duration as the command prints it, such as `1.25 ms`.
#[pyfunction]
fn duration(ns: i64) -> String {
    rgp_analyze::units::duration(ns)
}

/// A time such as `1.5ms`, in nanoseconds.
#[pyfunction]
fn nanoseconds(text: &str) -> PyResult<i64> {
    rgp_analyze::units::parse_duration(text).map_err(error::exception)
}

/// A kernel's name without its namespaces, template arguments and parameters.
#[pyfunction]
fn short_name(name: &str) -> String {
    rgp_analyze::format::code::short_name(name)
}

/// Each text as CSV holds it, with an apostrophe wherever a spreadsheet would begin a formula.
#[pyfunction]
fn without_formulas(texts: Vec<String>) -> Vec<String> {
    texts.iter().map(|text| rgp_analyze::without_formulas(text).into_owned()).collect()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::batch::{captures_in, in_order, read};
    #[pymodule_export]
    use super::budget::{check, write_budget};
    #[pymodule_export]
    use super::capture::PyCapture;
    #[pymodule_export]
    use super::compare::{NativeComparison, NativeShaderComparison, NativeTrend};
    #[pymodule_export]
    use super::store::{NativeHold, NativeRun, ingest, is_store, read_store, require_complete_store, runs};
    #[pymodule_export]
    use super::table::{Export, NativeTable, tables};
    #[pymodule_export]
    use super::{duration, nanoseconds, run, short_name, without_formulas};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
