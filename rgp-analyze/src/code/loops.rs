//! The natural loops of an executed graph.
//!
//! An edge is a back edge if every path to its source passes through its target, the header. The loop is the header and
//! all that reaches the source without passing through it. So a backward branch need not make a loop.

use super::flow_graph::FlowGraph;

/// A loop that some wave repeated.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NaturalLoop {
    /// The node through which it is entered.
    pub(crate) header: usize,
    /// The innermost loop around it.
    pub(crate) parent: Option<usize>,
    /// The loops around it.
    pub(crate) depth: u32,
    /// The times that its back edges were taken.
    pub(crate) repeats: u64,
}

/// The loops of a graph. Two of them are apart, or one lies within the other.
pub(crate) struct LoopNest {
    /// Each comes before those around it.
    pub(crate) loops: Vec<NaturalLoop>,
    /// For each node.
    pub(crate) innermost: Vec<Option<usize>>,
}

impl LoopNest {
    pub(crate) fn of(graph: &FlowGraph) -> Self {
        let order = graph.reverse_postorder();
        let dominators = Dominators::of(graph, &order);
        let mut loops: Vec<NaturalLoop> = Vec::new();
        let mut innermost = vec![None; graph.blocks.len()];
        // A loop that has been found is merged into its header, so that the loops around it pass over it in one step.
        let mut merged_into: Vec<usize> = (0..graph.blocks.len()).collect();
        for &header in order.iter().rev() {
            let predecessors = graph.blocks[header].predecessors.iter();
            let back_edges: Vec<_> = predecessors.filter(|&&(from, _)| dominators.dominates(header, from)).collect();
            if back_edges.is_empty() {
                continue;
            }
            let number = loops.len();
            let repeats = back_edges.iter().map(|&&(_, count)| count).sum();
            loops.push(NaturalLoop { header: graph.blocks[header].nodes.start, parent: None, depth: 0, repeats });
            innermost[header] = Some(number);
            let mut to_visit: Vec<_> = back_edges.iter().map(|&&(from, _)| from).collect();
            while let Some(block) = to_visit.pop() {
                let block = outermost_header(&mut merged_into, block);
                if block == header {
                    continue;
                }
                merged_into[block] = header;
                match innermost[block] {
                    Some(inner) => loops[inner].parent = Some(number),
                    None => innermost[block] = Some(number),
                }
                to_visit.extend(graph.blocks[block].predecessors.iter().map(|&(from, _)| from));
            }
        }
        for number in (0..loops.len()).rev() {
            loops[number].depth = loops[number].parent.map_or(0, |parent| loops[parent].depth + 1);
        }
        let by_node =
            graph.blocks.iter().zip(innermost).flat_map(|(block, number)| block.nodes.clone().map(move |_| number));
        Self { loops, innermost: by_node.collect() }
    }

    /// For each loop, the sum of `value` over its nodes, those of inner loops included.
    pub(crate) fn sums(&self, value: impl Fn(usize) -> u64) -> Vec<u64> {
        let mut sums = vec![0_u64; self.loops.len()];
        for (node, &number) in self.innermost.iter().enumerate() {
            if let Some(number) = number {
                sums[number] = sums[number].saturating_add(value(node));
            }
        }
        for (number, inner) in self.loops.iter().enumerate() {
            if let Some(parent) = inner.parent {
                sums[parent] = sums[parent].saturating_add(sums[number]);
            }
        }
        sums
    }
}

/// Follows `merged_into` to its end, and halves the way for the next time.
fn outermost_header(merged_into: &mut [usize], mut block: usize) -> usize {
    while merged_into[block] != block {
        merged_into[block] = merged_into[merged_into[block]];
        block = merged_into[block];
    }
    block
}

/// The dominator tree, numbered so that each block's descendants follow it.
struct Dominators {
    /// For each block, its place in reverse postorder. Place 0 is a root above all entries.
    places: Vec<usize>,
    /// By place.
    numbers: Vec<usize>,
    /// By place, the size of its subtree.
    sizes: Vec<usize>,
}

impl Dominators {
    fn of(graph: &FlowGraph, order: &[usize]) -> Self {
        let mut places = vec![0; graph.blocks.len()];
        for (index, &block) in order.iter().enumerate() {
            places[block] = index + 1;
        }
        let parents = immediate_dominators(graph, order, &places);
        let mut sizes = vec![1; parents.len()];
        for place in (1..parents.len()).rev() {
            sizes[parents[place]] += sizes[place];
        }
        let mut numbers = vec![0; parents.len()];
        let mut next_free = vec![1; parents.len()];
        for place in 1..parents.len() {
            numbers[place] = next_free[parents[place]];
            next_free[parents[place]] += sizes[place];
            next_free[place] = numbers[place] + 1;
        }
        Self { places, numbers, sizes }
    }

    fn dominates(&self, upper: usize, lower: usize) -> bool {
        let upper = self.places[upper];
        (self.numbers[upper]..self.numbers[upper] + self.sizes[upper]).contains(&self.numbers[self.places[lower]])
    }
}

/// By place, with the iterative method of Cooper, Harvey and Kennedy.
fn immediate_dominators(graph: &FlowGraph, order: &[usize], places: &[usize]) -> Vec<usize> {
    let mut parents: Vec<Option<usize>> = vec![None; order.len() + 1];
    parents[0] = Some(0);
    for &entry in &graph.entries {
        parents[places[entry]] = Some(0);
    }
    let common_ancestor = |parents: &[Option<usize>], mut first: usize, mut second: usize| {
        while first != second {
            let later = if first > second { &mut first } else { &mut second };
            *later = parents[*later].unwrap_or(0);
        }
        first
    };
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for &block in order {
            let predecessors = graph.blocks[block].predecessors.iter().map(|&(from, _)| places[from]);
            let known = predecessors.filter(|&place| parents[place].is_some()).chain(parents[places[block]]);
            let parent = known.reduce(|first, second| common_ancestor(&parents, first, second));
            has_changed |= parent != parents[places[block]];
            parents[places[block]] = parent;
        }
    }
    parents.into_iter().map(|parent| parent.unwrap_or(0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each loop, by header: its header's row, its depth, its nodes and its repeats.
    fn loops(walks: &[&[u32]]) -> Vec<(u32, u32, u64, u64)> {
        let (graph, nodes) = FlowGraph::of_walks(walks);
        let nest = LoopNest::of(&graph);
        let sized = nest.loops.iter().zip(nest.sums(|_| 1));
        let mut found: Vec<_> =
            sized.map(|(one, size)| (nodes[one.header].id.row, one.depth, size, one.repeats)).collect();
        found.sort_unstable();
        found
    }

    #[test]
    fn loops_nest() {
        assert_eq!(loops(&[&[0, 1, 2, 3, 2, 3, 4, 1, 2, 3, 2, 3, 2, 3, 4, 5]]), [(1, 0, 4, 1), (2, 1, 2, 3)]);
    }

    #[test]
    fn back_edges_to_one_header_make_one_loop() {
        assert_eq!(loops(&[&[0, 1, 2, 1, 2, 3, 1, 4]]), [(1, 0, 3, 2)]);
    }

    #[test]
    fn a_loop_that_is_entered_at_its_end_has_its_header_there() {
        assert_eq!(loops(&[&[0, 3, 1, 2, 3, 1, 2, 3, 4]]), [(3, 0, 3, 2)]);
    }

    #[test]
    fn a_backward_branch_is_no_loop_by_itself() {
        assert_eq!(loops(&[&[0, 5, 6, 1, 2], &[0, 1, 2]]), []);
    }

    #[test]
    fn a_cycle_with_two_ways_in_is_no_natural_loop() {
        assert_eq!(loops(&[&[0, 1, 2, 1, 2, 3], &[0, 2, 1, 2, 3]]), []);
    }

    #[test]
    fn a_wave_can_begin_in_its_loop() {
        assert_eq!(loops(&[&[0, 1, 0, 1, 2]]), [(0, 0, 2, 1)]);
    }
}
