//! The token table, recast for the kernels. Everything here is derived from it.

use std::sync::OnceLock;

use super::{Select, WaveFields, portable};

use crate::sqtt::Header;
use crate::sqtt::layout::{Kind, Shape, shapes, table_number};

/// How a scan treats tokens with one first byte.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub(super) shape: Shape,
    /// Scans find the token. Kernels list it, and leave its delta to [`follow`](super::Scanner::follow).
    pub(super) listed: bool,
    /// It goes into the [`Sequence`](super::Sequence).
    pub(super) in_sequence: bool,
    /// The length that kernels assume.
    pub(super) assumed_nibbles: u8,
}

/// How to take a listed token, by its first [`BRIEF_BITS`] bits, which include the flags of a TIMESTAMP from gfx11.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Brief {
    pub(super) delta_mask: u64,
    pub(super) delta_at: u8,
    /// It needs a plain step: its length is not the assumed one, its delta is not a plain field, or it is no token.
    pub(super) derails: bool,
}

const BRIEF_BITS: u32 = 10;

/// Tables for byte shuffles, indexed by a token's first or second nibble.
#[derive(Default)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(super) struct NibbleTables {
    /// The length is `length[first] + (extra_by_first[first] & extra_by_second[second])`.
    pub(super) length: [u8; 16],
    pub(super) extra_by_first: [u8; 16],
    pub(super) extra_by_second: [u8; 16],
    /// The delta is the sum of `second & plain[first]`, `DOUBLED[second] & doubled[first]` and
    /// `min(HALVED[second], halved[first])`, in wrapping bytes.
    pub(super) plain: [u8; 16],
    pub(super) doubled: [u8; 16],
    pub(super) halved: [u8; 16],
    /// 0xFF for tokens that are listed.
    pub(super) listed: [u8; 16],
    /// 0xFF for tokens that go into the sequence.
    pub(super) in_sequence: [u8; 16],
}

impl NibbleTables {
    /// For deltas at bits 5:3. The constant low bit lets the first nibble's top bit through, and the high bits take
    /// back the 16 of `halved_of`.
    pub(super) const fn doubled_of(second: u8) -> u8 {
        0xF1 | (second & 3) << 1
    }

    /// For deltas at bits 7:5. The 16 keeps it above 4, so that `min` can also give the constant of a TIME token.
    pub(super) const fn halved_of(second: u8) -> u8 {
        16 + second / 2
    }

    pub(super) fn has_sequence(&self) -> bool {
        self.in_sequence != [0; 16]
    }

    fn nibbles(&self, byte: usize) -> u8 {
        self.length[byte & 15] + (self.extra_by_first[byte & 15] & self.extra_by_second[byte >> 4])
    }

    fn delta(&self, first: usize, second: u8) -> u8 {
        (second & self.plain[first])
            .wrapping_add(Self::doubled_of(second) & self.doubled[first])
            .wrapping_add(Self::halved_of(second).min(self.halved[first]))
    }

    fn new(shapes: &[Shape; 256], select: Select) -> Self {
        let mut tables = Self::default();
        let nibbles = |first: usize, second: usize| shapes[second << 4 | first].nibbles;
        for first in 0..16 {
            // Where the length hangs on the second nibble, assume the usual token: a short wave start, a wave end,
            // the count of active lanes.
            let usual = if first == 6 && shapes[0x66].kind == Kind::ExecCount { 6 } else { usize::from(first != 0xC) };
            tables.length[first] = nibbles(first, usual);
            let mut kinds = (0..16).map(|second| shapes[second << 4 | first].kind);
            match kinds.clone().all(|kind| is_idle(kind) || is_instruction(kind)) {
                true => tables.fit_delta(first, shapes),
                false => tables.listed[first] = 0xFF,
            }
            if select == Select::Instructions && (tables.listed[first] != 0 || kinds.any(is_instruction)) {
                tables.in_sequence[first] = 0xFF;
            }
        }
        // The tokens that begin with 1 have even lengths from 6, which leaves bit 0 for gfx12's longer allocations.
        (tables.length[1], tables.extra_by_first[1], tables.extra_by_first[5]) = (6, 0xFE, 1);
        for second in 0..16 {
            tables.extra_by_second[second] = (nibbles(1, second) - 6) | (nibbles(5, second) - tables.length[5]);
        }
        tables
    }

    /// Finds the terms that give the delta of the tokens that begin with `first`.
    fn fit_delta(&mut self, first: usize, shapes: &[Shape; 256]) {
        let top_bit = first as u8 >> 3;
        let forms = [(0, 0, 0), (3, 0, 0), (7, 0, 0), (15, 0, 4), (0, 6 | top_bit, 0), (0, 0xF0, 0xFF)];
        let fits = forms.into_iter().any(|form| {
            (self.plain[first], self.doubled[first], self.halved[first]) = form;
            (0..16).all(|second| {
                let byte = usize::from(second) << 4 | first;
                u64::from(self.delta(first, second)) == shapes[byte].delta(byte as u64)
            })
        });
        if !fits {
            (self.plain[first], self.doubled[first], self.halved[first], self.listed[first]) = (0, 0, 0, 0xFF);
        }
    }
}

pub(super) struct Rules {
    by_byte: [Rule; 256],
    briefs: [Brief; 1 << BRIEF_BITS],
    pub(super) nibbles: NibbleTables,
    pub(super) waves: WaveFields,
    windows: OnceLock<Box<portable::Windows>>,
}

impl Rules {
    pub(super) fn of(header: Header, select: Select) -> &'static Self {
        static RULES: [[OnceLock<Box<Rules>>; 2]; 5] = [const { [const { OnceLock::new() }; 2] }; 5];
        RULES[table_number(header)][select as usize].get_or_init(|| {
            let shapes = shapes(header);
            let nibbles = NibbleTables::new(shapes, select);
            let by_byte: [Rule; 256] = std::array::from_fn(|byte| {
                let (shape, assumed_nibbles) = (shapes[byte], nibbles.nibbles(byte));
                let (listed, in_sequence) = (nibbles.listed[byte & 15] != 0, nibbles.in_sequence[byte & 15] != 0);
                Rule { shape, listed, in_sequence, assumed_nibbles }
            });
            let briefs = std::array::from_fn(|word| {
                let Rule { shape, assumed_nibbles, .. } = by_byte[word % 256];
                let field = shape.delta_field(word as u64, BRIEF_BITS);
                let (delta_at, delta_mask) = field.unwrap_or_default();
                let derails = field.is_none() || assumed_nibbles != shape.nibbles || shape.kind == Kind::Unassigned;
                Brief { delta_mask, delta_at, derails }
            });
            Box::new(Self { by_byte, briefs, nibbles, waves: WaveFields::new(header), windows: OnceLock::new() })
        })
    }

    #[inline(always)]
    pub(super) fn rule(&self, word: u64) -> &Rule {
        &self.by_byte[usize::from(word as u8)]
    }

    pub(super) fn has_sequence(&self) -> bool {
        self.nibbles.has_sequence()
    }

    #[inline(always)]
    pub(super) fn brief(&self, word: u64) -> &Brief {
        &self.briefs[word as usize % (1 << BRIEF_BITS)]
    }

    #[inline(always)]
    pub(super) fn shape(&self, word: u64) -> &Shape {
        &self.rule(word).shape
    }

    pub(super) fn windows(&self) -> &portable::Windows {
        self.windows.get_or_init(|| portable::windows(self))
    }
}

/// Tokens that no scan wants. These and the instructions have their length and delta in their first byte.
fn is_idle(kind: Kind) -> bool {
    matches!(kind, Kind::Nop | Kind::Time | Kind::Exec)
}

fn is_instruction(kind: Kind) -> bool {
    matches!(kind, Kind::Inst | Kind::Valu | Kind::ImmedOne | Kind::ImmedMask | Kind::WaveReady)
}
