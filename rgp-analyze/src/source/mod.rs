//! What a path stands for: a file, a profiler's folder, a run of `rgp capture`, or a folder of those.

pub(crate) mod input;
pub(crate) mod listing;
pub(crate) mod run_folder;
