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

mod budget;
mod counters;
mod event_limit;
mod folded;
mod junit;
mod markdown;
mod occupancy;
mod page;
mod perfetto;
mod plain_text;
mod source;
mod stacked;
mod times;
mod titles;

pub use crate::budget::{budget_markdown, write_budget_junit};
pub use crate::folded::folded_stacks;
pub use crate::junit::write_suite_junit;
pub use crate::markdown::{comparison_markdown, shader_markdown, suite_markdown, trend_markdown};
pub use crate::page::pages::{PageOptions, comparison_page, comparison_page_with, page, page_with, suite_page};
pub use crate::perfetto::{PerfettoError, PerfettoOptions, write_perfetto};
pub use crate::plain_text::printable;
