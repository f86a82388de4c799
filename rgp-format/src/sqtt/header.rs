use super::bit_field::{BitField, bits};
use super::layout::{HeaderLayout, RdnaLayout, TokenFormat};
use super::{Place, StreamError, word_at};
use crate::Gfx;

// The HEADER token of RDNA, as far as all versions agree.
const TOKEN_PREFIX: BitField = BitField::bits(6, 0);
const VERSION: BitField = BitField::bits(12, 7);
const TRACED_SIMD: BitField = BitField::bits(14, 13);
const TRACED_ARRAY: BitField = BitField::bit(19);
const WAVE_START_MODE: BitField = BitField::bits(26, 25);
const HEADER_PREFIX: u64 = 0x11;

// The eight bytes that rocprofv3 and tinygrad put before the tokens of gfx9 and CDNA.
const SOFTWARE_SIMD_MASK: BitField = BitField::bits(19, 16);
/// Bit 24 belongs to the CU in rocprofv3's header and to the engine in tinygrad's; tokens have four bits.
const SOFTWARE_TRACED_UNIT: BitField = BitField::bits(23, 20);

/// The bytes of either kind of header.
pub(super) const HEADER_BYTES: usize = 8;

/// Whether a stream's first bytes have the fixed fields of the header that software writes for gfx9 and CDNA.
pub(crate) fn looks_like_software_header(word: u64) -> bool {
    matches!(bits(word, 12, 0), 0 | HEADER_PREFIX) && matches!(bits(word, 15, 13), 4..=6)
}

/// The version of RDNA's tokens, if a stream's first bytes have the prefix of a HEADER token.
pub(crate) fn token_version(word: u64) -> Option<u8> {
    (TOKEN_PREFIX.get(word) == HEADER_PREFIX).then_some(VERSION.get(word) as u8)
}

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
    /// Reads the header of `stream`. `stated` is the generation that the container states, if it does.
    pub fn read(stream: &[u8], stated: Option<Gfx>) -> Result<Self, StreamError> {
        let word = word_at(stream, 0);
        let is_from_software = looks_like_software_header(word) && word >> 33 == 0;
        let version = token_version(word).filter(|_| !is_from_software);
        let gcn = match stated {
            Some(gfx) if gfx.properties().is_rdna => None,
            Some(gfx) => Some(gfx),
            None if version.is_some() => None,
            None => Some(Gfx::Gfx9),
        };
        if let Some(gfx) = gcn {
            return Ok(Self { word: if is_from_software { word } else { 0 }, gfx });
        }
        let version = version.filter(|_| stream.len() >= HEADER_BYTES).ok_or(StreamError::NoHeader)?;
        let agreeing = stated.filter(|gfx| gfx.properties().tokens.version() == Some(version));
        let gfx = agreeing.or_else(|| Gfx::of_token_version(version)).ok_or(StreamError::UnknownVersion(version))?;
        Ok(Self { word, gfx })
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
        let is_unit = |traced: u64| u64::from(place.unit()) == traced;
        if let Some(layout) = self.rdna_layout() {
            return u64::from(place.array()) == TRACED_ARRAY.get(self.word)
                && is_unit(layout.header.traced_unit.get(self.word))
                && place.simd() == self.traced_simd();
        }
        if self.word == 0 {
            return place.array() == 0 && unit.is_some_and(|unit| is_unit(unit.into()));
        }
        place.array() == 0
            && is_unit(SOFTWARE_TRACED_UNIT.get(self.word))
            && SOFTWARE_SIMD_MASK.get(self.word) & 1 << place.simd() != 0
    }

    /// RDNA: the cycles that a double-precision instruction takes.
    pub fn double_cycles(&self) -> u32 {
        1 << self.rdna_field(|layout| layout.double_rate).saturating_sub(1)
    }

    /// RDNA: the further factor by which the derated double-precision instructions are slower.
    pub fn double_derate(&self) -> u32 {
        1 << self.rdna_field(|layout| layout.double_derate)
    }

    /// gfx12: `s_barrier_wait` need not emit a token.
    pub fn suppresses_barrier_waits(&self) -> bool {
        self.rdna_field(|layout| layout.suppresses_barrier_waits) != 0
    }

    /// RDNA: the SIMD whose instructions are traced.
    pub(super) const fn traced_simd(&self) -> u8 {
        TRACED_SIMD.get(self.word) as u8
    }

    /// RDNA: extended wave starts carry an allocation or a binner id.
    pub(super) fn has_long_wave_starts(&self) -> bool {
        matches!(WAVE_START_MODE.get(self.word), 1 | 2)
    }

    pub(super) fn rdna_layout(&self) -> Option<&'static RdnaLayout> {
        match self.gfx.properties().tokens {
            TokenFormat::Rdna(layout) => Some(layout),
            TokenFormat::Gcn(_) => None,
        }
    }

    /// A field of RDNA's header; 0 for any other stream.
    fn rdna_field(&self, field: impl FnOnce(&HeaderLayout) -> BitField) -> u64 {
        self.rdna_layout().map_or(0, |layout| field(&layout.header).get(self.word))
    }
}
