//! The kinds of page.

use rgp_analyze::compare::{Comparison, SuiteComparison};
use rgp_analyze::{Capture, Error};

use super::columns::PageEncoder;
use super::detail_limits::DetailLimits;
use super::{comparison, document, frame, suite};
use crate::event_limit::require_few_enough_events;
use crate::source::end_of_path;

/// How a page differs from the usual one.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PageOptions {
    redact: bool,
}

impl PageOptions {
    /// Whether to leave out file names, tags, labels, kernel names, hashes, source and code, and the sentences that
    /// could hold them. Names become `label 1`, `name 2` and so on. Times, counts and the GPU's name stay.
    pub fn redact(self, redact: bool) -> Self {
        Self { redact }
    }
}

/// A page that shows a capture: its summary, findings, time line, kernels and tables. It is one file, and works offline.
///
/// Fails with [`ErrorKind::Limit`](rgp_analyze::ErrorKind::Limit) if the capture has more than 500,000 events.
pub fn page(capture: &Capture) -> Result<String, Error> {
    page_with(capture, PageOptions::default())
}

/// Like [`page`], with options.
pub fn page_with(capture: &Capture, options: PageOptions) -> Result<String, Error> {
    require_few_enough_events(capture, "a page")?;
    let mut frame = frame::describe(capture, DetailLimits::PAGE, &mut PageEncoder::new(options.redact))?;
    frame["name"] = if options.redact { "Redacted capture" } else { end_of_path(capture.name(), 1) }.into();
    Ok(document::html("capture", frame))
}

/// A page that shows a comparison: the changes ranked, with their intervals and causes, and the median run of each
/// side on one time line.
///
/// It reads those two runs again. One whose file is gone, or that was only ever in memory, is drawn without occupancy,
/// counters and instructions.
///
/// ```
/// use rgp_analyze::compare::{Options, compare};
/// use rgp_analyze::store::runs;
///
/// let (base, new) = (runs("../testdata/runs/before")?, runs("../testdata/runs/after")?);
/// let html = rgp_report::comparison_page(&compare(&base, &new, &Options::default())?)?;
/// assert!(html.starts_with("<!doctype html>"));
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub fn comparison_page(comparison: &Comparison) -> Result<String, Error> {
    comparison_page_with(comparison, PageOptions::default())
}

/// Like [`comparison_page`], with options.
pub fn comparison_page_with(comparison: &Comparison, options: PageOptions) -> Result<String, Error> {
    let described = comparison::describe(comparison, Some(DetailLimits::PAGE), &mut PageEncoder::new(options.redact))?;
    Ok(document::html("comparison", described))
}

/// A page with an overview of a suite's benchmarks, each of which opens as in [`comparison_page`]. If all the runs are
/// of one benchmark, it is that page.
pub fn suite_page(suite: &SuiteComparison, options: PageOptions) -> Result<String, Error> {
    match suite.only() {
        Some(comparison) => comparison_page_with(comparison, options),
        None => Ok(document::html("suite", suite::describe(suite, &mut PageEncoder::new(options.redact))?)),
    }
}
