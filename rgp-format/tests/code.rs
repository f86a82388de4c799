//! Code objects and their instructions in the public captures.

use std::fs;
use std::path::{Path, PathBuf};

use rgp_format::code::{Abi, Code, ShaderCode};
use rgp_format::container::{Profile, Source};
use rgp_format::isa::{Flow, Isa};
use rgp_format::occupancy::Hardware;
use serde_json::{Value, json};

fn read(path: &Path) -> (Profile, Code) {
    let profile = Source::open(path).and_then(|source| source.profile()).unwrap();
    let code = Code::read(&profile, &[]);
    (profile, code)
}

fn files(corpus: &Path, folders: &[&str], suffix: &str) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|folder| fs::read_dir(corpus.join(folder)).unwrap());
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.to_str().unwrap().ends_with(suffix)).collect()
}

fn row(index: usize, shader: &ShaderCode, hardware: Hardware) -> Value {
    let resources = shader.resources;
    let limit = hardware.limit(shader.stage, &resources);
    json!({
        "shader": index,
        "name": shader.name(),
        "stage": shader.stage.name(),
        "pipeline": shader.pipeline.map(|hash| format!("{hash:#018x}")),
        "address": shader.address,
        "code_bytes": shader.code.len(),
        "vgprs": resources.vgprs,
        "sgprs": resources.sgprs,
        "lds_bytes": resources.lds_bytes,
        "scratch_bytes": resources.scratch_bytes,
        "wave_size": resources.wave_size,
        "workgroup_size": resources.workgroup_size,
        "waves_per_simd": limit.map(|limit| limit.waves_per_simd),
        "occupancy_limit": limit.map(|limit| limit.share),
        "limiter": limit.map(|limit| limit.limiter.name()),
    })
}

fn matches(actual: &Value, expected: &Value) -> bool {
    match (&expected["any"], &expected["has"], expected) {
        (Value::Array(choices), ..) => choices.iter().any(|choice| matches(actual, choice)),
        (_, Value::String(part), _) => actual.as_str().is_some_and(|text| text.contains(part)),
        (.., Value::Object(columns)) => columns.iter().all(|(column, value)| matches(&actual[column], value)),
        _ => actual == expected,
    }
}

#[test]
fn shaders_have_their_known_values() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let mut checked = 0;
    for path in files(&corpus, &["radv", "radv-no-gpu", "tinygrad"], ".rgp") {
        let known: Value = serde_json::from_slice(&fs::read(path.with_extension("expected.json")).unwrap()).unwrap();
        let (profile, code) = read(&path);
        assert_eq!(code.problems, [], "{path:?}");
        let hardware = Hardware::of(profile.gfx.unwrap(), profile.gpu.as_ref(), &code).unwrap();
        let rows: Vec<_> =
            code.shaders.iter().enumerate().map(|(index, shader)| row(index, shader, hardware)).collect();
        for check in known["checks"].as_array().unwrap().iter().filter(|check| check["args"] == json!(["shaders"])) {
            let expected = check["rows"].as_array().or(check["some"].as_array()).unwrap();
            assert_eq!(rows.len() as u64, check["sum"]["rows"].as_u64().unwrap_or(expected.len() as u64), "{path:?}");
            for wanted in expected {
                assert!(rows.iter().any(|row| matches(row, wanted)), "{path:?} lacks {wanted} in {rows:#?}");
                checked += 1;
            }
        }
    }
    assert!(checked > 80, "only {checked} shaders have known values");
}

#[test]
fn real_code_decodes_to_named_instructions_and_branches_land_on_them() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let mut paths = files(&corpus, &["radv", "radv-no-gpu", "tinygrad"], ".rgp");
    paths.push(corpus.join("rocprofv3/mi355-gpu-5"));
    for path in paths {
        let (profile, code) = read(&path);
        assert!(!code.shaders.is_empty(), "{path:?}");
        for shader in code.shaders.iter().chain(&code.functions) {
            let isa = Isa::new(profile.gfx.unwrap(), code.objects[shader.object].target);
            let mut instructions: Vec<_> = isa.instructions(&shader.code).collect();
            let starts: Vec<_> = instructions.iter().map(|&(offset, _)| i64::from(offset)).collect();
            // Older Mesa counts constant data after the code as part of the symbol.
            let last = instructions.iter().rposition(|(_, last)| matches!(last.flow, Flow::End | Flow::Indirect));
            instructions.truncate(last.unwrap_or_else(|| panic!("{path:?}: {} has no end", shader.name())) + 1);
            for (offset, instruction) in &instructions {
                // This handwritten kernel tries opcodes that its chip lacks.
                let named = instruction.mnemonic.is_some() || shader.name() == "discover_ops";
                assert!(named, "{path:?}: {instruction} at {offset} of {}", shader.name());
                if let Flow::Branch { target } | Flow::Conditional { target } = instruction.flow {
                    let lands = starts.binary_search(&target).is_ok();
                    assert!(lands, "{path:?}: the branch at {offset} of {}", shader.name());
                }
            }
        }
    }
}

/// No public profile holds PAL's own files, but AMD's sample crash dump does.
#[test]
fn directx_pipelines_have_hashes_resources_and_code() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let dump = Source::open(corpus.join("rdf/sample_crash_dump.rgd")).unwrap();
    let (mut profile, _) = read(&corpus.join("radv/cmp_chain.rgp"));
    let template = profile.elves.remove(0);
    for chunk in dump.chunks().unwrap().iter().filter(|chunk| chunk.kind == "CodeObject") {
        let mut stored = template.clone();
        let after_chunk_header = 24..;
        stored.bytes = dump.chunk_bytes(chunk).unwrap().slice(after_chunk_header);
        profile.elves.push(stored);
    }
    profile.loads.clear();

    let code = Code::read(&profile, &[]);
    assert_eq!((code.objects.len(), &code.problems[..]), (47, &[][..]));
    assert!(code.objects.iter().all(|object| object.abi == Some(Abi::Pal) && object.hash.is_some()));
    assert!(code.shaders.len() >= 47 && code.functions.is_empty());
    let target = code.target().unwrap();
    let hardware = Hardware::of_target(target).unwrap();
    let isa = Isa::new(target.gfx(), Some(target));
    for shader in &code.shaders {
        assert!(hardware.limit(shader.stage, &shader.resources).is_some(), "{shader:?}");
        let mut named = isa.instructions(&shader.code).take_while(|(_, instruction)| instruction.mnemonic.is_some());
        assert!(named.any(|(_, instruction)| instruction.flow == Flow::End), "{shader:?}");
    }
}
