//! The RDNA token table: from a token's first byte to its kind, length and time delta.
//!
//! The stream is a little-endian string of nibbles with no gaps. The gfx11 and gfx12 rows were checked against real
//! traces, apart from extended wave starts, allocations and long shader data; the gfx10 rows are from source only.

use super::{Header, bits};
use crate::Gfx;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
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

/// The shape of one kind of token.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) kind: Kind,
    pub(super) nibbles: u8,
    delta_at: u8,
    delta_extra: u8,
    /// The field is a delta only if these bits of the token have the value `delta_if`.
    delta_flags: u16,
    delta_if: u16,
    delta_mask: u64,
}

impl Shape {
    /// Shader clocks from the token before to this one.
    #[inline(always)]
    pub(super) const fn delta(&self, word: u64) -> u64 {
        let is_delta = word as u16 & self.delta_flags == self.delta_if;
        (word >> self.delta_at & self.delta_mask) * is_delta as u64 + self.delta_extra as u64
    }

    /// The delta as a shift and a mask, for tokens whose low `known` bits are those of `word`. `None` if it takes more
    /// than that.
    pub(super) fn delta_field(&self, word: u64, known: u32) -> Option<(u8, u64)> {
        let is_delta = word as u16 & self.delta_flags == self.delta_if;
        let is_decided = self.delta_flags >> known == 0 && self.delta_extra == 0;
        is_decided.then_some((self.delta_at, if is_delta { self.delta_mask } else { 0 }))
    }
}

pub(super) type Shapes = [Shape; 256];

/// The table for a stream with this header.
pub(super) fn shapes(header: Header) -> &'static Shapes {
    static TABLES: [Shapes; 5] = [table(1, 48), table(2, 48), table(3, 48), table(4, 40), table(4, 48)];
    &TABLES[table_number(header)]
}

/// Streams with the same number share a table.
pub(super) fn table_number(header: Header) -> usize {
    match header.gfx() {
        Gfx::Gfx12 => 3 + usize::from(header.has_long_wave_starts()),
        Gfx::Gfx11 | Gfx::Gfx11_5 => 2,
        Gfx::Gfx10_3 => 1,
        Gfx::Gfx10_1 | Gfx::Gfx9 | Gfx::Gfx8 => 0,
    }
}

const fn table(version: u8, extended_start_bits: u8) -> Shapes {
    use Kind::*;
    let (gfx10, gfx12) = (version < 3, version == 4);
    // gfx10.1 has 20 wave slots, and so a wider mask.
    let mask_bits = if version == 1 { 28 } else { 24 };
    let mut table = [shape(Unassigned, 32, None); 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match (byte & 15, byte >> 4) {
            (0x0, _) => shape(Nop, 4, None),
            (0x8, _) => Shape { delta_extra: 4, ..shape(Time, 8, Some((7, 4))) },
            (0x2 | 0xA, _) => shape(Inst, 20, Some(if gfx12 { (5, 3) } else { (6, 4) })),
            (0x3 | 0xB, _) => shape(Valu, 12, Some((5, 3))),
            (0xD, _) => shape(ImmedOne, 12, Some((6, 4))),
            (0xE | 0xF, _) => shape(Exec, 8, Some((5, 4))),
            (0x9, _) => shape(Reg, 64, Some((6, 4))),
            (0x4, next) => shape(if next % 2 == 0 { ImmedMask } else { WaveReady }, mask_bits, Some((7, 5))),
            (0xC, next) => shape(WaveStart, if next % 2 == 0 { 32 } else { extended_start_bits }, Some((6, 5))),
            (0x5, next) if next % 2 == 0 => shape(WaveAlloc, if gfx12 { 24 } else { 20 }, Some((7, 5))),
            (0x5, _) => shape(WaveEnd, 20, Some((7, 5))),
            (0x6, next) if !gfx12 && next % 2 == 0 => shape(ShaderData, 52, Some((7, 5))),
            (0x6, _) if !gfx12 => shape(ShaderData8, 28, Some((7, 5))),
            (0x6, 0 | 8) => shape(ShaderData, 56, Some((9, 7))),
            (0x6, 4 | 12) => shape(ShaderData8, 32, Some((9, 7))),
            (0x6, 6 | 14) => shape(ExecCount, 24, Some((9, 7))),
            (0x6, 1 | 5 | 9 | 13) => shape(ExecCount, 48, Some((8, 6))),
            (0x1, 0 | 8) => timestamp(version),
            (0x1, 1 | 9) => shape(Header, 64, None),
            (0x1, 2 | 10) => shape(NewPc, if gfx12 { 72 } else { 64 }, Some((10, 8))),
            (0x1, 3 | 11) => shape(Util, if gfx10 { 64 } else { 48 }, Some((8, 7))),
            (0x1, 4 | 12) if gfx10 => shape(Perf, 96, Some((9, 7))),
            (0x1, 5 | 13) => shape(Misc, 24, Some((15, 7))),
            (0x1, 6) => shape(Event, 24, Some((10, 8))),
            (0x1, 14) => shape(EventSync, 32, Some((10, 8))),
            (0x1, 7 | 15) => shape(RegInit, 64, Some((9, 7))),
            _ => table[byte],
        };
        byte += 1;
    }
    table
}

/// Flags say whether a TIMESTAMP's value is a delta or a realtime sample.
const fn timestamp(version: u8) -> Shape {
    match version {
        3 => Shape { delta_flags: 1 << 9, ..shape(Kind::Timestamp, 48, Some((47, 12))) },
        4 => Shape { delta_flags: 1 << 7, ..shape(Kind::Timestamp, 64, Some((63, 12))) },
        _ => Shape { delta_flags: 3 << 14, delta_if: 1 << 14, ..shape(Kind::Timestamp, 64, Some((63, 16))) },
    }
}

const fn shape(kind: Kind, length_bits: u8, delta: Option<(u32, u32)>) -> Shape {
    let (delta_at, delta_mask) = match delta {
        Some((high, low)) => (low as u8, bits(u64::MAX, high, low)),
        None => (0, 0),
    };
    Shape { kind, nibbles: length_bits / 4, delta_at, delta_extra: 0, delta_flags: 0, delta_if: 0, delta_mask }
}
