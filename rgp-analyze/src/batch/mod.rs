//! Many captures at once.

mod listing;
mod map;

pub use listing::captures_in;
pub(crate) use listing::{entries, is_folder_of_captures, no_captures};
pub use map::map;
