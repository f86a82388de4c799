use super::{Error, Place, bit, bits, word_at};
use crate::Gfx;

/// What the start of a stream says about it.
///
/// RDNA hardware writes a 64-bit header token. gfx8 and gfx9 write none, but rocprofv3 puts 8 bytes in front.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// 0 for a bare gfx8 or gfx9 stream.
    word: u64,
    gfx: Gfx,
}

impl Header {
    /// Reads the header of `stream`. `gfx` is the generation that the container states, if it does.
    pub fn read(stream: &[u8], gfx: Option<Gfx>) -> Result<Self, Error> {
        let word = word_at(stream, 0);
        let from_software =
            matches!(bits(word, 12, 0), 0 | 0x11) && matches!(bits(word, 15, 13), 4..=6) && word >> 33 == 0;
        let is_token = !from_software && bits(word, 6, 0) == 0x11;
        match gfx {
            Some(gfx) if gfx < Gfx::Gfx10_1 => Ok(Self { word: if from_software { word } else { 0 }, gfx }),
            None if !is_token => Self::read(stream, Some(Gfx::Gfx9)),
            _ if !is_token || stream.len() < 8 => Err(Error::NoHeader),
            _ => {
                let gfx = match bits(word, 12, 7) as u8 {
                    1 => Gfx::Gfx10_1,
                    2 => Gfx::Gfx10_3,
                    3 if gfx == Some(Gfx::Gfx11_5) => Gfx::Gfx11_5,
                    3 => Gfx::Gfx11,
                    4 => Gfx::Gfx12,
                    version => return Err(Error::UnknownVersion(version)),
                };
                Ok(Self { word, gfx })
            }
        }
    }

    /// The generation. Only the container tells gfx11.5 from gfx11, and gfx8 from gfx9.
    #[inline]
    pub const fn gfx(&self) -> Gfx {
        self.gfx
    }

    /// The header's bits; 0 if the stream has none.
    #[inline]
    pub const fn bits(&self) -> u64 {
        self.word
    }

    /// Whether the waves at `place` have instruction tokens, when those are on.
    ///
    /// RDNA traces one SIMD, and earlier GPUs one CU. A bare stream does not say which: `unit` is the container's word.
    pub fn traces(&self, place: Place, unit: Option<u32>) -> bool {
        let (array, unit, simds) = match self.word {
            word if self.is_rdna() => {
                let top = if self.gfx == Gfx::Gfx12 { 18 } else { 17 };
                (bits(word, 19, 19), Some(bits(word, top, 15)), 1 << bits(word, 14, 13))
            }
            0 => (0, unit.map(u64::from), 0xF),
            // Bit 24 belongs to the CU in rocprofv3's header and to the engine in tinygrad's; tokens have four bits.
            word => (0, Some(bits(word, 23, 20)), bits(word, 19, 16)),
        };
        u64::from(place.array()) == array && Some(place.unit().into()) == unit && simds >> place.simd() & 1 == 1
    }

    /// RDNA: the cycles that a double-precision instruction takes.
    pub fn double_cycles(&self) -> u32 {
        let top = if self.gfx >= Gfx::Gfx11 { 30 } else { 31 };
        (1 << bits(self.word, top, 28) >> 1).max(1)
    }

    /// RDNA: the further factor by which the derated double-precision instructions are slower.
    pub fn double_derate(&self) -> u32 {
        1 << bits(self.word, if self.gfx == Gfx::Gfx12 { 34 } else { 35 }, 33)
    }

    /// gfx12: `s_barrier_wait` need not emit a token.
    pub fn suppresses_barrier_waits(&self) -> bool {
        self.gfx == Gfx::Gfx12 && bit(self.word, 59)
    }

    pub(super) fn is_rdna(&self) -> bool {
        self.gfx >= Gfx::Gfx10_1
    }

    /// gfx12: extended wave starts carry an allocation or a binner id, which makes them 48 bits long, not 40.
    pub(super) fn has_long_wave_starts(&self) -> bool {
        matches!(bits(self.word, 26, 25), 1 | 2)
    }
}
