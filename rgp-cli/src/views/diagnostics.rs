//! Diagnostics as paragraphs, since their messages are the point.

use console::Style;
use rgp_analyze::Error;
use rgp_analyze::tables::{Diagnostic, Severity};
use rgp_analyze::units;

use super::Request;
use crate::terminal::{Screen, printable};

pub(super) fn render(request: &Request) -> Result<String, Error> {
    Ok(request.table.clone().rows::<Diagnostic>()?.iter().map(|row| paragraph(&row, request.screen)).collect())
}

pub(super) fn paragraph(row: &Diagnostic, screen: Screen) -> String {
    let style = match row.severity {
        Severity::Error => Style::new().red().bold(),
        Severity::Warning => Style::new().yellow().bold(),
        _ => Style::new().bold(),
    };
    let engine = row.engine.map_or(String::new(), |engine| format!(", engine {engine}"));
    let count = if row.count > 1 { format!(" ({})", units::count(row.count)) } else { String::new() };
    format!(
        "{}: {}{engine}{count}\n{}",
        screen.paint(style, row.severity.name()),
        row.code,
        screen.wrap(&printable(&row.message), 2)
    )
}
