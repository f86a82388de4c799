//! Machine code, decoded once into the rows that a walk steps through.

use std::sync::OnceLock;

use rgp_format::Gfx;
use rgp_format::code::{Code, Location, Shader};
use rgp_format::isa::{Emits, Flow, Increment, Instruction, Isa, Op, Wait};

use super::beat::Kinds;

/// An instruction of the capture. Functions are numbered with the shaders first, and then those that shaders call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Spot {
    pub(super) function: u32,
    pub(super) row: u32,
}

impl Spot {
    pub(super) fn after(self, rows: u32) -> Self {
        Self { row: self.row + rows, ..self }
    }
}

/// An instruction that leaves a token, or ends the wave.
pub(super) struct Row {
    pub(super) offset: u32,
    pub(super) instruction: Instruction,
    /// The tokens that can be its own.
    pub(super) accepts: Kinds,
    /// The row that it branches to.
    pub(super) target: Option<u32>,
}

/// What an instruction does to the counters of unfinished work.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    Raise(Increment),
    Wait(Wait),
}

/// The rows of one function.
pub(super) struct Routine {
    pub(super) rows: Vec<Row>,
    /// For each row, the tokens after which the wave simply goes on to the next.
    pub(super) passes: Vec<Kinds>,
    /// By row.
    pub(super) effects: Vec<(u32, Effect)>,
    pub(super) has_jumps: bool,
    /// Where each instruction begins, and the row that a wave arriving there meets first.
    entries: Vec<(u32, u32)>,
}

impl Routine {
    fn new(isa: Isa, code: &[u8]) -> Self {
        let mut ops = Op::table(isa.gfx()).map(|op| (Kinds::of(op), op)).to_vec();
        // One op stands for all of its kind.
        ops.sort_by_key(|&(kind, _)| kind);
        ops.dedup_by_key(|&mut (kind, _)| kind);
        let (mut rows, mut entries, mut offset) = (Vec::new(), Vec::new(), 0);
        while let Some(instruction) = isa.decode(code, offset) {
            entries.push((offset, rows.len() as u32));
            if instruction.emits != Emits::Nothing || instruction.flow == Flow::End {
                let fitting = ops.iter().filter(|(_, op)| instruction.fits(*op));
                let accepts = fitting.fold(Kinds::IMMEDIATE, |kinds, &(kind, _)| kinds | kind);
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
            has_jumps: rows.iter().any(|row| row.accepts.meets(Kinds::JUMP)),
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
    pub(super) fn target_offset(&self) -> Option<u32> {
        match self.instruction.flow {
            Flow::Branch { target } | Flow::Conditional { target } | Flow::Call { target } => target.try_into().ok(),
            _ => None,
        }
    }

    fn passes(&self) -> Kinds {
        match (self.instruction.emits, self.instruction.flow) {
            (Emits::Barrier | Emits::BarrierWait, _) | (_, Flow::End | Flow::Untraced) => Kinds::NONE,
            _ => self.accepts.without(Kinds::TAKEN | Kinds::JUMP | Kinds::TRAP_RETURN | Kinds::BARRIER),
        }
    }
}

/// The functions of a capture, each decoded when a wave first runs it.
#[derive(Clone, Copy)]
pub(super) struct Routines<'a> {
    pub(super) code: &'a Code,
    pub(super) gfx: Gfx,
    pub(super) decoded: &'a [OnceLock<Routine>],
}

impl<'a> Routines<'a> {
    pub(super) fn function(self, function: u32) -> &'a Shader {
        let (shaders, index) = (&self.code.shaders, function as usize);
        shaders.get(index).unwrap_or_else(|| &self.code.functions[index - shaders.len()])
    }

    pub(super) fn isa(self, function: u32) -> Isa {
        Isa::new(self.gfx, self.code.objects[self.function(function).object].target)
    }

    pub(super) fn get(self, function: u32) -> &'a Routine {
        self.decoded[function as usize].get_or_init(|| Routine::new(self.isa(function), &self.function(function).code))
    }

    pub(super) fn row(self, spot: Spot) -> &'a Row {
        &self.get(spot.function).rows[spot.row as usize]
    }

    pub(super) fn entry(self, location: Location) -> Option<Spot> {
        let function = location.shader as u32;
        Some(Spot { function, row: self.get(function).row_at(location.offset)? })
    }

    /// The instruction at an address, among the code that was loaded at `load_time`.
    pub(super) fn find(self, address: u64, load_time: Option<u64>) -> Option<Spot> {
        let called = || {
            let mut location = self.code.find_function(address, load_time)?;
            location.shader += self.code.shaders.len();
            Some(location)
        };
        self.entry(self.code.find(address, load_time).or_else(called)?)
    }
}
