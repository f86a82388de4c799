//! The folder that `rgp capture` writes for a run: `run-N/capture-M.rgp`, and `INCOMPLETE.txt` if it lost any.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rgp_format::container::{INCOMPLETE_MARKER, Source};

use crate::error::{Error, ErrorKind};

/// Of the marker, only the first line is quoted, and at most this much of it.
const MAX_QUOTED_BYTES: u64 = 1024;

pub(crate) fn is_marked(folder: &Path) -> bool {
    folder.join(INCOMPLETE_MARKER).exists()
}

/// The number in the name of a run's file.
pub(crate) fn capture_number(file: &Path) -> Option<u64> {
    let rest = file.file_name()?.to_str()?.strip_prefix("capture-")?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// What the run in `folder` says that it lost.
pub(crate) fn loss_in(folder: &Path) -> Option<String> {
    if !is_marked(folder) {
        return None;
    }
    let marker = folder.join(INCOMPLETE_MARKER);
    let mut account = Vec::new();
    // A marker that cannot be read still marks the run.
    if marker.is_file() {
        File::open(&marker).and_then(|file| file.take(MAX_QUOTED_BYTES).read_to_end(&mut account)).ok();
    }
    let account = String::from_utf8_lossy(&account);
    let first_line = account.lines().next().filter(|line| !line.trim().is_empty());
    Some(format!("{} Take the run again; see {}.", first_line.unwrap_or("Its run lost captures."), marker.display()))
}

/// What the run that holds a capture says that it lost, also where the path is a link into the run.
pub(crate) fn loss_around(capture: &Path) -> Option<String> {
    let capture = Source::path_on_disk(capture);
    if let Some(loss) = loss_in(capture).or_else(|| loss_in(capture.parent()?)) {
        return Some(loss);
    }
    if capture.is_symlink() { loss_in(capture.canonicalize().ok()?.parent()?) } else { None }
}

/// The error for a run of which nothing is left.
pub(crate) fn all_lost(folder: &Path, loss: &str) -> Error {
    Error::new(ErrorKind::Incomplete, &folder.to_string_lossy(), format!("the run has no captures. {loss}"))
}
