//! Files, and the one [`Profile`] that every container is read into.

mod error;
mod finish;
mod generation;
pub mod legacy;
mod limits;
mod parse;
mod profile;
pub mod records;
mod source;
mod storage;
mod system;

pub use error::{Error, ErrorKind, Malformed};
pub use parse::{Array, Text};
pub use profile::*;
pub use source::{Chunk, Source};
pub use system::{Api, ApiInfo, CpuInfo, Date, GpuInfo, InstructionTrace};
