//! The HTML page. Rust gathers its data; the files under `web/` show it.

mod charts;
mod columns;
mod comparison;
mod detail_limits;
mod document;
mod frame;
mod kernels;
mod numbering;
pub(crate) mod pages;
mod per_event;
mod pieces;
mod redact;
mod shaders;
mod suite;
