//! What an instruction does, as far as following a wave is concerned.

use std::fmt;

use super::encoding::Shape;
use super::mnemonics::mnemonic;
use super::{Encoding, Family, Increment, Isa, Op, OpRole, Wait, counters, field};

/// The kind of work that an instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Category {
    /// Vector arithmetic and interpolation.
    Valu,
    /// Matrix multiplication: WMMA and MFMA.
    Matrix,
    /// Scalar arithmetic.
    Salu,
    /// Scalar memory.
    Smem,
    /// Vector memory: buffers, images, and global, scratch and flat addresses.
    Vmem,
    /// Local data share.
    Lds,
    /// BVH intersection and the traversal stack.
    RayTracing,
    /// Export.
    Export,
    /// Branch, jump or call.
    Branch,
    /// A wait for memory or for an earlier result.
    Wait,
    /// A workgroup barrier, or a part of one.
    Barrier,
    /// A message to other hardware.
    Message,
    /// The rest of program control, such as `s_nop`, `s_clause`, `s_delay_alu` and `s_endpgm`.
    Control,
}

impl Category {
    /// Every category.
    pub const ALL: &'static [Self] = &[
        Self::Valu,
        Self::Matrix,
        Self::Salu,
        Self::Smem,
        Self::Vmem,
        Self::Lds,
        Self::RayTracing,
        Self::Export,
        Self::Branch,
        Self::Wait,
        Self::Barrier,
        Self::Message,
        Self::Control,
    ];

    /// The name in tables, such as `valu`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Valu => "valu",
            Self::Matrix => "matrix",
            Self::Salu => "salu",
            Self::Smem => "smem",
            Self::Vmem => "vmem",
            Self::Lds => "lds",
            Self::RayTracing => "ray_tracing",
            Self::Export => "export",
            Self::Branch => "branch",
            Self::Wait => "wait",
            Self::Barrier => "barrier",
            Self::Message => "message",
            Self::Control => "control",
        }
    }

    /// The category that stands for all that a token may not tell from this one.
    const fn token_class(self) -> Self {
        match self {
            Self::Valu | Self::Matrix => Self::Valu,
            Self::Smem | Self::Vmem | Self::Lds | Self::RayTracing => Self::Vmem,
            Self::Salu | Self::Wait | Self::Barrier | Self::Message | Self::Control => Self::Salu,
            Self::Export | Self::Branch => self,
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Where a wave goes after an instruction. A target is a byte offset in the decoded code, and can lie outside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// `s_branch`.
    Branch {
        /// Where to.
        target: i64,
    },
    /// `s_cbranch_*`. Its token says whether it was taken.
    Conditional {
        /// Where to if taken.
        target: i64,
    },
    /// `s_call_b64`. It is traced as an indirect jump, so a new program counter follows all the same.
    Call {
        /// Where to.
        target: i64,
    },
    /// `s_setpc_b64`, and the return from a trap: to the address that the trace gives next.
    Indirect,
    /// `s_swappc_b64`: the same, saving the return address.
    IndirectCall,
    /// A sub-vector loop, or gfx9's fork and join. It may branch, and no token is known to say whether it did.
    Untraced,
    /// `s_endpgm` and its variants.
    End,
}

/// The token that an instruction leaves in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emits {
    /// One token of its kind when it issues. A vector instruction that is skipped gives an immediate token instead.
    Issue,
    /// One immediate token when it is done.
    Immediate,
    /// None: `s_delay_alu`, gfx12's `s_wait_alu`, and `s_endpgm` from gfx10.
    Nothing,
    /// `s_barrier`. From gfx10, [`OpRole::Barrier`] on arrival. Before, a message on arrival and an immediate token on
    /// release, or that alone.
    Barrier,
    /// gfx12's `s_barrier_wait`: an immediate token or [`OpRole::Barrier`] or, if the stream's header says so, none.
    BarrierWait,
}

/// A decoded instruction. It displays as its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MachineInstruction {
    /// Its bytes, with any literal.
    pub length: u32,
    /// Its layout.
    pub encoding: Encoding,
    /// Its number within the encoding; of a dual-issue pair, that of the first half.
    pub opcode: u16,
    /// LLVM's name for it, without a suffix such as `_e32` or `_dpp`; `None` if the instruction set has no such opcode.
    pub mnemonic: Option<&'static str>,
    /// The second half of a dual-issue pair.
    pub paired_mnemonic: Option<&'static str>,
    /// The kind of work.
    pub category: Category,
    /// Where the wave goes next.
    pub flow: Flow,
    /// Its token.
    pub emits: Emits,
    family: Family,
    words: [u32; 2],
}

impl MachineInstruction {
    pub(super) fn new(isa: Isa, Shape { encoding, opcode, length }: Shape, [w, w1, _]: [u32; 3], offset: u32) -> Self {
        let name = mnemonic(isa, encoding, opcode);
        let known = name.unwrap_or_default();
        let flow = flow(known, i64::from(offset) + 4 + 4 * i64::from(w as i16));
        let category = category(encoding, known, flow);
        let is_pair = encoding == Encoding::Vopd;
        Self {
            length,
            encoding,
            opcode,
            mnemonic: name,
            paired_mnemonic: is_pair.then(|| mnemonic(isa, encoding, field(w, 21, 17) as u16)).flatten(),
            category,
            flow,
            emits: emits(isa.family, known, category, flow),
            family: isa.family,
            words: [w, if length > 4 { w1 } else { 0 }],
        }
    }

    /// Whether a token with this op can be its own. If not, the wave is not where we think, or this is not its code.
    ///
    /// Immediate tokens have no op and can fall on anything.
    pub fn fits(&self, op: Op) -> bool {
        match (op.role, self.flow) {
            (OpRole::BranchTaken, Flow::Branch { .. } | Flow::Conditional { .. } | Flow::Call { .. })
            | (OpRole::BranchNotTaken, Flow::Conditional { .. })
            | (OpRole::Jump, Flow::Call { .. } | Flow::Indirect | Flow::IndirectCall)
            | (OpRole::TrapReturn, Flow::Indirect) => true,
            (OpRole::Issue, Flow::Untraced) => op.category == Category::Salu,
            (OpRole::Issue, _) => op.category.token_class() == self.category.token_class(),
            (OpRole::Barrier, _) => self.category == Category::Barrier,
            _ => false,
        }
    }

    /// The counters that it raises until it completes. A flat address raises two.
    pub fn increments(&self) -> impl Iterator<Item = Increment> + use<> {
        counters::increments(self, self.family, self.words).into_iter().flatten()
    }

    /// The counters that it waits for. Those it leaves unlimited, or limits by a register, are left out.
    pub fn waits(&self) -> impl Iterator<Item = Wait> + use<> {
        counters::waits(self, self.family, self.words[0]).into_iter()
    }
}

impl fmt::Display for MachineInstruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.mnemonic, self.paired_mnemonic) {
            (Some(first), Some(second)) => f.pad(&format!("{first} :: {second}")),
            (Some(name), None) => f.pad(name),
            (None, _) => f.pad(&format!("{}_opcode_{}", self.encoding.name(), self.opcode)),
        }
    }
}

fn flow(name: &str, target: i64) -> Flow {
    match name {
        "s_branch" => Flow::Branch { target },
        "s_call_b64" => Flow::Call { target },
        "s_setpc_b64" | "s_rfe_b64" | "s_rfe_restore_b64" => Flow::Indirect,
        "s_swappc_b64" => Flow::IndirectCall,
        "s_cbranch_i_fork" | "s_cbranch_g_fork" | "s_cbranch_join" => Flow::Untraced,
        _ if name.starts_with("s_subvector_loop") => Flow::Untraced,
        _ if name.starts_with("s_cbranch") => Flow::Conditional { target },
        _ if name.starts_with("s_endpgm") => Flow::End,
        _ => Flow::Next,
    }
}

fn category(encoding: Encoding, name: &str, flow: Flow) -> Category {
    use Encoding::*;
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match encoding {
        Sop1 | Sop2 | Sopc | Sopk | Sopp => match flow {
            Flow::Next if starts(&["s_wait"]) => Category::Wait,
            Flow::Next if starts(&["s_barrier"]) => Category::Barrier,
            Flow::Next if starts(&["s_sendmsg"]) => Category::Message,
            Flow::Next if encoding != Sopp && !starts(&["s_version", "s_sleep"]) => Category::Salu,
            Flow::Next | Flow::End => Category::Control,
            _ => Category::Branch,
        },
        Smem => Category::Smem,
        Vop3p | Vop3px if starts(&["v_wmma", "v_swmmac", "v_mfma", "v_smfmac"]) => Category::Matrix,
        Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vop3px | Vopd | Vinterp => Category::Valu,
        Lds | Image if starts(&["ds_bvh", "image_bvh"]) => Category::RayTracing,
        Lds | LdsDirect => Category::Lds,
        Flat | Global | Scratch | Buffer | TypedBuffer | Image | Sample => Category::Vmem,
        Export => Category::Export,
    }
}

/// Seen in real traces of gfx950, gfx11 and gfx12. gfx8, gfx10 and the rarer control instructions follow AMD's decoder.
fn emits(family: Family, name: &str, category: Category, flow: Flow) -> Emits {
    match name {
        // gfx11's `s_waitcnt_depctr` is the same opcode as `s_wait_alu`, but has a token.
        "s_delay_alu" | "s_wait_alu" => Emits::Nothing,
        "s_barrier" => Emits::Barrier,
        "s_barrier_wait" => Emits::BarrierWait,
        _ if flow == Flow::End && family >= Family::Gfx10 => Emits::Nothing,
        _ if flow == Flow::End => Emits::Issue,
        _ if matches!(category, Category::Wait | Category::Control) || name.starts_with("s_prefetch") => {
            Emits::Immediate
        }
        _ => Emits::Issue,
    }
}
