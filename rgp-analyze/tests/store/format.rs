//! Stores of earlier and later releases, and damaged ones.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::arrow::ArrowWriter;
use rgp_analyze::arrow_array::{ArrayRef, Date32Array, Int64Array, RecordBatch};
use rgp_analyze::budget::{Budget, Verdict};
use rgp_analyze::compare::{Options, compare, trend};
use rgp_analyze::store::{self, Snapshot, Tags};
use rgp_analyze::tables::*;
use rgp_analyze::{ErrorKind, Row, Table, Value};

use crate::{Sandbox, read_file};

/// What the command of release 0.1.0 wrote, from captures in `testdata`. None of it is ever written again.
///
/// - `store` has three parts. The first has a run of two files and the demo. The second has five runs with a further
///   tag, the last of them incomplete, and the third has that run complete.
/// - `budget.toml` is from `check --init` on those five runs, and `checks.csv` from checking them against it.
fn release() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/store/release-0.1.0")
}

fn format_1() -> PathBuf {
    release().join("store")
}

pub(crate) const CAPTURES: usize = 9;

#[test]
fn every_value_that_the_release_stored_is_read() {
    let grown = copy_of_format_1();
    grown.capture("new.rgp", 0);
    grown.ingest("new.rgp", &[("commit", "new"), ("pass", "main")]);
    store::ingest(&[format_1()], grown.path("copy"), &Tags::new()).unwrap();
    assert_eq!(fs::read_dir(grown.path("copy/events")).unwrap().count(), 1);
    for folder in fs::read_dir(format_1()).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let mut files: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.sort();
        let written = Table::concat(&files.iter().map(|file| read_file(file)).collect::<Vec<_>>()).unwrap();
        let columns: Vec<_> =
            written.columns().iter().map(|column| column.name()).filter(|name| *name != "pass").collect();
        let written = crate::csv(&written.select(&columns).unwrap());
        let replaced = read_file(&format_1().join("captures/00000002.parquet"));
        let Some(Value::Text(replaced)) = replaced.values("capture_id").unwrap().last() else { panic!() };
        let expected: Vec<_> = written.lines().filter(|line| !line.contains(replaced)).collect();
        for store in [format_1(), grown.path("store#commit=3f2a91c,commit=8be02d4"), grown.path("copy")] {
            let read = crate::csv(&store::read(&store, name).unwrap().select(&columns).unwrap());
            assert_eq!(read.lines().collect::<Vec<_>>(), expected, "{name}");
        }
    }
    assert_eq!(grown.runs("store#pass=main").len(), 6);
}

#[test]
fn the_budget_of_the_release_gives_the_checks_that_it_gave() {
    let budget = Budget::load(release().join("budget.toml")).unwrap();
    let runs = store::runs(release().join("store#commit=8be02d4")).unwrap();
    let checks: Vec<_> = runs.iter().map(|run| budget.check(run).unwrap().into_table()).collect();
    let expected = fs::read_to_string(release().join("checks.csv")).unwrap();
    let columns: Vec<_> = expected.lines().next().unwrap().split(',').collect();
    assert_eq!(crate::csv(&Table::concat(&checks).unwrap().select(&columns).unwrap()), expected);
}

#[test]
fn a_step_on_a_change_of_version_says_so() {
    let sandbox = copy_of_format_1();
    let ingest = |side: &str| {
        let runs = rgp_synth::testdata("runs").join(side);
        store::ingest(&[runs], sandbox.path("store"), &crate::tags(&[("commit", side)])).unwrap();
        sandbox.runs(&format!("store#commit={side}"))
    };
    let released = sandbox.runs("store#commit=8be02d4");
    let [before, after] = ["before", "after"].map(ingest);
    let version = |run: &store::Run| run.load().unwrap()[0].version().number().map(String::from);
    assert_eq!([version(&released[0]), version(&after[0])], [None, Some(env!("CARGO_PKG_VERSION").into())]);

    let is_said = |warnings: &[String], cause: Option<String>| {
        [warnings.iter().any(|warning| warning.contains("of rgp")), cause.unwrap().contains("another version of rgp")]
    };
    for (base, is_other_version) in [(&released, true), (&before, false)] {
        let found = compare(base, &after, &Options::default()).unwrap();
        assert_eq!(is_said(found.warnings(), found.rows().first().unwrap().cause), [is_other_version; 2]);
        let found = trend(&[&released[..], base, &after].concat(), &Options::default()).unwrap();
        assert_eq!(is_said(found.warnings(), found.rows().first().unwrap().cause), [is_other_version; 2]);
    }
}

#[test]
fn a_tag_may_have_the_name_of_a_column() {
    let sandbox = Sandbox::new();
    sandbox.capture("a.rgp", 0);
    sandbox.ingest("a.rgp", &[("stage", "nightly")]);
    let first = |table, column| {
        crate::csv(&store::read(sandbox.path("store#stage=nightly"), table).unwrap().select(&[column]).unwrap().head(1))
    };
    assert_eq!(first("summary", "stage"), "stage\nnightly\n");
    assert_eq!(first("stages", "tag_stage"), "tag_stage\nnightly\n");
    assert_ne!(first("stages", "stage"), "stage\nnightly\n");
}

pub(crate) fn copy_of_format_1() -> Sandbox {
    let sandbox = Sandbox::new();
    let list = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for file in list(format_1()).flat_map(|entry| if entry.is_dir() { list(entry).collect() } else { vec![entry] }) {
        let name = file.strip_prefix(format_1()).unwrap().to_str().unwrap();
        sandbox.write(&format!("store/{name}"), fs::read(&file).unwrap());
    }
    sandbox
}

#[test]
fn a_store_of_format_1_stays_readable() {
    let runs = store::runs(format_1()).unwrap();
    let listed: Vec<_> =
        runs.iter().map(|run| (run.name(), &*run.tags()["commit"], run.load().unwrap().len())).collect();
    assert_eq!(
        listed[..3],
        [("frames/run-1", "3f2a91c", 2), ("frames/run-2.rgp", "3f2a91c", 1), ("before/run-1.rgp", "8be02d4", 1)]
    );
    assert_eq!(listed[6..], [("before/run-5", "8be02d4", 1)]);

    // A column that is added to one of these tables must be optional, or this fails.
    fn count<R: Row>(snapshot: &Snapshot) -> usize {
        snapshot.rows::<R>().unwrap().iter().count()
    }
    let demo = &runs[1].load().unwrap()[0];
    let work =
        [count::<Event>, count::<Dispatch>, count::<Draw>, count::<EventStage>, count::<Barrier>, count::<Region>];
    let rest =
        [count::<Pipeline>, count::<Shader>, count::<Submit>, count::<Diagnostic>, count::<Counter>, count::<Mix>];
    assert_eq!(
        [work, rest].map(|tables| tables.map(|count| count(demo))),
        [[76, 14, 46, 90, 16, 22], [20, 30, 11, 2, 7, 597]]
    );
    assert_eq!((demo.summary().busy_ns, demo.summary().complete), (Some(2_032_648), true));

    let checks = Budget::load(rgp_synth::testdata("budget.toml")).unwrap().check(&runs[0]).unwrap();
    let broken = checks.iter().filter(|check| check.verdict == Verdict::Broken).map(|check| check.value);
    let broken: Vec<_> = broken.collect();
    assert!(broken.contains(&104.0) && broken.iter().all(|value| [104.0, 0.4375].contains(value)), "{broken:?}");
}

#[test]
fn a_store_of_format_1_can_grow() {
    let sandbox = copy_of_format_1();
    sandbox.capture("new.rgp", 0);
    assert_eq!(sandbox.ingest("new.rgp", &[("machine", "rig")]), (1, 0, 0));
    crate::assert_is_sound(&sandbox.path("store"), CAPTURES + 1);
}

#[test]
fn a_newer_format_is_refused() {
    let sandbox = copy_of_format_1();
    sandbox.write("store/rgp-store.json", r#"{"version": 2}"#);
    let store = sandbox.path("store");
    let paths = [sandbox.capture("a.rgp", 0)];
    for error in [store::runs(&store).unwrap_err(), store::ingest(&paths, &store, &Tags::new()).unwrap_err()] {
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("update rgp"), "{error}");
    }
}

#[test]
fn the_columns_of_a_later_release_are_tolerated_and_kept() {
    let sandbox = copy_of_format_1();
    let path = sandbox.path("store/summary/00000003.parquet");
    let old = read_file(&path).batches()[0].clone();
    let own = old.schema_ref().fields().iter().map(|field| field.name().as_str()).zip(old.columns().to_vec());
    let added: [(_, ArrayRef); 2] =
        [("joules", Arc::new(Int64Array::from(vec![7]))), ("day", Arc::new(Date32Array::from(vec![1])))];
    let new =
        RecordBatch::try_from_iter_with_nullable(own.chain(added).map(|(name, array)| (name, array, true))).unwrap();
    let mut writer = ArrowWriter::try_new(File::create(&path).unwrap(), new.schema(), None).unwrap();
    writer.write(&new).and_then(|()| writer.close()).unwrap();

    sandbox.capture("new.rgp", 0);
    assert_eq!(sandbox.ingest("new.rgp", &[("machine", "rig")]), (1, 0, 0));
    assert!(sandbox.runs("store").iter().all(|run| run.load().is_ok()));
    let joules = store::read(sandbox.path("store"), "summary").unwrap().select(&["joules"]).unwrap();
    let joules: Vec<_> = joules.values("joules").unwrap().map(|value| value.as_f64()).collect();
    assert_eq!(joules, [vec![None; 7], vec![Some(7.0), None]].concat());
    for part in ["00000001.parquet", "00000003.parquet"] {
        let file = File::open(path.with_file_name(part)).unwrap();
        let builder = parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
        assert!(builder.schema().field_with_name("day").is_ok());
    }
}

#[test]
fn damage_is_an_error_and_never_another_number() {
    let sandbox = copy_of_format_1();
    let store = sandbox.path("store");
    let path = sandbox.path("store/regions/00000001.parquet");
    let sound = fs::read(&path).unwrap();
    let rows = crate::csv(&store::read(&store, "regions").unwrap());
    for at in (0..sound.len()).step_by(251) {
        let mut changed = sound.clone();
        changed[at] ^= 0x10;
        for bytes in [&changed, &sound[..at]] {
            fs::write(&path, bytes).unwrap();
            match store::read(&store, "regions") {
                Ok(table) => assert_eq!(crate::csv(&table), rows, "at byte {at}"),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Damaged, "{error}"),
            }
        }
    }
    fs::remove_file(&path).unwrap();
    assert!(sandbox.runs("store")[0].load().unwrap_err().message().contains("the file is missing"));
}
