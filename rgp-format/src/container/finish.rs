//! The checks and corrections that a profile gets whichever `.rgp` container it came from.

use super::error::Refusal;
use super::records::ClockCalibration;
use super::{Calibration, CpuInfo, GpuInfo, Problem, Producer, Profile, StoredElf, Stream, limits};
use crate::Gfx;
use crate::code::target_of;
use crate::diagnostic::DiagnosticCode;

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
            self.problems.push(Problem::new(DiagnosticCode::MissingStream, message));
        } else {
            self.problems.extend(expected.into_iter().map(|engine| {
                let message =
                    format!("the trace of shader engine {engine} is not in the file, so its waves are missing");
                Problem::new(DiagnosticCode::MissingStream, message).on_engine(engine)
            }));
        }
        self.settle_gfx(sqtt_version);
        self.problems.extend(self.streams.iter_mut().filter_map(Stream::empty_if_blank));
        self.forget_inventions();
    }

    /// Some writers fill in constants for what they cannot find out.
    fn forget_inventions(&mut self) {
        let Some(gpu) = &mut self.gpu else { return };
        match self.producer {
            // It describes the registers and memory of an RX 7900 XTX and calls every GPU NAVI31.
            Some(Producer::Tinygrad) => {
                const NAVI31: Option<Gfx> = Some(Gfx::Gfx11);
                *gpu = GpuInfo {
                    name: gpu.name.take().filter(|name| name != "NAVI31" || self.gfx == NAVI31),
                    shader_clock_hz: gpu.shader_clock_hz,
                    max_shader_clock_hz: gpu.max_shader_clock_hz,
                    timestamp_hz: gpu.timestamp_hz,
                    compute_units: tinygrad_compute_units(&gpu.compute_units, &self.streams, &self.elves),
                    simds_per_cu: gpu.simds_per_cu,
                    slots_per_simd: gpu.slots_per_simd,
                    sgprs_per_simd: gpu.sgprs_per_simd,
                    lds_bytes_per_cu: gpu.lds_bytes_per_cu,
                    ..GpuInfo::default()
                };
                self.cpu = self.cpu.take().map(|cpu| CpuInfo { timestamp_hz: cpu.timestamp_hz, ..CpuInfo::default() });
            }
            Some(Producer::RocmClr) => {
                gpu.memory_type = None;
                gpu.integrated = None;
            }
            _ => {}
        }
    }
}

/// Until October 2025 tinygrad stated 6 engines of 16 CUs for every GPU. So 16 is replaced by the figure of the chip that
/// the code names, and the engines are those that have a stream, since it traces all.
fn tinygrad_compute_units(stated: &[u32], streams: &[Stream], elves: &[StoredElf]) -> Vec<u32> {
    if stated.first() != Some(&16) {
        return stated.to_vec();
    }
    let Some(chip) = elves.iter().find_map(|elf| target_of(&elf.bytes)) else { return Vec::new() };
    let is_constant = stated.len() == 6 && chip.name() != "gfx1100";
    let traced = streams.iter().map(|stream| stream.engine.saturating_add(1).min(limits::ENGINES)).max().unwrap_or(0);
    let engines = if is_constant { traced as usize } else { stated.len() };
    chip.compute_units_per_engine().map_or_else(Vec::new, |units| vec![units; engines])
}

impl Stream {
    /// Takes the bytes out of a stream that is only zeros after its header. They would decode as a trace without work.
    pub(super) fn empty_if_blank(&mut self) -> Option<Problem> {
        const HEADER_BYTES: usize = 8;
        /// Real streams end in a few dozen zeros, and an idle engine's may have little else.
        const MIN_BLANK_BYTES: usize = 512;
        if self.bytes.len() < MIN_BLANK_BYTES || self.bytes[HEADER_BYTES..].iter().any(|&byte| byte != 0) {
            return None;
        }
        let message = format!(
            "the trace of shader engine {} is {} bytes of zeros after its header: the hardware wrote nothing into its \
             buffer, so its waves are missing; take the trace again",
            self.engine,
            self.bytes.len() - HEADER_BYTES
        );
        self.bytes.clear();
        self.cut = false;
        Some(Problem::new(DiagnosticCode::BlankBuffer, message).on_engine(self.engine))
    }
}

impl Calibration {
    pub(super) fn measured(sample: ClockCalibration) -> Option<Self> {
        (sample.gpu_time != 0).then_some(Self { cpu_time: sample.cpu_time, gpu_time: sample.gpu_time })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tinygrads_constant_is_replaced_by_the_chips_own_figure() {
        let units = |stated: &[u32], machine: u8| {
            let mut elf = vec![0; 64];
            elf[..7].copy_from_slice(b"\x7FELF\x02\x01\x01");
            elf[48] = machine;
            let streams = [0, 1].map(|engine| Stream { engine, ..Stream::default() });
            tinygrad_compute_units(stated, &streams, &[StoredElf { bytes: elf.into(), hash: None }])
        };
        const GFX1100: u8 = 0x41;
        const GFX1151: u8 = 0x4A;
        const GFX1170: u8 = 0x5D;
        assert_eq!(units(&[16; 6], GFX1151), [20, 20]);
        assert_eq!(units(&[16; 2], GFX1151), [20, 20]);
        assert_eq!(units(&[16; 6], GFX1100), [16; 6]);
        assert_eq!(units(&[14; 6], GFX1100), [14; 6]);
        assert_eq!(units(&[16; 2], GFX1170), [0; 0]);
        assert_eq!(units(&[16; 2], 0xF3), [0; 0]);
    }
}
