//! Timings from Intel's drivers, which write one text file as `INTEL_MEASURE` says.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;

use super::intel_control::FrameControl;
use super::{RunEvidence, TMP};
use crate::error::refuse;
use crate::folder::{CaptureSlot, RunFolder};
use crate::lines::LineSplitter;
use crate::messages::DriverEvent;
use crate::staging::{StagingFolder, retrieve_command};
use crate::{CaptureError, CapturePlan, CaptureTrigger, DoctorFinding, HostSystem};

const HEADER_START: &str = "draw_start,";
/// Enough for the header and the first rows, whose timestamps no other process repeats.
const START_BYTES: u64 = 512;

/// The options other than paths: the plan's, and those of the user's own `INTEL_MEASURE` that do no harm.
pub(super) fn options(plan: &CapturePlan, system: &HostSystem) -> Result<Vec<String>, CaptureError> {
    if plan.buffer.is_some() {
        return refuse(
            "Intel's drivers have no trace buffer for --buffer; set INTEL_MEASURE=batch_size=N,buffer_size=N",
        );
    }
    let selects_frames = |option: &str| ["start=", "count=", "control="].iter().any(|name| option.starts_with(name));
    let is_replaced = |option: &str| option.starts_with("file=") || plan.trigger.is_some() && selects_frames(option);
    let inherited = system.variable("INTEL_MEASURE").into_iter().flat_map(|options| options.split(',')).map(str::trim);
    let mut options: Vec<_> =
        inherited.filter(|option| !option.contains("cpu") && !is_replaced(option)).map(str::to_owned).collect();
    match plan.trigger {
        Some(CaptureTrigger::Frame(frame)) => options.push(format!("start={frame},count=1")),
        Some(CaptureTrigger::Key) => {
            return refuse("Intel's drivers have no capture key; use --frame N or --trigger FILE");
        }
        _ => {}
    }
    Ok(options)
}

/// Where one run's output goes. The driver splits its variable at commas, and records no GPU times if `cpu` is anywhere
/// in it, so it never sees a path that the user chose.
pub(super) struct MeasureLog {
    /// Before the folder, so that its file is gone when that is dropped.
    pub control: Option<FrameControl>,
    folder: StagingFolder,
    options: Vec<String>,
    /// How the file began when it was last seen with rows.
    start: Vec<u8>,
    /// Whether rows that were once there are gone: each process that loads the driver empties the file.
    emptied: bool,
}

impl MeasureLog {
    pub(super) fn new(options: &[String], trigger: Option<&CaptureTrigger>, radv_too: bool) -> io::Result<Self> {
        let folder = loop {
            let folder = StagingFolder::new_in(TMP)?;
            if !["cpu", "nogl"].iter().any(|option| folder.path().to_string_lossy().contains(option)) {
                break folder;
            }
        };
        let mut measure = Self { folder, options: options.to_vec(), control: None, start: Vec::new(), emptied: false };
        measure.options.push(format!("file={}", measure.file().display()));
        if let Some(CaptureTrigger::File(trigger)) = trigger {
            let path = measure.folder.path().join("control");
            measure.control = Some(FrameControl::new(&path, trigger, radv_too)?);
            measure.options.push(format!("control={}", path.display()));
        }
        Ok(measure)
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("measure.csv")
    }

    pub(super) fn variable(&self) -> (&'static str, String) {
        ("INTEL_MEASURE", self.options.join(","))
    }

    /// Call this often while the program runs.
    pub(super) fn tick(&mut self, radv_is_tracing: bool) {
        self.look_at_start();
        if let Some(control) = &mut self.control {
            control.relay_trigger(radv_is_tracing);
        }
    }

    fn look_at_start(&mut self) {
        let mut start = Vec::new();
        if File::open(self.file()).and_then(|file| file.take(START_BYTES).read_to_end(&mut start)).is_ok() {
            self.emptied |= !start.starts_with(&self.start);
            if start.trim_ascii_end().contains(&b'\n') {
                self.start = start;
            }
        }
    }

    /// Keeps the file if it has rows, and notes what it lacks.
    pub(super) fn collect(mut self, folder: &mut RunFolder, evidence: &mut RunEvidence) -> Option<DoctorFinding> {
        self.look_at_start();
        let file = self.file();
        let amd_was_used = !folder.is_empty() || evidence.log.armed;
        let contents = match File::open(&file).and_then(|log| LogContents::read(log, evidence)) {
            Ok(contents) => contents,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return if amd_was_used { None } else { self.why_no_frame() };
            }
            Err(error) => {
                folder.leave_behind(&file, 1, &error);
                return None;
            }
        };
        if contents.rows == 0 {
            // Some releases write the header as soon as a program lists the GPUs.
            let _ = fs::remove_file(&file);
            if amd_was_used {
                return None;
            }
            return Some(if self.emptied { damaged_rows() } else { self.why_no_frame().unwrap_or_else(no_rows) });
        }
        if !folder.is_empty() {
            let message = "The program used an Intel GPU too. The run has the AMD GPU's captures, and not Intel's log.";
            let remedy = "Fetch the log as below, or pass --driver intel for a run of it.";
            let finding = DoctorFinding::warning("intel-too", message).remedy(remedy);
            return Some(finding.fix(retrieve_command(self.folder.path())));
        }
        // These settings are those of AMD's traces, and do not make Intel's log smaller.
        folder.settings.instruction_timing = false;
        folder.keep(&file, CaptureSlot { number: 1, flaw: None }, "csv");
        if contents.is_damaged || self.emptied {
            folder.gaps.push(damaged_rows());
        }
        if evidence.rows_dropped {
            folder
                .gaps
                .push(DoctorFinding::error("lost-rows", "Intel's driver left rows out, and does not say how many."));
        }
        None
    }

    /// Why there are no rows, if they were to come at a trigger file.
    fn why_no_frame(&self) -> Option<DoctorFinding> {
        let control = self.control.as_ref()?;
        if control.was_triggered {
            return Some(no_rows());
        }
        if control.is_shared {
            return None;
        }
        let finding = DoctorFinding::error("never-triggered", "The trigger file did not appear while the program ran.");
        Some(finding.remedy("Create it when the program shows the frame that you want, or leave out --trigger."))
    }
}

#[derive(Default)]
struct LogContents {
    rows: u64,
    is_damaged: bool,
}

impl LogContents {
    /// Counts the rows, and reads the warnings that the driver puts between them.
    fn read(mut file: impl Read, evidence: &mut RunEvidence) -> io::Result<Self> {
        let mut contents = Self::default();
        let mut columns = None;
        let mut lines = LineSplitter::new(|line: &str| {
            let fields = line.split(',').count();
            if line.starts_with(HEADER_START) {
                contents.is_damaged |= columns.replace(fields).is_some();
            } else if evidence.log.read_line(line) == Some(DriverEvent::RowsDropped) {
                evidence.rows_dropped = true;
            } else if !line.is_empty() {
                let is_row = line.starts_with(|c: char| c.is_ascii_digit()) && !line.contains('\0');
                let is_whole = is_row && *columns.get_or_insert(fields) == fields;
                contents.rows += u64::from(is_whole);
                contents.is_damaged |= !is_whole;
            }
        });
        io::copy(&mut file, &mut lines)?;
        // A last line with no line feed was cut, even if it has all its fields.
        let is_cut = lines.is_unfinished();
        contents.is_damaged |= is_cut;
        Ok(contents)
    }
}

fn damaged_rows() -> DoctorFinding {
    let message = "Some rows are cut or overwritten. The program did not exit cleanly, or several of its processes \
                   used the GPU, each of which empties the file.";
    DoctorFinding::error("lost-rows", message)
        .remedy("Start the program itself, not its launcher, and let it exit by itself.")
}

fn no_rows() -> DoctorFinding {
    let message = "Intel's driver measured nothing. It skips command buffers begun with \
                   SIMULTANEOUS_USE, writes rows only when an image is acquired or a command buffer is reset or \
                   freed, and counts frames only with a swapchain.";
    DoctorFinding::error("intel-no-rows", message).remedy(
        "Drop VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, free the command buffers and exit cleanly. For a compute \
         program leave out --frame and --trigger.",
    )
}

pub(super) fn never_measured() -> DoctorFinding {
    let message = "No driver started to measure. The program did not use Vulkan or OpenGL through Mesa (OpenCL is not \
                   seen), or a launcher or sandbox dropped its variables, or it has a /tmp of its own. \
                   With --frame or --trigger, it may also have ended before that frame.";
    DoctorFinding::error("never-armed", message)
        .remedy("Start the program itself under `rgp capture`. `rgp doctor` shows the drivers.")
}
