//! Asks Intel's driver for a frame each time the user's trigger file appears.
//!
//! At every frame the driver reads counts of frames from its `control=` path, until a read gives no bytes
//! (`intel_measure_frame_transition`, Mesa 25.0 and 26.1). It makes a FIFO there unless the path exists. Reading an
//! empty FIFO that a writer has open fails with `EAGAIN`, at which the driver aborts the program, and no writer can
//! close fast enough to rule that out. So the path is a regular file that we append to.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::open_files::OpenFiles;

pub(super) struct FrameControl {
    path: PathBuf,
    file: File,
    trigger: PathBuf,
    /// Whether the trigger file may be meant for RADV instead.
    pub is_shared: bool,
    open_files: OpenFiles,
    pub was_triggered: bool,
}

impl FrameControl {
    pub(super) fn new(path: &Path, trigger: &Path, is_shared: bool) -> io::Result<Self> {
        Ok(Self {
            file: File::create_new(path)?,
            // As `/proc` names it.
            path: path.canonicalize()?,
            trigger: trigger.to_owned(),
            is_shared,
            open_files: OpenFiles::default(),
            was_triggered: false,
        })
    }

    pub(super) fn follow(&mut self, program: u32) {
        self.open_files.program = Some(program);
    }

    /// Turns the trigger file into a request, which waits for the driver's next frame. The log is no sign that the
    /// driver runs, as it may be created only when there are rows to write.
    pub(super) fn relay_trigger(&mut self, radv_is_tracing: bool) {
        if !self.trigger.exists() {
            return;
        }
        // Listing the GPUs is enough to make Intel's driver open the file, so RADV comes first.
        if self.is_shared && (radv_is_tracing || !self.open_files.has_open(&self.path)) {
            return;
        }
        if fs::remove_file(&self.trigger).is_ok() {
            self.was_triggered |= self.file.write_all(b"1\n").is_ok();
        }
    }
}

impl Drop for FrameControl {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
