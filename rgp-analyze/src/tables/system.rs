use rgp_format::container::{CpuInfo, GpuInfo};

use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::units;

table! {
    /// What the file states about the GPU, the host and the driver, a fact to a row. What it does not state has no row,
    /// and filters do not apply.
    SystemFact in "system" {
        /// What it is about: `gpu`, `memory`, `host` or `capture`.
        part: String,
        /// Its name, such as `max_shader_clock_hz`. A name ends in its unit.
        fact: String,
        /// Its value for people, such as `2.50 GHz`.
        text: String,
        /// Its exact value, if that is a number.
        number: Option<u64>,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let profile = context.profile()?;
    let mut list = FactList { part: "gpu", rows: Vec::new() };
    list.text("gfx", profile.gfx.map(|gfx| gfx.name()));
    if let Some(gpu) = &profile.gpu {
        list.add_gpu(gpu);
        list.add_memory(gpu);
    }
    if let Some(cpu) = &profile.cpu {
        list.add_host(cpu);
    }
    list.part = "capture";
    list.text("container", Some(profile.container.name()));
    list.text("producer", profile.producer.map(|producer| producer.name()));
    list.text("driver", profile.driver.as_ref());
    list.text("api", profile.api.as_ref().map(|info| info.api.name()));
    let version = profile.api.as_ref().and_then(|info| info.version);
    list.text("api_version", version.map(|(major, minor)| format!("{major}.{minor}")));
    list.text("date", profile.date.as_ref());
    let table = Table::from_rows(list.rows);
    Ok(if query.is_filtered() { table.with_note("filters do not apply to the system") } else { table })
}

struct FactList {
    /// That of the facts to come.
    part: &'static str,
    rows: Vec<SystemFact>,
}

impl FactList {
    fn add_gpu(&mut self, gpu: &GpuInfo) {
        self.text("name", gpu.name.as_ref());
        self.text("target", gpu.target.as_ref());
        self.number("device_id", gpu.device_id, |id| format!("{id:#06x}"));
        self.number("revision_id", gpu.revision_id, |id| format!("{id:#04x}"));
        self.text("integrated", gpu.integrated.map(|is_integrated| if is_integrated { "yes" } else { "no" }));
        self.number("shader_clock_hz", gpu.shader_clock_hz, frequency);
        self.number("max_shader_clock_hz", gpu.max_shader_clock_hz, frequency);
        self.number("timestamp_hz", gpu.timestamp_hz, frequency);
        let engines = gpu.compute_units.iter().filter(|&&units| units > 0).count() as u64;
        if engines > 0 {
            self.number("engines", Some(engines), units::count);
            let units: u64 = gpu.compute_units.iter().copied().map(u64::from).sum();
            self.number("compute_units", Some(units), units::count);
        }
        self.number("simds_per_cu", gpu.simds_per_cu, units::count);
        self.number("slots_per_simd", gpu.slots_per_simd, units::count);
        self.number("vgprs_per_simd", gpu.vgprs_per_simd, units::count);
        self.number("sgprs_per_simd", gpu.sgprs_per_simd, units::count);
        self.number("lds_per_cu_bytes", gpu.lds_bytes_per_cu, bytes);
        self.number("hardware_contexts", gpu.hardware_contexts, units::count);
    }

    fn add_memory(&mut self, gpu: &GpuInfo) {
        self.part = "memory";
        self.text("type", gpu.memory_type);
        self.number("vram_bytes", gpu.vram_bytes, bytes);
        self.number("bus_bits", gpu.memory_bus_bits, units::count);
        self.number("clock_hz", gpu.memory_clock_hz, frequency);
        self.number("max_clock_hz", gpu.max_memory_clock_hz, frequency);
        self.number("peak_bytes_per_second", gpu.peak_bandwidth, |rate| bytes(rate) + "/s");
        self.number("vector_cache_bytes", gpu.vector_cache_bytes, bytes);
        self.number("l1_bytes", gpu.gl1_bytes, bytes);
        self.number("l2_bytes", gpu.l2_bytes, bytes);
        self.number("infinity_cache_bytes", gpu.mall_bytes, bytes);
    }

    fn add_host(&mut self, cpu: &CpuInfo) {
        self.part = "host";
        self.text("cpu", cpu.name.as_ref());
        self.text("cpu_vendor", cpu.vendor.as_ref());
        self.number("cpu_clock_hz", cpu.clock_mhz.map(|mhz| u64::from(mhz) * 1_000_000), frequency);
        self.number("cores", cpu.physical_cores, units::count);
        self.number("threads", cpu.logical_cores, units::count);
        self.number("ram_bytes", cpu.ram_bytes, bytes);
    }

    fn text(&mut self, fact: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.add(fact, value.to_string(), None);
        }
    }

    fn number(&mut self, fact: &str, value: Option<impl Into<u64>>, describe: fn(u64) -> String) {
        if let Some(value) = value.map(Into::into) {
            self.add(fact, describe(value), Some(value));
        }
    }

    fn add(&mut self, fact: &str, text: String, number: Option<u64>) {
        self.rows.push(SystemFact { part: self.part.into(), fact: fact.into(), text, number });
    }
}

fn frequency(hz: u64) -> String {
    units::frequency(hz as f64)
}

fn bytes(bytes: u64) -> String {
    units::bytes(bytes as f64)
}
