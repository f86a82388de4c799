//! Goes through the starts and ends of all waves in order of time, to learn how many were in flight and whose they were.
//!
//! Each instant in which waves run is shared among the events by their waves in flight. So a wave earns the integral of
//! 1 / (all waves in flight) over its life, and an event the sum of that: the integral at each of its ends, less the
//! integral at each of its starts.

mod activity;
mod keys;
mod levels;
mod sums;
mod windows;

pub(crate) use activity::{Activity, Swept, sweep, sweep_plainly};
pub(crate) use windows::{for_each_edge, for_each_edge_within};
