//! One row of the table `compare`.

use crate::compare::cause::{Movement, find_cause};
use crate::compare::difference::{Cause, Difference};
use crate::compare::example::example_events;
use crate::compare::judge::Judgement;
use crate::compare::options::Options;
use crate::compare::pairing::{Pairing, RowSubject, Topic};
use crate::compare::repeats::Repeats;
use crate::compare::rows::{Change, Level, Verdict};
use crate::compare::run_profile::{ComparedEvent, StageShader};
use crate::compare::time_unit::RowTimes;

pub(super) fn change_row(
    pairing: &Pairing,
    subject: &RowSubject,
    judgement: &Judgement,
    highlight: bool,
    options: &Options,
) -> (Change, Cause) {
    let Judgement { times, test, verdict, runs_needed, stutter } = *judgement;
    // With stutter the medians need not have moved, whatever the verdict.
    let movement = if matches!(verdict, Verdict::Slower | Verdict::Faster) && stutter.is_none() {
        Movement::Proven
    } else if times.is_by_clock(options) || (verdict != Verdict::Same && times.matters(options)) {
        Movement::Moved
    } else {
        Movement::Still
    };
    let mut cause = find_cause(pairing, subject, &times, movement, options);
    if let Some(stutter) = stutter {
        cause.differences = std::iter::once(Difference::Stutter(stutter)).chain(cause.differences).collect();
    }
    let unit = pairing.unit();
    let base = ExactFacts::of(pairing.base, &subject.base);
    let new = ExactFacts::of(pairing.new, &subject.new);
    let level = subject.topic.level();
    // A pipeline stands for its costliest event, and a region for none.
    let [base_event, new_event] = if level >= Level::Pipeline { [base.costliest, new.costliest] } else { [None, None] };
    let number = |event: Option<&ComparedEvent>| if level == Level::Event { Some(event?.number) } else { None };
    // The interval is of means, and the change of medians.
    let interval =
        test.zip(times.change()).map(|(test, change)| (test.interval.0.min(change), test.interval.1.max(change)));
    let [base_example, new_example] = example_events(pairing, subject);
    let depth = match subject.topic {
        Topic::Region(region) => Some(pairing.labels.with_parents(Some(region)).count() as u64 - 1),
        _ => None,
    };
    let row = Change {
        level,
        key: subject.key.clone(),
        base_ns: times.base.and_then(|base| unit.ns(base.ticks)),
        new_ns: times.new.and_then(|new| unit.ns(new.ticks)),
        change: times.change(),
        change_low: interval.map(|(low, _)| low),
        change_high: interval.map(|(_, high)| high),
        p_value: test.map(|test| test.p),
        verdict,
        cause: cause.to_column(),
        lost_ns: unit.ns(times.lost_ticks()),
        cycles_change: times.cycles_change(),
        rank_p_value: test.and_then(|test| test.rank_p),
        runs_needed,
        base_runs: times.base.map_or(0, |base| base.runs as u64),
        new_runs: times.new.map_or(0, |new| new.runs as u64),
        region: new_event.or(base_event).and_then(|event| event.region).map(|region| pairing.paths[region].clone()),
        base_event: number(base_event),
        new_event: number(new_event),
        base_pipeline: base_event.and_then(|event| event.pipeline),
        new_pipeline: new_event.and_then(|event| event.pipeline),
        base_waves: base.waves(),
        new_waves: new.waves(),
        base_barriers: base.barriers(),
        new_barriers: new.barriers(),
        base_vgprs: base.max(|shader| shader.vgprs),
        new_vgprs: new.max(|shader| shader.vgprs),
        base_lds_bytes: base.max(|shader| shader.lds_bytes),
        new_lds_bytes: new.max(|shader| shader.lds_bytes),
        base_scratch_bytes: base.max(|shader| shader.scratch_bytes),
        new_scratch_bytes: new.max(|shader| shader.scratch_bytes),
        base_occupancy_limit: base.occupancy_limit(),
        new_occupancy_limit: new.occupancy_limit(),
        base_instructions_per_wave: base.instructions_per_wave(),
        new_instructions_per_wave: new.instructions_per_wave(),
        approximate: base.events.iter().chain(&new.events).any(|event| event.is_approximate),
        highlight,
        base_example,
        new_example,
        depth,
        short_key: pairing.short_key(subject, &subject.key),
        base_cycles: times.base.and_then(|base| Some(base.cycles? as i64)),
        new_cycles: times.new.and_then(|new| Some(new.cycles? as i64)),
        lost_cycles: times.lost_cycles().map(|cycles| cycles as i64),
        stutter_runs: stutter.map(|stutter| stutter.new.slow as u64),
        stutter_change: stutter.map(|stutter| stutter.change),
    };
    (row, cause)
}

impl Change {
    /// Its times, in nanoseconds or without a clock in cycles.
    pub fn times(&self) -> RowTimes {
        RowTimes::of([self.base_ns, self.new_ns], [self.base_cycles, self.new_cycles])
    }

    /// Its key, short for a C++ kernel, with the region in which a pipeline or event ran.
    pub fn title(&self) -> String {
        let key = self.short_key.as_ref().unwrap_or(&self.key);
        match (&self.region, self.level) {
            (Some(region), Level::Pipeline) => format!("pipeline {key} in {region}"),
            (None, Level::Pipeline) => format!("pipeline {key}"),
            (Some(region), _) => format!("{key} in {region}"),
            (None, Level::Capture) => "whole capture".into(),
            (None, _) => key.to_string(),
        }
    }
}

/// What is exact about one side of a row.
struct ExactFacts<'a> {
    /// Those that most runs have, or else all.
    events: Vec<&'a ComparedEvent>,
    costliest: Option<&'a ComparedEvent>,
}

impl<'a> ExactFacts<'a> {
    fn of(side: &'a Repeats, indices: &[usize]) -> Self {
        let chosen = side.typical_events(indices);
        let costliest = chosen.iter().max_by_key(|&&index| side.events[index].ticks() as i64);
        Self {
            events: chosen.iter().map(|&index| side.event(index)).collect(),
            costliest: costliest.map(|&index| side.event(index)),
        }
    }

    fn shaders(&self) -> impl Iterator<Item = &StageShader> {
        self.events.iter().flat_map(|event| &event.shaders)
    }

    fn waves(&self) -> Option<u64> {
        let waves = self.events.iter().filter_map(|event| event.waves).map(|waves| waves.mean);
        waves.reduce(|a, b| a + b).map(|waves| waves.round() as u64)
    }

    /// A log that has no waves has no barriers either.
    fn barriers(&self) -> Option<u64> {
        self.waves()?;
        Some(self.events.iter().filter(|event| event.is_barrier()).count() as u64)
    }

    fn max(&self, of: fn(&StageShader) -> Option<u32>) -> Option<u64> {
        self.shaders().filter_map(of).max().map(u64::from)
    }

    fn occupancy_limit(&self) -> Option<f64> {
        self.shaders().filter_map(|shader| shader.occupancy_limit).reduce(f64::min)
    }

    fn instructions_per_wave(&self) -> Option<f64> {
        let mut executed = 0.0;
        let mut waves = 0.0;
        for shader in self.shaders() {
            if let Some(per_wave) = shader.instructions {
                executed += per_wave.mean * shader.time.waves;
                waves += shader.time.waves;
            }
        }
        (waves > 0.0).then(|| executed / waves)
    }
}
