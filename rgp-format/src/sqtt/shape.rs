//! The RDNA token table: from a token's first byte to its type, length and time delta.
//!
//! The stream is a little-endian string of nibbles with no gaps. `layout` says what the rows were checked against.

use super::Header;
use super::bit_field::BitField;
use super::layout::{RdnaLayout, ShaderDataLayout, TimestampLayout, VERSIONS};

/// A token's type as the hardware has it. [`TokenKind`](super::TokenKind) is what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenType {
    Unassigned,
    Nop,
    Time,
    Inst,
    Valu,
    ImmedOne,
    ImmedMask,
    WaveReady,
    Exec,
    WaveStart,
    WaveAlloc,
    WaveEnd,
    Reg,
    Timestamp,
    Header,
    NewPc,
    Util,
    Perf,
    Misc,
    Event,
    EventSync,
    RegInit,
    ShaderData,
    ShaderData8,
    ExecCount,
}

/// The type, length and delta of the tokens with one first byte.
#[derive(Clone, Copy, Debug)]
pub(super) struct TokenShape {
    pub(super) kind: TokenType,
    pub(super) nibbles: u8,
    delta_shift: u8,
    /// Clocks that come on top of the field.
    delta_extra: u8,
    /// The field is a delta only if these bits of the token have the value `delta_if`.
    delta_flags: u16,
    delta_if: u16,
    delta_mask: u64,
}

impl TokenShape {
    const fn new(kind: TokenType, length_bits: u8, delta: BitField) -> Self {
        Self {
            kind,
            nibbles: length_bits / 4,
            delta_shift: delta.shift,
            delta_extra: 0,
            delta_flags: 0,
            delta_if: 0,
            delta_mask: delta.mask,
        }
    }

    /// Shader clocks from the token before to this one.
    #[inline(always)]
    pub(super) const fn delta(&self, word: u64) -> u64 {
        // A product, because a branch here would be mispredicted.
        (word >> self.delta_shift & self.delta_mask) * self.has_delta(word) as u64 + self.delta_extra as u64
    }

    #[inline(always)]
    const fn has_delta(&self, word: u64) -> bool {
        word as u16 & self.delta_flags == self.delta_if
    }

    /// The delta of the tokens whose low `known_bits` are those of `word`. `None` if it is not simply a field of theirs.
    pub(super) fn delta_field(&self, word: u64, known_bits: u32) -> Option<BitField> {
        if self.delta_flags >> known_bits != 0 || self.delta_extra != 0 {
            return None;
        }
        let field =
            BitField { shift: self.delta_shift, width: self.delta_mask.count_ones() as u8, mask: self.delta_mask };
        Some(if self.has_delta(word) { field } else { BitField::ABSENT })
    }
}

/// The shapes by first byte.
pub(super) type ShapeTable = [TokenShape; 256];

/// Each version has two tables, for its two lengths of WAVE_START_EXT.
pub(super) const TABLE_COUNT: usize = 2 * VERSIONS.len();

/// WAVE_START_EXT with an allocation or a binner id.
const LONG_WAVE_START_BITS: u8 = 48;

const UNASSIGNED: TokenShape = TokenShape::new(TokenType::Unassigned, 32, BitField::ABSENT);

static TABLES: [ShapeTable; TABLE_COUNT] = {
    let mut tables = [[UNASSIGNED; 256]; TABLE_COUNT];
    let mut index = 0;
    while index < VERSIONS.len() {
        let layout = VERSIONS[index];
        assert!(layout.version as usize == index + 1, "`VERSIONS` must be in order, with none left out");
        tables[2 * index] = table(layout, layout.wave.extended_start_bits);
        tables[2 * index + 1] = table(layout, LONG_WAVE_START_BITS);
        index += 1;
    }
    tables
};

/// The table for a stream with this header.
pub(super) fn shapes(header: Header, layout: &RdnaLayout) -> &'static ShapeTable {
    &TABLES[table_number(header, layout)]
}

/// Streams with the same number share a table.
pub(super) fn table_number(header: Header, layout: &RdnaLayout) -> usize {
    2 * usize::from(layout.version - 1) + usize::from(header.has_long_wave_starts())
}

const fn table(layout: &RdnaLayout, extended_start_bits: u8) -> ShapeTable {
    let mut table = [UNASSIGNED; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = shape_of(byte as u8, layout, extended_start_bits);
        byte += 1;
    }
    table
}

/// A token whose delta is bits `high` down to `low`.
const fn shape(kind: TokenType, length_bits: u8, high: u32, low: u32) -> TokenShape {
    TokenShape::new(kind, length_bits, BitField::bits(high, low))
}

const fn shape_of(first_byte: u8, layout: &RdnaLayout, extended_start_bits: u8) -> TokenShape {
    use TokenType::*;
    let first = first_byte & 15;
    let second = first_byte >> 4;
    let is_even = second.is_multiple_of(2);
    let mask_token_bits = layout.slot_mask.shift + layout.slot_mask.width;
    match (first, second) {
        (0x0, _) => TokenShape::new(Nop, 4, BitField::ABSENT),
        (0x8, _) => TokenShape { delta_extra: 4, ..shape(Time, 8, 7, 4) },
        (0x2 | 0xA, _) => TokenShape::new(Inst, 20, layout.inst.delta),
        (0x3 | 0xB, _) => shape(Valu, 12, 5, 3),
        (0xD, _) => shape(ImmedOne, 12, 6, 4),
        (0xE | 0xF, _) => shape(Exec, 8, 5, 4),
        (0x9, _) => shape(Reg, 64, 6, 4),
        (0x4, _) if is_even => shape(ImmedMask, mask_token_bits, 7, 5),
        (0x4, _) => shape(WaveReady, mask_token_bits, 7, 5),
        (0xC, _) if is_even => shape(WaveStart, 32, 6, 5),
        (0xC, _) => shape(WaveStart, extended_start_bits, 6, 5),
        (0x5, _) if is_even => shape(WaveAlloc, layout.wave.alloc_bits, 7, 5),
        (0x5, _) => shape(WaveEnd, 20, 7, 5),
        (0x6, _) => shader_data_shape(second, &layout.shader_data),
        (0x1, 0 | 8) => timestamp_shape(&layout.timestamp),
        (0x1, 1 | 9) => TokenShape::new(Header, 64, BitField::ABSENT),
        (0x1, 2 | 10) => shape(NewPc, layout.new_pc_bits, 10, 8),
        (0x1, 3 | 11) => shape(Util, layout.util_bits, 8, 7),
        (0x1, 4 | 12) if layout.has_perf => shape(Perf, 96, 9, 7),
        (0x1, 5 | 13) => shape(Misc, 24, 15, 7),
        (0x1, 6) => shape(Event, 24, 10, 8),
        (0x1, 14) => shape(EventSync, 32, 10, 8),
        (0x1, 7 | 15) => shape(RegInit, 64, 9, 7),
        _ => UNASSIGNED,
    }
}

const fn shader_data_shape(second_nibble: u8, layout: &ShaderDataLayout) -> TokenShape {
    use TokenType::{ExecCount, ShaderData, ShaderData8};
    match layout {
        ShaderDataLayout::ShortPrefix { .. } if second_nibble.is_multiple_of(2) => shape(ShaderData, 52, 7, 5),
        ShaderDataLayout::ShortPrefix { .. } => shape(ShaderData8, 28, 7, 5),
        ShaderDataLayout::LongPrefix => match second_nibble {
            0 | 8 => shape(ShaderData, 56, 9, 7),
            4 | 12 => shape(ShaderData8, 32, 9, 7),
            6 | 14 => shape(ExecCount, 24, 9, 7),
            1 | 5 | 9 | 13 => shape(ExecCount, 48, 8, 6),
            _ => UNASSIGNED,
        },
    }
}

const fn timestamp_shape(layout: &TimestampLayout) -> TokenShape {
    match *layout {
        TimestampLayout::TypeField => {
            TokenShape { delta_flags: 3 << 14, delta_if: 1 << 14, ..shape(TokenType::Timestamp, 64, 63, 16) }
        }
        TimestampLayout::Flags { value, is_sample, .. } => TokenShape {
            delta_flags: is_sample.in_place() as u16,
            ..TokenShape::new(TokenType::Timestamp, value.shift + value.width, value)
        },
    }
}
