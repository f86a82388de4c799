//! `rgp report FILE --output X.html`

use std::io::IsTerminal;
use std::path::PathBuf;

use rgp_analyze::{Error, units};
use rgp_report::PageOptions;

use crate::outcome::{Failure, Outcome};
use crate::{input, output, terminal};

/// Write one HTML page with the findings, a time line and the tables. It works offline
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  rgp report frame.rgp --output frame.html")]
pub(crate) struct ReportArgs {
    #[command(flatten)]
    capture: input::OneCapture,
    /// Write to this file, not to stdout
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Leave out file names, labels, kernel names, source and code, for a page that goes into a public report
    #[arg(long)]
    redact: bool,
    /// Exit with 3 if work is missing from the capture
    #[arg(long)]
    strict: bool,
}

pub(crate) fn run(args: ReportArgs) -> Outcome {
    if args.output.is_none() && std::io::stdout().is_terminal() {
        return Err(Failure::new("the report is a web page; name a file for it, as in --output frame.html"));
    }
    let capture = args.capture.open()?;
    let options = PageOptions::default().redact(args.redact);
    let (page, warnings) =
        input::work_on(&capture, || Ok::<_, Error>((rgp_report::page_with(&capture, options)?, capture.warnings()?)))?;
    output::write_text(args.output.as_deref(), &page)?;
    if let Some(path) = args.output.filter(|path| path.is_file() && std::io::stderr().is_terminal()) {
        terminal::note(&format!(
            "wrote {} ({}); open it in a browser",
            path.display(),
            units::bytes(page.len() as f64)
        ));
    }
    Ok(input::warn(capture.name(), &warnings, args.strict))
}
