//! `rgp trend FILE...`

use std::path::PathBuf;

use clap::ValueHint;
use rgp_analyze::compare::{Cause, LastingChange, Level, Trend, trend};
use rgp_analyze::units;

use super::compare::criteria::Criteria;
use super::compare::runs::find_runs;
use super::compare::view::{MAX_ROWS, ShownChange, list};
use crate::outcome::{Outcome, Status};
use crate::output::{self, Format, Output};
use crate::terminal::{self, Screen, chart, printable};

/// Where in an ordered history each lasting change began, and why
#[derive(Debug, clap::Args)]
#[command(after_help = "\
A change counts once it has lasted three runs. Finding one does not change the exit status.

Examples:
  rgp trend nightly/                                   in name order, with build-9 before build-10
  rgp trend 'store#machine=rig1' --threshold 5%        in the order of ingesting
  rgp trend nightly/ --series --output times.parquet   the times, for plotting")]
pub(crate) struct TrendArgs {
    /// Captures, folders of them or stores, oldest first. A subfolder of captures is one run
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    criteria: Criteria,
    /// Exit with 3 if a run was left out because work is missing from it
    #[arg(long)]
    strict: bool,
    /// Show every row, not only those that tell something. Machine formats always do
    #[arg(long, help_heading = "Output")]
    all: bool,
    /// Give the time of each region and pipeline in each run, in place of the changes
    #[arg(long, help_heading = "Output")]
    series: bool,
    #[command(flatten)]
    output: Box<Output>,
}

pub(crate) fn run(args: TrendArgs) -> Outcome {
    let runs = find_runs(&args.files)?;
    let trend = args.criteria.with_progress(runs.len(), |options| trend(&runs, options))?;
    let path = args.output.output.as_deref();
    if args.series {
        args.output.write(trend.series().into_table())?;
    } else if args.output.format() == Format::Table && args.output.shape.is_whole() {
        output::write_text(path, &view(&trend, args.all, Screen::of(path)))?;
    } else {
        args.output.write(trend.rows().clone().into_table())?;
        trend.rows().notes().iter().for_each(|note| terminal::note(note));
    }
    trend.skipped().iter().for_each(|error| terminal::warning(&format!("left out {error}")));
    trend.warnings().iter().for_each(|warning| terminal::warning(warning));
    trend.notes().iter().for_each(|note| terminal::note(note));
    Ok(if args.strict && !trend.skipped().is_empty() { Status::Incomplete } else { Status::Done })
}

fn view(trend: &Trend, shows_all: bool, screen: Screen) -> String {
    let mut text = overview(trend, screen);
    let rows: Vec<_> = trend.rows().iter().zip(trend.causes()).filter(|(row, _)| shows_all || row.highlight).collect();
    let mut shown = 0;
    for rows in rows.chunk_by(|a, b| a.0.run == b.0.run) {
        let entries: Vec<_> = rows.iter().take(if shows_all { usize::MAX } else { MAX_ROWS }).map(entry).collect();
        text += &format!(
            "\n{}\n{}",
            screen.bold(&format!("From {} on", printable(&rows[0].0.capture))),
            list(&entries, screen)
        );
        shown += entries.len();
    }
    if rows.is_empty() {
        text += "\nNothing changed for good.\n";
    } else if shown < trend.rows().len() {
        text += &format!("\n{}\n", screen.dim(&format!("--all shows all {} rows.", trend.rows().len())));
    }
    text
}

/// The whole capture's time through the history, drawn from 0.
fn overview(trend: &Trend, screen: Screen) -> String {
    let times: Vec<_> =
        trend.series().iter().take_while(|point| point.level == Level::Capture).map(|point| point.ns).collect();
    let (least, most) = times.iter().fold((i64::MAX, 1), |(least, most), &ns| (least.min(ns), most.max(ns)));
    let share = |runs: &[i64]| runs.iter().map(|&ns| ns as f64 / most as f64).sum::<f64>() / runs.len() as f64;
    let shares: Vec<_> = times.chunks(times.len().div_ceil(screen.width.min(120))).map(share).collect();
    let runs = units::counted(times.len() as u64, "run");
    let heading = format!("GPU time of {runs}, between {} and {}", units::duration(least), units::duration(most));
    format!("{}\n{}\n", screen.bold(&heading), chart::columns(&shares, 3).join("\n"))
}

fn entry((row, cause): &(LastingChange, &Cause)) -> ShownChange {
    ShownChange {
        verdict: row.verdict,
        title: match row.level {
            Level::Capture => "whole capture".into(),
            Level::Pipeline => format!("pipeline {}", row.key),
            _ => row.key.to_string(),
        },
        base_ns: row.base_ns,
        new_ns: row.new_ns,
        lost_ns: row.lost_ns,
        change: row.change,
        interval: None,
        remarks: cause.phrases(),
    }
}
