//! `rgp compare BASE NEW`

use std::path::{Path, PathBuf};

use clap::{ValueEnum, ValueHint};

use rgp_analyze::Error;
use rgp_analyze::compare::{Comparison, ShaderComparison, SuiteComparison, compare_suites};
use rgp_report::PageOptions;

use super::criteria::Criteria;
use super::runs::PathTags;
use super::{listings, parts, view};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, OutputShape};
use crate::terminal::{self, Screen};

/// What got slower between two builds, how surely, and why
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rgp compare before/ after/                                    folders of repeats: 4 runs a side or more, best 8
  rgp compare a.rgp b.rgp                                       all that is exact, from one capture each
  rgp compare before/ after/ --also pr.md --also junit.xml      in CI
  rgp compare 'store#commit=abc' after/ --threshold 5%          against stored runs
  rgp compare monday/ tuesday/                                  suites: a folder of repeats for each benchmark
  rgp compare 'store#date>=2026-03-01' tonight/                 one run against a history of 8 or more
  rgp compare before/ after/ --parts                            the parts that add up to each change
  rgp compare before/ after/ --shader Lighting                  a tally, and two listings side by side
  rgp compare before/ after/ --shader --output shader.md        the tally, for a pull request

Exit status:
  0  no regression
  1  a regression
  2  bad usage, or input that cannot be read
  3  a capture is incomplete, or the new build lacks a benchmark
  4  the whole or a region looks slower, and the runs are too few to prove it")]
pub(crate) struct CompareArgs {
    /// The old build: a capture, a folder of repeats or of benchmarks, or a store. A subfolder of captures is one run
    #[arg(value_hint = ValueHint::AnyPath)]
    base: PathBuf,
    /// The new build, likewise
    #[arg(value_hint = ValueHint::AnyPath)]
    new: PathBuf,
    #[command(flatten)]
    criteria: Criteria,
    #[command(flatten)]
    path_tags: PathTags,
    /// Exit with 0, not 3, if the new build lacks a benchmark
    #[arg(long)]
    allow_missing: bool,
    /// Exit with 1 also if something looks slower but the runs are too few or too noisy to prove it
    #[arg(long)]
    fail_unsure: bool,
    /// Exit with 0, not 4, if something looks slower but the runs are too few to prove anything
    #[arg(long, conflicts_with = "fail_unsure")]
    allow_unsure: bool,
    #[command(flatten)]
    delivery: Box<CompareOutput>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
struct CompareOutput {
    /// Show every row, not only those that tell something. Machine formats always do
    #[arg(long)]
    all: bool,
    /// Give the parts that add up to each change, in place of the times
    #[arg(long, conflicts_with_all = ["counters", "shader"])]
    parts: bool,
    /// Give the counters of both builds, in place of the times
    #[arg(long)]
    counters: bool,
    /// Give the tally and the two listings of a shader, in place of the times. PATTERN is a label, a kernel's name or
    /// a hash; without it, the changed shader that lost the most time
    #[arg(long, value_name = "PATTERN", num_args = 0..=1, default_missing_value = "*", conflicts_with = "counters")]
    shader: Option<String>,
    /// With --shader, give only the tally by kind of instruction, loop and source line
    #[arg(long, requires = "shader")]
    tally: bool,
    /// In a suite, the benchmark of --shader [default: the one that lost the most] and of the HTML page [default: all]
    #[arg(long, value_name = "NAME")]
    benchmark: Option<String>,
    /// Leave file names, tags, labels, kernel names, source and code out of the HTML page, for a public report
    #[arg(long)]
    redact: bool,
    /// The form of the result [default: by the extension of --output, else table]
    #[arg(long, short, value_enum, ignore_case = true)]
    format: Option<CompareFormat>,
    /// Write to this file, not to stdout
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write this file too, in the form that its extension names: .md, .xml, .html, .json, .csv or .parquet
    #[arg(long, value_name = "PATH")]
    also: Vec<PathBuf>,
    #[command(flatten)]
    shape: OutputShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CompareFormat {
    Rows(output::Format),
    Markdown,
    Junit,
    Html,
}

impl ValueEnum for CompareFormat {
    fn value_variants<'a>() -> &'a [Self] {
        use output::Format::{Csv, Json, Parquet, Spreadsheet, Table};
        &[
            Self::Rows(Table),
            Self::Rows(Csv),
            Self::Rows(Spreadsheet),
            Self::Rows(Json),
            Self::Rows(Parquet),
            Self::Markdown,
            Self::Junit,
            Self::Html,
        ]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        let value = clap::builder::PossibleValue::new;
        match self {
            Self::Html => Some(value("html").alias("htm").help("One page, with both builds on a time line")),
            Self::Rows(format) => format.to_possible_value(),
            Self::Markdown => Some(value("markdown").alias("md").help("A comment for a pull request")),
            Self::Junit => {
                Some(value("junit").alias("xml").help("JUnit XML, with a test for each region and pipeline"))
            }
        }
    }
}

impl CompareFormat {
    const TABLE: Self = Self::Rows(output::Format::Table);

    fn of(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }
}

pub(crate) fn run(args: CompareArgs) -> Outcome {
    let delivery = &args.delivery;
    let output = delivery.output.as_deref();
    let mut outputs =
        vec![(delivery.format.or(output.and_then(CompareFormat::of)).unwrap_or(CompareFormat::TABLE), output)];
    for path in &delivery.also {
        let unknown = || {
            Failure::new(format!(
                "{}: the extension names no format; use .md, .xml, .html, .json, .csv or .parquet",
                path.display()
            ))
        };
        outputs.push((CompareFormat::of(path).ok_or_else(unknown)?, Some(path)));
    }
    if delivery.redact && outputs.iter().any(|&(format, _)| format != CompareFormat::Html) {
        return Err(Failure::new("--redact is for the HTML page alone; write only that, as in --output diff.html"));
    }
    let is_table = matches!(outputs[0].0, CompareFormat::Rows(_));
    if (delivery.parts || delivery.counters) && !is_table {
        return Err(Failure::new("--parts and --counters give tables; use --format table, csv, json or parquet"));
    }
    if delivery.shader.is_some() && !is_table && outputs[0].0 != CompareFormat::Markdown {
        return Err(Failure::new("--shader gives tables; use --format table, markdown, csv, json or parquet"));
    }
    let base = args.path_tags.find_runs(std::slice::from_ref(&args.base))?;
    let new = args.path_tags.find_runs(std::slice::from_ref(&args.new))?;
    let suite = args.criteria.with_progress(base.len() + new.len(), |options| compare_suites(&base, &new, options))?;
    suite.benchmark(delivery.benchmark.as_deref())?;
    let shader = match &delivery.shader {
        Some(pattern) => Some(chosen(&suite, delivery)?.shader(pattern)?),
        None => None,
    };
    for &(format, path) in &outputs {
        match (&shader, format) {
            (Some(shader), CompareFormat::Rows(format)) => write_shader(shader, delivery, format, path)?,
            (Some(shader), CompareFormat::Markdown) if path == output => {
                output::write_text(path, &rgp_report::shader_markdown(shader))?;
            }
            _ => write(&suite, &args, format, path)?,
        }
    }
    for note in shader.iter().flat_map(|shader| &shader.notes) {
        terminal::note(note);
    }
    for warning in suite.warnings() {
        terminal::warning(&warning);
    }
    for note in suite.notes() {
        terminal::note(&note);
    }
    // A job's log should always say why it passed or failed.
    let is_headline_shown = output.is_none() && matches!(outputs[0].0, CompareFormat::TABLE | CompareFormat::Markdown);
    if !is_headline_shown || !delivery.is_of_times() {
        terminal::note(&suite.headline());
    }
    let status = args.status(&suite);
    if status == Status::Unsure {
        terminal::note("it looks slower, so the exit status is 4; take more runs, or pass --allow-unsure");
    } else if status == Status::Incomplete {
        terminal::note("a benchmark is missing, so the exit status is 3; if it was retired, pass --allow-missing");
    }
    Ok(status)
}

impl CompareOutput {
    fn is_of_times(&self) -> bool {
        !self.parts && !self.counters && self.shader.is_none()
    }
}

impl CompareArgs {
    fn status(&self, suite: &SuiteComparison) -> Status {
        if suite.has_regression() || (self.fail_unsure && suite.may_have_regression()) {
            Status::Found
        } else if suite.lacks_benchmark() && !self.allow_missing {
            Status::Incomplete
        } else if suite.needs_more_runs() && !self.allow_unsure {
            Status::Unsure
        } else {
            Status::Done
        }
    }
}

fn write(
    suite: &SuiteComparison,
    args: &CompareArgs,
    format: CompareFormat,
    path: Option<&Path>,
) -> Result<(), Failure> {
    match format {
        CompareFormat::Html => output::write_text(path, &page(suite, &args.delivery)?),
        CompareFormat::Markdown => output::write_text(path, &rgp_report::suite_markdown(suite)),
        CompareFormat::Junit => {
            let fails = args.status(suite) != Status::Done;
            output::write_to(path, |out| rgp_report::write_suite_junit(suite, fails, out))
        }
        CompareFormat::Rows(format) => write_rows(suite, &args.delivery, format, path),
    }
}

fn page(suite: &SuiteComparison, delivery: &CompareOutput) -> Result<String, Error> {
    let options = PageOptions::default().redact(delivery.redact);
    match delivery.benchmark.as_deref() {
        Some(name) => rgp_report::comparison_page_with(&suite.benchmark(Some(name))?.comparison, options),
        None => rgp_report::suite_page(suite, options),
    }
}

/// The comparison whose listings are given.
fn chosen<'a>(suite: &'a SuiteComparison, delivery: &CompareOutput) -> Result<&'a Comparison, Failure> {
    let benchmark = suite.benchmark(delivery.benchmark.as_deref())?;
    if let Some(name) = &benchmark.name
        && delivery.benchmark.is_none()
    {
        terminal::note(&format!("listings are of one benchmark, here `{name}`; --benchmark chooses another"));
    }
    Ok(&benchmark.comparison)
}

fn write_shader(
    shader: &ShaderComparison,
    delivery: &CompareOutput,
    format: output::Format,
    path: Option<&Path>,
) -> Result<(), Failure> {
    if format == output::Format::Table && delivery.shape.is_whole() {
        let view = if delivery.tally { listings::tally } else { listings::view };
        return output::write_text(path, &view(shader, Screen::of(path)));
    }
    terminal::note(&shader.title());
    let table = if delivery.tally { shader.tally.clone().into_table() } else { shader.listings.clone().into_table() };
    output::write_table(table, format, &delivery.shape, path)
}

fn write_rows(
    suite: &SuiteComparison,
    delivery: &CompareOutput,
    format: output::Format,
    path: Option<&Path>,
) -> Result<(), Failure> {
    let is_view = format == output::Format::Table && delivery.shape.is_whole();
    let screen = Screen::of(path);
    let table = if delivery.parts && is_view {
        return output::write_text(path, &parts::view(suite, delivery.all, screen));
    } else if delivery.parts {
        suite.table(|comparison| comparison.parts().clone().into_table())
    } else if delivery.counters {
        suite.table(|comparison| comparison.counters().clone().into_table())
    } else if is_view {
        return output::write_text(path, &view::suite(suite, delivery.all, screen));
    } else {
        suite.rows()
    };
    for note in table.notes().iter().collect::<std::collections::BTreeSet<_>>() {
        terminal::note(note);
    }
    output::write_table(table, format, &delivery.shape, path)
}
