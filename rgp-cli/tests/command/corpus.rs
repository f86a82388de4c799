//! The corpus's own checker, which compares the tables of real and modelled captures with their known answers.

use std::process::Command;

#[test]
fn every_known_answer_is_given() {
    assert_passes(&[]);
}

#[test]
fn the_habits_of_drivers_are_read_right() {
    assert_passes(&["--part", "writers"]);
}

#[test]
fn passes_targets_and_state_are_those_that_the_programs_asked_for() {
    assert_passes(&["--part", "graphics"]);
}

fn assert_passes(arguments: &[&str]) {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let checker = Command::new("python3")
        .arg(corpus.join("check"))
        .arg(env!("CARGO_BIN_EXE_rgp"))
        .args(arguments)
        .output()
        .unwrap();
    let (status, report, errors) = crate::finished(checker);
    assert_eq!(status, 0, "{report}{errors}");
}

#[test]
fn the_inputs_from_peoples_reports_are_read_right() {
    assert_reports_pass("reports");
}

#[test]
fn a_run_of_real_submissions_is_one_capture() {
    assert_reports_pass("runs");
}

fn assert_reports_pass(part: &str) {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let mut checker = Command::new("python3");
    checker.arg(corpus.join("check")).arg(env!("CARGO_BIN_EXE_rgp")).arg(corpus.join("../reports"));
    let (status, report, errors) = crate::finished(checker.args(["--part", part]).output().unwrap());
    assert_eq!(status, 0, "{report}{errors}");
}
