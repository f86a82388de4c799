//! The runs that a command's arguments name.

use std::path::{Path, PathBuf};

use rgp_analyze::Error;
use rgp_analyze::store::{self, Run};

use crate::input;

/// The option that gives runs tags from their paths.
#[derive(Debug, Default, clap::Args)]
pub(in crate::commands) struct PathTags {
    /// Take tags from the names inside each folder, as in '{commit}/{benchmark}'; * stands for any text
    #[arg(long, value_name = "PATTERN")]
    pub(in crate::commands) tags_from_path: Option<String>,
}

impl PathTags {
    /// The runs that the paths stand for; `-` is standard input.
    pub(in crate::commands) fn find_runs(&self, paths: &[PathBuf]) -> Result<Vec<Run>, Error> {
        let mut runs = Vec::new();
        for path in paths {
            if path == Path::new("-") {
                runs.push(Run::of(&input::open(path)?)?);
            } else if let Some(pattern) = &self.tags_from_path {
                runs.extend(store::runs_with_tags(path, pattern)?);
            } else {
                runs.extend(store::runs(path)?);
            }
        }
        Ok(runs)
    }
}

/// The same, without tags from paths.
pub(in crate::commands) fn find_runs(paths: &[PathBuf]) -> Result<Vec<Run>, Error> {
    PathTags::default().find_runs(paths)
}
