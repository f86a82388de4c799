//! Keeps a run's memory in step with its events. Its waves and clock samples follow its bytes, so they go to disk.

use rgp_format::container::Spool;

use super::recording::Recording;
use crate::decode::huge_vec::SpooledLists;

/// They are written once this many have gathered, so a small run needs no file.
const SPOOL_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct RunSpool {
    spool: Spool,
    /// The recordings that were written, and those seen since with their bytes.
    written: usize,
    seen: usize,
    pending_bytes: usize,
}

impl RunSpool {
    /// `recordings` are all of the run's so far.
    pub(super) fn take_over(&mut self, recordings: &mut [Recording]) {
        for recording in &recordings[self.seen..] {
            self.pending_bytes += lists(recording).iter().map(|list| list.len()).sum::<usize>();
        }
        self.seen = recordings.len();
        if self.pending_bytes < SPOOL_BYTES {
            return;
        }
        let pending = &mut recordings[self.written..];
        self.written = self.seen;
        self.pending_bytes = 0;
        // Without room in the temporary folder, they stay in memory.
        let Ok(file) = self.spool.write(pending.iter().flat_map(lists)) else { return };
        let mut spooled = SpooledLists::new(file);
        for recording in pending {
            recording.trace.edges.move_to(&mut spooled);
            recording.clock.move_to(&mut spooled);
        }
    }
}

fn lists(recording: &Recording) -> [&[u8]; 2] {
    [recording.trace.edges.bytes(), recording.clock.bytes()]
}
