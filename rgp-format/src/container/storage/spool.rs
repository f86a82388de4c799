//! Bytes that are kept in temporary files, and not in memory.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use memmap2::Mmap;

/// The files whose pages may be in the process at once. Readers go through the files in order.
const MAX_RESIDENT: usize = 4;

/// Unnamed temporary files, which are mapped. Reading one drops the pages of one that was read earlier.
#[derive(Clone, Debug, Default)]
pub struct Spool {
    resident: Arc<Mutex<VecDeque<Weak<SpoolFile>>>>,
}

/// One file of a [`Spool`].
#[derive(Debug)]
pub struct SpoolFile {
    map: Mmap,
    is_resident: AtomicBool,
    spool: Spool,
}

impl Spool {
    /// Writes the `pieces` one after another. The first starts at a page's boundary.
    pub fn write<'a>(&self, pieces: impl IntoIterator<Item = &'a [u8]>) -> io::Result<Arc<SpoolFile>> {
        let mut writer = BufWriter::with_capacity(1 << 16, tempfile::tempfile()?);
        for piece in pieces {
            writer.write_all(piece)?;
        }
        // SAFETY: The file has no name and its only handle is closed here, so nothing can change it.
        let map = unsafe { Mmap::map(&writer.into_inner()?) }?;
        Ok(Arc::new(SpoolFile { map, is_resident: AtomicBool::new(false), spool: self.clone() }))
    }
}

impl SpoolFile {
    /// All that was written.
    #[inline]
    pub fn bytes(self: &Arc<Self>) -> &[u8] {
        if !self.is_resident.load(Ordering::Relaxed) {
            self.make_resident();
        }
        &self.map
    }

    #[cold]
    fn make_resident(self: &Arc<Self>) {
        if self.is_resident.swap(true, Ordering::Relaxed) {
            return;
        }
        let mut resident = self.spool.resident.lock().unwrap_or_else(PoisonError::into_inner);
        resident.push_back(Arc::downgrade(self));
        if resident.len() > MAX_RESIDENT
            && let Some(oldest) = resident.pop_front().and_then(|file| file.upgrade())
        {
            oldest.is_resident.store(false, Ordering::Relaxed);
            oldest.drop_pages();
        }
    }

    /// Failing only costs memory.
    fn drop_pages(&self) {
        // SAFETY: The mapping is shared and read-only, so a page that is read again has the same bytes.
        #[cfg(unix)]
        let _ = unsafe { self.map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_outlast_the_dropping_of_their_pages() {
        let spool = Spool::default();
        let files: Vec<_> = (0..10).map(|byte| spool.write([&[byte; 5000][..], &[7]]).unwrap()).collect();
        let borrowed: Vec<_> = files.iter().map(SpoolFile::bytes).collect();
        for (byte, bytes) in (0..).zip(borrowed) {
            assert_eq!(bytes, [&[byte; 5000][..], &[7]].concat());
        }
    }
}
