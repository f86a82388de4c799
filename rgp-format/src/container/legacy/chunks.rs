//! The contents of chunks. Offsets count from the first byte of the chunk's header.

use super::{ChunkFraming, ChunkKind, CodeObjects, DerivedSpm, IsaDatabase, RawLegacyChunk, Spm, code};
use crate::container::Malformed;
use crate::container::parse::{Array, FixedText, at, record, span, split};
use crate::container::records::{
    AsicBoard, AsicCaches, AsicCores, AsicDetails, AsicReserves, ClockCalibration, LoaderRecord, PsoCorrelation,
    QueueInfo,
};

/// A parsed chunk. One of a newer version is read as far as its known fields go.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum LegacyChunk<'a> {
    /// The GPU.
    AsicInfo(Box<LegacyAsicInfo<'a>>),
    /// What the token stream of the same index is.
    SqttDesc(SqttDesc),
    /// The tokens of one engine; of a cut chunk, those that are there.
    SqttData(&'a [u8]),
    /// The API and the capture's settings.
    ApiInfo(LegacyApiInfo<'a>),
    /// Shaders, as AMD's drivers stored them until 2021.
    IsaDatabase(IsaDatabase<'a>),
    /// Queues and their events.
    QueueTimings(QueueTimings<'a>),
    /// One instant on both clocks.
    ClockCalibration(ClockCalibration),
    /// The host.
    CpuInfo(LegacyCpuInfo<'a>),
    /// Raw counters.
    Spm(Spm<'a>),
    /// ELF files.
    CodeObjects(CodeObjects<'a>),
    /// Where they were loaded.
    LoaderEvents(Vec<LoaderRecord>),
    /// Which pipelines they belong to.
    PsoCorrelation(Array<'a, PsoCorrelation<'a>>),
    /// Derived counters.
    DerivedSpm(DerivedSpm<'a>),
    /// What follows the header of a chunk whose layout is not known.
    Opaque(&'a [u8]),
}

impl<'a> RawLegacyChunk<'a> {
    /// Reads the chunk's contents.
    pub fn parse(&self) -> Result<LegacyChunk<'a>, Malformed> {
        self.contents().ok_or(Malformed { what: "chunk", offset: self.offset })
    }

    fn contents(&self) -> Option<LegacyChunk<'a>> {
        let bytes = self.bytes;
        let opaque = LegacyChunk::Opaque(bytes.get(super::CHUNK_HEADER_BYTES..)?);
        Some(match self.kind {
            ChunkKind::ASIC_INFO => LegacyChunk::AsicInfo(Box::new(LegacyAsicInfo::read(bytes)?)),
            ChunkKind::SQTT_DESC => LegacyChunk::SqttDesc(SqttDesc::read(bytes, self.version)?),
            ChunkKind::SQTT_DATA => LegacyChunk::SqttData(self.tokens()?),
            ChunkKind::API_INFO => LegacyChunk::ApiInfo(LegacyApiInfo::read(bytes, self.version)?),
            ChunkKind::ISA_DATABASE => LegacyChunk::IsaDatabase(IsaDatabase::read(bytes)?),
            ChunkKind::QUEUE_TIMINGS => LegacyChunk::QueueTimings(QueueTimings::read(bytes)?),
            ChunkKind::CLOCK_CALIBRATION => LegacyChunk::ClockCalibration(at(bytes, 16)?),
            ChunkKind::CPU_INFO => LegacyChunk::CpuInfo(at(bytes, 0)?),
            ChunkKind::SPM => LegacyChunk::Spm(Spm::read(bytes, self.version)?),
            ChunkKind::CODE_OBJECTS => LegacyChunk::CodeObjects(CodeObjects::read(bytes, self.offset)?),
            ChunkKind::LOADER_EVENTS => LegacyChunk::LoaderEvents(code::loader_events(bytes, self.version)?),
            ChunkKind::PSO_CORRELATION => LegacyChunk::PsoCorrelation(code::table(bytes)?),
            ChunkKind::DERIVED_SPM => LegacyChunk::DerivedSpm(DerivedSpm::read(bytes)?.0),
            // Only sizes that add up exactly tell it from an instrumentation table.
            ChunkKind::OLD_DERIVED_SPM => match DerivedSpm::read(bytes) {
                Some((counters, [])) => LegacyChunk::DerivedSpm(counters),
                _ => opaque,
            },
            _ => opaque,
        })
    }

    fn tokens(&self) -> Option<&'a [u8]> {
        let [file_offset, len]: [u32; 2] = at(self.bytes, 16)?;
        // The stored offset lets a newer version add fields, but is stale in a file that a tool has rearranged.
        let start = u64::from(file_offset).saturating_sub(self.offset).max(24);
        let cut = || self.bytes.get(24..).filter(|_| self.framing == ChunkFraming::Cut);
        span(self.bytes, start, len).or_else(|| span(self.bytes, 24_u32, len)).or_else(cut)
    }
}

record! {
    /// The GPU. Versions only append fields.
    pub struct LegacyAsicInfo<'a> {
        /// Bit 0: wave starts do not tell the packers apart. Bit 1: the second pixel pipe has event tokens.
        16 => flags: u64,
        /// The shader clock during the trace: one reading, or the maximum.
        24 => shader_clock_hz: u64,
        /// The memory clock during the trace.
        32 => memory_clock_hz: u64,
        /// Its identity and shader core.
        40 => cores: AsicCores,
        /// Its generation: 3 and 4 gfx8, 5 gfx9, 7 gfx10.1, 9 gfx10.3, 12 gfx11, 13 gfx11.5, 16 gfx12, 17 gfx11.7.
        96 => gfxip: u32,
        /// Its number in the system.
        100 => gpu_index: u32,
        /// Bytes of global data share.
        104 => gds_bytes: u32,
        /// The same for one engine.
        108 => gds_bytes_per_engine: u32,
        /// What it sets aside.
        112 => reserves: AsicReserves,
        /// Its name, memory and rates.
        128 => board: AsicBoard<'a>,
        /// The rate of GPU timestamps.
        424 => timestamp_hz: u64,
        /// The nominal highest shader clock.
        432 => max_shader_clock_hz: u64,
        /// The nominal highest memory clock.
        440 => max_memory_clock_hz: u64,
        /// What versions 0.1 to 0.3 added.
        448 => details: AsicDetails,
        /// Four bits for each engine's active pixel packers, from version 0.5.
        716 => packer_mask: Option<[u32; 4]>,
        /// Its other caches, from version 0.5.
        748 => caches: Option<AsicCaches>,
    }

    /// What a token stream is.
    pub struct SqttDesc {
        /// The shader engine.
        16 => engine: u32,
        /// The token format: 5 gfx8, 6 gfx9, 7 gfx10, 11 gfx11, 12 gfx12.
        20 => sqtt_version: u32,
        /// The version of the marker specification.
        24 => marker_version: u16,
        /// The version of the table of API calls in markers.
        26 => marker_api_version: u16,
        /// The unit that gave instruction tokens: a CU up to gfx9, then a WGP. Version 0.0 does not say.
        28 => traced_unit: Option<u32>,
    }

    /// The host.
    pub struct LegacyCpuInfo<'a> {
        /// Its maker.
        16 => vendor: FixedText<'a, 16>,
        /// Its model name.
        32 => name: FixedText<'a, 48>,
        /// The rate of CPU timestamps.
        88 => timestamp_hz: u64,
        /// Its clock.
        96 => clock_mhz: u32,
        /// Hardware threads.
        100 => logical_cores: u32,
        /// Cores.
        104 => physical_cores: u32,
        /// System memory.
        108 => ram_mib: u32,
    }

    /// A submission, semaphore operation or present.
    pub struct LegacyQueueEvent {
        /// 0 submit, 1 signal, 2 wait, 3 present.
        0 => kind: u32,
        /// The id in the command buffer's markers. Mesa leaves it 0.
        4 => command_buffer: u32,
        /// The frame: from 1 in AMD's drivers, from 0 in Mesa.
        8 => frame: u64,
        /// An index into the queues. Mesa writes the Vulkan queue family, which can pass their end.
        16 => queue: u32,
        /// The command buffer's position within its submission.
        20 => position: u32,
        /// The API's handle of the command buffer or semaphore.
        24 => api_id: u64,
        /// CPU ticks at the call.
        32 => cpu_time: u64,
        /// GPU ticks at the start, or 0.
        40 => gpu_start: u64,
        /// GPU ticks at the end of a submit, or 0.
        48 => gpu_end: u64,
    }
}

impl<'a> LegacyAsicInfo<'a> {
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let asic: Self = at(bytes, 0)?;
        // AMD's own reader declares a shorter packer mask, which would give a chunk of one of these sizes.
        Some(match bytes.len() {
            740 | 744 => Self { packer_mask: Some([at(bytes, 716)?, 0, 0, 0]), caches: at(bytes, 724), ..asic },
            _ => asic,
        })
    }
}

impl SqttDesc {
    fn read(bytes: &[u8], version: (u16, u16)) -> Option<Self> {
        let desc: Self = at(bytes, 0)?;
        Some(Self { traced_unit: desc.traced_unit.filter(|_| version > (0, 0)), ..desc })
    }
}

/// What delimits a capture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LegacyTrigger<'a> {
    /// Two presents.
    Present,
    /// The user's markers with these names.
    Markers(FixedText<'a, 256>, FixedText<'a, 256>),
    /// The frames or dispatches with these numbers.
    Indices(u32, u32),
    /// The command buffers with these tags.
    Tags(u64, u64),
    /// A code that we do not know.
    Unknown(u32),
}

/// The API and the capture's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LegacyApiInfo<'a> {
    /// 0 DirectX 12, 1 Vulkan, 2 generic, 3 OpenCL, 5 HIP.
    pub api: u32,
    /// The API's major and minor version.
    pub version: [u16; 2],
    /// What delimits the capture. Files from before 2019 do not say.
    pub trigger: Option<LegacyTrigger<'a>>,
    /// Instruction tokens: 0 off, 1 for all work, 2 for one pipeline. Mesa up to 26.1 always writes 0.
    pub instruction_mode: Option<u32>,
    /// In mode 1 from version 0.2, a mask of the engines that have instruction tokens, where 0 means all.
    pub instruction_engines: Option<u32>,
    /// In mode 2, the pipeline's API hash.
    pub instruction_pipeline: Option<u64>,
}

impl<'a> LegacyApiInfo<'a> {
    fn read(bytes: &'a [u8], version: (u16, u16)) -> Option<Self> {
        // Version 0.0 had these fields for one month, without the reserved word before them.
        let arguments = if version == (0, 0) { 28 } else { 32 };
        let trigger = || {
            let word = |index: usize| at::<u32>(bytes, arguments + 4 * index);
            let tag = |index| Some(u64::from(word(index)?) << 32 | u64::from(word(index + 1)?));
            Some(match at(bytes, 24)? {
                0 => LegacyTrigger::Present,
                1 => LegacyTrigger::Markers(at(bytes, arguments)?, at(bytes, arguments + 256)?),
                2 => LegacyTrigger::Indices(word(0)?, word(1)?),
                3 => LegacyTrigger::Tags(tag(0)?, tag(2)?),
                other => LegacyTrigger::Unknown(other),
            })
        };
        let instruction_mode = at(bytes, arguments + 512);
        Some(Self {
            api: at(bytes, 16)?,
            version: at(bytes, 20)?,
            trigger: trigger(),
            instruction_mode,
            instruction_engines: at(bytes, 552).filter(|_| instruction_mode == Some(1) && version >= (0, 2)),
            instruction_pipeline: at(bytes, 552).filter(|_| instruction_mode == Some(2)),
        })
    }
}

/// Queues and their events.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct QueueTimings<'a> {
    /// The queues.
    pub queues: Array<'a, QueueInfo>,
    /// The events, in the order of recording.
    pub events: Array<'a, LegacyQueueEvent>,
}

impl<'a> QueueTimings<'a> {
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let [queues, queue_bytes, events, event_bytes]: [u32; 4] = at(bytes, 16)?;
        let mut rest = bytes.get(32..)?;
        let stride = |bytes: u32, count| bytes.checked_div(count).unwrap_or(0);
        Some(Self {
            queues: Array::new(split(&mut rest, queue_bytes)?, queues, stride(queue_bytes, queues))?,
            events: Array::new(rest, events, stride(event_bytes, events))?,
        })
    }
}
