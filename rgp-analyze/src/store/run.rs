//! Runs, and finding them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::batch;
use crate::capture::Capture;
use crate::error::{Error, ErrorKind};
use crate::store::reader::{StoredRun, stored_runs};
use crate::store::selector::Selector;
use crate::store::snapshot::{Snapshot, TABLES};
use crate::store::tags::Tags;

/// What `rgp capture` leaves in the folder of a run that lost captures. Its text says which.
const INCOMPLETE_MARKER: &str = "INCOMPLETE.txt";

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
    if !batch::is_folder_of_captures(path) {
        return Ok(vec![Run::at(path)]);
    }
    let mut entries = batch::entries(path)?;
    if is_one_run(path, &entries) {
        return Ok(vec![Run::at(path)]);
    }
    let is_empty = |entry: &Path| batch::captures_in(entry).is_err_and(|error| error.kind() == ErrorKind::NotFound);
    entries.retain(|entry| !is_empty(entry) || entry.join(INCOMPLETE_MARKER).exists());
    if entries.is_empty() {
        return Err(batch::no_captures(path));
    }
    Ok(entries.into_iter().map(Run::at).collect())
}

/// Whether `rgp capture` wrote this folder for one run.
fn is_one_run(folder: &Path, entries: &[PathBuf]) -> bool {
    let is_numbered = |path: &Path, prefix: &str| {
        let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(prefix));
        rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    folder.join(INCOMPLETE_MARKER).exists()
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
    let loss_in = |folder: &Path| {
        let marker = folder.join(INCOMPLETE_MARKER);
        marker.is_file().then(|| {
            let account = std::fs::read(&marker).unwrap_or_default();
            let first_line = String::from_utf8_lossy(&account).lines().next().unwrap_or_default().to_owned();
            format!("{first_line} Take the run again; see {}.", marker.display()).trim_start().to_owned()
        })
    };
    match (batch::captures_in(path), loss_in(path)) {
        (Err(_), Some(loss)) => {
            Err(Error::new(ErrorKind::Incomplete, &path.to_string_lossy(), format!("the run has no captures. {loss}")))
        }
        (files, loss) => {
            let files = files?;
            let mut subfolders: Vec<_> = files.iter().filter_map(|file| file.parent()).collect();
            subfolders.dedup();
            let loss = loss.or_else(|| subfolders.into_iter().filter(|sub| sub.starts_with(path)).find_map(loss_in));
            Ok((files, loss))
        }
    }
}
