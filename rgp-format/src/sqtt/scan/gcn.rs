//! The fast way through a stream of gfx8, gfx9 or CDNA, which needs no guesses.
//!
//! Nearly all its tokens are *common*: INST, ISSUE, and MISC with nothing but time. Of these only ISSUE has a second word,
//! so one addition finds where they begin among 64 words. Any other token is left to the plain decoder.

use super::Select;
use crate::sqtt::gcn::{self, CLOCKS_PER_DELTA, GcnTokens, INST, ISSUE, MISC, MISC_KIND};
use crate::sqtt::layout::TokenFormat;
use crate::sqtt::{Header, TokenKind};

/// The words that are looked at together, with a bit for each in a `u64`.
const WORDS: usize = 64;
/// A window's bytes, and one more word for an ISSUE that begins in its last.
const WINDOW_BYTES: usize = 2 * (WORDS + 1);
const EVEN_BITS: u64 = u64::MAX / 3;

/// For each set of eight words, a mask of their bytes.
static BYTE_MASKS: [u64; 256] = {
    let mut masks = [0; _];
    let mut set = 1;
    while set < masks.len() {
        masks[set] = masks[set / 2] << 8 | (set as u64 % 2 * 0xFF);
        set += 1;
    }
    masks
};

// The flags of a word.
const IS_ISSUE: u32 = 0;
const IS_INSTRUCTION: u32 = 1;
const IS_COMMON: u32 = 2;

/// Scans one stream, from its start. It is good for any processor, and gains from [`ScanKernel::run`](super::ScanKernel::run).
pub struct GcnScanner<'a> {
    stream: &'a [u8],
    plain: GcnTokens<'a>,
    select: Select,
}

impl<'a> GcnScanner<'a> {
    /// `None` if the stream is RDNA's.
    pub fn new(stream: &'a [u8], header: Header, select: Select) -> Option<Self> {
        let TokenFormat::Gcn(layout) = header.gfx().properties().tokens else { return None };
        let mut plain = GcnTokens::new(stream, header, layout);
        // The caller knows the header.
        plain.next();
        Some(Self { stream, plain, select })
    }

    /// Whether the whole stream has been scanned.
    pub fn has_ended(&self) -> bool {
        self.plain.offset() >= self.stream.len()
    }

    /// Where the scans so far have ended.
    pub fn cursor(&self) -> super::Cursor {
        super::Cursor { position: 2 * self.plain.offset().min(self.stream.len()), cycles: self.plain.cycles() }
    }

    /// Goes on for about so many `bytes`, and calls `visit` with the time and the meaning of each token that it finds.
    /// Each common kind gets a call of its own, so that a `match` in `visit` costs nothing.
    #[inline(always)]
    pub fn scan(&mut self, bytes: usize, mut visit: impl FnMut(u64, TokenKind)) {
        let end = self.plain.offset().saturating_add(bytes).min(self.stream.len());
        while self.plain.offset() < end {
            let start = self.plain.offset();
            let Some(bytes) = self.stream[start..].first_chunk() else { break };
            let window = Window::new(bytes);
            while self.take_common(&window, start, &mut visit) {
                let Some(token) = self.plain.next() else { return };
                visit(token.cycles, token.kind);
                if self.plain.offset() >= start + 2 * WORDS {
                    break;
                }
            }
        }
        // Less than a window is left.
        while self.plain.offset() < end
            && let Some(token) = self.plain.next()
        {
            visit(token.cycles, token.kind);
        }
    }

    /// Takes the next common tokens in the window that begins at byte `start`, and says whether another kind follows there.
    #[inline(always)]
    fn take_common(&mut self, window: &Window, start: usize, visit: &mut impl FnMut(u64, TokenKind)) -> bool {
        let starts = window.starts_from((self.plain.offset() - start) / 2);
        let others = starts & window.others;
        let common = starts & !others & others.wrapping_sub(1);
        let mut cycles = self.plain.cycles();
        match self.select {
            Select::Structure => cycles += window.sum_of_deltas(common) * CLOCKS_PER_DELTA,
            Select::Instructions => cycles = window.visit(common, cycles, visit),
        }
        let words = if others == 0 {
            WORDS + ((common & window.issues) >> (WORDS - 1)) as usize
        } else {
            others.trailing_zeros() as usize
        };
        self.plain.skip_to(start + 2 * words, cycles);
        others != 0
    }
}

/// What each of [`WORDS`] words would be, if a token began there.
struct Window<'a> {
    bytes: &'a [u8; WINDOW_BYTES],
    issues: u64,
    /// The tokens that are not common.
    others: u64,
    /// Those of the common tokens.
    deltas: [u8; WORDS],
    flags: [u8; WORDS],
}

impl<'a> Window<'a> {
    #[inline(always)]
    fn new(bytes: &'a [u8; WINDOW_BYTES]) -> Self {
        let mut flags = [0; WORDS];
        let mut deltas = [0; WORDS];
        for ((&word, flags), delta) in bytes.as_chunks().0.iter().zip(&mut flags).zip(&mut deltas) {
            let word = u16::from_le_bytes(word);
            // Bytes, of which a vector holds twice as many.
            let token_type = word as u8 & 15;
            let is_time = (token_type == MISC as u8) & ((word >> MISC_KIND.shift) as u8 == 0);
            let is_issue = token_type == ISSUE as u8;
            let is_instruction = is_issue | (token_type == INST as u8);
            *flags = u8::from(is_issue) << IS_ISSUE
                | u8::from(is_instruction) << IS_INSTRUCTION
                | u8::from(is_instruction | is_time) << IS_COMMON;
            *delta = (word >> 4) as u8 & if is_time { 0xFF } else { 1 };
        }
        Self { bytes, issues: mask_of(&flags, IS_ISSUE), others: !mask_of(&flags, IS_COMMON), deltas, flags }
    }

    /// The words at which tokens begin, given that one does at `first`. It holds up to the first that is not common.
    #[inline(always)]
    fn starts_from(&self, first: usize) -> u64 {
        let later = u64::MAX << first;
        let issues = self.issues & later;
        // In a run of words that look like an ISSUE, every other one is. A carry clears the runs that begin at even words.
        let run_starts = issues & !(issues << 1);
        let odd_runs = issues & issues.wrapping_add(run_starts & EVEN_BITS);
        let true_issues = issues & (odd_runs ^ EVEN_BITS);
        later & !(true_issues << 1)
    }

    #[inline(always)]
    fn sum_of_deltas(&self, tokens: u64) -> u64 {
        const ONES: u64 = u64::MAX / 0xFFFF;
        // Four sums of 16 bits, which the product adds up in the highest.
        let mut sums = 0;
        for (&eight, set) in self.deltas.as_chunks().0.iter().zip(tokens.to_le_bytes()) {
            let deltas = u64::from_le_bytes(eight) & BYTE_MASKS[usize::from(set)];
            sums += (deltas & (0xFF * ONES)) + (deltas >> 8 & (0xFF * ONES));
        }
        sums.wrapping_mul(ONES) >> 48
    }

    /// Calls `visit` for the instruction tokens among `tokens`, which follow the time `cycles`. Gives the last one's time.
    #[inline(always)]
    fn visit(&self, tokens: u64, cycles: u64, visit: &mut impl FnMut(u64, TokenKind)) -> u64 {
        // Summing first keeps the tokens that only tell the time out of the loop with the branches.
        let mut sums = [0; WORDS];
        let mut sum = 0;
        for index in ones(tokens) {
            sum += u16::from(self.deltas[index]);
            sums[index] = sum;
        }
        for index in ones(tokens & mask_of(&self.flags, IS_INSTRUCTION)) {
            let time = cycles + u64::from(sums[index]) * CLOCKS_PER_DELTA;
            let word = self.bytes[2 * index..].first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes).into());
            if word & 15 == ISSUE {
                visit(time, gcn::issue(word));
            } else {
                visit(time, gcn::issued(word));
            }
        }
        cycles + u64::from(sum) * CLOCKS_PER_DELTA
    }
}

/// One bit of each of `flags`.
#[inline(always)]
fn mask_of(flags: &[u8; WORDS], bit: u32) -> u64 {
    flags.as_chunks().0.iter().rfold(0, |later, &eight| {
        let ones = u64::from_le_bytes(eight) >> bit & (u64::MAX / 255);
        // The product has the eight bits side by side in its top byte.
        later << 8 | ones.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

/// The set bits of a mask.
#[inline(always)]
fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(index)
    })
}
