//! The counters by which a wave waits for memory.
//!
//! An instruction raises a counter when it issues and lowers it when it completes. A wait holds the wave until a
//! counter is down to some count. The rules are those of AMD's ISA guides and LLVM's wait insertion.

use std::fmt;

use super::{Category, Encoding, Family, MachineInstruction, field};

/// A count of a wave's unfinished instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum WaitCounter {
    /// Vector memory before gfx12: everything on gfx8 and gfx9, later what returns data.
    Vm,
    /// Vector memory stores on gfx10 and gfx11.
    Vs,
    /// LDS, scalar memory and messages before gfx12.
    Lgkm,
    /// Exports, and from gfx11 parameter loads.
    Exp,
    /// Vector memory loads from gfx12.
    Load,
    /// Vector memory stores from gfx12.
    Store,
    /// Image samples from gfx12.
    Sample,
    /// Ray intersections from gfx12.
    Bvh,
    /// LDS from gfx12.
    Ds,
    /// Scalar memory and messages from gfx12.
    Km,
}

impl WaitCounter {
    /// Every counter. `counter as usize` is its index here.
    pub const ALL: &'static [Self] = &[
        Self::Vm,
        Self::Vs,
        Self::Lgkm,
        Self::Exp,
        Self::Load,
        Self::Store,
        Self::Sample,
        Self::Bvh,
        Self::Ds,
        Self::Km,
    ];

    /// Its name in assembly, such as `vmcnt`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Vm => "vmcnt",
            Self::Vs => "vscnt",
            Self::Lgkm => "lgkmcnt",
            Self::Exp => "expcnt",
            Self::Load => "loadcnt",
            Self::Store => "storecnt",
            Self::Sample => "samplecnt",
            Self::Bvh => "bvhcnt",
            Self::Ds => "dscnt",
            Self::Km => "kmcnt",
        }
    }

    /// The count at which it saturates, and which as a limit means no wait; `None` if the generation lacks it.
    fn max_count(self, family: Family) -> Option<u32> {
        match (self, family) {
            (Self::Exp, _) | (Self::Bvh, Family::Gfx12) => Some(7),
            (Self::Km, Family::Gfx12) => Some(31),
            (Self::Load | Self::Store | Self::Sample | Self::Ds, Family::Gfx12) => Some(63),
            (_, Family::Gfx12) | (Self::Vs, Family::Gfx8 | Family::Gfx9) => None,
            (Self::Vm, Family::Gfx8) | (Self::Lgkm, Family::Gfx8 | Family::Gfx9) => Some(15),
            (Self::Vm | Self::Vs | Self::Lgkm, _) => Some(63),
            _ => None,
        }
    }
}

impl fmt::Display for WaitCounter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An instruction's claim on a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Increment {
    /// The counter.
    pub counter: WaitCounter,
    /// It completes in turn with the counter's other in-order instructions. Otherwise only a wait for 0 is sure to
    /// have waited for it.
    pub in_order: bool,
}

/// A limit that a wave waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wait {
    /// The counter.
    pub counter: WaitCounter,
    /// How many instructions may still be unfinished when the wave goes on.
    pub allowed: u32,
}

pub(super) fn increments(instruction: &MachineInstruction, family: Family, words: [u32; 2]) -> [Option<Increment>; 2] {
    use Encoding::*;
    let name = instruction.mnemonic.unwrap_or_default();
    let (lds, scalar) = if family >= Family::Gfx12 {
        (WaitCounter::Ds, WaitCounter::Km)
    } else {
        (WaitCounter::Lgkm, WaitCounter::Lgkm)
    };
    let raise = |counter, in_order| Some(Increment { counter, in_order });
    let vector = |in_order| raise(vector_counter(instruction, family, words)?, in_order);
    let first = match instruction.encoding {
        // Which of the two memories serves a flat address is known only when it runs.
        Flat => return [vector(false), raise(lds, false)],
        Global | Scratch | Buffer | TypedBuffer | Image | Sample => vector(true),
        Lds if name != "ds_nop" => {
            let gds_bit = if family < Family::Gfx10 { 16 } else { 17 };
            let is_gds = family < Family::Gfx12 && field(words[0], gds_bit, gds_bit) == 1;
            raise(lds, !is_gds)
        }
        LdsDirect => raise(WaitCounter::Exp, true),
        Export => raise(WaitCounter::Exp, false),
        Smem if !name.contains("prefetch") => raise(scalar, false),
        _ if instruction.category == Category::Message => raise(scalar, false),
        Sop1 if matches!(name, "s_barrier_signal_isfirst" | "s_get_barrier_state") => raise(scalar, false),
        _ => None,
    };
    [first, None]
}

fn vector_counter(instruction: &MachineInstruction, family: Family, [w, w1]: [u32; 2]) -> Option<WaitCounter> {
    let name = instruction.mnemonic.unwrap_or_default();
    let return_bit = match (family, instruction.encoding) {
        (Family::Gfx12, _) => field(w1, 20, 20),
        (Family::Gfx10, Encoding::Image) => field(w, 13, 13),
        (Family::Gfx10, Encoding::Flat | Encoding::Global) => field(w, 16, 16),
        _ => field(w, 14, 14),
    };
    let returns_old_value = return_bit == 1;
    let writes =
        name.contains("_store") || name.starts_with("global_wb") || name.contains("_atomic") && !returns_old_value;
    Some(match family {
        Family::Gfx12 if writes => WaitCounter::Store,
        Family::Gfx12 if instruction.category == Category::RayTracing => WaitCounter::Bvh,
        Family::Gfx12 if instruction.encoding == Encoding::Sample => WaitCounter::Sample,
        Family::Gfx12 => WaitCounter::Load,
        // Nothing is known to wait for a cache invalidation, and LLVM does not count it.
        _ if name.contains("inv") => return None,
        _ if writes && family >= Family::Gfx10 => WaitCounter::Vs,
        _ => WaitCounter::Vm,
    })
}

/// The counters in the operand of `s_waitcnt`, each with its count and the largest that the field holds.
pub(super) fn waitcnt_fields(w: u32, family: Family) -> [(WaitCounter, u32, u32); 3] {
    let split_vm = field(w, 15, 14) << 4 | field(w, 3, 0);
    let (vm, exp, lgkm) = match family {
        Family::Gfx8 => ((field(w, 3, 0), 15), field(w, 6, 4), (field(w, 11, 8), 15)),
        Family::Gfx9 => ((split_vm, 63), field(w, 6, 4), (field(w, 11, 8), 15)),
        Family::Gfx10 => ((split_vm, 63), field(w, 6, 4), (field(w, 13, 8), 63)),
        Family::Gfx11 | Family::Gfx12 => ((field(w, 15, 10), 63), field(w, 2, 0), (field(w, 9, 4), 63)),
    };
    [(WaitCounter::Vm, vm.0, vm.1), (WaitCounter::Exp, exp, 7), (WaitCounter::Lgkm, lgkm.0, lgkm.1)]
}

pub(super) fn waits(instruction: &MachineInstruction, family: Family, w: u32) -> Vec<Wait> {
    use WaitCounter::*;
    let name = instruction.mnemonic.unwrap_or_default();
    let named = |name| WaitCounter::ALL.iter().copied().filter(move |counter| counter.name() == name);
    let limits = match (name, family) {
        _ if instruction.encoding == Encoding::Vinterp && family >= Family::Gfx11 => vec![(Exp, field(w, 10, 8))],
        ("s_wait_idle", _) | ("s_waitcnt", Family::Gfx12) => {
            WaitCounter::ALL.iter().map(|&counter| (counter, 0)).collect()
        }
        ("s_waitcnt", _) => waitcnt_fields(w, family).map(|(counter, count, _)| (counter, count)).to_vec(),
        ("s_wait_loadcnt_dscnt", _) => vec![(Load, w >> 8), (Ds, w)],
        ("s_wait_storecnt_dscnt", _) => vec![(Store, w >> 8), (Ds, w)],
        _ => {
            let null_register = if family < Family::Gfx11 { 125 } else { 124 };
            let constant = name.strip_prefix("s_waitcnt_").filter(|_| field(w, 22, 16) == null_register);
            constant.or(name.strip_prefix("s_wait_")).into_iter().flat_map(named).map(|counter| (counter, w)).collect()
        }
    };
    let limit = |(counter, bits): (WaitCounter, u32)| {
        let max = counter.max_count(family)?;
        let allowed = bits & max;
        (allowed < max).then_some(Wait { counter, allowed })
    };
    limits.into_iter().filter_map(limit).collect()
}
