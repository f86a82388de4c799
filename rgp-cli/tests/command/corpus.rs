//! The corpus's own checker, which compares the tables of real and modelled captures with their known answers.

use std::process::Command;

#[test]
fn every_known_answer_is_given() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let checker = Command::new("python3").arg(corpus.join("check")).arg(env!("CARGO_BIN_EXE_rgp")).output().unwrap();
    let (status, report, errors) = crate::finished(checker);
    assert_eq!(status, 0, "{report}{errors}");
}
