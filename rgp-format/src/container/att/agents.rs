//! `agent_info.csv`: every CPU and GPU of the machine. No column has the handle by which a trace's name gives its GPU.

use super::sheet::{SheetRow, for_each_row};
use crate::Gfx;
use crate::code::Target;
use crate::container::system::stated;
use crate::container::{GpuInfo, limits};

/// What is known of the traced GPU from other files.
pub(super) struct Traced<'a> {
    /// As the traces' headers give it.
    pub(super) gfx: Option<Gfx>,
    /// As the names of the code objects give it.
    pub(super) target: Option<&'a str>,
    /// One more than the highest traced engine.
    pub(super) engines: u32,
}

/// What the GPUs that could have written the traces agree on. The error is why the file says nothing of them.
pub(super) fn traced_gpu(bytes: &[u8], traced: &Traced<'_>) -> Result<GpuInfo, String> {
    let mut agreed: Option<GpuInfo> = None;
    let mut first_error = None;
    for_each_row(bytes, "Agent_Type", |row| {
        let is_gpu = row.text("Agent_Type").is_some_and(|kind| kind.eq_ignore_ascii_case("GPU"));
        if !is_gpu || !traced.could_be(row.text("Name")) {
            return;
        }
        match describe(row, traced.engines) {
            Ok(gpu) => agreed = Some(common(agreed.take().unwrap_or_else(|| gpu.clone()), &gpu)),
            Err(error) => first_error = first_error.take().or(Some(error)),
        }
    })?;
    match first_error {
        Some(error) => Err(error),
        None => agreed.ok_or_else(|| "it lists no GPU that could have written the traces".to_owned()),
    }
}

impl Traced<'_> {
    /// A machine often has an integrated GPU beside the traced one.
    fn could_be(&self, name: Option<&str>) -> bool {
        let Some(name) = name else { return true };
        let is_generic = |target: &str| target.ends_with("generic");
        if let Some(target) = self.target.filter(|target| !is_generic(target)) {
            return name.eq_ignore_ascii_case(target);
        }
        match (Target::named(&name.to_ascii_lowercase()), self.gfx) {
            (Some(target), Some(gfx)) => target.writes_header_of(gfx),
            _ => true,
        }
    }
}

fn describe(row: &SheetRow<'_>, traced_engines: u32) -> Result<GpuInfo, String> {
    let number = |column| Ok::<_, String>(row.number::<u32>(column)?.and_then(stated));
    let engines = number("Num_Shader_Banks")?.unwrap_or(0).max(traced_engines).min(limits::ENGINES);
    // `Cu_Per_Simd_Array` would count disabled CUs too.
    let compute_units = number("Cu_Per_Engine")?.map(|units| vec![units; engines as usize]);
    Ok(GpuInfo {
        name: row.text("Product_Name").map(str::to_owned),
        target: row.text("Name").map(str::to_ascii_lowercase).filter(|name| name.starts_with("gfx")),
        device_id: number("Device_Id")?,
        compute_units: compute_units.unwrap_or_default(),
        simds_per_cu: number("Simd_Per_Cu")?,
        slots_per_simd: number("Max_Waves_Per_Simd")?,
        lds_bytes_per_cu: number("Lds_Size_In_Kb")?.and_then(|kib| kib.checked_mul(1024)),
        ..GpuInfo::default()
    })
}

fn common(first: GpuInfo, second: &GpuInfo) -> GpuInfo {
    fn agreed<T: PartialEq + Default>(first: T, second: &T) -> T {
        if first == *second { first } else { T::default() }
    }
    GpuInfo {
        name: agreed(first.name, &second.name),
        target: agreed(first.target, &second.target),
        device_id: agreed(first.device_id, &second.device_id),
        compute_units: agreed(first.compute_units, &second.compute_units),
        simds_per_cu: agreed(first.simds_per_cu, &second.simds_per_cu),
        slots_per_simd: agreed(first.slots_per_simd, &second.slots_per_simd),
        lds_bytes_per_cu: agreed(first.lds_bytes_per_cu, &second.lds_bytes_per_cu),
        ..GpuInfo::default()
    }
}
