//! What a reader must know before believing the findings.

use rgp_format::diagnostic::{DiagnosticCode, Severity};

use crate::tables::diagnostics;
use crate::tables::explain::candidate::{Candidate, Candidates};
use crate::tables::explain::facts::Facts;

const MAX_MESSAGES: usize = 2;

pub(in crate::tables::explain) fn incomplete(facts: &Facts) -> Candidates {
    let title = "The capture is incomplete, so the findings miss some of the work";
    caveat(facts, Severity::Error, title, "Capture again before acting on the ranking.")
}

pub(in crate::tables::explain) fn approximate(facts: &Facts) -> Candidates {
    let title = "Some of the capture's numbers are approximate or suspect";
    caveat(facts, Severity::Warning, title, "Check a finding's events in `rgp events` before acting on it.")
}

fn caveat(facts: &Facts, severity: Severity, title: &str, advice: &str) -> Candidates {
    let mut warnings = diagnostics::warnings(facts.context)?;
    // Without tokens there are no numbers to doubt.
    warnings.retain(|warning| warning.severity == severity && &*warning.code != DiagnosticCode::NoTokens.name());
    let mut sentences: Vec<_> = warnings.iter().take(MAX_MESSAGES).map(|one| sentence(&one.message)).collect();
    if warnings.len() > MAX_MESSAGES {
        sentences.push(format!("And {} more.", warnings.len() - MAX_MESSAGES));
    }
    let advice = format!("{advice} `rgp diagnostics` has the details.");
    let candidate = Candidate { stake: None, title: title.into(), evidence: sentences.join(" "), advice };
    Ok(if warnings.is_empty() { Vec::new() } else { vec![candidate] })
}

/// The containers' messages are clauses.
fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
