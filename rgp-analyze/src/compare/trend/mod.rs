//! Where in an ordered history each change began.
//!
//! The runs are put in order and read into a series for each benchmark. Change points are found in the series, and
//! the few runs around each are read again for its cause.

mod benchmark;
pub(super) mod change_points;
mod explain;
pub(super) mod find;
mod git;
pub(super) mod history;
pub(super) mod order;
pub(super) mod pending;
pub(super) mod rows;
