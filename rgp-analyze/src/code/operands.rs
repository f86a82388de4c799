//! The text and the registers of one instruction.

use std::sync::Arc;

use rgp_format::isa::{Isa, RegisterSet};

pub(crate) struct RowOperands {
    /// The whole instruction, or its words if it is not valid.
    pub(crate) text: Arc<str>,
    /// `None` if it is not valid.
    pub(crate) registers: Option<Box<RegisterUse>>,
}

pub(crate) struct RegisterUse {
    pub(crate) reads: RegisterSet,
    pub(crate) writes: RegisterSet,
}

impl RowOperands {
    /// `code` is just the instruction.
    pub(super) fn of(isa: Isa, code: &[u8], wave_size: u8) -> Self {
        match isa.disassemble(code, 0, wave_size.into()) {
            Some(known) => Self {
                text: known.text.into(),
                registers: Some(Box::new(RegisterUse { reads: known.reads, writes: known.writes })),
            },
            None => Self { text: isa.text(code, 0, wave_size.into()).into(), registers: None },
        }
    }
}
