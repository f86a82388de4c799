//! `rgp doctor`

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use clap::{ValueEnum, ValueHint};
use console::Style;
use rgp_analyze::units::counted;
use rgp_capture::{DoctorFinding, DoctorSeverity, HostSystem};

use crate::outcome::{Failure, Outcome, Status};
use crate::output;
use crate::terminal::{Screen, printable};

/// Find what prevents capturing, and print the commands that fix it. It changes nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rgp doctor                  check the GPUs, the drivers and the environment
  rgp doctor --log app.log    explain what the driver printed

It exits with 1 if something prevents capturing.")]
pub(crate) struct DoctorArgs {
    /// Explain the driver's messages in this output of a program; - is standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    log: Option<PathBuf>,
    /// The form of the result
    #[arg(long, short, value_enum, ignore_case = true, default_value_t = DoctorFormat::Table)]
    format: DoctorFormat,
    #[command(flatten)]
    machine: RootOption,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DoctorFormat {
    /// For people
    #[value(alias = "text")]
    Table,
    /// One array of findings
    Json,
}

#[derive(Debug, clap::Args)]
pub(super) struct RootOption {
    /// Read the machine's /sys, /proc, /dev and /usr under this folder
    #[arg(long, value_name = "DIR", default_value = "/", value_hint = ValueHint::DirPath)]
    root: PathBuf,
}

impl RootOption {
    pub(super) fn read(&self) -> Result<HostSystem, Failure> {
        self.root.read_dir().map_err(|cause| Failure::io(self.root.display(), "read it as --root", &cause))?;
        Ok(HostSystem::read(&self.root))
    }
}

pub(crate) fn run(args: DoctorArgs) -> Outcome {
    let system = args.machine.read()?;
    let findings = match &args.log {
        Some(log) => explain(&system, log).map_err(|cause| Failure::io(log.display(), "read the log", &cause))?,
        None => system.check(),
    };
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count() as u64;
    let errors = count(DoctorSeverity::Error);
    let warnings = count(DoctorSeverity::Warning);
    match args.format {
        DoctorFormat::Json => output::write_to(None, |out| {
            serde_json::to_writer_pretty(&mut *out, &findings)?;
            writeln!(out)
        })?,
        DoctorFormat::Table => {
            let screen = Screen::of(None);
            let verdict = match (errors, warnings) {
                (0, 0) => "No problem found.".to_owned(),
                (0, _) => format!("{}; nothing is known to prevent capturing.", counted(warnings, "warning")),
                _ => format!("{} and {}.", counted(errors, "error"), counted(warnings, "warning")),
            };
            output::write_text(None, &format!("{}{}\n", paragraphs(&findings, screen), screen.bold(&verdict)))?;
        }
    }
    Ok(if errors > 0 { Status::Found } else { Status::Done })
}

fn explain(system: &HostSystem, log: &Path) -> io::Result<Vec<DoctorFinding>> {
    if log == Path::new("-") { system.explain(io::stdin().lock()) } else { system.explain(File::open(log)?) }
}

/// Each finding with its remedy, and an empty line after it. Commands are never wrapped, so that they can be copied.
pub(super) fn paragraphs<'a>(findings: impl IntoIterator<Item = &'a DoctorFinding>, screen: Screen) -> String {
    let mut text = String::new();
    for finding in findings {
        let kind = match finding.severity {
            DoctorSeverity::Error => screen.paint(Style::new().red().bold(), "error"),
            DoctorSeverity::Warning => screen.paint(Style::new().yellow().bold(), "warning"),
            _ => screen.bold("info"),
        };
        text += &format!("{kind}: {}\n", finding.code);
        text += &screen.wrap(&printable(&finding.message), 2);
        if let Some(remedy) = &finding.remedy {
            text += &screen.wrap(&printable(remedy), 2);
        }
        for (label, command) in [("fix: ", &finding.fix), ("undo:", &finding.undo)] {
            if let Some(command) = command {
                text += &format!("  {} {}\n", screen.bold(label), printable(command));
            }
        }
        text.push('\n');
    }
    text
}
