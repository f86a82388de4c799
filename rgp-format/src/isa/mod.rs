//! Machine instructions of gfx8 to gfx12.
//!
//! Instruction tokens carry no program counter, so a wave is followed by walking its code, one [`MachineInstruction`] for
//! each token. That needs lengths and a few facts about opcodes, which [`Isa::decode`] gives cheaply.
//! [`Isa::disassemble`] adds the operands.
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
//! assert_eq!(isa.text(&code, 0, 32), "v_mov_b32_e32 v0, lit(0x3f800000)");
//! ```

mod counters;
mod encoding;
#[doc(hidden)]
pub mod fields;
mod instruction;
mod mnemonics;
mod operands;
mod ops;
mod register_set;
#[cfg(test)]
pub(crate) mod tests;

pub use self::counters::{Increment, Wait, WaitCounter};
pub use self::encoding::Encoding;
use self::encoding::Shape;
pub use self::instruction::{Category, Emits, Flow, MachineInstruction};
pub use self::ops::{Op, OpRole};
pub use self::register_set::{RegisterFile, RegisterSet};
use crate::Gfx;
use crate::code::Target;

/// The generations that lay out their instructions alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Family {
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// The instruction set of a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa {
    gfx: Gfx,
    family: Family,
    /// How `scripts/derive-opcodes.py` marks its rows in the tables.
    letter: u8,
}

/// An instruction with its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disassembly {
    /// As LLVM 22 prints it.
    pub text: String,
    /// The registers that it reads, of those that its operands name. `exec`, `m0` and `scc` are mostly implicit.
    pub reads: RegisterSet,
    /// Those that it writes. A result that it adds to, or keeps a part of, is in both sets.
    pub writes: RegisterSet,
}

impl Isa {
    /// The number of instruction sets, whose letters begin with `a`.
    const SETS: usize = 14;
    const GFX950: u8 = b'f';

    /// The instruction set of a code object's target or, without one, of the generation's graphics chips.
    pub fn new(gfx: Gfx, target: Option<Target>) -> Self {
        let gfx = match (target.map(Target::gfx), gfx) {
            // Mesa before 25.1 labels gfx11.5 code as gfx1100.
            (Some(Gfx::Gfx11), Gfx::Gfx11_5) | (None, _) => gfx,
            (Some(stated), _) => stated,
        };
        let chip = target.map(Target::name).unwrap_or_default();
        let (family, letter) = match gfx {
            Gfx::Gfx8 => (Family::Gfx8, if chip == "gfx810" { b'm' } else { b'a' }),
            Gfx::Gfx9 => (Family::Gfx9, Self::gfx9_letter(chip)),
            Gfx::Gfx10_1 => (Family::Gfx10, if chip == "gfx1013" { b'n' } else { b'g' }),
            Gfx::Gfx10_3 => (Family::Gfx10, b'h'),
            Gfx::Gfx11 => (Family::Gfx11, b'i'),
            Gfx::Gfx11_5 => (Family::Gfx11, b'j'),
            Gfx::Gfx12 => (Family::Gfx12, b'k'),
        };
        Self { gfx, family, letter }
    }

    fn gfx9_letter(chip: &str) -> u8 {
        match chip {
            "gfx904" | "gfx906" => b'l',
            "gfx908" => b'c',
            "gfx90a" => b'd',
            "gfx940" | "gfx941" | "gfx942" | "gfx9-4-generic" => b'e',
            "gfx950" => Self::GFX950,
            _ => b'b',
        }
    }

    fn set_index(self) -> usize {
        usize::from(self.letter - b'a')
    }

    /// Its generation.
    pub const fn gfx(self) -> Gfx {
        self.gfx
    }

    /// The instruction at a byte offset; `None` if no encoding begins so, or it is unaligned or passes the end.
    ///
    /// This compares names, so keep the result where an instruction is met many times.
    pub fn decode(self, code: &[u8], offset: u32) -> Option<MachineInstruction> {
        let (shape, bytes) = self.frame(code, offset)?;
        Some(MachineInstruction::new(self, shape, first_dwords(bytes), offset))
    }

    /// The instruction at a byte offset with its operands; `None` if it is not a valid one of this set. From gfx10,
    /// `wave_size` decides how wide a lane mask is, as in `vcc_lo` and `vcc`.
    pub fn disassemble(self, code: &[u8], offset: u32, wave_size: u32) -> Option<Disassembly> {
        let (shape, bytes) = self.frame(code, offset)?;
        operands::disassemble(self, shape, bytes, wave_size)
    }

    /// The text of the instruction at a byte offset. One that is not valid is shown as its dwords, as in
    /// `.long 0xbfff0000`.
    pub fn text(self, code: &[u8], offset: u32, wave_size: u32) -> String {
        if let Some(disassembly) = self.disassemble(code, offset, wave_size) {
            return disassembly.text;
        }
        let rest = code.get(offset as usize..).unwrap_or_default();
        let length = self.frame(code, offset).map_or(4, |(_, bytes)| bytes.len());
        let (directive, values): (_, Vec<_>) = match rest.get(..length) {
            Some(bytes) => (
                ".long",
                bytes.as_chunks().0.iter().map(|&dword| format!("{:#010x}", u32::from_le_bytes(dword))).collect(),
            ),
            None => (".byte", rest.iter().map(|byte| format!("{byte:#04x}")).collect()),
        };
        format!("{directive} {}", values.join(", "))
    }

    /// The shape of the instruction at an offset, and its bytes.
    fn frame(self, code: &[u8], offset: u32) -> Option<(Shape, &[u8])> {
        if !offset.is_multiple_of(4) {
            return None;
        }
        let rest = code.get(offset as usize..)?;
        let shape = encoding::shape(self, first_dwords(rest))?;
        Some((shape, rest.get(..shape.length as usize)?))
    }

    /// The instructions of `code` with their offsets, up to the first that cannot be decoded.
    pub fn instructions(self, code: &[u8]) -> impl Iterator<Item = (u32, MachineInstruction)> {
        let at = move |offset| Some((offset, self.decode(code, offset)?));
        std::iter::successors(at(0), move |(offset, last)| at(offset.checked_add(last.length)?))
    }
}

/// Those that are missing are 0.
fn first_dwords(bytes: &[u8]) -> [u32; 3] {
    let (dwords, _) = bytes.as_chunks();
    [0, 1, 2].map(|index| dwords.get(index).copied().map_or(0, u32::from_le_bytes))
}

/// Bits `high` down to `low` of a dword.
const fn field(word: u32, high: u32, low: u32) -> u32 {
    word << (31 - high) >> (31 - high + low)
}
