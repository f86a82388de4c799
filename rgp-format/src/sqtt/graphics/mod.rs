//! A draw's targets and fixed-function state, from the context registers that a trace shows.
//!
//! Give [`ContextRegisters`] every register write of a graphics pipe, and ask it at each draw's initiator. What the
//! trace has not shown is `None`.
//!
//! Real gfx11 traces show these writes for the start of a submission. None has a draw, so that a draw's writes appear
//! in the same way is an inference.

mod draw;
mod format;
mod registers;
mod targets;
mod topology;

pub use draw::{CullMode, DepthOrder, FixedFunctionState};
pub use format::TargetFormat;
pub use registers::{ContextRegisters, ContextWrite};
pub use targets::{BoundTarget, BoundTargets};
pub use topology::Topology;

pub use super::registers::context::COLOR_SLOTS;
pub use super::registers::state_group::StateGroup;
