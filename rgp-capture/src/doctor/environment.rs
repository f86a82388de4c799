//! Variables that do not mean to the driver what they seem to.

use super::support::{BUFFERS_OVERLAP, max_buffer};
use crate::finding::shell_word;
use crate::messages::needs_presents;
use crate::system::{GpuVendor, VersionNumber};
use crate::{ByteSize, DoctorFinding, DoctorSeverity, HostSystem};

/// A variable that sizes a buffer. The drivers read digits and ignore what follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct BufferVariable {
    pub name: &'static str,
    pub unit_bytes: u64,
}

pub(crate) const RADV_BUFFER: BufferVariable = BufferVariable { name: "RADV_THREAD_TRACE_BUFFER_SIZE", unit_bytes: 1 };
pub(crate) const COUNTER_BUFFER: BufferVariable =
    BufferVariable { name: "RADV_CACHE_COUNTERS_BUFFER_SIZE", unit_bytes: 1 };
pub(crate) const RADEONSI_BUFFER: BufferVariable =
    BufferVariable { name: "AMD_THREAD_TRACE_BUFFER_SIZE", unit_bytes: 1024 };

impl BufferVariable {
    /// The size that the user means by its value.
    pub(crate) fn size(self, system: &HostSystem) -> Option<ByteSize> {
        let value = system.variable(self.name)?;
        match value.trim().parse::<u64>() {
            Ok(number) => Some(ByteSize(number.saturating_mul(self.unit_bytes))),
            Err(_) => value.parse().ok(),
        }
    }
}

/// The release that brought the `MESA_VK_TRACE` variables.
pub(crate) const COMMON_VARIABLES: VersionNumber = VersionNumber(23, 2, 0);

pub(super) fn check(system: &HostSystem) -> Vec<DoctorFinding> {
    let mut findings: Vec<_> = [RADV_BUFFER, COUNTER_BUFFER, RADEONSI_BUFFER]
        .into_iter()
        .filter_map(|variable| buffer(system, variable))
        .collect();
    findings.extend(replaced(system, "RADV_THREAD_TRACE", "MESA_VK_TRACE_FRAME"));
    findings.extend(replaced(system, "RADV_THREAD_TRACE_TRIGGER", "MESA_VK_TRACE_TRIGGER"));
    findings.extend([unknown_pstate(system), triggers(system), intel_cpu_mode(system)].into_iter().flatten());
    findings
}

/// The command that gives a variable its present value again.
pub(super) fn restore(system: &HostSystem, name: &str) -> String {
    system.variable(name).map_or(format!("unset {name}"), |value| format!("export {name}={}", shell_word(value)))
}

fn unset(system: &HostSystem, name: &str, finding: DoctorFinding) -> DoctorFinding {
    finding.commands(format!("unset {name}"), restore(system, name))
}

/// The state that RADV will ask for; `None` for a word that it does not know.
pub(crate) fn pstate(system: &HostSystem) -> Option<&str> {
    let state = system.variable("RADV_PROFILE_PSTATE").unwrap_or("peak");
    ["standard", "min_sclk", "min_mclk", "peak"].contains(&state).then_some(state)
}

fn unknown_pstate(system: &HostSystem) -> Option<DoctorFinding> {
    if pstate(system).is_some() {
        return None;
    }
    let word = system.variable("RADV_PROFILE_PSTATE")?;
    let message =
        format!("RADV_PROFILE_PSTATE={word} leaves the clocks unpinned, and RADV then cancels every capture.");
    let finding = DoctorFinding::error("pstate-unknown", message)
        .remedy("Unset it, or use peak, standard, min_sclk or min_mclk.");
    Some(unset(system, "RADV_PROFILE_PSTATE", finding))
}

fn buffer(system: &HostSystem, variable: BufferVariable) -> Option<DoctorFinding> {
    let name = variable.name;
    let value = system.variable(name)?;
    let size = variable.size(system)?;
    let unit_name = if variable.unit_bytes == 1 { "bytes" } else { "KiB" };
    if size.0 > u32::MAX.into() {
        let message =
            format!("{name}={value} counts {unit_name}, and 4 GiB or more does not fit the driver's 32 bits.");
        return Some(unset(
            system,
            name,
            DoctorFinding::error("buffer-too-large", message).remedy("Choose a smaller size."),
        ));
    }
    if variable != COUNTER_BUFFER
        && let Some(max) = max_buffer(system.gpus_of(GpuVendor::Amd), system.radv_release())
        && size > max
    {
        let finding =
            DoctorFinding::error("buffer-too-large", format!("{name}={value} is too large: {BUFFERS_OVERLAP}."));
        let remedy = format!("Choose at most {} MiB, or use a later Mesa.", max.0 >> 20);
        return Some(unset(system, name, finding.remedy(remedy)));
    }
    if value.trim().parse::<u64>().is_ok() {
        return None;
    }
    let message = format!("{name}={value} is read as a plain number of {unit_name}: the driver ignores the unit.");
    let finding =
        DoctorFinding::error("size-has-unit", message).remedy("Write the number out, or use `rgp capture --buffer`.");
    Some(finding.commands(format!("export {name}={}", size.0 / variable.unit_bytes), restore(system, name)))
}

fn replaced(system: &HostSystem, old: &str, new: &str) -> Option<DoctorFinding> {
    let value = system.variable(old)?;
    if system.radv_release().is_some_and(|mesa| mesa < COMMON_VARIABLES) {
        return None;
    }
    let fix = format!("unset {old}; export MESA_VK_TRACE=rgp {new}={}", shell_word(value));
    let undo = [old, "MESA_VK_TRACE", new].map(|name| restore(system, name)).join("; ");
    let finding = DoctorFinding::warning("variable-replaced", format!("{old} was replaced by {new} in Mesa 23.2."));
    Some(finding.remedy("Use the new name, or let `rgp capture` set the variables.").commands(fix, undo))
}

/// Whether the user has set a driver's switch to off.
pub(crate) fn is_switched_off(system: &HostSystem, name: &str) -> bool {
    let value = system.variable(name).unwrap_or_default();
    ["0", "n", "no", "f", "false"].iter().any(|off| value.eq_ignore_ascii_case(off))
}

fn export(system: &HostSystem, name: &str, value: &str, finding: DoctorFinding) -> DoctorFinding {
    finding.commands(format!("export {name}={value}"), restore(system, name))
}

fn triggers(system: &HostSystem) -> Option<DoctorFinding> {
    const PER_SUBMIT: &str = "MESA_VK_TRACE_PER_SUBMIT";
    let per_submit = system.variable(PER_SUBMIT).is_some() && !is_switched_off(system, PER_SUBMIT);
    let frame_variable =
        ["MESA_VK_TRACE_FRAME", "MESA_VK_TRACE_TRIGGER"].into_iter().find(|name| system.variable(name).is_some());

    let Some(kinds) = system.variable("MESA_VK_TRACE") else {
        let name = frame_variable.or(per_submit.then_some(PER_SUBMIT))?;
        let finding = DoctorFinding::warning("tracing-off", format!("{name} does nothing without MESA_VK_TRACE=rgp."))
            .remedy("Set it, or let `rgp capture` set the variables.");
        return Some(export(system, "MESA_VK_TRACE", "rgp", finding));
    };
    if per_submit {
        let name = frame_variable?;
        let finding = DoctorFinding::warning("trigger-ignored", format!("{name} is ignored while {PER_SUBMIT} is on."));
        return Some(unset(system, name, finding.remedy("Keep only one of the two.")));
    }
    if !kinds.split(',').any(|kind| kind.trim() == "rgp") {
        return None;
    }
    if system.variable("MESA_VK_TRACE_FRAME") == Some("0") {
        let finding = DoctorFinding::error("frame-zero", "MESA_VK_TRACE_FRAME=0 never fires: frames count from 1.");
        return Some(export(system, "MESA_VK_TRACE_FRAME", "1", finding.remedy("Choose a later frame.")));
    }
    Some(export(system, PER_SUBMIT, "1", needs_presents(DoctorSeverity::Warning)))
}

fn intel_cpu_mode(system: &HostSystem) -> Option<DoctorFinding> {
    if !system.variable("INTEL_MEASURE")?.contains("cpu") {
        return None;
    }
    let message = "INTEL_MEASURE has `cpu` in it. Even inside a file name, that makes the driver record no GPU times.";
    let finding =
        DoctorFinding::error("intel-cpu-mode", message).remedy("Use another path, or let `rgp capture` choose one.");
    Some(unset(system, "INTEL_MEASURE", finding))
}
