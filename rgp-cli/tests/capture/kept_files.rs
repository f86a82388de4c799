//! A capture that cannot be put in its run's folder stays where it is, and the command says where.

use std::fs;
use std::path::Path;

use crate::intel::DRIVER;
use crate::machine::Machine;
use crate::sandbox::{Done, Sandbox, wave};

/// The one file that the printed command would fetch. Its folder is removed.
fn take_left_file(done: &Done) -> Vec<u8> {
    let text = done.text();
    let command = text.split_once("fix: mv -i ").unwrap_or_else(|| panic!("no command in: {text}")).1;
    let folder = Path::new(command.split_once("/* .").unwrap().0);
    assert!(folder.file_name().unwrap().to_string_lossy().starts_with(".rgp-"), "{text}");
    let file = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let bytes = fs::read(&file).unwrap();
    fs::remove_file(file).unwrap();
    fs::remove_dir(folder).unwrap();
    bytes
}

#[test]
fn mesas_capture_survives_a_failed_move() {
    let sandbox = Sandbox::new();
    let done = sandbox.capture("", "mkdir out/run-1/capture-000002.rgp; apart 1; apart 2");
    done.exits(3).says("1 lost (no. 2)");
    assert!(take_left_file(&done) == wave(2).legacy());
    assert!(sandbox.read("out/run-1/INCOMPLETE.txt").contains("left in /tmp/.rgp-"));
    sandbox.assert_holds("out/run-1/capture-000001.rgp", 1);
}

#[test]
fn its_place_is_told_even_if_the_whole_output_folder_is_gone() {
    let done = Sandbox::new().capture("", "rm -r out; apart 1");
    assert!(take_left_file(done.exits(3)) == wave(1).legacy());
}

#[test]
fn intels_log_survives_a_failed_move() {
    let done = Sandbox::on(Machine::arc_b580("25.0.7")).capture("", &format!("{DRIVER} row; rm -r out"));
    assert!(take_left_file(done.exits(3)).ends_with(b",100.000\n"));
}

#[test]
fn intels_log_survives_a_run_that_has_amds_captures() {
    let sandbox = Sandbox::on(Machine::arc_b580("25.0.7").amd(1, "0000:03:00.0", "auto"));
    let done = sandbox.capture("", &format!("{DRIVER} row; armed; apart 1"));
    assert!(take_left_file(done.exits(0)).ends_with(b",100.000\n"));
}

#[test]
fn the_panels_capture_survives_a_failed_move() {
    let sandbox = Sandbox::new();
    sandbox.install("RadeonDeveloperPanelCLI", r#"for OUT; do :; done; cp w1.rgp "$OUT"; rm -r out/run-1"#);
    assert!(take_left_file(sandbox.capture("--driver amd", "true").exits(3)) == wave(1).legacy());
}
