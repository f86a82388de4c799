//! Tables in the formats of other programs.

mod parquet;
#[cfg(feature = "polars")]
mod polars;
pub(super) mod text;
