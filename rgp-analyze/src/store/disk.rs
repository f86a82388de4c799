//! Changing a store's files: one writer at a time, and each file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::store::folder::{StoreFolder, failed};

const LOCK_FILE: &str = ".lock";

/// Keeps writers from changing a store's files until it is dropped. See [`hold`].
#[derive(Debug)]
#[must_use = "the store is held until this is dropped"]
pub struct StoreHold(Option<File>);

/// Waits for the writer that is storing a part, and makes the next wait, so that another tool can read the files: some
/// open a file twice, and fail if a merge replaces it in between. Any number of readers can hold a store at once. This
/// library's own functions need no hold, and ingesting under one waits for ever.
pub fn hold(store: impl AsRef<Path>) -> Result<StoreHold, Error> {
    let path = StoreFolder::open(store.as_ref())?.path().join(LOCK_FILE);
    let file = match File::open(&path) {
        Ok(file) => file,
        // A copy can lack the file. If none can be made, nothing can write there either.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => match open_lock(&path) {
            Ok(file) => file,
            Err(_) => return Ok(StoreHold(None)),
        },
        Err(cause) => return Err(failed("lock", &path)(cause)),
    };
    wait_for(|| file.lock_shared()).map_err(failed("lock", &path))?;
    Ok(StoreHold(Some(file)))
}

impl Drop for StoreHold {
    fn drop(&mut self) {
        if let Some(file) = &self.0 {
            file.unlock().ok();
        }
    }
}

fn open_lock(path: &Path) -> io::Result<File> {
    File::options().create(true).read(true).append(true).open(path)
}

/// A signal that the program handles would end the wait.
fn wait_for(lock: impl Fn() -> io::Result<()>) -> io::Result<()> {
    loop {
        match lock() {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// The right to change a store. The system frees it if its holder dies.
pub(super) struct StoreLock {
    file: File,
    draft: PathBuf,
}

impl StoreLock {
    /// Waits for the other writers.
    pub(super) fn take(store: &Path) -> Result<Self, Error> {
        let path = store.join(LOCK_FILE);
        let file = open_lock(&path).map_err(failed("lock", &path))?;
        wait_for(|| file.lock()).map_err(failed("lock", &path))?;
        Ok(Self { file, draft: store.join(".draft") })
    }

    /// Writes a file whole or not at all, and through to the disk, so that the order of files outlasts a power cut.
    pub(super) fn put(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let folder = path.parent().unwrap_or(path);
        let write = || {
            let mut file = File::create(&self.draft)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            drop(file);
            fs::create_dir_all(folder)?;
            fs::rename(&self.draft, path)
        };
        write().map_err(failed("write", path))?;
        // Not every system can open or sync a folder.
        File::open(folder).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    }
}

impl Drop for StoreLock {
    /// Closing the file would not free it while a child that was forked meanwhile lives.
    fn drop(&mut self) {
        self.file.unlock().ok();
    }
}
