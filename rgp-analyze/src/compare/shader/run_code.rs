//! The instructions of a run's shaders, from its captures or else from its store.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rgp_format::isa::Category;

use crate::capture::Capture;
use crate::columns::{Hash, Row, Table};
use crate::error::{Error, ErrorKind};
use crate::query::Query;
use crate::store::{Run, Snapshot};
use crate::tables::{CodeLine, EventStage, Instruction, file_name};

/// What an instruction cost one traced wave, on average.
#[derive(Clone, Copy, Debug)]
pub(super) struct WaveCost {
    pub(super) hits: f64,
    /// From its issue to the next.
    pub(super) interval_cycles: f64,
    /// The gap before it, its stall and its issue or wait.
    pub(super) spent_cycles: f64,
}

/// One instruction of one side.
pub(super) struct ListedInstruction {
    pub(super) offset: u32,
    pub(super) text: Arc<str>,
    pub(super) category: Option<Category>,
    pub(super) loop_header: Option<u32>,
    /// Such as `gemm.hip:42`.
    pub(super) source: Option<Arc<str>>,
    pub(super) cost: Option<WaveCost>,
}

pub(super) struct RunCode<'a> {
    run: &'a Run,
    snapshots: Vec<Snapshot>,
    /// For each code, the snapshot in which it ran the longest, and its number there.
    shaders: HashMap<Hash, (usize, u32)>,
    /// By snapshot.
    opened: HashMap<usize, Capture>,
}

impl<'a> RunCode<'a> {
    pub(super) fn new(run: &'a Run) -> Result<Self, Error> {
        let snapshots = run.load_only(&[EventStage::TABLE])?;
        let mut uses = Vec::new();
        for (index, snapshot) in snapshots.iter().enumerate() {
            let stages = snapshot.rows::<EventStage>()?.iter();
            uses.extend(stages.filter_map(|stage| Some((stage.duration_ns, stage.code_hash?, (index, stage.shader?)))));
        }
        uses.sort_unstable();
        let shaders = uses.into_iter().map(|(_, code_hash, place)| (code_hash, place)).collect();
        Ok(Self { run, snapshots, shaders, opened: HashMap::new() })
    }

    /// Whether this code's rows come from the store, which has those of only one of a build's runs.
    pub(super) fn is_from_store(&self, code_hash: Hash) -> bool {
        self.shaders.get(&code_hash).is_none_or(|&(index, _)| self.snapshots[index].path().is_none())
    }

    /// The instructions that the traced waves ran; none if no wave was traced.
    pub(super) fn executed(&mut self, code_hash: Hash) -> Result<Vec<ListedInstruction>, Error> {
        let Some((capture, shader)) = self.capture_with(code_hash)? else {
            let stored = self.run.stored_shader_rows(Instruction::TABLE, code_hash)?.map(Table::rows::<Instruction>);
            return Ok(stored.transpose()?.into_iter().flatten().map(executed_instruction).collect());
        };
        let rows = capture.table(Instruction::TABLE, &Query::default().set("by", "shader")?)?.rows::<Instruction>()?;
        Ok(rows.iter().filter(|row| row.shader == shader).map(executed_instruction).collect())
    }

    /// All its instructions, without costs.
    pub(super) fn listed(&mut self, code_hash: Hash) -> Result<Vec<ListedInstruction>, Error> {
        let table = match self.capture_with(code_hash)? {
            Some((capture, shader)) => Some(capture.table(CodeLine::TABLE, &Query::default().set("shader", shader)?)?),
            None => self.run.stored_shader_rows(CodeLine::TABLE, code_hash)?,
        };
        let Some(table) = table else {
            let message = if self.shaders.contains_key(&code_hash) {
                "its file is not at hand, and no store has its code; compare the files, or ingest them into a new store"
            } else {
                "this run, the median, did not run the shader; compare two captures that did"
            };
            return Err(Error::new(ErrorKind::NotFound, self.run.name(), message));
        };
        let lines: Vec<_> = table.rows::<CodeLine>()?.iter().filter(|line| &*line.text != "s_code_end").collect();
        let listed = |(line, loop_header): (&CodeLine, Option<u32>)| ListedInstruction {
            offset: line.offset,
            text: line.text.clone(),
            category: line.category,
            loop_header,
            source: source(line.file.as_deref(), line.line),
            cost: None,
        };
        Ok(lines.iter().zip(loop_headers(&lines)).map(listed).collect())
    }

    /// The capture that ran this code, and its shader there. `None` if the file is not at hand.
    fn capture_with(&mut self, code_hash: Hash) -> Result<Option<(&Capture, u32)>, Error> {
        let Some(&(index, shader)) = self.shaders.get(&code_hash) else { return Ok(None) };
        let capture = match self.opened.entry(index) {
            Entry::Occupied(opened) => opened.into_mut(),
            Entry::Vacant(place) => match self.snapshots[index].open()? {
                Some(capture) => place.insert(capture),
                None => return Ok(None),
            },
        };
        if capture.code_objects()?.shaders.get(shader as usize).is_none_or(|shader| shader.code_hash() != code_hash.0) {
            let message = "the file is not the capture that was compared; compare the files";
            return Err(capture.error(ErrorKind::Changed, message));
        }
        Ok(Some((capture, shader)))
    }
}

fn executed_instruction(row: Instruction) -> ListedInstruction {
    let per_wave = |sum: u64| sum as f64 / row.waves.max(1) as f64;
    let cost = WaveCost {
        hits: per_wave(row.hits),
        interval_cycles: per_wave(row.interval_cycles),
        spent_cycles: per_wave(row.idle_cycles + row.latency_cycles),
    };
    ListedInstruction {
        offset: row.offset,
        text: row.text,
        category: Some(row.category),
        loop_header: row.loop_header,
        source: source(row.file.as_deref(), row.line),
        cost: Some(cost),
    }
}

/// Without its folders, since two builds are often made in different ones.
fn source(file: Option<&str>, line: Option<u32>) -> Option<Arc<str>> {
    Some(format!("{}:{}", file_name(file?), line?).into())
}

/// For each line, the start of the innermost loop around it. With no wave to follow, a loop is taken to reach from the
/// target of a backward branch to the last such branch.
fn loop_headers(lines: &[CodeLine]) -> Vec<Option<u32>> {
    let backward =
        lines.iter().filter_map(|line| Some((line.target.filter(|&target| target <= line.offset)?, line.offset)));
    let ends: HashMap<u32, u32> = backward.collect();
    let mut open: Vec<u32> = Vec::new();
    let mut headers = Vec::new();
    for line in lines {
        while open.last().is_some_and(|header| ends[header] < line.offset) {
            open.pop();
        }
        if ends.contains_key(&line.offset) {
            open.push(line.offset);
        }
        headers.push(open.last().copied());
    }
    headers
}
