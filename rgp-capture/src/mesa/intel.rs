//! Timings from Intel's drivers, which write one text file as `INTEL_MEASURE` says.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use rustix::fs::{CWD, Mode, OFlags, mkfifoat};
use tempfile::TempDir;

use super::{Evidence, TMP};
use crate::error::refuse;
use crate::folder::{RunFolder, Slot};
use crate::framing::INTEL_HEADER;
use crate::lines::Lines;
use crate::loss::Loss;
use crate::messages::Event;
use crate::{Error, Finding, Plan, System, Trigger};

/// Enough for the header and the first rows, whose timestamps no other process repeats.
const START_BYTES: u64 = 512;

/// The options other than paths: the plan's, and those of the user's own `INTEL_MEASURE` that do no harm.
pub(super) fn options(plan: &Plan, system: &System) -> Result<Vec<String>, Error> {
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
        Some(Trigger::Frame(frame)) => options.push(format!("start={frame},count=1")),
        Some(Trigger::Key) => return refuse("Intel's drivers have no capture key; use --frame N or --trigger FILE"),
        _ => {}
    }
    Ok(options)
}

/// Where one run's output goes. The driver splits its variable at commas, and records no GPU times if `cpu` is anywhere
/// in it, so it never sees a path that the user chose.
pub(super) struct Measure {
    folder: TempDir,
    options: Vec<String>,
    /// The FIFO from which the driver reads how many frames to measure.
    control: Option<File>,
    /// How the file began when it was last seen with rows.
    start: Vec<u8>,
    /// Whether rows that were once there are gone: each process that loads the driver empties the file.
    emptied: bool,
}

impl Measure {
    pub(super) fn new(options: &[String], trigger: Option<&Trigger>) -> io::Result<Self> {
        let folder = loop {
            let folder = tempfile::Builder::new().prefix(".rgp-").tempdir_in(TMP)?;
            if !folder.path().to_string_lossy().contains("cpu") {
                break folder;
            }
        };
        let mut measure = Self { folder, options: options.to_vec(), control: None, start: Vec::new(), emptied: false };
        measure.options.push(format!("file={}", measure.file().display()));
        if let Some(Trigger::File(_)) = trigger {
            let fifo = measure.folder.path().join("fifo");
            mkfifoat(CWD, &fifo, Mode::RUSR | Mode::WUSR)?;
            // Open for reading too, and not blocking, so that nothing waits for the driver.
            let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
            measure.control = Some(rustix::fs::open(&fifo, flags, Mode::empty())?.into());
            measure.options.push(format!("control={}", fifo.display()));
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
    pub(super) fn tick(&mut self, trigger: Option<&Trigger>) {
        self.look_at_start();
        self.relay_trigger(trigger);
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

    /// Turns the trigger file into a request for a frame, once Intel's driver runs. Until then the file may be RADV's.
    fn relay_trigger(&self, trigger: Option<&Trigger>) {
        if let (Some(mut control), Some(Trigger::File(file))) = (self.control.as_ref(), trigger)
            && self.file().exists()
            && fs::remove_file(file).is_ok()
        {
            // It is full only if the driver has long stopped reading.
            let _ = control.write_all(b"1\n");
        }
    }

    /// Keeps the file if it has rows, and notes what it lacks.
    pub(super) fn collect(mut self, folder: &mut RunFolder, evidence: &mut Evidence) -> Option<Finding> {
        self.look_at_start();
        let contents = match File::open(self.file()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
            file => file.and_then(|file| Contents::read(file, evidence)),
        };
        // The driver writes its header as soon as a program lists the GPUs.
        let has_rows = contents.as_ref().is_ok_and(|contents| contents.rows > 0);
        if !folder.is_empty() || evidence.heard.armed && !has_rows {
            let message = "The program used an Intel GPU too. Only the AMD GPU's captures are kept.";
            return has_rows
                .then(|| Finding::warning("intel-too", message).remedy("Pass --driver intel for the other."));
        }
        match contents {
            Err(error) => folder.lose(1..2, Loss::NotStored(error.kind())),
            Ok(_) if !has_rows => return Some(if self.emptied { torn_rows() } else { no_rows() }),
            Ok(Contents { torn, .. }) => {
                folder.keep(&self.file(), Slot { number: 1, flaw: None }, "csv");
                folder.gaps.extend((torn || self.emptied).then(torn_rows));
                let message = "Intel's driver left rows out, and does not say how many.";
                folder.gaps.extend(evidence.rows_dropped.then(|| Finding::error("lost-rows", message)));
            }
        }
        None
    }
}

#[derive(Default)]
struct Contents {
    rows: u64,
    torn: bool,
}

impl Contents {
    /// Counts the rows, and hears the warnings that the driver puts between them.
    fn read(mut file: impl Read, evidence: &mut Evidence) -> io::Result<Self> {
        let mut contents = Self::default();
        let mut columns = None;
        let mut lines = Lines::new(|line: &str| {
            let fields = line.split(',').count();
            if line.starts_with(INTEL_HEADER) {
                contents.torn |= columns.replace(fields).is_some();
            } else if evidence.heard.hear(line) == Some(Event::RowsDropped) {
                evidence.rows_dropped = true;
            } else if !line.is_empty() {
                let is_row = line.starts_with(|c: char| c.is_ascii_digit()) && !line.contains('\0');
                let is_whole = is_row && *columns.get_or_insert(fields) == fields;
                contents.rows += u64::from(is_whole);
                contents.torn |= !is_whole;
            }
        });
        io::copy(&mut file, &mut lines)?;
        // A last line with no line feed was cut, even if it has all its fields.
        let cut = lines.is_unfinished();
        Ok(Self { torn: contents.torn || cut, ..contents })
    }
}

fn torn_rows() -> Finding {
    let message = "Some rows are cut or overwritten. The program did not exit cleanly, or several of its processes \
                   used the GPU, each of which empties the file.";
    Finding::error("lost-rows", message)
        .remedy("Start the program itself, not its launcher, and let it exit by itself.")
}

fn no_rows() -> Finding {
    let message = "Intel's driver started, but measured nothing. It passes over command buffers begun with \
                   SIMULTANEOUS_USE, writes rows only when an image is acquired or a command buffer is reset or \
                   freed, and counts frames only with a swapchain.";
    Finding::error("intel-no-rows", message).remedy(
        "Drop VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, free the command buffers and exit cleanly. For a compute \
         program leave out --frame and --trigger.",
    )
}

pub(super) fn never_measured() -> Finding {
    let message = "No driver started to measure. The program did not use Vulkan or OpenGL through Mesa (OpenCL is not \
                   seen), or a launcher or sandbox dropped its variables, or it has a /tmp of its own.";
    Finding::error("never-armed", message)
        .remedy("Start the program itself under `rgp capture`. `rgp doctor` shows the drivers.")
}
