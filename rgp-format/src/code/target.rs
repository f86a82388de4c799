//! The chip that a code object was compiled for.

use std::fmt;

use crate::Gfx;

/// An LLVM target such as `gfx1100`, of a generation that we can read traces of.
///
/// ```
/// use rgp_format::{Gfx, code::Target};
///
/// assert_eq!(Target::named("gfx1151").map(Target::gfx), Some(Gfx::Gfx11_5));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target(u8);

/// The low byte of the ELF header's flags (`EF_AMDGPU_MACH` in LLVM), the name and the generation.
const TARGETS: &[(u8, &str, Gfx)] = &[
    (0x27, "gfx800", Gfx::Gfx8),
    (0x28, "gfx801", Gfx::Gfx8),
    (0x29, "gfx802", Gfx::Gfx8),
    (0x2A, "gfx803", Gfx::Gfx8),
    (0x3C, "gfx805", Gfx::Gfx8),
    (0x2B, "gfx810", Gfx::Gfx8),
    (0x2C, "gfx900", Gfx::Gfx9),
    (0x2D, "gfx902", Gfx::Gfx9),
    (0x2E, "gfx904", Gfx::Gfx9),
    (0x2F, "gfx906", Gfx::Gfx9),
    (0x30, "gfx908", Gfx::Gfx9),
    (0x31, "gfx909", Gfx::Gfx9),
    (0x3F, "gfx90a", Gfx::Gfx9),
    (0x32, "gfx90c", Gfx::Gfx9),
    (0x40, "gfx940", Gfx::Gfx9),
    (0x4B, "gfx941", Gfx::Gfx9),
    (0x4C, "gfx942", Gfx::Gfx9),
    (0x4F, "gfx950", Gfx::Gfx9),
    (0x51, "gfx9-generic", Gfx::Gfx9),
    (0x5F, "gfx9-4-generic", Gfx::Gfx9),
    (0x33, "gfx1010", Gfx::Gfx10_1),
    (0x34, "gfx1011", Gfx::Gfx10_1),
    (0x35, "gfx1012", Gfx::Gfx10_1),
    (0x42, "gfx1013", Gfx::Gfx10_1),
    (0x52, "gfx10-1-generic", Gfx::Gfx10_1),
    (0x36, "gfx1030", Gfx::Gfx10_3),
    (0x37, "gfx1031", Gfx::Gfx10_3),
    (0x38, "gfx1032", Gfx::Gfx10_3),
    (0x39, "gfx1033", Gfx::Gfx10_3),
    (0x3E, "gfx1034", Gfx::Gfx10_3),
    (0x3D, "gfx1035", Gfx::Gfx10_3),
    (0x45, "gfx1036", Gfx::Gfx10_3),
    (0x53, "gfx10-3-generic", Gfx::Gfx10_3),
    (0x41, "gfx1100", Gfx::Gfx11),
    (0x46, "gfx1101", Gfx::Gfx11),
    (0x47, "gfx1102", Gfx::Gfx11),
    (0x44, "gfx1103", Gfx::Gfx11),
    (0x54, "gfx11-generic", Gfx::Gfx11),
    (0x43, "gfx1150", Gfx::Gfx11_5),
    (0x4A, "gfx1151", Gfx::Gfx11_5),
    (0x55, "gfx1152", Gfx::Gfx11_5),
    (0x58, "gfx1153", Gfx::Gfx11_5),
    (0x48, "gfx1200", Gfx::Gfx12),
    (0x4E, "gfx1201", Gfx::Gfx12),
    (0x59, "gfx12-generic", Gfx::Gfx12),
];

impl Target {
    /// The target with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::first(|&(_, known, _)| known == name)
    }

    /// The target of an ELF header. The other bits of the flags are features such as XNACK.
    pub(super) fn of_flags(flags: u32) -> Option<Self> {
        Self::first(|&(machine, ..)| machine == flags as u8)
    }

    fn first(matches: impl FnMut(&(u8, &str, Gfx)) -> bool) -> Option<Self> {
        TARGETS.iter().position(matches).map(|row| Self(row as u8))
    }

    /// LLVM's name for it.
    pub const fn name(self) -> &'static str {
        TARGETS[self.0 as usize].1
    }

    /// Its generation.
    pub const fn gfx(self) -> Gfx {
        TARGETS[self.0 as usize].2
    }

    /// Code for it runs on several chips.
    pub(crate) fn is_generic(self) -> bool {
        self.name().ends_with("generic")
    }

    /// MI200 and later, where ordinary and accumulation registers share one file of twice the size.
    pub(crate) fn has_unified_vgprs(self) -> bool {
        matches!(self.name(), "gfx90a" | "gfx940" | "gfx941" | "gfx942" | "gfx950" | "gfx9-4-generic")
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
