//! Notices the captures that any tool finishes in a folder.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use crate::Error;
use crate::framing::{Framing, framing};

/// Subfolders deeper than this are not watched.
const MAX_DEPTH: usize = 8;

/// Notices the captures that any tool finishes in a folder or its subfolders.
///
/// It goes by content and passes over hidden files and folders. A file is finished when no process that can be seen has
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
    files: BTreeMap<PathBuf, Seen>,
}

#[derive(Debug)]
struct Seen {
    stamp: Stamp,
    since: Instant,
    /// How long it must stay unchanged; `None` once it is reported, or if it is no capture.
    rest: Option<Duration>,
}

/// A file's length and time of change.
type Stamp = (u64, Option<SystemTime>);

impl Watcher {
    /// Starts to watch a folder. The captures that are already in it will be reported too.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let mut watcher = Self { folder: folder.as_ref().to_owned(), files: BTreeMap::new() };
        watcher.scan(Instant::now())?;
        Ok(watcher)
    }

    /// Passes over the files that were seen so far, unless they change.
    pub fn skip_existing(&mut self) {
        self.files.values_mut().for_each(|seen| seen.rest = None);
    }

    /// Looks once, without waiting, and gives the newly finished captures by name. Call it a few times a second.
    pub fn poll(&mut self) -> Result<Vec<PathBuf>, Error> {
        self.poll_at(Instant::now())
    }

    fn poll_at(&mut self, now: Instant) -> Result<Vec<PathBuf>, Error> {
        self.scan(now)?;
        let mut being_written = None;
        let mut finished = Vec::new();
        for (path, seen) in &mut self.files {
            if seen.rest.is_some_and(|rest| now - seen.since >= rest) {
                let open = being_written.get_or_insert_with(|| open_for_writing(&self.folder));
                if !path.canonicalize().is_ok_and(|path| open.contains(&path)) {
                    seen.rest = None;
                    finished.push(path.clone());
                }
            }
        }
        Ok(finished)
    }

    fn scan(&mut self, now: Instant) -> Result<(), Error> {
        let mut found = Vec::new();
        list(fs::read_dir(&self.folder).map_err(Error::io("watch", &self.folder))?, 0, &mut found);
        let mut before = std::mem::take(&mut self.files);
        for (path, stamp) in found {
            let unchanged = before.remove(&path).filter(|seen| seen.stamp == stamp);
            let seen = unchanged.unwrap_or_else(|| Seen { stamp, since: now, rest: rest(&path) });
            self.files.insert(path, seen);
        }
        Ok(())
    }
}

fn rest(path: &Path) -> Option<Duration> {
    let named_rgp = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rgp"));
    match framing(path) {
        Ok(Framing::Whole) => Some(Duration::from_millis(300)),
        Ok(Framing::Unframed) => Some(Duration::from_secs(2)),
        Ok(Framing::Torn) => Some(Duration::from_secs(10)),
        // Someone meant it as a capture, and should hear that it is none.
        Ok(Framing::Foreign) | Err(_) => named_rgp.then_some(Duration::from_secs(10)),
    }
}

/// Lists regular files. Links to files are followed, links to folders are not, and whatever vanishes is left out.
fn list(entries: fs::ReadDir, depth: usize, found: &mut Vec<(PathBuf, Stamp)>) {
    for entry in entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if let (Ok(entries), true) = (fs::read_dir(&path), depth < MAX_DEPTH) {
                list(entries, depth + 1, found);
            }
        } else if let Some(metadata) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) {
            found.push((path, (metadata.len(), metadata.modified().ok())));
        }
    }
}

/// The files in a folder that `/proc` shows open for writing: a descriptor's link is writable if the descriptor is.
fn open_for_writing(folder: &Path) -> HashSet<PathBuf> {
    let folder = folder.canonicalize().unwrap_or_default();
    let entries = |path: PathBuf| fs::read_dir(path).into_iter().flatten().flatten();
    let descriptors = entries("/proc".into()).flat_map(|process| entries(process.path().join("fd")));
    descriptors
        .filter_map(|descriptor| {
            let file = fs::read_link(descriptor.path()).ok().filter(|file| file.starts_with(&folder))?;
            (!descriptor.metadata().ok()?.permissions().readonly()).then_some(file)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::framing::tests::legacy;

    /// A watcher on a clock of the test's own.
    struct Watched(tempfile::TempDir, Watcher, Instant);

    impl Watched {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            let watcher = Watcher::new(&folder).unwrap();
            Self(folder, watcher, Instant::now())
        }

        fn write(&mut self, name: &str, bytes: &[u8]) -> PathBuf {
            let path = self.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, bytes).unwrap();
            assert!(self.after(0).is_empty());
            path
        }

        fn after(&mut self, seconds: u64) -> Vec<PathBuf> {
            self.2 += Duration::from_secs(seconds);
            self.1.poll_at(self.2).unwrap()
        }
    }

    #[test]
    fn a_capture_is_reported_once_and_only_when_whole() {
        let mut watched = Watched::new();
        watched.write("run-1/a.bin", &legacy()[..90]);
        assert!(watched.after(5).is_empty());
        let path = watched.write("run-1/a.bin", &legacy());
        assert_eq!(watched.after(1), [path]);
        assert!(watched.after(60).is_empty());
    }

    #[test]
    fn an_abandoned_capture_is_reported_in_the_end_and_other_files_never() {
        let mut watched = Watched::new();
        let path = watched.write("cut.rgp", &legacy()[..90]);
        watched.write("notes.txt", b"notes");
        watched.write(".hidden.rgp", &legacy());
        assert_eq!(watched.after(60), [path]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_writer_holds_a_file_back_and_a_reader_does_not() {
        let mut watched = Watched::new();
        let path = watched.write("a.rgp", &legacy());
        let _reader = fs::File::open(&path).unwrap();
        let writer = fs::File::options().append(true).open(&path).unwrap();
        assert!(watched.after(60).is_empty());
        drop(writer);
        assert_eq!(watched.after(0), [path]);
    }
}
