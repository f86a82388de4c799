//! The container that Mesa writes: a header and chunks end to end.

use super::{
    CPU_HZ, CPU_NAME, Capture, Counters, Driver, MARKER_API_VERSION, MEMORY_HZ, Queue, Series, TRANSFERS_PER_CLOCK,
};
use crate::bytes::{Bytes, bytes};
use crate::{CodeObject, Gpu};

const GDDR6: u32 = 0x13;

fn chunk(file: Bytes, kind: u8, index: u8, [major, minor]: [u16; 2], body: Bytes) -> Bytes {
    file.raw([kind, index, 0, 0]).u16s([minor, major]).u32s([16 + body.size(), 0]).raw(body)
}

impl Capture {
    /// The bytes of a legacy `.rgp` file, with no date.
    pub fn legacy(&self) -> Vec<u8> {
        let radv = self.driver == Driver::Radv;
        let file = bytes().raw(b"B00P").u32s([1, 6, radv.into(), 56]).until(56);
        let cpu = bytes().text("synthetic", 16).text(CPU_NAME, 48).u64s([0, CPU_HZ]).u32s([4000, 16, 8, 32768]);
        let file = chunk(file, 7, 0, [0, 0], cpu);
        let file = chunk(file, 0, 0, [0, if radv { 5 } else { 6 }], asic(&self.gpu));
        let instructions = [u32::from(self.instruction_engines != 0), 0, self.instruction_engines, 0];
        let file = chunk(file, 3, 0, [0, 2], bytes().u32s([1]).until(528).u32s(instructions));
        let file = match self.driver {
            Driver::Radv => self.stream_chunks(self.queue_chunks(self.code_chunks(file))),
            Driver::Pal => self.queue_chunks(self.code_chunks(self.stream_chunks(file))),
        };
        self.counters.iter().fold(file, |file, counters| chunk(file, 128, 0, [0, 0], derived(counters))).0
    }

    fn stream_chunks(&self, mut file: Bytes) -> Bytes {
        for (engine, stream) in (0u8..).zip(&self.streams) {
            let description =
                [engine.into(), self.sqtt_version(), 1 | MARKER_API_VERSION << 16, self.traced_unit.into()];
            file = chunk(file, 1, engine, [0, 2], bytes().u32s(description));
            let data = bytes().u32s([file.size() + 24, stream.len() as u32]).raw(stream);
            file = chunk(file, 2, engine, [0, 0], data);
        }
        file
    }

    fn code_chunks(&self, file: Bytes) -> Bytes {
        if self.code.is_empty() {
            return file;
        }
        let table = |file: Bytes, kind, version, stride: Option<u32>, record: fn(&CodeObject) -> Bytes| {
            let records = self.code.iter().map(record).fold(bytes(), Bytes::raw);
            let preamble = [file.size(), 0, stride.unwrap_or(32 + records.size()), self.code.len() as u32];
            chunk(file, kind, 0, version, bytes().u32s(preamble).raw(records))
        };
        let file = table(file, 9, [0, 0], None, |code| {
            bytes().u32s([code.elf.len().next_multiple_of(4) as u32]).raw(&code.elf).align(4)
        });
        let file = table(file, 10, [1, 0], Some(40), |code| bytes().u64s([0, code.address, code.hash, code.hash, 0]));
        table(file, 11, [0, 0], Some(88), |code| bytes().u64s([code.hash; 3]).text(&code.name, 64))
    }

    fn queue_chunks(&self, mut file: Bytes) -> Bytes {
        if !self.queue_events.is_empty() {
            let count = self.queue_events.len() as u32;
            let mut body =
                Queue::ALL.map(Queue::record).into_iter().fold(bytes().u32s([2, 48, count, 56 * count]), Bytes::raw);
            for event in &self.queue_events {
                body = body.u32s([event.kind as u32, self.buffer_id(event)]).u64s([event.frame]);
                body = body.u32s([event.queue as u32, 0]).u64s([event.id.into(), event.cpu_time]).u64s(event.gpu_times);
            }
            file = chunk(file, 5, 0, [1, 1], body);
        }
        self.calibration.into_iter().fold(file, |file, times| chunk(file, 6, 0, [0, 0], bytes().u64s(times).until(24)))
    }
}

fn asic(gpu: &Gpu) -> Bytes {
    let level = gpu.gfx.pick([5, 7, 9, 12, 16]);
    let head = bytes().u64s([2, gpu.clock_hz, MEMORY_HZ]).raw(gpu.shape_fields()).u32s([level]).until(112);
    let clocks = head.raw(gpu.memory_fields()).u64s([Gpu::TIMESTAMP_HZ, gpu.clock_hz, MEMORY_HZ]);
    clocks.u32s([TRANSFERS_PER_CLOCK, GDDR6]).raw(gpu.mask_fields()).until(732).raw(Gpu::cache_fields())
}

/// A record of a group, counter or component, with an empty description.
fn named(name: &str, fields: &[u32], indices: &[u32]) -> Bytes {
    let head = 16 + 4 * fields.len() as u32;
    let length = name.len() as u32;
    let size = head + length + 4 * indices.len() as u32;
    bytes().u32s([size, head, length, 0]).u32s(fields.to_vec()).raw(name).u32s(indices.to_vec())
}

fn derived(Counters { interval, timestamps, groups, counters, components }: &Counters) -> Bytes {
    let counts = [timestamps.len(), groups.len(), counters.len(), components.len()].map(|count| count as u32);
    let head = bytes().u32s([44, 0]).u32s(counts).u32s([*interval]).u64s(timestamps.clone());
    let records = groups
        .iter()
        .map(|(name, members)| named(name, &[members.len() as u32], members))
        .chain(counters.iter().map(|it| named(it.name, &[it.components.len() as u32, it.unit], &it.components)))
        .chain(components.iter().map(|it| named(it.name, &[it.unit], &[])));
    counters
        .iter()
        .chain(components)
        .fold(records.fold(head, Bytes::raw), |body, Series { values, .. }| body.f64s(values))
}
