//! Where tests find captures on disk.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is a folder of the workspace")
}

/// The folder of public captures: `$RGP_CORPUS`, or `../shared/corpus` beside the checkout.
///
/// When it is absent, this says on stderr that the calling test was skipped and gives `None`.
///
/// # Panics
/// When it is absent and `CI` is set, since a skipped test would pass unnoticed there.
pub fn corpus() -> Option<PathBuf> {
    let folder = env::var_os("RGP_CORPUS").map_or_else(|| checkout().join("../shared/corpus"), PathBuf::from);
    if folder.is_dir() {
        return Some(folder);
    }
    let problem = format!("no corpus at {}; set RGP_CORPUS to its folder", folder.display());
    assert!(env::var_os("CI").is_none(), "{problem}");
    // The test harness hides what `eprintln!` writes in a passing test.
    let _ = writeln!(io::stderr(), "skipped {}: {problem}", std::thread::current().name().unwrap_or("a test"));
    None
}

/// The path of a committed synthetic capture, such as `demo.rgp` or `runs/before`.
pub fn testdata(name: &str) -> PathBuf {
    checkout().join("testdata").join(name)
}
