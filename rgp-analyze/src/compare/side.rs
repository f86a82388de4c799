//! The repeats of one build, lined up. Each event is held once, with a few numbers for each run.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::Options;
use super::align::align;
use super::labels::{Labels, RegionId};
use super::statistics::{logarithm, median};
use super::work::{Cost, Spread, Step, Time, Work, read_each};
use crate::Error;
use crate::store::Run;
use crate::tables::Counter;

#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub(super) run: usize,
    pub(super) cost: Cost,
    /// It ran other code, or plainly more or fewer waves, than in the first run that had it.
    pub(super) is_variant: bool,
}

/// An event, through the runs that have it.
#[derive(Debug)]
pub(super) struct Slot {
    pub(super) step: Step,
    pub(super) readings: Vec<Reading>,
}

impl Slot {
    pub(super) fn median(&self, of: impl Fn(&Cost) -> f64) -> f64 {
        median(self.readings.iter().map(|reading| of(&reading.cost))).unwrap_or(0.0)
    }

    pub(super) fn ns(&self) -> f64 {
        self.median(|cost| cost.time.ns)
    }

    fn add(&mut self, run: usize, step: &Step, cost: Cost) {
        let own = &mut self.step;
        let is_resized = own.size != step.size && own.waves.zip(step.waves).is_some_and(|(a, b)| a.differs(b, 0.25));
        self.readings.push(Reading { run, cost, is_variant: own.code != step.code || is_resized });
        own.waves = Spread::join(own.waves, step.waves);
        own.is_approximate |= step.is_approximate;
        for program in &step.programs {
            match own.programs.iter_mut().find(|known| known.stage == program.stage) {
                Some(known) => known.instructions = Spread::join(known.instructions, program.instructions),
                None => own.programs.push(program.clone()),
            }
        }
    }
}

/// A counter's value in each run that has it.
#[derive(Debug, Default)]
pub(super) struct Counted {
    pub(super) unit: Arc<str>,
    pub(super) values: Vec<f64>,
    /// Its samples were few, or a fifth of what they saw was other work.
    pub(super) is_vague: bool,
}

impl Counted {
    pub(super) fn is_percentage(&self) -> bool {
        &*self.unit == "percent"
    }
}

#[derive(Debug, Default)]
pub(super) struct Side {
    pub(super) names: Vec<String>,
    pub(super) busy: Vec<Time>,
    /// In command order.
    pub(super) slots: Vec<Slot>,
    /// By region, with `None` for the whole capture, and by name.
    pub(super) counters: BTreeMap<Option<RegionId>, BTreeMap<Arc<str>, Counted>>,
    pub(super) notes: Notes,
}

/// What bears on all numbers of some runs.
#[derive(Debug, Default)]
pub(super) struct Notes {
    /// The values that each setting had.
    pub(super) settings: BTreeMap<&'static str, BTreeSet<String>>,
    /// By code, the first warning with its run's name, and the number of runs with one.
    pub(super) warnings: BTreeMap<Arc<str>, (String, u64)>,
}

impl Notes {
    pub(super) fn add(&mut self, work: &Work) {
        for (what, value) in &work.settings {
            self.settings.entry(what).or_default().insert(value.clone());
        }
        let by_code: BTreeMap<_, _> = work.warnings.iter().map(|warning| (&warning.code, &warning.message)).collect();
        for (code, message) in by_code {
            self.warnings.entry(code.clone()).or_insert_with(|| (format!("{}: {message}", work.name), 0)).1 += 1;
        }
    }
}

impl Side {
    pub(super) fn read(runs: &[Run], labels: &mut Labels, options: &Options) -> Result<Self, Error> {
        let mut side = Self::default();
        read_each(runs, options, |work| work.map(|work| side.add(work, labels)))?;
        Ok(side)
    }

    pub(super) fn runs(&self) -> usize {
        self.names.len()
    }

    pub(super) fn steps(&self) -> Vec<&Step> {
        self.slots.iter().map(|slot| &slot.step).collect()
    }

    /// Whether most runs have it.
    pub(super) fn is_usual(&self, slot: usize) -> bool {
        2 * self.slots[slot].readings.len() > self.runs()
    }

    /// The run of the median busy time.
    pub(super) fn median_run(&self) -> usize {
        let mut runs: Vec<_> = (0..self.runs()).collect();
        runs.sort_by(|&a, &b| self.busy[a].ns.total_cmp(&self.busy[b].ns));
        runs[(runs.len() - 1) / 2]
    }

    /// For each run, the logarithm of how much slower than usual its typical event was.
    pub(super) fn paces(&self) -> Vec<f64> {
        let mut ratios = vec![Vec::new(); self.runs()];
        for slot in &self.slots {
            let usual_ns = slot.ns();
            for reading in slot.readings.iter().filter(|_| usual_ns > 0.0) {
                ratios[reading.run].push(logarithm(reading.cost.time.ns) - logarithm(usual_ns));
            }
        }
        ratios.into_iter().map(|ratios| median(ratios).unwrap_or(0.0)).collect()
    }

    /// For each run, the sum over these slots; `None` if it has none of them.
    pub(super) fn totals(&self, slots: impl IntoIterator<Item = usize>) -> Vec<Option<Cost>> {
        let mut totals = vec![None; self.runs()];
        for reading in slots.into_iter().flat_map(|slot| &self.slots[slot].readings) {
            let total: &mut Cost = totals[reading.run].get_or_insert_default();
            total.time += reading.cost.time;
            total.idle_ns += reading.cost.idle_ns;
        }
        totals
    }

    pub(super) fn add(&mut self, mut work: Work, labels: &mut Labels) {
        let (run, regions) = (self.runs(), work.resolve(labels));
        self.notes.add(&work);
        self.add_counts(&work.counts, &regions);
        self.names.push(work.name);
        self.busy.push(work.busy);

        let partners = align(&self.steps(), &work.steps.iter().collect::<Vec<_>>());
        // An event that no earlier run had goes after the slot of the event before it.
        let mut places: Vec<_> = (1..=self.slots.len()).collect();
        let mut place = 0;
        for ((step, cost), partner) in work.steps.into_iter().zip(work.costs).zip(partners) {
            if let Some(slot) = partner {
                self.slots[slot].add(run, &step, cost);
                place = places[slot];
            } else {
                self.slots.push(Slot { step, readings: vec![Reading { run, cost, is_variant: false }] });
                places.push(place);
            }
        }
        if !places.is_sorted() {
            let mut placed: Vec<_> = places.into_iter().zip(self.slots.drain(..)).collect();
            placed.sort_by_key(|(place, _)| *place);
            self.slots = placed.into_iter().map(|(_, slot)| slot).collect();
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
            let counted = self.counters.entry(region).or_default().entry(name.clone()).or_default();
            counted.unit = parts[0].unit.clone();
            counted.is_vague |=
                parts.iter().any(|part| part.few_samples == Some(true) || part.own_share.is_some_and(|own| own < 0.8));
            let ns = |part: &&Counter| part.duration_ns.unwrap_or(0).max(1) as f64;
            let all_ns: f64 = parts.iter().map(ns).sum();
            let weight = |part: &&Counter| if counted.is_percentage() { ns(part) / all_ns } else { 1.0 };
            let value = parts.iter().filter_map(|part| Some(part.value? * weight(part))).sum();
            counted.values.push(value);
        }
    }
}
