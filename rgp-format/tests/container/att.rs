use std::fs;

use rgp_format::Gfx;
use rgp_format::container::{Container, Profile, Source};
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
    assert!(Source::is_trace_folder(root.path()));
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
    assert!(!Source::is_trace_folder(runs.path()));
    assert!(Source::open(runs.path()).unwrap_err().message().contains("several runs"));
    assert!(!Source::is_trace_folder(folder(&[("a.rgp", b""), ("b.rgp", b"")]).path()));
}

#[test]
fn a_trace_is_recognised_without_its_name() {
    assert_eq!(profile(gzip(&trace(1))).gfx, Some(Gfx::Gfx9));
    assert_eq!(profile(zeros(64).u64s(0, &[0x0913_1008_6870_0211]).0).gfx, Some(Gfx::Gfx12));
    let renamed = open(&folder(&[("slow.bin", &tokens(64)), ("5_gfx1151_code_object_id_1.out", b"ELF")]), "slow.bin");
    assert_eq!((renamed.gfx, ids(&renamed)), (Some(Gfx::Gfx11_5), vec![1]));
    assert_eq!(problems(&renamed), [("assumed_code_objects", false)]);
}
