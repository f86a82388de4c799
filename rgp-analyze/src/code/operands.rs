//! The text and the registers of one instruction.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::isa::{Isa, RegisterSet};

/// A thread remembers this many instructions, which take about 5 MB, and then starts again.
const MAX_REMEMBERED: usize = 1 << 14;
/// No instruction is longer.
const MAX_BYTES: usize = 20;

/// The instruction set, the wave size, and the length and the bytes of an instruction.
type InstructionKey = (Isa, u8, usize, [u8; MAX_BYTES]);

thread_local! {
    /// A batch of captures runs the same shaders again and again, and disassembling them is expensive.
    static REMEMBERED: RefCell<HashMap<InstructionKey, RowOperands>> = RefCell::default();
}

#[derive(Clone)]
pub(crate) struct RowOperands {
    /// The whole instruction, or its words if it is not valid.
    pub(crate) text: Arc<str>,
    /// `None` if it is not valid.
    pub(crate) registers: Option<Arc<RegisterUse>>,
}

pub(crate) struct RegisterUse {
    pub(crate) reads: RegisterSet,
    pub(crate) writes: RegisterSet,
}

impl RowOperands {
    /// `code` is just the instruction.
    pub(super) fn of(isa: Isa, code: &[u8], wave_size: u8) -> Self {
        let decode = || Self::decode(isa, code, wave_size);
        let mut bytes = [0; MAX_BYTES];
        let Some(start) = bytes.get_mut(..code.len()) else { return decode() };
        start.copy_from_slice(code);
        REMEMBERED.with_borrow_mut(|remembered| {
            if remembered.len() >= MAX_REMEMBERED {
                remembered.clear();
            }
            remembered.entry((isa, wave_size, code.len(), bytes)).or_insert_with(decode).clone()
        })
    }

    fn decode(isa: Isa, code: &[u8], wave_size: u8) -> Self {
        match isa.disassemble(code, 0, wave_size.into()) {
            Some(known) => Self {
                text: known.text.into(),
                registers: Some(Arc::new(RegisterUse { reads: known.reads, writes: known.writes })),
            },
            None => Self { text: isa.text(code, 0, wave_size.into()).into(), registers: None },
        }
    }
}
