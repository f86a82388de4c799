//! `rgp watch DIR`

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
pub(crate) struct WatchArgs {
    /// The folder; its subfolders are watched too
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// Check each capture against this budget, as `rgp check` does
    #[arg(long, short, value_name = "FILE.toml", value_hint = ValueHint::FilePath)]
    budget: Option<PathBuf>,
    /// Skip the captures that are already there
    #[arg(long)]
    new: bool,
    /// End after this many captures
    #[arg(long, value_name = "N")]
    count: Option<NonZeroUsize>,
}

pub(crate) fn run(args: WatchArgs) -> Outcome {
    // A mistake in the budget should not wait for the first capture.
    if let Some(budget) = &args.budget {
        Budget::load(budget)?;
    }
    let mut watcher = Watcher::new(&args.folder)?;
    if args.new {
        watcher.skip_existing();
    }
    terminal::note(&format!("watching {}; Ctrl-C ends this", args.folder.display()));
    let mut remaining = args.count.map_or(usize::MAX, NonZeroUsize::get);
    let mut status = Status::Done;
    while remaining > 0 {
        thread::sleep(PAUSE);
        for path in watcher.poll()?.iter().take(remaining) {
            remaining -= 1;
            let (capture, line) = match summarise(path) {
                Ok(summarised) => summarised,
                Err(unreadable) => {
                    status = status.max(unreadable.report());
                    continue;
                }
            };
            match writeln!(io::stdout(), "{line}") {
                Ok(()) => {}
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => return Ok(status),
                Err(cause) => return Err(Failure::io("stdout", "write", &cause)),
            }
            let outcome = judge(&capture, args.budget.as_deref());
            status = status.max(outcome.unwrap_or_else(Failure::report));
        }
    }
    Ok(status)
}

fn summarise(path: &Path) -> Result<(Capture, String), Failure> {
    let capture = open(path)?;
    let summary = input::work_on(&capture, || capture.summary())?;
    let facts: String = summary.iter().map(|row| describe(&row)).collect();
    let line = format!("{}  {facts}", Screen::of(None).bold(&printable(capture.name())));
    Ok((capture, line))
}

/// Prints what `rgp check` says of a capture, or without a budget its warnings.
fn judge(capture: &Capture, budget: Option<&Path>) -> Outcome {
    match budget {
        // It is read again each time, so that edits to it take effect.
        Some(budget) => super::check::check_capture(capture, &Budget::load(budget)?),
        None => Ok(input::warn(capture.name(), &capture.warnings()?, false)),
    }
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
