//! Two builds, compared.

use std::cmp::Reverse;

use crate::columns::Rows;
use crate::compare::difference::Cause;
use crate::compare::findings::ComparisonFindings;
use crate::compare::label_matching::LabelMatcher;
use crate::compare::options::Options;
use crate::compare::pairing::Pairing;
use crate::compare::parts::part::ChangePart;
use crate::compare::repeats::Repeats;
use crate::compare::rows::{Change, CounterChange, Level, Verdict};
use crate::compare::shader::pairs::{ShaderPair, shader_pairs};
use crate::compare::time_unit::TimeUnit;
use crate::compare::warnings::different_work;
use crate::error::Error;
use crate::store::Run;

/// What [`compare`](fn@super::compare) found.
#[derive(Clone, Debug)]
pub struct Comparison {
    findings: ComparisonFindings,
    base_run: Run,
    new_run: Run,
    threshold: f64,
    min_ns: i64,
    min_ticks: i64,
    unit: TimeUnit,
    /// The runs of a side are not all alike.
    pub(super) has_different_work: bool,
    pub(super) shader_pairs: Vec<ShaderPair>,
}

/// A row of the table `compare`, with its cause as data.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplainedChange {
    /// The row.
    pub row: Change,
    /// What its column `cause` says.
    pub cause: Cause,
}

/// Compares the runs of two builds of one benchmark. Each side has at least one.
pub(super) fn compare_repeats(base: &[Run], new: &[Run], options: &Options) -> Result<Comparison, Error> {
    options.monitor.begin((base.len() + new.len()) as u64);
    let mut labels = LabelMatcher::default();
    let base_repeats = Repeats::read(base, &mut labels, options)?;
    let options = &options.in_unit(base_repeats.conditions.unit());
    let new_repeats = Repeats::read(new, &mut labels, options)?;
    if base_repeats.conditions.units.union(&new_repeats.conditions.units).count() > 1 {
        drop((base_repeats, new_repeats));
        return compare_repeats(base, new, &options.in_unit(TimeUnit::Cycles));
    }
    let pairing = Pairing::new(&base_repeats, &new_repeats, &labels);
    Ok(Comparison {
        findings: ComparisonFindings::of(&pairing, options),
        base_run: base[base_repeats.median_run()].clone(),
        new_run: new[new_repeats.median_run()].clone(),
        threshold: options.threshold,
        min_ns: options.min_ns,
        min_ticks: options.min_ticks(),
        unit: options.unit,
        has_different_work: [&base_repeats, &new_repeats].into_iter().any(|side| different_work(side, "").is_some()),
        shader_pairs: shader_pairs(&pairing),
    })
}

impl Comparison {
    /// The table `compare`: the whole capture, then every region, pipeline and event by time lost.
    pub fn rows(&self) -> &Rows<Change> {
        &self.findings.rows
    }

    /// The rows with their causes, in the order of the table.
    pub fn explained_rows(&self) -> impl Iterator<Item = ExplainedChange> {
        let rows = self.findings.rows.iter().zip(&self.findings.causes);
        rows.map(|(row, cause)| ExplainedChange { row, cause: cause.clone() })
    }

    /// The highlighted rows: the whole capture, then those that are slower, and then the others by the time that moved.
    pub fn highlights(&self) -> Vec<ExplainedChange> {
        let mut changes: Vec<_> = self.explained_rows().filter(|change| change.row.highlight).collect();
        changes.sort_by_key(|ExplainedChange { row, cause }| {
            let is_guess = row.verdict == Verdict::Unsure && !cause.has_evidence();
            (
                row.level != Level::Capture,
                row.verdict != Verdict::Slower,
                is_guess,
                Reverse(row.times().lost().unsigned_abs()),
            )
        });
        changes
    }

    /// The table `compare_parts`: each row's change of time, in parts that sum to it exactly.
    pub fn parts(&self) -> &Rows<ChangePart> {
        &self.findings.parts
    }

    /// What its times count.
    pub fn unit(&self) -> TimeUnit {
        self.unit
    }

    /// The counters of both builds.
    pub fn counters(&self) -> &Rows<CounterChange> {
        &self.findings.counters
    }

    /// Whether a row is `slower`, or the work added, less that removed, raised the whole by the threshold. It takes
    /// about four runs a side to show either.
    pub fn has_regression(&self) -> bool {
        self.findings.has_regression()
    }

    /// Whether there is a regression, or something looks like one that the runs are too few or too noisy to prove.
    pub fn may_have_regression(&self) -> bool {
        self.has_regression() || self.findings.looks_slower
    }

    /// Whether the runs are too few to prove anything, while the whole or a region looks slower by the margin. A job
    /// must not pass on that: it would pass whatever had changed.
    pub fn needs_more_runs(&self) -> bool {
        self.findings.needs_more_runs
    }

    /// The answer in a sentence or two.
    pub fn headline(&self) -> &str {
        &self.findings.headline
    }

    /// Reasons to doubt the answer, such as another GPU, or repeats that hold different work.
    pub fn warnings(&self) -> &[String] {
        &self.findings.warnings
    }

    /// What is worth knowing and does not bear on the answer, such as which runs are outliers.
    pub fn notes(&self) -> &[String] {
        &self.findings.notes
    }

    /// The smallest change that was taken to matter, as a fraction.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// The least time lost or gained that was taken to matter.
    pub fn min_ns(&self) -> i64 {
        self.min_ns
    }

    /// The same in its [`unit`](Self::unit).
    pub fn min_time(&self) -> i64 {
        self.min_ticks
    }

    /// The base run of the median time.
    pub fn base_run(&self) -> &Run {
        &self.base_run
    }

    /// The new run of the median time.
    pub fn new_run(&self) -> &Run {
        &self.new_run
    }
}
