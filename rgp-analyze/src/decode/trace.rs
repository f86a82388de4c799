//! What one engine recorded, in its own shader clocks.

use rgp_format::sqtt::{self, Header};

use super::{clock_samples, commands, edges, launchers, wave_totals};
use crate::time::Cycles;

/// What one stream gave.
#[derive(Default)]
pub(crate) struct Decoded {
    /// One, or several if they were joined end to end.
    pub(crate) traces: Vec<Trace>,
    /// Why the last trace ends before the stream does.
    pub(crate) broken: Option<sqtt::StreamError>,
    /// Why the capture must be refused.
    pub(crate) past_limit: Option<String>,
}

/// What one engine recorded from one start of the trace.
pub(crate) struct Trace {
    pub(crate) header: Header,
    /// Token boundaries from which it can be read again, the first being its header.
    pub(crate) checkpoints: Vec<Checkpoint>,
    /// The nibble at which it ends.
    pub(crate) end: usize,
    pub(crate) end_cycles: Cycles,
    /// No other trace follows it in its stream.
    pub(crate) is_last: bool,
    /// False if it is known to have no instruction token.
    pub(crate) may_have_instructions: bool,
    pub(crate) edges: edges::Edges,
    /// Of the edges that were forgotten.
    pub(crate) folded: wave_totals::WaveTotals,
    pub(crate) cohorts: Vec<launchers::Cohort>,
    pub(crate) counts: launchers::LaunchCounts,
    pub(crate) log: commands::CommandList,
    pub(crate) samples: clock_samples::RealtimeSamples,
    pub(crate) losses: Vec<Loss>,
    pub(crate) incidents: TraceIncidents,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Checkpoint {
    /// Nibbles from the start of the stream.
    pub(crate) position: usize,
    /// The time of the token before it.
    pub(crate) cycles: Cycles,
    /// The number of edges before it.
    pub(crate) edge: usize,
}

/// A stretch in which tokens were lost, or in which the counts were still off because of that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loss {
    pub(crate) from: Cycles,
    pub(crate) to: Cycles,
    /// The first slot of the graphics pipe that some launcher had not passed.
    pub(crate) first_slot: u32,
}

/// What went wrong in a trace, or only looks so.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TraceIncidents {
    /// Waves that were in flight when the trace began.
    pub(crate) older: u64,
    /// Other waves that ended without having started.
    pub(crate) unknown_ends: u64,
    /// Waves whose slot was taken again before they ended.
    pub(crate) lost_ends: u64,
    /// Waves still running at the end.
    pub(crate) outlived: u64,
    /// Waves saved for a context switch.
    pub(crate) saved: u64,
    pub(crate) lost_packets: u64,
    pub(crate) dropped_registers: u64,
    /// Times that the trace held up the GPU, and for how long.
    pub(crate) stalls: u64,
    pub(crate) stalled_cycles: Cycles,
    pub(crate) throttles: u64,
}

impl Trace {
    /// Drops what only the making of events needs.
    pub(crate) fn keep_only_waves(&mut self) {
        self.log = Default::default();
        self.counts = Default::default();
        self.cohorts.shrink_to_fit();
    }

    pub(super) fn new(header: Header, start: usize) -> Self {
        Self {
            header,
            checkpoints: vec![Checkpoint { position: start, cycles: Cycles::ZERO, edge: 0 }],
            end: start,
            end_cycles: Cycles::ZERO,
            is_last: false,
            may_have_instructions: true,
            edges: Default::default(),
            folded: Default::default(),
            cohorts: Vec::new(),
            counts: Default::default(),
            log: Default::default(),
            samples: Default::default(),
            losses: Vec::new(),
            incidents: TraceIncidents::default(),
        }
    }
}
