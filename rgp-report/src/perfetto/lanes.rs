//! Slices on one Perfetto track must nest, but work on a GPU overlaps freely. So slices are dealt onto lanes: tracks of
//! one name, which Perfetto shows as one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The extent of a slice.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) start: i64,
    pub(super) end: i64,
    /// The slice that it should nest in, by index, which is less than its own.
    pub(super) parent: Option<usize>,
}

/// A slice's begin or end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    pub(super) lane: usize,
    pub(super) slice: usize,
    pub(super) begins: bool,
}

/// The edges of all slices; those of each lane are in order. A slice nests in its parent if it lies within it and
/// overlaps no sibling there, and in nothing else. Lanes first appear in order of their numbers.
pub(super) fn edges(slices: &[Extent]) -> Vec<Edge> {
    let mut order: Vec<_> = (0..slices.len()).collect();
    order.sort_by_key(|&slice| slices[slice].start);
    let mut edges = Vec::with_capacity(2 * slices.len());
    // For each lane its open slices, and for each slice that was placed its lane and the end of its last child.
    let (mut stacks, mut placed) = (Vec::<Vec<usize>>::new(), vec![None::<(usize, i64)>; slices.len()]);
    let (mut taken, mut free) = (BinaryHeap::<Reverse<(i64, usize)>>::new(), BinaryHeap::new());
    let close = |stack: &mut Vec<usize>, lane, keep, edges: &mut Vec<Edge>| {
        edges.extend(stack.drain(keep..).rev().map(|slice| Edge { lane, slice, begins: false }));
    };
    for slice in order {
        let Extent { start, end, parent } = slices[slice];
        let nest = parent.and_then(|parent| {
            let (lane, _) = placed[parent].filter(|&(_, busy)| busy <= start && end <= slices[parent].end)?;
            let depth = stacks[lane].iter().rposition(|&open| open == parent)? + 1;
            placed[parent] = Some((lane, end));
            Some((lane, depth))
        });
        let (lane, depth) = nest.unwrap_or_else(|| {
            while let Some(&Reverse((_, lane))) = taken.peek().filter(|next| next.0.0 <= start) {
                taken.pop();
                free.push(Reverse(lane));
            }
            let lane = free.pop().map_or(stacks.len(), |Reverse(lane)| lane);
            stacks.resize(stacks.len().max(lane + 1), Vec::new());
            taken.push(Reverse((end, lane)));
            (lane, 0)
        });
        close(&mut stacks[lane], lane, depth, &mut edges);
        stacks[lane].push(slice);
        placed[slice] = Some((lane, start));
        edges.push(Edge { lane, slice, begins: true });
    }
    stacks.iter_mut().enumerate().for_each(|(lane, stack)| close(stack, lane, 0, &mut edges));
    edges
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn children_nest_until_they_overlap() {
        let slices = [(0, 10, None), (0, 5, Some(0)), (4, 8, Some(0)), (5, 10, Some(0)), (10, 12, None)];
        let edges = edges(&slices.map(|(start, end, parent)| Extent { start, end, parent }));
        let lanes: Vec<_> = edges.iter().filter(|edge| edge.begins).map(|edge| edge.lane).collect();
        assert_eq!(lanes, [0, 0, 1, 0, 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_lane_is_well_nested(raw in prop::collection::vec((0..20i64, 0..12i64, 0..30usize), 0..30)) {
            let extent = |(index, &(start, length, parent)): (usize, &(i64, i64, usize))| {
                Extent { start, end: start + length, parent: (parent < index).then_some(parent) }
            };
            let slices: Vec<_> = raw.iter().enumerate().map(extent).collect();
            let edges = edges(&slices);
            prop_assert_eq!(edges.len(), 2 * slices.len());
            let mut lanes = vec![(0, Vec::new()); slices.len()];
            for Edge { lane, slice, begins } in edges {
                let ((now, open), Extent { start, end, parent }) = (&mut lanes[lane], slices[slice]);
                let time = if begins { start } else { end };
                prop_assert!(time >= std::mem::replace(now, time));
                if begins {
                    prop_assert!(open.is_empty() || open.last() == parent.as_ref());
                    open.push(slice);
                } else {
                    prop_assert_eq!(open.pop(), Some(slice));
                }
            }
        }
    }
}
