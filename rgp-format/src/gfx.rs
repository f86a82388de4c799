//! The generations of GPU, and all that sets one apart from another.
//!
//! Code asks [`Gfx::properties`] for what it depends on, or matches on every generation by name. It never compares
//! generations, since a test such as "gfx12 or else" would give the next GPU an older layout without a word.

use std::fmt;
use std::ops::RangeInclusive;

use crate::sqtt::layout::{self, TokenFormat};
use crate::sqtt::registers::context::{self, ContextLayout};
use crate::sqtt::registers::shader::{self, ShaderLayout};

/// A generation of AMD's graphics IP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Gfx {
    /// GCN 3 and 4: Fiji, Polaris.
    Gfx8,
    /// GCN 5 and CDNA: Vega, MI200 to MI350.
    Gfx9,
    /// RDNA 1.
    Gfx10_1,
    /// RDNA 2.
    Gfx10_3,
    /// RDNA 3.
    Gfx11,
    /// RDNA 3.5.
    Gfx11_5,
    /// RDNA 4.
    Gfx12,
}

/// What is particular to one generation.
#[derive(Debug)]
#[non_exhaustive]
pub struct GfxProperties {
    /// The name in tables, such as `gfx10.3`.
    pub name: &'static str,
    /// It is RDNA, which has WGPs, wave32 and tokens made of nibbles. Otherwise it is GCN or CDNA.
    pub is_rdna: bool,
    /// A WAVE_READY token tells of the clock before its own.
    pub ready_token_is_late: bool,
    /// A wave signals a barrier and waits for it with two instructions. Otherwise one token marks its arrival, and none
    /// its release.
    pub has_split_barriers: bool,
    /// The major version of the graphics IP, as an RDF file states it.
    pub(crate) ip_major: u32,
    /// The minor versions that go with it.
    pub(crate) ip_minors: RangeInclusive<u32>,
    /// The values of `gfxIpLevel` in a legacy file.
    pub(crate) legacy_levels: &'static [u32],
    pub(crate) tokens: TokenFormat,
    pub(crate) shader_registers: &'static ShaderLayout,
    pub(crate) context_registers: Option<&'static ContextLayout>,
}

impl GfxProperties {
    /// Whether its draws' targets and state can be read.
    pub const fn has_known_context(&self) -> bool {
        self.context_registers.is_some()
    }
}

impl Gfx {
    /// Every generation, oldest first.
    pub const ALL: &'static [Self] =
        &[Self::Gfx8, Self::Gfx9, Self::Gfx10_1, Self::Gfx10_3, Self::Gfx11, Self::Gfx11_5, Self::Gfx12];

    /// What is particular to it.
    #[inline]
    #[doc(hidden)]
    pub const fn properties(self) -> &'static GfxProperties {
        match self {
            Self::Gfx8 => &GfxProperties {
                name: "gfx8",
                is_rdna: false,
                ready_token_is_late: true,
                has_split_barriers: false,
                ip_major: 8,
                ip_minors: 0..=u32::MAX,
                legacy_levels: &[3, 4],
                tokens: TokenFormat::Gcn(&layout::GFX8),
                shader_registers: &shader::GFX8,
                context_registers: None,
            },
            Self::Gfx9 => &GfxProperties {
                name: "gfx9",
                is_rdna: false,
                ready_token_is_late: true,
                has_split_barriers: false,
                ip_major: 9,
                ip_minors: 0..=u32::MAX,
                legacy_levels: &[5],
                tokens: TokenFormat::Gcn(&layout::GFX9),
                shader_registers: &shader::GFX9,
                context_registers: None,
            },
            Self::Gfx10_1 => &GfxProperties {
                name: "gfx10.1",
                is_rdna: true,
                ready_token_is_late: true,
                has_split_barriers: false,
                ip_major: 10,
                ip_minors: 0..=2,
                legacy_levels: &[7],
                tokens: TokenFormat::Rdna(&layout::VERSION_1),
                shader_registers: &shader::GFX10,
                context_registers: Some(&context::GFX10),
            },
            Self::Gfx10_3 => &GfxProperties {
                name: "gfx10.3",
                is_rdna: true,
                ready_token_is_late: true,
                has_split_barriers: false,
                ip_major: 10,
                ip_minors: 3..=u32::MAX,
                legacy_levels: &[9],
                tokens: TokenFormat::Rdna(&layout::VERSION_2),
                shader_registers: &shader::GFX10,
                context_registers: Some(&context::GFX10),
            },
            Self::Gfx11 => &GfxProperties {
                name: "gfx11",
                is_rdna: true,
                ready_token_is_late: true,
                has_split_barriers: false,
                ip_major: 11,
                ip_minors: 0..=4,
                legacy_levels: &[12],
                tokens: TokenFormat::Rdna(&layout::VERSION_3),
                shader_registers: &shader::GFX10,
                context_registers: Some(&context::GFX11),
            },
            Self::Gfx11_5 => &GfxProperties {
                name: "gfx11.5",
                is_rdna: true,
                ready_token_is_late: true,
                has_split_barriers: false,
                ip_major: 11,
                ip_minors: 5..=u32::MAX,
                // 17 is gfx11.7, which has the same tokens.
                legacy_levels: &[13, 17],
                tokens: TokenFormat::Rdna(&layout::VERSION_3),
                shader_registers: &shader::GFX10,
                context_registers: Some(&context::GFX11),
            },
            Self::Gfx12 => &GfxProperties {
                name: "gfx12",
                is_rdna: true,
                ready_token_is_late: false,
                has_split_barriers: true,
                ip_major: 12,
                ip_minors: 0..=4,
                legacy_levels: &[16],
                tokens: TokenFormat::Rdna(&layout::VERSION_4),
                shader_registers: &shader::GFX12,
                context_registers: Some(&context::GFX12),
            },
        }
    }

    /// The name in tables, such as `gfx10.3`.
    pub const fn name(self) -> &'static str {
        self.properties().name
    }

    /// The generation that writes RDNA tokens of this version; the oldest, where several do.
    pub(crate) fn of_token_version(version: u8) -> Option<Self> {
        Self::find(|properties| properties.tokens.version() == Some(version))
    }

    /// The generation with this version of the graphics IP.
    pub(crate) fn of_ip_version(major: u32, minor: u32) -> Option<Self> {
        Self::find(|properties| properties.ip_major == major && properties.ip_minors.contains(&minor))
    }

    /// The generation with this `gfxIpLevel`.
    pub(crate) fn of_legacy_level(level: u32) -> Option<Self> {
        Self::find(|properties| properties.legacy_levels.contains(&level))
    }

    fn find(is_wanted: impl Fn(&GfxProperties) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|gfx| is_wanted(gfx.properties()))
    }
}

impl fmt::Display for Gfx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_of_a_later_gpu_names_no_generation() {
        assert_eq!(Gfx::of_token_version(4), Some(Gfx::Gfx12));
        assert_eq!(Gfx::of_token_version(5), None);
        assert_eq!(Gfx::of_ip_version(12, 0), Some(Gfx::Gfx12));
        assert_eq!(Gfx::of_ip_version(12, 5), None);
        assert_eq!(Gfx::of_ip_version(13, 0), None);
        assert_eq!(Gfx::of_legacy_level(16), Some(Gfx::Gfx12));
        assert_eq!(Gfx::of_legacy_level(18), None);
    }

    #[test]
    fn no_two_generations_claim_one_number() {
        for &gfx in Gfx::ALL {
            let properties = gfx.properties();
            for minor in [properties.ip_minors.start(), properties.ip_minors.end()] {
                assert_eq!(Gfx::of_ip_version(properties.ip_major, *minor), Some(gfx));
            }
            for &level in properties.legacy_levels {
                assert_eq!(Gfx::of_legacy_level(level), Some(gfx));
            }
        }
    }
}
