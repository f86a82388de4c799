//! From the chunks of an RDF file to a [`Profile`].

use std::collections::HashMap;

use bytes::Bytes;
use serde_json::Value;

use super::reader::RdfReader;
use super::{PerGpu, RdfAsicInfo, RdfChunk, SqttData, TraceFailure};
use crate::Gfx;
use crate::container::error::Refusal;
use crate::container::records::{QueueInfo, name_queues};
use crate::container::system::stated;
use crate::container::{
    Api, ApiInfo, Calibration, Container, ContainerErrorKind, CpuInfo, GpuInfo, InstructionTrace, LoaderEvent, Problem,
    Producer, Profile, QueueEvent, QueueEventKind, StoredElf, Stream, limits,
};
use crate::diagnostic::DiagnosticCode;

/// The chunks without which work is missing from a profile.
const ESSENTIAL: [&str; 2] = ["SqttData", "QueueEvent"];
/// The other chunks that a profile is made from, apart from those of the [`TracedGpu`].
const DESCRIPTIVE: [&str; 9] = [
    "ApiInfo",
    "ClockCalibration",
    "CodeObject",
    "COLoadEvent",
    "PsoCorrelation",
    "QueueInfo",
    "SystemInfo",
    "TraceConfig",
    "TraceError",
];

/// The traced GPU, among those of the system.
pub(super) struct TracedGpu {
    pub(super) gfx: Option<Gfx>,
    pub(super) gpu: Option<GpuInfo>,
    producer: Producer,
    /// The PCI ids of the other GPUs.
    others: Vec<u32>,
}

/// One of the GPUs that the file describes.
struct ListedGpu {
    pci_id: Option<u32>,
    gfx: Option<Gfx>,
    gpu: GpuInfo,
}

impl TracedGpu {
    pub(super) fn find(reader: &RdfReader<'_>) -> Result<Self, Refusal> {
        // Before version 3 the id is within the data, and later it is in the header, which is never compressed.
        let traced = reader.select(&["SqttData"])?.iter().find_map(|chunk| {
            let data = if chunk.header.is_empty() { reader.data(chunk).ok()? } else { Bytes::new() };
            match chunk.parse(&data) {
                Ok(RdfChunk::SqttData(stream)) => stream.pci_id,
                _ => None,
            }
        });
        let chunks = reader.select(&["AsicInfo", "ASIC_INFO"])?;
        limits::check(chunks.len(), limits::ENGINES as usize, "GPUs")?;
        let describe = |contents: RdfChunk<'_>, _: &Bytes| match contents {
            RdfChunk::AsicInfo(asic) => {
                Some(ListedGpu { pci_id: asic.pci_id, gfx: gfx(asic.value.gfxip), gpu: gpu(&asic.value) })
            }
            _ => None,
        };
        let mut gpus: Vec<_> = chunks.iter().filter_map(|chunk| reader.with(chunk, describe).ok()?).collect();
        // With several GPUs and no id that matches, any choice would be a guess.
        let position = gpus.iter().position(|gpu| traced.is_some() && gpu.pci_id == traced);
        let Some(position) = position.or((chunks.len() == 1 && gpus.len() == 1).then_some(0)) else {
            return Ok(Self { gfx: None, gpu: None, producer: Producer::Pal, others: Vec::new() });
        };
        let ListedGpu { pci_id, gfx, gpu } = gpus.remove(position);
        let producer = if pci_id.is_some() && pci_id == gpu.device_id { Producer::RocmClr } else { Producer::Pal };
        let others = gpus.iter().filter_map(|other| other.pci_id).filter(|&id| Some(id) != pci_id).collect();
        Ok(Self { gfx, gpu: Some(gpu), producer, others })
    }

    /// The value, unless it belongs to another GPU.
    pub(super) fn own<T>(&self, item: PerGpu<T>) -> Option<T> {
        item.pci_id.is_none_or(|id| !self.others.contains(&id)).then_some(item.value)
    }
}

pub(in crate::container) fn read(bytes: &Bytes) -> Result<Profile, Refusal> {
    let reader = RdfReader::new(bytes)?;
    refuse_other_kinds(&reader)?;
    let device = TracedGpu::find(&reader)?;
    let profile = Profile {
        container: Container::Rdf,
        producer: Some(device.producer),
        gfx: device.gfx,
        gpu: device.gpu.clone(),
        ..Profile::default()
    };
    let single_token = reader.has("UserMarkerHist");
    let mut builder = RdfProfileBuilder {
        device,
        profile,
        queues: Vec::new(),
        event_queues: Vec::new(),
        sqtt_version: None,
        single_token,
    };
    for (id, error) in reader.strays().take(limits::PROBLEMS) {
        builder.skip(&id, error.offset);
    }
    for chunk in reader.select(&[ESSENTIAL.as_slice(), &DESCRIPTIVE].concat())? {
        match reader.with(&chunk, |contents, data| builder.take(contents, data)) {
            Err(refusal) if refusal.kind != ContainerErrorKind::Damaged => return Err(refusal),
            Err(_) => builder.skip(&chunk.entry.id.to_str(), chunk.entry.offset()),
            Ok(()) => {}
        }
        builder.profile.check_limits()?;
    }
    Ok(builder.finish())
}

/// A chunk that marks each of the other kinds of RDF file, and what to say of it.
const OTHER_KINDS: [(&str, &str); 3] = [
    ("DDEvent", "a GPU crash dump, not a profile; open it with Radeon GPU Detective"),
    ("RmtData", "a memory trace, not a profile; open it with Radeon Memory Visualizer"),
    ("RawAccelStruct", "a ray tracing scene, not a profile; open it with Radeon Raytracing Analyzer"),
];

pub(super) fn refuse_other_kinds(reader: &RdfReader<'_>) -> Result<(), Refusal> {
    if reader.has("SqttData") {
        return Ok(());
    }
    let what = match OTHER_KINDS.iter().find(|(id, _)| reader.has(id)) {
        Some((_, what)) => what,
        // The driver's own account of the failure is worth more than ours.
        None if reader.has("TraceError") => return Ok(()),
        None => {
            "an RDF file without a thread trace; take a capture with the Profiling feature of Radeon Developer Panel"
        }
    };
    Err(Refusal::new(ContainerErrorKind::NotACapture, format!("it is {what}")))
}

struct RdfProfileBuilder {
    device: TracedGpu,
    profile: Profile,
    queues: Vec<QueueInfo>,
    /// The queue id of each of the profile's queue events.
    event_queues: Vec<u64>,
    sqtt_version: Option<u32>,
    single_token: bool,
}

impl RdfProfileBuilder {
    fn skip(&mut self, id: &str, offset: u64) {
        let message = format!("the {id} chunk at byte {offset} is cut short or malformed and was left out");
        self.profile.problems.push(Problem::new(DiagnosticCode::BrokenChunk, message));
    }

    fn take(&mut self, contents: RdfChunk<'_>, data: &Bytes) {
        let Self { device, profile, .. } = self;
        match contents {
            RdfChunk::ApiInfo(info) => {
                profile.api = api(info.api).map(|api| ApiInfo::new(api, info.version[0], info.version[1], None));
            }
            RdfChunk::ClockCalibration(sample) => {
                profile.calibrations.extend(device.own(sample).and_then(Calibration::measured));
            }
            RdfChunk::SqttData(stream) => self.add_stream(stream, data),
            RdfChunk::CodeObject(object) => profile.elves.extend(
                device
                    .own(object)
                    .map(|object| StoredElf { bytes: data.slice_ref(object.elf), hash: Some(object.hash) }),
            ),
            RdfChunk::LoaderEvents(events) => {
                profile.loads.extend(events.into_iter().filter_map(|event| device.own(event)).map(LoaderEvent::from));
            }
            RdfChunk::PsoCorrelation(records) => {
                profile
                    .correlations
                    .extend(records.into_iter().filter_map(|record| device.own(record)).map(Into::into));
            }
            RdfChunk::QueueInfo(queue) => self.queues.extend(device.own(queue)),
            RdfChunk::QueueEvent(event) => {
                let Some(event) = device.own(event) else { return };
                let kind = QueueEventKind::from_code(event.kind);
                self.event_queues.push(event.queue);
                profile.queue_events.push(QueueEvent {
                    kind,
                    queue: None,
                    frame: event.frame,
                    position: event.position,
                    command_buffer: (kind == QueueEventKind::Submit).then_some(event.command_buffer),
                    cpu_time: stated(event.cpu_time),
                    gpu_start: stated(event.gpu_start),
                    gpu_end: stated(event.gpu_end),
                });
            }
            RdfChunk::SystemInfo(text) => match json(text) {
                Some(info) => {
                    profile.cpu = Some(cpu(&info));
                    profile.driver = driver(&info);
                }
                None => {
                    let message = "the description of the host cannot be read, so CPU times have no unit";
                    profile.problems.push(Problem::without_loss(DiagnosticCode::BrokenChunk, message));
                }
            },
            RdfChunk::TraceConfig(text) => {
                let config = json(text).unwrap_or_default();
                let mut sources = config["sources"].as_array().into_iter().flatten();
                self.single_token |= sources.any(|source| source["name"] == "sqttinstrumentation");
            }
            RdfChunk::TraceError(failure, text) => profile.problems.push(trace_error(&failure, text)),
            _ => {}
        }
    }

    fn add_stream(&mut self, stream: PerGpu<SqttData<'_>>, data: &Bytes) {
        let problems = &mut self.profile.problems;
        let Some(SqttData { header, tokens }) = self.device.own(stream) else {
            let message = "the file also holds a trace of another GPU, which was left out; capture one GPU at a time";
            problems.push(Problem::new(DiagnosticCode::OtherGpu, message));
            return;
        };
        if header.engine >= limits::ENGINES {
            problems.push(Problem::new(
                DiagnosticCode::BrokenChunk,
                "a token stream names no shader engine and was left out",
            ));
            return;
        }
        self.sqtt_version = Some(header.sqtt_version);
        self.profile.streams.push(Stream {
            engine: header.engine,
            bytes: data.slice_ref(tokens),
            traced_unit: Some(header.traced_unit),
            instructions: header.flags.map(|flags| flags & 1 != 0),
            marker_api_version: Some(header.marker_api_version),
            // The hardware writes 32 bytes at a time and stops within one such unit of the end.
            full: header.capacity.and_then(stated).is_some_and(|capacity| tokens.len() as u64 + 32 >= capacity),
            ..Stream::default()
        });
    }

    fn finish(self) -> Profile {
        let mut profile = self.profile;
        // Mesa, like ROCm CLR, writes the device id as the PCI id. The API tells them apart.
        let is_graphics_api = profile.api.as_ref().is_some_and(|info| matches!(info.api, Api::Vulkan | Api::OpenGl));
        if profile.producer == Some(Producer::RocmClr) && is_graphics_api {
            profile.producer = Some(Producer::Mesa);
        }
        profile.queues = name_queues(&self.queues);
        let names: HashMap<_, _> = profile.queues.iter().map(|queue| (queue.id, &queue.name)).collect();
        for (event, id) in profile.queue_events.iter_mut().zip(&self.event_queues) {
            event.queue = names.get(id).and_then(|&name| name.clone());
        }
        if let Some(api) = &mut profile.api {
            let any = profile.streams.iter().filter_map(|stream| stream.instructions).max();
            api.instruction_trace = any.map(|any| if any { InstructionTrace::All } else { InstructionTrace::Off });
        }
        match &mut profile.gpu {
            // Streams number the active engines only, whether or not the masks leave gaps.
            Some(gpu) => {
                let active = gpu.compute_units.iter().filter(|&&units| units > 0).count();
                if profile.streams.iter().all(|stream| (stream.engine as usize) < active) {
                    gpu.compute_units.retain(|&units| units > 0);
                }
            }
            None => {
                let message = "the file does not describe the traced GPU, so its name and wave slots are unknown";
                profile.problems.push(Problem::new(DiagnosticCode::NoGpuInfo, message));
            }
        }
        if self.single_token {
            let message = "it was captured in the single-token mode, whose markers are not public, so calls, labels \
                           and pipelines may be missing or wrong; turn that mode off in Radeon Developer Panel";
            profile.problems.push(Problem::new(DiagnosticCode::SingleTokenMode, message));
        }
        profile.finish(Vec::new(), self.sqtt_version);
        profile
    }
}

fn trace_error(failure: &TraceFailure<'_>, text: &[u8]) -> Problem {
    let cause = match failure.result {
        -2 => "it was unavailable".to_owned(),
        -3 => "it could not be initialised".to_owned(),
        -4 => "memory ran out".to_owned(),
        -5 => "GPU memory ran out".to_owned(),
        other => format!("result {other}"),
    };
    let text: String = String::from_utf8_lossy(text).trim().chars().take(500).collect();
    let detail = if failure.data_kind == 1 && !text.is_empty() { format!(": {text:?}") } else { String::new() };
    let id = failure.chunk.to_str();
    let message = format!("the driver could not write the {} chunk ({cause}){detail}", id.escape_debug());
    Problem { loses_work: ESSENTIAL.contains(&&*id), ..Problem::without_loss(DiagnosticCode::TraceError, message) }
}

fn api(code: u32) -> Option<Api> {
    use Api::*;
    [DirectX9, DirectX11, DirectX12, Vulkan, OpenGl, OpenCl, Mantle, Hip].get(code.checked_sub(1)? as usize).copied()
}

fn gfx([major, minor, _]: [u16; 3]) -> Option<Gfx> {
    Gfx::of_ip_version(major.into(), minor.into())
}

fn gpu(asic: &RdfAsicInfo<'_>) -> GpuInfo {
    const MEMORY_TYPES: [&str; 14] = [
        "DDR", "DDR2", "DDR3", "DDR4", "DDR5", "GDDR3", "GDDR4", "GDDR5", "GDDR6", "HBM", "HBM2", "HBM3", "LPDDR4",
        "LPDDR5",
    ];
    let [major, minor, stepping] = asic.gfxip;
    let clocks = GpuInfo {
        target: (major > 0).then(|| format!("gfx{major}{minor}{stepping:x}")),
        shader_clock_hz: stated(asic.shader_clock_hz),
        max_shader_clock_hz: stated(asic.max_shader_clock_hz),
        memory_clock_hz: stated(asic.memory_clock_hz),
        max_memory_clock_hz: stated(asic.max_memory_clock_hz),
        timestamp_hz: stated(asic.timestamp_hz),
        memory_type: asic.details.memory_type.and_then(|code| MEMORY_TYPES.get(code.checked_sub(1)? as usize).copied()),
        ..GpuInfo::default()
    };
    clocks.with_asic(&asic.cores, &asic.board, &asic.details, asic.caches)
}

fn json(text: &[u8]) -> Option<Value> {
    if text.len() as u64 > limits::JSON_BYTES {
        return None;
    }
    serde_json::from_str(&String::from_utf8_lossy(text)).ok()
}

fn text(value: &Value) -> Option<String> {
    stated(value.as_str()?.trim().to_owned())
}

fn cpu(info: &Value) -> CpuInfo {
    let cpu = &info["cpus"][0];
    let number = |value: &Value| value.as_u64().and_then(stated);
    let small = |value| number(value)?.try_into().ok();
    CpuInfo {
        timestamp_hz: number(&cpu["cpuTimeClockFreq"]),
        vendor: text(&cpu["vendorId"]),
        name: text(&cpu["name"]),
        clock_mhz: small(&cpu["speed"]["max"]),
        logical_cores: small(&cpu["numLogicalCores"]),
        physical_cores: small(&cpu["numPhysicalCores"]),
        ram_bytes: number(&info["os"]["memory"]["physical"]),
    }
}

fn driver(info: &Value) -> Option<String> {
    let driver = &info["driver"];
    let version = text(&driver["softwareVersion"]).or_else(|| text(&driver["packagingVersion"]));
    stated([text(&driver["name"]), version].into_iter().flatten().collect::<Vec<_>>().join(" "))
}
