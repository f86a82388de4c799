//! The kinds of token that an instruction can leave.

use std::ops::BitOr;

use bytemuck::{Pod, Zeroable};
use rgp_format::isa::{Category, Op, OpRole};

/// A set of kinds of token. An execution has one, or none if it is no instruction; an instruction accepts several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct TokenKinds(u16);

impl TokenKinds {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const VECTOR: Self = Self(1);
    pub(crate) const SCALAR: Self = Self(1 << 1);
    pub(crate) const MEMORY: Self = Self(1 << 2);
    pub(crate) const EXPORT: Self = Self(1 << 3);
    pub(crate) const NOT_TAKEN: Self = Self(1 << 4);
    pub(crate) const TAKEN: Self = Self(1 << 5);
    pub(crate) const JUMP: Self = Self(1 << 6);
    pub(crate) const TRAP: Self = Self(1 << 7);
    pub(crate) const TRAP_RETURN: Self = Self(1 << 8);
    pub(crate) const HALT: Self = Self(1 << 9);
    pub(crate) const BARRIER: Self = Self(1 << 10);
    pub(crate) const IMMEDIATE: Self = Self(1 << 11);
    /// These begin when the instruction before them ends.
    pub(crate) const WAITS: Self = Self(Self::BARRIER.0 | Self::IMMEDIATE.0);

    pub(crate) fn of(op: Op) -> Self {
        use Category::*;
        match (op.role, op.category) {
            (OpRole::Issue, Valu | Matrix) => Self::VECTOR,
            (OpRole::Issue, Smem | Vmem | Lds | RayTracing) => Self::MEMORY,
            (OpRole::Issue, Export) => Self::EXPORT,
            (OpRole::Issue, _) => Self::SCALAR,
            (OpRole::BranchTaken, _) => Self::TAKEN,
            (OpRole::BranchNotTaken, _) => Self::NOT_TAKEN,
            (OpRole::Jump, _) => Self::JUMP,
            (OpRole::Barrier, _) => Self::BARRIER,
            (OpRole::TrapEntry, _) => Self::TRAP,
            (OpRole::TrapReturn, _) => Self::TRAP_RETURN,
            (OpRole::Halt, _) => Self::HALT,
            _ => Self::NONE,
        }
    }

    #[inline(always)]
    pub(crate) const fn bits(self) -> u16 {
        self.0
    }

    #[inline(always)]
    pub(crate) const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub(crate) const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub(crate) const fn is_wait(self) -> bool {
        self.meets(Self::WAITS)
    }

    /// The trace gives its target next.
    pub(crate) fn is_jump(self) -> bool {
        self.meets(Self::JUMP | Self::TRAP_RETURN)
    }

    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for TokenKinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
