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
    (0x57, "gfx1154", Gfx::Gfx11_5),
    // Mesa calls these gfx11.7. Their tokens are those of gfx11.5.
    (0x5D, "gfx1170", Gfx::Gfx11_5),
    (0x5E, "gfx1171", Gfx::Gfx11_5),
    (0x5C, "gfx1172", Gfx::Gfx11_5),
    (0x48, "gfx1200", Gfx::Gfx12),
    (0x4E, "gfx1201", Gfx::Gfx12),
    (0x59, "gfx12-generic", Gfx::Gfx12),
];

impl Target {
    /// The target with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::first(|&(_, known, _)| known == name)
    }

    /// The target with this `EF_AMDGPU_MACH`.
    pub(super) fn of_machine(wanted: u8) -> Option<Self> {
        Self::first(|&(machine, ..)| machine == wanted)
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

    /// Whether its streams have the header of `gfx`. That of gfx11.5 is the same as gfx11's.
    pub(crate) fn writes_header_of(self, gfx: Gfx) -> bool {
        let in_header = |gfx| match gfx {
            Gfx::Gfx8 | Gfx::Gfx9 => Gfx::Gfx9,
            Gfx::Gfx11 | Gfx::Gfx11_5 => Gfx::Gfx11,
            Gfx::Gfx10_1 | Gfx::Gfx10_3 | Gfx::Gfx12 => gfx,
        };
        in_header(self.gfx()) == in_header(gfx)
    }

    /// The CUs in a shader engine of the whole chip, from AMD's product figures. Cheaper products have some disabled.
    pub(crate) fn compute_units_per_engine(self) -> Option<u32> {
        match self.name() {
            "gfx1152" => Some(8),
            "gfx1103" => Some(12),
            "gfx1100" | "gfx1102" | "gfx1150" | "gfx1200" | "gfx1201" => Some(16),
            "gfx1101" | "gfx1151" => Some(20),
            _ => None,
        }
    }

    /// The registers per lane that a SIMD's waves share: wave32 registers from gfx10, wave64 before. Every chip is
    /// listed, so that a new one does not get another's. `None` also for a generic target whose chips differ.
    pub(crate) fn vgpr_file(self) -> Option<u32> {
        match self.name() {
            "gfx800" | "gfx801" | "gfx802" | "gfx803" | "gfx805" | "gfx810" => Some(256),
            "gfx900" | "gfx902" | "gfx904" | "gfx906" | "gfx908" | "gfx909" | "gfx90c" | "gfx9-generic" => Some(256),
            "gfx90a" | "gfx940" | "gfx941" | "gfx942" | "gfx950" => Some(512),
            "gfx1010" | "gfx1011" | "gfx1012" | "gfx1013" | "gfx10-1-generic" => Some(1024),
            "gfx1030" | "gfx1031" | "gfx1032" | "gfx1033" | "gfx1034" | "gfx1035" | "gfx1036" => Some(1024),
            "gfx10-3-generic" | "gfx1102" | "gfx1103" | "gfx1150" | "gfx1152" | "gfx1153" => Some(1024),
            "gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201" | "gfx12-generic" => Some(1536),
            _ => None,
        }
    }

    /// The bytes in which `COMPUTE_PGM_RSRC2` counts LDS; `None` for a generic target whose chips differ.
    pub(crate) fn lds_unit(self) -> Option<u32> {
        match self.name() {
            "gfx950" => Some(1280),
            "gfx9-4-generic" => None,
            _ => Some(512),
        }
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
