//! Code objects in the styles of Mesa, PAL and HSA.

use rmpv::Value;

use crate::bytes::{Bytes, bytes};
use crate::line_table::line_table;
use crate::{Gfx, Stage};

/// What a shader needs to run.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Vector registers used.
    pub vgprs: u32,
    /// Scalar registers used.
    pub sgprs: u32,
    /// LDS per workgroup.
    pub lds_bytes: u32,
    /// Scratch per thread.
    pub scratch_bytes: u32,
    /// 32 or 64.
    pub wave_size: u32,
    /// Threads per workgroup.
    pub workgroup: [u32; 3],
}

impl Default for Resources {
    fn default() -> Self {
        Self { vgprs: 24, sgprs: 32, lds_bytes: 0, scratch_bytes: 0, wave_size: 64, workgroup: [64, 1, 1] }
    }
}

impl Resources {
    /// How many of the register file's registers one of this shader's takes.
    pub(crate) fn vgpr_width(&self, gfx: Gfx) -> u32 {
        if gfx == Gfx::Gfx9 { 1 } else { self.wave_size / 32 }
    }

    pub(crate) fn allocated_vgprs(&self, gfx: Gfx) -> u32 {
        self.vgprs.max(1).next_multiple_of(gfx.vgpr_file().1 / self.vgpr_width(gfx))
    }

    pub(crate) fn threads(&self) -> u32 {
        self.workgroup.iter().product()
    }

    /// `PGM_RSRC1`. Compute shaders on RDNA run in WGP mode.
    pub(crate) fn rsrc1(&self, gfx: Gfx, stage: Stage) -> u32 {
        let vgprs = (self.vgprs.max(1) - 1) / (256 / self.wave_size);
        match gfx {
            Gfx::Gfx9 => vgprs | ((self.sgprs.max(1) - 1) / 8) << 6,
            _ => vgprs | u32::from(stage == Stage::Cs) << 29,
        }
    }
}

/// An entry point of a code object.
#[derive(Clone, Debug)]
pub struct Function {
    /// The kernel's name in an HSA object. The other styles name functions after their stage.
    pub name: String,
    /// Its hardware stage.
    pub stage: Stage,
    /// Its machine code.
    pub code: Vec<u32>,
    /// What the metadata says of it.
    pub resources: Resources,
}

/// Who wrote an ELF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// RADV: allocated registers, scratch per wave and no workgroup size.
    Mesa,
    /// AMD's graphics drivers.
    Pal,
    /// HIP and OpenCL: named kernels with descriptors.
    Hsa,
}

/// An ELF with its loader event and its correlation record.
#[derive(Clone, Debug)]
pub struct CodeObject {
    /// The API hash, also used for both halves of the internal hash.
    pub hash: u64,
    /// The debug name of the correlation record.
    pub name: String,
    /// Where it is loaded.
    pub address: u64,
    /// The file.
    pub elf: Vec<u8>,
    /// The GPU address of each function.
    pub entries: Vec<u64>,
}

const TEXT: u16 = 2;
const HSA_TEXT_ADDRESS: u64 = 0x1000;

fn map<'a>(pairs: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Map(pairs.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn array<T: Into<Value>>(values: impl IntoIterator<Item = T>) -> Value {
    Value::Array(values.into_iter().map(Into::into).collect())
}

fn symbol_name(abi: Abi, function: &Function) -> String {
    if abi == Abi::Hsa { function.name.clone() } else { format!("_amdgpu_{}_main", function.stage.name()) }
}

fn pal_metadata(abi: Abi, gfx: Gfx, hash: u64, functions: &[Function], shader_functions: Option<Value>) -> Value {
    let tessellated = functions.iter().any(|function| function.stage == Stage::Hs);
    let mut shaders = Vec::new();
    let mut stages = Vec::new();
    for function @ Function { stage, resources: needs, .. } in functions {
        let hardware = format!(".{}", stage.name());
        let api = match stage {
            Stage::Cs => ".compute",
            Stage::Hs => ".hull",
            Stage::Gs | Stage::Vs if tessellated => ".domain",
            Stage::Gs | Stage::Vs => ".vertex",
            Stage::Ps => ".pixel",
        };
        let api_hash = array([hash ^ *stage as u64, 0]);
        shaders.push((api, map([(".api_shader_hash", api_hash), (".hardware_mapping", array([hardware.as_str()]))])));
        let (vgprs, scratch, lds) = match abi {
            Abi::Mesa => (
                needs.allocated_vgprs(gfx),
                needs.scratch_bytes * needs.wave_size,
                needs.lds_bytes.next_multiple_of(gfx.lds_granule()),
            ),
            _ => (needs.vgprs, needs.scratch_bytes, needs.lds_bytes),
        };
        let mut keys = vec![
            (".entry_point", symbol_name(abi, function).into()),
            (".sgpr_count", needs.sgprs.into()),
            (".vgpr_count", vgprs.into()),
            (".scratch_memory_size", scratch.into()),
            (".lds_size", lds.into()),
            (".wavefront_size", needs.wave_size.into()),
        ];
        if abi == Abi::Pal && *stage == Stage::Cs {
            keys.push((".threadgroup_dimensions", array(needs.workgroup)));
            keys.push((".wgp_mode", (gfx != Gfx::Gfx9).into()));
        }
        stages.push((hardware.into(), map(keys)));
    }
    let keys = [
        (".spill_threshold", 65535.into()),
        (".user_data_limit", 32.into()),
        (".shaders", map(shaders)),
        (".hardware_stages", Value::Map(stages)),
        (".internal_pipeline_hash", array([hash, hash])),
        (".api", "Vulkan".into()),
    ];
    let pipeline = map(keys.into_iter().chain(shader_functions.map(|functions| (".shader_functions", functions))));
    let version = if abi == Abi::Mesa { [2, 1] } else { [3, 5] };
    map([("amdpal.version", array(version)), ("amdpal.pipelines", array([pipeline]))])
}

fn ray_function_metadata(subtype: &str, needs: &Resources) -> Value {
    map([
        (".shader_subtype", subtype.into()),
        (".stack_frame_size_in_bytes", needs.scratch_bytes.into()),
        (".scratch_memory_size", (needs.scratch_bytes * needs.wave_size).into()),
        (".vgpr_count", needs.vgprs.into()),
        (".sgpr_count", needs.sgprs.into()),
    ])
}

fn hsa_metadata(gfx: Gfx, chip: &str, functions: &[Function]) -> Value {
    let kernel = |Function { name, resources: needs, .. }: &Function| {
        map([
            (".name", name.as_str().into()),
            (".symbol", format!("{name}.kd").into()),
            (".kernarg_segment_size", 0.into()),
            (".kernarg_segment_align", 8.into()),
            (".vgpr_count", needs.vgprs.into()),
            (".sgpr_count", needs.sgprs.into()),
            (".group_segment_fixed_size", needs.lds_bytes.into()),
            (".private_segment_fixed_size", needs.scratch_bytes.into()),
            (".wavefront_size", needs.wave_size.into()),
            (".max_flat_workgroup_size", needs.threads().into()),
            (".reqd_workgroup_size", array(needs.workgroup)),
            (".workgroup_processor_mode", u32::from(gfx != Gfx::Gfx9).into()),
        ])
    };
    let target = format!("amdgcn-amd-amdhsa--{chip}");
    let kernels = array(functions.iter().map(kernel));
    map([("amdhsa.version", array([1, 2])), ("amdhsa.target", target.into()), ("amdhsa.kernels", kernels)])
}

/// The 64-byte descriptor of a kernel whose entry lies `distance` bytes after it, modulo 2^64.
fn descriptor(gfx: Gfx, needs: &Resources, distance: u64) -> Bytes {
    let rsrc = [needs.rsrc1(gfx, Stage::Cs), u32::from(needs.scratch_bytes > 0)];
    let head = bytes().u32s([needs.lds_bytes, needs.scratch_bytes, 0, 0]).u64s([distance]);
    head.until(48).u32s(rsrc).u16s([u16::from(needs.wave_size == 32) << 10]).until(64)
}

fn intern(strings: &mut Vec<u8>, name: &str) -> u32 {
    let offset = strings.len() as u32;
    strings.extend(name.bytes().chain([0]));
    offset
}

impl CodeObject {
    /// Packs `functions` at multiples of 256 bytes into an ELF loaded at `address`.
    pub fn new(abi: Abi, gfx: Gfx, hash: u64, address: u64, functions: &[Function]) -> Self {
        let symbols: Vec<_> = functions.iter().map(|function| symbol_name(abi, function)).collect();
        let metadata = if abi == Abi::Hsa {
            hsa_metadata(gfx, gfx.target(), functions)
        } else {
            pal_metadata(abi, gfx, hash, functions, None)
        };
        Self { hash, ..Self::pack(abi, gfx, address, functions, &symbols, &metadata, None) }
    }

    /// A ray tracing pipeline in one ELF in Mesa's style: its launch code, and then its functions. Each of those comes
    /// with its `.shader_subtype` and goes by its name. Its scratch is all stack.
    pub fn ray_tracing(gfx: Gfx, hash: u64, address: u64, launch: Function, called: &[(&str, Function)]) -> Self {
        let mut symbols = vec![symbol_name(Abi::Mesa, &launch)];
        let mut described = vec![(symbols[0].as_str().into(), ray_function_metadata("Unknown", &launch.resources))];
        let mut functions = vec![launch];
        for (subtype, function) in called {
            symbols.push(function.name.clone());
            described.push((function.name.as_str().into(), ray_function_metadata(subtype, &function.resources)));
            functions.push(function.clone());
        }
        let metadata = pal_metadata(Abi::Mesa, gfx, hash, &functions[..1], Some(Value::Map(described)));
        Self { hash, ..Self::pack(Abi::Mesa, gfx, address, &functions, &symbols, &metadata, None) }
    }

    /// A HIP kernel for gfx942 with a line table. `lines` has the line in `path` of each dword of its code.
    pub fn gfx942_kernel(address: u64, kernel: Function, path: &str, lines: &[u32]) -> Self {
        const MACHINE_AT: usize = 48;
        const MACHINE_GFX942: u8 = 0x4C;
        let symbols = [kernel.name.clone()];
        let functions = [kernel];
        let metadata = hsa_metadata(Gfx::Gfx9, "gfx942", &functions);
        let lines = Some(line_table(HSA_TEXT_ADDRESS, path, lines));
        let mut object = Self::pack(Abi::Hsa, Gfx::Gfx9, address, &functions, &symbols, &metadata, lines);
        object.elf[MACHINE_AT] = MACHINE_GFX942;
        object
    }

    /// The object without its hash. `names` has the symbol of each function.
    fn pack(
        abi: Abi,
        gfx: Gfx,
        address: u64,
        functions: &[Function],
        names: &[String],
        metadata: &Value,
        lines: Option<Bytes>,
    ) -> Self {
        let hsa = abi == Abi::Hsa;
        let text_address = if hsa { HSA_TEXT_ADDRESS } else { 0 };
        let mut text = bytes();
        let mut starts = Vec::new();
        for function in functions {
            starts.push(text_address + u64::from(text.size()));
            text = text.u32s(function.code.iter().copied()).align(256);
        }

        let data_address = text_address + u64::from(text.size());
        let mut strings = vec![0];
        let mut symbols = bytes().until(24);
        let mut data = bytes();
        let binding = if abi == Abi::Mesa { 0 } else { 0x10 };
        for ((function, name), &start) in functions.iter().zip(names).zip(&starts) {
            let name = intern(&mut strings, name);
            symbols = symbols.u32s([name]).u16s([binding | 2, TEXT]).u64s([start, 4 * function.code.len() as u64]);
            if hsa {
                let at = data_address + u64::from(data.size());
                let name = intern(&mut strings, &format!("{}.kd", function.name));
                symbols = symbols.u32s([name]).u16s([binding | 1, 5]).u64s([at, 64]);
                data = data.raw(descriptor(gfx, &function.resources, start.wrapping_sub(at)));
            }
        }

        let mut packed = bytes();
        rmpv::encode::write_value(&mut packed.0, metadata).expect("a vector takes any write");
        let note = bytes().u32s([7, packed.size(), 32]).text("AMDGPU", 8).raw(packed).align(4);

        let names = [".strtab", ".text", ".symtab", ".note", ".rodata"].into_iter();
        let names = names.chain(lines.is_some().then_some(".debug_line"));
        let names: Vec<_> = names.map(|name| intern(&mut strings, name)).collect();
        // Type, flags, address, link and info, alignment, entry size, content.
        let sections = [
            (3, 0, 0, [0, 0], 1, 0, Bytes(strings)),
            (1, 6, text_address, [0, 0], 256, 0, text),
            (2, 0, 0, [1, u32::from(abi != Abi::Mesa)], 8, 24, symbols),
            (7, 0, 0, [0, 0], 4, 0, note),
            (1, 2, data_address, [0, 0], 64, 0, data),
            (1, 0, 0, [0, 0], 1, 0, lines.unwrap_or_default()),
        ];
        // Only HSA files have descriptors and a program header, and only they align anything.
        let (count, align, segments) = if hsa { (names.len(), 256, 1) } else { (4, 1, 0) };
        let mut file = bytes().until(64 + 56 * segments);
        let mut table = bytes().until(64);
        let mut segment = bytes();
        for (name, (kind, flags, at, link, alignment, stride, content)) in names.into_iter().zip(sections).take(count) {
            file = file.align(align);
            let offset = u64::from(file.size());
            let size = u64::from(content.size());
            if hsa && flags == 6 {
                segment = bytes().u32s([1, 5]).u64s([offset, at, at, size, size, 256]);
            }
            table = table.u32s([name, kind]).u64s([flags, at, offset, size]).u32s(link).u64s([alignment, stride]);
            file = file.raw(content);
        }
        file = file.align(align);
        let (os_abi, kind) = if hsa { ([64, 3], 3) } else { ([65, 0], 1) };
        let identity = bytes().raw(b"\x7FELF\x02\x01\x01").raw(os_abi).until(16).u16s([kind, 224]).u32s([1]);
        let header = identity.u64s([0, 64 * segments as u64, file.size().into()]);
        let header = header.u32s([gfx.pick([0x2C, 0x33, 0x36, 0x41, 0x4E])]);
        let header = header.u16s([64, 56, segments as u16, 64, count as u16 + 1, 1]).raw(segment);
        file.0[..header.0.len()].copy_from_slice(&header.0);

        let entries = starts.iter().map(|start| address + start).collect();
        Self { hash: 0, name: String::new(), address, elf: file.raw(table).0, entries }
    }
}
