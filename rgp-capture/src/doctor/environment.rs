//! Variables that do not mean to the driver what they seem to.

use crate::finding::shell_word;
use crate::messages::needs_presents;
use crate::system::{Version, VulkanKind};
use crate::{Finding, Severity, Size, System};

/// The variables that size a buffer, and the bytes in their unit. The drivers read digits and ignore what follows.
pub(crate) const BUFFER_VARIABLES: [(&str, u64); 3] = [
    ("RADV_THREAD_TRACE_BUFFER_SIZE", 1),
    ("RADV_CACHE_COUNTERS_BUFFER_SIZE", 1),
    ("AMD_THREAD_TRACE_BUFFER_SIZE", 1024),
];

/// The release that brought the `MESA_VK_TRACE` variables.
pub(crate) const COMMON_VARIABLES: Version = Version(23, 2, 0);

pub(super) fn check(system: &System) -> Vec<Finding> {
    let mut findings: Vec<_> = BUFFER_VARIABLES.iter().filter_map(|&(name, unit)| buffer(system, name, unit)).collect();
    findings.extend(replaced(system, "RADV_THREAD_TRACE", "MESA_VK_TRACE_FRAME"));
    findings.extend(replaced(system, "RADV_THREAD_TRACE_TRIGGER", "MESA_VK_TRACE_TRIGGER"));
    findings.extend([unknown_pstate(system), triggers(system), intel_cpu_mode(system)].into_iter().flatten());
    findings
}

/// The command that gives a variable its present value again.
pub(super) fn restore(system: &System, name: &str) -> String {
    system.variable(name).map_or(format!("unset {name}"), |value| format!("export {name}={}", shell_word(value)))
}

fn unset(system: &System, name: &str, finding: Finding) -> Finding {
    finding.commands(format!("unset {name}"), restore(system, name))
}

/// The state that RADV will ask for; `None` for a word that it does not know.
pub(crate) fn pstate(system: &System) -> Option<&str> {
    let state = system.variable("RADV_PROFILE_PSTATE").unwrap_or("peak");
    ["standard", "min_sclk", "min_mclk", "peak"].contains(&state).then_some(state)
}

fn unknown_pstate(system: &System) -> Option<Finding> {
    let word = system.variable("RADV_PROFILE_PSTATE").filter(|_| pstate(system).is_none())?;
    let message =
        format!("RADV_PROFILE_PSTATE={word} leaves the clocks unpinned, and RADV then cancels every capture.");
    let finding =
        Finding::error("pstate-unknown", message).remedy("Unset it, or use peak, standard, min_sclk or min_mclk.");
    Some(unset(system, "RADV_PROFILE_PSTATE", finding))
}

/// The number that a variable should hold, if it is written with a unit.
pub(crate) fn meant_size(system: &System, name: &str, unit: u64) -> Option<u64> {
    let value = system.variable(name).filter(|value| value.trim().parse::<u64>().is_err())?;
    Some(value.parse::<Size>().ok()?.0 / unit)
}

fn buffer(system: &System, name: &str, unit: u64) -> Option<Finding> {
    let value = system.variable(name)?;
    let unit_name = if unit == 1 { "bytes" } else { "KiB" };
    let meant = meant_size(system, name, unit);
    let number = meant.or(value.trim().parse().ok())?;
    if number.saturating_mul(unit) > u32::MAX.into() {
        let message =
            format!("{name}={value} counts {unit_name}, and 4 GiB or more does not fit the driver's 32 bits.");
        return Some(unset(system, name, Finding::error("buffer-too-large", message).remedy("Choose a smaller size.")));
    }
    let message = format!("{name}={value} is read as a plain number of {unit_name}: the driver ignores the unit.");
    let finding =
        Finding::error("size-has-unit", message).remedy("Write the number out, or use `rgp capture --buffer`.");
    Some(finding.commands(format!("export {name}={}", meant?), restore(system, name)))
}

fn replaced(system: &System, old: &str, new: &str) -> Option<Finding> {
    let value = system.variable(old)?;
    if system.vulkan(VulkanKind::Radv).and_then(|radv| radv.mesa()).is_some_and(|mesa| mesa < COMMON_VARIABLES) {
        return None;
    }
    let fix = format!("unset {old}; export MESA_VK_TRACE=rgp {new}={}", shell_word(value));
    let undo = [old, "MESA_VK_TRACE", new].map(|name| restore(system, name)).join("; ");
    let finding = Finding::warning("variable-replaced", format!("{old} was replaced by {new} in Mesa 23.2."));
    Some(finding.remedy("Use the new name, or let `rgp capture` set the variables.").commands(fix, undo))
}

fn triggers(system: &System) -> Option<Finding> {
    const PER_SUBMIT: &str = "MESA_VK_TRACE_PER_SUBMIT";
    let is_off = |value: &str| ["0", "n", "no", "f", "false"].iter().any(|off| value.eq_ignore_ascii_case(off));
    let per_submit = system.variable(PER_SUBMIT).is_some_and(|value| !is_off(value));
    let by_frame =
        ["MESA_VK_TRACE_FRAME", "MESA_VK_TRACE_TRIGGER"].into_iter().find(|name| system.variable(name).is_some());
    let tracing = system.variable("MESA_VK_TRACE");
    let traces_rgp = tracing.is_some_and(|kinds| kinds.split(',').any(|kind| kind.trim() == "rgp"));
    let export =
        |finding: Finding, name, value| finding.commands(format!("export {name}={value}"), restore(system, name));
    match by_frame.or(per_submit.then_some(PER_SUBMIT)) {
        Some(name) if tracing.is_none() => {
            let finding = Finding::warning("tracing-off", format!("{name} does nothing without MESA_VK_TRACE=rgp."));
            Some(export(finding.remedy("Set it, or let `rgp capture` set the variables."), "MESA_VK_TRACE", "rgp"))
        }
        Some(name) if per_submit && name != PER_SUBMIT => {
            let finding = Finding::warning("trigger-ignored", format!("{name} is ignored while {PER_SUBMIT} is on."));
            Some(unset(system, name, finding.remedy("Keep only one of the two.")))
        }
        _ if per_submit || !traces_rgp => None,
        _ if system.variable("MESA_VK_TRACE_FRAME") == Some("0") => {
            let finding = Finding::error("frame-zero", "MESA_VK_TRACE_FRAME=0 never fires: frames count from 1.");
            Some(export(finding.remedy("Choose a later frame."), "MESA_VK_TRACE_FRAME", "1"))
        }
        _ => Some(export(needs_presents(Severity::Warning), PER_SUBMIT, "1")),
    }
}

fn intel_cpu_mode(system: &System) -> Option<Finding> {
    system.variable("INTEL_MEASURE").filter(|options| options.contains("cpu"))?;
    let message = "INTEL_MEASURE has `cpu` in it. Even inside a file name, that makes the driver record no GPU times.";
    let finding =
        Finding::error("intel-cpu-mode", message).remedy("Use another path, or let `rgp capture` choose one.");
    Some(unset(system, "INTEL_MEASURE", finding))
}
