//! Opening the captures that a command names, with progress and warnings.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use clap::ValueHint;
use indicatif::{ProgressBar, ProgressStyle};
use rgp_analyze::tables::{Diagnostic, Severity};
use rgp_analyze::{Capture, Error, batch};

use crate::outcome::{Failure, Status};
use crate::terminal;

/// Opens a capture; `-` is standard input.
pub(crate) fn open(path: &Path) -> Result<Capture, Error> {
    if path == Path::new("-") {
        Capture::from_reader("standard input", std::io::stdin().lock())
    } else {
        Capture::open(path)
    }
}

/// Opens all files that the paths stand for as one run.
pub(crate) fn join(paths: &[PathBuf]) -> Result<Capture, Failure> {
    if paths.iter().any(|path| path == Path::new("-")) {
        return Err(Failure::new("--join reads its files more than once, so it cannot take standard input; save that"));
    }
    Ok(Capture::join(&batch::run_name(paths), paths)?)
}

/// The captures that the paths stand for, with each folder that is no run replaced by what is in it.
pub(crate) fn captures(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    Ok(paths.iter().map(batch::captures_in).collect::<Result<Vec<_>, _>>()?.concat())
}

/// Like [`captures`], with each file of a run by itself.
pub(crate) fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    Ok(paths.iter().map(batch::files_in).collect::<Result<Vec<_>, _>>()?.concat())
}

/// The arguments of a command that takes one capture.
#[derive(Debug, clap::Args)]
pub(crate) struct OneCapture {
    /// A capture, compressed or not; a run-N folder; rocprofv3's output; or - for standard input
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// Take all files as the submissions of one run
    #[arg(long)]
    join: bool,
}

impl OneCapture {
    pub(crate) fn open(&self) -> Result<Capture, Failure> {
        match &self.files[..] {
            files if self.join => join(files),
            [file] => Ok(open(file)?),
            _ => Err(Failure::new("this command takes one capture; add --join if the files are parts of one run")),
        }
    }
}

/// Runs `work`. If that takes long and stderr is a terminal, a bar shows `progress`, which runs from 0 to 1.
pub(crate) fn with_progress<T>(subject: &str, progress: impl Fn() -> f64 + Send, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (finished, waiting) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let is_running =
                |millis| waiting.recv_timeout(Duration::from_millis(millis)) == Err(RecvTimeoutError::Timeout);
            if !is_running(400) {
                return;
            }
            let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3} %")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar =
                ProgressBar::new(1000).with_style(style).with_message(terminal::fit(&terminal::printable(subject), 40));
            while is_running(80) {
                bar.set_position((progress() * 1000.0) as u64);
            }
            bar.finish_and_clear();
        });
        let _finished = finished;
        work()
    })
}

/// Runs `work` on one capture, with its progress.
pub(crate) fn work_on<T>(capture: &Capture, work: impl FnOnce() -> T) -> T {
    with_progress(capture.name(), || capture.monitor().progress(), work)
}

/// Prints a capture's warnings, and gives the status that they call for.
pub(crate) fn warn(name: &str, warnings: &[Diagnostic], strict: bool) -> Status {
    for warning in warnings {
        let incomplete = if warning.severity == Severity::Error { "the capture is incomplete. " } else { "" };
        terminal::warning(&format!("{name}: {incomplete}{}", warning.message));
    }
    status_of(warnings, strict)
}

pub(crate) fn status_of(warnings: &[Diagnostic], strict: bool) -> Status {
    if strict && warnings.iter().any(|warning| warning.severity == Severity::Error) {
        Status::Incomplete
    } else {
        Status::Done
    }
}
