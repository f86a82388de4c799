//! The files of a run on disk.

use std::path::{Path, PathBuf};

use crate::capture::Capture;
use crate::error::Error;
use crate::source::listing::{files_in, is_folder_of_captures};
use crate::source::run_folder::{loss_around, loss_in};
use crate::store::identity::FileStamp;

/// The run at `path` as one capture: a file, or all files in a folder.
pub(super) fn open_run(path: &Path) -> Result<Capture, Error> {
    // A profiler's folder with several GPUs is no run of submissions. Opening it says how to name one GPU.
    if is_folder_of_captures(path) { Capture::join(&path.to_string_lossy(), &[path]) } else { Capture::open(path) }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct RunFiles {
    /// In order. A file that is not there has an empty stamp, and fails when it is read.
    pub(super) files: Vec<(PathBuf, FileStamp)>,
    /// They are the submissions in a folder.
    pub(super) are_joined: bool,
    /// The run says that it lost some.
    pub(super) is_marked: bool,
}

impl RunFiles {
    pub(super) fn at(path: &Path) -> Result<Self, Error> {
        let are_joined = is_folder_of_captures(path);
        let paths = if are_joined { files_in(path)? } else { vec![path.into()] };
        let is_marked = paths.iter().any(|file| loss_around(file).is_some()) || loss_in(path).is_some();
        let stamped = |file: PathBuf| {
            let stamp = FileStamp::of(&file).unwrap_or_default();
            (file, stamp)
        };
        Ok(Self { files: paths.into_iter().map(stamped).collect(), are_joined, is_marked })
    }

    pub(super) fn are_still_at(&self, path: &Path) -> bool {
        if self.are_joined {
            return Self::at(path).is_ok_and(|now| now == *self);
        }
        FileStamp::of(path).is_ok_and(|now| now == self.stamp())
    }

    /// The size of all, and the time of the last change.
    pub(super) fn stamp(&self) -> FileStamp {
        let stamps = || self.files.iter().map(|(_, stamp)| stamp);
        FileStamp {
            bytes: stamps().fold(0, |bytes, stamp| bytes.saturating_add(stamp.bytes)),
            modified: stamps().filter_map(|stamp| stamp.modified).max(),
        }
    }
}
