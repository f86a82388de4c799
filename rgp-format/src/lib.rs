//! Parsers for AMD GPU thread traces: bytes in, typed structs out.
//!
//! Everything that differs between containers, producers and GPU generations ends here. Most programs want
//! the tables of `rgp-analyze` instead.

pub mod code;
pub mod container;
pub mod diagnostic;
mod gfx;
pub mod isa;
pub mod marker;
pub mod occupancy;
pub mod size;
pub mod sqtt;
mod stage;

pub use gfx::{Gfx, GfxProperties};
pub use stage::Stage;
