//! The vectors of 64-bit Arm. Each half is a register.

#![allow(unsafe_code)]

use std::arch::aarch64::*;

use super::vector::{LANES, LaneBytes, Vector, cast};

/// Proof that the processor has NEON. This module is built only for targets that all do.
#[derive(Clone, Copy)]
pub(super) struct Neon(());

impl Neon {
    pub(super) const fn detect() -> Option<Self> {
        Some(Self(()))
    }
}

#[derive(Clone, Copy)]
pub(super) struct NeonVector([uint8x16_t; 2]);

/// Calls an intrinsic for each half of some vectors, whatever type of lane it takes.
macro_rules! on_halves {
    ($intrinsic:expr, $($vector:expr),*) => {
        NeonVector([on_halves!(@half 0, $intrinsic, $($vector),*), on_halves!(@half 1, $intrinsic, $($vector),*)])
    };
    (@half $half:literal, $intrinsic:expr, $($vector:expr),*) => {{
        // SAFETY: the target has NEON, and all bits are valid for each type of vector. `transmute` checks the sizes.
        #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute)]
        let half: uint8x16_t = unsafe { std::mem::transmute($intrinsic($(std::mem::transmute($vector.0[$half])),*)) };
        half
    }};
}

/// Methods that are one intrinsic on two vectors.
macro_rules! binary {
    ($($name:ident = $intrinsic:ident,)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            on_halves!($intrinsic, self, other)
        }
    )*};
}

impl Vector for NeonVector {
    type Cpu = Neon;

    #[inline(always)]
    fn run<T>(_: Neon, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn all(_: Neon, value: u8) -> Self {
        Self(cast!([value; LANES]))
    }

    #[inline(always)]
    fn all_u16(_: Neon, value: u16) -> Self {
        Self(cast!([value; LANES / 2]))
    }

    #[inline(always)]
    fn all_u64(_: Neon, value: u64) -> Self {
        Self(cast!([value; LANES / 8]))
    }

    #[inline(always)]
    fn from_bytes(_: Neon, bytes: LaneBytes) -> Self {
        Self(cast!(bytes))
    }

    #[inline(always)]
    fn from_halves(_: Neon, low: [u8; 16], high: [u8; 16]) -> Self {
        Self(cast!([low, high]))
    }

    #[inline(always)]
    fn from_u32(_: Neon, values: [u32; LANES / 4]) -> Self {
        Self(cast!(values))
    }

    #[inline(always)]
    fn to_bytes(self) -> LaneBytes {
        cast!(self.0)
    }

    #[inline(always)]
    fn to_halves(self) -> [[u8; 16]; 2] {
        cast!(self.0)
    }

    #[inline(always)]
    fn to_u16(both: [Self; 2]) -> [u16; LANES] {
        cast!([both[0].0, both[1].0])
    }

    binary! {
        look_up = vqtbl1q_u8,
        and = vandq_u8,
        or = vorrq_u8,
        add = vaddq_u8,
        sub = vsubq_u8,
        sub_saturating = vqsubq_s8,
        average = vrhaddq_u8,
        min = vminq_u8,
        min_signed = vminq_s8,
        equals = vceqq_u8,
        exceeds_signed = vcgtq_s8,
        interleave_low = vzip1q_u8,
        interleave_high = vzip2q_u8,
        add_u16 = vaddq_u16,
        equals_u32 = vceqq_u32,
    }

    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        on_halves!(vbslq_u8, self, set, clear)
    }

    #[inline(always)]
    fn high_nibbles(self) -> Self {
        on_halves!(vshrq_n_u8::<4>, self)
    }

    #[inline(always)]
    fn widen(self) -> [Self; 2] {
        let zero = Self::all(Neon(()), 0);
        let Self(low) = self.interleave_low(zero);
        let Self(high) = self.interleave_high(zero);
        [Self([low[0], high[0]]), Self([low[1], high[1]])]
    }

    #[inline(always)]
    fn halve_u32(self) -> Self {
        on_halves!(vshrq_n_u32::<1>, self)
    }

    #[inline(always)]
    fn drop_nibbles_u32(self, counts: Self) -> Self {
        // A shift by a negative number of bits goes down.
        let bits = on_halves!(vshlq_n_u32::<2>, counts);
        let down = on_halves!(vnegq_s32, bits);
        on_halves!(vshlq_u32, self, down)
    }

    #[inline(always)]
    fn empty_u64s(self) -> u32 {
        let words: [u64; 4] = cast!(self.0);
        words.iter().rfold(0, |later, &word| later << 1 | u32::from(word == 0))
    }
}
