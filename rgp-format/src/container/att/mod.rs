//! rocprofv3's output: a bare token stream for each dispatch and engine, and the code objects beside them.

pub(super) mod folder;
mod names;

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use names::{CodeName, TraceName, has_extension};

use super::error::Refusal;
use super::generation::StreamHeader;
use super::identify::Kind;
use super::{Container, ErrorKind, GpuInfo, Problem, Producer, Profile, StoredElf, Stream, archive, limits};
use crate::Gfx;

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

/// The traces of one process on one GPU, as a finished profile.
#[derive(Debug)]
pub(super) struct Traces(pub(super) Profile);

impl Traces {
    /// Reads the traces among `entries`, or takes the `single` one given, and then reads their code objects.
    pub(super) fn gather<K>(
        entries: &[Entry<K>],
        single: Option<(&str, Bytes)>,
        mut load: impl FnMut(&Entry<K>) -> Result<Bytes, Refusal>,
    ) -> Result<Self, Refusal> {
        let profile = Profile { container: Container::Att, producer: Some(Producer::Rocprofv3), ..Profile::default() };
        let mut traces = Self(profile);
        let prefix = match single {
            Some((name, bytes)) => {
                traces.add_stream(name, bytes, 0)?;
                TraceName::parse(name).map(|name| name.prefix).or_else(|| traces.only_prefix(entries))
            }
            None => Some(traces.add_run(entries, &mut load)?),
        };
        traces.add_code(entries, prefix, load);
        Ok(traces)
    }

    /// Adds the traces of the process and GPU that has the most, and returns their prefix.
    fn add_run<'e, K>(
        &mut self,
        entries: &'e [Entry<K>],
        load: &mut impl FnMut(&Entry<K>) -> Result<Bytes, Refusal>,
    ) -> Result<&'e str, Refusal> {
        let mut runs = BTreeMap::<_, Vec<_>>::new();
        for entry in entries {
            match TraceName::parse(&entry.name) {
                Some(name) => runs.entry((name.prefix, name.gpu)).or_default().push((name, entry)),
                None if has_extension(&entry.name, "att") => {
                    let message = format!("{:?} is not named as rocprofv3 names traces and was left out", entry.name);
                    self.0.problems.push(Problem::notice("unreadable_trace", message));
                }
                None => {}
            }
        }
        let count = runs.len();
        let size = |run: &[(_, &Entry<K>)]| run.iter().map(|(_, entry)| u128::from(entry.size)).sum::<u128>();
        let ((prefix, gpu), mut run) = runs.into_iter().rev().max_by_key(|(_, run)| size(run)).unwrap_or_default();
        limits::check(run.len(), limits::STREAMS, "traces")?;
        if count > 1 {
            let message = format!(
                "it holds the traces of {count} processes or GPUs, and only the largest, {prefix}_{gpu}_*, was read; \
                 to see another, move its files and the code objects to a folder of their own"
            );
            self.0.problems.push(Problem::loss("other_gpu", message));
        }
        run.sort_by_key(|(name, _)| (name.dispatch, name.engine));
        // A trace may lie beside a compressed copy of itself.
        run.dedup_by_key(|(name, _)| (name.dispatch, name.engine));
        let mut first_refusal = None;
        for (part, files) in (0..).zip(run.chunk_by(|a, b| a.0.dispatch == b.0.dispatch)) {
            for (name, entry) in files {
                let added = load(entry).and_then(|bytes| self.add_file(&entry.name, bytes, part));
                let Err(refusal) = added.map_err(|refusal| refusal.within(&format!("{:?}", entry.name))) else {
                    continue;
                };
                if refusal.kind == ErrorKind::Limit {
                    return Err(refusal);
                }
                let message = format!("dispatch {} lacks this engine's waves: {refusal}", name.dispatch);
                self.0.problems.push(Problem::loss("unreadable_trace", message).on_engine(name.engine));
                first_refusal.get_or_insert(refusal);
            }
        }
        first_refusal.filter(|_| self.0.streams.is_empty()).map_or(Ok(prefix), Err)
    }

    fn add_file(&mut self, name: &str, bytes: Bytes, part: u32) -> Result<(), Refusal> {
        let unpacked = archive::unpack(bytes, name)?;
        if unpacked.kind != Kind::Att || unpacked.traces.is_some() {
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
        let parsed = TraceName::parse(name);
        let engine = parsed.map_or(stated_engine, |name| name.engine);
        // The hardware writes 32 bytes at a time.
        let cut = bytes.len() % 32 != header_bytes;
        if cut {
            let message = format!("{name:?} is cut short after {} bytes; copy or capture it again", bytes.len());
            self.0.problems.push(Problem::loss("cut_file", message).on_engine(engine));
        }
        let dispatch = parsed.map(|name| name.dispatch);
        self.0.streams.push(Stream { engine, part, bytes, traced_unit, dispatch, cut, ..Stream::default() });
        Ok(())
    }

    /// A renamed trace has lost its prefix, but the code objects beside it may all have the same.
    fn only_prefix<'e, K>(&mut self, entries: &'e [Entry<K>]) -> Option<&'e str> {
        let names = entries.iter().filter_map(|entry| CodeName::parse(&entry.name));
        let prefixes: BTreeSet<_> = names.map(|name| name.prefix).collect();
        let prefix = prefixes.first().copied().filter(|_| prefixes.len() == 1)?;
        let message =
            format!("the trace was renamed, so the code objects {prefix}_* beside it are assumed to be its own");
        self.0.problems.push(Problem::notice("assumed_code_objects", message));
        Some(prefix)
    }

    fn add_code<K>(
        &mut self,
        entries: &[Entry<K>],
        prefix: Option<&str>,
        mut load: impl FnMut(&Entry<K>) -> Result<Bytes, Refusal>,
    ) {
        let named = entries.iter().filter_map(|entry| Some((CodeName::parse(&entry.name)?, entry)));
        let mut objects: Vec<_> = named.filter(|(name, _)| Some(name.prefix) == prefix).collect();
        objects.sort_by_key(|(name, _)| name.id);
        for (name, entry) in &objects {
            match load(entry) {
                Ok(bytes) => self.0.elves.push(StoredElf { bytes, hash: Some(name.id.into()) }),
                Err(refusal) => {
                    let message = format!("the kernels of {:?} have no names or code: {refusal}", entry.name);
                    self.0.problems.push(Problem::notice("unreadable_code_object", message));
                }
            }
        }
        let targets: BTreeSet<_> = objects.iter().map(|(name, _)| name.target).collect();
        if let Some(&target) = targets.first().filter(|target| targets.len() == 1 && target.starts_with("gfx")) {
            // The header of gfx11.5 is that of gfx11.
            if self.0.gfx == Some(Gfx::Gfx11) && target.starts_with("gfx115") {
                self.0.gfx = Some(Gfx::Gfx11_5);
            }
            self.0.gpu = Some(GpuInfo { target: Some(target.to_owned()), ..GpuInfo::default() });
        }
    }
}

fn not_a_trace() -> Refusal {
    Refusal::damaged("it does not begin with the header of a thread trace")
}
