//! Why a file could not be read.

use std::io;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ContainerErrorKind {
    /// There is no such file.
    NotFound,
    /// The operating system could not read it.
    Io,
    /// It is empty, or some other kind of file.
    NotACapture,
    /// It is a capture, but nothing of it can be trusted.
    Damaged,
    /// It is a capture of a kind that we cannot read.
    Unsupported,
    /// It is past one of the stated limits.
    Limit,
    /// It changed while it was being read.
    Changed,
}

/// A file could not be read. The text names the file, the cause and what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {message}")]
pub struct ContainerError {
    kind: ContainerErrorKind,
    file: String,
    message: String,
}

impl ContainerError {
    /// An error about `file`, whose `message` gives the cause and what to do.
    pub fn new(kind: ContainerErrorKind, file: &str, message: impl Into<String>) -> Self {
        Self { kind, file: file.to_owned(), message: message.into() }
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ContainerErrorKind {
        self.kind
    }

    /// The name of the file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The cause and what to do, without the file's name.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// An [`ContainerError`] from code that reads bytes and does not know their name.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Refusal {
    pub(super) kind: ContainerErrorKind,
    message: String,
}

impl Refusal {
    pub(super) fn new(kind: ContainerErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(super) fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::new(ContainerErrorKind::Damaged, format!("{cause}; copy the file again, or take a new capture"))
    }

    /// Says which part or form of the file this is about.
    pub(super) fn within(self, part: &str) -> Self {
        Self::new(self.kind, format!("{part}, {}", self.message))
    }

    pub(super) fn of(self, file: &str) -> ContainerError {
        ContainerError::new(self.kind, file, self.message)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => {
                Self::new(ContainerErrorKind::NotFound, "no such file or folder; check the path")
            }
            io::ErrorKind::PermissionDenied => {
                Self::new(ContainerErrorKind::Io, "permission denied; make it readable for this user")
            }
            _ => Self::new(ContainerErrorKind::Io, format!("cannot be read: {error}")),
        }
    }
}

impl From<Malformed> for Refusal {
    fn from(error: Malformed) -> Self {
        Self::damaged(error)
    }
}

/// A structure does not fit the bytes that should hold it. This is the error of the low-level parsers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {what} at byte {offset} is cut short or malformed")]
#[non_exhaustive]
pub struct Malformed {
    /// The structure.
    pub what: &'static str,
    /// Where in the file it, or the chunk that holds it, begins.
    pub offset: u64,
}
