//! From captures to a store.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::capture::Capture;
use crate::error::{Error, ErrorKind};
use crate::store::catalogue::{CatalogueRow, NewCapture};
use crate::store::folder::failed;
use crate::store::identity;
use crate::store::identity::{FileStamp, StoredId};
use crate::store::reader::is_store;
use crate::store::run::{Run, files_of};
use crate::store::selector::Selector;
use crate::store::shader_rows::KnownShaders;
use crate::store::snapshot::Snapshot;
use crate::store::stored_tables::{STORED_TABLES, TABLES};
use crate::store::tags::{Tags, check_tags};
use crate::store::writer::StoreWriter;
use crate::{batch, parallel};

/// Captures are read in rounds of this many for each thread, or fewer if they have more than [`ROUND_BYTES`] for each.
const ROUND_FILES: usize = 32;
const ROUND_BYTES: u64 = 16 << 20;
/// A round is cut into this many groups for each thread, so that a slow capture keeps the others waiting less.
const GROUPS: usize = 3;
/// A part is stored once it reaches any of these. They bound both the memory and the work that a kill can undo.
const PART_CAPTURES: usize = 1000;
const PART_BYTES: usize = 32 << 20;
const PART_TIME: Duration = Duration::from_secs(20);

/// Saves the [`TABLES`] of all [`runs`](super::runs) that the paths stand for in a store. [`Ingest`] has more options.
///
/// ```
/// use rgp_analyze::store::{self, Tags};
///
/// let folder = tempfile::tempdir()?;
/// let tags = Tags::from([("commit".into(), "3f2a91c".into())]);
/// assert_eq!(store::ingest(&["../testdata/runs/before"], &folder, &tags)?.stored, 6);
/// assert_eq!(store::ingest(&["../testdata/runs/before"], &folder, &tags)?.skipped, 6);
/// assert_eq!(store::read(&folder, "summary")?.len(), 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn ingest(paths: &[impl AsRef<Path>], store: impl AsRef<Path>, tags: &Tags) -> Result<Ingested, Error> {
    Ingest::new(store).tags(tags.clone()).paths(paths, |_| ControlFlow::Continue(()))
}

/// What became of the captures that were to be ingested.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ingested {
    /// Captures that were added.
    pub stored: u64,
    /// Those of them from which, or from whose run, work is missing. They are marked as such.
    pub incomplete: u64,
    /// Those of them that the store has with other tags too.
    pub retagged: u64,
    /// Captures that the store had already.
    pub skipped: u64,
    /// Why each of the others could not be read.
    pub failed: Vec<Error>,
}

/// Saves runs in a store, on all cores. The store is made if its folder is absent or empty.
///
/// A capture is skipped if the store has it with the same absolute path, bytes and tags. Any number of threads and
/// processes may ingest into one store at once, and any may be killed: running it again stores the rest.
#[derive(Clone, Debug)]
pub struct Ingest {
    store: PathBuf,
    tags: Tags,
    tables: Vec<&'static str>,
    share: Option<(Arc<str>, u64)>,
}

impl Ingest {
    /// For the store at this path.
    pub fn new(store: impl AsRef<Path>) -> Self {
        Self {
            store: store.as_ref().into(),
            tags: Tags::new(),
            tables: STORED_TABLES.iter().map(|table| table.name).collect(),
            share: None,
        }
    }

    /// Gives every row these tags as columns, beside a run's own. Their names are of lower-case letters, digits and `_`.
    pub fn tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// Leaves out what takes instruction timing: tables such as `mix`, and all `diagnostics` but the captures' warnings.
    pub fn without_instructions(self) -> Self {
        let untimed = STORED_TABLES.iter().filter(|table| !table.needs_instructions);
        Self { tables: untimed.map(|table| table.name).collect(), ..self }
    }

    /// Says that the runs are those from number `first` on of a list that several writers share. The store then gives
    /// them in the order of that list, whoever finishes first. `job` is any text that is unique to the list.
    pub fn share(self, job: &str, first: u64) -> Self {
        Self { share: Some((job.into(), first)), ..self }
    }

    /// Like [`runs`](Self::runs), for all that the paths stand for.
    pub fn paths(
        &self,
        paths: &[impl AsRef<Path>],
        progress: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Result<Ingested, Error> {
        // A folder that cannot be listed fails again as a run, and is then reported with the rest.
        let mut runs = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let found = if is_store(path) { None } else { crate::store::listing::runs(path).ok() };
            runs.extend(found.unwrap_or_else(|| vec![Run::at(path)]));
        }
        self.runs(&runs, progress)
    }

    /// Stores these runs. Captures that cannot be read are listed in the result; only a fault of the store is an error.
    ///
    /// `progress` is called on this thread with the share that is done. If it breaks, what was read so far is stored,
    /// and the error is [`ErrorKind::Interrupted`].
    pub fn runs(&self, runs: &[Run], mut progress: impl FnMut(f64) -> ControlFlow<()>) -> Result<Ingested, Error> {
        check_tags(&self.tags)?;
        for run in runs.iter().filter(|run| run.path().is_some() && !run.tags().is_empty()) {
            check_tags(&self.tags_of(run))?;
            if let Some((tag, _)) =
                run.tags().iter().find(|(tag, own)| self.tags.get(*tag).is_some_and(|given| given != *own))
            {
                let message =
                    format!("it is given, and {} has another value in its path; keep one of them", run.name());
                return Err(Error::new(ErrorKind::Usage, &format!("tag `{tag}`"), message));
            }
        }
        let store = self.store.to_string_lossy();
        if Selector::parse(&self.store).is_some_and(|selector| !selector.is_whole()) {
            return Err(Error::new(ErrorKind::Usage, &store, "# chooses among stored runs; give new tags as tags"));
        }
        let writer = StoreWriter::open(&self.store)?;
        let began = Instant::now();
        let mut job = IngestJob { options: self, writer, pending: BTreeMap::new(), began, result: Ingested::default() };
        let mut done = 0;
        while done < runs.len() {
            let mut listed = Vec::new();
            let mut round = ReadBatch::default();
            let first = done;
            while done < runs.len() && !round.is_full() {
                listed.extend(job.list(&runs[done], done as u64, &mut round));
                done += 1;
            }
            let mut report = |share: f64| progress((first as f64 + share * (done - first) as f64) / runs.len() as f64);
            if job.take(&listed, &mut report)?.is_break() {
                job.commit()?;
                return Err(Error::new(ErrorKind::Interrupted, &store, "interrupted; ingest again to store the rest"));
            }
        }
        job.commit()?;
        Ok(job.result)
    }

    fn tags_of(&self, run: &Run) -> Tags {
        self.tags.clone().into_iter().chain(run.tags().clone()).collect()
    }
}

/// A run whose files are known.
struct RunFiles {
    name: Arc<str>,
    tags: Tags,
    position: u64,
    place: PathBuf,
    files: Vec<(PathBuf, FileStamp)>,
    loss: Option<String>,
}

/// A file that the store lacks.
struct PendingFile<'a> {
    run: &'a RunFiles,
    run_id: StoredId,
    index: usize,
}

#[derive(Default)]
struct ReadBatch {
    files: usize,
    bytes: u64,
}

impl ReadBatch {
    fn add(&mut self, stamp: FileStamp) {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(stamp.bytes);
    }

    fn is_full(&self) -> bool {
        let threads = parallel::threads(true);
        self.files >= ROUND_FILES * threads || (self.files >= threads && self.bytes >= ROUND_BYTES * threads as u64)
    }

    /// Cuts items into rounds.
    fn cut<T>(items: &[T], stamp: impl Fn(&T) -> FileStamp) -> impl Iterator<Item = &[T]> {
        let mut round = Self::default();
        items.split_inclusive(move |item| {
            round.add(stamp(item));
            let is_full = round.is_full();
            if is_full {
                round = Self::default();
            }
            is_full
        })
    }
}

struct IngestJob<'a> {
    options: &'a Ingest,
    writer: StoreWriter,
    /// The captures of the next part, each with whether it is complete.
    pending: BTreeMap<StoredId, bool>,
    began: Instant,
    result: Ingested,
}

impl IngestJob<'_> {
    fn list(&mut self, run: &Run, position: u64, round: &mut ReadBatch) -> Option<RunFiles> {
        let list = || {
            let path = run.path().filter(|path| Selector::parse(path).is_none()).ok_or_else(|| {
                Error::new(ErrorKind::Usage, run.name(), "only captures on disk can be ingested; name their files")
            })?;
            let (files, loss) = files_of(path)?;
            // A file that is not there fails when it is read.
            let files =
                files.into_iter().map(|file| (file.clone(), FileStamp::of(&file).unwrap_or_default())).collect();
            let place = identity::place(path).map_err(failed("read", path))?;
            Ok(RunFiles { name: run.name().into(), tags: self.options.tags_of(run), position, place, files, loss })
        };
        let listed = list().map_err(|error| self.result.failed.push(error)).ok()?;
        for &(_, stamp) in &listed.files {
            round.add(stamp);
        }
        Some(listed)
    }

    /// Hashes the files of some runs, and then reads those that are new.
    fn take(
        &mut self,
        runs: &[RunFiles],
        report: &mut dyn FnMut(f64) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>, Error> {
        let files = runs.iter().flat_map(|run| &run.files).collect::<Vec<_>>();
        let mut contents = Vec::new();
        for round in ReadBatch::cut(&files, |(_, stamp)| *stamp) {
            if report(0.0).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            let hashed = batch::map(round, |(path, _)| identity::content(path).map_err(failed("read", path)));
            for hash in hashed {
                contents.push(hash.as_ref().ok().copied());
                self.result.failed.extend(hash.err());
            }
        }
        let mut tasks = BTreeMap::new();
        let mut contents = contents.into_iter();
        for run in runs {
            let contents: Vec<_> = contents.by_ref().take(run.files.len()).collect();
            let run_id = StoredId::of_run(&run.place, &contents, run.loss.is_some(), &run.tags);
            for index in (0..contents.len()).filter(|&index| contents[index].is_some()) {
                let id = run_id.of_file(index as u64);
                if self.writer.has(id) || self.pending.contains_key(&id) || tasks.contains_key(&id) {
                    self.result.skipped += 1;
                } else {
                    tasks.insert(id, PendingFile { run, run_id, index });
                }
            }
        }
        let mut tasks = tasks.into_values().collect::<Vec<_>>();
        let mut done = 0;
        tasks.sort_by_key(|task| (task.run.position, task.index));
        for round in ReadBatch::cut(&tasks, |task| task.run.files[task.index].1) {
            self.store(round)?;
            done += round.len();
            if done < tasks.len() && report(done as f64 / tasks.len() as f64).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(report(1.0))
    }

    fn store(&mut self, round: &[PendingFile]) -> Result<(), Error> {
        // A capture's tables are thousands of small allocations. The thread that made them merges and frees them, a few
        // captures at a time, so that none of that is left to one thread.
        let read = |tasks: &&[PendingFile]| {
            let mut failed = Vec::new();
            let mut captures = Vec::new();
            for task in *tasks {
                match task.read(self.options, &self.writer.shaders) {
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

impl PendingFile<'_> {
    fn read(&self, options: &Ingest, known_shaders: &KnownShaders) -> Result<NewCapture, Error> {
        let run = self.run;
        let (path, stamp) = &run.files[self.index];
        let capture = Capture::open(path)?;
        let snapshot = Snapshot::with_only(&capture, &options.tables)?.having_lost(run.loss.as_deref())?;
        // Otherwise the tables might not be those of the bytes that were hashed.
        if FileStamp::of(path).ok() != Some(*stamp) {
            let message = "it changed while it was being read; ingest it again once its writer has finished";
            return Err(capture.error(ErrorKind::Changed, message));
        }
        let entry = CatalogueRow {
            run_id: self.run_id.to_string().into(),
            file: self.index as u64,
            files: run.files.len() as u64,
            path: identity::place(path).map_err(failed("read", path))?.to_string_lossy().into(),
            run_path: run.place.to_string_lossy().into(),
            file_bytes: stamp.bytes,
            modified: stamp.modified,
            complete: snapshot.summary().complete,
            job: options.share.as_ref().map(|(job, _)| job.clone()),
            position: options.share.as_ref().map(|(_, first)| first.saturating_add(run.position)),
            rgp_version: snapshot.version().0.clone(),
            capture_date: snapshot.origin.date.clone(),
        };
        // An incomplete capture may be replaced, and its costs are not a whole run's.
        let mut shader_rows = Vec::new();
        for table in
            STORED_TABLES[TABLES.len()..].iter().filter(|table| entry.complete && options.tables.contains(&table.name))
        {
            shader_rows.extend(known_shaders.new_rows(table, &capture, &snapshot, &run.tags)?);
        }
        Ok(NewCapture {
            id: self.run_id.of_file(entry.file),
            run: run.name.clone(),
            tags: run.tags.clone(),
            entry,
            snapshot,
            shader_rows,
        })
    }
}
