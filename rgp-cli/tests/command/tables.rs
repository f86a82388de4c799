//! Formats, several files, bad input and exit statuses.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader};
use serde_json::Value;

use crate::{command, finished, rgp, root};

const DEMO: &str = "testdata/demo.rgp";
const RUN: &str = "testdata/runs/before/run-1.rgp";

fn json(args: &[&str]) -> Vec<Value> {
    let (status, out, errors) = rgp(&[args, &["--format", "json"]].concat());
    assert_eq!(status, 0, "{errors}");
    serde_json::from_str(&out).unwrap()
}

#[test]
fn the_summary_and_the_regions_read_well() {
    insta::assert_snapshot!("summary", rgp(&["summary", DEMO]).1);
    insta::assert_snapshot!("regions", rgp(&["regions", DEMO]).1);
}

#[test]
fn passes_targets_and_rolls_read_well_on_a_narrow_screen_and_a_wide_one() {
    for width in [80, 120] {
        let view = |table| finished(command(&[table, DEMO]).env("COLUMNS", width.to_string()).output().unwrap()).1;
        let views = ["passes", "targets", "context_rolls"].map(view).join("\n");
        assert_eq!(views.lines().find(|line| console::measure_text_width(line) > width), None);
        insta::assert_snapshot!(format!("graphics_{width}"), views);
    }
}

#[test]
fn every_table_fits_the_terminal_and_says_what_it_leaves_out() {
    for info in rgp_analyze::tables::all() {
        let (status, out, errors) = finished(command(&[info.name, RUN]).env("COLUMNS", "80").output().unwrap());
        assert_eq!(status, 0, "{}: {errors}", info.name);
        assert!(!out.is_empty() || errors.starts_with("note: "), "{} is empty without a reason", info.name);
        assert_eq!(out.lines().find(|line| console::measure_text_width(line) > 80), None, "{}", info.name);
    }
    let waves = rgp(&["waves", DEMO]).1;
    assert!(waves.contains("50 of 86,") && waves.contains("More with --columns"), "{waves}");
}

#[test]
fn sort_top_and_columns_shape_the_table() {
    let mut all = json(&["events", DEMO]);
    all.sort_by_key(|row| std::cmp::Reverse(row["attributed_ns"].as_i64()));
    let expected: Vec<_> =
        all[..3].iter().map(|row| serde_json::json!({"event": row["event"], "waves": row["waves"]})).collect();
    assert_eq!(json(&["events", DEMO, "--sort", "attributed_ns", "--top", "3", "--columns", "event,WAVES"]), expected);
    assert_eq!(json(&["events", DEMO, "--sort", "attributed_ns:asc", "--top", "1"])[0]["attributed_ns"], 0);
}

#[test]
fn several_files_make_one_table_and_a_bad_one_does_not_lose_the_others() {
    let (status, out, errors) =
        rgp(&["summary", DEMO, "README.md", "absent.rgp", RUN, "--format", "csv", "--columns", "capture,container"]);
    assert_eq!((status, out), (2, format!("capture,container\n{DEMO},legacy\n{RUN},legacy\n")));
    assert!(errors.contains("error: README.md: ") && errors.contains("error: absent.rgp: "), "{errors}");
    assert_eq!(json(&["summary", "testdata/runs/before"]).len(), 6);
}

#[test]
fn a_cut_capture_from_standard_input_warns_and_fails_only_under_strict() {
    let cut = tempfile::NamedTempFile::new().unwrap();
    fs::write(&cut, &fs::read(root().join(DEMO)).unwrap()[..900_000]).unwrap();
    for (args, expected) in [(&["events", "-"][..], 0), (&["events", "-", "--strict"], 3)] {
        let (status, out, errors) = finished(command(args).stdin(cut.reopen().unwrap()).output().unwrap());
        assert!(
            status == expected
                && out.contains("complete")
                && errors.contains("standard input: the capture is incomplete"),
            "{errors}"
        );
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    for format in ["csv", "json", "parquet"] {
        let mut child = command(&["waves", DEMO, "--format", format])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 4]).unwrap();
        assert_eq!(finished(child.wait_with_output().unwrap()), (0, String::new(), String::new()), "{format}");
    }
}

#[test]
fn output_goes_by_its_extension_and_never_over_a_capture() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    for (name, start) in [("a.CSV", "event,"), ("a.CSV", "event,"), ("a.json", "[\n{"), ("a.parquet", "PAR1")] {
        assert_eq!(rgp(&["draws", DEMO, "--output", &path(name)]).0, 0);
        assert!(fs::read(path(name)).unwrap().starts_with(start.as_bytes()), "{name}");
    }
    fs::copy(root().join(RUN), path("mine.rgp")).unwrap();
    let (status, _, errors) = rgp(&["draws", DEMO, "--output", &path("mine.rgp")]);
    assert!(status == 2 && errors.contains("would be lost"), "{errors}");
    assert_eq!(fs::read(path("mine.rgp")).unwrap(), fs::read(root().join(RUN)).unwrap());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

#[test]
fn extracted_code_objects_are_elf_files() {
    let folder = tempfile::tempdir().unwrap();
    let objects = json(&["shaders", RUN, "--extract", folder.path().to_str().unwrap()]);
    for row in objects {
        assert!(fs::read(folder.path().join(format!("object-{}.elf", row["object"]))).unwrap().starts_with(b"\x7FELF"));
    }
}

#[test]
fn labels_cannot_steer_the_terminal_and_stay_out_of_the_maintainers_report() {
    let mut frame = Frame::new(Gfx::Gfx11);
    let kernel = frame.pipeline(Pipeline::compute("secret\x1b[2J", Shader::new([Op::Valu(9)])));
    frame.submit(Queue::Graphics, |commands| {
        commands.push("secret\x1b]0;title\x07").dispatch(kernel, [90, 1, 1]).pop();
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, frame.run().0.legacy()).unwrap();
    let path = file.path().to_str().unwrap();
    for info in rgp_analyze::tables::all() {
        let (_, out, errors) = rgp(&[info.name, path]);
        assert!(!(out + &errors).contains(['\x1b', '\x07']), "{}", info.name);
    }
    assert!(rgp(&["regions", path]).1.contains("secret\\u{1b}"));
    let report = rgp(&["diagnostics", path, "--report"]).1;
    assert!(report.contains("wave_start") && !report.contains("secret") && !report.contains(path), "{report}");
}

#[test]
fn the_decoder_can_be_forced() {
    let run =
        |decoder| finished(command(&["events", DEMO, "--format", "csv"]).env("RGP_DECODER", decoder).output().unwrap());
    assert_eq!(run("plain"), run("Portable"));
    assert!(matches!(run("sse"), (2, _, errors) if errors.contains("portable")));
}

#[test]
fn completions_know_the_tables_and_their_options() {
    let (status, script, _) = rgp(&["completions", "bash"]);
    assert!(status == 0 && script.contains("dispatches") && script.contains("--buckets"));
}

#[test]
fn text_is_cut_only_to_fit_a_terminal() {
    let columns =
        "event,kind,call,queue,region,pipeline,name,limiter,start_ns,end_ns,duration_ns,work_ns,waves,threads";
    let args = ["dispatches", "testdata/demo.rgp", "--columns", columns];
    assert!(rgp(&args).1.contains('…'));
    let piped = crate::finished(crate::command(&args).env_remove("COLUMNS").output().unwrap()).1;
    assert!(piped.contains("vkCmdDispatchIndirect") && !piped.contains('…'), "{piped}");
}

#[test]
fn explain_gives_ten_findings_in_full_and_lesser_ones_a_line() {
    let (status, text, _) = rgp(&["explain", DEMO]);
    assert_eq!((status, text.matches("Try: ").count()), (0, 10));
    let (_, lesser) = text.split_once("lesser findings").unwrap();
    assert!(lesser.contains("Too few waves to fill the GPU in `adapt_exposure`"), "{text}");
}

#[test]
fn a_filtered_summary_gives_shares_of_the_whole_and_marks_the_other_queue() {
    let text = rgp(&["summary", DEMO, "--region", "SSAO"]).1;
    assert!(text.contains("(99.8 %) · occupancy 28.5 % while busy"), "{text}");
    let region = text.lines().find(|line| line.starts_with("SSAO")).unwrap();
    assert!(region.contains(" 8.5 %") && region.ends_with("on compute 1.0"), "{text}");
}

#[test]
fn no_view_of_radvs_pipelines_calls_them_by_their_entry_point() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let path = corpus.join("graphics/unlabelled-navi33.rgp");
    for table in ["pipelines", "summary", "explain"] {
        let text = rgp(&[table, path.to_str().unwrap()]).1;
        assert!(text.contains("0x24f57d63") && !text.contains("_amdgpu_"), "{text}");
    }
}
