//! All that a page holds about a suite. `web/src/compare/suite.js` reads it.

use rgp_analyze::Error;
use rgp_analyze::compare::SuiteComparison;
use serde_json::{Value as Json, json};

use super::columns::PageEncoder;
use super::comparison;
use super::detail_limits::DetailLimits;

/// The benchmarks that have time lines and listings. Regressions come first.
const MAX_DETAILED: usize = 8;

pub(super) fn describe(suite: &SuiteComparison, encoder: &mut PageEncoder) -> Result<Json, Error> {
    let limits = DetailLimits::PAGE.shared_by(suite.benchmarks().len().min(MAX_DETAILED));
    let mut benchmarks = Vec::new();
    for (place, benchmark) in suite.benchmarks().iter().enumerate() {
        let mut described =
            comparison::describe(&benchmark.comparison, (place < MAX_DETAILED).then_some(limits), encoder)?;
        described["name"] = encoder.name("benchmark", benchmark.name.as_deref().unwrap_or_default()).into();
        benchmarks.push(described);
    }
    let mut unmatched = Vec::new();
    for benchmark in suite.unmatched() {
        unmatched
            .push(json!({ "name": encoder.name("benchmark", &benchmark.name), "verdict": benchmark.verdict.name() }));
    }
    let mut described = json!({
        "headline": suite.headline(),
        "hasRegression": suite.has_regression(),
        "mayHaveRegression": suite.may_have_regression(),
        "warningCount": suite.warnings().len(),
        "warnings": encoder.sentences(&suite.warnings()),
        "unmatched": unmatched,
    });
    described["benchmarks"] = benchmarks.into();
    Ok(described)
}
