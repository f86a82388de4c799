//! What counts as a run.

use rgp_analyze::{ErrorKind, store};

use crate::Sandbox;

#[test]
fn each_entry_of_a_folder_is_a_run() {
    let sandbox = Sandbox::new();
    for name in ["in/run-10.rgp", "in/run-9/capture-2.rgp", "in/run-9/capture-10.rgp", "in/run-2.rgp"] {
        sandbox.capture(name, 0);
    }
    sandbox.write("in/logs/notes.txt", "no capture");
    assert_eq!(sandbox.names("in"), ["in/run-2.rgp", "in/run-9", "in/run-10.rgp"]);
    assert_eq!(sandbox.names("in/run-9"), ["in/run-9"]);
    let files: Vec<_> =
        sandbox.runs("in")[1].load().unwrap().iter().map(|one| one.path().unwrap().to_owned()).collect();
    assert_eq!(files, ["in/run-9/capture-2.rgp", "in/run-9/capture-10.rgp"].map(|name| sandbox.path(name)));
    assert_eq!(store::runs(sandbox.path("in/logs")).unwrap_err().kind(), ErrorKind::NotFound);

    assert_eq!(sandbox.ingest("in", &[]), (4, 0, 0));
    assert_eq!(sandbox.names("store"), sandbox.names("in"));
    assert_eq!(sandbox.runs("store")[1].load().unwrap().len(), 2);
}

#[test]
fn a_marked_run_is_incomplete_in_a_store_too_until_it_is_whole() {
    let sandbox = Sandbox::new();
    sandbox.capture("in/run-1/capture-1.rgp", 0);
    let marker = sandbox.write("in/run-1/INCOMPLETE.txt", "This run is still going on.\n");
    assert_eq!(sandbox.ingest("in", &[]), (1, 0, 0));
    for name in ["in", "in/run-1", "store"] {
        let error = sandbox.runs(name)[0].load().unwrap()[0].require_complete().unwrap_err();
        assert!(error.kind() == ErrorKind::Incomplete && error.message().contains("still going on"), "{error}");
    }
    sandbox.capture("in/run-1/capture-2.rgp", 1);
    std::fs::remove_file(marker).unwrap();
    assert_eq!(sandbox.ingest("in", &[]), (2, 0, 0));
    let [run] = &sandbox.runs("store")[..] else { panic!("the incomplete run is still listed") };
    assert_eq!(run.load().unwrap().iter().map(|one| one.summary().complete).collect::<Vec<_>>(), [true; 2]);
}

#[test]
fn a_run_that_lost_every_capture_is_not_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write("in/run-1/INCOMPLETE.txt", "All were lost.\n");
    assert_eq!(sandbox.runs("in")[0].load().unwrap_err().kind(), ErrorKind::Incomplete);
    assert_eq!(sandbox.ingest("in", &[]), (0, 0, 1));
}

#[test]
fn a_stored_run_that_lacks_a_file_is_incomplete() {
    let sandbox = Sandbox::new();
    sandbox.capture("in/a/1.rgp", 0);
    sandbox.write("in/a/2.rgp", "");
    assert_eq!(sandbox.ingest("in", &[]), (1, 0, 1));
    let error = sandbox.runs("store")[0].load().unwrap()[0].require_complete().unwrap_err();
    assert!(error.message().contains("lacks 1 of the 2 files"), "{error}");
}

#[test]
fn tags_choose_among_stored_runs() {
    let sandbox = Sandbox::new();
    for (name, tags) in [
        ("c.rgp", &[("commit", "3f2a")][..]),
        ("a.rgp", &[("commit", "8be0"), ("machine", "rig #1, left")]),
        ("b.rgp", &[("commit", "8be0"), ("machine", "laptop")]),
    ] {
        sandbox.capture(name, 0);
        sandbox.ingest(name, tags);
    }
    assert_eq!(sandbox.names("store"), ["c.rgp", "a.rgp", "b.rgp"]);
    assert_eq!(sandbox.names("store#commit=8b*"), ["a.rgp", "b.rgp"]);
    assert_eq!(sandbox.names("store#machine=rig #1, left,commit=8be0"), ["a.rgp"]);
    assert_eq!(sandbox.names("store#run=*b.rgp,run=*c.rgp"), ["c.rgp", "b.rgp"]);
    assert_eq!(sandbox.runs("store")[0].tags(), &crate::tags(&[("commit", "3f2a")]));
    assert_eq!(store::read(sandbox.path("store#machine=laptop"), "shaders").unwrap().len(), 4);
    for (choice, said) in [
        ("comit=3f2a", "choose from commit, machine, run"),
        ("commit=3f2a,commit=77", "no run has the commit `77`; the latest have 8be0, 3f2a"),
        ("commit=3f2a,machine=laptop", "all these tags at once"),
        ("machine=", "has no value"),
        ("", "write tags as in"),
    ] {
        let error = store::runs(sandbox.path(&format!("store#{choice}"))).unwrap_err();
        assert!(error.message().contains(said), "{error}");
    }
    crate::assert_is_sound(&sandbox.path("store"), 3);
}
