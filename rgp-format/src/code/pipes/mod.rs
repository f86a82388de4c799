//! The execution units of a SIMD, and what each instruction asks of them.
//!
//! The costs are estimates. Those of gfx9's matrix instructions agree with LLVM's scheduling model, and those of
//! gfx942's loads and gfx950's transcendentals with real traces. The others are from data sheets, or are our judgement.
//!
//! ```
//! use rgp_format::Gfx;
//! use rgp_format::code::Target;
//! use rgp_format::isa::Isa;
//! use rgp_format::code::pipes::{Cost, Pipe, StepClass, Workload};
//!
//! let code = [0xDC5E_0000_u32, 0x007C_0000].map(u32::to_le_bytes).concat();
//! let load = Isa::new(Gfx::Gfx11, None).decode(&code, 0).unwrap();
//! assert_eq!((load.mnemonic, StepClass::of(&load)), (Some("global_load_b128"), StepClass::Pipe(Pipe::Vmem)));
//!
//! let workload = Workload::of(Gfx::Gfx11, Target::named("gfx1100"), &load, &code, 32);
//! assert_eq!((workload.bytes, workload.cost), (512, Cost::Cycles(4)));
//! ```

mod bytes;
mod class;
mod matrix;
mod operations;

pub use self::class::{Pipe, StepClass};
use self::matrix::MatrixForm;
use crate::Gfx;
use crate::code::Target;
use crate::isa::MachineInstruction;

/// The least time for which an instruction holds its pipe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cost {
    /// So many shader clocks.
    Cycles(u32),
    /// The clocks that its token says it took to issue.
    AsTraced,
    /// We lack the chip's rate for it.
    #[default]
    Unknown,
}

/// What one execution of an instruction asks of its pipe. Tokens do not show EXEC, so every lane counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workload {
    /// Its time in the pipe.
    pub cost: Cost,
    /// Floating-point operations, and those of integer matrices, for the whole wave.
    pub operations: u32,
    /// The bytes that it reads or writes, for the whole wave.
    pub bytes: u32,
    /// The same for one lane. A scalar load has only one.
    pub lane_bytes: u32,
}

impl Workload {
    /// That of `instruction`, whose machine code is `code`, in a wave of `wave_size` lanes.
    pub fn of(gfx: Gfx, target: Option<Target>, instruction: &MachineInstruction, code: &[u8], wave_size: u32) -> Self {
        let StepClass::Pipe(pipe) = StepClass::of(instruction) else {
            return Self { cost: Cost::Cycles(0), ..Self::default() };
        };
        let name = instruction.mnemonic.unwrap_or_default();
        let is_rdna = gfx.properties().is_rdna;
        let is_gfx950 = target.is_some_and(|target| target.name() == "gfx950");
        // A SIMD of gfx9 gets its turn every fourth clock.
        let mut workload = Self { cost: if is_rdna { Cost::AsTraced } else { Cost::Cycles(4) }, ..Self::default() };
        match pipe {
            Pipe::Valu => {
                let halves = [instruction.mnemonic, instruction.paired_mnemonic].into_iter().flatten();
                workload.operations = halves.map(operations::per_lane).sum::<u32>() * wave_size;
                if !is_rdna && operations::is_transcendental(name) {
                    workload.cost = Cost::Cycles(if is_gfx950 { 8 } else { 16 });
                }
            }
            // It only loads the scales of the next product.
            Pipe::Matrix if name.starts_with("v_mfma_ld_scale") => {}
            Pipe::Matrix => {
                let form = MatrixForm::parse(name, code);
                workload.operations = form.map_or(0, |form| form.operations());
                workload.cost = form.and_then(|form| form.cycles(gfx, target)).map_or(Cost::Unknown, Cost::Cycles);
            }
            Pipe::Smem => {
                workload.lane_bytes = bytes::per_lane(name);
                workload.bytes = workload.lane_bytes;
            }
            Pipe::Vmem | Pipe::Lds => {
                workload.lane_bytes = bytes::per_lane(name);
                workload.bytes = workload.lane_bytes * wave_size;
                workload.cost = Cost::Cycles(memory_cycles(pipe, workload.bytes, is_rdna, is_gfx950));
            }
            Pipe::Salu | Pipe::Export | Pipe::Branch => {}
        }
        workload
    }
}

fn memory_cycles(pipe: Pipe, bytes: u32, is_rdna: bool, is_gfx950: bool) -> u32 {
    if is_rdna {
        (bytes / 128).max(1)
    } else if pipe == Pipe::Lds {
        (bytes / if is_gfx950 { 256 } else { 128 }).max(2)
    } else if bytes <= 256 {
        4
    } else {
        16
    }
}

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn contains_any(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}
