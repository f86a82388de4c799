//! Adding parts to a store, safely beside other writers and against being killed.
//!
//! All changes are made under one lock, which the system frees if its holder dies. Every file is written aside and then
//! renamed. A part's catalogue comes last, so files of the part after the last catalogue are what a dead writer left:
//! whoever takes the lock next removes them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::SchemaRef;
use arrow_select::filter::filter_record_batch;

use crate::error::{Error, ErrorKind};
use crate::parallel;
use crate::store::catalogue::{CATALOGUE, NewCapture, all_tables};
use crate::store::folder::{PartNumber, StoreFolder, damaged, failed};
use crate::store::identity::StoredId;
use crate::store::tags::Tags;
use crate::store::{catalogue, file};

pub(super) struct StoreWriter {
    folder: StoreFolder,
    /// What the store held when the lock was last taken.
    stored: BTreeSet<StoredId>,
    last_part: PartNumber,
    /// The columns that its tables had then.
    schemas: BTreeMap<&'static str, SchemaRef>,
    /// The rows of the next part.
    pending: BTreeMap<&'static str, Vec<RecordBatch>>,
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
            last_part: 0,
            schemas: BTreeMap::new(),
            pending: BTreeMap::new(),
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
    pub(super) fn gather(
        &self,
        captures: &[NewCapture],
        tags: &Tags,
    ) -> Result<Vec<(&'static str, RecordBatch)>, Error> {
        let mut rows = Vec::new();
        if captures.is_empty() {
            return Ok(rows);
        }
        for table in all_tables() {
            let batch = catalogue::gather(table, captures, tags).map_err(|cause| self.unfit(table, cause))?;
            rows.extend(batch.map(|batch| (table, batch)));
        }
        Ok(rows)
    }

    /// Adds rows to the next part.
    pub(super) fn add(&mut self, rows: Vec<(&'static str, RecordBatch)>) {
        for (table, batch) in rows {
            self.pending.entry(table).or_default().push(batch);
        }
    }

    /// The memory that the next part takes.
    pub(super) fn pending_bytes(&self) -> usize {
        self.pending.values().flatten().map(RecordBatch::get_array_memory_size).sum()
    }

    /// Stores the next part, less what another writer has stored meanwhile, and gives the captures that are left.
    pub(super) fn commit(&mut self) -> Result<BTreeSet<StoredId>, Error> {
        if self.pending.is_empty() {
            return Ok(BTreeSet::new());
        }
        // Writers encode side by side. Only a clash, or a change of columns, is worked off under the lock.
        let mut files = self.encode(true)?;
        let expected = self.schemas.clone();
        let _lock = self.lock()?;
        if self.drop_stored()? || self.schemas != expected {
            // The threads of the pool could be waiting for this very lock.
            files = self.encode(false)?;
        }
        let ids: BTreeSet<_> = self.pending[CATALOGUE].iter().flat_map(catalogue::ids).flatten().collect();
        self.pending.clear();
        if ids.is_empty() {
            return Ok(ids);
        }
        for EncodedTable { table, schema, bytes } in files {
            if self.schemas.get(table).is_some_and(|old| old.fields().len() != schema.fields().len()) {
                self.widen(table, &schema)?;
            }
            if let Some(bytes) = bytes {
                self.put(&self.folder.file(table, self.last_part + 1), &bytes)?;
            }
            self.schemas.insert(table, schema);
        }
        self.last_part += 1;
        self.stored.extend(&ids);
        Ok(ids)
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
        let path = self.folder.path().join(".lock");
        let lock = StoreLock::take(&path).map_err(failed("lock", &path))?;
        for part in self.folder.parts(CATALOGUE)? {
            if part > self.last_part {
                self.stored.extend(catalogue::ids(&file::read(&self.folder.file(CATALOGUE, part))?).flatten());
                self.last_part = part;
            }
        }
        let listed = all_tables().map(|table| Ok((table, self.folder.parts(table)?)));
        let listed: Vec<_> = listed.collect::<Result<_, Error>>()?;
        let unfinished = self.last_part + 1;
        if listed.iter().any(|(_, parts)| parts.last().is_some_and(|&last| last > unfinished)) {
            return Err(damaged(&self.folder.file(CATALOGUE, unfinished), "the file is missing"));
        }
        self.schemas.clear();
        for (table, mut parts) in listed {
            if parts.pop_if(|last| *last == unfinished).is_some() {
                let path = self.folder.file(table, unfinished);
                fs::remove_file(&path).map_err(failed("remove", &path))?;
            }
            let (Some(&first), Some(&last)) = (parts.first(), parts.last()) else { continue };
            let schema = file::schema(&self.folder.file(table, last))?;
            if first != last && file::schema(&self.folder.file(table, first))?.fields().len() < schema.fields().len() {
                self.widen(table, &schema)?;
            }
            self.schemas.insert(table, schema);
        }
        Ok(lock)
    }

    /// Gives every file of a table these columns, since polars and DuckDB expect the same in all. The newest goes first:
    /// if this is cut short, the next writer finds the oldest narrower, and goes on.
    fn widen(&self, table: &str, schema: &SchemaRef) -> Result<(), Error> {
        for part in self.folder.parts(table)?.into_iter().rev() {
            let path = self.folder.file(table, part);
            let old = file::read(&path)?;
            let old = file::renamed(&old, catalogue::rename_tags(old.schema_ref(), schema));
            let old = old.map_err(|cause| self.unfit(table, cause))?;
            let wider = file::union([schema, old.schema_ref()]);
            if old.num_columns() < wider.fields().len() {
                self.put(&path, &file::encode(&wider, &[old]).map_err(|cause| self.unfit(table, cause))?)?;
            }
        }
        Ok(())
    }

    /// Writes a file whole or not at all, and through to the disk, so that the order of files outlasts a power cut.
    fn put(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let draft = self.folder.path().join(".draft");
        let folder = path.parent().unwrap_or(path);
        let write = || {
            let mut file = File::create(&draft)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            drop(file);
            fs::create_dir_all(folder)?;
            fs::rename(&draft, path)
        };
        write().map_err(failed("write", path))?;
        // Not every system can open or sync a folder.
        File::open(folder).and_then(|folder| folder.sync_all()).ok();
        Ok(())
    }

    fn unfit(&self, table: &str, cause: impl std::fmt::Display) -> Error {
        let message = format!("the rows do not fit the store's table `{table}` ({cause}); ingest into a new store");
        Error::new(ErrorKind::Unsupported, &self.folder.path().to_string_lossy(), message)
    }
}

struct StoreLock(File);

impl StoreLock {
    fn take(path: &Path) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        // A signal that the program handles ends the wait.
        while let Err(cause) = file.lock() {
            if cause.kind() != io::ErrorKind::Interrupted {
                return Err(cause);
            }
        }
        Ok(Self(file))
    }
}

impl Drop for StoreLock {
    /// Closing the file would not free it while a child that was forked meanwhile lives.
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}
