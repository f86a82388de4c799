//! The folder of one run: `DIR/run-N`, with nothing in it but captures and, if any were lost, a marker.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::file_state::FileState;
use crate::loss::CaptureLoss;
use crate::process::ProgramExit;
use crate::settings::TraceSettings;
use crate::staging::retrieve_command;
use crate::{ByteSize, CaptureError, DoctorFinding, RunReport};

/// The name of the text file that marks a run's folder as lacking captures, and says which.
const INCOMPLETE_MARKER: &str = "INCOMPLETE.txt";

/// A capture's place in the order of a run, from 1, and what is already known to be wrong with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CaptureSlot {
    pub number: u64,
    pub flaw: Option<CaptureLoss>,
}

pub(crate) struct RunFolder {
    output: PathBuf,
    path: PathBuf,
    /// Bytes that may still be kept.
    pub bytes_left: u64,
    captures: BTreeMap<u64, PathBuf>,
    size: u64,
    lost: BTreeMap<CaptureLoss, Vec<Range<u64>>>,
    /// Missing work that is not a number of captures.
    pub gaps: Vec<DoctorFinding>,
    /// Where the captures are that could not be moved in.
    left_behind: Vec<PathBuf>,
    /// For the remedies of what was lost.
    pub settings: TraceSettings,
}

impl RunFolder {
    /// Makes the folder after the highest that exists. It is marked from the start, in case this process is killed.
    pub(crate) fn create(output: &Path, bytes_left: u64) -> Result<Self, CaptureError> {
        let path = next_folder(output).map_err(CaptureError::io("make a run's folder in", output))?;
        let marker = path.join(INCOMPLETE_MARKER);
        fs::write(&marker, "This run is still going on, or was killed.\n")
            .map_err(CaptureError::io("write", &marker))?;
        Ok(Self {
            output: output.to_owned(),
            path,
            bytes_left,
            captures: BTreeMap::new(),
            size: 0,
            lost: BTreeMap::new(),
            gaps: Vec::new(),
            left_behind: Vec::new(),
            settings: TraceSettings::default(),
        })
    }

    pub(crate) fn lose(&mut self, numbers: Range<u64>, loss: CaptureLoss) {
        self.lost.entry(loss).or_default().push(numbers);
    }

    /// Counts a capture as lost to the run, and notes that its file is still where it was.
    pub(crate) fn leave_behind(&mut self, file: &Path, number: u64, cause: &io::Error) {
        self.lose(number..number + 1, CaptureLoss::NotStored(cause.kind()));
        if file.exists() {
            self.left_behind.push(file.to_owned());
        }
    }

    /// Whether no capture was kept or lost so far.
    pub(crate) fn is_empty(&self) -> bool {
        self.captures.is_empty() && self.lost.is_empty()
    }

    /// Moves in a closed `.rgp` file from a staging folder, or counts it as lost.
    pub(crate) fn keep_trace(&mut self, file: &Path, mut slot: CaptureSlot) {
        if slot.flaw.is_none() && FileState::of(file) != FileState::Whole {
            slot.flaw = Some(CaptureLoss::Truncated);
        }
        self.keep(file, slot, "rgp");
    }

    /// Moves in a file from a staging folder. It is deleted only if it is empty or past the disk cap.
    pub(crate) fn keep(&mut self, file: &Path, CaptureSlot { number, flaw }: CaptureSlot, extension: &str) {
        let size = match fs::metadata(file) {
            Ok(metadata) => metadata.len(),
            Err(cause) => return self.leave_behind(file, number, &cause),
        };
        if size == 0 {
            return self.discard(file, number, flaw.unwrap_or(CaptureLoss::Truncated));
        }
        if size > self.bytes_left {
            // Smaller ones are refused after this too, so that what is kept is the start of the run.
            self.bytes_left = 0;
            return self.discard(file, number, CaptureLoss::OverCap);
        }
        // A file that is left behind counts too, or the captures would fill /tmp.
        self.bytes_left -= size;

        let suspect = if flaw.is_some() { "-suspect" } else { "" };
        let name = format!("capture-{number:06}{suspect}.{extension}");
        let target = self.path.join(&name);
        if let Err(cause) = self.move_file(file, &target) {
            // Under its name in the run, the user can tell its place and copy it in.
            let named = file.with_file_name(&name);
            let left = if fs::rename(file, &named).is_ok() { named.as_path() } else { file };
            return self.leave_behind(left, number, &cause);
        }
        if let Some(loss) = flaw {
            self.lose(number..number + 1, loss);
        } else {
            self.size += size;
            self.captures.insert(number, target);
        }
    }

    fn discard(&mut self, file: &Path, number: u64, loss: CaptureLoss) {
        let _ = fs::remove_file(file);
        self.lose(number..number + 1, loss);
    }

    fn move_file(&self, file: &Path, target: &Path) -> io::Result<()> {
        match fs::rename(file, target) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                let copy = tempfile::NamedTempFile::new_in(&self.output)?.into_temp_path();
                fs::copy(file, &copy)?;
                copy.persist(target)?;
                let _ = fs::remove_file(file);
                Ok(())
            }
            moved => moved,
        }
    }

    /// Removes a folder that nothing was put in, so that a failed attempt does not spoil a set of repeats.
    pub(crate) fn abandon(self) {
        let _ = fs::remove_file(self.path.join(INCOMPLETE_MARKER));
        let _ = fs::remove_dir(&self.path);
    }

    /// Writes or removes the marker, and reports the run. A folder that has failed must not hide that report.
    pub(crate) fn close(self, ending: ProgramExit, findings: Vec<DoctorFinding>) -> RunReport {
        let mut run = RunReport {
            folder: None,
            status: ending.status,
            interrupted: ending.interrupted,
            captures: Vec::new(),
            size: ByteSize(self.size),
            losses: Vec::new(),
            findings,
        };
        if self.is_empty() {
            self.abandon();
            return run;
        }
        run.losses = self.lost.iter().map(|(loss, numbers)| loss.finding(numbers, self.settings)).collect();
        run.losses.extend(self.gaps);
        run.losses.extend(where_left(&self.left_behind));
        run.captures = self.captures.into_values().collect();

        let marker = self.path.join(INCOMPLETE_MARKER);
        let text: String = run.losses.iter().map(|loss| format!("{}\n", loss.message)).collect();
        let updated = if text.is_empty() { fs::remove_file(&marker) } else { fs::write(&marker, text) };
        if let Err(cause) = updated {
            let message = format!("{} could not be updated: {cause}.", marker.display());
            run.losses.push(DoctorFinding::error("marker-not-updated", message));
        }
        run.folder = Some(self.path);
        run
    }
}

/// All the files are in one staging folder.
fn where_left(files: &[PathBuf]) -> Option<DoctorFinding> {
    let staging = files.first()?.parent()?;
    let message = format!("What could not be moved was left in {}", staging.display());
    Some(DoctorFinding::error("left-behind", message).fix(retrieve_command(staging)))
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
            Ok(()) => return Ok(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
}
