//! Files mapped into memory, and noticing when they change underneath.

#![allow(unsafe_code)]

use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use memmap2::Mmap;

#[derive(Debug)]
struct Mapping {
    // Declared first, so that the range is no longer guarded by the time that it is unmapped.
    #[cfg(unix)]
    guard: super::sigbus::Guard,
    map: Mmap,
}

impl Mapping {
    /// `None` where the file system, or the number of open mappings, does not allow it.
    fn new(file: &File) -> Option<Arc<Self>> {
        // SAFETY: Rust cannot stop another process from changing a mapped file. Every parser checks bounds against
        // the slice's fixed length, so changed bytes give wrong values and no stray access, and `Watch` then has the
        // results thrown away. Pages that a truncation removes are replaced by the guard; Windows refuses to
        // truncate a mapped file.
        let map = unsafe { Mmap::map(file) }.ok()?;
        Some(Arc::new(Self {
            #[cfg(unix)]
            guard: super::sigbus::Guard::new(&map)?,
            map,
        }))
    }
}

struct MappedBytes(Arc<Mapping>);

impl AsRef<[u8]> for MappedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0.map
    }
}

/// Maps a file that no one else can reach.
pub(super) fn map(file: &File) -> Option<Bytes> {
    Some(Bytes::from_owner(MappedBytes(Mapping::new(file)?)))
}

pub(super) fn map_watched(file: &File, path: &Path, before: Metadata) -> Option<(Bytes, Watch)> {
    let watch = Watch { mapping: Mapping::new(file)?, path: std::path::absolute(path).ok()?, before };
    Some((Bytes::from_owner(MappedBytes(watch.mapping.clone())), watch))
}

/// Tells whether a mapped file has changed. It holds the path and no descriptor, of which a process has few.
#[derive(Debug)]
pub(in crate::container) struct Watch {
    mapping: Arc<Mapping>,
    path: PathBuf,
    before: Metadata,
}

impl Watch {
    pub(in crate::container) fn changed(&self) -> bool {
        let now = fs::metadata(&self.path).ok();
        #[cfg(unix)]
        let now = {
            use std::os::unix::fs::MetadataExt;
            if self.mapping.guard.tripped() {
                return true;
            }
            // Deleting the file, or renaming another over it, leaves the mapped one as it was.
            now.filter(|now| (now.dev(), now.ino()) == (self.before.dev(), self.before.ino()))
        };
        now.is_some_and(|now| now.len() != self.before.len() || now.modified().ok() != self.before.modified().ok())
    }
}
