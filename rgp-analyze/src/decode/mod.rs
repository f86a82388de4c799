//! From token streams to traces: each engine's wave edges, commands and clock samples, still in its own shader clocks.

pub(crate) mod clock_lines;
pub(crate) mod clock_samples;
mod command_builder;
pub(crate) mod commands;
pub(crate) mod decoder;
pub(crate) mod edges;
pub(crate) mod huge_vec;
pub(crate) mod launchers;
mod open_barriers;
mod queue_tracker;
pub(crate) mod streams;
pub(crate) mod trace;
mod tracker;
mod wave_slots;
pub(crate) mod wave_totals;
