//! The HTML page. Rust gathers its data; the files under `web/` show it.

mod columns;
mod comparison;
mod document;
mod frame;
mod per_event;

use rgp_analyze::compare::Comparison;
use rgp_analyze::{Capture, Error};
use serde_json::json;

/// A page that shows a capture: its summary, findings, time line and tables. It is one file, and works offline.
pub fn page(capture: &Capture) -> Result<String, Error> {
    let mut page = json!({ "frames": [null] });
    page["frames"][0] = frame::describe(capture, frame::A_PAGE)?;
    Ok(document::html(&page))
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
    Ok(document::html(&comparison::describe(comparison)?))
}
