//! An input, recognised by its content.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::error::Refusal;
use super::storage::{self, Watch};
use super::{Error, ErrorKind, Profile, legacy, limits, parse};

/// A chunk of a legacy or RDF file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chunk {
    /// Its type's name, or its RDF identifier.
    pub kind: String,
    /// Its number among the chunks of its kind.
    pub index: u32,
    /// Its version; in a legacy file, the major one.
    pub version: u32,
    /// The minor version, in a legacy file.
    pub minor_version: Option<u32>,
    /// Where in the file it begins.
    pub offset: u64,
    /// Its bytes in the file, header included.
    pub size: u64,
}

/// An opened capture. Clones share its bytes.
#[derive(Clone, Debug)]
pub struct Source(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    name: String,
    bytes: Bytes,
    watch: Option<Watch>,
}

impl Source {
    /// Opens a file or a pipe.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Refusal::from(error).of(&name))?;
        if !path.is_file() {
            return Self::from_reader(&name, file);
        }
        let (bytes, watch) = storage::load(file, path).map_err(|error| Refusal::from(error).of(&name))?;
        Self::new(&name, bytes, watch)
    }

    /// Takes a capture that is already in memory. `name` is for messages.
    pub fn from_bytes(name: &str, bytes: impl Into<Bytes>) -> Result<Self, Error> {
        Self::new(name, bytes.into(), None)
    }

    /// Reads a capture to its end, such as from standard input. `name` is for messages.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self, Error> {
        let drained = storage::drain(reader, limits::expansion_of(usize::MAX)).map_err(|refusal| refusal.of(name))?;
        match drained.error {
            Some(error) => Err(Refusal::from(error).of(name)),
            None => Self::new(name, drained.bytes, None),
        }
    }

    fn new(name: &str, bytes: Bytes, watch: Option<Watch>) -> Result<Self, Error> {
        if !bytes.starts_with(legacy::MAGIC) {
            return Err(Error::new(ErrorKind::NotACapture, name, "it is not a capture; give an .rgp file"));
        }
        Ok(Self(Arc::new(Inner { name: name.to_owned(), bytes, watch })))
    }

    /// Whether `path` is a folder that rocprofv3 wrote, and so one capture.
    pub fn is_trace_folder(path: impl AsRef<Path>) -> bool {
        let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).any(|path| path.extension().is_some_and(|extension| extension == "att"))
    }

    /// The path or name that it was opened with.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The file, decompressed; `None` for a folder.
    pub fn bytes(&self) -> Option<Bytes> {
        Some(self.0.bytes.clone())
    }

    /// The chunks, in file order.
    pub fn chunks(&self) -> Result<Vec<Chunk>, Error> {
        let file = legacy::File::parse(&self.0.bytes).map_err(|error| Refusal::from(error).of(self.name()))?;
        let (chunks, _) = legacy::profile::walk(&file).map_err(|refusal| refusal.of(self.name()))?;
        let row = |chunk: &legacy::RawChunk<'_>| Chunk {
            kind: chunk.kind.name().into_owned(),
            index: chunk.index.into(),
            version: chunk.version.0.into(),
            minor_version: Some(chunk.version.1.into()),
            offset: chunk.offset,
            size: chunk.bytes.len() as u64,
        };
        Ok(chunks.iter().map(row).collect())
    }

    /// The bytes of one of [`chunks`](Self::chunks), header included.
    pub fn chunk_bytes(&self, chunk: &Chunk) -> Result<Bytes, Error> {
        let bytes = parse::span(&self.0.bytes, chunk.offset, chunk.size).map(|bytes| self.0.bytes.slice_ref(bytes));
        bytes.ok_or_else(|| Error::new(ErrorKind::NotFound, self.name(), "it has no such chunk"))
    }

    /// Reads everything but the tokens and the counters.
    pub fn profile(&self) -> Result<Profile, Error> {
        legacy::profile::read(&self.0.bytes).map_err(|refusal| refusal.of(self.name()))
    }

    /// Fails if a mapped file has changed since it was opened.
    pub fn check_unchanged(&self) -> Result<(), Error> {
        if self.0.watch.iter().any(Watch::changed) {
            let message = "it changed while it was being read; open it again once its writer has finished";
            return Err(Error::new(ErrorKind::Changed, self.name(), message));
        }
        Ok(())
    }
}
