//! The time of each region and pipeline through a history.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::compare::Level;
use crate::compare::align::{align, successors};
use crate::compare::labels::Labels;
use crate::compare::pairing::{Topic, WHOLE, pipeline_keys};
use crate::compare::side::Notes;
use crate::compare::work::{Step, Time, Work};

/// One row through the history.
#[derive(Clone, Debug)]
pub(in crate::compare) struct Track {
    /// What it has been known as, oldest first. Only a pipeline has several.
    pub(super) topics: Vec<Topic>,
    pub(in crate::compare) key: Arc<str>,
    /// The runs that have it, in order, and its time in each.
    pub(super) points: Vec<(usize, Time)>,
}

impl Track {
    pub(super) fn level(&self) -> Level {
        self.topics[0].level()
    }
}

#[derive(Debug, Default)]
pub(in crate::compare) struct History {
    labels: Labels,
    tracks: Vec<Track>,
    numbers: HashMap<Topic, usize>,
    /// The events of the run before.
    previous: Vec<Step>,
    pub(super) notes: Notes,
}

impl History {
    pub(in crate::compare) fn add(&mut self, run: usize, mut work: Work) {
        work.resolve(&mut self.labels);
        self.notes.add(&work);
        self.follow_pipelines(&work.steps);
        let mut times = BTreeMap::from([(self.number(Topic::Capture), work.busy)]);
        for (step, cost) in work.steps.iter().zip(&work.costs) {
            let regions = self.labels.lineage(step.region).map(Topic::Region);
            for topic in regions.chain(step.pipeline_id().map(Topic::Pipeline)).collect::<Vec<_>>() {
                *times.entry(self.number(topic)).or_default() += cost.time;
            }
        }
        times.into_iter().for_each(|(track, time)| self.tracks[track].points.push((run, time)));
        self.previous = work.steps;
    }

    fn number(&mut self, topic: Topic) -> usize {
        *self.numbers.entry(topic).or_insert_with_key(|topic| {
            self.tracks.push(Track { topics: vec![topic.clone()], key: WHOLE.into(), points: Vec::new() });
            self.tracks.len() - 1
        })
    }

    /// A pipeline that was never seen carries on the track of the one whose events it took over.
    fn follow_pipelines(&mut self, steps: &[Step]) {
        if steps.iter().filter_map(Step::pipeline_id).all(|id| self.numbers.contains_key(&Topic::Pipeline(id))) {
            return;
        }
        let (old, new): (Vec<_>, Vec<_>) = (self.previous.iter().collect(), steps.iter().collect());
        for (new, old) in successors(&old, &new, &align(&old, &new)) {
            let (heir, track) = (Topic::Pipeline(new), self.numbers[&Topic::Pipeline(old)]);
            self.numbers.entry(heir).or_insert_with_key(|heir| {
                self.tracks[track].topics.push(heir.clone());
                track
            });
        }
    }

    /// The tracks by level, with their keys.
    pub(in crate::compare) fn finish(mut self) -> (Vec<Track>, Labels) {
        self.tracks.sort_by_key(Track::level);
        let last_id = |track: &Track| match track.topics.last() {
            Some(Topic::Pipeline(id)) => Some(id.clone()),
            _ => None,
        };
        let ids: Vec<_> = self.tracks.iter().filter_map(last_id).collect();
        let (paths, mut keys) = (self.labels.paths(), pipeline_keys(&ids.iter().collect::<Vec<_>>()).into_iter());
        for track in &mut self.tracks {
            match track.topics[0] {
                Topic::Region(region) => track.key = paths[region].clone(),
                Topic::Pipeline(_) => track.key = keys.next().unwrap_or_default(),
                Topic::Capture | Topic::Event => {}
            }
        }
        (self.tracks, self.labels)
    }
}
