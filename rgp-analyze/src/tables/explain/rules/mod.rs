//! The rules, one to a file. `docs/explain.md` lists their thresholds.

pub(super) mod bandwidth;
pub(super) mod barrier_drain;
pub(super) mod busy_pipe;
pub(super) mod caveats;
pub(super) mod context_wait;
pub(super) mod cpu_bound;
pub(super) mod driver_work;
pub(super) mod empty_lanes;
pub(super) mod held_waves;
pub(super) mod hotspot;
pub(super) mod instruction_fetch;
pub(super) mod lds_conflicts;
pub(super) mod long_tail;
pub(super) mod low_occupancy;
pub(super) mod memory_issue;
pub(super) mod memory_wait;
pub(super) mod overlap;
pub(super) mod partial_round;
pub(super) mod scratch;
pub(super) mod serial;
pub(super) mod small_dispatch;
pub(super) mod too_short;
pub(super) mod unsteady_clock;
