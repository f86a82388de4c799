//! Changes for people: a line for each, with its cause below it.

use console::Style;
use rgp_analyze::compare::{Comparison, ExplainedChange, Level, RowTimes, SuiteComparison, Verdict};
use rgp_analyze::units;

use crate::terminal::grid::{Strip, or_dash, side_by_side};
use crate::terminal::{Screen, printable};

/// Rows shown unless all are asked for.
pub(in crate::commands) const MAX_ROWS: usize = 25;
/// The width of the verdicts, and of the gap after them.
const INDENT: usize = 9;

/// What is shown of a change.
pub(in crate::commands) struct ShownChange {
    pub(in crate::commands) verdict: Verdict,
    pub(in crate::commands) title: String,
    pub(in crate::commands) times: RowTimes,
    pub(in crate::commands) change: Option<f64>,
    pub(in crate::commands) interval: Option<(f64, f64)>,
    /// A line each, below it.
    pub(in crate::commands) remarks: Vec<String>,
}

fn headline(suite: &SuiteComparison, screen: Screen) -> String {
    let style = if suite.has_regression() {
        Style::new().red()
    } else if suite.may_have_regression() || suite.lacks_benchmark() {
        Style::new().yellow()
    } else {
        Style::new()
    };
    screen.paint(style.bold(), screen.wrap(&suite.headline(), 0).trim_end())
}

/// One list, in which each benchmark's whole stands above its changes.
pub(super) fn suite(suite: &SuiteComparison, shows_all: bool, screen: Screen) -> String {
    if let Some(only) = suite.only() {
        return format!("{}\n\n{}", headline(suite, screen), comparison(only, shows_all, screen));
    }
    let rows_each = if shows_all { usize::MAX } else { (MAX_ROWS / suite.benchmarks().len()).max(4) };
    let mut entries = Vec::new();
    let mut all_rows = 0;
    for benchmark in suite.benchmarks() {
        let comparison = &benchmark.comparison;
        let name = benchmark.name.as_deref().unwrap_or_default();
        let changes = if shows_all { comparison.explained_rows().collect() } else { comparison.highlights() };
        all_rows += comparison.rows().len();
        for change in changes.iter().take(rows_each) {
            let title = if change.row.level == Level::Capture {
                name.into()
            } else {
                format!("{name}: {}", change.row.title())
            };
            entries.push(ShownChange { title, ..entry(change) });
        }
    }
    let mut footer = "Median GPU time over the runs of each benchmark.".to_owned();
    if entries.len() < all_rows {
        footer += &format!(" --all shows all {} rows.", units::count(all_rows as u64));
    }
    format!("{}\n\n{}\n{}", headline(suite, screen), list(&entries, screen), screen.dim(&screen.wrap(&footer, 0)))
}

fn comparison(comparison: &Comparison, shows_all: bool, screen: Screen) -> String {
    let rows = if shows_all { comparison.explained_rows().collect() } else { comparison.highlights() };
    let shown = if shows_all { rows.len() } else { rows.len().min(MAX_ROWS) };
    let whole = &rows[0].row;

    let entries: Vec<_> = rows[..shown].iter().map(entry).collect();
    let mut footer =
        format!("Median GPU time of {} and {} new.", units::counted(whole.base_runs, "base run"), whole.new_runs);
    if shown < rows.len() {
        footer += &format!(" Left out: {}.", units::counted((rows.len() - shown) as u64, "smaller change"));
    }
    if shown < comparison.rows().len() {
        footer += &format!(" --all shows all {} rows.", units::count(comparison.rows().len() as u64));
    }
    format!("{}\n{}", list(&entries, screen), screen.dim(&screen.wrap(&footer, 0)))
}

fn entry(change: &ExplainedChange) -> ShownChange {
    let row = &change.row;
    let mut remarks = change.cause.phrases();
    // Without an interval there are no repeats, and the headline says what that takes.
    if let Some(runs) = row.runs_needed
        && row.change_low.is_some()
    {
        remarks.push(format!("about {runs} runs a side would settle it"));
    }
    if row.approximate {
        remarks.push("approximate".into());
    }
    ShownChange {
        verdict: row.verdict,
        title: row.title(),
        times: row.times(),
        change: row.change,
        interval: row.change_low.zip(row.change_high),
        remarks,
    }
}

pub(in crate::commands) fn list(entries: &[ShownChange], screen: Screen) -> String {
    let percent = |change: f64| {
        let decimals = if change.abs() < 0.9995 { 1 } else { 0 };
        format!("{:+.decimals$}", change * 100.0)
    };
    let column = |heading, cell: &dyn Fn(&ShownChange) -> Option<String>| {
        Strip::numbers(heading, entries.iter().map(cell).map(or_dash))
    };
    let verdict = |entry: &ShownChange| {
        let style = match entry.verdict {
            Verdict::Slower => Style::new().red().bold(),
            Verdict::Faster => Style::new().green(),
            Verdict::Added | Verdict::Removed => Style::new().cyan(),
            Verdict::Unsure | Verdict::Pending => Style::new().yellow(),
            _ => Style::new(),
        };
        screen.paint(style, entry.verdict.name())
    };
    let mut strips = vec![
        Strip::fixed("verdict", entries.iter().map(verdict)),
        Strip::text("where", entries.iter().map(|entry| &entry.title)),
        column("base", &|entry| Some(entry.times.unit.describe(entry.times.base?))),
        column("new", &|entry| Some(entry.times.unit.describe(entry.times.new?))),
        column("lost", &|entry| Some(entry.times.unit.describe(entry.times.lost()))),
        column("change", &|entry| entry.change.map(|change| percent(change) + " %")),
    ];
    if entries.iter().any(|entry| entry.interval.is_some()) && screen.width >= 80 {
        strips.push(column("95 % interval", &|entry| {
            entry.interval.map(|(low, high)| format!("{} to {}", percent(low), percent(high)))
        }));
    }
    let grid = side_by_side(&strips, screen);
    let mut lines = grid.lines();
    let mut text = format!("{}\n", lines.next().unwrap_or_default());
    for (line, entry) in lines.zip(entries) {
        text += &format!("{line}\n");
        for remark in &entry.remarks {
            text += &screen.wrap(&printable(remark), INDENT + 2);
        }
    }
    text
}
