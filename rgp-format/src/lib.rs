//! Parsers for the files that hold AMD GPU thread traces: bytes in, typed chunks out.
//!
//! [`container::legacy`] and [`container::rdf`] read the two kinds of `.rgp` file. Most programs want the tables of
//! `rgp-analyze` instead.
//!
//! What this documentation shows stays as it is from release to release. The hidden modules serve our other crates,
//! and change freely.

#[doc(hidden)]
pub mod code;
pub mod container;
pub mod diagnostic;
mod gfx;
#[doc(hidden)]
pub mod isa;
#[doc(hidden)]
pub mod marker;
#[doc(hidden)]
pub mod occupancy;
#[doc(hidden)]
pub mod size;
#[doc(hidden)]
pub mod sqtt;
mod stage;

pub use gfx::Gfx;
#[doc(hidden)]
pub use gfx::GfxProperties;
pub use stage::Stage;
