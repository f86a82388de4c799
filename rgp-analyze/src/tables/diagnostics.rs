use std::sync::Arc;

use crate::table::{table, words};
use crate::{Capture, Error, Query, Table};

words! {
    /// How grave a diagnostic is. Graver ones compare greater.
    Severity {
        /// Worth knowing; the numbers hold.
        Info = "info",
        /// Some numbers are approximate or suspect.
        Warning = "warning",
        /// Work is missing, so the capture is incomplete.
        Error = "error",
    }
}

table! {
    /// What was lost, assumed or found wrong, by kind and engine. The gravest come first.
    Diagnostic in "diagnostics" {
        /// `error`: work is missing. `warning`: some numbers are approximate or suspect. `info`: the numbers hold.
        severity: Severity,
        /// A stable name for the kind of problem, such as `lost_packets`.
        code: Arc<str>,
        /// The shader engine; null if it concerns the whole capture.
        engine: Option<u32>,
        /// How often it occurred, or how many waves it concerns.
        count: u64,
        /// What happened, and what to do.
        message: String,
    }
}

pub(super) fn build(capture: &Capture, query: &Query) -> Result<Table, Error> {
    let mut diagnostics = capture.analysis()?.diagnostics.clone();
    crate::counters::diagnose(capture, &mut diagnostics)?;
    crate::instructions::diagnose(capture, &mut diagnostics)?;
    let table = Table::from_rows(diagnostics.rows()).empty_because(|| "nothing was lost, and every check held".into());
    Ok(if query.is_filtered() {
        table.with_note("diagnostics concern the whole capture, so the filters keep them all")
    } else {
        table
    })
}
