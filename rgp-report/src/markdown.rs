//! Comparisons and trends as comments on a pull request, in GitHub's and GitLab's Markdown. Labels and names are set as
//! code, so they cannot link, mention or format anything.

use rgp_analyze::compare::{
    Change, Comparison, LastingChange, Level, ShaderComparison, SuiteComparison, TallyRow, Trend, Verdict,
};
use rgp_analyze::units;

use crate::plain_text::is_unsafe;

/// Rows listed, and characters kept of a user's text: together they stay below the 65,536 that GitHub takes.
pub(crate) const MAX_ROWS: usize = 30;
const MAX_CHARS: usize = 300;
const CHANGE_HEADINGS: &str = "| Verdict | Where | Base | New | Change | 95 % interval | Cause |\n";
const CHANGE_ALIGNMENT: &str = "|---|---|--:|--:|--:|--:|---|\n";

/// The headline, the highlighted rows and the warnings of a comparison.
pub fn comparison_markdown(comparison: &Comparison) -> String {
    let changes = comparison.highlights();
    let mut text = format!("**{}**\n\n{CHANGE_HEADINGS}{CHANGE_ALIGNMENT}", comparison.headline());
    text.extend(changes.iter().take(MAX_ROWS).map(|change| change_line(&change.row)));
    let whole = &changes[0].row;
    text +=
        &format!("\nMedian GPU time of {} and {} new.", units::counted(whole.base_runs, "base run"), whole.new_runs);
    text + &left_out(changes.len()) + "\n" + &remarks(comparison.warnings(), comparison.notes())
}

/// The same for a suite, in one table. For a suite of one it is [`comparison_markdown`].
pub fn suite_markdown(suite: &SuiteComparison) -> String {
    if let Some(only) = suite.only() {
        return comparison_markdown(only);
    }
    let mut lines = Vec::new();
    for benchmark in suite.unmatched() {
        lines.push(format!("| {} | {} | | | | | | |\n", cell(&benchmark.name), benchmark.verdict));
    }
    // However many benchmarks share the room, each has its whole and its first changes.
    let rows_each = (MAX_ROWS / suite.benchmarks().len()).max(3);
    let mut all_rows = lines.len();
    for benchmark in suite.benchmarks() {
        let name = cell(benchmark.name.as_deref().unwrap_or_default());
        let changes = benchmark.comparison.highlights();
        all_rows += changes.len();
        lines.extend(changes.iter().take(rows_each).map(|change| format!("| {name} {}", change_line(&change.row))));
    }
    lines.truncate(MAX_ROWS);
    let mut text =
        format!("**{}**\n\n| Benchmark {CHANGE_HEADINGS}|---{CHANGE_ALIGNMENT}{}", suite.headline(), lines.concat());
    text += "\nMedian GPU time over the runs of each benchmark.";
    if all_rows > lines.len() {
        text += &format!(" Left out: {}.", units::counted((all_rows - lines.len()) as u64, "row"));
    }
    text + "\n" + &remarks(&suite.warnings(), &suite.notes())
}

/// The highlighted changes of a history, the latest first, each with the tags of the build at which it began.
pub fn trend_markdown(trend: &Trend) -> String {
    let mut rows: Vec<_> = trend.rows().iter().filter(|row| row.highlight).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.run));
    let mut text = format!("**{}**\n", trend.headline());
    if let Some(first) = rows.first() {
        let (heading, alignment) = if first.benchmark.is_some() { (" Benchmark |", "---|") } else { ("", "") };
        text += &format!("\n| From |{heading} Verdict | Where | Before | After | Change | Cause |\n");
        text += &format!("|---|{alignment}---|---|--:|--:|--:|---|\n");
        text.extend(rows.iter().take(MAX_ROWS).map(trend_line));
        text += &format!("\nMedian GPU time before and after each change.{}\n", left_out(rows.len()));
    }
    let skipped = trend.skipped().iter().map(|error| format!("left out {error}"));
    text + &remarks(&trend.warnings().iter().cloned().chain(skipped).collect::<Vec<_>>(), trend.notes())
}

/// The tally of a shader's two versions: what changed by kind of instruction, by loop and by source line.
pub fn shader_markdown(shader: &ShaderComparison) -> String {
    let groups = shader.highlights();
    let columns = groups.first().map_or(0, |group| group.rows[0].describe().len());
    let mut text = format!("**Shader** {}\n\n| by | what |", code(&shader.title()));
    text.extend(TallyRow::HEADINGS[..columns].iter().map(|heading| format!(" {heading} |")));
    text += &format!("\n|---|---|{}\n", "--:|".repeat(columns));
    for group in groups {
        for row in &group.rows {
            text += &line([group.by.to_string(), cell(&row.key)].into_iter().chain(row.describe()).map(Some));
        }
        if group.left_out > 0 {
            text += &format!("| {} | and {} more |{}\n", group.by, group.left_out, " |".repeat(columns));
        }
    }
    text + &remarks(&[], &shader.notes)
}

fn left_out(rows: usize) -> String {
    if rows <= MAX_ROWS {
        return String::new();
    }
    format!(" Left out: {}.", units::counted((rows - MAX_ROWS) as u64, "further change"))
}

pub(crate) fn remarks(warnings: &[String], notes: &[String]) -> String {
    let warnings = warnings.iter().map(|warning| format!("\n> **Warning:** {}\n", code(warning)));
    let notes = notes.iter().map(|note| format!("\n> **Note:** {}\n", code(note)));
    warnings.chain(notes).take(MAX_ROWS).collect()
}

fn change_line(row: &Change) -> String {
    let interval =
        row.change_low.zip(row.change_high).map(|(low, high)| format!("{} to {}", percent(low), percent(high)));
    let [base, new] = row.times().describe();
    line([
        Some(verdict(row.verdict)),
        Some(title(row.level, row.title())),
        base,
        new,
        row.change.map(percent),
        interval,
        row.cause.as_deref().map(cell),
    ])
}

fn trend_line(row: &LastingChange) -> String {
    let mut cells = vec![Some(cell(row.build()))];
    if let Some(benchmark) = &row.benchmark {
        cells.push(Some(cell(benchmark)));
    }
    let [base, new] = row.times().describe();
    cells.extend([
        Some(verdict(row.verdict)),
        Some(title(row.level, row.title())),
        base,
        new,
        row.change.map(percent),
        row.cause.as_deref().map(cell),
    ]);
    line(cells)
}

pub(crate) fn line(cells: impl IntoIterator<Item = Option<String>>) -> String {
    format!("| {} |\n", cells.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>().join(" | "))
}

fn verdict(verdict: Verdict) -> String {
    if verdict == Verdict::Slower { "**slower**".into() } else { verdict.to_string() }
}

fn title(level: Level, title: String) -> String {
    if level == Level::Capture { title } else { cell(&title) }
}

fn percent(change: f64) -> String {
    format!("{:+.1} %", change * 100.0)
}

pub(crate) fn cell(text: &str) -> String {
    code(text).replace('|', "\\|")
}

/// A code span on one line, fenced by more backticks than the text has in a row.
pub(crate) fn code(text: &str) -> String {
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
