//! Constants: those that a source's code stands for, and the literal that follows an instruction.

use crate::isa::encoding::LITERAL;

const FIRST_FLOAT: u32 = 240;

/// The inline floats in the order of their codes. The last is 1/2π.
const FLOAT_TEXTS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const INVERSE_TWO_PI_F64: &str = "0.15915494309189532";
const F16_BITS: [u32; 9] = [0x3800, 0xB800, 0x3C00, 0xBC00, 0x4000, 0xC000, 0x4400, 0xC400, 0x3118];
const BF16_BITS: [u32; 9] = [0x3F00, 0xBF00, 0x3F80, 0xBF80, 0x4000, 0xC000, 0x4080, 0xC080, 0x3E22];
const F32_BITS: [u32; 9] = [
    0x3F00_0000,
    0xBF00_0000,
    0x3F80_0000,
    0xBF80_0000,
    0x4000_0000,
    0xC000_0000,
    0x4080_0000,
    0xC080_0000,
    0x3E22_F983,
];
/// A literal is the high half of an f64, so it cannot be 1/2π.
const F64_HIGH_BITS: [u32; 8] =
    [0x3FE0_0000, 0xBFE0_0000, 0x3FF0_0000, 0xBFF0_0000, 0x4000_0000, 0xC000_0000, 0x4010_0000, 0xC010_0000];

/// The type of a source, as far as it changes how constants are printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ConstantType {
    B32,
    I64,
    F64,
    I16,
    F16,
    Bf16,
    PackedF16,
    PackedBf16,
    /// Two f16, to both of which an inline constant applies.
    SplatF16,
}

impl ConstantType {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "b32" => Some(Self::B32),
            "i64" => Some(Self::I64),
            "f64" => Some(Self::F64),
            "i16" => Some(Self::I16),
            "f16" => Some(Self::F16),
            "bf16" => Some(Self::Bf16),
            "v2f16" => Some(Self::PackedF16),
            "v2bf16" => Some(Self::PackedBf16),
            "splat_f16" => Some(Self::SplatF16),
            _ => None,
        }
    }

    /// `None` if the code is no constant.
    pub(super) fn text(self, code: u32, literal: u32) -> Option<String> {
        match code {
            128..=192 => Some((code - 128).to_string()),
            193..=208 => Some(format!("-{}", code - 192)),
            FIRST_FLOAT..=248 => Some(self.float_text((code - FIRST_FLOAT) as usize)),
            LITERAL => Some(self.literal_text(literal)),
            _ => None,
        }
    }

    fn float_text(self, index: usize) -> String {
        match self {
            Self::I16 => format!("{:#x}", F16_BITS[index]),
            Self::I64 | Self::F64 if index == FLOAT_TEXTS.len() - 1 => INVERSE_TWO_PI_F64.to_owned(),
            _ => FLOAT_TEXTS[index].to_owned(),
        }
    }

    /// `lit(..)` marks a literal that an assembler would otherwise make an inline constant.
    fn literal_text(self, literal: u32) -> String {
        let low_half = literal & 0xFFFF;
        let is_small = is_inline_integer(literal as i32);
        let is_small_half = is_inline_integer((literal as i16).into());
        let could_be_inline = match self {
            Self::B32 | Self::I16 => is_small || F32_BITS.contains(&literal),
            Self::I64 => literal <= 64,
            Self::F64 => false,
            Self::F16 => is_small_half || F16_BITS.contains(&low_half),
            Self::Bf16 => is_small_half || BF16_BITS.contains(&low_half),
            Self::PackedF16 => is_small || F16_BITS.contains(&literal),
            Self::SplatF16 => {
                is_small || (literal >> 16 == low_half && (low_half <= 64 || F16_BITS.contains(&low_half)))
            }
            Self::PackedBf16 => is_small || BF16_BITS.contains(&literal),
        };
        if self == Self::F64 && literal == 0 {
            return "0".to_owned();
        }
        if self == Self::F64
            && let Some(index) = F64_HIGH_BITS.iter().position(|&bits| bits == literal)
        {
            return FLOAT_TEXTS[index].to_owned();
        }
        if could_be_inline {
            format!("lit({literal:#x})")
        } else if matches!(self, Self::I16 | Self::F16 | Self::Bf16) {
            format!("{low_half:#x}")
        } else {
            format!("{literal:#x}")
        }
    }
}

fn is_inline_integer(value: i32) -> bool {
    (-16..=64).contains(&value)
}

/// A 32-bit value, written as the inline constant that it equals if there is one.
pub(super) fn value_text(value: u32) -> String {
    if is_inline_integer(value as i32) {
        return (value as i32).to_string();
    }
    match F32_BITS.iter().position(|&bits| bits == value) {
        Some(index) => FLOAT_TEXTS[index].to_owned(),
        None => format!("{value:#x}"),
    }
}
