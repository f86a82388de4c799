//! The text and source line of each executed instruction.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rgp_format::isa::{Disassembler, Isa, Llvm, LlvmError};

use super::function::{Functions, InstructionId};
use super::source_lines::{SourceLocator, SourcePlace};
use crate::parallel::lock;

/// What one run of LLVM can disassemble: an instruction set and a wave size.
type Dialect = (Isa, u8);

/// What LLVM has said so far, by dialect and machine code.
pub(crate) type Texts = HashMap<Dialect, HashMap<Box<[u8]>, Option<Arc<str>>>>;

#[derive(Clone)]
pub(crate) struct InstructionLabel {
    pub(crate) text: Arc<str>,
    pub(crate) function: Arc<str>,
    pub(crate) source: Option<SourcePlace>,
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
    by_function: HashMap<(u32, u8), Vec<Option<InstructionLabel>>>,
    pub(crate) failure: Option<LlvmError>,
}

fn dialect(functions: Functions, function: u32, wave_size: u8) -> Dialect {
    (functions.isa(function).superset(), wave_size)
}

impl<'a> Labeller<'a> {
    pub(crate) fn new(functions: Functions<'a>, cache: &'a Mutex<Texts>) -> Self {
        Self { functions, cache, llvm: Llvm::find(), started: HashMap::new(), wanted: HashMap::new() }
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
        let mut locator = SourceLocator::new(functions);
        let mut by_function = HashMap::new();
        for (&(function, wave_size), wanted) in &self.wanted {
            let texts = texts.get(&dialect(functions, function, wave_size));
            let name = Arc::<str>::from(functions.shader(function).name());
            let mut label = |id| {
                let text = texts.and_then(|texts| texts.get(functions.machine_code(id))?.clone());
                InstructionLabel {
                    text: text.unwrap_or_else(|| functions.row(id).instruction.to_string().into()),
                    function: name.clone(),
                    source: locator.place(id),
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
            let code = rows.map(|(row, _)| functions.machine_code(InstructionId { function, row }));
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
    pub(crate) fn of(&self, function: u32, wave_size: u8) -> &[Option<InstructionLabel>] {
        self.by_function.get(&(function, wave_size)).map_or(&[], Vec::as_slice)
    }
}
