//! What the vector kernel needs of a processor.

pub(super) const LANES: usize = 32;

pub(super) type LaneBytes = [u8; LANES];

/// 32 bytes in two halves. An operation is on each unsigned byte, unless its name says otherwise. A mask is all ones or
/// all zeros in each lane.
///
/// Making one takes a [`Cpu`](Self::Cpu), so having one proves that the processor can run its operations.
pub(super) trait Vector: Copy {
    /// Proof that the processor has the instructions.
    type Cpu: Copy;

    /// Runs `work`, compiled for those instructions. That reaches only as far as `work` is inlined.
    fn run<T>(cpu: Self::Cpu, work: impl FnOnce() -> T) -> T;
    /// Asks for a line that will be read very soon. Any address will do.
    fn prefetch_near(_address: *const u8) {}
    /// The same for one that will be read later.
    fn prefetch_far(_address: *const u8) {}

    fn all(cpu: Self::Cpu, value: u8) -> Self;
    fn all_u16(cpu: Self::Cpu, value: u16) -> Self;
    fn all_u64(cpu: Self::Cpu, value: u64) -> Self;
    fn from_bytes(cpu: Self::Cpu, bytes: LaneBytes) -> Self;
    fn from_halves(cpu: Self::Cpu, low: [u8; 16], high: [u8; 16]) -> Self;
    fn from_u32(cpu: Self::Cpu, values: [u32; LANES / 4]) -> Self;
    fn to_bytes(self) -> LaneBytes;
    fn to_halves(self) -> [[u8; 16]; 2];
    fn to_u16(both: [Self; 2]) -> [u16; LANES];

    /// For [`look_up`](Self::look_up).
    #[inline(always)]
    fn table(cpu: Self::Cpu, entries: [u8; 16]) -> Self {
        Self::from_halves(cpu, entries, entries)
    }

    /// The byte of the same half at each index below 16, and 0 for the index 0xFF.
    fn look_up(self, indices: Self) -> Self;
    /// `set` where this mask is, and `clear` where it is not. A lane that is no mask gets bits of either.
    fn select(self, set: Self, clear: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    /// Of signed bytes.
    fn sub_saturating(self, other: Self) -> Self;
    /// Rounds up.
    fn average(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn min_signed(self, other: Self) -> Self;
    fn equals(self, other: Self) -> Self;
    fn exceeds_signed(self, other: Self) -> Self;
    fn high_nibbles(self) -> Self;
    /// In each half, the first eight bytes of both in turn.
    fn interleave_low(self, other: Self) -> Self;
    /// The same for the last eight.
    fn interleave_high(self, other: Self) -> Self;
    /// Each half as 16-bit numbers.
    fn widen(self) -> [Self; 2];
    fn add_u16(self, other: Self) -> Self;
    fn equals_u32(self, other: Self) -> Self;
    fn halve_u32(self) -> Self;
    /// Shifts each number down by its count of nibbles.
    fn drop_nibbles_u32(self, counts: Self) -> Self;
    /// A bit for each eight bytes that are all zero.
    fn empty_u64s(self) -> u32;
}

/// Between vectors and arrays of integers of the same size.
macro_rules! cast {
    ($value:expr) => {{
        let value = $value;
        // SAFETY: used only on vectors and integer arrays, for which all bits are valid. `transmute` checks the sizes.
        #[allow(clippy::missing_transmute_annotations)]
        unsafe {
            std::mem::transmute(value)
        }
    }};
}

pub(super) use cast;
