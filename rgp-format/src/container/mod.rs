//! The containers of a capture.
//!
//! [`legacy`] and [`rdf`] parse the two kinds of `.rgp` file from a byte slice without copying, and [`records`] has the
//! structs that both use. A size in a file is checked before it is used, and bytes that do not fit give [`Malformed`].

mod archive;
mod att;
mod counters;
mod error;
mod finish;
mod generation;
mod identify;
mod intel;
pub mod legacy;
mod limits;
mod parse;
mod profile;
pub mod rdf;
pub mod records;
mod source;
mod storage;
mod system;

pub use error::Malformed;
pub use parse::{Array, FixedText};
pub use system::Date;

// For our other crates: `Source` opens any input by its content, and reads it into the one `Profile`.
#[doc(hidden)]
pub use self::{
    att::ProfiledDispatch,
    counters::{CounterSeries, Counters},
    error::{ContainerError, ContainerErrorKind},
    profile::{
        ApiQueue, Calibration, Container, Correlation, LoaderEvent, MeasuredWork, Measurement, Problem, Producer,
        Profile, QueueEvent, QueueEventKind, StoredElf, Stream,
    },
    source::{ChunkInfo, INCOMPLETE_MARKER, Source},
    storage::{Spool, SpoolFile},
    system::{Api, ApiInfo, CpuInfo, GpuInfo, InstructionTrace},
};
