//! The small tables of one capture.

use std::path::{Path, PathBuf};

use rgp_format::diagnostic::{DiagnosticCode, Severity};

use crate::capture::Capture;
use crate::columns::{Row, Rows, Table};
use crate::error::{Error, ErrorKind};
use crate::store::run_files::open_run;
use crate::store::stored_tables::{STORED_TABLES, TABLES};
use crate::store::version::AnalysisVersion;
use crate::tables::{Diagnostic, Dispatch, LedgerEntry, Mix, PipeUse, Summary};

/// Where a snapshot comes from.
#[derive(Clone, Debug)]
pub(super) struct SnapshotOrigin {
    pub(super) name: String,
    pub(super) path: Option<PathBuf>,
    pub(super) version: AnalysisVersion,
    /// As the capture states it, such as `2026-03-01 02:30:00`.
    pub(super) date: Option<String>,
}

/// The small tables of one capture, which are all that comparing and checking need. Cloning it copies no rows.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(super) origin: SnapshotOrigin,
    summary: Summary,
    tables: Vec<(&'static str, Table)>,
}

impl Snapshot {
    /// Makes all [`TABLES`] of a capture.
    pub fn of(capture: &Capture) -> Result<Self, Error> {
        Self::with_only(capture, TABLES)
    }

    /// Makes `summary` and the `wanted` tables. Unless `diagnostics` is one, it has only the capture's warnings.
    pub(super) fn with_only(capture: &Capture, wanted: &[&str]) -> Result<Self, Error> {
        Self::narrowed(capture, wanted, |table| table)
    }

    /// The same, with each table passed through `narrow` before the next is made.
    pub(super) fn narrowed(capture: &Capture, wanted: &[&str], narrow: fn(Table) -> Table) -> Result<Self, Error> {
        let mut made = Vec::new();
        if !wanted.contains(&Diagnostic::TABLE) {
            made.push((Diagnostic::TABLE, Table::from_rows(capture.warnings()?)));
        }
        if wanted.contains(&Mix::TABLE) && wanted.contains(&PipeUse::TABLE) {
            capture.time_for_all_tables()?;
        }
        // The widest table, the ledger and instruction timing take the most memory, so they come while little else is held.
        let mut tables: Vec<_> = STORED_TABLES[..TABLES.len()].iter().collect();
        tables.sort_by_key(|table| {
            (table.name != Dispatch::TABLE, table.name != LedgerEntry::TABLE, !table.needs_instructions)
        });
        for table in tables {
            if table.name == Summary::TABLE || wanted.contains(&table.name) {
                made.push((table.name, narrow(table.make(capture)?)));
            }
        }
        let path = Some(PathBuf::from(capture.name())).filter(|path| path.is_file() || path.is_dir());
        let date = capture.profile()?.date.map(|date| date.to_string());
        Self::new(SnapshotOrigin { name: capture.name().into(), path, version: AnalysisVersion::current(), date }, made)
    }

    pub(super) fn new(origin: SnapshotOrigin, tables: Vec<(&'static str, Table)>) -> Result<Self, Error> {
        let summary = tables.iter().find(|(name, _)| *name == Summary::TABLE).map(|(_, table)| table.clone().rows());
        let summary = summary.transpose()?.and_then(|rows| rows.first());
        let summary = summary.ok_or_else(|| Error::new(ErrorKind::Damaged, &origin.name, "it has no summary"))?;
        Ok(Self { origin, summary, tables })
    }

    /// Marks it as incomplete if the run around it lost work.
    pub(super) fn having_lost(mut self, loss: Option<&str>) -> Result<Self, Error> {
        let Some(message) = loss else { return Ok(self) };
        if self.rows::<Diagnostic>()?.iter().any(|row| &*row.code == DiagnosticCode::IncompleteRun.name()) {
            return Ok(self);
        }
        let severity = Severity::Error;
        let code = "incomplete_run".into();
        let loss = Diagnostic { severity, code, engine: None, count: 1, message: message.into() };
        let mut diagnostics = self.rows::<Diagnostic>()?.to_vec();
        diagnostics.insert(0, loss);
        self.summary.complete = false;
        for (name, table) in &mut self.tables {
            match *name {
                Summary::TABLE => *table = Table::from_rows([self.summary.clone()]),
                Diagnostic::TABLE => *table = Table::from_rows(diagnostics.drain(..)),
                _ => {}
            }
        }
        Ok(self)
    }

    /// The path that the capture was opened by, or the name that it was given.
    pub fn name(&self) -> &str {
        &self.origin.name
    }

    /// Where the capture itself is, if it is still there and unchanged.
    pub fn path(&self) -> Option<&Path> {
        self.origin.path.as_deref()
    }

    /// Opens the capture at [`path`](Self::path), if there is one.
    pub fn open(&self) -> Result<Option<Capture>, Error> {
        self.path().map(open_run).transpose()
    }

    /// The version of rgp that made its tables.
    pub fn version(&self) -> &AnalysisVersion {
        &self.origin.version
    }

    /// The one row of `summary`.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// One of [`TABLES`]; `None` if the store that it came from lacks it.
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|(own, _)| *own == name).map(|(_, table)| table)
    }

    /// The table of `R`, such as [`Dispatch`](crate::tables::Dispatch). One that it lacks has no rows.
    pub fn rows<R: Row>(&self) -> Result<Rows<R>, Error> {
        let table = self.table(R::TABLE).cloned().unwrap_or_else(|| Table::from_rows::<R>([]));
        table.rows().map_err(|error| Error::new(ErrorKind::Damaged, &self.origin.name, error.message()))
    }

    /// Fails with [`ErrorKind::Incomplete`] if work is missing from the capture, or from the run that it is part of.
    pub fn require_complete(&self) -> Result<(), Error> {
        if self.summary.complete {
            return Ok(());
        }
        let cause = self.rows::<Diagnostic>()?.first().map(|gravest| gravest.message).unwrap_or_default();
        Err(Error::new(ErrorKind::Incomplete, &self.origin.name, format!("the capture is incomplete. {cause}")))
    }
}
