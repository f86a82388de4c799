//! An input, recognised by its content.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::att::{Entry, Traces, folder};
use super::counters::RawCounters;
use super::error::Refusal;
use super::identify::{Kind, identify};
use super::rdf::samples::Session;
use super::storage::{self, Watch};
use super::{Counters, Error, ErrorKind, Problem, Profile, archive, intel, legacy, limits, parse, rdf};

/// A folder may hold thousands of files, which should not all be copied into memory.
const MAP_IN_FOLDER_FROM: u64 = 256 << 10;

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

/// An opened capture of any kind, decompressed if need be. Clones share its bytes.
///
/// Large files are mapped, and their tokens are not touched until someone decodes them. Call
/// [`check_unchanged`](Self::check_unchanged) before trusting what was read from one.
///
/// ```
/// use rgp_format::container::{Container, Source};
///
/// let log = "1000,1192,0,1,64,0,0,1,compute,4096,0x0,0x0,0x0,0x0,0x0,0x9c41,0x0,0x0,52.083,10.000\n";
/// let profile = Source::from_bytes("run.csv", log)?.profile()?;
/// assert_eq!(profile.container, Container::IntelMeasure);
/// assert_eq!(profile.measurements[0].duration_ns, 10_000);
/// # Ok::<(), rgp_format::container::Error>(())
/// ```
#[derive(Clone)]
pub struct Source(Arc<Inner>);

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Source").field(&self.name()).finish()
    }
}

struct Inner {
    name: String,
    content: Content,
    /// What went wrong in unpacking it.
    problems: Vec<Problem>,
    watches: Vec<Watch>,
}

enum Content {
    Legacy(Bytes),
    Rdf(Bytes),
    IntelMeasure(Bytes),
    /// With the one file that they came from, if any.
    Att(Box<Traces>, Option<Bytes>),
}

impl Source {
    /// Opens a file, a pipe or a rocprofv3 output folder. A single `.att` file finds its code objects beside it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::build(&path.display().to_string(), |opener| opener.path(path))
    }

    /// Takes a capture that is already in memory. `name` is for messages.
    pub fn from_bytes(name: &str, bytes: impl Into<Bytes>) -> Result<Self, Error> {
        Self::build(name, |opener| opener.file(bytes.into(), None))
    }

    /// Reads a capture to its end, such as from standard input. `name` is for messages.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self, Error> {
        Self::build(name, |opener| opener.stream(reader))
    }

    fn build(name: &str, open: impl FnOnce(&mut Opener<'_>) -> Result<Content, Refusal>) -> Result<Self, Error> {
        let mut opener = Opener { name, problems: Vec::new(), watches: Vec::new() };
        let content = open(&mut opener);
        let Opener { problems, watches, .. } = opener;
        let content = content.map_err(|refusal| explain(refusal, name, &watches))?;
        Ok(Self(Arc::new(Inner { name: name.to_owned(), content, problems, watches })))
    }

    /// Whether `path` is a folder with one run of rocprofv3, and so one capture and not several.
    pub fn is_trace_folder(path: impl AsRef<Path>) -> bool {
        folder::find_run(path.as_ref()).is_ok()
    }

    /// The path or name that it was opened with.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The file, decompressed; `None` for a folder. That of an `.att` file lacks the code objects beside it.
    pub fn bytes(&self) -> Option<Bytes> {
        match &self.0.content {
            Content::Legacy(bytes) | Content::Rdf(bytes) | Content::IntelMeasure(bytes) => Some(bytes.clone()),
            Content::Att(_, bytes) => bytes.clone(),
        }
    }

    /// The chunks of a legacy file or any RDF file, in file order. Other inputs have none.
    pub fn chunks(&self) -> Result<Vec<Chunk>, Error> {
        self.read(|content| match content {
            Content::Legacy(bytes) => {
                let (chunks, _) = legacy::profile::walk(&legacy::File::parse(bytes)?)?;
                Ok(chunks.iter().map(Chunk::legacy).collect())
            }
            Content::Rdf(bytes) => {
                let mut chunks = Chunk::rdf(&rdf::reader::Reader::new(bytes)?.file);
                chunks.sort_by_key(|chunk| chunk.offset);
                Ok(chunks)
            }
            _ => Ok(Vec::new()),
        })
    }

    /// The bytes of one of [`chunks`](Self::chunks): its header, then its data, decompressed.
    pub fn chunk_bytes(&self, chunk: &Chunk) -> Result<Bytes, Error> {
        let missing = || {
            let message = format!("it has no {} chunk number {}; list its chunks", chunk.kind, chunk.index);
            Refusal::new(ErrorKind::NotFound, message)
        };
        self.read(|content| match content {
            Content::Legacy(bytes) => {
                Ok(bytes.slice_ref(parse::span(bytes, chunk.offset, chunk.size).ok_or_else(missing)?))
            }
            Content::Rdf(bytes) => {
                let reader = rdf::reader::Reader::new(bytes)?;
                let all = reader.file.entries().iter().zip(reader.file.chunks());
                let mut of_kind = all.filter(|(entry, _)| entry.id.to_str() == chunk.kind);
                let raw = of_kind.nth(chunk.index as usize).ok_or_else(missing)?.1?;
                reader.check_sizes(&[raw])?;
                let data = reader.data(&raw)?;
                Ok(if raw.header.is_empty() { data } else { [raw.header, &data].concat().into() })
            }
            _ => Err(missing()),
        })
    }

    /// Reads everything but the counters. Token streams are found and decompressed, but not decoded.
    pub fn profile(&self) -> Result<Profile, Error> {
        let mut profile = self.read(|content| match content {
            Content::Legacy(bytes) => legacy::profile::read(bytes),
            Content::Rdf(bytes) => rdf::profile::read(bytes),
            Content::IntelMeasure(bytes) => intel::read(bytes),
            Content::Att(traces, _) => Ok(traces.0.clone()),
        })?;
        profile.problems.splice(..0, self.0.problems.iter().cloned());
        Ok(profile)
    }

    /// The named counters: those in the file, or else those that its raw counters give. `None` if there are none.
    pub fn counters(&self) -> Result<Option<Counters>, Error> {
        self.read(|content| match content {
            Content::Legacy(bytes) => legacy::samples::finished(bytes)?.map_or_else(
                || {
                    let Some(raw) = legacy::samples::raw(bytes)? else { return Ok(None) };
                    let profile = legacy::profile::read(bytes)?;
                    Ok(raw.derived(profile.gfx, profile.gpu.as_ref()))
                },
                |counters| Ok(Some(counters)),
            ),
            Content::Rdf(bytes) => {
                let Some(session) = Session::find(bytes)? else { return Ok(None) };
                session.finished()?.map_or_else(|| session.derived(), |counters| Ok(Some(counters)))
            }
            _ => Ok(None),
        })
    }

    /// The hardware's own counters, one for each block and event, summed over the block's instances.
    pub fn raw_counters(&self) -> Result<Option<Counters>, Error> {
        let raw = self.read(|content| match content {
            Content::Legacy(bytes) => legacy::samples::raw(bytes),
            Content::Rdf(bytes) => Session::find(bytes)?.map(|session| session.raw()).transpose(),
            _ => Ok(None),
        })?;
        Ok(raw.and_then(RawCounters::summed))
    }

    /// Fails if a mapped file has changed since it was opened, in which case nothing read from it can be trusted.
    pub fn check_unchanged(&self) -> Result<(), Error> {
        changed(&self.0.watches).map_or(Ok(()), |refusal| Err(refusal.of(self.name())))
    }

    fn read<T>(&self, read: impl FnOnce(&Content) -> Result<T, Refusal>) -> Result<T, Error> {
        read(&self.0.content).map_err(|refusal| explain(refusal, self.name(), &self.0.watches))
    }
}

fn changed(watches: &[Watch]) -> Option<Refusal> {
    let message = "it changed while it was being read; open it again once its writer has finished";
    watches.iter().any(Watch::changed).then(|| Refusal::new(ErrorKind::Changed, message))
}

/// A file that changed looks damaged, and is not.
fn explain(refusal: Refusal, name: &str, watches: &[Watch]) -> Error {
    changed(watches).unwrap_or(refusal).of(name)
}

impl Chunk {
    fn legacy(chunk: &legacy::RawChunk<'_>) -> Self {
        Self {
            kind: chunk.kind.name().into_owned(),
            index: chunk.index.into(),
            version: chunk.version.0.into(),
            minor_version: Some(chunk.version.1.into()),
            offset: chunk.offset,
            size: chunk.bytes.len() as u64,
        }
    }

    fn rdf(file: &rdf::File<'_>) -> Vec<Self> {
        let mut counts = HashMap::new();
        let chunk = |entry: rdf::Entry<'_>| {
            let kind = entry.id.to_str().into_owned();
            let index = *counts.entry(kind.clone()).and_modify(|count| *count += 1).or_insert(0);
            let size = entry.header_size.saturating_add(entry.data_size);
            Self { kind, index, version: entry.version, minor_version: None, offset: entry.offset(), size }
        };
        file.entries().iter().map(chunk).collect()
    }
}

struct Opener<'a> {
    name: &'a str,
    problems: Vec<Problem>,
    watches: Vec<Watch>,
}

impl Opener<'_> {
    fn path(&mut self, path: &Path) -> Result<Content, Refusal> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            let traces = Traces::gather(&folder::find_run(path)?, None, |entry| self.neighbour(entry))?;
            Ok(Content::Att(Box::new(traces), None))
        } else if metadata.is_file() {
            let bytes = self.load(path, storage::SMALL_BYTES)?;
            self.file(bytes, Some(path))
        } else {
            self.stream(File::open(path)?)
        }
    }

    fn load(&mut self, path: &Path, map_from: u64) -> Result<Bytes, Refusal> {
        let (bytes, watch) = storage::load(path, map_from)?;
        self.watches.extend(watch);
        Ok(bytes)
    }

    fn neighbour(&mut self, entry: &Entry<PathBuf>) -> Result<Bytes, Refusal> {
        // Opening a pipe that no one writes to would never return.
        if !fs::metadata(&entry.key)?.is_file() {
            return Err(Refusal::new(ErrorKind::Io, "it is not a regular file; replace it with one"));
        }
        self.load(&entry.key, MAP_IN_FOLDER_FROM)
    }

    /// Refuses an endless foreign stream by its head.
    fn stream(&mut self, mut reader: impl Read) -> Result<Content, Refusal> {
        let mut head = Vec::new();
        if reader.by_ref().take(limits::HEAD_BYTES as u64).read_to_end(&mut head)? < limits::HEAD_BYTES {
            return self.file(head.into(), None);
        }
        identify(&head, self.name)?;
        let drained = storage::drain(Cursor::new(head).chain(reader), limits::EXPANDED_BYTES)?;
        drained.error.map_or_else(|| self.file(drained.bytes, None), |error| Err(error.into()))
    }

    fn file(&mut self, bytes: Bytes, path: Option<&Path>) -> Result<Content, Refusal> {
        let file_name = Path::new(self.name).file_name().unwrap_or_default().to_string_lossy();
        let archive::Unpacked { kind, bytes, name, traces, problems } = archive::unpack(bytes, &file_name)?;
        self.problems = problems;
        Ok(match (kind, traces) {
            (_, Some(traces)) => Content::Att(Box::new(traces), Some(bytes)),
            (Kind::Legacy, _) => Content::Legacy(bytes),
            (Kind::Rdf, _) => Content::Rdf(bytes),
            (Kind::IntelMeasure, _) => Content::IntelMeasure(bytes),
            _ => {
                // A folder that cannot be listed only leaves the kernels without names.
                let listing = path.and_then(|path| folder::list(std::path::absolute(path).ok()?.parent()?).ok());
                let (beside, _) = listing.unwrap_or_default();
                let traces = Traces::gather(&beside, Some((&name, bytes.clone())), |entry| self.neighbour(entry))?;
                Content::Att(Box::new(traces), Some(bytes))
            }
        })
    }
}
