//! The work of one ingest: hashing runs, reading those that are new, and storing them a part at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind};
use crate::store::catalogue::StoredCapture;
use crate::store::folder::failed;
use crate::store::identity::{self, StoredId};
use crate::store::ingest::{Ingest, Ingested};
use crate::store::new_capture::{CaptureOrigin, PendingCapture};
use crate::store::run::Run;
use crate::store::run_files::RunFiles;
use crate::store::stored_run::StoredRun;
use crate::store::writer::StoreWriter;
use crate::{batch, parallel};

/// Runs are read in rounds of this many files for each thread, or fewer if they have more than [`ROUND_BYTES`] for each.
const ROUND_FILES: usize = 128;
const ROUND_BYTES: u64 = 16 << 20;
/// A round is cut into this many groups for each thread, so that a slow capture keeps the others waiting less.
const GROUPS: usize = 8;
/// A part is stored once it reaches any of these. They bound both the memory and the work that a kill can undo.
const PART_CAPTURES: usize = 1000;
const PART_BYTES: usize = 32 << 20;
const PART_TIME: Duration = Duration::from_secs(20);

/// A run whose files are known.
struct ListedRun<'a> {
    run: &'a Run,
    /// Its place among the runs of the job.
    position: u64,
    contents: RunContents<'a>,
}

enum RunContents<'a> {
    Files { path: &'a Path, place: PathBuf, files: RunFiles },
    Store(&'a StoredRun),
}

impl ListedRun<'_> {
    fn files(&self) -> &[(PathBuf, identity::FileStamp)] {
        match &self.contents {
            RunContents::Files { files, .. } => &files.files,
            RunContents::Store(_) => &[],
        }
    }
}

/// The runs that are read side by side.
#[derive(Default)]
struct IngestRound<'a> {
    runs: Vec<ListedRun<'a>>,
    files: usize,
    bytes: u64,
}

impl<'a> IngestRound<'a> {
    fn add(&mut self, run: ListedRun<'a>) {
        self.files += run.files().len().max(1);
        self.bytes = run.files().iter().fold(self.bytes, |bytes, (_, stamp)| bytes.saturating_add(stamp.bytes));
        self.runs.push(run);
    }

    fn is_full(&self) -> bool {
        let threads = parallel::threads(true);
        self.files >= ROUND_FILES * threads || (self.files >= threads && self.bytes >= ROUND_BYTES * threads as u64)
    }
}

pub(super) struct IngestJob<'a> {
    options: &'a Ingest,
    writer: StoreWriter,
    /// The captures of the next part, each with whether it is complete.
    pending: BTreeMap<StoredId, bool>,
    began: Instant,
    result: Ingested,
}

impl<'a> IngestJob<'a> {
    pub(super) fn new(options: &'a Ingest) -> Result<Self, Error> {
        let writer = StoreWriter::open(&options.store)?;
        Ok(Self { options, writer, pending: BTreeMap::new(), began: Instant::now(), result: Ingested::default() })
    }

    pub(super) fn run(
        mut self,
        runs: &[Run],
        progress: &mut dyn FnMut(f64) -> ControlFlow<()>,
    ) -> Result<Ingested, Error> {
        let mut done = 0;
        while done < runs.len() {
            if progress(done as f64 / runs.len() as f64).is_break() {
                self.commit()?;
                let message = "interrupted; ingest again to store the rest";
                return Err(Error::new(ErrorKind::Interrupted, &self.options.store.to_string_lossy(), message));
            }
            let mut round = IngestRound::default();
            while done < runs.len() && !round.is_full() {
                match list(&runs[done]) {
                    Ok(contents) => round.add(ListedRun { run: &runs[done], position: done as u64, contents }),
                    Err(error) => self.result.failed.push(error),
                }
                done += 1;
            }
            let captures = self.new_captures(round.runs);
            self.store(&captures)?;
        }
        self.commit()?;
        // Nothing is left to interrupt.
        let _ = progress(1.0);
        Ok(self.result)
    }

    /// Hashes the files of some runs, and gives the captures that the store lacks.
    fn new_captures<'r>(&mut self, runs: Vec<ListedRun<'r>>) -> Vec<PendingCapture<'r>> {
        let files: Vec<_> = runs.iter().flat_map(ListedRun::files).collect();
        let mut hashes =
            batch::map(&files, |(path, _)| identity::content(path).map_err(failed("read", path))).into_iter();
        let mut new = Vec::new();
        let mut new_ids = BTreeSet::new();
        for run in runs {
            let own: Vec<_> = hashes.by_ref().take(run.files().len()).collect();
            let hashes = match own.into_iter().collect::<Result<Vec<_>, _>>() {
                Ok(hashes) => hashes,
                Err(error) => {
                    self.result.failed.push(error);
                    continue;
                }
            };
            for capture in self.captures_of(run, &hashes) {
                let id = capture.id();
                if self.writer.has(id) || self.pending.contains_key(&id) || !new_ids.insert(id) {
                    self.result.skipped += 1;
                } else {
                    new.push(capture);
                }
            }
        }
        new
    }

    fn captures_of<'r>(&self, listed: ListedRun<'r>, hashes: &[u64]) -> Vec<PendingCapture<'r>> {
        let tags = self.options.tags_of(listed.run);
        let share = self.options.share.clone().map(|(job, first)| (job, first.saturating_add(listed.position)));
        let pending = |run_id, origin| PendingCapture {
            run_id,
            run: listed.run.name(),
            tags: tags.clone(),
            share: share.clone(),
            origin,
        };
        match listed.contents {
            RunContents::Files { path, place, files } => {
                let run_id = StoredId::of_run(&place, hashes, files.is_marked, &tags);
                // Release 0.1.0 stored each file by itself. Under its id, the run is found to be there already.
                let has_each_file = (0..hashes.len() as u64).all(|file| self.writer.has(run_id.of_file(file)));
                let run_id = if files.are_joined && !has_each_file { run_id.joined() } else { run_id };
                vec![pending(run_id, CaptureOrigin::Files { path, place, files })]
            }
            RunContents::Store(stored) => {
                let copy = |capture: &'r StoredCapture| {
                    let origin = CaptureOrigin::Store(&stored.reader, capture);
                    pending(capture.run_id.with_tags(&tags), origin)
                };
                stored.captures.iter().map(copy).collect()
            }
        }
    }

    fn store(&mut self, round: &[PendingCapture]) -> Result<(), Error> {
        if round.is_empty() {
            return Ok(());
        }
        // A capture's tables are thousands of small allocations. The thread that made them merges and frees them, a few
        // captures at a time, so that none of that is left to one thread.
        let read = |group: &&[PendingCapture]| {
            let mut failed = Vec::new();
            let mut captures = Vec::new();
            for pending in *group {
                match pending.read(&self.options.tables, &self.writer.shaders) {
                    Ok(capture) => captures.push(capture),
                    Err(error) => failed.push(error),
                }
            }
            let ids: Vec<_> = captures.iter().map(|capture| (capture.id, capture.entry.complete)).collect();
            (self.writer.gather(&captures), ids, failed)
        };
        // A job's first capture goes ahead, so that the shaders' rows are its own and not those of the quickest thread.
        let is_first = self.pending.is_empty() && self.result.stored == 0;
        let (first, rest) = round.split_at(if is_first { 1 } else { 0 });
        let mut results = vec![read(&first)];
        let groups: Vec<_> = rest.chunks(round.len().div_ceil(GROUPS * parallel::threads(true))).collect();
        results.extend(batch::map(&groups, read));
        for (rows, ids, failed) in results {
            self.writer.add(rows?);
            self.pending.extend(ids);
            self.result.failed.extend(failed);
        }
        let is_due = self.pending.len() >= PART_CAPTURES
            || self.writer.pending_bytes() >= PART_BYTES
            || self.began.elapsed() >= PART_TIME;
        if is_due { self.commit() } else { Ok(()) }
    }

    fn commit(&mut self) -> Result<(), Error> {
        let stored = self.writer.commit()?;
        for (id, is_complete) in std::mem::take(&mut self.pending) {
            if stored.contains(&id) {
                self.result.stored += 1;
                self.result.incomplete += u64::from(!is_complete);
                self.result.retagged += u64::from(self.writer.has_with_other_tags(id));
            } else {
                self.result.skipped += 1;
            }
        }
        self.began = Instant::now();
        Ok(())
    }
}

fn list(run: &Run) -> Result<RunContents<'_>, Error> {
    if let Some(stored) = run.in_store() {
        return Ok(RunContents::Store(stored));
    }
    let path = run.path().ok_or_else(|| {
        Error::new(ErrorKind::Usage, run.name(), "only captures on disk can be ingested; name their files")
    })?;
    let files = RunFiles::at(path)?;
    Ok(RunContents::Files { path, place: identity::place(path).map_err(failed("read", path))?, files })
}
