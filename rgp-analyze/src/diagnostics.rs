//! Counts what was lost, assumed or found wrong.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rgp_format::container::Problem;
use rgp_format::diagnostic::{DiagnosticCode, Severity};

/// One kind of problem, on one engine or in the whole capture.
#[derive(Clone, Debug)]
pub(crate) struct DiagnosticCount {
    pub(crate) severity: Severity,
    pub(crate) code: DiagnosticCode,
    pub(crate) engine: Option<u32>,
    pub(crate) count: u64,
    pub(crate) message: String,
}

/// One entry for each kind of problem and engine. Reporting it again adds to its count and keeps the first message.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnostics(BTreeMap<(&'static str, Option<u32>), DiagnosticCount>);

impl Diagnostics {
    /// A `count` of 0 reports nothing.
    pub(crate) fn add(&mut self, code: DiagnosticCode, engine: Option<u32>, count: u64, message: impl Into<String>) {
        if count > 0 {
            self.merge(DiagnosticCount { severity: code.severity(), code, engine, count, message: message.into() });
        }
    }

    pub(crate) fn problem(&mut self, problem: &Problem) {
        self.merge(DiagnosticCount {
            severity: problem.severity(),
            code: problem.code,
            engine: problem.engine,
            count: 1,
            message: problem.message.clone(),
        });
    }

    pub(crate) fn merge(&mut self, more: DiagnosticCount) {
        match self.0.entry((more.code.name(), more.engine)) {
            Entry::Vacant(entry) => {
                entry.insert(more);
            }
            Entry::Occupied(mut entry) => {
                let known = entry.get_mut();
                known.count += more.count;
                known.severity = known.severity.max(more.severity);
            }
        }
    }

    /// Adds those of one of a run's files. A message then says which file it is about.
    pub(crate) fn add_of_file(&mut self, file: &str, own: &Self) {
        for one in own.0.values() {
            self.merge(DiagnosticCount { message: format!("First in {file}: {}", one.message), ..*one });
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
