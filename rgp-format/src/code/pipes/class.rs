//! Which pipe runs an instruction, or what else a wave does during it.

use std::fmt;

use super::starts_with_any;
use crate::Gfx;
use crate::isa::{Category, MachineInstruction};

/// An execution unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Pipe {
    /// Vector arithmetic.
    Valu,
    /// Matrix multiplication.
    Matrix,
    /// Scalar arithmetic.
    Salu,
    /// Scalar memory.
    Smem,
    /// Vector memory, with images and ray intersections.
    Vmem,
    /// Local data share.
    Lds,
    /// Export.
    Export,
    /// Branches and messages.
    Branch,
}

impl Pipe {
    /// Every pipe. `pipe as usize` is its index here.
    pub const ALL: &'static [Self] =
        &[Self::Valu, Self::Matrix, Self::Salu, Self::Smem, Self::Vmem, Self::Lds, Self::Export, Self::Branch];

    /// The name in tables, such as `vmem`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Valu => "valu",
            Self::Matrix => "matrix",
            Self::Salu => "salu",
            Self::Smem => "smem",
            Self::Vmem => "vmem",
            Self::Lds => "lds",
            Self::Export => "export",
            Self::Branch => "branch",
        }
    }

    /// The pipe that a wave waits on when it waits for this instruction. A message that returns a value counts as a
    /// scalar load.
    pub fn awaited_on(instruction: &MachineInstruction) -> Option<Self> {
        if instruction.mnemonic.is_some_and(|name| name.starts_with("s_sendmsg_rtn")) {
            return Some(Self::Smem);
        }
        StepClass::of(instruction)
            .pipe()
            .filter(|pipe| matches!(pipe, Self::Smem | Self::Vmem | Self::Lds | Self::Export))
    }

    /// Whether the SIMDs of a CU take turns at one such pipe. Otherwise each counts as having its own.
    pub fn serves_whole_cu(self, gfx: Gfx) -> bool {
        !gfx.properties().is_rdna && matches!(self, Self::Vmem | Self::Lds)
    }

    /// Whether one unit runs both [`Valu`](Self::Valu) and [`Matrix`](Self::Matrix). CDNA has matrix cores of its own.
    pub fn valu_runs_matrices(gfx: Gfx) -> bool {
        gfx.properties().is_rdna
    }
}

impl fmt::Display for Pipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What a wave does during an instruction, whatever token that leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepClass {
    /// It issues work to a pipe.
    Pipe(Pipe),
    /// It waits for a counter of unfinished instructions.
    Wait,
    /// It waits for the result of earlier arithmetic: `s_waitcnt_depctr`.
    DependencyWait,
    /// Nothing, as in `s_nop` and `s_clause`.
    Filler,
    /// It sleeps.
    Sleep,
    /// It waits for the other waves of its workgroup.
    Barrier,
    /// It ends.
    End,
}

const FILLERS: &[&str] = &[
    "s_nop",
    "s_clause",
    "s_version",
    "s_setprio",
    "s_inst_prefetch",
    "s_set_inst_prefetch",
    "s_icache_inv",
    "s_incperflevel",
    "s_decperflevel",
    "s_ttracedata",
    "s_round_mode",
    "s_denorm_mode",
    "s_wakeup",
    "s_sethalt",
    "s_setkill",
];

impl StepClass {
    /// The class of an instruction.
    pub fn of(instruction: &MachineInstruction) -> Self {
        let name = instruction.mnemonic.unwrap_or_default();
        match instruction.category {
            Category::Valu => Self::Pipe(Pipe::Valu),
            Category::Matrix => Self::Pipe(Pipe::Matrix),
            Category::Smem => Self::Pipe(Pipe::Smem),
            Category::RayTracing if name.starts_with("ds_") => Self::Pipe(Pipe::Lds),
            Category::Vmem | Category::RayTracing => Self::Pipe(Pipe::Vmem),
            Category::Lds => Self::Pipe(Pipe::Lds),
            Category::Export => Self::Pipe(Pipe::Export),
            Category::Barrier if matches!(name, "s_barrier" | "s_barrier_wait") => Self::Barrier,
            Category::Branch | Category::Message | Category::Barrier => Self::Pipe(Pipe::Branch),
            Category::Wait if name == "s_waitcnt_depctr" => Self::DependencyWait,
            Category::Wait => Self::Wait,
            Category::Salu | Category::Control => Self::of_scalar(name),
        }
    }

    fn of_scalar(name: &str) -> Self {
        if name.starts_with("s_endpgm") {
            Self::End
        } else if name.starts_with("s_sleep") {
            Self::Sleep
        } else if starts_with_any(name, FILLERS) {
            Self::Filler
        } else {
            Self::Pipe(Pipe::Salu)
        }
    }

    /// Its pipe, if it has one.
    pub fn pipe(self) -> Option<Pipe> {
        if let Self::Pipe(pipe) = self { Some(pipe) } else { None }
    }
}
