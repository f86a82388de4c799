//! Which lines a listing has. A long one is folded to fit a screen, and begins with its hot loop.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::stage::{StageTiming, charged_cycles};

/// A listing of up to this many instructions is shown whole.
const MAX_UNFOLDED: usize = 32;
/// The lines of a folded listing. With the opening and the legend, they fill a screen of 40.
const MAX_LINES: usize = 25;
const MIN_SECTION_LINES: usize = 6;
/// Shares of the time: of the loop that comes first, and of any loop or instruction that a folded listing shows.
const MIN_HOT_LOOP_SHARE: f64 = 1.0 / 3.0;
const MIN_LOOP_SHARE: f64 = 0.05;
const MIN_INSTRUCTION_SHARE: f64 = 0.005;
/// An inner loop with this part of the time of the hot one around it is the hot one itself.
const MIN_INNER_PART: f64 = 0.75;
const MAX_FOLDED_LOOPS: usize = 4;
/// Each level takes a column of the margin.
const MAX_MARKED_DEPTH: u32 = 8;

/// Rows and loops are indices into a [`StageTiming`].
pub(super) enum LineKind {
    /// The figures of the loop that begins here.
    Loop(usize),
    /// The name of the function that begins with this row.
    Function(usize),
    /// The source line of this row.
    Source(usize),
    Instruction(usize),
    /// Rows that are only summed.
    Fold(Vec<usize>),
    /// The heading of all the rows outside the hot loop.
    Rest(Vec<usize>),
}

pub(super) struct ShownLine {
    pub(super) kind: LineKind,
    /// The marked loops that it lies in, outer ones first.
    pub(super) loops: Vec<usize>,
}

pub(super) fn lines(timing: &StageTiming, shows_all: bool) -> Vec<ShownLine> {
    let all: Vec<_> = (0..timing.rows.len()).collect();
    if shows_all || all.len() <= MAX_UNFOLDED {
        return Layout::new(timing, |_| true).lines(&all, |_| true);
    }
    let mut costly: Vec<_> = (0..timing.loops.len()).collect();
    costly.retain(|&index| timing.loops[index].row.share >= MIN_LOOP_SHARE);
    costly.sort_by_key(|&index| Reverse(timing.loops[index].row.cycles));
    costly.truncate(MAX_FOLDED_LOOPS);
    let layout = Layout::new(timing, |index| costly.contains(&index));
    let Some(hot) = hot_loop(timing, &costly) else { return layout.folded(&all, MAX_LINES) };

    let (inside, outside): (Vec<_>, Vec<_>) = all.into_iter().partition(|&row| layout.loops_of(row).contains(&hot));
    let rest_lines = ((timing.share(&outside) * MAX_LINES as f64) as usize).max(MIN_SECTION_LINES);
    let mut lines = layout.folded(&inside, MAX_LINES.saturating_sub(rest_lines).max(MIN_SECTION_LINES));
    if !outside.is_empty() {
        let rest = layout.folded(&outside, MAX_LINES.saturating_sub(lines.len() + 1));
        lines.push(ShownLine { kind: LineKind::Rest(outside), loops: Vec::new() });
        lines.extend(rest);
    }
    lines
}

/// `costly` has the costliest loop first.
fn hot_loop(timing: &StageTiming, costly: &[usize]) -> Option<usize> {
    let share = |index: usize| timing.loops[index].row.share;
    let mut hot = *costly.first().filter(|&&index| share(index) >= MIN_HOT_LOOP_SHARE)?;
    for &inner in costly {
        let is_marked = timing.loops[inner].row.depth < MAX_MARKED_DEPTH;
        if is_marked && timing.loops[inner].parent == Some(hot) && share(inner) >= MIN_INNER_PART * share(hot) {
            hot = inner;
        }
    }
    Some(hot)
}

struct Layout<'a> {
    timing: &'a StageTiming,
    /// For each loop, the marked ones among itself and those around it, outer ones first.
    marked: Vec<Vec<usize>>,
}

impl<'a> Layout<'a> {
    fn new(timing: &'a StageTiming, is_marked: impl Fn(usize) -> bool) -> Self {
        let mut marked: Vec<Vec<usize>> = Vec::new();
        for (index, nested) in timing.loops.iter().enumerate() {
            let mut chain = nested.parent.map(|parent| marked[parent].clone()).unwrap_or_default();
            if nested.row.depth < MAX_MARKED_DEPTH && is_marked(index) {
                chain.push(index);
            }
            marked.push(chain);
        }
        Self { timing, marked }
    }

    fn loops_of(&self, row: usize) -> &[usize] {
        self.timing.innermost[row].map_or(&[], |innermost| &self.marked[innermost])
    }

    /// The costliest of `rows`, each wait with what it awaited, as far as they fit in `max_lines`.
    fn folded(&self, rows: &[usize], max_lines: usize) -> Vec<ShownLine> {
        if rows.len() <= max_lines {
            let whole = self.lines(rows, |_| true);
            if whole.len() <= max_lines {
                return whole;
            }
        }
        let mut ranked = rows.to_vec();
        ranked.retain(|&row| self.timing.share(&[row]) >= MIN_INSTRUCTION_SHARE);
        ranked.sort_by_key(|&row| Reverse(charged_cycles(&self.timing.rows[row])));
        let mut shown = Vec::new();
        let mut lines = self.lines(rows, |_| false);
        for row in ranked.into_iter().take(max_lines) {
            let is_costliest = shown.is_empty();
            shown.push(row);
            shown.extend(self.timing.awaited[row]);
            let more = self.lines(rows, |row| shown.contains(&row));
            if more.len() > max_lines && !is_costliest {
                break;
            }
            lines = more;
        }
        lines
    }

    fn lines(&self, rows: &[usize], is_shown: impl Fn(usize) -> bool) -> Vec<ShownLine> {
        let all = &self.timing.rows;
        let folds_with = |&a: &usize, &b: &usize| !is_shown(a) && !is_shown(b) && self.loops_of(a) == self.loops_of(b);
        let mut lines = Vec::new();
        let mut begun_loops = HashSet::new();
        let mut function = &None;
        let mut source_line = None;
        for stretch in rows.chunk_by(folds_with) {
            let loops = self.loops_of(stretch[0]);
            for (level, &index) in loops.iter().enumerate() {
                if begun_loops.insert(index) {
                    lines.push(ShownLine { kind: LineKind::Loop(index), loops: loops[..=level].to_vec() });
                }
            }
            let mut push = |kind| lines.push(ShownLine { kind, loops: loops.to_vec() });
            let &[index] = stretch else {
                push(LineKind::Fold(stretch.to_vec()));
                continue;
            };
            let row = &all[index];
            if row.function != *function {
                function = &row.function;
                push(LineKind::Function(index));
            }
            if row.line.is_some() && source_line != Some((&row.file, row.line)) {
                source_line = Some((&row.file, row.line));
                push(LineKind::Source(index));
            }
            push(LineKind::Instruction(index));
        }
        lines
    }
}
