//! HTML reports, Perfetto traces and flame graphs of AMD GPU thread traces.
//!
//! ```
//! let capture = rgp_analyze::Capture::open("../testdata/demo.rgp")?;
//!
//! let html = rgp_report::page(&capture)?;
//! assert!(html.starts_with("<!doctype html>"));
//!
//! let mut trace = Vec::new();
//! rgp_report::write_perfetto(&capture, rgp_report::PerfettoOptions::default(), &mut trace)?;
//!
//! let stacks = rgp_report::folded_stacks(&capture)?;
//! assert!(stacks.contains("Lighting;deferred_lighting "));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod counters;
mod folded;
mod occupancy;
mod page;
mod perfetto;
mod titles;

use rgp_analyze::tables::Summary;
use rgp_analyze::{Capture, Error};

pub use crate::folded::folded_stacks;
pub use crate::page::page;
pub use crate::perfetto::{PerfettoError, PerfettoOptions, write_perfetto};

fn summary(capture: &Capture) -> Result<Summary, Error> {
    Ok(capture.summary()?.first().expect("a summary has one row"))
}

/// A capture's name without its folders, which are nothing to the colleague who is sent a page or a trace.
fn short_name(capture: &Capture) -> &str {
    std::path::Path::new(capture.name()).file_name().and_then(|name| name.to_str()).unwrap_or(capture.name())
}
