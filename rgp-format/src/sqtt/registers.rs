//! The registers that say what a draw or dispatch runs.

use super::{DispatchFlags, EventId, Register};
use crate::{Gfx, Stage};

/// What a register write is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A word of a marker. Markers begin on one register and alternate between two.
    #[non_exhaustive]
    MarkerWord {
        /// It went to the register that markers begin on.
        even: bool,
    },
    /// A dispatch of the graphics pipe reached the wave launcher.
    Launch(DispatchFlags),
    /// A pipeline event reached the compute launcher.
    Event(EventId),
    /// Anything else: state for [`Registers`].
    State,
}

impl Register {
    /// What this write is for.
    #[inline]
    pub const fn role(&self) -> Role {
        match self.address {
            0xC342 | 0xC343 => Role::MarkerWord { even: self.address == 0xC342 },
            0x00 if !self.queue.is_compute() => Role::Launch(DispatchFlags(self.value)),
            0xFF => Role::Event(EventId(self.value as u8 & 63)),
            _ => Role::State,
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

/// Graphics shader state, then compute state.
const FIRST_SHADER_REGISTER: u16 = 0x2C00;
const SHADER_REGISTERS: usize = 0x280;
const COMPUTE: u16 = 0x2E00;

/// One queue's registers. They keep their values, and drivers skip writes that change nothing.
#[derive(Clone, Debug)]
pub struct Registers {
    gfx: Gfx,
    shader: Box<[Option<u32>; SHADER_REGISTERS]>,
    vertices: Option<u32>,
    instances: Option<u32>,
    /// gfx12: the next word of draw information is the vertex count.
    expects_vertices: bool,
}

impl Registers {
    /// Registers of which nothing is known yet.
    pub fn new(gfx: Gfx) -> Self {
        let shader = Box::new([None; SHADER_REGISTERS]);
        Self { gfx, shader, vertices: None, instances: None, expects_vertices: false }
    }

    /// Applies a write.
    #[inline]
    pub fn write(&mut self, write: Register) {
        // The graphics pipe shows compute state twice. Its compute bus lags behind the commands, so it is left out.
        let on_compute_bus = write.address < 0x80 && write.queue.is_compute();
        let address = if on_compute_bus { write.address + COMPUTE } else { write.address };
        if let Some(register) = self.shader.get_mut(usize::from(address.wrapping_sub(FIRST_SHADER_REGISTER))) {
            *register = Some(write.value);
            return;
        }
        match address {
            0xC24C => self.vertices = Some(write.value),
            0xC24D => self.instances = Some(write.value),
            // gfx12 drivers write both counts to one user-data register: instances above a tag of 0xF, then vertices.
            0xC347 if self.expects_vertices => (self.vertices, self.expects_vertices) = (Some(write.value), false),
            0xC347 if self.gfx == Gfx::Gfx12 && write.value & 15 == 15 => {
                (self.instances, self.expects_vertices) = (Some(write.value >> 4), true);
            }
            _ => {}
        }
    }

    fn get(&self, address: u16) -> Option<u32> {
        self.shader[usize::from(address - FIRST_SHADER_REGISTER)]
    }

    /// What `stage` would run now; `None` until its address is written.
    pub fn program(&self, stage: Stage) -> Option<Program> {
        // From gfx9 a merged stage takes its address from the register named after the earlier stage.
        let (low, high, rsrc1) = match (stage, self.gfx) {
            (Stage::Cs, _) => (0x2E0C, 0x2E0D, 0x2E12),
            (Stage::Ps, _) => (0x2C08, 0x2C09, 0x2C0A),
            (Stage::Vs, _) => (0x2C48, 0x2C49, 0x2C4A),
            (Stage::Gs, Gfx::Gfx8) => (0x2C88, 0x2C89, 0x2C8A),
            (Stage::Gs, Gfx::Gfx9) => (0x2C84, 0x2C85, 0x2C8A),
            (Stage::Gs, Gfx::Gfx12) => (0x2C89, 0x2C86, 0x2C8A),
            (Stage::Gs, _) => (0x2CC8, 0x2CC9, 0x2C8A),
            (Stage::Hs, Gfx::Gfx8) => (0x2D08, 0x2D09, 0x2D0A),
            (Stage::Hs, Gfx::Gfx9) => (0x2D04, 0x2D05, 0x2D0A),
            (Stage::Hs, Gfx::Gfx12) => (0x2D09, 0x2D06, 0x2D0A),
            (Stage::Hs, _) => (0x2D48, 0x2D49, 0x2D0A),
            (Stage::Es, Gfx::Gfx8) => (0x2CC8, 0x2CC9, 0x2CCA),
            (Stage::Ls, Gfx::Gfx8) => (0x2D48, 0x2D49, 0x2D4A),
            (Stage::Es | Stage::Ls, _) => return None,
        };
        Some(Program {
            address_low: u64::from(self.get(low)?) << 8,
            address_high: self.get(high).map(|high| high as u8),
            rsrc1: self.get(rsrc1),
            rsrc2: self.get(rsrc1 + 1),
        })
    }

    fn three(&self, first: u16) -> Option<[u32; 3]> {
        Some([self.get(first)?, self.get(first + 1)?, self.get(first + 2)?])
    }

    /// The threads of a workgroup along x, y and z.
    pub fn workgroup(&self) -> Option<[u32; 3]> {
        let mask = if self.gfx == Gfx::Gfx12 { 0x1FFF } else { 0xFFFF };
        Some(self.three(0x2E07)?.map(|threads| threads & mask))
    }

    /// The workgroups that a dispatch with these flags would launch. Only the graphics pipe shows them.
    pub fn groups(&self, flags: DispatchFlags) -> Option<[u32; 3]> {
        let (end, start) = (self.three(0x2E01)?, self.three(0x2E04).unwrap_or_default());
        let end = if flags.counts_threads() { self.groups_for(end)? } else { end };
        // The registers hold the end of the grid, which is not its size after `vkCmdDispatchBase`.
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
    /// The instance count does, except on gfx12.
    pub fn take_counts(&mut self) -> (Option<u32>, Option<u32>) {
        let instances = if self.gfx == Gfx::Gfx12 { self.instances.take() } else { self.instances };
        (self.vertices.take(), instances)
    }
}
