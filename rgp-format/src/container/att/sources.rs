//! The copies of source files that rocprofv3 saves in `ui_output_*`, with `snapshots.json` as their index.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::Value;

use super::files::{EntryKey, Files};
use crate::container::{Profile, limits};

/// The copies for the given dispatches, by the path that the compiler saw. Whatever cannot be read is left out.
pub(super) fn read<K: EntryKey>(
    files: &mut Files<'_, K>,
    prefix: &str,
    gpu: &str,
    dispatches: impl Iterator<Item = u64>,
) -> BTreeMap<String, Bytes> {
    let mut sources = BTreeMap::new();
    let mut allowance = limits::SOURCE_BYTES;
    for dispatch in dispatches {
        let folder = format!("ui_output_agent_{gpu}_dispatch_{dispatch}");
        let Some(index) = files.load_nearby(prefix, &folder, "snapshots.json", limits::JSON_BYTES) else { continue };
        let Ok(tree) = serde_json::from_slice(&index) else { continue };
        let mut copies = Vec::new();
        list_copies(&tree, "", &mut copies);
        for (path, name) in copies {
            if sources.contains_key(&path) {
                continue;
            }
            let room = allowance.saturating_sub(path.len() as u64);
            if let Some(text) = files.load_nearby(prefix, &folder, name, room).filter(|_| room > 0) {
                allowance = room.saturating_sub(text.len() as u64);
                sources.insert(path, text);
            }
        }
    }
    sources
}

/// The tree has a level for each part of a path, and the names of the copies as its leaves.
fn list_copies<'a>(tree: &'a Value, path: &str, copies: &mut Vec<(String, &'a str)>) {
    match tree {
        Value::String(name) if is_plain_name(name) => copies.push((normalized(path), name)),
        Value::Object(children) if path.len() <= limits::PATH_BYTES => {
            let separator = if path.is_empty() || path.ends_with('/') { "" } else { "/" };
            for (part, child) in children {
                list_copies(child, &format!("{path}{separator}{part}"), copies);
            }
        }
        _ => {}
    }
}

/// Any other name could lead out of the folder.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':', '\0'])
}

impl Profile {
    /// The profiler's copy of the source file at `path`, as a line table spells it. No file is opened.
    pub fn source_text(&self, path: &str) -> Option<String> {
        Some(encoding_rs::UTF_8.decode(self.sources.get(&normalized(path))?).0.into_owned())
    }
}

/// Without doubled slashes and parts that are `.`, which the index does not keep as the line tables do.
fn normalized(path: &str) -> String {
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}
