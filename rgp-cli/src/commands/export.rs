//! `rgp export FILE --output X.pftrace`

use std::io;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rgp_analyze::Capture;
use rgp_report::{PerfettoError, PerfettoOptions};

use crate::outcome::{Failure, Outcome};
use crate::{input, output, terminal};

const EXAMPLES: &str = "\
Examples:
  rgp export frame.rgp --output frame.pftrace
  rgp export frame.rgp --output frame.pftrace --waves
  rgp export kernel/ --output kernel.pftrace --states
  rgp export frame.rgp --format folded | inferno-flamegraph --countname ns > frame.svg";

/// Write a trace for Perfetto, or folded stacks for a flame graph
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ExportArgs {
    #[command(flatten)]
    capture: input::OneCapture,
    /// Write to this file, not to stdout
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The form of the result [default: folded for .folded, .collapsed and .txt, else perfetto]
    #[arg(long, short, value_enum, ignore_case = true)]
    format: Option<ExportFormat>,
    /// Add every wave to a Perfetto trace, at about 100 bytes each
    #[arg(long)]
    waves: bool,
    /// Add the states of one SIMD's traced waves, instruction by instruction, at about 150 bytes each
    #[arg(long)]
    states: bool,
    /// Exit with 3 if work is missing from the capture
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum ExportFormat {
    /// Perfetto's native format
    #[value(alias = "pftrace")]
    Perfetto,
    /// Stacks of regions with their attributed nanoseconds
    Folded,
}

impl ExportFormat {
    fn of(output: Option<&Path>) -> Result<Self, Failure> {
        let Some((path, extension)) = output.and_then(|path| Some((path, path.extension()?))) else {
            return Ok(Self::Perfetto);
        };
        let advice = match &*extension.to_string_lossy().to_lowercase() {
            "folded" | "collapsed" | "txt" => return Ok(Self::Folded),
            "html" | "htm" => "`rgp report` writes a page",
            "csv" | "json" | "parquet" => "the tables' commands, such as `rgp events`, write this format",
            "svg" => "a flame graph tool draws one from --format folded",
            _ => return Ok(Self::Perfetto),
        };
        Err(Failure::new(format!("{}: `export` writes .pftrace or .folded; {advice}", path.display())))
    }
}

pub(crate) fn run(args: ExportArgs) -> Outcome {
    let path = args.output.as_deref();
    let format = match args.format {
        Some(format) => format,
        None => ExportFormat::of(path)?,
    };
    if (args.waves || args.states) && format == ExportFormat::Folded {
        return Err(Failure::new("folded stacks have no waves; leave out --waves and --states, or write a .pftrace"));
    }
    let capture = args.capture.open()?;
    let warnings = input::work_on(&capture, || capture.warnings())?;
    let options = PerfettoOptions::default().waves(args.waves).states(args.states);
    match format {
        ExportFormat::Perfetto => perfetto(&capture, options, path)?,
        ExportFormat::Folded => {
            let stacks = rgp_report::folded_stacks(&capture)?;
            output::write_text(path, &stacks)?;
            if stacks.is_empty() {
                terminal::note(&format!("{}: the capture has no timed work, so there are no stacks", capture.name()));
            } else if !capture.has_clock()? {
                terminal::note(&format!("{}: the capture has no clock, so the stacks count cycles", capture.name()));
            }
        }
    }
    if args.states && capture.kernels()?.is_empty() {
        terminal::note(&format!("{}: no wave has instruction timing, so the trace has no states", capture.name()));
    }
    Ok(input::warn(capture.name(), &warnings, args.strict))
}

fn perfetto(capture: &Capture, options: PerfettoOptions, path: Option<&Path>) -> Result<(), Failure> {
    // A fault of the capture must stop the file from being replaced, but is not the file's to report.
    let mut fault = None;
    let written = output::write_binary(path, |out| {
        rgp_report::write_perfetto(capture, options, out).map_err(|error| match error {
            PerfettoError::Write(cause) => cause,
            other => {
                fault = Some(Failure::new(other.to_string()));
                io::ErrorKind::Other.into()
            }
        })
    });
    if let Some(fault) = fault {
        return Err(fault);
    }
    written?;
    let name = capture.name();
    if !capture.has_clock()? {
        terminal::note(&format!("{name}: the capture has no clock, so a nanosecond in the trace stands for a cycle"));
    } else if capture.summary()?.iter().all(|summary| summary.cpu_origin.is_none_or(|origin| origin < 0)) {
        terminal::note(&format!("{name}: there is no clock calibration, so it will not line up with a CPU trace"));
    }
    Ok(())
}
