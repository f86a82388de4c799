//! The AVX2 kernel: 32 pieces of a block, one in each byte lane, advance by one byte a step.
//!
//! It rests on two facts of the token table. At most one token other than a NOP begins in any byte, and the common
//! tokens have their length and delta in their first byte.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::rules::NibbleTables;
use super::{BLOCK, BlockPosition, GuessedPiece, Guesses};

const LANES: usize = 32;
/// Bytes that a lane decodes before its piece, to find the true boundaries. That is enough for 96 % of starts.
const LEAD: usize = 32;
/// Steps whose deltas are summed in bytes. No unlisted token has a delta above 19.
const GROUP: usize = 8;
const MAX_STEPS: usize = BLOCK / LANES;
/// Rows are indexed modulo this, which spares the bounds checks.
const ROWS: usize = MAX_STEPS.next_power_of_two();

type LaneBytes = [u8; LANES];

/// Between vectors and arrays of integers of the same size.
macro_rules! cast {
    ($value:expr) => {{
        let value = $value;
        // SAFETY: used only on vectors and integer arrays, for which all bits are valid. `transmute` checks the sizes.
        #[allow(clippy::missing_transmute_annotations)]
        unsafe {
            std::mem::transmute(value)
        }
    }};
}

/// What the steps leave behind, to be read lane by lane.
#[repr(C, align(64))]
struct StepRecord {
    /// By step: twice the sum of the group's deltas up to its own, plus 1 where a token begins on the high nibble.
    /// A group's last step would not fit, but its sum is that of the next group.
    steps: [LaneBytes; ROWS],
    /// By group: the sum of the deltas before it. A piece's sum stays below 2^16.
    sums: [[u16; LANES]; ROWS / GROUP],
    /// By group: a bit for each step at which a listed token begins.
    listed: [LaneBytes; ROWS / GROUP],
    /// The same for the tokens of the sequence.
    in_sequence: [LaneBytes; ROWS / GROUP],
    /// One of those two by lane: a bit for each byte of the piece.
    bitmaps: [[u8; ROWS / GROUP]; LANES],
    /// `steps` by lane.
    pieces: [[u8; MAX_STEPS]; LANES],
}

/// The kernel's buffers.
#[derive(Default)]
pub(super) struct LaneBuffers(Option<Box<StepRecord>>);

/// Proof that the processor has the instructions used here.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let has_all = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        has_all.then_some(Self(()))
    }

    /// Guesses at up to `len` of `bytes`, which must go on for the scan's margin after them.
    pub(super) fn guess(
        self,
        tables: &NibbleTables,
        bytes: &[u8],
        len: usize,
        lanes: &mut LaneBuffers,
        guesses: &mut Guesses,
    ) {
        // SAFETY: a `StepRecord` is made of integers alone, for which zero is valid.
        let record = lanes.0.get_or_insert_with(|| unsafe { Box::new_zeroed().assume_init() });
        // A block may begin a few bytes late; the margin lets the pieces keep their size.
        let steps = ((len + LEAD) / LANES / 16 * 16).min(MAX_STEPS);
        // SAFETY: `self` exists only if `detect` found every feature that these functions enable.
        unsafe {
            if tables.has_sequence() {
                let ends = run::<true>(tables, bytes, steps, record);
                collect(record, steps, &ends, guesses);
                collect_sequence(&bytes[LEAD..], record, steps, guesses);
            } else {
                let ends = run::<false>(tables, bytes, steps, record);
                collect(record, steps, &ends, guesses);
            }
        }
    }

    #[inline(always)]
    pub(super) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        #[inline(never)]
        fn with_features<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only if `detect` found these features.
        unsafe { with_features(work) }
    }
}

/// The lanes' states when they entered and left their pieces.
struct LaneEnds {
    entry: LaneBytes,
    exit: LaneBytes,
}

#[target_feature(enable = "avx2")]
fn run<const SEQUENCE: bool>(tables: &NibbleTables, bytes: &[u8], steps: usize, record: &mut StepRecord) -> LaneEnds {
    let table = |table: &[u8; 16]| _mm256_broadcastsi128_si256(load(table));
    let by_second = |entry: fn(u8) -> u8| table(&std::array::from_fn(|second| entry(second as u8)));
    let length = table(&tables.length);
    let extra_by_first = table(&tables.extra_by_first);
    let extra_by_second = table(&tables.extra_by_second);
    let plain = table(&tables.plain);
    let doubled = table(&tables.doubled);
    let halved = table(&tables.halved);
    let doubled_of = by_second(NibbleTables::doubled_of);
    let halved_of = by_second(NibbleTables::halved_of);
    let listed = table(&tables.listed);
    let in_sequence = table(&tables.in_sequence);
    let zero = _mm256_setzero_si256();
    let nibble = _mm256_set1_epi8(15);

    let pieces = &bytes[..LANES * steps + LEAD + 16];
    let next_block = bytes.as_ptr().wrapping_add(LANES * steps);
    // Minus the nibbles left in each lane's token.
    let mut state = zero;
    let mut entry = zero;
    let mut sums = [zero; 2];
    let mut columns = [zero; 32];
    transpose_pieces(pieces, steps, 0, &mut columns, 0);
    for offset in (0..LEAD + steps).step_by(16) {
        transpose_pieces(pieces, steps, offset + 16, &mut columns, (offset + 16) % 32);
        for line in 0..16 * LANES / 64 {
            // A quarter of the lanes' next lines, and this step's share of the next block.
            _mm_prefetch::<_MM_HINT_T0>(
                pieces.as_ptr().wrapping_add((offset / 2 % LANES + line) * steps + offset + 96).cast(),
            );
            _mm_prefetch::<_MM_HINT_T1>(next_block.wrapping_add(offset * LANES + line * 64).cast());
        }
        if offset == LEAD {
            entry = state;
            sums = [zero; 2];
        }
        let mut byte = columns[offset % 32];
        let mut low = _mm256_and_si256(byte, nibble);
        for group in [offset, offset + GROUP] {
            // The lead's rows are overwritten, or lie past the piece.
            let row = group.wrapping_sub(LEAD) % ROWS / GROUP * GROUP;
            let mut sum = zero;
            let mut found = zero;
            let mut sequenced = zero;
            for step in 0..GROUP {
                let high = _mm256_and_si256(_mm256_srli_epi16::<4>(byte), nibble);
                byte = columns[(group + step + 1) % 32];
                let next_low = _mm256_and_si256(byte, nibble);
                // Now 0 where a token begins on the low nibble, -1 on the high one, as after a NOP, and less in mid-token.
                state = _mm256_min_epi8(state, _mm256_cmpeq_epi8(low, zero));
                let second = _mm256_blendv_epi8(high, next_low, state);
                // A shuffle gives 0 for a negative index, which silences the lanes in mid-token.
                let within = _mm256_cmpgt_epi8(_mm256_set1_epi8(-1), state);
                let first = _mm256_or_si256(_mm256_blendv_epi8(low, high, state), within);
                let of_first = |table| _mm256_shuffle_epi8(table, first);
                let of_second = |table| _mm256_shuffle_epi8(table, second);

                sum = _mm256_add_epi8(sum, _mm256_and_si256(second, of_first(plain)));
                sum = _mm256_add_epi8(sum, _mm256_and_si256(of_second(doubled_of), of_first(doubled)));
                sum = _mm256_add_epi8(sum, _mm256_min_epu8(of_second(halved_of), of_first(halved)));
                let twice = if step == GROUP - 1 { zero } else { _mm256_add_epi8(sum, sum) };
                record.steps[row + step] = to_bytes(_mm256_sub_epi8(twice, state));
                let extra = _mm256_and_si256(of_first(extra_by_first), of_second(extra_by_second));
                state = _mm256_add_epi8(state, _mm256_set1_epi8(2));
                // These never saturate, but the compiler keeps their order, which is the one with the least latency.
                state = _mm256_subs_epi8(_mm256_subs_epi8(state, of_first(length)), extra);
                // Averaging with 0xFF or 0 shifts that bit in from the top.
                found = _mm256_avg_epu8(found, of_first(listed));
                if SEQUENCE {
                    sequenced = _mm256_avg_epu8(sequenced, of_first(in_sequence));
                }
                low = next_low;
            }
            record.listed[row / GROUP] = to_bytes(found);
            if SEQUENCE {
                record.in_sequence[row / GROUP] = to_bytes(sequenced);
            }
            record.sums[row / GROUP] = cast!(sums);
            sums[0] = _mm256_add_epi16(sums[0], _mm256_cvtepu8_epi16(_mm256_castsi256_si128(sum)));
            sums[1] = _mm256_add_epi16(sums[1], _mm256_cvtepu8_epi16(_mm256_extracti128_si256::<1>(sum)));
        }
    }
    record.sums[steps / GROUP] = cast!(sums);
    LaneEnds { entry: to_bytes(entry), exit: to_bytes(state) }
}

/// Reads the record lane by lane into marks.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn collect(record: &mut StepRecord, steps: usize, ends: &LaneEnds, guesses: &mut Guesses) {
    let groups = steps / GROUP;
    record.listed[groups..groups.next_multiple_of(16)].fill([0; LANES]);
    by_lane(&record.listed[..groups.next_multiple_of(16)], &mut record.bitmaps);
    guesses.marks.resize(guesses.marks.len().max(LANES * steps), BlockPosition::default());
    let mut count = 0;
    for lane in 0..LANES {
        let first = count;
        let start = 2 * (lane * steps + LEAD) as u32;
        let words = &record.bitmaps[lane].as_chunks::<8>().0[..steps.div_ceil(64)];
        // Listed tokens come in clusters, so most words are empty. Visiting only the others saves mispredictions.
        let fours = record.bitmaps[lane].as_chunks::<32>().0[..MAX_STEPS.div_ceil(256)].iter();
        let empty = |four: &LaneBytes| {
            _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(cast!(*four), _mm256_setzero_si256())))
        };
        let empty_words = fours.rfold(0, |later, four| later << 4 | empty(four) as u32);
        let mut occupied = !empty_words & ((1 << words.len()) - 1);
        while occupied != 0 {
            let index = occupied.trailing_zeros() as usize;
            occupied &= occupied - 1;
            let mut word = u64::from_le_bytes(words[index]);
            let marks = &mut guesses.marks[count..count + word.count_ones() as usize];
            count += marks.len();
            for mark in marks {
                let step = (index * 64 + word.trailing_zeros() as usize) % ROWS;
                word &= word.wrapping_sub(1);
                let packed = u32::from(record.steps[step][lane]);
                *mark = BlockPosition {
                    position: start + 2 * step as u32 + packed % 2,
                    cycles: u32::from(record.sums[(step + 1) % ROWS / GROUP][lane]) + packed / 2,
                };
            }
        }
        let nibbles_left = |state: &LaneBytes| u32::from(state[lane].wrapping_neg());
        guesses.pieces.push(GuessedPiece {
            entry: BlockPosition { position: start + nibbles_left(&ends.entry), cycles: 0 },
            exit: BlockPosition {
                position: start + 2 * steps as u32 + nibbles_left(&ends.exit),
                cycles: record.sums[groups][lane].into(),
            },
            marks: first..count,
            sequence: 0..0,
        });
    }
}

/// For each set of a group's steps, the shuffle that brings the four bytes from each of them to the front.
static GATHERS: [[u32; GROUP]; 1 << GROUP] = {
    let mut gathers = [[0; GROUP]; _];
    let mut set = 0;
    while set < gathers.len() {
        let mut left = set as u32;
        let mut count = 0;
        while left != 0 {
            gathers[set][count] = left.trailing_zeros() * 0x0101_0101 + 0x0302_0100;
            left &= left - 1;
            count += 1;
        }
        set += 1;
    }
    gathers
};

/// Reads the record lane by lane into the sequence, a group at a time.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn collect_sequence(bytes: &[u8], record: &mut StepRecord, steps: usize, guesses: &mut Guesses) {
    let groups = (steps / GROUP).min(MAX_STEPS / GROUP);
    by_lane(&record.in_sequence[..groups.next_multiple_of(16)], &mut record.bitmaps);
    by_lane(&record.steps[..steps], &mut record.pieces);
    let all = _mm256_set1_epi32;
    for (lane, piece) in (0..LANES).zip(&mut guesses.pieces) {
        let (words, clocks) = guesses.sequence.room(groups * GROUP);
        let bytes = &bytes[lane * steps..][..groups * GROUP + 8];
        let sets = &record.bitmaps[lane][..groups];
        let mut count = 0;
        let mut sum = all(0);
        for (group, (&set, packed)) in sets.iter().zip(record.pieces[lane].as_chunks::<GROUP>().0).enumerate() {
            let gather: __m256i = cast!(GATHERS[usize::from(set)]);
            // SAFETY: `bytes` go on for 8 after the last group.
            let window = unsafe { _mm_loadu_si128(bytes.as_ptr().add(group * GROUP).cast()) };
            let packed = _mm256_shuffle_epi8(_mm256_set1_epi64x(i64::from_le_bytes(*packed)), gather);
            let word = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(window), gather);
            let word = _mm256_srlv_epi32(word, _mm256_and_si256(_mm256_slli_epi32::<2>(packed), all(4)));
            let next_sum = _mm256_set1_epi16(record.sums[group + 1][lane] as i16);
            let within = _mm256_and_si256(_mm256_srli_epi32::<1>(packed), all(0x7F));
            let is_last = _mm256_cmpeq_epi32(gather, all(GATHERS[1 << (GROUP - 1)][0] as i32));
            let clock = _mm256_blendv_epi8(_mm256_add_epi16(sum, within), next_sum, is_last);
            // SAFETY: both have room for a whole vector for each group, and no group adds more than that to `count`.
            unsafe {
                _mm256_storeu_si256(words.as_mut_ptr().add(count).cast(), word);
                _mm256_storeu_si256(clocks.as_mut_ptr().add(count).cast(), clock);
            }
            count += set.count_ones() as usize;
            sum = next_sum;
        }
        piece.sequence = guesses.sequence.len()..guesses.sequence.len() + count;
        guesses.sequence.keep(count);
    }
}

/// Turns whole sixteens of rows into a list for each lane.
#[target_feature(enable = "avx2")]
#[inline]
fn by_lane<const N: usize>(rows: &[LaneBytes], lanes: &mut [[u8; N]; LANES]) {
    for (rows, at) in rows.as_chunks::<16>().0.iter().zip(0..N / 16) {
        for (lane, halves) in transpose(cast!(*rows)).into_iter().enumerate() {
            let [low, high]: [[u8; 16]; 2] = cast!(halves);
            lanes[lane].as_chunks_mut().0[at] = low;
            lanes[lane + 16].as_chunks_mut().0[at] = high;
        }
    }
}

/// Puts the 16 bytes at `offset` of every piece into `columns` from `at`, each column holding one byte of each piece.
#[target_feature(enable = "avx2")]
#[inline]
fn transpose_pieces(pieces: &[u8], stride: usize, offset: usize, columns: &mut [__m256i; 32], at: usize) {
    let pieces = &pieces[offset..offset + (LANES - 1) * stride + 16];
    // SAFETY: the 16 bytes read end at most at `(LANES - 1) * stride + 16`, which is the length of `pieces`.
    let piece = |lane: usize| unsafe { _mm_loadu_si128(pieces.as_ptr().add(lane * stride).cast()) };
    let mut rows = [_mm256_setzero_si256(); 16];
    for (lane, row) in rows.iter_mut().enumerate() {
        *row = _mm256_set_m128i(piece(lane + 16), piece(lane));
    }
    columns[at..at + 16].copy_from_slice(&transpose(rows));
}

/// Transposes the 16 by 16 bytes of each half. Interleaving rows `i` and `i + 8` rotates the bits of a byte's
/// coordinates by one, so four rounds swap row and column.
#[target_feature(enable = "avx2")]
#[inline]
fn transpose(mut rows: [__m256i; 16]) -> [__m256i; 16] {
    for _ in 0..4 {
        let before = rows;
        for row in 0..8 {
            rows[2 * row] = _mm256_unpacklo_epi8(before[row], before[row + 8]);
            rows[2 * row + 1] = _mm256_unpackhi_epi8(before[row], before[row + 8]);
        }
    }
    rows
}

#[inline(always)]
fn load(table: &[u8; 16]) -> __m128i {
    cast!(*table)
}

#[inline(always)]
fn to_bytes(vector: __m256i) -> LaneBytes {
    cast!(vector)
}
