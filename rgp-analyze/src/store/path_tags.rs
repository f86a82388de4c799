//! Tags from the parts of a path, by a pattern such as `{commit}/{benchmark}`.

use std::path::Path;

use crate::error::{Error, ErrorKind};
use crate::source::listing::no_captures;
use crate::store::listing::{entries_with_captures, is_folder_of_runs, runs};
use crate::store::reader::is_store;
use crate::store::run::Run;
use crate::store::run_names::capture_stem;
use crate::store::tags::{Tags, check_tags};

/// Matching tries each way to share a name among them, so their number bounds its time.
const MAX_WILDCARDS_IN_NAME: usize = 3;

#[derive(Debug)]
enum PatternPiece {
    Text(String),
    /// At least one character, which a tag takes if it is named.
    Wildcard(Option<String>),
}

/// The runs that a path stands for, with tags from their paths.
///
/// In `pattern`, `{name}` stands for the value of a tag and `*` for any text, both within one name. It is matched from
/// inside the folder at `path`, and what each match holds is taken as [`runs`](super::runs) takes it. If `path` is a
/// single run, the pattern is matched against its end. A name need not have its extension in the pattern. Anything
/// that does not match is an error.
///
/// ```
/// let runs = rgp_analyze::store::runs_with_tags("../testdata/runs", "{build}")?;
/// assert_eq!((runs.len(), &*runs[0].tags()["build"]), (12, "after"));
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub fn runs_with_tags(path: impl AsRef<Path>, pattern: &str) -> Result<Vec<Run>, Error> {
    let path = path.as_ref();
    let pattern = PathPattern::parse(pattern)?;
    if is_store(path) {
        return runs(path);
    }
    let mut found = Vec::new();
    if is_folder_of_runs(path)? {
        pattern.collect(path, 0, &Tags::new(), &mut found)?;
    } else {
        let tags = pattern.tags_of_end(path).ok_or_else(|| pattern.mismatch(path))?;
        found.extend(runs(path)?.into_iter().map(|run| run.with_tags(tags.clone())));
    }
    if found.is_empty() { Err(no_captures(path)) } else { Ok(found) }
}

struct PathPattern<'a> {
    text: &'a str,
    /// For each level of folders.
    names: Vec<Vec<PatternPiece>>,
}

impl<'a> PathPattern<'a> {
    fn parse(text: &'a str) -> Result<Self, Error> {
        let refuse = |cause: &str| {
            Error::new(ErrorKind::Usage, text, format!("{cause}; write it as in {{commit}}/{{benchmark}}"))
        };
        let mut names = Vec::new();
        let mut tags = Tags::new();
        for name in text.split(['/', '\\']).filter(|name| !name.is_empty()) {
            let pieces = pieces_of(name).ok_or_else(|| refuse("its braces are not in pairs"))?;
            let mut wildcards = 0;
            for piece in &pieces {
                let PatternPiece::Wildcard(tag) = piece else { continue };
                wildcards += 1;
                if let Some(tag) = tag
                    && tags.insert(tag.clone(), "any".into()).is_some()
                {
                    return Err(refuse(&format!("it has the tag `{tag}` twice")));
                }
            }
            if wildcards > MAX_WILDCARDS_IN_NAME {
                return Err(refuse(&format!("one name may have {MAX_WILDCARDS_IN_NAME} tags and stars at most")));
            }
            names.push(pieces);
        }
        if tags.is_empty() {
            return Err(refuse("it names no tag"));
        }
        check_tags(&tags)?;
        Ok(Self { text, names })
    }

    /// Adds the runs in `folder`, whose entries are for the pattern's name at `level`.
    fn collect(&self, folder: &Path, level: usize, tags: &Tags, found: &mut Vec<Run>) -> Result<(), Error> {
        for entry in entries_with_captures(folder)? {
            let mut tags = tags.clone();
            if !self.matches(level, &entry, &mut tags) {
                return Err(self.mismatch(&entry));
            }
            if level + 1 == self.names.len() {
                found.extend(runs(&entry)?.into_iter().map(|run| run.with_tags(tags.clone())));
            } else if is_folder_of_runs(&entry)? {
                self.collect(&entry, level + 1, &tags, found)?;
            } else {
                return Err(self.mismatch(&entry));
            }
        }
        Ok(())
    }

    fn tags_of_end(&self, path: &Path) -> Option<Tags> {
        let mut tags = Tags::new();
        let mut ancestors = path.ancestors();
        for level in (0..self.names.len()).rev() {
            if !self.matches(level, ancestors.next()?, &mut tags) {
                return None;
            }
        }
        Some(tags)
    }

    fn matches(&self, level: usize, path: &Path, tags: &mut Tags) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        matches_name(&self.names[level], capture_stem(path), tags) || matches_name(&self.names[level], &name, tags)
    }

    fn mismatch(&self, path: &Path) -> Error {
        let message =
            format!("it does not match `{}`, so its tags are unknown; change the pattern, or move it away", self.text);
        Error::new(ErrorKind::Usage, &path.to_string_lossy(), message)
    }
}

fn pieces_of(mut name: &str) -> Option<Vec<PatternPiece>> {
    let mut pieces = Vec::new();
    while !name.is_empty() {
        if let Some(rest) = name.strip_prefix('*') {
            pieces.push(PatternPiece::Wildcard(None));
            name = rest;
        } else if let Some(rest) = name.strip_prefix('{') {
            let (tag, rest) = rest.split_once('}')?;
            pieces.push(PatternPiece::Wildcard(Some(tag.trim().to_lowercase())));
            name = rest;
        } else {
            let (text, rest) = name.split_at(name.find(['*', '{']).unwrap_or(name.len()));
            if text.contains('}') {
                return None;
            }
            pieces.push(PatternPiece::Text(text.into()));
            name = rest;
        }
    }
    Some(pieces)
}

/// Each wildcard takes as much as it can, so `{benchmark}-*` makes `gemm-large` of `gemm-large-3`.
fn matches_name(pieces: &[PatternPiece], name: &str, tags: &mut Tags) -> bool {
    match pieces {
        [] => name.is_empty(),
        [PatternPiece::Text(text), rest @ ..] => {
            name.strip_prefix(text).is_some_and(|name| matches_name(rest, name, tags))
        }
        [PatternPiece::Wildcard(tag), rest @ ..] => {
            let mut ends = (1..=name.len()).rev().filter(|&end| name.is_char_boundary(end));
            let Some(end) = ends.find(|&end| matches_name(rest, &name[end..], tags)) else { return false };
            if let Some(tag) = tag {
                tags.insert(tag.clone(), name[..end].into());
            }
            true
        }
    }
}
