//! One instruction as its tokens describe it, in terms that hold for every generation.

use bytemuck::{Pod, Zeroable};

use crate::code::token_kinds::TokenKinds;

/// An instruction that was held up for `stall` clocks until `time`, and then took `cycles`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Execution {
    pub(crate) time: u64,
    pub(crate) stall: u32,
    pub(crate) cycles: u16,
    pub(crate) kind: TokenKinds,
}

// The fast paths treat the fields after `time` as one word.
const _: () = assert!(cfg!(target_endian = "little"));

impl Execution {
    /// One that is held from `start`, if that comes before `time`.
    #[inline(always)]
    pub(crate) fn new(start: u64, time: u64, cycles: u16, kind: TokenKinds) -> Self {
        Self { time, stall: time.saturating_sub(start).min(u32::MAX.into()) as u32, cycles, kind }
    }

    /// A point in time, such as a wave's start, against which the instructions beside it are measured.
    pub(crate) fn instant(time: u64) -> Self {
        Self { time, ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn start(self) -> u64 {
        self.time.wrapping_sub(self.stall.into())
    }

    #[inline(always)]
    pub(crate) fn end(self) -> u64 {
        self.time.wrapping_add(self.cycles.into())
    }

    /// A wait's token marks its end. It is dated at its start, so that the wait is not charged to the instruction before.
    #[inline(always)]
    pub(crate) fn issue(self) -> u64 {
        std::hint::select_unpredictable(self.kind.is_wait(), self.start(), self.time)
    }

    #[inline(always)]
    pub(crate) fn latency(self) -> u64 {
        u64::from(self.stall) + u64::from(self.cycles)
    }

    #[inline(always)]
    pub(crate) fn idle_after(self, before: Self) -> u64 {
        self.start().saturating_sub(before.end())
    }

    #[inline(always)]
    pub(crate) fn interval_until(self, next: Self) -> u64 {
        next.issue().saturating_sub(self.issue())
    }
}
