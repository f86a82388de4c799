//! The registers that say what a draw or dispatch runs, and how much of it.

use super::role::COMPUTE_BUS_INTERNAL;
use crate::sqtt::bit_field::BitField;
use crate::sqtt::{DispatchFlags, Register};
use crate::{Gfx, Stage};

/// Graphics shader state begins here, and compute state follows it.
const FIRST_SHADER_REGISTER: u16 = 0x2C00;
const SHADER_REGISTER_COUNT: usize = 0x280;
/// Compute state begins here. The compute bus counts its addresses from it.
const FIRST_COMPUTE_REGISTER: u16 = 0x2E00;

// Each of these is followed by its registers for y and z.
const COMPUTE_DIM_X: u16 = 0x2E01;
const COMPUTE_START_X: u16 = 0x2E04;
const COMPUTE_NUM_THREAD_X: u16 = 0x2E07;

const VGT_NUM_INDICES: u16 = 0xC24C;
const VGT_NUM_INSTANCES: u16 = 0xC24D;

/// On gfx12 PAL and RADV write a draw's counts here: first the instances above a tag, then the vertices.
const SQ_THREAD_TRACE_USERDATA_7: u16 = 0xC347;
const DRAW_INFO_TAG: BitField = BitField::bits(3, 0);
const DRAW_INFO_INSTANCES: BitField = BitField::bits(31, 4);
const INSTANCES_TAG: u32 = 0xF;

/// `PGM_LO` holds an address without this many low bits.
const PGM_LO_SHIFT: u32 = 8;

/// The addresses of one stage's `SPI_SHADER_PGM_*` or `COMPUTE_PGM_*`.
#[derive(Clone, Copy, Debug)]
struct ProgramRegisters {
    pgm_lo: u16,
    pgm_hi: u16,
    /// `PGM_RSRC2` is the next.
    pgm_rsrc1: u16,
}

const CS: ProgramRegisters = ProgramRegisters { pgm_lo: 0x2E0C, pgm_hi: 0x2E0D, pgm_rsrc1: 0x2E12 };
const PS: ProgramRegisters = ProgramRegisters { pgm_lo: 0x2C08, pgm_hi: 0x2C09, pgm_rsrc1: 0x2C0A };
const VS: ProgramRegisters = ProgramRegisters { pgm_lo: 0x2C48, pgm_hi: 0x2C49, pgm_rsrc1: 0x2C4A };
const GS: ProgramRegisters = ProgramRegisters { pgm_lo: 0x2C88, pgm_hi: 0x2C89, pgm_rsrc1: 0x2C8A };
const ES: ProgramRegisters = ProgramRegisters { pgm_lo: 0x2CC8, pgm_hi: 0x2CC9, pgm_rsrc1: 0x2CCA };
const HS: ProgramRegisters = ProgramRegisters { pgm_lo: 0x2D08, pgm_hi: 0x2D09, pgm_rsrc1: 0x2D0A };
const LS: ProgramRegisters = ProgramRegisters { pgm_lo: 0x2D48, pgm_hi: 0x2D49, pgm_rsrc1: 0x2D4A };

/// Where one generation keeps what differs.
///
/// From gfx9 ES is merged into GS, and LS into HS. A merged stage has its own resources, but takes its address from
/// `PGM_LO_ES` or `PGM_LO_LS`, which move between generations.
#[derive(Debug)]
pub(crate) struct ShaderLayout {
    ls: Option<ProgramRegisters>,
    hs: ProgramRegisters,
    es: Option<ProgramRegisters>,
    gs: ProgramRegisters,
    /// `NUM_THREAD_FULL` of `COMPUTE_NUM_THREAD_*`.
    num_thread_full: BitField,
    /// Drivers state each draw's counts in `SQ_THREAD_TRACE_USERDATA_7`.
    has_draw_info: bool,
}

pub(crate) const GFX8: ShaderLayout = ShaderLayout {
    ls: Some(LS),
    hs: HS,
    es: Some(ES),
    gs: GS,
    num_thread_full: BitField::bits(15, 0),
    has_draw_info: false,
};

pub(crate) const GFX9: ShaderLayout = ShaderLayout {
    ls: None,
    hs: ProgramRegisters { pgm_lo: 0x2D04, pgm_hi: 0x2D05, ..HS },
    es: None,
    gs: ProgramRegisters { pgm_lo: 0x2C84, pgm_hi: 0x2C85, ..GS },
    ..GFX8
};

/// gfx11 has the same.
pub(crate) const GFX10: ShaderLayout = ShaderLayout {
    hs: ProgramRegisters { pgm_rsrc1: HS.pgm_rsrc1, ..LS },
    gs: ProgramRegisters { pgm_rsrc1: GS.pgm_rsrc1, ..ES },
    ..GFX9
};

pub(crate) const GFX12: ShaderLayout = ShaderLayout {
    ls: None,
    hs: ProgramRegisters { pgm_lo: 0x2D09, pgm_hi: 0x2D06, ..HS },
    es: None,
    gs: ProgramRegisters { pgm_lo: 0x2C89, pgm_hi: 0x2C86, ..GS },
    num_thread_full: BitField::bits(12, 0),
    has_draw_info: true,
};

impl ShaderLayout {
    fn of(&self, stage: Stage) -> Option<ProgramRegisters> {
        match stage {
            Stage::Ls => self.ls,
            Stage::Hs => Some(self.hs),
            Stage::Es => self.es,
            Stage::Gs => Some(self.gs),
            Stage::Vs => Some(VS),
            Stage::Ps => Some(PS),
            Stage::Cs => Some(CS),
        }
    }
}

/// Where a stage's code is, and what it was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Program {
    /// Bits 39:0 of the entry address.
    pub address_low: u64,
    /// Bits 47:40, if they were written during the trace.
    pub address_high: Option<u8>,
    /// `PGM_RSRC1`, which has the VGPRs.
    pub rsrc1: Option<u32>,
    /// `PGM_RSRC2`, which has the LDS.
    pub rsrc2: Option<u32>,
}

/// One queue's shader registers. They keep their values, and drivers skip writes that change nothing.
#[derive(Clone, Debug)]
pub struct Registers {
    layout: &'static ShaderLayout,
    values: Box<[Option<u32>; SHADER_REGISTER_COUNT]>,
    vertices: Option<u32>,
    instances: Option<u32>,
    /// The next word of draw information is the vertex count.
    expects_vertices: bool,
}

impl Registers {
    /// Registers of which nothing is known yet.
    pub fn new(gfx: Gfx) -> Self {
        Self {
            layout: gfx.properties().shader_registers,
            values: Box::new([None; SHADER_REGISTER_COUNT]),
            vertices: None,
            instances: None,
            expects_vertices: false,
        }
    }

    /// Applies a write.
    #[inline]
    pub fn write(&mut self, write: Register) {
        // The graphics pipe shows compute state twice. Its compute bus lags behind the commands, so it is left out.
        let is_on_compute_bus = write.address < COMPUTE_BUS_INTERNAL && write.queue.is_compute();
        let address = if is_on_compute_bus { FIRST_COMPUTE_REGISTER + write.address } else { write.address };
        if let Some(register) = self.values.get_mut(usize::from(address.wrapping_sub(FIRST_SHADER_REGISTER))) {
            *register = Some(write.value);
            return;
        }
        match address {
            VGT_NUM_INDICES => self.vertices = Some(write.value),
            VGT_NUM_INSTANCES => self.instances = Some(write.value),
            SQ_THREAD_TRACE_USERDATA_7 if self.layout.has_draw_info => self.write_draw_info(write.value),
            _ => {}
        }
    }

    fn write_draw_info(&mut self, word: u32) {
        if self.expects_vertices {
            self.vertices = Some(word);
            self.expects_vertices = false;
        } else if DRAW_INFO_TAG.of(word) == INSTANCES_TAG {
            self.instances = Some(DRAW_INFO_INSTANCES.of(word));
            self.expects_vertices = true;
        }
    }

    fn get(&self, address: u16) -> Option<u32> {
        self.values[usize::from(address - FIRST_SHADER_REGISTER)]
    }

    /// The register for x, and those for y and z that follow it.
    fn get_xyz(&self, x: u16) -> Option<[u32; 3]> {
        Some([self.get(x)?, self.get(x + 1)?, self.get(x + 2)?])
    }

    /// What `stage` would run now; `None` until its address is written.
    pub fn program(&self, stage: Stage) -> Option<Program> {
        let registers = self.layout.of(stage)?;
        Some(Program {
            address_low: u64::from(self.get(registers.pgm_lo)?) << PGM_LO_SHIFT,
            address_high: self.get(registers.pgm_hi).map(|high| high as u8),
            rsrc1: self.get(registers.pgm_rsrc1),
            rsrc2: self.get(registers.pgm_rsrc1 + 1),
        })
    }

    /// The threads of a workgroup along x, y and z.
    pub fn workgroup(&self) -> Option<[u32; 3]> {
        Some(self.get_xyz(COMPUTE_NUM_THREAD_X)?.map(|value| self.layout.num_thread_full.of(value)))
    }

    /// The workgroups that a dispatch with these flags would launch. Only the graphics pipe shows them.
    pub fn groups(&self, flags: DispatchFlags) -> Option<[u32; 3]> {
        // The registers hold the end of the grid, which is not its size after `vkCmdDispatchBase`.
        let end = self.get_xyz(COMPUTE_DIM_X)?;
        let end = if flags.counts_threads() { self.groups_for(end)? } else { end };
        if flags.starts_at_zero() {
            return Some(end);
        }
        let start = self.get_xyz(COMPUTE_START_X).unwrap_or_default();
        Some([0, 1, 2].map(|axis| end[axis].saturating_sub(start[axis])))
    }

    /// The workgroups that it takes to cover a grid of threads.
    pub fn groups_for(&self, threads: [u32; 3]) -> Option<[u32; 3]> {
        let workgroup = self.workgroup()?;
        Some([0, 1, 2].map(|axis| threads[axis].div_ceil(workgroup[axis].max(1))))
    }

    /// Takes the vertices (or indices) and instances of the draw being issued.
    ///
    /// The vertex count is written for every draw that states one, so it never carries over to the next.
    /// The instance count does, except where it comes as draw information.
    pub fn take_counts(&mut self) -> (Option<u32>, Option<u32>) {
        let instances = if self.layout.has_draw_info { self.instances.take() } else { self.instances };
        (self.vertices.take(), instances)
    }
}
