//! A comparison as a comment on a pull request.

use rgp_analyze::compare::{Change, Comparison, Level, Verdict};
use rgp_analyze::units;

use crate::plain_text::is_unsafe;

/// Rows listed, and characters kept of a user's text: together they stay below the 65,536 that GitHub takes.
const MAX_ROWS: usize = 30;
const MAX_CHARS: usize = 300;

/// The headline, the highlighted rows and the warnings, in GitHub's and GitLab's Markdown. Labels and names are set as
/// code, so they cannot link, mention or format anything.
pub fn comparison_markdown(comparison: &Comparison) -> String {
    let changes = comparison.highlights();
    let mut text = format!("**{}**\n\n", comparison.headline());
    text += "| Verdict | Where | Base | New | Change | 95 % interval | Cause |\n|---|---|--:|--:|--:|--:|---|\n";
    text.extend(changes.iter().take(MAX_ROWS).map(|change| line(&change.row)));
    let whole = &changes[0].row;
    text +=
        &format!("\nMedian GPU time of {} and {} new.", units::counted(whole.base_runs, "base run"), whole.new_runs);
    if changes.len() > MAX_ROWS {
        text += &format!(" Left out: {}.", units::counted((changes.len() - MAX_ROWS) as u64, "smaller change"));
    }
    text + "\n" + &remarks(comparison.warnings(), comparison.notes())
}

fn remarks(warnings: &[String], notes: &[String]) -> String {
    let warnings = warnings.iter().map(|warning| format!("\n> **Warning:** {}\n", code(warning)));
    let notes = notes.iter().map(|note| format!("\n> **Note:** {}\n", code(note)));
    warnings.chain(notes).take(MAX_ROWS).collect()
}

fn line(row: &Change) -> String {
    let percent = |change: f64| format!("{:+.1} %", change * 100.0);
    let interval =
        row.change_low.zip(row.change_high).map(|(low, high)| format!("{} to {}", percent(low), percent(high)));
    let cell = |text: &str| code(text).replace('|', "\\|");
    let cells = [
        Some(if row.verdict == Verdict::Slower { "**slower**".into() } else { row.verdict.to_string() }),
        Some(if row.level == Level::Capture { row.title() } else { cell(&row.title()) }),
        row.base_ns.map(units::duration),
        row.new_ns.map(units::duration),
        row.change.map(percent),
        interval,
        row.cause.as_deref().map(cell),
    ];
    format!("| {} |\n", cells.map(Option::unwrap_or_default).join(" | "))
}

/// A code span on one line, fenced by more backticks than the text has in a row.
fn code(text: &str) -> String {
    let mut kept: String = text.chars().take(MAX_CHARS).map(|c| if is_unsafe(c) { '\u{FFFD}' } else { c }).collect();
    if text.chars().count() > MAX_CHARS {
        kept.push('…');
    }
    // Parsers disagree on whether a backslash before an escaped bar undoes the escape, and so ends the cell.
    let kept = kept.replace("\\|", "\\ |");
    let fence = "`".repeat(kept.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if kept.is_empty() || fence.len() > 1 { " " } else { "" };
    format!("{fence}{pad}{kept}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_span() {
        assert_eq!(code("@all <b> [x](y)"), "`@all <b> [x](y)`");
        assert_eq!(code("`a``\n# b"), "``` `a``\u{FFFD}# b ```");
    }
}
