//! The vector registers that are live before each instruction of an executed graph.

use super::flow_graph::FlowGraph;
use super::function::{Functions, InstructionId};

/// For each node; `None` while operands are not decoded.
pub(crate) fn live_vgprs(_: &FlowGraph, _: &[InstructionId], _: Functions, _wave_size: u8) -> Option<Vec<u32>> {
    None
}
