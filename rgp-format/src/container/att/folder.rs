//! Finding a profiler's files on disk.

use std::fs;
use std::path::{Path, PathBuf};

use super::Entry;
use super::names::{CodeName, has_extension, is_description};
use crate::container::error::Refusal;
use crate::container::{ContainerErrorKind, limits};

/// rocprofv3 puts its files under the host's name, and that under the name of a pass.
const DEPTH: usize = 3;
/// The folders in which rocprofv3 puts its own decoding of a trace.
const DECODING_PREFIX: &str = "ui_output_";

/// The files of one folder that could be a profiler's, and its subfolders.
pub(in crate::container) fn list(folder: &Path) -> Result<(Vec<Entry<PathBuf>>, Vec<PathBuf>), Refusal> {
    let mut files = Vec::new();
    let mut folders = Vec::new();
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
        } else if entry.file_type()?.is_dir() && !name.starts_with(DECODING_PREFIX) {
            folders.push(entry.path());
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    folders.sort();
    Ok((files, folders))
}

/// The files of the one run of a profiler in or under `root`.
pub(in crate::container) fn find_run(root: &Path) -> Result<Vec<Entry<PathBuf>>, Refusal> {
    let refuse = |cause: String| Err(Refusal::new(ContainerErrorKind::NotACapture, cause));
    let mut level = vec![root.to_owned()];
    let mut has_profilers_files = false;
    for depth in 0..=DEPTH {
        let mut runs = Vec::new();
        let mut below = Vec::new();
        for folder in level {
            let (files, folders) = match list(&folder) {
                Err(refusal) if depth > 0 && refusal.kind == ContainerErrorKind::Io => continue,
                listing => listing?,
            };
            if let Some(capture) = files.iter().find(|file| has_extension(&file.name, "rgp")) {
                return refuse(format!(
                    "it is a folder of captures; name the files, such as {}",
                    capture.key.display()
                ));
            }
            has_profilers_files |= files.iter().any(is_profilers_file);
            if files.iter().any(Entry::is_trace) {
                runs.push((folder, files));
            }
            below.extend(folders);
            limits::check(below.len(), limits::FILES, "files")?;
            if let [(first, _), (second, _)] = &runs[..] {
                return refuse(format!(
                    "it holds several runs of rocprofv3, such as {} and {}; name one",
                    first.display(),
                    second.display()
                ));
            }
        }
        if let Some((_, files)) = runs.pop() {
            return Ok(files);
        }
        level = below;
    }
    if is_decoding(root) {
        refuse(format!("it is rocprofv3's own decoding of a trace, and not the trace; {}", where_traces_are(root)))
    } else if has_profilers_files {
        refuse(NOTHING_TRACED.to_owned())
    } else if holds_decoding(root) {
        refuse(format!("it has only rocprofv3's own decoding of its traces; {ASK_FOR_TRACES}"))
    } else {
        refuse("it is a folder without .att files as rocprofv3 names them; name a capture file".to_owned())
    }
}

const NOTHING_TRACED: &str = "the profiler ran, but it left no .att file, so nothing was traced. The usual causes: \
                              --att was not given, no kernel matched --kernel-include-regex or \
                              --kernel-iteration-range, or the program died before the kernel had finished";
const ASK_FOR_TRACES: &str = "give the folder with the .att files, which rocprofv3 writes beside ui_output_*";

/// Whether a profiler wrote into this very folder, whether or not it traced anything.
pub(in crate::container) fn is_profilers(folder: &Path) -> bool {
    is_decoding(folder)
        || holds_decoding(folder)
        || list(folder).is_ok_and(|(files, _)| files.iter().any(is_profilers_file))
}

fn is_profilers_file(file: &Entry<PathBuf>) -> bool {
    CodeName::parse(&file.name).is_some() || is_description(&file.name)
}

/// Whether it is a `ui_output_*` folder, perhaps renamed.
fn is_decoding(folder: &Path) -> bool {
    let is_named_so = folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DECODING_PREFIX));
    is_named_so || folder.join("filenames.json").is_file()
}

fn holds_decoding(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(|entry| is_decoding(&entry.path())))
}

/// The traces lie beside their decoding, or in a folder beside it.
fn where_traces_are(decoding: &Path) -> String {
    let above = match decoding.parent() {
        Some(parent) if decoding.file_name().is_some() && parent != Path::new("") => parent.to_owned(),
        _ => decoding.join(".."),
    };
    let Ok((_, beside)) = list(&above) else { return ASK_FOR_TRACES.to_owned() };
    let has_traces = |folder: &&PathBuf| list(folder).is_ok_and(|(files, _)| files.iter().any(Entry::is_trace));
    match std::iter::once(&above).chain(&beside).find(has_traces) {
        Some(folder) => format!("give {}, which has the .att files", folder.display()),
        None => ASK_FOR_TRACES.to_owned(),
    }
}
