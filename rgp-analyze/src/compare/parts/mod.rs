//! Each change of time, split into parts that sum to it.

pub(super) mod event_split;
pub(super) mod part;
pub(super) mod row_split;
pub(super) mod summary;
