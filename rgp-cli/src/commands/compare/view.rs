//! Changes for people: a line for each, with its cause below it.

use console::Style;
use rgp_analyze::compare::{Change, Comparison, Verdict};
use rgp_analyze::units;

use crate::terminal::grid::{Strip, or_dash, side_by_side};
use crate::terminal::{Screen, printable};

/// Rows shown unless all are asked for.
pub(in crate::commands) const MOST_ROWS: usize = 25;
/// The width of the verdicts, and of the gap after them.
const INDENT: usize = 9;

/// What is shown of a change.
pub(in crate::commands) struct Entry {
    pub(in crate::commands) verdict: Verdict,
    pub(in crate::commands) title: String,
    pub(in crate::commands) base_ns: Option<i64>,
    pub(in crate::commands) new_ns: Option<i64>,
    pub(in crate::commands) lost_ns: i64,
    pub(in crate::commands) change: Option<f64>,
    pub(in crate::commands) interval: Option<(f64, f64)>,
    pub(in crate::commands) remark: Option<String>,
}

pub(super) fn comparison(comparison: &Comparison, shows_all: bool, screen: Screen) -> String {
    let rows = if shows_all { comparison.rows().to_vec() } else { comparison.highlights() };
    let shown = if shows_all { rows.len() } else { rows.len().min(MOST_ROWS) };
    let style = match () {
        () if comparison.has_regression() => Style::new().red(),
        () if comparison.may_have_regression() => Style::new().yellow(),
        () => Style::new(),
    };
    let headline = screen.paint(style.bold(), screen.wrap(comparison.headline(), 0).trim_end());
    let entries: Vec<_> = rows[..shown].iter().map(entry).collect();
    let mut footer =
        format!("Median GPU time of {} and {} new.", units::counted(rows[0].base_runs, "base run"), rows[0].new_runs);
    if shown < rows.len() {
        footer += &format!(" Left out: {}.", units::counted((rows.len() - shown) as u64, "smaller change"));
    }
    if shown < comparison.rows().len() {
        footer += &format!(" --all shows all {} rows.", units::count(comparison.rows().len() as u64));
    }
    format!("{headline}\n\n{}\n{}", list(&entries, screen), screen.dim(&screen.wrap(&footer, 0)))
}

fn entry(row: &Change) -> Entry {
    // Without an interval there are no repeats, and the headline says what that takes.
    let needed = row
        .runs_needed
        .filter(|_| row.change_low.is_some())
        .map(|runs| format!("about {runs} runs a side would settle it"));
    let remarks: Vec<_> =
        [row.cause.clone(), needed, row.approximate.then(|| "approximate".into())].into_iter().flatten().collect();
    Entry {
        verdict: row.verdict,
        title: row.title(),
        base_ns: row.base_ns,
        new_ns: row.new_ns,
        lost_ns: row.lost_ns,
        change: row.change,
        interval: row.change_low.zip(row.change_high),
        remark: (!remarks.is_empty()).then(|| remarks.join("; ")),
    }
}

pub(in crate::commands) fn list(entries: &[Entry], screen: Screen) -> String {
    let percent = |change: f64| format!("{:+.*}", usize::from(change.abs() < 0.9995), change * 100.0);
    let column = |heading, cell: &dyn Fn(&Entry) -> Option<String>| {
        Strip::numbers(heading, entries.iter().map(cell).map(or_dash))
    };
    let verdict = |entry: &Entry| {
        let style = match entry.verdict {
            Verdict::Slower => Style::new().red().bold(),
            Verdict::Faster => Style::new().green(),
            Verdict::Added | Verdict::Removed => Style::new().cyan(),
            Verdict::Unsure => Style::new().yellow(),
            _ => Style::new(),
        };
        screen.paint(style, entry.verdict.name())
    };
    let mut strips = vec![
        Strip::fixed("verdict", entries.iter().map(verdict)),
        Strip::text("where", entries.iter().map(|entry| &entry.title)),
        column("base", &|entry| entry.base_ns.map(units::duration)),
        column("new", &|entry| entry.new_ns.map(units::duration)),
        column("lost", &|entry| Some(units::duration(entry.lost_ns))),
        column("change", &|entry| entry.change.map(|change| percent(change) + " %")),
    ];
    if entries.iter().any(|entry| entry.interval.is_some()) && screen.width >= 80 {
        strips.push(column("95 % interval", &|entry| {
            entry.interval.map(|(low, high)| format!("{} to {}", percent(low), percent(high)))
        }));
    }
    let grid = side_by_side(&strips, screen);
    let remarks = [None].into_iter().chain(entries.iter().map(|entry| entry.remark.as_deref()));
    let with_remark = |(line, remark): (&str, Option<&str>)| {
        let parts = remark.into_iter().flat_map(|remark| remark.split("; "));
        parts.fold(format!("{line}\n"), |text, part| text + &screen.wrap(&printable(part), INDENT + 2))
    };
    grid.lines().zip(remarks).map(with_remark).collect()
}
