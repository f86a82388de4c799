//! What an instruction token says: RDNA's op codes, and the instruction types of gfx8 and gfx9.
//!
//! The figures are those of AMD's trace decoder. The common codes of gfx950, gfx11 and gfx12 were seen on the expected
//! instructions in real traces; those of gfx8 and gfx10, and of images, exports and traps, were not.

use super::Category::{self, *};
use crate::Gfx;

/// What a token means for the walk through a wave's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpRole {
    /// An ordinary instruction issued.
    Issue,
    /// A branch was taken.
    BranchTaken,
    /// A branch was not taken.
    BranchNotTaken,
    /// An indirect jump or a call. A token with the new program counter follows.
    Jump,
    /// The wave arrived at a barrier.
    Barrier,
    /// The wave entered the trap handler, whose tokens follow.
    TrapEntry,
    /// It left the handler. A token with the program counter to resume at follows.
    TrapReturn,
    /// It halted for good.
    Halt,
    /// A memory instruction of the other SIMD that shares the pipe. **The token's slot names no traced wave.**
    Partner,
    /// Before gfx10: an instruction was issued again after a page fault.
    Replay {
        /// The instruction type of the original.
        of: u8,
    },
    /// Not an instruction: an export grant, power throttling, or a code that nobody lists.
    Ignored,
}

/// The meaning of an instruction token's code.
///
/// ```
/// use rgp_format::Gfx;
/// use rgp_format::isa::{Category, Op};
///
/// let transcendental = Op::table(Gfx::Gfx11)[11];
/// assert_eq!((transcendental.category, transcendental.cycles(32, 1)), (Category::Valu, 4));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Op {
    /// What it means for the walk.
    pub role: OpRole,
    /// The kind of instruction; [`Category::Control`] where it is none.
    pub category: Category,
    cycles: OpCycles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum OpCycles {
    Fixed(u8),
    /// So many times the chip's double-precision cycles.
    Double(u8),
    Derated,
}

impl Op {
    /// What RDNA's VALU token stands for: a plain vector instruction of one cycle.
    pub const VALU: Self = issue(Valu, 1);

    /// A generation's ops by code: the op of an RDNA instruction token, or the type of a gfx8 or gfx9 one.
    pub const fn table(gfx: Gfx) -> &'static [Self; 256] {
        match gfx {
            Gfx::Gfx8 | Gfx::Gfx9 => &GCN,
            Gfx::Gfx10_1 | Gfx::Gfx10_3 => &GFX10,
            Gfx::Gfx11 | Gfx::Gfx11_5 => &GFX11,
            Gfx::Gfx12 => &GFX12,
        }
    }

    /// The nominal cycles of one pass, given the double-precision cycles and derating of the stream's header.
    /// Barriers, RDNA's exports and what is no instruction have 0.
    pub const fn cycles(self, double_cycles: u32, derate: u32) -> u32 {
        match self.cycles {
            OpCycles::Fixed(cycles) => cycles as u32,
            OpCycles::Double(times) => double_cycles.saturating_mul(times as u32),
            OpCycles::Derated => double_cycles.saturating_mul(derate),
        }
    }

    /// Before gfx10: the clocks by which the token with the type trails the issue when nothing holds it up, before
    /// rounding to the SIMD's turn in four. What it trails by beyond that is part of the instruction's duration.
    pub const fn type_token_lag(self) -> u32 {
        match self.category {
            Salu | Smem => 5,
            Valu | Matrix => 2,
            Lds | Branch | Message => 1,
            _ => 0,
        }
    }
}

const fn op(role: OpRole, category: Category, cycles: u8) -> Op {
    Op { role, category, cycles: OpCycles::Fixed(cycles) }
}

const fn issue(category: Category, cycles: u8) -> Op {
    op(OpRole::Issue, category, cycles)
}

const fn partner(category: Category, cycles: u8) -> Op {
    op(OpRole::Partner, category, cycles)
}

const fn double(times: u8) -> Op {
    Op { cycles: OpCycles::Double(times), ..Op::VALU }
}

const IGNORED: Op = op(OpRole::Ignored, Control, 0);

macro_rules! tabulate {
    ($op:ident) => {{
        let mut table = [IGNORED; 256];
        let mut code = 0;
        while code < table.len() {
            table[code] = $op(code as u8);
            code += 1;
        }
        table
    }};
}

static GCN: [Op; 256] = tabulate!(gcn);
static GFX10: [Op; 256] = tabulate!(gfx10);
static GFX11: [Op; 256] = tabulate!(gfx11);
static GFX12: [Op; 256] = tabulate!(gfx12);

const fn gcn(code: u8) -> Op {
    match code {
        0 | 16 => issue(Smem, 4),
        1 | 17 => issue(Salu, 4),
        2..=4 | 14 => issue(Vmem, 4),
        5 | 18 => issue(Valu, 4),
        6 => issue(Lds, 4),
        7 => op(OpRole::Jump, Branch, 4),
        8 | 9 => issue(Export, 4),
        12 => op(OpRole::BranchTaken, Branch, 4),
        13 => op(OpRole::BranchNotTaken, Branch, 4),
        15 => issue(Message, 4),
        19..=24 => {
            let of = [0, 16, 2, 3, 14, 4][code as usize - 19];
            Op { role: OpRole::Replay { of }, ..gcn(of) }
        }
        25 => op(OpRole::Halt, Control, 4),
        28 => issue(Matrix, 4),
        29 => op(OpRole::TrapEntry, Control, 4),
        _ => IGNORED,
    }
}

/// The codes that all of RDNA shares. In a range, each code stands for one more dword to send, and so one more cycle.
const fn rdna(code: u8) -> Op {
    match code {
        0 | 7 => issue(Salu, 1),
        1 | 2 => issue(Smem, 1),
        3 => op(OpRole::BranchTaken, Branch, 1),
        4 => op(OpRole::BranchNotTaken, Branch, 1),
        5 => op(OpRole::Jump, Branch, 1),
        6 => op(OpRole::TrapEntry, Control, 1),
        8 => op(OpRole::Halt, Control, 1),
        9 => issue(Message, 1),
        11 => issue(Valu, 4),
        18 => Op::VALU,
        19 => op(OpRole::Barrier, Barrier, 0),
        20 | 21 => issue(Export, 0),
        41 | 110 | 111 => issue(Lds, 1),
        42..=46 => issue(Lds, code - 41),
        47 | 48 => issue(Vmem, code - 46),
        49..=54 => issue(Vmem, code - 48),
        55..=66 => issue(Vmem, code - 54),
        68..=71 => issue(Vmem, code - 67),
        72..=78 => issue(Vmem, code - 70),
        103..=106 => issue(RayTracing, [8, 9, 11, 12][code as usize - 103]),
        117 => op(OpRole::TrapReturn, Branch, 0),
        _ => IGNORED,
    }
}

const fn gfx10(code: u8) -> Op {
    match code {
        10 => Op::VALU,
        12 | 16 | 17 => double(1),
        13 => double(2),
        14 => double(4),
        15 => double(16),
        30..=34 => issue(Vmem, code - 29),
        35 => issue(Vmem, 1),
        36..=40 => issue(Vmem, code - 35),
        79..=102 => partner(Vmem, 0),
        112 | 113 => issue(Salu, 1),
        _ => rdna(code),
    }
}

/// The codes that gfx11 and gfx12 share.
const fn from_gfx11(code: u8) -> Op {
    match code {
        12 | 115 => Op::VALU,
        13 | 116 => issue(Valu, 2),
        14 => issue(Valu, 4),
        28..=32 => issue(Vmem, code - 26),
        33 | 34 => issue(Vmem, code - 32),
        35..=40 => issue(Vmem, code - 34),
        80..=84 => partner(Lds, code - 79),
        85..=89 => partner(Vmem, code - 83),
        114 => issue(Salu, 1),
        119 => partner(Lds, 6),
        _ => rdna(code),
    }
}

const fn gfx11(code: u8) -> Op {
    match code {
        10 | 15 => double(1),
        16 | 17 => Op::VALU,
        90..=101 => partner(Vmem, code - 89),
        102 => partner(Vmem, 0),
        112 | 113 => issue(Salu, 1),
        118 => issue(Lds, 6),
        _ => from_gfx11(code),
    }
}

const fn gfx12(code: u8) -> Op {
    match code {
        10 | 153 => Op::VALU,
        15 => issue(Valu, 16),
        118 => issue(RayTracing, 6),
        120 => partner(Lds, 10),
        121 => issue(RayTracing, 10),
        122 | 138 => issue(Message, 1),
        135..=137 => issue(Salu, 1),
        140..=143 => issue(Matrix, 8 << (code - 140)),
        146 => double(1),
        147 => Op { cycles: OpCycles::Derated, ..Op::VALU },
        150 | 151 => issue(Smem, 1),
        152 => issue(Salu, 3),
        155 => issue(Salu, 2),
        156 => issue(Salu, 5),
        188..=221 => partner(Vmem, code - 187),
        222.. => issue(Vmem, code - 221),
        _ => from_gfx11(code),
    }
}
