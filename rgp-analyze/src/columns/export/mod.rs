//! Tables in the formats of other programs.

pub(super) mod formulas;
mod parquet;
#[cfg(feature = "polars")]
mod polars;
pub(super) mod text;
