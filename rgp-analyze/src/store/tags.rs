//! Tags, and which names they may have.

use std::collections::BTreeMap;

use crate::error::{Error, ErrorKind};
use crate::store::catalogue::is_reserved_column;

/// What a user says about runs, such as their commit and machine, by name.
pub type Tags = BTreeMap<String, String>;

const MAX_TAGS: usize = 64;

/// Refuses tags that cannot be columns of a store.
pub(super) fn check_tags(tags: &Tags) -> Result<(), Error> {
    for (name, value) in tags {
        let is_word = name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        let message = if tags.len() > MAX_TAGS {
            format!("there are more than {MAX_TAGS} tags; give fewer")
        } else if !is_word {
            "name it with lower-case letters, digits and _, beginning with a letter".into()
        } else if is_reserved_column(name) {
            format!("the tables have such a column already; use another name, such as `my_{name}`")
        } else if value.trim().is_empty() {
            "it has no value; give one, or leave the tag out".into()
        } else {
            continue;
        };
        return Err(Error::new(ErrorKind::Usage, &format!("tag `{name}`"), message));
    }
    Ok(())
}
