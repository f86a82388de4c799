//! What really happened in a modelled frame.

use std::collections::BTreeMap;

use crate::{Queue, Stage};

/// The answers for a capture. Times count from the earliest clock 0 of the streams.
///
/// Tokens hold whole clocks, so a reader's times can differ from these by [`Truth::TOLERANCE_NS`].
#[derive(Clone, Debug, Default)]
pub struct Truth {
    /// Draws, dispatches and barriers recorded while the trace ran, in the order of their first marker.
    pub events: Vec<Event>,
    /// Waves that ran during the trace for commands from before it.
    pub unowned_waves: u64,
    /// Time in which any wave ran.
    pub busy_ns: i64,
    /// False if tokens were dropped, a buffer filled or the trace was stopped early.
    pub complete: bool,
}

impl Truth {
    /// How far one time may be off, on a GPU of 1 GHz or more.
    pub const TOLERANCE_NS: i64 = 10;

    /// The waves of all events.
    pub fn waves(&self) -> u64 {
        self.events.iter().map(Event::waves).sum()
    }
}

/// What an event is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Compute work.
    Dispatch,
    /// Graphics work.
    Draw,
    /// A barrier.
    Barrier,
}

impl Kind {
    /// The name in tables.
    pub fn name(self) -> &'static str {
        ["dispatch", "draw", "barrier"][self as usize]
    }
}

/// A draw, dispatch or barrier.
#[derive(Clone, Debug)]
pub struct Event {
    /// What it is.
    pub kind: Kind,
    /// Where it ran.
    pub queue: Queue,
    /// The labels that its queue opened during the trace and has not closed, joined by `/`.
    pub region: Option<String>,
    /// The hash of the pipeline that ran, whatever the last bind marker says.
    pub pipeline: Option<u64>,
    /// False for work in a slot without an event marker, which is a child of the event before it.
    pub marked: bool,
    /// Whether context state was written since the draw before it; true for the first.
    pub context_roll: bool,
    /// The first wave's start; without waves, the time of the first marker.
    pub start_ns: i64,
    /// The last wave's end; without waves, the time of the last marker.
    pub end_ns: i64,
    /// Its share of [`Truth::busy_ns`], by waves in flight.
    pub attributed_ns: f64,
    /// The stages that had waves.
    pub stages: BTreeMap<Stage, StageTruth>,
    /// False if a token of its marker or of its waves is missing from the capture.
    pub intact: bool,
}

impl Event {
    /// Waves of all stages.
    pub fn waves(&self) -> u64 {
        self.stages.values().map(|stage| stage.waves).sum()
    }

    /// Threads of all stages.
    pub fn threads(&self) -> u64 {
        self.stages.values().map(|stage| stage.threads).sum()
    }
}

/// The waves of one stage of an event.
#[derive(Clone, Debug, Default)]
pub struct StageTruth {
    /// Their number.
    pub waves: u64,
    /// The sum of their lanes.
    pub threads: u64,
    /// The first start.
    pub start_ns: i64,
    /// The last end.
    pub end_ns: i64,
    /// Executions by traced waves, by bytes from the entry point. Instructions without a token are included.
    pub hits: BTreeMap<u32, u64>,
}
