//! The vectors of x86-64.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::vector::{LANES, LaneBytes, Vector, cast};

/// Proof that the processor has the instructions used here.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let has_all = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        has_all.then_some(Self(()))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Avx2Vector(__m256i);

/// Methods of [`Vector`] whose bodies are made of AVX2's intrinsics.
macro_rules! with_avx2 {
    ($(fn $name:ident($($arguments:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name($($arguments)*) -> $result {
            // SAFETY: an argument is an `Avx2` or was made with one, which exists only if `detect` found AVX2.
            unsafe { $body }
        }
    )*};
}

/// Methods that are one intrinsic on two vectors.
macro_rules! binary {
    ($($name:ident = $intrinsic:ident,)*) => {
        with_avx2! { $(fn $name(self, other: Self) -> Self { Self($intrinsic(self.0, other.0)) })* }
    };
}

impl Vector for Avx2Vector {
    type Cpu = Avx2;

    #[inline(always)]
    fn run<T>(_: Avx2, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        #[inline(never)]
        fn with_features<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: an `Avx2` exists only if `detect` found these features.
        unsafe { with_features(work) }
    }

    #[inline(always)]
    fn prefetch_near(address: *const u8) {
        // SAFETY: all of x86-64 has SSE, and a prefetch does not fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    fn prefetch_far(address: *const u8) {
        // SAFETY: as above.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }

    #[inline(always)]
    fn from_bytes(_: Avx2, bytes: LaneBytes) -> Self {
        Self(cast!(bytes))
    }

    #[inline(always)]
    fn from_halves(_: Avx2, low: [u8; 16], high: [u8; 16]) -> Self {
        let [low, high]: [__m128i; 2] = [cast!(low), cast!(high)];
        // SAFETY: an `Avx2` exists only if `detect` found AVX2.
        Self(unsafe { _mm256_set_m128i(high, low) })
    }

    #[inline(always)]
    fn from_u32(_: Avx2, values: [u32; LANES / 4]) -> Self {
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
        look_up = _mm256_shuffle_epi8,
        and = _mm256_and_si256,
        or = _mm256_or_si256,
        add = _mm256_add_epi8,
        sub = _mm256_sub_epi8,
        sub_saturating = _mm256_subs_epi8,
        average = _mm256_avg_epu8,
        min = _mm256_min_epu8,
        min_signed = _mm256_min_epi8,
        equals = _mm256_cmpeq_epi8,
        exceeds_signed = _mm256_cmpgt_epi8,
        interleave_low = _mm256_unpacklo_epi8,
        interleave_high = _mm256_unpackhi_epi8,
        add_u16 = _mm256_add_epi16,
        equals_u32 = _mm256_cmpeq_epi32,
    }

    with_avx2! {
        fn all(_: Avx2, value: u8) -> Self {
            Self(_mm256_set1_epi8(value as i8))
        }
        fn all_u16(_: Avx2, value: u16) -> Self {
            Self(_mm256_set1_epi16(value as i16))
        }
        fn all_u64(_: Avx2, value: u64) -> Self {
            Self(_mm256_set1_epi64x(value as i64))
        }
        fn select(self, set: Self, clear: Self) -> Self {
            Self(_mm256_blendv_epi8(clear.0, set.0, self.0))
        }
        fn high_nibbles(self) -> Self {
            Self(_mm256_and_si256(_mm256_srli_epi16::<4>(self.0), _mm256_set1_epi8(15)))
        }
        fn widen(self) -> [Self; 2] {
            let low = _mm256_castsi256_si128(self.0);
            let high = _mm256_extracti128_si256::<1>(self.0);
            [Self(_mm256_cvtepu8_epi16(low)), Self(_mm256_cvtepu8_epi16(high))]
        }
        fn halve_u32(self) -> Self {
            Self(_mm256_srli_epi32::<1>(self.0))
        }
        fn drop_nibbles_u32(self, counts: Self) -> Self {
            Self(_mm256_srlv_epi32(self.0, _mm256_slli_epi32::<2>(counts.0)))
        }
        fn empty_u64s(self) -> u32 {
            _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(self.0, _mm256_setzero_si256()))) as u32
        }
    }
}
