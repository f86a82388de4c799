//! What the chunks of a profile hold. Offsets count from after the PCI id, which early versions lack.

use crate::container::parse::{Array, FixedText, at, record, until_nul};
use crate::container::records::{AsicBoard, AsicCaches, AsicCores, AsicDetails, AsicReserves};

/// Something that belongs to one of the system's GPUs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PerGpu<T> {
    /// An opaque key of the GPU: its PCI address from AMD's drivers, its device id from ROCm CLR. Versions from
    /// before 2024 have none.
    pub pci_id: Option<u32>,
    /// The thing itself.
    pub value: T,
}

record! {
    /// A GPU, traced or not.
    pub struct RdfAsicInfo<'a> {
        /// The shader clock during the trace.
        0 => shader_clock_hz: u64,
        /// The memory clock during the trace.
        8 => memory_clock_hz: u64,
        /// The rate of GPU timestamps.
        16 => timestamp_hz: u64,
        /// The nominal highest shader clock.
        24 => max_shader_clock_hz: u64,
        /// The nominal highest memory clock.
        32 => max_memory_clock_hz: u64,
        /// Its identity and shader core.
        40 => cores: AsicCores,
        /// Its major version, minor version and stepping: 11, 5, 1 is gfx1151.
        96 => gfxip: [u16; 3],
        /// Its number in the system.
        104 => gpu_index: u32,
        /// What it sets aside.
        108 => reserves: AsicReserves,
        /// Its name, memory and rates.
        128 => board: AsicBoard<'a>,
        /// Its memory type and active compute units.
        424 => details: AsicDetails,
        /// Four bits for each engine's active pixel packers, from version 3.
        564 => packer_mask: Option<[u32; 4]>,
        /// Its other caches, from version 3.
        580 => caches: Option<AsicCaches>,
    }

    /// The API.
    pub struct RdfApiInfo {
        /// From version 2: 0 generic, 1 DirectX 9, 2 DirectX 11, 3 DirectX 12, 4 Vulkan, 5 OpenGL, 6 OpenCL,
        /// 7 Mantle, 8 HIP. The numbers of version 1 are translated to these.
        0 => api: u32,
        /// Its major and minor version.
        4 => version: [u16; 2],
    }

    /// What a token stream is.
    pub struct SqttHeader {
        /// The shader engine, counting active ones only.
        0 => engine: u32,
        /// The token format: 7 gfx10, 11 gfx11, 12 gfx12.
        4 => sqtt_version: u32,
        /// The version of the marker specification.
        8 => marker_version: u32,
        /// The version of the table of API calls in markers.
        12 => marker_api_version: u32,
        /// The WGP that gave instruction tokens.
        16 => traced_unit: u32,
        /// The bytes of the trace buffer, from version 3.
        20 => capacity: Option<u64>,
        /// From version 4. Bit 0: it has instruction tokens. Bit 1: it has counts of active lanes.
        28 => flags: Option<u32>,
    }

    /// Ties a pipeline to one of its code objects.
    pub struct CodeObjectCorrelation {
        /// The driver's hash of the pipeline.
        0 => internal_hash: u128,
        /// The code object's hash.
        16 => code_object_hash: u128,
        /// Bit 0: this code object has the metadata note.
        32 => flags: u32,
    }

    /// A submission, semaphore operation or present.
    pub struct RdfQueueEvent {
        /// The id of its queue.
        0 => queue: u64,
        /// 0 submit, 1 signal, 2 wait, 3 present.
        8 => kind: u32,
        /// The id in the command buffer's markers.
        12 => command_buffer: u32,
        /// The frame.
        16 => frame: u64,
        /// The command buffer's position within its submission.
        24 => position: u32,
        /// The API's handle of the command buffer or semaphore.
        32 => api_id: u64,
        /// CPU ticks at the call.
        40 => cpu_time: u64,
        /// GPU ticks at the start, or 0.
        48 => gpu_start: u64,
        /// GPU ticks at the end of a submit, or 0.
        56 => gpu_end: u64,
    }

    /// How many derived counters there are.
    pub struct DerivedSession {
        /// Counters, components included.
        0 => counters: u32,
        /// Groups.
        4 => groups: u32,
    }

    /// Why a chunk could not be produced.
    pub struct TraceFailure<'a> {
        /// The identifier of that chunk.
        0 => chunk: FixedText<'a, 16>,
        /// The writer's count of chunks at the time.
        16 => chunk_index: u32,
        /// The driver's result: -4 is out of memory, -5 out of GPU memory.
        20 => result: i32,
        /// 1 if a text explains it.
        24 => data_kind: u32,
    }
}

/// The tokens of one engine.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SqttData<'a> {
    /// What they are.
    pub header: SqttHeader,
    /// The tokens.
    pub tokens: &'a [u8],
}

/// An ELF file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RdfCodeObject<'a> {
    /// The hash in its loader events.
    pub hash: u128,
    /// The file, with up to three bytes of padding.
    pub elf: &'a [u8],
}

/// When counters were sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpmSession<'a> {
    /// Shader clocks between samples.
    pub interval_cycles: u32,
    /// The number of raw counters.
    pub counters: u32,
    /// GPU ticks at each sample.
    pub timestamps: Array<'a, u64>,
}

/// A derived counter, or a group of them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RdfDerivedRecord<'a> {
    /// Its number. Groups and counters are numbered separately, in no particular order.
    pub index: u32,
    /// Its name, which need not be unique.
    pub name: &'a [u8],
    /// What it measures.
    pub description: &'a [u8],
    /// 0 ratio, 1 percent, 2 cycles, 3 milliseconds, 4 bytes, 5 items, 6 kilobytes, 7 nanoseconds. A group has none.
    pub unit: Option<u32>,
    /// The numbers of a group's counters, or of the counters that a counter was computed from.
    pub members: Array<'a, u32>,
    /// Its value in each interval. A group has none.
    pub values: Array<'a, f64>,
}

/// Strings that other chunks refer to by number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StringTable<'a> {
    pub(super) id: u32,
    pub(super) offsets: Array<'a, u32>,
    pub(super) data: &'a [u8],
}

impl<'a> StringTable<'a> {
    /// The id that other chunks know it by.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The string at `index`, counted from 0.
    pub fn get(&self, index: usize) -> Option<&'a [u8]> {
        let offset: u32 = at(self.data, index.checked_mul(4).filter(|_| index < self.offsets.len())?)?;
        self.data.get(offset as usize..).map(until_nul)
    }
}

/// The labels that one command buffer recorded.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct UserMarkerHistory<'a> {
    /// The id in the command buffer's markers.
    pub command_buffer: u32,
    /// The id of its [`StringTable`].
    pub string_table: u32,
    /// Bits 0 and 1: 1 push, 2 pop, 3 set. The rest numbers a string; AMD's Vulkan driver counts from 1.
    pub operations: Array<'a, u32>,
}

/// The traced process.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProcessInfo<'a> {
    /// Its id.
    pub id: u32,
    /// The path of its executable.
    pub path: &'a [u8],
}
