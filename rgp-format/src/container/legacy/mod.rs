//! The `B00P` container of Mesa, tinygrad, ROCm CLR and AMD's drivers before 2024.
//!
//! A 56-byte header is followed by chunks, back to back, each of which begins with its type, version and size.
//! Nothing is copied: [`LegacyFile::chunks`] frames them, and [`RawLegacyChunk::parse`] reads one on request.
//!
//! ```
//! use rgp_format::container::legacy::{LegacyChunk, LegacyFile};
//!
//! /// The bytes of tokens in a capture.
//! fn token_bytes(bytes: &[u8]) -> Result<usize, rgp_format::container::Malformed> {
//!     let mut total = 0;
//!     for chunk in LegacyFile::parse(bytes)?.chunks() {
//!         if let LegacyChunk::SqttData(tokens) = chunk?.parse()? {
//!             total += tokens.len();
//!         }
//!     }
//!     Ok(total)
//! }
//!
//! assert!(token_bytes(b"not a capture").is_err());
//! ```
//!
//! The versions that Mesa 25 and 26 write were checked against its files. The others follow the writers' source.

mod chunks;
mod code;
mod counters;
pub(super) mod profile;
pub(super) mod samples;

use std::borrow::Cow;

pub use chunks::{
    LegacyApiInfo, LegacyAsicInfo, LegacyChunk, LegacyCpuInfo, LegacyQueueEvent, LegacyTrigger, QueueTimings, SqttDesc,
};
pub use code::{CodeObjects, IsaBlob, IsaDatabase, IsaRecord};
pub use counters::{DerivedRecord, DerivedSpm, Spm};

use super::parse::{at, record};
use super::{Date, Malformed};

pub(super) const MAGIC: &[u8] = b"B00P";
const FILE_HEADER_BYTES: usize = 56;
const CHUNK_HEADER_BYTES: usize = 16;

record! {
    /// The start of the file.
    pub struct LegacyHeader {
        /// Always 1.
        4 => major_version: u32,
        /// Informative only: each chunk has a version of its own.
        8 => minor_version: u32,
        /// Bit 0: semaphore timings come from the operating system. Bit 1: semaphores have no GPU times.
        12 => flags: u32,
        /// Where the first chunk begins.
        16 => first_chunk: u32,
        /// The local time, in the order of C's `struct tm`.
        20 => time: [i32; 9],
    }
}

impl LegacyHeader {
    /// When the capture was taken, if that was recorded.
    pub fn date(&self) -> Option<Date> {
        let within = |index: usize, max: u32| u32::try_from(self.time[index]).ok().filter(|&value| value <= max);
        Some(Date {
            year: within(5, 8000)? + 1900,
            month: within(4, 11)? + 1,
            day: within(3, 31).filter(|&day| day > 0)?,
            hour: within(2, 23)?,
            minute: within(1, 59)?,
            second: within(0, 60)?,
        })
    }
}

/// The type of a chunk. Unknown types are values too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChunkKind(pub u8);

macro_rules! chunk_kinds {
    ($($(#[$doc:meta])* $constant:ident = $code:literal, $name:literal;)*) => {
        impl ChunkKind {
            $($(#[$doc])* pub const $constant: Self = Self($code);)*

            /// The name in tables, such as `SqttData`, or `Unknown200`.
            pub fn name(self) -> Cow<'static, str> {
                match self.0 {
                    $($code => $name.into(),)*
                    other => format!("Unknown{other}").into(),
                }
            }
        }
    };
}

chunk_kinds! {
    /// The GPU.
    ASIC_INFO = 0, "AsicInfo";
    /// What the next token stream is.
    SQTT_DESC = 1, "SqttDesc";
    /// A token stream.
    SQTT_DATA = 2, "SqttData";
    /// The API and the capture's settings.
    API_INFO = 3, "ApiInfo";
    /// Shaders, until 2021.
    ISA_DATABASE = 4, "IsaDatabase";
    /// Queues and their events.
    QUEUE_TIMINGS = 5, "QueueTimings";
    /// One instant on both clocks.
    CLOCK_CALIBRATION = 6, "ClockCalibration";
    /// The host.
    CPU_INFO = 7, "CpuInfo";
    /// Raw counters.
    SPM = 8, "Spm";
    /// ELF files.
    CODE_OBJECTS = 9, "CodeObjects";
    /// Where they were loaded.
    LOADER_EVENTS = 10, "LoaderEvents";
    /// Which pipelines they belong to.
    PSO_CORRELATION = 11, "PsoCorrelation";
    /// Derived counters under their former number, which the instrumentation table also had.
    OLD_DERIVED_SPM = 12, "OldDerivedSpm";
    /// Counters of the data fabric. Its only writer contradicts its own layout, so it stays opaque.
    FABRIC_SPM = 13, "FabricSpm";
    /// Its layout is not public.
    INSTRUMENTATION = 14, "Instrumentation";
    /// Derived counters.
    DERIVED_SPM = 128, "DerivedSpm";
    /// Its layout is not public.
    DRIVER_OVERRIDES = 129, "DriverOverrides";
}

/// How a chunk's extent was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChunkFraming {
    /// From its header.
    Whole,
    /// The size in its header is impossible, but its contents state one that fits.
    Repaired,
    /// The file ends inside it.
    Cut,
}

/// A chunk that is framed but not yet parsed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RawLegacyChunk<'a> {
    /// Its type.
    pub kind: ChunkKind,
    /// Its number among the chunks of its type.
    pub index: u8,
    /// Its major and minor version.
    pub version: (u16, u16),
    /// Where in the file it begins.
    pub offset: u64,
    /// Its bytes, from the first of its 16-byte header.
    pub bytes: &'a [u8],
    /// Whether it is whole.
    pub framing: ChunkFraming,
}

/// A legacy capture.
#[derive(Clone, Copy, Debug)]
pub struct LegacyFile<'a> {
    header: LegacyHeader,
    bytes: &'a [u8],
}

impl<'a> LegacyFile<'a> {
    /// Reads the file header.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        at::<LegacyHeader>(bytes, 0)
            .filter(|header| (FILE_HEADER_BYTES..=bytes.len()).contains(&(header.first_chunk as usize)))
            .filter(|_| bytes.starts_with(MAGIC))
            .map(|header| Self { header, bytes })
            .ok_or(Malformed { what: "file header", offset: 0 })
    }

    /// The file header.
    pub fn header(&self) -> &LegacyHeader {
        &self.header
    }

    /// The chunks, in file order. A cut chunk or an error is the last item.
    pub fn chunks(&self) -> impl Iterator<Item = Result<RawLegacyChunk<'a>, Malformed>> + use<'a> {
        let bytes = self.bytes;
        let mut next = self.header.first_chunk as usize;
        std::iter::from_fn(move || {
            let offset = next as u64;
            let chunk = frame(bytes.get(next..).filter(|rest| !rest.is_empty())?, offset);
            next = chunk.map_or(bytes.len(), |chunk| next + chunk.bytes.len());
            Some(chunk.ok_or(Malformed { what: "chunk header", offset }))
        })
    }
}

fn frame(rest: &[u8], offset: u64) -> Option<RawLegacyChunk<'_>> {
    let header = rest.get(..CHUNK_HEADER_BYTES)?;
    let kind = ChunkKind(at(header, 0)?);
    let fitting = |size: u32| rest.get(..size as usize).filter(|bytes| bytes.len() >= CHUNK_HEADER_BYTES);
    // Declared signed; read unsigned, a chunk of more than 2 GiB is still whole.
    let size: u32 = at(header, 8)?;
    let (bytes, framing) = match (fitting(size), restated_size(kind, rest).and_then(fitting)) {
        (Some(bytes), _) => (bytes, ChunkFraming::Whole),
        (None, Some(bytes)) => (bytes, ChunkFraming::Repaired),
        (None, None) if size as usize > rest.len() => (rest, ChunkFraming::Cut),
        (None, None) => return None,
    };
    Some(RawLegacyChunk {
        kind,
        index: at(header, 1)?,
        version: (at(header, 6)?, at(header, 4)?),
        offset,
        bytes,
        framing,
    })
}

/// The two largest kinds of chunk state their size a second time.
fn restated_size(kind: ChunkKind, chunk: &[u8]) -> Option<u32> {
    match kind {
        ChunkKind::SQTT_DATA => at::<u32>(chunk, 20)?.checked_add(24),
        ChunkKind::CODE_OBJECTS => at(chunk, 24),
        _ => None,
    }
}
