//! `rgp trend FILE...`

use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
use clap::{ValueEnum, ValueHint};
use rgp_analyze::compare::{Cause, HistoryOrder, LastingChange, Level, SeriesPoint, TimeUnit, Trend, Verdict, trend};
use rgp_analyze::units;

use super::compare::criteria::Criteria;
use super::compare::runs::PathTags;
use super::compare::view::{MAX_ROWS, ShownChange, list};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Format, OutputShape};
use crate::terminal::{self, Screen, chart, printable};

/// Benchmarks beyond this many get no chart.
const MAX_CHARTS: usize = 8;

/// Where in an ordered history each lasting change began, and why
#[derive(Debug, clap::Args)]
#[command(after_help = "\
A change is pending until it has lasted three builds. Finding one does not change the exit status.

Examples:
  rgp trend nightly/                                   in name order, with build-9 before build-10
  rgp trend store --repository ~/engine                in the order of the commits
  rgp trend 'store#date>=2026-03-01' --output trend.md
  rgp trend nightly/ --series --output times.parquet   the times, for plotting")]
pub(crate) struct TrendArgs {
    /// Captures, folders of them or stores. A subfolder of captures is one run
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// A tag; git or git:TAG, for the history of commits; captured, for the captures' own dates; or given [default: git
    /// if it knows the tag commit, else a tag such as build or date, else given]
    #[arg(long, value_name = "ORDER")]
    order: Option<String>,
    /// The git repository whose history gives the order [default: that of the working folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    repository: Option<PathBuf>,
    #[command(flatten)]
    criteria: Criteria,
    #[command(flatten)]
    path_tags: PathTags,
    /// Exit with 3 if a run was left out because work is missing from it
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Box<TrendOutput>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
struct TrendOutput {
    /// Show every row, not only those that tell something. Machine formats always do
    #[arg(long)]
    all: bool,
    /// Give the time of each region and pipeline in each build, in place of the changes
    #[arg(long)]
    series: bool,
    /// The form of the result [default: by the extension of --output, else table]
    #[arg(long, short, value_enum, ignore_case = true)]
    format: Option<TrendFormat>,
    /// Write to this file, not to stdout
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    shape: OutputShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum TrendFormat {
    Rows(Format),
    Markdown,
}

impl ValueEnum for TrendFormat {
    fn value_variants<'a>() -> &'a [Self] {
        use Format::{Csv, Json, Parquet, Spreadsheet, Table};
        &[
            Self::Rows(Table),
            Self::Rows(Csv),
            Self::Rows(Spreadsheet),
            Self::Rows(Json),
            Self::Rows(Parquet),
            Self::Markdown,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Rows(format) => format.to_possible_value(),
            Self::Markdown => Some(PossibleValue::new("markdown").alias("md").help("A summary for a job's page")),
        }
    }
}

impl TrendOutput {
    fn format(&self) -> TrendFormat {
        let of_path = |path: &Path| TrendFormat::from_str(path.extension()?.to_str()?, true).ok();
        self.format.or(self.output.as_deref().and_then(of_path)).unwrap_or(TrendFormat::Rows(Format::Table))
    }

    fn write(&self, trend: &Trend) -> Result<(), Failure> {
        let path = self.output.as_deref();
        let TrendFormat::Rows(format) = self.format() else {
            return output::write_text(path, &rgp_report::trend_markdown(trend));
        };
        if self.series {
            return output::write_table(trend.series().into_table(), format, &self.shape, path);
        }
        if format == Format::Table && self.shape.is_whole() {
            return output::write_text(path, &view(trend, self.all, Screen::of(path)));
        }
        for note in trend.rows().notes() {
            terminal::note(note);
        }
        output::write_table(trend.rows().clone().into_table(), format, &self.shape, path)
    }
}

pub(crate) fn run(args: TrendArgs) -> Outcome {
    if args.output.series && args.output.format() == TrendFormat::Markdown {
        return Err(Failure::new("--series gives a table; use --format table, csv, json or parquet"));
    }
    let order = HistoryOrder::parse(args.order.as_deref(), args.repository.as_deref())?;
    let runs = args.path_tags.find_runs(&args.files)?;
    let trend = args.criteria.with_progress(runs.len(), |options| trend(&runs, &options.clone().order(order)))?;
    args.output.write(&trend)?;
    for error in trend.skipped() {
        terminal::warning(&format!("left out {error}"));
    }
    for warning in trend.warnings() {
        terminal::warning(warning);
    }
    for note in trend.notes() {
        terminal::note(note);
    }
    Ok(if args.strict && !trend.skipped().is_empty() { Status::Incomplete } else { Status::Done })
}

fn view(trend: &Trend, shows_all: bool, screen: Screen) -> String {
    let wholes: Vec<_> = trend.series().iter().filter(|point| point.level == Level::Capture).collect();
    let benchmarks = wholes.chunk_by(|a, b| a.benchmark == b.benchmark);
    let mut text: String = benchmarks.take(MAX_CHARTS).map(|points| overview(points, screen)).collect();
    let rows: Vec<_> = trend.rows().iter().zip(trend.causes()).filter(|(row, _)| shows_all || row.highlight).collect();
    let mut shown = 0;
    for rows in rows.chunk_by(|a, b| a.0.run == b.0.run && a.0.benchmark == b.0.benchmark) {
        let entries: Vec<_> = rows.iter().take(if shows_all { usize::MAX } else { MAX_ROWS }).map(entry).collect();
        let first = &rows[0].0;
        let mut heading = format!("From {} on", first.build());
        if let Some(benchmark) = &first.benchmark {
            heading += &format!(", in {benchmark}");
        }
        if rows.iter().all(|(row, _)| row.verdict == Verdict::Pending) {
            heading += ", so far";
        }
        text += &format!("\n{}\n{}", screen.bold(&printable(&heading)), list(&entries, screen));
        shown += entries.len();
    }
    text += &format!("\n{}\n", trend.headline());
    if shown < trend.rows().len() {
        text += &format!("{}\n", screen.dim(&format!("--all shows all {} rows.", trend.rows().len())));
    }
    text
}

/// The whole time of one benchmark through the history, drawn from 0.
fn overview(points: &[SeriesPoint], screen: Screen) -> String {
    let unit = if points[0].ns.is_some() { TimeUnit::Nanoseconds } else { TimeUnit::Cycles };
    let time = |point: &SeriesPoint| point.ns.or(point.cycles).unwrap_or(0);
    let least = points.iter().map(time).min().unwrap_or(0);
    let most = points.iter().map(time).max().unwrap_or(0).max(1);
    let share = |points: &[SeriesPoint]| {
        points.iter().map(|point| time(point) as f64 / most as f64).sum::<f64>() / points.len() as f64
    };
    let shares: Vec<_> = points.chunks(points.len().div_ceil(screen.width.min(120))).map(share).collect();
    let benchmark = points[0].benchmark.as_ref().map(|name| format!("{}: ", printable(name))).unwrap_or_default();
    let heading = format!(
        "{benchmark}GPU time of {}, between {} and {}",
        units::counted(points.len() as u64, "build"),
        unit.describe(least),
        unit.describe(most)
    );
    format!("{}\n{}\n", screen.bold(&heading), chart::columns(&shares, 3).join("\n"))
}

fn entry((row, cause): &(LastingChange, &Cause)) -> ShownChange {
    ShownChange {
        verdict: row.verdict,
        title: row.title(),
        times: row.times(),
        change: row.change,
        interval: None,
        remarks: cause.phrases(),
    }
}
