//! Real folders of rocprofv3 and rocprofv2, and the kernels in them, against their known answers.

use std::process::Command;

use crate::listing::{SCREEN_LINES, listing};

#[test]
fn real_kernels_have_their_known_answers() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let folder = tempfile::tempdir().unwrap();
    rgp_synth::gather_kernels(&corpus, folder.path());
    let mut checker = Command::new("python3");
    checker.arg(corpus.join("check")).arg(env!("CARGO_BIN_EXE_rgp")).arg(folder.path());
    let (status, report, errors) =
        crate::finished(checker.args(["--part", "rocprof", "--part", "kernels"]).output().unwrap());
    assert_eq!(status, 0, "{report}{errors}");
}

#[test]
fn one_screen_says_what_limits_a_real_kernel_and_where() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let folder = tempfile::tempdir().unwrap();
    if !rgp_synth::gather_kernels(&corpus, folder.path()) {
        return;
    }
    let expected: [(&str, &[&str]); 3] = [
        (
            "aiter/n128-orig",
            &["memory_latency:", "0xbc4 (gemm_afp4wfp4.py:97)", "loop 0xb08", "tl.load(b_ptrs", "last round"],
        ),
        ("aster/dwordx4-4", &["memory_issue:", "most of all global_load_dwordx4 at 0x148"]),
        ("wave/gemm", &["barrier:", "s_barrier at 0x2b0", "Too few waves"]),
    ];
    for (name, words) in expected {
        let text = listing(120, &[folder.path().join("kernels").join(name).to_str().unwrap()]);
        assert!(text.lines().count() <= SCREEN_LINES, "{text}");
        for word in words {
            assert!(text.contains(word), "no `{word}` in:\n{text}");
        }
    }
}
