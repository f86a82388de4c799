//! Operands that name a register or a constant.
//!
//! All are read as the nine-bit code of a vector source: scalar registers below 128, constants and special registers
//! below 256, and vector registers from there.

use super::constants::ConstantType;
use super::table::{Settings, read_ranges};
use crate::isa::{Family, RegisterFile, RegisterSet};

const VCC: u32 = 106;
const EXEC: u32 = 126;
const FIRST_CONSTANT: u32 = 128;
const FIRST_VECTOR: u32 = 256;

pub(super) struct Operand {
    pub text: String,
    pub registers: RegisterSet,
    pub is_number: bool,
}

impl Operand {
    /// `count` registers from `first`, as in `v[4:7]`.
    pub(super) fn numbered(file: RegisterFile, first: u32, count: u32) -> Self {
        Self::named(range_text(file.letter(), first, count), file, first, count)
    }

    fn named(text: String, file: RegisterFile, first: u32, count: u32) -> Self {
        let mut registers = RegisterSet::default();
        registers.insert(file, first, count);
        Self { text, registers, is_number: false }
    }

    fn without_registers(text: String, is_number: bool) -> Self {
        Self { text, registers: RegisterSet::default(), is_number }
    }

    /// The registers of an operand that no field holds.
    pub(super) fn fixed_registers(text: &str) -> RegisterSet {
        let mut registers = RegisterSet::default();
        match text {
            "vcc" => registers.insert(RegisterFile::Scalar, VCC, 2),
            "vcc_lo" => registers.insert(RegisterFile::Scalar, VCC, 1),
            _ => {}
        }
        registers
    }
}

fn range_text(prefix: impl std::fmt::Display, first: u32, count: u32) -> String {
    if count == 1 { format!("{prefix}{first}") } else { format!("{prefix}[{first}:{}]", first + count - 1) }
}

/// Which half of a vector register a 16-bit operand is.
#[derive(Clone, Copy)]
enum Half {
    Whole,
    Low,
    High,
    /// The top bit of the register's number says.
    InNumber,
}

/// How a field names registers. In the table:
///
/// | Setting | Meaning |
/// |---|---|
/// | `width` | The number of registers |
/// | `scale`, `add` | The code is the field's value times `scale`, plus `add` |
/// | `file` | `v` or `a`, with `.l` or `.h` for a half, or `.lh` if the number says which |
/// | `constants` | The type of its constants |
/// | `accepts` | The valid values of the field |
pub(super) struct RegisterKind {
    width: u32,
    scale: u32,
    add: u32,
    file: RegisterFile,
    half: Half,
    constants: ConstantType,
    accepts: Vec<u32>,
}

impl RegisterKind {
    pub(super) fn read(settings: &Settings) -> Option<Self> {
        let (file, half) = match settings.get("file").unwrap_or("v") {
            "v" => (RegisterFile::Vector, Half::Whole),
            "v.l" => (RegisterFile::Vector, Half::Low),
            "v.h" => (RegisterFile::Vector, Half::High),
            "v.lh" => (RegisterFile::Vector, Half::InNumber),
            "a" => (RegisterFile::Accumulator, Half::Whole),
            _ => return None,
        };
        Some(Self {
            width: settings.number_or("width", 1)?,
            scale: settings.number_or("scale", 1)?,
            add: settings.number_or("add", 0)?,
            file,
            half,
            constants: ConstantType::named(settings.get("constants").unwrap_or("b32"))?,
            accepts: read_ranges(settings.get("accepts")?)?,
        })
    }

    pub(super) fn operand(&self, value: u32, literal: u32, family: Family) -> Option<Operand> {
        self.accepts.binary_search(&value).ok()?;
        let code = value * self.scale + self.add;
        if code >= FIRST_VECTOR {
            Some(self.vector(code % FIRST_VECTOR))
        } else if code < FIRST_CONSTANT {
            Some(scalar(code, self.width, family))
        } else if let Some(name) = special_source(code) {
            Some(Operand::without_registers(name.to_owned(), false))
        } else {
            let text = self.constants.text(code, literal)?;
            let is_number = !text.starts_with("lit(");
            Some(Operand::without_registers(text, is_number))
        }
    }

    fn vector(&self, number: u32) -> Operand {
        let (first, suffix) = match self.half {
            Half::Whole => (number, ""),
            Half::Low => (number, ".l"),
            Half::High => (number, ".h"),
            Half::InNumber if number < 128 => (number, ".l"),
            Half::InNumber => (number - 128, ".h"),
        };
        let mut operand = Operand::numbered(self.file, first, self.width);
        operand.text.push_str(suffix);
        operand
    }
}

fn scalar(code: u32, width: u32, family: Family) -> Operand {
    let named = |text, first, count| Operand::named(text, RegisterFile::Scalar, first, count);
    let (m0, null) = if family >= Family::Gfx11 { (125, 124) } else { (124, 125) };
    if code == null {
        return Operand::without_registers("null".to_owned(), false);
    }
    if code == m0 {
        return named("m0".to_owned(), code, 1);
    }
    if let Some(pair) = register_pair(code & !1, family) {
        return match (width, code % 2) {
            (1, 0) => named(format!("{pair}_lo"), code, 1),
            (1, _) => named(format!("{pair}_hi"), code, 1),
            _ => named(pair.to_owned(), code, 2),
        };
    }
    // The low bits of a range's first register are ignored.
    let first = code - code % width.next_power_of_two().min(4);
    let first_trap_register = if family == Family::Gfx8 { 112 } else { 108 };
    match first.checked_sub(first_trap_register) {
        Some(number) => named(range_text("ttmp", number, width), first, width),
        None => Operand::numbered(RegisterFile::Scalar, first, width),
    }
}

fn register_pair(code: u32, family: Family) -> Option<&'static str> {
    match code {
        102 if family < Family::Gfx10 => Some("flat_scratch"),
        104 if family < Family::Gfx10 => Some("xnack_mask"),
        VCC => Some("vcc"),
        108 if family == Family::Gfx8 => Some("tba"),
        110 if family == Family::Gfx8 => Some("tma"),
        EXEC => Some("exec"),
        _ => None,
    }
}

fn special_source(code: u32) -> Option<&'static str> {
    match code {
        230 => Some("src_flat_scratch_base_lo"),
        231 => Some("src_flat_scratch_base_hi"),
        235 => Some("src_shared_base"),
        236 => Some("src_shared_limit"),
        237 => Some("src_private_base"),
        238 => Some("src_private_limit"),
        239 => Some("src_pops_exiting_wave_id"),
        251 => Some("src_vccz"),
        252 => Some("src_execz"),
        253 => Some("src_scc"),
        254 => Some("src_lds_direct"),
        _ => None,
    }
}
