//! `rgp check FILE... --budget FILE.toml`

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::builder::PossibleValue;
use clap::{ValueEnum, ValueHint};
use console::Style;
use rgp_analyze::budget::{Budget, BudgetOutcome, Check, Verdict};
use rgp_analyze::store::Run;
use rgp_analyze::units::{self, counted};
use rgp_analyze::{Capture, batch};
use rgp_format::code::short_name;

use super::compare::runs::find_runs;
use crate::input;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Format, OutputShape};
use crate::terminal::grid::{Strip, USUAL_ROWS, side_by_side};
use crate::terminal::{self, Screen};

/// Hold captures to the limits in a budget file
#[derive(Debug, clap::Args)]
#[command(after_help = r#"A budget:
  version = 1

  [frame]
  busy_ns.max = "12ms"

  [[regions]]
  region = "Frame/Post*"
  attributed_ns.max_total = "2ms"

  [[shaders]]
  scratch_bytes.max = 0
  occupancy_limit.min = "50%"

  [[barriers]]
  transitions = "*decompress"
  rows.max = 0

Examples:
  rgp check frame.rgp --budget frame.toml --init
  rgp check runs/ --budget frame.toml --also pr.md --also junit.xml
  rgp check 'store#commit=3f2a91c' --budget frame.toml --format json

Exit status: 0 within the budget, 1 a limit is broken, 2 it cannot be checked, 3 a capture is incomplete"#)]
pub(crate) struct CheckArgs {
    /// Captures, folders of runs, stores, or - for standard input. Each run is checked by itself
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// Take all files as the submissions of one run
    #[arg(long, conflicts_with = "each")]
    join: bool,
    /// Check each file of a run by itself
    #[arg(long)]
    each: bool,
    /// The budget
    #[arg(long, short, value_name = "FILE.toml", value_hint = ValueHint::FilePath)]
    budget: PathBuf,
    /// Write a new budget that these captures meet; a file that exists is never replaced
    #[arg(long, conflicts_with_all = ["output", "format", "also"])]
    init: bool,
    /// With --init, the room for noise in times [default: 30%]
    #[arg(long, value_name = "PERCENT", requires = "init", value_parser = parse_margin)]
    margin: Option<f64>,
    #[command(flatten)]
    delivery: CheckOutput,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
struct CheckOutput {
    /// The form of the result [default: by the extension of --output, else table]
    #[arg(long, short, value_enum, ignore_case = true)]
    format: Option<CheckFormat>,
    /// Write to this file, not to stdout
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Write this file too, in the form that its extension names: .md, .xml, .json, .csv or .parquet
    #[arg(long, value_name = "PATH")]
    also: Vec<PathBuf>,
    #[command(flatten)]
    shape: OutputShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CheckFormat {
    Rows(Format),
    Markdown,
    Junit,
}

impl ValueEnum for CheckFormat {
    fn value_variants<'a>() -> &'a [Self] {
        use Format::{Csv, Json, Parquet, Spreadsheet, Table};
        &[
            Self::Rows(Table),
            Self::Rows(Csv),
            Self::Rows(Spreadsheet),
            Self::Rows(Json),
            Self::Rows(Parquet),
            Self::Markdown,
            Self::Junit,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Rows(format) => format.to_possible_value(),
            Self::Markdown => Some(PossibleValue::new("markdown").alias("md").help("A comment for a pull request")),
            Self::Junit => Some(PossibleValue::new("junit").alias("xml").help("JUnit XML, with a test for each limit")),
        }
    }
}

impl CheckFormat {
    const TABLE: Self = Self::Rows(Format::Table);

    fn of(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }
}

fn parse_margin(text: &str) -> Result<f64, &'static str> {
    units::parse_percent(text).filter(|margin| (0.0..=100.0).contains(margin)).ok_or("write it as in 10%")
}

pub(crate) fn run(args: CheckArgs) -> Outcome {
    if args.init {
        let budget = Budget::starting_from(&args.runs()?, args.margin.unwrap_or(Budget::USUAL_MARGIN))?;
        budget.save(&args.budget)?;
        for note in budget.notes().iter() {
            terminal::note(note);
        }
        terminal::note(&format!("wrote {}; edit its limits to what you can afford", args.budget.display()));
        return Ok(Status::Done);
    }
    let budget = Budget::load(&args.budget)?;
    let outputs = args.outputs()?;
    let runs = args.runs()?;
    let done = AtomicUsize::new(0);
    let check = |run: &Run| {
        let checks = budget.check(run);
        done.fetch_add(1, Ordering::Relaxed);
        checks
    };
    let progress = || done.load(Ordering::Relaxed) as f64 / runs.len() as f64;
    let results = input::with_progress(&counted(runs.len() as u64, "run"), progress, || batch::map(&runs, check));

    let outcome = BudgetOutcome::new(results);
    let status = report(&outcome);
    for &(format, path) in &outputs {
        write(&outcome, format, &args.delivery.shape, path)?;
    }
    // A job's log should always say why it passed or failed.
    if outputs[0].1.is_some() || outputs[0].0 == CheckFormat::Junit {
        terminal::note(&outcome.headline());
    }
    Ok(status)
}

impl CheckArgs {
    fn runs(&self) -> Result<Vec<Run>, Failure> {
        if self.join {
            return Ok(vec![Run::of(&input::join(&self.files)?)?]);
        }
        Ok(if self.each { find_runs(&input::files(&self.files)?)? } else { find_runs(&self.files)? })
    }

    /// The main one first.
    fn outputs(&self) -> Result<Vec<(CheckFormat, Option<&Path>)>, Failure> {
        let main = self.delivery.output.as_deref();
        let format = self.delivery.format.or(main.and_then(CheckFormat::of)).unwrap_or(CheckFormat::TABLE);
        let mut outputs = vec![(format, main)];
        for path in &self.delivery.also {
            let advice = "the extension names no format; use .md, .xml, .json, .csv or .parquet";
            let format = CheckFormat::of(path).ok_or_else(|| Failure::new(format!("{}: {advice}", path.display())))?;
            outputs.push((format, Some(path)));
        }
        let mut existing = outputs.iter().filter_map(|&(_, path)| path?.canonicalize().ok());
        if self.budget.canonicalize().is_ok_and(|budget| existing.any(|path| path == budget)) {
            let budget = self.budget.display();
            return Err(Failure::new(format!("{budget}: this is the budget; choose another output file")));
        }
        Ok(outputs)
    }
}

/// Checks one capture that is already open, and prints the result for people.
pub(super) fn check_capture(capture: &Capture, budget: &Budget) -> Outcome {
    let checks = input::work_on(capture, || budget.check_capture(capture))?;
    let outcome = BudgetOutcome::new([Ok(checks)]);
    let status = report(&outcome);
    output::write_text(None, &render(&outcome, Screen::of(None)))?;
    Ok(status)
}

/// Prints the errors and warnings.
fn report(outcome: &BudgetOutcome) -> Status {
    let mut status = if outcome.is_broken() { Status::Found } else { Status::Done };
    for error in outcome.errors() {
        status = status.max(Failure::from(error.clone()).report());
    }
    for note in outcome.checks().notes().iter() {
        terminal::warning(note);
    }
    status
}

fn write(
    outcome: &BudgetOutcome,
    format: CheckFormat,
    shape: &OutputShape,
    path: Option<&Path>,
) -> Result<(), Failure> {
    match format {
        CheckFormat::Markdown => output::write_text(path, &rgp_report::budget_markdown(outcome)),
        CheckFormat::Junit => output::write_to(path, |out| rgp_report::write_budget_junit(outcome, out)),
        // No rows would read as no broken limit.
        CheckFormat::Rows(_) if outcome.checked_runs() == 0 => Ok(()),
        CheckFormat::TABLE if shape.is_whole() => output::write_text(path, &render(outcome, Screen::of(path))),
        CheckFormat::Rows(format) => output::write_table(outcome.checks().clone().into_table(), format, shape, path),
    }
}

fn render(outcome: &BudgetOutcome, screen: Screen) -> String {
    let lines = outcome.lines();
    let shown = &lines[..lines.len().min(USUAL_ROWS)];
    let column = |cell: &dyn Fn(&Check) -> String| shown.iter().map(|line| cell(&line.worst)).collect::<Vec<_>>();
    let verdict = |check: &Check| {
        let style = if check.verdict == Verdict::Broken { Style::new().red().bold() } else { Style::new().green() };
        screen.paint(style, check.verdict.name())
    };
    let mut strips = vec![
        Strip::fixed("verdict", column(&verdict)),
        Strip::numbers("line", column(&|check| check.line.to_string())),
        Strip::text("what", column(&|check| short_name(&check.key))),
        Strip::fixed("column", column(&|check| check.column.to_string())),
        Strip::numbers("value", column(&|check| check.quantities().0)),
        Strip::fixed("limit", column(&|check| format!("{} {}", check.bound, check.quantities().1))),
    ];
    if shown.iter().any(|line| line.count > 1) {
        strips.push(Strip::numbers("worst of", shown.iter().map(|line| units::count(line.count))));
    }
    if outcome.checked_runs() > 1
        || shown.iter().any(|line| line.worst.capture.as_ref().is_some_and(|file| *file != line.worst.run))
    {
        strips.push(Strip::text("in", column(&|check| check.capture.as_ref().unwrap_or(&check.run).to_string())));
    }
    let mut text = side_by_side(&strips, screen);
    if shown.len() < lines.len() {
        text +=
            &screen.dim(&screen.wrap(&format!("{} of {} lines shown; use --format csv.", shown.len(), lines.len()), 0));
    }
    text + "\n" + &screen.bold(&outcome.headline()) + "\n"
}
