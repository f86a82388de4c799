//! Takes the program's captures out of the driver's way, and nobody else's.
//!
//! The driver can open a name again some tens of microseconds after announcing it. So a file is moved as soon as it
//! appears if the program is seen to have it open, and otherwise when it is announced. Either way the kernel must have
//! reported it written during the run. It is renamed within `/tmp`, so the driver writes on undisturbed, and is handed
//! over once it is closed and the [ledger](super::ledger) of its name adds up.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::mem::{self, MaybeUninit};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::ledger::{CaptureFate, FileChange, NameLedger, StagedFile};
use super::numbering::{CaptureNumbering, parse_name};
use super::open_files::OpenFiles;
use super::stderr::wait_readable;
use crate::loss::CaptureLoss;
use crate::messages::DriverEvent;
use crate::process::TICK;
use crate::staging::StagingFolder;

/// A name is settled after this long without a change: an `open` that began before a rename can still land after it.
const QUIET: Duration = Duration::from_millis(250);
/// How long files that are still open are waited for when the program has ended.
const LAST_CLOSE: Duration = Duration::from_secs(2);

pub(super) struct TmpCollector {
    changes: OwnedFd,
    state: Mutex<CollectorState>,
}

struct CollectorState {
    /// The folder as the driver names it, and with links resolved as `/proc` does.
    tmp: PathBuf,
    real_tmp: PathBuf,
    staging: StagingFolder,
    staging_watch: i32,
    /// By file name as text, which is how a message gives it.
    names: HashMap<String, WatchedName>,
    /// The name that each staged file had, and whether it was seen held.
    staged: HashMap<PathBuf, (String, bool)>,
    numbering: CaptureNumbering,
    open_files: OpenFiles,
    /// Whether the driver's messages reach us. Without them nothing can be accounted for, so nothing is taken.
    has_driver_messages: bool,
    /// `None` once finished.
    verdicts: Option<Sender<CaptureFate>>,
}

struct WatchedName {
    exact: OsString,
    ledger: NameLedger,
    changed: Instant,
}

impl TmpCollector {
    pub(super) fn new(tmp: &str, per_submit: bool, verdicts: Sender<CaptureFate>) -> io::Result<Self> {
        let staging = StagingFolder::new_in(tmp)?;
        let changes = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let kinds = WatchFlags::CREATE | WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO;
        inotify::add_watch(&changes, tmp, kinds)?;
        let state = CollectorState {
            tmp: tmp.into(),
            real_tmp: fs::canonicalize(tmp)?,
            staging_watch: inotify::add_watch(&changes, staging.path(), kinds)?,
            staging,
            names: HashMap::new(),
            staged: HashMap::new(),
            numbering: CaptureNumbering::new(per_submit),
            open_files: OpenFiles::default(),
            has_driver_messages: false,
            verdicts: Some(verdicts),
        };
        Ok(Self { changes, state: Mutex::new(state) })
    }

    /// The state, brought up to date with what the kernel has reported.
    fn current(&self) -> MutexGuard<'_, CollectorState> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.catch_up(&self.changes);
        state
    }

    pub(super) fn follow(&self, program: u32) {
        self.current().open_files.program = Some(program);
    }

    /// Follows the changes in the folder until [`finish`](Self::finish) is called.
    pub(super) fn watch(&self) {
        // On a busy machine this thread should run before the driver's next write. Few users may ask for that.
        let _ = rustix::process::setpriority_process(None, -20);
        let mut settled = Instant::now();
        loop {
            wait_readable(&self.changes);
            let mut state = self.current();
            if state.verdicts.is_none() {
                return;
            }
            if settled.elapsed() > QUIET / 4 {
                settled = Instant::now();
                state.settle(|name| {
                    name.changed.elapsed() > QUIET && name.ledger.is_accounted_for() && !name.ledger.is_being_written()
                });
            }
        }
    }

    /// Takes in a message of the driver.
    pub(super) fn record(&self, event: DriverEvent) {
        let mut state = self.current();
        state.has_driver_messages = true;
        let Some(slot) = state.numbering.record(event) else { return };
        let DriverEvent::Saved(path) = event else { return };
        // No file name has a slash, so a path elsewhere gets a ledger without files, and is counted as missing.
        let name = Path::new(path).strip_prefix(&state.tmp).ok().and_then(Path::to_str).unwrap_or("/");
        let ledger = &mut state.name(name.as_ref()).ledger;
        ledger.announced.push(slot);
        // With writes still unannounced the file is a later capture or someone else's, and a later message will tell.
        if ledger.has_file() && ledger.is_accounted_for() {
            state.take(name, false);
        }
    }

    /// Gives the last verdicts. Returns the captures that appeared in the folder with no message.
    pub(super) fn finish(&self, program_failed: bool) -> Vec<PathBuf> {
        let began = Instant::now();
        self.current().open_files.program = None;
        while self.current().names.values().any(|name| name.ledger.is_being_written()) && began.elapsed() < LAST_CLOSE {
            thread::sleep(TICK);
        }
        let state = &mut *self.current();
        state.numbering.finish();
        for name in state.names.values_mut().filter(|name| program_failed && name.ledger.lacks_last_message()) {
            name.ledger.announced.push(state.numbering.next_slot(Some(CaptureLoss::Truncated)));
        }
        // While its messages reach us, what the driver does not announce and the program does not hold is another run's.
        let unannounced = state.names.values().filter(|name| !state.has_driver_messages && name.ledger.has_file());
        let mut left: Vec<_> = unannounced.map(|name| state.tmp.join(&name.exact)).collect();
        left.extend(state.settle(|_| true));
        left.retain(|path| path.exists());
        left.sort();
        state.verdicts = None;
        left
    }
}

impl CollectorState {
    fn name(&mut self, exact: &OsStr) -> &mut WatchedName {
        let new = || WatchedName { exact: exact.to_owned(), ledger: NameLedger::default(), changed: Instant::now() };
        let name = self.names.entry(exact.to_string_lossy().into_owned()).or_insert_with(new);
        name.changed = Instant::now();
        name
    }

    fn catch_up(&mut self, changes: &OwnedFd) {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(changes, &mut buffer);
        let mut begun = Vec::new();
        while let Ok(event) = reader.next() {
            let Some(file) = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes())) else { continue };
            if event.wd() == self.staging_watch {
                self.record_staged(&self.staging.path().join(file), event.events());
            } else if file.as_bytes().ends_with(b".rgp") {
                for &change in changes_of(event.events()) {
                    if self.name(file).ledger.record(change, None) {
                        begun.push(file.to_string_lossy().into_owned());
                    }
                }
            }
        }
        begun.dedup();
        for key in begun.iter().filter(|key| parse_name(key).is_some()) {
            let name = &self.names[key];
            if self.has_driver_messages
                && name.ledger.has_file()
                && self.open_files.has_open(&self.real_tmp.join(&name.exact))
            {
                self.take(key, true);
            }
        }
    }

    fn record_staged(&mut self, path: &PathBuf, flags: ReadFlags) {
        let Some((key, held)) = self.staged.get(path) else { return };
        let Some(name) = self.names.get_mut(key) else { return };
        name.changed = Instant::now();
        if flags.contains(ReadFlags::MOVED_TO) {
            name.ledger.record_taken(StagedFile { path: path.clone(), held: *held });
        } else {
            for &change in changes_of(flags) {
                name.ledger.record(change, Some(path));
            }
        }
    }

    /// Moves a file to the staging folder. The ledger learns of it from the kernel, in order with the writes.
    fn take(&mut self, key: &str, held: bool) {
        let source = self.tmp.join(&self.names[key].exact);
        let target = self.staging.path().join(format!("{}.rgp", self.staged.len()));
        let Ok(file) = source.symlink_metadata() else { return };
        let is_ours = held || file.uid() == rustix::process::geteuid().as_raw();
        // A link would lead to a file that this run did not write.
        let is_plain = file.is_file() && file.nlink() == 1;
        if is_ours && is_plain && fs::rename(source, &target).is_ok() {
            self.staged.insert(target, (key.to_owned(), held));
        }
    }

    /// Gives the verdicts on some names, and puts back the files that are not announced captures.
    fn settle(&mut self, mut is_due: impl FnMut(&WatchedName) -> bool) -> Vec<PathBuf> {
        let mut verdicts = mem::take(&mut self.numbering.lost);
        let mut put_back = Vec::new();
        for (_, name) in self.names.extract_if(|_, name| is_due(name)) {
            let (settled, unclaimed) = name.ledger.settle();
            verdicts.extend(settled);
            put_back.extend(unclaimed.iter().map(|file| restore(file, &self.tmp.join(&name.exact))));
        }
        verdicts.sort_by_key(|verdict| match verdict {
            CaptureFate::Keep(_, slot) => slot.number,
            CaptureFate::Lost(numbers, _) => numbers.start,
        });
        if let Some(sender) = &self.verdicts {
            for verdict in verdicts {
                // The receiver outlives this, unless it panicked.
                let _ = sender.send(verdict);
            }
        }
        put_back
    }
}

fn changes_of(flags: ReadFlags) -> &'static [FileChange] {
    match flags {
        ReadFlags::CREATE => &[FileChange::Created],
        ReadFlags::MODIFY => &[FileChange::Modified],
        ReadFlags::CLOSE_WRITE => &[FileChange::Closed],
        ReadFlags::MOVED_TO => &[FileChange::Created, FileChange::Modified, FileChange::Closed],
        _ => &[],
    }
}

/// Gives a staged file its name back, or a numbered one if that is in use. Returns where the file is, which is still
/// the staging folder if that failed.
fn restore(file: &Path, name: &Path) -> PathBuf {
    let mut target = name.to_owned();
    let mut number = 1;
    loop {
        // Unlike a rename, a link replaces nothing.
        match fs::hard_link(file, &target) {
            Ok(()) => {
                let _ = fs::remove_file(file);
                return target;
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                number += 1;
                target = name.with_extension(format!("{number}.rgp"));
            }
            Err(_) => return file.to_owned(),
        }
    }
}
