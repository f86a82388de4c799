//! The kernel for any processor. One chain of table look-ups waits on its own loads; six in one loop overlap.

use super::rules::Rules;
use super::{Guess, Guesses, Mark};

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
pub(super) type Windows = [u32; 1 << 12];

pub(super) fn windows(rules: &Rules) -> Box<Windows> {
    let is_marked = |window| rules.rule(window).listed || rules.rule(window).in_sequence;
    let step = |window: u64| {
        let rule = rules.rule(window);
        let delta = if rule.listed { 0 } else { rule.shape.delta(window) as u32 };
        (delta << CYCLES_AT) + ONE_MARK * u32::from(is_marked(window)) + u32::from(rule.assumed_nibbles)
    };
    Box::new(std::array::from_fn(|window| {
        let window = window as u64;
        match (window & 15, window >> 4) {
            (0, 0) => 3,
            (0, rest) if rest & 15 == 0 => 2,
            // A mark must be the position of its token, so a NOP is folded only into an unmarked one.
            (0, rest) if !is_marked(rest) => 1 + step(rest),
            _ if window >> 8 == 0 && step(window) & FIELD as u32 == 2 => 1 + step(window),
            _ => step(window),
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
pub(super) struct Chains(Option<Box<[Chain; CHAINS]>>);

/// Guesses at the first `len` of `bytes`.
pub(super) fn guess(rules: &Rules, bytes: &[u8], len: usize, chains: &mut Chains, guesses: &mut Guesses) {
    let chains = chains.0.get_or_insert_with(|| Box::new([const { Chain { bytes: [0; _], marks: [0; _] } }; CHAINS]));
    let size = len.div_ceil(len.div_ceil(PIECE).next_multiple_of(CHAINS));
    let mut starts = (0..len).step_by(size);
    guesses.marks.clear();
    // A chain with no piece left to take idles over its old bytes, so that the loop keeps its shape.
    let mut pieces: [Option<usize>; CHAINS] = [None; CHAINS];
    let (mut states, mut ends) = ([0; CHAINS], [0; CHAINS]);
    loop {
        for (index, chain) in chains.iter_mut().enumerate() {
            if states[index] & FIELD < ends[index] {
                continue;
            }
            if let Some(start) = pieces[index] {
                finish(rules, chain, start, states[index], guesses);
            }
            pieces[index] = starts.next();
            (states[index], ends[index]) = (0, 2 * PIECE as u64);
            if let Some(start) = pieces[index] {
                let piece = &bytes[start..bytes.len().min(start + size + super::MARGIN)];
                chain.bytes[..piece.len()].copy_from_slice(piece);
                ends[index] = 2 * size.min(len - start) as u64;
            }
        }
        if pieces == [None; CHAINS] {
            break;
        }
        states = run(rules.windows(), chains, states, &ends);
    }
    guesses.pieces.sort_unstable_by_key(|piece| piece.entry.position);
}

/// Steps all chains until one reaches its end.
#[inline(never)]
fn run(
    windows: &Windows,
    chains: &mut [Chain; CHAINS],
    mut states: [u64; CHAINS],
    ends: &[u64; CHAINS],
) -> [u64; CHAINS] {
    while states.iter().zip(ends).fold(true, |all, (state, &end)| all & (state & FIELD < end)) {
        for _ in 0..BURST {
            for (chain, state) in chains.iter_mut().zip(&mut states) {
                let window = chain.window(*state);
                // Every step stores; only a marked token moves the count on, and so keeps what was stored.
                chain.marks[(*state >> FIELD_BITS & FIELD) as usize] = *state;
                *state += u64::from(windows[window as usize & 0xFFF]);
            }
        }
    }
    states
}

fn finish(rules: &Rules, chain: &Chain, start: usize, state: u64, guesses: &mut Guesses) {
    let mark =
        |state: u64| Mark { position: (state & FIELD) as u32 + 2 * start as u32, cycles: (state >> CYCLES_AT) as u32 };
    let (first, first_word) = (guesses.marks.len(), guesses.sequence.len());
    let states = &chain.marks[..(state >> FIELD_BITS & FIELD) as usize];
    if rules.has_sequence() {
        let ((words, clocks), windows) = (guesses.sequence.room(states.len()), rules.windows());
        for ((&state, word), clock) in states.iter().zip(words).zip(clocks) {
            *word = chain.window(state);
            *clock = (state >> CYCLES_AT) as u32 + (windows[*word as usize & 0xFFF] >> CYCLES_AT);
            if rules.rule((*word).into()).listed {
                guesses.marks.push(mark(state));
            }
        }
        guesses.sequence.keep(states.len());
    } else {
        guesses.marks.extend(states.iter().map(|&state| mark(state)));
    }
    let (marks, sequence) = (first..guesses.marks.len(), first_word..guesses.sequence.len());
    guesses.pieces.push(Guess { entry: mark(0), exit: mark(state), marks, sequence });
}
