//! Several benchmarks at once: telling them apart, matching them, and one answer for all.

pub(super) mod comparison;
mod matching;
pub(super) mod names;
pub(super) mod work;
