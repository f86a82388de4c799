//! RDNA's three commonest tokens, read without a branch. They are half of a dense trace and come in no order that a
//! processor could predict.
//!
//! This serves `rgp-analyze` and is no part of the stable interface. [`Tokens`](crate::sqtt::Tokens) is its plain twin.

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

/// All three have the two-pass flag, the slot and the op in a row, as far as they have them.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Form {
    at: u8,
    mask: u16,
    base: u16,
}

/// Reads [`Fields`], by a token's first nibble.
#[derive(Clone)]
pub struct FieldReader {
    forms: [Form; 16],
    /// The slots that a mask can name.
    slots: u32,
}

impl FieldReader {
    /// For a generation of RDNA.
    pub fn new(gfx: Gfx) -> Self {
        let slots = if gfx == Gfx::Gfx10_1 { 0xF_FFFF } else { 0xFFFF };
        let forms = std::array::from_fn(|nibble| match nibble {
            0x2 | 0xA if gfx == Gfx::Gfx12 => Form { at: 6, mask: 0x3FFF, base: 0 },
            0x2 | 0xA => Form { at: 7, mask: 0x1FFF, base: 0 },
            0x3 | 0xB => Form { at: 6, mask: 0x3F, base: (Fields::VALU << 6) as u16 },
            0xD => Form { at: 6, mask: 0x3E, base: (Fields::IMMEDIATE << 6) as u16 },
            _ => Form { at: 0, mask: 0, base: OTHER as u16 },
        });
        Self { forms, slots }
    }

    /// The mask of a WAVE_READY token, which is the next commonest.
    #[inline(always)]
    pub fn ready(&self, word: u64) -> Option<u32> {
        (word & 0x1F == 0x14).then_some((word >> 8) as u32 & self.slots)
    }

    /// A number below [`Self::INDICES`] that stands for the fields of the token that begins with `word`.
    #[inline(always)]
    pub fn index(&self, word: u64) -> usize {
        let form = self.forms[word as usize % 16];
        (word >> form.at) as usize & usize::from(form.mask) | usize::from(form.base)
    }

    /// The number of indices.
    pub const INDICES: usize = OTHER + 1;

    /// The fields that an index stands for; `None` for any other token than the three.
    pub fn fields(index: usize) -> Option<Fields> {
        (index < OTHER).then_some(Fields { slot: index >> 1 & 31, code: index >> 6, two_pass: index & 1 == 1 })
    }
}

const OTHER: usize = (Fields::IMMEDIATE + 1) << 6;
