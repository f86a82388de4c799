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
use std::path::PathBuf;
use std::time::Instant;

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

/// For `benches/python.py`: the seconds that a Rust program takes for the table `waves`, from opening the file or
/// once it is `decoded`.
#[pyfunction]
fn time_waves(path: PathBuf, decoded: bool) -> PyResult<f64> {
    let mut start = Instant::now();
    let capture = rgp_analyze::Capture::open(path).map_err(error::exception)?;
    if decoded {
        capture.is_complete().map_err(error::exception)?;
        start = Instant::now();
    }
    let _waves = std::hint::black_box(capture.waves().map_err(error::exception)?);
    Ok(start.elapsed().as_secs_f64())
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::batch::{captures_in, in_order, read};
    #[pymodule_export]
    use super::budget::{check, write_budget};
    #[pymodule_export]
    use super::capture::Capture;
    #[pymodule_export]
    use super::compare::{Comparison, trend};
    #[pymodule_export]
    use super::store::{Run, ingest, is_store, read_store, runs};
    #[pymodule_export]
    use super::table::{Export, Table, tables};
    #[pymodule_export]
    use super::{duration, nanoseconds, run, time_waves};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
