//! `rgp capture -- PROGRAM...`

use std::cmp::Reverse;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{ValueEnum, ValueHint};
use rgp_analyze::tables::Summary;
use rgp_analyze::{Capture, Error, batch, units};
use rgp_capture::{
    ByteSize, CaptureDriver, CapturePlan, CaptureRunner, CaptureTrigger, DoctorFinding, DoctorSeverity, RemoteDevice,
    RunReport, TraceBufferSize,
};
use rgp_format::container::Source;

use super::doctor::{RootOption, paragraphs};
use super::watch::describe;
use crate::input;
use crate::outcome::{Failure, Outcome, Status};
use crate::terminal::{self, Screen, printable};

/// The most captures that are listed for a run.
const MAX_LISTED: usize = 8;

/// Run a program and collect its captures: by default one of every submission
#[derive(Debug, clap::Args)]
#[command(override_usage = "rgp capture [OPTIONS] -- PROGRAM [ARGS]...")]
#[command(after_help = "\
Examples:
  rgp capture -- ./app                             every submission, into captures/run-1
  rgp capture --frame 100 --buffer 512M -- ./game  one frame
  rgp capture --output before --repeat 5 -- ./app  a folder for rgp compare

It exits with the program's status if that is not 0, and with 3 if a capture was lost or none appeared.")]
pub(crate) struct CaptureArgs {
    /// The program and its arguments, which no shell reads
    #[arg(trailing_var_arg = true, required_unless_present = "remote", value_hint = ValueHint::CommandWithArguments)]
    program: Vec<OsString>,
    /// Each run goes to a new run-N in this folder
    #[arg(long, short, value_name = "DIR", default_value = "captures", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    /// Run the program this many times
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// Keep at most this much of all runs, and count the rest as lost [default: 10G]
    #[arg(long, value_name = "SIZE")]
    max_disk: Option<ByteSize>,
    #[command(flatten)]
    machine: RootOption,
    #[command(flatten)]
    when: TriggerOptions,
    #[command(flatten)]
    how: DriverOptions,
    #[command(flatten)]
    amd: PanelOptions,
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
#[command(next_help_heading = "What to capture")]
struct TriggerOptions {
    /// The frame after N presents
    #[arg(long, value_name = "N")]
    frame: Option<NonZeroU32>,
    /// A frame each time this file is created, by you or by the program
    #[arg(long, value_name = "FILE")]
    trigger: Option<PathBuf>,
    /// A frame each time F1 is pressed in an X11 window
    #[arg(long)]
    key: bool,
    /// A range of dispatches, with AMD's drivers
    #[arg(long, value_name = "START:COUNT", value_parser = dispatches)]
    dispatches: Option<CaptureTrigger>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The driver")]
struct DriverOptions {
    /// The driver that records [default: Mesa's Vulkan driver if it is installed]
    #[arg(long, value_enum, ignore_case = true)]
    driver: Option<DriverName>,
    /// Short for --driver opengl
    #[arg(long, conflicts_with = "driver")]
    opengl: bool,
    /// The trace buffer of each shader engine, such as 512M. For AMD's drivers: minimum, low, default, high or maximum
    #[arg(long, value_name = "SIZE")]
    buffer: Option<TraceBufferSize>,
    /// Trace instructions, which makes files much larger [default: on with Mesa]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    instruction_timing: Option<bool>,
    /// Sample counters [default: on with RADV]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    counters: Option<bool>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DriverName {
    /// Mesa's Vulkan driver for AMD GPUs
    Radv,
    /// Mesa's OpenGL driver for AMD GPUs
    Opengl,
    /// Mesa's Vulkan and OpenGL drivers for Intel GPUs
    Intel,
    /// AMD's own drivers, through RadeonDeveloperPanelCLI
    Amd,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "AMD's drivers and other devices")]
struct PanelOptions {
    /// Capture from the device that runs AMD's developer service. The program may be left out, and started there
    #[arg(long, value_name = "HOST[:27300]")]
    remote: Option<RemoteDevice>,
    /// Start that service, and the program, on the device through adb
    #[arg(long)]
    android: bool,
    /// The process to capture [default: the program's name]
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
    /// Wait this long for the capture after the program has ended [default: 10, or 300 with --remote]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

fn dispatches(text: &str) -> Result<CaptureTrigger, &'static str> {
    let (start, count) = text.split_once(':').unwrap_or((text, "1"));
    match (start.parse(), count.parse()) {
        (Ok(start), Ok(count)) => Ok(CaptureTrigger::Dispatches { start, count }),
        _ => Err("write the first dispatch and how many, such as 10:4"),
    }
}

impl TriggerOptions {
    fn into_trigger(self) -> Option<CaptureTrigger> {
        if let Some(frame) = self.frame {
            Some(CaptureTrigger::Frame(frame))
        } else if let Some(file) = self.trigger {
            Some(CaptureTrigger::File(file))
        } else if self.key {
            Some(CaptureTrigger::Key)
        } else {
            self.dispatches
        }
    }
}

impl CaptureArgs {
    fn plan(self) -> CapturePlan {
        let Self { when, how, amd, .. } = self;
        let mut plan = CapturePlan::new(self.program, self.output);
        let driver = if how.opengl { Some(DriverName::Opengl) } else { how.driver };
        plan.driver = driver.map(|name| match name {
            DriverName::Radv => CaptureDriver::Radv,
            DriverName::Opengl => CaptureDriver::Radeonsi,
            DriverName::Intel => CaptureDriver::Intel,
            DriverName::Amd => CaptureDriver::Amd,
        });
        plan.trigger = when.into_trigger();
        plan.buffer = how.buffer;
        plan.instruction_timing = how.instruction_timing;
        plan.counters = how.counters;
        plan.remote = amd.remote;
        plan.android = amd.android;
        plan.process = amd.process;
        plan.timeout = amd.timeout.map(Duration::from_secs);
        plan.max_disk = self.max_disk.unwrap_or(plan.max_disk);
        plan
    }
}

impl From<rgp_capture::CaptureError> for Failure {
    fn from(error: rgp_capture::CaptureError) -> Self {
        Self::new(error.to_string())
    }
}

pub(crate) fn run(args: CaptureArgs) -> Outcome {
    let system = args.machine.read()?;
    let repeat = args.repeat.get();
    let mut recorder = CaptureRunner::new(args.plan(), system)?;
    for note in recorder.notes() {
        announce(note);
    }
    let mut status = Status::Done;
    for done in 1..=repeat {
        let run = recorder.run()?;
        // Stdout is the program's. If stderr is closed, the folder and the status still tell all.
        io::stderr().write_all(report(&run).as_bytes()).ok();
        status = status.max(match run.status {
            0 if run.is_complete() => Status::Done,
            0 => Status::Incomplete,
            // Windows has statuses past 255, whose low byte may be 0.
            code => Status::Program(u8::try_from(code).unwrap_or(u8::MAX)),
        });
        if done < repeat && (run.status != 0 || run.interrupted || run.captures.is_empty()) {
            terminal::warning(&format!("stopped after {done} of {repeat} runs"));
            return Ok(status.max(Status::Incomplete));
        }
    }
    Ok(status)
}

fn announce(note: &DoctorFinding) {
    let text = match &note.remedy {
        Some(remedy) => format!("{} {remedy}", note.message),
        None => note.message.clone(),
    };
    if note.severity == DoctorSeverity::Info { terminal::note(&text) } else { terminal::warning(&text) }
}

/// What went wrong, and then what was collected.
fn report(run: &RunReport) -> String {
    // A screen for a file has no colours.
    let file = if io::stderr().is_terminal() { None } else { Some(Path::new("stderr")) };
    let screen = Screen::of(file);
    // A capture that overflowed has its own entry, with the same remedy.
    let findings =
        run.findings.iter().filter(|finding| !matches!(finding.code, "submit-overflowed" | "frame-overflowed"));
    let problems = paragraphs(run.losses.iter().chain(findings), screen);
    let Some(folder) = &run.folder else { return format!("\n{problems}{}\n", screen.bold("Nothing was captured.")) };
    let lost = if run.losses.is_empty() {
        "none lost".to_owned()
    } else if run.lost() == 0 {
        "INCOMPLETE".to_owned()
    } else {
        format!("{} lost, INCOMPLETE", units::count(run.lost()))
    };
    let count = units::counted(run.captures.len() as u64, "capture");
    let size = units::bytes(run.size.bytes() as f64);
    let heading = format!("{}: {count} collected ({size}), {lost}", printable(&folder.to_string_lossy()));
    format!("\n{problems}{}\n{}", screen.bold(&heading), listing(&run.captures, screen))
}

/// A line for each capture; of many, for those with a fault and then the busiest.
fn listing(captures: &[PathBuf], screen: Screen) -> String {
    let done = AtomicUsize::new(0);
    let summarise = |path: &PathBuf| -> Result<Option<Summary>, Error> {
        done.fetch_add(1, Ordering::Relaxed);
        // The heading has the run's losses, so a line shows only its own file's.
        Ok(Capture::from_source(Source::open(path)?)?.summary()?.first())
    };
    let progress = || done.load(Ordering::Relaxed) as f64 / captures.len() as f64;
    let summaries = input::with_progress("Reading the captures", progress, || batch::map(captures, summarise));
    let mut rows: Vec<_> = captures.iter().zip(summaries).collect();
    rows.sort_by_key(|(_, summary)| match summary {
        Ok(Some(summary)) => (summary.complete, Reverse(summary.busy_ns)),
        _ => (false, Reverse(None)),
    });
    rows.truncate(MAX_LISTED);
    rows.sort_by_key(|&(path, _)| path);

    let mut text = String::new();
    for (path, summary) in rows {
        let facts = match summary {
            Ok(row) => row.as_ref().map(describe).unwrap_or_default(),
            Err(error) => error.to_string(),
        };
        text += &format!("  {}  {}\n", path.file_name().unwrap_or_default().display(), printable(&facts));
    }
    if captures.len() > MAX_LISTED {
        text += &screen.dim(&format!("  The {MAX_LISTED} busiest are shown; `rgp summary` on the folder lists all.\n"));
    }
    text
}
