//! What a capture holds, whatever its container.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::{ApiInfo, CpuInfo, Date, GpuInfo, ProfiledDispatch};
use crate::Gfx;
use crate::diagnostic::{DiagnosticCode, Severity};

/// The contents of a capture, with the differences between containers taken out.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The kind of file.
    pub container: Container,
    /// The program that wrote it, as far as the file gives it away.
    pub producer: Option<Producer>,
    /// The generation of the traced GPU.
    pub gfx: Option<Gfx>,
    /// The traced GPU.
    pub gpu: Option<GpuInfo>,
    /// The API that the program used.
    pub api: Option<ApiInfo>,
    /// The host.
    pub cpu: Option<CpuInfo>,
    /// The driver's name and version. Only RDF files state it.
    pub driver: Option<String>,
    /// When the capture was taken. Only legacy files state it.
    pub date: Option<Date>,
    /// Instants known on both clocks. Those without a real GPU time are left out.
    pub calibrations: Vec<Calibration>,
    /// The token streams, ordered by `part`, then `engine`.
    pub streams: Vec<Stream>,
    /// The queues that the file lists.
    pub queues: Vec<ApiQueue>,
    /// Submissions, semaphores and presents, in file order.
    pub queue_events: Vec<QueueEvent>,
    /// The ELF files, in file order.
    pub elves: Vec<StoredElf>,
    /// Where code objects were loaded, in file order.
    pub loads: Vec<LoaderEvent>,
    /// Which code objects make up which API pipelines.
    pub correlations: Vec<Correlation>,
    /// What a profiler says of each traced dispatch, indexed by [`Stream::part`].
    pub dispatches: Vec<ProfiledDispatch>,
    /// The profiler's copies of source files, by the path that the compiler saw.
    pub sources: BTreeMap<String, Bytes>,
    /// The rows of an `INTEL_MEASURE` log; empty for every other container.
    pub measurements: Vec<Measurement>,
    /// What was wrong with the file, though the rest could be read.
    pub problems: Vec<Problem>,
}

/// A kind of capture file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Container {
    /// The `B00P` container of Mesa, tinygrad and AMD's older drivers.
    #[default]
    Legacy,
    /// The `AMD_RDF` container of AMD's current drivers.
    Rdf,
    /// The bare streams of rocprofv3 and rocprofv2.
    Att,
    /// Mesa's `INTEL_MEASURE` log.
    IntelMeasure,
}

impl Container {
    /// The name in tables, such as `legacy`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Legacy => "legacy",
            Self::Rdf => "rdf",
            Self::Att => "att",
            Self::IntelMeasure => "intel-measure",
        }
    }
}

/// A program that writes captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Producer {
    /// RADV, radeonsi or Mesa's Intel drivers.
    Mesa,
    /// AMD's own drivers.
    Pal,
    /// tinygrad's exporter.
    Tinygrad,
    /// The HSA back end of ROCm's runtime.
    RocmClr,
    /// ROCm's profiler.
    Rocprofv3,
    /// Its predecessor.
    Rocprofv2,
}

impl Producer {
    /// The name in tables, such as `Mesa`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Mesa => "Mesa",
            Self::Pal => "PAL",
            Self::Tinygrad => "tinygrad",
            Self::RocmClr => "ROCm CLR",
            Self::Rocprofv3 => "rocprofv3",
            Self::Rocprofv2 => "rocprofv2",
        }
    }
}

/// One instant on the CPU's and the GPU's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Calibration {
    /// CPU ticks.
    pub cpu_time: u64,
    /// GPU ticks.
    pub gpu_time: u64,
}

/// The tokens of one shader engine.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stream {
    /// The shader engine.
    pub engine: u32,
    /// Which trace of a rocprofv3 folder this is, from 0 in order of dispatch; otherwise 0.
    pub part: u32,
    /// The tokens. An `.att` file's software header is left in.
    pub bytes: Bytes,
    /// The unit that gave instruction tokens, where the container says.
    pub traced_unit: Option<u32>,
    /// Whether this engine was asked for instruction tokens, where the container says.
    pub instructions: Option<bool>,
    /// The version of the table that numbers the API calls in markers.
    pub marker_api_version: Option<u32>,
    /// The profiler's number of the traced dispatch.
    pub dispatch: Option<u64>,
    /// The file ends inside this stream.
    pub cut: bool,
    /// The container shows that the trace buffer was full.
    pub full: bool,
}

/// A queue of the traced program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ApiQueue {
    /// The API's handle.
    pub id: u64,
    /// Its name, as in [`QueueEvent::queue`].
    pub name: Option<String>,
}

/// What a queue did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum QueueEventKind {
    /// It ran a command buffer.
    #[default]
    Submit,
    /// It signalled a semaphore.
    Signal,
    /// It waited for a semaphore.
    Wait,
    /// It presented an image.
    Present,
    /// A code that we do not know.
    Unknown(u32),
}

/// A submission, semaphore operation or present.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueEvent {
    /// What happened.
    pub kind: QueueEventKind,
    /// The queue's name: its type, as in `graphics` or `compute`, and a number where several share the type.
    pub queue: Option<String>,
    /// The frame number.
    pub frame: u64,
    /// The command buffer's position within its submission.
    pub position: u32,
    /// The id that a submitted command buffer's markers carry. Mesa does not state it.
    pub command_buffer: Option<u32>,
    /// CPU ticks at the call.
    pub cpu_time: Option<u64>,
    /// GPU ticks at the start.
    pub gpu_start: Option<u64>,
    /// GPU ticks at the end of a submit.
    pub gpu_end: Option<u64>,
}

/// A code object as the container stores it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StoredElf {
    /// The ELF file, perhaps with padding after it.
    pub bytes: Bytes,
    /// The hash of its loader events, where the container stores it (RDF), or its id (rocprofv3).
    pub hash: Option<u128>,
}

/// A code object was loaded or unloaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoaderEvent {
    /// It was unloaded.
    pub unload: bool,
    /// Its GPU address.
    pub address: u64,
    /// Its hash, or its id in a rocprofv3 trace.
    pub hash: u128,
    /// CPU ticks; 0 if not recorded.
    pub cpu_time: u64,
}

/// Ties an API pipeline to a code object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Correlation {
    /// The hash in pipeline bind markers.
    pub api_hash: u64,
    /// The driver's hash of the code object.
    pub internal_hash: u128,
    /// The pipeline's debug name.
    pub name: Option<String>,
}

/// What an `INTEL_MEASURE` row timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeasuredWork {
    /// A dispatch.
    Dispatch,
    /// A draw.
    Draw,
}

/// One row of an `INTEL_MEASURE` log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measurement {
    /// `None` for the driver's own work and unknown types.
    pub work: Option<MeasuredWork>,
    /// The `type` column, unchanged.
    pub call: String,
    /// Its start; the first row's is 0.
    pub start_ns: i64,
    /// The `time_us` column.
    pub duration_ns: i64,
    /// The compute shader's hash, or our hash of a draw's shaders.
    pub pipeline: Option<u64>,
    /// Threads of a dispatch, where the row gives them.
    pub threads: Option<u64>,
    /// The `count` column.
    pub count: u64,
    /// The `frame` column.
    pub frame: u64,
    /// The `batch` column.
    pub batch: u64,
}

/// Something wrong with a file that did not stop us reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Its kind.
    pub code: DiagnosticCode,
    /// Work is missing because of it.
    pub loses_work: bool,
    /// The engine that it concerns, if only one.
    pub engine: Option<u32>,
    /// What was lost, and what to do.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(code: DiagnosticCode, message: impl Into<String>) -> Self {
        Self { code, loses_work: code.severity() == Severity::Error, engine: None, message: message.into() }
    }

    /// The mild case of a code that is otherwise an error.
    pub(super) fn without_loss(code: DiagnosticCode, message: impl Into<String>) -> Self {
        Self { loses_work: false, ..Self::new(code, message) }
    }

    /// How grave it is.
    pub fn severity(&self) -> Severity {
        if self.loses_work { Severity::Error } else { self.code.severity().min(Severity::Warning) }
    }

    pub(super) fn on_engine(self, engine: u32) -> Self {
        Self { engine: Some(engine), ..self }
    }
}
