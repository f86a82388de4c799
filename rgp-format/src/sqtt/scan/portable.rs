//! The kernel for any processor. One chain of table look-ups waits on its own loads; six in one loop overlap.

use super::rules::ScanRules;
use super::{BlockPosition, GuessedPiece, Guesses};

const CHAINS: usize = 6;
/// Bytes in a piece. Its nibbles, and so its marks, must stay below `1 << FIELD_BITS`.
const PIECE: usize = 1400;
/// Steps between checks for the end of a piece. A piece overruns by up to 12 bytes a step, which the scan's margin allows.
const BURST: usize = 8;

// A chain's whole state is one word, so that one addition makes a step: the position in its piece, the number of
// marks, and the sum of the deltas.
const FIELD_BITS: u32 = 12;
const FIELD: u64 = (1 << FIELD_BITS) - 1;
const ONE_MARK: u32 = 1 << FIELD_BITS;
const CYCLES_AT: u32 = 2 * FIELD_BITS;

/// What to add to a chain's state, for each value of its next 12 bits.
pub(super) type StepTable = [u32; 1 << 12];

pub(super) fn step_table(rules: &ScanRules) -> Box<StepTable> {
    let is_marked = |window| rules.rule(window).listed || rules.rule(window).in_sequence;
    let step = |window: u64| {
        let rule = rules.rule(window);
        let delta = if rule.listed { 0 } else { rule.shape.delta(window) as u32 };
        let marks = if is_marked(window) { ONE_MARK } else { 0 };
        (delta << CYCLES_AT) + marks + u32::from(rule.assumed_nibbles)
    };
    Box::new(std::array::from_fn(|window| {
        let window = window as u64;
        // A zero nibble is a NOP, and a step takes along those that the window shows.
        let begins_with_nop = window & 0xF == 0;
        if window == 0 {
            3
        } else if window & 0xFF == 0 {
            2
        } else if begins_with_nop && !is_marked(window >> 4) {
            // A mark must be the position of its token, so a NOP is folded only into an unmarked one.
            1 + step(window >> 4)
        } else if window >> 8 == 0 && rules.rule(window).assumed_nibbles == 2 {
            step(window) + 1
        } else {
            step(window)
        }
    }))
}

/// A piece being decoded. Its bytes are copied, so that no load needs a bounds check.
struct Chain {
    bytes: [u8; (1 << (FIELD_BITS - 1)) + 4],
    marks: [u64; 1 << FIELD_BITS],
}

impl Chain {
    /// At least 28 bits from a state's position.
    #[inline(always)]
    fn window(&self, state: u64) -> u32 {
        let at = (state & FIELD) as usize / 2;
        u32::from_le_bytes([0, 1, 2, 3].map(|byte| self.bytes[at + byte])) >> (state % 2 * 4)
    }
}

/// The chains' buffers.
#[derive(Default)]
pub(super) struct ChainBuffers(Option<Box<[Chain; CHAINS]>>);

/// Guesses at the first `len` of `bytes`.
pub(super) fn guess(rules: &ScanRules, bytes: &[u8], len: usize, chains: &mut ChainBuffers, guesses: &mut Guesses) {
    let chains = chains.0.get_or_insert_with(|| Box::new([const { Chain { bytes: [0; _], marks: [0; _] } }; CHAINS]));
    let size = len.div_ceil(len.div_ceil(PIECE).next_multiple_of(CHAINS));
    let mut starts = (0..len).step_by(size);
    guesses.marks.clear();
    // A chain with no piece left to take idles over its old bytes, so that the loop keeps its shape.
    let mut pieces: [Option<usize>; CHAINS] = [None; CHAINS];
    let mut states = [0; CHAINS];
    let mut ends = [0; CHAINS];
    loop {
        for (index, chain) in chains.iter_mut().enumerate() {
            if states[index] & FIELD < ends[index] {
                continue;
            }
            if let Some(start) = pieces[index] {
                finish(rules, chain, start, states[index], guesses);
            }
            pieces[index] = starts.next();
            states[index] = 0;
            ends[index] = 2 * PIECE as u64;
            if let Some(start) = pieces[index] {
                let piece = &bytes[start..bytes.len().min(start + size + super::MARGIN)];
                chain.bytes[..piece.len()].copy_from_slice(piece);
                ends[index] = 2 * size.min(len - start) as u64;
            }
        }
        if pieces == [None; CHAINS] {
            break;
        }
        states = run(rules.step_table(), chains, states, &ends);
    }
    guesses.pieces.sort_unstable_by_key(|piece| piece.entry.position);
}

/// Steps all chains until one reaches its end.
#[inline(never)]
fn run(
    step_table: &StepTable,
    chains: &mut [Chain; CHAINS],
    mut states: [u64; CHAINS],
    ends: &[u64; CHAINS],
) -> [u64; CHAINS] {
    // Unlike `all`, the fold has one branch for all chains.
    while states.iter().zip(ends).fold(true, |all, (state, &end)| all & (state & FIELD < end)) {
        for _ in 0..BURST {
            for (chain, state) in chains.iter_mut().zip(&mut states) {
                let window = chain.window(*state);
                // Every step stores; only a marked token moves the count on, and so keeps what was stored.
                chain.marks[(*state >> FIELD_BITS & FIELD) as usize] = *state;
                *state += u64::from(step_table[window as usize & 0xFFF]);
            }
        }
    }
    states
}

fn finish(rules: &ScanRules, chain: &Chain, start: usize, state: u64, guesses: &mut Guesses) {
    let mark = |state: u64| BlockPosition {
        position: (state & FIELD) as u32 + 2 * start as u32,
        cycles: (state >> CYCLES_AT) as u32,
    };
    let first_mark = guesses.marks.len();
    let first_word = guesses.sequence.len();
    let states = &chain.marks[..(state >> FIELD_BITS & FIELD) as usize];
    if rules.has_sequence() {
        let (words, clocks) = guesses.sequence.room(states.len());
        let step_table = rules.step_table();
        for ((&state, word), clock) in states.iter().zip(words).zip(clocks) {
            *word = chain.window(state);
            *clock = (state >> CYCLES_AT) as u32 + (step_table[*word as usize & 0xFFF] >> CYCLES_AT);
            if rules.rule((*word).into()).listed {
                guesses.marks.push(mark(state));
            }
        }
        guesses.sequence.keep(states.len());
    } else {
        guesses.marks.extend(states.iter().map(|&state| mark(state)));
    }
    let marks = first_mark..guesses.marks.len();
    let sequence = first_word..guesses.sequence.len();
    guesses.pieces.push(GuessedPiece { entry: mark(0), exit: mark(state), marks, sequence });
}
