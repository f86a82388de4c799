//! Finding a profiler's files on disk.

use std::fs;
use std::path::{Path, PathBuf};

use super::Entry;
use super::names::{has_extension, is_description};
use crate::container::error::Refusal;
use crate::container::{ErrorKind, limits};

/// rocprofv3 puts its files under the host's name, and that under the name of a pass.
const DEPTH: usize = 3;

/// The files of one folder that could be a profiler's, and its subfolders.
pub(in crate::container) fn list(folder: &Path) -> Result<(Vec<Entry<PathBuf>>, Vec<PathBuf>), Refusal> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for (count, entry) in fs::read_dir(folder)?.enumerate() {
        limits::check(count, limits::FILES, "files")?;
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // Hidden files include the attributes that macOS keeps beside each real one.
        if name.starts_with('.') {
            continue;
        }
        if is_description(&name) || ["att", "out", "rgp"].iter().any(|extension| has_extension(&name, extension)) {
            let size = fs::metadata(entry.path()).map_or(0, |metadata| metadata.len());
            files.push(Entry { name, size, key: entry.path() });
        } else if entry.file_type()?.is_dir() && !name.starts_with("ui_output_") {
            folders.push(entry.path());
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    folders.sort();
    Ok((files, folders))
}

/// The files of the one run of rocprofv3 in or under `root`.
pub(in crate::container) fn find_run(root: &Path) -> Result<Vec<Entry<PathBuf>>, Refusal> {
    let refuse = |cause: String| Err(Refusal::new(ErrorKind::NotACapture, cause));
    let mut level = vec![root.to_owned()];
    for depth in 0..=DEPTH {
        let (mut runs, mut below) = (Vec::new(), Vec::new());
        for folder in level {
            let (files, folders) = match list(&folder) {
                Err(refusal) if depth > 0 && refusal.kind == ErrorKind::Io => continue,
                listing => listing?,
            };
            if let Some(capture) = files.iter().find(|file| has_extension(&file.name, "rgp")) {
                return refuse(format!(
                    "it is a folder of captures; name the files, such as {}",
                    capture.key.display()
                ));
            }
            runs.extend(files.iter().any(Entry::is_trace).then_some((folder, files)));
            below.extend(folders);
            limits::check(below.len(), limits::FILES, "files")?;
            if let [(first, _), (second, _)] = &runs[..] {
                let (first, second) = (first.display(), second.display());
                return refuse(format!("it holds several runs of rocprofv3, such as {first} and {second}; name one"));
            }
        }
        if let Some((_, files)) = runs.pop() {
            return Ok(files);
        }
        level = below;
    }
    refuse("it is a folder without .att files as rocprofv3 names them; name a capture file".to_owned())
}
