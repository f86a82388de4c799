//! Files, and the one [`Profile`] that every container is read into.

mod profile;

pub use profile::*;
