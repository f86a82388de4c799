//! Finds out whether one of the program's processes has a file open.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(super) struct OpenFiles {
    pub program: Option<u32>,
    /// The descriptor that last held a capture. The driver mostly gets the same one again, and time is short.
    last: PathBuf,
}

impl OpenFiles {
    pub(super) fn has_open(&mut self, file: &Path) -> bool {
        let is_file = |descriptor: &PathBuf| fs::read_link(descriptor).is_ok_and(|target| target == file);
        if is_file(&self.last) {
            return true;
        }
        let mut processes: Vec<_> = self.program.iter().map(u32::to_string).collect();
        while let Some(process) = processes.pop() {
            let inside = |part| fs::read_dir(format!("/proc/{process}/{part}")).into_iter().flatten().flatten();
            if let Some(descriptor) = inside("fd").map(|entry| entry.path()).find(is_file) {
                self.last = descriptor;
                return true;
            }
            for thread in inside("task") {
                let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
                processes.extend(children.split_whitespace().map(str::to_owned));
            }
        }
        false
    }
}
