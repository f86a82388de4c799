//! The MessagePack note in which PAL, Mesa and HSA describe their entry points.

use std::collections::HashMap;

use byteorder::{BigEndian, ReadBytesExt};
use rmpv::ValueRef;

use super::{Abi, ApiStages, RayFunction, RayFunctionKind, Resources, Target};
use crate::{Gfx, Stage};

/// rmpv counts two for each level of nesting. Real notes have up to eight levels.
const MAX_DEPTH: usize = 64;
/// One kernel or pipeline is decoded at a time, so this bounds memory however many there are.
const MAX_ITEM_BYTES: usize = 4 << 20;

/// MessagePack's markers of maps and arrays.
const FIX_MAP: u8 = 0x80;
const MAP_16: u8 = 0xDE;
const FIX_ARRAY: u8 = 0x90;
const ARRAY_16: u8 = 0xDC;

/// Register addresses, as PAL's headers give them. Each stage's `RSRC2` follows its `RSRC1`.
const COMPUTE_PGM_RSRC1: u64 = 0x2E12;
const SPI_SHADER_PGM_RSRC1_GS: u64 = 0x2C8A;
const SPI_SHADER_PGM_RSRC1_HS: u64 = 0x2D0A;

#[derive(Debug, thiserror::Error)]
#[error("it is not MessagePack of the known shape, with at most 32 levels and 4 MiB for each kernel or pipeline")]
pub(super) struct MetadataError;

#[derive(Default)]
pub(super) struct Metadata {
    /// The hash that loader events name a pipeline by.
    pub hash: Option<u128>,
    /// The pipeline's debug name.
    pub name: Option<String>,
    /// By the name of their function symbol.
    pub entries: HashMap<Vec<u8>, EntryPoint>,
}

#[derive(Clone, Copy)]
pub(super) struct EntryPoint {
    pub stage: Stage,
    pub api_stages: ApiStages,
    pub resources: Resources,
    /// It is what the hardware launches for a stage of a pipeline, as opposed to a kernel or ray tracing function.
    pub is_stage: bool,
    pub ray_function: Option<RayFunction>,
}

impl EntryPoint {
    /// One of which no more is known.
    pub(super) fn new(stage: Stage, resources: Resources, is_stage: bool) -> Self {
        Self { stage, api_stages: ApiStages::default(), resources, is_stage, ray_function: None }
    }
}

impl Metadata {
    /// Reads the one map at the start of `note`. Mesa leaves padding after it.
    pub(super) fn parse(mut note: &[u8], abi: Abi, target: Option<Target>) -> Result<Self, MetadataError> {
        let mut metadata = Self::default();
        for _ in 0..count(&mut note, FIX_MAP, MAP_16)? {
            let key = value(&mut note)?;
            match text(&key) {
                Some(key @ ("amdhsa.kernels" | "amdpal.pipelines")) => {
                    for _ in 0..count(&mut note, FIX_ARRAY, ARRAY_16)? {
                        let item = value(&mut note)?;
                        if key == "amdhsa.kernels" {
                            metadata.add_kernel(MessageMap::of(&item));
                        } else {
                            metadata.add_pipeline(MessageMap::of(&item), abi, target);
                        }
                    }
                }
                _ => drop(value(&mut note)?),
            }
        }
        Ok(metadata)
    }

    fn add_kernel(&mut self, kernel: MessageMap<'_>) {
        let descriptor = kernel.text(".symbol").and_then(|symbol| symbol.strip_suffix(".kd"));
        let Some(symbol) = descriptor.or(kernel.text(".name")) else { return };
        let resources = Resources {
            lds_bytes: kernel.number(".group_segment_fixed_size"),
            scratch_bytes: kernel.number(".private_segment_fixed_size"),
            // `.max_flat_workgroup_size` is only a bound.
            workgroup_size: kernel.product(".reqd_workgroup_size"),
            wgp_mode: kernel.flag(".workgroup_processor_mode"),
            ..kernel.registers()
        };
        self.entries.insert(symbol.into(), EntryPoint::new(Stage::Cs, resources, false));
    }

    fn add_pipeline(&mut self, pipeline: MessageMap<'_>, abi: Abi, target: Option<Target>) {
        if let Some([low, high]) = pipeline.array(".internal_pipeline_hash") {
            self.hash = low.as_u64().zip(high.as_u64()).map(|(low, high)| u128::from(high) << 64 | u128::from(low));
        }
        self.name = pipeline.text(".name").filter(|name| !name.is_empty()).map(str::to_owned);

        let stages = pipeline.map(".hardware_stages");
        let gfx = target.map(Target::gfx);
        // PAL leaves out its default. Mesa before 21.3 just does not say.
        let usual_wave_size = (abi == Abi::Pal || gfx.is_some_and(|gfx| !gfx.properties().is_rdna)).then_some(64);
        let mut function_wave_size = usual_wave_size;
        for &stage in Stage::ALL {
            let Some(map) = stages.get(&format!(".{stage}")).map(MessageMap::of) else { continue };
            let mut resources = pal_resources(map, abi, usual_wave_size);
            if let Some(gfx) = gfx {
                let set = set_by_registers(pipeline.map(".registers"), gfx, target, stage);
                resources = resources.or(Resources {
                    lds_bytes: set.lds_bytes,
                    wgp_mode: set.wgp_mode,
                    ..Resources::default()
                });
            }
            if stage == Stage::Cs {
                function_wave_size = resources.wave_size;
            }
            let stated = map.text(".entry_point_symbol").or(map.text(".entry_point"));
            let symbol = stated.map_or_else(|| usual_symbol(stage), str::to_owned);
            let api_stages = mapped_to(stage, pipeline.map(".shaders"));
            self.entries.insert(symbol.into(), EntryPoint { api_stages, ..EntryPoint::new(stage, resources, true) });
        }
        for (symbol, function) in pipeline.map(".shader_functions").0 {
            let Some(symbol) = text(symbol) else { continue };
            let function = MessageMap::of(function);
            self.add_ray_function(symbol, function, pal_resources(function, abi, function_wave_size));
        }
    }

    /// RADV also describes each function as the compute stage of its own code object.
    fn add_ray_function(&mut self, symbol: &str, function: MessageMap<'_>, resources: Resources) {
        let as_stage = self.entries.get(symbol.as_bytes()).filter(|entry| entry.is_stage);
        let kind = RayFunctionKind::of_subtype(function.text(".shader_subtype"), as_stage.is_some());
        let entry = EntryPoint {
            stage: as_stage.map_or(Stage::Cs, |entry| entry.stage),
            api_stages: ApiStages::default(),
            resources: as_stage.map_or(resources, |entry| entry.resources.or(resources)),
            is_stage: as_stage.is_some() && kind == RayFunctionKind::Launch,
            ray_function: Some(RayFunction { kind, stack_bytes: function.number(".stack_frame_size_in_bytes") }),
        };
        self.entries.insert(symbol.into(), entry);
    }
}

/// The API's stages among `shaders` that a hardware stage runs.
fn mapped_to(stage: Stage, shaders: MessageMap<'_>) -> ApiStages {
    let hardware = format!(".{stage}");
    ApiStages::those(|name| {
        let mapping = shaders.map(&format!(".{name}")).array(".hardware_mapping").unwrap_or_default();
        mapping.iter().any(|mapped| text(mapped) == Some(&hardware))
    })
}

/// The name of a stage's entry point, unless the metadata gives another.
pub(super) fn usual_symbol(stage: Stage) -> String {
    format!("_amdgpu_{stage}_main")
}

fn pal_resources(map: MessageMap<'_>, abi: Abi, usual_wave_size: Option<u32>) -> Resources {
    let registers = map.registers();
    let wave_size = registers.wave_size.or(usual_wave_size);
    let scratch_bytes = match map.number(".scratch_memory_size") {
        Some(per_wave @ 1..) if abi == Abi::Mesa => wave_size.map(|lanes| per_wave.div_ceil(lanes)),
        per_thread => per_thread,
    };
    Resources {
        lds_bytes: map.number(".lds_size"),
        scratch_bytes,
        wave_size,
        workgroup_size: map.product(".threadgroup_dimensions"),
        wgp_mode: map.flag(".wgp_mode"),
        ..registers
    }
}

/// Version 2 of PAL's metadata keeps some facts only in a map from register addresses to values.
fn set_by_registers(registers: MessageMap<'_>, gfx: Gfx, target: Option<Target>, stage: Stage) -> Resources {
    let rsrc1 = match stage {
        Stage::Cs => COMPUTE_PGM_RSRC1,
        Stage::Gs => SPI_SHADER_PGM_RSRC1_GS,
        Stage::Hs => SPI_SHADER_PGM_RSRC1_HS,
        _ => return Resources::default(),
    };
    let read = |address| number(&registers.0.iter().find(|(key, _)| key.as_u64() == Some(address))?.1);
    Resources::from_registers(gfx, target, stage, None, read(rsrc1), read(rsrc1 + 1))
}

/// The length of a map or an array, given the first bytes of its shortest and its 16-bit form.
fn count(input: &mut &[u8], short: u8, wide: u8) -> Result<u32, MetadataError> {
    match input.read_u8() {
        Ok(first) if first & 0xF0 == short => Some(u32::from(first & 0xF)),
        Ok(first) if first == wide => input.read_u16::<BigEndian>().ok().map(u32::from),
        Ok(first) if first == wide + 1 => input.read_u32::<BigEndian>().ok(),
        _ => None,
    }
    .ok_or(MetadataError)
}

fn value<'a>(input: &mut &'a [u8]) -> Result<ValueRef<'a>, MetadataError> {
    let limit = input.len().min(MAX_ITEM_BYTES);
    let mut window = &input[..limit];
    let value = rmpv::decode::read_value_ref_with_max_depth(&mut window, MAX_DEPTH).map_err(|_| MetadataError)?;
    *input = &input[limit - window.len()..];
    Ok(value)
}

fn text<'a>(value: &'a ValueRef<'a>) -> Option<&'a str> {
    if let ValueRef::String(text) = value { text.as_str() } else { None }
}

fn number(value: &ValueRef<'_>) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

/// A map in which a key of the wrong type counts as missing.
#[derive(Clone, Copy, Default)]
struct MessageMap<'a>(&'a [(ValueRef<'a>, ValueRef<'a>)]);

impl<'a> MessageMap<'a> {
    fn of(value: &'a ValueRef<'a>) -> Self {
        if let ValueRef::Map(pairs) = value { Self(pairs) } else { Self::default() }
    }

    fn get(self, key: &str) -> Option<&'a ValueRef<'a>> {
        self.0.iter().find(|(name, _)| text(name) == Some(key)).map(|(_, value)| value)
    }

    fn map(self, key: &str) -> Self {
        self.get(key).map(Self::of).unwrap_or_default()
    }

    fn array(self, key: &str) -> Option<&'a [ValueRef<'a>]> {
        self.get(key)?.as_array().map(Vec::as_slice)
    }

    fn text(self, key: &str) -> Option<&'a str> {
        text(self.get(key)?)
    }

    fn number(self, key: &str) -> Option<u32> {
        number(self.get(key)?)
    }

    fn flag(self, key: &str) -> Option<bool> {
        match self.get(key)? {
            &ValueRef::Boolean(flag) => Some(flag),
            other => number(other).map(|flag| flag != 0),
        }
    }

    /// The threads of `[x, y, z]`.
    fn product(self, key: &str) -> Option<u32> {
        let [x, y, z] = self.array(key)? else { return None };
        number(x)?.checked_mul(number(y)?)?.checked_mul(number(z)?).filter(|&threads| threads > 0)
    }

    /// The keys that mean the same in all three ABIs.
    fn registers(self) -> Resources {
        Resources {
            vgprs: self.number(".vgpr_count"),
            sgprs: self.number(".sgpr_count"),
            agprs: self.number(".agpr_count"),
            vgpr_spills: self.number(".vgpr_spill_count"),
            sgpr_spills: self.number(".sgpr_spill_count"),
            wave_size: self.number(".wavefront_size").filter(|size| matches!(size, 32 | 64)),
            ..Resources::default()
        }
    }
}
