//! `rgp ingest FILES --output STORE`

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::ValueHint;
use rgp_analyze::store::{Ingest, Ingested, Tags};
use rgp_analyze::units::{count, counted};

use super::compare::runs::PathTags;
use crate::outcome::{Failure, Outcome, Status};
use crate::{input, output, terminal};

/// Save the tables of captures as Parquet, for compare, check, trend, polars and DuckDB
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Captures that the store has already are skipped, so after any interruption run the same command again.

Examples:
  rgp ingest runs/ --output store --tag commit=3f2a91c --tag machine=rig-1
  rgp ingest nightly/ --output store --tags-from-path '{commit}/{benchmark}'
  rgp compare 'store#commit=8be02d4' 'store#commit=3f2a91c'")]
pub(crate) struct IngestArgs {
    /// Captures, or folders in which each file or subfolder is one run; or another store, to copy it
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// The store; it is made if the folder is absent or empty
    #[arg(long, short, value_name = "STORE", value_hint = ValueHint::DirPath)]
    output: PathBuf,
    /// A column for every row of these captures, such as commit=3f2a91c; may be given again
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = parse_tag)]
    tag: Vec<(String, String)>,
    #[command(flatten)]
    path_tags: PathTags,
    /// Leave out the tables of instruction timing, which take most of the time where instructions were traced
    #[arg(long)]
    no_instructions: bool,
    /// Exit with 3 if work is missing from a capture that is added
    #[arg(long)]
    strict: bool,
}

fn parse_tag(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as in commit=3f2a91c")?;
    Ok((name.trim().to_lowercase(), value.trim().into()))
}

pub(crate) fn run(args: IngestArgs) -> Outcome {
    let mut tags = Tags::new();
    for (name, value) in &args.tag {
        if tags.insert(name.clone(), value.clone()).is_some_and(|earlier| earlier != *value) {
            return Err(Failure::new(format!("tag `{name}`: it is given twice; keep one value")));
        }
    }
    let ingest = Ingest::new(&args.output).tags(tags);
    let ingest = if args.no_instructions { ingest.without_instructions() } else { ingest };
    let store = args.output.to_string_lossy();
    let done = AtomicU64::new(0);
    let report = |share: f64| {
        done.store(share.to_bits(), Ordering::Relaxed);
        ControlFlow::Continue(())
    };
    let progress = || f64::from_bits(done.load(Ordering::Relaxed));
    let ingested = input::with_progress(&store, progress, || match args.path_tags.tags_from_path {
        Some(_) => ingest.runs(&args.path_tags.find_runs(&args.files)?, report),
        None => ingest.paths(&args.files, report),
    })?;

    let failures = ingested.failed.iter().map(|error| Failure::new(error.to_string()).report());
    let mut status = failures.max().unwrap_or(Status::Done);
    if ingested.incomplete > 0 {
        let captures = counted(ingested.incomplete, "capture");
        terminal::warning(&format!("{captures} stored as incomplete; the store's table `diagnostics` says why"));
        status = status.max(if args.strict { Status::Incomplete } else { Status::Done });
    }
    if ingested.retagged > 0 {
        let captures = counted(ingested.retagged, "capture");
        terminal::warning(&format!("{captures} stored a second time, because the tags differ"));
    }
    output::write_text(None, &format!("{}: {}\n", terminal::printable(&store), account(&ingested)))?;
    Ok(status)
}

fn account(ingested: &Ingested) -> String {
    let some = |number: u64, what| (number > 0).then(|| format!("{} {what}", count(number)));
    let facts = [
        Some(format!("{} stored", counted(ingested.stored, "capture"))),
        some(ingested.skipped, "there already"),
        some(ingested.failed.len() as u64, "unreadable"),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
