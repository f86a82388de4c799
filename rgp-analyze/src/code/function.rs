//! Machine code, decoded once into the rows that a walk steps through.

use std::sync::OnceLock;

use rgp_format::Gfx;
use rgp_format::code::{Code, Location, Shader};
use rgp_format::isa::{Emits, Encoding, Flow, Increment, Instruction, Isa, Op, Wait};

use super::token_kinds::TokenKinds;

/// An instruction of the capture. Functions are numbered with the shaders first, and then those that shaders call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InstructionId {
    pub(crate) function: u32,
    pub(crate) row: u32,
}

impl InstructionId {
    pub(crate) fn after(self, rows: u32) -> Self {
        Self { row: self.row + rows, ..self }
    }
}

/// An instruction that leaves a token, or ends the wave.
pub(crate) struct Row {
    pub(crate) offset: u32,
    pub(crate) instruction: Instruction,
    /// The tokens that can be its own.
    pub(crate) accepts: TokenKinds,
    /// The row that it branches to.
    pub(crate) target: Option<u32>,
}

/// What an instruction does to the counters of unfinished work.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Raise(Increment),
    Wait(Wait),
}

/// The rows of one function.
pub(crate) struct Function {
    pub(crate) rows: Vec<Row>,
    /// For each row, the tokens after which the wave simply goes on to the next.
    pub(crate) passes: Vec<TokenKinds>,
    /// By row.
    pub(crate) effects: Vec<(u32, Effect)>,
    pub(crate) has_jumps: bool,
    /// Where each instruction begins, and the row that a wave arriving there meets first.
    entries: Vec<(u32, u32)>,
}

impl Function {
    fn new(isa: Isa, code: &[u8]) -> Self {
        let mut ops = Op::table(isa.gfx()).map(|op| (TokenKinds::of(op), op)).to_vec();
        // One op stands for all of its kind.
        ops.sort_by_key(|&(kind, _)| kind);
        ops.dedup_by_key(|&mut (kind, _)| kind);
        let (mut rows, mut entries, mut offset) = (Vec::new(), Vec::new(), 0);
        while let Some(instruction) = isa.decode(code, offset) {
            entries.push((offset, rows.len() as u32));
            if instruction.emits != Emits::Nothing || instruction.flow == Flow::End {
                let fitting = ops.iter().filter(|(_, op)| instruction.fits(*op));
                let accepts = fitting.fold(TokenKinds::IMMEDIATE, |kinds, &(kind, _)| kinds | kind);
                rows.push(Row { offset, instruction, accepts, target: None });
            }
            let Some(next) = offset.checked_add(instruction.length) else { break };
            offset = next;
        }
        let effects = rows.iter().zip(0..).flat_map(|(Row { instruction, .. }, row)| {
            let effects = instruction.waits().map(Effect::Wait).chain(instruction.increments().map(Effect::Raise));
            effects.map(move |effect| (row, effect))
        });
        let mut routine = Self {
            passes: rows.iter().map(Row::passes).collect(),
            effects: effects.collect(),
            has_jumps: rows.iter().any(|row| row.accepts.meets(TokenKinds::JUMP)),
            rows,
            entries,
        };
        for index in 0..routine.rows.len() {
            routine.rows[index].target = routine.rows[index].target_offset().and_then(|offset| routine.row_at(offset));
        }
        routine
    }

    /// `None` unless an instruction begins at `offset`.
    fn row_at(&self, offset: u32) -> Option<u32> {
        self.entries.binary_search_by_key(&offset, |entry| entry.0).ok().map(|index| self.entries[index].1)
    }
}

impl Row {
    pub(crate) fn target_offset(&self) -> Option<u32> {
        match self.instruction.flow {
            Flow::Branch { target } | Flow::Conditional { target } | Flow::Call { target } => target.try_into().ok(),
            _ => None,
        }
    }

    /// gfx950's `v_mfma_scale_*`, which is two operations under one token.
    pub(crate) fn is_scaled_matrix(&self) -> bool {
        self.instruction.encoding == Encoding::Vop3px
    }

    fn passes(&self) -> TokenKinds {
        if self.is_scaled_matrix() {
            return TokenKinds::NONE;
        }
        match (self.instruction.emits, self.instruction.flow) {
            (Emits::Barrier | Emits::BarrierWait, _) | (_, Flow::End | Flow::Untraced) => TokenKinds::NONE,
            _ => self
                .accepts
                .without(TokenKinds::TAKEN | TokenKinds::JUMP | TokenKinds::TRAP_RETURN | TokenKinds::BARRIER),
        }
    }
}

/// The functions of a capture, each decoded when a wave first runs it.
#[derive(Clone, Copy)]
pub(crate) struct Functions<'a> {
    pub(crate) code: &'a Code,
    pub(crate) gfx: Gfx,
    pub(crate) decoded: &'a [OnceLock<Function>],
}

impl<'a> Functions<'a> {
    pub(crate) fn function(self, function: u32) -> &'a Shader {
        let (shaders, index) = (&self.code.shaders, function as usize);
        shaders.get(index).unwrap_or_else(|| &self.code.functions[index - shaders.len()])
    }

    pub(crate) fn isa(self, function: u32) -> Isa {
        Isa::new(self.gfx, self.code.objects[self.function(function).object].target)
    }

    pub(crate) fn get(self, function: u32) -> &'a Function {
        self.decoded[function as usize].get_or_init(|| Function::new(self.isa(function), &self.function(function).code))
    }

    pub(crate) fn row(self, spot: InstructionId) -> &'a Row {
        &self.get(spot.function).rows[spot.row as usize]
    }

    pub(crate) fn entry(self, location: Location) -> Option<InstructionId> {
        let function = location.shader as u32;
        Some(InstructionId { function, row: self.get(function).row_at(location.offset)? })
    }

    /// The instruction at an address, among the code that was loaded at `load_time`.
    pub(crate) fn find(self, address: u64, load_time: Option<u64>) -> Option<InstructionId> {
        let called = || {
            let mut location = self.code.find_function(address, load_time)?;
            location.shader += self.code.shaders.len();
            Some(location)
        };
        self.entry(self.code.find(address, load_time).or_else(called)?)
    }
}
