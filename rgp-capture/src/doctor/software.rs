//! The Vulkan drivers, and the folder that they write to.

use crate::finding::shell_word;
use crate::panel::{GET_PANEL, PANEL};
use crate::system::{GpuVendor, VersionNumber, VulkanKind};
use crate::{DoctorFinding, HostSystem};

use super::{about, support};

pub(super) fn check(system: &HostSystem) -> Vec<DoctorFinding> {
    let mut findings = Vec::new();
    if system.has_gpu_of(GpuVendor::Amd) {
        findings.extend(amd(system));
        #[cfg(target_os = "linux")]
        findings.extend(tmp(system));
    }
    if system.has_gpu_of(GpuVendor::Intel) {
        findings.extend(mesa(system, GpuVendor::Intel).unwrap_or_else(|| vec![no_driver("Intel", "vulkan-intel")]));
    }
    findings
}

fn amd(system: &HostSystem) -> Vec<DoctorFinding> {
    if system.has_only_amds_driver() {
        let message = format!("The Vulkan driver is AMD's own, so captures go through {PANEL}.");
        let mut findings = vec![DoctorFinding::info("driver", message)];
        if !system.has_command(PANEL) {
            let message = format!("{PANEL} is not on PATH, and `rgp capture` needs it for AMD's driver.");
            findings.push(DoctorFinding::error("no-panel-command", message).remedy(format!("To get it, {GET_PANEL}.")));
        }
        return findings;
    }
    let Some(mut findings) = mesa(system, GpuVendor::Amd) else { return vec![no_driver("AMD", "vulkan-radeon")] };
    if let Some(radv) = system.vulkan(VulkanKind::Radv)
        && system.vulkan(VulkanKind::Amd).is_some()
    {
        let message =
            "Both RADV and AMD's own Vulkan driver are installed. A program that gets AMD's ignores Mesa's variables.";
        let choose = format!("export VK_DRIVER_FILES={}", shell_word(&radv.manifest.to_string_lossy()));
        let finding =
            DoctorFinding::warning("two-vulkan-drivers", message).remedy("Choose RADV, or capture with --driver amd.");
        findings.push(finding.commands(choose, super::environment::restore(system, "VK_DRIVER_FILES")));
    }
    findings
}

fn no_driver(maker: &str, arch_package: &str) -> DoctorFinding {
    DoctorFinding::warning("no-vulkan-driver", format!("No Vulkan driver for {maker} GPUs was found.")).remedy(format!(
        "Install mesa-vulkan-drivers (Debian, Ubuntu, Fedora) or {arch_package} (Arch), and check that VK_DRIVER_FILES \
         and VK_ICD_FILENAMES do not hide it."
    ))
}

/// What there is to say about Mesa's Vulkan driver for a vendor, if it is installed.
fn mesa(system: &HostSystem, vendor: GpuVendor) -> Option<Vec<DoctorFinding>> {
    let (kind, name) = match vendor {
        GpuVendor::Amd => (VulkanKind::Radv, "RADV"),
        GpuVendor::Intel => (VulkanKind::Intel, "ANV"),
    };
    let driver = system.vulkan(kind)?;
    let version = driver.mesa();
    let release = version.map_or("of an unknown release".to_owned(), |version| version.to_string());
    let message = format!("Vulkan driver {name}, Mesa {release} ({}).", driver.manifest.display());
    let mut findings = vec![DoctorFinding::info("driver", message)];
    if let Some(version) = version {
        for gpu in system.gpus_of(vendor) {
            findings.extend(support::of_mesa(gpu, version).map(|finding| about(gpu, finding)));
        }
        if vendor == GpuVendor::Amd {
            findings.extend(no_per_submit(version).or_else(|| names_by_the_second(version)));
        }
    }
    Some(findings)
}

pub(crate) fn no_per_submit(mesa: VersionNumber) -> Option<DoctorFinding> {
    let message = format!("Mesa {mesa} captures frames only, so nothing of a program that never presents.");
    let remedy = "Update to Mesa 25.0 or later to capture submissions. For a program that presents, pass --frame N.";
    (mesa < VersionNumber(25, 0, 0)).then(|| DoctorFinding::warning("no-per-submit", message).remedy(remedy))
}

fn names_by_the_second(mesa: VersionNumber) -> Option<DoctorFinding> {
    let message = "Before 26.1, Mesa gives the captures of one second the same name. `rgp capture` moves each away at \
                   once, and counts any that it misses.";
    (mesa < VersionNumber(26, 1, 0)).then(|| DoctorFinding::info("names-by-the-second", message))
}

/// Mesa writes to `/tmp` whatever `TMPDIR` says, and says nothing if it cannot.
#[cfg(target_os = "linux")]
pub(crate) fn tmp(system: &HostSystem) -> Option<DoctorFinding> {
    use rustix::fs::{Access, access, statvfs};

    use crate::ByteSize;

    let path = system.path("/tmp");
    let space = statvfs(&path).ok()?;
    let free = ByteSize(space.f_bavail.saturating_mul(space.f_frsize));
    let mounts = system.text("/proc/mounts").unwrap_or_default();
    let in_memory = mounts.lines().any(|line| line.split(' ').skip(1).take(2).eq(["/tmp", "tmpfs"]));
    if access(&path, Access::WRITE_OK).is_err() {
        let message = "/tmp cannot be written to. Mesa saves captures nowhere else, and does not say when it fails.";
        Some(
            DoctorFinding::error("tmp-unwritable", message)
                .remedy("Mount a writable /tmp, with the usual mode of 1777."),
        )
    } else if free < ByteSize(1 << 30) {
        let message =
            format!("/tmp has {free} free. Mesa writes captures there first, and does not notice a full disk.");
        Some(
            DoctorFinding::warning("tmp-low", message)
                .remedy("Free some space; `ls -l /tmp/*.rgp` shows old captures."),
        )
    } else {
        let message =
            format!("/tmp is in memory ({free} free), which captures fill unless `rgp capture` moves them out.");
        in_memory.then(|| DoctorFinding::info("tmp-in-memory", message))
    }
}
