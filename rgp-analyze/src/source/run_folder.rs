//! The folder that `rgp capture` writes for a run: `run-N/capture-M.rgp`, and `INCOMPLETE.txt` if it lost any.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rgp_format::container::{INCOMPLETE_MARKER, Source};

use crate::error::{Error, ErrorKind};

/// Of the marker, only the first line is quoted, and at most this much of it.
const MAX_QUOTED_BYTES: u64 = 1024;

pub(crate) fn is_marked(folder: &Path) -> bool {
    folder.join(INCOMPLETE_MARKER).exists()
}

/// How a folder's name says that it is a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunName {
    /// `run-3`.
    Exact,
    /// `run-3-slow`.
    Annotated,
}

/// Goes by the name as it is given, or by where that leads, as from `.` or a link.
pub(crate) fn name_kind(folder: &Path) -> Option<RunName> {
    let kind = |path: &Path| {
        let number = path.file_name()?.to_str()?.strip_prefix("run-")?;
        let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
        let kind = if rest.is_empty() { RunName::Exact } else { RunName::Annotated };
        (rest.len() < number.len()).then_some(kind)
    };
    kind(folder).or_else(|| kind(&folder.canonicalize().ok()?))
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

/// What is known to be missing from `files`, which are all that `path` stands for.
pub(crate) fn loss_among(path: &Path, files: &[PathBuf]) -> Option<String> {
    let mut first_of_each_folder = files.chunk_by(|a, b| a.parent() == b.parent()).map(|files| &files[0]);
    let mut links = files.iter().filter(|file| file.is_symlink());
    loss_around(path)
        .or_else(|| first_of_each_folder.find_map(|file| loss_around(file)))
        .or_else(|| links.find_map(|file| loss_around(file)))
        .or_else(|| files.windows(2).find_map(|pair| gap_between(&pair[0], &pair[1])))
}

/// `rgp capture` numbers a run's files without gaps, unless it marks the run. So a gap is a file that was removed.
fn gap_between(file: &Path, next: &Path) -> Option<String> {
    let number = capture_number(file)?.checked_add(1)?;
    if file.parent() != next.parent() || capture_number(next)? <= number {
        return None;
    }
    Some(format!("Capture {number} is missing after {}. Put it back, or take the run again.", file.display()))
}

/// The error for a run of which nothing is left.
pub(crate) fn all_lost(folder: &Path, loss: &str) -> Error {
    Error::new(ErrorKind::Incomplete, &folder.to_string_lossy(), format!("the run has no captures. {loss}"))
}
