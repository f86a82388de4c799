//! `rgp watch`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use crate::sandbox::{Sandbox, run, wave};

#[test]
fn each_capture_is_summarised_when_its_writer_has_finished() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("in/run-1")).unwrap();
    let bytes = wave(7).legacy();
    let mut slow = File::create(sandbox.path("in/a-slow.rgp")).unwrap();
    slow.write_all(&bytes[..200]).unwrap();
    fs::write(sandbox.path("in/run-1/quick"), wave(3).rdf(true)).unwrap();
    fs::write(sandbox.path("in/notes.txt"), "notes").unwrap();

    let mut child = sandbox.rgp("watch in --count 2").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let mut first = String::new();
    let mut second = String::new();
    output.read_line(&mut first).unwrap();
    slow.write_all(&bytes[200..]).unwrap();
    drop(slow);
    output.read_to_string(&mut second).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(first.contains("run-1/quick") && first.contains("3.00 µs"), "{first}");
    assert!(second.contains("a-slow.rgp") && second.contains("7.00 µs"), "{second}");
}

#[test]
fn the_manuals_budget_passes_one_frame_and_breaks_on_another() {
    let sandbox = Sandbox::new();
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/capturing.md")).unwrap();
    let budget = manual.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    fs::write(sandbox.path("ml2.toml"), budget).unwrap();
    fs::create_dir(sandbox.path("in")).unwrap();
    fs::write(sandbox.path("in/a.rgp"), wave(11_000).legacy()).unwrap();
    fs::write(sandbox.path("in/b.rgp"), wave(13_000).legacy()).unwrap();
    run(&mut sandbox.rgp("watch in --budget ml2.toml --count 1")).exits(0).says("Within the budget");
    run(&mut sandbox.rgp("watch in --budget ml2.toml --count 2")).exits(1).says("13.0 ms max 12.0 ms");
}

#[test]
fn a_file_that_cannot_be_read_is_reported_and_does_not_end_the_watch() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("in")).unwrap();
    fs::write(sandbox.path("in/a.gz"), b"\x1f\x8b and no more").unwrap();
    fs::write(sandbox.path("in/b.rgp"), wave(3).legacy()).unwrap();
    run(&mut sandbox.rgp("watch in --count 2")).exits(2).says("error: in/a.gz").says("3.00 µs");
}

#[test]
fn a_missing_folder_or_budget_is_named_at_once() {
    run(&mut Sandbox::new().rgp("watch . --budget absent.toml")).exits(2).says("absent.toml");
    run(&mut Sandbox::new().rgp("watch absent")).exits(2).says("absent");
}
