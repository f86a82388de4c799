//! A profiler's folder, built file by file.

use std::fs;

use rgp_analyze::Capture;
use rgp_analyze::tables::{Limiter, Severity};
use rgp_synth::{Abi, CodeObject, Count, Function, Gfx, Lane, Pipe, Place, Stage, StreamBuilder};
use tempfile::TempDir;

const WAVE: Place = Place::slot(3);
const ADDRESS: u64 = 0x10_0000;

// Instructions and token types of gfx950.
const MOVE: u32 = 0x7E00_0280;
const SCALED_MFMA: [u32; 4] = [0xD3AC_0000, 0x0002_0501, 0xD3AD_0C00, 0x8402_1104];
const END: u32 = 0xBF81_0000;
const MATRIX: u8 = 28;
const MESSAGE: u8 = 15;
const ELF_MACHINE_GFX950: u8 = 0x4F;
const ELF_FLAGS_AT: usize = 48;

const COMPUTE_PGM_LO: u8 = 0xC;
const COMPUTE_PGM_HI: u8 = 0xD;
const COMPUTE_PGM_RSRC1: u8 = 0x12;
const COMPUTE_PGM_RSRC2: u8 = 0x13;
const COMPUTE_NUM_THREAD_X: u8 = 7;
const USERDATA_2: u16 = 0xC342;
const USERDATA_3: u16 = 0xC343;

const AGENTS: &str =
    "Agent_Type,Max_Waves_Per_Simd,Simd_Per_Cu,Cu_Per_Engine,Name,Product_Name\nGPU,8,4,8,gfx950,Board\n";
const KERNELS: &str = "Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Workgroup_Size_X,Workgroup_Size_Y,\
                       Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n5,listed,1000,4800,64,1,1,640,2,1\n";

/// One wave of a kernel that states no LDS and is launched with all 160 KiB. The engine's clock reads `start` when the
/// wave starts, 1000 clocks before it ends. The stream lacks the word that announces the profiler's packets.
fn trace(entry: u64, start: u64) -> Vec<u8> {
    let mut stream = StreamBuilder::gfx9();
    stream.on(Pipe::COMPUTE);
    for word in [5, 100, 0, 100] {
        stream.reg(USERDATA_3, word);
    }
    for word in [0x204, ADDRESS as u32, 0x304, 0, 0x004, 1 << 2 | 2] {
        stream.reg(USERDATA_2, word);
    }
    stream.compute_reg(COMPUTE_PGM_LO, (entry >> 8) as u32).compute_reg(COMPUTE_PGM_HI, 0);
    stream.compute_reg(COMPUTE_PGM_RSRC1, 2).compute_reg(COMPUTE_PGM_RSRC2, 128 << 15);
    for (axis, threads) in (0..).zip([64, 1, 1]) {
        stream.compute_reg(COMPUTE_NUM_THREAD_X + axis, threads);
    }
    stream.launch(1).at(start).wave_start_on(WAVE, Lane::Compute(Pipe::COMPUTE), Count::wave64(64));
    stream.wait(40).valu(WAVE).wait(40).inst(WAVE, MATRIX).wait(40).inst(WAVE, MESSAGE);
    stream.at(start + 1000).wave_end(WAVE).finish_att()
}

/// Two engines, the code object unless `left_out` names it, and so on for the two sheets.
fn folder(left_out: &[&str]) -> TempDir {
    let code = [&[MOVE][..], &SCALED_MFMA, &[END]].concat();
    let kernel = Function { name: "gemm".into(), stage: Stage::Cs, code, resources: Default::default() };
    let mut object = CodeObject::new(Abi::Hsa, Gfx::Gfx9, 1, ADDRESS, &[kernel]);
    object.elf[ELF_FLAGS_AT] = ELF_MACHINE_GFX950;
    let files = [
        ("9_7_shader_engine_0_5.att", trace(object.entries[0], 1000)),
        ("9_7_shader_engine_2_5.att", trace(object.entries[0], 9000)),
        ("9_gfx950_code_object_id_1.out", object.elf),
        ("9_agent_info.csv", AGENTS.into()),
        ("9_kernel_trace.csv", KERNELS.into()),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files.iter().filter(|(name, _)| !left_out.iter().any(|part| name.contains(part))) {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

#[test]
fn the_files_beside_the_traces_name_the_gpu_and_the_launch() {
    let folder = folder(&[]);
    let capture = Capture::open(folder.path()).unwrap();
    let summary = capture.summary().unwrap().first().unwrap();
    assert_eq!((summary.gpu.as_deref(), summary.target.as_deref()), (Some("Board"), Some("gfx950")));
    assert_eq!((summary.wave_slots, summary.complete), (Some(2 * 8 * 4 * 8), true));
    let dispatch = capture.dispatches().unwrap().first().unwrap();
    assert_eq!((dispatch.name.as_deref(), dispatch.dispatch_id), (Some("gemm"), Some(5)));
    assert_eq!((dispatch.groups_x, dispatch.groups_y, dispatch.profiler_ns), (Some(10), Some(2), Some(3800)));
    assert_eq!((dispatch.duration_cycles, dispatch.occupancy), (Some(1000), Some(2.0 / 512.0)));
}

#[test]
fn every_table_gives_the_lds_that_the_launch_took() {
    let folder = folder(&[]);
    let capture = Capture::open(folder.path()).unwrap();
    let expected = (Some(160 << 10), Some(Limiter::Lds));
    assert_eq!(capture.dispatches().unwrap().first().map(|row| (row.lds_bytes, row.limiter)), Some(expected));
    assert_eq!(capture.stages().unwrap().first().map(|row| (row.lds_bytes, row.limiter)), Some(expected));
    assert_eq!(capture.pipelines().unwrap().first().map(|row| (row.lds_bytes, row.limiter)), Some(expected));
}

#[test]
fn without_code_the_profiler_names_the_kernel() {
    let folder = folder(&[".out"]);
    let capture = Capture::open(folder.path()).unwrap();
    let dispatch = capture.dispatches().unwrap().first().unwrap();
    assert_eq!((dispatch.name.as_deref(), dispatch.lds_bytes), (Some("listed"), Some(160 << 10)));
    assert_eq!(capture.pipelines().unwrap().first().unwrap().name.as_deref(), Some("listed"));
}

#[test]
fn without_the_gpus_size_occupancy_is_an_estimate_that_says_so() {
    let folder = folder(&["agent_info"]);
    let capture = Capture::open(folder.path()).unwrap();
    assert_eq!(capture.summary().unwrap().first().unwrap().wave_slots, None);
    assert_eq!(capture.dispatches().unwrap().first().unwrap().occupancy, Some(2.0 / 64.0));
    assert!(capture.diagnostics().unwrap().iter().any(|row| row.code.to_string() == "estimated_wave_slots"));
}

#[test]
fn one_engine_alone_has_its_code_and_no_marker_warning() {
    let folder = folder(&[]);
    let capture = Capture::open(folder.path().join("9_7_shader_engine_0_5.att")).unwrap();
    assert_eq!(capture.dispatches().unwrap().first().unwrap().shader, Some(0));
    let warnings = capture.diagnostics().unwrap().iter().filter(|row| row.severity > Severity::Info);
    assert_eq!(warnings.filter(|row| row.code.to_string().contains("marker")).count(), 0);
}

#[test]
fn a_scaled_matrix_instruction_takes_a_turn_more_on_each_side() {
    let folder = folder(&["engine_2"]);
    let rows = Capture::open(folder.path()).unwrap().instructions().unwrap().to_vec();
    let times: Vec<_> = rows.iter().map(|row| (row.latency_cycles, row.stall_cycles, row.idle_cycles)).collect();
    assert_eq!(times, [(4, 0, 40), (12, 0, 32), (4, 0, 32)]);
}
