//! Which events of two runs are the same work.
//!
//! Events are paired in passes, from the strictest likeness to the loosest. Each pass takes the longest common
//! subsequence of what is left between the pairs so far, so a loose likeness only counts in the same place.

use std::collections::{HashMap, HashSet, VecDeque};

use super::labels::form;
use super::work::{PipelineId, Step, digest};

struct Pass {
    /// Events with the same key are alike. Those without one sit the pass out.
    key: fn(&Step) -> Option<u64>,
    /// The likeness is strong enough to follow work that moved, as that of two queues does from run to run.
    follows_moves: bool,
}

const PASSES: [Pass; 8] = [
    Pass { key: |step| Some(digest((step.region, &step.call, &step.name, step.code, step.size))), follows_moves: true },
    // Another size.
    Pass { key: |step| Some(digest((step.region, &step.call, &step.name, step.code))), follows_moves: true },
    // A stage that has waves in one run only.
    Pass { key: |step| Some(digest((step.region, &step.call, step.pipeline_id()?))), follows_moves: true },
    // Another label.
    Pass { key: |step| Some(digest((step.kind, &step.call, step.code, step.size))), follows_moves: false },
    // Other code.
    Pass { key: |step| Some(digest((step.region, &step.call, &step.name, step.size))), follows_moves: false },
    Pass { key: |step| has_name(step).then(|| digest((step.region, &step.call, &step.name))), follows_moves: true },
    // Another label and size.
    Pass { key: |step| Some(digest((step.kind, &step.call, step.code))), follows_moves: false },
    // Other code and size. Generated kernels have their shapes in their names.
    Pass { key: |step| Some(digest((step.region, step.kind, step.name.as_deref().map(form)))), follows_moves: false },
];

fn has_name(step: &Step) -> bool {
    !step.is_barrier() && (step.region.is_some() || step.name.is_some())
}

/// For each new step, the old one that it is.
pub(super) fn align(old: &[&Step], new: &[&Step]) -> Vec<Option<usize>> {
    let (mut partners, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    // The pairs that are in order on both sides, closed by the two ends.
    let mut chain = vec![(old.len(), new.len())];
    for pass in &PASSES {
        let old_key = |index: usize, is_taken: &[bool]| (!is_taken[index]).then(|| (pass.key)(old[index]))?;
        let new_key =
            |index: usize, partners: &[Option<usize>]| partners[index].is_none().then(|| (pass.key)(new[index]))?;
        let mut start = (0, 0);
        for end in std::mem::take(&mut chain) {
            if start.0 < end.0 && start.1 < end.1 {
                let olds = (start.0..end.0).filter_map(|index| Some((index, old_key(index, &is_taken)?)));
                let news = (start.1..end.1).filter_map(|index| Some((index, new_key(index, &partners)?)));
                for (from, to) in common(&olds.collect::<Vec<_>>(), &news.collect::<Vec<_>>()) {
                    (partners[to], is_taken[from]) = (Some(from), true);
                    chain.push((from, to));
                }
            }
            chain.push(end);
            start = (end.0 + 1, end.1 + 1);
        }
        if pass.follows_moves {
            let mut left: HashMap<u64, VecDeque<usize>> = HashMap::new();
            for (index, key) in (0..old.len()).filter_map(|index| Some((index, old_key(index, &is_taken)?))) {
                left.entry(key).or_default().push_back(index);
            }
            for to in 0..new.len() {
                if let Some(from) = new_key(to, &partners).and_then(|key| left.get_mut(&key)?.pop_front()) {
                    (partners[to], is_taken[from]) = (Some(from), true);
                }
            }
        }
    }
    partners
}

/// An index and its key.
type Item = (usize, u64);

/// The indices of a longest common subsequence.
pub(super) fn common(old: &[Item], new: &[Item]) -> Vec<(usize, usize)> {
    let is_alike = |(a, b): &(&Item, &Item)| a.1 == b.1;
    let head = old.iter().zip(new).take_while(is_alike).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_alike).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    let indices = |(a, b): (&Item, &Item)| (a.0, b.0);
    let mut pairs: Vec<_> = old.iter().zip(new).take(head).map(indices).collect();
    pairs.extend(rising(&old[head..old_end], &new[head..new_end]));
    pairs.extend(old[old_end..].iter().zip(&new[new_end..]).map(indices));
    pairs
}

/// Hunt and Szymanski's method. To bound the time, an item is tried only against the 400 of its key that are nearest
/// to its own rank among them, which is exact unless a key is that common and its items shift by 200.
fn rising(old: &[Item], new: &[Item]) -> Vec<(usize, usize)> {
    const REACH: usize = 200;
    let mut places: HashMap<u64, Vec<usize>> = HashMap::new();
    old.iter().for_each(|&(index, key)| places.entry(key).or_default().push(index));
    // For each key, its items in `new`: those passed, and all.
    let mut counts: HashMap<u64, (usize, usize)> = HashMap::new();
    new.iter().for_each(|&(_, key)| counts.entry(key).or_default().1 += 1);

    // `ends[n]` is the least old index that ends a subsequence of n + 1 pairs, and the last of its links.
    let mut ends: Vec<(usize, usize)> = Vec::new();
    let mut links: Vec<((usize, usize), Option<usize>)> = Vec::new();
    for &(to, key) in new {
        let (Some(places), Some((passed, all))) = (places.get(&key), counts.get_mut(&key)) else { continue };
        let rank = *passed * places.len() / *all;
        *passed += 1;
        for &from in places[rank.saturating_sub(REACH)..places.len().min(rank + REACH)].iter().rev() {
            let length = ends.partition_point(|end| end.0 < from);
            if ends.get(length).is_some_and(|end| end.0 == from) {
                continue;
            }
            links.push(((from, to), length.checked_sub(1).map(|shorter| ends[shorter].1)));
            match ends.get_mut(length) {
                Some(end) => *end = (from, links.len() - 1),
                None => ends.push((from, links.len() - 1)),
            }
        }
    }
    let backwards = std::iter::successors(ends.last().map(|end| end.1), |&link| links[link].1);
    let mut pairs: Vec<_> = backwards.map(|link| links[link].0).collect();
    pairs.reverse();
    pairs
}

/// For each pipeline that only the new steps have, the one that only the old have whose events it took over.
pub(super) fn successors(old: &[&Step], new: &[&Step], partners: &[Option<usize>]) -> HashMap<PipelineId, PipelineId> {
    let ids = |steps: &[&Step]| steps.iter().filter_map(|step| step.pipeline_id()).collect::<HashSet<_>>();
    let (mut spoken_for, known) = (ids(new), ids(old));
    let mut votes: HashMap<(PipelineId, PipelineId), usize> = HashMap::new();
    for (step, partner) in new.iter().zip(partners) {
        if let Some(pair) = step.pipeline_id().zip(partner.and_then(|partner| old[partner].pipeline_id())) {
            *votes.entry(pair).or_default() += 1;
        }
    }
    let mut votes: Vec<_> = votes.into_iter().map(|(pair, count)| (std::cmp::Reverse(count), pair)).collect();
    votes.sort();
    let mut successors = HashMap::new();
    for (_, (new, old)) in votes {
        if !known.contains(&new) && !successors.contains_key(&new) && spoken_for.insert(old.clone()) {
            successors.insert(new, old);
        }
    }
    successors
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain_length(old: &[Item], new: &[Item]) -> usize {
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
            let (old, new) = (items(), items());
            let pairs = common(&old, &new);
            assert_eq!(pairs.len(), plain_length(&old, &new));
            assert!(pairs.iter().all(|&(from, to)| old[from].1 == new[to].1));
            assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
        }
    }

    fn partners(old: &[u64], new: &[u64]) -> Vec<Option<usize>> {
        let steps = |codes: &[u64]| codes.iter().map(|&code| Step { code, ..Step::default() }).collect::<Vec<_>>();
        let (old, new) = (steps(old), steps(new));
        align(&old.iter().collect::<Vec<_>>(), &new.iter().collect::<Vec<_>>())
    }

    #[test]
    fn changed_code_is_paired_in_place_and_moved_work_anywhere() {
        assert_eq!(partners(&[1, 2, 3, 4], &[9, 1, 8, 3, 4]), [None, Some(0), Some(1), Some(2), Some(3)]);
        assert_eq!(partners(&[1, 2, 3], &[2, 3, 1]), [Some(1), Some(2), Some(0)]);
        assert_eq!(partners(&[1, 2, 3], &[2, 3, 9]), [Some(1), Some(2), None]);
    }

    #[test]
    fn ten_thousand_events_of_a_few_kinds_keep_their_partners() {
        let old: Vec<_> = (0..10_000).map(|index| index % 20).collect();
        let new: Vec<_> = old.chunks(1000).flat_map(|chunk| [&[99], chunk].concat()).chain([99]).collect();
        assert!(partners(&old, &new).into_iter().flatten().eq(0..10_000));
    }
}
