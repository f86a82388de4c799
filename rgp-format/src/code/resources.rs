//! What a shader needs of the hardware.

use super::Target;
use crate::{Gfx, Stage};

/// The registers, memory and launch shape of a shader. What its source does not say is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Resources {
    /// Vector registers, with CDNA's accumulation registers. Mesa states what is allocated, others what is used.
    pub vgprs: Option<u32>,
    /// Scalar registers, with the special ones such as VCC.
    pub sgprs: Option<u32>,
    /// LDS per workgroup.
    pub lds_bytes: Option<u32>,
    /// Scratch memory per thread.
    pub scratch_bytes: Option<u32>,
    /// Lanes of a wave: 32 or 64.
    pub wave_size: Option<u32>,
    /// Threads of a workgroup, if the shader fixes them.
    pub workgroup_size: Option<u32>,
    /// From gfx10: a workgroup spreads over both compute units of a WGP.
    pub wgp_mode: Option<bool>,
}

impl Resources {
    /// What a stage's `PGM_RSRC1` and `PGM_RSRC2` registers allocate.
    ///
    /// The registers count in units that depend on the wave size from gfx10, and on the chip in gfx9. Counts whose
    /// unit is unknown stay `None`.
    ///
    /// ```
    /// use rgp_format::{Gfx, Stage, code::Resources};
    ///
    /// let allocated = Resources::from_registers(Gfx::Gfx11, None, Stage::Cs, Some(32), Some(2), Some(4 << 15));
    /// assert_eq!((allocated.vgprs, allocated.lds_bytes), (Some(24), Some(2048)));
    /// ```
    pub fn from_registers(
        gfx: Gfx,
        target: Option<Target>,
        stage: Stage,
        wave_size: Option<u32>,
        rsrc1: Option<u32>,
        rsrc2: Option<u32>,
    ) -> Self {
        let rdna = gfx >= Gfx::Gfx10_1;
        let wave_size = if rdna { wave_size.filter(|size| matches!(size, 32 | 64)) } else { Some(64) };
        let vgpr_unit = match gfx {
            Gfx::Gfx9 => target.map(|target| if target.has_unified_vgprs() { 8 } else { 4 }),
            _ => wave_size.map(|lanes| 256 / lanes),
        };
        let lds_unit = match (gfx, target.map(Target::name)) {
            (Gfx::Gfx9, Some("gfx950")) => Some(1280),
            (Gfx::Gfx9, None | Some("gfx9-4-generic")) => None,
            _ => Some(512),
        };
        let wgp_mode_bit = match stage {
            Stage::Cs => Some(29),
            Stage::Gs => Some(27),
            Stage::Hs => Some(26),
            _ => None,
        };
        let lds_units = rsrc2.filter(|_| stage == Stage::Cs).map(|rsrc2| rsrc2 >> 15 & 0x1FF);
        Self {
            vgprs: rsrc1.zip(vgpr_unit).map(|(rsrc1, unit)| ((rsrc1 & 0x3F) + 1) * unit),
            sgprs: rsrc1.filter(|_| !rdna).map(|rsrc1| ((rsrc1 >> 6 & 0xF) + 1) * 8),
            lds_bytes: lds_units.and_then(|units| if units == 0 { Some(0) } else { Some(units * lds_unit?) }),
            // Bit 0 says whether there is scratch, not how much.
            scratch_bytes: rsrc2.filter(|rsrc2| rsrc2 & 1 == 0).map(|_| 0),
            wave_size,
            workgroup_size: None,
            wgp_mode: rsrc1.zip(wgp_mode_bit).filter(|_| rdna).map(|(rsrc1, bit)| rsrc1 >> bit & 1 == 1),
        }
    }

    /// These resources, with each unknown field taken from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.or(other.vgprs),
            sgprs: self.sgprs.or(other.sgprs),
            lds_bytes: self.lds_bytes.or(other.lds_bytes),
            scratch_bytes: self.scratch_bytes.or(other.scratch_bytes),
            wave_size: self.wave_size.or(other.wave_size),
            workgroup_size: self.workgroup_size.or(other.workgroup_size),
            wgp_mode: self.wgp_mode.or(other.wgp_mode),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute(gfx: Gfx, target: &str, wave_size: Option<u32>) -> Resources {
        let rsrc1 = 1 << 29 | 3 << 6 | 5;
        Resources::from_registers(gfx, Target::named(target), Stage::Cs, wave_size, Some(rsrc1), Some(2 << 15 | 1))
    }

    #[test]
    fn units_follow_the_chip_and_the_wave_size() {
        let counts = |r: Resources| (r.vgprs, r.sgprs, r.lds_bytes, r.wgp_mode);
        assert_eq!(counts(compute(Gfx::Gfx8, "", None)), (Some(24), Some(32), Some(1024), None));
        assert_eq!(counts(compute(Gfx::Gfx9, "gfx900", None)), (Some(24), Some(32), Some(1024), None));
        assert_eq!(counts(compute(Gfx::Gfx9, "gfx950", None)), (Some(48), Some(32), Some(2560), None));
        assert_eq!(counts(compute(Gfx::Gfx11, "", Some(32))), (Some(48), None, Some(1024), Some(true)));
        assert_eq!(counts(compute(Gfx::Gfx11, "", Some(64))), (Some(24), None, Some(1024), Some(true)));
    }

    #[test]
    fn a_count_in_an_unknown_unit_is_unknown() {
        let unknown_chip = compute(Gfx::Gfx9, "", None);
        assert_eq!((unknown_chip.vgprs, unknown_chip.lds_bytes, unknown_chip.scratch_bytes), (None, None, None));
        assert_eq!(compute(Gfx::Gfx12, "gfx1201", None).vgprs, None);
        assert_eq!(compute(Gfx::Gfx12, "gfx1201", Some(0)).vgprs, None);
    }
}
