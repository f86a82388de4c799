//! The file's counter samples, placed on the time line and summed over events and regions.

pub(crate) mod groups;
pub(crate) mod samples;
pub(crate) mod totals;
