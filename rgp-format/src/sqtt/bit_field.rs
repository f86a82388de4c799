//! Fields of tokens and registers.

/// A run of bits in a token or a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BitField {
    /// The number of its lowest bit.
    pub(super) shift: u8,
    pub(super) width: u8,
    /// Its greatest value.
    pub(super) mask: u64,
}

impl BitField {
    /// A field that a generation lacks. It reads as 0.
    pub(super) const ABSENT: Self = Self { shift: 0, width: 0, mask: 0 };

    /// Bits `high` down to `low`, both included.
    pub(super) const fn bits(high: u32, low: u32) -> Self {
        Self { shift: low as u8, width: (high - low + 1) as u8, mask: bits(u64::MAX, high, low) }
    }

    pub(super) const fn bit(at: u32) -> Self {
        Self::bits(at, at)
    }

    /// Its bits where they lie in the word.
    pub(super) const fn in_place(self) -> u64 {
        self.mask << self.shift
    }

    /// Its value in a token.
    #[inline(always)]
    pub(super) const fn get(self, word: u64) -> u64 {
        word >> self.shift & self.mask
    }

    /// Its value in a register.
    #[inline(always)]
    pub(super) const fn of(self, register: u32) -> u32 {
        register >> self.shift & self.mask as u32
    }

    /// Whether any of its bits is set in a token or a register.
    #[inline(always)]
    pub(super) const fn is_set(self, word: u64) -> bool {
        self.get(word) != 0
    }
}

/// Bits `high` down to `low` of `word`, both included.
#[inline(always)]
pub(super) const fn bits(word: u64, high: u32, low: u32) -> u64 {
    (word >> low) & (u64::MAX >> (63 - (high - low)))
}

#[inline(always)]
pub(super) const fn bit(word: u64, at: u32) -> bool {
    word >> at & 1 == 1
}
