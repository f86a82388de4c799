//! Why a capture could not be attempted.

use std::io;
use std::path::{Path, PathBuf};

/// Why a capture could not be attempted. What goes wrong in a run that did start is in its
/// [`RunReport`](crate::RunReport).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CaptureError {
    /// A setting is malformed, or the chosen driver cannot do what it asks.
    #[error("{0}")]
    Setting(String),
    /// A program did not start.
    #[error("cannot start {}: {cause}; {remedy}", program.display())]
    #[non_exhaustive]
    Start {
        /// The program, as it was named.
        program: PathBuf,
        /// What happened.
        cause: String,
        /// What to do.
        remedy: &'static str,
    },
    /// A file or folder could not be used.
    #[error("cannot {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was tried.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
}

impl CaptureError {
    pub(crate) fn io<E: Into<io::Error>>(action: &'static str, path: impl AsRef<Path>) -> impl FnOnce(E) -> Self {
        move |cause| Self::Io { action, path: path.as_ref().to_owned(), cause: cause.into() }
    }
}

/// Refuses a setting.
pub(crate) fn refuse<T>(why: impl Into<String>) -> Result<T, CaptureError> {
    Err(CaptureError::Setting(why.into()))
}
