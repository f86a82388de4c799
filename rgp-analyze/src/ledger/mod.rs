//! The ledger: where every wave slot went, filled or empty, and whose fault the empty ones are.
//!
//! [`claims`] finds when each event meets the tests that depend only on times. [`sweep`] goes through those and all
//! waves in order, and charges each instant's empty slots to the first test that holds. `docs/frames.md` has the tests.

mod accounts;
pub(crate) mod cause;
mod claims;
pub(crate) mod data;
pub(crate) mod queue_overlap;
mod stage_launches;
mod sweep;
