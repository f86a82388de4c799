//! Slices on one Perfetto track must nest, but work on a GPU overlaps freely. So slices are dealt onto lanes: tracks of
//! one name, which Perfetto shows as one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug)]
pub(super) struct SliceExtent {
    pub(super) start: i64,
    pub(super) end: i64,
    /// The slice that it should nest in, by index, which is less than its own.
    pub(super) parent: Option<usize>,
}

/// A slice's begin or end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SliceEdge {
    pub(super) lane: usize,
    pub(super) slice: usize,
    pub(super) begins: bool,
}

/// The edges of all slices; those of each lane are in order. A slice nests in its parent if it lies within it and
/// overlaps no sibling there, and in nothing else. Lanes first appear in order of their numbers.
pub(super) fn edges(slices: &[SliceExtent]) -> Vec<SliceEdge> {
    let mut order: Vec<_> = (0..slices.len()).collect();
    order.sort_by_key(|&slice| slices[slice].start);
    let mut lanes = LaneDealer { slices, placements: vec![None; slices.len()], ..LaneDealer::default() };
    for slice in order {
        lanes.place(slice);
    }
    for lane in 0..lanes.open.len() {
        lanes.close(lane, 0);
    }
    lanes.edges
}

#[derive(Clone, Copy)]
struct SlicePlacement {
    lane: usize,
    /// When its last child ends.
    free_from: i64,
}

#[derive(Default)]
struct LaneDealer<'a> {
    slices: &'a [SliceExtent],
    /// By slice.
    placements: Vec<Option<SlicePlacement>>,
    /// For each lane, its open slices from the outermost.
    open: Vec<Vec<usize>>,
    /// The lanes in use, by the end of their outermost slice.
    taken: BinaryHeap<Reverse<(i64, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
    edges: Vec<SliceEdge>,
}

impl LaneDealer<'_> {
    /// Slices must come in order of their starts.
    fn place(&mut self, slice: usize) {
        let extent = self.slices[slice];
        let (lane, depth) = match self.nest_in_parent(extent) {
            Some(place) => place,
            None => (self.take_lane(extent), 0),
        };
        self.close(lane, depth);
        self.open[lane].push(slice);
        self.placements[slice] = Some(SlicePlacement { lane, free_from: extent.start });
        self.edges.push(SliceEdge { lane, slice, begins: true });
    }

    /// The lane and depth of a slice within its parent, if there is room.
    fn nest_in_parent(&mut self, extent: SliceExtent) -> Option<(usize, usize)> {
        let parent = extent.parent?;
        let placement = self.placements[parent].as_mut()?;
        if extent.start < placement.free_from || extent.end > self.slices[parent].end {
            return None;
        }
        let parent_depth = self.open[placement.lane].iter().rposition(|&open| open == parent)?;
        placement.free_from = extent.end;
        Some((placement.lane, parent_depth + 1))
    }

    /// The lowest lane that is free, or else a new one.
    fn take_lane(&mut self, extent: SliceExtent) -> usize {
        while let Some(&Reverse((end, lane))) = self.taken.peek() {
            if end > extent.start {
                break;
            }
            self.taken.pop();
            self.free.push(Reverse(lane));
        }
        let lane = self.free.pop().map_or(self.open.len(), |Reverse(lane)| lane);
        if lane == self.open.len() {
            self.open.push(Vec::new());
        }
        self.taken.push(Reverse((extent.end, lane)));
        lane
    }

    /// Ends a lane's open slices from this depth on.
    fn close(&mut self, lane: usize, depth: usize) {
        let closed = self.open[lane].drain(depth..).rev();
        self.edges.extend(closed.map(|slice| SliceEdge { lane, slice, begins: false }));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn children_nest_until_they_overlap() {
        let slices = [(0, 10, None), (0, 5, Some(0)), (4, 8, Some(0)), (5, 10, Some(0)), (10, 12, None)];
        let edges = edges(&slices.map(|(start, end, parent)| SliceExtent { start, end, parent }));
        let lanes: Vec<_> = edges.iter().filter(|edge| edge.begins).map(|edge| edge.lane).collect();
        assert_eq!(lanes, [0, 0, 1, 0, 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_lane_is_well_nested(raw in prop::collection::vec((0..20i64, 0..12i64, 0..30usize), 0..30)) {
            let extent = |(index, &(start, length, parent)): (usize, &(i64, i64, usize))| {
                SliceExtent { start, end: start + length, parent: (parent < index).then_some(parent) }
            };
            let slices: Vec<_> = raw.iter().enumerate().map(extent).collect();
            let edges = edges(&slices);
            prop_assert_eq!(edges.len(), 2 * slices.len());
            let mut lanes = vec![(0, Vec::new()); slices.len()];
            for SliceEdge { lane, slice, begins } in edges {
                let ((now, open), SliceExtent { start, end, parent }) = (&mut lanes[lane], slices[slice]);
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
