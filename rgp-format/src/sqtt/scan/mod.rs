//! The fast way through a stream: finds the tokens of interest and only adds up the time of the others.
//!
//! This serves `rgp-analyze` and is no part of the stable interface. [`Tokens`](super::Tokens) is its plain twin.
//!
//! An RDNA stream has no sync points, but decoding from a wrong nibble meets the true token boundaries within a few bytes.
//! So a *kernel* decodes many pieces of the stream at once, each from a guessed start, and the scanner then
//! accepts a guess only from the point where the true path has been seen to meet it. A stream that never heals costs
//! speed, not correctness. Earlier generations have a [`GcnScanner`].

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod follow;
mod gcn;
mod kernel;
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]
mod lanes;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
mod portable;
mod rules;
mod sequence;
#[cfg(test)]
mod tests;
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused))]
mod vector;
mod waves;

use std::cell::Cell;
use std::ops::Range;

pub use gcn::GcnScanner;
pub use kernel::ScanKernel;
use rules::ScanRules;
pub use sequence::Sequence;
pub use waves::{PackedWave, WaveFields, WaveList, WaveSource};

use super::header::HEADER_BYTES;
use super::layout::RdnaLayout;
use super::rdna::{self, WRITE_UNIT, next_join};
use super::shape::TokenType;
use super::{Header, StreamError, TokenKind, word_at};

/// What a scan is for. It may find other tokens too, which is cheaper than sorting them out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    /// Waves, registers, events, clocks and losses: all but what shaders execute. A [`Scanner`] puts the starts and ends
    /// of waves into a [`WaveList`].
    Structure,
    /// The same, and what shaders execute. A [`Scanner`] puts that into a [`Sequence`].
    Instructions,
}

/// A token boundary, and the time there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// Nibbles from the start of the stream.
    pub position: usize,
    /// Shader clocks. They run on over the joins of a stream, where those of a `StreamToken` start again.
    pub cycles: u64,
}

/// A token that a scan found, not yet interpreted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// Its first 64 bits.
    pub word: u64,
    /// Its time, counted as the [`Cursor`] given to the scan counts.
    pub cycles: u64,
    /// Nibbles from the start of the stream.
    pub position: usize,
    /// How many of the [`WaveList`] come before it.
    pub waves_before: usize,
}

/// What a scan found, and the buffers that it works in. Reuse it.
#[derive(Default)]
pub struct Findings {
    /// Only the first `len` are valid: the rest is room for appending without a check.
    found: Vec<Found>,
    len: usize,
    waves: WaveList,
    sequence: Sequence,
    /// The time at which the scan began, plus the deltas of the found tokens.
    lag: u64,
    may_have_instructions: bool,
    guesses: Guesses,
    buffers: kernel::KernelBuffers,
}

impl Findings {
    /// Lends this thread's buffers to `work`. For a small capture, making them anew costs as much as the scan.
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static SPARE: Cell<Findings> = Cell::default());
        let mut findings = SPARE.take();
        let result = work(&mut findings);
        SPARE.set(findings);
        result
    }

    /// Exchanges what was found with `other`, so that it can wait there. Each keeps the buffers that scans work in.
    pub fn swap_results(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
        std::mem::swap(&mut self.guesses, &mut other.guesses);
        std::mem::swap(&mut self.buffers, &mut other.buffers);
    }

    /// The tokens that are not among the [`waves`](Self::waves), in order.
    pub fn as_slice(&self) -> &[Found] {
        &self.found[..self.len]
    }

    /// Empty unless the scan was for structure.
    pub fn waves(&self) -> &WaveList {
        &self.waves
    }

    /// False if the scan is known to have passed no instruction token. Not every kernel can tell.
    pub fn may_have_instructions(&self) -> bool {
        self.may_have_instructions
    }

    /// Empty unless the scan was for instructions.
    pub fn sequence(&self) -> &Sequence {
        &self.sequence
    }
}

/// A position within a block, and the deltas of the unlisted tokens from its piece's entry up to it.
#[derive(Clone, Copy, Debug, Default)]
struct BlockPosition {
    position: u32,
    cycles: u32,
}

/// One piece of a block, as a kernel decoded it.
#[derive(Clone, Debug)]
struct GuessedPiece {
    entry: BlockPosition,
    exit: BlockPosition,
    /// Its listed tokens, in [`Guesses::marks`].
    marks: Range<usize>,
    /// Its part of [`Guesses::sequence`].
    sequence: Range<usize>,
}

#[derive(Default)]
struct Guesses {
    pieces: Vec<GuessedPiece>,
    marks: Vec<BlockPosition>,
    sequence: Sequence,
}

/// Scans one RDNA stream.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    stream: &'a [u8],
    header: Header,
    layout: &'static RdnaLayout,
    rules: &'static ScanRules,
    kernel: ScanKernel,
}

/// Bytes that a kernel takes at a time: 32 pieces of an odd number of cache lines, so that they share no cache set.
const BLOCK: usize = 32 * 17 * 64;
/// Bytes before the end of a scan or a trace that are left to the plain steps, as kernels go a little past their block.
const MARGIN: usize = 160;
/// Below this many bytes a kernel gains nothing.
const MIN_BLOCK: usize = 1024;

impl<'a> Scanner<'a> {
    /// The smallest range for [`scan`](Self::scan) that leaves little to the plain steps.
    pub const SHORT_STRIDE: usize = BLOCK + WRITE_UNIT + MARGIN;
    /// The usual one.
    pub const STRIDE: usize = 4 * (BLOCK + WRITE_UNIT) + MARGIN;

    /// `None` unless the stream is RDNA's.
    pub fn new(stream: &'a [u8], header: Header, select: Select, kernel: ScanKernel) -> Option<Self> {
        let layout = header.rdna_layout()?;
        Some(Self { stream, header, layout, rules: ScanRules::of(header, layout, select), kernel })
    }

    /// The stream's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// The kernel that it uses.
    pub fn kernel(&self) -> ScanKernel {
        self.kernel
    }

    /// Where a scan that ends at byte `offset` has most likely stopped. Compare it with where it did.
    pub fn guess_position(&self, offset: usize) -> usize {
        let mut position = offset.saturating_sub(128) * 2;
        while position < offset * 2 {
            position += usize::from(self.rules.shape(word_at(self.stream, position)).nibbles);
        }
        position
    }

    /// Replaces `findings` with the tokens that begin between `cursor` and byte `end`, and moves `cursor` past them.
    /// After an error, `findings` holds the tokens before it. The clocks of a [`Sequence`] are good for 200 MB.
    pub fn scan(&self, cursor: &mut Cursor, end: usize, findings: &mut Findings) -> Result<(), StreamError> {
        findings.len = 0;
        findings.lag = cursor.cycles;
        findings.may_have_instructions = false;
        findings.sequence.truncate(0);
        findings.waves.set_len(0);
        let result = self.scan_blocks(cursor, end.min(self.stream.len()), findings);
        self.kernel.run(
            #[inline(always)]
            || findings.waves.pack(self.layout.wave),
        );
        result
    }

    fn scan_blocks(&self, cursor: &mut Cursor, end: usize, findings: &mut Findings) -> Result<(), StreamError> {
        let (slack, overrun) = if self.kernel.takes_any_block() { (MIN_BLOCK, 0) } else { (0, MARGIN) };
        while cursor.position < end * 2 {
            let start = cursor.position / 2;
            if self.is_join(cursor.position) {
                findings.push(self.header.bits(), cursor.cycles, cursor.position);
                if self.rules.rule(self.header.bits()).in_sequence {
                    findings.sequence.push(self.header.bits(), cursor.cycles.wrapping_sub(findings.lag));
                }
                cursor.position += 2 * HEADER_BYTES;
                continue;
            }
            let usual_end = start / WRITE_UNIT * WRITE_UNIT + BLOCK;
            let block_end = if end <= usual_end + slack { end } else { usual_end };
            let trace_end = next_join(self.stream, start + 1, block_end + MARGIN).unwrap_or(self.stream.len());
            let block = start..block_end.min(trace_end.saturating_sub(MARGIN)).min(end.saturating_sub(overrun));
            if block.len() >= MIN_BLOCK {
                self.scan_block(block, cursor, findings)?;
            }
            while cursor.position < block_end.min(trace_end) * 2 {
                self.step(cursor, trace_end * 2, findings)?;
            }
        }
        Ok(())
    }

    fn scan_block(&self, block: Range<usize>, cursor: &mut Cursor, findings: &mut Findings) -> Result<(), StreamError> {
        // A prefetch from a page that is not mapped yet is dropped, so the next block's pages are touched first.
        std::hint::black_box(self.stream.get(block.end + BLOCK).copied());
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = self.kernel.avx512() {
            cpu.scan(self, block, cursor, findings);
            return Ok(());
        }
        findings.may_have_instructions = true;
        findings.guesses.pieces.clear();
        findings.guesses.sequence.truncate(0);
        let bytes = &self.stream[block.start..];
        self.kernel.guess(self.rules, bytes, block.len(), &mut findings.buffers, &mut findings.guesses);
        self.kernel.run(
            #[inline(always)]
            || self.follow(2 * block.start, cursor, findings),
        )
    }

    fn is_join(&self, position: usize) -> bool {
        position.is_multiple_of(WRITE_UNIT * 2) && next_join(self.stream, position / 2, position / 2 + 1).is_some()
    }

    /// What a found token says.
    #[inline(always)]
    pub fn interpret(&self, found: &Found) -> TokenKind {
        match self.rules.shape(found.word).kind {
            TokenType::Header if self.is_join(found.position) => TokenKind::Header(self.header),
            kind => rdna::interpret(kind, found.word, self.header, self.layout),
        }
    }

    /// Calls `visit` with what a found token says. The common kinds each get a call of their own, so that a `match` in
    /// `visit` costs nothing.
    #[inline(always)]
    pub fn visit<T>(&self, found: &Found, mut visit: impl FnMut(TokenKind) -> T) -> T {
        let Self { header, layout, .. } = *self;
        match self.rules.shape(found.word).kind {
            TokenType::Reg => visit(rdna::interpret(TokenType::Reg, found.word, header, layout)),
            TokenType::Timestamp => visit(rdna::interpret(TokenType::Timestamp, found.word, header, layout)),
            TokenType::EventSync => visit(rdna::interpret(TokenType::EventSync, found.word, header, layout)),
            TokenType::Event => visit(rdna::interpret(TokenType::Event, found.word, header, layout)),
            _ => visit(self.interpret(found)),
        }
    }

    /// The quickest way to read the starts and ends of waves.
    #[inline(always)]
    pub fn wave_fields(&self) -> &'static WaveFields {
        &self.rules.waves
    }

    /// Whether a word of a [`Sequence`] is that of a found token.
    #[inline(always)]
    pub fn is_found(&self, word: u32) -> bool {
        self.rules.rule(word.into()).listed
    }

    /// What any other word of a [`Sequence`] says, or one of a [`WaveList`].
    #[inline(always)]
    pub fn interpret_word(&self, word: u32) -> TokenKind {
        rdna::interpret(self.rules.shape(word.into()).kind, word.into(), self.header, self.layout)
    }

    /// The sequence as times and tokens, for a scan that began at the time `start`.
    pub fn expand(&self, findings: &Findings, start: u64) -> impl Iterator<Item = (u64, TokenKind)> {
        let mut all_found = findings.as_slice().iter();
        let mut origin = start;
        findings.sequence.words().iter().zip(findings.sequence.clocks()).map_while(move |(&word, &clock)| {
            if !self.is_found(word) {
                return Some((origin.wrapping_add(clock.into()), self.interpret_word(word)));
            }
            let found = all_found.next()?;
            origin = found.cycles.wrapping_sub(clock.into());
            Some((found.cycles, self.interpret(found)))
        })
    }

    /// The found tokens and the waves together, as times and tokens. Only the found tokens have a position.
    pub fn merge(&self, findings: &Findings) -> impl Iterator<Item = (u64, TokenKind, Option<usize>)> {
        let mut all_found = findings.as_slice().iter().peekable();
        let mut wave = 0;
        std::iter::from_fn(move || {
            if let Some(found) = all_found.next_if(|found| found.waves_before == wave) {
                return Some((found.cycles, self.interpret(found), Some(found.position)));
            }
            let &word = findings.waves.words().get(wave)?;
            wave += 1;
            Some((findings.waves.cycles()[wave - 1], self.interpret_word(word), None))
        })
    }
}
