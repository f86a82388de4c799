//! Mesa's `INTEL_MEASURE` log: as written to a file, mixed into a program's stderr, or saved from a spreadsheet.
//!
//! The layouts are from Mesa's source. No log of a real GPU was available.

mod decimal_mark;
mod lines;
pub(super) mod number;
mod read;
mod row;
mod timeline;
mod torn;

pub(super) use read::{is_log, read};
