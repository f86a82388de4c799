use rgp_format::container::{ContainerError, ContainerErrorKind};

/// Why something could not be done. The message names the file, the cause and what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {message}")]
pub struct Error {
    kind: ErrorKind,
    subject: String,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file.
    NotFound,
    /// The system could not read or write a file.
    Io,
    /// The file is something else.
    NotACapture,
    /// Nothing sound can be read from the file.
    Damaged,
    /// The file is of a version or kind that we cannot read.
    Unsupported,
    /// The file is past one of the stated limits.
    Limit,
    /// The file changed while it was being read.
    Changed,
    /// Work is missing from a capture that had to be complete.
    Incomplete,
    /// A table, column, option or setting was asked for that does not exist or does not fit.
    Usage,
    /// [`Monitor::interrupt`](crate::Monitor::interrupt) was called.
    Interrupted,
}

impl Error {
    /// `subject` is the file, table or option that it is about, and `message` gives the cause and what to do.
    pub fn new(kind: ErrorKind, subject: &str, message: impl Into<String>) -> Self {
        Self { kind, subject: subject.into(), message: message.into() }
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file, table or option that it is about.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// The cause and what to do, without the subject.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl From<ContainerError> for Error {
    fn from(error: ContainerError) -> Self {
        let kind = match error.kind() {
            ContainerErrorKind::NotFound => ErrorKind::NotFound,
            ContainerErrorKind::Io => ErrorKind::Io,
            ContainerErrorKind::NotACapture => ErrorKind::NotACapture,
            ContainerErrorKind::Unsupported => ErrorKind::Unsupported,
            ContainerErrorKind::Limit => ErrorKind::Limit,
            ContainerErrorKind::Changed => ErrorKind::Changed,
            _ => ErrorKind::Damaged,
        };
        Self::new(kind, error.file(), error.message())
    }
}
