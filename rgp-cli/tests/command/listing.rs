//! The listing of `rgp instructions`, on the synthetic kernel and the demo.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::docs::copy_folder;
use crate::{command, finished, rgp, root};

pub(crate) const SCREEN_LINES: usize = 40;
const SLOW: &str = "testdata/kernel/slow";
const FAST: &str = "testdata/kernel/fast";
const CODE_OBJECT: &str = "1_gfx942_code_object_id_1.out";
const SOURCE: &str = "ui_output_agent_1_dispatch_1/source_0_column_norms.hip";

pub(crate) fn listing(width: usize, args: &[&str]) -> String {
    let mut command = command(&[&["instructions"], args].concat());
    let (status, text, errors) = finished(command.env("COLUMNS", width.to_string()).output().unwrap());
    assert_eq!(status, 0, "{errors}");
    assert_eq!(text.lines().find(|line| console::measure_text_width(line) > width), None);
    text
}

/// A copy of the slow run, after `change`, and its path.
fn changed(change: impl FnOnce(&Path)) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let run = folder.path().join("run");
    copy_folder(&root().join(SLOW), &run);
    change(&run);
    (folder, run.to_str().unwrap().to_owned())
}

#[test]
fn a_short_kernel_is_listed_whole_under_its_verdict() {
    insta::assert_snapshot!("slow", listing(100, &[SLOW]) + &rgp(&["lines", SLOW]).1);
}

#[test]
fn a_long_kernel_begins_with_its_hot_loop_and_fits_a_screen() {
    insta::assert_snapshot!("fast", listing(100, &[FAST]));
    for width in [60, 80, 120] {
        let text = listing(width, &[FAST]);
        assert!(width < 80 || text.lines().count() <= SCREEN_LINES, "{text}");
    }
}

#[test]
fn all_lists_every_instruction_in_order() {
    let rows: Vec<serde_json::Value> = serde_json::from_str(&rgp(&["instructions", FAST, "-f", "json"]).1).unwrap();
    let text = listing(200, &[FAST, "--all"]);
    let mut lines = text.lines().skip_while(|line| !line.ends_with("instruction"));
    for row in rows {
        let offset = format!(" {:#x} ", row["offset"].as_u64().unwrap());
        assert!(
            lines.any(|line| line.contains(&offset) && line.contains(row["text"].as_str().unwrap())),
            "{row}\n{text}"
        );
    }
    assert!(!text.contains('⋮'), "{text}");
}

#[test]
fn the_shares_of_a_folded_listing_add_up() {
    for args in [&[FAST][..], &["testdata/demo.rgp"], &["testdata/demo.rgp", "--by", "shader"]] {
        let text = listing(120, args);
        let shares =
            text.lines().filter_map(|line| line.split_whitespace().next()?.strip_suffix('%')?.parse::<f64>().ok());
        assert!((shares.sum::<f64>() - 100.0).abs() < 1.0, "{text}");
    }
}

#[test]
fn each_stage_of_a_draw_has_its_own_verdict() {
    let text = listing(100, &["testdata/demo.rgp", "--region", "G-buffer/Characters"]);
    assert_eq!(text.lines().filter(|line| line.starts_with("Verdict")).count(), 2, "{text}");
    assert!(text.contains("pixel (ps) shader") && text.contains("vertex (gs) shader"), "{text}");
}

#[test]
fn names_are_short_in_views_and_whole_in_machine_formats() {
    for table in ["instructions", "kernels", "dispatches", "pipelines", "shaders", "code", "explain"] {
        let text = finished(command(&[table, SLOW]).env("COLUMNS", "300").output().unwrap()).1;
        assert!(text.contains("column_norms") && !text.contains("column_norms(float"), "{text}");
    }
    let comparison = rgp(&["compare", SLOW, FAST]).1;
    assert!(comparison.contains("pipeline column_norms") && !comparison.contains("column_norms(float"), "{comparison}");
    let folder = TempDir::new().unwrap();
    let budget = folder.path().join("budget.toml");
    fs::write(&budget, "version = 1\n[[pipelines]]\nwaves.max = 1\n").unwrap();
    for format in ["table", "markdown"] {
        let text = rgp(&["check", SLOW, "--budget", budget.to_str().unwrap(), "-f", format]).1;
        assert!(text.contains("norms") && !text.contains("(float"), "{text}");
    }
    for table in ["kernels", "dispatches", "pipelines", "shaders"] {
        assert!(rgp(&[table, SLOW, "-f", "csv"]).1.contains("column_norms(float const*, float*, int, int)"), "{table}");
    }
}

#[test]
fn code_that_is_missing_or_of_another_build_gives_no_rows_and_the_reason() {
    let missing = changed(|run| fs::remove_file(run.join(CODE_OBJECT)).unwrap());
    let other = changed(|run| _ = fs::copy(root().join(FAST).join(CODE_OBJECT), run.join(CODE_OBJECT)).unwrap());
    for (_, run) in [&missing, &other] {
        for table in ["kernels", "states", "pipes", "loops", "lines", "instructions", "mix", "steps", "pieces"] {
            let (status, text, errors) = rgp(&[table, run]);
            assert_eq!((status, text.as_str()), (0, ""), "{table}");
            assert!(
                errors.lines().any(|line| line.starts_with("note: ") && line.contains(" code")),
                "{table}: {errors}"
            );
        }
    }
}

#[test]
fn a_file_that_a_line_table_names_is_never_opened() {
    let (folder, run) = changed(|run| {
        let named = b"/src/column_norms.hip";
        let mut elf = fs::read(run.join(CODE_OBJECT)).unwrap();
        let at = elf.windows(named.len()).position(|bytes| bytes == named).unwrap();
        elf[at..][..named.len()].copy_from_slice(b"../outside_of_run.hip");
        fs::write(run.join(CODE_OBJECT), elf).unwrap();
    });
    fs::write(folder.path().join("outside_of_run.hip"), "private\n".repeat(10)).unwrap();
    for table in ["instructions", "lines"] {
        let text = finished(command(&[table, "."]).current_dir(&run).output().unwrap()).1;
        assert!(text.contains("outside_of_run.hip:7") && !text.contains("private"), "{text}");
    }
}

#[test]
fn source_text_cannot_steer_the_terminal() {
    let (_folder, run) = changed(|run| fs::write(run.join(SOURCE), "\tx\x1b[2J = 1;\r\n".repeat(10)).unwrap());
    for table in ["instructions", "lines"] {
        let text = rgp(&[table, &run]).1;
        assert!(text.contains("x\\u{1b}[2J = 1;\n") && !text.contains(['\x1b', '\r', '\t']), "{text}");
    }
}
