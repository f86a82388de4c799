//! The two versions of a shader: line by line, and tallied.

pub(super) mod comparison;
pub(super) mod lines;
pub(super) mod pairs;
mod run_code;
pub(super) mod tally;
