//! How a command ends.

use std::io;

use rgp_analyze::{Error, ErrorKind};

use crate::terminal;

pub(crate) type Outcome = Result<Status, Failure>;

/// An exit status. Where several apply, the greatest stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Done,
    /// Something looks slower, and the runs are too few to prove it.
    Unsure,
    /// A regression, a broken budget, or something that prevents capturing.
    Found,
    /// Work is missing from a capture.
    Incomplete,
    /// Bad usage, or input that cannot be read.
    Failed,
    /// The status of the program that was captured.
    Program(u8),
}

impl Status {
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::Found => 1,
            Self::Failed => 2,
            Self::Incomplete => 3,
            Self::Unsure => 4,
            Self::Program(code) => code,
        }
    }
}

/// Why a command stopped.
#[derive(Debug)]
pub(crate) struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    /// `message` names the file or option, the cause and what to do.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { status: Status::Failed, message: message.into() }
    }

    pub(crate) fn io(subject: impl std::fmt::Display, action: &str, cause: &io::Error) -> Self {
        Self::new(format!("{subject}: cannot {action}: {cause}"))
    }

    /// Prints the message.
    pub(crate) fn report(self) -> Status {
        terminal::error(&self.message);
        self.status
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = if error.kind() == ErrorKind::Incomplete { Status::Incomplete } else { Status::Failed };
        Self { status, message: error.to_string() }
    }
}
