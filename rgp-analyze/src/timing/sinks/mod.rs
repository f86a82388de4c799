//! What is made of the walks.

mod costs;
pub(crate) mod coverage;
pub(crate) mod listing;
mod percentiles;
pub(crate) mod steps;
pub(crate) mod sums;
