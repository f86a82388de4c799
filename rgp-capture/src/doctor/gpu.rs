//! Each GPU: what it is, and whether it can be reached and has room.

use std::path::Path;

use super::{about, support};
use crate::system::{GpuVendor, InstalledGpu};
use crate::{ByteSize, DoctorFinding, HostSystem};

/// The default buffer of 32 MiB for six shader engines, and the counters' own.
const DEFAULT_BUFFERS: ByteSize = ByteSize(7 * (32 << 20));
const BUSY_PERCENT: u64 = 20;
/// At this load the firmware has every reason to raise the clock.
const FULL_LOAD_PERCENT: u64 = 80;
const HOT_CELSIUS: u64 = 90;

pub(super) fn check(system: &HostSystem) -> Vec<DoctorFinding> {
    let mut findings = Vec::new();
    for gpu in &system.gpus {
        let mut own = vec![describe(gpu)];
        own.extend(access(system, gpu));
        if gpu.vendor == GpuVendor::Amd {
            let checks = [support::of_gpu(gpu), asleep(system, gpu), memory(gpu), load(gpu), low_clock(gpu), heat(gpu)];
            own.extend(checks.into_iter().flatten());
        }
        findings.extend(own.into_iter().map(|finding| about(gpu, finding)));
    }
    if system.gpus.is_empty() {
        findings.push(DoctorFinding::error("no-gpu", "No AMD or Intel GPU was found under /sys/class/drm.").remedy(
            "If there is one, `lspci -k` shows whether its kernel driver is loaded; a container needs `--device \
             /dev/dri`. Windows and macOS are not inspected. For another device use `rgp capture --remote HOST`. \
             Reading captures needs no GPU.",
        ));
    } else if system.gpus.len() > 1 {
        let message = format!("There are {} GPUs, and the program chooses among them.", system.gpus.len());
        let remedy =
            "With Mesa, MESA_VK_DEVICE_SELECT=VENDOR:DEVICE picks one, and MESA_VK_DEVICE_SELECT=list shows the ids.";
        findings.push(DoctorFinding::info("several-gpus", message).remedy(remedy));
    }
    findings
}

fn describe(gpu: &InstalledGpu) -> DoctorFinding {
    let facts = [
        Some(format!("kernel driver {}", gpu.kernel_driver.as_deref().unwrap_or("unknown"))),
        gpu.gfx().map(|gfx| format!("graphics engine {gfx}")),
        gpu.render_node(),
        gpu.level().map(|level| format!("level {level}")),
        gpu.shader_mhz().map(|mhz| format!("shader clock {mhz} MHz")),
        gpu.current_mhz("pp_dpm_mclk").map(|mhz| format!("memory clock {mhz} MHz")),
        gpu.current_entry("pp_power_profile_mode").map(|profile| format!("power profile {profile}")),
        gpu.reading("pp_od_clk_voltage").filter(|table| !table.is_empty()).map(|_| "overclocking unlocked".to_owned()),
        gpu.sensor("power1_cap").map(|microwatts| format!("power cap {} W", microwatts / 1_000_000)),
        gpu.number("mem_info_vram_total").map(|bytes| format!("{} of video memory", ByteSize(bytes))),
        (gpu.vendor == GpuVendor::Intel).then(|| "captured through INTEL_MEASURE with no change of clocks".to_owned()),
    ];
    DoctorFinding::info("gpu", facts.into_iter().flatten().collect::<Vec<_>>().join(", ") + ".")
}

fn asleep(system: &HostSystem, gpu: &InstalledGpu) -> Option<DoctorFinding> {
    if !gpu.is_asleep() {
        return None;
    }
    let runpm = system.text("/sys/module/amdgpu/parameters/runpm").map(|value| format!(" (amdgpu.runpm={value})"));
    let message = format!(
        "It is asleep to save power{}, so its level and sensors were not read. That does not prevent capturing: it \
         wakes when a program uses it.",
        runpm.unwrap_or_default()
    );
    let finding = DoctorFinding::info("gpu-asleep", message)
        .remedy("To check it fully, keep it awake and run `rgp doctor` again.");
    Some(finding.commands(gpu.write_command("power/control", "on"), gpu.write_command("power/control", "auto")))
}

fn access(system: &HostSystem, gpu: &InstalledGpu) -> Option<DoctorFinding> {
    // A copy of a machine's files seldom has its devices.
    if !system.path("/dev").is_dir() {
        return None;
    }
    let node = gpu.render_node()?;
    let path = system.path(&node);
    if !path.exists() {
        let remedy = format!("Give the container or sandbox the device, as with `docker run --device {node}`.");
        return Some(
            DoctorFinding::error("no-render-node", format!("{node} is missing, so no program can use it."))
                .remedy(remedy),
        );
    }
    if may_use(&path) {
        return None;
    }
    let finding = DoctorFinding::error("render-node-denied", format!("This user may not read and write {node}."))
        .remedy("Grant access until the next boot as below, or for good by joining the node's group, usually render.");
    Some(
        finding
            .commands(format!("sudo setfacl -m \"u:$USER:rw\" {node}"), format!("sudo setfacl -x \"u:$USER\" {node}")),
    )
}

/// Asks without opening the node, which would wake the GPU.
#[cfg(unix)]
fn may_use(node: &Path) -> bool {
    use rustix::fs::Access;
    rustix::fs::access(node, Access::READ_OK | Access::WRITE_OK) != Err(rustix::io::Errno::ACCESS)
}

#[cfg(not(unix))]
fn may_use(_: &Path) -> bool {
    true
}

fn memory(gpu: &InstalledGpu) -> Option<DoctorFinding> {
    let free = ByteSize(gpu.number("mem_info_vram_total")?.saturating_sub(gpu.number("mem_info_vram_used")?));
    if free >= DEFAULT_BUFFERS {
        return None;
    }
    let shared = gpu.number("mem_info_gtt_total").map(|bytes| format!(", beside {} of shared memory", ByteSize(bytes)));
    let message = format!(
        "Only {free} of video memory is free{}. The default buffers take up to {DEFAULT_BUFFERS}.",
        shared.unwrap_or_default()
    );
    Some(DoctorFinding::warning("video-memory-low", message).remedy("Close other GPU programs, or lower --buffer."))
}

fn load(gpu: &InstalledGpu) -> Option<DoctorFinding> {
    let percent = gpu.number("gpu_busy_percent").filter(|percent| *percent >= BUSY_PERCENT)?;
    let message = format!("It is already {percent} % busy, and other programs' work slows what is measured.");
    Some(DoctorFinding::warning("gpu-busy", message).remedy("Close other GPU programs."))
}

/// An idle GPU lowers its clock by design, so only a loaded one is judged.
fn low_clock(gpu: &InstalledGpu) -> Option<DoctorFinding> {
    let percent = gpu.number("gpu_busy_percent")?;
    let mhz = gpu.shader_mhz()?;
    let max_mhz = gpu.max_shader_mhz()?;
    if percent < FULL_LOAD_PERCENT || mhz >= max_mhz / 2 {
        return None;
    }
    let message = format!(
        "Its shader clock is only {mhz} MHz of a possible {max_mhz} MHz at {percent} % load. Something holds it down, \
         and times captured like this are too long."
    );
    let finding = DoctorFinding::warning("clock-low", message);
    Some(match gpu.level() {
        Some(level) if ["low", "manual", "profile_min_sclk"].contains(&level.as_str()) => finding
            .remedy(format!("Leave the performance level {level}, which limits the clock."))
            .commands(gpu.level_command("auto"), gpu.level_command(&level)),
        _ => finding.remedy(
            "Look at its cooling, its power cap and supply (a laptop's charger), and a tuning tool's clock limit.",
        ),
    })
}

fn heat(gpu: &InstalledGpu) -> Option<DoctorFinding> {
    let celsius = gpu.sensor("temp1_input")? / 1000;
    if celsius < HOT_CELSIUS {
        return None;
    }
    let message = format!("It is at {celsius} °C. A hot GPU lowers its clocks, and may refuse a profile level.");
    Some(DoctorFinding::warning("gpu-hot", message).remedy("Let it cool before you capture."))
}
