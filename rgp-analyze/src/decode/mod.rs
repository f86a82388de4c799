//! From token streams to traces: each engine's wave edges, commands and clock samples, still in its own shader clocks.

pub(crate) mod commands;
pub(crate) mod edges;
pub(crate) mod launchers;
mod reader;
pub(crate) mod samples;
mod store;
mod tracker;

use rgp_format::sqtt::scan::Kernel;
use rgp_format::sqtt::{self, Header};

pub(crate) use reader::decode;

use crate::{Error, ErrorKind};

/// How token streams are decoded. All give the same tables; `RGP_DECODER` chooses one by its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decoder {
    /// The fastest that this processor can run.
    #[default]
    Auto,
    /// With AVX2 vectors.
    Avx2,
    /// Fast on any processor.
    Portable,
    /// One token at a time, with no tricks: what the others are tested against.
    Plain,
}

impl Decoder {
    pub(crate) fn from_environment() -> Result<Self, Error> {
        match std::env::var("RGP_DECODER").unwrap_or_default().trim().to_lowercase().as_str() {
            "" | "auto" => Ok(Self::Auto),
            "avx2" => Ok(Self::Avx2),
            "portable" => Ok(Self::Portable),
            "plain" => Ok(Self::Plain),
            other => Err(Self::refuse(format!("there is no decoder `{other}`; choose auto, avx2, portable or plain"))),
        }
    }

    /// `None` for the plain decoder.
    pub(crate) fn kernel(self) -> Result<Option<Kernel>, Error> {
        match self {
            Self::Avx2 if Kernel::best() != Kernel::Avx2 => {
                Err(Self::refuse("this processor has no AVX2; choose auto".into()))
            }
            Self::Auto | Self::Avx2 => Ok(Some(Kernel::best())),
            Self::Portable => Ok(Some(Kernel::Portable)),
            Self::Plain => Ok(None),
        }
    }

    fn refuse(message: String) -> Error {
        Error::new(ErrorKind::Usage, "RGP_DECODER", message)
    }
}

/// What one stream gave.
#[derive(Default)]
pub(crate) struct Decoded {
    /// One, or several if they were joined end to end.
    pub(crate) traces: Vec<Trace>,
    /// Why the last trace ends before the stream does.
    pub(crate) broken: Option<sqtt::Error>,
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
    pub(crate) end_cycles: u64,
    /// No other trace follows it in its stream.
    pub(crate) is_last: bool,
    pub(crate) edges: edges::Edges,
    pub(crate) cohorts: Vec<launchers::Cohort>,
    pub(crate) counts: launchers::Counts,
    pub(crate) log: commands::Log,
    pub(crate) samples: samples::Samples,
    pub(crate) losses: Vec<Loss>,
    pub(crate) tally: Tally,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Checkpoint {
    /// Nibbles from the start of the stream.
    pub(crate) position: usize,
    /// The time of the token before it.
    pub(crate) cycles: u64,
    /// The number of edges before it.
    pub(crate) edge: usize,
}

/// A stretch in which tokens were lost, or in which the counts were still off because of that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loss {
    pub(crate) from: u64,
    pub(crate) to: u64,
    /// The first slot of the graphics pipe that some launcher had not passed.
    pub(crate) first_slot: u32,
}

/// What went wrong in a trace, or only looks so.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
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
    pub(crate) stalled_cycles: u64,
    pub(crate) throttles: u64,
}

impl Trace {
    fn new(header: Header, start: usize) -> Self {
        Self {
            header,
            checkpoints: vec![Checkpoint { position: start, cycles: 0, edge: 0 }],
            end: start,
            end_cycles: 0,
            is_last: false,
            edges: Default::default(),
            cohorts: Vec::new(),
            counts: Default::default(),
            log: Default::default(),
            samples: Default::default(),
            losses: Vec::new(),
            tally: Tally::default(),
        }
    }
}
