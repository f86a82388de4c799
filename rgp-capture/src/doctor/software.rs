//! The Vulkan drivers, and the folder that they write to.

use crate::finding::shell_word;
use crate::system::{Gpu, Vendor, Version, VulkanKind};
use crate::{Finding, System};

use super::about;

pub(super) fn check(system: &System) -> Vec<Finding> {
    let mut findings = Vec::new();
    if system.gpus_of(Vendor::Amd).next().is_some() {
        findings.extend(amd(system));
        #[cfg(target_os = "linux")]
        findings.extend(tmp(system));
    }
    if system.gpus_of(Vendor::Intel).next().is_some() {
        findings.extend(mesa(system, Vendor::Intel).unwrap_or_else(|| vec![no_driver("Intel", "vulkan-intel")]));
    }
    findings
}

fn amd(system: &System) -> Vec<Finding> {
    let Some(mut findings) = mesa(system, Vendor::Amd) else {
        let message = "The Vulkan driver is AMD's own, so captures go through RadeonDeveloperPanelCLI.";
        let amds = system.vulkan(VulkanKind::Amd).map(|_| Finding::info("driver", message));
        return vec![amds.unwrap_or_else(|| no_driver("AMD", "vulkan-radeon"))];
    };
    if let (Some(radv), Some(_)) = (system.vulkan(VulkanKind::Radv), system.vulkan(VulkanKind::Amd)) {
        let message =
            "Both RADV and AMD's own Vulkan driver are installed. A program that gets AMD's ignores Mesa's variables.";
        let choose = format!("export VK_DRIVER_FILES={}", shell_word(&radv.manifest.to_string_lossy()));
        let finding =
            Finding::warning("two-vulkan-drivers", message).remedy("Choose RADV, or capture with --driver amd.");
        findings.push(finding.commands(choose, super::environment::restore(system, "VK_DRIVER_FILES")));
    }
    findings
}

fn no_driver(maker: &str, arch_package: &str) -> Finding {
    Finding::warning("no-vulkan-driver", format!("No Vulkan driver for {maker} GPUs was found.")).remedy(format!(
        "Install mesa-vulkan-drivers (Debian, Ubuntu, Fedora) or {arch_package} (Arch), and check that VK_DRIVER_FILES \
         and VK_ICD_FILENAMES do not hide it."
    ))
}

/// What there is to say about Mesa's Vulkan driver for a vendor, if it is installed.
fn mesa(system: &System, vendor: Vendor) -> Option<Vec<Finding>> {
    let (kind, name) = if vendor == Vendor::Amd { (VulkanKind::Radv, "RADV") } else { (VulkanKind::Intel, "ANV") };
    let driver = system.vulkan(kind)?;
    let version = driver.mesa();
    let release = version.map_or("of an unknown release".to_owned(), |version| version.to_string());
    let message = format!("Vulkan driver {name}, Mesa {release} ({}).", driver.manifest.display());
    let mut findings = vec![Finding::info("driver", message)];
    if let Some(version) = version {
        findings.extend(system.gpus_of(vendor).filter_map(|gpu| too_old(gpu, version)));
        if vendor == Vendor::Amd {
            findings.extend(no_per_submit(version).or_else(|| names_by_the_second(version)));
        }
    }
    Some(findings)
}

fn too_old(gpu: &Gpu, mesa: Version) -> Option<Finding> {
    let needed = match (gpu.vendor, gpu.gfx(), gpu.id) {
        (Vendor::Amd, Some(Version(12, ..)), _) => Version(25, 1, 0),
        (Vendor::Amd, Some(Version(11, 5.., _)), _) => Version(24, 2, 0),
        (Vendor::Amd, Some(Version(11, ..)), _) => Version(23, 1, 0),
        (Vendor::Amd, Some(Version(10, 3.., _)), _) => Version(21, 1, 0),
        (Vendor::Amd, ..) => Version(20, 1, 0),
        // Battlemage, of which the Arc B580 is 0xe20b.
        (Vendor::Intel, _, Some(0xe200..=0xe2ff)) => Version(24, 2, 2),
        (Vendor::Intel, ..) => return None,
    };
    let message = format!("Capturing on it needs Mesa {needed}, and this is {mesa}.");
    (mesa < needed).then(|| about(gpu, Finding::error("mesa-too-old", message).remedy("Update Mesa.")))
}

pub(crate) fn no_per_submit(mesa: Version) -> Option<Finding> {
    let message = format!("Mesa {mesa} captures frames only, so nothing of a program that never presents.");
    let remedy = "Update to Mesa 25.0 or later to capture submissions. For a program that presents, pass --frame N.";
    (mesa < Version(25, 0, 0)).then(|| Finding::warning("no-per-submit", message).remedy(remedy))
}

fn names_by_the_second(mesa: Version) -> Option<Finding> {
    let message = "Before 26.1, Mesa gives the captures of one second the same name. `rgp capture` moves each away at \
                   once, and counts any that it misses.";
    (mesa < Version(26, 1, 0)).then(|| Finding::info("names-by-the-second", message))
}

/// Mesa writes to `/tmp` whatever `TMPDIR` says, and says nothing if it cannot.
#[cfg(target_os = "linux")]
pub(crate) fn tmp(system: &System) -> Option<Finding> {
    use rustix::fs::{Access, access, statvfs};

    use crate::Size;

    let path = system.path("/tmp");
    let space = statvfs(&path).ok()?;
    let free = Size(space.f_bavail.saturating_mul(space.f_frsize));
    let mounts = system.text("/proc/mounts").unwrap_or_default();
    let in_memory = mounts.lines().any(|line| line.split(' ').skip(1).take(2).eq(["/tmp", "tmpfs"]));
    if access(&path, Access::WRITE_OK).is_err() {
        let message = "/tmp cannot be written to. Mesa saves captures nowhere else, and does not say when it fails.";
        Some(Finding::error("tmp-unwritable", message).remedy("Mount a writable /tmp, with the usual mode of 1777."))
    } else if free < Size(1 << 30) {
        let message =
            format!("/tmp has {free} free. Mesa writes captures there first, and does not notice a full disk.");
        Some(Finding::warning("tmp-low", message).remedy("Free some space; `ls -l /tmp/*.rgp` shows old captures."))
    } else {
        let message =
            format!("/tmp is in memory ({free} free), which captures fill unless `rgp capture` moves them out.");
        in_memory.then(|| Finding::info("tmp-in-memory", message))
    }
}
