//! What is made of the walks.

mod costs;
pub(crate) mod coverage;
pub(crate) mod life_page;
pub(crate) mod listing;
pub(crate) mod lives;
mod percentiles;
mod row_sums;
mod simd_use;
pub(crate) mod steps;
pub(crate) mod sums;
