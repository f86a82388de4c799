//! Which labels of different runs are the same region.
//!
//! A label is the same as one of the same name under the same parent. Labels that differ only in their numbers, such as
//! `Frame 120` and `Frame 311`, are paired in order, while `Cascade 0` and `Cascade 1` of one run stay apart.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::timeline::label_names::fold_numbers;

pub(super) type RegionId = usize;

/// One push of a label.
#[derive(Clone, Debug)]
pub(super) struct LabelPush {
    pub(super) path: Arc<str>,
    pub(super) name: Arc<str>,
}

#[derive(Debug)]
struct MatchedRegion {
    parent: Option<RegionId>,
    /// Its name in the last run that had it.
    name: Arc<str>,
    /// Once its name has varied, its place among the labels of its form.
    place: Option<usize>,
}

/// The regions of all runs so far. A parent's number is below its children's.
#[derive(Debug, Default)]
pub(super) struct LabelMatcher {
    nodes: Vec<MatchedRegion>,
    /// The regions under a parent whose names have one form, in order.
    families: HashMap<(Option<RegionId>, String), Vec<RegionId>>,
}

impl LabelMatcher {
    /// The region of each path of one run.
    pub(super) fn resolve(&mut self, labels: &[LabelPush]) -> HashMap<Arc<str>, RegionId> {
        // A parent's path sorts before its children's, and so is resolved first.
        let mut families: BTreeMap<(Option<&str>, String), Vec<&LabelPush>> = BTreeMap::new();
        let mut seen = HashSet::new();
        for label in labels.iter().filter(|label| seen.insert(&label.path)) {
            let parent = label.path.strip_suffix(&*label.name).and_then(|rest| rest.strip_suffix('/'));
            families.entry((parent, fold_numbers(&label.name))).or_default().push(label);
        }
        let mut regions: HashMap<Arc<str>, RegionId> = HashMap::new();
        for ((parent, form), members) in families {
            let parent = parent.and_then(|path| regions.get(path).copied());
            let found = self.resolve_family(parent, form, &members);
            regions.extend(members.iter().map(|label| label.path.clone()).zip(found));
        }
        regions
    }

    fn resolve_family(&mut self, parent: Option<RegionId>, form: String, members: &[&LabelPush]) -> Vec<RegionId> {
        let nodes = &mut self.nodes;
        let known = self.families.entry((parent, form)).or_default();
        let places: HashMap<_, _> =
            known.iter().enumerate().map(|(place, &id)| (nodes[id].name.clone(), place)).collect();
        let mut by_name: Vec<_> = members.iter().map(|label| places.get(&label.name).copied()).collect();
        // Frames 10 to 12 against 11 to 13 share names by accident.
        if by_name.contains(&None) && members.len() == known.len() {
            by_name.fill(None);
        }
        let taken: HashSet<_> = by_name.iter().flatten().copied().collect();
        let mut free = (0..).filter(|place| !taken.contains(place));
        let mut regions = Vec::new();
        for (label, by_name) in members.iter().zip(by_name) {
            let place = by_name.or_else(|| free.next()).unwrap_or(known.len());
            if place == known.len() {
                known.push(nodes.len());
                nodes.push(MatchedRegion { parent, name: label.name.clone(), place: None });
            }
            let node = &mut nodes[known[place]];
            if node.name != label.name {
                node.name = label.name.clone();
                node.place = Some(place);
            }
            regions.push(known[place]);
        }
        regions
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// A region and those around it, innermost first.
    pub(super) fn with_parents(&self, region: Option<RegionId>) -> impl Iterator<Item = RegionId> {
        std::iter::successors(region, |&region| self.nodes[region].parent)
    }

    /// A region's own name: `Frame #` for one that varies, and `Frame # (2)` for the second such.
    pub(super) fn name(&self, region: RegionId) -> String {
        let node = &self.nodes[region];
        match node.place {
            None => node.name.to_string(),
            Some(0) => fold_numbers(&node.name),
            Some(place) => format!("{} ({})", fold_numbers(&node.name), place + 1),
        }
    }

    /// The path of each region.
    pub(super) fn paths(&self) -> Vec<Arc<str>> {
        let mut paths: Vec<Arc<str>> = Vec::with_capacity(self.len());
        for (region, node) in self.nodes.iter().enumerate() {
            let name = self.name(region);
            paths.push(node.parent.map_or(name.clone(), |parent| format!("{}/{name}", paths[parent])).into());
        }
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys that the second run's labels get.
    fn keys(first: &[&str], second: &[&str]) -> Vec<String> {
        let label = |path: &&str| LabelPush { path: (*path).into(), name: path.rsplit('/').next().unwrap().into() };
        let mut labels = LabelMatcher::default();
        labels.resolve(&first.iter().map(label).collect::<Vec<_>>());
        let regions = labels.resolve(&second.iter().map(label).collect::<Vec<_>>());
        second.iter().map(|path| labels.paths()[regions[*path]].to_string()).collect()
    }

    #[test]
    fn numbers_that_vary_are_masked_and_those_that_name_things_stay() {
        let keys = keys(
            &["Frame 7", "Frame 7/Cascade 0", "Frame 7/Cascade 1", "Frame 7/Cascade 2", "Mesh 0x7fa0"],
            &["Frame 19", "Frame 19/Cascade 0", "Frame 19/Cascade 2", "Mesh 0x55bc"],
        );
        assert_eq!(keys, ["Frame #", "Frame #/Cascade 0", "Frame #/Cascade 2", "Mesh #"]);
    }

    #[test]
    fn overlapping_frame_numbers_go_by_order() {
        assert_eq!(keys(&["F10", "F11"], &["F11", "F12"]), ["F#", "F# (2)"]);
        assert_eq!(keys(&["F10", "F11"], &["F11", "F10"]), ["F11", "F10"]);
        assert_eq!(keys(&["F10"], &["F10", "F11"]), ["F10", "F11"]);
    }
}
