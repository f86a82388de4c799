//! What a reader must know before believing the findings.

use super::{Draft, Facts, Found};
use crate::tables::Severity;

const MOST_MESSAGES: usize = 2;

pub(super) fn incomplete(facts: &Facts) -> Found {
    let title = "The capture is incomplete, so the findings miss some of the work";
    caveat(facts, Severity::Error, title, "Capture again before acting on the ranking.")
}

pub(super) fn approximate(facts: &Facts) -> Found {
    let title = "Some of the capture's numbers are approximate or suspect";
    caveat(facts, Severity::Warning, title, "Check a finding's events in `rgp events` before acting on it.")
}

fn caveat(facts: &Facts, severity: Severity, title: &str, advice: &str) -> Found {
    let mut warnings = facts.capture.warnings()?;
    // Without tokens there are no numbers to doubt.
    warnings.retain(|warning| warning.severity == severity && &*warning.code != "no_tokens");
    let mut sentences: Vec<_> = warnings.iter().take(MOST_MESSAGES).map(|one| sentence(&one.message)).collect();
    if warnings.len() > MOST_MESSAGES {
        sentences.push(format!("And {} more.", warnings.len() - MOST_MESSAGES));
    }
    let advice = format!("{advice} `rgp diagnostics` has the details.");
    let draft = Draft { stake: None, title: title.into(), evidence: sentences.join(" "), advice };
    Ok(if warnings.is_empty() { Vec::new() } else { vec![draft] })
}

/// The containers' messages are clauses.
fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
