//! An input, recognised by its content.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use super::att::{Entry, Traces, folder, gpus};
use super::counters::RawCounters;
use super::error::Refusal;
use super::identify::{FileKind, identify};
use super::rdf::samples::CounterSession;
use super::storage::{self, Watch};
use super::{
    ContainerError, ContainerErrorKind, Counters, Problem, Profile, archive, intel, legacy, limits, parse, rdf,
};

/// What `rgp capture` leaves in the folder of a run that lost captures. Its text says which.
pub const INCOMPLETE_MARKER: &str = "INCOMPLETE.txt";

/// A folder may hold thousands of files, which should not all be copied into memory.
const MAP_IN_FOLDER_FROM: u64 = 256 << 10;

/// A chunk of a legacy or RDF file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChunkInfo {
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
/// # Ok::<(), rgp_format::container::ContainerError>(())
/// ```
#[derive(Clone)]
pub struct Source(Arc<OpenedSource>);

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Source").field(&self.name()).finish()
    }
}

struct OpenedSource {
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
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ContainerError> {
        let path = path.as_ref();
        Self::open_as(path, &path.to_string_lossy())
    }

    /// Like [`open`](Self::open), with another spelling of the path for messages.
    pub fn open_as(path: &Path, name: &str) -> Result<Self, ContainerError> {
        let (on_disk, gpu) = gpus::split(path);
        Self::build(name, |opener| {
            opener.gpu = gpu.map(str::to_owned);
            opener.path(on_disk)
        })
    }

    /// Takes a capture that is already in memory. `name` is for messages.
    pub fn from_bytes(name: &str, bytes: impl Into<Bytes>) -> Result<Self, ContainerError> {
        Self::build(name, |opener| opener.file(bytes.into(), None))
    }

    /// Reads a capture to its end, such as from standard input. `name` is for messages.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self, ContainerError> {
        Self::build(name, |opener| opener.stream(reader))
    }

    fn build(
        name: &str,
        open: impl FnOnce(&mut Opener<'_>) -> Result<Content, Refusal>,
    ) -> Result<Self, ContainerError> {
        let mut opener = Opener { name, gpu: None, problems: Vec::new(), watches: Vec::new() };
        let content = open(&mut opener);
        let Opener { problems, watches, .. } = opener;
        let content = content.map_err(|refusal| explain(refusal, name, &watches))?;
        Ok(Self(Arc::new(OpenedSource { name: name.to_owned(), content, problems, watches })))
    }

    /// If `path` is a folder or zip archive with one run of a profiler, the path of its capture. Where it traced
    /// several GPUs or processes, there is one for each: `PATH#gpu=KEY`.
    pub fn profiler_captures(path: impl AsRef<Path>) -> Option<Vec<PathBuf>> {
        let path = path.as_ref();
        let names = if path.is_dir() {
            folder::find_run(path).ok()?.into_iter().map(|entry| entry.name).collect()
        } else {
            archive::names_in_zip(path)?
        };
        Some(gpus::paths(path, names.iter().map(String::as_str))).filter(|paths| !paths.is_empty())
    }

    /// Whether a profiler wrote into this very folder. If it has no traces, opening it says why.
    pub fn is_profiler_folder(path: impl AsRef<Path>) -> bool {
        folder::is_profilers(path.as_ref())
    }

    /// The path of a capture without its `#gpu=KEY`.
    pub fn path_on_disk(path: &Path) -> &Path {
        gpus::split(path).0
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
    pub fn chunks(&self) -> Result<Vec<ChunkInfo>, ContainerError> {
        self.read(|content| match content {
            Content::Legacy(bytes) => {
                let (chunks, _) = legacy::profile::walk(&legacy::LegacyFile::parse(bytes)?)?;
                Ok(chunks.iter().map(ChunkInfo::legacy).collect())
            }
            Content::Rdf(bytes) => {
                let mut chunks = ChunkInfo::rdf(&rdf::reader::RdfReader::new(bytes)?.file);
                chunks.sort_by_key(|chunk| chunk.offset);
                Ok(chunks)
            }
            _ => Ok(Vec::new()),
        })
    }

    /// The bytes of one of [`chunks`](Self::chunks): its header, then its data, decompressed.
    pub fn chunk_bytes(&self, chunk: &ChunkInfo) -> Result<Bytes, ContainerError> {
        let missing = || {
            let message = format!("it has no {} chunk number {}; list its chunks", chunk.kind, chunk.index);
            Refusal::new(ContainerErrorKind::NotFound, message)
        };
        self.read(|content| match content {
            Content::Legacy(bytes) => {
                Ok(bytes.slice_ref(parse::span(bytes, chunk.offset, chunk.size).ok_or_else(missing)?))
            }
            Content::Rdf(bytes) => {
                let reader = rdf::reader::RdfReader::new(bytes)?;
                let all = reader.file.entries().iter().zip(reader.file.chunks());
                let mut of_kind = all.filter(|(entry, _)| entry.id.to_str() == chunk.kind);
                let (_, raw) = of_kind.nth(chunk.index as usize).ok_or_else(missing)?;
                let raw = raw?;
                reader.check_sizes(&[raw])?;
                let data = reader.data(&raw)?;
                Ok(if raw.header.is_empty() { data } else { [raw.header, &data].concat().into() })
            }
            _ => Err(missing()),
        })
    }

    /// Reads everything but the counters. Token streams are found and decompressed, but not decoded.
    pub fn profile(&self) -> Result<Profile, ContainerError> {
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
    pub fn counters(&self) -> Result<Option<Counters>, ContainerError> {
        self.read(|content| match content {
            Content::Legacy(bytes) => {
                if let Some(finished) = legacy::samples::finished(bytes)? {
                    return Ok(Some(finished));
                }
                let Some(raw) = legacy::samples::raw(bytes)? else { return Ok(None) };
                let profile = legacy::profile::read(bytes)?;
                Ok(raw.derived(profile.gfx, profile.gpu.as_ref()))
            }
            Content::Rdf(bytes) => {
                let Some(session) = CounterSession::find(bytes)? else { return Ok(None) };
                match session.finished()? {
                    Some(finished) => Ok(Some(finished)),
                    None => session.derived(),
                }
            }
            _ => Ok(None),
        })
    }

    /// The hardware's own counters, one for each block and event, summed over the block's instances.
    pub fn raw_counters(&self) -> Result<Option<Counters>, ContainerError> {
        let raw = self.read(|content| match content {
            Content::Legacy(bytes) => legacy::samples::raw(bytes),
            Content::Rdf(bytes) => CounterSession::find(bytes)?.map(|session| session.raw()).transpose(),
            _ => Ok(None),
        })?;
        Ok(raw.and_then(RawCounters::summed))
    }

    /// Fails if a mapped file has changed since it was opened, in which case nothing read from it can be trusted.
    pub fn check_unchanged(&self) -> Result<(), ContainerError> {
        match changed(&self.0.watches) {
            Some(refusal) => Err(refusal.of(self.name())),
            None => Ok(()),
        }
    }

    fn read<T>(&self, read: impl FnOnce(&Content) -> Result<T, Refusal>) -> Result<T, ContainerError> {
        read(&self.0.content).map_err(|refusal| explain(refusal, self.name(), &self.0.watches))
    }
}

fn changed(watches: &[Watch]) -> Option<Refusal> {
    let message = "it changed while it was being read; open it again once its writer has finished";
    watches.iter().any(Watch::changed).then(|| Refusal::new(ContainerErrorKind::Changed, message))
}

/// A file that changed looks damaged, and is not.
fn explain(refusal: Refusal, name: &str, watches: &[Watch]) -> ContainerError {
    changed(watches).unwrap_or(refusal).of(name)
}

impl ChunkInfo {
    fn legacy(chunk: &legacy::RawLegacyChunk<'_>) -> Self {
        Self {
            kind: chunk.kind.name().into_owned(),
            index: chunk.index.into(),
            version: chunk.version.0.into(),
            minor_version: Some(chunk.version.1.into()),
            offset: chunk.offset,
            size: chunk.bytes.len() as u64,
        }
    }

    fn rdf(file: &rdf::RdfFile<'_>) -> Vec<Self> {
        let mut counts = HashMap::new();
        let chunk = |entry: rdf::IndexEntry<'_>| {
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
    /// Of a profiler's traces, only those of the GPU with this key are read.
    gpu: Option<String>,
    problems: Vec<Problem>,
    watches: Vec<Watch>,
}

impl Opener<'_> {
    fn path(&mut self, path: &Path) -> Result<Content, Refusal> {
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            let mut entries = folder::find_run(path)?;
            if let Some(gpu) = &self.gpu {
                gpus::keep_only(&mut entries, gpu)?;
            }
            let traces = Traces::gather(&entries, None, |entry| self.neighbour(entry))?;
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
            return Err(Refusal::new(ContainerErrorKind::Io, "it is not a regular file; replace it with one"));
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
        match drained.error {
            Some(error) => Err(error.into()),
            None => self.file(drained.bytes, None),
        }
    }

    fn file(&mut self, bytes: Bytes, path: Option<&Path>) -> Result<Content, Refusal> {
        let file_name = Path::new(self.name).file_name().unwrap_or_default().to_string_lossy();
        let archive::Unpacked { kind, bytes, name, traces, problems } =
            archive::unpack(bytes, &file_name, self.gpu.as_deref())?;
        if self.gpu.is_some() && traces.is_none() {
            return Err(Refusal::new(
                ContainerErrorKind::NotFound,
                "only a profiler's folder has GPUs to choose from; leave out `#gpu=`",
            ));
        }
        self.problems = problems;
        Ok(match (kind, traces) {
            (_, Some(traces)) => Content::Att(Box::new(traces), Some(bytes)),
            (FileKind::Legacy, _) => Content::Legacy(bytes),
            (FileKind::Rdf, _) => Content::Rdf(bytes),
            (FileKind::IntelMeasure, _) => Content::IntelMeasure(bytes),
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
