//! Theoretical occupancy: how many waves of one shader a SIMD can hold, and what holds it back.
//!
//! The constants are those of LLVM, Mesa and PAL. Unlike LLVM's `; Occupancy:` remark, the result allows for the
//! granules of LDS and SGPRs and counts only whole workgroups. It does not cover gfx12's dynamic VGPRs, nor limits
//! from outside the shader such as scratch space or a driver's wave limit.
//!
//! ```
//! use rgp_format::code::{Resources, Target};
//! use rgp_format::occupancy::{Hardware, Limiter};
//!
//! let navi31 = Target::named("gfx1100").and_then(Hardware::of_target).unwrap();
//! let mut shader = Resources::default();
//! shader.vgprs = Some(97);
//! shader.wave_size = Some(32);
//!
//! let limit = navi31.limit(rgp_format::Stage::Cs, &shader).unwrap();
//! assert_eq!((limit.waves_per_simd, limit.limiter), (12, Limiter::Vgprs));
//! assert_eq!(navi31.max_vgprs(32, 13), Some(96));
//! ```

use std::fmt;

use crate::code::{Code, Resources, Target};
use crate::container::GpuInfo;
use crate::{Gfx, Stage};

/// Before gfx10 the waves of a SIMD share this many SGPRs. Later every slot has its own.
const SGPR_FILE: u32 = 800;
const SGPR_GRANULE: u32 = 16;
const BARRIERS_PER_CU: u32 = 16;

/// The resource that runs out first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limiter {
    /// The wave slots: nothing that the shader uses holds it back.
    Slots,
    /// Vector registers.
    Vgprs,
    /// Scalar registers, before gfx10.
    Sgprs,
    /// Local data share.
    Lds,
    /// Barriers, of which every workgroup of several waves takes one.
    Barriers,
}

impl Limiter {
    /// Every limiter. Of several that allow the same, the earliest is reported.
    pub const ALL: &'static [Self] = &[Self::Slots, Self::Vgprs, Self::Sgprs, Self::Lds, Self::Barriers];

    /// The name in tables, such as `vgprs`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Slots => "slots",
            Self::Vgprs => "vgprs",
            Self::Sgprs => "sgprs",
            Self::Lds => "lds",
            Self::Barriers => "barriers",
        }
    }
}

impl fmt::Display for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The occupancy that a shader's resources allow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OccupancyLimit {
    /// Waves on the fullest SIMD.
    pub waves_per_simd: u32,
    /// Those waves over the SIMD's slots.
    pub share: f64,
    /// What allows no more.
    pub limiter: Limiter,
    /// The workgroup's size or its LDS is unknown, so the true limit may be lower.
    pub registers_only: bool,
}

/// The constants of a GPU that decide occupancy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hardware {
    is_rdna: bool,
    slots: u32,
    /// Registers per lane that a SIMD's waves share: wave32 registers from gfx10, wave64 before.
    vgpr_file: u32,
    /// The parts in which that file is handed out.
    vgpr_granules: u32,
    lds_per_cu: u32,
    lds_granule: u32,
}

/// How a shader's workgroups sit in the CU or WGP that holds each of them whole.
#[derive(Clone, Copy)]
struct Packing {
    waves_per_group: u32,
    simds: u32,
    cus: u32,
}

impl Hardware {
    /// The GPU of a capture; `None` if we do not know its chip, or the capture does not tell it from others of its generation.
    ///
    /// A code object that names the chip decides. Mesa's objects name only the generation, but its GPU description is true.
    pub fn of(gfx: Gfx, gpu: Option<&GpuInfo>, code: &Code) -> Option<Self> {
        if code.unknown_chip().is_some() {
            return None;
        }
        let stated_slots = gpu.and_then(|gpu| gpu.slots_per_simd).filter(|slots| (8..=20).contains(slots));
        if let Some(chip) = code.chip() {
            let hardware = Self::of_target(chip)?;
            // Polaris has 8 slots and Fiji 10, and both are gfx803.
            let slots = stated_slots.filter(|_| chip.name().starts_with("gfx8")).unwrap_or(hardware.slots);
            return Some(Self { slots, ..hardware });
        }
        let stated_file = gpu.and_then(|gpu| gpu.vgprs_per_simd);
        let vgpr_file = match gfx {
            Gfx::Gfx8 => 256,
            // The larger file is CDNA's, whose chips differ in their LDS.
            Gfx::Gfx9 => stated_file.filter(|&file| file == 256)?,
            Gfx::Gfx10_1 | Gfx::Gfx10_3 => 1024,
            Gfx::Gfx11 | Gfx::Gfx11_5 => stated_file.filter(|file| matches!(file, 1024 | 1536))?,
            Gfx::Gfx12 => 1536,
        };
        let hardware = Self::of_generation(gfx, vgpr_file);
        Some(Self { slots: stated_slots.unwrap_or(hardware.slots), ..hardware })
    }

    /// The chip that a target names; `None` if we lack its constants, or for a generic target whose chips differ.
    pub fn of_target(target: Target) -> Option<Self> {
        let mut hardware = Self::of_generation(target.gfx(), target.vgpr_file()?);
        if target.has_unified_vgprs() {
            hardware.slots = 8;
        }
        if target.name() == "gfx950" {
            hardware.lds_per_cu = 160 << 10;
            hardware.lds_granule = 1280;
        }
        Some(hardware)
    }

    /// For gfx12 Mesa has an LDS granule of 1024 and PAL one of 512. We follow Mesa.
    fn of_generation(gfx: Gfx, vgpr_file: u32) -> Self {
        let (slots, vgpr_granules, lds_granule) = match gfx {
            Gfx::Gfx8 | Gfx::Gfx9 => (10, 64, 512),
            Gfx::Gfx10_1 => (20, 128, 512),
            Gfx::Gfx10_3 | Gfx::Gfx11 | Gfx::Gfx11_5 | Gfx::Gfx12 => (16, 64, 1024),
        };
        Self { is_rdna: gfx.properties().is_rdna, slots, vgpr_file, vgpr_granules, lds_per_cu: 64 << 10, lds_granule }
    }

    /// How many waves a SIMD holds at most, of either size.
    pub const fn slots_per_simd(&self) -> u32 {
        self.slots
    }

    /// The occupancy of a shader, or `None` if its registers are unknown or it could not launch at all.
    ///
    /// An unknown mode is taken as WGP mode, which never allows less than CU mode.
    pub fn limit(&self, stage: Stage, resources: &Resources) -> Option<OccupancyLimit> {
        let (file, granule) = self.vgprs(self.wave_size(resources)?)?;
        let by_sgprs = if self.is_rdna { u32::MAX } else { fitting(SGPR_FILE, resources.sgprs?.max(1), SGPR_GRANULE) };
        let by_registers = [
            (self.slots, Limiter::Slots),
            (fitting(file, resources.vgprs?.max(1), granule), Limiter::Vgprs),
            (by_sgprs, Limiter::Sgprs),
        ];
        let packing = self.packing(stage, resources);
        let (waves_per_simd, limiter) = match packing {
            None => by_registers.into_iter().min_by_key(|&(waves, _)| waves)?,
            Some(Packing { waves_per_group, simds, cus }) => {
                let by_lds = fitting(self.lds_per_cu * cus, resources.lds_bytes.unwrap_or(0), self.lds_granule);
                let by_barriers = if waves_per_group > 1 { BARRIERS_PER_CU * cus } else { u32::MAX };
                let (groups, limiter) = by_registers
                    .map(|(waves, limiter)| (waves.saturating_mul(simds) / waves_per_group, limiter))
                    .into_iter()
                    .chain([(by_lds, Limiter::Lds), (by_barriers, Limiter::Barriers)])
                    .min_by_key(|&(groups, _)| groups)?;
                ((groups * waves_per_group).div_ceil(simds), limiter)
            }
        };
        (waves_per_simd > 0).then(|| OccupancyLimit {
            waves_per_simd,
            share: f64::from(waves_per_simd) / f64::from(self.slots),
            limiter,
            registers_only: packing.is_none() || resources.lds_bytes.is_none(),
        })
    }

    /// The most VGPRs with which the register file still holds `waves` waves, or `None` if the slots do not.
    ///
    /// Workgroups launch whole, so confirm with [`limit`](Self::limit) that the shader would gain by it.
    pub fn max_vgprs(&self, wave_size: u32, waves: u32) -> Option<u32> {
        let (file, granule) = self.vgprs(wave_size)?;
        let addressable = if self.is_rdna { 256 } else { file };
        (1..=self.slots).contains(&waves).then(|| (file / waves / granule * granule).min(addressable))
    }

    /// The most LDS per workgroup that still lets a compute shader have `waves` waves on the fullest SIMD, or `None`
    /// if the slots do not or its workgroup size is unknown.
    pub fn max_lds(&self, resources: &Resources, waves: u32) -> Option<u32> {
        let Packing { waves_per_group, simds, cus } = self.packing(Stage::Cs, resources)?;
        if !(1..=self.slots).contains(&waves) {
            return None;
        }
        let groups = (waves - 1) * simds / waves_per_group + 1;
        let bytes = self.lds_per_cu * cus / groups / self.lds_granule * self.lds_granule;
        (groups * waves_per_group <= self.slots * simds).then_some(bytes.min(self.lds_per_cu))
    }

    fn wave_size(&self, resources: &Resources) -> Option<u32> {
        if self.is_rdna { resources.wave_size.filter(|size| matches!(size, 32 | 64)) } else { Some(64) }
    }

    /// The register file and its granule for a wave size. Files state a granule too, but often a wrong one.
    fn vgprs(&self, wave_size: u32) -> Option<(u32, u32)> {
        let file = match (self.is_rdna, wave_size) {
            (true, 32) | (false, 64) => self.vgpr_file,
            (true, 64) => self.vgpr_file / 2,
            _ => return None,
        };
        Some((file, file / self.vgpr_granules))
    }

    fn packing(&self, stage: Stage, resources: &Resources) -> Option<Packing> {
        let waves_per_group = match stage {
            Stage::Vs | Stage::Ps => 1,
            _ => resources.workgroup_size.filter(|&threads| threads > 0)?.div_ceil(self.wave_size(resources)?),
        };
        let (simds, cus) = match (self.is_rdna, resources.wgp_mode) {
            (false, _) => (4, 1),
            (true, Some(false)) => (2, 1),
            (true, _) => (4, 2),
        };
        Some(Packing { waves_per_group, simds, cus })
    }
}

/// How many allocations of `size`, each rounded up to `granule`, fit into `pool`.
fn fitting(pool: u32, size: u32, granule: u32) -> u32 {
    (pool / granule).checked_div(size.div_ceil(granule)).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::Limiter::*;
    use super::*;

    const CU: bool = false;
    const WGP: bool = true;

    /// Target, wave size, mode, [VGPRs, SGPRs, LDS, threads], waves per SIMD, limiter.
    type Example = (&'static str, u32, bool, [u32; 4], u32, Limiter);

    /// LLVM 22 reports the same waves, except in the last four, where it ignores a granule or splits a workgroup.
    const EXAMPLES: [Example; 26] = [
        ("gfx900", 64, CU, [24, 20, 0, 64], 10, Slots),
        ("gfx900", 64, CU, [65, 36, 0, 256], 3, Vgprs),
        ("gfx900", 64, CU, [24, 94, 0, 64], 8, Sgprs),
        ("gfx900", 64, CU, [24, 20, 0, 128], 8, Barriers),
        ("gfx900", 64, CU, [32, 36, 20000, 256], 3, Lds),
        ("gfx90a", 64, CU, [130, 36, 0, 256], 3, Vgprs),
        ("gfx942", 64, CU, [320, 38, 0, 256], 1, Vgprs),
        ("gfx942", 64, CU, [64, 38, 32768, 256], 2, Lds),
        ("gfx1010", 32, WGP, [49, 32, 0, 32], 18, Vgprs),
        ("gfx1010", 32, WGP, [24, 32, 0, 64], 16, Barriers),
        ("gfx1030", 32, WGP, [65, 32, 0, 64], 12, Vgprs),
        ("gfx1030", 64, WGP, [65, 32, 0, 64], 7, Vgprs),
        ("gfx1030", 32, WGP, [32, 32, 24576, 256], 10, Lds),
        ("gfx1030", 32, CU, [32, 32, 24576, 256], 8, Lds),
        ("gfx1100", 32, WGP, [96, 32, 0, 64], 16, Slots),
        ("gfx1100", 32, WGP, [97, 32, 0, 64], 12, Vgprs),
        ("gfx1100", 64, WGP, [97, 32, 0, 64], 7, Vgprs),
        ("gfx1102", 32, WGP, [97, 32, 0, 64], 9, Vgprs),
        ("gfx1150", 32, WGP, [128, 32, 0, 256], 8, Vgprs),
        ("gfx1151", 32, WGP, [128, 32, 0, 256], 10, Vgprs),
        ("gfx1201", 32, WGP, [256, 32, 0, 128], 5, Vgprs),
        ("gfx1201", 32, WGP, [48, 32, 65536, 256], 4, Lds),
        ("gfx900", 64, CU, [24, 86, 0, 64], 8, Sgprs),
        ("gfx950", 64, CU, [64, 38, 32768, 256], 4, Lds),
        ("gfx1030", 32, WGP, [32, 32, 4200, 64], 13, Lds),
        ("gfx1201", 32, WGP, [100, 32, 0, 1024], 8, Vgprs),
    ];

    fn chip(name: &str) -> Hardware {
        Target::named(name).and_then(Hardware::of_target).unwrap()
    }

    fn shader(wave_size: u32, wgp_mode: bool, counts: [u32; 4]) -> Resources {
        let [vgprs, sgprs, lds_bytes, workgroup_size] = counts.map(Some);
        let wave_size = Some(wave_size);
        let wgp_mode = Some(wgp_mode);
        Resources { vgprs, sgprs, lds_bytes, workgroup_size, wave_size, wgp_mode, ..Resources::default() }
    }

    #[test]
    fn worked_examples() {
        for example @ (target, wave_size, mode, counts, waves, limiter) in EXAMPLES {
            let limit = chip(target).limit(Stage::Cs, &shader(wave_size, mode, counts)).unwrap();
            assert_eq!(
                (limit.waves_per_simd, limit.limiter, limit.registers_only),
                (waves, limiter, false),
                "{example:?}"
            );
        }
    }

    #[test]
    fn without_a_workgroup_size_only_registers_count() {
        let resources = Resources { workgroup_size: None, ..shader(64, CU, [97, 0, 65536, 0]) };
        let limit = chip("gfx1100").limit(Stage::Gs, &resources).unwrap();
        assert_eq!(
            limit,
            OccupancyLimit { waves_per_simd: 7, share: 7.0 / 16.0, limiter: Vgprs, registers_only: true }
        );
    }

    #[test]
    fn a_shader_that_cannot_launch_has_no_limit() {
        for counts in [[256, 0, 0, 1024], [u32::MAX, 0, 0, 64], [8, 0, u32::MAX, 64], [8, 0, 0, u32::MAX]] {
            assert_eq!(chip("gfx1030").limit(Stage::Cs, &shader(32, CU, counts)), None, "{counts:?}");
        }
    }

    #[test]
    fn the_most_vgprs_and_lds_are_the_last_that_allow_the_waves() {
        for (target, wave_size, mode, ..) in EXAMPLES {
            let hardware = chip(target);
            let waves =
                |counts| hardware.limit(Stage::Cs, &shader(wave_size, mode, counts)).map_or(0, |l| l.waves_per_simd);
            for wanted in 1..=hardware.slots {
                let vgprs = hardware.max_vgprs(wave_size, wanted).unwrap();
                assert!(waves([vgprs, 8, 0, 1]) >= wanted);
                assert!(vgprs == 256 || waves([vgprs + 1, 8, 0, 1]) < wanted);

                let lds = hardware.max_lds(&shader(wave_size, mode, [8, 8, 0, 256]), wanted).unwrap();
                assert!(waves([8, 8, lds, 256]) >= wanted);
                assert!(lds == hardware.lds_per_cu || waves([8, 8, lds + 1, 256]) < wanted);
            }
            assert_eq!(hardware.max_vgprs(wave_size, hardware.slots + 1), None);
        }
    }

    #[test]
    fn without_code_the_gpu_description_decides() {
        let gpu =
            |slots, file| GpuInfo { slots_per_simd: Some(slots), vgprs_per_simd: Some(file), ..GpuInfo::default() };
        let of = |gfx, gpu: Option<GpuInfo>| Hardware::of(gfx, gpu.as_ref(), &Code::default());
        assert_eq!(of(Gfx::Gfx11, Some(gpu(16, 1024))), Some(chip("gfx1102")));
        assert_eq!(of(Gfx::Gfx8, Some(gpu(8, 256))).map(|polaris| polaris.slots), Some(8));
        assert_eq!(of(Gfx::Gfx10_3, Some(gpu(0, 7))), Some(chip("gfx1030")));
        assert_eq!(of(Gfx::Gfx11, None), None);
        assert_eq!(of(Gfx::Gfx9, None), None);
    }
}
