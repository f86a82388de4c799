//! The token table, recast for the kernels. Everything here is derived from it.

use std::sync::OnceLock;

#[cfg(target_arch = "x86_64")]
use super::avx512::NoteTables;
use super::{Select, WaveFields, portable};

use crate::sqtt::bit_field::BitField;
use crate::sqtt::layout::RdnaLayout;
use crate::sqtt::rdna::MISC_FLAGS;
use crate::sqtt::shape::{ShapeTable, TABLE_COUNT, TokenShape, TokenType, shapes, table_number};
use crate::sqtt::{Header, StreamStatus};

/// How a scan treats tokens with one first byte.
#[derive(Clone, Copy)]
pub(super) struct ScanRule {
    pub(super) shape: TokenShape,
    /// Scans find the token. Kernels list it, and leave its delta to [`follow`](super::Scanner::follow).
    pub(super) listed: bool,
    /// It goes into the [`Sequence`](super::Sequence).
    pub(super) in_sequence: bool,
    pub(super) is_instruction: bool,
    /// The length that kernels assume.
    pub(super) assumed_nibbles: u8,
}

/// How to take a listed token, by its first [`LISTED_RULE_BITS`] bits, which include the flags of a TIMESTAMP from gfx11.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct ListedRule {
    delta_mask: u64,
    /// With any of these bits the token is more than a plain wave token or a filler.
    notable: u32,
    delta_shift: u8,
    /// It goes into the [`WaveList`](super::WaveList).
    pub(super) is_wave: bool,
    /// It needs a plain step: its length is not the assumed one, its delta is not a plain field, or it is no token.
    pub(super) needs_step: bool,
}

impl ListedRule {
    #[inline(always)]
    pub(super) fn delta(&self, word: u64) -> u64 {
        word >> self.delta_shift & self.delta_mask
    }

    /// Whether it needs no plain step, and is either for the wave list or a filler, which has nothing to say but its time.
    #[inline(always)]
    pub(super) fn is_wave_or_filler(&self, word: u64) -> bool {
        word as u32 & self.notable == 0
    }
}

const LISTED_RULE_BITS: u32 = 10;

/// Tables for byte shuffles, indexed by a token's first or second nibble.
#[derive(Default)]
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

    fn new(shapes: &ShapeTable, select: Select) -> Self {
        let mut tables = Self::default();
        let nibbles = |first: usize, second: usize| shapes[second << 4 | first].nibbles;
        for first in 0..16 {
            // Where the length hangs on the second nibble, assume the usual token: a short wave start, a wave end,
            // the count of active lanes.
            let usual_second = match first {
                0xC => 0,
                0x6 if shapes[0x66].kind == TokenType::ExecCount => 6,
                _ => 1,
            };
            tables.length[first] = nibbles(first, usual_second);
            let mut kinds = (0..16).map(|second| shapes[second << 4 | first].kind);
            let can_skip = kinds.clone().all(|kind| is_idle(kind) || is_instruction(kind));
            if !(can_skip && tables.fit_delta(first, shapes)) {
                tables.listed[first] = 0xFF;
            }
            if select == Select::Instructions && (tables.listed[first] != 0 || kinds.any(is_instruction)) {
                tables.in_sequence[first] = 0xFF;
            }
        }
        // The tokens that begin with 1 have even lengths from 6, which leaves bit 0 for gfx12's longer allocations.
        tables.length[1] = 6;
        tables.extra_by_first[1] = 0xFE;
        tables.extra_by_first[5] = 1;
        for second in 0..16 {
            tables.extra_by_second[second] = (nibbles(1, second) - 6) | (nibbles(5, second) - tables.length[5]);
        }
        tables
    }

    /// Finds the terms that give the delta of the tokens that begin with `first`, and says whether there are any.
    fn fit_delta(&mut self, first: usize, shapes: &ShapeTable) -> bool {
        let top_bit = first as u8 >> 3;
        // No delta; bits 5:4; bits 6:4; bits 7:4 plus 4; bits 5:3; bits 7:5.
        let forms = [(0, 0, 0), (3, 0, 0), (7, 0, 0), (15, 0, 4), (0, 6 | top_bit, 0), (0, 0xF0, 0xFF)];
        for (plain, doubled, halved) in forms {
            self.set_delta_terms(first, plain, doubled, halved);
            let fits = (0..16).all(|second| {
                let byte = usize::from(second) << 4 | first;
                u64::from(self.delta(first, second)) == shapes[byte].delta(byte as u64)
            });
            if fits {
                return true;
            }
        }
        self.set_delta_terms(first, 0, 0, 0);
        false
    }

    fn set_delta_terms(&mut self, first: usize, plain: u8, doubled: u8, halved: u8) {
        self.plain[first] = plain;
        self.doubled[first] = doubled;
        self.halved[first] = halved;
    }
}

pub(super) struct ScanRules {
    by_byte: [ScanRule; 256],
    listed_rules: [ListedRule; 1 << LISTED_RULE_BITS],
    pub(super) nibbles: NibbleTables,
    pub(super) waves: WaveFields,
    step_table: OnceLock<Box<portable::StepTable>>,
    #[cfg(target_arch = "x86_64")]
    note_tables: OnceLock<NoteTables>,
}

impl ScanRules {
    pub(super) fn of(header: Header, layout: &'static RdnaLayout, select: Select) -> &'static Self {
        static RULES: [[OnceLock<Box<ScanRules>>; 2]; TABLE_COUNT] = [const { [const { OnceLock::new() }; _] }; _];
        let rules = &RULES[table_number(header, layout)][select as usize];
        rules.get_or_init(|| Box::new(Self::new(header, layout, select)))
    }

    fn new(header: Header, layout: &'static RdnaLayout, select: Select) -> Self {
        let shapes = shapes(header, layout);
        let nibbles = NibbleTables::new(shapes, select);
        let by_byte: [ScanRule; 256] = std::array::from_fn(|byte| ScanRule {
            shape: shapes[byte],
            listed: nibbles.listed[byte & 15] != 0,
            in_sequence: nibbles.in_sequence[byte & 15] != 0,
            is_instruction: is_instruction(shapes[byte].kind),
            assumed_nibbles: nibbles.nibbles(byte),
        });
        let listed_rules = std::array::from_fn(|word| {
            let ScanRule { shape, assumed_nibbles, .. } = by_byte[word % 256];
            let field = shape.delta_field(word as u64, LISTED_RULE_BITS);
            let needs_step = field.is_none() || assumed_nibbles != shape.nibbles || shape.kind == TokenType::Unassigned;
            let delta = field.unwrap_or(BitField::ABSENT);
            let splits = select == Select::Structure;
            let notable = if splits && !needs_step { notable_bits(shape.kind, layout) } else { u32::MAX };
            let is_wave = splits && matches!(shape.kind, TokenType::WaveStart | TokenType::WaveEnd);
            ListedRule { delta_mask: delta.mask, notable, delta_shift: delta.shift, is_wave, needs_step }
        });
        Self {
            by_byte,
            listed_rules,
            nibbles,
            waves: WaveFields::new(layout),
            step_table: OnceLock::new(),
            #[cfg(target_arch = "x86_64")]
            note_tables: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub(super) fn rule(&self, word: u64) -> &ScanRule {
        &self.by_byte[usize::from(word as u8)]
    }

    pub(super) fn has_sequence(&self) -> bool {
        self.nibbles.has_sequence()
    }

    #[inline(always)]
    pub(super) fn listed_rule(&self, word: u64) -> &ListedRule {
        &self.listed_rules[word as usize % (1 << LISTED_RULE_BITS)]
    }

    #[inline(always)]
    pub(super) fn shape(&self, word: u64) -> &TokenShape {
        &self.rule(word).shape
    }

    #[cfg(target_arch = "x86_64")]
    pub(super) fn note_tables(&self) -> &NoteTables {
        self.note_tables.get_or_init(|| NoteTables::new(self))
    }

    pub(super) fn step_table(&self) -> &portable::StepTable {
        self.step_table.get_or_init(|| portable::step_table(self))
    }
}

/// See [`ListedRule::notable`]. No listed token is all zeros.
fn notable_bits(kind: TokenType, layout: &RdnaLayout) -> u32 {
    match kind {
        TokenType::WaveStart | TokenType::WaveEnd | TokenType::WaveAlloc => 0,
        TokenType::Misc => {
            u32::from(StreamStatus::NOTABLE) << MISC_FLAGS.shift | layout.misc_packet_lost.in_place() as u32
        }
        _ => u32::MAX,
    }
}

/// Tokens that no scan wants. These and the instructions have their length and delta in their first byte.
fn is_idle(kind: TokenType) -> bool {
    matches!(kind, TokenType::Nop | TokenType::Time | TokenType::Exec)
}

fn is_instruction(kind: TokenType) -> bool {
    matches!(
        kind,
        TokenType::Inst | TokenType::Valu | TokenType::ImmedOne | TokenType::ImmedMask | TokenType::WaveReady
    )
}
