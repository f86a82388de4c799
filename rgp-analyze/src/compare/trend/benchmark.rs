//! Reading a history, with each of its benchmarks apart.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crate::compare::label_matching::LabelMatcher;
use crate::compare::options::Options;
use crate::compare::run_profile::read_each;
use crate::compare::suite::names::{WorkGroup, check_benchmark_tags, name_by_path, name_by_tags, name_groups};
use crate::compare::suite::work::WorkSignature;
use crate::compare::time_unit::TimeUnit;
use crate::compare::trend::change_points::LASTING_RUNS;
use crate::compare::trend::history::{History, TimeSeries};
use crate::compare::trend::order::PlacedRun;
use crate::error::{Error, ErrorKind};
use crate::store::{AnalysisVersion, Run};
use crate::units;

/// One build of one benchmark: a point of its series.
#[derive(Debug)]
pub(super) struct BuildRuns<'a> {
    pub(super) runs: Vec<&'a Run>,
    /// The versions of rgp that made their tables.
    pub(super) versions: BTreeSet<AnalysisVersion>,
}

pub(super) struct BenchmarkHistory<'a> {
    /// `None` if the history has no other.
    pub(super) name: Option<Arc<str>>,
    pub(super) unit: TimeUnit,
    /// By their places, which are those in `series`.
    pub(super) builds: BTreeMap<usize, BuildRuns<'a>>,
    pub(super) series: Vec<TimeSeries>,
    pub(super) labels: LabelMatcher,
    pub(super) warnings: Vec<String>,
}

/// The runs so far that hold one kind of work.
struct WorkHistory<'a> {
    history: History,
    runs: Vec<(PlacedRun<'a>, BTreeSet<AnalysisVersion>)>,
    latest_work: WorkSignature,
}

/// The benchmarks of a history. The errors of incomplete runs go to `skipped`.
pub(super) fn read_benchmarks<'a>(
    runs: &[PlacedRun<'a>],
    options: &Options,
    skipped: &mut Vec<Error>,
) -> Result<Vec<BenchmarkHistory<'a>>, Error> {
    check_benchmark_tags(runs.iter().map(|placed| placed.run), options)?;
    let groups = runs_by_name(runs, options);
    let mut benchmarks = Vec::new();
    for (name, runs) in &groups {
        let outer = name.as_ref().filter(|_| groups.len() > 1);
        let mut histories = read_by_work(runs, options, skipped)?;
        if histories.iter().any(|work| work.history.conditions.units.len() > 1) {
            histories = read_by_work(runs, &options.in_unit(TimeUnit::Cycles), &mut Vec::new())?;
        }
        let names = if histories.len() > 1 {
            let inner = names_by_work(&histories).into_iter();
            inner.map(|inner| Some(outer.map_or(inner.clone(), |outer| format!("{outer}/{inner}")))).collect()
        } else {
            vec![outer.cloned()]
        };
        benchmarks.extend(histories.into_iter().zip(names).map(|(history, name)| history.finish(name)));
    }
    Ok(benchmarks)
}

/// Paths name benchmarks only if their names take turns. Otherwise they name builds, as `before` and `after` do.
fn runs_by_name<'a>(runs: &[PlacedRun<'a>], options: &Options) -> BTreeMap<Option<String>, Vec<PlacedRun<'a>>> {
    let mut path_names: Vec<_> = runs.iter().map(|placed| name_by_path(placed.run)).collect();
    path_names.dedup();
    let take_turns = path_names.len() >= 2 * path_names.iter().collect::<HashSet<_>>().len();
    let has_tags = runs.iter().any(|placed| name_by_tags(placed.run, options).is_some());
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for placed in runs {
        let by_path = || (take_turns || has_tags).then(|| name_by_path(placed.run).to_owned());
        groups.entry(name_by_tags(placed.run, options).or_else(by_path)).or_default().push(*placed);
    }
    groups
}

fn read_by_work<'a>(
    runs: &[PlacedRun<'a>],
    options: &Options,
    skipped: &mut Vec<Error>,
) -> Result<Vec<WorkHistory<'a>>, Error> {
    let mut histories: Vec<WorkHistory> = Vec::new();
    let mut next = 0;
    read_each(&runs.iter().map(|placed| placed.run.clone()).collect::<Vec<_>>(), options, |profile| {
        let placed = runs[next];
        next += 1;
        let profile = match profile {
            Ok(profile) => profile,
            Err(error) if error.kind() == ErrorKind::Incomplete => {
                skipped.push(error);
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        let work = WorkSignature::of(&profile);
        let index = if let Some(index) = continued_by(&histories, &work, placed, options) {
            histories[index].latest_work = work;
            index
        } else {
            histories.push(WorkHistory { history: History::default(), runs: Vec::new(), latest_work: work });
            histories.len() - 1
        };
        let history = &mut histories[index];
        history.runs.push((placed, profile.versions.clone()));
        history.history.add(history.runs.len() - 1, profile);
        Ok(())
    })?;
    Ok(histories)
}

/// The history that a run carries on.
fn continued_by(
    histories: &[WorkHistory],
    work: &WorkSignature,
    placed: PlacedRun,
    options: &Options,
) -> Option<usize> {
    let repeated = histories.iter().position(|history| work.is_repeat_of(&history.latest_work));
    // The first run of a build may have changed in any way if a tag says that it is the same benchmark.
    let is_tagged = name_by_tags(placed.run, options).is_some();
    let is_changed_build = |history: &WorkHistory| {
        let (latest, _) = history.runs[history.runs.len() - 1];
        // The runs of one folder are taken for one build, but can also be the builds of a whole history.
        let is_same_build = latest.build == placed.build && !placed.run.tags().is_empty();
        !is_same_build && ((is_tagged && histories.len() == 1) || work.is_build_of(&history.latest_work))
    };
    repeated.or_else(|| histories.iter().position(is_changed_build))
}

fn names_by_work(histories: &[WorkHistory]) -> Vec<String> {
    let mut groups = Vec::new();
    for history in histories {
        let runs = history.runs.iter().map(|(placed, _)| placed.run).collect();
        groups.push(WorkGroup { runs, work: history.latest_work.clone() });
    }
    name_groups(&[&groups]).remove(0)
}

impl<'a> WorkHistory<'a> {
    fn finish(self, name: Option<String>) -> BenchmarkHistory<'a> {
        // Too few builds have no noise to tell a change from, but their repeats may.
        let has_enough_builds = self.runs.chunk_by(|a, b| a.0.build == b.0.build).count() >= 2 * LASTING_RUNS;
        let places: Vec<_> =
            self.runs.iter().map(|(run, _)| if has_enough_builds { run.build } else { run.place }).collect();
        let mut builds = BTreeMap::new();
        for (&place, (placed, versions)) in places.iter().zip(self.runs) {
            let build =
                builds.entry(place).or_insert_with(|| BuildRuns { runs: Vec::new(), versions: BTreeSet::new() });
            build.runs.push(placed.run);
            build.versions.extend(versions);
        }
        let mut warnings = self.history.conditions.warnings("the runs");
        if builds.len() < 2 * LASTING_RUNS {
            warnings.push(format!(
                "a history of {} is too short: a change takes {LASTING_RUNS} runs before it and {LASTING_RUNS} from it on",
                units::counted(builds.len() as u64, "run")
            ));
        }
        let unit = self.history.conditions.unit();
        let (mut series, labels) = self.history.finish();
        for series in &mut series {
            series.merge_repeats(&places);
        }
        BenchmarkHistory { name: name.map(Arc::from), unit, builds, series, labels, warnings }
    }
}
