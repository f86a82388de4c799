//! The program's arguments, streams, signals and status pass through.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use crate::sandbox::{Done, Sandbox, run};

fn signal(name: &str, process: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

#[test]
fn arguments_and_streams_pass_through_unchanged() {
    let sandbox = Sandbox::new();
    // More than a pipe holds, of every byte.
    let noise: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();
    fs::write(sandbox.path("noise"), &noise).unwrap();
    let mut command = sandbox.capturing("", r#"printf '[%s]' "$@"; cat >&2; apart 1; exit 7"#);
    let done = run(command.args(["a b", "$(x);*", "--frame", ""]).stdin(File::open(sandbox.path("noise")).unwrap()));
    assert_eq!(done.0.status.code(), Some(7));
    assert_eq!(done.stdout(), "[a b][$(x);*][--frame][]");
    assert!(done.0.stderr.starts_with(&noise));
    sandbox.assert_holds("out/run-1/capture-000001.rgp", 1);
}

#[test]
fn signals_reach_the_program_and_what_it_captured_is_kept() {
    let sandbox = Sandbox::new();
    let script = "trap 'touch prodded' USR1; apart 1; touch started; await prodded; exec sleep 60";
    let child = sandbox.capturing("--repeat 2", script).stderr(Stdio::piped()).spawn().unwrap();
    sandbox.await_file("started");
    assert!(sandbox.read("out/run-1/INCOMPLETE.txt").contains("still going on"));
    signal("USR1", child.id());
    sandbox.await_file("prodded");
    signal("TERM", child.id());
    Done(child.wait_with_output().unwrap()).exits(128 + 15);
    assert_eq!(sandbox.list("out"), ["run-1"]);
    assert_eq!(sandbox.list("out/run-1"), ["INCOMPLETE.txt", "capture-000001.rgp"]);
}

#[test]
fn a_process_that_keeps_stderr_open_does_not_hold_the_command() {
    let sandbox = Sandbox::new();
    let done = sandbox.capture("", "(await finish; touch finished) > /dev/null & apart 1");
    assert!(!sandbox.path("finished").exists());
    fs::write(sandbox.path("finish"), "").unwrap();
    sandbox.await_file("finished");
    done.exits(0).says("still running");
}

#[test]
fn captures_are_collected_when_nobody_reads_stderr() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    run(sandbox.capturing("", "apart 1; apart 2").stderr(writer)).exits(0);
    assert_eq!(sandbox.list("out/run-1").len(), 2);
}

#[test]
fn a_program_that_cannot_start_is_named_and_leaves_no_run() {
    let sandbox = Sandbox::new();
    run(&mut sandbox.rgp("capture --output out -- ./absent")).exits(2).says("cannot start ./absent");
    assert!(sandbox.list("out").is_empty());
    run(&mut sandbox.rgp("capture --output w1.rgp -- true")).exits(2).says("w1.rgp");
}
