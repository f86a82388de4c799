//! Runs, and finding them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rgp_format::container::Source;

use crate::batch;
use crate::capture::Capture;
use crate::error::{Error, ErrorKind};
use crate::source::{listing, run_folder};
use crate::store::reader::{StoredRun, stored_runs};
use crate::store::selector::Selector;
use crate::store::snapshot::{Snapshot, TABLES};
use crate::store::tags::Tags;

/// One run of a workload: one capture, or one for each of its submissions. Nothing is read until [`load`](Self::load).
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

/// The runs that a path stands for, never none.
///
/// - A capture, a folder that rocprofv3 wrote, or one `run-N` folder of `rgp capture` is one run.
/// - In any other folder each entry is a run: a file, or a subfolder whose files are the submissions of one run.
///   Numbers in their names are in order.
/// - A store gives its runs in the order in which they were ingested. `STORE#commit=abc,machine=rig*` gives those with
///   these tags.
pub fn runs(path: impl AsRef<Path>) -> Result<Vec<Run>, Error> {
    let path = path.as_ref();
    if let Some(selector) = Selector::parse(path) {
        return Ok(stored_runs(&selector)?.into_iter().map(Run::stored).collect());
    }
    if !listing::is_folder_of_captures(path) {
        return Ok(runs_of_entry(path.into()));
    }
    let mut entries = listing::entries(path)?;
    if is_one_run(path, &entries) {
        return Ok(vec![Run::at(path)]);
    }
    let is_empty = |entry: &Path| listing::captures_in(entry).is_err_and(|error| error.kind() == ErrorKind::NotFound);
    entries.retain(|entry| !is_empty(entry));
    if entries.is_empty() {
        return Err(listing::no_captures(path));
    }
    Ok(entries.into_iter().flat_map(runs_of_entry).collect())
}

/// One run, except that a profiler's folder has one for each GPU.
fn runs_of_entry(path: PathBuf) -> Vec<Run> {
    Source::profiler_captures(&path).unwrap_or(vec![path]).into_iter().map(Run::at).collect()
}

/// Whether `rgp capture` wrote this folder for one run.
fn is_one_run(folder: &Path, entries: &[PathBuf]) -> bool {
    let is_numbered = |path: &Path, prefix: &str| {
        let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(prefix));
        rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    run_folder::is_marked(folder)
        || folder.canonicalize().is_ok_and(|folder| is_numbered(&folder, "run-"))
            && entries.iter().all(|entry| is_numbered(entry, "capture-"))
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

    fn stored(stored: StoredRun) -> Self {
        Self { name: stored.name().into(), tags: stored.tags().clone(), origin: RunOrigin::Store(Arc::new(stored)) }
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

    /// The tags that it was ingested with; none outside a store.
    pub fn tags(&self) -> &Tags {
        &self.tags
    }

    /// The tables of each of its captures, in order, and at least one. All captures of a folder that holds
    /// `INCOMPLETE.txt` are incomplete.
    pub fn load(&self) -> Result<Vec<Snapshot>, Error> {
        self.load_only(TABLES)
    }

    /// Like [`load`](Self::load), but free to leave out tables that are not `wanted`.
    pub(crate) fn load_only(&self, wanted: &[&str]) -> Result<Vec<Snapshot>, Error> {
        match &self.origin {
            RunOrigin::Memory(snapshot) => Ok(vec![Snapshot::clone(snapshot)]),
            RunOrigin::Store(stored) => stored.load(wanted),
            RunOrigin::Path(path) => {
                let (files, loss) = files_of(path)?;
                let load =
                    |file: &PathBuf| Snapshot::with_only(&Capture::open(file)?, wanted)?.having_lost(loss.as_deref());
                batch::map(&files, load).into_iter().collect()
            }
        }
    }
}

impl From<Snapshot> for Run {
    fn from(snapshot: Snapshot) -> Self {
        Self { name: snapshot.name().into(), tags: Tags::new(), origin: RunOrigin::Memory(Box::new(snapshot)) }
    }
}

/// The captures of the run at `path`, and what it is known to have lost.
pub(super) fn files_of(path: &Path) -> Result<(Vec<PathBuf>, Option<String>), Error> {
    // A profiler's folder with several GPUs is no run of submissions. Opening it says how to name one GPU.
    let files = if listing::is_folder_of_captures(path) { listing::captures_in(path)? } else { vec![path.into()] };
    let loss = files.iter().find_map(|file| run_folder::loss_around(file));
    Ok((files, loss.or_else(|| run_folder::loss_in(path))))
}
