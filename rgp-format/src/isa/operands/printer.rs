//! Fills in a form from the bits of an instruction.

use super::access::Access;
use super::form::{Form, FormPart, OperandContent};
use super::registers::Operand;
use super::table::FormTable;
use crate::isa::encoding::Shape;
use crate::isa::mnemonics::mnemonic;
use crate::isa::{Disassembly, Encoding, Family, Isa, field};

/// The table's name for the first half of a dual-issue pair. The second goes by the name of the encoding.
const FIRST_OF_PAIR: &str = "vopdx";

/// `bytes` is exactly the instruction.
pub(in crate::isa) fn disassemble(isa: Isa, shape: Shape, bytes: &[u8], wave_size: u32) -> Option<Disassembly> {
    let table = FormTable::of(isa, isa.family >= Family::Gfx10 && wave_size == 64);
    let print = |layout, opcode: u16| {
        let name = mnemonic(isa, shape.encoding, opcode)?;
        let printer = FormPrinter { family: isa.family, encoding: shape.encoding, name, bytes };
        table.forms(layout, opcode.into()).find_map(|form| printer.print(form))
    };
    if shape.encoding != Encoding::Vopd {
        return print(shape.encoding.name(), shape.opcode);
    }
    let first = print(FIRST_OF_PAIR, shape.opcode)?;
    let second_opcode = field(u32::from_le_bytes(*bytes.first_chunk()?), 21, 17);
    let second = print(shape.encoding.name(), second_opcode as u16)?;
    Some(Disassembly {
        text: format!("{} :: {}", first.text, second.text),
        reads: first.reads | second.reads,
        writes: first.writes | second.writes,
    })
}

struct FormPrinter<'a> {
    family: Family,
    encoding: Encoding,
    name: &'static str,
    bytes: &'a [u8],
}

impl FormPrinter<'_> {
    /// `None` if the instruction does not have this form.
    fn print(&self, form: &Form) -> Option<Disassembly> {
        if form.conditions.iter().any(|(field, value)| field.read(self.bytes) != *value) {
            return None;
        }
        let mut text = [self.name, &form.suffix].concat();
        let mut operands = Vec::new();
        let mut modifiers = Vec::new();
        for piece in &form.pieces {
            match piece.choices.get(piece.selector.read(self.bytes) as usize).or(piece.choices.last())? {
                OperandContent::Invalid => return None,
                OperandContent::Text(fixed) => {
                    push_word(&mut text, fixed);
                    operands.push(Operand::fixed_registers(fixed));
                    modifiers.push(*fixed);
                }
                OperandContent::Named(field, names) => {
                    let name = names.get(&field.read(self.bytes))?;
                    push_word(&mut text, name);
                    modifiers.push(name);
                }
                OperandContent::Number(field, kind) => {
                    push_word(&mut text, &kind.text(field.read(self.bytes), field.width(), self.family)?);
                    operands.push(Default::default());
                }
                OperandContent::Register(field, kind) => {
                    let operand = kind.operand(field.read(self.bytes), self.literal()?, self.family)?;
                    operands.push(operand.registers);
                    push_word(&mut text, &self.with_signs(operand, piece));
                }
                OperandContent::Image(fields, kind) => {
                    let [data, address] = kind.operands(fields, self.bytes)?;
                    push_word(&mut text, &format!("{}, {}", data.text, address.text));
                    operands.extend([data.registers, address.registers]);
                }
            }
            if piece.has_comma {
                text.push(',');
            }
        }
        let (reads, writes) = Access::of(self.encoding, self.name, self.family, &modifiers).split(&operands);
        Some(Disassembly { text, reads, writes })
    }

    /// The last dword, which is the literal if the instruction has one.
    fn literal(&self) -> Option<u32> {
        self.bytes.last_chunk().copied().map(u32::from_le_bytes)
    }

    fn with_signs(&self, operand: Operand, piece: &FormPart) -> String {
        let [neg, abs, sext] = [&piece.neg, &piece.abs, &piece.sext].map(|bit| bit.read(self.bytes) == 1);
        let text = if abs { format!("|{}|", operand.text) } else { operand.text };
        if sext {
            format!("sext({text})")
        } else if neg && operand.is_number && !abs {
            // `-1` would be another constant.
            format!("neg({text})")
        } else if neg {
            format!("-{text}")
        } else {
            text
        }
    }
}

fn push_word(text: &mut String, word: &str) {
    if !word.is_empty() {
        text.push(' ');
        text.push_str(word);
    }
}
