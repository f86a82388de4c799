//! Whether two runs hold the same work, or plainly different work.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::compare::options::Options;
use crate::compare::run_profile::{RunProfile, digest, read_each};
use crate::compare::suite::names::WorkGroup;
use crate::error::Error;
use crate::store::Run;
use crate::timeline::label_names::fold_numbers;

/// Repeats of one benchmark have at least this share of their time in common.
const MIN_SHARE_OF_REPEATS: f64 = 0.5;
/// Two builds of one benchmark have at least this share.
const MIN_SHARE_OF_BUILDS: f64 = 0.1;
/// The same work in two repeats differs in its waves by less than this factor.
const MAX_WAVES_RATIO: f64 = 1.5;

/// The events of a run that go by one name, or else run one code.
#[derive(Clone, Default)]
struct WorkItem {
    ticks: f64,
    waves: f64,
    /// What another build could know it by, if it changed its name or its code.
    marks: HashSet<u64>,
}

/// What a run spends its time on.
#[derive(Clone)]
pub(in crate::compare) struct WorkSignature {
    items: HashMap<u64, WorkItem>,
    /// The name of its first kernel or label.
    pub(in crate::compare) first_work: Option<String>,
}

impl WorkSignature {
    pub(in crate::compare) fn of(profile: &RunProfile) -> Self {
        let mut items: HashMap<u64, WorkItem> = HashMap::new();
        let mut forms = HashMap::new();
        let mut first_work = None;
        for (event, cost) in profile.events.iter().zip(&profile.costs).filter(|(event, _)| !event.is_barrier()) {
            let name = event.name().or(event.path.as_ref());
            if first_work.is_none() {
                first_work = name.map(|name| name.to_string());
            }
            // Labels can have frame numbers and addresses in them.
            let label =
                event.path.as_ref().map(|path| *forms.entry(path).or_insert_with(|| digest(fold_numbers(path))));
            let known_as = event.name().map(digest).or(label);
            let item = items.entry(known_as.unwrap_or(event.code)).or_default();
            item.ticks += cost.time.ticks;
            item.waves += event.waves.map_or(0.0, |waves| waves.mean);
            item.marks.extend([known_as.unwrap_or(event.size), label.unwrap_or(event.code), event.code]);
        }
        Self { items, first_work }
    }

    fn share(&self, is_common: impl Fn(u64, &WorkItem) -> bool) -> f64 {
        let all_ticks: f64 = self.items.values().map(|item| item.ticks).sum();
        let common_ticks: f64 =
            self.items.iter().filter(|(key, item)| is_common(**key, item)).map(|(_, item)| item.ticks).sum();
        if all_ticks > 0.0 { common_ticks / all_ticks } else { 1.0 }
    }

    /// Whether both could be runs of one build of one benchmark.
    pub(in crate::compare) fn is_repeat_of(&self, other: &Self) -> bool {
        let share_in = |own: &Self, other: &Self| {
            own.share(|key, item| {
                let alike = other.items.get(&key);
                alike.is_some_and(|alike| item.waves.max(alike.waves) <= MAX_WAVES_RATIO * item.waves.min(alike.waves))
            })
        };
        share_in(self, other).min(share_in(other, self)) >= MIN_SHARE_OF_REPEATS
    }

    /// Whether both could be runs of one benchmark, in builds with other code, names or sizes.
    pub(in crate::compare) fn is_build_of(&self, other: &Self) -> bool {
        let share_in = |own: &Self, other: &Self| {
            let marks: HashSet<_> = other.items.values().flat_map(|item| &item.marks).collect();
            own.share(|_, item| item.marks.iter().any(|mark| marks.contains(mark)))
        };
        share_in(self, other).max(share_in(other, self)) >= MIN_SHARE_OF_BUILDS
    }
}

/// Sorts the runs of one build by their work. The groups with the most runs come first.
pub(super) fn group_by_work<'a>(runs: &'a [Run], options: &Options) -> Result<Vec<WorkGroup<'a>>, Error> {
    let mut groups: Vec<(WorkSignature, Vec<&Run>)> = Vec::new();
    let mut next = 0;
    read_each(runs, options, |profile| {
        let signature = WorkSignature::of(&profile?);
        match groups.iter_mut().find(|(first, _)| signature.is_repeat_of(first)) {
            Some((_, members)) => members.push(&runs[next]),
            None => groups.push((signature, vec![&runs[next]])),
        }
        next += 1;
        Ok(())
    })?;
    groups.sort_by_key(|(_, runs)| Reverse(runs.len()));
    Ok(groups.into_iter().map(|(work, runs)| WorkGroup { runs, work }).collect())
}
