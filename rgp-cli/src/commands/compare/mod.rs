//! `rgp compare BASE NEW`, and what `trend` and `check` share with it.

mod command;
pub(super) mod criteria;
mod listings;
mod parts;
pub(super) mod runs;
pub(super) mod view;

pub(crate) use command::{CompareArgs, run};
