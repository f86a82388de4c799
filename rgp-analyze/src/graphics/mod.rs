//! Each draw's targets and state, and the passes that they make.
//!
//! The first pass over the tokens keeps none of this. One engine's trace is read again when a table asks, so that the
//! tables without it pay nothing.

pub(crate) mod context_rolls;
pub(crate) mod pass_costs;
pub(crate) mod passes;
mod replay;
pub(crate) mod state;
pub(crate) mod targets;
