//! The captures in a folder.

use std::path::{Path, PathBuf};

use rgp_format::container::Source;

use crate::error::{Error, ErrorKind};
use crate::store;

/// The captures that a path stands for: itself if it is a file or rocprofv3's output, or else those in it and its
/// subfolders, with numbers in their names in order. Hidden files, and files that are plainly something else by their
/// extension, are passed over; any other file is taken, so that a damaged capture is reported and not skipped.
pub fn captures_in(path: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
    let (path, mut found) = (path.as_ref(), Vec::new());
    collect(path, 0, &mut found)?;
    if found.is_empty() { Err(no_captures(path)) } else { Ok(found) }
}

pub(crate) fn no_captures(folder: &Path) -> Error {
    let message = match store::is_store(folder) {
        true => "it is a store, which holds tables and no captures; compare, check, trend, polars and DuckDB read it",
        false => "the folder holds no captures; name .rgp files, or a folder that has some",
    };
    Error::new(ErrorKind::NotFound, &folder.to_string_lossy(), message)
}

/// Folders may nest this deep. It also ends a loop of links.
const MAX_DEPTH: usize = 32;

fn collect(path: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<(), Error> {
    if !is_folder_of_captures(path) {
        found.push(path.into());
        return Ok(());
    }
    if depth == MAX_DEPTH {
        let message = format!("folders nest deeper than {MAX_DEPTH}; remove the link that loops, or name a subfolder");
        return Err(Error::new(ErrorKind::Limit, &path.to_string_lossy(), message));
    }
    entries(path)?.iter().try_for_each(|entry| collect(entry, depth + 1, found))
}

pub(crate) fn is_folder_of_captures(path: &Path) -> bool {
    path.is_dir() && !Source::is_trace_folder(path)
}

/// The entries of a folder that may be or hold captures, in order.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    const OTHER: [&str; 14] =
        ["md", "txt", "json", "toml", "yaml", "yml", "xml", "html", "png", "parquet", "pftrace", "py", "sh", "db"];
    let unreadable =
        |cause| Error::new(ErrorKind::Io, &folder.to_string_lossy(), format!("cannot list the folder: {cause}"));
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(unreadable)?;
    entries.retain(|path| {
        let is_other =
            path.extension().is_some_and(|extension| OTHER.iter().any(|other| extension.eq_ignore_ascii_case(other)));
        !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) && (!is_other || path.is_dir())
    });
    entries.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    Ok(entries)
}
