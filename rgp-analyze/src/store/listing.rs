//! Finding the runs that a path stands for.

use std::path::{Path, PathBuf};

use rgp_format::container::Source;

use crate::error::{Error, ErrorKind};
use crate::source::listing::{captures_in, entries, is_folder_of_captures, no_captures};
use crate::source::run_folder::{capture_number, is_marked};
use crate::store::run::Run;
use crate::store::run_names::{capture_stem, is_repeat_name};
use crate::store::selector::Selector;
use crate::store::stored_run::stored_runs;

/// Folders of runs may nest this deep. It also ends a loop of links.
const MAX_DEPTH: usize = 32;

/// The runs that a path stands for, never none.
///
/// - A capture, a folder that rocprofv3 wrote, or one `run-N` folder of `rgp capture` is one run.
/// - In any other folder each entry is a run: a file, or a subfolder whose files are the submissions of one run.
///   Numbers in their names are in order.
/// - A subfolder that has repeats with names like `run-N`, at any depth, gives its own runs. It is a benchmark, or a
///   build.
/// - A store gives its runs in the order in which they were ingested. `STORE#commit=abc,machine=rig*,build>=12` gives
///   those with these tags.
pub fn runs(path: impl AsRef<Path>) -> Result<Vec<Run>, Error> {
    let path = path.as_ref();
    if let Some(selector) = Selector::parse(path) {
        return Ok(stored_runs(&selector)?.into_iter().map(Run::stored).collect());
    }
    if !is_folder_of_runs(path)? {
        return Ok(runs_of_entry(path.into()));
    }
    let mut found = Vec::new();
    collect(path, &mut found)?;
    if found.is_empty() { Err(no_captures(path)) } else { Ok(found) }
}

fn collect(folder: &Path, found: &mut Vec<Run>) -> Result<(), Error> {
    for entry in entries_with_captures(folder)? {
        if has_named_repeats(&entry, 0) {
            collect(&entry, found)?;
        } else {
            found.extend(runs_of_entry(entry));
        }
    }
    Ok(())
}

/// One run, except that a profiler's folder has one for each GPU.
fn runs_of_entry(path: PathBuf) -> Vec<Run> {
    Source::profiler_captures(&path).unwrap_or(vec![path]).into_iter().map(Run::at).collect()
}

/// A folder that cannot be listed is taken for one run, which then fails by itself.
fn has_named_repeats(path: &Path, depth: usize) -> bool {
    if depth == MAX_DEPTH || is_repeat_name(capture_stem(path)) || !is_folder_of_captures(path) || is_marked(path) {
        return false;
    }
    let is_or_has_repeat = |entry: &PathBuf| is_repeat_name(capture_stem(entry)) || has_named_repeats(entry, depth + 1);
    // Listing the captures first finds a loop of links, before this follows it in every way.
    (depth > 0 || captures_in(path).is_ok()) && entries(path).is_ok_and(|entries| entries.iter().any(is_or_has_repeat))
}

/// Whether a path is a folder, and neither a profiler's nor one that `rgp capture` wrote for one run.
pub(super) fn is_folder_of_runs(path: &Path) -> Result<bool, Error> {
    if !is_folder_of_captures(path) || is_marked(path) {
        return Ok(false);
    }
    let is_named_as_run = path.canonicalize().is_ok_and(|folder| is_repeat_name(capture_stem(&folder)));
    Ok(!is_named_as_run || entries(path)?.iter().any(|entry| capture_number(entry).is_none()))
}

pub(super) fn entries_with_captures(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut found = entries(folder)?;
    found.retain(|entry| !captures_in(entry).is_err_and(|error| error.kind() == ErrorKind::NotFound));
    Ok(found)
}
