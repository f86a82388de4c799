//! Reading a store. It takes no lock: only rows that a catalogue counts are read, and these never change or move.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::Path;
use std::sync::Mutex;

use arrow_array::RecordBatch;

use crate::columns::{Hash, Table};
use crate::error::Error;
use crate::store::catalogue::{CATALOGUE, KeyColumns, StoredCapture, table_name};
use crate::store::folder::{PartNumber, StoreFolder, damaged};
use crate::store::selector::Selector;
use crate::store::shader_rows::{ShaderScope, row_hashes};
use crate::store::snapshot::{Snapshot, SnapshotOrigin};
use crate::store::stored_tables::{STORED_TABLES, TABLES};
use crate::store::version::AnalysisVersion;
use crate::store::{catalogue, file};
use crate::{batch, parallel};

/// Whether a path names a store, or some of its runs as in `STORE#commit=abc`.
pub fn is_store(path: impl AsRef<Path>) -> bool {
    Selector::parse(path.as_ref()).is_some()
}

/// The capture with which a shader's rows in some table came.
#[derive(Clone, Copy)]
pub(super) struct ShaderOwner {
    /// Its index among all captures.
    pub(super) capture: usize,
    part: PartNumber,
    first_row: usize,
    rows: usize,
}

/// A part, a table, and the keys that were read.
type PartFile = (PartNumber, usize, KeyColumns);

pub(super) struct StoreReader {
    owners: HashMap<(ShaderScope, Hash), ShaderOwner>,
    folder: StoreFolder,
    /// The rows that each part has in each of [`STORED_TABLES`].
    sizes: BTreeMap<PartNumber, Vec<usize>>,
    /// The files read last, by part and table: runs that follow each other mostly share them.
    recent: Mutex<VecDeque<(PartFile, Table)>>,
}

impl std::fmt::Debug for StoreReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.folder.fmt(f)
    }
}

impl StoreReader {
    pub(super) fn open(store: &Path) -> Result<(Self, Vec<StoredCapture>), Error> {
        let folder = StoreFolder::open(store)?;
        let parts = folder.parts(CATALOGUE)?;
        let mut sizes = BTreeMap::new();
        let mut captures = Vec::new();
        for (&part, listing) in parts.iter().zip(batch::map(&parts, |&part| catalogue::list(&folder, part))) {
            let (listed, totals) = listing?;
            captures.extend(listed);
            sizes.insert(part, totals);
        }
        let mut owners = HashMap::new();
        for (number, capture) in captures.iter().enumerate() {
            for &(table, code_hash) in &capture.shaders {
                let (first_row, rows) = capture.rows[table].unwrap_or_default();
                let owner = ShaderOwner { capture: number, part: capture.part, first_row, rows };
                // Writers that race can each store a shader's rows. Those of the first count.
                owners.entry((scope(capture, table), code_hash)).or_insert(owner);
            }
        }
        Ok((Self { folder, sizes, owners, recent: Mutex::default() }, captures))
    }

    /// Who has the rows of a shader of `capture`, in a table that has them once for each.
    pub(super) fn owner(&self, capture: &StoredCapture, table: usize, code_hash: Hash) -> Option<ShaderOwner> {
        self.owners.get(&(scope(capture, table), code_hash)).copied()
    }

    /// Those rows, without the keys.
    pub(super) fn shader_rows(
        &self,
        capture: &StoredCapture,
        table: usize,
        code_hash: Hash,
    ) -> Result<Option<Table>, Error> {
        let Some(owner) = self.owner(capture, table, code_hash) else { return Ok(None) };
        let Some(rows) = self.part(owner.part, table, KeyColumns::None)? else { return Ok(None) };
        let rows = rows.slice(owner.first_row, owner.rows);
        rows.filter(row_hashes(&rows).map(|hash| hash == Some(code_hash))).map(Some)
    }

    /// The first `rows` of a part's file of a table, by its place among all tables. A writer may have added more.
    pub(super) fn read(&self, part: PartNumber, table: usize, rows: usize) -> Result<RecordBatch, Error> {
        let path = self.folder.file(table_name(table), part);
        let batch = file::read(&path)?;
        if batch.num_rows() < rows {
            return Err(damaged(&path, format!("the file has {} rows, and should have {rows}", batch.num_rows())));
        }
        Ok(batch.slice(0, rows))
    }

    /// A table's columns alone; `None` if it has no file.
    pub(super) fn without_rows(&self, table: usize) -> Result<Option<RecordBatch>, Error> {
        let name = table_name(table);
        let first = self.folder.parts(name)?.first().map(|&part| file::schema(&self.folder.file(name, part)));
        Ok(first.transpose()?.map(RecordBatch::new_empty))
    }

    /// The rows of all captures of a part in one table.
    fn part(&self, part: PartNumber, table: usize, keys: KeyColumns) -> Result<Option<Table>, Error> {
        let count = self.sizes[&part][table];
        let has_rows = count > 0;
        // All parts without rows share the one table without any.
        let key = (if has_rows { part } else { 0 }, table, keys);
        if let Some((_, found)) = parallel::lock(&self.recent).iter().find(|(own, _)| *own == key) {
            return Ok(Some(found.clone()));
        }
        let batch = if has_rows { Some(self.read(part, table, count)?) } else { self.without_rows(table)? };
        let Some(batch) = batch else { return Ok(None) };
        // A stored table is named as the capture's is.
        let rows = catalogue::to_table(STORED_TABLES[table].source, &batch, keys);
        let room = TABLES.len() * (parallel::threads(true) + 2);
        let mut recent = parallel::lock(&self.recent);
        recent.truncate(room);
        recent.push_front((key, rows.clone()));
        Ok(Some(rows))
    }

    pub(super) fn snapshot(&self, capture: &StoredCapture, wanted: &[&str]) -> Result<Snapshot, Error> {
        let keys = if capture.entry.joined_files.is_some() { KeyColumns::Capture } else { KeyColumns::None };
        let mut tables = Vec::new();
        for (index, (&name, rows)) in TABLES.iter().zip(&capture.rows).enumerate() {
            if let Some((first, count)) = *rows
                && (wanted.contains(&name) || ["summary", "diagnostics"].contains(&name))
            {
                tables.extend(self.part(capture.part, index, keys)?.map(|table| (name, table.slice(first, count))));
            }
        }
        let path = capture.unchanged_path();
        let version = AnalysisVersion(capture.entry.rgp_version.clone());
        let origin =
            SnapshotOrigin { name: capture.capture.clone(), path, version, date: capture.entry.capture_date.clone() };
        Snapshot::new(origin, tables)
    }
}

fn scope(capture: &StoredCapture, table: usize) -> ShaderScope {
    ShaderScope::of(&STORED_TABLES[table], &capture.tags, &capture.entry.run_path)
}
