//! What a capture says about the machine and the settings that it was taken with.

use std::fmt;

/// A graphics or compute API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// Vulkan. radeonsi states it for OpenGL too.
    #[default]
    Vulkan,
    /// DirectX 12.
    DirectX12,
    /// OpenCL.
    OpenCl,
    /// HIP.
    Hip,
    /// DirectX 9.
    DirectX9,
    /// DirectX 11.
    DirectX11,
    /// OpenGL.
    OpenGl,
    /// Mantle.
    Mantle,
}

impl Api {
    /// The name in tables, such as `DirectX 12`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Vulkan => "Vulkan",
            Self::DirectX12 => "DirectX 12",
            Self::OpenCl => "OpenCL",
            Self::Hip => "HIP",
            Self::DirectX9 => "DirectX 9",
            Self::DirectX11 => "DirectX 11",
            Self::OpenGl => "OpenGL",
            Self::Mantle => "Mantle",
        }
    }
}

/// The API and the capture's settings.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ApiInfo {
    /// The API.
    pub api: Api,
    /// Its major and minor version.
    pub version: Option<(u16, u16)>,
    /// What instruction tokens were asked for. Mesa up to 26.1 and ROCm CLR do not say.
    pub instruction_trace: Option<InstructionTrace>,
}

impl ApiInfo {
    pub(super) fn new(api: Api, major: u16, minor: u16, instruction_trace: Option<InstructionTrace>) -> Self {
        Self { api, version: stated((major, minor)), instruction_trace }
    }
}

/// What a capture was asked to trace instruction by instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionTrace {
    /// Nothing.
    Off,
    /// All work, on the engines whose [`Stream::instructions`](super::Stream::instructions) is set.
    All,
    /// The pipeline with this API hash.
    Pipeline(u64),
}

/// The traced GPU. What the file leaves 0, or its writer is known to invent, is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GpuInfo {
    /// Its chip name or marketing name.
    pub name: Option<String>,
    /// Its PCI device id.
    pub device_id: Option<u32>,
    /// Its PCI revision.
    pub revision_id: Option<u32>,
    /// LLVM's name for it, such as `gfx1151`. RDF files and rocprofv3's file names give it.
    pub target: Option<String>,
    /// It shares the host's memory.
    pub integrated: Option<bool>,
    /// The shader clock as stated for the trace. One real capture says 4 MHz.
    pub shader_clock_hz: Option<u64>,
    /// The nominal highest shader clock.
    pub max_shader_clock_hz: Option<u64>,
    /// The memory clock as stated for the trace.
    pub memory_clock_hz: Option<u64>,
    /// The nominal highest memory clock.
    pub max_memory_clock_hz: Option<u64>,
    /// The rate of GPU timestamps and realtime samples.
    pub timestamp_hz: Option<u64>,
    /// Active compute units of each engine, indexed like [`Stream::engine`](super::Stream::engine); 0 for a
    /// disabled engine.
    pub compute_units: Vec<u32>,
    /// SIMDs in a compute unit.
    pub simds_per_cu: Option<u32>,
    /// Wave slots in a SIMD.
    pub slots_per_simd: Option<u32>,
    /// VGPRs in a SIMD: wave32 registers from gfx10, wave64 before.
    pub vgprs_per_simd: Option<u32>,
    /// SGPRs in a SIMD.
    pub sgprs_per_simd: Option<u32>,
    /// Bytes of LDS in a compute unit.
    pub lds_bytes_per_cu: Option<u32>,
    /// Graphics contexts that can be in flight.
    pub hardware_contexts: Option<u32>,
    /// Bytes of video memory.
    pub vram_bytes: Option<u64>,
    /// The kind of memory, such as `GDDR6`.
    pub memory_type: Option<&'static str>,
    /// The width of the memory bus.
    pub memory_bus_bits: Option<u32>,
    /// Peak memory bandwidth in bytes per second.
    pub peak_bandwidth: Option<u64>,
    /// Bytes of vector cache in a compute unit: L0 on RDNA, L1 before.
    pub vector_cache_bytes: Option<u32>,
    /// Bytes of L1 cache in a shader array, on RDNA.
    pub gl1_bytes: Option<u32>,
    /// Bytes of L2 cache.
    pub l2_bytes: Option<u32>,
    /// Bytes of Infinity Cache.
    pub mall_bytes: Option<u32>,
}

/// The host's processor.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CpuInfo {
    /// The rate of CPU timestamps.
    pub timestamp_hz: Option<u64>,
    /// Its maker, such as `AuthenticAMD`.
    pub vendor: Option<String>,
    /// Its model name.
    pub name: Option<String>,
    /// Its clock: the highest from AMD's drivers, the current one from Mesa.
    pub clock_mhz: Option<u32>,
    /// Hardware threads.
    pub logical_cores: Option<u32>,
    /// Cores.
    pub physical_cores: Option<u32>,
    /// Bytes of system memory.
    pub ram_bytes: Option<u64>,
}

/// A local time of an unstated zone. It displays as `2026-04-18 12:48:26`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Date {
    /// The year.
    pub year: u32,
    /// The month, from 1.
    pub month: u32,
    /// The day of the month, from 1.
    pub day: u32,
    /// The hour.
    pub hour: u32,
    /// The minute.
    pub minute: u32,
    /// The second.
    pub second: u32,
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { year, month, day, hour, minute, second } = self;
        write!(f, "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
    }
}

/// `None` for the zero that writers leave where they know nothing.
pub(super) fn stated<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
