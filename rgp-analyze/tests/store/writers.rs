//! Writers that race, and writers that are killed.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use rgp_analyze::store::{self, TABLES};

use crate::{Sandbox, assert_is_sound, tags};

/// Starts this test program again, to ingest `NAME.rgp` with a tag `NAME` into the sandbox's store.
fn spawn(sandbox: &Sandbox, name: &str) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "writers::a_writer_in_its_own_process", "--ignored"]).stdout(Stdio::null());
    command.env("RGP_TEST_CAPTURE", sandbox.path(name)).spawn().unwrap()
}

fn ingest_with_own_tag(capture: &Path) {
    let tags = tags(&[(capture.file_name().unwrap().to_str().unwrap(), "yes")]);
    assert_eq!(store::ingest(&[capture], capture.with_file_name("store"), &tags).unwrap().failed, []);
}

#[test]
#[ignore = "other tests start it"]
fn a_writer_in_its_own_process() {
    if let Some(capture) = env::var_os("RGP_TEST_CAPTURE") {
        ingest_with_own_tag(&PathBuf::from(capture));
    }
}

/// Each writer brings a new tag, so it is killed while it rewrites old files as well as while it adds its own.
#[test]
fn a_killed_writer_loses_and_doubles_nothing() {
    let sandbox = Sandbox::new();
    let mut unfinished = 0;
    let store = sandbox.path("store");
    let moments = ["summary", "events", "shaders", "summary", "pipelines"];
    for (stored, table) in moments.into_iter().enumerate() {
        let name = format!("t{stored}");
        let capture = sandbox.capture(&name, stored);
        let mut child = spawn(&sandbox, &name);
        let last_change = || fs::metadata(store.join(table)).and_then(|folder| folder.modified()).ok();
        let before = last_change();
        while last_change() == before && child.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        let listed = store::runs(&store).unwrap_or_default();
        assert!(listed.iter().all(|run| run.load().is_ok()) && (stored..=stored + 1).contains(&listed.len()));
        unfinished += usize::from(listed.len() == stored);
        if stored > 0 {
            ingest_with_own_tag(&sandbox.path("t0"));
            assert_is_sound(&store, listed.len());
        }
        ingest_with_own_tag(&capture);
        assert_is_sound(&store, stored + 1);
    }
    assert!(unfinished > 0, "no writer was killed in time");
}

#[test]
fn a_widening_that_was_cut_short_is_finished() {
    // The store of the first release has several parts.
    let sandbox = crate::format::copy_of_format_1();
    ingest_with_own_tag(&sandbox.capture("a", 0));
    let oldest = sandbox.path("store/events/00000001.parquet");
    let narrow = fs::read(&oldest).unwrap();
    ingest_with_own_tag(&sandbox.capture("b", 1));
    fs::write(&oldest, narrow).unwrap();
    ingest_with_own_tag(&sandbox.path("a"));
    assert_is_sound(&sandbox.path("store"), crate::format::CAPTURES + 2);
}

fn bytes_in(store: &Path) -> u64 {
    let tables = fs::read_dir(store).unwrap().filter_map(|entry| fs::read_dir(entry.unwrap().path()).ok());
    tables.flatten().map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

#[test]
fn a_store_filled_one_capture_at_a_time_is_as_small_as_one_filled_at_once() {
    let sandbox = Sandbox::new();
    for index in 0..8 {
        sandbox.capture(&format!("in/{index}.rgp"), index);
        sandbox.ingest(&format!("in/{index}.rgp"), &[]);
    }
    store::ingest(&[sandbox.path("in")], sandbox.path("batch"), &tags(&[])).unwrap();
    assert_is_sound(&sandbox.path("store"), 8);
    assert!(bytes_in(&sandbox.path("store")) * 100 <= bytes_in(&sandbox.path("batch")) * 101);
    for table in TABLES {
        let [single, batch] =
            ["store", "batch"].map(|name| crate::csv(&store::read(sandbox.path(name), table).unwrap()));
        assert_eq!(single, batch, "{table}");
    }
}

#[test]
fn a_merge_that_was_cut_short_is_not_read_and_is_undone() {
    let sandbox = Sandbox::new();
    let names = ["a", "b", "c"];
    for (index, name) in names.iter().enumerate() {
        sandbox.capture(name, index);
    }
    sandbox.ingest("a", &[]);
    let opened_before = sandbox.runs("store");
    let events = crate::csv(&store::read(sandbox.path("store"), "events").unwrap());
    let catalogue = sandbox.path("store/captures/00000001.parquet");
    let before = fs::read(&catalogue).unwrap();
    sandbox.ingest("b", &[]);
    assert!(opened_before[0].load().is_ok());
    fs::write(&catalogue, before).unwrap();
    assert_eq!(crate::csv(&store::read(sandbox.path("store"), "events").unwrap()), events);

    assert_eq!([sandbox.ingest("c", &[]), sandbox.ingest("b", &[])], [(1, 0, 0); 2]);
    assert_eq!(sandbox.names("store"), ["a", "c", "b"]);
    assert_is_sound(&sandbox.path("store"), 3);
}

#[test]
fn a_writer_waits_while_the_store_is_held() {
    let sandbox = Sandbox::new();
    sandbox.capture("a", 0);
    sandbox.ingest("a", &[]);
    let holds = [(); 2].map(|()| store::hold(sandbox.path("store")).unwrap());
    let lock = fs::File::open(sandbox.path("store/.lock")).unwrap();
    assert!(lock.try_lock().is_err());
    drop(holds);
    assert_eq!(sandbox.ingest("a", &[]), (0, 1, 0));
}

#[test]
fn processes_that_race_store_each_capture_once() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.capture(name, 0);
    }
    for mut child in ["a", "b", "a", "c", "b", "a"].map(|name| spawn(&sandbox, name)) {
        assert!(child.wait().unwrap().success());
    }
    assert_is_sound(&sandbox.path("store"), 3);
}

#[test]
fn threads_with_overlapping_shares_store_each_capture_once() {
    let sandbox = Sandbox::new();
    let paths: Vec<_> = (0..12).map(|index| sandbox.capture(&format!("{index}.rgp"), index)).collect();
    let shares: Vec<_> = paths.windows(6).step_by(2).collect();
    let results =
        rgp_analyze::batch::map(&shares, |share| store::ingest(share, sandbox.path("store"), &tags(&[])).unwrap());
    assert!(results.iter().all(|result| result.stored + result.skipped == 6));
    assert_eq!(results.iter().map(|result| result.stored).sum::<u64>(), 12);
    assert_is_sound(&sandbox.path("store"), 12);
    assert!(sandbox.runs("store").iter().all(|run| {
        let stored = run.load().unwrap();
        let plain = store::Run::at(run.name()).load().unwrap();
        TABLES.iter().all(|table| stored[0].table(table).map(crate::csv) == plain[0].table(table).map(crate::csv))
    }));
}
