//! From a program address and a time to the function that lay there.

use std::ops::Range;

use super::loads::Load;

/// How many earlier loads at the same addresses are tried when the later ones were unloaded.
const MAX_EARLIER_LOADS: usize = 16;

/// A function in memory.
#[derive(Clone, Debug)]
pub(super) struct Placement {
    pub function: usize,
    pub addresses: Range<u64>,
    pub load: Load,
}

/// A segment tree, since addresses are reused and one pipeline's shaders can lie between another's.
///
/// The leaves are the stretches between neighbouring `bounds`. A placement is listed in the fewest nodes that cover
/// it, so those that contain an address are on the way from its leaf to the root.
#[derive(Clone, Debug, Default)]
pub(super) struct AddressMap {
    placements: Vec<Placement>,
    bounds: Vec<u64>,
    /// Nodes and their placements, sorted.
    lists: Vec<(u32, u32)>,
    /// The values of address bits 40 to 47 that occur.
    high_parts: Vec<u64>,
}

impl AddressMap {
    /// `placements` are in order of their load's time.
    pub(super) fn new(placements: Vec<Placement>) -> Self {
        let mut bounds: Vec<u64> = placements.iter().flat_map(|p| [p.addresses.start, p.addresses.end]).collect();
        bounds.sort_unstable();
        bounds.dedup();
        let leaf = |address| (bounds.len() + bounds.partition_point(|&bound| bound < address)) as u32;
        let mut lists = Vec::with_capacity(placements.len());
        for (index, placement) in (0..).zip(&placements) {
            let mut left = leaf(placement.addresses.start);
            let mut right = leaf(placement.addresses.end);
            while left < right {
                if left % 2 == 1 {
                    lists.push((left, index));
                }
                if right % 2 == 1 {
                    lists.push((right - 1, index));
                }
                left = left.div_ceil(2);
                right /= 2;
            }
        }
        lists.sort_unstable();
        let mut high_parts: Vec<u64> = bounds.iter().map(|bound| bound & 0xFF << 40).collect();
        high_parts.dedup();
        Self { placements, bounds, lists, high_parts }
    }

    /// Its placements, with `numbers[function]` in place of each function.
    pub(super) fn renumbered(&self, numbers: &[usize]) -> Vec<Placement> {
        self.placements.iter().map(|one| Placement { function: numbers[one.function], ..one.clone() }).collect()
    }

    pub(super) fn high_parts(&self) -> &[u64] {
        &self.high_parts
    }

    pub(super) fn find(&self, address: u64, cpu_time: Option<u64>) -> Option<&Placement> {
        let load = |&(_, index): &(u32, u32)| self.placements[index as usize].load;
        let lists = self.lists_at(address)?;
        let found = match cpu_time {
            None => lists.filter_map(|list| list.last()).max_by_key(|entry| entry.1),
            Some(time) => {
                let not_unloaded = |entry: &&(u32, u32)| load(entry).unloaded_at.is_none_or(|unloaded| unloaded > time);
                let resident = lists.clone().filter_map(|list| {
                    let before = &list[..list.partition_point(|entry| load(entry).loaded_at <= time)];
                    before.iter().rev().take(MAX_EARLIER_LOADS).find(not_unloaded)
                });
                // The time may be only that of the trace's start, so an address's only load counts even if later.
                resident.max_by_key(|entry| entry.1).or_else(|| {
                    let mut all = lists.flatten();
                    let first = all.next()?;
                    (all.next().is_none() && not_unloaded(&first)).then_some(first)
                })
            }
        };
        found.map(|&(_, index)| &self.placements[index as usize])
    }

    fn lists_at(&self, address: u64) -> Option<impl Iterator<Item = &[(u32, u32)]> + Clone> {
        let leaf = self.bounds.len() + self.bounds.partition_point(|&bound| bound <= address).checked_sub(1)?;
        let nodes = std::iter::successors(Some(leaf as u32), |&node| (node > 1).then_some(node / 2));
        Some(nodes.map(|node| {
            let rest = &self.lists[self.lists.partition_point(|entry| entry.0 < node)..];
            &rest[..rest.partition_point(|entry| entry.0 == node)]
        }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn find_by_scanning(placements: &[Placement], address: u64, time: Option<u64>) -> Option<usize> {
        let matching: Vec<_> = placements.iter().filter(|p| p.addresses.contains(&address)).collect();
        let gone = |p: &Placement, time| p.load.unloaded_at.is_some_and(|unloaded| unloaded <= time);
        let found = match (time, &matching[..]) {
            (None, _) => matching.last(),
            (Some(time), [only]) => (!gone(only, time)).then_some(only),
            (Some(time), _) => matching.iter().rfind(|p| p.load.loaded_at <= time && !gone(p, time)),
        };
        found.map(|p| p.function)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn the_tree_agrees_with_a_scan(stays in prop::collection::vec((0..40_u64, 0..12_u64, 0..30_u64), 0..14)) {
            let place = |(function, &(start, size, stay)): (usize, &(u64, u64, u64))| {
                let loaded_at = function as u64 / 2 * 3;
                let load = Load { object: 0, address: 0, loaded_at, unloaded_at: (stay < 15).then_some(loaded_at + stay) };
                Placement { function, addresses: start..start + size, load }
            };
            let placements: Vec<_> = stays.iter().enumerate().map(place).collect();
            let map = AddressMap::new(placements.clone());
            for address in 0..54 {
                for time in [None, Some(0), Some(4), Some(9), Some(17), Some(50)] {
                    let found = map.find(address, time).map(|p| p.function);
                    prop_assert_eq!(found, find_by_scanning(&placements, address, time));
                }
            }
        }
    }
}
