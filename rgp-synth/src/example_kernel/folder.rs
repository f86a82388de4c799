//! The files of the two runs.

use super::code::{FAST_SOURCE, ROWS, SLOW_SOURCE, assemble};
use super::trace::{GROUP_THREADS, UNITS, trace};
use crate::{CodeObject, Function, Resources, Stage};

const ADDRESS: u32 = 0x10_0000;
const SOURCE_PATH: &str = "/src/column_norms.hip";
const SNAPSHOTS: &str = r#"{"/": {"src": {"column_norms.hip": "source_0_column_norms.hip"}}}"#;

/// The name of each file within `testdata`, with its bytes.
pub(crate) fn files() -> Vec<(String, Vec<u8>)> {
    [run("kernel/slow", SLOW_SOURCE, 1), run("kernel/fast", FAST_SOURCE, 8)].concat()
}

fn run(folder: &str, source: &str, batch: u32) -> Vec<(String, Vec<u8>)> {
    let code = assemble(batch);
    let function = Function {
        name: "_Z12column_normsPKfPfii".into(),
        stage: Stage::Cs,
        code: code.iter().flat_map(|instruction| instruction.words.clone()).collect(),
        resources: Resources { vgprs: 3 + batch, sgprs: 16, workgroup: [GROUP_THREADS, 1, 1], ..Resources::default() },
    };
    let lines: Vec<_> = code.iter().flat_map(|instruction| vec![instruction.line; instruction.words.len()]).collect();
    let object = CodeObject::gfx942_kernel(ADDRESS.into(), function, SOURCE_PATH, &lines);
    let agents = format!(
        "Agent_Type,Max_Waves_Per_Simd,Simd_Per_Cu,Cu_Per_Engine,Name,Product_Name\nGPU,8,4,{UNITS},gfx942,CDNA 3 (synthetic)\n"
    );
    let files = [
        ("1_1_shader_engine_0_1.att", trace(&code, ROWS / batch, ADDRESS, object.entries[0])),
        ("1_gfx942_code_object_id_1.out", object.elf),
        ("1_agent_info.csv", agents.into()),
        ("ui_output_agent_1_dispatch_1/snapshots.json", SNAPSHOTS.into()),
        ("ui_output_agent_1_dispatch_1/source_0_column_norms.hip", source.into()),
    ];
    files.into_iter().map(|(name, bytes)| (format!("{folder}/{name}"), bytes)).collect()
}
