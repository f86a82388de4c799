//! Where tests find captures on disk.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is a folder of the workspace")
}

/// The folder of public captures: `$RGP_CORPUS`, or `../shared/corpus` beside the checkout.
///
/// When it is absent, this says on stderr that the calling test was skipped and gives `None`.
///
/// # Panics
/// When `RGP_CORPUS` names a folder that is not there, since whoever names it expects its tests to run.
pub fn corpus() -> Option<PathBuf> {
    // `scripts/test-quick` says itself what it leaves out.
    if env::var_os("RGP_QUICK").is_some() {
        return None;
    }
    if let Some(named) = env::var_os("RGP_CORPUS").map(PathBuf::from) {
        assert!(named.is_dir(), "RGP_CORPUS names {}, which is no folder", named.display());
        return Some(named);
    }
    let beside = checkout().join("../shared/corpus");
    if beside.is_dir() {
        return Some(beside);
    }
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    // The test harness hides what `eprintln!` writes in a passing test.
    let _ = writeln!(io::stderr(), "skipped {test}: it needs the corpus, whose folder RGP_CORPUS names");
    None
}

/// Writes the corpus's real kernels and their known answers into `folder`, and says whether all have their code.
///
/// The corpus holds only their traces. The code comes from clones of their repositories, in `$RGP_CLONES` or `../.mirror`.
/// Answers that need code which is not there are left out, and stderr says what to clone.
pub fn gather_kernels(corpus: &Path, folder: &Path) -> bool {
    let clones = env::var_os("RGP_CLONES").map_or_else(|| checkout().join("../.mirror"), PathBuf::from);
    let gather = Command::new("python3").arg(corpus.join("kernels/gather")).arg(clones).arg(folder).output();
    let gather = gather.expect("python3 is installed");
    let report = [gather.stderr, gather.stdout].concat();
    let report = String::from_utf8_lossy(&report);
    assert!(report.contains("checks are in"), "{report}");
    if !gather.status.success() {
        let _ =
            writeln!(io::stderr(), "skipped the kernels whose code is missing; RGP_CLONES names the clones\n{report}");
    }
    gather.status.success()
}

/// The path of a committed synthetic capture, such as `demo.rgp` or `runs/before`.
pub fn testdata(name: &str) -> PathBuf {
    checkout().join("testdata").join(name)
}
