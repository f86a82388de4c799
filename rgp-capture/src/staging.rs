//! A hidden folder in which captures wait to be moved to their run.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::finding::shell_word;

/// Unlike a temporary folder it never takes data with it: it stays if a file in it is not empty.
pub(crate) struct StagingFolder(PathBuf);

impl StagingFolder {
    pub(crate) fn new_in(parent: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self(tempfile::Builder::new().prefix(".rgp-").tempdir_in(parent)?.keep()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for StagingFolder {
    fn drop(&mut self) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if entry.metadata().is_ok_and(|metadata| metadata.len() == 0) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let _ = fs::remove_dir(&self.0);
    }
}

/// The command that brings the files of a staging folder to the current one.
pub(crate) fn retrieve_command(staging: &Path) -> String {
    format!("mv -i {}/* .", shell_word(&staging.to_string_lossy()))
}
