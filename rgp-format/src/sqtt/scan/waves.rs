//! Wave starts and ends by table look-up, since there can be millions. The tables are derived from the plain decoder.

use crate::Gfx;
use crate::sqtt::layout::Kind;
use crate::sqtt::{Header, Launcher, Place, Status, TokenKind, WaveStart, bits, rdna};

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
    /// By bits 24:18.
    launchers: [Launcher; 128],
    /// The size and lanes by bits 31:25, with no lanes for what is no new wave.
    sizes: [(u8, u8); 128],
    /// gfx12 has one more bit for the unit.
    simd_mask: u64,
    /// What moves a start's slot to where an end has it.
    slot_factor: u64,
    /// A MISC token's prefix, and its flags that matter.
    filler_mask: u64,
    header: Header,
}

impl WaveFields {
    pub(super) fn new(header: Header) -> Self {
        let start = |word: usize| match rdna::interpret(Kind::WaveStart, word as u64, header) {
            TokenKind::WaveStart(wave) => Some(wave),
            _ => None,
        };
        let gfx12 = header.gfx() == Gfx::Gfx12;
        Self {
            launchers: std::array::from_fn(|field| {
                start(1 << 25 | field << 18).map_or(Launcher::UNKNOWN, |wave| wave.launcher)
            }),
            sizes: std::array::from_fn(|count| start(count << 25).map_or((0, 0), |wave| (wave.size, wave.lanes))),
            simd_mask: if gfx12 { 0x7F } else { 0x3F },
            slot_factor: if gfx12 { 1 } else { 4 },
            // On gfx10 the first flag tells of lost packets.
            filler_mask: 0x7F | u64::from(Status::NOTABLE | u8::from(header.gfx() < Gfx::Gfx11)) << 16,
            header,
        }
    }

    /// The first slot of the SIMD that a wave starts or ends on, with no branch on which it does.
    #[inline(always)]
    pub fn simd(&self, word: u64) -> Option<Place> {
        let is_end = word & 0x1F == 0x15;
        let is_start = (word & 0xF == 0xC) & (self.sizes[bits(word, 31, 25) as usize].1 > 0);
        (is_start | is_end).then_some(Place::packed(word >> (7 + u32::from(is_end)) & self.simd_mask, 0))
    }

    /// `None` for any other token, and for a context switch.
    #[inline(always)]
    pub fn read(&self, word: u64) -> Option<Wave> {
        if word & 0x1F == 0x15 {
            return Some(Wave::End(Place::packed(word >> 8 & self.simd_mask, bits(word, 19, 15))));
        }
        if word & 0xF != 0xC {
            return if word & self.filler_mask == 0x51 { Some(Wave::Filler) } else { self.realtime(word) };
        }
        let (size, lanes) = self.sizes[bits(word, 31, 25) as usize];
        let place = Place::packed(word >> 7 & self.simd_mask, bits(word.wrapping_mul(self.slot_factor), 19, 15));
        let launcher = self.launchers[bits(word, 24, 18) as usize];
        (lanes > 0).then_some(Wave::Start(WaveStart { place, launcher, size, lanes }))
    }

    #[inline(always)]
    fn realtime(&self, word: u64) -> Option<Wave> {
        match (word & 0x7F == 0x01).then(|| rdna::interpret(Kind::Timestamp, word, self.header))? {
            TokenKind::Realtime { ticks, width } => Some(Wave::Realtime { ticks, width }),
            _ => None,
        }
    }
}
