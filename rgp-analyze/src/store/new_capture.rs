//! A capture on its way into a store, from its files or from another store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::columns::{Hash, Table};
use crate::error::{Error, ErrorKind};
use crate::store::catalogue::{CatalogueRow, StoredCapture};
use crate::store::identity::StoredId;
use crate::store::reader::StoreReader;
use crate::store::run_files::{RunFiles, open_run};
use crate::store::shader_rows::{KnownShaders, ShaderRows, ShaderScope, offered_shaders};
use crate::store::snapshot::Snapshot;
use crate::store::stored_tables::{STORED_TABLES, TABLES};
use crate::store::tags::Tags;

pub(super) struct NewCapture {
    pub(super) id: StoredId,
    pub(super) run: Arc<str>,
    pub(super) entry: CatalogueRow,
    pub(super) tags: Tags,
    pub(super) snapshot: Snapshot,
    shader_rows: Vec<ShaderRows>,
}

impl NewCapture {
    pub(super) fn table(&self, name: &str) -> Option<&Table> {
        self.snapshot.table(name).or_else(|| self.shaders_in(name)?.rows.as_ref())
    }

    /// `None` if the table was not made.
    pub(super) fn rows_in(&self, table: &str) -> Option<usize> {
        self.table(table).map(Table::len).or(self.shaders_in(table).map(|_| 0))
    }

    pub(super) fn shaders_in(&self, table: &str) -> Option<&ShaderRows> {
        self.shader_rows.iter().find(|rows| rows.table == table)
    }
}

/// A capture that the store lacks, and that has not been read yet.
pub(super) struct PendingCapture<'a> {
    pub(super) run_id: StoredId,
    pub(super) run: &'a str,
    pub(super) tags: Tags,
    /// The job that several writers share, and the run's place in it.
    pub(super) share: Option<(Arc<str>, u64)>,
    pub(super) origin: CaptureOrigin<'a>,
}

pub(super) enum CaptureOrigin<'a> {
    Files { path: &'a Path, place: PathBuf, files: RunFiles },
    Store(&'a StoreReader, &'a StoredCapture),
}

impl PendingCapture<'_> {
    pub(super) fn id(&self) -> StoredId {
        match self.origin {
            CaptureOrigin::Files { .. } => self.run_id.of_file(0),
            CaptureOrigin::Store(_, capture) => self.run_id.of_file(capture.entry.file),
        }
    }

    /// Makes or reads the `tables`, and the rows of the shaders that are not `known`.
    pub(super) fn read(&self, tables: &[&str], known: &KnownShaders) -> Result<NewCapture, Error> {
        match &self.origin {
            CaptureOrigin::Files { path, place, files } => self.read_files(path, place, files, tables, known),
            CaptureOrigin::Store(reader, stored) => self.copy(reader, stored, tables, known),
        }
    }

    fn read_files(
        &self,
        path: &Path,
        place: &Path,
        files: &RunFiles,
        tables: &[&str],
        known: &KnownShaders,
    ) -> Result<NewCapture, Error> {
        let capture = open_run(path)?;
        let snapshot = Snapshot::with_only(&capture, tables)?;
        // Otherwise the tables might not be those of the bytes that were hashed.
        if !files.are_still_at(path) {
            let message = "it changed while it was being read; ingest it again once its writer has finished";
            return Err(capture.error(ErrorKind::Changed, message));
        }
        let place = place.to_string_lossy();
        let stamp = files.stamp();
        let entry = CatalogueRow {
            run_id: self.run_id.to_string().into(),
            file: 0,
            files: 1,
            path: place.to_string(),
            run_path: place.to_string(),
            file_bytes: stamp.bytes,
            modified: stamp.modified,
            complete: snapshot.summary().complete,
            job: None,
            position: None,
            rgp_version: snapshot.version().0.clone(),
            capture_date: snapshot.origin.date.clone(),
            joined_files: files.are_joined.then_some(files.files.len() as u64),
        };
        let mut shader_rows = Vec::new();
        for table in STORED_TABLES[TABLES.len()..].iter().filter(|table| tables.contains(&table.name)) {
            let scope = ShaderScope::of(table, &self.tags, &place);
            // An incomplete capture may be replaced, and its costs are not a whole run's.
            let mut shaders = if entry.complete { offered_shaders(table, &snapshot)? } else { BTreeMap::new() };
            shaders.retain(|&code_hash, _| known.insert(scope, code_hash));
            shader_rows.push(ShaderRows::make(table, &capture, &shaders)?);
        }
        Ok(self.finish(entry, snapshot, shader_rows))
    }

    fn copy(
        &self,
        reader: &StoreReader,
        stored: &StoredCapture,
        tables: &[&str],
        known: &KnownShaders,
    ) -> Result<NewCapture, Error> {
        let snapshot = reader.snapshot(stored, tables)?;
        let mut shader_rows = Vec::new();
        for (index, table) in STORED_TABLES.iter().enumerate().skip(TABLES.len()) {
            if !tables.contains(&table.name) || !stored.has_table(index) {
                continue;
            }
            let scope = ShaderScope::of(table, &self.tags, &stored.entry.run_path);
            let mut code_hashes: Vec<Hash> = Vec::new();
            let mut rows = Vec::new();
            let mut offered = Vec::from_iter(offered_shaders(table, &snapshot)?);
            offered.sort_by_key(|&(_, shader)| shader);
            for (code_hash, _) in offered.into_iter().filter(|&(code_hash, _)| !known.has(scope, code_hash)) {
                if let Some(own) = reader.shader_rows(stored, index, code_hash)?
                    && known.insert(scope, code_hash)
                {
                    code_hashes.push(code_hash);
                    rows.push(own);
                }
            }
            shader_rows.push(ShaderRows { table: table.name, code_hashes, rows: Table::concat(&rows) });
        }
        let entry = CatalogueRow { run_id: self.run_id.to_string().into(), ..stored.entry.clone() };
        Ok(self.finish(entry, snapshot, shader_rows))
    }

    fn finish(&self, entry: CatalogueRow, snapshot: Snapshot, shader_rows: Vec<ShaderRows>) -> NewCapture {
        let (job, position) = self.share.clone().unzip();
        let entry = CatalogueRow { job, position, ..entry };
        NewCapture { id: self.id(), run: self.run.into(), tags: self.tags.clone(), entry, snapshot, shader_rows }
    }
}
