//! The command line. There is a subcommand for each table of `rgp-analyze`, made from its declaration, and these.

mod capture;
mod check;
mod compare;
mod doctor;
mod export;
mod extract;
mod ingest;
mod maintainer_report;
mod reference;
mod report;
mod stored_table;
mod table;
mod trend;
mod watch;

use clap::{ArgMatches, FromArgMatches, Subcommand};
use rgp_analyze::tables;

use crate::outcome::{Failure, Outcome, Status};
use crate::output;

#[derive(Debug, Subcommand)]
enum Command {
    Compare(compare::CompareArgs),
    Check(check::CheckArgs),
    Trend(trend::TrendArgs),
    Ingest(ingest::IngestArgs),
    Report(report::ReportArgs),
    Export(export::ExportArgs),
    Capture(capture::CaptureArgs),
    Watch(watch::WatchArgs),
    Doctor(doctor::DoctorArgs),
    /// Print every table's columns, as Markdown
    Reference,
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  rgp completions bash > ~/.local/share/bash-completion/completions/rgp")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

const AFTER_HELP: &str = "\
Examples:
  rgp summary frame.rgp                               the capture on one screen
  rgp explain frame.rgp                               what costs the most, and why
  rgp events frame.rgp --sort attributed_ns --top 10  the ten costliest events
  rgp dispatches runs/ --output all.parquet           one table over a folder of captures
  rgp compare before/ after/                          what got slower, and why
  rgp capture -- ./app                                take a capture

Exit status:
  0  done
  1  a regression, a broken budget, or something that prevents capturing
  2  bad usage, or input that cannot be read
  3  the capture is incomplete (with --strict; always for compare and check)
  4  compare has too few runs to prove anything, and something looks slower";

pub(crate) fn definition() -> clap::Command {
    let command = clap::Command::new("rgp").subcommands(tables::all().map(table::definition));
    Command::augment_subcommands(command)
        .bin_name("rgp")
        .version(env!("CARGO_PKG_VERSION"))
        .about("AMD GPU thread traces as tables: what ran, for how long, at what occupancy, why, and what changed")
        .after_help(AFTER_HELP)
        .max_term_width(120)
        .subcommand_required(true)
        .arg_required_else_help(true)
}

pub(crate) fn run(matches: &ArgMatches) -> Outcome {
    if let Some((Ok(info), matches)) = matches.subcommand().map(|(name, matches)| (tables::find(name), matches)) {
        return table::run(info, matches);
    }
    match parse(matches)? {
        Command::Compare(args) => compare::run(args),
        Command::Check(args) => check::run(args),
        Command::Trend(args) => trend::run(args),
        Command::Ingest(args) => ingest::run(args),
        Command::Report(args) => report::run(args),
        Command::Export(args) => export::run(args),
        Command::Capture(args) => capture::run(args),
        Command::Watch(args) => watch::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Reference => output::write_text(None, &reference::markdown()).map(|()| Status::Done),
        Command::Completions { shell } => {
            // The generator panics if it cannot write, as to a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "rgp", &mut script);
            output::write_to(None, |out| out.write_all(&script)).map(|()| Status::Done)
        }
    }
}

fn parse<T: FromArgMatches>(matches: &ArgMatches) -> Result<T, Failure> {
    T::from_arg_matches(matches).map_err(|error| Failure::new(error.to_string()))
}
