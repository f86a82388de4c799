//! RDNA's four commonest instruction tokens, read without a branch. They are half of a dense trace and come in no order that a
//! processor could predict.
//!
//! This serves `rgp-analyze` and is no part of the stable interface. [`Tokens`](crate::sqtt::Tokens) is its plain twin.

use std::hint::select_unpredictable;

use crate::Gfx;

/// What a token says about one instruction of one wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fields {
    /// The wave's slot.
    pub slot: usize,
    /// An op, [`Fields::VALU`], [`Fields::IMMEDIATE`] or [`Fields::READY`].
    pub code: usize,
    /// A wave64 instruction took two passes.
    pub two_pass: bool,
}

impl Fields {
    /// The code of a plain vector instruction.
    pub const VALU: usize = 256;
    /// The code of an instruction that needs no unit.
    pub const IMMEDIATE: usize = 257;
    /// The code of a WAVE_READY token that names one wave.
    pub const READY: usize = 258;
}

/// Reads [`Fields`] from the first 28 bits of tokens.
#[derive(Clone, Copy)]
pub struct FieldReader {
    /// Where an INST token has its fields, and their mask.
    inst: (u32, u32),
    /// The slots that a mask can name.
    slots: u32,
}

impl FieldReader {
    /// For a generation of RDNA.
    pub fn new(gfx: Gfx) -> Self {
        match gfx {
            Gfx::Gfx10_1 => Self { inst: (7, 0x1FFF), slots: 0xF_FFFF },
            Gfx::Gfx8 | Gfx::Gfx9 | Gfx::Gfx10_3 | Gfx::Gfx11 | Gfx::Gfx11_5 => {
                Self { inst: (7, 0x1FFF), slots: 0xFFFF }
            }
            Gfx::Gfx12 => Self { inst: (6, 0x3FFF), slots: 0xFFFF },
        }
    }

    /// The mask of a WAVE_READY token.
    #[inline(always)]
    pub fn ready(self, word: u32) -> Option<u32> {
        (word & 0x1F == 0x14).then_some(word >> 8 & self.slots)
    }

    /// The mask of an IMMED_MASK token.
    #[inline(always)]
    pub fn immediates(self, word: u32) -> Option<u32> {
        (word & 0x1F == 0x04).then_some(word >> 8 & self.slots)
    }

    /// A number below [`Self::INDICES`] that stands for the fields of a token. Three kinds have the two-pass flag, the slot
    /// and the op in a row, as far as they have them. A loop over this compiles to vectors.
    #[inline(always)]
    pub fn index(self, word: u32) -> u32 {
        let mask = word >> 8 & self.slots;
        let names_one = (mask != 0) & (mask & mask.wrapping_sub(1) == 0);
        // Vectors cannot count zeros, but a float's exponent is the number of the highest bit.
        let named = ((mask as i32 as f32).to_bits() >> 23).wrapping_sub(127);
        let choices = [
            ((word & 0x1F == 0x14) & names_one, named << 1 | (Fields::READY << 6) as u32),
            (word & 7 == 2, word >> self.inst.0 & self.inst.1),
            (word & 7 == 3, word >> 6 & 0x3F | (Fields::VALU << 6) as u32),
            (word & 15 == 0xD, word >> 6 & 0x3E | (Fields::IMMEDIATE << 6) as u32),
        ];
        choices.into_iter().fold(OTHER as u32, |other, (is, index)| select_unpredictable(is, index, other))
    }

    /// The number of indices.
    pub const INDICES: usize = OTHER + 1;

    /// The fields that an index stands for; `None` for any other token than the four.
    pub fn fields(index: usize) -> Option<Fields> {
        (index < OTHER).then_some(Fields { slot: index >> 1 & 31, code: index >> 6, two_pass: index & 1 == 1 })
    }
}

const OTHER: usize = (Fields::READY + 1) << 6;
