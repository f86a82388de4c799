//! The vector registers that are live before each instruction of an executed graph.

use rgp_format::isa::{RegisterFile, RegisterSet};

use super::flow_graph::FlowGraph;
use super::function::{Functions, InstructionId};
use super::operands::RegisterUse;

/// For each node, `v` and `a` registers alike; `None` if the operands of any are unknown.
pub(crate) fn live_vgprs(
    graph: &FlowGraph,
    nodes: &[InstructionId],
    functions: Functions,
    wave_size: u8,
) -> Option<Vec<u32>> {
    let use_of = |&id| functions.operands(id, wave_size).registers.as_deref();
    let uses: Vec<_> = nodes.iter().map(use_of).collect::<Option<_>>()?;
    Some(count_live(graph, &uses))
}

fn count_live(graph: &FlowGraph, uses: &[&RegisterUse]) -> Vec<u32> {
    let mut counts = vec![0; uses.len()];
    let mut live_at_start = vec![RegisterSet::default(); graph.blocks.len()];
    // Taken from the end, so that a block mostly comes after those that it leads to.
    let mut pending = graph.reverse_postorder();
    let mut is_pending = vec![true; graph.blocks.len()];
    while let Some(index) = pending.pop() {
        is_pending[index] = false;
        let block = &graph.blocks[index];
        let mut live = RegisterSet::default();
        for &next in &block.successors {
            live |= live_at_start[next];
        }
        for node in block.nodes.clone().rev() {
            live = uses[node].reads | (live - uses[node].writes);
            counts[node] = live.count(RegisterFile::Vector) + live.count(RegisterFile::Accumulator);
        }
        if live == live_at_start[index] {
            continue;
        }
        live_at_start[index] = live;
        for &(previous, _) in &block.predecessors {
            if !is_pending[previous] {
                is_pending[previous] = true;
                pending.push(previous);
            }
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    use rgp_format::Gfx;
    use rgp_format::isa::Isa;

    use super::*;

    /// The counts for moves `(to, from)` between vector registers, run in the order of `walk`.
    fn live_before_moves(moves: &[(u32, u32)], walk: &[u32]) -> Vec<u32> {
        let use_of = |&(to, from): &(u32, u32)| {
            let code = (0x7E00_0300 | to << 17 | from).to_le_bytes();
            let instruction = Isa::new(Gfx::Gfx11, None).disassemble(&code, 0, 32).unwrap();
            RegisterUse { reads: instruction.reads, writes: instruction.writes }
        };
        let uses: Vec<_> = moves.iter().map(use_of).collect();
        count_live(&FlowGraph::of_walks(&[walk]).0, &uses.iter().collect::<Vec<_>>())
    }

    #[test]
    fn a_register_lives_from_its_write_to_its_last_read_and_around_a_loop() {
        let moves = [(1, 0), (2, 0), (3, 1), (4, 2), (5, 4)];
        assert_eq!(live_before_moves(&moves, &[0, 1, 2, 3, 4]), [1, 2, 2, 1, 1]);
        // The next iteration reads v1 and v2 again.
        assert_eq!(live_before_moves(&moves, &[0, 1, 2, 3, 2, 3, 4]), [1, 2, 2, 2, 1]);
    }
}
