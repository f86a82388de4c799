//! Many captures at once.

mod map;

pub use crate::source::listing::captures_in;
pub use map::map;
