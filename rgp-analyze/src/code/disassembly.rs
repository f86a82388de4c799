//! The text and source line of each executed instruction.

use std::collections::HashMap;
use std::sync::Arc;

use super::function::{Functions, InstructionId};
use super::source_lines::{SourceLocator, SourcePlace};

#[derive(Clone)]
pub(crate) struct InstructionLabel {
    pub(crate) text: Arc<str>,
    pub(crate) function: Arc<str>,
    pub(crate) source: Option<SourcePlace>,
}

/// Makes a label for each instruction that needs one, once.
pub(crate) struct Labeller<'a> {
    functions: Functions<'a>,
    locator: SourceLocator<'a>,
    labels: Labels,
}

#[derive(Default)]
pub(crate) struct Labels {
    /// By function and wave size, then by row.
    by_function: HashMap<(u32, u8), Vec<Option<InstructionLabel>>>,
}

impl<'a> Labeller<'a> {
    pub(crate) fn new(functions: Functions<'a>) -> Self {
        Self { functions, locator: SourceLocator::new(functions), labels: Labels::default() }
    }

    pub(crate) fn want(&mut self, function: u32, wave_size: u8, rows: impl Iterator<Item = u32>) {
        let functions = self.functions;
        let none = || vec![None; functions.get(function).rows.len()];
        let labels = self.labels.by_function.entry((function, wave_size)).or_insert_with(none);
        let mut name = None;
        for row in rows {
            let id = InstructionId { function, row };
            labels[row as usize].get_or_insert_with(|| InstructionLabel {
                text: functions.operands(id, wave_size).text.clone(),
                function: name.get_or_insert_with(|| Arc::<str>::from(functions.shader(function).name())).clone(),
                source: self.locator.place(id),
            });
        }
    }

    pub(crate) fn finish(self) -> Labels {
        self.labels
    }
}

impl Labels {
    /// By row; `None` for those that were not asked for.
    pub(crate) fn of(&self, function: u32, wave_size: u8) -> &[Option<InstructionLabel>] {
        self.by_function.get(&(function, wave_size)).map_or(&[], Vec::as_slice)
    }
}
