//! The HTML page. Rust gathers its data; the files under `web/` show it.

mod columns;
mod document;
mod frame;
mod per_event;

use rgp_analyze::{Capture, Error};
use serde_json::json;

/// A page that shows a capture: its summary, findings, time line and tables. It is one file, and works offline.
pub fn page(capture: &Capture) -> Result<String, Error> {
    Ok(document::html(&json!({ "frames": [frame::describe(capture)?] })))
}
