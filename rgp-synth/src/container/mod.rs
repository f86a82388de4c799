//! The contents of a capture, and the two containers that hold them.

mod legacy;
mod rdf;

use crate::bytes::{Bytes, bytes};
use crate::{CodeObject, Gfx, Gpu};

/// A queue of the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// The universal queue, on the graphics pipe.
    Graphics,
    /// The queue of the first compute pipe.
    Compute,
}

impl Queue {
    const ALL: [Self; 2] = [Self::Graphics, Self::Compute];

    fn id(self) -> u64 {
        0x5500_0000_1000 + 0x1000 * self as u64
    }

    /// Id, OS context, queue type and engine.
    fn record(self) -> Bytes {
        bytes().u64s([self.id(), 0]).raw([1 + self as u8; 2]).until(24)
    }
}

/// The driver whose habits a capture has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// Mesa's Vulkan driver.
    Radv,
    /// AMD's Vulkan driver.
    Pal,
}

/// What a queue did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueEventKind {
    /// Ran a command buffer.
    Submit,
    /// Signalled a semaphore.
    Signal,
    /// Waited for a semaphore.
    Wait,
    /// Presented an image.
    Present,
}

/// A record of queue timing.
#[derive(Clone, Copy, Debug)]
pub struct QueueEvent {
    /// What happened.
    pub kind: QueueEventKind,
    /// Where.
    pub queue: Queue,
    /// The id of the command buffer or semaphore.
    pub id: u32,
    /// The frame's number.
    pub frame: u64,
    /// When the CPU made the call, in its own nanoseconds.
    pub cpu_time: u64,
    /// Start and end in ticks of the reference clock; 0 where there is none.
    pub gpu_times: [u64; 2],
}

/// A derived counter, or a component of one.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its name.
    pub name: &'static str,
    /// 1 percent, 2 cycles, 4 bytes, 5 items.
    pub unit: u32,
    /// For a counter, indices into [`Counters::components`].
    pub components: Vec<u32>,
    /// One value for each timestamp.
    pub values: Vec<f64>,
}

/// Derived counters.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    /// Shader clocks between samples.
    pub interval: u32,
    /// The end of each sample, in ticks of the reference clock.
    pub timestamps: Vec<u64>,
    /// Each group's name and indices into `counters`.
    pub groups: Vec<(&'static str, Vec<u32>)>,
    /// The counters.
    pub counters: Vec<Series>,
    /// What the ratios among them are made of.
    pub components: Vec<Series>,
}

/// Everything in a capture of a Vulkan program.
///
/// ```
/// use rgp_synth::{Capture, Gfx, Place, StreamBuilder};
/// let stream = StreamBuilder::gfx11().wave_start(Place::slot(0)).wait(40).wave_end(Place::slot(0)).finish();
/// assert!(Capture::new(Gfx::Gfx11, [stream]).legacy().starts_with(b"B00P"));
/// ```
#[derive(Clone, Debug)]
pub struct Capture {
    /// The GPU.
    pub gpu: Gpu,
    /// Decides the order of chunks and what is left unsaid.
    pub driver: Driver,
    /// One token stream for each traced engine.
    pub streams: Vec<Vec<u8>>,
    /// The unit whose instructions are traced.
    pub traced_unit: u8,
    /// A mask of the engines that have instruction tokens.
    pub instruction_engines: u32,
    /// The capacity of each engine's buffer, which only RDF states.
    pub buffer_bytes: u64,
    /// The pipelines' code.
    pub code: Vec<CodeObject>,
    /// Queue timing.
    pub queue_events: Vec<QueueEvent>,
    /// CPU nanoseconds and reference ticks at one instant.
    pub calibration: Option<[u64; 2]>,
    /// Derived counters.
    pub counters: Option<Counters>,
}

const CPU_NAME: &str = "CPU (synthetic)";
const CPU_HZ: u64 = 1_000_000_000;
const MEMORY_HZ: u64 = 1_000_000_000;
const TRANSFERS_PER_CLOCK: u32 = 16;
const MARKER_API_VERSION: u32 = 5;

impl Capture {
    /// The id by which an RDF file's chunks name the GPU. Mesa and ROCm CLR make it the device id.
    pub const PCI_ID: u32 = 3 << 16;

    /// A RADV capture of these streams alone, from [`Gpu::new`] with one engine for each.
    pub fn new(gfx: Gfx, streams: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let streams: Vec<_> = streams.into_iter().collect();
        Self {
            gpu: Gpu { engines: streams.len().max(1) as u8, ..Gpu::new(gfx) },
            driver: Driver::Radv,
            streams,
            traced_unit: 0,
            instruction_engines: 0,
            buffer_bytes: 1 << 30,
            code: Vec::new(),
            queue_events: Vec::new(),
            calibration: None,
            counters: None,
        }
    }

    fn sqtt_version(&self) -> u32 {
        self.gpu.gfx.pick([6, 7, 7, 11, 12])
    }

    /// RADV leaves the command buffer's id out of queue events.
    fn buffer_id(&self, event: &QueueEvent) -> u32 {
        if self.driver == Driver::Pal && event.kind == QueueEventKind::Submit { event.id } else { 0 }
    }
}

/// The runs of fields that the two containers' device chunks share.
impl Gpu {
    fn cus_per_array(&self) -> u32 {
        u32::from(self.units) * self.gfx.cus_per_unit()
    }

    /// From the device id to the GPU type (discrete).
    fn shape_fields(&self) -> Bytes {
        let (vgprs, granule) = self.gfx.vgpr_file();
        let slots = self.gfx.slots_per_simd();
        let (sgprs, sgpr_granule) = if self.gfx == Gfx::Gfx9 { (800, 16) } else { (128 * slots, 128) };
        let cus = u32::from(self.arrays) * self.cus_per_array();
        let shape = [vgprs, sgprs, self.engines.into(), cus, 4 / self.gfx.cus_per_unit(), slots];
        bytes().u32s([self.device_id, 0]).u32s(shape).u32s([granule, granule, sgpr_granule, sgpr_granule, 8, 2])
    }

    /// From the size of video memory to the rates per clock.
    fn memory_fields(&self) -> Bytes {
        let sizes = bytes().u64s([8 << 30]).u32s([64, 2 << 20, 32 << 10, 64 << 10]);
        sizes.text(&self.name, 256).u32s([0.0, 0.0, f32::from(self.engines), 0.0].map(f32::to_bits))
    }

    /// The LDS granule and the mask of active CUs.
    fn mask_fields(&self) -> Bytes {
        let active = |at: u8| at / 2 < self.engines && at % 2 < self.arrays;
        let masks = (0..64).map(|at| if active(at) { ((1u32 << self.cus_per_array()) - 1) as u16 } else { 0 });
        bytes().u32s([self.gfx.lds_granule()]).u16s(masks)
    }

    /// GL1, instruction cache, scalar cache and MALL, and the padding that ends the chunk.
    fn cache_fields() -> Bytes {
        bytes().u32s([256 << 10, 32 << 10, 16 << 10, 0, 0])
    }
}
