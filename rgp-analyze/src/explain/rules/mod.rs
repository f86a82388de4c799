//! The rules, one to a file. `docs/explain.md` lists their thresholds.

mod bandwidth;
mod barrier_drain;
mod caveats;
mod cpu_bound;
mod empty_lanes;
mod hotspot;
mod lds_conflicts;
mod long_tail;
mod low_occupancy;
mod memory_wait;
mod scratch;
mod small_dispatch;
mod unsteady_clock;

use super::LEAST_SHARE;
use super::draft::Draft;
use super::facts::Facts;
use super::rows::Rule;
use super::shader::ShaderUse;
use crate::Error;

type Found = Result<Vec<Draft>, Error>;
type Find = fn(&Facts) -> Found;

/// Caveats are listed in this order. `Hotspot` is last, since it yields to all others.
pub(super) const ALL: &[(Rule, Find)] = &[
    (Rule::Incomplete, caveats::incomplete),
    (Rule::Approximate, caveats::approximate),
    (Rule::UnsteadyClock, unsteady_clock::find),
    (Rule::CpuBound, cpu_bound::find),
    (Rule::BarrierDrain, barrier_drain::find),
    (Rule::LowOccupancy, low_occupancy::find),
    (Rule::SmallDispatch, small_dispatch::find),
    (Rule::LongTail, long_tail::find),
    (Rule::EmptyLanes, empty_lanes::find),
    (Rule::Scratch, scratch::find),
    (Rule::MemoryWait, memory_wait::find),
    (Rule::LdsConflicts, lds_conflicts::find),
    (Rule::Bandwidth, bandwidth::find),
    (Rule::Hotspot, hotspot::find),
];

/// Puts a question to each shader that takes enough time to matter, of which there can be 100 at most.
fn each_shader(facts: &Facts, examine: impl Fn(&ShaderUse) -> Result<Option<Draft>, Error>) -> Found {
    let costly = facts.shaders.iter().take_while(|shader| facts.share(shader.ns) >= LEAST_SHARE);
    costly.filter_map(|shader| examine(shader).transpose()).collect()
}
