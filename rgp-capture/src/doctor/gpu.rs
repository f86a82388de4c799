//! Each GPU: what it is, and whether it can be reached and has room.

use std::path::Path;

use super::about;
use crate::system::{Gpu, Vendor};
use crate::{Finding, Size, System};

/// The default buffer of 32 MiB for six shader engines, and the counters' own.
const BUFFERS: Size = Size(7 * (32 << 20));
const BUSY_PERCENT: u64 = 20;
const HOT_CELSIUS: u64 = 90;

pub(super) fn check(system: &System) -> Vec<Finding> {
    let mut findings = Vec::new();
    for gpu in &system.gpus {
        let mut own = vec![describe(gpu)];
        own.extend(access(system, gpu));
        if gpu.vendor == Vendor::Amd {
            own.extend([support(gpu), asleep(system, gpu), memory(gpu), load(gpu), heat(gpu)].into_iter().flatten());
        }
        findings.extend(own.into_iter().map(|finding| about(gpu, finding)));
    }
    if system.gpus.is_empty() {
        findings.push(Finding::error("no-gpu", "No AMD or Intel GPU was found under /sys/class/drm.").remedy(
            "If there is one, `lspci -k` shows whether its kernel driver is loaded; a container needs `--device \
             /dev/dri`. Windows and macOS are not inspected. For another device use `rgp capture --remote HOST`. \
             Reading captures needs no GPU.",
        ));
    } else if system.gpus.len() > 1 {
        let message = format!("There are {} GPUs, and the program chooses among them.", system.gpus.len());
        let remedy =
            "With Mesa, MESA_VK_DEVICE_SELECT=VENDOR:DEVICE picks one, and MESA_VK_DEVICE_SELECT=list shows the ids.";
        findings.push(Finding::info("several-gpus", message).remedy(remedy));
    }
    findings
}

fn describe(gpu: &Gpu) -> Finding {
    // The current entry of these lists has a star.
    let starred = |file| Some(gpu.reading(file)?.lines().find(|line| line.contains('*'))?.replace(['*', ':'], " "));
    let current = |file| Some(starred(file)?.split_whitespace().nth(1)?.to_owned());
    let shader_clock = gpu.sensor("freq1_input").map(|hertz| format!("{}Mhz", hertz / 1_000_000));
    let facts = [
        Some(format!("kernel driver {}", gpu.kernel_driver.as_deref().unwrap_or("unknown"))),
        gpu.gfx().map(|gfx| format!("graphics engine {gfx}")),
        gpu.render_node(),
        gpu.level().map(|level| format!("level {level}")),
        shader_clock
            .or_else(|| current("pp_dpm_sclk"))
            .map(|clock| format!("shader clock {}", clock.replace("Mhz", " MHz"))),
        current("pp_dpm_mclk").map(|clock| format!("memory clock {}", clock.replace("Mhz", " MHz"))),
        current("pp_power_profile_mode").map(|profile| format!("power profile {profile}")),
        gpu.reading("pp_od_clk_voltage").filter(|table| !table.is_empty()).map(|_| "overclocking unlocked".to_owned()),
        gpu.sensor("power1_cap").map(|microwatts| format!("power cap {} W", microwatts / 1_000_000)),
        gpu.number("mem_info_vram_total").map(|bytes| format!("{} of video memory", Size(bytes))),
        (gpu.vendor == Vendor::Intel).then(|| "captured through INTEL_MEASURE with no change of clocks".to_owned()),
    ];
    Finding::info("gpu", facts.into_iter().flatten().collect::<Vec<_>>().join(", ") + ".")
}

fn support(gpu: &Gpu) -> Option<Finding> {
    if let Some(driver) = gpu.kernel_driver.as_deref().filter(|driver| *driver != "amdgpu") {
        let message = format!("Its kernel driver is {driver}, and tracing needs amdgpu.");
        let remedy =
            "GPUs before gfx8 (Radeon RX 400) cannot be traced. Bind a later one to amdgpu, or capture on another.";
        return Some(Finding::error("not-amdgpu", message).remedy(remedy));
    }
    let gfx = gpu.gfx().filter(|gfx| !(8..=12).contains(&gfx.0))?;
    let message = format!("Its graphics engine is {gfx}. Mesa 26.1 traces 8 to 12, and aborts the program on others.");
    Some(
        Finding::error("gpu-unsupported", message)
            .remedy("Capture on another GPU, or try a later Mesa for a later GPU."),
    )
}

fn asleep(system: &System, gpu: &Gpu) -> Option<Finding> {
    let runpm = system.text("/sys/module/amdgpu/parameters/runpm").map(|value| format!(" (amdgpu.runpm={value})"));
    let message = format!(
        "It is asleep to save power{}, so its level and sensors were not read. That does not prevent capturing: it \
         wakes when a program uses it.",
        runpm.unwrap_or_default()
    );
    gpu.is_asleep().then(|| {
        Finding::info("gpu-asleep", message)
            .remedy("To check it fully, keep it awake and run `rgp doctor` again.")
            .commands(gpu.write_command("power/control", "on"), gpu.write_command("power/control", "auto"))
    })
}

fn access(system: &System, gpu: &Gpu) -> Option<Finding> {
    // A copy of a machine's files seldom has its devices.
    let node = gpu.render_node().filter(|_| system.path("/dev").is_dir())?;
    let path = system.path(&node);
    if !path.exists() {
        let remedy = format!("Give the container or sandbox the device, as with `docker run --device {node}`.");
        return Some(
            Finding::error("no-render-node", format!("{node} is missing, so no program can use it.")).remedy(remedy),
        );
    }
    (!may_use(&path)).then(|| {
        Finding::error("render-node-denied", format!("This user may not read and write {node}."))
            .remedy(
                "Grant access until the next boot as below, or for good by joining the node's group, usually render.",
            )
            .commands(format!("sudo setfacl -m \"u:$USER:rw\" {node}"), format!("sudo setfacl -x \"u:$USER\" {node}"))
    })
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

fn memory(gpu: &Gpu) -> Option<Finding> {
    let free = Size(gpu.number("mem_info_vram_total")?.saturating_sub(gpu.number("mem_info_vram_used")?));
    let shared = gpu.number("mem_info_gtt_total").map(|bytes| format!(", beside {} of shared memory", Size(bytes)));
    let message = format!(
        "Only {free} of video memory is free{}. The default buffers take up to {BUFFERS}.",
        shared.unwrap_or_default()
    );
    (free < BUFFERS)
        .then(|| Finding::warning("video-memory-low", message).remedy("Close other GPU programs, or lower --buffer."))
}

fn load(gpu: &Gpu) -> Option<Finding> {
    let percent = gpu.number("gpu_busy_percent").filter(|percent| *percent >= BUSY_PERCENT)?;
    let message = format!("It is already {percent} % busy, and other programs' work slows what is measured.");
    Some(Finding::warning("gpu-busy", message).remedy("Close other GPU programs."))
}

fn heat(gpu: &Gpu) -> Option<Finding> {
    let celsius = Some(gpu.sensor("temp1_input")? / 1000).filter(|celsius| *celsius >= HOT_CELSIUS)?;
    let message = format!("It is at {celsius} °C. A hot GPU lowers its clocks, and may refuse a profile level.");
    Some(Finding::warning("gpu-hot", message).remedy("Let it cool before you capture."))
}
