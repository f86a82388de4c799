//! The folder of one run: `DIR/run-N`, with nothing in it but captures and, if any were lost, a marker.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::framing::{Framing, framing};
use crate::loss::Loss;
use crate::process::Ending;
use crate::{Error, Finding, Run, Size};

/// The name of the text file that marks a run's folder as lacking captures, and says which.
pub const INCOMPLETE_MARKER: &str = "INCOMPLETE.txt";

/// A capture's place in the order of a run, from 1, and what is already known to be wrong with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub number: u64,
    pub flaw: Option<Loss>,
}

pub(crate) struct RunFolder {
    output: PathBuf,
    path: PathBuf,
    /// Bytes that may still be kept.
    pub room: u64,
    captures: BTreeMap<u64, PathBuf>,
    size: u64,
    lost: BTreeMap<Loss, Vec<Range<u64>>>,
    /// Missing work that is not a number of captures.
    pub gaps: Vec<Finding>,
}

impl RunFolder {
    /// Makes the folder after the highest that exists. It is marked from the start, in case this process is killed.
    pub(crate) fn create(output: &Path, room: u64) -> Result<Self, Error> {
        let path = next_folder(output).map_err(Error::io("make a run's folder in", output))?;
        let marker = path.join(INCOMPLETE_MARKER);
        fs::write(&marker, "This run is still going on, or was killed.\n").map_err(Error::io("write", &marker))?;
        let (captures, lost) = Default::default();
        Ok(Self { output: output.to_owned(), path, room, captures, size: 0, lost, gaps: Vec::new() })
    }

    pub(crate) fn lose(&mut self, numbers: Range<u64>, loss: Loss) {
        self.lost.entry(loss).or_default().push(numbers);
    }

    /// Whether no capture was kept or lost so far.
    pub(crate) fn is_empty(&self) -> bool {
        self.captures.is_empty() && self.lost.is_empty()
    }

    /// Moves in a closed `.rgp` file that this run wrote, or counts it as lost.
    pub(crate) fn keep_trace(&mut self, file: &Path, slot: Slot) {
        let torn = !matches!(framing(file), Ok(Framing::Whole));
        self.keep(file, Slot { flaw: slot.flaw.or(torn.then_some(Loss::Torn)), ..slot }, "rgp");
    }

    pub(crate) fn keep(&mut self, file: &Path, Slot { number, flaw }: Slot, extension: &str) {
        let suspect = if flaw.is_some() { "-suspect" } else { "" };
        let target = self.path.join(format!("capture-{number:06}{suspect}.{extension}"));
        let stored = self.store(file, &target).unwrap_or_else(|error| Err(Loss::NotStored(error.kind())));
        // What is left in a temporary folder goes with it; removing it now only frees the space sooner.
        let _ = fs::remove_file(file);
        match flaw.map_or(stored, Err) {
            Ok(size) => {
                self.size += size;
                self.captures.insert(number, target);
            }
            Err(loss) => self.lose(number..number + 1, loss),
        }
    }

    fn store(&mut self, file: &Path, target: &Path) -> io::Result<Result<u64, Loss>> {
        let size = fs::metadata(file)?.len();
        if size == 0 {
            return Ok(Err(Loss::Torn));
        }
        if size > self.room {
            // Smaller ones are refused from now on too, so that what is kept is the start of the run.
            self.room = 0;
            return Ok(Err(Loss::OverCap));
        }
        match fs::rename(file, target) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                let copy = tempfile::NamedTempFile::new_in(&self.output)?.into_temp_path();
                fs::copy(file, &copy)?;
                copy.persist(target)?;
            }
            moved => moved?,
        }
        self.room -= size;
        Ok(Ok(size))
    }

    /// Removes a folder that nothing was put in, so that a failed attempt does not spoil a set of repeats.
    pub(crate) fn abandon(self) {
        let _ = fs::remove_file(self.path.join(INCOMPLETE_MARKER)).and_then(|()| fs::remove_dir(&self.path));
    }

    /// Settles the marker and gives the account of the run.
    pub(crate) fn close(self, ending: Ending, findings: Vec<Finding>) -> Result<Run, Error> {
        let mut run = Run {
            folder: None,
            status: ending.status,
            interrupted: ending.interrupted,
            captures: Vec::new(),
            size: Size(self.size),
            losses: Vec::new(),
            findings,
        };
        if self.is_empty() {
            self.abandon();
            return Ok(run);
        }
        run.losses = self.lost.iter().map(|(loss, numbers)| loss.finding(numbers)).chain(self.gaps).collect();
        run.captures = self.captures.into_values().collect();
        let marker = self.path.join(INCOMPLETE_MARKER);
        let account: String = run.losses.iter().map(|loss| format!("{}\n", loss.message)).collect();
        let settled = if account.is_empty() { fs::remove_file(&marker) } else { fs::write(&marker, account) };
        settled.map_err(Error::io("update", &marker))?;
        Ok(Run { folder: Some(self.path), ..run })
    }
}

fn next_folder(output: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(output)?;
    let numbers = fs::read_dir(output)?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.strip_prefix("run-")?.parse::<u32>().ok());
    let mut number = u64::from(numbers.max().unwrap_or(0));
    loop {
        number += 1;
        let path = output.join(format!("run-{number}"));
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| path),
        }
    }
}
