//! What machine code says without a trace.

pub(crate) mod disassembly;
pub(crate) mod function;
pub(crate) mod token_kinds;
