//! One instruction as its tokens describe it, in terms that hold for every generation.

use std::ops::BitOr;

use bytemuck::{Pod, Zeroable};
use rgp_format::isa::{Category, Op, Role};

/// A set of kinds of token. A beat has one, or none if it is no instruction; an instruction accepts several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Kinds(u16);

impl Kinds {
    pub(super) const NONE: Self = Self(0);
    pub(super) const VECTOR: Self = Self(1);
    pub(super) const SCALAR: Self = Self(1 << 1);
    pub(super) const MEMORY: Self = Self(1 << 2);
    pub(super) const EXPORT: Self = Self(1 << 3);
    pub(super) const NOT_TAKEN: Self = Self(1 << 4);
    pub(super) const TAKEN: Self = Self(1 << 5);
    pub(super) const JUMP: Self = Self(1 << 6);
    pub(super) const TRAP: Self = Self(1 << 7);
    pub(super) const TRAP_RETURN: Self = Self(1 << 8);
    pub(super) const HALT: Self = Self(1 << 9);
    pub(super) const BARRIER: Self = Self(1 << 10);
    pub(super) const IMMEDIATE: Self = Self(1 << 11);
    /// These begin when the instruction before them ends.
    pub(super) const WAITS: Self = Self(Self::BARRIER.0 | Self::IMMEDIATE.0);

    pub(super) fn of(op: Op) -> Self {
        use Category::*;
        match (op.role, op.category) {
            (Role::Issue, Valu | Matrix) => Self::VECTOR,
            (Role::Issue, Smem | Vmem | Lds | RayTracing) => Self::MEMORY,
            (Role::Issue, Export) => Self::EXPORT,
            (Role::Issue, _) => Self::SCALAR,
            (Role::BranchTaken, _) => Self::TAKEN,
            (Role::BranchNotTaken, _) => Self::NOT_TAKEN,
            (Role::Jump, _) => Self::JUMP,
            (Role::Barrier, _) => Self::BARRIER,
            (Role::TrapEntry, _) => Self::TRAP,
            (Role::TrapReturn, _) => Self::TRAP_RETURN,
            (Role::Halt, _) => Self::HALT,
            _ => Self::NONE,
        }
    }

    #[inline(always)]
    pub(super) const fn bits(self) -> u16 {
        self.0
    }

    #[inline(always)]
    pub(super) const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub(super) const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub(super) const fn is_wait(self) -> bool {
        self.meets(Self::WAITS)
    }

    pub(super) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// An instruction that was held up for `held` clocks until `time`, and then took `cycles`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Beat {
    pub(super) time: u64,
    pub(super) held: u32,
    pub(super) cycles: u16,
    pub(super) kind: Kinds,
}

// The fast paths treat the fields after `time` as one word.
const _: () = assert!(cfg!(target_endian = "little"));

impl Beat {
    /// One that is held from `start`, if that comes before `time`.
    #[inline(always)]
    pub(super) fn new(start: u64, time: u64, cycles: u16, kind: Kinds) -> Self {
        Self { time, held: time.saturating_sub(start).min(u32::MAX.into()) as u32, cycles, kind }
    }

    /// A point in time, such as a wave's start, against which the instructions beside it are measured.
    pub(super) fn instant(time: u64) -> Self {
        Self { time, ..Self::default() }
    }

    #[inline(always)]
    pub(super) fn start(self) -> u64 {
        self.time.wrapping_sub(self.held.into())
    }

    #[inline(always)]
    pub(super) fn end(self) -> u64 {
        self.time.wrapping_add(self.cycles.into())
    }

    /// A wait's token marks its end. It is dated at its start, so that the wait is not charged to the instruction before.
    #[inline(always)]
    pub(super) fn issue(self) -> u64 {
        std::hint::select_unpredictable(self.kind.is_wait(), self.start(), self.time)
    }

    #[inline(always)]
    pub(super) fn latency(self) -> u64 {
        u64::from(self.held) + u64::from(self.cycles)
    }

    #[inline(always)]
    pub(super) fn idle_after(self, before: Self) -> u64 {
        self.start().saturating_sub(before.end())
    }

    #[inline(always)]
    pub(super) fn interval_until(self, next: Self) -> u64 {
        next.issue().saturating_sub(self.issue())
    }
}
