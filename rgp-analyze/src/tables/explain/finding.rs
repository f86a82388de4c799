use std::sync::Arc;

use crate::columns::{Hash, table};
use crate::named_enum::named_enum;

named_enum! {
    /// What a finding is about.
    Rule {
        /// Work is missing from the capture.
        Incomplete = "incomplete",
        /// Waves may be given to the wrong events, or times are assumed.
        Approximate = "approximate",
        /// The shader clock moved during the capture, or stayed far below its peak.
        UnsteadyClock = "unsteady_clock",
        /// The GPU waits for work.
        CpuBound = "cpu_bound",
        /// The GPU waits for the display.
        DisplayBound = "display_bound",
        /// Draws wait for a free context.
        ContextWait = "context_wait",
        /// The driver's own work for barriers, clears, copies or builds leaves the GPU nearly empty.
        DriverWork = "driver_work",
        /// A pass leaves slots empty that work on another queue could fill.
        Overlap = "overlap",
        /// Barriers leave the GPU empty.
        BarrierDrain = "barrier_drain",
        /// A shader's registers or LDS keep waves out.
        LowOccupancy = "low_occupancy",
        /// A dispatch has too few waves to fill the GPU.
        SmallDispatch = "small_dispatch",
        /// A few waves run on after the rest.
        LongTail = "long_tail",
        /// Waves have many idle lanes.
        EmptyLanes = "empty_lanes",
        /// A shader keeps values in scratch memory.
        Scratch = "scratch",
        /// Waves spend much of their lives waiting for memory to answer.
        MemoryWait = "memory_wait",
        /// LDS accesses collide in its banks.
        LdsConflicts = "lds_conflicts",
        /// Video memory runs near its peak bandwidth.
        Bandwidth = "bandwidth",
        /// One pipeline takes much of the time, and no other rule says why.
        Hotspot = "hotspot",
        /// The memory pipe does not take requests as fast as they come.
        MemoryIssue = "memory_issue",
        /// The vector unit is saturated.
        ValuBound = "valu_bound",
        /// The matrix unit is saturated.
        MatrixBound = "matrix_bound",
        /// The scalar unit is saturated.
        SaluBound = "salu_bound",
        /// Waves stall or wait on LDS.
        LdsBound = "lds_bound",
        /// Waves stall or wait on exports.
        ExportBound = "export_bound",
        /// Waves stand at their workgroup's barriers.
        BarrierWait = "barrier_wait",
        /// Waves wait for their instructions.
        InstructionFetch = "instruction_fetch",
        /// Waves sleep.
        Sleeping = "sleeping",
        /// A wave's own instructions take its life, and no unit is full.
        Serial = "serial",
        /// One round of waves mostly starts, fetches its arguments and finishes.
        TooShort = "too_short",
        /// A grid fills the GPU a little more than a whole number of times.
        PartialRound = "partial_round",
    }
}

table! {
    /// What costs the most and why: a ranked list of findings, each with its evidence and what to try. Caveats
    /// about the capture come first, then the most time at stake, and last the costs without a known cause.
    Finding in "explain" {
        /// Its place in the list, from 1.
        rank: u32,
        /// The rule that found it.
        rule: Rule,
        /// The event that it concerns, or of several the costliest; null if it concerns the whole capture.
        event: Option<u32>,
        /// The path of the labels around that event.
        region: Option<Arc<str>>,
        /// That event's pipeline.
        pipeline: Option<Hash>,
        /// The events with this cause.
        events: Option<u64>,
        /// The most that removing the cause could save: a bound, not a forecast. Findings can overlap, so these do not
        /// add up. Null for a caveat.
        at_stake_ns: Option<i64> [Ns],
        /// That, over the GPU's time in the whole capture: the busy time and the exposed barriers. For `cpu_bound` and
        /// `display_bound`, over the elapsed time.
        share: Option<f64> [Share],
        /// What is wrong, in a line.
        title: String,
        /// What was measured.
        evidence: String,
        /// What to try.
        advice: String,
        /// Only for `barrier_drain` and `overlap`: the most that removing the barrier or pass of `event` could save.
        if_removed_ns: Option<i64> [Ns],
        /// And the most that a compute queue could.
        if_moved_ns: Option<i64> [Ns],
    }
}
