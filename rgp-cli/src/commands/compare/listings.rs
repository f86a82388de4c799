//! Two listings side by side, for people.

use console::Style;
use rgp_analyze::compare::ListingLine;
use rgp_analyze::{Rows, units};

use crate::terminal::grid::{Strip, side_by_side};
use crate::terminal::{Screen, printable};

/// Executions and clocks of a line, per wave.
type LineCost = fn(&ListingLine) -> (Option<f64>, Option<f64>);
const COSTS: [LineCost; 2] = [|line| (line.base_hits, line.base_cycles), |line| (line.new_hits, line.new_cycles)];

pub(super) fn view(rows: &Rows<ListingLine>, screen: Screen) -> String {
    let lines = rows.to_vec();
    let is_timed = lines.iter().any(|line| line.base_cycles.is_some());
    let number = |value: f64| {
        if value < 9.95 && value.fract() != 0.0 { format!("{value:.1}") } else { units::count(value.round() as i64) }
    };
    let numbers = |heading, of: &dyn Fn(&ListingLine) -> Option<f64>| {
        Strip::numbers(heading, lines.iter().map(|line| of(line).map(number).unwrap_or_default()))
    };
    let costs = |cost: LineCost| {
        if !is_timed {
            return Vec::new();
        }
        vec![numbers("runs", &|line| cost(line).0), numbers("clocks", &|line| cost(line).1)]
    };
    let mark = |line: &ListingLine| match (&line.base_text, &line.new_text) {
        (None, _) => screen.paint(Style::new().red(), "+"),
        (_, None) => screen.paint(Style::new().green(), "-"),
        (base, new) => if base == new { " " } else { "~" }.into(),
    };
    let mut strips = costs(COSTS[0]);
    strips.push(Strip::text("base", lines.iter().map(|line| line.base_text.as_deref().unwrap_or_default())));
    strips.push(Strip::fixed(" ", lines.iter().map(mark)));
    strips.extend(costs(COSTS[1]));
    strips.push(Strip::text("new", lines.iter().map(|line| line.new_text.as_deref().unwrap_or_default())));

    let total = |of: &dyn Fn(&ListingLine) -> Option<f64>| number(lines.iter().filter_map(of).sum());
    let totals = if is_timed {
        let hits = COSTS.map(|cost| total(&|line| cost(line).0));
        let cycles = COSTS.map(|cost| total(&|line| cost(line).1));
        format!("Per wave: {} instructions in {} clocks", hits.join(" → "), cycles.join(" → "))
    } else {
        let base = lines.iter().filter(|line| line.base_offset.is_some()).count() as u64;
        let new = lines.iter().filter(|line| line.new_offset.is_some()).count() as u64;
        format!("{} → {} instructions in the code", units::count(base), units::count(new))
    };
    let title = rows.notes().first().map(|title| printable(title)).unwrap_or_default();
    format!("{}\n{totals}\n\n{}", screen.bold(&title), side_by_side(&strips, screen))
}
