//! What the name of a run's file or folder says.

use std::path::Path;

/// A path's last name, without the extensions that a capture can have.
pub(crate) fn capture_stem(path: &Path) -> &str {
    const EXTENSIONS: [&str; 8] = ["rgp", "rdf", "att", "csv", "gz", "zst", "zstd", "zip"];
    let mut stem = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    while let Some((rest, extension)) = stem.rsplit_once('.')
        && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    {
        stem = rest;
    }
    stem
}

/// Whether a name is like `run-3` or `rep_12`.
pub(crate) fn is_repeat_name(stem: &str) -> bool {
    const WORDS: [&str; 6] = ["run", "rep", "repeat", "trial", "iter", "iteration"];
    let word = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    let has_number = word.len() < stem.len();
    has_number && WORDS.iter().any(|known| word.trim_end_matches(['-', '_', ' ']).eq_ignore_ascii_case(known))
}
