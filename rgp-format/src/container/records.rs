//! Runs of fields that the legacy container and RDF lay out alike.

use byteorder::{ByteOrder, LittleEndian};

use super::parse::{FixedText, record, span};
use super::system::stated;
use super::{ApiQueue, Correlation, GpuInfo, LoaderEvent, QueueEventKind};

record! {
    /// A GPU's identity and the shape of its shader core.
    pub struct AsicCores {
        /// The PCI device id.
        0 => device_id: u32,
        /// The PCI revision.
        4 => revision_id: u32,
        /// VGPRs in a SIMD: wave32 registers from gfx10, wave64 before.
        8 => vgprs_per_simd: u32,
        /// SGPRs in a SIMD.
        12 => sgprs_per_simd: u32,
        /// Shader engines. Mesa counts disabled ones too.
        16 => engines: u32,
        /// Compute units in an engine; inexact where engines differ.
        20 => cus_per_engine: u32,
        /// SIMDs in a compute unit.
        24 => simds_per_cu: u32,
        /// Wave slots in a SIMD.
        28 => slots_per_simd: u32,
        /// The smallest allocation of VGPRs. Mesa states the wave64 figure.
        32 => min_vgprs: u32,
        /// The step of VGPR allocation. Too small from Mesa up to 25.0 and from tinygrad.
        36 => vgpr_granule: u32,
        /// The smallest allocation of SGPRs.
        40 => min_sgprs: u32,
        /// The step of SGPR allocation.
        44 => sgpr_granule: u32,
        /// Hardware graphics contexts.
        48 => hardware_contexts: u32,
        /// 0 unknown, 1 integrated, 2 discrete, 3 virtual.
        52 => gpu_type: u32,
    }

    /// What a GPU sets aside for its command processor and for audio.
    pub struct AsicReserves {
        /// Bytes of constant engine RAM.
        0 => ce_ram_bytes: u32,
        /// The part of it for graphics.
        4 => ce_ram_graphics_bytes: u32,
        /// The part of it for compute.
        8 => ce_ram_compute_bytes: u32,
        /// Compute units that can be dedicated to real-time audio.
        12 => audio_cus: u32,
    }

    /// A GPU's name, memory and rates.
    pub struct AsicBoard<'a> {
        /// Bytes of video memory.
        0 => vram_bytes: u64,
        /// The width of the memory bus.
        8 => bus_bits: u32,
        /// Bytes of L2 cache.
        12 => l2_bytes: u32,
        /// Bytes of vector cache in a compute unit.
        16 => vector_cache_bytes: u32,
        /// Bytes of LDS in a compute unit.
        20 => lds_bytes_per_cu: u32,
        /// The marketing name, or from Mesa the chip's.
        24 => name: FixedText<'a, 256>,
        /// ALU operations, texture operations, primitives and pixels per clock.
        280 => per_clock: [f32; 4],
    }

    /// The fields that follow a GPU's clocks. Early legacy files end before some of them.
    pub struct AsicDetails {
        /// Memory transfers per memory clock.
        0 => transfers_per_clock: Option<u32>,
        /// The kind of memory. The two containers number these differently.
        4 => memory_type: Option<u32>,
        /// The step of LDS allocation, in bytes.
        8 => lds_granule: Option<u32>,
        /// A bit for each active compute unit, by engine and shader array.
        12 => cu_masks: Option<[[u16; 2]; 32]>,
    }

    /// The sizes of a GPU's other caches, in bytes.
    pub struct AsicCaches {
        /// L1, in a shader array.
        0 => gl1_bytes: u32,
        /// The instruction cache of a compute unit or WGP.
        4 => instruction_bytes: u32,
        /// The scalar cache of a compute unit or WGP.
        8 => scalar_bytes: u32,
        /// The Infinity Cache.
        12 => mall_bytes: u32,
    }

    /// One instant on both clocks.
    pub struct ClockCalibration {
        /// CPU ticks.
        0 => cpu_time: u64,
        /// GPU ticks; 0 if no sample was taken.
        8 => gpu_time: u64,
    }

    /// A queue.
    pub struct QueueInfo {
        /// The API's handle.
        0 => id: u64,
        /// The operating system's context.
        8 => context: u64,
        /// 0 unknown, 1 graphics, 2 compute, 3 DMA, 4 encode, 5 decode, 6 security, 7 video processor.
        16 => queue_type: u8,
        /// The hardware engine: 0 unknown, 1 universal, 2 compute, 3 exclusive compute, 4 DMA, and others.
        17 => engine_type: u8,
    }

    /// A code object was loaded or unloaded.
    pub struct LoaderRecord {
        /// 0 load, 1 unload.
        0 => kind: u32,
        /// Its GPU address. Mesa cuts it to 48 bits.
        8 => address: u64,
        /// Its hash; 64 bits in a legacy chunk of version 0.0.
        16 => hash: u128,
        /// CPU ticks.
        32 => cpu_time: u64,
    }

    /// Ties an API pipeline to the driver's.
    pub struct PsoCorrelation<'a> {
        /// The hash in pipeline bind markers.
        0 => api_hash: u64,
        /// The driver's hash.
        8 => internal_hash: u128,
        /// The debug name, usually empty.
        24 => name: FixedText<'a, 64>,
    }
}

impl GpuInfo {
    /// Fills in everything but the clocks, which `self` brings.
    pub(super) fn with_asic(
        self,
        cores: &AsicCores,
        board: &AsicBoard<'_>,
        details: &AsicDetails,
        caches: Option<AsicCaches>,
    ) -> Self {
        let bits_per_clock = u64::from(details.transfers_per_clock.unwrap_or(0)) * u64::from(board.bus_bits);
        Self {
            name: board.name.stated(),
            device_id: stated(cores.device_id),
            revision_id: stated(cores.device_id).map(|_| cores.revision_id),
            integrated: matches!(cores.gpu_type, 1 | 2).then_some(cores.gpu_type == 1),
            compute_units: compute_units(cores, details),
            simds_per_cu: stated(cores.simds_per_cu),
            slots_per_simd: stated(cores.slots_per_simd),
            vgprs_per_simd: stated(cores.vgprs_per_simd),
            sgprs_per_simd: stated(cores.sgprs_per_simd),
            lds_bytes_per_cu: stated(board.lds_bytes_per_cu),
            hardware_contexts: stated(cores.hardware_contexts),
            vram_bytes: stated(board.vram_bytes),
            memory_bus_bits: stated(board.bus_bits),
            peak_bandwidth: self.max_memory_clock_hz.and_then(|hz| stated(hz.checked_mul(bits_per_clock)? / 8)),
            vector_cache_bytes: stated(board.vector_cache_bytes),
            gl1_bytes: caches.and_then(|caches| stated(caches.gl1_bytes)),
            l2_bytes: stated(board.l2_bytes),
            mall_bytes: caches.and_then(|caches| stated(caches.mall_bytes)),
            ..self
        }
    }
}

/// The masks are exact. The stated count is all that files from before 2019 have.
fn compute_units(cores: &AsicCores, details: &AsicDetails) -> Vec<u32> {
    let masks = details.cu_masks.unwrap_or_default();
    let counts = masks.map(|[first, second]| first.count_ones() + second.count_ones());
    let engines = counts.len().min(cores.engines as usize);
    match counts.iter().rposition(|&count| count > 0) {
        Some(last) => counts[..engines.max(last + 1)].to_vec(),
        None if (1..=32).contains(&cores.cus_per_engine) => vec![cores.cus_per_engine; engines],
        None => Vec::new(),
    }
}

impl QueueInfo {
    const TYPES: [&str; 7] = ["graphics", "compute", "dma", "encode", "decode", "security", "video"];

    pub(super) fn type_name(&self) -> Option<&'static str> {
        Self::TYPES.get(usize::from(self.queue_type).checked_sub(1)?).copied()
    }
}

/// Names each queue after its type, with a number where several share it.
pub(super) fn name_queues(queues: &[QueueInfo]) -> Vec<ApiQueue> {
    let mut totals = [0_usize; 256];
    let mut seen = [0_usize; 256];
    for queue in queues {
        totals[usize::from(queue.queue_type)] += 1;
    }
    let name = |queue: &QueueInfo| {
        let kind = usize::from(queue.queue_type);
        seen[kind] += 1;
        let name = match totals[kind] {
            1 => queue.type_name().map(str::to_owned),
            _ => Some(format!("{} {}", queue.type_name().unwrap_or("queue"), seen[kind] - 1)),
        };
        ApiQueue { id: queue.id, name }
    };
    queues.iter().map(name).collect()
}

impl QueueEventKind {
    pub(super) fn from_code(code: u32) -> Self {
        match code {
            0 => Self::Submit,
            1 => Self::Signal,
            2 => Self::Wait,
            3 => Self::Present,
            other => Self::Unknown(other),
        }
    }
}

impl From<LoaderRecord> for LoaderEvent {
    fn from(LoaderRecord { kind, address, hash, cpu_time }: LoaderRecord) -> Self {
        Self { unload: kind == 1, address, hash, cpu_time }
    }
}

impl From<PsoCorrelation<'_>> for Correlation {
    fn from(record: PsoCorrelation<'_>) -> Self {
        Self { api_hash: record.api_hash, internal_hash: record.internal_hash, name: record.name.stated() }
    }
}

/// One hardware counter.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpmCounter<'a> {
    /// The hardware block.
    pub block: u32,
    /// Which of the blocks of that kind.
    pub instance: u32,
    /// The event that it counts. Legacy chunks before version 1.2 do not say.
    pub event: Option<u32>,
    /// The count in each interval.
    pub values: CounterSamples<'a>,
}

/// The counts of one hardware counter, 16 or 32 bits each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CounterSamples<'a> {
    bytes: &'a [u8],
    width: usize,
}

impl<'a> CounterSamples<'a> {
    pub(super) fn new(bytes: &'a [u8], count: u32, width: u32) -> Option<Self> {
        let bytes = span(bytes, 0_u32, u64::from(count) * u64::from(width))?;
        matches!(width, 2 | 4).then_some(Self { bytes, width: width as usize })
    }

    pub(super) fn highest_possible(&self) -> u32 {
        u32::MAX >> (32 - 8 * self.width)
    }

    /// The count in each interval.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        self.bytes.chunks_exact(self.width).map(|value| LittleEndian::read_uint(value, value.len()) as u32)
    }
}
