//! What machine code says without a trace.

pub(crate) mod disassembly;
pub(crate) mod flow_graph;
pub(crate) mod function;
pub(crate) mod liveness;
pub(crate) mod loops;
mod operands;
mod remembered;
pub(crate) mod source_lines;
pub(crate) mod token_kinds;
