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
    let (mut first, mut second) = (String::new(), String::new());
    output.read_line(&mut first).unwrap();
    slow.write_all(&bytes[200..]).unwrap();
    drop(slow);
    output.read_to_string(&mut second).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(first.contains("run-1/quick") && first.contains("3.00 µs"), "{first}");
    assert!(second.contains("a-slow.rgp") && second.contains("7.00 µs"), "{second}");
}

#[test]
fn a_missing_folder_is_named() {
    run(&mut Sandbox::new().rgp("watch absent")).exits(2).says("absent");
}
