//! A comparison as a comment on a pull request.

use super::{Change, Comparison, Level, Verdict};
use crate::units;

/// Rows listed, and characters kept of a user's text: together they stay below the 65,536 that GitHub takes.
const MOST_ROWS: usize = 30;
const MOST_CHARS: usize = 300;

impl Change {
    /// Its key, with the region in which a pipeline or event ran.
    pub fn title(&self) -> String {
        match (&self.region, self.level) {
            (Some(region), Level::Pipeline) => format!("pipeline {} in {region}", self.key),
            (None, Level::Pipeline) => format!("pipeline {}", self.key),
            (Some(region), _) => format!("{} in {region}", self.key),
            (None, Level::Capture) => "whole capture".into(),
            (None, _) => self.key.to_string(),
        }
    }
}

impl Comparison {
    /// The highlighted rows: the whole capture, then those that are slower, and then the others by the time that moved.
    pub fn highlights(&self) -> Vec<Change> {
        let mut rows: Vec<_> = self.rows().iter().filter(|row| row.highlight).collect();
        rows.sort_by_key(|row| {
            let is_guess = row.verdict == Verdict::Unsure && row.cause.is_none();
            (
                row.level != Level::Capture,
                row.verdict != Verdict::Slower,
                is_guess,
                std::cmp::Reverse(row.lost_ns.unsigned_abs()),
            )
        });
        rows
    }

    /// The headline, the highlighted rows and the warnings, in GitHub's and GitLab's Markdown. Labels and names are
    /// set as code, so they cannot link, mention or format anything.
    pub fn markdown(&self) -> String {
        let rows = self.highlights();
        let mut text = format!("**{}**\n\n", self.headline());
        text += "| Verdict | Where | Base | New | Change | 95 % interval | Cause |\n|---|---|--:|--:|--:|--:|---|\n";
        text.extend(rows.iter().take(MOST_ROWS).map(line));
        let (base, new) = (units::counted(rows[0].base_runs, "base run"), rows[0].new_runs);
        text += &format!("\nMedian GPU time of {base} and {new} new.");
        if rows.len() > MOST_ROWS {
            text += &format!(" Left out: {}.", units::counted((rows.len() - MOST_ROWS) as u64, "smaller change"));
        }
        text += "\n";
        let remarks = [("Warning", self.warnings()), ("Note", self.notes())];
        for (kind, remark) in
            remarks.into_iter().flat_map(|(kind, all)| all.iter().map(move |one| (kind, one))).take(MOST_ROWS)
        {
            text += &format!("\n> **{kind}:** {}\n", code(remark));
        }
        text
    }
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
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let mut kept: String = text.chars().take(MOST_CHARS).map(|c| if is_unsafe(c) { '\u{FFFD}' } else { c }).collect();
    kept.extend(text.chars().nth(MOST_CHARS).map(|_| '…'));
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
