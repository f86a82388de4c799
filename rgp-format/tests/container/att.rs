use std::fs;

use rgp_format::Gfx;
use rgp_format::container::{Container, Producer, Profile, Source};
use tempfile::TempDir;

use crate::build::{gzip, tokens, zeros, zip};
use crate::{problems, profile};

/// A gfx9 trace of CU 1, with `units` of 32 bytes.
fn trace(units: usize) -> Vec<u8> {
    zeros(8 + 32 * units).u64s(0, &[0x001F_8011]).0
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    root
}

fn open(root: &TempDir, name: &str) -> Profile {
    Source::open(root.path().join(name)).unwrap().profile().unwrap()
}

fn places(profile: &Profile) -> Vec<(u32, u32, Option<u64>)> {
    profile.streams.iter().map(|stream| (stream.part, stream.engine, stream.dispatch)).collect()
}

fn ids(profile: &Profile) -> Vec<u128> {
    profile.elves.iter().filter_map(|elf| elf.hash).collect()
}

#[test]
fn a_nested_folder_and_its_zip_archive_give_the_traces_in_order_of_dispatch() {
    let files: [(&str, &[u8]); 6] = [
        ("host/my_run_77_shader_engine_1_10.att", &trace(1)),
        ("host/my_run_77_shader_engine_0_10.att.gz", &gzip(&trace(1))),
        ("host/my_run_77_shader_engine_0_9.att", &trace(1)),
        ("host/my_run_gfx950_code_object_id_12.out", b"ELF"),
        ("host/my_run_gfx950_code_object_id_3.out", b"ELF"),
        ("host/other_gfx950_code_object_id_4.out", b"ELF"),
    ];
    let root = folder(&files);
    assert!(Source::profiler_captures(root.path()).is_some());
    assert_eq!(Source::open(root.path()).unwrap().bytes(), None);
    for profile in [open(&root, ""), profile(zip(&files))] {
        assert_eq!((profile.container, profile.gfx, problems(&profile)), (Container::Att, Some(Gfx::Gfx9), vec![]));
        assert_eq!(places(&profile), [(0, 0, Some(9)), (1, 0, Some(10)), (1, 1, Some(10))]);
        assert_eq!((ids(&profile), profile.streams[0].traced_unit), (vec![3, 12], Some(1)));
    }
    let single = open(&root, files[0].0);
    assert_eq!((places(&single), ids(&single)), (vec![(0, 1, Some(10))], vec![3, 12]));
}

#[test]
fn a_bad_file_does_not_lose_the_others() {
    let root = folder(&[
        ("1_7_shader_engine_0_1.att", b""),
        ("1_7_shader_engine_1_1.att", &trace(2)[..50]),
        ("1_7_shader_engine_2_1.att", &trace(1)),
        ("1_7_shader_engine_3_1.att", &tokens(32)),
    ]);
    let profile = open(&root, "");
    assert_eq!(profile.streams.iter().map(|s| (s.engine, s.cut)).collect::<Vec<_>>(), [(1, true), (2, false)]);
    assert_eq!(problems(&profile), [("unreadable_trace", true), ("cut_file", true), ("unreadable_trace", true)]);
}

#[test]
fn gpus_and_runs_are_not_mixed() {
    let root = folder(&[("1_7_shader_engine_0_1.att", &trace(1)), ("1_8_shader_engine_0_2.att", &trace(5))]);
    let profile = open(&root, "");
    assert_eq!((places(&profile), problems(&profile)), (vec![(0, 0, Some(2))], vec![("other_gpu", true)]));
    let runs = folder(&[("a/1_7_shader_engine_0_1.att", &trace(1)), ("b/2_7_shader_engine_0_1.att", &trace(1))]);
    assert!(Source::profiler_captures(runs.path()).is_none());
    assert!(Source::open(runs.path()).unwrap_err().message().contains("several runs"));
    assert!(Source::profiler_captures(folder(&[("a.rgp", b""), ("b.rgp", b"")]).path()).is_none());
}

#[test]
fn a_trace_is_recognised_without_its_name() {
    assert_eq!(profile(gzip(&trace(1))).gfx, Some(Gfx::Gfx9));
    assert_eq!(profile(zeros(64).u64s(0, &[0x0913_1008_6870_0211]).0).gfx, Some(Gfx::Gfx12));
    let renamed = open(&folder(&[("slow.bin", &tokens(64)), ("5_gfx1151_code_object_id_1.out", b"ELF")]), "slow.bin");
    assert_eq!((renamed.gfx, ids(&renamed)), (Some(Gfx::Gfx11_5), vec![1]));
    assert_eq!(problems(&renamed), [("assumed_code_objects", false)]);
}

const AGENTS: &str = "\
\"Agent_Type\",\"Max_Waves_Per_Simd\",\"Num_Shader_Banks\",\"Cu_Per_Simd_Array\",\"Simd_Per_Cu\",\"Cu_Per_Engine\",\"Name\",\"Product_Name\"
\"CPU\",0,0,0,0,0,\"AMD EPYC\",\"AMD EPYC\"
\"GPU\",16,1,2,2,2,\"gfx1036\",\"Integrated\"
\"GPU\",8,4,9,4,8,\"gfx950\",\"Board A\"
\"GPU\",8,4,9,4,8,\"gfx950\",\"Board A\"
";

const KERNELS: &str = "\
\"Dispatch_Id\",\"Kernel_Name\",\"Start_Timestamp\",\"End_Timestamp\",\"LDS_Block_Size\",\"Workgroup_Size_X\",\"Workgroup_Size_Y\",\"Workgroup_Size_Z\",\"Grid_Size_X\",\"Grid_Size_Y\",\"Grid_Size_Z\"
4,\"other\",1,2,0,1,1,1,1,1,1
3,\"void gemm<float, 4>(int, int)\",1248672525422060,1248672525425860,36864,256,2,1,1000,16,1
";

fn described(agents: &[u8], kernels: &[u8]) -> Profile {
    let files: [(&str, &[u8]); 3] =
        [("9_7_shader_engine_1_3.att", &trace(1)), ("9_agent_info.csv", agents), ("9_kernel_trace.csv", kernels)];
    open(&folder(&files), "")
}

#[test]
fn the_profilers_sheets_give_the_gpu_and_the_launch_however_they_were_saved() {
    let utf16 = |text: &str| [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let forms: [Save<'_>; 5] = [
        &|text| text.into(),
        &|text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into(),
        &|text| text.replace(',', ";").replace("; ", ", ").replace("36864", "36.864").into(),
        &|text| format!("My run\n\n{text}\n\n").into(),
        &utf16,
    ];
    for form in forms {
        let profile = described(&form(AGENTS), &form(KERNELS));
        assert_eq!(problems(&profile), []);
        let gpu = profile.gpu.unwrap();
        assert_eq!((gpu.name.as_deref(), gpu.target.as_deref()), (Some("Board A"), Some("gfx950")));
        assert_eq!((gpu.compute_units, gpu.simds_per_cu, gpu.slots_per_simd), (vec![8; 4], Some(4), Some(8)));
        let [dispatch] = &profile.dispatches[..] else { panic!("{:?}", profile.dispatches) };
        assert_eq!((dispatch.id, dispatch.name.as_deref()), (Some(3), Some("void gemm<float, 4>(int, int)")));
        assert_eq!((dispatch.groups, dispatch.workgroup_size), (Some([4, 8, 1]), Some(512)));
        assert_eq!((dispatch.lds_bytes, dispatch.duration_ns), (Some(36_864), Some(3800)));
    }
}

#[test]
fn what_the_sheets_leave_in_doubt_is_unknown() {
    let two_boards = AGENTS.replacen("4,8,\"gfx950\",\"Board A\"", "4,7,\"gfx950\",\"Board B\"", 1);
    let rounded = KERNELS.replace("1248672525422060,1248672525425860", "1.24867E+15,1.24867E+15");
    let profile = described(two_boards.as_bytes(), rounded.as_bytes());
    assert_eq!(problems(&profile), [("unreadable_description", false)]);
    assert!(profile.problems[0].message.contains("Start_Timestamp is \"1.24867E+15\""));
    assert_eq!((profile.dispatches[0].duration_ns, profile.dispatches[0].lds_bytes), (None, Some(36_864)));
    let gpu = profile.gpu.unwrap();
    assert_eq!((gpu.name, gpu.compute_units, gpu.target.as_deref()), (None, vec![], Some("gfx950")));

    let repeated = format!("{KERNELS}3,\"again\",1,2,0,1,1,1,1,1,1\n");
    for kernels in [&repeated, &KERNELS[..KERNELS.len() - 8], "nonsense"] {
        let profile = described(AGENTS.as_bytes(), kernels.as_bytes());
        assert_eq!(problems(&profile), [("unreadable_description", false)]);
        assert_eq!((profile.dispatches[0].id, &profile.dispatches[0].name), (Some(3), &None));
    }
}

#[test]
fn runs_of_rocprofv2_are_one_capture_in_order_of_dispatch() {
    let files: [(&str, &[u8]); 8] = [
        ("add_v0_se0.att", &trace(1)),
        ("add_v0_se1.att", &trace(1)),
        (
            "add_v0_kernel.txt",
            b"add dispatch[12] GPU[100]: _Z3addPf.kd\n0x1000 0x80 1 first.out\n0x2000 0x80 2 a.out\n",
        ),
        ("mul_v2_v0_se0.att", &trace(1)),
        ("mul_v2_v0_kernel.txt", b"mul_v2 dispatch[4] GPU[200]: mul_v2.kd\r\n0x1000 0x80 2 b.out\r\n"),
        ("bare_v1_se0.att", &trace(1)),
        ("first.out", b"ELF"),
        ("a.out", b"ELF"),
    ];
    for profile in [open(&folder(&files), ""), profile(zip(&files))] {
        assert_eq!((profile.producer, problems(&profile)), (Some(Producer::Rocprofv2), vec![]));
        assert_eq!(places(&profile), [(0, 0, Some(4)), (1, 0, Some(12)), (1, 1, Some(12)), (2, 0, None)]);
        let names: Vec<_> = profile.dispatches.iter().filter_map(|dispatch| dispatch.name.as_deref()).collect();
        assert_eq!((names, ids(&profile)), (vec!["mul_v2", "add(float*)", "bare"], vec![1]));
    }
}

#[test]
fn saved_sources_are_found_and_none_is_read_from_outside_the_folder() {
    let index = br#"{"/": {"app": {"a.py": "source_0_a.py", "up.py": "../secret", "root.py": "/etc/hostname", "link.py": "link"}}}"#;
    for ui in ["host/ui_output_agent_7_dispatch_3", "ui_output_agent_7_dispatch_3"] {
        let files: [(&str, &[u8]); 5] = [
            ("host/9_7_shader_engine_0_3.att", &trace(1)),
            (&format!("{ui}/snapshots.json"), index),
            (&format!("{ui}/source_0_a.py"), b"x = 1\n"),
            ("secret", b"key"),
            ("host/secret", b"key"),
        ];
        let root = folder(&files);
        #[cfg(unix)]
        std::os::unix::fs::symlink(root.path().join("secret"), root.path().join(ui).join("link")).unwrap();
        for profile in [open(&root, ""), open(&root, "host"), open(&root, files[0].0), profile(zip(&files))] {
            let sources: Vec<_> = profile.sources.iter().map(|(path, text)| (path.as_str(), &text[..])).collect();
            assert_eq!(sources, [("/app/a.py", &b"x = 1\n"[..])]);
        }
    }
}

#[test]
fn each_gpu_of_a_folder_or_archive_is_a_capture() {
    let files: [(&str, &[u8]); 3] = [
        ("host/1_7_shader_engine_0_1.att", &trace(1)),
        ("host/1_8_shader_engine_0_2.att", &trace(5)),
        ("host/1_gfx950_code_object_id_3.out", b"ELF"),
    ];
    let root = folder(&files);
    fs::write(root.path().join("both.zip"), zip(&files)).unwrap();
    for name in ["host/", "both.zip"] {
        let paths = Source::profiler_captures(root.path().join(name)).unwrap();
        assert_eq!(paths.len(), 2);
        for (path, dispatch) in paths.iter().zip([1, 2]) {
            assert_eq!(Source::path_on_disk(path), root.path().join(name));
            let profile = Source::open(path).unwrap().profile().unwrap();
            assert_eq!((places(&profile), ids(&profile)), (vec![(0, 0, Some(dispatch))], vec![3]));
            assert_eq!(problems(&profile), []);
        }
    }
    assert!(Source::open(root.path().join("host#gpu=9")).unwrap_err().message().contains("choose from 1_7, 1_8"));
}

#[test]
fn a_folder_without_traces_says_what_it_is() {
    let root = folder(&[
        ("untraced/host/1_gfx950_code_object_id_3.out", b"ELF"),
        ("traced/host/1_7_shader_engine_0_1.att", &trace(1)),
        ("traced/ui_output_agent_7_dispatch_1/code.json", b"{}"),
        ("sent/ui_output_agent_7_dispatch_1/code.json", b"{}"),
    ]);
    let message = |name: &str| Source::open(root.path().join(name)).unwrap_err().message().to_owned();
    assert!(message("untraced").contains("no .att") && message("untraced/host").contains("--kernel-include-regex"));
    let traces = root.path().join("traced").join("host");
    assert!(message("traced/ui_output_agent_7_dispatch_1").contains(&format!("give {}", traces.display())));
    assert!(message("sent").contains("own decoding") && message("sent/ui_output_agent_7_dispatch_1").contains(".att"));
}

#[test]
fn a_buffer_that_the_hardware_left_is_not_taken_for_a_bad_copy() {
    let header = 0x001F_8011;
    let blank = profile(zeros(4096).u64s(0, &[header]).0);
    assert_eq!((problems(&blank), blank.streams[0].bytes.len()), (vec![("blank_buffer", true)], 0));
    let stale = profile(zeros(4096).u64s(0, &[header, 0x1234_5678]).0);
    assert_eq!(problems(&stale), [("cut_file", true)]);
    let headless = Source::from_bytes("1_7_shader_engine_0_1.att", vec![0; 4096]).unwrap_err();
    for message in [&blank.problems[0].message, &stale.problems[0].message, headless.message()] {
        assert!(message.contains("hardware") && !message.contains("copy"), "{message}");
    }
}
