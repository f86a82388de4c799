//! The form of an opcode: which of its fields are printed, and how.

use std::collections::HashMap;

use super::images::{ImageFields, ImageKind};
use super::numbers::NumberKind;
use super::registers::RegisterKind;

/// The positions of a field's bits in an instruction, from the least significant.
#[derive(Clone, Debug, Default)]
pub(super) struct OperandBits(pub Vec<u8>);

impl OperandBits {
    /// Its value. Bits beyond the instruction read as 0.
    pub(super) fn read(&self, instruction: &[u8]) -> u32 {
        let bit =
            |position: u8| instruction.get(usize::from(position / 8)).map_or(0, |byte| byte >> (position % 8) & 1);
        self.0.iter().rev().fold(0, |value, &position| value << 1 | u32::from(bit(position)))
    }

    pub(super) fn width(&self) -> u32 {
        self.0.len() as u32
    }
}

/// The texts of the values that a field may have.
pub(super) type ValueNames = HashMap<u32, &'static str>;

pub(super) struct Form {
    /// What follows the mnemonic, such as `_e32`.
    pub suffix: String,
    pub pieces: Vec<FormPart>,
    /// The values that fields must have for this form to apply.
    pub conditions: Vec<(OperandBits, u32)>,
}

/// An operand or a modifier.
pub(super) struct FormPart {
    /// Its value picks one of `choices`, of which the last stands for all that follow. It is empty where there is only one.
    pub selector: OperandBits,
    pub choices: Vec<OperandContent>,
    /// The bits that negate a source, take its magnitude and extend its sign; empty where it has none.
    pub neg: OperandBits,
    pub abs: OperandBits,
    pub sext: OperandBits,
    pub has_comma: bool,
}

pub(super) enum OperandContent {
    Invalid,
    Text(&'static str),
    Register(OperandBits, &'static RegisterKind),
    Named(OperandBits, &'static ValueNames),
    Number(OperandBits, &'static NumberKind),
    /// The data and the address of an image instruction.
    Image(Box<ImageFields>, &'static ImageKind),
}
