//! Folders and files as people really have them.

use std::fs;
use std::path::Path;

use rgp_synth::{Frame, Gfx, Op, Pipeline, Shader, testdata};
use tempfile::TempDir;

use crate::rgp;

fn path(root: &TempDir, name: &str) -> String {
    root.path().join(name).to_string_lossy().into_owned()
}

fn write(root: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> String {
    let file = path(root, name);
    fs::create_dir_all(Path::new(&file).parent().unwrap()).unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

fn capture() -> Vec<u8> {
    fs::read(testdata("runs/before/run-1.rgp")).unwrap()
}

#[test]
fn a_run_that_lost_captures_is_incomplete_however_it_is_reached() {
    let root = tempfile::tempdir().unwrap();
    let file = write(&root, "runs/run-1/capture-000001.rgp", capture());
    write(&root, "runs/run-1/INCOMPLETE.txt", "Capture 2 was lost.\n");
    let budget = write(&root, "budget.toml", "version = 1\n[frame]\nbusy_ns.max = \"1s\"\n");
    let mut inputs = vec![file.clone(), path(&root, "runs/run-1"), path(&root, "runs")];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&file, path(&root, "link.rgp")).unwrap();
        inputs.push(path(&root, "link.rgp"));
    }
    for (number, input) in inputs.iter().enumerate() {
        let store = path(&root, &format!("store-{number}"));
        for args in
            [&["events", "--strict", input][..], &["check", "--budget", &budget, input], &["compare", input, input]]
        {
            let (status, _, errors) = rgp(args);
            assert!(status == 3 && errors.contains("Capture 2 was lost"), "{args:?}: {status}, {errors}");
        }
        assert_eq!(rgp(&["ingest", input, "--output", &store]).0, 0);
        assert_eq!(rgp(&["check", "--budget", &budget, &store]).0, 3, "{input}");
    }
    assert_eq!(rgp(&["report", "--strict", &file]).0, 3);

    write(&root, "runs/run-2/INCOMPLETE.txt", "All were lost.\n");
    let (status, _, errors) = rgp(&["summary", &path(&root, "runs")]);
    assert!(status == 3 && errors.contains("run-2: the run has no captures. All were lost."), "{errors}");
}

#[test]
fn a_folder_may_hold_other_files_but_no_broken_capture() {
    let root = tempfile::tempdir().unwrap();
    write(&root, "in/frame.rgp", capture());
    write(&root, "in/named-otherwise", capture());
    let licence = write(&root, "in/LICENSE", "MIT License\n");
    write(&root, "in/results.csv", "a,b\n1,2\n");
    write(&root, "in/Thumbs.bin", [1, 2, 3, 0]);
    write(&root, "in/empty.log", "");
    let (status, rows, errors) = rgp(&["summary", "--format=csv", &path(&root, "in")]);
    assert_eq!((status, rows.lines().count(), &*errors), (0, 3, ""));
    assert_eq!(rgp(&["summary", &licence]).0, 2);

    for broken in ["in/other.rgp", "in/other.rgp.gz", "in/capture-000001.csv", "in/other.csv"] {
        let file = write(&root, broken, "");
        let (status, _, errors) = rgp(&["summary", &path(&root, "in")]);
        assert!(status == 2 && errors.contains(&file), "{broken}: {errors}");
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn a_profilers_folder_without_traces_is_reported_once_by_every_command() {
    let root = tempfile::tempdir().unwrap();
    write(&root, "in/host/1_gfx950_code_object_id_1.out", b"\x7fELF");
    write(&root, "in/host/1_gfx950_code_object_id_2.out", b"\x7fELF");
    for input in [path(&root, "in"), path(&root, "in/host")] {
        for args in [&["dispatches", &input][..], &["report", &input], &["compare", &input, &input]] {
            let (status, _, errors) = rgp(args);
            assert_eq!((status, errors.matches("no .att").count()), (2, 1), "{args:?}: {errors}");
        }
    }
}

#[test]
fn csv_has_no_formula_on_stdout_or_in_a_file() {
    let root = tempfile::tempdir().unwrap();
    let file = write(&root, "=cmd.rgp", capture());
    let in_folder = |args: &[&str]| crate::finished(crate::command(args).current_dir(root.path()).output().unwrap()).1;
    let args = ["summary", "=cmd.rgp", &file, "--columns=capture,draws"];
    assert!(in_folder(&[&args[..], &["--format=csv"]].concat()).contains("\n'=cmd.rgp,"));
    assert!(in_folder(&[&args[..], &["--format=json"]].concat()).contains("\"=cmd.rgp\""));
    in_folder(&[&args[..], &["--output=out.csv"]].concat());
    assert!(fs::read_to_string(path(&root, "out.csv")).unwrap().contains("\n'=cmd.rgp,"));
}

#[test]
fn no_message_asks_to_turn_on_what_is_on() {
    let root = tempfile::tempdir().unwrap();
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.instruction_engines = u32::MAX;
    let pipeline = frame.pipeline(Pipeline::compute("kernel", Shader::new([Op::Valu(400)])));
    frame.submit(rgp_synth::Queue::Graphics, |commands| {
        commands.dispatch(pipeline, [512, 1, 1]);
    });
    let (mut without_code, _) = frame.run();
    without_code.code.clear();
    let (_, findings, _) = rgp(&["explain", "--format=json", &write(&root, "a.rgp", without_code.legacy())]);
    assert!(findings.contains("the code is not in the file") && !findings.contains("Capture with"), "{findings}");

    let mut whole = fs::read(testdata("demo.rgp")).unwrap();
    whole.truncate(whole.len() - 100);
    let (_, _, errors) = rgp(&["counters", &write(&root, "cut.rgp", whole)]);
    assert!(errors.contains("cut short") && !errors.contains("switched on"), "{errors}");
}
