//! The files around a profiler's traces, in a folder or an archive.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::Entry;
use super::names::folder_of;
use crate::container::ContainerErrorKind;
use crate::container::error::Refusal;

/// What opens an [`Entry`].
pub(in crate::container) trait EntryKey: Sized {
    /// The file `name` in `subfolder`, beside this file or one level up, where a listing leaves such files out.
    fn unlisted(&self, subfolder: &str, name: &str) -> Option<Entry<Self>>;
}

/// An index in a zip archive, whose listing has all its files.
impl EntryKey for usize {
    fn unlisted(&self, _: &str, _: &str) -> Option<Entry<Self>> {
        None
    }
}

impl EntryKey for PathBuf {
    /// Links are not followed: they could lead out of the profiler's folder, to a file that a report would then quote.
    fn unlisted(&self, subfolder: &str, name: &str) -> Option<Entry<Self>> {
        let find_in = |parent: &Path| {
            let folder = parent.join(subfolder);
            fs::symlink_metadata(&folder).ok().filter(fs::Metadata::is_dir)?;
            let path = folder.join(name);
            let metadata = fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file)?;
            Some(Entry { name: format!("{subfolder}/{name}"), size: metadata.len(), key: path })
        };
        let parent = self.parent()?;
        find_in(parent).or_else(|| find_in(&parent.join("..")))
    }
}

/// Finds and reads entries by name.
pub(super) struct Files<'a, K> {
    pub(super) entries: &'a [Entry<K>],
    by_name: HashMap<&'a str, &'a Entry<K>>,
    load: &'a mut dyn FnMut(&Entry<K>) -> Result<Bytes, Refusal>,
}

impl<'a, K: EntryKey> Files<'a, K> {
    pub(super) fn new(entries: &'a [Entry<K>], load: &'a mut dyn FnMut(&Entry<K>) -> Result<Bytes, Refusal>) -> Self {
        Self { entries, by_name: entries.iter().map(|entry| (entry.name.as_str(), entry)).collect(), load }
    }

    pub(super) fn find(&self, name: &str) -> Option<&'a Entry<K>> {
        self.by_name.get(name).copied()
    }

    pub(super) fn load(&mut self, entry: &Entry<K>) -> Result<Bytes, Refusal> {
        (self.load)(entry)
    }

    /// Like [`load`](Self::load), but refuses a file of more than `max_bytes`.
    pub(super) fn load_up_to(&mut self, entry: &Entry<K>, max_bytes: u64) -> Result<Bytes, Refusal> {
        if entry.size > max_bytes {
            return Err(Refusal::new(
                ContainerErrorKind::Limit,
                format!("it has more than {max_bytes} bytes, which is the limit"),
            ));
        }
        self.load(entry)
    }

    /// Reads the file `name` in `subfolder`, which lies beside the traces of `prefix` or one level up.
    pub(super) fn load_nearby(&mut self, prefix: &str, subfolder: &str, name: &str, max_bytes: u64) -> Option<Bytes> {
        let beside = folder_of(prefix);
        let above = folder_of(beside.trim_end_matches('/'));
        if let Some(entry) = [beside, above].iter().find_map(|folder| self.find(&format!("{folder}{subfolder}/{name}")))
        {
            return self.load_up_to(entry, max_bytes).ok();
        }
        let entry = self.entries.first()?.key.unlisted(subfolder, name)?;
        self.load_up_to(&entry, max_bytes).ok()
    }
}
