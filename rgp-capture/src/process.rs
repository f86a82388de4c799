//! Runs the user's program, with no shell between.

use std::ffi::OsString;
use std::process::{Child, Command};
use std::thread;
use std::time::Duration;

use crate::CaptureError;
use crate::signals::{SignalRelay, status_code};

/// How often a wait looks at what it waits for.
pub(crate) const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ProgramExit {
    /// The exit status, or 128 plus the signal that ended the program.
    pub status: i32,
    pub interrupted: bool,
}

/// The command for a program and its arguments, if there is a program.
pub(crate) fn command(words: &[OsString]) -> Option<Command> {
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments);
    Some(command)
}

pub(crate) fn start(command: &mut Command, remedy: &'static str) -> Result<Child, CaptureError> {
    command.spawn().map_err(|cause| CaptureError::Start {
        program: command.get_program().into(),
        cause: cause.to_string(),
        remedy,
    })
}

pub(crate) fn start_program(command: &mut Command) -> Result<Child, CaptureError> {
    start(command, "name an executable file (./app for one in this folder), with each argument as a word of its own")
}

/// Waits for the program, passing signals on and calling `tick` now and then.
pub(crate) fn wait(
    child: &mut Child,
    signals: &mut SignalRelay,
    mut tick: impl FnMut(),
) -> Result<ProgramExit, CaptureError> {
    loop {
        signals.relay(Some(child));
        if let Some(status) = child.try_wait().map_err(CaptureError::io("wait for", "the program"))? {
            return Ok(ProgramExit { status: status_code(status), interrupted: signals.relay(None).is_some() });
        }
        tick();
        thread::sleep(TICK);
    }
}
