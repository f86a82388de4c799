//! `rgp check FILE... --budget FILE.toml`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::ValueHint;
use console::Style;
use rgp_analyze::budget::{Budget, Check, Verdict};
use rgp_analyze::store::Run;
use rgp_analyze::units::{self, counted};
use rgp_analyze::{Capture, Rows, Table, batch};

use super::compare::runs::find_runs;
use crate::input;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Format, Output};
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

Examples:
  rgp check frame.rgp --budget frame.toml --init
  rgp check runs/ --budget frame.toml
  rgp check 'store#commit=3f2a91c' --budget frame.toml --format json

Exit status: 0 within the budget, 1 a limit is broken, 2 it cannot be checked, 3 a capture is incomplete"#)]
pub(crate) struct CheckArgs {
    /// Captures, folders of runs, stores, or - for standard input. Each run is checked by itself
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// The budget
    #[arg(long, short, value_name = "FILE.toml", value_hint = ValueHint::FilePath)]
    budget: PathBuf,
    /// Write a new budget that these captures meet; a file that exists is never replaced
    #[arg(long, conflicts_with_all = ["output", "format"])]
    init: bool,
    /// With --init, the room for noise in times [default: 30%]
    #[arg(long, value_name = "PERCENT", requires = "init", value_parser = parse_margin)]
    margin: Option<f64>,
    #[command(flatten)]
    output: Output,
}

fn parse_margin(text: &str) -> Result<f64, &'static str> {
    units::parse_percent(text).filter(|margin| (0.0..=100.0).contains(margin)).ok_or("write it as in 10%")
}

pub(crate) fn run(args: CheckArgs) -> Outcome {
    if args.init {
        let budget = Budget::starting_from(&find_runs(&args.files)?, args.margin.unwrap_or(Budget::USUAL_MARGIN))?;
        budget.save(&args.budget)?;
        terminal::note(&format!("wrote {}; edit its limits to what you can afford", args.budget.display()));
        return Ok(Status::Done);
    }
    let budget = Budget::load(&args.budget)?;
    let output = args.output.output.as_deref();
    let existing_output = output.and_then(|output| output.canonicalize().ok());
    if existing_output.is_some() && existing_output == args.budget.canonicalize().ok() {
        return Err(Failure::new(format!("{}: this is the budget; choose another output file", args.budget.display())));
    }
    let runs = find_runs(&args.files)?;
    let done = AtomicUsize::new(0);
    let check = |run: &Run| {
        let checks = budget.check(run);
        done.fetch_add(1, Ordering::Relaxed);
        checks
    };
    let progress = || done.load(Ordering::Relaxed) as f64 / runs.len() as f64;
    let results = input::with_progress(&counted(runs.len() as u64, "run"), progress, || batch::map(&runs, check));

    let mut tables = Vec::new();
    let mut status = Status::Done;
    for result in results {
        match result {
            Ok(checks) => tables.push(checks.into_table()),
            Err(error) => status = status.max(Failure::from(error).report()),
        }
    }
    let Some(table) = Table::concat(&tables) else { return Ok(status) };
    table.notes().iter().for_each(|note| terminal::warning(note));
    let checks = table.rows::<Check>()?;
    if args.output.format() == Format::Table && args.output.shape.is_whole() {
        let scope = RunCounts { checked: tables.len(), unchecked: runs.len() - tables.len() };
        output::write_text(output, &render(&checks, scope, Screen::of(output)))?;
    } else {
        args.output.write(checks.clone().into_table())?;
    }
    Ok(status.max(status_of(&checks)))
}

/// Checks one capture that is already open, and prints the result for people.
pub(super) fn check_capture(capture: &Capture, budget: &Budget) -> Outcome {
    let checks = input::work_on(capture, || budget.check_capture(capture))?;
    checks.clone().into_table().notes().iter().for_each(|note| terminal::warning(note));
    output::write_text(None, &render(&checks, RunCounts { checked: 1, unchecked: 0 }, Screen::of(None)))?;
    Ok(status_of(&checks))
}

fn status_of(checks: &Rows<Check>) -> Status {
    let is_broken = checks.iter().any(|check| check.verdict == Verdict::Broken);
    if is_broken { Status::Found } else { Status::Done }
}

/// The numbers of runs behind some checks.
#[derive(Clone, Copy)]
struct RunCounts {
    checked: usize,
    unchecked: usize,
}

/// The checks that one line on the screen stands for.
struct CheckLine {
    worst: Check,
    count: u64,
}

/// A line for each row that breaks a limit, then one for each limit that holds, with the row that comes closest.
fn lines(checks: &Rows<Check>) -> Vec<CheckLine> {
    let mut lines = BTreeMap::<_, CheckLine>::new();
    for check in checks {
        let broken_row = (check.verdict == Verdict::Broken).then(|| check.key.clone());
        let group = (check.line, check.column.clone(), check.bound, broken_row);
        let line = lines.entry(group).or_insert_with(|| CheckLine { worst: check.clone(), count: 0 });
        line.count += 1;
        let is_worse =
            if check.bound.is_upper() { check.value > line.worst.value } else { check.value < line.worst.value };
        if is_worse {
            line.worst = check;
        }
    }
    let (mut broken, mut within): (Vec<_>, Vec<_>) = lines.into_values().partition(CheckLine::is_broken);
    within.retain(|line| !broken.iter().any(|other| other.limit() == line.limit()));
    broken.append(&mut within);
    broken
}

impl CheckLine {
    fn is_broken(&self) -> bool {
        self.worst.verdict == Verdict::Broken
    }

    fn limit(&self) -> (u32, &str, &str) {
        (self.worst.line, &self.worst.column, self.worst.bound.name())
    }
}

fn render(checks: &Rows<Check>, scope: RunCounts, screen: Screen) -> String {
    let lines = lines(checks);
    let shown = &lines[..lines.len().min(USUAL_ROWS)];
    let column = |cell: &dyn Fn(&Check) -> String| shown.iter().map(|line| cell(&line.worst)).collect::<Vec<_>>();
    let verdict = |check: &Check| {
        let style = if check.verdict == Verdict::Broken { Style::new().red().bold() } else { Style::new().green() };
        screen.paint(style, check.verdict.name())
    };
    let mut strips = vec![
        Strip::fixed("verdict", column(&verdict)),
        Strip::numbers("line", column(&|check| check.line.to_string())),
        Strip::text("what", column(&|check| check.key.to_string())),
        Strip::fixed("column", column(&|check| check.column.to_string())),
        Strip::numbers("value", column(&|check| quantities(check).0)),
        Strip::fixed("limit", column(&|check| format!("{} {}", check.bound, quantities(check).1))),
    ];
    if shown.iter().any(|line| line.count > 1) {
        strips.push(Strip::numbers("worst of", shown.iter().map(|line| units::count(line.count))));
    }
    if scope.checked > 1
        || shown.iter().any(|line| line.worst.capture.as_ref().is_some_and(|file| *file != line.worst.run))
    {
        strips.push(Strip::text("in", column(&|check| check.capture.as_ref().unwrap_or(&check.run).to_string())));
    }
    let mut text = side_by_side(&strips, screen);
    if shown.len() < lines.len() {
        text +=
            &screen.dim(&screen.wrap(&format!("{} of {} lines shown; use --format csv.", shown.len(), lines.len()), 0));
    }
    text + "\n" + &screen.bold(&conclusion(checks, &lines, scope)) + "\n"
}

fn conclusion(checks: &Rows<Check>, lines: &[CheckLine], scope: RunCounts) -> String {
    let distinct = |only_broken: bool| {
        let mut limits: Vec<_> =
            lines.iter().filter(|line| !only_broken || line.is_broken()).map(CheckLine::limit).collect();
        limits.dedup();
        limits.len() as u64
    };
    let mut over: Vec<_> =
        checks.iter().filter(|check| check.verdict == Verdict::Broken).map(|check| check.run).collect();
    over.dedup();
    let limits = counted(distinct(false), "limit");
    let runs = counted(scope.checked as u64, "run");
    let found = match (over.len(), scope.checked) {
        (0, _) => format!("Within the budget: {limits} kept in {runs}."),
        (_, 1) => format!("Over the budget: {} of {limits} broken.", distinct(true)),
        (over, _) => format!("Over the budget: {} of {limits} broken, in {over} of {runs}.", distinct(true)),
    };
    match scope.unchecked {
        0 => found,
        unchecked => format!("{} could not be checked. {found}", counted(unchecked as u64, "run")),
    }
}

/// The value and the limit in their unit, or exactly if rounding would hide that they differ.
fn quantities(check: &Check) -> (String, String) {
    let scaled = |number: f64| match check.unit.as_deref() {
        Some("ns") => units::duration(number as i64),
        Some("bytes") => units::bytes(number),
        Some("Hz") => units::frequency(number),
        Some("share") => units::percent(number),
        Some("bool") => (number != 0.0).to_string(),
        _ if number.fract() == 0.0 => units::count(number as i64),
        _ => format!("{number:.2}"),
    };
    let value = scaled(check.value);
    let limit = scaled(check.limit);
    if value == limit && check.verdict == Verdict::Broken {
        return (check.value.to_string(), check.limit.to_string());
    }
    (value, limit)
}
