//! Counts what was lost, assumed or found wrong.

use std::collections::BTreeMap;

use rgp_format::container::Problem;

use crate::named_enum::named_enum;

named_enum! {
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

/// One kind of problem, on one engine or in the whole capture.
#[derive(Clone, Debug)]
pub(crate) struct DiagnosticCount {
    pub(crate) severity: Severity,
    pub(crate) code: &'static str,
    pub(crate) engine: Option<u32>,
    pub(crate) count: u64,
    pub(crate) message: String,
}

/// One entry for each kind of problem and engine. Reporting it again adds to its count and keeps the first message.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnostics(BTreeMap<(&'static str, Option<u32>), DiagnosticCount>);

impl Diagnostics {
    /// Worth knowing; the numbers hold. A `count` of 0 reports nothing, here and below.
    pub(crate) fn info(&mut self, code: &'static str, engine: Option<u32>, count: u64, message: impl Into<String>) {
        self.add(Severity::Info, code, engine, count, message);
    }

    /// Some numbers are approximate or suspect.
    pub(crate) fn warning(&mut self, code: &'static str, engine: Option<u32>, count: u64, message: impl Into<String>) {
        self.add(Severity::Warning, code, engine, count, message);
    }

    /// Work is missing, so the capture is incomplete.
    pub(crate) fn error(&mut self, code: &'static str, engine: Option<u32>, count: u64, message: impl Into<String>) {
        self.add(Severity::Error, code, engine, count, message);
    }

    pub(crate) fn problem(&mut self, problem: &Problem) {
        let severity = match problem.code {
            _ if problem.loses_work => Severity::Error,
            // Profilers list code objects that were loaded but never ran, and do not save them.
            "unpaired_load" => Severity::Info,
            _ => Severity::Warning,
        };
        self.add(severity, problem.code, problem.engine, 1, &problem.message);
    }

    fn add(
        &mut self,
        severity: Severity,
        code: &'static str,
        engine: Option<u32>,
        count: u64,
        message: impl Into<String>,
    ) {
        if count > 0 {
            let new = || DiagnosticCount { severity, code, engine, count: 0, message: message.into() };
            let entry = self.0.entry((code, engine)).or_insert_with(new);
            (entry.count, entry.severity) = (entry.count + count, entry.severity.max(severity));
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.0.values().all(|diagnostic| diagnostic.severity < Severity::Error)
    }

    /// The gravest first.
    pub(crate) fn rows(&self) -> Vec<DiagnosticCount> {
        let mut rows: Vec<_> = self.0.values().cloned().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.severity));
        rows
    }
}
