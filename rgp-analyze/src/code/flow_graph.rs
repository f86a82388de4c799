//! The executed graph: the instructions that waves ran, with an edge wherever one followed another.

use std::ops::Range;

use super::function::InstructionId;

/// An instruction that was executed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FlowNode {
    pub(crate) id: InstructionId,
    pub(crate) hits: u64,
    /// It ends the wave.
    pub(crate) is_end: bool,
}

/// The times that waves went from one instruction to another by a branch or a jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Jump {
    pub(crate) from: InstructionId,
    pub(crate) to: InstructionId,
    pub(crate) count: u64,
}

/// Nodes that were only ever run from the first to the last.
#[derive(Clone, Debug, Default)]
pub(crate) struct BasicBlock {
    pub(crate) nodes: Range<usize>,
    /// The blocks that waves came from, each with the times that they did.
    pub(crate) predecessors: Vec<(usize, u64)>,
    pub(crate) successors: Vec<usize>,
}

/// The graph, in basic blocks.
pub(crate) struct FlowGraph {
    /// In order of their nodes.
    pub(crate) blocks: Vec<BasicBlock>,
    /// The blocks in which waves began.
    pub(crate) entries: Vec<usize>,
}

impl FlowGraph {
    /// `nodes` are in order of their ids. A node that was run more often than it jumped went on to the next.
    pub(crate) fn new(nodes: &[FlowNode], jumps: &[Jump], entries: &[InstructionId]) -> Self {
        let node_of = |id| nodes.binary_search_by_key(&id, |node| node.id).ok();
        let jumps: Vec<_> =
            jumps.iter().filter_map(|jump| Some((node_of(jump.from)?, node_of(jump.to)?, jump.count))).collect();
        let entries: Vec<_> = entries.iter().filter_map(|&id| node_of(id)).collect();

        let mut falls_through: Vec<u64> = nodes.iter().map(|node| if node.is_end { 0 } else { node.hits }).collect();
        let mut begins_block = vec![false; nodes.len() + 1];
        for &(from, to, count) in &jumps {
            falls_through[from] = falls_through[from].saturating_sub(count);
            begins_block[from + 1] = true;
            begins_block[to] = true;
        }
        for &entry in &entries {
            begins_block[entry] = true;
        }

        let mut blocks: Vec<BasicBlock> = Vec::new();
        for index in 0..nodes.len() {
            match blocks.last_mut() {
                Some(block) if !begins_block[index] && falls_through[index - 1] > 0 => block.nodes.end += 1,
                _ => blocks.push(BasicBlock { nodes: index..index + 1, ..BasicBlock::default() }),
            }
        }
        let mut graph = Self { blocks, entries: Vec::new() };
        graph.entries = entries.into_iter().map(|node| graph.block_of(node)).collect();
        for (from, to, count) in jumps {
            graph.connect(graph.block_of(from), graph.block_of(to), count);
        }
        for block in 1..graph.blocks.len() {
            let count = falls_through[graph.blocks[block].nodes.start - 1];
            if count > 0 {
                graph.connect(block - 1, block, count);
            }
        }
        graph
    }

    fn block_of(&self, node: usize) -> usize {
        self.blocks.partition_point(|block| block.nodes.end <= node)
    }

    fn connect(&mut self, from: usize, to: usize, count: u64) {
        self.blocks[from].successors.push(to);
        self.blocks[to].predecessors.push((from, count));
    }

    /// The blocks in reverse postorder: each comes before all that it leads to, except along a cycle.
    pub(crate) fn reverse_postorder(&self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut is_seen = vec![false; self.blocks.len()];
        let mut stack = Vec::new();
        for &entry in &self.entries {
            if !is_seen[entry] {
                is_seen[entry] = true;
                stack.push((entry, self.blocks[entry].successors.iter()));
            }
            while let Some((block, successors)) = stack.last_mut() {
                if let Some(&next) = successors.find(|&&next| !is_seen[next]) {
                    is_seen[next] = true;
                    stack.push((next, self.blocks[next].successors.iter()));
                } else {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

#[cfg(test)]
impl FlowGraph {
    /// The graph of waves that each ran these rows of one function, and the rows that are its nodes.
    pub(crate) fn of_walks(walks: &[&[u32]]) -> (Self, Vec<FlowNode>) {
        use std::collections::BTreeMap;

        let id = |row| InstructionId { function: 0, row };
        let mut nodes = BTreeMap::new();
        let mut jumps = Vec::new();
        for walk in walks {
            for (index, &row) in walk.iter().enumerate() {
                let next = walk.get(index + 1);
                nodes.entry(row).or_insert(FlowNode { id: id(row), hits: 0, is_end: next.is_none() }).hits += 1;
                jumps.extend(next.filter(|&&next| next != row + 1).map(|&next| Jump {
                    from: id(row),
                    to: id(next),
                    count: 1,
                }));
            }
        }
        let nodes: Vec<_> = nodes.into_values().collect();
        let entries: Vec<_> = walks.iter().map(|walk| id(walk[0])).collect();
        (Self::new(&nodes, &jumps, &entries), nodes)
    }
}
