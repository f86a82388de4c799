//! `STORE#commit=abc,machine=rig*,date>=2026-03-01`: a store, and which of its runs.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use crate::error::{Error, ErrorKind};
use crate::store::folder::StoreFolder;
use crate::store::tag_order::{ORDERED_VALUES, against_bound};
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

/// One condition, such as `date>=2026-03-01`.
struct TagCondition {
    tag: String,
    /// `=`, `!=`, `<`, `<=`, `>` or `>=`.
    sign: &'static str,
    value: String,
}

impl TagCondition {
    fn parse(text: &str) -> Option<Self> {
        let signs = [("!=", "!="), ("==", "="), ("<=", "<="), (">=", ">="), ("<", "<"), (">", ">"), ("=", "=")];
        let found = signs.into_iter().filter_map(|(written, sign)| Some((text.find(written)?, written, sign)));
        let (at, written, sign) = found.min_by_key(|&(at, ..)| at)?;
        Some(Self { tag: text[..at].trim().to_lowercase(), sign, value: text[at + written.len()..].into() })
    }

    fn allows(&self, side: Ordering) -> bool {
        match side {
            Ordering::Less => self.sign.contains('<'),
            Ordering::Equal => self.sign.contains('='),
            Ordering::Greater => self.sign.contains('>'),
        }
    }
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
        if runs.is_empty() {
            return Err(self.error(ErrorKind::NotFound, "the store is empty; `rgp ingest` fills it"));
        }
        let conditions = self.conditions()?;
        let patterns: Vec<_> = conditions.iter().filter(|one| one.sign == "=").collect();
        let mut chosen = vec![true; runs.len()];
        for tag in patterns.iter().map(|pattern| &pattern.tag).collect::<BTreeSet<_>>() {
            let values = self.values(runs, tag)?;
            let of_tag = patterns.iter().filter(|pattern| pattern.tag == *tag);
            let wanted: Vec<_> = of_tag.map(|pattern| self.pattern(pattern, &values)).collect::<Result<_, _>>()?;
            for (is_chosen, value) in chosen.iter_mut().zip(values) {
                *is_chosen &= wanted.iter().any(|wild| wild.matches(value));
            }
        }
        for unwanted in conditions.iter().filter(|one| one.sign == "!=") {
            let values = self.values(runs, &unwanted.tag)?;
            let wild = self.pattern(unwanted, &values)?;
            for (is_chosen, value) in chosen.iter_mut().zip(values) {
                *is_chosen &= !wild.matches(value);
            }
        }
        // Ranges come last, so that a pattern can leave out the runs whose values have no order.
        for range in conditions.iter().filter(|one| one.sign.starts_with(['<', '>'])) {
            self.keep_in_range(range, &self.values(runs, &range.tag)?, &mut chosen)?;
        }
        if !chosen.contains(&true) {
            return Err(self.error(ErrorKind::NotFound, "no run has all these tags at once; name fewer"));
        }
        Ok(chosen)
    }

    /// A pattern that matches none of the tag's `values` is most likely mistyped.
    fn pattern(&self, condition: &TagCondition, values: &[&str]) -> Result<WildMatch, Error> {
        let TagCondition { tag, value: pattern, .. } = condition;
        let wild = WildMatch::new(pattern);
        if !values.iter().any(|value| wild.matches(value)) {
            let message = format!("no run has the {tag} `{pattern}`; the latest have {}", latest(values));
            return Err(self.error(ErrorKind::NotFound, message));
        }
        Ok(wild)
    }

    fn keep_in_range(&self, range: &TagCondition, values: &[&str], chosen: &mut [bool]) -> Result<(), Error> {
        let TagCondition { tag, sign, value: bound } = range;
        if !chosen.contains(&true) {
            return Ok(());
        }
        let mut is_met = false;
        for (is_chosen, value) in chosen.iter_mut().zip(values).filter(|(is_chosen, _)| **is_chosen) {
            if value.is_empty() {
                *is_chosen = false;
                continue;
            }
            let side = against_bound(value, bound).map_err(|cause| {
                let message = format!("the tag `{tag}` cannot be ordered: {cause}; a range takes {ORDERED_VALUES}");
                self.error(ErrorKind::Usage, message)
            })?;
            *is_chosen = range.allows(side);
            is_met |= *is_chosen;
        }
        if !is_met {
            let message = format!("no run that is chosen has {tag}{sign}{bound}; the latest have {}", latest(values));
            return Err(self.error(ErrorKind::NotFound, message));
        }
        Ok(())
    }

    /// A tag's value in each run, empty where it has none.
    fn values<'a>(&self, runs: &[(&'a str, &'a Tags)], tag: &str) -> Result<Vec<&'a str>, Error> {
        if tag == RUN {
            return Ok(runs.iter().map(|(name, _)| *name).collect());
        }
        if !runs.iter().any(|(_, tags)| tags.contains_key(tag)) {
            let known: BTreeSet<_> =
                runs.iter().flat_map(|(_, tags)| tags.keys().map(String::as_str)).chain([RUN]).collect();
            let known = Vec::from_iter(known).join(", ");
            return Err(self.error(ErrorKind::Usage, format!("the store has no tag `{tag}`; choose from {known}")));
        }
        Ok(runs.iter().map(|(_, tags)| tags.get(tag).map_or("", |value| value.trim())).collect())
    }

    /// A comma that no condition follows is part of a value.
    fn conditions(&self) -> Result<Vec<TagCondition>, Error> {
        let mut conditions: Vec<TagCondition> = Vec::new();
        for piece in self.choice.iter().flat_map(|choice| choice.split(',')) {
            if let Some(condition) = TagCondition::parse(piece) {
                conditions.push(condition);
            } else if let Some(last) = conditions.last_mut() {
                last.value.extend([",", piece]);
            } else {
                // A shell takes an unquoted `>` for itself.
                return Err(self.error(
                    ErrorKind::Usage,
                    "after the #, write tags as in commit=abc, and quote a range as in 'STORE#build>=12'",
                ));
            }
        }
        for condition in &mut conditions {
            condition.value = condition.value.trim().into();
        }
        // Most likely a variable that is not set, which must not choose some other runs.
        if let Some(empty) = conditions.iter().find(|condition| condition.value.is_empty()) {
            return Err(self.error(ErrorKind::Usage, format!("`{}` has no value; give one", empty.tag)));
        }
        Ok(conditions)
    }

    pub(super) fn error(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::new(kind, &self.name, message)
    }
}

fn latest(values: &[&str]) -> String {
    let mut seen = BTreeSet::from([""]);
    values.iter().rev().copied().filter(|value| seen.insert(value)).take(MAX_SHOWN).collect::<Vec<_>>().join(", ")
}
