//! Instruction tokens in short form. There is one in every few bytes, so they get two short lists that vectors can work on.

use std::ops::Range;

/// The tokens of a scan for [`Select::Instructions`](super::Select), the found ones among them.
#[derive(Default)]
pub struct Sequence {
    /// Only the first `len` of each are valid: the rest is room for appending without a check.
    words: Vec<u32>,
    clocks: Vec<u32>,
    len: usize,
}

impl Sequence {
    /// The first 28 bits of each token, which are all of an instruction token. The other bits may be anything.
    pub fn words(&self) -> &[u32] {
        &self.words[..self.len]
    }

    /// The time of each token since the scan began, less the deltas of the found tokens. So a token comes as long after
    /// the last found token as their clocks differ.
    pub fn clocks(&self) -> &[u32] {
        &self.clocks[..self.len]
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.len = len;
    }

    /// Room for the words and clocks of `count` more tokens. [`keep`](Self::keep) adds what was written there.
    #[inline(always)]
    pub(super) fn room(&mut self, count: usize) -> (&mut [u32], &mut [u32]) {
        if self.words.len() < self.len + count {
            self.words.resize(self.len + count + 256, 0);
            self.clocks.resize(self.len + count + 256, 0);
        }
        (&mut self.words[self.len..][..count], &mut self.clocks[self.len..][..count])
    }

    #[inline(always)]
    pub(super) fn keep(&mut self, count: usize) {
        self.len += count;
    }

    #[inline]
    pub(super) fn push(&mut self, word: u64, clock: u64) {
        let (words, clocks) = self.room(1);
        words[0] = word as u32;
        clocks[0] = clock as u32;
        self.keep(1);
    }

    /// Appends a part of a kernel's sequence. The low 16 bits of its clocks count from `origin`.
    #[inline(always)]
    pub(super) fn extend(&mut self, guessed: &Self, range: Range<usize>, origin: u32) {
        let (words, clocks) = self.room(range.len());
        words.copy_from_slice(&guessed.words[range.clone()]);
        for (clock, guessed) in clocks.iter_mut().zip(&guessed.clocks[range.clone()]) {
            *clock = origin.wrapping_add(guessed & 0xFFFF);
        }
        self.keep(range.len());
    }
}
