//! Wave starts and ends by table look-up, since there can be millions. The tables are derived from the plain decoder.

use crate::sqtt::layout::{RdnaLayout, TimestampLayout};
use crate::sqtt::rdna::{self, END_SLOT, MISC_FLAGS, START_COUNT, START_LAUNCHER};
use crate::sqtt::shape::TokenType;
use crate::sqtt::{Header, Launcher, Place, Status, TokenKind, WaveStart};

/// Where a WAVE_START has its SIMD in every version. A WAVE_END has it one bit higher.
const START_SIMD_SHIFT: u8 = 7;
const END_SIMD_SHIFT: u8 = 8;

/// The bits that tell MISC and TIMESTAMP from other tokens, and their values.
const LONG_PREFIX: u64 = 0x7F;
const MISC_PREFIX: u64 = 0x51;
const TIMESTAMP_PREFIX: u64 = 0x01;

#[inline(always)]
fn is_wave_start(word: u64) -> bool {
    word & 0xF == 0xC
}

#[inline(always)]
fn is_wave_end(word: u64) -> bool {
    word & 0x1F == 0x15
}

/// A wave's start or end.
#[derive(Clone, Copy, Debug)]
pub enum Wave {
    /// It starts.
    Start(WaveStart),
    /// It ends.
    End(Place),
    /// Neither, but a MISC token with nothing to say. These are common among waves.
    Filler,
    /// Neither, but a [`TokenKind::Realtime`]. gfx12 has one for every few waves.
    Realtime {
        /// The reading.
        ticks: u64,
        /// Its number of bits.
        width: u8,
    },
}

/// Reads the wave tokens of one generation.
pub struct WaveFields {
    /// By [`START_LAUNCHER`].
    launchers: [Launcher; 128],
    /// The size and lanes by [`START_COUNT`], with no lanes for what is no new wave.
    sizes: [(u8, u8); 128],
    simd_mask: u64,
    /// What moves a start's slot to where an end has it.
    slot_factor: u64,
    /// A MISC token's prefix, and its flags that matter.
    filler_mask: u64,
    timestamp: TimestampLayout,
}

impl WaveFields {
    pub(super) fn new(header: Header, layout: &RdnaLayout) -> Self {
        let wave = &layout.wave;
        debug_assert_eq!((wave.start_simd.shift, wave.end_simd.shift), (START_SIMD_SHIFT, END_SIMD_SHIFT));
        let launcher = |field: usize| rdna::start_launcher((field as u64) << START_LAUNCHER.shift, layout);
        let size = |count: usize| match rdna::interpret(
            TokenType::WaveStart,
            (count as u64) << START_COUNT.shift,
            header,
            layout,
        ) {
            TokenKind::WaveStart(wave) => (wave.size, wave.lanes),
            _ => (0, 0),
        };
        let notable_flags = u64::from(Status::NOTABLE) << MISC_FLAGS.shift;
        Self {
            launchers: std::array::from_fn(launcher),
            sizes: std::array::from_fn(size),
            simd_mask: wave.start_simd.mask,
            slot_factor: 1 << (END_SLOT.shift - wave.start_slot.shift),
            filler_mask: LONG_PREFIX | notable_flags | layout.misc_packet_lost.in_place(),
            timestamp: layout.timestamp,
        }
    }

    /// The first slot of the SIMD that a wave starts or ends on, with no branch on which it does.
    #[inline(always)]
    pub fn simd(&self, word: u64) -> Option<Place> {
        let (_, lanes) = self.sizes[START_COUNT.get(word) as usize];
        let is_start = is_wave_start(word) & (lanes > 0);
        let is_end = is_wave_end(word);
        let shift = if is_end { END_SIMD_SHIFT } else { START_SIMD_SHIFT };
        (is_start | is_end).then_some(Place::packed(word >> shift & self.simd_mask, 0))
    }

    /// `None` for any other token, and for a context switch.
    #[inline(always)]
    pub fn read(&self, word: u64) -> Option<Wave> {
        if is_wave_end(word) {
            return Some(Wave::End(Place::packed(word >> END_SIMD_SHIFT & self.simd_mask, END_SLOT.get(word))));
        }
        if !is_wave_start(word) {
            return if word & self.filler_mask == MISC_PREFIX { Some(Wave::Filler) } else { self.realtime(word) };
        }
        let (size, lanes) = self.sizes[START_COUNT.get(word) as usize];
        let slot = END_SLOT.get(word.wrapping_mul(self.slot_factor));
        let place = Place::packed(word >> START_SIMD_SHIFT & self.simd_mask, slot);
        let launcher = self.launchers[START_LAUNCHER.get(word) as usize];
        (lanes > 0).then_some(Wave::Start(WaveStart { place, launcher, size, lanes }))
    }

    #[inline(always)]
    fn realtime(&self, word: u64) -> Option<Wave> {
        if word & LONG_PREFIX != TIMESTAMP_PREFIX {
            return None;
        }
        match rdna::timestamp(word, &self.timestamp) {
            TokenKind::Realtime { ticks, width } => Some(Wave::Realtime { ticks, width }),
            _ => None,
        }
    }
}
