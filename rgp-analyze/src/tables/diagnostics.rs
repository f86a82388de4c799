use std::sync::Arc;

use rgp_format::diagnostic::Severity;

use super::{counters, instructions};
use crate::columns::{Table, table};
use crate::context::Context;
use crate::diagnostics::{DiagnosticCount, Diagnostics};
use crate::error::Error;
use crate::query::Query;

table! {
    /// What was lost, assumed or found wrong, by kind and engine. The gravest come first.
    Diagnostic in "diagnostics" {
        /// `error`: work is missing. `warning`: some numbers are approximate or suspect. `info`: the numbers hold.
        severity: Severity,
        /// A stable name for the kind of problem, such as `lost_packets`. `docs/diagnostics.md` lists them.
        code: Arc<str>,
        /// The shader engine; null if it concerns the whole capture.
        engine: Option<u32>,
        /// How often it occurred, or how many waves it concerns.
        count: u64,
        /// What happened, and what to do.
        message: String,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let mut diagnostics = context.timeline()?.diagnostics.clone();
    counters::diagnose(context, &mut diagnostics)?;
    instructions::diagnose(context, &mut diagnostics)?;
    let table = Table::from_rows(rows(&diagnostics)).empty_because(|| "nothing was lost, and every check held".into());
    Ok(if query.is_filtered() {
        table.with_note("diagnostics concern the whole capture, so the filters keep them all")
    } else {
        table
    })
}

fn rows(diagnostics: &Diagnostics) -> Vec<Diagnostic> {
    let row = |DiagnosticCount { severity, code, engine, count, message }| Diagnostic {
        severity,
        code: code.name().into(),
        engine,
        count,
        message,
    };
    diagnostics.rows().into_iter().map(row).collect()
}

/// The errors and warnings that bear on every table, gravest first and one for each code.
pub(crate) fn warnings(context: &Context) -> Result<Vec<Diagnostic>, Error> {
    let mut warnings = rows(&context.outline()?.diagnostics);
    warnings.retain(|row| row.severity > Severity::Info);
    warnings.dedup_by(|next, kept| {
        let is_same = next.code == kept.code;
        if is_same {
            kept.count += next.count;
            kept.engine = None;
        }
        is_same
    });
    Ok(warnings)
}
