//! Wave starts and ends in a list of their own, since there can be millions. They are brought into one form as vector
//! work, so that their reader needs no branch on which is which.

use crate::sqtt::layout::{RdnaLayout, WaveLayout};
use crate::sqtt::rdna::{self, END_SLOT, START_COUNT};
use crate::sqtt::{Launcher, Place};

/// Where a WAVE_START has its SIMD in every version. A WAVE_END has it one bit higher.
const START_SIMD_SHIFT: u8 = 7;
const END_SIMD_SHIFT: u8 = 8;

/// The values of [`START_COUNT`] for new waves: a wave64's lanes, or this much more than a wave32's.
const WAVE32_COUNT: u32 = 95;

/// The low bits that tell a token's type in every version.
#[derive(Clone, Copy)]
pub(super) struct TokenPrefix {
    pub(super) mask: u32,
    pub(super) bits: u32,
}

pub(super) const WAVE_START: TokenPrefix = TokenPrefix { mask: 0xF, bits: 0xC };
pub(super) const WAVE_END: TokenPrefix = TokenPrefix { mask: 0x1F, bits: 0x15 };

impl TokenPrefix {
    #[inline(always)]
    fn begins(self, word: u32) -> bool {
        word & self.mask == self.bits
    }
}

/// Whether a WAVE_START's count is that of a new wave, and no step of a context switch.
#[inline(always)]
fn is_new_wave(count: u32) -> bool {
    (1..=64).contains(&count) | (count > WAVE32_COUNT)
}

/// A start or an end. From the low end: its [`shape`](Self::shape), its place, and in the top byte its source.
#[derive(Clone, Copy, Debug, Default)]
pub struct PackedWave(u32);

impl PackedWave {
    /// Set in the shape of a wave64.
    pub const WAVE64: u8 = 0x80;
    /// Where [`shape_and_place`](Self::shape_and_place) has the place.
    pub const PLACE_AT: u32 = 8;
    const SOURCE_AT: u32 = 24;

    /// A new wave's lanes, with [`WAVE64`](Self::WAVE64) if it is one; 0 for an end.
    #[inline(always)]
    pub const fn shape(self) -> u8 {
        self.0 as u8
    }

    /// Its slot.
    #[inline(always)]
    pub const fn place(self) -> Place {
        Place::from_index((self.0 >> Self::PLACE_AT) as usize)
    }

    /// Who launched the wave, if it is a new one.
    #[inline(always)]
    pub const fn source(self) -> WaveSource {
        WaveSource((self.0 >> Self::SOURCE_AT) as u8)
    }

    /// The shape, and above it the place's index.
    #[inline(always)]
    pub const fn shape_and_place(self) -> u32 {
        self.0 % (1 << Self::SOURCE_AT)
    }
}

/// The launcher of a new wave, or else what the token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveSource(u8);

impl WaveSource {
    /// One more than the greatest [`index`](Self::index) that the type can hold.
    pub const COUNT: usize = 256;
    /// A wave ends.
    pub const END: Self = Self(Launcher::COUNT as u8);
    /// A step of a context switch, of which only the token's word tells more.
    pub const SWITCH: Self = Self(Self::END.0 + 1);

    /// `launcher` starts a wave.
    #[inline(always)]
    pub const fn of(launcher: Launcher) -> Self {
        Self(launcher.index() as u8)
    }

    /// A dense number, for tables.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The WAVE_START and WAVE_END tokens that a scan for structure found, in order.
#[derive(Default)]
pub struct WaveList {
    /// Only the first `len` are valid: the rest is room for appending.
    words: Vec<u32>,
    cycles: Vec<u64>,
    len: usize,
    packed: Vec<PackedWave>,
}

impl WaveList {
    /// Their first 32 bits, for [`interpret_word`](super::Scanner::interpret_word).
    #[inline(always)]
    pub fn words(&self) -> &[u32] {
        &self.words[..self.len]
    }

    /// Their times, counted as a [`Found`](super::Found)'s are.
    #[inline(always)]
    pub fn cycles(&self) -> &[u64] {
        &self.cycles[..self.len]
    }

    /// What they say.
    #[inline(always)]
    pub fn packed(&self) -> &[PackedWave] {
        &self.packed[..self.len]
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(super) fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// All words and times, and after them room for `count` more.
    #[inline(always)]
    pub(super) fn with_room(&mut self, count: usize) -> (&mut [u32], &mut [u64]) {
        let end = self.len + count;
        if self.words.len() < end {
            self.words.resize(end + 256, 0);
            self.cycles.resize(end + 256, 0);
        }
        (&mut self.words[..end], &mut self.cycles[..end])
    }

    #[inline(always)]
    pub(super) fn push(&mut self, word: u32, time: u64) {
        let at = self.len;
        let (words, cycles) = self.with_room(1);
        words[at] = word;
        cycles[at] = time;
        self.len += 1;
    }

    #[inline(always)]
    pub(super) fn pack(&mut self, layout: WaveLayout) {
        self.packed.resize(self.words.len(), PackedWave::default());
        for (packed, &word) in self.packed.iter_mut().zip(&self.words[..self.len]) {
            *packed = pack(word, &layout);
        }
    }
}

/// Reads the wave tokens of one generation.
pub struct WaveFields {
    layout: &'static RdnaLayout,
}

impl WaveFields {
    pub(super) fn new(layout: &'static RdnaLayout) -> Self {
        debug_assert_eq!(
            (layout.wave.start_simd.shift, layout.wave.end_simd.shift),
            (START_SIMD_SHIFT, END_SIMD_SHIFT)
        );
        Self { layout }
    }

    /// The first slot of the SIMD that a wave starts or ends on, with no branch on which it does.
    #[inline(always)]
    pub fn simd(&self, word: u64) -> Option<Place> {
        let word = word as u32;
        let is_start = WAVE_START.begins(word) & is_new_wave(START_COUNT.of(word));
        let is_end = WAVE_END.begins(word);
        let shift = if is_end { END_SIMD_SHIFT } else { START_SIMD_SHIFT };
        (is_start | is_end).then_some(Place::packed(u64::from(word >> shift) & self.layout.wave.start_simd.mask, 0))
    }
}

/// `word` is a WAVE_START or a WAVE_END. All steps are on 32 bits and have no branch.
#[inline(always)]
fn pack(word: u32, layout: &WaveLayout) -> PackedWave {
    let packed = |source: u32, simd: u32, slot: u32| {
        source << PackedWave::SOURCE_AT | Place::pack(simd, slot) << PackedWave::PLACE_AT
    };
    let end = packed(WaveSource::END.0.into(), layout.end_simd.of(word), END_SLOT.of(word));

    let count = START_COUNT.of(word);
    let launcher = rdna::start_launcher(word, layout).index() as u32;
    let source = if is_new_wave(count) { launcher } else { WaveSource::SWITCH.0.into() };
    let shape = if count > WAVE32_COUNT { count - WAVE32_COUNT } else { count | u32::from(PackedWave::WAVE64) };
    let start = packed(source, layout.start_simd.of(word), layout.start_slot.of(word)) | shape;
    PackedWave(if WAVE_START.begins(word) { start } else { end })
}
