//! Notices the captures that any tool finishes in a folder.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::CaptureError;
use crate::file_state::FileState;

/// Subfolders deeper than this are not watched.
const MAX_DEPTH: usize = 8;
/// How long a file must stay unchanged to count as finished.
const WAIT_WHOLE: Duration = Duration::from_millis(300);
const WAIT_NO_VISIBLE_END: Duration = Duration::from_secs(2);
const WAIT_TRUNCATED: Duration = Duration::from_secs(10);

/// Notices the captures that any tool finishes in a folder or its subfolders.
///
/// It goes by content and skips hidden files and folders. A file is finished when no process that can be seen has
/// it open for writing (known on Linux only) and it has not changed for 0.3 s. That wait is 2 s for a kind of file
/// that shows no end, and 10 s for a capture that stops short. A file that changes again is reported again.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let mut watcher = rgp_capture::Watcher::new(&folder)?;
/// for capture in watcher.poll()? {
///     println!("{}", capture.display());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Watcher {
    folder: PathBuf,
    files: BTreeMap<PathBuf, WatchedFile>,
}

#[derive(Debug)]
struct WatchedFile {
    stamp: WatchStamp,
    unchanged_since: Instant,
    status: WatchStatus,
}

#[derive(Debug, PartialEq, Eq)]
struct WatchStamp {
    len: u64,
    modified: Option<SystemTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum WatchStatus {
    /// It is not read while it keeps changing.
    Unread,
    /// It is a capture, and finished when it has not changed for this long.
    Waiting(Duration),
    /// It was reported, or is no capture.
    Done,
}

impl Watcher {
    /// Starts to watch a folder. The captures that are already in it will be reported too.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self, CaptureError> {
        let mut watcher = Self { folder: folder.as_ref().to_owned(), files: BTreeMap::new() };
        watcher.scan(Instant::now())?;
        Ok(watcher)
    }

    /// Skips the files that were seen so far, unless they change.
    pub fn skip_existing(&mut self) {
        for file in self.files.values_mut() {
            file.status = WatchStatus::Done;
        }
    }

    /// Looks once, without waiting, and gives the newly finished captures by name. Call it a few times a second.
    pub fn poll(&mut self) -> Result<Vec<PathBuf>, CaptureError> {
        self.poll_at(Instant::now())
    }

    fn poll_at(&mut self, now: Instant) -> Result<Vec<PathBuf>, CaptureError> {
        self.scan(now)?;
        let mut being_written = None;
        let mut finished = Vec::new();
        for (path, file) in &mut self.files {
            let unchanged_for = now - file.unchanged_since;
            if file.status == WatchStatus::Unread && unchanged_for >= WAIT_WHOLE {
                file.status = read_status(path);
            }
            let WatchStatus::Waiting(wait) = file.status else { continue };
            if unchanged_for < wait {
                continue;
            }
            let open = being_written.get_or_insert_with(|| open_for_writing(&self.folder));
            if !path.canonicalize().is_ok_and(|path| open.contains(&path)) {
                file.status = WatchStatus::Done;
                finished.push(path.clone());
            }
        }
        Ok(finished)
    }

    fn scan(&mut self, now: Instant) -> Result<(), CaptureError> {
        let mut found = Vec::new();
        list(fs::read_dir(&self.folder).map_err(CaptureError::io("watch", &self.folder))?, 0, &mut found);
        let mut before = std::mem::take(&mut self.files);
        for (path, stamp) in found {
            let file = match before.remove(&path) {
                Some(file) if file.stamp == stamp => file,
                _ => WatchedFile { stamp, unchanged_since: now, status: WatchStatus::Unread },
            };
            self.files.insert(path, file);
        }
        Ok(())
    }
}

fn read_status(path: &Path) -> WatchStatus {
    let extension = path.extension().unwrap_or_default();
    let is_named_as_capture = ["rgp", "att"].iter().any(|name| extension.eq_ignore_ascii_case(name));
    match FileState::of(path) {
        FileState::Whole => WatchStatus::Waiting(WAIT_WHOLE),
        FileState::NoVisibleEnd => WatchStatus::Waiting(WAIT_NO_VISIBLE_END),
        FileState::Truncated => WatchStatus::Waiting(WAIT_TRUNCATED),
        // Someone meant it as a capture, and should hear that it is none.
        FileState::Other if is_named_as_capture => WatchStatus::Waiting(WAIT_TRUNCATED),
        FileState::Other => WatchStatus::Done,
    }
}

/// Lists regular files. Links to files are followed, links to folders are not, and whatever vanishes is left out.
fn list(entries: fs::ReadDir, depth: usize, found: &mut Vec<(PathBuf, WatchStamp)>) {
    for entry in entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if depth < MAX_DEPTH
                && let Ok(entries) = fs::read_dir(&path)
            {
                list(entries, depth + 1, found);
            }
        } else if let Some(metadata) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) {
            found.push((path, WatchStamp { len: metadata.len(), modified: metadata.modified().ok() }));
        }
    }
}

/// The files in a folder that `/proc` shows open for writing: a descriptor's link is writable if the descriptor is.
fn open_for_writing(folder: &Path) -> HashSet<PathBuf> {
    let folder = folder.canonicalize().unwrap_or_default();
    let entries = |path: PathBuf| fs::read_dir(path).into_iter().flatten().flatten();
    let descriptors = entries("/proc".into()).flat_map(|process| entries(process.path().join("fd")));
    let mut files = HashSet::new();
    for descriptor in descriptors {
        if let Ok(file) = fs::read_link(descriptor.path())
            && file.starts_with(&folder)
            && descriptor.metadata().is_ok_and(|link| !link.permissions().readonly())
        {
            files.insert(file);
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file_state::tests::capture;

    /// A watcher on a clock of the test's own.
    struct Watched {
        folder: tempfile::TempDir,
        watcher: Watcher,
        now: Instant,
    }

    impl Watched {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            let watcher = Watcher::new(&folder).unwrap();
            Self { folder, watcher, now: Instant::now() }
        }

        fn write(&mut self, name: &str, bytes: &[u8]) -> PathBuf {
            let path = self.folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, bytes).unwrap();
            assert!(self.after(0).is_empty());
            path
        }

        fn after(&mut self, seconds: u64) -> Vec<PathBuf> {
            self.now += Duration::from_secs(seconds);
            self.watcher.poll_at(self.now).unwrap()
        }
    }

    #[test]
    fn a_capture_is_reported_once_and_only_when_whole() {
        let mut watched = Watched::new();
        watched.write("run-1/a.bin", &capture().legacy()[..90]);
        assert!(watched.after(5).is_empty());
        let path = watched.write("run-1/a.bin", &capture().legacy());
        assert_eq!(watched.after(1), [path]);
        assert!(watched.after(60).is_empty());
    }

    #[test]
    fn an_abandoned_capture_is_reported_in_the_end_and_other_files_never() {
        let mut watched = Watched::new();
        let path = watched.write("cut.rgp", &capture().legacy()[..90]);
        watched.write("notes.txt", b"notes");
        watched.write(".hidden.rgp", &capture().legacy());
        assert_eq!(watched.after(60), [path]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_writer_holds_a_file_back_and_a_reader_does_not() {
        let mut watched = Watched::new();
        let path = watched.write("a.rgp", &capture().legacy());
        let _reader = fs::File::open(&path).unwrap();
        let writer = fs::File::options().append(true).open(&path).unwrap();
        assert!(watched.after(60).is_empty());
        drop(writer);
        assert_eq!(watched.after(0), [path]);
    }
}
