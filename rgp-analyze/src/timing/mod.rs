//! Instruction timing: each traced wave is walked through its code, one instruction for each token.
//!
//! The [`plan`] finds the traced waves among those already known. The [`second_pass`] goes through their tokens, and [`slots`]
//! sorts these by wave into a [`slot_queue`] of [`execution`]s. The [`walk`] places each execution in the code, and hands the
//! [`path`] to a [`sink`]. The sinks cut each wave's [`life`] into states, from which come [`pipe_use`] and the [`verdict`].

pub(crate) mod cache;
pub(crate) mod execution;
mod gcn;
pub(crate) mod life;
pub(crate) mod path;
pub(crate) mod pipe_use;
pub(crate) mod plan;
mod rdna;
pub(crate) mod second_pass;
pub(crate) mod sink;
pub(crate) mod sinks;
mod slot_queue;
mod slots;
pub(crate) mod verdict;
mod waits;
mod walk;
