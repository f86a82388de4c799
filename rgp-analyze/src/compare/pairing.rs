//! The two sides set against each other: which events are the same, and which make up each row.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::compare::align::{align, successors};
use crate::compare::label_matching::{LabelMatcher, RegionId};
use crate::compare::quantities::GpuTime;
use crate::compare::repeats::{RepeatedEvent, Repeats};
use crate::compare::rows::Level;
use crate::compare::run_profile::{ComparedEvent, PipelineId};
use crate::compare::time_unit::TimeUnit;

/// The key of the row of the whole capture.
pub(super) const WHOLE_KEY: &str = "capture";

/// What a row is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Capture,
    Region(RegionId),
    /// As the new build knows it, if it has it.
    Pipeline(PipelineId),
    Event,
}

impl Topic {
    pub(super) fn level(&self) -> Level {
        match self {
            Self::Capture => Level::Capture,
            Self::Region(_) => Level::Region,
            Self::Pipeline(_) => Level::Pipeline,
            Self::Event => Level::Event,
        }
    }
}

/// A row, and the indices of its events on each side in rising order.
#[derive(Clone, Debug)]
pub(super) struct RowSubject {
    pub(super) topic: Topic,
    pub(super) key: Arc<str>,
    pub(super) base: Vec<usize>,
    pub(super) new: Vec<usize>,
}

/// One event, by its index on each side that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventPair {
    Both { base: usize, new: usize },
    OnlyBase(usize),
    OnlyNew(usize),
}

impl EventPair {
    pub(super) fn base(self) -> Option<usize> {
        match self {
            Self::Both { base, .. } | Self::OnlyBase(base) => Some(base),
            Self::OnlyNew(_) => None,
        }
    }

    pub(super) fn new_index(self) -> Option<usize> {
        match self {
            Self::Both { new, .. } | Self::OnlyNew(new) => Some(new),
            Self::OnlyBase(_) => None,
        }
    }
}

pub(super) struct Pairing<'a> {
    pub(super) base: &'a Repeats,
    pub(super) new: &'a Repeats,
    pub(super) labels: &'a LabelMatcher,
    /// The path of each region.
    pub(super) paths: Vec<Arc<str>>,
    /// For each new event, the base's.
    partners: Vec<Option<usize>>,
    /// The capture, then the regions with parents first, the pipelines and the events.
    pub(super) subjects: Vec<RowSubject>,
}

/// The key of each pipeline: its name, its hash, or both where a name is not enough.
pub(super) fn pipeline_keys(ids: &[&PipelineId]) -> Vec<Arc<str>> {
    let mut uses: HashMap<_, usize> = HashMap::new();
    for (_, name) in ids {
        *uses.entry(name).or_default() += 1;
    }
    let key = |id: &&PipelineId| match id {
        (Some(hash), Some(name)) if uses[&id.1] > 1 => format!("{name} {hash}").into(),
        (_, Some(name)) => name.clone(),
        (hash, None) => hash.map(|hash| hash.to_string()).unwrap_or_default().into(),
    };
    ids.iter().map(key).collect()
}

impl<'a> Pairing<'a> {
    pub(super) fn new(base: &'a Repeats, new: &'a Repeats, labels: &'a LabelMatcher) -> Self {
        let partners = align(&base.compared_events(), &new.compared_events());
        let mut pairing = Self { base, new, labels, paths: labels.paths(), partners, subjects: Vec::new() };
        let all = |side: &Repeats| (0..side.events.len()).collect();
        let mut subjects =
            vec![RowSubject { topic: Topic::Capture, key: WHOLE_KEY.into(), base: all(base), new: all(new) }];
        subjects.extend(pairing.region_subjects());
        subjects.extend(pairing.pipeline_subjects());
        subjects.extend(pairing.event_subjects(&subjects[0]));
        pairing.subjects = subjects;
        pairing
    }

    pub(super) fn unit(&self) -> TimeUnit {
        self.base.conditions.unit()
    }

    pub(super) fn whole(&self) -> &RowSubject {
        &self.subjects[0]
    }

    /// The events of a subject. One whose partner lies outside it stands alone.
    pub(super) fn pairs(&self, subject: &RowSubject) -> Vec<EventPair> {
        self.pairs_among(&subject.base, &subject.new)
    }

    /// The same for any events of the two sides, in rising order.
    pub(super) fn pairs_among(&self, in_base: &[usize], in_new: &[usize]) -> Vec<EventPair> {
        let mut is_paired = vec![false; in_base.len()];
        let mut pairs = Vec::new();
        for &new in in_new {
            match self.partners[new].and_then(|base| in_base.binary_search(&base).ok()) {
                Some(place) => {
                    is_paired[place] = true;
                    pairs.push(EventPair::Both { base: in_base[place], new });
                }
                None => pairs.push(EventPair::OnlyNew(new)),
            }
        }
        let alone = in_base.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired);
        pairs.extend(alone.map(|(&base, _)| EventPair::OnlyBase(base)));
        pairs
    }

    /// An event as the new build has it, or else as the base does.
    pub(super) fn latest(&self, pair: EventPair) -> &'a RepeatedEvent {
        match pair {
            EventPair::Both { new, .. } | EventPair::OnlyNew(new) => &self.new.events[new],
            EventPair::OnlyBase(base) => &self.base.events[base],
        }
    }

    pub(super) fn lost_ticks(&self, pair: EventPair) -> f64 {
        let base_ticks = pair.base().map_or(0.0, |index| self.base.events[index].ticks());
        let new_ticks = pair.new_index().map_or(0.0, |index| self.new.events[index].ticks());
        new_ticks - base_ticks
    }

    /// A subject's time in each run, in the base and in the new build.
    pub(super) fn times(&self, subject: &RowSubject) -> [Vec<Option<GpuTime>>; 2] {
        [(self.base, &subject.base), (self.new, &subject.new)].map(|(side, indices)| match subject.topic {
            Topic::Capture => side.busy.iter().copied().map(Some).collect(),
            _ => side.totals(indices.iter().copied()).into_iter().map(|cost| Some(cost?.time)).collect(),
        })
    }

    /// The key of a pipeline or event with its kernel's short name, if that is another.
    pub(super) fn short_key(&self, subject: &RowSubject, key: &str) -> Option<Arc<str>> {
        let in_new = subject.new.first().map(|&index| self.new.event(index));
        let event = in_new.or(subject.base.first().map(|&index| self.base.event(index)))?;
        let kernel = event.kernel.as_ref().filter(|kernel| *kernel.whole != kernel.short)?;
        (subject.topic.level() >= Level::Pipeline).then(|| key.replace(&*kernel.whole, &kernel.short).into())
    }

    /// Where an event lies, if the row does not say so already.
    pub(super) fn place_of(&self, subject: &RowSubject, event: &ComparedEvent) -> Option<String> {
        let inner_region = match subject.topic {
            Topic::Capture => event.region,
            Topic::Region(own) => event.region.filter(|&region| region != own),
            Topic::Pipeline(_) | Topic::Event => return None,
        };
        if let Some(region) = inner_region {
            return Some(self.labels.name(region));
        }
        let work = subject.new.iter().filter(|&&index| !self.new.event(index).is_barrier());
        if work.take(2).count() < 2 {
            return None;
        }
        event.kernel.as_ref().map(|kernel| kernel.short.clone()).or(event.pipeline.map(|hash| hash.to_string()))
    }

    fn region_subjects(&self) -> Vec<RowSubject> {
        let mut regions = Vec::new();
        for (region, path) in self.paths.iter().enumerate() {
            regions.push(RowSubject {
                topic: Topic::Region(region),
                key: path.clone(),
                base: Vec::new(),
                new: Vec::new(),
            });
        }
        for (index, repeated) in self.base.events.iter().enumerate() {
            for region in self.labels.with_parents(repeated.event.region) {
                regions[region].base.push(index);
            }
        }
        for (index, repeated) in self.new.events.iter().enumerate() {
            for region in self.labels.with_parents(repeated.event.region) {
                regions[region].new.push(index);
            }
        }
        regions.retain(|region| !region.base.is_empty() || !region.new.is_empty());
        regions
    }

    fn pipeline_subjects(&self) -> Vec<RowSubject> {
        let base = self.base.compared_events();
        let new = self.new.compared_events();
        let successor_of: HashMap<_, _> =
            successors(&base, &new, &self.partners).into_iter().map(|(new, old)| (old, new)).collect();
        let mut groups: BTreeMap<PipelineId, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
        for (index, event) in base.iter().enumerate() {
            if let Some(id) = event.pipeline_id() {
                groups.entry(successor_of.get(&id).cloned().unwrap_or(id)).or_default().0.push(index);
            }
        }
        for (index, event) in new.iter().enumerate() {
            if let Some(id) = event.pipeline_id() {
                groups.entry(id).or_default().1.push(index);
            }
        }
        let keys = pipeline_keys(&groups.keys().collect::<Vec<_>>());
        let subject = |((id, (base, new)), key)| RowSubject { topic: Topic::Pipeline(id), key, base, new };
        groups.into_iter().zip(keys).map(subject).collect()
    }

    /// Barriers have no attributed time, so only those that differ are rows.
    fn event_subjects(&self, whole: &RowSubject) -> Vec<RowSubject> {
        let mut subjects = Vec::new();
        for pair in self.pairs(whole) {
            let event = &self.latest(pair).event;
            if let EventPair::Both { base, .. } = pair
                && event.is_barrier()
                && self.base.event(base).code == event.code
            {
                continue;
            }
            let side = if matches!(pair, EventPair::OnlyBase(_)) { "base " } else { "" };
            let part = event.part.map(|part| format!("capture {part} ")).unwrap_or_default();
            let what = event.name().or(event.call.as_ref()).map(|what| format!(": {what}")).unwrap_or_default();
            subjects.push(RowSubject {
                topic: Topic::Event,
                key: format!("{side}{part}event {}{what}", event.number).into(),
                base: Vec::from_iter(pair.base()),
                new: Vec::from_iter(pair.new_index()),
            });
        }
        subjects
    }
}
