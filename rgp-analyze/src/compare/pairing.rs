//! The two sides set against each other: which events are the same, and which make up each row.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Level;
use super::align::{align, successors};
use super::labels::{Labels, RegionId};
use super::side::Side;
use super::work::{PipelineId, Step, Time};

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

/// A row, and its slots on each side in rising order.
#[derive(Clone, Debug)]
pub(super) struct Subject {
    pub(super) topic: Topic,
    pub(super) key: Arc<str>,
    pub(super) base: Vec<usize>,
    pub(super) new: Vec<usize>,
}

/// The slots of one event, at least one of them.
pub(super) type Link = (Option<usize>, Option<usize>);

pub(super) struct Pairing<'a> {
    pub(super) base: &'a Side,
    pub(super) new: &'a Side,
    pub(super) labels: &'a Labels,
    pub(super) paths: Vec<Arc<str>>,
    /// For each new slot, the base's.
    partners: Vec<Option<usize>>,
    /// The capture, then the regions with parents first, the pipelines and the events.
    pub(super) subjects: Vec<Subject>,
}

pub(super) const WHOLE: &str = "capture";

/// The key of each pipeline: its name, its hash, or both where a name is not enough.
pub(super) fn pipeline_keys(ids: &[&PipelineId]) -> Vec<Arc<str>> {
    let mut uses: HashMap<_, usize> = HashMap::new();
    ids.iter().for_each(|(_, name)| *uses.entry(name).or_default() += 1);
    let key = |id: &&PipelineId| match id {
        (Some(hash), Some(name)) if uses[&id.1] > 1 => format!("{name} {hash}").into(),
        (_, Some(name)) => name.clone(),
        (hash, None) => hash.map(|hash| hash.to_string()).unwrap_or_default().into(),
    };
    ids.iter().map(key).collect()
}

impl<'a> Pairing<'a> {
    pub(super) fn new(base: &'a Side, new: &'a Side, labels: &'a Labels) -> Self {
        let partners = align(&base.steps(), &new.steps());
        let all = |side: &Side| (0..side.slots.len()).collect();
        let whole = Subject { topic: Topic::Capture, key: WHOLE.into(), base: all(base), new: all(new) };
        let mut pairing = Self { base, new, labels, paths: labels.paths(), partners, subjects: Vec::new() };
        let parts = [pairing.regions(), pairing.pipelines(), pairing.events(&whole)];
        pairing.subjects = [whole].into_iter().chain(parts.into_iter().flatten()).collect();
        pairing
    }

    /// The events of a subject. One whose partner lies outside it stands alone.
    pub(super) fn links(&self, subject: &Subject) -> Vec<Link> {
        let mut is_paired = vec![false; subject.base.len()];
        let mut partner = |slot: usize| {
            let place = subject.base.binary_search(&self.partners[slot]?).ok()?;
            is_paired[place] = true;
            self.partners[slot]
        };
        let mut links: Vec<_> = subject.new.iter().map(|&slot| (partner(slot), Some(slot))).collect();
        let alone = subject.base.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired);
        links.extend(alone.map(|(&slot, _)| (Some(slot), None)));
        links
    }

    /// An event as the new build has it, or else as the base does.
    pub(super) fn step(&self, link: Link) -> &'a Step {
        match link {
            (_, Some(slot)) => &self.new.slots[slot].step,
            (slot, None) => &self.base.slots[slot.expect("a link has a slot")].step,
        }
    }

    pub(super) fn lost_ns(&self, (base, new): Link) -> f64 {
        new.map_or(0.0, |slot| self.new.slots[slot].ns()) - base.map_or(0.0, |slot| self.base.slots[slot].ns())
    }

    /// A subject's time in each run, in the base and in the new build.
    pub(super) fn times(&self, subject: &Subject) -> [Vec<Option<Time>>; 2] {
        [(self.base, &subject.base), (self.new, &subject.new)].map(|(side, slots)| match subject.topic {
            Topic::Capture => side.busy.iter().copied().map(Some).collect(),
            _ => side.totals(slots.iter().copied()).into_iter().map(|cost| Some(cost?.time)).collect(),
        })
    }

    fn regions(&self) -> Vec<Subject> {
        let empty = |(region, path): (usize, &Arc<str>)| Subject {
            topic: Topic::Region(region),
            key: path.clone(),
            base: Vec::new(),
            new: Vec::new(),
        };
        let mut regions: Vec<_> = self.paths.iter().enumerate().map(empty).collect();
        for (index, slot) in self.base.slots.iter().enumerate() {
            self.labels.lineage(slot.step.region).for_each(|region| regions[region].base.push(index));
        }
        for (index, slot) in self.new.slots.iter().enumerate() {
            self.labels.lineage(slot.step.region).for_each(|region| regions[region].new.push(index));
        }
        regions.retain(|region| !(region.base.is_empty() && region.new.is_empty()));
        regions
    }

    fn pipelines(&self) -> Vec<Subject> {
        let (base, new) = (self.base.steps(), self.new.steps());
        let heirs: HashMap<_, _> =
            successors(&base, &new, &self.partners).into_iter().map(|(new, old)| (old, new)).collect();
        let mut groups: BTreeMap<PipelineId, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
        for (index, id) in base.iter().enumerate().filter_map(|(index, step)| Some((index, step.pipeline_id()?))) {
            groups.entry(heirs.get(&id).cloned().unwrap_or(id)).or_default().0.push(index);
        }
        for (index, id) in new.iter().enumerate().filter_map(|(index, step)| Some((index, step.pipeline_id()?))) {
            groups.entry(id).or_default().1.push(index);
        }
        let keys = pipeline_keys(&groups.keys().collect::<Vec<_>>());
        let subject = |((id, (base, new)), key)| Subject { topic: Topic::Pipeline(id), key, base, new };
        groups.into_iter().zip(keys).map(subject).collect()
    }

    /// Barriers have no attributed time, so only those that differ are rows.
    fn events(&self, whole: &Subject) -> Vec<Subject> {
        let is_row = |&link: &Link| match link {
            (Some(base), Some(_)) if self.step(link).is_barrier() => {
                self.base.slots[base].step.code != self.step(link).code
            }
            _ => true,
        };
        let subject = |link: Link| {
            let step = self.step(link);
            let side = if link.1.is_none() { "base " } else { "" };
            let part = step.part.map(|part| format!("capture {part} ")).unwrap_or_default();
            let what = step.name.as_ref().or(step.call.as_ref()).map(|what| format!(": {what}")).unwrap_or_default();
            let key = format!("{side}{part}event {}{what}", step.event).into();
            Subject { topic: Topic::Event, key, base: link.0.into_iter().collect(), new: link.1.into_iter().collect() }
        };
        self.links(whole).into_iter().filter(is_row).map(subject).collect()
    }
}
