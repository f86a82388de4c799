//! Who controls an AMD GPU's clocks, which RADV must pin to trace.
//!
//! RADV asks the kernel for a stable state when the device is created, unless the performance level already is that
//! state. The kernel keeps one owner of the state for each GPU and refuses everyone else. It does not show the owner,
//! and forgets it on any write to the level's file.

use super::about;
use super::environment::pstate;
use crate::system::{GpuVendor, InstalledGpu, VersionNumber};
use crate::{DoctorFinding, DoctorSeverity, HostSystem};

pub(super) fn check(system: &HostSystem) -> Vec<DoctorFinding> {
    if !system.has_gpu_of(GpuVendor::Amd) || system.has_only_amds_driver() {
        return Vec::new();
    }
    let mut findings = system.clock_suspects();
    findings.extend(module_parameters(system));
    findings
}

impl HostSystem {
    /// The levels, programs and kernel that can keep RADV from pinning the clocks.
    pub(crate) fn clock_suspects(&self) -> Vec<DoctorFinding> {
        let mut findings: Vec<_> = self.gpus_of(GpuVendor::Amd).filter_map(|gpu| level(self, gpu)).collect();
        let at_risk = findings.iter().any(|finding| finding.severity == DoctorSeverity::Error);
        findings.extend(running_tools(self));
        if self.has_gpu_of(GpuVendor::Amd) {
            findings.extend(kernel(self, at_risk));
        }
        findings
    }

    /// The finding for each AMD GPU, with the commands that set its level and put it back.
    pub(crate) fn with_level_commands(&self, finding: DoctorFinding) -> Vec<DoctorFinding> {
        let each: Vec<_> = self.gpus_of(GpuVendor::Amd).map(|gpu| pin(self, gpu, finding.clone())).collect();
        if !each.is_empty() {
            return each;
        }
        let set =
            |level| format!("echo {level} | sudo tee /sys/bus/pci/devices/ADDRESS/power_dpm_force_performance_level");
        let remedy =
            finding.remedy.clone().unwrap_or_default() + " ADDRESS is the GPU's in `lspci -D`; none was found here.";
        vec![finding.remedy(remedy).commands(set(wanted_level(self).as_str()), set("auto"))]
    }
}

fn wanted_level(system: &HostSystem) -> String {
    format!("profile_{}", pstate(system).unwrap_or("peak"))
}

fn pin(system: &HostSystem, gpu: &InstalledGpu, finding: DoctorFinding) -> DoctorFinding {
    // A profile level is a profiler's leftover, and restoring it would restore the fault.
    let before = gpu.level().filter(|level| !level.starts_with("profile_"));
    about(gpu, finding)
        .commands(gpu.level_command(&wanted_level(system)), gpu.level_command(before.as_deref().unwrap_or("auto")))
}

fn level(system: &HostSystem, gpu: &InstalledGpu) -> Option<DoctorFinding> {
    let level = gpu.level()?;
    let wanted = wanted_level(system);
    if level == wanted || level == "auto" {
        return None;
    }
    let finding = match level.strip_prefix("profile_") {
        Some(state) => DoctorFinding::error(
            "level-mismatch",
            format!(
                "The performance level is {level}, and RADV asks for {wanted}. Whatever chose it may still own the \
                 clocks, and then vkCreateDevice fails with \"failed to set new pstate\"."
            ),
        )
        .remedy(format!(
            "Set the level by hand, which clears the owner, and go back to auto when you have finished. Or keep this \
             level and match it with RADV_PROFILE_PSTATE={state}."
        )),
        None => DoctorFinding::warning(
            "level-tuned",
            format!(
                "The performance level is {level}, so a tuning tool is involved. If it restores the level, captures \
                 are cancelled. A traced program leaves the level at auto."
            ),
        )
        .remedy("Stop the tool while you capture, and set the level by hand."),
    };
    Some(pin(system, gpu, finding))
}

/// A program that takes the clocks.
struct ClockTool {
    /// Process names, as cut to 15 bytes.
    names: &'static [&'static str],
    code: &'static str,
    title: &'static str,
    harm: &'static str,
    /// How to stop it, where killing it is not the way.
    stop: Option<&'static str>,
    start: &'static str,
}

const CLOCK_TOOLS: &[ClockTool] = &[
    ClockTool {
        names: &["RadeonDeveloper"],
        code: "panel-running",
        title: "Radeon Developer Panel or its service",
        harm: "It cannot capture from RADV, and its clock modes can hold the clocks at another state, which makes \
               RADV fail with \"failed to set new pstate\".",
        stop: None,
        start: "RadeonDeveloperPanel &",
    },
    ClockTool {
        names: &["corectrl"],
        code: "corectrl-running",
        title: "CoreCtrl",
        harm: "It is unlikely to cause \"failed to set new pstate\". But while it controls the performance mode it \
               undoes RADV's level within half a second, and captures are cancelled with a \"hang condition\".",
        stop: None,
        start: "corectrl &",
    },
    ClockTool {
        names: &["lact", "lactd"],
        code: "lact-running",
        title: "LACT",
        harm: "It writes the performance level when it applies a profile, which cancels the captures after that.",
        stop: Some("sudo systemctl stop lactd"),
        start: "sudo systemctl start lactd",
    },
    ClockTool {
        names: &["gamemoded"],
        code: "gamemode-running",
        title: "GameMode",
        harm: "If its GPU optimisations are on, it sets the performance level when a game starts, which cancels \
               captures.",
        stop: Some("systemctl --user stop gamemoded"),
        start: "systemctl --user start gamemoded",
    },
];

fn running_tools(system: &HostSystem) -> Vec<DoctorFinding> {
    let processes = system.processes();
    let mut findings = Vec::new();
    for tool in CLOCK_TOOLS {
        let running = processes.iter().filter(|(_, name)| tool.names.contains(&name.get(..15).unwrap_or(name)));
        let ids = running.map(|(id, _)| id.to_string()).collect::<Vec<_>>().join(" ");
        if ids.is_empty() {
            continue;
        }
        let finding =
            DoctorFinding::warning(tool.code, format!("{} is running (process {ids}). {}", tool.title, tool.harm));
        let stop = tool.stop.map_or(format!("kill {ids}"), str::to_owned);
        findings.push(finding.remedy("Quit it while you capture with Mesa.").commands(stop, tool.start));
    }
    findings
}

/// The first releases that are known not to keep a dead context as the owner.
const CORRECTED: [VersionNumber; 4] =
    [VersionNumber(6, 12, 107), VersionNumber(7, 1, 13), VersionNumber(7, 2, 6), VersionNumber(7, 3, 8)];

fn kernel(system: &HostSystem, at_risk: bool) -> Option<DoctorFinding> {
    let version = VersionNumber::parse(&system.text("/proc/sys/kernel/osrelease")?)?;
    let in_series = |fixed: &VersionNumber| (fixed.0, fixed.1) == (version.0, version.1) && version >= *fixed;
    if version >= CORRECTED[3] || CORRECTED.iter().any(in_series) {
        return None;
    }
    let message = format!(
        "Linux {version} may keep a program that has ended as the owner of the clocks. Under a profile_* level a first \
         traced run then works, and later ones fail with \"failed to set new pstate\"."
    );
    let remedy = "Setting the level by hand clears the owner. The bug is corrected in 6.12.107, 7.1.13, 7.2.6 and \
                  7.3.8; a distribution's kernel may differ.";
    let severity = if at_risk { DoctorSeverity::Warning } else { DoctorSeverity::Info };
    Some(DoctorFinding::new(severity, "kernel-keeps-owner", message).remedy(remedy))
}

/// The bits of `amdgpu.ppfeaturemask` that allow control of the shader and the memory clock.
const CLOCK_CONTROL: u32 = 0b11;

fn module_parameters(system: &HostSystem) -> Option<DoctorFinding> {
    let parameter = |name: &str| system.text(format!("/sys/module/amdgpu/parameters/{name}"));
    let remove = |name: &str| {
        format!(
            "Remove amdgpu.{name} from the kernel's command line and from /etc/modprobe.d, and restart. Put it back \
             to undo that."
        )
    };
    if parameter("dpm").as_deref() == Some("0") {
        let message = "Power management is off (amdgpu.dpm=0), so the clocks cannot be pinned and RADV cannot trace.";
        return Some(DoctorFinding::error("power-management-off", message).remedy(remove("dpm")));
    }
    let text = parameter("ppfeaturemask")?;
    let mask = match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok()?,
        None => text.parse().ok()?,
    };
    if mask & CLOCK_CONTROL == CLOCK_CONTROL {
        return None;
    }
    let message = format!("amdgpu.ppfeaturemask={mask:#x} turns clock control off, so a profile level may be refused.");
    Some(DoctorFinding::warning("clock-control-off", message).remedy(remove("ppfeaturemask")))
}
