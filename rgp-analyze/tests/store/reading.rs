//! Stored tables against those of their captures.

use std::collections::BTreeSet;

use rgp_analyze::{Capture, ErrorKind, Query, Table, store};
use rgp_synth::testdata;

use crate::{Sandbox, csv};

fn in_columns_of(plain: &Table, stored: &Table) -> String {
    csv(&stored.select(&plain.columns().iter().map(|column| column.name()).collect::<Vec<_>>()).unwrap())
}

/// A sandbox with the demo in its store.
fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("demo.rgp", std::fs::read(testdata("demo.rgp")).unwrap());
    sandbox.ingest("demo.rgp", &[("commit", "a")]);
    sandbox
}

#[test]
fn filters_choose_the_same_rows_as_in_the_capture_or_are_refused() {
    let sandbox = with_demo();
    std::fs::remove_file(sandbox.path("demo.rgp")).unwrap();
    let capture = Capture::open(testdata("demo.rgp")).unwrap();
    let pipeline = capture.draws().unwrap().iter().find_map(|draw| draw.pipeline).unwrap();
    let always = ["events", "dispatches", "draws", "stages", "barriers", "passes", "context_rolls", "mix", "states"];
    let all = Query::default;
    for (query, also) in [
        (all().region("*/Bl*"), &["regions", "ledger"][..]),
        (all().event(30), &["ledger"]),
        (all().kernel("*light*"), &["pipelines", "shaders", "loops"]),
        (all().pipeline(pipeline), &["pipelines", "shaders"]),
        (all().queue("compute").frame(0), &["kernels", "pipes"]),
        (all().from_ns(500_000).to_ns(900_000), &[]),
    ] {
        for table in store::TABLES.iter().filter(|table| !table.ends_with("counters")) {
            match store::read_with(sandbox.path("store"), table, &query) {
                Ok(stored) => {
                    let plain = capture.table(table, &query).unwrap();
                    assert_eq!(in_columns_of(&plain, &stored), csv(&plain), "{table} {query:?}");
                }
                Err(error) => {
                    assert!(!always.contains(table) && !also.contains(table), "{error}");
                    assert!(error.kind() == ErrorKind::Usage && error.message().contains("name the captures"));
                }
            }
        }
    }
    let by = |by| all().set("by", by).unwrap();
    for (table, query) in [
        ("counters", by("region").region("Post")),
        ("instructions", by("shader").kernel("*light*")),
        ("code", all().kernel("*light*")),
    ] {
        let plain = capture.table(table, &query).unwrap();
        let stored = store::read_with(sandbox.path("store"), table, &query).unwrap();
        assert!(!plain.is_empty() && in_columns_of(&plain, &stored) == csv(&plain), "{table}");
    }
}

#[test]
fn what_a_store_lacks_comes_from_the_files_while_they_are_there() {
    let sandbox = Sandbox::new();
    let path = sandbox.capture("a.rgp", 0);
    sandbox.ingest("a.rgp", &[("commit", "a")]);
    let capture = Capture::open(testdata("runs/before/run-1.rgp")).unwrap();
    let all = Query::default;
    let asked = [("waves", all()), ("summary", all().event(3)), ("ledger", all().set("by", "cause").unwrap())];
    let keys = |table: &Table| csv(&table.select(&["capture", "run", "capture_id", "commit"]).unwrap().head(1));
    for (table, query) in &asked {
        let plain = capture.table(table, query).unwrap();
        let stored = store::read_with(sandbox.path("store#commit=a"), table, query).unwrap();
        assert_eq!(in_columns_of(&plain, &stored), csv(&plain), "{table}");
        assert_eq!(keys(&stored), keys(&store::read(sandbox.path("store"), "summary").unwrap()));
    }
    std::fs::remove_file(path).unwrap();
    for (table, query) in &asked {
        let error = store::read_with(sandbox.path("store"), table, query).unwrap_err();
        assert!(error.message().contains("a.rgp is gone or changed"), "{error}");
    }
}

#[test]
fn a_shaders_code_is_stored_once_and_its_costs_once_for_each_build() {
    let sandbox = Sandbox::new();
    for (name, commit) in [("a/1.rgp", "a"), ("a/2.rgp", "a"), ("a/3.rgp", "b"), ("c/1.rgp", "b")] {
        sandbox.capture(name, 0);
        sandbox.ingest(name, &[("commit", commit)]);
    }
    let capture = Capture::open(testdata("runs/before/run-1.rgp")).unwrap();
    for (table, query, copies) in
        [("instructions", Query::default().set("by", "shader").unwrap(), 3), ("code", Query::default(), 1)]
    {
        let plain = capture.table(table, &query).unwrap();
        for choice in ["commit=a", "run=*2.rgp", "run=*3.rgp"] {
            let stored = store::read(sandbox.path(&format!("store#{choice}")), table).unwrap();
            assert_eq!(in_columns_of(&plain, &stored), csv(&plain), "{table} {choice}");
        }
        let in_files: i64 = crate::rows_seen_directly(&sandbox.path("store"), table).into_values().sum();
        assert!(!plain.is_empty() && in_files as usize == copies * plain.len(), "{table}");
    }
}

#[test]
fn a_copy_of_some_runs_has_all_their_rows() {
    let sandbox = Sandbox::new();
    for (which, (name, commit)) in [("a.rgp", "a"), ("run-1/capture-1.rgp", "b")].into_iter().enumerate() {
        sandbox.capture(name, which);
        sandbox.ingest(name.split('/').next().unwrap(), &[("commit", commit)]);
    }
    let copy = || store::ingest(&[sandbox.path("store#commit=b")], sandbox.path("copy"), &store::Tags::new()).unwrap();
    assert_eq!([copy().stored, copy().skipped], [1, 1]);
    crate::assert_is_sound(&sandbox.path("copy"), 1);
    let read = |name, table| store::read(sandbox.path(name), table).unwrap();
    for table in store::TABLES.iter().chain(&["instructions"]) {
        let lines = |name| csv(&read(name, table)).lines().map(String::from).collect::<BTreeSet<_>>();
        assert_eq!(lines("copy"), lines("store#commit=b"), "{table}");
    }
    // The code came with the run that was left behind.
    let code = |name| csv(&read(name, "code").select(&["code_hash", "offset", "text"]).unwrap());
    assert_eq!(code("copy"), code("store"));
}
