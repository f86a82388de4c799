//! Real folders of rocprofv3 and rocprofv2, and the kernels in them, against their known answers.

use std::io::Write;
use std::process::Command;

/// The corpus holds the traces. Its script `gather` adds the compiled kernels from clones of their repositories, and
/// leaves out the checks that need one which it cannot find.
#[test]
fn real_kernels_have_their_known_answers() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let clones = std::env::var_os("RGP_CLONES").map_or_else(|| crate::root().join("../.mirror"), Into::into);
    let folder = tempfile::tempdir().unwrap();
    let gather = Command::new("python3").arg(corpus.join("kernels/gather")).arg(clones).arg(folder.path()).output();
    let (status, gathered, lacking) = crate::finished(gather.unwrap());
    assert!(gathered.contains("checks are in"), "{gathered}{lacking}");
    if status != 0 {
        // The test harness hides what `eprintln!` writes in a passing test.
        let _ = writeln!(
            std::io::stderr(),
            "skipped the checks that need code; RGP_CLONES names the clones\n{lacking}{gathered}"
        );
    }

    let mut checker = Command::new("python3");
    checker.arg(corpus.join("check")).arg(env!("CARGO_BIN_EXE_rgp")).arg(folder.path()).args(["--part", "rocprof"]);
    let (status, report, errors) = crate::finished(checker.output().unwrap());
    assert_eq!(status, 0, "{report}{errors}");
}
