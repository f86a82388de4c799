//! The table `steps`: one wave's instructions in order.

use super::beat::Beat;
use super::census::annotate;
use super::labels::Labeller;
use super::listings::timing;
use super::plan::Plan;
use super::reader::Source;
use super::routine::Spot;
use super::rows::Step;
use super::slots::{Sink, WaveId};
use super::timing::MOST_ROWS;
use super::waits::Outstanding;
use super::walk::{Outcome, Path};
use crate::tables::Selection;
use crate::{Capture, Error, ErrorKind, Query, Table, TableOption, Takes, units};

pub(super) const OPTIONS: &[TableOption] = &[TableOption::new(
    "wave",
    Takes::Number,
    "Which of the timed waves within the filters, from 0 (the default), by event, stage and start",
)];

/// Lists the waves that have instructions, with their number.
#[derive(Default)]
struct Roll(Vec<(WaveId, u64)>);

impl Sink for Roll {
    fn path(&mut self, _: WaveId, _: &Path, _: Option<&mut Outstanding>) {}

    fn end(&mut self, wave: WaveId, outcome: Outcome) {
        self.0.extend((outcome.placed > 0).then_some((wave, outcome.placed)));
    }
}

/// Keeps each instruction with its idle time and its interval.
#[derive(Default)]
struct Log(Vec<(Spot, Beat, u64, u64)>);

impl Sink for Log {
    fn path(&mut self, _: WaveId, path: &Path, _: Option<&mut Outstanding>) {
        for (first, _, range) in path.placed() {
            let beats = &path.beats()[range.start - 1..range.end + 1];
            self.0.extend(beats.array_windows().zip(0..).map(|(&[before, beat, next], index)| {
                (first.after(index), beat, beat.idle_after(before), beat.interval_until(next))
            }));
        }
    }

    fn end(&mut self, _: WaveId, _: Outcome) {}
}

/// The wave that the query asks for; `None` if no wave has instructions.
fn choose(source: Source, plan: &Plan, query: &Query) -> Result<Option<WaveId>, Error> {
    let mut waves = source.read(plan, Roll::default, |roll| roll.0)?.concat();
    waves.sort_by_cached_key(|(wave, _)| {
        let (sample, start) = (&plan.samples[wave.sample as usize], plan.starts[wave.recording][wave.start]);
        let time = source.analysis.recordings[wave.recording].clock.ns(start.cycles);
        (sample.event, sample.stage, time, wave.recording, wave.start)
    });
    let (number, refuse) =
        (query.number("wave").unwrap_or(0), |kind, message| Err(source.capture.error(kind, message)));
    match usize::try_from(number).ok().and_then(|number| waves.get(number)) {
        Some(&(_, steps)) if steps > MOST_ROWS as u64 => {
            let most = units::count(MOST_ROWS as u64);
            refuse(ErrorKind::Limit, format!("the wave ran more than {most} instructions; `instructions` adds them up"))
        }
        None if !waves.is_empty() => {
            let timed = units::counted(waves.len() as u64, "timed wave");
            refuse(ErrorKind::Usage, format!("there is no wave {number}: the selection has {timed}, numbered from 0"))
        }
        chosen => Ok(chosen.map(|&(wave, _)| wave)),
    }
}

pub(super) fn build(capture: &Capture, query: &Query) -> Result<Table, Error> {
    let (source, selection) = (Source::new(capture)?, Selection::new(capture, query)?);
    let mut plan = source.plan(|event| selection.keeps(event));
    let chosen = choose(source, &plan, query)?;
    let Some((wave, entry)) = chosen.and_then(|wave| Some((wave, plan.samples[wave.sample as usize].entry?))) else {
        let timing = timing(source, &selection, false, |_| {})?;
        return Ok(annotate(Table::from_rows::<Step>([]), &timing.samples, &selection));
    };
    plan.starts.iter_mut().flatten().for_each(|start| start.sample = None);
    plan.starts[wave.recording][wave.start].sample = Some(wave.sample);
    let steps: Vec<_> = source.read(&plan, Log::default, |log| log.0)?.into_iter().flatten().collect();

    let (sample, shader) = (&plan.samples[wave.sample as usize], entry.shader as u32);
    let mut labeller = Labeller::new(source);
    for run in steps.chunk_by(|a, b| a.0.function == b.0.function) {
        labeller.want(run[0].0.function, sample.wave_size, run.iter().map(|step| step.0.row));
    }
    let (labels, mut clock) = (labeller.finish(), source.analysis.recordings[wave.recording].clock.reader());
    let rows = steps.into_iter().filter_map(|(spot, beat, idle_cycles, interval_cycles)| {
        let (row, label) =
            (source.routines.row(spot), labels.of(spot.function, sample.wave_size)[spot.row as usize].as_ref()?);
        Some(Step {
            event: sample.event,
            shader,
            stage: sample.stage,
            offset: row.offset,
            text: label.text.clone(),
            category: row.instruction.category,
            time_ns: Some(clock.ns(beat.issue())),
            time_cycles: beat.issue(),
            latency_cycles: beat.latency(),
            stall_cycles: beat.held.into(),
            idle_cycles,
            interval_cycles,
            function: (spot.function != shader).then(|| label.function.clone()),
        })
    });
    Ok(labels.annotate(Table::from_rows(rows)))
}
