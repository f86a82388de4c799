//! What a capture is read from.

use std::path::Path;

use rgp_format::container::Source;

use super::{listing, run_folder};
use crate::error::Error;

/// An opened capture, with what its surroundings say about it.
pub(crate) struct CaptureInput {
    pub(crate) source: Source,
    /// What its run lost.
    pub(crate) loss: Option<String>,
}

impl CaptureInput {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let loss = run_folder::loss_around(path);
        if let Some(loss) = &loss
            && listing::is_folder_of_captures(path)
            && listing::entries(path)?.is_empty()
        {
            return Err(run_folder::all_lost(path, loss));
        }
        Ok(Self { source: Source::open(path)?, loss })
    }

    /// A source by itself, whatever lies beside it.
    pub(crate) fn alone(source: Source) -> Self {
        Self { source, loss: None }
    }
}
