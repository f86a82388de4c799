//! The parts of each change, for people.

use std::collections::HashMap;

use rgp_analyze::compare::{Change, ChangePart, ComparedBenchmark, SuiteComparison};
use rgp_analyze::units;

use super::view::MAX_ROWS;
use crate::terminal::Screen;
use crate::terminal::grid::{Strip, or_dash, side_by_side};

/// Unless all are asked for, the parts below this share of the largest are given as one.
const MIN_SHARE: f64 = 0.02;

struct PartLine {
    what: String,
    lost: String,
    share: Option<String>,
}

pub(super) fn view(suite: &SuiteComparison, shows_all: bool, screen: Screen) -> String {
    let lines: Vec<_> = suite.benchmarks().iter().flat_map(|benchmark| benchmark_lines(benchmark, shows_all)).collect();
    let strips = [
        Strip::text("where, and its parts", lines.iter().map(|line| &line.what)),
        Strip::numbers("lost", lines.iter().map(|line| line.lost.clone())),
        Strip::numbers("share", lines.iter().map(|line| line.share.clone().unwrap_or_default())),
    ];
    let footer = if shows_all { "" } else { " --all shows every row and part." };
    let footer = screen.wrap(&format!("The parts of a row add up to the time that it lost.{footer}"), 0);
    format!("{}\n{}", side_by_side(&strips, screen), screen.dim(&footer))
}

fn benchmark_lines(benchmark: &ComparedBenchmark, shows_all: bool) -> Vec<PartLine> {
    let comparison = &benchmark.comparison;
    let rows = (0..).zip(comparison.rows()).filter(|(_, row)| shows_all || row.highlight);
    let rows: Vec<(u32, Change)> = rows.take(if shows_all { usize::MAX } else { MAX_ROWS }).collect();
    let mut parts: HashMap<u32, Vec<ChangePart>> = rows.iter().map(|(index, _)| (*index, Vec::new())).collect();
    for part in comparison.parts() {
        if let Some(own) = parts.get_mut(&part.row) {
            own.push(part);
        }
    }
    let prefix = benchmark.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    let mut lines = Vec::new();
    for (index, row) in rows {
        let times = row.times();
        let what = format!("{prefix}{} ({})", row.title(), row.verdict);
        lines.push(PartLine { what, lost: times.unit.describe(times.lost()), share: None });
        let part_line = |label: &str, lost: i64| PartLine {
            what: format!("  {label}"),
            lost: times.unit.describe(lost),
            share: Some(or_dash((times.lost() != 0).then(|| units::percent(lost as f64 / times.lost() as f64)))),
        };
        let parts = &parts[&index];
        let largest = parts.first().map_or(0, |part| part.lost().abs()) as f64;
        let (shown, small): (Vec<_>, Vec<_>) =
            parts.iter().partition(|part| shows_all || part.lost().abs() as f64 >= MIN_SHARE * largest);
        lines.extend(shown.iter().map(|part| part_line(&part.label, part.lost())));
        if !small.is_empty() {
            let label = units::counted(small.len() as u64, "smaller part");
            lines.push(part_line(&label, small.iter().map(|part| part.lost()).sum()));
        }
    }
    lines
}
