//! One run of a workload.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::capture::Capture;
use crate::columns::{Hash, Table};
use crate::error::{Error, ErrorKind};
use crate::store::run_files::open_run;
use crate::store::snapshot::Snapshot;
use crate::store::stored_run::StoredRun;
use crate::store::stored_tables::TABLES;
use crate::store::tags::Tags;

/// One run of a workload: a capture, or a folder with a file for each submission. Nothing is read until [`load`](Self::load).
#[derive(Clone, Debug)]
pub struct Run {
    name: String,
    tags: Tags,
    origin: RunOrigin,
}

#[derive(Clone, Debug)]
enum RunOrigin {
    Path(PathBuf),
    Memory(Box<Snapshot>),
    Store(Arc<StoredRun>),
}

impl Run {
    /// The run that is this capture, or all captures in this folder.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.to_string_lossy().into_owned(), tags: Tags::new(), origin: RunOrigin::Path(path) }
    }

    /// The run that is an open capture. Its tables are made at once.
    pub fn of(capture: &Capture) -> Result<Self, Error> {
        Snapshot::of(capture).map(Self::from)
    }

    /// Like [`of`](Self::of), with only the `wanted` tables.
    pub(crate) fn with_only(capture: &Capture, wanted: &[&str]) -> Result<Self, Error> {
        Snapshot::with_only(capture, wanted).map(Self::from)
    }

    /// Gives it these tags in place of its own. They can tell benchmarks and builds apart, and are stored with it.
    pub fn with_tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    pub(super) fn stored(stored: StoredRun) -> Self {
        Self { name: stored.name().into(), tags: stored.tags().clone(), origin: RunOrigin::Store(Arc::new(stored)) }
    }

    pub(super) fn in_store(&self) -> Option<&StoredRun> {
        if let RunOrigin::Store(stored) = &self.origin { Some(stored) } else { None }
    }

    /// Its file or folder, from which [`at`](Self::at) makes it again, as in another process. `None` if it comes from
    /// a store or an open capture.
    pub fn path(&self) -> Option<&Path> {
        if let RunOrigin::Path(path) = &self.origin { Some(path) } else { None }
    }

    /// The path of its file or folder, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The tags that it was ingested with, or was given.
    pub fn tags(&self) -> &Tags {
        &self.tags
    }

    /// When it was taken, as its first file states it: `2026-03-01 02:30:00`.
    pub(crate) fn capture_date(&self) -> Result<String, Error> {
        let date = match &self.origin {
            RunOrigin::Memory(snapshot) => snapshot.origin.date.clone(),
            RunOrigin::Store(stored) => stored.capture_date().map(String::from),
            RunOrigin::Path(path) => open_run(path)?.profile()?.date.map(|date| date.to_string()),
        };
        let message = "it states no date, or rgp 0.1.0 stored it without; order the runs by a tag, or as given";
        date.ok_or_else(|| Error::new(ErrorKind::Usage, &self.name, message))
    }

    /// What its store has of one shader in `code` or `instructions`. `None` outside a store, or if that lacks the rows.
    pub fn stored_shader_rows(&self, table: &str, code_hash: Hash) -> Result<Option<Table>, Error> {
        match &self.origin {
            RunOrigin::Store(stored) => stored.shader_rows(table, code_hash),
            RunOrigin::Path(_) | RunOrigin::Memory(_) => Ok(None),
        }
    }

    /// Opens its files as one capture. `None` if they are not at hand: it was read from bytes, or it is in a store and
    /// they are gone or changed.
    pub fn open(&self) -> Result<Option<Capture>, Error> {
        match &self.origin {
            RunOrigin::Path(path) => open_run(path).map(Some),
            RunOrigin::Memory(snapshot) => snapshot.open(),
            RunOrigin::Store(stored) => {
                let paths: Option<Vec<_>> = stored.captures.iter().map(|capture| capture.unchanged_path()).collect();
                match paths.as_deref() {
                    None => Ok(None),
                    Some([path]) => open_run(path).map(Some),
                    Some(paths) => Capture::join(&self.name, paths).map(Some),
                }
            }
        }
    }

    /// Its tables. That is one snapshot, except for a run of several files that release 0.1.0 stored, which has one for
    /// each.
    pub fn load(&self) -> Result<Vec<Snapshot>, Error> {
        self.load_only(TABLES)
    }

    /// Like [`load`](Self::load), but free to leave out tables that are not `wanted`.
    pub(crate) fn load_only(&self, wanted: &[&str]) -> Result<Vec<Snapshot>, Error> {
        self.load_narrowed(wanted, |table| table)
    }

    /// The same, and free to keep only the columns that `narrow` leaves of a table.
    pub(crate) fn load_narrowed(&self, wanted: &[&str], narrow: fn(Table) -> Table) -> Result<Vec<Snapshot>, Error> {
        match &self.origin {
            RunOrigin::Memory(snapshot) => Ok(vec![Snapshot::clone(snapshot)]),
            RunOrigin::Store(stored) => stored.load(wanted),
            RunOrigin::Path(path) => Ok(vec![Snapshot::narrowed(&open_run(path)?, wanted, narrow)?]),
        }
    }
}

impl From<Snapshot> for Run {
    fn from(snapshot: Snapshot) -> Self {
        Self { name: snapshot.name().into(), tags: Tags::new(), origin: RunOrigin::Memory(Box::new(snapshot)) }
    }
}
