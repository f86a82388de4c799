//! The text and source line of each executed instruction.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rgp_format::isa::{Disassembler, Isa, Llvm, LlvmError};

use super::function::{Functions, InstructionId};
use crate::parallel::lock;

/// What one run of LLVM can disassemble: an instruction set and a wave size.
type Dialect = (Isa, u8);

/// What LLVM has said so far, by dialect and machine code.
pub(crate) type Texts = HashMap<Dialect, HashMap<Box<[u8]>, Option<Arc<str>>>>;

#[derive(Clone)]
pub(crate) struct Label {
    pub(crate) text: Arc<str>,
    pub(crate) function: Arc<str>,
    pub(crate) source: Option<(Arc<str>, u32)>,
}

/// Gathers the instructions that need a label.
pub(crate) struct Labeller<'a> {
    functions: Functions<'a>,
    cache: &'a Mutex<Texts>,
    llvm: Result<Option<Llvm>, LlvmError>,
    started: HashMap<Dialect, Disassembler>,
    /// By function and wave size, then by row.
    wanted: HashMap<(u32, u8), Vec<bool>>,
}

pub(crate) struct Labels {
    by_function: HashMap<(u32, u8), Vec<Option<Label>>>,
    pub(crate) failure: Option<LlvmError>,
}

fn dialect(functions: Functions, function: u32, wave_size: u8) -> Dialect {
    (functions.isa(function).superset(), wave_size)
}

fn bytes(functions: Functions<'_>, spot: InstructionId) -> &[u8] {
    let row = functions.row(spot);
    &functions.function(spot.function).code[row.offset as usize..][..row.instruction.length as usize]
}

impl<'a> Labeller<'a> {
    pub(crate) fn new(functions: Functions<'a>, cache: &'a Mutex<Texts>) -> Self {
        Self { functions, cache, llvm: Llvm::find(), started: HashMap::new(), wanted: HashMap::new() }
    }

    /// Lets LLVM load for a shader while its waves are walked.
    pub(crate) fn prepare(&mut self, shader: u32, wave_size: u8) {
        self.start(dialect(self.functions, shader, wave_size));
    }

    fn start(&mut self, dialect: Dialect) {
        if let (Ok(Some(llvm)), false) = (&self.llvm, self.started.contains_key(&dialect)) {
            match llvm.start(dialect.0, dialect.1.into()) {
                Ok(started) => _ = self.started.insert(dialect, started),
                Err(error) => self.llvm = Err(error),
            }
        }
    }

    pub(crate) fn want(&mut self, function: u32, wave_size: u8, rows: impl Iterator<Item = u32>) {
        let none = || vec![false; self.functions.get(function).rows.len()];
        let wanted = self.wanted.entry((function, wave_size)).or_insert_with(none);
        rows.for_each(|row| wanted[row as usize] = true);
    }

    pub(crate) fn finish(mut self) -> Labels {
        let (functions, cache) = (self.functions, self.cache);
        let mut texts = std::mem::take(&mut *lock(cache));
        self.disassemble(&mut texts);
        let (mut line_tables, mut files) = (HashMap::new(), HashMap::<String, Arc<str>>::new());
        let mut by_function = HashMap::new();
        for (&(function, wave_size), wanted) in &self.wanted {
            let (shader, texts) = (functions.function(function), texts.get(&dialect(functions, function, wave_size)));
            let name = Arc::<str>::from(shader.name());
            let lines = line_tables
                .entry(shader.object)
                .or_insert_with(|| functions.code.objects[shader.object].source_lines());
            let mut label = |spot| {
                let (row, text) =
                    (functions.row(spot), texts.and_then(|texts| texts.get(bytes(functions, spot))?.clone()));
                let source = lines.at(shader, row.offset).map(|place| {
                    (files.entry(place.file.into()).or_insert_with(|| place.file.into()).clone(), place.line)
                });
                Label {
                    text: text.unwrap_or_else(|| row.instruction.to_string().into()),
                    function: name.clone(),
                    source,
                }
            };
            let labels =
                (0..).zip(wanted).map(|(row, is_wanted)| is_wanted.then(|| label(InstructionId { function, row })));
            by_function.insert((function, wave_size), labels.collect());
        }
        *lock(cache) = texts;
        Labels { failure: self.llvm.err().filter(|_| !by_function.is_empty()), by_function }
    }

    /// Only executed instructions go to LLVM, which crashes on some other bytes.
    fn disassemble(&mut self, texts: &mut Texts) {
        let (functions, mut unknown) = (self.functions, HashMap::<_, Vec<_>>::new());
        for (&(function, wave_size), wanted) in &self.wanted {
            let dialect = dialect(functions, function, wave_size);
            let known = texts.entry(dialect).or_default();
            let rows = (0..).zip(wanted).filter(|(_, is_wanted)| **is_wanted);
            let code = rows.map(|(row, _)| bytes(functions, InstructionId { function, row }));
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
    pub(crate) fn of(&self, function: u32, wave_size: u8) -> &[Option<Label>] {
        self.by_function.get(&(function, wave_size)).map_or(&[], Vec::as_slice)
    }
}
