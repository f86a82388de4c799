//! Instruction timing as an annotated listing, for `rgp instructions` and for notebooks.
//!
//! [`overview`] chooses an event and reads each of its stages into a [`stage`]. That gets an [`opening`] with the verdict, and
//! a [`body`] with the lines that [`layout`] picks.

mod body;
mod layout;
mod opening;
pub(crate) mod overview;
mod stage;
