//! The time of each region and pipeline through a history.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use crate::compare::align::{align, successors};
use crate::compare::judge::MedianTime;
use crate::compare::label_matching::LabelMatcher;
use crate::compare::pairing::{Topic, WHOLE_KEY, pipeline_keys};
use crate::compare::quantities::GpuTime;
use crate::compare::repeats::RunConditions;
use crate::compare::rows::Level;
use crate::compare::run_profile::{ComparedEvent, RunProfile};
use crate::compare::statistics::median;

/// One row through the history.
#[derive(Clone, Debug)]
pub(in crate::compare) struct TimeSeries {
    /// What it has been known as, oldest first. Only a pipeline has several.
    pub(super) topics: Vec<Topic>,
    pub(in crate::compare) key: Arc<str>,
    /// The runs that have it, in order, and its time in each.
    pub(super) points: Vec<(usize, GpuTime)>,
}

impl TimeSeries {
    pub(super) fn level(&self) -> Level {
        self.topics[0].level()
    }

    /// Puts each run at its place, with the median of those that share one.
    pub(super) fn merge_repeats(&mut self, places: &[usize]) {
        let mut merged = Vec::new();
        for repeats in self.points.chunk_by(|a, b| places[a.0] == places[b.0]) {
            let ticks = median(repeats.iter().map(|(_, time)| time.ticks)).unwrap_or(f64::NAN);
            let cycles = median(repeats.iter().map(|(_, time)| time.cycles)).unwrap_or(f64::NAN);
            merged.push((places[repeats[0].0], GpuTime { ticks, cycles }));
        }
        self.points = merged;
    }

    /// The medians over some of its points.
    pub(super) fn median_of(&self, points: Range<usize>) -> Option<MedianTime> {
        MedianTime::of(&self.points[points].iter().map(|(_, time)| *time).collect::<Vec<_>>())
    }
}

#[derive(Debug, Default)]
pub(in crate::compare) struct History {
    labels: LabelMatcher,
    all_series: Vec<TimeSeries>,
    numbers: HashMap<Topic, usize>,
    /// The events of the run before.
    previous: Vec<ComparedEvent>,
    pub(super) conditions: RunConditions,
}

impl History {
    pub(in crate::compare) fn add(&mut self, run: usize, mut profile: RunProfile) {
        profile.resolve(&mut self.labels);
        self.conditions.add(&profile);
        self.follow_pipelines(&profile.events);
        let mut times = BTreeMap::from([(self.number(Topic::Capture), profile.busy)]);
        for (event, cost) in profile.events.iter().zip(&profile.costs) {
            let regions = self.labels.with_parents(event.region).map(Topic::Region);
            for topic in regions.chain(event.pipeline_id().map(Topic::Pipeline)).collect::<Vec<_>>() {
                *times.entry(self.number(topic)).or_default() += cost.time;
            }
        }
        for (series, time) in times {
            self.all_series[series].points.push((run, time));
        }
        self.previous = profile.events;
    }

    fn number(&mut self, topic: Topic) -> usize {
        *self.numbers.entry(topic).or_insert_with_key(|topic| {
            self.all_series.push(TimeSeries { topics: vec![topic.clone()], key: WHOLE_KEY.into(), points: Vec::new() });
            self.all_series.len() - 1
        })
    }

    /// A pipeline that was never seen carries on the series of the one whose events it took over.
    fn follow_pipelines(&mut self, events: &[ComparedEvent]) {
        if events
            .iter()
            .filter_map(ComparedEvent::pipeline_id)
            .all(|id| self.numbers.contains_key(&Topic::Pipeline(id)))
        {
            return;
        }
        let old: Vec<_> = self.previous.iter().collect();
        let new: Vec<_> = events.iter().collect();
        for (new, old) in successors(&old, &new, &align(&old, &new)) {
            let successor = Topic::Pipeline(new);
            let series = self.numbers[&Topic::Pipeline(old)];
            self.numbers.entry(successor).or_insert_with_key(|successor| {
                self.all_series[series].topics.push(successor.clone());
                series
            });
        }
    }

    /// The series by level, with their keys.
    pub(in crate::compare) fn finish(mut self) -> (Vec<TimeSeries>, LabelMatcher) {
        self.all_series.sort_by_key(TimeSeries::level);
        let last_id = |series: &TimeSeries| match series.topics.last() {
            Some(Topic::Pipeline(id)) => Some(id.clone()),
            _ => None,
        };
        let ids: Vec<_> = self.all_series.iter().filter_map(last_id).collect();
        let paths = self.labels.paths();
        let mut keys = pipeline_keys(&ids.iter().collect::<Vec<_>>()).into_iter();
        for series in &mut self.all_series {
            match series.topics[0] {
                Topic::Region(region) => series.key = paths[region].clone(),
                Topic::Pipeline(_) => series.key = keys.next().unwrap_or_default(),
                Topic::Capture | Topic::Event => {}
            }
        }
        (self.all_series, self.labels)
    }
}
