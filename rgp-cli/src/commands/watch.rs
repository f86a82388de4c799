//! `rgp watch DIR`

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use clap::ValueHint;
use rgp_analyze::Capture;
use rgp_analyze::budget::Budget;
use rgp_analyze::tables::Summary;
use rgp_analyze::units::{counted, duration, percent};
use rgp_capture::Watcher;

use crate::input;
use crate::outcome::{Failure, Outcome, Status};
use crate::terminal::{self, Screen, printable};

const PAUSE: Duration = Duration::from_millis(150);

/// Summarise each capture as soon as any tool has finished writing it in a folder
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rgp watch captures
  rgp watch captures --budget frame.toml --new --count 1")]
pub(crate) struct Args {
    /// The folder; its subfolders are watched too
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Check each capture against this budget, as `rgp check` does
    #[arg(long, short, value_name = "FILE.toml", value_hint = ValueHint::FilePath)]
    budget: Option<PathBuf>,
    /// Pass over the captures that are already there
    #[arg(long)]
    new: bool,
    /// End after this many captures
    #[arg(long, value_name = "N")]
    count: Option<NonZeroUsize>,
}

pub(crate) fn run(args: Args) -> Outcome {
    // A mistake in the budget should not wait for the first capture.
    args.budget.as_ref().map(Budget::load).transpose()?;
    let mut watcher = Watcher::new(&args.folder)?;
    if args.new {
        watcher.skip_existing();
    }
    terminal::note(&format!("watching {}; Ctrl-C ends this", args.folder.display()));
    let (mut left, mut status) = (args.count.map_or(usize::MAX, NonZeroUsize::get), Status::Done);
    while left > 0 {
        thread::sleep(PAUSE);
        for path in watcher.poll()?.iter().take(left) {
            left -= 1;
            let found = match summarise(path, args.budget.is_none()).map(|line| writeln!(io::stdout(), "{line}")) {
                Ok(Ok(())) => args.budget.as_ref().map_or(Ok(Status::Done), |budget| check(path, budget)),
                Ok(Err(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => return Ok(status),
                Ok(Err(cause)) => return Err(Failure::io("stdout", "write", &cause)),
                Err(unreadable) => Err(unreadable),
            };
            status = status.max(found.unwrap_or_else(Failure::report));
        }
    }
    Ok(status)
}

/// Runs `rgp check` on one capture, which reads the budget anew and so follows edits to it.
fn check(capture: &Path, budget: &Path) -> Outcome {
    let mut option = OsString::from("--budget=");
    option.push(budget);
    let words = ["rgp".into(), "check".into(), option, "--".into(), capture.into()];
    super::run(&super::definition().try_get_matches_from(words).map_err(|error| Failure::new(error.to_string()))?)
}

fn summarise(path: &Path, with_warnings: bool) -> Result<String, Failure> {
    let (capture, screen) = (open(path)?, Screen::of(None));
    let summary = input::work_on(&capture, || capture.summary())?;
    let facts: String = summary.iter().map(|row| describe(&row)).collect();
    if with_warnings {
        input::warn(capture.name(), &capture.warnings()?, false);
    }
    Ok(format!("{}  {facts}", screen.bold(&printable(capture.name()))))
}

/// Reads the file and does not map it: a tool may write to the same name again, and a mapping would not survive that.
/// A bare trace needs its path, to find its code objects.
fn open(path: &Path) -> Result<Capture, Failure> {
    if path.extension().is_some_and(|extension| extension == "att") {
        return Ok(Capture::open(path)?);
    }
    let file = fs::File::open(path).map_err(|cause| Failure::io(path.display(), "open", &cause))?;
    Ok(Capture::from_reader(&path.to_string_lossy(), file)?)
}

/// A capture in one line.
pub(super) fn describe(summary: &Summary) -> String {
    let some = |count: u64, noun| (count > 0).then(|| counted(count, noun));
    let facts = [
        some(summary.dispatches, "dispatch"),
        some(summary.draws, "draw"),
        summary.waves.map(|waves| counted(waves, "wave")),
        summary
            .busy_ns
            .zip(summary.span_ns)
            .map(|(busy, span)| format!("busy {} of {}", duration(busy), duration(span))),
        summary.occupancy.map(|share| format!("occupancy {}", percent(share))),
        summary.frame_ns.map(|ns| format!("{} a frame", duration(ns))),
        (!summary.complete).then(|| "INCOMPLETE".to_owned()),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
