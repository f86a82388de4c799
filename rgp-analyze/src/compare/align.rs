//! Which events of two runs are the same work.
//!
//! Events are paired in passes, from the strictest likeness to the loosest. Each pass takes the longest common
//! subsequence of what is left between the pairs so far, so a loose likeness only counts in the same place.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use crate::compare::run_profile::{ComparedEvent, PipelineId, digest};
use crate::compare::subsequence::{KeyedIndex, common_subsequence};
use crate::timeline::label_names::fold_numbers;

struct AlignmentPass {
    /// Events with the same key are alike. Those without one sit the pass out.
    key: fn(&ComparedEvent) -> Option<u64>,
    /// The likeness is strong enough to follow work that moved, as that of two queues does from run to run.
    follows_moves: bool,
}

const PASSES: [AlignmentPass; 8] = [
    AlignmentPass {
        key: |event| Some(digest((event.region, &event.call, event.name(), event.code, event.size))),
        follows_moves: true,
    },
    // Another size.
    AlignmentPass {
        key: |event| Some(digest((event.region, &event.call, event.name(), event.code))),
        follows_moves: true,
    },
    // A stage that has waves in one run only.
    AlignmentPass { key: |event| Some(digest((event.region, &event.call, event.pipeline_id()?))), follows_moves: true },
    // Another label.
    AlignmentPass {
        key: |event| Some(digest((event.kind, &event.call, event.code, event.size))),
        follows_moves: false,
    },
    // Other code.
    AlignmentPass {
        key: |event| Some(digest((event.region, &event.call, event.name(), event.size))),
        follows_moves: false,
    },
    AlignmentPass {
        key: |event| has_name(event).then(|| digest((event.region, &event.call, event.name()))),
        follows_moves: true,
    },
    // Another label and size.
    AlignmentPass { key: |event| Some(digest((event.kind, &event.call, event.code))), follows_moves: false },
    // Other code and size. Generated kernels have their shapes in their names.
    AlignmentPass {
        key: |event| Some(digest((event.region, event.kind, event.name().map(|name| fold_numbers(name))))),
        follows_moves: false,
    },
];

fn has_name(event: &ComparedEvent) -> bool {
    !event.is_barrier() && (event.region.is_some() || event.kernel.is_some())
}

/// The pairs found so far.
struct Alignment {
    /// For each new event, the old one that it is.
    partners: Vec<Option<usize>>,
    /// Whether each old event has a partner.
    is_taken: Vec<bool>,
}

impl Alignment {
    fn pair(&mut self, old: usize, new: usize) {
        self.partners[new] = Some(old);
        self.is_taken[old] = true;
    }

    fn unpaired_old(&self, pass: &AlignmentPass, old: &[&ComparedEvent], range: Range<usize>) -> Vec<KeyedIndex> {
        let unpaired = range.filter(|&index| !self.is_taken[index]);
        unpaired.filter_map(|index| Some((index, (pass.key)(old[index])?))).collect()
    }

    fn unpaired_new(&self, pass: &AlignmentPass, new: &[&ComparedEvent], range: Range<usize>) -> Vec<KeyedIndex> {
        let unpaired = range.filter(|&index| self.partners[index].is_none());
        unpaired.filter_map(|index| Some((index, (pass.key)(new[index])?))).collect()
    }

    /// Pairs the events of one key first with first, wherever they are.
    fn pair_moved(&mut self, pass: &AlignmentPass, old: &[&ComparedEvent], new: &[&ComparedEvent]) {
        let mut waiting: HashMap<u64, VecDeque<usize>> = HashMap::new();
        for (index, key) in self.unpaired_old(pass, old, 0..old.len()) {
            waiting.entry(key).or_default().push_back(index);
        }
        for (new_index, key) in self.unpaired_new(pass, new, 0..new.len()) {
            if let Some(old_index) = waiting.get_mut(&key).and_then(VecDeque::pop_front) {
                self.pair(old_index, new_index);
            }
        }
    }
}

/// For each new event, the old one that it is.
pub(super) fn align(old: &[&ComparedEvent], new: &[&ComparedEvent]) -> Vec<Option<usize>> {
    let mut alignment = Alignment { partners: vec![None; new.len()], is_taken: vec![false; old.len()] };
    // The pairs that are in order on both sides, closed by the two ends.
    let mut chain = vec![(old.len(), new.len())];
    for pass in &PASSES {
        let mut old_start = 0;
        let mut new_start = 0;
        for (old_end, new_end) in std::mem::take(&mut chain) {
            if old_start < old_end && new_start < new_end {
                let old_gap = alignment.unpaired_old(pass, old, old_start..old_end);
                let new_gap = alignment.unpaired_new(pass, new, new_start..new_end);
                for (old_index, new_index) in common_subsequence(&old_gap, &new_gap) {
                    alignment.pair(old_index, new_index);
                    chain.push((old_index, new_index));
                }
            }
            chain.push((old_end, new_end));
            old_start = old_end + 1;
            new_start = new_end + 1;
        }
        if pass.follows_moves {
            alignment.pair_moved(pass, old, new);
        }
    }
    alignment.partners
}

/// For each pipeline that only the new events have, the one that only the old have whose events it took over.
pub(super) fn successors(
    old: &[&ComparedEvent],
    new: &[&ComparedEvent],
    partners: &[Option<usize>],
) -> HashMap<PipelineId, PipelineId> {
    let mut votes: HashMap<(PipelineId, PipelineId), usize> = HashMap::new();
    for (event, partner) in new.iter().zip(partners) {
        if let Some(pair) = event.pipeline_id().zip(partner.and_then(|partner| old[partner].pipeline_id())) {
            *votes.entry(pair).or_default() += 1;
        }
    }
    let mut votes: Vec<_> = votes.into_iter().map(|(pair, count)| (Reverse(count), pair)).collect();
    votes.sort();

    let old_ids: HashSet<_> = old.iter().filter_map(|event| event.pipeline_id()).collect();
    // A pipeline that the new events still have has no successor, and no pipeline has two.
    let mut unavailable: HashSet<_> = new.iter().filter_map(|event| event.pipeline_id()).collect();
    let mut predecessors = HashMap::new();
    for (_, (new_id, old_id)) in votes {
        if old_ids.contains(&new_id) || predecessors.contains_key(&new_id) || unavailable.contains(&old_id) {
            continue;
        }
        unavailable.insert(old_id.clone());
        predecessors.insert(new_id, old_id);
    }
    predecessors
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partners(old: &[u64], new: &[u64]) -> Vec<Option<usize>> {
        let events = |codes: &[u64]| {
            codes.iter().map(|&code| ComparedEvent { code, ..ComparedEvent::default() }).collect::<Vec<_>>()
        };
        let old = events(old);
        let new = events(new);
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
