//! The vector kernel: 32 pieces of a block, one in each byte lane, advance by one byte a step.
//!
//! It rests on two facts of the token table. At most one token other than a NOP begins in any byte, and the common
//! tokens have their length and delta in their first byte. Everything here is inlined into a function that may use the
//! instructions of a [`Vector`].

#![allow(unsafe_code)]

use super::rules::NibbleTables;
use super::vector::{LANES, LaneBytes, Vector};
use super::{BLOCK, BlockPosition, GuessedPiece, Guesses};

/// Bytes that a lane decodes before its piece, to find the true boundaries. That is enough for 96 % of starts.
const LEAD: usize = 32;
/// Steps whose deltas are summed in bytes. No unlisted token has a delta above 19.
const GROUP: usize = 8;
const MAX_STEPS: usize = BLOCK / LANES;
/// Rows are indexed modulo this, which spares the bounds checks.
const ROWS: usize = MAX_STEPS.next_power_of_two();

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

/// The lanes' states when they entered and left their pieces.
struct LaneEnds {
    entry: LaneBytes,
    exit: LaneBytes,
}

/// Guesses at up to `len` of `bytes`, which must go on for the scan's margin after them.
pub(super) fn guess<V: Vector>(
    cpu: V::Cpu,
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
    let ends = if tables.has_sequence() {
        run::<V, true>(cpu, tables, bytes, steps, record)
    } else {
        run::<V, false>(cpu, tables, bytes, steps, record)
    };
    V::run(
        cpu,
        #[inline(always)]
        || collect::<V>(cpu, record, steps, &ends, guesses),
    );
    if tables.has_sequence() {
        V::run(
            cpu,
            #[inline(always)]
            || collect_sequence::<V>(cpu, &bytes[LEAD..], record, steps, guesses),
        );
    }
}

fn run<V: Vector, const SEQUENCE: bool>(
    cpu: V::Cpu,
    tables: &NibbleTables,
    bytes: &[u8],
    steps: usize,
    record: &mut StepRecord,
) -> LaneEnds {
    V::run(
        cpu,
        #[inline(always)]
        move || step_lanes::<V, SEQUENCE>(cpu, tables, bytes, steps, record),
    )
}

#[inline(always)]
fn step_lanes<V: Vector, const SEQUENCE: bool>(
    cpu: V::Cpu,
    tables: &NibbleTables,
    bytes: &[u8],
    steps: usize,
    record: &mut StepRecord,
) -> LaneEnds {
    let length = V::table(cpu, tables.length);
    let extra_by_first = V::table(cpu, tables.extra_by_first);
    let extra_by_second = V::table(cpu, tables.extra_by_second);
    let plain = V::table(cpu, tables.plain);
    let doubled = V::table(cpu, tables.doubled);
    let halved = V::table(cpu, tables.halved);
    let doubled_of = V::table(cpu, std::array::from_fn(|second| NibbleTables::doubled_of(second as u8)));
    let halved_of = V::table(cpu, std::array::from_fn(|second| NibbleTables::halved_of(second as u8)));
    let listed = V::table(cpu, tables.listed);
    let in_sequence = V::table(cpu, tables.in_sequence);
    let zero = V::all(cpu, 0);
    let two = V::all(cpu, 2);
    let minus_one = V::all(cpu, u8::MAX);
    let nibble = V::all(cpu, 15);

    let pieces = &bytes[..LANES * steps + LEAD + 16];
    let next_block = bytes.as_ptr().wrapping_add(LANES * steps);
    // Minus the nibbles left in each lane's token.
    let mut state = zero;
    let mut entry = zero;
    let mut sums = [zero; 2];
    let mut columns = [zero; 32];
    transpose_pieces(cpu, pieces, steps, 0, &mut columns, 0);
    for offset in (0..LEAD + steps).step_by(16) {
        transpose_pieces(cpu, pieces, steps, offset + 16, &mut columns, (offset + 16) % 32);
        for line in 0..16 * LANES / 64 {
            // A quarter of the lanes' next lines, and this step's share of the next block.
            V::prefetch_near(pieces.as_ptr().wrapping_add((offset / 2 % LANES + line) * steps + offset + 96));
            V::prefetch_far(next_block.wrapping_add(offset * LANES + line * 64));
        }
        if offset == LEAD {
            entry = state;
            sums = [zero; 2];
        }
        let mut byte = columns[offset % 32];
        let mut low = byte.and(nibble);
        for group in [offset, offset + GROUP] {
            // The lead's rows are overwritten, or lie past the piece.
            let row = group.wrapping_sub(LEAD) % ROWS / GROUP * GROUP;
            let mut sum = zero;
            let mut found = zero;
            let mut sequenced = zero;
            for step in 0..GROUP {
                let high = byte.high_nibbles();
                byte = columns[(group + step + 1) % 32];
                let next_low = byte.and(nibble);
                // Now 0 where a token begins on the low nibble, -1 on the high one, as after a NOP, and less in mid-token.
                state = state.min_signed(low.equals(zero));
                let second = state.select(next_low, high);
                // A look-up gives 0 for a negative index, which silences the lanes in mid-token.
                let first = state.select(high, low).or(minus_one.exceeds_signed(state));

                sum = sum.add(second.and(plain.look_up(first)));
                sum = sum.add(doubled_of.look_up(second).and(doubled.look_up(first)));
                sum = sum.add(halved_of.look_up(second).min(halved.look_up(first)));
                let twice = if step == GROUP - 1 { zero } else { sum.add(sum) };
                record.steps[row + step] = twice.sub(state).to_bytes();
                let extra = extra_by_first.look_up(first).and(extra_by_second.look_up(second));
                // These never saturate, but the compiler keeps their order, which is the one with the least latency.
                state = state.add(two).sub_saturating(length.look_up(first)).sub_saturating(extra);
                // Averaging with 0xFF or 0 shifts that bit in from the top.
                found = found.average(listed.look_up(first));
                if SEQUENCE {
                    sequenced = sequenced.average(in_sequence.look_up(first));
                }
                low = next_low;
            }
            record.listed[row / GROUP] = found.to_bytes();
            if SEQUENCE {
                record.in_sequence[row / GROUP] = sequenced.to_bytes();
            }
            record.sums[row / GROUP] = V::to_u16(sums);
            let widened = sum.widen();
            sums = [sums[0].add_u16(widened[0]), sums[1].add_u16(widened[1])];
        }
    }
    record.sums[steps / GROUP] = V::to_u16(sums);
    LaneEnds { entry: entry.to_bytes(), exit: state.to_bytes() }
}

/// Reads the record lane by lane into marks.
#[inline(always)]
fn collect<V: Vector>(cpu: V::Cpu, record: &mut StepRecord, steps: usize, ends: &LaneEnds, guesses: &mut Guesses) {
    let groups = steps / GROUP;
    record.listed[groups..groups.next_multiple_of(16)].fill([0; LANES]);
    by_lane::<V, _>(cpu, &record.listed[..groups.next_multiple_of(16)], &mut record.bitmaps);
    guesses.marks.resize(guesses.marks.len().max(LANES * steps), BlockPosition::default());
    let mut count = 0;
    for lane in 0..LANES {
        let first = count;
        let start = 2 * (lane * steps + LEAD) as u32;
        let words = &record.bitmaps[lane].as_chunks::<8>().0[..steps.div_ceil(64)];
        // Listed tokens come in clusters, so most words are empty. Visiting only the others saves mispredictions.
        let mut empty_words = 0;
        for &four in record.bitmaps[lane].as_chunks().0[..MAX_STEPS.div_ceil(256)].iter().rev() {
            empty_words = empty_words << 4 | V::from_bytes(cpu, four).empty_u64s();
        }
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

/// For each set of a group's steps, the indices that bring the four bytes from each of them to the front.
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
#[inline(always)]
fn collect_sequence<V: Vector>(
    cpu: V::Cpu,
    bytes: &[u8],
    record: &mut StepRecord,
    steps: usize,
    guesses: &mut Guesses,
) {
    let groups = (steps / GROUP).min(MAX_STEPS / GROUP);
    by_lane::<V, _>(cpu, &record.in_sequence[..groups.next_multiple_of(16)], &mut record.bitmaps);
    by_lane::<V, _>(cpu, &record.steps[..steps], &mut record.pieces);
    let one = V::from_u32(cpu, [1; _]);
    let low_byte = V::from_u32(cpu, [0xFF; _]);
    let last_step = V::from_u32(cpu, [GATHERS[1 << (GROUP - 1)][0]; _]);
    for (lane, piece) in (0..LANES).zip(&mut guesses.pieces) {
        let (words, clocks) = guesses.sequence.room(groups * GROUP);
        let bytes = &bytes[lane * steps..][..groups * GROUP + 8];
        let sets = &record.bitmaps[lane][..groups];
        let mut count = 0;
        let mut sum = V::all(cpu, 0);
        for (group, (&set, &packed)) in sets.iter().zip(record.pieces[lane].as_chunks::<GROUP>().0).enumerate() {
            let gather = V::from_u32(cpu, GATHERS[usize::from(set)]);
            // SAFETY: `bytes` go on for 8 after the last group.
            let window = unsafe { bytes.as_ptr().add(group * GROUP).cast::<[u8; 16]>().read() };
            let packed = V::all_u64(cpu, u64::from_le_bytes(packed)).look_up(gather).and(low_byte);
            let word = V::table(cpu, window).look_up(gather).drop_nibbles_u32(packed.and(one));
            let next_sum = V::all_u16(cpu, record.sums[group + 1][lane]);
            let clock = gather.equals_u32(last_step).select(next_sum, sum.add_u16(packed.halve_u32()));
            // SAFETY: both have room for a whole vector for each group, and no group adds more than that to `count`.
            unsafe {
                words.as_mut_ptr().add(count).cast::<LaneBytes>().write(word.to_bytes());
                clocks.as_mut_ptr().add(count).cast::<LaneBytes>().write(clock.to_bytes());
            }
            count += set.count_ones() as usize;
            sum = next_sum;
        }
        piece.sequence = guesses.sequence.len()..guesses.sequence.len() + count;
        guesses.sequence.keep(count);
    }
}

/// Turns whole sixteens of rows into a list for each lane.
#[inline(always)]
fn by_lane<V: Vector, const N: usize>(cpu: V::Cpu, rows: &[LaneBytes], lanes: &mut [[u8; N]; LANES]) {
    for (rows, at) in rows.as_chunks::<16>().0.iter().zip(0..N / 16) {
        let mut vectors = [V::all(cpu, 0); 16];
        for (vector, &row) in vectors.iter_mut().zip(rows) {
            *vector = V::from_bytes(cpu, row);
        }
        for (lane, halves) in transpose(vectors).into_iter().enumerate() {
            let [low, high] = halves.to_halves();
            lanes[lane].as_chunks_mut().0[at] = low;
            lanes[lane + 16].as_chunks_mut().0[at] = high;
        }
    }
}

/// Puts the 16 bytes at `offset` of every piece into `columns` from `at`, each column holding one byte of each piece.
#[inline(always)]
fn transpose_pieces<V: Vector>(
    cpu: V::Cpu,
    pieces: &[u8],
    stride: usize,
    offset: usize,
    columns: &mut [V; 32],
    at: usize,
) {
    let pieces = &pieces[offset..offset + (LANES - 1) * stride + 16];
    // SAFETY: the 16 bytes read end at most at `(LANES - 1) * stride + 16`, which is the length of `pieces`.
    let piece = |lane: usize| unsafe { pieces.as_ptr().add(lane * stride).cast::<[u8; 16]>().read() };
    let mut rows = [V::all(cpu, 0); 16];
    for (lane, row) in rows.iter_mut().enumerate() {
        *row = V::from_halves(cpu, piece(lane), piece(lane + 16));
    }
    columns[at..at + 16].copy_from_slice(&transpose(rows));
}

/// Transposes the 16 by 16 bytes of each half. Interleaving rows `i` and `i + 8` rotates the bits of a byte's
/// coordinates by one, so four rounds swap row and column.
#[inline(always)]
fn transpose<V: Vector>(mut rows: [V; 16]) -> [V; 16] {
    for _ in 0..4 {
        let before = rows;
        for row in 0..8 {
            rows[2 * row] = before[row].interleave_low(before[row + 8]);
            rows[2 * row + 1] = before[row].interleave_high(before[row + 8]);
        }
    }
    rows
}
