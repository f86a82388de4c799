//! One folder can hold the traces of several GPUs or processes. Each is a capture, which `FOLDER#gpu=KEY` names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Entry;
use super::names::TraceName;
use crate::container::ContainerErrorKind;
use crate::container::error::Refusal;

pub(super) const GPU_SUFFIX: &str = "#gpu=";

/// What the names of one GPU's traces begin with.
pub(super) fn key(name: &TraceName<'_>) -> String {
    let gpu = if name.gpu.is_empty() { "rocprofv2" } else { name.gpu };
    // In an archive the prefix has its folder, but the key must not add to the parts of a path.
    format!("{}_{gpu}", name.prefix).trim_start_matches('_').replace('/', "_")
}

fn keys<'a>(file_names: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    file_names.filter_map(TraceName::parse).map(|name| key(&name)).collect()
}

/// A path for each GPU that has traces among the files of the folder or archive at `path`.
pub(in crate::container) fn paths<'a>(path: &Path, file_names: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let keys = keys(file_names);
    if keys.len() == 1 {
        return vec![path.into()];
    }
    let with_key = |key: String| {
        // This drops a `/` at the end.
        let mut path = path.components().as_path().as_os_str().to_owned();
        path.push(format!("{GPU_SUFFIX}{key}"));
        PathBuf::from(path)
    };
    keys.into_iter().map(with_key).collect()
}

/// The folder or archive, and the GPU's key if the path has one. A path that exists is never cut.
pub(in crate::container) fn split(path: &Path) -> (&Path, Option<&str>) {
    match path.to_str().and_then(|text| text.rsplit_once(GPU_SUFFIX)) {
        Some((folder, key)) if !path.exists() => (Path::new(folder), Some(key)),
        _ => (path, None),
    }
}

/// Drops the traces of all other GPUs.
pub(in crate::container) fn keep_only<K>(entries: &mut Vec<Entry<K>>, wanted: &str) -> Result<(), Refusal> {
    let keys = keys(entries.iter().map(|entry| entry.name.as_str()));
    if !keys.contains(wanted) {
        let known = Vec::from_iter(keys).join(", ");
        return Err(Refusal::new(
            ContainerErrorKind::NotFound,
            format!("no traces are of this GPU; choose from {known}"),
        ));
    }
    entries.retain(|entry| TraceName::parse(&entry.name).is_none_or(|name| key(&name) == wanted));
    Ok(())
}
