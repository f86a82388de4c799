//! Many captures at once.

mod map;

pub use crate::source::listing::{captures_in, files_in, run_name};
pub use map::map;
