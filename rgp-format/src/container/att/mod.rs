//! The output of rocprofv3 and rocprofv2: a bare token stream for each dispatch and engine, and beside them the code
//! objects and the files that describe the GPU and the dispatches. Any file but the traces may be missing.

mod agents;
mod dispatches;
mod files;
pub(super) mod folder;
pub(super) mod gpus;
mod names;
mod sheet;
mod sources;

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use dispatches::KernelText;
pub use dispatches::ProfiledDispatch;
use files::{EntryKey, Files};
use names::{CodeName, DispatchName, TraceName, has_extension};

use super::error::Refusal;
use super::generation::StreamHeader;
use super::identify::FileKind;
use super::{Container, ContainerErrorKind, GpuInfo, Problem, Producer, Profile, StoredElf, Stream, archive, limits};
use crate::code::Target;
use crate::diagnostic::DiagnosticCode;

/// A file in a folder or an archive, with the `key` that opens it there.
#[derive(Debug)]
pub(super) struct Entry<K> {
    pub(super) name: String,
    pub(super) size: u64,
    pub(super) key: K,
}

impl<K> Entry<K> {
    pub(super) fn is_trace(&self) -> bool {
        TraceName::parse(&self.name).is_some()
    }
}

/// The trace files of one process on one GPU.
type ProfilerFiles<'a, K> = Vec<(TraceName<'a>, &'a Entry<K>)>;

/// The traces of one process on one GPU, as a finished profile.
#[derive(Debug)]
pub(super) struct Traces(pub(super) Profile);

impl Traces {
    /// Reads the traces among `entries`, or takes the `single` one given, and then reads the files that belong to them.
    pub(super) fn gather<K: EntryKey>(
        entries: &[Entry<K>],
        single: Option<(&str, Bytes)>,
        mut load: impl FnMut(&Entry<K>) -> Result<Bytes, Refusal>,
    ) -> Result<Self, Refusal> {
        let profile = Profile { container: Container::Att, producer: Some(Producer::Rocprofv3), ..Profile::default() };
        let mut traces = Self(profile);
        let mut files = Files::new(entries, &mut load);
        let mut listed_code = Vec::new();
        let name = match single {
            Some((file_name, bytes)) => {
                let name = TraceName::parse(file_name);
                if let Some(name) = name {
                    let description = traces.describe(name.dispatch, &mut files);
                    traces.0.dispatches.push(description.dispatch);
                    listed_code = description.code_objects;
                }
                traces.add_stream(file_name, bytes, 0)?;
                name
            }
            None => {
                let run = traces.choose_run(entries);
                let name = run.first().map(|&(name, _)| name);
                listed_code = traces.add_run(run, &mut files)?;
                name
            }
        };
        match name {
            Some(name) if name.producer() == Producer::Rocprofv2 => {
                traces.0.producer = Some(Producer::Rocprofv2);
                traces.add_listed_code(listed_code, name.prefix, &mut files);
            }
            Some(name) => {
                traces.add_code_and_gpu(name.prefix, &mut files);
                traces.add_kernel_trace(name.prefix, &mut files);
                let ids = traces.0.dispatches.iter().filter_map(|dispatch| dispatch.id);
                traces.0.sources = sources::read(&mut files, name.prefix, name.gpu, ids);
            }
            None => {
                if let Some(prefix) = traces.only_prefix(entries) {
                    traces.add_code_and_gpu(prefix, &mut files);
                }
            }
        }
        Ok(traces)
    }

    /// The traces of the process and GPU that has the most.
    fn choose_run<'a, K>(&mut self, entries: &'a [Entry<K>]) -> ProfilerFiles<'a, K> {
        let mut runs = BTreeMap::<_, ProfilerFiles<'a, K>>::new();
        for entry in entries {
            if let Some(name) = TraceName::parse(&entry.name) {
                runs.entry((name.prefix, name.gpu)).or_default().push((name, entry));
            } else if has_extension(&entry.name, "att") {
                let message = format!("{:?} is not named as rocprofv3 names traces and was left out", entry.name);
                self.0.problems.push(Problem::without_loss(DiagnosticCode::UnreadableTrace, message));
            }
        }
        let count = runs.len();
        let size = |run: &ProfilerFiles<'a, K>| run.iter().map(|(_, entry)| u128::from(entry.size)).sum::<u128>();
        let keys: Vec<_> = runs.values().map(|run| gpus::key(&run[0].0)).collect();
        let run = runs.into_values().rev().max_by_key(size).unwrap_or_default();
        if count > 1 {
            let message = format!(
                "it holds the traces of {count} processes or GPUs, and only the largest, {}, was read; to name one, \
                 add {}KEY to the path, with a key from {}",
                gpus::key(&run[0].0),
                gpus::GPU_SUFFIX,
                keys.join(", ")
            );
            self.0.problems.push(Problem::new(DiagnosticCode::OtherGpu, message));
        }
        run
    }

    /// Adds a part for each dispatch, in order of their ids. Gives the code objects that rocprofv2 lists for them.
    fn add_run<K: EntryKey>(
        &mut self,
        mut run: ProfilerFiles<'_, K>,
        files: &mut Files<'_, K>,
    ) -> Result<Vec<(u64, String)>, Refusal> {
        limits::check(run.len(), limits::STREAMS, "traces")?;
        run.sort_by_key(|(name, _)| (name.dispatch, name.engine));
        // A trace may lie beside a compressed copy of itself.
        run.dedup_by_key(|(name, _)| (name.dispatch, name.engine));
        let mut parts = Vec::new();
        for engines in run.chunk_by(|a, b| a.0.dispatch == b.0.dispatch) {
            parts.push((self.describe(engines[0].0.dispatch, files), engines));
        }
        parts.sort_by_key(|(description, _)| description.dispatch.id.unwrap_or(u64::MAX));

        let mut listed_code = Vec::new();
        let mut first_refusal = None;
        for (part, (description, engines)) in (0..).zip(parts) {
            let dispatch = description.dispatch.id.map_or("a dispatch".to_owned(), |id| format!("dispatch {id}"));
            self.0.dispatches.push(description.dispatch);
            listed_code.extend(description.code_objects);
            for (name, entry) in engines {
                let Err(refusal) = files.load(entry).and_then(|bytes| self.add_file(&entry.name, bytes, part)) else {
                    continue;
                };
                let refusal = refusal.within(&format!("{:?}", entry.name));
                if refusal.kind == ContainerErrorKind::Limit {
                    return Err(refusal);
                }
                let message = format!("{dispatch} lacks this engine's waves: {refusal}");
                self.0.problems.push(Problem::new(DiagnosticCode::UnreadableTrace, message).on_engine(name.engine));
                first_refusal.get_or_insert(refusal);
            }
        }
        match first_refusal {
            Some(refusal) if self.0.streams.is_empty() => Err(refusal),
            _ => Ok(listed_code),
        }
    }

    /// What a trace's name says of its dispatch, and for rocprofv2 the text file of that name.
    fn describe<K: EntryKey>(&mut self, name: DispatchName<'_>, files: &mut Files<'_, K>) -> KernelText {
        match name {
            DispatchName::Id(id) => {
                KernelText { dispatch: ProfiledDispatch { id: Some(id), ..Default::default() }, ..Default::default() }
            }
            DispatchName::OfKernel { kernel, number } => {
                let file = format!("{kernel}_v{number}_kernel.txt");
                let mut text = self.read_description(&file, files, KernelText::parse).unwrap_or_default();
                text.dispatch.name.get_or_insert_with(|| kernel[names::folder_of(kernel).len()..].to_owned());
                text
            }
        }
    }

    /// `None` if the file is missing, or if it is unreadable, which is then a problem.
    fn read_description<K: EntryKey, T>(
        &mut self,
        name: &str,
        files: &mut Files<'_, K>,
        read: impl FnOnce(&[u8]) -> Result<T, String>,
    ) -> Option<T> {
        let entry = files.find(name)?;
        let bytes = files.load_up_to(entry, limits::DESCRIPTION_BYTES).map_err(|refusal| refusal.to_string());
        match bytes.and_then(|bytes| read(&bytes)) {
            Ok(facts) => Some(facts),
            Err(cause) => {
                let message = format!(
                    "in {name:?}, {cause}; what only that file says is null. Use the file as the profiler wrote it"
                );
                self.0.problems.push(Problem::new(DiagnosticCode::UnreadableDescription, message));
                None
            }
        }
    }

    fn add_file(&mut self, name: &str, bytes: Bytes, part: u32) -> Result<(), Refusal> {
        let unpacked = archive::unpack(bytes, name, None)?;
        if unpacked.kind != FileKind::Att || unpacked.traces.is_some() {
            return Err(not_a_trace());
        }
        self.0.problems.extend(unpacked.problems);
        self.add_stream(name, unpacked.bytes, part)
    }

    fn add_stream(&mut self, name: &str, bytes: Bytes, part: u32) -> Result<(), Refusal> {
        let header = StreamHeader::of(&bytes).ok_or_else(not_a_trace)?;
        if self.0.gfx.is_some_and(|gfx| Some(gfx) != header.gfx()) {
            return Err(Refusal::damaged("its header names another generation than the other traces do"));
        }
        self.0.gfx = header.gfx();
        // The software header has the traced CU in bits 20 to 23, and may have the engine from bit 26.
        let (stated_engine, traced_unit, header_bytes) = match header {
            StreamHeader::Software(word) => (word as u32 >> 26, Some(word as u32 >> 20 & 15), 8),
            StreamHeader::Hardware(_) => (0, None, 0),
        };
        let engine = TraceName::parse(name).map_or(stated_engine, |name| name.engine);
        // The hardware writes 32 bytes at a time.
        let cut = bytes.len() % 32 != header_bytes;
        let len = bytes.len();
        let dispatch = self.0.dispatches.get(part as usize).and_then(|dispatch| dispatch.id);
        let mut stream = Stream { engine, part, bytes, traced_unit, dispatch, cut, ..Stream::default() };
        if let Some(blank) = stream.empty_if_blank() {
            self.0.problems.push(blank);
        } else if cut {
            self.0.problems.push(Problem::new(DiagnosticCode::CutFile, why_cut(name, len)).on_engine(engine));
        }
        self.0.streams.push(stream);
        Ok(())
    }

    /// A renamed trace has lost its prefix, but the code objects beside it may all have the same.
    fn only_prefix<'a, K>(&mut self, entries: &'a [Entry<K>]) -> Option<&'a str> {
        let names = entries.iter().filter_map(|entry| CodeName::parse(&entry.name));
        let prefix = only(names.map(|name| name.prefix))?;
        let message =
            format!("the trace was renamed, so the code objects {prefix}_* beside it are assumed to be its own");
        self.0.problems.push(Problem::new(DiagnosticCode::AssumedCodeObjects, message));
        Some(prefix)
    }

    fn add_code_and_gpu<K: EntryKey>(&mut self, prefix: &str, files: &mut Files<'_, K>) {
        let named = files.entries.iter().filter_map(|entry| Some((CodeName::parse(&entry.name)?, entry)));
        let mut objects: Vec<_> = named.filter(|(name, _)| name.prefix == prefix).collect();
        objects.sort_by_key(|(name, _)| name.id);
        for (name, entry) in &objects {
            self.add_code_object(name.id, entry, files);
        }

        let target = only(objects.iter().map(|(name, _)| name.target)).filter(|target| target.starts_with("gfx"));
        let engines = self.0.streams.iter().map(|stream| stream.engine + 1).max().unwrap_or(0);
        let traced = agents::Traced { gfx: self.0.gfx, target, engines };
        let described = self
            .read_description(&prefixed(prefix, "agent_info.csv"), files, |bytes| agents::traced_gpu(bytes, &traced));
        let named = target.map(|target| GpuInfo { target: Some(target.to_owned()), ..GpuInfo::default() });
        self.0.gpu = described.or(named);

        let target = self.0.gpu.as_ref().and_then(|gpu| Target::named(gpu.target.as_deref()?));
        if let Some(target) = target.filter(|target| self.0.gfx.is_some_and(|gfx| target.writes_header_of(gfx))) {
            self.0.gfx = Some(target.gfx());
        }
    }

    /// Runs of rocprofv2 pile up in one folder, and each numbers its code objects anew. An id that stands for several
    /// files is given none.
    fn add_listed_code<K: EntryKey>(&mut self, listed: Vec<(u64, String)>, folder: &str, files: &mut Files<'_, K>) {
        let mut names_by_id = BTreeMap::<u64, BTreeSet<String>>::new();
        for (id, name) in listed {
            names_by_id.entry(id).or_default().insert(name);
        }
        for (id, names) in names_by_id {
            if let Some(entry) = only(names.into_iter()).and_then(|name| files.find(&format!("{folder}{name}"))) {
                self.add_code_object(id, entry, files);
            }
        }
    }

    fn add_code_object<K: EntryKey>(&mut self, id: u64, entry: &Entry<K>, files: &mut Files<'_, K>) {
        match files.load(entry) {
            Ok(bytes) => self.0.elves.push(StoredElf { bytes, hash: Some(id.into()) }),
            Err(refusal) => {
                let message = format!("the kernels of {:?} have no names or code: {refusal}", entry.name);
                self.0.problems.push(Problem::new(DiagnosticCode::UnreadableCodeObject, message));
            }
        }
    }

    fn add_kernel_trace<K: EntryKey>(&mut self, prefix: &str, files: &mut Files<'_, K>) {
        let mut described = std::mem::take(&mut self.0.dispatches);
        let name = prefixed(prefix, "kernel_trace.csv");
        self.read_description(&name, files, |bytes| dispatches::read_kernel_trace(bytes, &mut described));
        self.0.dispatches = described;
    }
}

fn prefixed(prefix: &str, name: &str) -> String {
    if prefix.is_empty() { name.to_owned() } else { format!("{prefix}_{name}") }
}

/// The one value that all of `values` have.
fn only<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

fn why_cut(name: &str, len: usize) -> String {
    // Trace buffers are whole pages.
    if len.is_multiple_of(4096) {
        format!(
            "{name:?} has {len} bytes, which is the size of a buffer and of no whole trace; unless the profiler's own \
             file is longer, the hardware left the buffer unfinished, so trace the kernel again"
        )
    } else {
        format!("{name:?} is cut short after {len} bytes; copy or capture it again")
    }
}

fn not_a_trace() -> Refusal {
    Refusal::damaged("it does not begin with the header of a thread trace")
}
