//! Reading a store. It takes no lock: only parts with a catalogue are read, and their rows never change.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;

use crate::columns::Table;
use crate::error::{Error, ErrorKind};
use crate::store::catalogue::{CATALOGUE, KeyColumns, StoredCapture, all_tables};
use crate::store::folder::{PartNumber, StoreFolder, damaged};
use crate::store::identity::FileStamp;
use crate::store::selector::Selector;
use crate::store::snapshot::{Snapshot, TABLES};
use crate::store::tags::Tags;
use crate::store::version::AnalysisVersion;
use crate::store::{catalogue, file};
use crate::{batch, parallel};

/// Whether a path names a store, or some of its runs as in `STORE#commit=abc`.
pub fn is_store(path: impl AsRef<Path>) -> bool {
    Selector::parse(path.as_ref()).is_some()
}

/// One of the [`TABLES`] of a store, or its catalogue `captures`, in the order of storing. Its first columns are
/// `capture`, `run`, `capture_id` and the tags. `STORE#commit=abc` gives only the rows with these tags.
pub fn read(store: impl AsRef<Path>, table: &str) -> Result<Table, Error> {
    let name = store.as_ref().to_string_lossy();
    let selector = Selector::parse(store.as_ref())
        .ok_or_else(|| Error::new(ErrorKind::NotFound, &name, "it is not a store; `rgp ingest` makes one"))?;
    let index = all_tables().position(|known| known.eq_ignore_ascii_case(table.trim())).ok_or_else(|| {
        let known = all_tables().collect::<Vec<_>>().join(", ");
        Error::new(ErrorKind::Usage, &name, format!("a store has no table `{table}`; choose from {known}"))
    })?;
    let table = TABLES.get(index).unwrap_or(&CATALOGUE);
    let (reader, captures) = StoreReader::open(&selector.store)?;
    let chosen = selector.choose(&captures.iter().map(|one| (&*one.run, &one.tags)).collect::<Vec<_>>())?;
    let replaced = replaced_runs(&captures);
    let is_kept = |(capture, is_chosen): (&StoredCapture, bool)| is_chosen && !replaced.contains(&capture.entry.run_id);
    let chosen: Vec<_> = captures.iter().zip(chosen).map(is_kept).collect();

    let captures: Vec<_> = captures.into_iter().zip(chosen).collect();
    let parts: Vec<_> = captures.chunk_by(|(a, _), (b, _)| a.part == b.part).collect();
    let count = |capture: &StoredCapture| capture.rows.get(index).map_or(1, |rows| rows.map_or(0, |(_, count)| count));
    let read = |captures: &&[(StoredCapture, bool)]| {
        if !captures.iter().any(|(capture, is_chosen)| *is_chosen && count(capture) > 0) {
            return Ok(None);
        }
        let whole = catalogue::to_table(table, &reader.read(captures[0].0.part, index)?, KeyColumns::With);
        let keep = captures.iter().flat_map(|(one, is_chosen)| std::iter::repeat_n(*is_chosen, count(one)));
        whole.filter(keep).map(Some)
    };
    let tables: Vec<_> =
        batch::map(&parts, read).into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
    match Table::concat(&tables) {
        Some(table) => Ok(table),
        None => {
            let empty = reader.without_rows(index)?.ok_or_else(|| {
                Error::new(ErrorKind::NotFound, &name, format!("its captures were ingested without `{table}`"))
            })?;
            Ok(catalogue::to_table(table, &empty, KeyColumns::With)
                .with_note("none of these captures has any such rows"))
        }
    }
}

/// The chosen runs of a store, in the order of ingestion.
pub(super) fn stored_runs(selector: &Selector) -> Result<Vec<StoredRun>, Error> {
    let (reader, captures) = StoreReader::open(&selector.store)?;
    let reader = Arc::new(reader);
    let replaced = replaced_runs(&captures);
    let mut runs: Vec<StoredRun> = Vec::new();
    let mut index_of = HashMap::new();
    for capture in captures.into_iter().filter(|capture| !replaced.contains(&capture.entry.run_id)) {
        let index = *index_of.entry(capture.entry.run_id.clone()).or_insert(runs.len());
        if index == runs.len() {
            runs.push(StoredRun { reader: reader.clone(), captures: Vec::new() });
        }
        runs[index].captures.push(capture);
    }

    // The runs of a shared job stand together, where its first one was stored.
    let mut job_places = HashMap::new();
    let mut placed = Vec::new();
    for (index, mut run) in runs.into_iter().enumerate() {
        let place = match &run.first().entry.job {
            Some(job) => *job_places.entry(job.clone()).or_insert(index),
            None => index,
        };
        run.captures.sort_by_key(|capture| capture.entry.file);
        placed.push((place, run));
    }
    placed.sort_by_key(|(place, run)| (*place, run.first().entry.position));
    let names: Vec<_> = placed.iter().map(|(_, run)| (run.name(), run.tags())).collect();
    let chosen = selector.choose(&names)?;
    Ok(placed.into_iter().zip(chosen).filter(|&(_, is_chosen)| is_chosen).map(|((_, run), _)| run).collect())
}

/// The ids of the incomplete runs that a later run with the same path and tags replaces. Such a run was most likely
/// ingested while it was being written.
fn replaced_runs(captures: &[StoredCapture]) -> HashSet<Arc<str>> {
    let mut complete_files: HashMap<&str, u64> = HashMap::new();
    let mut latest_in_place = HashMap::new();
    for capture in captures {
        let entry = &capture.entry;
        if !complete_files.contains_key(&*entry.run_id) {
            latest_in_place.insert((&entry.run_path, &capture.tags), &entry.run_id);
        }
        *complete_files.entry(&entry.run_id).or_default() += u64::from(entry.complete);
    }
    let is_replaced = |capture: &&StoredCapture| {
        let entry = &capture.entry;
        complete_files[&*entry.run_id] < entry.files
            && latest_in_place.get(&(&entry.run_path, &capture.tags)) != Some(&&entry.run_id)
    };
    captures.iter().filter(is_replaced).map(|capture| capture.entry.run_id.clone()).collect()
}

/// The captures of one run, at least one.
#[derive(Debug)]
pub(super) struct StoredRun {
    reader: Arc<StoreReader>,
    captures: Vec<StoredCapture>,
}

impl StoredRun {
    fn first(&self) -> &StoredCapture {
        &self.captures[0]
    }

    fn lacks(&self) -> u64 {
        self.first().entry.files.saturating_sub(self.captures.len() as u64)
    }

    pub(super) fn name(&self) -> &str {
        &self.first().run
    }

    pub(super) fn tags(&self) -> &Tags {
        &self.first().tags
    }

    pub(super) fn load(&self, wanted: &[&str]) -> Result<Vec<Snapshot>, Error> {
        let lacks = self.lacks();
        let files = self.first().entry.files;
        let run = &self.first().run;
        let loss =
            (lacks > 0).then(|| format!("The store lacks {lacks} of the {files} files of {run}; ingest it again."));
        self.captures
            .iter()
            .map(|capture| self.reader.snapshot(capture, wanted)?.having_lost(loss.as_deref()))
            .collect()
    }
}

struct StoreReader {
    folder: StoreFolder,
    /// The rows that each part has in each of [`TABLES`].
    sizes: BTreeMap<PartNumber, Vec<usize>>,
    /// The files read last, by part and table: runs that follow each other mostly share them.
    recent: Mutex<VecDeque<((PartNumber, usize), Table)>>,
}

impl std::fmt::Debug for StoreReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.folder.fmt(f)
    }
}

impl StoreReader {
    fn open(store: &Path) -> Result<(Self, Vec<StoredCapture>), Error> {
        let folder = StoreFolder::open(store)?;
        let parts = folder.parts(CATALOGUE)?;
        let mut sizes = BTreeMap::new();
        let mut captures = Vec::new();
        for (&part, listing) in parts.iter().zip(batch::map(&parts, |&part| catalogue::list(&folder, part))) {
            let (listed, totals) = listing?;
            captures.extend(listed);
            sizes.insert(part, totals);
        }
        Ok((Self { folder, sizes, recent: Mutex::default() }, captures))
    }

    /// A part's file of a table, by the table's place in [`all_tables`].
    fn read(&self, part: PartNumber, table: usize) -> Result<RecordBatch, Error> {
        let path = self.folder.file(TABLES.get(table).unwrap_or(&CATALOGUE), part);
        let batch = file::read(&path)?;
        match self.sizes[&part].get(table) {
            Some(&rows) if rows != batch.num_rows() => {
                Err(damaged(&path, format!("the file has {} rows, and should have {rows}", batch.num_rows())))
            }
            _ => Ok(batch),
        }
    }

    /// A table's columns alone; `None` if it has no file.
    fn without_rows(&self, table: usize) -> Result<Option<RecordBatch>, Error> {
        let name = TABLES.get(table).unwrap_or(&CATALOGUE);
        let first = self.folder.parts(name)?.first().map(|&part| file::schema(&self.folder.file(name, part)));
        Ok(first.transpose()?.map(RecordBatch::new_empty))
    }

    /// The rows of all captures of a part in one table, without the keys.
    fn part(&self, part: PartNumber, table: usize) -> Result<Option<Table>, Error> {
        let has_rows = self.sizes[&part][table] > 0;
        // All parts without rows share the one table without any.
        let key = (if has_rows { part } else { 0 }, table);
        if let Some((_, found)) = parallel::lock(&self.recent).iter().find(|(own, _)| *own == key) {
            return Ok(Some(found.clone()));
        }
        let batch = if has_rows { Some(self.read(part, table)?) } else { self.without_rows(table)? };
        let Some(batch) = batch else { return Ok(None) };
        // A stored table is named as the capture's is.
        let rows = catalogue::to_table(TABLES[table].trim_start_matches("region_"), &batch, KeyColumns::Without);
        let room = TABLES.len() * (parallel::threads(true) + 2);
        let mut recent = parallel::lock(&self.recent);
        recent.truncate(room);
        recent.push_front((key, rows.clone()));
        Ok(Some(rows))
    }

    fn snapshot(&self, capture: &StoredCapture, wanted: &[&str]) -> Result<Snapshot, Error> {
        let mut tables = Vec::new();
        for (index, (&name, rows)) in TABLES.iter().zip(&capture.rows).enumerate() {
            if let Some((first, count)) = *rows
                && (wanted.contains(&name) || ["summary", "diagnostics"].contains(&name))
            {
                tables.extend(self.part(capture.part, index)?.map(|table| (name, table.slice(first, count))));
            }
        }
        let stamp = FileStamp { bytes: capture.entry.file_bytes, modified: capture.entry.modified };
        let path =
            Some(PathBuf::from(&capture.entry.path)).filter(|path| FileStamp::of(path).is_ok_and(|now| now == stamp));
        Snapshot::new(&capture.capture, path, AnalysisVersion(capture.entry.rgp_version.clone()), tables)
    }
}
