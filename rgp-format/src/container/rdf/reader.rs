//! An RDF file whose index has passed the limits, with its chunks decompressed on demand.

use bytes::Bytes;

use super::{RawRdfChunk, RdfChunk, RdfFile, RdfHeader};
use crate::container::error::Refusal;
use crate::container::limits::{self, MIB};
use crate::container::parse::at;
use crate::container::{ContainerErrorKind, Malformed, storage};

pub(in crate::container) struct RdfReader<'a> {
    bytes: &'a Bytes,
    pub(in crate::container) file: RdfFile<'a>,
}

impl<'a> RdfReader<'a> {
    pub(in crate::container) fn new(bytes: &'a Bytes) -> Result<Self, Refusal> {
        if let Some(RdfHeader { version, .. }) = at(bytes, 0).filter(|header: &RdfHeader| header.version != 3) {
            let message = format!("it is an RDF file of version {version}, and only 3 is known; try a newer rgp");
            return Err(Refusal::new(ContainerErrorKind::Unsupported, message));
        }
        let file = RdfFile::parse(bytes).map_err(|error| match (error.what, error.offset) {
            ("index", 0) => Refusal::damaged(
                "this RDF file has no index, which is written last: it is still being written, or its writer died",
            ),
            ("index", offset) => Refusal::damaged(format!(
                "this RDF file is cut short or damaged: it has {} bytes, and the index at byte {offset}, without \
                 which no chunk can be found, does not fit",
                bytes.len()
            )),
            _ => error.into(),
        })?;
        limits::check(file.entries().len(), limits::CHUNKS, "chunks")?;
        Ok(Self { bytes, file })
    }

    /// The chunks that have one of the identifiers, provided that reading them all stays within the limits.
    pub(super) fn select(&self, ids: &[&str]) -> Result<Vec<RawRdfChunk<'a>>, Refusal> {
        let wanted = |chunk: &RawRdfChunk<'_>| ids.iter().any(|id| id.as_bytes() == chunk.entry.id.bytes());
        let chunks: Vec<_> = self.file.chunks().flatten().filter(wanted).collect();
        self.check_sizes(&chunks)?;
        Ok(chunks)
    }

    pub(in crate::container) fn check_sizes(&self, chunks: &[RawRdfChunk<'_>]) -> Result<(), Refusal> {
        if chunks.iter().map(|chunk| chunk.stored.len() as u64).sum::<u64>() > self.bytes.len() as u64 {
            return Err(Refusal::damaged("the chunks in its index overlap"));
        }
        let compressed = chunks.iter().filter(|chunk| chunk.entry.compression != 0);
        let expanded = compressed.fold(0, |sum: u64, chunk| sum.saturating_add(chunk.entry.expanded_size));
        let limit = limits::rdf_expansion_of(self.bytes.len());
        if expanded > limit {
            let message = format!(
                "its chunks claim to expand to {} MiB, and the limit for a file of this size is {} MiB; \
                 capture it again without compression",
                expanded / MIB,
                limit / MIB
            );
            return Err(Refusal::new(ContainerErrorKind::Limit, message));
        }
        Ok(())
    }

    pub(in crate::container) fn data(&self, chunk: &RawRdfChunk<'_>) -> Result<Bytes, Refusal> {
        let size = chunk.entry.expanded_size;
        match chunk.entry.compression {
            0 => Ok(self.bytes.slice_ref(chunk.stored)),
            1 if size >= storage::SMALL_BYTES => {
                let decoder = zstd::Decoder::with_buffer(chunk.stored)?;
                let drained = storage::drain(std::io::Read::take(decoder, size + 1), size + 1)?;
                let whole = drained.error.is_none() && drained.bytes.len() as u64 == size;
                Ok(whole.then_some(drained.bytes).ok_or(chunk.malformed("compressed chunk"))?)
            }
            _ => Ok(chunk.data()?.into_owned().into()),
        }
    }

    /// Shows `visit` the contents of `chunk`, and the data that they borrow from.
    pub(super) fn with<T>(
        &self,
        chunk: &RawRdfChunk<'_>,
        visit: impl FnOnce(RdfChunk<'_>, &Bytes) -> T,
    ) -> Result<T, Refusal> {
        let data = self.data(chunk)?;
        Ok(visit(chunk.parse(&data)?, &data))
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.file.entries().iter().any(|entry| entry.id.bytes() == id.as_bytes())
    }

    /// The chunks that lie outside the file, with their identifiers.
    pub(super) fn strays(&self) -> impl Iterator<Item = (String, Malformed)> + use<'a> {
        let pairs = self.file.entries().iter().zip(self.file.chunks());
        pairs.filter_map(|(entry, chunk)| chunk.err().map(|error| (entry.id.to_str().into_owned(), error)))
    }
}
