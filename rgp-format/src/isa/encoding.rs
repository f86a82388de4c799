//! The layout of an instruction: its encoding, opcode and length. Tested against LLVM's disassembler.

use super::{Family, Isa, field};

/// A source operand of this value means that a 32-bit constant follows the instruction.
pub(super) const LITERAL: u32 = 255;

/// A layout of instructions, with its own numbering of opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Scalar, one source.
    Sop1,
    /// Scalar, two sources.
    Sop2,
    /// Scalar comparison.
    Sopc,
    /// Scalar with a 16-bit constant.
    Sopk,
    /// Program control.
    Sopp,
    /// Scalar memory.
    Smem,
    /// Vector, one source.
    Vop1,
    /// Vector, two sources.
    Vop2,
    /// Vector comparison.
    Vopc,
    /// Vector, up to three sources and modifiers.
    Vop3,
    /// Vector, packed or matrix.
    Vop3p,
    /// gfx950's scaled matrix multiplication, a pair of [`Vop3p`](Self::Vop3p).
    Vop3px,
    /// Two vector instructions issued as one.
    Vopd,
    /// Interpolation.
    Vinterp,
    /// Local or global data share.
    Lds,
    /// Parameter and direct loads from LDS.
    LdsDirect,
    /// An address that may be global, scratch or LDS.
    Flat,
    /// A global address.
    Global,
    /// A scratch address.
    Scratch,
    /// A buffer.
    Buffer,
    /// A buffer with its format in the instruction, before gfx12.
    TypedBuffer,
    /// An image.
    Image,
    /// An image with a sampler, from gfx12.
    Sample,
    /// An export of a position, parameter or colour.
    Export,
}

impl Encoding {
    #[cfg(test)]
    pub(super) const ALL: &[Self] = &[
        Self::Sop1,
        Self::Sop2,
        Self::Sopc,
        Self::Sopk,
        Self::Sopp,
        Self::Smem,
        Self::Vop1,
        Self::Vop2,
        Self::Vopc,
        Self::Vop3,
        Self::Vop3p,
        Self::Vop3px,
        Self::Vopd,
        Self::Vinterp,
        Self::Lds,
        Self::LdsDirect,
        Self::Flat,
        Self::Global,
        Self::Scratch,
        Self::Buffer,
        Self::TypedBuffer,
        Self::Image,
        Self::Sample,
        Self::Export,
    ];

    /// Its name in lower case, such as `vop3`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sop1 => "sop1",
            Self::Sop2 => "sop2",
            Self::Sopc => "sopc",
            Self::Sopk => "sopk",
            Self::Sopp => "sopp",
            Self::Smem => "smem",
            Self::Vop1 => "vop1",
            Self::Vop2 => "vop2",
            Self::Vopc => "vopc",
            Self::Vop3 => "vop3",
            Self::Vop3p => "vop3p",
            Self::Vop3px => "vop3px",
            Self::Vopd => "vopd",
            Self::Vinterp => "vinterp",
            Self::Lds => "lds",
            Self::LdsDirect => "ldsdir",
            Self::Flat => "flat",
            Self::Global => "global",
            Self::Scratch => "scratch",
            Self::Buffer => "buffer",
            Self::TypedBuffer => "tbuffer",
            Self::Image => "image",
            Self::Sample => "sample",
            Self::Export => "export",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub encoding: Encoding,
    pub opcode: u16,
    pub length: u32,
}

/// Encoding, opcode, and length in dwords.
type Framing = (Encoding, u32, u32);

pub(super) fn shape(isa: Isa, words @ [w, w1, _]: [u32; 3]) -> Option<Shape> {
    let (encoding, opcode, dwords) = match (w >> 30, isa.family) {
        (0 | 1, family) => short_vector(family, w),
        (2, family) => scalar(family, w),
        (_, Family::Gfx8 | Family::Gfx9) => long_gcn(isa, words)?,
        (_, Family::Gfx10) => long_gfx10(w, w1)?,
        (_, family) => long_gfx11(family, w, w1)?,
    };
    Some(Shape { encoding, opcode: opcode as u16, length: 4 * dwords })
}

fn scalar(family: Family, w: u32) -> Framing {
    let [first, second] = [field(w, 7, 0), field(w, 15, 8)].map(|source| source == LITERAL);
    let (encoding, opcode, literal) = match w >> 23 {
        0x17F => (Encoding::Sopp, field(w, 22, 16), false),
        0x17E => (Encoding::Sopc, field(w, 22, 16), first || second),
        0x17D => {
            let opcode = field(w, 15, 8);
            // In `s_sendmsg_rtn` the source field is the message.
            (Encoding::Sop1, opcode, first && !(family >= Family::Gfx11 && matches!(opcode, 76 | 77)))
        }
        0x160.. => {
            let setreg_imm32 = match family {
                Family::Gfx8 | Family::Gfx9 => 20,
                Family::Gfx10 => 21,
                _ => 19,
            };
            (Encoding::Sopk, field(w, 27, 23), field(w, 27, 23) == setreg_imm32)
        }
        _ => {
            let opcode = field(w, 29, 23);
            let multiply_add_constant = family >= Family::Gfx11 && matches!(opcode, 69 | 70);
            (Encoding::Sop2, opcode, first || second || multiply_add_constant)
        }
    };
    (encoding, opcode, 1 + u32::from(literal))
}

/// A first source of 249 (SDWA), 250 (DPP) or 233 and 234 (DPP8) adds a dword, as a literal does.
fn short_vector(family: Family, w: u32) -> Framing {
    let source = field(w, 8, 0);
    let opcode = field(w, 30, 25);
    let (extended, multiply_add_constant) = match family {
        Family::Gfx8 | Family::Gfx9 => (matches!(source, 249 | 250), matches!(opcode, 0x17 | 0x18 | 0x24 | 0x25)),
        Family::Gfx10 => (source == 249 || is_dpp(source), matches!(opcode, 0x20 | 0x21 | 0x2C | 0x2D | 0x37 | 0x38)),
        _ => (is_dpp(source), matches!(opcode, 0x2C | 0x2D | 0x37 | 0x38)),
    };
    let dwords = 1 + u32::from(source == LITERAL || extended || multiply_add_constant);
    match opcode {
        0x3F => (Encoding::Vop1, field(w, 16, 9), dwords),
        0x3E => (Encoding::Vopc, field(w, 24, 17), dwords),
        _ => (Encoding::Vop2, opcode, dwords),
    }
}

fn is_dpp(source: u32) -> bool {
    matches!(source, 233 | 234 | 250)
}

fn has_vop3_literal(w1: u32) -> bool {
    [field(w1, 8, 0), field(w1, 17, 9), field(w1, 26, 18)].contains(&LITERAL)
}

fn address_space(segment: u32) -> Option<Encoding> {
    [Encoding::Flat, Encoding::Scratch, Encoding::Global].get(segment as usize).copied()
}

fn long_gcn(isa: Isa, [w, _, w2]: [u32; 3]) -> Option<Framing> {
    const VOP3P: u32 = 0x1A7;
    Some(match w >> 26 {
        0x30 => (Encoding::Smem, field(w, 25, 18), 2),
        0x31 => (Encoding::Export, 0, 2),
        0x34 if isa.letter == Isa::GFX950
            && w >> 16 == 0xD3AC
            && matches!(w2 & 0xFFFF_7800, 0xD3AD_0800 | 0xD3AE_0800) =>
        {
            (Encoding::Vop3px, field(w2, 22, 16), 4)
        }
        0x34 if w >> 23 == VOP3P => (Encoding::Vop3p, field(w, 22, 16), 2),
        0x34 => (Encoding::Vop3, field(w, 25, 16), 2),
        0x35 => (Encoding::Vinterp, field(w, 17, 16), 1),
        0x36 => (Encoding::Lds, field(w, 24, 17), 2),
        0x37 if isa.family == Family::Gfx8 => (Encoding::Flat, field(w, 24, 18), 2),
        0x37 => (address_space(field(w, 15, 14))?, field(w, 24, 18), 2),
        0x38 => (Encoding::Buffer, field(w, 24, 18), 2),
        0x3A => (Encoding::TypedBuffer, field(w, 18, 15), 2),
        0x3C => (Encoding::Image, field(w, 24, 18), 2),
        _ => return None,
    })
}

fn long_gfx10(w: u32, w1: u32) -> Option<Framing> {
    let vop3_dwords = 2 + u32::from(has_vop3_literal(w1));
    Some(match w >> 26 {
        0x32 => (Encoding::Vinterp, field(w, 17, 16), 1),
        0x33 if w >> 24 == 0xCC => (Encoding::Vop3p, field(w, 22, 16), vop3_dwords),
        0x35 => (Encoding::Vop3, field(w, 25, 16), vop3_dwords),
        0x36 => (Encoding::Lds, field(w, 25, 18), 2),
        0x37 => (address_space(field(w, 15, 14))?, field(w, 24, 18), 2),
        0x38 => (Encoding::Buffer, field(w, 25, 18), 2),
        0x3A => (Encoding::TypedBuffer, field(w1, 21, 21) << 3 | field(w, 18, 16), 2),
        0x3C => (Encoding::Image, (w & 1) << 7 | field(w, 24, 18), 2 + field(w, 2, 1)),
        0x3D => (Encoding::Smem, field(w, 25, 18), 2),
        0x3E => (Encoding::Export, 0, 2),
        _ => return None,
    })
}

/// gfx12 keeps gfx11's arithmetic and has new memory encodings.
fn long_gfx11(family: Family, w: u32, w1: u32) -> Option<Framing> {
    let vop3_dwords = 2 + u32::from(has_vop3_literal(w1) || is_dpp(field(w1, 8, 0)));
    Some(match (w >> 26, family) {
        (0x32, _) => {
            let multiply_add_constant = [field(w, 25, 22), field(w, 21, 17)].iter().any(|half| matches!(half, 1 | 2));
            let literal = multiply_add_constant || field(w, 8, 0) == LITERAL || field(w1, 8, 0) == LITERAL;
            (Encoding::Vopd, field(w, 25, 22), 2 + u32::from(literal))
        }
        (0x33, _) => match w >> 24 {
            0xCC => (Encoding::Vop3p, field(w, 22, 16), vop3_dwords),
            0xCD => (Encoding::Vinterp, field(w, 22, 16), 2),
            0xCE => (Encoding::LdsDirect, field(w, 21, 20), 1),
            _ => return None,
        },
        (0x35, _) => (Encoding::Vop3, field(w, 25, 16), vop3_dwords),
        (0x36, _) => (Encoding::Lds, field(w, 25, 18), 2),
        (0x3E, _) => (Encoding::Export, 0, 2),
        (0x37, Family::Gfx11) => (address_space(field(w, 17, 16))?, field(w, 24, 18), 2),
        (0x38, Family::Gfx11) => (Encoding::Buffer, field(w, 25, 18), 2),
        (0x3A, Family::Gfx11) => (Encoding::TypedBuffer, field(w, 18, 15), 2),
        (0x3C, Family::Gfx11) => (Encoding::Image, field(w, 25, 18), 2 + (w & 1)),
        (0x3D, Family::Gfx11) => (Encoding::Smem, field(w, 25, 18), 2),
        (0x31, Family::Gfx12) => (Encoding::Buffer, field(w, 21, 14), 3),
        (0x34, Family::Gfx12) => (Encoding::Image, field(w, 21, 14), 3),
        (0x39, Family::Gfx12) => (Encoding::Sample, field(w, 21, 14), 3),
        (0x3B, Family::Gfx12) => (address_space(field(w, 25, 24))?, field(w, 21, 14), 3),
        (0x3D, Family::Gfx12) => (Encoding::Smem, field(w, 18, 13), 2),
        _ => return None,
    })
}
