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
use crate::folder::{RunFolder, Slot};
use crate::process::{self, Ending, TICK};
use crate::recorder::Route;
use crate::signals::{Signals, ask_to_end};
use crate::{Buffer, Error, Finding, Plan, Trigger, Watcher};

const PANEL: &str = "RadeonDeveloperPanelCLI";
const SERVICE: &str = "/vendor/bin/RadeonDeveloperServiceCLI";
/// A tool must be up before the program starts, and documents no sign that it is. It gets as long to end.
const START_UP: Duration = Duration::from_secs(2);

pub(crate) struct Panel {
    plan: Plan,
    options: Vec<String>,
    /// The local command that starts the program.
    launch: Vec<OsString>,
}

impl Panel {
    pub(crate) fn new(plan: Plan, notes: &mut Vec<Finding>) -> Result<Self, Error> {
        if plan.android && plan.remote.is_none() {
            return refuse("--android needs the device's address as --remote HOST; `adb shell ip route` shows it");
        }
        let mut launch = plan.program.clone();
        if let (Some(remote), true) = (&plan.remote, launch.is_empty()) {
            let message = format!("Start the program on {remote} once {PANEL} has connected.");
            notes.push(Finding::info("start-the-program", message));
        } else if plan.android {
            // adb joins its arguments with spaces and gives them to the device's shell.
            let words: Vec<_> = plan.program.iter().map(|word| shell_word(&word.to_string_lossy())).collect();
            launch = vec!["adb".into(), "shell".into(), words.join(" ").into()];
        }
        Ok(Self { options: options(&plan)?, launch, plan })
    }

    /// Waits for the tool to end, or to have finished a capture. Gives the signal that cut the wait short.
    fn await_capture(&self, panel: &mut Tool, incoming: &Path, signals: &mut Signals) -> Result<Option<i32>, Error> {
        let timeout =
            self.plan.timeout.unwrap_or(Duration::from_secs(if self.plan.remote.is_some() { 300 } else { 10 }));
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

impl Route for Panel {
    fn run(&self, folder: &mut RunFolder, signals: &mut Signals) -> Result<(Ending, Vec<Finding>), Error> {
        let output = &self.plan.output;
        let incoming = path::absolute(output).and_then(tempfile::tempdir_in).map_err(Error::io("write in", output))?;
        let service = || {
            let remedy = "install Android's platform tools, and check that `adb devices` lists the device";
            Tool::start(Command::new("adb").args(["shell", SERVICE]), remedy)
        };
        let _service = self.plan.android.then(service).transpose()?;
        let mut panel = Tool::start(
            Command::new(PANEL).args(&self.options).arg("-o").arg(incoming.path().join("capture.rgp")),
            "put the folder of AMD's Radeon Developer Tool Suite on PATH, and check that a remote device runs its \
             service",
        )?;

        let mut ending = Ending::default();
        let launch = process::command(&self.launch).filter(|_| signals.relay(None).is_none());
        let launched = launch.is_some();
        if let Some(mut command) = launch {
            ending = process::wait(&mut process::start_program(&mut command)?, signals, || {})?;
        }
        if ending.status != 0 {
            panel.wait(START_UP);
        } else if let Some(signal) = self.await_capture(&mut panel, incoming.path(), signals)? {
            ending = Ending { status: if launched { 0 } else { 128 + signal }, interrupted: true };
        }
        let failure = panel.ended().filter(|status| !status.success());
        drop(panel);

        let entries = fs::read_dir(&incoming).map_err(Error::io("read", &incoming))?;
        let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "rgp"));
        files.sort();
        for (number, file) in (1..).zip(files) {
            folder.keep_trace(&file, Slot { number, flaw: None });
        }
        let failed = failure.map(|status| {
            Finding::warning("panel-failed", format!("{PANEL} failed ({status}).")).remedy("See its output above.")
        });
        Ok((ending, failed.into_iter().chain(folder.is_empty().then(no_capture)).collect()))
    }
}

fn no_capture() -> Finding {
    let message = format!(
        "{PANEL} wrote no capture. The program ended too early, ran under another name, never reached the frame or \
         dispatch, or used RADV, which this tool cannot capture."
    );
    Finding::error("no-capture", message).remedy(
        "Keep the program running a few seconds longer, name it with --process, choose --frame N or --dispatches \
         START:COUNT, or raise --timeout. For RADV pass --driver radv.",
    )
}

fn options(plan: &Plan) -> Result<Vec<String>, Error> {
    let mut options = vec!["-m".to_owned(), "profiling".to_owned()];
    let name =
        plan.program.first().and_then(|program| Path::new(program).file_name()).map(|name| name.to_string_lossy());
    // These start the real program on another device.
    let name = name.filter(|name| !plan.android && !["ssh", "adb"].contains(&name.trim_end_matches(".exe")));
    if let Some(process) = plan.process.as_deref().or(name.as_deref()) {
        options.extend(["-p".to_owned(), process.to_owned()]);
    }
    let capture = match &plan.trigger {
        None if plan.android => "frame".to_owned(),
        None => "dispatch".to_owned(),
        Some(Trigger::Frame(frame)) => format!("frame:{frame}"),
        Some(Trigger::Dispatches { start, count }) => format!("dispatch:{start}:{count}"),
        Some(_) => {
            return refuse("AMD's drivers have no trigger file or key; use --frame N or --dispatches START:COUNT");
        }
    };
    options.push(format!("--rgp-auto-capture={capture}"));
    match plan.buffer {
        Some(Buffer::Preset(preset)) => options.extend(["--rgp-sqtt-buffer-size".to_owned(), preset.to_owned()]),
        Some(Buffer::Bytes(_)) => return refuse("AMD's drivers take --buffer minimum, low, default, high or maximum"),
        None => {}
    }
    options.extend((plan.instruction_timing == Some(true)).then(|| "--rgp-instruction-tracing".to_owned()));
    options.extend((plan.counters == Some(true)).then(|| "--rgp-counter-collection".to_owned()));
    if let Some(remote) = &plan.remote {
        options.extend([
            "--remote-host".to_owned(),
            remote.host.clone(),
            "--remote-port".to_owned(),
            remote.port.to_string(),
        ]);
    }
    Ok(options)
}

/// A program that runs beside the user's, and is ended when this is dropped.
struct Tool(Child);

impl Tool {
    fn start(command: &mut Command, remedy: &'static str) -> Result<Self, Error> {
        let mut tool = Self(process::start(command.stdin(Stdio::null()).stdout(io::stderr()), remedy)?);
        match tool.wait(START_UP) {
            Some(status) if !status.success() => Err(Error::Start {
                program: command.get_program().into(),
                cause: format!("it failed ({status})"),
                remedy,
            }),
            _ => Ok(tool),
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

impl Drop for Tool {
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
