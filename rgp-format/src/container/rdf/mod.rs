//! RDF, the container of AMD's current drivers, and the chunks that a profile keeps in it.
//!
//! A 32-byte header points to an index. Each entry of that names a chunk and its two byte ranges, a header and
//! data, of which the data may be compressed. Crash dumps and memory traces use the same container.
//!
//! ```
//! use rgp_format::container::rdf::{RdfChunk, RdfFile};
//!
//! /// The bytes of tokens in a profile.
//! fn token_bytes(bytes: &[u8]) -> Result<usize, rgp_format::container::Malformed> {
//!     let mut total = 0;
//!     for chunk in RdfFile::parse(bytes)?.chunks() {
//!         let chunk = chunk?;
//!         if let RdfChunk::SqttData(stream) = chunk.parse(&chunk.data()?)? {
//!             total += stream.value.tokens.len();
//!         }
//!     }
//!     Ok(total)
//! }
//!
//! assert!(token_bytes(b"AMD_RDF ").is_err());
//! ```
//!
//! The container was checked against AMD's sample crash dump and memory trace. No profile written by AMD's driver
//! was available, so the chunks that only profiles have follow the writers' source.

mod chunks;
mod layouts;
pub(super) mod profile;
pub(super) mod reader;
pub(super) mod samples;

use std::borrow::Cow;

pub use chunks::RdfChunk;
pub use layouts::{
    CodeObjectCorrelation, DerivedSession, PerGpu, ProcessInfo, RdfApiInfo, RdfAsicInfo, RdfCodeObject,
    RdfDerivedRecord, RdfQueueEvent, SpmSession, SqttData, SqttHeader, StringTable, TraceFailure, UserMarkerHistory,
};

use super::parse::{Array, FixedText, at, record, span};
use super::{Malformed, limits};

pub(super) const MAGICS: [&[u8]; 2] = [b"AMD_RDF ", b"RTA_DATA"];
const ENTRY_BYTES: u32 = 64;

record! {
    /// The start of the file.
    pub struct RdfHeader {
        /// The container's version, 3.
        8 => version: u32,
        /// Where the index begins. It is written last, so it is 0 if the writer died.
        16 => index_offset: u64,
        /// The bytes of the index.
        24 => index_size: u64,
    }

    /// An entry of the index.
    pub struct IndexEntry<'a> {
        /// The chunk's kind, such as `SqttData`. It may repeat.
        0 => id: FixedText<'a, 16>,
        /// How the data is stored: 0 as it is, 1 as a zstd frame.
        16 => compression: u8,
        /// The chunk's version, from 1.
        20 => version: u32,
        /// Where its header begins.
        24 => header_offset: u64,
        /// The bytes of its header.
        32 => header_size: u64,
        /// Where its data begins.
        40 => data_offset: u64,
        /// The bytes of its data, as stored.
        48 => data_size: u64,
        /// The bytes of its data after decompression; 0 if it is not compressed.
        56 => expanded_size: u64,
    }
}

impl IndexEntry<'_> {
    /// Where the chunk begins: at its header, if it has one.
    pub fn offset(&self) -> u64 {
        if self.header_size > 0 { self.header_offset } else { self.data_offset }
    }
}

/// An RDF file of any kind.
#[derive(Clone, Copy, Debug)]
pub struct RdfFile<'a> {
    header: RdfHeader,
    index: Array<'a, IndexEntry<'a>>,
    bytes: &'a [u8],
}

impl<'a> RdfFile<'a> {
    /// Reads the header and finds the index.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let header: RdfHeader = at(bytes, 0)
            .filter(|_| MAGICS.iter().any(|magic| bytes.starts_with(magic)))
            .ok_or(Malformed { what: "file header", offset: 0 })?;
        let index = span(bytes, header.index_offset, header.index_size)
            .filter(|index| header.index_offset > 0 && index.len() % ENTRY_BYTES as usize == 0)
            .and_then(|index| Array::new(index, u32::try_from(index.len()).ok()? / ENTRY_BYTES, ENTRY_BYTES))
            .ok_or(Malformed { what: "index", offset: header.index_offset })?;
        Ok(Self { header, index, bytes })
    }

    /// The file header.
    pub fn header(&self) -> &RdfHeader {
        &self.header
    }

    /// The index.
    pub fn entries(&self) -> Array<'a, IndexEntry<'a>> {
        self.index
    }

    /// The chunks, in the order of the index. One that lies outside the file does not affect the others.
    pub fn chunks(&self) -> impl Iterator<Item = Result<RawRdfChunk<'a>, Malformed>> + use<'a> {
        let bytes = self.bytes;
        // The offset of an empty range means nothing.
        let range = move |offset: u64, size: u64| span(bytes, if size == 0 { 0 } else { offset }, size);
        self.index.iter().map(move |entry| {
            range(entry.header_offset, entry.header_size)
                .zip(range(entry.data_offset, entry.data_size))
                .map(|(header, stored)| RawRdfChunk { entry, header, stored })
                .ok_or(Malformed { what: "chunk", offset: entry.offset() })
        })
    }
}

/// A chunk that is neither decompressed nor parsed yet.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RawRdfChunk<'a> {
    /// Its entry in the index.
    pub entry: IndexEntry<'a>,
    /// Its header.
    pub header: &'a [u8],
    /// Its data, as stored.
    pub stored: &'a [u8],
}

impl<'a> RawRdfChunk<'a> {
    /// Its data, borrowed unless it has to be decompressed.
    pub fn data(&self) -> Result<Cow<'a, [u8]>, Malformed> {
        let size = self.entry.expanded_size;
        let expanded = match self.entry.compression {
            0 => return Ok(self.stored.into()),
            1 if self.stored.is_empty() => Some(Vec::new()),
            1 if size <= limits::expansion_of(self.stored.len()) => {
                usize::try_from(size).ok().and_then(|size| zstd::bulk::decompress(self.stored, size).ok())
            }
            _ => None,
        };
        expanded.filter(|data| data.len() as u64 == size).map(Cow::Owned).ok_or(self.malformed("compressed chunk"))
    }

    fn malformed(&self, what: &'static str) -> Malformed {
        Malformed { what, offset: self.entry.offset() }
    }
}
