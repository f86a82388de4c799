//! Machine instructions of gfx8 to gfx12, as far as timing them takes.
//!
//! Instruction tokens carry no program counter, so a wave is followed by walking its code, one [`Instruction`] for
//! each token. That needs lengths and a few facts about opcodes, which are built in, and no disassembler. [`Llvm`]
//! adds the operands where it is installed.
//!
//! ```
//! use rgp_format::Gfx;
//! use rgp_format::isa::{Category, Flow, Isa};
//!
//! let code = [0x7E00_02FF_u32, 0x3F80_0000, 0xBFA2_FFFD].map(u32::to_le_bytes).concat();
//! let isa = Isa::new(Gfx::Gfx11, None);
//!
//! let first = isa.decode(&code, 0).unwrap();
//! assert_eq!((first.mnemonic, first.length, first.category), (Some("v_mov_b32"), 8, Category::Valu));
//! assert_eq!(isa.decode(&code, 8).unwrap().flow, Flow::Conditional { target: 0 });
//! ```

mod counters;
mod encoding;
#[doc(hidden)]
pub mod fields;
mod instruction;
mod llvm;
mod mnemonics;
mod ops;
#[cfg(test)]
pub(crate) mod tests;

pub use self::counters::{Counter, Increment, Wait};
pub use self::encoding::Encoding;
pub use self::instruction::{Category, Emits, Flow, Instruction};
pub use self::llvm::{Disassembler, Llvm, LlvmError};
pub use self::ops::{Op, Role};
use crate::Gfx;
use crate::code::Target;

/// The instruction set of a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa {
    gfx: Gfx,
    /// LLVM's name for the chip.
    chip: &'static str,
}

impl Isa {
    /// The instruction set of a code object's target or, without one, of the generation's graphics chips.
    pub fn new(gfx: Gfx, target: Option<Target>) -> Self {
        let gfx = match target.map(Target::gfx) {
            // Mesa before 25.1 labels gfx11.5 code as gfx1100.
            Some(Gfx::Gfx11) if gfx == Gfx::Gfx11_5 => gfx,
            stated => stated.unwrap_or(gfx),
        };
        let chip = match (gfx, target.map(Target::name)) {
            (Gfx::Gfx8, Some("gfx810")) => "gfx810",
            (Gfx::Gfx8, _) => "gfx803",
            (Gfx::Gfx9, Some("gfx940" | "gfx941" | "gfx9-4-generic")) => "gfx942",
            (Gfx::Gfx9, None | Some("gfx9-generic")) => "gfx900",
            (Gfx::Gfx9, Some(chip)) | (Gfx::Gfx10_1, Some(chip @ "gfx1013")) => chip,
            (Gfx::Gfx10_1, _) => "gfx1012",
            (Gfx::Gfx10_3, _) => "gfx1030",
            (Gfx::Gfx11, _) => "gfx1100",
            (Gfx::Gfx11_5, _) => "gfx1151",
            (Gfx::Gfx12, _) => "gfx1201",
        };
        Self { gfx, chip }
    }

    /// Its generation.
    pub const fn gfx(self) -> Gfx {
        self.gfx
    }

    /// An instruction set that has all of this one's instructions, spelt the same. One disassembler serves all that
    /// share it.
    pub fn superset(self) -> Self {
        if self.gfx == Gfx::Gfx11 { Self::new(Gfx::Gfx11_5, None) } else { self }
    }

    /// The instruction at a byte offset; `None` if no encoding begins so, or it is unaligned or passes the end.
    ///
    /// This compares names, so keep the result where an instruction is met many times.
    pub fn decode(self, code: &[u8], offset: u32) -> Option<Instruction> {
        let rest = code.get(offset as usize..).filter(|_| offset.is_multiple_of(4))?;
        let (dwords, _) = rest.as_chunks();
        let words = [0, 1, 2].map(|index| dwords.get(index).copied().map_or(0, u32::from_le_bytes));
        let shape = encoding::shape(self, words).filter(|shape| shape.length as usize <= rest.len())?;
        Some(Instruction::new(self, shape, words, offset))
    }

    /// The instructions of `code` with their offsets, up to the first that cannot be decoded.
    pub fn instructions(self, code: &[u8]) -> impl Iterator<Item = (u32, Instruction)> {
        let at = move |offset| Some((offset, self.decode(code, offset)?));
        std::iter::successors(at(0), move |(offset, last)| at(offset.checked_add(last.length)?))
    }
}

/// Bits `high` down to `low` of a dword.
const fn field(word: u32, high: u32, low: u32) -> u32 {
    word << (31 - high) >> (31 - high + low)
}
