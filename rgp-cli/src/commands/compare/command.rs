//! `rgp compare BASE NEW`

use std::path::{Path, PathBuf};

use clap::{ValueEnum, ValueHint};
use rgp_analyze::Table;
use rgp_analyze::compare::{Comparison, compare};

use super::criteria::Criteria;
use super::runs::find_runs;
use super::{listings, view};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Shape};
use crate::terminal::{self, Screen};

/// What got slower between two builds, how surely, and why
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rgp compare before/ after/                                    folders of repeats: 4 runs a side or more, best 8
  rgp compare a.rgp b.rgp                                       all that is exact, from one capture each
  rgp compare before/ after/ --also pr.md --also junit.xml      in CI
  rgp compare 'store#commit=abc' after/ --threshold 5%          against stored runs
  rgp compare before/ after/ --shader Lighting                  two listings side by side

Exit status:
  0  no regression
  1  a regression
  2  bad usage, or input that cannot be read
  3  a capture is incomplete
  4  the whole or a region looks slower, and the runs are too few to prove it")]
pub(crate) struct CompareArgs {
    /// The old build: a capture, a folder of repeats, or a store. A subfolder of captures is one run
    #[arg(value_hint = ValueHint::AnyPath)]
    base: PathBuf,
    /// The new build, likewise
    #[arg(value_hint = ValueHint::AnyPath)]
    new: PathBuf,
    #[command(flatten)]
    criteria: Criteria,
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
    /// Give the counters of both builds, in place of the times
    #[arg(long)]
    counters: bool,
    /// Give the two listings of a shader with their costs, in place of the times. PATTERN is a label, a kernel's name
    /// or a hash; without it, the changed shader that lost the most time
    #[arg(long, value_name = "PATTERN", num_args = 0..=1, default_missing_value = "*", conflicts_with = "counters")]
    shader: Option<String>,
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
    shape: Shape,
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
    if !delivery.is_of_times() && !matches!(outputs[0].0, CompareFormat::Rows(_)) {
        return Err(Failure::new("--shader and --counters give tables; use --format table, csv, json or parquet"));
    }
    let base = find_runs(std::slice::from_ref(&args.base))?;
    let new = find_runs(std::slice::from_ref(&args.new))?;
    let comparison = args.criteria.with_progress(base.len() + new.len(), |options| compare(&base, &new, options))?;
    for &(format, path) in &outputs {
        write(&comparison, &args, format, path)?;
    }
    comparison.warnings().iter().for_each(|warning| terminal::warning(warning));
    comparison.notes().iter().for_each(|note| terminal::note(note));
    // A job's log should always say why it passed or failed.
    if output.is_some()
        || !matches!(outputs[0].0, CompareFormat::TABLE | CompareFormat::Markdown)
        || !delivery.is_of_times()
    {
        terminal::note(comparison.headline());
    }
    let status = args.status(&comparison);
    if status == Status::Unsure {
        terminal::note("it looks slower, so the exit status is 4; take more runs, or pass --allow-unsure");
    }
    Ok(status)
}

impl CompareOutput {
    fn is_of_times(&self) -> bool {
        !self.counters && self.shader.is_none()
    }
}

impl CompareArgs {
    fn status(&self, comparison: &Comparison) -> Status {
        if comparison.has_regression() || (self.fail_unsure && comparison.may_have_regression()) {
            Status::Found
        } else if comparison.needs_more_runs() && !self.allow_unsure {
            Status::Unsure
        } else {
            Status::Done
        }
    }
}

fn write(
    comparison: &Comparison,
    args: &CompareArgs,
    format: CompareFormat,
    path: Option<&Path>,
) -> Result<(), Failure> {
    match format {
        CompareFormat::Html => output::write_text(path, &rgp_report::comparison_page(comparison)?),
        CompareFormat::Markdown => output::write_text(path, &rgp_report::comparison_markdown(comparison)),
        CompareFormat::Junit => {
            let fails = args.status(comparison) != Status::Done;
            output::write_to(path, |out| rgp_report::write_comparison_junit(comparison, fails, out))
        }
        CompareFormat::Rows(format) => write_rows(comparison, &args.delivery, format, path),
    }
}

fn write_rows(
    comparison: &Comparison,
    delivery: &CompareOutput,
    format: output::Format,
    path: Option<&Path>,
) -> Result<(), Failure> {
    let is_view = format == output::Format::Table && delivery.shape.is_whole();
    let screen = Screen::of(path);
    let listings = delivery.shader.as_ref().map(|pattern| comparison.listings(pattern)).transpose()?;
    let table: &Table = match &listings {
        Some(listings) if is_view => {
            output::write_text(path, &listings::view(listings, screen))?;
            listings.notes().iter().skip(1).for_each(|note| terminal::note(note));
            return Ok(());
        }
        Some(listings) => listings,
        None if delivery.counters => comparison.counters(),
        None if is_view => return output::write_text(path, &view::comparison(comparison, delivery.all, screen)),
        None => comparison.rows(),
    };
    table.notes().iter().for_each(|note| terminal::note(note));
    output::write_table(table.clone(), format, &delivery.shape, path)
}
