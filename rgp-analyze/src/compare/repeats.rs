//! The repeats of one build, lined up. Each event is held once, with a few numbers for each run.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::compare::align::align;
use crate::compare::label_matching::{LabelMatcher, RegionId};
use crate::compare::options::Options;
use crate::compare::quantities::{CountRange, EventCost, GpuTime};
use crate::compare::run_profile::{ComparedEvent, RunProfile, read_each};
use crate::compare::statistics::{logarithm, median};
use crate::compare::time_unit::TimeUnit;
use crate::error::Error;
use crate::store::{AnalysisVersion, Run};
use crate::tables::Counter;

/// An event in one run.
#[derive(Clone, Copy, Debug)]
pub(super) struct EventReading {
    pub(super) run: usize,
    /// The event's number in that run.
    pub(super) number: u32,
    pub(super) cost: EventCost,
    /// It ran other code, or plainly more or fewer waves, than in the first run that had it.
    pub(super) is_variant: bool,
}

/// An event, through the runs that have it.
#[derive(Debug)]
pub(super) struct RepeatedEvent {
    pub(super) event: ComparedEvent,
    pub(super) readings: Vec<EventReading>,
}

impl RepeatedEvent {
    pub(super) fn median(&self, of: impl Fn(&EventCost) -> f64) -> f64 {
        median(self.readings.iter().map(|reading| of(&reading.cost))).unwrap_or(0.0)
    }

    pub(super) fn ticks(&self) -> f64 {
        self.median(|cost| cost.time.ticks)
    }

    fn add(&mut self, run: usize, repeat: &ComparedEvent, cost: EventCost) {
        let first = &mut self.event;
        let has_other_waves = first.waves.zip(repeat.waves).is_some_and(|(a, b)| a.differs(b, 0.25));
        let is_resized = first.size != repeat.size && has_other_waves;
        self.readings.push(EventReading {
            run,
            number: repeat.number,
            cost,
            is_variant: first.code != repeat.code || is_resized,
        });
        first.waves = CountRange::join(first.waves, repeat.waves);
        first.is_approximate |= repeat.is_approximate;
        first.empty_slots += repeat.empty_slots;
        for shader in &repeat.shaders {
            match first.shaders.iter_mut().find(|known| known.stage == shader.stage) {
                Some(known) => {
                    known.instructions = CountRange::join(known.instructions, shader.instructions);
                    known.time.add(&shader.time);
                }
                None => first.shaders = first.shaders.iter().chain([shader]).cloned().collect(),
            }
        }
    }
}

/// A counter's value in each run that has it.
#[derive(Debug, Default)]
pub(super) struct CounterValues {
    pub(super) unit: Arc<str>,
    pub(super) values: Vec<f64>,
    /// Its samples were few, or a fifth of what they saw was other work.
    pub(super) is_approximate: bool,
}

impl CounterValues {
    pub(super) fn is_percentage(&self) -> bool {
        &*self.unit == "percent"
    }
}

/// What bears on all numbers of some runs.
#[derive(Debug, Default)]
pub(super) struct RunConditions {
    /// The values that each setting had.
    pub(super) settings: BTreeMap<&'static str, BTreeSet<String>>,
    /// By code, the first warning with its run's name, and the number of runs with one.
    pub(super) warnings: BTreeMap<Arc<str>, (String, u64)>,
    /// The versions of rgp that made their tables.
    pub(super) versions: BTreeSet<AnalysisVersion>,
    /// What their times count. If that is not all one, they must be read again in cycles.
    pub(super) units: BTreeSet<TimeUnit>,
}

impl RunConditions {
    /// The unit that all the runs can be counted in.
    pub(super) fn unit(&self) -> TimeUnit {
        self.units.last().copied().unwrap_or_default()
    }

    pub(super) fn add(&mut self, profile: &RunProfile) {
        for (what, value) in &profile.settings {
            self.settings.entry(what).or_default().insert(value.clone());
        }
        let by_code: BTreeMap<_, _> =
            profile.warnings.iter().map(|warning| (&warning.code, &warning.message)).collect();
        for (code, message) in by_code {
            let (_, runs) =
                self.warnings.entry(code.clone()).or_insert_with(|| (format!("{}: {message}", profile.name), 0));
            *runs += 1;
        }
        self.units.insert(profile.unit);
        self.versions.extend(profile.versions.iter().cloned());
    }
}

/// The runs of one side of a comparison.
#[derive(Debug, Default)]
pub(super) struct Repeats {
    pub(super) names: Vec<String>,
    pub(super) busy: Vec<GpuTime>,
    /// In command order.
    pub(super) events: Vec<RepeatedEvent>,
    /// By region, with `None` for the whole capture, and by name.
    pub(super) counters: BTreeMap<Option<RegionId>, BTreeMap<Arc<str>, CounterValues>>,
    pub(super) conditions: RunConditions,
}

impl Repeats {
    pub(super) fn read(runs: &[Run], labels: &mut LabelMatcher, options: &Options) -> Result<Self, Error> {
        let mut repeats = Self::default();
        read_each(runs, options, |profile| {
            repeats.add(profile?, labels);
            Ok(())
        })?;
        Ok(repeats)
    }

    pub(super) fn runs(&self) -> usize {
        self.names.len()
    }

    pub(super) fn event(&self, index: usize) -> &ComparedEvent {
        &self.events[index].event
    }

    pub(super) fn compared_events(&self) -> Vec<&ComparedEvent> {
        self.events.iter().map(|repeated| &repeated.event).collect()
    }

    pub(super) fn is_in_most_runs(&self, index: usize) -> bool {
        2 * self.events[index].readings.len() > self.runs()
    }

    /// Those of these events that most runs have, or else all of them.
    pub(super) fn typical_events(&self, indices: &[usize]) -> Vec<usize> {
        let typical: Vec<_> = indices.iter().copied().filter(|&index| self.is_in_most_runs(index)).collect();
        if typical.is_empty() { indices.to_vec() } else { typical }
    }

    /// The run of the median busy time.
    pub(super) fn median_run(&self) -> usize {
        let mut runs: Vec<_> = (0..self.runs()).collect();
        runs.sort_by(|&a, &b| self.busy[a].ticks.total_cmp(&self.busy[b].ticks));
        runs[(runs.len() - 1) / 2]
    }

    /// For each run, the logarithm of how much slower than usual its typical event was.
    pub(super) fn paces(&self) -> Vec<f64> {
        let mut ratios = vec![Vec::new(); self.runs()];
        for repeated in &self.events {
            let usual_ticks = repeated.ticks();
            if usual_ticks <= 0.0 {
                continue;
            }
            for reading in &repeated.readings {
                ratios[reading.run].push(logarithm(reading.cost.time.ticks) - logarithm(usual_ticks));
            }
        }
        ratios.into_iter().map(|ratios| median(ratios).unwrap_or(0.0)).collect()
    }

    /// For each run, the sum over these events; `None` if it has none of them.
    pub(super) fn totals(&self, indices: impl IntoIterator<Item = usize>) -> Vec<Option<EventCost>> {
        let mut totals = vec![None; self.runs()];
        for reading in indices.into_iter().flat_map(|index| &self.events[index].readings) {
            let total: &mut EventCost = totals[reading.run].get_or_insert_default();
            total.time += reading.cost.time;
            total.idle_ticks += reading.cost.idle_ticks;
        }
        totals
    }

    pub(super) fn add(&mut self, mut profile: RunProfile, labels: &mut LabelMatcher) {
        let run = self.runs();
        let regions = profile.resolve(labels);
        self.conditions.add(&profile);
        self.add_counts(&profile.counts, &regions);
        self.names.push(profile.name);
        self.busy.push(profile.busy);

        let partners = align(&self.compared_events(), &profile.events.iter().collect::<Vec<_>>());
        // An event that no earlier run had goes after the event before it.
        let mut places: Vec<_> = (1..=self.events.len()).collect();
        let mut place = 0;
        self.events.reserve_exact(partners.iter().filter(|partner| partner.is_none()).count());
        for ((event, cost), partner) in profile.events.into_iter().zip(profile.costs).zip(partners) {
            if let Some(index) = partner {
                self.events[index].add(run, &event, cost);
                place = places[index];
            } else {
                let reading = EventReading { run, number: event.number, cost, is_variant: false };
                self.events.push(RepeatedEvent { event, readings: vec![reading] });
                places.push(place);
            }
        }
        if !places.is_sorted() {
            let mut placed: Vec<_> = places.into_iter().zip(std::mem::take(&mut self.events)).collect();
            placed.sort_by_cached_key(|(place, _)| *place);
            self.events = placed.into_iter().map(|(_, repeated)| repeated).collect();
        }
    }

    /// The pushes of a label, and the captures of a run, add up. Their percentages are weighted by time.
    fn add_counts(&mut self, counts: &[Counter], regions: &HashMap<Arc<str>, RegionId>) {
        let mut groups: HashMap<_, Vec<&Counter>> = HashMap::new();
        for count in counts {
            let region = count.region.as_ref().and_then(|path| regions.get(path).copied());
            if region.is_some() == count.region.is_some() {
                groups.entry((region, &count.counter)).or_default().push(count);
            }
        }
        for ((region, name), parts) in groups {
            let counter = self.counters.entry(region).or_default().entry(name.clone()).or_default();
            counter.unit = parts[0].unit.clone();
            counter.is_approximate |=
                parts.iter().any(|part| part.few_samples == Some(true) || part.own_share.is_some_and(|own| own < 0.8));
            let ns = |part: &&Counter| part.duration_ns.unwrap_or(0).max(1) as f64;
            let all_ns: f64 = parts.iter().map(ns).sum();
            let weight = |part: &&Counter| if counter.is_percentage() { ns(part) / all_ns } else { 1.0 };
            let value = parts.iter().filter_map(|part| Some(part.value? * weight(part))).sum();
            counter.values.push(value);
        }
    }
}
