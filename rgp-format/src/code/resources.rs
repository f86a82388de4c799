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
    /// CDNA's accumulation registers.
    pub agprs: Option<u32>,
    /// The vector registers that the compiler spilled.
    pub vgpr_spills: Option<u32>,
    /// The scalar registers that it spilled.
    pub sgpr_spills: Option<u32>,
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
        let rdna = gfx.properties().is_rdna;
        let wave_size = if rdna { wave_size.filter(|size| matches!(size, 32 | 64)) } else { Some(64) };
        let vgpr_unit = if chips_differ_in_units(gfx) {
            target.map(|target| if target.has_unified_vgprs() { 8 } else { 4 })
        } else {
            wave_size.map(|lanes| 256 / lanes)
        };
        let lds_unit = lds_unit(gfx, target);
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
            ..Self::default()
        }
    }

    /// The LDS that a launch took, from what is `stated` for it and what its registers `allocated`.
    ///
    /// The registers round up, so the stated figure is the better one if it fills their units. If it does not, the launch
    /// added to it: Triton's kernels state 0, and ask for all their LDS at launch.
    pub fn launched_lds(gfx: Gfx, target: Option<Target>, stated: Option<u32>, allocated: Option<u32>) -> Option<u32> {
        match (stated, allocated, lds_unit(gfx, target)) {
            (Some(stated), Some(allocated), Some(unit)) if allocated / unit > stated.div_ceil(unit) => Some(allocated),
            _ => stated.or(allocated),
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
            agprs: self.agprs.or(other.agprs),
            vgpr_spills: self.vgpr_spills.or(other.vgpr_spills),
            sgpr_spills: self.sgpr_spills.or(other.sgpr_spills),
        }
    }
}

/// gfx9 includes CDNA, whose chips count registers and LDS in units of their own.
fn chips_differ_in_units(gfx: Gfx) -> bool {
    match gfx {
        Gfx::Gfx9 => true,
        Gfx::Gfx8 | Gfx::Gfx10_1 | Gfx::Gfx10_3 | Gfx::Gfx11 | Gfx::Gfx11_5 | Gfx::Gfx12 => false,
    }
}

fn lds_unit(gfx: Gfx, target: Option<Target>) -> Option<u32> {
    if chips_differ_in_units(gfx) { target?.lds_unit() } else { Some(512) }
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
    fn a_launch_takes_the_stated_lds_unless_its_registers_ask_for_more() {
        let launched =
            |stated, allocated| Resources::launched_lds(Gfx::Gfx9, Target::named("gfx950"), stated, allocated);
        assert_eq!(launched(Some(36_864), Some(37_120)), Some(36_864));
        assert_eq!(launched(Some(0), Some(163_840)), Some(163_840));
        assert_eq!(launched(Some(1280), Some(2560)), Some(2560));
        assert_eq!((launched(None, Some(1280)), launched(Some(8), None)), (Some(1280), Some(8)));
    }

    #[test]
    fn a_count_in_an_unknown_unit_is_unknown() {
        let unknown_chip = compute(Gfx::Gfx9, "", None);
        assert_eq!((unknown_chip.vgprs, unknown_chip.lds_bytes, unknown_chip.scratch_bytes), (None, None, None));
        assert_eq!(compute(Gfx::Gfx12, "gfx1201", None).vgprs, None);
        assert_eq!(compute(Gfx::Gfx12, "gfx1201", Some(0)).vgprs, None);
    }
}
