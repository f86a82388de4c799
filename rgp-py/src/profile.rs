//! What a container states, as dictionaries with the fields of the classes in `rgpy._info`.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rgp_analyze::format::container::{ApiInfo, Calibration, CpuInfo, GpuInfo, InstructionTrace, Profile};

type NamedValues<'py> = PyResult<Bound<'py, PyDict>>;

macro_rules! fields {
    ($py:expr, $from:expr; $($field:ident),* $(; $($name:ident = $value:expr),+)?) => {{
        let fields = PyDict::new($py);
        $(fields.set_item(stringify!($field), &$from.$field)?;)*
        $($(fields.set_item(stringify!($name), $value)?;)+)?
        Ok(fields)
    }};
}

pub(crate) fn describe<'py>(py: Python<'py>, profile: &Profile) -> NamedValues<'py> {
    let calibration = |instant: &Calibration| -> NamedValues<'py> { fields!(py, instant; cpu_time, gpu_time) };
    fields!(py, profile; driver;
        container = profile.container.name(),
        gpu = profile.gpu.as_ref().map(|info| gpu(py, info)).transpose()?,
        api = profile.api.as_ref().map(|info| api(py, info)).transpose()?,
        cpu = profile.cpu.as_ref().map(|info| cpu(py, info)).transpose()?,
        calibrations = profile.calibrations.iter().map(calibration).collect::<PyResult<Vec<_>>>()?,
        engines = profile.streams.iter().map(|stream| stream.engine).collect::<Vec<_>>()
    )
}

fn gpu<'py>(py: Python<'py>, info: &GpuInfo) -> NamedValues<'py> {
    fields!(py, info;
        name, device_id, revision_id, target, integrated, shader_clock_hz, max_shader_clock_hz, memory_clock_hz,
        max_memory_clock_hz, timestamp_hz, simds_per_cu, slots_per_simd, vgprs_per_simd, sgprs_per_simd,
        lds_bytes_per_cu, hardware_contexts, vram_bytes, memory_type, memory_bus_bits, peak_bandwidth,
        vector_cache_bytes, gl1_bytes, l2_bytes, mall_bytes;
        compute_units = pyo3::types::PyTuple::new(py, &info.compute_units)?
    )
}

fn api<'py>(py: Python<'py>, info: &ApiInfo) -> NamedValues<'py> {
    let instruction_trace = info.instruction_trace.and_then(|trace| match trace {
        InstructionTrace::Off => Some("off".to_owned()),
        InstructionTrace::All => Some("all".to_owned()),
        InstructionTrace::Pipeline(hash) => Some(format!("{hash:#018x}")),
        _ => None,
    });
    fields!(py, info; version; name = info.api.name(), instruction_trace = instruction_trace)
}

fn cpu<'py>(py: Python<'py>, info: &CpuInfo) -> NamedValues<'py> {
    fields!(py, info; name, vendor, clock_mhz, logical_cores, physical_cores, ram_bytes, timestamp_hz)
}
