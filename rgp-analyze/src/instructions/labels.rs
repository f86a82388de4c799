//! The text and source line of each executed instruction.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::isa::{Disassembler, Isa, Llvm, LlvmError};

use super::plan::Plan;
use super::reader::Source;
use super::routine::{Routines, Spot};
use crate::Table;
use crate::parallel::lock;

/// What one run of LLVM can disassemble: an instruction set and a wave size.
type Dialect = (Isa, u8);

/// What LLVM has said so far, by dialect and machine code.
pub(super) type Texts = HashMap<Dialect, HashMap<Box<[u8]>, Option<Arc<str>>>>;

#[derive(Clone)]
pub(super) struct Label {
    pub(super) text: Arc<str>,
    pub(super) function: Arc<str>,
    pub(super) source: Option<(Arc<str>, u32)>,
}

/// Gathers the instructions that need a label.
pub(super) struct Labeller<'a> {
    source: Source<'a>,
    llvm: Result<Option<Llvm>, LlvmError>,
    started: HashMap<Dialect, Disassembler>,
    /// By function and wave size, then by row.
    wanted: HashMap<(u32, u8), Vec<bool>>,
}

pub(super) struct Labels {
    by_function: HashMap<(u32, u8), Vec<Option<Label>>>,
    failure: Option<LlvmError>,
}

fn dialect(routines: Routines, function: u32, wave_size: u8) -> Dialect {
    (routines.isa(function).superset(), wave_size)
}

fn bytes(routines: Routines<'_>, spot: Spot) -> &[u8] {
    let row = routines.row(spot);
    &routines.function(spot.function).code[row.offset as usize..][..row.instruction.length as usize]
}

impl<'a> Labeller<'a> {
    pub(super) fn new(source: Source<'a>) -> Self {
        Self { source, llvm: Llvm::find(), started: HashMap::new(), wanted: HashMap::new() }
    }

    /// Lets LLVM load while the plan's waves are walked.
    pub(super) fn prepare(&mut self, plan: &Plan) {
        for sample in plan.samples.iter().filter(|sample| sample.starts > 0) {
            if let Some(entry) = sample.entry {
                self.start(dialect(self.source.routines, entry.shader as u32, sample.wave_size));
            }
        }
    }

    fn start(&mut self, dialect: Dialect) {
        if let (Ok(Some(llvm)), false) = (&self.llvm, self.started.contains_key(&dialect)) {
            match llvm.start(dialect.0, dialect.1.into()) {
                Ok(started) => _ = self.started.insert(dialect, started),
                Err(error) => self.llvm = Err(error),
            }
        }
    }

    pub(super) fn want(&mut self, function: u32, wave_size: u8, rows: impl Iterator<Item = u32>) {
        let none = || vec![false; self.source.routines.get(function).rows.len()];
        let wanted = self.wanted.entry((function, wave_size)).or_insert_with(none);
        rows.for_each(|row| wanted[row as usize] = true);
    }

    pub(super) fn finish(mut self) -> Labels {
        let (routines, cache) = (self.source.routines, &self.source.capture.instructions.texts);
        let mut texts = std::mem::take(&mut *lock(cache));
        self.disassemble(&mut texts);
        let (mut line_tables, mut files) = (HashMap::new(), HashMap::<String, Arc<str>>::new());
        let mut by_function = HashMap::new();
        for (&(function, wave_size), wanted) in &self.wanted {
            let (shader, texts) = (routines.function(function), texts.get(&dialect(routines, function, wave_size)));
            let name = Arc::<str>::from(shader.name());
            let lines =
                line_tables.entry(shader.object).or_insert_with(|| routines.code.objects[shader.object].source_lines());
            let mut label = |spot| {
                let (row, text) =
                    (routines.row(spot), texts.and_then(|texts| texts.get(bytes(routines, spot))?.clone()));
                let source = lines.at(shader, row.offset).map(|place| {
                    (files.entry(place.file.into()).or_insert_with(|| place.file.into()).clone(), place.line)
                });
                Label {
                    text: text.unwrap_or_else(|| row.instruction.to_string().into()),
                    function: name.clone(),
                    source,
                }
            };
            let labels = (0..).zip(wanted).map(|(row, is_wanted)| is_wanted.then(|| label(Spot { function, row })));
            by_function.insert((function, wave_size), labels.collect());
        }
        *lock(cache) = texts;
        Labels { failure: self.llvm.err().filter(|_| !by_function.is_empty()), by_function }
    }

    /// Only executed instructions go to LLVM, which crashes on some other bytes.
    fn disassemble(&mut self, texts: &mut Texts) {
        let (routines, mut unknown) = (self.source.routines, HashMap::<_, Vec<_>>::new());
        for (&(function, wave_size), wanted) in &self.wanted {
            let dialect = dialect(routines, function, wave_size);
            let known = texts.entry(dialect).or_default();
            let rows = (0..).zip(wanted).filter(|(_, is_wanted)| **is_wanted);
            let code = rows.map(|(row, _)| bytes(routines, Spot { function, row }));
            unknown.entry(dialect).or_default().extend(code.filter(|&code| !known.contains_key(code)));
        }
        unknown.retain(|_, code| !code.is_empty());
        unknown.keys().for_each(|&dialect| self.start(dialect));
        for (dialect, code) in unknown {
            match self.started.remove(&dialect).map(|started| started.disassemble(&code)) {
                Some(Ok(said)) => {
                    let said = code.into_iter().zip(said).map(|(code, text)| (code.into(), text.map(Arc::from)));
                    texts.entry(dialect).or_default().extend(said);
                }
                Some(Err(error)) => self.llvm = Err(error),
                None => {}
            }
        }
    }
}

impl Labels {
    /// By row; `None` for those that were not asked for.
    pub(super) fn of(&self, function: u32, wave_size: u8) -> &[Option<Label>] {
        self.by_function.get(&(function, wave_size)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn annotate(&self, table: Table) -> Table {
        match &self.failure {
            Some(failure) => table.with_note(format!("`text` lacks operands: {failure}")),
            None => table,
        }
    }
}
