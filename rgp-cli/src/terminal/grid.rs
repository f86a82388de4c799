//! Tables for people.

use comfy_table::{CellAlignment, presets};
use console::measure_text_width;
use rgp_analyze::{Column, Table, Type, Unit, Value, units};
use rgp_format::code::short_name;

use super::{Screen, fit, printable};

/// Rows shown unless more are asked for.
pub(crate) const USUAL_ROWS: usize = 50;
const GAP: usize = 2;
/// Text is cut to this before a column is dropped for its sake.
const MIN_TEXT_WIDTH: usize = 24;

/// Columns that stay longest when the screen is narrow, the most wanted first. Others follow in their own order.
#[rustfmt::skip]
const WANTED: &[&str] = &[
    "capture", "event", "verdict", "key", "region", "counter", "value", "unit", "severity", "message", "duration_ns", "exposed_ns",
    "attributed_ns", "stage", "occupancy", "occupancy_limit", "limiter", "waves", "call", "name", "vgprs", "start_ns", "reason",
    "kernel", "bound", "bound_share", "wave_cycles", "resident_waves",
    "header", "share", "cycles_per_iteration", "cycles_per_wave",
];
/// Columns that mostly repeat others, and go first.
const SPARE: &[&str] =
    &["end_ns", "issue_ns", "work_ns", "kind", "queue", "shader_clock_hz", "mean_waves", "peak_waves"];

/// Flags that qualify the other columns, each with the value that does. They are never dropped while raised.
const TROUBLE: &[(&str, bool)] = &[("approximate", true), ("complete", false), ("shared", true), ("few_samples", true)];

/// A column of text that is ready to print.
pub(crate) struct Strip {
    heading: String,
    cells: Vec<String>,
    is_number: bool,
    /// It may be cut to fit.
    is_elastic: bool,
}

impl Strip {
    /// Users' text, which may be cut to fit.
    pub(crate) fn text(heading: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let cells = cells.into_iter().map(|cell| printable(cell.as_ref())).collect();
        Self { heading: printable(heading), cells, is_number: false, is_elastic: true }
    }

    /// Our own text, which may be painted.
    pub(crate) fn fixed(heading: &str, cells: impl IntoIterator<Item = String>) -> Self {
        Self { heading: printable(heading), cells: cells.into_iter().collect(), is_number: false, is_elastic: false }
    }

    /// Set to the right.
    pub(crate) fn numbers(heading: &str, cells: impl IntoIterator<Item = String>) -> Self {
        Self { is_number: true, ..Self::fixed(heading, cells) }
    }

    fn width(&self) -> usize {
        self.cells.iter().chain([&self.heading]).map(|cell| measure_text_width(cell)).max().unwrap_or(0)
    }

    pub(crate) fn width_with_gap(&self) -> usize {
        self.width() + GAP
    }

    fn min_width(&self) -> usize {
        if self.is_elastic { self.width().min(MIN_TEXT_WIDTH) } else { self.width() }
    }
}

/// What stands for null.
pub(crate) fn or_dash(text: Option<String>) -> String {
    text.unwrap_or_else(|| "–".into())
}

/// The width of each strip. On a terminal, the widest text is cut until they fit.
fn fitted_widths(strips: &[Strip], screen: Screen) -> Vec<usize> {
    const SHORTEST_CUT: usize = 8;
    let mut widths: Vec<_> = strips.iter().map(Strip::width).collect();
    if !screen.cuts_text {
        return widths;
    }
    let gaps = GAP * strips.len().saturating_sub(1);
    let mut cap = screen.width;
    while widths.iter().sum::<usize>() + gaps > screen.width && cap > SHORTEST_CUT {
        cap -= 1;
        for (strip, width) in strips.iter().zip(&mut widths) {
            if strip.is_elastic {
                *width = cap.min(*width);
            }
        }
    }
    widths
}

/// The strips side by side.
pub(crate) fn side_by_side(strips: &[Strip], screen: Screen) -> String {
    let widths = fitted_widths(strips, screen);
    let cell = |strip: &Strip, text: &str, width| if strip.is_elastic { fit(text, width) } else { text.to_owned() };
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING);
    grid.set_header(strips.iter().zip(&widths).map(|(strip, &width)| screen.bold(&cell(strip, &strip.heading, width))));
    for row in 0..strips.first().map_or(0, |strip| strip.cells.len()) {
        grid.add_row(strips.iter().zip(&widths).map(|(strip, &width)| cell(strip, &strip.cells[row], width)));
    }
    for (column, strip) in grid.column_iter_mut().zip(strips) {
        column.set_padding((0, GAP as u16));
        column.set_cell_alignment(if strip.is_number { CellAlignment::Right } else { CellAlignment::Left });
    }
    grid.trim_fmt() + "\n"
}

/// The first `max_rows` of a table, and what was left out. Unless `keeps_columns`, columns that say nothing or do not
/// fit are dropped.
pub(crate) fn table(table: &Table, screen: Screen, max_rows: usize, keeps_columns: bool) -> String {
    if table.is_empty() {
        return String::new();
    }
    let shown = table.head(max_rows);
    let columns = table.columns().iter().filter(|column| keeps_columns || says_something(table, column));
    let mut strips: Vec<_> = columns.map(|column| (column.name(), strip(&shown, column))).collect();
    let dropped = if keeps_columns { Vec::new() } else { columns_without_room(&strips, screen) };
    strips.retain(|(name, _)| !dropped.contains(name));
    let mut text = side_by_side(&strips.into_iter().map(|(_, strip)| strip).collect::<Vec<_>>(), screen);
    if shown.len() < table.len() {
        let left_out = format!(
            "{} of {} rows shown; use --top N, --sort or --format csv.",
            shown.len(),
            units::count(table.len() as u64)
        );
        text += &screen.dim(&screen.wrap(&left_out, 0));
    }
    if !dropped.is_empty() {
        text += &screen.dim(&screen.wrap(&format!("More with --columns: {}", printable(&dropped.join(", "))), 0));
    }
    text
}

/// The columns that do not fit once the more wanted ones have their room.
fn columns_without_room<'a>(strips: &[(&'a str, Strip)], screen: Screen) -> Vec<&'a str> {
    let mut by_rank: Vec<_> = strips.iter().collect();
    by_rank.sort_by_key(|(name, _)| {
        let is_flag = TROUBLE.iter().any(|(flag, _)| flag == name);
        let place = WANTED.iter().position(|wanted| wanted == name).unwrap_or(usize::MAX);
        (!is_flag, SPARE.contains(name), place)
    });
    let mut used = 0;
    let mut dropped = Vec::new();
    for (name, strip) in by_rank {
        used += strip.min_width() + GAP;
        if used > screen.width + GAP {
            dropped.push(*name);
        }
    }
    dropped
}

/// A column of nulls says nothing, and nor does a flag of trouble that is never raised.
fn says_something(table: &Table, column: &Column) -> bool {
    // Made short, it is the column `kernel` again.
    if (table.name(), column.name()) == ("kernels", "name") {
        return false;
    }
    let silent = TROUBLE
        .iter()
        .find(|(flag, _)| *flag == column.name())
        .map_or(Value::Null, |&(_, raised)| Value::Bool(!raised));
    table.values(column.name()).is_ok_and(|mut values| values.any(|value| value != silent && value != Value::Null))
}

fn strip(table: &Table, column: &Column) -> Strip {
    let is_signature = holds_signatures(table, column);
    let cells = table.values(column.name()).into_iter().flatten().map(|value| match value {
        Value::Text(name) if is_signature => short_name(name),
        _ => cell(value, column),
    });
    let heading =
        ["_ns", "_bytes", "_hz"].iter().find_map(|unit| column.name().strip_suffix(unit)).unwrap_or(column.name());
    match column.kind() {
        Type::Enum(_) | Type::Name | Type::Text | Type::Bool => Strip::text(heading, cells),
        _ => Strip::numbers(heading, cells),
    }
}

/// Whether the column names kernels or functions. In C++ such a name can fill a screen.
fn holds_signatures(table: &Table, column: &Column) -> bool {
    match column.name() {
        "name" => matches!(table.name(), "dispatches" | "pipelines" | "shaders" | "kernels"),
        name => matches!(name, "function" | "awaited_function"),
    }
}

/// A value in its column's unit.
pub(crate) fn cell(value: Value, column: &Column) -> String {
    match (value, value.as_f64(), column.unit()) {
        (Value::Text(text), ..) => text.into(),
        (Value::Bool(truth), ..) => if truth { "yes" } else { "no" }.into(),
        (Value::Int(address), _, Some(Unit::Address)) => format!("{address:#x}"),
        (_, Some(ns), Some(Unit::Ns)) => units::duration(ns.round() as i64),
        (_, Some(bytes), Some(Unit::Bytes)) => units::bytes(bytes),
        (_, Some(rate), Some(Unit::BytesPerSecond)) => units::bytes(rate) + "/s",
        (_, Some(hz), Some(Unit::Hz)) => units::frequency(hz),
        (_, Some(share), Some(Unit::Share)) => units::percent(share),
        (_, Some(change), Some(Unit::Change)) => format!("{:+.1} %", change * 100.0),
        (Value::Int(number), ..) if column.kind() == Type::U32 => number.to_string(),
        (Value::Int(count), ..) => units::count(count),
        (_, Some(large), _) if large.abs() >= 1000.0 || large == 0.0 => units::count(large.round() as i64),
        (_, Some(small), _) if small.abs() < 0.001 => format!("{small:.1e}"),
        (_, Some(small), _) if small.abs() < 0.1 => format!("{small:.3}"),
        (_, Some(number), _) => format!("{number:.*}", if number.abs() < 10.0 { 2 } else { 1 }),
        _ => or_dash(None),
    }
}
