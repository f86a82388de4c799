//! Two versions of a shader, for people: the tally, and then the listings side by side.

use console::Style;
use rgp_analyze::compare::{LineChange, ListingLine, ShaderComparison, TallyRow};
use rgp_analyze::units;

use crate::terminal::grid::{Strip, side_by_side};
use crate::terminal::{Screen, printable};

pub(super) fn view(shader: &ShaderComparison, screen: Screen) -> String {
    let legend = screen.wrap("+ added, - removed, ~ other operands, * another width. Runs and clocks are per wave.", 0);
    format!("{}\n{}\n{}", tally(shader, screen), listings(&shader.listings.to_vec(), screen), screen.dim(&legend))
}

pub(super) fn tally(shader: &ShaderComparison, screen: Screen) -> String {
    let mut groups = Vec::new();
    let mut keys = Vec::new();
    let mut cells = Vec::new();
    for group in shader.highlights() {
        groups.push(group.by.name().to_owned());
        keys.extend(group.rows.iter().map(|row| row.key.to_string()));
        cells.extend(group.rows.iter().map(TallyRow::describe));
        if group.left_out > 0 {
            keys.push(format!("and {} more", group.left_out));
            cells.push(Vec::new());
        }
        groups.resize(keys.len(), String::new());
    }
    let mut strips = vec![Strip::fixed("by", groups), Strip::text("what", keys)];
    for (column, heading) in TallyRow::HEADINGS.into_iter().enumerate().take(cells.first().map_or(0, Vec::len)) {
        strips.push(Strip::numbers(heading, cells.iter().map(|row| row.get(column).cloned().unwrap_or_default())));
    }
    format!("{}\n\n{}", screen.bold(&printable(&shader.title())), side_by_side(&strips, screen))
}

fn listings(lines: &[ListingLine], screen: Screen) -> String {
    let is_timed = lines.iter().any(|line| line.base_hits.is_some());
    let numbers = |heading, of: fn(&ListingLine) -> Option<f64>| {
        Strip::numbers(heading, lines.iter().map(|line| of(line).map(units::mean_count).unwrap_or_default()))
    };
    let mark = |line: &ListingLine| match line.difference {
        LineChange::Added => screen.paint(Style::new().red(), "+"),
        LineChange::Removed => screen.paint(Style::new().green(), "-"),
        LineChange::Width => screen.paint(Style::new().yellow(), "*"),
        LineChange::Operands => "~".into(),
        _ => " ".into(),
    };
    let mut strips = Vec::new();
    if is_timed {
        strips.extend([numbers("runs", |line| line.base_hits), numbers("clocks", |line| line.base_spent_cycles)]);
    }
    strips.push(Strip::text("base", lines.iter().map(|line| line.base_text.as_deref().unwrap_or_default())));
    strips.push(Strip::fixed(" ", lines.iter().map(mark)));
    if is_timed {
        strips.extend([numbers("runs", |line| line.new_hits), numbers("clocks", |line| line.new_spent_cycles)]);
    }
    strips.push(Strip::text("new", lines.iter().map(|line| line.new_text.as_deref().unwrap_or_default())));
    side_by_side(&strips, screen)
}
