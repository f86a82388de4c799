//! Files, and the one [`Profile`] that every container is read into.
//!
//! [`Source`] opens any input by its content, and gives its [`Profile`], [`Counters`] and [`ChunkInfo`]s. Damage that
//! leaves something readable is a [`Problem`] in the profile; all else is an [`ContainerError`].
//!
//! ```no_run
//! use rgp_format::container::Source;
//!
//! let profile = Source::open("frame.rgp")?.profile()?;
//! for stream in &profile.streams {
//!     println!("engine {}: {} bytes of tokens", stream.engine, stream.bytes.len());
//! }
//! # Ok::<(), rgp_format::container::ContainerError>(())
//! ```
//!
//! Beneath it, [`legacy`] and [`rdf`] parse the two `.rgp` containers from a byte slice without copying.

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

pub use att::ProfiledDispatch;
pub use counters::{Counter, Counters};
pub use error::{ContainerError, ContainerErrorKind, Malformed};
pub use parse::{Array, FixedText};
pub use profile::*;
pub use source::{ChunkInfo, INCOMPLETE_MARKER, Source};
pub use system::{Api, ApiInfo, CpuInfo, Date, GpuInfo, InstructionTrace};
