//! A *note* for each byte of a block, which says what begins there. At most one token other than a NOP does.
//!
//! 128 pieces of the block, one in each byte lane, advance by one byte a step from guessed starts. Where a piece does not
//! begin at the end of the one before, its notes are then mended up to where the true path meets the guessed one.

use std::arch::x86_64::*;
use std::ops::Range;

use super::super::BLOCK;
use super::super::rules::ScanRules;
use super::super::vector::cast;
use super::{VECTOR_BYTES, lengthen, load};
use crate::sqtt::shape::TokenType;
use crate::sqtt::word_at;

// The parts of a note.
/// The token's delta, if it is not listed, or is for the wave list.
pub(super) const DELTA: u8 = 0x1F;
pub(super) const INSTRUCTION: u8 = 0x20;
/// It begins on the high nibble.
pub(super) const HIGH: u8 = 0x40;
pub(super) const LISTED: u8 = 0x80;

/// A step takes about 20 clocks from one state to the next, which leaves time for a second vector.
const CHAINS: usize = 2;
const LANES: usize = CHAINS * VECTOR_BYTES;
/// Bytes that a lane decodes before its piece, to find the true boundaries.
const LEAD: usize = 32;
/// Steps whose bytes are transposed together.
const TILE: usize = 16;
/// Those of a whole block, and of one that takes the rest of its scan along.
const USUAL_STEPS: usize = BLOCK / LANES;
const MOST_STEPS: usize = USUAL_STEPS + TILE;

/// By a token's first byte.
pub(in crate::sqtt::scan) struct NoteTables {
    nibbles: [u8; 256],
    notes: [u8; 256],
}

impl NoteTables {
    pub(in crate::sqtt::scan) fn new(rules: &ScanRules) -> Self {
        let note = |byte: usize| {
            let rule = rules.rule(byte as u64);
            let delta = rule.shape.delta(byte as u64) as u8;
            match rule.shape.kind {
                _ if rule.is_instruction => INSTRUCTION | delta,
                _ if !rule.listed => delta,
                TokenType::WaveStart | TokenType::WaveEnd if !rules.has_sequence() => LISTED | delta,
                TokenType::WaveAlloc if !rules.has_sequence() => delta,
                _ => LISTED,
            }
        };
        Self { nibbles: std::array::from_fn(|byte| rules.shape(byte as u64).nibbles), notes: std::array::from_fn(note) }
    }
}

/// The nibbles left in each lane's token when it entered and left its piece.
struct PieceEnds {
    entry: [u8; LANES],
    exit: [u8; LANES],
}

/// Writes the notes of the first `len` of `bytes`, and a vector of zeros after them. The bytes must go on for the scan's
/// margin, and a token begins at nibble `position`. Gives the nibble after the last token that begins in them.
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub(super) fn write(tables: &NoteTables, bytes: &[u8], len: usize, mut position: usize, notes: &mut Vec<u8>) -> usize {
    // The lanes may pass `len`, as long as there is something to read.
    let tiles = (len - LEAD).div_ceil(LANES * TILE).min((bytes.len() - LEAD - TILE) / (LANES * TILE));
    let steps = tiles * TILE;
    lengthen(notes, len.max(LEAD + LANES * steps) + VECTOR_BYTES);
    let ends = match steps {
        USUAL_STEPS => step_lanes::<USUAL_STEPS>(tables, bytes, steps, position, notes),
        MOST_STEPS => step_lanes::<MOST_STEPS>(tables, bytes, steps, position, notes),
        _ => step_lanes::<0>(tables, bytes, steps, position, notes),
    };
    let mut noted = LEAD;
    position = 2 * LEAD + usize::from(ends.entry[0]);
    for lane in 0..LANES {
        let piece = noted..len.min(noted + steps);
        let is_true = position == 2 * piece.start + usize::from(ends.entry[lane]);
        let mended = if is_true { None } else { mend(tables, bytes, piece.clone(), position, notes) };
        if mended.is_none() && piece.len() < steps {
            // The lane left its piece only after `len`, so its path is taken up at its last note.
            if let Some(byte) = piece.rev().find(|&byte| is_of_token(notes[byte])) {
                (noted, position) = (byte, 2 * byte + usize::from(notes[byte] & HIGH != 0));
            }
            break;
        }
        noted = piece.end;
        position = mended.unwrap_or(2 * noted + usize::from(ends.exit[lane]));
    }
    notes[noted..len + VECTOR_BYTES].fill(0);
    mend(tables, bytes, noted..len, position, notes).expect("no path is left to meet")
}

#[inline(never)]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn step_lanes<const KNOWN_STEPS: usize>(
    tables: &NoteTables,
    bytes: &[u8],
    steps: usize,
    first_nibble: usize,
    notes: &mut [u8],
) -> PieceEnds {
    // With a constant, the lanes' addresses need no registers.
    let steps = if KNOWN_STEPS > 0 { KNOWN_STEPS } else { steps };
    let vectors = |table: &[u8; 256]| [0, 1, 2, 3].map(|quarter| load(&table[quarter * VECTOR_BYTES..]));
    let [lengths, meanings] = [vectors(&tables.nibbles), vectors(&tables.notes)];
    let next_block = bytes.as_ptr().wrapping_add(LANES * steps);
    let start_of = |chain: usize| chain * VECTOR_BYTES * steps;

    let zero = _mm512_setzero_si512();
    let mut left = [_mm512_set1_epi8(first_nibble as i8); CHAINS];
    let mut entry = left;
    // A step needs the byte after its own, so reading is a tile ahead.
    let mut columns = [[zero; 2 * TILE]; CHAINS];
    let mut tiles = [[zero; TILE]; CHAINS];
    for ahead in (0..=LEAD + steps).step_by(TILE) {
        for (chain, columns) in columns.iter_mut().enumerate() {
            columns.as_chunks_mut().0[ahead / TILE % 2] = read_tile(&bytes[start_of(chain) + ahead..], steps);
        }
        let Some(offset) = ahead.checked_sub(TILE) else { continue };
        let mut current = [0, 1].map(|chain| columns[chain][offset % (2 * TILE)]);
        for step in 0..TILE {
            for chain in 0..CHAINS {
                let line = (offset + step) * CHAINS + chain;
                _mm_prefetch::<_MM_HINT_T1>(next_block.wrapping_add(line * VECTOR_BYTES).cast());
                let next = columns[chain][(offset + step + 1) % (2 * TILE)];
                tiles[chain][step] = take_byte(&mut left[chain], current[chain], next, lengths, meanings);
                current[chain] = next;
            }
        }
        if offset < LEAD {
            entry = left;
            // The first lane is no guess, and no other has the notes of its lead.
            notes[offset..][..TILE].copy_from_slice(&tiles[0].map(|all| _mm512_cvtsi512_si32(all) as u8));
        } else {
            for (chain, &tile) in tiles.iter().enumerate() {
                write_tile(tile, &mut notes[start_of(chain) + offset..], steps);
            }
        }
    }
    PieceEnds { entry: cast!(entry), exit: cast!(left) }
}

/// Gives the notes of a byte of each lane. `left` has the nibbles that are left of the lanes' tokens.
#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn take_byte(
    left: &mut __m512i,
    byte: __m512i,
    next: __m512i,
    lengths: [__m512i; 4],
    meanings: [__m512i; 4],
) -> __m512i {
    const SELECT: i32 = 0xCA;
    let [one, two, nibble, high] = [1, 2, 15, HIGH].map(|value| _mm512_set1_epi8(value as i8));
    let from_high =
        _mm512_ternarylogic_epi32::<SELECT>(nibble, _mm512_srli_epi16::<4>(byte), _mm512_slli_epi16::<4>(next));
    // A NOP in the low nibble is passed over.
    let before = _mm512_mask_max_epu8(*left, _mm512_testn_epi8_mask(byte, nibble), *left, one);
    let begins = _mm512_cmplt_epu8_mask(before, two);
    let is_high = _mm512_cmpeq_epi8_mask(before, one);
    let first = _mm512_mask_blend_epi8(is_high, byte, from_high);
    let after = _mm512_sub_epi8(before, two);
    *left = _mm512_mask_add_epi8(after, begins, after, look_up(lengths, first));
    _mm512_maskz_add_epi8(begins, look_up(meanings, first), _mm512_maskz_mov_epi8(is_high, high))
}

#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn look_up(table: [__m512i; 4], indices: __m512i) -> __m512i {
    let low = _mm512_permutex2var_epi8(table[0], indices, table[1]);
    let high = _mm512_permutex2var_epi8(table[2], indices, table[3]);
    _mm512_mask_blend_epi8(_mm512_movepi8_mask(indices), low, high)
}

/// The first bytes of pieces that lie `stride` apart. Each vector has one byte of every piece.
#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn read_tile(pieces: &[u8], stride: usize) -> [__m512i; TILE] {
    let pieces = &pieces[..(VECTOR_BYTES - 1) * stride + TILE];
    // SAFETY: the bytes read end at most at `(VECTOR_BYTES - 1) * stride + TILE`, which is the length of `pieces`.
    let piece = |lane: usize| unsafe { pieces.as_ptr().add(lane * stride).cast::<__m128i>().read_unaligned() };
    let mut rows = [_mm512_setzero_si512(); TILE];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = _mm512_castsi128_si512(piece(index));
        *row = _mm512_inserti32x4::<1>(*row, piece(index + TILE));
        *row = _mm512_inserti32x4::<2>(*row, piece(index + 2 * TILE));
        *row = _mm512_inserti32x4::<3>(*row, piece(index + 3 * TILE));
    }
    transpose(rows)
}

/// The reverse of [`read_tile`].
#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn write_tile(tile: [__m512i; TILE], pieces: &mut [u8], stride: usize) {
    let pieces = &mut pieces[..(VECTOR_BYTES - 1) * stride + TILE];
    for (index, &row) in transpose(tile).iter().enumerate() {
        let quarters = [
            _mm512_castsi512_si128(row),
            _mm512_extracti32x4_epi32::<1>(row),
            _mm512_extracti32x4_epi32::<2>(row),
            _mm512_extracti32x4_epi32::<3>(row),
        ];
        for (quarter, &bytes) in quarters.iter().enumerate() {
            // SAFETY: as in `read_tile`.
            unsafe {
                pieces.as_mut_ptr().add((index + quarter * TILE) * stride).cast::<__m128i>().write_unaligned(bytes)
            };
        }
    }
}

/// Transposes the 16 by 16 bytes of each quarter, as the other vector kernel does those of each half.
#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn transpose(mut rows: [__m512i; TILE]) -> [__m512i; TILE] {
    for _ in 0..4 {
        let before = rows;
        for row in 0..TILE / 2 {
            rows[2 * row] = _mm512_unpacklo_epi8(before[row], before[row + TILE / 2]);
            rows[2 * row + 1] = _mm512_unpackhi_epi8(before[row], before[row + TILE / 2]);
        }
    }
    rows
}

/// A note with nothing but its nibble need not be a token's.
fn is_of_token(note: u8) -> bool {
    note & !HIGH != 0
}

/// Rewrites the notes of `piece` along the true path from nibble `position`. Gives the position after the piece, or `None`
/// if that path has met the one that the notes were of.
fn mend(
    tables: &NoteTables,
    bytes: &[u8],
    piece: Range<usize>,
    mut position: usize,
    notes: &mut [u8],
) -> Option<usize> {
    for byte in piece {
        if position == 2 * byte && bytes[byte] & 15 == 0 {
            position += 1;
        }
        let mut note = 0;
        if position / 2 == byte {
            let first = usize::from(word_at(bytes, position) as u8);
            note = tables.notes[first] | if position % 2 == 1 { HIGH } else { 0 };
            position += usize::from(tables.nibbles[first]);
        }
        if is_of_token(note) && note == notes[byte] {
            return None;
        }
        notes[byte] = note;
    }
    Some(position)
}
