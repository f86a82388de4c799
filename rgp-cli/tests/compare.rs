//! `rgp compare` and `rgp trend`, as a CI job runs them.

use std::path::Path;
use std::process::Command;

use quick_xml::events::Event;
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader, corpus, testdata};
use serde_json::Value;

/// The exit status, stdout and stderr of a command line whose arguments have no spaces.
fn rgp(folder: &Path, line: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rgp"));
    let output = command.args(line.split(' ')).current_dir(folder).env("COLUMNS", "100").output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn json(text: &str) -> Vec<Value> {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_regression_is_told_once_with_its_cause() {
    let (status, text, _) = rgp(&testdata("runs"), "compare before after");
    assert_eq!(status, 1);
    assert!(text.starts_with("Regression (2 slower, 1 added)."), "{text}");
    let lines: Vec<_> = text.lines().skip_while(|line| !line.starts_with("slower   Lighting")).collect();
    assert_eq!(lines[1].trim(), "fewer waves in flight (+33.8 µs), 408 → 205, mostly at the occupancy limit");
    assert_eq!(lines[2].trim(), "VGPRs 48 → 104, so 16 → 7 waves per SIMD");
    assert!(
        !text.contains("deferred_lighting")
            && rgp(&testdata("runs"), "compare before after --all").1.contains("deferred_lighting")
    );
}

#[test]
fn the_exit_status_follows_what_is_proven() {
    let status = |line| rgp(&testdata("runs"), line).0;
    assert_eq!(status("compare after before"), 0);
    assert_eq!(status("compare before after --threshold 200%"), 0);
    assert_eq!(status("compare before/run-1.rgp after/run-1.rgp"), 4);
    assert_eq!(status("compare before/run-1.rgp after/run-1.rgp --allow-unsure"), 0);
    assert_eq!(status("compare before/run-1.rgp after/run-1.rgp --threshold 200%"), 0);
    assert_eq!(status("compare before/run-1.rgp before/run-2.rgp"), 0);
    assert_eq!(status("compare before after --allow-unsure"), 1);
    assert_eq!(status("compare before after --allow-unsure --fail-unsure"), 2);
    let junit = rgp(&testdata("runs"), "compare before/run-1.rgp after/run-1.rgp -f junit").1;
    assert!(junit.contains(r#"failures="1""#), "{junit}");
    assert_eq!(status("compare before/run-1.rgp after/run-1.rgp --fail-unsure"), 1);
    assert_eq!(status("compare before/run-1.rgp before/run-2.rgp --fail-unsure"), 0);
    for bad in
        ["--threshold 2", "--threshold -2%", "--min-time -1us", "--also x.doc", "--shader nothing", "--counters -f md"]
    {
        assert_eq!(rgp(&testdata("runs"), &format!("compare before after {bad}")).0, 2, "{bad}");
    }
    assert_eq!(status("compare before missing"), 2);
}

/// Four runs a side of one dispatch under this label, with more instructions in the new build.
fn labelled(label: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (side, loads) in [("base", 1), ("new", 2)] {
        std::fs::create_dir(folder.path().join(side)).unwrap();
        for seed in 0..4 {
            let mut frame = Frame::new(Gfx::Gfx11);
            frame.seed = seed;
            frame.noise = 0.01;
            let ops: Vec<_> = (0..loads).flat_map(|_| [Op::Load(9000), Op::Wait]).collect();
            let pipeline = frame.pipeline(Pipeline::compute("blur", Shader::new(ops)));
            frame.submit(Queue::Graphics, |commands| _ = commands.push(label).dispatch(pipeline, [64, 1, 1]).pop());
            std::fs::write(folder.path().join(format!("{side}/{seed}.rgp")), frame.run().0.legacy()).unwrap();
        }
    }
    folder
}

#[test]
fn labels_stay_text_in_every_format() {
    let label = "a|`b` <i>&\"]]> @all\x1b[2J\n# c";
    let folder = labelled(label);
    let (status, text, _) = rgp(folder.path(), "compare base new --also a.md --also a.xml --also a.json");
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(status == 1 && !text.contains('\x1b'));
    assert!(json(&read("a.json")).iter().any(|row| row["key"] == label));
    assert!(read("a.md").contains("| `` a\\|`b` <i>&\"]]> @all\u{FFFD}[2J\u{FFFD}# c `` |"), "{}", read("a.md"));

    let xml = read("a.xml");
    let mut reader = quick_xml::Reader::from_str(&xml);
    let mut elements = Vec::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) => elements.push(element.local_name().as_ref().to_owned()),
            Event::Eof => break,
            _ => {}
        }
    }
    let count = |name: &str| elements.iter().filter(|element| *element == name).count();
    assert!(xml.contains(&format!("tests=\"{}\" failures=\"{}\"", count("testcase"), count("failure"))), "{xml}");
    assert!(count("i") == 0 && count("failure") == 5 && !xml.contains('\x1b'), "{xml}");
}

#[test]
fn two_listings_show_what_was_added_and_its_cost() {
    let folder = labelled("Blur");
    let lines = json(&rgp(folder.path(), "compare base new --shader blur -f json").1);
    let added: Vec<_> = lines.iter().filter(|line| line["base_text"].is_null()).collect();
    assert!(lines.iter().all(|line| line["new_text"].is_string()), "{lines:?}");
    assert_eq!(added.iter().filter(|line| line["new_text"].as_str().unwrap().starts_with("global_load")).count(), 1);
    assert!(added.iter().map(|line| line["new_cycles"].as_f64().unwrap()).sum::<f64>() > 5000.0);
    let (status, text, _) = rgp(folder.path(), "compare base new --shader");
    assert!(status == 1 && text.matches(" + ").count() == added.len(), "{text}");
    assert!(text.find("\nkind ").unwrap() < text.find("global_load").unwrap(), "{text}");
    let comment = rgp(folder.path(), "compare base new --shader -f markdown").1;
    assert!(comment.contains("| kind | `vmem` | 1 → 2 | 1 → 2 |"), "{comment}");
    assert_eq!(json(&rgp(folder.path(), "compare base new --shader --tally -f json").1)[0]["new_instructions"], 5);
}

#[test]
fn the_parts_are_a_table_that_adds_up() {
    let folder = testdata("runs");
    let whole = &json(&rgp(&folder, "compare before after -f json").1)[0];
    let parts = json(&rgp(&folder, "compare before after --parts -f json").1);
    let sum: Option<i64> = parts.iter().filter(|part| part["row"] == 0).map(|part| part["lost_ns"].as_i64()).sum();
    assert_eq!(sum, whole["lost_ns"].as_i64());
    let (status, text, _) = rgp(&folder, "compare before after --parts");
    assert!(status == 1 && text.lines().nth(2).unwrap().contains("at the occupancy limit"), "{text}");
}

#[test]
fn a_store_gives_the_rows_that_its_captures_do() {
    let folder = tempfile::tempdir().unwrap();
    let runs = testdata("runs");
    let mut ingest = Command::new(env!("CARGO_BIN_EXE_rgp"));
    assert!(
        ingest
            .arg("ingest")
            .arg(runs.join("before"))
            .arg("--output")
            .arg(folder.path().join("store"))
            .output()
            .unwrap()
            .status
            .success()
    );
    std::fs::copy(runs.join("after/run-1.rgp"), folder.path().join("new.rgp")).unwrap();
    let stored = rgp(folder.path(), "compare store new.rgp -f json").1;
    assert_eq!(json(&stored), json(&rgp(&runs, "compare before after/run-1.rgp -f json").1));
}

#[test]
fn the_modelled_history_changes_at_one_build() {
    let Some(corpus) = corpus() else { return };
    let (status, text, _) = rgp(&corpus.join("modelled"), "trend history -f json");
    let rows = json(&text);
    assert!(status == 0 && rows.iter().all(|row| row["capture"].as_str().unwrap().ends_with("build-10.rgp")));
    let row = |key| rows.iter().find(|row| row["key"] == key).unwrap();
    let cause = row("Frame/Post/=Blur")["cause"].to_string();
    assert!(
        cause.starts_with("\"longer waves") && cause.contains("; VGPRs 24 → 72, so 8 → 7 waves per SIMD"),
        "{cause}"
    );
    assert_eq!(row("Frame/Skin")["verdict"], "added");
    assert_eq!(rgp(&corpus.join("modelled"), "trend compare/cut --strict").0, 3);
    assert_eq!(rgp(&corpus.join("modelled"), "compare compare/base compare/cut").0, 3);
}
