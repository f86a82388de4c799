//! A run's folder, through the command.

use std::fs;

use rgp_synth::testdata;
use tempfile::TempDir;

use crate::{command, finished};

/// `runs/run-1` and `runs/run-2`, of two files each.
fn two_runs() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for run in ["runs/run-1", "runs/run-2"] {
        fs::create_dir_all(root.path().join(run)).unwrap();
        for number in 1..=2 {
            let file = root.path().join(format!("{run}/capture-{number:06}.rgp"));
            fs::copy(testdata(&format!("runs/before/run-{number}.rgp")), file).unwrap();
        }
    }
    root
}

fn rgp_in(root: &TempDir, line: &str) -> (i32, String, String) {
    finished(command(&line.split(' ').collect::<Vec<_>>()).current_dir(root).output().unwrap())
}

#[test]
fn a_run_is_one_capture_unless_each_file_is_asked_for() {
    let root = two_runs();
    let rows = |arguments: &str| rgp_in(&root, &format!("summary -f csv --columns {arguments}")).1;
    assert_eq!(rows("capture,dispatches runs/run-1"), "capture,dispatches\nruns/run-1,4\n");
    assert_eq!(rows("run,dispatches runs"), "run,dispatches\nruns/run-1,4\nruns/run-2,4\n");
    assert_eq!(rows("dispatches runs/run-1 --each"), "dispatches\n2\n2\n");
    assert_eq!(rows("dispatches runs --join"), "dispatches\n8\n");
    let files = rgp_in(&root, "dispatches runs -f csv --columns capture,run").1;
    assert!(files.ends_with("runs/run-2/capture-000002.rgp,runs/run-2\n"), "{files}");
}

#[test]
fn every_view_and_export_takes_a_run() {
    let root = two_runs();
    let tables = rgp_analyze::tables::all().filter(|info| info.name != "tokens").map(|info| info.name);
    let others = ["report -o run.html", "export -o run.pftrace --waves", "export -o run.folded", "compare runs/run-2"];
    for line in tables.chain(others) {
        let (status, _, errors) = rgp_in(&root, &format!("{line} runs/run-1"));
        assert_eq!(status, 0, "{line}: {errors}");
    }
    let (status, _, errors) = rgp_in(&root, "report runs -o runs.html");
    assert!(status == 2 && errors.contains("it holds 2 captures"), "{errors}");
    assert_eq!(rgp_in(&root, "report runs --join -o runs.html").0, 0);
}

#[test]
fn check_writes_markdown_and_junit_also_for_a_run_that_it_cannot_check() {
    let root = two_runs();
    let read = |name| fs::read_to_string(root.path().join(name)).unwrap();
    let budget = "version = 1\nframe.dispatches.max = 2\nframe.dispatches.max_total = 3\n";
    fs::write(root.path().join("b.toml"), budget).unwrap();
    assert_eq!(rgp_in(&root, "check runs -b b.toml --each").0, 0);
    assert_eq!(rgp_in(&root, "check runs/run-1 -b b.toml --also pr.md --also junit.xml").0, 1);
    assert!(
        read("pr.md").contains("| **broken** | 3 | `frame` | `dispatches` | 4 | max_total 3 |"),
        "{}",
        read("pr.md")
    );
    assert!(read("junit.xml").contains(r#"tests="2" failures="1""#), "{}", read("junit.xml"));

    fs::write(root.path().join("runs/run-1/INCOMPLETE.txt"), "Capture 3 was lost.").unwrap();
    assert_eq!(rgp_in(&root, "check runs/run-1 -b b.toml -o junit.xml --also pr.md").0, 3);
    assert!(read("junit.xml").contains(r#"tests="1" failures="1""#) && read("pr.md").contains("Capture 3 was lost"));
    assert!(rgp_in(&root, "check runs -b b.toml --also b.toml").2.contains("names no format"));
}
