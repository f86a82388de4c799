//! Built ELF files, for the cases that real captures lack.

use rmpv::Value;

use super::*;

const FUNCTION: u8 = 2;
const OBJECT: u8 = 1;
const GFX1030: u32 = 0x36;

/// Name, type, offset in a `.text` of 1024 bytes, size.
type Symbol<'a> = (&'a str, u8, u64, u64);

fn elf(abi: Abi, symbols: &[Symbol<'_>], metadata: &[u8]) -> StoredElf {
    let mut strings = b"\0.strtab\0.text\0.symtab\0.note\0".to_vec();
    let mut table = vec![0; 24];
    for &(name, kind, value, size) in symbols {
        table.extend((strings.len() as u32).to_le_bytes());
        table.extend([kind, 0, 2, 0]);
        table.extend([value, size].map(u64::to_le_bytes).as_flattened());
        strings.extend(name.bytes().chain([0]));
    }
    let text: Vec<u8> = (0..1024).map(|byte| (byte / 4) as u8).collect();
    let note = [[7, metadata.len() as u32, 32].map(u32::to_le_bytes).as_flattened(), b"AMDGPU\0?", metadata].concat();
    let mut sections = vec![(1, 3, strings), (9, 1, text), (15, 2, table), (23, 7, note)];
    if abi != Abi::Mesa {
        sections.push((0, 1, Vec::new()));
    }

    let mut file = vec![0; 64];
    let mut headers = vec![0; 64];
    for (name, kind, data) in &sections {
        let flags = if *kind == 1 { 6 } else { 0 };
        let words = [name | kind << 32, flags, 0, file.len() as u64, data.len() as u64, 1, 1, 24];
        headers.extend(words.map(u64::to_le_bytes).as_flattened());
        file.extend(data);
    }
    let header_offset = file.len() as u64;
    file[..8].copy_from_slice(&[0x7F, b'E', b'L', b'F', 2, 1, 1, if abi == Abi::Hsa { 64 } else { 65 }]);
    file[16..20].copy_from_slice(&[if abi == Abi::Hsa { 3 } else { 1 }, 0, 224, 0]);
    file[40..48].copy_from_slice(&header_offset.to_le_bytes());
    file[48..52].copy_from_slice(&(0x900 | GFX1030).to_le_bytes());
    file[58..64].copy_from_slice(&[64, 0, sections.len() as u8 + 1, 0, 1, 0]);
    StoredElf { bytes: [file, headers].concat().into(), hash: None }
}

fn map<const N: usize>(pairs: [(&str, Value); N]) -> Value {
    Value::Map(pairs.map(|(key, value)| (key.into(), value)).into())
}

fn note(root: &str, item: Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &map([(root, vec![item].into())])).unwrap();
    bytes
}

fn pair(low: u64, high: u64) -> Value {
    Value::Array(vec![low.into(), high.into()])
}

fn load(hash: u128, address: u64, cpu_time: u64) -> LoaderEvent {
    LoaderEvent { unload: false, address, hash, cpu_time }
}

fn kernel(name: &str) -> StoredElf {
    elf(Abi::Hsa, &[(name, FUNCTION, 256, 64), (&format!("{name}.kd"), OBJECT, 0, 64)], &[0x80])
}

fn ray_tracing(abi: Abi) -> StoredElf {
    let stage = map([(".wavefront_size", 32.into()), (".scratch_memory_size", 2048.into())]);
    let pipeline = map([
        (".internal_pipeline_hash", pair(5, 6)),
        (".hardware_stages", map([(".cs", stage)])),
        (".shader_functions", map([("miss_1", map([(".vgpr_count", 40.into())]))])),
        (".registers", Value::Map(vec![(0x2E12.into(), (1 << 29).into())])),
    ]);
    let symbols = [("miss_1", FUNCTION, 512, 8), ("_amdgpu_cs_main", FUNCTION, 0, 16), ("helper", FUNCTION, 600, 8)];
    elf(abi, &symbols, &note("amdpal.pipelines", pipeline))
}

fn problems(code: &Code) -> Vec<&str> {
    code.problems.iter().map(|problem| problem.code.name()).collect()
}

#[test]
fn a_pipeline_gets_its_functions_hash_and_name() {
    let correlation = Correlation { api_hash: 9, internal_hash: 6 << 64 | 5, name: Some("shadows".into()) };
    let code = Code::of(&[ray_tracing(Abi::Pal)], &[load(6 << 64 | 5, 0xFFFF_8000_0000_1000, 0)], &[correlation]);
    let rows: Vec<_> = code.shaders.iter().map(|s| (s.name(), s.pipeline, s.address, s.resources.vgprs)).collect();
    assert_eq!(
        rows,
        [("shadows", Some(9), Some(0x8000_0000_1000), None), ("miss_1", Some(9), Some(0x8000_0000_1200), Some(40))]
    );
    assert_eq!(code.shaders[0].resources.wgp_mode, Some(true));
    assert_eq!(code.shaders[1].resources.wave_size, Some(32));
    assert_eq!(code.target(), Target::named("gfx1030"));
    assert!(code.problems.is_empty());

    assert_eq!(code.find(0x8000_0000_1204, None), Some(Location { shader: 1, offset: 4 }));
    assert_eq!(code.find(0x8000_0000_1208, None), None);
    assert_eq!(code.find_low(0x1000, None), Some(Location { shader: 0, offset: 0 }));
    assert_eq!(code.find_function(0x8000_0000_1000 + 604, None), Some(Location { shader: 0, offset: 4 }));
}

#[test]
fn a_kernel_states_its_accumulation_registers_and_spills() {
    let counts = [(".agpr_count", 64), (".vgpr_spill_count", 3), (".sgpr_spill_count", 0)];
    let [agprs, vgpr_spills, sgpr_spills] = counts.map(|(key, count)| (key, count.into()));
    let metadata = note("amdhsa.kernels", map([(".symbol", "a.kd".into()), agprs, vgpr_spills, sgpr_spills]));
    let stated = elf(Abi::Hsa, &[("a", FUNCTION, 256, 64), ("a.kd", OBJECT, 0, 64)], &metadata);
    let read = |elf| {
        let resources = Code::of(&[elf], &[], &[]).shaders[0].resources;
        [resources.agprs, resources.vgpr_spills, resources.sgpr_spills]
    };
    assert_eq!(read(stated), [Some(64), Some(3), Some(0)]);
    assert_eq!(read(ray_tracing(Abi::Mesa)), [None; 3]);
}

#[test]
fn mesa_states_scratch_per_wave_and_not_the_chip() {
    let [pal, mesa] = [Abi::Pal, Abi::Mesa].map(|abi| Code::of(&[ray_tracing(abi)], &[], &[]));
    assert_eq!((pal.shaders[0].resources.scratch_bytes, pal.chip()), (Some(2048), Target::named("gfx1030")));
    assert_eq!((mesa.shaders[0].resources.scratch_bytes, mesa.chip()), (Some(64), None));
}

#[test]
fn a_chip_that_we_do_not_know_gets_no_other_chips_registers() {
    use crate::container::GpuInfo;
    use crate::occupancy::Hardware;

    let gpu = GpuInfo { vgprs_per_simd: Some(1536), slots_per_simd: Some(16), ..GpuInfo::default() };
    let read = |machine: u8| {
        let mut file = kernel("a").bytes.to_vec();
        file[48] = machine;
        let code = Code::read(
            &Profile { elves: vec![StoredElf { bytes: file.into(), hash: None }], ..Profile::default() },
            &[],
        );
        (Hardware::of(crate::Gfx::Gfx11_5, Some(&gpu), &code), code)
    };
    for (machine, name) in [(0x57, "gfx1154"), (0x5D, "gfx1170"), (0x5E, "gfx1171"), (0x5C, "gfx1172"), (0xF3, "0xf3")]
    {
        let (hardware, code) = read(machine);
        assert_eq!((hardware, problems(&code)), (None, vec!["unknown_target"]));
        assert!(code.problems[0].message.contains(name), "{:?}", code.problems);
    }
    let (hardware, code) = read(0x4A);
    assert_eq!((hardware, problems(&code)), (Target::named("gfx1151").and_then(Hardware::of_target), vec![]));
}

#[test]
fn a_reused_address_goes_by_time() {
    let events = [load(1, 0x1000, 10), LoaderEvent { unload: true, ..load(1, 0x1000, 20) }, load(2, 0x1000, 30)];
    let code = Code::of(&[kernel("a"), kernel("b")], &events, &[]);
    let at = |time| code.find(0x1100, time).map(|found| code.shaders[found.shader].name());
    assert_eq!([Some(15), Some(25), Some(30), None].map(at), [Some("a"), None, Some("b"), Some("b")]);
    assert_eq!(code.shaders[0].code_hash(), code.shaders[1].code_hash());
}

#[test]
fn low_bits_that_fit_two_shaders_find_none() {
    let code = Code::of(&[kernel("a"), kernel("b")], &[load(1, 1 << 40, 0), load(2, 2 << 40, 0)], &[]);
    assert_eq!(code.find_low(0x100, None), None);
}

#[test]
fn modules_pair_by_order_only_if_the_counts_agree() {
    let addresses = |hashes: &[u128]| {
        let events: Vec<_> = (1..).zip(hashes).map(|(page, &hash)| load(hash, page << 12, 0)).collect();
        let code = Code::of(&[kernel("a"), kernel("b")], &events, &[]);
        (code.shaders.iter().map(|shader| shader.address).collect::<Vec<_>>(), code.problems.len())
    };
    assert_eq!(addresses(&[8, 7, 8]), (vec![Some(0x3100), Some(0x2100)], 0));
    assert_eq!(addresses(&[5 << 64 | 1, 5 << 64 | 2, 6 << 64 | 3]), (vec![Some(0x2100), Some(0x3100)], 0));
    assert_eq!(addresses(&[1, 2, 3]), (vec![None, None], 1));
    assert_eq!(addresses(&[1]), (vec![None, None], 1));
}

#[test]
fn a_symbol_without_a_size_ends_at_the_next() {
    let code = Code::of(&[elf(Abi::Hsa, &[("b", FUNCTION, 768, 0), ("a", FUNCTION, 256, 0)], &[0x80])], &[], &[]);
    assert_eq!(code.functions.iter().map(|f| (f.name(), f.code.len())).collect::<Vec<_>>(), [("a", 512), ("b", 256)]);
}

#[test]
fn hostile_files_are_reported() {
    let deep = [&[0x81, 0xA1, b'x'][..], &[0x91; 100_000]].concat();
    let code = Code::of(&[elf(Abi::Pal, &[("_amdgpu_ps_main", FUNCTION, 0, 8)], &deep)], &[], &[]);
    assert_eq!((problems(&code), code.shaders[0].stage), (vec!["bad_code_metadata"], Stage::Ps));

    for symbols in [&[("f", FUNCTION, 0, 1024); 100][..], &[("f", FUNCTION, 8, u64::MAX)]] {
        assert_eq!(problems(&Code::of(&[elf(Abi::Hsa, symbols, &[0x80])], &[], &[])), ["bad_code_object"]);
    }
}

#[test]
fn no_damaged_byte_causes_a_panic_or_a_shader_outside_the_file() {
    let whole = ray_tracing(Abi::Pal).bytes;
    for (index, byte) in (0..whole.len()).flat_map(|index| [(index, 0), (index, 0xFF)]) {
        let mut bytes = whole.to_vec();
        bytes[index] = byte;
        let code = Code::of(&[StoredElf { bytes: bytes.into(), hash: Some(1) }], &[load(1, u64::MAX, 0)], &[]);
        assert!(code.shaders.iter().all(|shader| shader.code.len() <= whole.len()));
    }
}

const WITH_LINES: &str = r#"
.file 1 "/src" "blur.hlsl"
.file 2 "/include/math.h"
.type _amdgpu_vs_main,@function
_amdgpu_vs_main:
  s_endpgm
.p2align 8
.type _amdgpu_ps_main,@function
_amdgpu_ps_main:
.loc 1 10
  v_mov_b32 v0, 1234.5
.loc 2 77
  s_nop 0
.loc 1 0
  s_nop 0
.loc 1 11
  s_endpgm
"#;

#[test]
fn line_tables_from_llvms_assembler_give_file_and_line() {
    let Some(llvm) = crate::isa::tests::llvm::LlvmMc::find() else { return };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.s"), WITH_LINES).unwrap();
    for (triple, version) in [
        ("-triple=amdgcn--amdpal", "-dwarf-version=4"),
        ("-triple=amdgcn--amdpal", "-dwarf-version=5"),
        ("-triple=amdgcn--amdhsa", "-dwarf-version=5"),
    ] {
        let arguments = [triple, "-mcpu=gfx1030", "-filetype=obj", version, "in.s", "-o", "out"];
        let mut assembler = llvm.command();
        assert!(assembler.current_dir(&folder).args(arguments).status().unwrap().success());
        let file = std::fs::read(folder.path().join("out")).unwrap();
        let read = |file: Vec<u8>| Code::of(&[StoredElf { bytes: file.into(), hash: None }], &[], &[]);

        let code = read(file.clone());
        let lines = code.objects[0].source_lines();
        let shaders = [code.shaders, code.functions].concat();
        let at = |offset| lines.at(&shaders[1], offset).map(|place| (place.file, place.line));
        let [first, inlined, last] =
            [("/src/blur.hlsl", 10), ("/include/math.h", 77), ("/src/blur.hlsl", 11)].map(Some);
        assert_eq!([0, 4, 8, 12, 16, 20].map(at), [first, first, inlined, None, last, None]);
        assert_eq!(lines.at(&shaders[0], 0), None);

        for (index, byte) in (0..file.len()).flat_map(|index| [(index, 0), (index, 0xFF)]) {
            let mut damaged = file.clone();
            damaged[index] = byte;
            let lines = read(damaged).objects[0].source_lines();
            assert!(lines.at(&shaders[1], 0).is_none_or(|place| place.line > 0));
        }
    }
}
