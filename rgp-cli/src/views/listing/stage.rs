//! All that the tables say of one stage of an event, or of one shader.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_analyze::tables::{Instruction, Kernel, LineTime, Loop, Stage, StateTime};
use rgp_analyze::{Capture, Error, Query, Row, units};

/// Whose instructions a listing holds. The event is `None` when the rows are by shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StageKey {
    pub(super) event: Option<u32>,
    pub(super) stage: Stage,
    pub(super) shader: u32,
}

impl StageKey {
    pub(super) fn of(row: &Instruction) -> Self {
        Self { event: row.event, stage: row.stage, shader: row.shader }
    }
}

/// A loop, with the index of the one around it.
pub(super) struct NestedLoop {
    pub(super) row: Loop,
    pub(super) parent: Option<usize>,
}

pub(super) struct StageTiming {
    pub(super) key: StageKey,
    /// Never empty. A row without a source line has that of the row before, as in the table `lines`.
    pub(super) rows: Vec<Instruction>,
    /// `None` if no wave was followed from start to end. There are then no states or loops either.
    pub(super) kernel: Option<Kernel>,
    pub(super) states: Vec<StateTime>,
    /// Outer ones first.
    pub(super) loops: Vec<NestedLoop>,
    /// For each row, the innermost of `loops` that it lies in.
    pub(super) innermost: Vec<Option<usize>>,
    /// For each row that is a wait, the row that it awaited.
    pub(super) awaited: Vec<Option<usize>>,
    sources: HashMap<(Arc<str>, u32), Arc<str>>,
    total_cycles: u64,
}

/// The time that is charged to an instruction. Without a whole wave, its intervals have to do.
pub(super) fn charged_cycles(row: &Instruction) -> u64 {
    row.attributed_cycles.unwrap_or(row.interval_cycles)
}

/// A mean count, with decimals only where they matter.
pub(super) fn mean(total: u64, count: u64) -> String {
    match total as f64 / count.max(1) as f64 {
        mean if mean >= 100.0 || mean.fract() == 0.0 => units::count(mean.round() as u64),
        mean if mean >= 1.0 => format!("{mean:.1}"),
        mean => format!("{mean:.2}"),
    }
}

impl StageTiming {
    /// `rows` are all of one key, and `query` is what gave them.
    pub(super) fn read(capture: &Capture, query: &Query, mut rows: Vec<Instruction>) -> Result<Self, Error> {
        let key = StageKey::of(&rows[0]);
        let query = key.event.map_or_else(|| query.clone(), |event| Query::default().event(event));
        let is_own = |stage, shader| stage == key.stage && shader == key.shader;
        let kernel = rows_where(capture, &query, |row: &Kernel| is_own(row.stage, row.shader))?.pop();
        let states = rows_where(capture, &query, |row: &StateTime| is_own(row.stage, row.shader))?;
        let mut loops = rows_where(capture, &query, |row: &Loop| is_own(row.stage, row.shader))?;
        let lines = rows_where(capture, &query, |row: &LineTime| is_own(row.stage, row.shader))?;

        inherit_source_lines(&mut rows);
        loops.sort_by_key(|row| row.depth);
        let headers = LoopHeaders::new(&loops);
        let innermost = rows.iter().map(|row| headers.find(row.loop_header?, &row.function)).collect();
        let nested = |(index, row): (usize, &Loop)| NestedLoop {
            parent: row.parent.and_then(|header| headers.find(header, &row.function)).filter(|&parent| parent < index),
            row: row.clone(),
        };
        Ok(Self {
            key,
            kernel,
            states,
            loops: loops.iter().enumerate().map(nested).collect(),
            innermost,
            awaited: find_awaited(&rows),
            sources: lines.into_iter().filter_map(|row| Some(((row.file, row.line), row.source?))).collect(),
            total_cycles: rows.iter().map(charged_cycles).fold(0, u64::saturating_add),
            rows,
        })
    }

    /// The part of the waves' time that these rows take.
    pub(super) fn share(&self, rows: &[usize]) -> f64 {
        let cycles: f64 = rows.iter().map(|&index| charged_cycles(&self.rows[index]) as f64).sum();
        cycles / self.total_cycles.max(1) as f64
    }

    pub(super) fn total_cycles(&self) -> u64 {
        self.total_cycles
    }

    /// The text of a row's source line, if the profiler saved its file.
    pub(super) fn source(&self, row: &Instruction) -> Option<&str> {
        self.sources.get(&(row.file.clone()?, row.line?)).map(|text| text.trim_start())
    }
}

fn rows_where<R: Row>(capture: &Capture, query: &Query, keep: impl Fn(&R) -> bool) -> Result<Vec<R>, Error> {
    Ok(capture.table(R::TABLE, query)?.rows::<R>()?.iter().filter(keep).collect())
}

fn inherit_source_lines(rows: &mut [Instruction]) {
    for index in 1..rows.len() {
        if rows[index].line.is_none() && rows[index].function == rows[index - 1].function {
            rows[index].file = rows[index - 1].file.clone();
            rows[index].line = rows[index - 1].line;
        }
    }
}

fn find_awaited(rows: &[Instruction]) -> Vec<Option<usize>> {
    let by_place: HashMap<_, _> = (0..).zip(rows).map(|(index, row)| ((&row.function, row.offset), index)).collect();
    rows.iter().map(|row| by_place.get(&(&row.awaited_function, row.awaited?)).copied()).collect()
}

/// Finds loops by their headers' offsets.
struct LoopHeaders<'a> {
    loops: &'a [Loop],
    by_offset: HashMap<u32, Vec<usize>>,
}

impl<'a> LoopHeaders<'a> {
    fn new(loops: &'a [Loop]) -> Self {
        let mut by_offset = HashMap::<u32, Vec<usize>>::new();
        for (index, row) in loops.iter().enumerate() {
            by_offset.entry(row.header).or_default().push(index);
        }
        Self { loops, by_offset }
    }

    /// The loop of `function` with this header, or else that of a caller.
    fn find(&self, header: u32, function: &Option<Arc<str>>) -> Option<usize> {
        let candidates = self.by_offset.get(&header)?;
        candidates.iter().find(|&&index| self.loops[index].function == *function).or(candidates.first()).copied()
    }
}
