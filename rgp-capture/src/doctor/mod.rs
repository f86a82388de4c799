//! Finds what prevents capturing, on a machine or in a driver's log.

mod clocks;
pub(crate) mod environment;
mod gpu;
pub(crate) mod software;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, Read};

use crate::lines::Lines;
use crate::messages::{Event, Heard, needs_presents, never_armed};
use crate::system::Gpu;
use crate::{Finding, Severity, System};

impl System {
    /// Describes the GPUs and drivers, then lists what prevents or spoils captures, the gravest first.
    pub fn check(&self) -> Vec<Finding> {
        let mut findings = gpu::check(self);
        findings.extend(software::check(self));
        findings.extend(clocks::check(self));
        findings.extend(environment::check(self));
        findings.sort_by_key(|finding| (finding.severity != Severity::Info, Reverse(finding.severity)));
        findings
    }

    /// Explains each kind of driver message in a program's output, with the commands for this machine's GPUs.
    pub fn explain(&self, mut log: impl Read) -> io::Result<Vec<Finding>> {
        let mut heard = Heard::default();
        let mut paths = HashSet::new();
        let mut lines = Lines::new(|line: &str| {
            if let Some(Event::Saved(path)) = heard.hear(line) {
                paths.insert(path.to_owned());
            }
        });
        io::copy(&mut log, &mut lines)?;
        lines.finish();

        let mut findings = heard.findings(self);
        let (saved, files) = (heard.saved, paths.len() as u64);
        let has = |code| findings.iter().any(|finding| finding.code == code);
        if saved > 0 {
            findings
                .insert(0, Finding::info("saved", format!("Captures that the driver saved: {saved}.")).counted(saved));
        } else if has("pstate-refused") {
            findings.push(needs_presents(Severity::Warning));
        } else if findings.iter().all(|finding| finding.severity == Severity::Info) {
            findings.push(if heard.armed { needs_presents(Severity::Error) } else { never_armed(Severity::Error) });
        }
        if saved > files {
            let message = format!(
                "{} of {saved} captures went to a name that was used again, as Mesa before 26.1 names files by the \
                 second. They were overwritten unless something moved them in time.",
                saved - files
            );
            let remedy = "Run the program under `rgp capture`, which moves each file at once, or use Mesa 26.1.";
            findings.push(Finding::warning("names-reused", message).remedy(remedy).counted(saved - files));
        }
        Ok(findings)
    }
}

/// Makes a finding one about this GPU.
fn about(gpu: &Gpu, finding: Finding) -> Finding {
    let place = gpu.address.as_ref().map_or(gpu.card.clone(), |address| format!("{}, {address}", gpu.card));
    Finding { gpu: gpu.address.clone(), message: format!("{} ({place}): {}", gpu.name, finding.message), ..finding }
}
