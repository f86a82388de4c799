//! The lines of a listing as text: a bar for each share of the time, and loops in the margin.

use std::collections::{BTreeMap, HashMap};

use console::{Style, measure_text_width, truncate_str};
use rgp_analyze::tables::Instruction;
use rgp_analyze::units;
use rgp_format::code::short_name;

use super::layout::{LineKind, ShownLine};
use super::stage::{StageTiming, charged_cycles, mean};
use crate::terminal::grid::{Strip, side_by_side};
use crate::terminal::{Screen, chart, printable};

/// From this share of the time a bar is red.
const MIN_RED_SHARE: f64 = 0.1;
const MIN_WIDTH_FOR_VGPRS: usize = 100;
/// However narrow the screen, an instruction gets this much.
const MIN_TEXT_WIDTH: usize = 12;
/// Enough for an arrow and an offset.
const MIN_REMARK_WIDTH: usize = 10;

pub(super) fn render(timing: &StageTiming, lines: &[ShownLine], screen: Screen) -> String {
    let body = Body { timing, lines, screen, waits: costliest_waits(timing) };
    let mut strips = body.figures();
    if lines.iter().any(|line| !line.loops.is_empty()) {
        strips.push(Strip::fixed("", margins(lines)));
    }
    let room = screen.room_after(strips.iter().map(Strip::width_with_gap).sum()).max(MIN_TEXT_WIDTH);
    strips.push(Strip::fixed("instruction", lines.iter().map(|line| body.text(&line.kind, room))));
    side_by_side(&strips, screen)
}

struct Body<'a> {
    timing: &'a StageTiming,
    lines: &'a [ShownLine],
    screen: Screen,
    /// For each row that is awaited, the costliest wait for it.
    waits: HashMap<usize, &'a Instruction>,
}

fn costliest_waits(timing: &StageTiming) -> HashMap<usize, &Instruction> {
    let mut waits = HashMap::new();
    for (wait, awaited) in timing.rows.iter().zip(&timing.awaited) {
        let Some(awaited) = *awaited else { continue };
        let costliest = waits.entry(awaited).or_insert(wait);
        if charged_cycles(wait) > charged_cycles(costliest) {
            *costliest = wait;
        }
    }
    waits
}

/// A column for each level of loops.
fn margins(lines: &[ShownLine]) -> Vec<String> {
    let mut last_lines = HashMap::new();
    for (number, line) in lines.iter().enumerate() {
        last_lines.extend(line.loops.iter().map(|&index| (index, number)));
    }
    let margin = |(number, line): (usize, &ShownLine)| {
        let mark = |index: &usize| match line.kind {
            LineKind::Loop(begun) if begun == *index => '┌',
            _ if last_lines[index] == number => '└',
            _ => '│',
        };
        line.loops.iter().map(mark).collect()
    };
    lines.iter().enumerate().map(margin).collect()
}

impl Body<'_> {
    fn share(&self, line: &ShownLine) -> Option<f64> {
        match &line.kind {
            LineKind::Instruction(row) => Some(self.timing.share(&[*row])),
            LineKind::Fold(rows) => Some(self.timing.share(rows)),
            _ => None,
        }
    }

    /// The columns before the margin.
    fn figures(&self) -> Vec<Strip> {
        let screen = self.screen;
        let largest = self.lines.iter().filter_map(|line| self.share(line)).fold(f64::MIN_POSITIVE, f64::max);
        let mut percentages = Vec::new();
        let mut bars = Vec::new();
        for line in self.lines {
            let Some(share) = self.share(line) else {
                percentages.push(String::new());
                bars.push(String::new());
                continue;
            };
            let percentage = format!("{:.1}%", 100.0 * share);
            let bar = chart::bar(share / largest, screen.width / 20);
            if matches!(line.kind, LineKind::Fold(_)) {
                percentages.push(screen.dim(&percentage));
                bars.push(screen.dim(&bar));
            } else {
                let colour = if share >= MIN_RED_SHARE { Style::new().red() } else { Style::new().cyan() };
                percentages.push(percentage);
                bars.push(screen.paint(colour, &bar));
            }
        }
        let mut strips = vec![
            Strip::numbers("time", percentages),
            Strip::fixed("", bars),
            self.column("runs", |row| mean(row.hits, row.waves)),
            self.cycles(),
        ];
        if screen.width >= MIN_WIDTH_FOR_VGPRS && self.timing.rows.iter().any(|row| row.live_vgprs.is_some()) {
            strips.push(self.column("vgprs", |row| row.live_vgprs.map(|live| live.to_string()).unwrap_or_default()));
        }
        strips.push(self.column("offset", |row| format!("{:#x}", row.offset)));
        strips
    }

    /// Hits count all timed waves, and attributed cycles only the whole ones. Where those differ, they cannot be divided.
    fn cycles(&self) -> Strip {
        let rounded = |cycles: u64, count: u64| units::count((cycles as f64 / count.max(1) as f64).round() as u64);
        match &self.timing.kernel {
            Some(kernel) if kernel.traced_waves != self.timing.rows[0].waves => {
                self.column("cycles/wave", |row| rounded(charged_cycles(row), kernel.traced_waves))
            }
            _ => self.column("cycles/run", |row| rounded(charged_cycles(row), row.hits)),
        }
    }

    fn column(&self, heading: &str, cell: impl Fn(&Instruction) -> String) -> Strip {
        let cells = self.lines.iter().map(|line| match line.kind {
            LineKind::Instruction(row) => cell(&self.timing.rows[row]),
            _ => String::new(),
        });
        Strip::numbers(heading, cells)
    }

    fn text(&self, kind: &LineKind, room: usize) -> String {
        let rows = &self.timing.rows;
        let (style, text) = match kind {
            LineKind::Instruction(row) => return self.instruction(*row, room),
            LineKind::Loop(index) => (Style::new().bold(), self.describe_loop(*index)),
            LineKind::Function(row) => {
                let name = rows[*row].function.as_deref().map_or("the shader itself".into(), short_name);
                (Style::new().bold(), format!("in {name}:"))
            }
            LineKind::Source(row) => {
                let place = rows[*row].source_place().unwrap_or_default();
                let source = self.timing.source(&rows[*row]).unwrap_or_default().replace('\t', " ");
                (Style::new().green(), format!("; {place}  {source}").trim_end().to_owned())
            }
            LineKind::Fold(folded) => (Style::new().dim(), self.describe_fold(folded)),
            LineKind::Rest(rest) => {
                (Style::new().bold(), format!("outside that loop: {}", units::percent(self.timing.share(rest))))
            }
        };
        self.screen.paint(style, &truncate_str(&printable(&text), room, "…"))
    }

    fn describe_loop(&self, index: usize) -> String {
        let row = &self.timing.loops[index].row;
        format!(
            "loop {:#x}: {}, {} × {} cycles",
            row.header,
            units::percent(row.share),
            mean(row.iterations, row.entries),
            units::count(row.cycles_per_iteration.round() as u64),
        )
    }

    /// How many instructions, and which mnemonic takes the most of their time.
    fn describe_fold(&self, folded: &[usize]) -> String {
        let mut by_mnemonic = BTreeMap::<&str, Vec<usize>>::new();
        for &row in folded {
            by_mnemonic.entry(self.timing.rows[row].mnemonic()).or_default().push(row);
        }
        let shares = by_mnemonic.iter().map(|(mnemonic, rows)| (self.timing.share(rows), rows.len(), mnemonic));
        let count = units::counted(folded.len() as u64, "instruction");
        match shares.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(share, ..)| share >= 0.01) {
            Some((share, rows, mnemonic)) => format!("⋮ {count}; {} in {rows} {mnemonic}", units::percent(share)),
            None => format!("⋮ {count}"),
        }
    }

    /// A line that is too long loses the end of its remark first, then its operands, and never its mnemonic.
    fn instruction(&self, index: usize, room: usize) -> String {
        let row = &self.timing.rows[index];
        let Some(remark) = self.remark(index) else { return truncate_str(&row.text, room, "…").into_owned() };
        let remark_room = measure_text_width(&remark).min(MIN_REMARK_WIDTH);
        let text_room = room.saturating_sub(remark_room + 2).max(row.mnemonic().len() + 1).min(room);
        let text = truncate_str(&row.text, text_room, "…");
        match room.checked_sub(measure_text_width(&text) + 2) {
            Some(left @ 2..) => {
                format!("{text}  {}", self.screen.paint(Style::new().yellow(), &truncate_str(&remark, left, "…")))
            }
            _ => text.into_owned(),
        }
    }

    fn remark(&self, index: usize) -> Option<String> {
        let row = &self.timing.rows[index];
        if let Some(awaited) = self.timing.awaited[index] {
            let awaited = &self.timing.rows[awaited];
            let more = match row.waits_for_count {
                Some(count @ 2..) => format!(" +{}", count - 1),
                _ => String::new(),
            };
            return Some(format!("← {} {}{more}", offset_from(row, awaited), awaited.mnemonic()));
        }
        if let Some(wait) = self.waits.get(&index) {
            return Some(format!("→ {}", offset_from(row, wait)));
        }
        Some(format!("{} to {:#x}", units::percent(row.taken?), row.target?))
    }
}

/// The offset of `other`, with its function if that is not the one of `row`.
fn offset_from(row: &Instruction, other: &Instruction) -> String {
    if other.function == row.function {
        return format!("{:#x}", other.offset);
    }
    let function = other.function.as_deref().map_or("shader".into(), short_name);
    format!("{}+{:#x}", printable(&function), other.offset)
}
