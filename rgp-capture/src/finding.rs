//! A fact or a problem, with what to do about it.

use serde::Serialize;

/// How much a [`DoctorFinding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DoctorSeverity {
    /// A fact about the machine or the run.
    Info,
    /// It can spoil or prevent some captures.
    Warning,
    /// It prevents capturing, or lost a capture.
    Error,
}

/// A fact or a problem, with what to do about it. Its text may quote file and process names as they are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DoctorFinding {
    /// How much it matters.
    pub severity: DoctorSeverity,
    /// A stable name for its kind, such as `pstate-refused`.
    pub code: &'static str,
    /// The PCI address of the GPU that it is about.
    pub gpu: Option<String>,
    /// How many messages or captures it stands for, where that is known.
    pub count: Option<u64>,
    /// What was found, and its cause.
    pub message: String,
    /// What to do, in words.
    pub remedy: Option<String>,
    /// A shell command that fixes it.
    pub fix: Option<String>,
    /// A shell command that undoes the fix.
    pub undo: Option<String>,
}

impl DoctorFinding {
    pub(crate) fn new(severity: DoctorSeverity, code: &'static str, message: impl Into<String>) -> Self {
        Self { severity, code, gpu: None, count: None, message: message.into(), remedy: None, fix: None, undo: None }
    }

    pub(crate) fn info(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(DoctorSeverity::Info, code, message)
    }

    pub(crate) fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(DoctorSeverity::Warning, code, message)
    }

    pub(crate) fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(DoctorSeverity::Error, code, message)
    }

    pub(crate) fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub(crate) fn commands(self, fix: impl Into<String>, undo: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), undo: Some(undo.into()), ..self }
    }

    /// A fix that needs no undoing.
    pub(crate) fn fix(self, fix: String) -> Self {
        Self { fix: Some(fix), ..self }
    }

    pub(crate) fn counted(self, count: u64) -> Self {
        Self { count: Some(count), ..self }
    }
}

/// Makes text one word of a POSIX shell. NUL, which no word can hold, is dropped.
pub(crate) fn shell_word(text: &str) -> String {
    shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned()
}
