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
#[derive(Clone, Copy, Default)]
#[repr(align(8))]
struct Form {
    at: u8,
    mask: u16,
    code: u16,
}

/// Reads [`Fields`], by a token's first nibble.
#[derive(Clone)]
pub struct FieldReader([Form; 16]);

impl FieldReader {
    /// For a generation of RDNA.
    pub fn new(gfx: Gfx) -> Self {
        Self(std::array::from_fn(|nibble| match nibble {
            0x2 | 0xA if gfx == Gfx::Gfx12 => Form { at: 6, mask: 0x3FFF, code: 0 },
            0x2 | 0xA => Form { at: 7, mask: 0x1FFF, code: 0 },
            0x3 | 0xB => Form { at: 6, mask: 0x3F, code: Fields::VALU as u16 },
            0xD => Form { at: 6, mask: 0x3E, code: Fields::IMMEDIATE as u16 },
            _ => Form::default(),
        }))
    }

    /// Whether the token that begins with `word` is one of the three and, if so, its fields.
    #[inline(always)]
    pub fn read(&self, word: u64) -> (bool, Fields) {
        let form = self.0[word as usize % 16];
        let bits = (word >> form.at) as usize & usize::from(form.mask);
        let fields = Fields { slot: bits >> 1 & 31, code: bits >> 6 | usize::from(form.code), two_pass: bits & 1 == 1 };
        (form.mask != 0, fields)
    }
}
