//! The runs that a command's arguments name.

use std::path::{Path, PathBuf};

use rgp_analyze::Error;
use rgp_analyze::store::{self, Run};

use crate::input;

/// The runs that the paths stand for; `-` is standard input.
pub(in crate::commands) fn find_runs(paths: &[PathBuf]) -> Result<Vec<Run>, Error> {
    let mut runs = Vec::new();
    for path in paths {
        if path == Path::new("-") {
            runs.push(Run::of(&input::open(path)?)?);
        } else {
            runs.extend(store::runs(path)?);
        }
    }
    Ok(runs)
}
