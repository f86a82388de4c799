//! Brings the tokens with some kind of note together, each with the sum of the noted deltas up to its own.

use std::arch::x86_64::*;

use super::super::Sequence;
use super::notes::{DELTA, HIGH, INSTRUCTION, LISTED};
use super::{VECTOR_BYTES, WORDS, bytes_of, lengthen, load, store};

/// The bytes that are taken at a time. A vector then also holds the rest of the first word of a token in the last.
const WINDOW: usize = VECTOR_BYTES - 4;
const IN_WINDOW: u64 = (1 << WINDOW) - 1;
/// A listed token has at least five nibbles, and one of the sequence three.
const MIN_LISTED_NIBBLES: usize = 5;
const MIN_SEQUENCE_NIBBLES: usize = 3;

/// The listed tokens of a block. Each list goes on for a vector after the first `len`.
#[derive(Default)]
pub(super) struct ListedTokens {
    pub(super) words: Vec<u32>,
    pub(super) clocks: Vec<u32>,
    /// Nibbles from the start of the block.
    pub(super) positions: Vec<u32>,
    pub(super) len: usize,
}

/// What all notes of a block come to.
pub(super) struct NoteTotals {
    pub(super) cycles: u32,
    pub(super) has_instructions: bool,
}

/// The tokens of one window that have yet to be taken.
struct WindowTokens {
    /// A byte for each: its own byte's index, and its note's [`HIGH`].
    places: __m512i,
    /// The window's bytes from their low nibble, and from their high one.
    bytes: [__m512i; 2],
    /// For each byte, the deltas up to its own within its group of eight.
    within_groups: __m512i,
    /// For each group, the clock before it.
    before_groups: __m512i,
}

/// Up to [`WORDS`] tokens.
struct TokenVector {
    words: __m512i,
    clocks: __m512i,
    /// The low byte of each is as in [`WindowTokens::places`].
    places: __m512i,
}

/// `notes` end with a vector of zeros.
#[inline(never)]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub(super) fn listed(bytes: &[u8], notes: &[u8], listed: &mut ListedTokens) -> NoteTotals {
    let ListedTokens { words, clocks, positions, len } = listed;
    let room = 2 * notes.len() / MIN_LISTED_NIBBLES + WORDS;
    let [words, clocks, positions] = [words, clocks, positions].map(|list| {
        lengthen(list, room);
        &mut list[..room]
    });
    let mut count = 0;
    let mut clock = _mm512_setzero_si512();
    // Most windows have nothing listed. Their deltas are only summed by group, until one has.
    let mut pending = _mm512_setzero_si512();
    let mut all_notes = _mm512_setzero_si512();
    for (start, notes) in windows(notes) {
        let notes = load(notes);
        let wanted = _mm512_movepi8_mask(notes) & IN_WINDOW;
        if wanted != 0 {
            clock = _mm512_add_epi64(clock, total(std::mem::replace(&mut pending, _mm512_setzero_si512())));
            let mut window = window_tokens(&bytes[start..], notes, wanted, clock);
            let end = count + wanted.count_ones() as usize;
            for at in (count..end).step_by(WORDS) {
                let tokens = take(&mut window);
                store(&mut words[at..], tokens.words);
                store(&mut clocks[at..], tokens.clocks);
                store(&mut positions[at..], positions_of(tokens.places, start));
            }
            count = end;
        }
        pending = _mm512_add_epi64(pending, sums_of_groups(notes));
        all_notes = _mm512_or_si512(all_notes, notes);
    }
    *len = count;
    let has_instructions = _mm512_test_epi8_mask(all_notes, _mm512_set1_epi8(INSTRUCTION as i8)) != 0;
    NoteTotals { cycles: _mm512_cvtsi512_si32(_mm512_add_epi64(clock, total(pending))) as u32, has_instructions }
}

/// Appends the instructions and the listed tokens, with clocks that count on from `first_clock`.
#[inline(never)]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
pub(super) fn sequence(bytes: &[u8], notes: &[u8], first_clock: u32, sequence: &mut Sequence) {
    let (words, clocks) = sequence.room(2 * notes.len() / MIN_SEQUENCE_NIBBLES + 2 * WORDS);
    let mut count = 0;
    let mut clock = _mm512_set1_epi64(first_clock.into());
    for (start, notes) in windows(notes) {
        let notes = load(notes);
        let wanted = _mm512_test_epi8_mask(notes, within_window(INSTRUCTION | LISTED));
        let mut window = window_tokens(&bytes[start..], notes, wanted, clock);
        let end = count + wanted.count_ones() as usize;
        let mut append = |at: usize| {
            let tokens = take(&mut window);
            store(&mut words[at..], tokens.words);
            store(&mut clocks[at..], tokens.clocks);
        };
        // A window has about one vector of them, so a branch on the second would be mispredicted.
        append(count);
        append(count + WORDS);
        if end > count + 2 * WORDS {
            append(count + 2 * WORDS);
        }
        count = end;
        clock = _mm512_add_epi64(clock, total(sums_of_groups(notes)));
    }
    sequence.keep(count);
}

/// The byte at which each window begins, and a vector's worth of notes from there.
#[inline(always)]
fn windows(notes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    std::iter::from_fn(move || {
        // The zeros at the end begin no window.
        let window = (start, notes.get(start..=start + VECTOR_BYTES)?);
        start += WINDOW;
        Some(window)
    })
}

/// A mask for these parts of a window's notes.
#[inline(always)]
fn within_window(parts: u8) -> __m512i {
    bytes_of(|index| if usize::from(index) < WINDOW { parts } else { 0 })
}

/// The deltas of each eight notes.
#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn sums_of_groups(notes: __m512i) -> __m512i {
    _mm512_sad_epu8(_mm512_and_si512(notes, within_window(DELTA)), _mm512_setzero_si512())
}

/// The sum of all 64-bit numbers, in each of them.
#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn total(numbers: __m512i) -> __m512i {
    let fours = _mm512_add_epi64(numbers, _mm512_alignr_epi64::<4>(numbers, numbers));
    let twos = _mm512_add_epi64(fours, _mm512_alignr_epi64::<2>(fours, fours));
    _mm512_add_epi64(twos, _mm512_alignr_epi64::<1>(twos, twos))
}

/// `wanted` has a bit for each byte in which a token to be taken begins. `clock` is in each 64 bits.
#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn window_tokens(bytes: &[u8], notes: __m512i, wanted: u64, clock: __m512i) -> WindowTokens {
    /// For each group, a bit for each group before it.
    const EARLIER: u64 = 0x7F3F_1F0F_0703_0100;
    let places = _mm512_or_si512(_mm512_and_si512(notes, _mm512_set1_epi8(HIGH as i8)), bytes_of(|index| index));
    // The sum of eight deltas fits a byte, since none is above 19.
    let within_groups = _mm512_mullo_epi64(_mm512_and_si512(notes, within_window(DELTA)), _mm512_set1_epi8(1));
    let earlier = _mm512_maskz_permutexvar_epi8(EARLIER, bytes_of(|index| index % 8 * 8 + 7), within_groups);
    WindowTokens {
        places: _mm512_maskz_compress_epi8(wanted, places),
        bytes: [load(bytes), _mm512_shrdi_epi64::<4>(load(bytes), load(&bytes[8..]))],
        within_groups,
        before_groups: _mm512_add_epi64(clock, _mm512_sad_epu8(earlier, _mm512_setzero_si512())),
    }
}

#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn take(window: &mut WindowTokens) -> TokenVector {
    const LOW_BYTES: u64 = u64::MAX / 15;
    let places = _mm512_permutexvar_epi8(bytes_of(|index| index / 4), window.places);
    window.places = _mm512_alignr_epi32::<{ WORDS as i32 / 4 }>(window.places, window.places);
    let four_bytes = _mm512_add_epi8(places, bytes_of(|index| index % 4));
    // The low half of its group's 64 bits.
    let group = _mm512_and_si512(_mm512_srli_epi32::<2>(places), _mm512_set1_epi32(14));
    TokenVector {
        words: _mm512_permutex2var_epi8(window.bytes[0], four_bytes, window.bytes[1]),
        clocks: _mm512_add_epi32(
            _mm512_permutexvar_epi32(group, window.before_groups),
            _mm512_maskz_permutexvar_epi8(LOW_BYTES, places, window.within_groups),
        ),
        places,
    }
}

/// The nibbles at which the tokens of the window at byte `start` begin.
#[inline]
#[target_feature(enable = "avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt")]
fn positions_of(places: __m512i, start: usize) -> __m512i {
    let twice_the_byte = _mm512_and_si512(_mm512_add_epi32(places, places), _mm512_set1_epi32(2 * (HIGH as i32 - 1)));
    let is_high = _mm512_srli_epi32::<30>(places);
    _mm512_add_epi32(_mm512_or_si512(twice_the_byte, is_high), _mm512_set1_epi32(2 * start as i32))
}
