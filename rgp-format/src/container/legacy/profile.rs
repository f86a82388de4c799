//! From the chunks of a legacy file to a [`Profile`], keeping all that is sound.

use bytes::Bytes;

use super::{
    ChunkFraming, ChunkKind, LegacyApiInfo, LegacyAsicInfo, LegacyChunk, LegacyCpuInfo, LegacyFile, QueueTimings,
    RawLegacyChunk, SqttDesc,
};
use crate::Gfx;
use crate::container::error::Refusal;
use crate::container::records::name_queues;
use crate::container::system::stated;
use crate::container::{
    Api, ApiInfo, Calibration, CpuInfo, GpuInfo, InstructionTrace, LoaderEvent, Malformed, Problem, Producer, Profile,
    QueueEvent, QueueEventKind, StoredElf, Stream, limits,
};
use crate::diagnostic::DiagnosticCode;

/// Every writer puts these last, and they say nothing about the work itself.
const APPENDICES: [ChunkKind; 5] = [
    ChunkKind::SPM,
    ChunkKind::OLD_DERIVED_SPM,
    ChunkKind::FABRIC_SPM,
    ChunkKind::DERIVED_SPM,
    ChunkKind::DRIVER_OVERRIDES,
];

/// The chunks that can be framed, and what stopped the walk before the end of the file.
pub(in crate::container) fn walk<'a>(
    file: &LegacyFile<'a>,
) -> Result<(Vec<RawLegacyChunk<'a>>, Option<Malformed>), Refusal> {
    let mut chunks = Vec::new();
    for chunk in file.chunks() {
        match chunk {
            Ok(chunk) => chunks.push(chunk),
            Err(error) => return Ok((chunks, Some(error))),
        }
        limits::check(chunks.len(), limits::CHUNKS, "chunks")?;
    }
    Ok((chunks, None))
}

pub(in crate::container) fn read(bytes: &Bytes) -> Result<Profile, Refusal> {
    let file = LegacyFile::parse(bytes)?;
    let (chunks, stop) = walk(&file)?;
    if chunks.is_empty() {
        return Err(Refusal::damaged("the capture ends after its file header"));
    }
    let api = chunks.iter().filter(|chunk| chunk.kind == ChunkKind::API_INFO).find_map(|chunk| match chunk.parse() {
        Ok(LegacyChunk::ApiInfo(api)) => Some(api),
        _ => None,
    });
    let producer = api.and_then(|api| producer(&file, &chunks, &api));
    let profile = Profile { producer, date: file.header().date(), ..Profile::default() };
    let mut builder = LegacyProfileBuilder { bytes, api, profile, described: Vec::new(), sqtt_version: None };
    for chunk in &chunks {
        builder.add(chunk)?;
    }
    if let Some(stop) = stop {
        builder.profile.problems.push(unreadable_tail(bytes, stop.offset));
    }
    Ok(builder.finish())
}

/// No field names the writer, but each has its habits.
fn producer(file: &LegacyFile<'_>, chunks: &[RawLegacyChunk<'_>], api: &LegacyApiInfo<'_>) -> Option<Producer> {
    let position = |kind| chunks.iter().position(|chunk| chunk.kind == kind);
    let precedes = |first, second| matches!((position(first), position(second)), (Some(a), Some(b)) if a < b);
    match api_of(api.api) {
        Some(Api::Vulkan) if api.version == [0, 0] && file.header().flags & 1 != 0 => Some(Producer::Mesa),
        Some(Api::Hip) if file.header().date().is_none() && position(ChunkKind::QUEUE_TIMINGS).is_none() => {
            Some(Producer::Tinygrad)
        }
        Some(Api::Hip | Api::OpenCl) if precedes(ChunkKind::QUEUE_TIMINGS, ChunkKind::SQTT_DESC) => {
            Some(Producer::RocmClr)
        }
        _ => precedes(ChunkKind::SQTT_DESC, ChunkKind::CODE_OBJECTS).then_some(Producer::Pal),
    }
}

fn api_of(code: u32) -> Option<Api> {
    match code {
        0 => Some(Api::DirectX12),
        1 => Some(Api::Vulkan),
        3 => Some(Api::OpenCl),
        5 => Some(Api::Hip),
        _ => None,
    }
}

fn unreadable_tail(bytes: &[u8], offset: u64) -> Problem {
    let tail = &bytes[offset as usize..];
    let len = tail.len();
    if tail.iter().all(|&byte| byte == 0) {
        Problem::new(DiagnosticCode::TrailingBytes, format!("{len} bytes of zeros after the last chunk were ignored"))
    } else if len < super::CHUNK_HEADER_BYTES {
        let message = format!("the file ends inside the chunk header at byte {offset}; copy or capture it again");
        Problem::new(DiagnosticCode::CutFile, message)
    } else {
        let message = format!(
            "the chunk at byte {offset} has an impossible size, so the last {len} bytes cannot be read; \
             copy or capture the file again"
        );
        Problem::new(DiagnosticCode::BrokenChunk, message)
    }
}

struct LegacyProfileBuilder<'a> {
    bytes: &'a Bytes,
    api: Option<LegacyApiInfo<'a>>,
    profile: Profile,
    /// Descriptions that still wait for their stream, by chunk index.
    described: Vec<(u8, SqttDesc)>,
    sqtt_version: Option<u32>,
}

impl LegacyProfileBuilder<'_> {
    fn add(&mut self, chunk: &RawLegacyChunk<'_>) -> Result<(), Refusal> {
        let name = chunk.kind.name();
        let offset = chunk.offset;
        let is_appendix = APPENDICES.contains(&chunk.kind);
        let problems = &mut self.profile.problems;
        match chunk.framing {
            ChunkFraming::Whole => {}
            ChunkFraming::Repaired => {
                let message = format!(
                    "the {name} chunk at byte {offset} has an impossible size and was read by the one in its \
                     contents; the file is damaged, so copy or capture it again"
                );
                problems.push(Problem::new(DiagnosticCode::BrokenChunk, message));
            }
            ChunkFraming::Cut => {
                let message = format!(
                    "the file ends at byte {}, inside its {name} chunk, and the rest is lost; if it is no longer \
                     being written, copy or capture it again",
                    self.bytes.len()
                );
                problems.push(Problem {
                    loses_work: !is_appendix,
                    ..Problem::without_loss(DiagnosticCode::CutFile, message)
                });
            }
        }
        if is_appendix || chunk.kind == ChunkKind::ISA_DATABASE {
            return Ok(());
        }
        match chunk.parse() {
            Ok(contents) => self.take(chunk, contents)?,
            Err(_) if chunk.framing == ChunkFraming::Cut => {}
            Err(_) => {
                let message = format!("the {name} chunk at byte {offset} is malformed and was left out");
                problems.push(Problem::new(DiagnosticCode::BrokenChunk, message));
            }
        }
        self.profile.check_limits()
    }

    fn take(&mut self, chunk: &RawLegacyChunk<'_>, contents: LegacyChunk<'_>) -> Result<(), Refusal> {
        let profile = &mut self.profile;
        match contents {
            LegacyChunk::AsicInfo(asic) if profile.gpu.is_none() => {
                profile.gfx = Gfx::of_legacy_level(asic.gfxip);
                let gpu = profile.gpu.insert(gpu(&asic));
                // Its CU masks are always those of an RX 7900 XTX.
                if profile.producer == Some(Producer::Tinygrad) {
                    gpu.compute_units =
                        vec![asic.cores.cus_per_engine; asic.cores.engines.min(limits::ENGINES) as usize];
                }
            }
            LegacyChunk::CpuInfo(info) => profile.cpu = Some(cpu(&info)),
            LegacyChunk::SqttDesc(desc) => {
                limits::check(self.described.len(), limits::ENGINES as usize, "shader engines")?;
                self.described.push((chunk.index, desc));
            }
            LegacyChunk::SqttData(tokens) => self.add_stream(chunk, tokens),
            LegacyChunk::QueueTimings(timings) => {
                limits::check(timings.queues.len().max(timings.events.len()), limits::RECORDS, "queue events")?;
                add_queues(profile, &timings);
            }
            LegacyChunk::ClockCalibration(sample) => profile.calibrations.extend(Calibration::measured(sample)),
            LegacyChunk::CodeObjects(objects) => {
                for elf in objects.iter().take(limits::RECORDS + 1) {
                    match elf {
                        Ok(elf) => profile.elves.push(StoredElf { bytes: self.bytes.slice_ref(elf), hash: None }),
                        Err(_) if chunk.framing == ChunkFraming::Cut => {}
                        Err(_) => {
                            let claimed = objects.count();
                            let found = profile.elves.len();
                            let message = format!(
                                "the file claims {claimed} code objects but holds {found}; shaders may be missing"
                            );
                            profile.problems.push(Problem::new(DiagnosticCode::BrokenChunk, message));
                        }
                    }
                }
            }
            LegacyChunk::LoaderEvents(events) => profile.loads.extend(events.into_iter().map(LoaderEvent::from)),
            LegacyChunk::PsoCorrelation(records) => profile.correlations.extend(records.iter().map(Into::into)),
            _ => {}
        }
        Ok(())
    }

    fn add_stream(&mut self, chunk: &RawLegacyChunk<'_>, tokens: &[u8]) {
        let position = self.described.iter().rposition(|&(index, _)| index == chunk.index);
        let desc = position.map(|position| self.described.remove(position).1);
        let Some(desc) = desc.filter(|desc| desc.engine < limits::ENGINES) else {
            let message = format!("the token stream at byte {} names no shader engine and was left out", chunk.offset);
            self.profile.problems.push(Problem::new(DiagnosticCode::BrokenChunk, message));
            return;
        };
        self.sqtt_version = Some(desc.sqtt_version);
        let mask = self.api.and_then(|api| api.instruction_engines).and_then(stated);
        let instructions = self.instruction_trace().map(|trace| {
            trace != InstructionTrace::Off && mask.is_none_or(|mask| mask.unbounded_shr(desc.engine) & 1 != 0)
        });
        self.profile.streams.push(Stream {
            engine: desc.engine,
            bytes: self.bytes.slice_ref(tokens),
            traced_unit: desc.traced_unit,
            instructions,
            marker_api_version: Some(desc.marker_api_version.into()),
            cut: chunk.framing == ChunkFraming::Cut,
            ..Stream::default()
        });
    }

    fn instruction_trace(&self) -> Option<InstructionTrace> {
        let api = self.api?;
        match api.instruction_mode? {
            0 if matches!(self.profile.producer, Some(Producer::Pal | Producer::Tinygrad)) => {
                Some(InstructionTrace::Off)
            }
            1 => Some(InstructionTrace::All),
            2 => api.instruction_pipeline.map(InstructionTrace::Pipeline),
            _ => None,
        }
    }

    fn finish(self) -> Profile {
        let trace = self.instruction_trace();
        let Self { mut profile, api, described, sqtt_version, .. } = self;
        profile.api = api.and_then(|api| Some(ApiInfo::new(api_of(api.api)?, api.version[0], api.version[1], trace)));
        let mut expected: Vec<u32> = described.iter().map(|(_, desc)| desc.engine).collect();
        // Mesa traces every active engine, so this notices a file that was cut between two chunks.
        if let (Some(Producer::Mesa), Some(gpu)) = (profile.producer, &profile.gpu) {
            expected.extend((0..).zip(&gpu.compute_units).filter(|&(_, &units)| units > 0).map(|(engine, _)| engine));
        }
        profile.finish(expected, sqtt_version);
        profile
    }
}

fn add_queues(profile: &mut Profile, timings: &QueueTimings<'_>) {
    let table: Vec<_> = timings.queues.iter().collect();
    let queues = name_queues(&table);
    let is_mesa = profile.producer == Some(Producer::Mesa);
    let queue_name = |index: usize| {
        if !is_mesa {
            return queues.get(index)?.name.clone();
        }
        // Mesa gives the queue's family, of which the second is compute, so queues of one type look alike.
        let family = if index == 1 { "compute" } else { table.get(index)?.type_name()? };
        Some(family.to_owned())
    };
    profile.queue_events.extend(timings.events.iter().map(|event| {
        let kind = QueueEventKind::from_code(event.kind);
        QueueEvent {
            kind,
            queue: queue_name(event.queue as usize),
            frame: event.frame,
            position: event.position,
            command_buffer: (kind == QueueEventKind::Submit && !is_mesa).then_some(event.command_buffer),
            cpu_time: stated(event.cpu_time),
            gpu_start: stated(event.gpu_start),
            gpu_end: stated(event.gpu_end),
        }
    }));
    profile.queues.extend(queues);
}

fn gpu(asic: &LegacyAsicInfo<'_>) -> GpuInfo {
    let memory_type = asic.details.memory_type.and_then(|code| {
        let family: &[&str] = match code >> 4 {
            0 => &["", "DDR", "DDR2", "DDR3", "DDR4", "DDR5"],
            1 => &["GDDR3", "GDDR4", "GDDR5", "GDDR6"],
            2 => &["HBM", "HBM2", "HBM3", "HBM3E"],
            3 => &["LPDDR4", "LPDDR5"],
            _ => &[],
        };
        family.get(code as usize & 15).copied().and_then(stated)
    });
    let clocks = GpuInfo {
        shader_clock_hz: stated(asic.shader_clock_hz),
        max_shader_clock_hz: stated(asic.max_shader_clock_hz),
        memory_clock_hz: stated(asic.memory_clock_hz),
        max_memory_clock_hz: stated(asic.max_memory_clock_hz),
        timestamp_hz: stated(asic.timestamp_hz),
        memory_type,
        ..GpuInfo::default()
    };
    clocks.with_asic(&asic.cores, &asic.board, &asic.details, asic.caches)
}

fn cpu(info: &LegacyCpuInfo<'_>) -> CpuInfo {
    CpuInfo {
        timestamp_hz: stated(info.timestamp_hz),
        vendor: info.vendor.stated(),
        name: info.name.stated(),
        clock_mhz: stated(info.clock_mhz),
        logical_cores: stated(info.logical_cores),
        physical_cores: stated(info.physical_cores),
        ram_bytes: stated(u64::from(info.ram_mib) << 20),
    }
}
