//! Two builds compared on all their benchmarks.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::columns::{Column, Table, Type, table};
use crate::compare::comparison::{Comparison, compare_repeats};
use crate::compare::options::Options;
use crate::compare::pairing::WHOLE_KEY;
use crate::compare::rows::{Level, Verdict};
use crate::compare::suite::matching::{BenchmarkRuns, listed, match_by_name, match_by_work, nothing_in_common};
use crate::compare::suite::names::merged_remarks;
use crate::error::{Error, ErrorKind};
use crate::store::Run;
use crate::units;

/// What [`compare_suites`] found.
#[derive(Clone, Debug)]
pub struct SuiteComparison {
    benchmarks: Vec<ComparedBenchmark>,
    unmatched: Vec<UnmatchedBenchmark>,
    is_told_by_work: bool,
}

/// A benchmark that both builds ran.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComparedBenchmark {
    /// `None` if all the runs are of this one.
    pub name: Option<String>,
    /// Its tests are corrected for the number of benchmarks.
    pub comparison: Comparison,
}

/// A benchmark that only one build ran.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnmatchedBenchmark {
    /// Its name.
    pub name: String,
    /// `added` or `removed`.
    pub verdict: Verdict,
    first_run: String,
}

impl UnmatchedBenchmark {
    /// Says which side lacks it.
    pub fn message(&self) -> String {
        let side = if self.verdict == Verdict::Added { "the base" } else { "the new build" };
        format!("{side} lacks the benchmark `{}`, so {} was not compared", self.name, self.first_run)
    }
}

mod row {
    #![allow(unreachable_pub, reason = "the macro declares public rows")]

    use super::{Arc, Level, Verdict, table};

    table! {
        /// The columns of `compare` that a benchmark has without a partner.
        UnmatchedRow in "compare" {
            /// `capture`.
            level: Level,
            /// `capture`.
            key: Arc<str>,
            /// `added` or `removed`.
            verdict: Verdict,
            /// Which side lacks it.
            cause: Option<String>,
            /// Always true.
            highlight: bool,
        }
    }
}

/// Compares the runs of two builds of one benchmark. [`compare_suites`] takes those of several.
///
/// Fails with [`ErrorKind::Incomplete`] if a run lost work, which would look like a gain, with
/// [`ErrorKind::Unsupported`] if nothing was measured in one, and with [`ErrorKind::Usage`] if the runs of a side hold
/// plainly different work.
pub fn compare(base: &[Run], new: &[Run], options: &Options) -> Result<Comparison, Error> {
    let mut suite = compare_suites(base, new, options)?;
    if suite.benchmarks.len() > 1 || !suite.unmatched.is_empty() {
        let message = format!(
            "the runs are of several benchmarks, {}; use `compare_suites`. {SUBMISSIONS_ADVICE}",
            listed(suite.names().iter())
        );
        return Err(Error::new(ErrorKind::Usage, "compare", message));
    }
    Ok(suite.benchmarks.remove(0).comparison)
}

const SUBMISSIONS_ADVICE: &str = "If the files are the submissions of one run, put them in a subfolder";

/// Compares the runs of two builds, benchmark by benchmark. Runs are of one benchmark by their tag `benchmark`, by
/// the name of their folder or file, or else by their work. It fails as [`compare`] does, but takes different work.
///
/// ```
/// use rgp_analyze::compare::{Options, compare_suites};
/// use rgp_analyze::store::runs;
///
/// let suite = compare_suites(&runs("../testdata/runs/before")?, &runs("../testdata/runs/after")?, &Options::default())?;
/// assert!(suite.has_regression() && suite.benchmarks().len() == 1);
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub fn compare_suites(base: &[Run], new: &[Run], options: &Options) -> Result<SuiteComparison, Error> {
    options.check()?;
    if base.is_empty() || new.is_empty() {
        return Err(Error::new(ErrorKind::Usage, "compare", "a side has no runs; give at least one capture on each"));
    }
    let by_name = match_by_name(base, new, options)?;
    let suite = SuiteComparison::of(&by_name, options)?;
    // Most runs are what their names say, so their work is looked at only where comparing them showed a need.
    let mut by_work = Vec::new();
    for runs in &by_name {
        let compared = suite.benchmarks.iter().find(|benchmark| benchmark.name == runs.name);
        if compared.is_some_and(|benchmark| benchmark.comparison.has_different_work) {
            by_work.extend(match_by_work(runs, options)?);
        } else {
            by_work.push(runs.clone());
        }
    }
    if by_work.len() == by_name.len() {
        return Ok(suite);
    }
    drop(suite);
    Ok(SuiteComparison { is_told_by_work: true, ..SuiteComparison::of(&by_work, options)? })
}

impl SuiteComparison {
    fn of(all: &[BenchmarkRuns], options: &Options) -> Result<Self, Error> {
        if !all.iter().any(BenchmarkRuns::has_both_sides) {
            return Err(nothing_in_common(all));
        }
        let options =
            Options { benchmarks: all.iter().filter(|runs| runs.has_both_sides()).count(), ..options.clone() };
        let mut suite = Self { benchmarks: Vec::new(), unmatched: Vec::new(), is_told_by_work: false };
        for runs in all {
            if runs.has_both_sides() {
                let comparison = compare_repeats(&runs.base, &runs.new, &options)?;
                suite.benchmarks.push(ComparedBenchmark { name: runs.name.clone(), comparison });
                continue;
            }
            let (verdict, only) =
                if runs.base.is_empty() { (Verdict::Added, &runs.new) } else { (Verdict::Removed, &runs.base) };
            let name = runs.name.clone().unwrap_or_default();
            suite.unmatched.push(UnmatchedBenchmark { name, verdict, first_run: only[0].name().into() });
        }
        suite.benchmarks.sort_by_key(|benchmark| {
            let comparison = &benchmark.comparison;
            let change = comparison.rows().first().and_then(|whole| whole.change).unwrap_or(0.0);
            Reverse((comparison.has_regression(), comparison.may_have_regression(), (change * 1e6) as i64))
        });
        Ok(suite)
    }

    /// The benchmarks that both builds ran, at least one: regressions first, and then by the change of the whole.
    pub fn benchmarks(&self) -> &[ComparedBenchmark] {
        &self.benchmarks
    }

    /// Those that only one build ran.
    pub fn unmatched(&self) -> &[UnmatchedBenchmark] {
        &self.unmatched
    }

    /// The comparison, if all the runs are of one benchmark.
    pub fn only(&self) -> Option<&Comparison> {
        self.benchmarks[0].name.is_none().then(|| &self.benchmarks[0].comparison)
    }

    /// The benchmark of this name, or without one the first.
    pub fn benchmark(&self, name: Option<&str>) -> Result<&ComparedBenchmark, Error> {
        let Some(name) = name else { return Ok(&self.benchmarks[0]) };
        self.benchmarks.iter().find(|benchmark| benchmark.name.as_deref() == Some(name)).ok_or_else(|| {
            let names: Vec<_> = self.benchmarks.iter().filter_map(|benchmark| benchmark.name.as_ref()).collect();
            let advice = if names.is_empty() {
                "all the runs are of one".into()
            } else {
                format!("choose from {}", listed(names.iter()))
            };
            Error::new(ErrorKind::Usage, name, format!("the sides have no such benchmark in common; {advice}"))
        })
    }

    fn names(&self) -> Vec<&str> {
        let compared = self.benchmarks.iter().filter_map(|benchmark| benchmark.name.as_deref());
        compared.chain(self.unmatched.iter().map(|benchmark| benchmark.name.as_str())).collect()
    }

    /// The table `compare` of all benchmarks, as [`table`](Self::table) makes it, and a row for each unmatched one.
    pub fn rows(&self) -> Table {
        let mut tables = vec![self.table(|comparison| comparison.rows().clone().into_table())];
        for benchmark in &self.unmatched {
            let row = row::UnmatchedRow {
                level: Level::Capture,
                key: WHOLE_KEY.into(),
                verdict: benchmark.verdict,
                cause: Some(benchmark.message()),
                highlight: true,
            };
            tables.push(with_benchmark(&Table::from_rows([row]), &benchmark.name));
        }
        Table::concat(&tables).expect("there is a table")
    }

    /// One table of each comparison, joined. If there are several benchmarks, its first column is `benchmark`.
    pub fn table(&self, of: impl Fn(&Comparison) -> Table) -> Table {
        let named = |benchmark: &ComparedBenchmark| match &benchmark.name {
            Some(name) => with_benchmark(&of(&benchmark.comparison), name),
            None => of(&benchmark.comparison),
        };
        Table::concat(&self.benchmarks.iter().map(named).collect::<Vec<_>>()).expect("there is a benchmark")
    }

    fn count(&self, is_counted: fn(&Comparison) -> bool) -> usize {
        self.benchmarks.iter().filter(|benchmark| is_counted(&benchmark.comparison)).count()
    }

    /// Whether [`Comparison::has_regression`] holds for a benchmark.
    pub fn has_regression(&self) -> bool {
        self.count(Comparison::has_regression) > 0
    }

    /// Whether [`Comparison::may_have_regression`] holds for a benchmark.
    pub fn may_have_regression(&self) -> bool {
        self.count(Comparison::may_have_regression) > 0
    }

    /// Whether [`Comparison::needs_more_runs`] holds for a benchmark.
    pub fn needs_more_runs(&self) -> bool {
        self.count(Comparison::needs_more_runs) > 0
    }

    /// Whether the new build lacks a benchmark of the base. It may have crashed, and so hide a regression.
    pub fn lacks_benchmark(&self) -> bool {
        self.unmatched.iter().any(|benchmark| benchmark.verdict == Verdict::Removed)
    }

    /// The answer in a sentence or two. It has no text of the user's.
    pub fn headline(&self) -> String {
        if let Some(only) = self.only() {
            return only.headline().into();
        }
        let all = units::counted(self.benchmarks.len() as u64, "benchmark");
        let mut headline = if self.has_regression() {
            format!("Regression in {} of {all}.", self.count(Comparison::has_regression))
        } else if self.needs_more_runs() {
            format!(
                "Unsure: too few runs to prove what looks slower in {} of {all}.",
                self.count(Comparison::needs_more_runs)
            )
        } else if self.may_have_regression() {
            format!(
                "No regression is proven, but rows look slower in {} of {all}.",
                self.count(Comparison::may_have_regression)
            )
        } else if self.count(|one| one.rows().first().is_some_and(|whole| whole.verdict == Verdict::Unsure)) > 0 {
            format!("No regression is proven in {all}.")
        } else {
            format!("No regression in {all}.")
        };
        for (verdict, side) in [(Verdict::Removed, "The new build"), (Verdict::Added, "The base")] {
            let lacking = self.unmatched.iter().filter(|benchmark| benchmark.verdict == verdict).count();
            if lacking > 0 {
                headline += &format!(" {side} lacks {}.", units::counted(lacking as u64, "other benchmark"));
            }
        }
        headline
    }

    /// Reasons to doubt the answer, the unmatched benchmarks first.
    pub fn warnings(&self) -> Vec<String> {
        self.unmatched.iter().map(UnmatchedBenchmark::message).chain(self.remarks(Comparison::warnings)).collect()
    }

    /// What is worth knowing and does not bear on the answer.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.remarks(Comparison::notes);
        if self.is_told_by_work {
            notes.insert(
                0,
                format!("the runs hold different work, so they are taken for several benchmarks. {SUBMISSIONS_ADVICE}"),
            );
        }
        notes
    }

    fn remarks(&self, of: fn(&Comparison) -> &[String]) -> Vec<String> {
        merged_remarks(
            &self.benchmarks.iter().map(|one| (one.name.as_deref(), of(&one.comparison))).collect::<Vec<_>>(),
        )
    }
}

fn with_benchmark(table: &Table, name: &str) -> Table {
    table.with_first(Column::new("benchmark", Type::Name, None, "The benchmark that the row is about."), name)
}
