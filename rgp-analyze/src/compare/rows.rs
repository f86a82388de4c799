//! The rows of the tables that comparing gives.

use std::sync::Arc;

use crate::columns::{Hash, table};
use crate::named_enum::named_enum;

named_enum! {
    /// What a row is about.
    Level {
        /// All the work of a run.
        Capture = "capture",
        /// The work under a label, summed over its pushes.
        Region = "region",
        /// The work of a pipeline or kernel.
        Pipeline = "pipeline",
        /// One dispatch or draw, or a barrier that differs.
        Event = "event",
    }
}

named_enum! {
    /// What became of a row's time.
    Verdict {
        /// It rose by the threshold or more, and neither noise nor the clock explains that.
        Slower = "slower",
        /// It fell likewise.
        Faster = "faster",
        /// No change is shown and a large one is ruled out, or only the clock changed.
        Same = "same",
        /// The repeats are too few, or too noisy, to tell.
        Unsure = "unsure",
        /// Only the new build has it.
        Added = "added",
        /// Only the base has it.
        Removed = "removed",
        /// Only in `trend`: the last builds differ, and that has not lasted yet.
        Pending = "pending",
    }
}

table! {
    /// The whole capture, then each region, pipeline and event of two builds, by time lost.
    Change in "compare" {
        /// What it is about.
        level: Level,
        /// A region's path, with `#` for a number that varies; a kernel's name or a pipeline's hash; an event's number
        /// and call.
        key: Arc<str>,
        /// The median of its `attributed_ns` over the base runs that have it. All `*_ns` are null if some run has no
        /// clock.
        base_ns: Option<i64> [Ns],
        /// The same over the new runs.
        new_ns: Option<i64> [Ns],
        /// `new_ns / base_ns - 1`; without a clock, the same in cycles.
        change: Option<f64> [Change],
        /// The low end of its 95 % interval; null without repeats on both sides.
        change_low: Option<f64> [Change],
        /// The high end.
        change_high: Option<f64> [Change],
        /// The chance of such a change from noise alone, corrected for the number of rows, and but for stutter
        /// never below `rank_p_value`. At 0.05 or less the change is taken as real.
        p_value: Option<f64>,
        /// What became of its time.
        verdict: Verdict,
        /// The largest of its parts in `compare_parts`, and then what else differs, weightiest first.
        cause: Option<String>,
        /// `new_ns - base_ns`, with 0 for a side that lacks it. Negative for a gain.
        lost_ns: Option<i64> [Ns],
        /// The change counted in shader clocks, which a lower clock alone does not raise.
        cycles_change: Option<f64> [Change],
        /// The two-sided Mann-Whitney test of this row alone; null for one run against a history.
        rank_p_value: Option<f64>,
        /// If `unsure`, about how many runs a side would settle it.
        runs_needed: Option<u64>,
        /// The base runs that have it.
        base_runs: u64,
        /// The new runs that have it.
        new_runs: u64,
        /// An event's region, or that of a pipeline's costliest event.
        region: Option<Arc<str>>,
        /// An event's number in the first base run that has it.
        base_event: Option<u32>,
        /// The same in the new runs.
        new_event: Option<u32>,
        /// The hash of a pipeline, or of an event's, in the base.
        base_pipeline: Option<Hash>,
        /// The same in the new build.
        new_pipeline: Option<Hash>,
        /// Its waves in the base, on average over the runs.
        base_waves: Option<u64>,
        /// The same in the new build.
        new_waves: Option<u64>,
        /// Its barriers in the base.
        base_barriers: Option<u64>,
        /// The same in the new build.
        new_barriers: Option<u64>,
        /// The most vector registers of its shaders in the base.
        base_vgprs: Option<u64>,
        /// The same in the new build.
        new_vgprs: Option<u64>,
        /// The most LDS of its shaders in the base.
        base_lds_bytes: Option<u64> [Bytes],
        /// The same in the new build.
        new_lds_bytes: Option<u64> [Bytes],
        /// The most scratch memory of its shaders in the base, per thread.
        base_scratch_bytes: Option<u64> [Bytes],
        /// The same in the new build.
        new_scratch_bytes: Option<u64> [Bytes],
        /// The lowest occupancy that its shaders allow in the base.
        base_occupancy_limit: Option<f64> [Share],
        /// The same in the new build.
        new_occupancy_limit: Option<f64> [Share],
        /// The instructions that one of its waves executed in the base, on average; null without instruction tracing.
        base_instructions_per_wave: Option<f64>,
        /// The same in the new build.
        new_instructions_per_wave: Option<f64>,
        /// Some of its waves may be another event's.
        approximate: bool,
        /// It tells something that no other highlighted row does. These are the rows that people are shown.
        highlight: bool,
        /// Where to look in the base's median run: the event, or the one whose time moved the most among the row's.
        base_example: Option<u32>,
        /// The same event in the new build's median run.
        new_example: Option<u32>,
        /// For a region, the number of labels around it.
        depth: Option<u64>,
        /// `base_ns` in shader clocks, which captures without a clock have too.
        base_cycles: Option<i64> [Cycles],
        /// The same for `new_ns`.
        new_cycles: Option<i64> [Cycles],
        /// The same for `lost_ns`.
        lost_cycles: Option<i64> [Cycles],
        /// If it stutters, the new runs in which it is much slower than in the rest.
        stutter_runs: Option<u64>,
        /// How much slower it is in those.
        stutter_change: Option<f64> [Change],
        /// `key` without a kernel's namespaces, template arguments and parameters; null if it has none.
        short_key: Option<Arc<str>>,
    }
}

table! {
    /// Each counter of two builds, for the whole capture and then by region.
    CounterChange in "compare_counters" {
        /// `capture` or `region`.
        level: Level,
        /// As in `compare`.
        key: Arc<str>,
        /// The counter's name.
        counter: Arc<str>,
        /// Its unit.
        unit: Arc<str>,
        /// Its median over the base runs.
        base: Option<f64>,
        /// Its median over the new runs.
        new: Option<f64>,
        /// `new / base - 1`.
        change: Option<f64> [Change],
        /// Its samples were few, or a fifth of what they saw was other work.
        approximate: bool,
    }
}
