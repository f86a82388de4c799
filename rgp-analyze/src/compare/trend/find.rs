//! From runs to the changes in their history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crate::columns::Rows;
use crate::compare::difference::Cause;
use crate::compare::options::Options;
use crate::compare::rows::{Level, Verdict};
use crate::compare::suite::names::merged_remarks;
use crate::compare::time_unit::TimeUnit;
use crate::compare::trend::benchmark::{BenchmarkHistory, read_benchmarks};
use crate::compare::trend::explain::{BenchmarkChanges, TrendRow, explain_changes};
use crate::compare::trend::history::TimeSeries;
use crate::compare::trend::order::{PlacedRun, put_in_order};
use crate::compare::trend::rows::{BuildName, LastingChange, SeriesPoint, with_tag_columns};
use crate::error::{Error, ErrorKind};
use crate::store::Run;
use crate::units;

/// What [`trend`] found.
#[derive(Clone, Debug)]
pub struct Trend {
    rows: Rows<LastingChange>,
    /// One for each row.
    causes: Vec<Cause>,
    benchmarks: Vec<BenchmarkSeries>,
    naming_tags: Vec<String>,
    skipped: Vec<Error>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

#[derive(Clone, Debug)]
struct BenchmarkSeries {
    name: Option<Arc<str>>,
    unit: TimeUnit,
    builds: BTreeMap<usize, BuildName>,
    series: Vec<TimeSeries>,
}

/// Finds the build at which the whole capture, each region and each pipeline changed, in each benchmark apart. A change
/// is `pending` until it has lasted three builds. Incomplete runs are [`skipped`](Trend::skipped), since lost work
/// would look like a gain. [`Options::order`] says how the runs are put in order.
///
/// ```
/// use rgp_analyze::compare::{Options, trend};
/// use rgp_analyze::store::runs;
///
/// let history = [runs("../testdata/runs/before")?, runs("../testdata/runs/after")?].concat();
/// let trend = trend(&history, &Options::default())?;
/// assert!(trend.rows().iter().any(|row| &*row.key == "Lighting" && row.run == 6));
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub fn trend(runs: &[Run], options: &Options) -> Result<Trend, Error> {
    options.check()?;
    if runs.is_empty() {
        return Err(Error::new(ErrorKind::Usage, "trend", "there are no runs; give captures, oldest first"));
    }
    let history = put_in_order(runs, &options.order)?;
    options.monitor.begin(runs.len() as u64);
    let mut skipped = Vec::new();
    let mut benchmarks = read_benchmarks(&history.runs, options, &mut skipped)?;
    if benchmarks.is_empty() {
        return Err(skipped.remove(0));
    }
    let naming_tags = naming_tags(&benchmarks, history.tag.as_deref());
    let options = Options { benchmarks: benchmarks.len(), ..options.clone() };
    let mut changes = Vec::new();
    for benchmark in &mut benchmarks {
        changes.push(explain_changes(benchmark, &naming_tags, &options)?);
    }
    let remarks = |of: fn(&BenchmarkChanges) -> &[String]| {
        merged_remarks(
            &benchmarks
                .iter()
                .zip(&changes)
                .map(|(one, changes)| (one.name.as_deref(), of(changes)))
                .collect::<Vec<_>>(),
        )
    };
    let mut warnings = Vec::from_iter(history.warning);
    warnings.extend(missing_at_end(&benchmarks, &history.runs, &naming_tags));
    warnings.extend(remarks(|changes| &changes.warnings));
    let notes = remarks(|changes| &changes.notes).into_iter().chain(history.note).collect();

    let mut found: Vec<_> = changes.into_iter().flat_map(|changes| changes.rows).collect();
    found.sort_by_key(|TrendRow { row, .. }| {
        (row.run, row.benchmark.clone(), row.level != Level::Capture, Reverse(row.times().lost()), row.level)
    });
    let builds: Vec<_> = found.iter().map(|change| &change.build).collect();
    let rows = with_tag_columns(found.iter().map(|change| change.row.clone()).collect(), &builds, &naming_tags);
    let rows = Rows::trusting(rows.into_table().empty_because(|| "nothing changed for good".into()));
    let causes = found.into_iter().map(|change| change.cause).collect();
    let series_of = |benchmark: BenchmarkHistory| BenchmarkSeries {
        name: benchmark.name,
        unit: benchmark.unit,
        builds: benchmark
            .builds
            .iter()
            .map(|(&place, build)| (place, BuildName::of(&build.runs, &naming_tags)))
            .collect(),
        series: benchmark.series,
    };
    let benchmarks = benchmarks.into_iter().map(series_of).collect();
    Ok(Trend { rows, causes, benchmarks, naming_tags, skipped, warnings, notes })
}

/// The tags that vary within a benchmark, with the one that gave the order first.
fn naming_tags(benchmarks: &[BenchmarkHistory], order_tag: Option<&str>) -> Vec<String> {
    let mut varying = BTreeSet::new();
    for benchmark in benchmarks {
        let runs: Vec<_> = benchmark.builds.values().flat_map(|build| &build.runs).collect();
        for pair in runs.windows(2) {
            let [a, b] = [pair[0].tags(), pair[1].tags()];
            varying.extend(a.keys().chain(b.keys()).filter(|&tag| a.get(tag) != b.get(tag)));
        }
    }
    let mut tags: Vec<_> = varying.into_iter().cloned().collect();
    tags.sort_by_key(|tag| Some(tag.as_str()) != order_tag);
    tags
}

/// A warning for each benchmark that the last build lacks, where tags say what the builds are.
fn missing_at_end(benchmarks: &[BenchmarkHistory], runs: &[PlacedRun], naming_tags: &[String]) -> Vec<String> {
    let build_tag = &naming_tags[..naming_tags.len().min(1)];
    let Some(last) = runs.last().and_then(|last| BuildName::of(&[last.run], build_tag).text) else { return Vec::new() };
    let mut warnings = Vec::new();
    for benchmark in benchmarks {
        let own_last = benchmark.builds.values().next_back().map(|build| BuildName::of(&build.runs, build_tag));
        if let Some(name) = &benchmark.name
            && let Some(own_last) = own_last
            && own_last.text.as_ref() != Some(&last)
        {
            warnings.push(format!(
                "the last build, {last}, lacks the benchmark `{name}`; it last ran at {}",
                own_last.for_message()
            ));
        }
    }
    warnings
}

impl Trend {
    /// The table `trend`: each change, in the order of the history and then by time lost.
    pub fn rows(&self) -> &Rows<LastingChange> {
        &self.rows
    }

    /// The cause of each row, as data.
    pub fn causes(&self) -> &[Cause] {
        &self.causes
    }

    /// The times behind it, for plotting.
    pub fn series(&self) -> Rows<SeriesPoint> {
        let mut points = Vec::new();
        let mut builds = Vec::new();
        for benchmark in &self.benchmarks {
            for series in &benchmark.series {
                for (place, time) in &series.points {
                    let build = &benchmark.builds[place];
                    builds.push(build);
                    points.push(SeriesPoint {
                        capture: build.first_run.clone(),
                        level: series.level(),
                        key: series.key.clone(),
                        ns: benchmark.unit.ns(time.ticks),
                        cycles: time.cycles.is_finite().then(|| time.cycles.round() as i64),
                        run: *place as u32,
                        benchmark: benchmark.name.clone(),
                        tags: build.text.clone(),
                    });
                }
            }
        }
        with_tag_columns(points, &builds, &self.naming_tags)
    }

    /// The answer in a sentence. It has no text of the user's.
    pub fn headline(&self) -> String {
        let builds_with = |is_pending: bool| {
            let rows = self.rows.iter().filter(|row| (row.verdict == Verdict::Pending) == is_pending);
            rows.map(|row| (row.run, row.benchmark)).collect::<HashSet<_>>().len() as u64
        };
        let lasting = match builds_with(false) {
            0 => "Nothing changed for good".into(),
            count => units::counted(count, "lasting change"),
        };
        let scope = match self.benchmarks.len() {
            1 => String::new(),
            count => format!(" in {count} benchmarks"),
        };
        match builds_with(true) {
            0 => format!("{lasting}{scope}."),
            pending => format!("{lasting}{scope}, and {} pending.", units::counted(pending, "change")),
        }
    }

    /// Why each incomplete run was left out.
    pub fn skipped(&self) -> &[Error] {
        &self.skipped
    }

    /// Reasons to doubt the answer, such as a change of GPU or driver within the history.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What is worth knowing, such as the order that was chosen.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}
