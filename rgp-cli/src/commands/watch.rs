//! `rgp watch DIR`

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use clap::ValueHint;
use rgp_analyze::Capture;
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
    /// Pass over the captures that are already there
    #[arg(long)]
    new: bool,
    /// End after this many captures
    #[arg(long, value_name = "N")]
    count: Option<NonZeroUsize>,
}

pub(crate) fn run(args: Args) -> Outcome {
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
            let (text, found) = examine(path).unwrap_or_else(|failure| (String::new(), failure.report()));
            status = status.max(found);
            match io::stdout().write_all(text.as_bytes()) {
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => return Ok(status),
                written => written.map_err(|cause| Failure::io("stdout", "write", &cause))?,
            }
        }
    }
    Ok(status)
}

fn examine(path: &Path) -> Result<(String, Status), Failure> {
    let (capture, screen) = (open(path)?, Screen::of(None));
    let summary = input::work_on(&capture, || capture.summary())?;
    let facts: String = summary.iter().map(|row| describe(&row)).collect();
    let status = input::warn(capture.name(), &capture.warnings()?, false);
    Ok((format!("{}  {facts}\n", screen.bold(&printable(capture.name()))), status))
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
