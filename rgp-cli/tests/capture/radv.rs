//! The real RADV driver, on a shim that stands for the GPU.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::sandbox::{Done, Sandbox, run};

/// A launcher beside the corpus that takes a GPU, a shader variant and a number of submissions.
fn launcher() -> Option<PathBuf> {
    let path = rgp_synth::corpus()?.join("../radv-without-gpu/run");
    if Command::new(&path).arg("navi31").output().is_ok_and(|output| output.status.success()) {
        return Some(path);
    }
    let problem = format!("{} is absent or does not run; try it with --install", path.display());
    assert!(env::var_os("CI").is_none(), "{problem}");
    // The test harness hides what `eprintln!` writes in a passing test.
    writeln!(io::stderr(), "skipped the real RADV driver: {problem}").ok();
    None
}

fn capture(sandbox: &Sandbox, options: &str, submissions: usize) -> Option<Done> {
    let mut command = sandbox.rgp(&format!("capture --output out {options} --"));
    command.arg(launcher()?).args(["navi31", "8", &submissions.to_string()]);
    command.envs(["HOME", "XDG_CACHE_HOME"].into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
    // The driver names its files after the process, and other tests run the same one.
    Some(run(command.env("MESA_PROCESS_NAME", &sandbox.name)))
}

#[test]
fn every_submission_is_collected_or_reported_lost() {
    for submissions in [1, 6, 200] {
        let sandbox = Sandbox::new();
        let Some(done) = capture(&sandbox, "--repeat 2", submissions) else { return };
        let mut all_lost = 0;
        for folder in ["out/run-1", "out/run-2"] {
            let mut files = sandbox.list(folder);
            files.retain(|name| name != "INCOMPLETE.txt");
            assert_eq!(files.len() + sandbox.lost(folder), submissions, "{}", done.text());
            assert_eq!(files.last(), Some(&format!("capture-{submissions:06}.rgp")));
            assert_eq!(sandbox.path(folder).join("INCOMPLETE.txt").exists(), files.len() < submissions);
            // The submissions are all alike, so a file that is cut or written over has another length.
            let length = |name| fs::metadata(sandbox.path(folder).join(name)).unwrap().len();
            assert!(files.iter().all(|name| length(name) == length(&files[0]) && !name.contains("suspect")));
            all_lost += sandbox.lost(folder);
        }
        done.exits(if all_lost > 0 { 3 } else { 0 }).says("RGP capture saved to");
        assert!(sandbox.left_in_tmp().is_empty());
    }
}

#[test]
fn a_buffer_that_the_driver_cannot_allocate_is_named() {
    let sandbox = Sandbox::new();
    let Some(done) = capture(&sandbox, "--buffer 3G", 1) else { return };
    done.exits(1).says("Lower --buffer").never_says("program-failed");
}

#[test]
fn the_driver_takes_the_settings_and_a_frame_that_never_comes_is_explained() {
    let sandbox = Sandbox::new();
    let options = "--frame 100 --buffer 48M --instruction-timing off --counters off";
    let Some(done) = capture(&sandbox, options, 1) else { return };
    done.exits(3).says("initial buffer size: 48 MiB, instruction timing: disabled, cache counters: disabled");
    done.says("never presents");
}
