//! `STORE#commit=abc,machine=rig*`: a store, and which of its runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use crate::error::{Error, ErrorKind};
use crate::store::folder::StoreFolder;
use crate::store::tags::Tags;

/// Chooses by the run's name, as if that were a tag.
const RUN: &str = "run";
/// The values of a tag that a message lists.
const MAX_SHOWN: usize = 8;

pub(super) struct Selector {
    pub store: PathBuf,
    /// The whole path, for messages.
    name: String,
    /// The text after the `#`.
    choice: Option<String>,
}

impl Selector {
    /// `None` unless the path names a store. One that exists is never cut at a `#`.
    pub(super) fn parse(path: &Path) -> Option<Self> {
        let name = path.to_string_lossy().into_owned();
        if path.exists() {
            return StoreFolder::is_at(path).then(|| Self { store: path.into(), name, choice: None });
        }
        let mut cuts = name.match_indices('#').map(|(at, _)| (Path::new(&name[..at]), &name[at + 1..]));
        let (store, choice) = cuts.find(|(store, _)| StoreFolder::is_at(store))?;
        Some(Self { store: store.into(), choice: Some(choice.into()), name })
    }

    pub(super) fn is_whole(&self) -> bool {
        self.choice.is_none()
    }

    /// Whether each run, given by its name and tags, is chosen. It is an error if none is.
    pub(super) fn choose(&self, runs: &[(&str, &Tags)]) -> Result<Vec<bool>, Error> {
        let names: BTreeSet<_> =
            runs.iter().flat_map(|(_, tags)| tags.keys().map(String::as_str)).chain([RUN]).collect();
        let mut chosen = vec![true; runs.len()];
        for (tag, patterns) in self.patterns()? {
            if !names.contains(tag.as_str()) {
                let known = Vec::from_iter(names).join(", ");
                return Err(self.error(ErrorKind::Usage, format!("the store has no tag `{tag}`; choose from {known}")));
            }
            let values =
                runs.iter().map(|&(name, tags)| if tag == RUN { name } else { tags.get(&tag).map_or("", |own| own) });
            let values: Vec<_> = values.collect();
            let mut matches = vec![false; runs.len()];
            for pattern in patterns {
                let wild = WildMatch::new(&pattern);
                let own: Vec<_> = values.iter().map(|value| wild.matches(value)).collect();
                if !own.contains(&true) {
                    let message = format!("no run has the {tag} `{pattern}`; the latest have {}", latest(&values));
                    return Err(self.error(ErrorKind::NotFound, message));
                }
                for (any, own) in matches.iter_mut().zip(own) {
                    *any |= own;
                }
            }
            for (all, own) in chosen.iter_mut().zip(matches) {
                *all &= own;
            }
        }
        if runs.is_empty() {
            return Err(self.error(ErrorKind::NotFound, "the store is empty; `rgp ingest` fills it"));
        }
        if !chosen.contains(&true) {
            return Err(self.error(ErrorKind::NotFound, "no run has all these tags at once; name fewer"));
        }
        Ok(chosen)
    }

    /// The patterns for each tag, of which any may match. A comma that no `name=` follows is part of a pattern.
    fn patterns(&self) -> Result<BTreeMap<String, Vec<String>>, Error> {
        let mut terms: Vec<(String, String)> = Vec::new();
        for piece in self.choice.iter().flat_map(|choice| choice.split(',')) {
            match (piece.split_once('='), terms.last_mut()) {
                (Some((tag, pattern)), _) => terms.push((tag.trim().to_lowercase(), pattern.into())),
                (None, Some((_, pattern))) => pattern.extend([",", piece]),
                (None, None) => return Err(self.error(ErrorKind::Usage, "after the #, write tags as in commit=abc")),
            }
        }
        let mut patterns = BTreeMap::<_, Vec<_>>::new();
        for (tag, pattern) in terms {
            // Most likely a variable that is not set, which must not choose some other runs.
            if pattern.is_empty() {
                return Err(self.error(ErrorKind::Usage, format!("`{tag}` has no value; give one")));
            }
            patterns.entry(tag).or_default().push(pattern);
        }
        Ok(patterns)
    }

    fn error(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::new(kind, &self.name, message)
    }
}

fn latest(values: &[&str]) -> String {
    let mut seen = BTreeSet::from([""]);
    values.iter().rev().copied().filter(|value| seen.insert(value)).take(MAX_SHOWN).collect::<Vec<_>>().join(", ")
}
