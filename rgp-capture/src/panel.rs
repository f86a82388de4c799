//! Captures from AMD's own drivers, here or on another device, by driving `RadeonDeveloperPanelCLI`.
//!
//! The options are those of the tool's source. This route has only run against stand-ins.

use std::ffi::OsString;
use std::path::{self, Path};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::error::refuse;
use crate::finding::shell_word;
use crate::folder::{CaptureSlot, RunFolder};
use crate::process::{self, ProgramExit, TICK};
use crate::recorder::CaptureRoute;
use crate::settings::TraceSettings;
use crate::signals::{SignalRelay, ask_to_end};
use crate::staging::StagingFolder;
use crate::{CaptureError, CapturePlan, CaptureTrigger, DoctorFinding, TraceBufferSize, Watcher};

pub(crate) const PANEL: &str = "RadeonDeveloperPanelCLI";
pub(crate) const GET_PANEL: &str = "put the folder of Radeon Developer Panel 3.5.0 or later on PATH; an earlier one has \
                                    no such command, so capture from its window into a folder that `rgp watch` follows";
/// The tool refuses an earlier frame or dispatch.
const MIN_FRAME: u32 = 5;
const MIN_DISPATCH: u32 = 1;
const SERVICE: &str = "/vendor/bin/RadeonDeveloperServiceCLI";
/// A tool must be up before the program starts, and documents no sign that it is. It gets as long to end.
const START_UP: Duration = Duration::from_secs(2);

pub(crate) struct PanelRoute {
    plan: CapturePlan,
    options: Vec<String>,
    /// The local command that starts the program.
    launch: Vec<OsString>,
}

impl PanelRoute {
    pub(crate) fn new(plan: CapturePlan, notes: &mut Vec<DoctorFinding>) -> Result<Self, CaptureError> {
        if plan.android && plan.remote.is_none() {
            return refuse("--android needs the device's address as --remote HOST; `adb shell ip route` shows it");
        }
        let mut launch = plan.program.clone();
        if let Some(remote) = &plan.remote
            && launch.is_empty()
        {
            let message = format!("Start the program on {remote} once {PANEL} has connected.");
            notes.push(DoctorFinding::info("start-the-program", message));
        } else if plan.android {
            // adb joins its arguments with spaces and gives them to the device's shell.
            let words: Vec<_> = plan.program.iter().map(|word| shell_word(&word.to_string_lossy())).collect();
            launch = vec!["adb".into(), "shell".into(), words.join(" ").into()];
        }
        Ok(Self { options: options(&plan)?, launch, plan })
    }

    fn start_panel(&self, capture: &Path) -> Result<HelperProcess, CaptureError> {
        let mut command = Command::new(PANEL);
        command.args(&self.options).arg("-o").arg(capture);
        let remedy = match self.plan.remote {
            Some(_) => "see its output above, and check that the remote device runs its service",
            None => "see its output above",
        };
        HelperProcess::start(&mut command, GET_PANEL)?.await_start_up(&command, remedy)
    }

    /// Waits for the tool to end, or to have finished a capture. Gives the signal that cut the wait short.
    fn await_capture(
        &self,
        panel: &mut HelperProcess,
        incoming: &Path,
        signals: &mut SignalRelay,
    ) -> Result<Option<i32>, CaptureError> {
        let default_seconds = if self.plan.remote.is_some() { 300 } else { 10 };
        let timeout = self.plan.timeout.unwrap_or(Duration::from_secs(default_seconds));
        let mut watcher = Watcher::new(incoming)?;
        let began = Instant::now();
        while panel.ended().is_none() && began.elapsed() < timeout && signals.relay(None).is_none() {
            if !watcher.poll()?.is_empty() {
                // The tool appends chunks of its own after the driver's.
                panel.wait(START_UP);
                break;
            }
            thread::sleep(10 * TICK);
        }
        Ok(signals.relay(None))
    }
}

impl CaptureRoute for PanelRoute {
    fn run(
        &self,
        folder: &mut RunFolder,
        signals: &mut SignalRelay,
    ) -> Result<(ProgramExit, Vec<DoctorFinding>), CaptureError> {
        let output = &self.plan.output;
        let incoming =
            path::absolute(output).and_then(StagingFolder::new_in).map_err(CaptureError::io("write in", output))?;
        folder.settings = TraceSettings {
            instruction_timing: self.plan.instruction_timing.unwrap_or(false),
            counters: self.plan.counters.unwrap_or(false),
            ..TraceSettings::default()
        };
        let _service = if self.plan.android { Some(start_service()?) } else { None };
        let mut panel = self.start_panel(&incoming.path().join("capture.rgp"))?;

        let mut ending = ProgramExit::default();
        let mut launched = false;
        if let Some(mut command) = process::command(&self.launch)
            && signals.relay(None).is_none()
        {
            ending = process::wait(&mut process::start_program(&mut command)?, signals, || {})?;
            launched = true;
        }
        if ending.status != 0 {
            panel.wait(START_UP);
        } else if let Some(signal) = self.await_capture(&mut panel, incoming.path(), signals)? {
            ending = ProgramExit { status: if launched { 0 } else { 128 + signal }, interrupted: true };
        }
        let failure = panel.ended().filter(|status| !status.success());
        drop(panel);

        let entries = fs::read_dir(incoming.path()).map_err(CaptureError::io("read", incoming.path()))?;
        let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "rgp"));
        files.sort();
        for (number, file) in (1..).zip(files) {
            folder.keep_trace(&file, CaptureSlot { number, flaw: None });
        }
        let mut findings = Vec::new();
        if let Some(status) = failure {
            let message = format!("{PANEL} failed ({status}).");
            findings.push(DoctorFinding::warning("panel-failed", message).remedy("See its output above."));
        }
        if folder.is_empty() {
            findings.push(no_capture());
        }
        Ok((ending, findings))
    }
}

fn start_service() -> Result<HelperProcess, CaptureError> {
    let mut command = Command::new("adb");
    command.args(["shell", SERVICE]);
    let service = HelperProcess::start(&mut command, "install Android's platform tools")?;
    service.await_start_up(&command, "check that `adb devices` lists the device")
}

fn no_capture() -> DoctorFinding {
    let message = format!(
        "{PANEL} wrote no capture. The program ended too early, ran under another name, never reached the frame or \
         dispatch, or used RADV, which this tool cannot capture."
    );
    DoctorFinding::error("no-capture", message).remedy(
        "Keep the program running a few seconds longer, name it with --process, choose --frame N or --dispatches \
         START:COUNT, or raise --timeout. For RADV pass --driver radv.",
    )
}

fn options(plan: &CapturePlan) -> Result<Vec<String>, CaptureError> {
    let mut options = vec!["-m".to_owned(), "profiling".to_owned()];
    if let Some(process) = process_name(plan) {
        options.extend(["-p".to_owned(), process]);
    }
    options.push(format!("--rgp-auto-capture={}", what_to_capture(plan)?));
    match plan.buffer {
        Some(TraceBufferSize::Preset(preset)) => {
            options.extend(["--rgp-sqtt-buffer-size".to_owned(), preset.to_owned()])
        }
        Some(TraceBufferSize::Bytes(_)) => {
            return refuse("AMD's drivers take --buffer minimum, low, default, high or maximum");
        }
        None => {}
    }
    if plan.instruction_timing == Some(true) {
        options.push("--rgp-instruction-tracing".to_owned());
    }
    if plan.counters == Some(true) {
        options.push("--rgp-counter-collection".to_owned());
    }
    if let Some(remote) = &plan.remote {
        options.extend(["--remote-host".to_owned(), remote.host.clone()]);
        options.extend(["--remote-port".to_owned(), remote.port.to_string()]);
    }
    Ok(options)
}

/// The process to capture; `None` is any.
fn process_name(plan: &CapturePlan) -> Option<String> {
    if plan.process.is_some() {
        return plan.process.clone();
    }
    let name = Path::new(plan.program.first()?).file_name()?.to_string_lossy();
    let runs_elsewhere = plan.android || ["ssh", "adb"].contains(&name.trim_end_matches(".exe"));
    if runs_elsewhere { None } else { Some(name.into_owned()) }
}

fn what_to_capture(plan: &CapturePlan) -> Result<String, CaptureError> {
    match &plan.trigger {
        None if plan.android => Ok("frame".to_owned()),
        None => Ok("dispatch".to_owned()),
        Some(CaptureTrigger::Frame(frame)) if frame.get() < MIN_FRAME => {
            refuse(format!("AMD's drivers capture no frame before {MIN_FRAME}; pass --frame {MIN_FRAME} or later"))
        }
        Some(CaptureTrigger::Frame(frame)) => Ok(format!("frame:{frame}")),
        Some(CaptureTrigger::Dispatches { start, count }) if *start < MIN_DISPATCH => refuse(format!(
            "AMD's drivers count dispatches from {MIN_DISPATCH}; pass --dispatches {MIN_DISPATCH}:{count}"
        )),
        Some(CaptureTrigger::Dispatches { start, count }) => Ok(format!("dispatch:{start}:{count}")),
        Some(CaptureTrigger::File(_) | CaptureTrigger::Key) => {
            refuse("AMD's drivers have no trigger file or key; use --frame N or --dispatches START:COUNT")
        }
    }
}

/// A program that runs beside the user's, and is ended when this is dropped.
struct HelperProcess(Child);

impl HelperProcess {
    fn start(command: &mut Command, remedy: &'static str) -> Result<Self, CaptureError> {
        process::start(command.stdin(Stdio::null()).stdout(io::stderr()), remedy).map(Self)
    }

    /// Gives the tool time to come up, and fails if it does.
    fn await_start_up(mut self, command: &Command, remedy: &'static str) -> Result<Self, CaptureError> {
        match self.wait(START_UP) {
            Some(status) if !status.success() => Err(CaptureError::Start {
                program: command.get_program().into(),
                cause: format!("it failed ({status})"),
                remedy,
            }),
            _ => Ok(self),
        }
    }

    fn ended(&mut self) -> Option<ExitStatus> {
        self.0.try_wait().ok().flatten()
    }

    fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        let began = Instant::now();
        while self.ended().is_none() && began.elapsed() < limit {
            thread::sleep(TICK);
        }
        self.ended()
    }
}

impl Drop for HelperProcess {
    fn drop(&mut self) {
        if self.ended().is_none() {
            // Asked first, so that it can give the GPU's clocks back.
            ask_to_end(&mut self.0);
            if self.wait(START_UP).is_none() {
                let _ = self.0.kill().and_then(|()| self.0.wait());
            }
        }
    }
}
