//! What a capture is read from: one file, or the files of a run.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use rgp_format::container::{ContainerError, Counters, Profile, Source};

use super::{listing, run_folder};
use crate::error::{Error, ErrorKind};
use crate::parallel::lock;

/// Files of one run.
const MAX_FILES: usize = 200_000;
/// A large file is read by several tasks in a row, and should not be decompressed for each.
const RECENT_FILES: usize = 4;

/// A capture's files, with what their surroundings say about them. A run keeps only a few of its files open.
pub(crate) struct CaptureInput {
    pub(crate) name: String,
    /// In order, and at least one.
    pub(crate) files: Vec<InputFile>,
    /// The first file that could be opened.
    pub(crate) first: Arc<OpenFile>,
    pub(crate) kind: InputKind,
    /// What its run lost.
    pub(crate) loss: Option<String>,
    recent: Mutex<VecDeque<(usize, Arc<OpenFile>)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InputKind {
    /// A file, or a profiler's folder.
    Single,
    Run,
}

pub(crate) struct InputFile {
    pub(crate) name: Arc<str>,
    path: PathBuf,
    /// Its size and time of change when the run was opened.
    stamp: Option<(u64, SystemTime)>,
    /// The first file stays open, and so does a pipe, which cannot be read again.
    kept: Option<Arc<OpenFile>>,
    /// The user named it, so it must be a capture. One that was found in a folder may be a lost one.
    is_named: bool,
}

pub(crate) struct OpenFile {
    pub(crate) source: Source,
    profile: OnceLock<Profile>,
    counters: OnceLock<Option<Arc<Counters>>>,
}

impl OpenFile {
    fn new(source: Source) -> Arc<Self> {
        Arc::new(Self { source, profile: OnceLock::new(), counters: OnceLock::new() })
    }

    pub(crate) fn profile(&self) -> Result<&Profile, Error> {
        if let Some(profile) = self.profile.get() {
            return Ok(profile);
        }
        let profile = self.source.profile()?;
        self.source.check_unchanged()?;
        Ok(self.profile.get_or_init(|| profile))
    }

    /// The named counters, if it has any. Several tables need them.
    pub(crate) fn counters(&self) -> Result<Option<Arc<Counters>>, ContainerError> {
        if let Some(counters) = self.counters.get() {
            return Ok(counters.clone());
        }
        let counters = self.source.counters()?.map(Arc::new);
        Ok(self.counters.get_or_init(|| counters).clone())
    }
}

impl CaptureInput {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        if listing::chooses_from_store(path) {
            return Err(listing::no_captures(path));
        }
        if listing::is_run(path) {
            return Self::join(&path.to_string_lossy(), &[path]);
        }
        if listing::is_folder_of_captures(path) {
            match &listing::captures_in(path)?[..] {
                [only] if only != path => return Self::open(only),
                [first, _, more @ ..] => {
                    let message = format!(
                        "it holds {} captures, and this takes one; name one, such as {}",
                        more.len() + 2,
                        first.display()
                    );
                    return Err(Error::new(ErrorKind::Usage, &path.to_string_lossy(), message));
                }
                _ => {}
            }
        }
        Ok(Self { loss: run_folder::loss_around(path), ..Self::alone(Source::open(path)?) })
    }

    /// A source by itself, whatever lies beside it.
    pub(crate) fn alone(source: Source) -> Self {
        let name = source.name().to_owned();
        let first = OpenFile::new(source);
        let file = InputFile {
            name: name.as_str().into(),
            path: PathBuf::new(),
            stamp: None,
            kept: Some(first.clone()),
            is_named: true,
        };
        Self { name, files: vec![file], first, kind: InputKind::Single, loss: None, recent: Mutex::default() }
    }

    /// One run of all files that the paths stand for.
    pub(crate) fn join(name: &str, paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let mut files = Vec::new();
        let mut loss = None;
        for path in paths.iter().map(AsRef::as_ref) {
            let found = listing::files_in(path)?;
            loss = loss.or_else(|| run_folder::loss_among(path, &found));
            for file in found {
                files.push(InputFile::new(&file, file == path)?);
            }
            if files.len() > MAX_FILES {
                let message = format!("it has more than {MAX_FILES} files, which is the limit; join fewer at a time");
                return Err(Error::new(ErrorKind::Limit, name, message));
            }
        }
        refuse_several_gpus(name, &files)?;
        let first = open_first(name, &mut files)?;
        Ok(Self { name: name.into(), files, first, kind: InputKind::Run, loss, recent: Mutex::default() })
    }

    pub(crate) fn is_run(&self) -> bool {
        self.kind == InputKind::Run
    }

    /// Runs `work` on one of the files. It fails if the file is not what it was when the capture was opened.
    pub(crate) fn read<T>(&self, index: usize, work: impl FnOnce(&OpenFile) -> Result<T, Error>) -> Result<T, Error> {
        let file = self.opened(index)?;
        let result = work(&file);
        file.source.check_unchanged()?;
        result
    }

    fn opened(&self, index: usize) -> Result<Arc<OpenFile>, Error> {
        let file = &self.files[index];
        let recent = || lock(&self.recent).iter().find(|(own, _)| *own == index).map(|(_, open)| open.clone());
        if let Some(open) = &file.kept {
            return Ok(open.clone());
        }
        if let Some(open) = recent() {
            // Otherwise the error would depend on which files the threads happened to read last.
            file.require_unchanged()?;
            return Ok(open);
        }
        let open = file.open()?;
        let mut recent = lock(&self.recent);
        recent.truncate(RECENT_FILES - 1);
        recent.push_front((index, open.clone()));
        Ok(open)
    }
}

/// The GPUs of one profiler's folder may be of one kind, so only their names tell them apart.
fn refuse_several_gpus(name: &str, files: &[InputFile]) -> Result<(), Error> {
    let is_same_folder = |pair: &&[InputFile]| {
        pair[0].path != pair[1].path && Source::path_on_disk(&pair[0].path) == Source::path_on_disk(&pair[1].path)
    };
    match files.windows(2).find(is_same_folder) {
        Some([one, other]) => {
            let message = format!("it mixes GPUs or processes, {} and {}; name one of them", one.name, other.name);
            Err(Error::new(ErrorKind::Usage, name, message))
        }
        _ => Ok(()),
    }
}

/// Keeps the first file that can be opened. Those before it are lost, which reading the run reports.
fn open_first(name: &str, files: &mut [InputFile]) -> Result<Arc<OpenFile>, Error> {
    let mut first_error = None;
    for file in files {
        if let Some(open) = &file.kept {
            return Ok(open.clone());
        }
        match file.open() {
            Ok(open) => return Ok(file.kept.insert(open).clone()),
            Err(error) if file.is_lost(&error) => first_error = first_error.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    Err(first_error.unwrap_or_else(|| Error::new(ErrorKind::Usage, name, "there are no files to join; give one")))
}

impl InputFile {
    fn new(path: &Path, is_named: bool) -> Result<Self, Error> {
        let on_disk = Source::path_on_disk(path);
        if on_disk.is_dir()
            && let Some(loss) = run_folder::loss_in(on_disk)
            && Source::profiler_captures(on_disk).is_none()
        {
            return Err(run_folder::all_lost(path, &loss));
        }
        let is_pipe = on_disk.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
        Ok(Self {
            name: path.to_string_lossy().into(),
            // The file is opened again later, when the program may be in another folder.
            path: std::path::absolute(path).unwrap_or_else(|_| path.into()),
            stamp: stamp(path),
            kept: if is_pipe && is_named { Some(OpenFile::new(Source::open(path)?)) } else { None },
            is_named,
        })
    }

    fn require_unchanged(&self) -> Result<(), Error> {
        if self.stamp.is_some() && stamp(&self.path) != self.stamp {
            let message = "it changed or was removed after its run was opened; open the run again";
            return Err(Error::new(ErrorKind::Changed, &self.name, message));
        }
        Ok(())
    }

    fn open(&self) -> Result<Arc<OpenFile>, Error> {
        self.require_unchanged()?;
        if self.path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return Err(Error::new(
                ErrorKind::NotACapture,
                &self.name,
                "it is not a regular file; replace it with one",
            ));
        }
        Ok(OpenFile::new(Source::open_as(&self.path, &self.name)?))
    }

    /// Its size on disk; 0 for a pipe.
    pub(crate) fn bytes(&self) -> u64 {
        self.stamp.map_or(0, |(bytes, _)| bytes)
    }

    /// Whether it has the name that `rgp capture` gives.
    pub(crate) fn is_numbered(&self) -> bool {
        run_folder::capture_number(&self.path).is_some()
    }

    /// Whether an error in reading this file costs the run one capture, and leaves the rest sound.
    pub(crate) fn is_lost(&self, error: &Error) -> bool {
        match error.kind() {
            ErrorKind::Damaged => true,
            ErrorKind::NotACapture => !self.is_named,
            _ => false,
        }
    }
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = Source::path_on_disk(path).metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
