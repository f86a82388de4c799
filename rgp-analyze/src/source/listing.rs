//! The captures in a folder.

use std::path::{Path, PathBuf};

use rgp_format::container::{ContainerErrorKind, Source};

use super::run_folder::{self, RunName};
use crate::error::{Error, ErrorKind};

/// The file that makes a folder a store.
pub(crate) const STORE_MARKER: &str = "rgp-store.json";
/// Folders may nest this deep. It also ends a loop of links.
const MAX_DEPTH: usize = 32;
/// Files that are something else whatever they hold, such as a README that quotes a log.
const OTHER_EXTENSIONS: [&str; 14] =
    ["md", "txt", "json", "toml", "yaml", "yml", "xml", "html", "png", "parquet", "pftrace", "py", "sh", "db"];

/// The captures that a path stands for, each as a path that [`Capture::open`](crate::Capture::open) takes.
///
/// A file is one, a `run-N` folder is one, and a profiler's folder is one for each GPU. Any other folder gives those in
/// it and its subfolders, with numbers in their names in order. Hidden files and files that are no captures are passed over, but one that is
/// named as a capture is always taken, so that its damage is reported.
pub fn captures_in(path: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    list(path.as_ref(), RunListing::Whole)
}

/// Like [`captures_in`], but with each file of a run by itself.
pub fn files_in(path: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    list(path.as_ref(), RunListing::EachFile)
}

/// A name for the run that is joined from these paths.
pub fn run_name(paths: &[impl AsRef<Path>]) -> String {
    match paths {
        [] => "the run".into(),
        [only] => only.as_ref().to_string_lossy().into_owned(),
        [first, more @ ..] => format!("{} and {} more", first.as_ref().display(), more.len()),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RunListing {
    Whole,
    EachFile,
}

fn list(path: &Path, runs: RunListing) -> Result<Vec<PathBuf>, Error> {
    let mut found = Vec::new();
    collect(path, runs, 0, &mut found)?;
    if found.is_empty() { Err(no_captures(path)) } else { Ok(found) }
}

/// Whether a path that does not exist is of the form `STORE#tag=value`.
pub(crate) fn chooses_from_store(path: &Path) -> bool {
    let name = path.to_string_lossy();
    name.match_indices('#').any(|(at, _)| Path::new(&name[..at]).join(STORE_MARKER).is_file()) && !path.exists()
}

pub(crate) fn no_captures(folder: &Path) -> Error {
    if Source::is_profiler_folder(folder)
        && let Err(why) = Source::open(folder)
    {
        return why.into();
    }
    let message = if folder.join(STORE_MARKER).exists() || chooses_from_store(folder) {
        "it is a store, which holds tables and no captures; the table commands, rgpy.read, compare, check and trend read it"
    } else {
        "the folder holds no captures; name .rgp files, or a folder that has some"
    };
    Error::new(ErrorKind::NotFound, &folder.to_string_lossy(), message)
}

fn collect(path: &Path, runs: RunListing, depth: usize, found: &mut Vec<PathBuf>) -> Result<(), Error> {
    if let Some(captures) = Source::profiler_captures(path) {
        found.extend(captures);
        return Ok(());
    }
    if !path.is_dir() || runs == RunListing::Whole && is_run(path) {
        found.push(path.into());
        return Ok(());
    }
    if depth == MAX_DEPTH {
        let message = format!("folders nest deeper than {MAX_DEPTH}; remove the link that loops, or name a subfolder");
        return Err(Error::new(ErrorKind::Limit, &path.to_string_lossy(), message));
    }
    let before = found.len();
    for entry in entries(path)? {
        collect(&entry, runs, depth + 1, found)?;
    }
    // A run that lost all its captures, or traced nothing, must not pass for an empty folder. Opening it says why.
    if found.len() == before && (run_folder::is_marked(path) || Source::is_profiler_folder(path)) {
        found.push(path.into());
    }
    Ok(())
}

/// Whether the files in this folder are the submissions of one run.
pub(crate) fn is_run(path: &Path) -> bool {
    if !path.is_dir() {
        return false;
    }
    let is_marked = run_folder::is_marked(path);
    let name = run_folder::name_kind(path);
    if !is_marked && name.is_none() || !is_folder_of_captures(path) {
        return false;
    }
    let entries = entries(path).unwrap_or_default();
    let has_submissions = entries.iter().any(|entry| run_folder::capture_number(entry).is_some());
    // People also call a folder of repeats or of benchmarks `run-1`.
    let has_only_files = !entries.is_empty() && entries.iter().all(|entry| !entry.is_dir());
    is_marked || has_submissions || name == Some(RunName::Exact) && has_only_files
}

pub(crate) fn is_folder_of_captures(path: &Path) -> bool {
    path.is_dir() && Source::profiler_captures(path).is_none()
}

/// The entries of a folder that may be or hold captures, in order.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let unreadable =
        |cause| Error::new(ErrorKind::Io, &folder.to_string_lossy(), format!("cannot list the folder: {cause}"));
    let mut entries = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        if may_be_capture(&path) {
            entries.push((path.file_name().unwrap_or_default().to_string_lossy().into_owned(), path));
        }
    }
    entries.sort_by(|(a, _), (b, _)| natord::compare(a, b));
    Ok(entries.into_iter().map(|(_, path)| path).collect())
}

fn may_be_capture(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let extensions: Vec<_> = name.split('.').skip(1).collect();
    if name.starts_with('.') {
        return false;
    }
    if path.is_dir() {
        // The profiler's own decoding of the traces beside it.
        return !name.starts_with("ui_output_");
    }
    if extensions.last().is_some_and(|last| OTHER_EXTENSIONS.contains(last)) {
        return false;
    }
    let is_named_as_capture = extensions.iter().any(|extension| ["rgp", "att"].contains(extension));
    if is_named_as_capture || run_folder::capture_number(path).is_some() {
        return true;
    }
    match path.metadata() {
        // Opening a pipe that no one writes to would never return.
        Ok(metadata) if !metadata.is_file() => false,
        // A program that dies early leaves its INTEL_MEASURE log empty.
        Ok(metadata) if metadata.len() == 0 => extensions.contains(&"csv"),
        _ => !Source::open(path).is_err_and(|error| error.kind() == ContainerErrorKind::NotACapture),
    }
}
