//! Reading a store. It takes no lock: only rows that a catalogue counts are read, and these never change or move.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;

use crate::columns::{Hash, Row, Table};
use crate::error::{Error, ErrorKind};
use crate::store::catalogue::{CATALOGUE, KeyColumns, StoredCapture};
use crate::store::folder::{PartNumber, StoreFolder, damaged};
use crate::store::identity::FileStamp;
use crate::store::selector::Selector;
use crate::store::shader_rows::row_hashes;
use crate::store::snapshot::{Snapshot, SnapshotOrigin};
use crate::store::stored_tables::{STORED_TABLES, StoredOnce, TABLES};
use crate::store::tags::Tags;
use crate::store::version::AnalysisVersion;
use crate::store::{catalogue, file};
use crate::tables::Shader;
use crate::{batch, parallel};

/// Whether a path names a store, or some of its runs as in `STORE#commit=abc`.
pub fn is_store(path: impl AsRef<Path>) -> bool {
    Selector::parse(path.as_ref()).is_some()
}

/// The rows of the chosen runs in the table at this index of [`all_tables`], behind the keys and tags.
pub(super) fn read_table(selector: &Selector, index: usize) -> Result<Table, Error> {
    let (reader, captures) = StoreReader::open(&selector.store)?;
    let mut chosen = selector.choose(&captures.iter().map(|one| (&*one.run, &one.tags)).collect::<Vec<_>>())?;
    let replaced = replaced_runs(&captures);
    for (is_chosen, capture) in chosen.iter_mut().zip(&captures) {
        *is_chosen &= !replaced.contains(&capture.entry.run_id);
    }
    let table = match STORED_TABLES.get(index).map(|table| table.once) {
        None | Some(StoredOnce::PerCapture) => reader.rows_of(&captures, &chosen, index)?,
        Some(_) => reader.shader_rows_of(&captures, &chosen, index)?,
    };
    if let Some(table) = table.filter(|table| !table.is_empty()) {
        return Ok(table);
    }
    let name = table_name(index);
    let was_made = |capture: &StoredCapture| capture.rows.get(index).is_none_or(Option::is_some);
    let is_lacking = index < TABLES.len()
        && !captures.iter().zip(&chosen).any(|(capture, &is_chosen)| is_chosen && was_made(capture));
    match reader.without_rows(index)? {
        Some(empty) if !is_lacking => {
            Ok(catalogue::to_table(name, &empty, KeyColumns::With)
                .with_note("none of these captures has any such rows"))
        }
        None if index >= TABLES.len() => {
            let columns = crate::tables::find(STORED_TABLES[index].source)?.columns;
            Ok(Table::from_arrays(name, columns.into(), [])
                .with_note("none of these captures was stored with such rows"))
        }
        _ => Err(selector.error(
            ErrorKind::NotFound,
            format!("these captures were ingested without `{name}`; to get it, ingest them into a new store"),
        )),
    }
}

fn table_name(index: usize) -> &'static str {
    STORED_TABLES.get(index).map_or(CATALOGUE, |table| table.name)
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

    pub(super) fn capture_date(&self) -> Option<&str> {
        self.first().entry.capture_date.as_deref()
    }

    /// The rows of one shader in a table that has them once for each, without the keys.
    pub(super) fn shader_rows(&self, table: &str, code_hash: Hash) -> Result<Option<Table>, Error> {
        let Some(index) = STORED_TABLES.iter().position(|stored| stored.name == table) else { return Ok(None) };
        let Some(owner) = self.reader.owner(index, code_hash, self.tags()) else { return Ok(None) };
        let Some(rows) = self.reader.part(owner.part, index)? else { return Ok(None) };
        let rows = rows.slice(owner.first_row, owner.rows);
        rows.filter(row_hashes(&rows).map(|hash| hash == Some(code_hash))).map(Some)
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

/// The capture with which a shader's rows in some table came.
struct ShaderOwner {
    /// Its index among all captures.
    capture: usize,
    tags: Tags,
    part: PartNumber,
    first_row: usize,
    rows: usize,
}

struct StoreReader {
    /// By the index of the table, and the shader's code.
    owners: HashMap<(usize, Hash), Vec<Arc<ShaderOwner>>>,
    folder: StoreFolder,
    /// The rows that each part has in each of [`STORED_TABLES`].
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
        let mut owners: HashMap<_, Vec<_>> = HashMap::new();
        for (number, capture) in captures.iter().enumerate() {
            for shaders in capture.shaders.chunk_by(|a, b| a.0 == b.0) {
                let (first_row, rows) = capture.rows[shaders[0].0].unwrap_or_default();
                let owner = Arc::new(ShaderOwner {
                    capture: number,
                    tags: capture.tags.clone(),
                    part: capture.part,
                    first_row,
                    rows,
                });
                for &shader in shaders {
                    owners.entry(shader).or_default().push(owner.clone());
                }
            }
        }
        Ok((Self { folder, sizes, owners, recent: Mutex::default() }, captures))
    }

    /// Writers that race can each store a shader's rows. Those of the first count.
    fn owner(&self, table: usize, code_hash: Hash, tags: &Tags) -> Option<&ShaderOwner> {
        let needs_tags = STORED_TABLES[table].once == StoredOnce::PerShaderAndTags;
        let owners = self.owners.get(&(table, code_hash))?;
        owners.iter().find(|owner| !needs_tags || owner.tags == *tags).map(Arc::as_ref)
    }

    /// The rows of the chosen captures, behind the keys and tags.
    fn rows_of(&self, captures: &[StoredCapture], chosen: &[bool], table: usize) -> Result<Option<Table>, Error> {
        let captures: Vec<_> = captures.iter().zip(chosen.iter().copied()).collect();
        let mut parts: Vec<_> = captures.chunk_by(|(a, _), (b, _)| a.part == b.part).collect();
        parts.retain(|part| part.iter().any(|&(capture, is_chosen)| is_chosen && capture.rows_in(table) > 0));
        let read = |part: &&[(&StoredCapture, bool)]| {
            let count = part.iter().map(|(capture, _)| capture.rows_in(table)).sum();
            let whole =
                catalogue::to_table(table_name(table), &self.read(part[0].0.part, table, count)?, KeyColumns::With);
            whole.filter(
                part.iter().flat_map(|&(capture, is_chosen)| std::iter::repeat_n(is_chosen, capture.rows_in(table))),
            )
        };
        Ok(Table::concat(&batch::map(&parts, read).into_iter().collect::<Result<Vec<_>, _>>()?))
    }

    /// The rows of the shaders that the chosen captures have, whichever capture they came with.
    fn shader_rows_of(
        &self,
        captures: &[StoredCapture],
        chosen: &[bool],
        table: usize,
    ) -> Result<Option<Table>, Error> {
        let shaders_table = TABLES.iter().position(|name| *name == Shader::TABLE).expect("shaders are stored");
        let Some(shaders) = self.rows_of(captures, chosen, shaders_table)? else { return Ok(None) };
        let mut hashes = row_hashes(&shaders);
        let mut wanted = HashSet::new();
        let mut is_owner = vec![false; captures.len()];
        for (capture, _) in captures.iter().zip(chosen).filter(|(_, is_chosen)| **is_chosen) {
            for hash in hashes.by_ref().take(capture.rows_in(shaders_table)).flatten() {
                if let Some(owner) = self.owner(table, hash, &capture.tags) {
                    wanted.insert((owner.capture, hash));
                    is_owner[owner.capture] = true;
                }
            }
        }
        let Some(rows) = self.rows_of(captures, &is_owner, table)? else { return Ok(None) };
        let owners = (0..captures.len()).filter(|&number| is_owner[number]);
        let owners = owners.flat_map(|number| std::iter::repeat_n(number, captures[number].rows_in(table)));
        rows.filter(
            owners.zip(row_hashes(&rows)).map(|(owner, hash)| hash.is_some_and(|hash| wanted.contains(&(owner, hash)))),
        )
        .map(Some)
    }

    /// The first `rows` of a part's file of a table, by the table's place in [`all_tables`]. A writer may have added more.
    fn read(&self, part: PartNumber, table: usize, rows: usize) -> Result<RecordBatch, Error> {
        let path = self.folder.file(table_name(table), part);
        let batch = file::read(&path)?;
        if batch.num_rows() < rows {
            return Err(damaged(&path, format!("the file has {} rows, and should have {rows}", batch.num_rows())));
        }
        Ok(batch.slice(0, rows))
    }

    /// A table's columns alone; `None` if it has no file.
    fn without_rows(&self, table: usize) -> Result<Option<RecordBatch>, Error> {
        let name = table_name(table);
        let first = self.folder.parts(name)?.first().map(|&part| file::schema(&self.folder.file(name, part)));
        Ok(first.transpose()?.map(RecordBatch::new_empty))
    }

    /// The rows of all captures of a part in one table, without the keys.
    fn part(&self, part: PartNumber, table: usize) -> Result<Option<Table>, Error> {
        let count = self.sizes[&part][table];
        let has_rows = count > 0;
        // All parts without rows share the one table without any.
        let key = (if has_rows { part } else { 0 }, table);
        if let Some((_, found)) = parallel::lock(&self.recent).iter().find(|(own, _)| *own == key) {
            return Ok(Some(found.clone()));
        }
        let batch = if has_rows { Some(self.read(part, table, count)?) } else { self.without_rows(table)? };
        let Some(batch) = batch else { return Ok(None) };
        // A stored table is named as the capture's is.
        let rows = catalogue::to_table(STORED_TABLES[table].source, &batch, KeyColumns::Without);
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
        let version = AnalysisVersion(capture.entry.rgp_version.clone());
        let origin =
            SnapshotOrigin { name: capture.capture.clone(), path, version, date: capture.entry.capture_date.clone() };
        Snapshot::new(origin, tables)
    }
}
