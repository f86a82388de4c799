//! Adding captures to a store, safely beside other writers and against being killed.
//!
//! Captures make a new part, or are merged into the last one if both are small. Either way each table's file is put in
//! place whole, with the new rows at its end, and the catalogue's comes last. So no row ever moves or is there twice,
//! and rows that the catalogue does not count are what a dead writer left: whoever takes the lock next removes them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::SchemaRef;
use arrow_select::filter::filter_record_batch;

use crate::error::{Error, ErrorKind};
use crate::parallel;
use crate::store::catalogue::{CATALOGUE, all_tables};
use crate::store::disk::StoreLock;
use crate::store::folder::{PartNumber, StoreFolder, damaged, failed};
use crate::store::identity::StoredId;
use crate::store::new_capture::NewCapture;
use crate::store::shader_rows::KnownShaders;
use crate::store::{catalogue, file};

/// A part's files have about 10 KB each of columns and descriptions, which this many captures share well enough. Merging
/// writes the part again, so more would make a small ingest slow.
const MAX_MERGED_CAPTURES: usize = 250;
const MAX_MERGED_ROWS: usize = 50_000;

/// How much a part holds.
#[derive(Clone, Copy, Debug, Default)]
struct PartSize {
    captures: usize,
    /// Of all tables.
    rows: usize,
}

impl PartSize {
    fn can_merge_with(self, other: Self) -> bool {
        self.captures + other.captures <= MAX_MERGED_CAPTURES && self.rows + other.rows <= MAX_MERGED_ROWS
    }
}

pub(super) struct StoreWriter {
    folder: StoreFolder,
    /// What the store held when the lock was last taken.
    stored: BTreeSet<StoredId>,
    pub(super) shaders: KnownShaders,
    /// 0 if there is none.
    last_part: PartNumber,
    last_size: PartSize,
    /// The columns that its tables had then.
    schemas: BTreeMap<&'static str, SchemaRef>,
    /// The rows of the next part.
    pending: BTreeMap<&'static str, Vec<RecordBatch>>,
    /// The memory that they take.
    pending_bytes: usize,
}

/// One table's file of the next part.
struct EncodedTable {
    table: &'static str,
    schema: SchemaRef,
    /// `None` if the part has no rows for it, and the table has a file already.
    bytes: Option<Vec<u8>>,
}

impl StoreWriter {
    /// Opens or creates a store, and tidies up after any writer that was killed.
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let mut writer = Self {
            folder: StoreFolder::create(path)?,
            stored: BTreeSet::new(),
            shaders: KnownShaders::default(),
            last_part: 0,
            last_size: PartSize::default(),
            schemas: BTreeMap::new(),
            pending: BTreeMap::new(),
            pending_bytes: 0,
        };
        let _lock = writer.lock()?;
        Ok(writer)
    }

    pub(super) fn has(&self, id: StoredId) -> bool {
        self.stored.contains(&id)
    }

    pub(super) fn has_with_other_tags(&self, id: StoredId) -> bool {
        self.stored.range(id.with_any_tags()).any(|&other| other != id)
    }

    /// The rows of some captures, by table, for [`add`](Self::add).
    pub(super) fn gather(&self, captures: &[NewCapture]) -> Result<Vec<(&'static str, RecordBatch)>, Error> {
        let mut rows = Vec::new();
        if captures.is_empty() {
            return Ok(rows);
        }
        for table in all_tables() {
            let batch = catalogue::gather(table, captures).map_err(|cause| self.unfit(table, cause))?;
            rows.extend(batch.map(|batch| (table, batch)));
        }
        Ok(rows)
    }

    /// Adds rows to the next part.
    pub(super) fn add(&mut self, rows: Vec<(&'static str, RecordBatch)>) {
        for (table, batch) in rows {
            self.pending_bytes += batch.get_array_memory_size();
            self.pending.entry(table).or_default().push(batch);
        }
    }

    pub(super) fn pending_bytes(&self) -> usize {
        self.pending_bytes
    }

    /// Stores the pending rows, less what another writer has stored meanwhile, and gives the captures that are left.
    pub(super) fn commit(&mut self) -> Result<BTreeSet<StoredId>, Error> {
        if self.pending.is_empty() {
            return Ok(BTreeSet::new());
        }
        self.pending_bytes = 0;
        // Writers encode side by side. Only a merge, a clash or a change of columns is worked off under the lock.
        let encoded = if self.merges() { None } else { Some(self.encode(true)?) };
        let expected = self.schemas.clone();
        let lock = self.lock()?;
        let has_dropped = self.drop_stored()?;
        let ids: BTreeSet<_> = self.pending[CATALOGUE].iter().flat_map(catalogue::ids).flatten().collect();
        if ids.is_empty() {
            self.pending.clear();
            return Ok(ids);
        }
        let merges = self.merges();
        if merges {
            self.prepend_last_part()?;
        }
        let files = match encoded {
            Some(files) if !merges && !has_dropped && self.schemas == expected => files,
            // The threads of the pool could be waiting for this very lock.
            _ => self.encode(false)?,
        };
        let part = if merges { self.last_part } else { self.last_part + 1 };
        for EncodedTable { table, schema, bytes } in files {
            if self.schemas.get(table).is_some_and(|old| old.fields().len() != schema.fields().len()) {
                self.widen(&lock, table, &schema)?;
            }
            if let Some(bytes) = bytes {
                lock.put(&self.folder.file(table, part), &bytes)?;
            }
            self.schemas.insert(table, schema);
        }
        self.last_part = part;
        self.last_size = self.pending_size();
        self.stored.extend(&ids);
        drop(lock);
        // On one thread, freeing the rows would take a twentieth of the time of the whole part.
        parallel::map(std::mem::take(&mut self.pending).into_values().collect(), true, drop);
        Ok(ids)
    }

    fn pending_size(&self) -> PartSize {
        PartSize {
            captures: self.pending[CATALOGUE].iter().map(RecordBatch::num_rows).sum(),
            rows: self.pending.values().flatten().map(RecordBatch::num_rows).sum(),
        }
    }

    fn merges(&self) -> bool {
        self.last_part > 0 && self.last_size.can_merge_with(self.pending_size())
    }

    /// Puts the last part's rows before the pending ones, in each table that gets any.
    fn prepend_last_part(&mut self) -> Result<(), Error> {
        for (table, batches) in std::mem::take(&mut self.pending) {
            let path = self.folder.file(table, self.last_part);
            let mut all = Vec::new();
            if path.exists() && batches.iter().any(|batch| batch.num_rows() > 0) {
                all.push(self.read_beside(table, &path, &file::union(batches.iter().map(RecordBatch::schema_ref)))?);
            }
            all.extend(batches);
            self.pending.insert(table, all);
        }
        Ok(())
    }

    /// A stored file, with its tags out of the way of the columns that `newer` has.
    fn read_beside(&self, table: &str, path: &Path, newer: &SchemaRef) -> Result<RecordBatch, Error> {
        let old = file::read(path)?;
        file::renamed(&old, catalogue::rename_tags(old.schema_ref(), newer)).map_err(|cause| self.unfit(table, cause))
    }

    fn encode(&self, on_all_threads: bool) -> Result<Vec<EncodedTable>, Error> {
        let encode = |table: &'static str| {
            let batches = &self.pending[table];
            let old = self.schemas.get(table);
            let new = file::union(batches.iter().map(RecordBatch::schema_ref));
            let old = old.map(|old| catalogue::rename_tags(old, &new));
            let schema = file::union(old.iter().chain([&new]));
            let is_needed = old.is_none() || batches.iter().any(|batch| batch.num_rows() > 0);
            let bytes = is_needed.then(|| file::encode(&schema, batches)).transpose();
            Ok(EncodedTable { table, schema, bytes: bytes.map_err(|cause| self.unfit(table, cause))? })
        };
        let tables: Vec<_> = all_tables().filter(|table| self.pending.contains_key(table)).collect();
        parallel::map(tables, on_all_threads, encode).into_iter().collect()
    }

    /// Takes out of the next part what is stored already, and tells whether there was any.
    fn drop_stored(&mut self) -> Result<bool, Error> {
        let is_new = |id: Option<StoredId>| id.is_some_and(|id| !self.stored.contains(&id));
        if self.pending[CATALOGUE].iter().flat_map(catalogue::ids).all(is_new) {
            return Ok(false);
        }
        let mut kept = BTreeMap::new();
        for (&table, batches) in &self.pending {
            let filter = |batch| {
                let mask = BooleanArray::from(catalogue::ids(batch).map(is_new).collect::<Vec<_>>());
                filter_record_batch(batch, &mask).map_err(|cause| self.unfit(table, cause))
            };
            kept.insert(table, batches.iter().map(filter).collect::<Result<_, _>>()?);
        }
        self.pending = kept;
        Ok(true)
    }

    /// Waits for the store, undoes what a killed writer left, and catches up with the other writers.
    fn lock(&mut self) -> Result<StoreLock, Error> {
        let lock = StoreLock::take(self.folder.path())?;
        let last_catalogue = self.catch_up()?;
        let listed = all_tables().map(|table| Ok((table, self.folder.parts(table)?)));
        let listed: Vec<_> = listed.collect::<Result<_, Error>>()?;
        let unfinished = self.last_part + 1;
        if listed.iter().any(|(_, parts)| parts.last().is_some_and(|&last| last > unfinished)) {
            return Err(damaged(&self.folder.file(CATALOGUE, unfinished), "the file is missing"));
        }
        self.schemas.clear();
        self.last_size = PartSize { captures: last_catalogue.as_ref().map_or(0, RecordBatch::num_rows), rows: 0 };
        for (table, mut parts) in listed {
            if parts.pop_if(|last| *last == unfinished).is_some() {
                let path = self.folder.file(table, unfinished);
                fs::remove_file(&path).map_err(failed("remove", &path))?;
            }
            let counted = match &last_catalogue {
                Some(batch) if table == CATALOGUE => batch.num_rows(),
                Some(batch) => catalogue::total_rows(batch, table),
                None => 0,
            };
            self.last_size.rows = self.last_size.rows.saturating_add(counted);
            if let Some(schema) = self.tidy(&lock, table, &parts, counted)? {
                self.schemas.insert(table, schema);
            }
        }
        Ok(lock)
    }

    /// Learns what the parts hold that are new or may have grown, and gives the last one's catalogue.
    fn catch_up(&mut self) -> Result<Option<RecordBatch>, Error> {
        let mut last = None;
        let known = self.last_part;
        for part in self.folder.parts(CATALOGUE)?.into_iter().filter(|&part| part >= known) {
            let batch = file::read(&self.folder.file(CATALOGUE, part))?;
            self.stored.extend(catalogue::ids(&batch).flatten());
            for (scope, code_hash) in catalogue::listed_shaders(&batch) {
                self.shaders.insert(scope, code_hash);
            }
            self.last_part = part;
            last = Some(batch);
        }
        Ok(last)
    }

    /// Cuts a table's file in the last part to the rows that are `counted`, and ends a widening that was cut short. Gives
    /// the table's columns, if it has a file.
    fn tidy(
        &self,
        lock: &StoreLock,
        table: &str,
        parts: &[PartNumber],
        counted: usize,
    ) -> Result<Option<SchemaRef>, Error> {
        let path = self.folder.file(table, self.last_part);
        let newest = parts.last().map(|&part| file::outline(&self.folder.file(table, part))).transpose()?;
        let rows = newest.as_ref().filter(|_| parts.last() == Some(&self.last_part)).map_or(0, |(_, rows)| *rows);
        if rows < counted {
            return Err(damaged(&path, format!("the file has {rows} rows, and should have {counted}")));
        }
        let Some((schema, _)) = newest else { return Ok(None) };
        if rows > counted {
            let kept = file::read(&path)?.slice(0, counted);
            lock.put(&path, &file::encode(&schema, &[kept]).map_err(|cause| self.unfit(table, cause))?)?;
        }
        if parts.len() > 1 && file::schema(&self.folder.file(table, parts[0]))?.fields().len() < schema.fields().len() {
            self.widen(lock, table, &schema)?;
        }
        Ok(Some(schema))
    }

    /// Gives every file of a table these columns, since polars and DuckDB expect the same in all. The newest goes first:
    /// if this is cut short, the next writer finds the oldest narrower, and goes on.
    fn widen(&self, lock: &StoreLock, table: &str, schema: &SchemaRef) -> Result<(), Error> {
        for part in self.folder.parts(table)?.into_iter().rev() {
            let path = self.folder.file(table, part);
            let old = self.read_beside(table, &path, schema)?;
            let wider = file::union([schema, old.schema_ref()]);
            if old.num_columns() < wider.fields().len() {
                lock.put(&path, &file::encode(&wider, &[old]).map_err(|cause| self.unfit(table, cause))?)?;
            }
        }
        Ok(())
    }

    fn unfit(&self, table: &str, cause: impl std::fmt::Display) -> Error {
        let message = format!("the rows do not fit the store's table `{table}` ({cause}); ingest into a new store");
        Error::new(ErrorKind::Unsupported, &self.folder.path().to_string_lossy(), message)
    }
}
