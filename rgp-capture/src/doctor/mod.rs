//! Finds what prevents capturing, on a machine or in a driver's log.

mod clocks;
pub(crate) mod environment;
mod gpu;
pub(crate) mod software;
pub(crate) mod support;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytes;

use crate::lines::LineSplitter;
use crate::messages::{DriverEvent, DriverLog, needs_presents, never_armed};
use crate::system::InstalledGpu;
use crate::{DoctorFinding, DoctorSeverity, HostSystem};

impl HostSystem {
    /// Describes the GPUs and drivers, then lists what prevents or spoils captures, errors first.
    pub fn check(&self) -> Vec<DoctorFinding> {
        let mut findings = gpu::check(self);
        findings.extend(software::check(self));
        findings.extend(clocks::check(self));
        findings.extend(environment::check(self));
        findings.sort_by_key(|finding| (finding.severity != DoctorSeverity::Info, Reverse(finding.severity)));
        findings
    }

    /// Explains each kind of driver message in a program's output, with the commands for this machine's GPUs.
    /// The log is UTF-8, or UTF-16 with a byte order mark.
    pub fn explain(&self, output: impl Read) -> io::Result<Vec<DoctorFinding>> {
        let mut log = DriverLog::default();
        let mut paths = HashSet::new();
        let mut lines = LineSplitter::new(|line: &str| {
            if let Some(DriverEvent::Saved(path)) = log.read_line(line) {
                paths.insert(path.to_owned());
            }
        });
        io::copy(&mut DecodeReaderBytes::new(output), &mut lines)?;
        lines.finish();

        let mut findings = log.findings(self);
        let saved = log.saved;
        let files = paths.len() as u64;
        let has = |code| findings.iter().any(|finding| finding.code == code);
        if saved > 0 {
            findings.insert(
                0,
                DoctorFinding::info("saved", format!("Captures that the driver saved: {saved}.")).counted(saved),
            );
        } else if has("pstate-refused") {
            // Whoever meets this first often meets that next.
            findings.push(needs_presents(DoctorSeverity::Warning));
        } else if findings.iter().all(|finding| finding.severity == DoctorSeverity::Info) {
            findings.push(if log.armed { needs_presents(DoctorSeverity::Error) } else { never_armed() });
        }
        if saved > files {
            let message = format!(
                "{} of {saved} captures went to a name that was used again, as Mesa before 26.1 names files by the \
                 second. They were overwritten unless something moved them in time.",
                saved - files
            );
            let remedy = "Run the program under `rgp capture`, which moves each file at once, or use Mesa 26.1.";
            findings.push(DoctorFinding::warning("names-reused", message).remedy(remedy).counted(saved - files));
        }
        Ok(findings)
    }
}

/// Makes a finding one about this GPU.
fn about(gpu: &InstalledGpu, finding: DoctorFinding) -> DoctorFinding {
    let place = gpu.address.as_ref().map_or(gpu.card.clone(), |address| format!("{}, {address}", gpu.card));
    DoctorFinding {
        gpu: gpu.address.clone(),
        message: format!("{} ({place}): {}", gpu.name, finding.message),
        ..finding
    }
}
