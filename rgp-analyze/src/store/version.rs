//! Which version of rgp made a capture's tables.

use std::fmt;
use std::sync::Arc;

/// The version of rgp that made some tables. A later one may give other numbers for the same capture.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AnalysisVersion(pub(super) Option<Arc<str>>);

impl AnalysisVersion {
    pub(super) fn current() -> Self {
        Self(Some(env!("CARGO_PKG_VERSION").into()))
    }

    /// Such as `0.2.0`. `None` for a capture that 0.1.0 stored, which did not record it.
    pub fn number(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

impl fmt::Display for AnalysisVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.number().unwrap_or("0.1.0"))
    }
}
