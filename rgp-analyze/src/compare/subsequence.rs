//! The longest common subsequence of two lists, in time and memory that grow linearly.

use std::collections::HashMap;

/// An index and its key.
pub(super) type KeyedIndex = (usize, u64);

/// The indices of a longest common subsequence.
pub(super) fn common_subsequence(old: &[KeyedIndex], new: &[KeyedIndex]) -> Vec<(usize, usize)> {
    let is_alike = |(a, b): &(&KeyedIndex, &KeyedIndex)| a.1 == b.1;
    let head = old.iter().zip(new).take_while(is_alike).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_alike).count();
    let old_end = old.len() - tail;
    let new_end = new.len() - tail;
    let indices = |(a, b): (&KeyedIndex, &KeyedIndex)| (a.0, b.0);
    let mut pairs: Vec<_> = old.iter().zip(new).take(head).map(indices).collect();
    pairs.extend(hunt_szymanski(&old[head..old_end], &new[head..new_end]));
    pairs.extend(old[old_end..].iter().zip(&new[new_end..]).map(indices));
    pairs
}

/// Hunt and Szymanski's method. To bound the time, an item is tried only against the 400 of its key that are nearest
/// to its own rank among them, which is exact unless a key is that common and its items shift by 200.
fn hunt_szymanski(old: &[KeyedIndex], new: &[KeyedIndex]) -> Vec<(usize, usize)> {
    const REACH: usize = 200;
    let mut old_indices: HashMap<u64, Vec<usize>> = HashMap::new();
    for &(index, key) in old {
        old_indices.entry(key).or_default().push(index);
    }
    // For each key, its items in `new`: those passed, and all.
    let mut counts: HashMap<u64, (usize, usize)> = HashMap::new();
    for &(_, key) in new {
        counts.entry(key).or_default().1 += 1;
    }

    let mut best = BestSubsequences::default();
    for &(new_index, key) in new {
        let Some(candidates) = old_indices.get(&key) else { continue };
        let Some((passed, all)) = counts.get_mut(&key) else { continue };
        let rank = *passed * candidates.len() / *all;
        *passed += 1;
        best.extend(&candidates[rank.saturating_sub(REACH)..candidates.len().min(rank + REACH)], new_index);
    }
    best.longest()
}

/// The last pair of a common subsequence.
#[derive(Clone, Copy)]
struct SubsequenceLink {
    old: usize,
    new: usize,
    /// Always an earlier link.
    previous: Option<u32>,
}

/// For each length, the common subsequence that ends the earliest among the old items.
#[derive(Default)]
struct BestSubsequences {
    /// The old index that ends the one of n + 1 pairs. These rise.
    ends: Vec<usize>,
    /// Its last link.
    last_links: Vec<u32>,
    links: Vec<SubsequenceLink>,
    /// The links that were in use when the others were last dropped.
    links_in_use: usize,
}

impl BestSubsequences {
    /// So few links are not worth a search for the unused ones.
    const MIN_LINKS: usize = if cfg!(test) { 8 } else { 1 << 16 };

    /// Takes in a new item, which is like the old items at these rising indices.
    fn extend(&mut self, candidates: &[usize], new: usize) {
        let mut length = self.ends.len();
        for (place, &old) in candidates.iter().enumerate().rev() {
            length = count_below(&self.ends[..length], old);
            let end_before = length.checked_sub(1).map(|shorter| self.ends[shorter]);
            let is_next_better = place > 0 && Some(candidates[place - 1]) > end_before;
            if is_next_better || self.ends.get(length) == Some(&old) {
                continue;
            }
            let link = self.links.len() as u32;
            let previous = length.checked_sub(1).map(|shorter| self.last_links[shorter]);
            self.links.push(SubsequenceLink { old, new, previous });
            if length == self.ends.len() {
                self.ends.push(old);
                self.last_links.push(link);
            } else {
                self.ends[length] = old;
                self.last_links[length] = link;
            }
        }
        if self.links.len() >= Self::MIN_LINKS.max(2 * self.links_in_use) {
            self.drop_unused_links();
        }
    }

    /// Where the lists are in another order, an item makes hundreds of links, and nearly all are soon replaced.
    fn drop_unused_links(&mut self) {
        let mut is_used = vec![false; self.links.len()];
        for &link in &self.last_links {
            is_used[link as usize] = true;
        }
        for link in (0..self.links.len()).rev() {
            if is_used[link]
                && let Some(previous) = self.links[link].previous
            {
                is_used[previous as usize] = true;
            }
        }
        let mut new_places = vec![0; self.links.len()];
        let mut kept = 0;
        for place in (0..self.links.len()).filter(|&place| is_used[place]) {
            let link = self.links[place];
            self.links[kept] =
                SubsequenceLink { previous: link.previous.map(|previous| new_places[previous as usize]), ..link };
            new_places[place] = kept as u32;
            kept += 1;
        }
        self.links.truncate(kept);
        self.links_in_use = kept;
        for link in &mut self.last_links {
            *link = new_places[*link as usize];
        }
    }

    fn longest(&self) -> Vec<(usize, usize)> {
        let backwards =
            std::iter::successors(self.last_links.last().copied(), |&link| self.links[link as usize].previous);
        let mut pairs: Vec<_> =
            backwards.map(|link| self.links[link as usize]).map(|link| (link.old, link.new)).collect();
        pairs.reverse();
        pairs
    }
}

/// How many of the rising `values` are below `limit`. It searches back from their end, near which the answer mostly is.
fn count_below(values: &[usize], limit: usize) -> usize {
    let mut step = 1;
    while step < values.len() && values[values.len() - step] >= limit {
        step *= 2;
    }
    let start = values.len().saturating_sub(step);
    start + values[start..].partition_point(|&value| value < limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain_length(old: &[KeyedIndex], new: &[KeyedIndex]) -> usize {
        let mut lengths = vec![vec![0; new.len() + 1]; old.len() + 1];
        for (i, j) in (0..old.len()).flat_map(|i| (0..new.len()).map(move |j| (i, j))) {
            let paired = if old[i].1 == new[j].1 { lengths[i][j] + 1 } else { 0 };
            lengths[i + 1][j + 1] = paired.max(lengths[i][j + 1]).max(lengths[i + 1][j]);
        }
        lengths[old.len()][new.len()]
    }

    #[test]
    fn the_subsequence_is_as_long_as_the_plain_method_finds() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let keys = random.u64(1..8);
            let mut items = || (0..random.usize(..30)).map(|index| (index, random.u64(..keys))).collect::<Vec<_>>();
            let old = items();
            let new = items();
            let pairs = common_subsequence(&old, &new);
            assert_eq!(pairs.len(), plain_length(&old, &new));
            assert!(pairs.iter().all(|&(from, to)| old[from].1 == new[to].1));
            assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
        }
    }
}
