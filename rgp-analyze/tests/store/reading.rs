//! Stored tables against those of their captures.

use rgp_analyze::{Capture, ErrorKind, Query, Table, store};
use rgp_synth::testdata;

use crate::{Sandbox, csv};

fn in_columns_of(plain: &Table, stored: &Table) -> String {
    csv(&stored.select(&plain.columns().iter().map(|column| column.name()).collect::<Vec<_>>()).unwrap())
}

#[test]
fn filters_choose_the_same_rows_as_in_the_capture() {
    let sandbox = Sandbox::new();
    sandbox.write("demo.rgp", std::fs::read(testdata("demo.rgp")).unwrap());
    sandbox.ingest("demo.rgp", &[]);
    let capture = Capture::open(testdata("demo.rgp")).unwrap();
    let all = Query::default;
    for query in [
        all().region("g-buffer"),
        all().region("*/Bl*"),
        all().event(30),
        all().kernel("*light*"),
        all().from_ns(500_000).to_ns(900_000),
    ] {
        for table in ["events", "dispatches", "draws", "stages", "barriers", "mix"] {
            let plain = capture.table(table, &query).unwrap();
            let stored = store::read_with(sandbox.path("store"), table, &query).unwrap();
            assert_eq!(in_columns_of(&plain, &stored), csv(&plain), "{table} {query:?}");
        }
    }
    for (table, query) in [("regions", all().region("Post")), ("counters", all().set("by", "region").unwrap())] {
        let plain = capture.table(table, &query).unwrap();
        assert_eq!(
            in_columns_of(&plain, &store::read_with(sandbox.path("store"), table, &query).unwrap()),
            csv(&plain)
        );
    }
    for (table, query) in [("waves", all()), ("pipelines", all().event(3)), ("mix", all().set("by", "shader").unwrap())]
    {
        let error = store::read_with(sandbox.path("store"), table, &query).unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.message().contains("name the captures"), "{error}");
    }
}

#[test]
fn a_shaders_costs_are_stored_once_for_each_build() {
    let sandbox = Sandbox::new();
    for name in ["a/1.rgp", "a/2.rgp", "a3.rgp", "b.rgp"] {
        sandbox.write(name, std::fs::read(testdata("demo.rgp")).unwrap());
    }
    for (name, commit) in [("a", "a"), ("a3.rgp", "a"), ("b.rgp", "b")] {
        sandbox.ingest(name, &[("commit", commit)]);
    }
    let by_shader = Query::default().set("by", "shader").unwrap();
    let plain = Capture::open(testdata("demo.rgp")).unwrap().table("instructions", &by_shader).unwrap();
    let first = store::read(sandbox.path("store#run=*1.rgp"), "instructions").unwrap();
    let hashes: std::collections::HashSet<_> =
        first.values("code_hash").unwrap().map(|hash| format!("{hash:?}")).collect();
    let plain_lines = csv(&plain);
    assert!(hashes.len() > 10 && in_columns_of(&plain, &first).lines().all(|line| plain_lines.contains(line)));
    for choice in ["commit=a", "commit=b", "run=*a3.rgp"] {
        let stored = store::read(sandbox.path(&format!("store#{choice}")), "instructions").unwrap();
        assert_eq!(in_columns_of(&plain, &stored), in_columns_of(&plain, &first), "{choice}");
    }
    let in_files: i64 = crate::rows_seen_directly(&sandbox.path("store"), "instructions").into_values().sum();
    assert_eq!(in_files as usize, 2 * first.len());
}
