//! The parts of messages about a budget.

use crate::error::{Error, ErrorKind};

/// An error about one line of a budget.
pub(super) fn error_at(budget: &str, line: u32, message: impl AsRef<str>) -> Error {
    Error::new(ErrorKind::Usage, budget, format!("line {line}: {}", message.as_ref()))
}

/// A question about the candidate that is most like `typed`, if any is like it.
pub(super) fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    // Likeness takes time by the product of the lengths.
    let head = |text: &str| text.chars().take(200).collect::<String>().to_lowercase();
    let typed = head(typed);
    let rated = candidates.into_iter().map(|candidate| (strsim::jaro_winkler(&typed, &head(candidate)), candidate));
    let (likeness, best) = rated.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (likeness > 0.75).then(|| format!("did you mean `{best}`?"))
}
