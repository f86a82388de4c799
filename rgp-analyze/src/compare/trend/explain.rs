//! The changes of one benchmark, with their causes.

use std::collections::{BTreeMap, HashMap};

use crate::compare::cause::{Movement, find_cause, version_change};
use crate::compare::difference::Cause;
use crate::compare::highlight::{Urgency, highlights};
use crate::compare::label_matching::LabelMatcher;
use crate::compare::options::Options;
use crate::compare::pairing::{Pairing, RowSubject};
use crate::compare::prediction::is_explained;
use crate::compare::repeats::Repeats;
use crate::compare::rows::Verdict;
use crate::compare::trend::benchmark::{BenchmarkHistory, BuildRuns};
use crate::compare::trend::change_points::{ChangePoint, LASTING_RUNS, find_change_points};
use crate::compare::trend::pending::find_pending;
use crate::compare::trend::rows::{BuildName, LastingChange};
use crate::compare::warnings::VERSION_ADVICE;
use crate::error::Error;

/// The most runs that are read again on each side of a change.
const MAX_RUNS_FOR_CAUSE: usize = 8;

/// A row of the table `trend`, with what is not in its columns.
pub(super) struct TrendRow {
    pub(super) row: LastingChange,
    pub(super) cause: Cause,
    pub(super) build: BuildName,
}

#[derive(Default)]
pub(super) struct BenchmarkChanges {
    pub(super) rows: Vec<TrendRow>,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
}

pub(super) fn explain_changes(
    benchmark: &mut BenchmarkHistory,
    naming_tags: &[String],
    options: &Options,
) -> Result<BenchmarkChanges, Error> {
    let options = &options.in_unit(benchmark.unit);
    let places: Vec<_> = benchmark.builds.keys().copied().collect();
    let lasting = find_change_points(&benchmark.series, &places, options);
    let mut by_place: BTreeMap<usize, Vec<(ChangePoint, bool)>> = BTreeMap::new();
    for pending in find_pending(&benchmark.series, &places, &lasting, options) {
        by_place.entry(pending.point.place).or_default().push((pending.point, pending.may_be_disturbance));
    }
    for point in lasting {
        by_place.entry(point.place).or_default().push((point, false));
    }

    let mut changes = BenchmarkChanges { warnings: std::mem::take(&mut benchmark.warnings), ..Default::default() };
    changes.notes.extend(options.unit_note());
    for (place, points) in by_place {
        // A series keeps only times, so the few runs around a change are read again for its cause.
        let base = read_nearest(
            benchmark.builds.range(..place).rev().map(|(_, build)| build),
            &mut benchmark.labels,
            options,
        )?;
        let new =
            read_nearest(benchmark.builds.range(place..).map(|(_, build)| build), &mut benchmark.labels, options)?;
        let pairing = Pairing::new(&base, &new, &benchmark.labels);
        let subjects: HashMap<_, _> = pairing.subjects.iter().map(|subject| (&subject.topic, subject)).collect();
        let mut counted = Vec::new();
        let mut disturbances = Vec::new();
        for (point, may_be_disturbance) in points {
            let subject =
                benchmark.series[point.series].topics.iter().rev().find_map(|topic| subjects.get(topic).copied());
            if may_be_disturbance && !subject.is_some_and(|subject| is_explained(&pairing, subject)) {
                disturbances.push(point);
            } else {
                counted.push((point, subject));
            }
        }
        let build = BuildName::of(&benchmark.builds[&place].runs, naming_tags);
        if let Some(change) = version_change(&base, &new).filter(|_| !counted.is_empty()) {
            let name = build.for_message();
            changes
                .warnings
                .push(format!("the change at {name} falls on another version of rgp, {change}. {VERSION_ADVICE}"));
        }
        changes.notes.extend(disturbance_note(&disturbances, benchmark, &build));
        changes.rows.extend(rows_at(&pairing, &counted, benchmark, &build, options));
    }
    Ok(changes)
}

/// The runs of the builds that are nearest to a change, on one side of it.
fn read_nearest<'a>(
    builds: impl Iterator<Item = &'a BuildRuns<'a>>,
    labels: &mut LabelMatcher,
    options: &Options,
) -> Result<Repeats, Error> {
    let mut runs = Vec::new();
    let mut versions = None;
    for build in builds {
        if runs.len() >= LASTING_RUNS {
            break;
        }
        versions.get_or_insert_with(|| build.versions.clone());
        runs.extend(build.runs.iter().take(MAX_RUNS_FOR_CAUSE).copied().cloned());
    }
    let mut repeats = Repeats::read(&runs, labels, options)?;
    // A change falls on a change of version only if that lies between the two builds next to it.
    repeats.conditions.versions = versions.unwrap_or_default();
    Ok(repeats)
}

fn disturbance_note(disturbances: &[ChangePoint], benchmark: &BenchmarkHistory, build: &BuildName) -> Option<String> {
    let largest = disturbances.iter().max_by(|a, b| a.times.lost_ticks().total_cmp(&b.times.lost_ticks()))?;
    Some(format!(
        "at {}, `{}` is {:+.0} % off, but nothing exact differs and a disturbed run could do that. It counts as a \
         change once it has lasted {LASTING_RUNS} runs",
        build.for_message(),
        benchmark.series[largest.series].key,
        largest.times.change()? * 100.0
    ))
}

/// The rows of the changes that begin at one build.
fn rows_at(
    pairing: &Pairing,
    points: &[(ChangePoint, Option<&RowSubject>)],
    benchmark: &BenchmarkHistory,
    build: &BuildName,
    options: &Options,
) -> Vec<TrendRow> {
    let urgencies: Vec<_> =
        points.iter().filter_map(|(point, subject)| Some(((*subject)?, urgency_of(point)))).collect();
    let mut is_shown = highlights(pairing, &urgencies).into_iter();
    let mut rows = Vec::new();
    for &(point, subject) in points {
        let series = &benchmark.series[point.series];
        let mut cause = Cause::default();
        let mut highlight = true;
        if let Some(subject) = subject {
            cause = cause_of(pairing, subject, &point, options);
            highlight = is_shown.next().unwrap_or(true);
        }
        let row = LastingChange {
            level: series.level(),
            key: series.key.clone(),
            capture: build.first_run.clone(),
            base_ns: point.times.base.and_then(|base| options.unit.ns(base.ticks)),
            new_ns: point.times.new.and_then(|new| options.unit.ns(new.ticks)),
            change: point.times.change(),
            verdict: point.verdict,
            cause: cause.to_column(),
            lost_ns: options.unit.ns(point.times.lost_ticks()),
            base_cycles: point.times.base.and_then(|base| Some(base.cycles? as i64)),
            new_cycles: point.times.new.and_then(|new| Some(new.cycles? as i64)),
            lost_cycles: point.times.lost_cycles().map(|cycles| cycles as i64),
            run: point.place as u32,
            highlight,
            short_key: subject.and_then(|subject| pairing.short_key(subject, &series.key)),
            benchmark: benchmark.name.clone(),
            tags: build.text.clone(),
        };
        rows.push(TrendRow { row, cause, build: build.clone() });
    }
    rows
}

fn urgency_of(point: &ChangePoint) -> Urgency {
    if point.verdict == Verdict::Same {
        Urgency::Still
    } else if point.times.change().is_some_and(|change| change > 0.0) {
        Urgency::Slower
    } else {
        Urgency::Proven
    }
}

fn cause_of(pairing: &Pairing, subject: &RowSubject, point: &ChangePoint, options: &Options) -> Cause {
    // The cause speaks of the runs that were read for it.
    let mut times = point.times;
    for (median, read) in [&mut times.base, &mut times.new].into_iter().zip(pairing.times(subject)) {
        if let Some(median) = median {
            median.runs = read.iter().flatten().count();
        }
    }
    let is_timed = point.verdict != Verdict::Same && times.base.is_some() && times.new.is_some();
    find_cause(pairing, subject, &times, if is_timed { Movement::Proven } else { Movement::Moved }, options)
}
