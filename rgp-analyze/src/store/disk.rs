//! Changing a store's files: one writer at a time, and each file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::store::folder::failed;

/// The right to change a store. The system frees it if its holder dies.
pub(super) struct StoreLock {
    file: File,
    draft: PathBuf,
}

impl StoreLock {
    /// Waits for the other writers.
    pub(super) fn take(store: &Path) -> Result<Self, Error> {
        let path = store.join(".lock");
        let file = File::options().create(true).append(true).open(&path).map_err(failed("lock", &path))?;
        // A signal that the program handles ends the wait.
        while let Err(cause) = file.lock() {
            if cause.kind() != io::ErrorKind::Interrupted {
                return Err(failed("lock", &path)(cause));
            }
        }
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
