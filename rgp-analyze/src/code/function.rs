//! Machine code, decoded once into the rows that a walk steps through.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rgp_format::Gfx;
use rgp_format::code::pipes::{Pipe, StepClass, Workload};
use rgp_format::code::{Code, LoadTime, Location, ShaderCode, Target};
use rgp_format::isa::{Emits, Encoding, Flow, Isa, MachineInstruction, Op, Wait, WaitCounter};

use super::operands::RowOperands;
use super::remembered;
use super::token_kinds::TokenKinds;

/// Rows whose sums get their memory together, so that the cost follows the code that ran and not the size of the shader.
pub(crate) const PAGE: usize = 64;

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
pub(crate) struct CodeRow {
    pub(crate) offset: u32,
    pub(crate) instruction: MachineInstruction,
    /// The tokens that can be its own.
    pub(crate) accepts: TokenKinds,
    /// The row that it branches to.
    pub(crate) target: Option<u32>,
}

/// What the life of a wave needs to know of a row. It is small, since it is read for every step.
#[derive(Clone, Copy)]
pub(crate) struct StepFacts {
    pub(crate) class: StepClass,
    /// What a wait for it is on.
    pub(crate) awaited_on: Option<Pipe>,
    first_effect: u32,
    effects: u8,
}

/// What an instruction does to the counters of unfinished work.
#[derive(Clone, Copy)]
pub(crate) enum CounterEffect {
    Raise(WaitCounter),
    Wait(Wait),
}

/// The rows of a page that do more to a wave's life than take their time, with a bit for each.
#[derive(Clone, Copy, Default)]
pub(crate) struct PageRows {
    pub(crate) waits: u64,
    /// Instructions of a pipe that have effects on the counters.
    pub(crate) counted: u64,
    /// Barriers, the rows after them, and ends.
    pub(crate) special: u64,
}

/// All that a [`Function`] is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct FunctionSource {
    /// The capture's generation and chip, which set the costs.
    pub(super) gfx: Gfx,
    pub(super) chip: Option<Target>,
    pub(super) isa: Isa,
    pub(super) code: Bytes,
}

/// The rows of one function.
pub(crate) struct Function {
    source: FunctionSource,
    pub(crate) rows: Vec<CodeRow>,
    /// For each row, the tokens after which the wave simply goes on to the next.
    pub(crate) passes: Vec<TokenKinds>,
    /// For each row.
    pub(crate) facts: Vec<StepFacts>,
    /// For each page.
    pub(crate) pages: Vec<PageRows>,
    pub(crate) has_jumps: bool,
    /// With their rows, in order.
    effects: Vec<(u32, CounterEffect)>,
    /// Where each instruction begins, and the row that a wave arriving there meets first.
    entries: Vec<(u32, u32)>,
    /// For each row, in wave32 and in wave64.
    workloads: [OnceLock<Vec<Workload>>; 2],
    /// Likewise, each decoded when it is first asked for.
    operands: [OnceLock<Vec<OnceLock<RowOperands>>>; 2],
}

impl Function {
    pub(super) fn new(source: FunctionSource) -> Self {
        let FunctionSource { isa, code, .. } = source.clone();
        let mut ops = Op::table(isa.gfx()).map(|op| (TokenKinds::of(op), op)).to_vec();
        // One op stands for all of its kind.
        ops.sort_by_key(|&(kind, _)| kind);
        ops.dedup_by_key(|&mut (kind, _)| kind);
        let mut function = Self {
            source,
            rows: Vec::new(),
            passes: Vec::new(),
            facts: Vec::new(),
            pages: Vec::new(),
            has_jumps: false,
            effects: Vec::new(),
            entries: Vec::new(),
            workloads: Default::default(),
            operands: Default::default(),
        };
        for (offset, instruction) in isa.instructions(&code) {
            function.entries.push((offset, function.rows.len() as u32));
            if instruction.emits != Emits::Nothing || instruction.flow == Flow::End {
                let fitting = ops.iter().filter(|(_, op)| instruction.fits(*op));
                let accepts = fitting.fold(TokenKinds::IMMEDIATE, |kinds, &(kind, _)| kinds | kind);
                function.add(CodeRow { offset, instruction, accepts, target: None });
            }
        }
        for index in 0..function.rows.len() {
            let target = function.rows[index].target_offset();
            function.rows[index].target = target.and_then(|offset| function.row_at(offset));
        }
        function
    }

    fn add(&mut self, row: CodeRow) {
        let index = self.rows.len() as u32;
        let first_effect = self.effects.len();
        self.effects.extend(row.instruction.waits().map(|wait| (index, CounterEffect::Wait(wait))));
        self.effects.extend(row.instruction.increments().map(|raised| (index, CounterEffect::Raise(raised.counter))));
        let class = StepClass::of(&row.instruction);
        let follows_barrier = self.facts.last().is_some_and(|before| before.class == StepClass::Barrier);
        let has_effects = self.effects.len() > first_effect;
        self.pages.resize(index as usize / PAGE + 1, PageRows::default());
        let page = &mut self.pages[index as usize / PAGE];
        let bit_if = |is_set: bool| u64::from(is_set) << (index as usize % PAGE);
        page.waits |= bit_if(class == StepClass::Wait);
        page.counted |= bit_if(has_effects && matches!(class, StepClass::Pipe(_)));
        page.special |= bit_if(follows_barrier || matches!(class, StepClass::Barrier | StepClass::End));
        self.facts.push(StepFacts {
            class,
            awaited_on: Pipe::awaited_on(&row.instruction),
            first_effect: first_effect as u32,
            effects: (self.effects.len() - first_effect) as u8,
        });
        self.passes.push(row.passes());
        self.has_jumps |= row.accepts.meets(TokenKinds::JUMP);
        self.rows.push(row);
    }

    fn machine_code(&self, row: &CodeRow) -> &[u8] {
        &self.source.code[row.offset as usize..][..row.instruction.length as usize]
    }

    /// `None` unless an instruction begins at `offset`.
    fn row_at(&self, offset: u32) -> Option<u32> {
        self.entries.binary_search_by_key(&offset, |entry| entry.0).ok().map(|index| self.entries[index].1)
    }

    /// The effects of one row, each with that row.
    #[inline(always)]
    pub(crate) fn effects_of(&self, facts: StepFacts) -> &[(u32, CounterEffect)] {
        &self.effects[facts.first_effect as usize..][..facts.effects.into()]
    }

    /// The effects of several rows, each with its row.
    pub(crate) fn effects_in(&self, rows: Range<u32>) -> &[(u32, CounterEffect)] {
        let first_of =
            |row: u32| self.facts.get(row as usize).map_or(self.effects.len(), |facts| facts.first_effect as usize);
        &self.effects[first_of(rows.start)..first_of(rows.end)]
    }
}

impl StepFacts {
    #[inline(always)]
    pub(crate) fn has_effects(self) -> bool {
        self.effects > 0
    }
}

impl CodeRow {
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
        let is_barrier = matches!(self.instruction.emits, Emits::Barrier | Emits::BarrierWait);
        if is_barrier || self.is_scaled_matrix() || matches!(self.instruction.flow, Flow::End | Flow::Untraced) {
            return TokenKinds::NONE;
        }
        self.accepts.without(TokenKinds::TAKEN | TokenKinds::JUMP | TokenKinds::TRAP_RETURN | TokenKinds::BARRIER)
    }
}

/// The functions of a capture, each decoded when a wave first runs it.
#[derive(Clone, Copy)]
pub(crate) struct Functions<'a> {
    pub(crate) code: &'a Code,
    pub(crate) gfx: Gfx,
    pub(crate) decoded: &'a [OnceLock<Arc<Function>>],
}

impl<'a> Functions<'a> {
    /// A function as its code object describes it.
    pub(crate) fn shader(self, function: u32) -> &'a ShaderCode {
        let index = function as usize;
        self.code.shaders.get(index).unwrap_or_else(|| &self.code.functions[index - self.code.shaders.len()])
    }

    fn target(self, function: u32) -> Option<Target> {
        self.code.objects[self.shader(function).object].target
    }

    pub(crate) fn isa(self, function: u32) -> Isa {
        Isa::new(self.gfx, self.target(function))
    }

    pub(crate) fn get(self, function: u32) -> &'a Function {
        self.decoded[function as usize].get_or_init(|| {
            remembered::function(FunctionSource {
                gfx: self.gfx,
                chip: self.code.chip().or(self.target(function)),
                isa: self.isa(function),
                code: self.shader(function).code.clone(),
            })
        })
    }

    pub(crate) fn row(self, id: InstructionId) -> &'a CodeRow {
        &self.get(id.function).rows[id.row as usize]
    }

    pub(crate) fn class(self, id: InstructionId) -> StepClass {
        self.get(id.function).facts[id.row as usize].class
    }

    pub(crate) fn machine_code(self, id: InstructionId) -> &'a [u8] {
        self.get(id.function).machine_code(self.row(id))
    }

    /// For each row of a function.
    pub(crate) fn workloads(self, function: u32, wave_size: u8) -> &'a [Workload] {
        let decoded = self.get(function);
        decoded.workloads[usize::from(wave_size == 64)].get_or_init(|| {
            let FunctionSource { gfx, chip, .. } = decoded.source;
            let of_row =
                |row: &CodeRow| Workload::of(gfx, chip, &row.instruction, decoded.machine_code(row), wave_size.into());
            decoded.rows.iter().map(of_row).collect()
        })
    }

    pub(crate) fn operands(self, id: InstructionId, wave_size: u8) -> &'a RowOperands {
        let function = self.get(id.function);
        let none_yet = || function.rows.iter().map(|_| OnceLock::new()).collect();
        function.operands[usize::from(wave_size == 64)].get_or_init(none_yet)[id.row as usize]
            .get_or_init(|| RowOperands::of(function.source.isa, self.machine_code(id), wave_size))
    }

    pub(crate) fn entry(self, location: Location) -> Option<InstructionId> {
        let function = location.shader as u32;
        Some(InstructionId { function, row: self.get(function).row_at(location.offset)? })
    }

    /// The instruction at an address, among the code that was loaded at `load_time`.
    pub(crate) fn find(self, address: u64, load_time: LoadTime) -> Option<InstructionId> {
        let called = || {
            let mut location = self.code.find_function(address, load_time)?;
            location.shader += self.code.shaders.len();
            Some(location)
        };
        self.entry(self.code.find(address, load_time).or_else(called)?)
    }
}
