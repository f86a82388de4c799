//! From captures to a store.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, ErrorKind};
use crate::store::ingest_job::IngestJob;
use crate::store::reader::is_store;
use crate::store::run::Run;
use crate::store::selector::Selector;
use crate::store::stored_tables::STORED_TABLES;
use crate::store::tags::{Tags, check_tags};

/// Saves the [`TABLES`](super::TABLES) of all [`runs`](super::runs) that the paths stand for in a store. [`Ingest`] has more options.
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
/// A run is stored as one capture, and the runs of another store are copied. A capture is skipped if the store has it with the same absolute path, bytes and tags. Any number of threads and
/// processes may ingest into one store at once, and any may be killed: running it again stores the rest.
#[derive(Clone, Debug)]
pub struct Ingest {
    pub(super) store: PathBuf,
    tags: Tags,
    pub(super) tables: Vec<&'static str>,
    pub(super) share: Option<(Arc<str>, u64)>,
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
        let mut runs = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            // A folder that cannot be listed fails again as a run, and is then reported with the rest.
            let found = if is_store(path) { None } else { crate::store::listing::runs(path).ok() };
            runs.extend(found.unwrap_or_else(|| vec![Run::at(path)]));
        }
        self.runs(&runs, progress)
    }

    /// Stores these runs. Captures that cannot be read are listed in the result; only a fault of a store is an error.
    ///
    /// `progress` is called on this thread with the share that is done. If it breaks, what was read so far is stored,
    /// and the error is [`ErrorKind::Interrupted`].
    pub fn runs(&self, runs: &[Run], mut progress: impl FnMut(f64) -> ControlFlow<()>) -> Result<Ingested, Error> {
        let mut all = Vec::new();
        for run in runs {
            match run.path().filter(|path| is_store(path)) {
                Some(store) => all.extend(crate::store::listing::runs(store)?),
                None => all.push(run.clone()),
            }
        }
        self.check(&all)?;
        IngestJob::new(self)?.run(&all, &mut progress)
    }

    fn check(&self, runs: &[Run]) -> Result<(), Error> {
        check_tags(&self.tags)?;
        for run in runs.iter().filter(|run| !run.tags().is_empty()) {
            check_tags(&self.tags_of(run))?;
            let is_other = |(tag, own): &(&String, &String)| self.tags.get(*tag).is_some_and(|given| given != *own);
            if let Some((tag, own)) = run.tags().iter().find(is_other) {
                let message =
                    format!("it is given, and {} has the value `{own}` already; keep one of them", run.name());
                return Err(Error::new(ErrorKind::Usage, &format!("tag `{tag}`"), message));
            }
        }
        if Selector::parse(&self.store).is_some_and(|selector| !selector.is_whole()) {
            let message = "# chooses among stored runs; give new tags as tags";
            return Err(Error::new(ErrorKind::Usage, &self.store.to_string_lossy(), message));
        }
        Ok(())
    }

    pub(super) fn tags_of(&self, run: &Run) -> Tags {
        self.tags.clone().into_iter().chain(run.tags().clone()).collect()
    }
}
