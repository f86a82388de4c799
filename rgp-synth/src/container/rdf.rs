//! The container of AMD's current drivers: regions found through an index.

use super::{CPU_HZ, CPU_NAME, Capture, Counters, MARKER_API_VERSION, MEMORY_HZ, Queue, TRANSFERS_PER_CLOCK};
use crate::Gpu;
use crate::bytes::{Bytes, bytes};

const PCI: u32 = Capture::PCI_ID;
const GDDR6: u32 = 9;
const VULKAN: u32 = 4;

/// Identifier, version, header and data.
type Chunk = (&'static str, u32, Bytes, Bytes);

/// The PCI id and the padding after it.
fn pci() -> Bytes {
    bytes().u64s([PCI.into()])
}

impl Capture {
    /// The bytes of an RDF `.rgp` file, with the data of its larger chunks compressed if asked.
    pub fn rdf(&self, compress: bool) -> Vec<u8> {
        let mut regions = bytes();
        let mut index = bytes();
        for (identifier, version, header, data) in self.chunks() {
            let compressed = compress && data.size() > 64;
            let (full_size, stored) = if compressed {
                (data.size(), Bytes(zstd::bulk::compress(&data.0, 19).expect("any bytes compress")))
            } else {
                (0, data)
            };
            let at = 32 + regions.size();
            let spans = [at, header.size(), at + header.size(), stored.size(), full_size].map(u64::from);
            index = index.text(identifier, 16).u32s([compressed.into(), version]).u64s(spans);
            regions = regions.raw(header).raw(stored);
        }
        let header = bytes().raw(b"AMD_RDF ").u32s([3, 0]).u64s([32 + regions.size(), index.size()].map(u64::from));
        header.raw(regions).raw(index).0
    }

    fn chunks(&self) -> Vec<Chunk> {
        let system = format!(r#"{{"cpus":[{{"name":"{CPU_NAME}","cpuTimeClockFreq":{CPU_HZ}}}]}}"#);
        let mut chunks = vec![
            ("AsicInfo", 3, bytes(), asic(&self.gpu)),
            ("ApiInfo", 2, bytes(), bytes().u32s([VULKAN]).u16s([1, 3])),
            ("SystemInfo", 1, bytes(), bytes().raw(system)),
        ];
        chunks.extend(self.calibration.map(|times| ("ClockCalibration", 2, bytes(), pci().u64s(times))));
        for (engine, stream) in (0..).zip(&self.streams) {
            let header =
                bytes().u32s([PCI, engine, self.sqtt_version(), 1, MARKER_API_VERSION, self.traced_unit.into()]);
            let header = header.u64s([self.buffer_bytes]).u32s([self.instruction_engines >> engine & 1, 0]);
            chunks.push(("SqttData", 5, header, bytes().raw(stream)));
        }
        let mut loads = bytes();
        let mut correlations = bytes();
        for code in &self.code {
            chunks.push(("CodeObject", 2, pci().u64s([code.hash; 2]), bytes().raw(&code.elf).align(4)));
            loads = loads.raw(pci()).u64s([code.address, code.hash, code.hash, 0]);
            correlations = correlations.raw(pci()).u64s([code.hash; 3]).text(&code.name, 64);
        }
        for (identifier, records) in [("COLoadEvent", loads), ("PsoCorrelation", correlations)] {
            chunks.push((identifier, 3, bytes().u32s([self.code.len() as u32]), records));
        }
        if !self.queue_events.is_empty() {
            chunks.extend(Queue::ALL.map(|queue| ("QueueInfo", 1, bytes(), pci().raw(queue.record()))));
        }
        for event in &self.queue_events {
            let data = pci().u64s([event.queue.id()]).u32s([event.kind as u32, self.buffer_id(event)]);
            let data = data.u64s([event.frame, 0, event.id.into(), event.cpu_time]).u64s(event.gpu_times);
            chunks.push(("QueueEvent", 1, bytes(), data));
        }
        chunks.extend(self.counters.iter().flat_map(derived));
        chunks
    }
}

fn asic(gpu: &Gpu) -> Bytes {
    let level = gpu.gfx.pick([[9, 0, 0], [10, 1, 0], [10, 3, 0], [11, 0, 0], [12, 0, 1]]);
    let clocks = pci().u64s([gpu.clock_hz, MEMORY_HZ, Gpu::TIMESTAMP_HZ, gpu.clock_hz, MEMORY_HZ]);
    let memory = clocks.raw(gpu.shape_fields()).u16s(level).until(136).raw(gpu.memory_fields());
    memory.u32s([TRANSFERS_PER_CLOCK, GDDR6]).raw(gpu.mask_fields()).until(588).raw(Gpu::cache_fields())
}

/// Here components are counters too, numbered after the others.
fn derived(Counters { interval, timestamps, groups, counters, components }: &Counters) -> Vec<Chunk> {
    let samples = timestamps.len() as u32;
    let first_component = counters.len() as u32;
    let totals = [0, first_component + components.len() as u32, groups.len() as u32];
    let mut chunks = vec![
        ("SpmSession", 2, bytes().u32s([PCI, 0, *interval, samples, 0]), bytes().u64s(timestamps.clone())),
        ("DerivedSpmSes", 1, bytes(), bytes().u32s(totals)),
    ];
    for (index, series) in (0..).zip(counters.iter().chain(components)) {
        let header = [0, index, series.components.len() as u32, series.unit, series.name.len() as u32, 0];
        let data = bytes().f64s(&series.values).u32s(series.components.iter().map(|at| first_component + at));
        chunks.push(("DerivedSpmCtr", 1, bytes().u32s(header), data.raw(series.name)));
    }
    for (index, (name, members)) in (0..).zip(groups) {
        let header = bytes().u32s([0, index, members.len() as u32, name.len() as u32, 0]);
        chunks.push(("DerivedSpmGroup", 1, header, bytes().u32s(members.clone()).raw(name)));
    }
    chunks
}
