//! The `rgp` command, run as its users run it.

mod code;
mod corpus;
mod docs;
mod inputs;
mod kernels;
mod listing;
mod runs;
mod snapshots;
mod surface;
mod tables;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().into()
}

fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rgp"));
    command.args(args).current_dir(root()).env("COLUMNS", "100").env_remove("CLICOLOR_FORCE");
    command
}

/// The exit status, stdout and stderr.
fn finished(output: Output) -> (i32, String, String) {
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn rgp(args: &[&str]) -> (i32, String, String) {
    finished(command(args).output().unwrap())
}

/// Compares `text` with a committed file, or rewrites the file if `RGP_UPDATE` is set.
fn assert_is_committed(path: &str, text: &str) {
    if std::env::var_os("RGP_UPDATE").is_some() {
        std::fs::write(root().join(path), text).unwrap();
    }
    let committed = std::fs::read_to_string(root().join(path)).unwrap();
    let differs = committed.lines().zip(text.lines()).find(|(old, new)| old != new);
    assert!(
        committed == text,
        "{path} is out of date ({differs:?}); if the change is meant, run the tests with RGP_UPDATE=1"
    );
}
