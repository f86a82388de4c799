//! Which GPUs Mesa can trace, and from which release.

use crate::system::{GpuGeneration, GpuVendor, InstalledGpu, VersionNumber};
use crate::{ByteSize, DoctorFinding};

/// Up to this release's series, the offset of an engine's buffer is computed in 32 bits (`ac_sqtt_get_data_offset`).
const LAST_WITH_32_BIT_OFFSETS: VersionNumber = VersionNumber(25, 0, u32::MAX);
/// The most shader engines of any GPU that those releases trace.
const MAX_ENGINES: u64 = 6;

/// Why no Mesa can trace an AMD GPU, or why that cannot be told.
pub(super) fn of_gpu(gpu: &InstalledGpu) -> Option<DoctorFinding> {
    if let Some(driver) = gpu.kernel_driver.as_deref().filter(|driver| *driver != "amdgpu") {
        let message = format!("Its kernel driver is {driver}, and tracing needs amdgpu.");
        let remedy = match gpu.generation() {
            GpuGeneration::BeforeGfx8 => "It is too old to be traced with amdgpu either. Capture on another GPU.",
            _ => "Bind it to amdgpu, or capture on another GPU.",
        };
        return Some(DoctorFinding::error("not-amdgpu", message).remedy(remedy));
    }
    match (gpu.generation(), gpu.gfx()) {
        (GpuGeneration::BeforeGfx8, _) => {
            let message =
                "It is older than gfx8 (Radeon RX 400), and cannot be traced. RADV aborts a program that tries.";
            Some(DoctorFinding::error("gpu-unsupported", message).remedy("Capture on another GPU."))
        }
        (GpuGeneration::Unknown, Some(gfx)) => {
            let message = format!("Its graphics engine is {gfx}, which no Mesa up to 26.1 can trace.");
            Some(
                DoctorFinding::error("gpu-unsupported", message).remedy("Try a later Mesa, or capture on another GPU."),
            )
        }
        (GpuGeneration::Unknown, None) => {
            let message = "The kernel does not state its generation, so it is not known whether it can be traced.";
            let remedy = "Tracing needs gfx8 (Radeon RX 400) or later. `vulkaninfo --summary` names the chip.";
            Some(DoctorFinding::warning("gpu-generation-unknown", message).remedy(remedy))
        }
        _ => None,
    }
}

/// What an installed Mesa lacks for a GPU.
pub(super) fn of_mesa(gpu: &InstalledGpu, mesa: VersionNumber) -> Option<DoctorFinding> {
    let needed = first_release(gpu)?;
    if mesa < needed {
        let message = format!("Capturing on it needs Mesa {needed} or later, and this is {mesa}.");
        return Some(DoctorFinding::error("mesa-too-old", message).remedy("Update Mesa."));
    }
    match gpu.generation() {
        GpuGeneration::Gfx11 if mesa < VersionNumber(23, 2, 0) => {
            let message =
                format!("Mesa {mesa} traces only one of its shader engines, so the others' waves are missing.");
            Some(DoctorFinding::error("mesa-traces-one-engine", message).remedy("Update to Mesa 23.2 or later."))
        }
        GpuGeneration::Gfx11_5 | GpuGeneration::Gfx12 if mesa < VersionNumber(25, 2, 0) => {
            let message = format!("Mesa {mesa} traces Vulkan on it, but not OpenGL.");
            Some(
                DoctorFinding::warning("opengl-unsupported", message)
                    .remedy("For OpenGL, update to Mesa 25.2 or later."),
            )
        }
        _ => None,
    }
}

/// The first release whose Vulkan driver captures on a GPU, by the release notes.
fn first_release(gpu: &InstalledGpu) -> Option<VersionNumber> {
    if gpu.vendor == GpuVendor::Intel {
        // The Arc B580 is 0xe20b.
        let is_battlemage = matches!(gpu.id, Some(0xe200..=0xe2ff));
        return is_battlemage.then_some(VersionNumber(24, 2, 2));
    }
    match gpu.generation() {
        GpuGeneration::BeforeGfx8 | GpuGeneration::Unknown => None,
        GpuGeneration::Gfx8To10 => Some(VersionNumber(20, 1, 0)),
        GpuGeneration::Gfx10_3 => Some(VersionNumber(21, 1, 0)),
        GpuGeneration::Gfx11 => Some(VersionNumber(23, 1, 0)),
        GpuGeneration::Gfx11_5 => Some(VersionNumber(24, 2, 0)),
        GpuGeneration::Gfx12 => Some(VersionNumber(25, 1, 0)),
        // 26.1.6 does not know the generation (`ac_gpu_info.c`), and the main branch after it does.
        GpuGeneration::Gfx11_7 => Some(VersionNumber(26, 2, 0)),
    }
}

/// The largest buffer for each engine at which the engines' buffers cannot overlap, on a Mesa where they can. The
/// kernel does not show the number of engines, so this takes the most that the GPU's generation has.
pub(crate) fn max_buffer<'a>(
    amd_gpus: impl Iterator<Item = &'a InstalledGpu>,
    mesa: Option<VersionNumber>,
) -> Option<ByteSize> {
    if mesa.is_some_and(|mesa| mesa > LAST_WITH_32_BIT_OFFSETS) {
        return None;
    }
    let max_engines = |gpu: &InstalledGpu| match gpu.generation() {
        GpuGeneration::Gfx11 | GpuGeneration::Unknown => MAX_ENGINES,
        _ => 4,
    };
    let last_engine = amd_gpus.map(max_engines).max().unwrap_or(MAX_ENGINES) - 1;
    let mebibytes = (u64::from(u32::MAX) / last_engine) >> 20;
    Some(ByteSize(mebibytes << 20))
}

/// Why a buffer may not be larger than [`max_buffer`].
pub(crate) const BUFFERS_OVERLAP: &str = "Mesa up to 25.0 multiplies the size by the shader engine's number in 32 \
                                          bits, so the engines could write over each other's traces";
