//! The checks and corrections that a profile gets whichever `.rgp` container it came from.

use super::error::Refusal;
use super::records::ClockCalibration;
use super::{Calibration, CpuInfo, GpuInfo, Problem, Producer, Profile, limits};
use crate::Gfx;

impl Profile {
    pub(super) fn check_limits(&self) -> Result<(), Refusal> {
        limits::check(self.streams.len(), limits::STREAMS, "token streams")?;
        limits::check(self.problems.len(), limits::PROBLEMS, "damaged chunks")?;
        limits::check(self.elves.len(), limits::RECORDS, "code objects")?;
        limits::check(self.loads.len(), limits::RECORDS, "loader events")?;
        limits::check(self.correlations.len(), limits::RECORDS, "pipelines")?;
        limits::check(self.queues.len().max(self.queue_events.len()), limits::RECORDS, "queue events")
    }

    /// Orders the streams, and reports those of the `expected` engines that have none.
    pub(super) fn finish(&mut self, mut expected: Vec<u32>, sqtt_version: Option<u32>) {
        self.streams.sort_by_key(|stream| stream.engine);
        expected.sort_unstable();
        expected.dedup();
        expected.retain(|&engine| self.streams.iter().all(|stream| stream.engine != engine));
        if self.streams.is_empty() {
            let message = "the file holds no thread trace, so it shows no work; copy or capture it again";
            self.problems.push(Problem::loss("missing_stream", message));
        } else {
            self.problems.extend(expected.into_iter().map(|engine| {
                let message =
                    format!("the trace of shader engine {engine} is not in the file, so its waves are missing");
                Problem::loss("missing_stream", message).on_engine(engine)
            }));
        }
        self.settle_gfx(sqtt_version);
        self.forget_inventions();
    }

    /// Some writers fill in constants for what they cannot find out.
    fn forget_inventions(&mut self) {
        let Some(gpu) = &mut self.gpu else { return };
        match self.producer {
            // It describes the memory of an RX 7900 XTX and calls every GPU NAVI31.
            Some(Producer::Tinygrad) => {
                const NAVI31: Option<Gfx> = Some(Gfx::Gfx11);
                *gpu = GpuInfo {
                    name: gpu.name.take().filter(|name| name != "NAVI31" || self.gfx == NAVI31),
                    shader_clock_hz: gpu.shader_clock_hz,
                    max_shader_clock_hz: gpu.max_shader_clock_hz,
                    timestamp_hz: gpu.timestamp_hz,
                    compute_units: std::mem::take(&mut gpu.compute_units),
                    simds_per_cu: gpu.simds_per_cu,
                    slots_per_simd: gpu.slots_per_simd,
                    vgprs_per_simd: gpu.vgprs_per_simd,
                    sgprs_per_simd: gpu.sgprs_per_simd,
                    lds_bytes_per_cu: gpu.lds_bytes_per_cu,
                    ..GpuInfo::default()
                };
                self.cpu = self.cpu.take().map(|cpu| CpuInfo { timestamp_hz: cpu.timestamp_hz, ..CpuInfo::default() });
            }
            Some(Producer::RocmClr) => (gpu.memory_type, gpu.integrated) = (None, None),
            _ => {}
        }
    }
}

impl Calibration {
    pub(super) fn measured(sample: ClockCalibration) -> Option<Self> {
        (sample.gpu_time != 0).then_some(Self { cpu_time: sample.cpu_time, gpu_time: sample.gpu_time })
    }
}
