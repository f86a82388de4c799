//! The ledger: where every wave slot went, filled or empty, and whose fault the empty ones are.
//!
//! [`claims`] finds when each event meets each test. Between two ends of claims the same events pay, so all that
//! [`sweep`] needs is how many slots were [`filled`] there, which takes no merging of the engines' waves. Only the two
//! tests of [`wave_tests`] do, for the few waves that they concern. `docs/frames.md` has the tests.

mod accounts;
pub(crate) mod cause;
pub(crate) mod claims;
pub(crate) mod data;
mod filled;
mod in_flight;
pub(crate) mod queue_overlap;
mod stage_launches;
mod sweep;
mod wave_tests;
pub(crate) mod what_if;
