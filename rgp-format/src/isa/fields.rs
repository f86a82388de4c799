//! RDNA's three commonest tokens, read without a branch. They are half of a dense trace and come in no order that a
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
    /// An op, [`Fields::VALU`] or [`Fields::IMMEDIATE`].
    pub code: usize,
    /// A wave64 instruction took two passes.
    pub two_pass: bool,
}

impl Fields {
    /// The code of a plain vector instruction.
    pub const VALU: usize = 256;
    /// The code of an instruction that needs no unit.
    pub const IMMEDIATE: usize = 257;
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

    /// The mask of a WAVE_READY token, which is the next commonest.
    #[inline(always)]
    pub fn ready(self, word: u32) -> Option<u32> {
        (word & 0x1F == 0x14).then_some(word >> 8 & self.slots)
    }

    /// A number below [`Self::INDICES`] that stands for the fields of a token. All three have the two-pass flag, the slot
    /// and the op in a row, as far as they have them. A loop over this compiles to vectors.
    #[inline(always)]
    pub fn index(self, word: u32) -> u32 {
        let choices = [
            (word & 7 == 2, word >> self.inst.0 & self.inst.1),
            (word & 7 == 3, word >> 6 & 0x3F | (Fields::VALU << 6) as u32),
            (word & 15 == 0xD, word >> 6 & 0x3E | (Fields::IMMEDIATE << 6) as u32),
        ];
        choices.into_iter().fold(OTHER as u32, |other, (is, index)| select_unpredictable(is, index, other))
    }

    /// The number of indices.
    pub const INDICES: usize = OTHER + 1;

    /// The fields that an index stands for; `None` for any other token than the three.
    pub fn fields(index: usize) -> Option<Fields> {
        (index < OTHER).then_some(Fields { slot: index >> 1 & 31, code: index >> 6, two_pass: index & 1 == 1 })
    }
}

const OTHER: usize = (Fields::IMMEDIATE + 1) << 6;
