//! The operands of instructions: their text as LLVM 22 prints it, and the registers that they name.
//!
//! [`table`] reads the forms that `scripts/derive-opcodes.py` found, and [`printer`] fills one in from an instruction's
//! bits. The other modules print one kind of operand each.

mod access;
mod constants;
mod form;
mod images;
mod numbers;
mod printer;
mod registers;
mod table;

pub(super) use self::printer::disassemble;
