//! The runs that a store holds.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::columns::{Hash, Table};
use crate::error::Error;
use crate::store::catalogue::StoredCapture;
use crate::store::reader::StoreReader;
use crate::store::selector::Selector;
use crate::store::snapshot::Snapshot;
use crate::store::stored_tables::index_of;
use crate::store::tags::Tags;

/// The chosen runs of a store, in the order of ingestion.
pub(super) fn stored_runs(selector: &Selector) -> Result<Vec<StoredRun>, Error> {
    let (reader, captures) = StoreReader::open(&selector.store)?;
    let reader = Arc::new(reader);
    let replaced = replaced_runs(&captures);
    let mut runs: Vec<StoredRun> = Vec::new();
    let mut indices = HashMap::new();
    for capture in captures.into_iter().filter(|capture| !replaced.contains(&capture.entry.run_id)) {
        let index = *indices.entry(capture.entry.run_id.clone()).or_insert(runs.len());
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
pub(super) fn replaced_runs(captures: &[StoredCapture]) -> HashSet<Arc<str>> {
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

#[derive(Debug)]
pub(super) struct StoredRun {
    pub(super) reader: Arc<StoreReader>,
    /// One, except that release 0.1.0 stored each file of a run by itself.
    pub(super) captures: Vec<StoredCapture>,
}

impl StoredRun {
    fn first(&self) -> &StoredCapture {
        &self.captures[0]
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
        match index_of(table) {
            Some(table) => self.reader.shader_rows(self.first(), table, code_hash),
            None => Ok(None),
        }
    }

    pub(super) fn load(&self, wanted: &[&str]) -> Result<Vec<Snapshot>, Error> {
        let files = self.first().entry.files;
        let lacks = files.saturating_sub(self.captures.len() as u64);
        let loss = (lacks > 0)
            .then(|| format!("The store lacks {lacks} of the {files} files of {}; ingest it again.", self.name()));
        let load = |capture| self.reader.snapshot(capture, wanted)?.having_lost(loss.as_deref());
        self.captures.iter().map(load).collect()
    }
}
