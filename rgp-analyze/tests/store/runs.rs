//! What counts as a run.

use rgp_analyze::{ErrorKind, store};

use crate::Sandbox;

#[test]
fn each_entry_of_a_folder_is_a_run() {
    let sandbox = Sandbox::new();
    for name in ["in/run-10.rgp", "in/run-9/capture-9.rgp", "in/run-9/capture-10.rgp", "in/run-2.rgp"] {
        sandbox.capture(name, 0);
    }
    sandbox.write("in/logs/notes.txt", "no capture");
    assert_eq!(sandbox.names("in"), ["in/run-2.rgp", "in/run-9", "in/run-10.rgp"]);
    assert_eq!(sandbox.names("in/run-9"), ["in/run-9"]);
    let run = sandbox.runs("in")[1].open().unwrap().unwrap();
    let files = ["in/run-9/capture-9.rgp", "in/run-9/capture-10.rgp"].map(|name| sandbox.path(name));
    assert!(run.files().map(std::path::Path::new).eq(&files));
    assert_eq!(store::runs(sandbox.path("in/logs")).unwrap_err().kind(), ErrorKind::NotFound);

    assert_eq!(sandbox.ingest("in", &[]), (3, 0, 0));
    assert_eq!(sandbox.names("store"), sandbox.names("in"));
}

#[test]
fn a_run_of_submissions_is_stored_as_the_one_capture_that_it_is() {
    let sandbox = Sandbox::new();
    for (which, name) in ["run-1/capture-1.rgp", "run-1/capture-2.rgp", "other/a.rgp", "other/b.rgp"].iter().enumerate()
    {
        sandbox.capture(&format!("in/{name}"), which);
    }
    sandbox.capture("in/single.rgp", 0);
    assert_eq!([sandbox.ingest("in", &[]), sandbox.ingest("in", &[])], [(3, 0, 0), (0, 3, 0)]);
    crate::assert_is_sound(&sandbox.path("store"), 3);
    for (plain, stored) in sandbox.runs("in").iter().zip(sandbox.runs("store")) {
        let [plain, stored] = [plain, &stored].map(|run| <[_; 1]>::try_from(run.load().unwrap()).unwrap());
        for table in store::TABLES {
            assert_eq!(stored[0].table(table).map(crate::csv), plain[0].table(table).map(crate::csv), "{table}");
        }
        assert_eq!(stored[0].open().unwrap().unwrap().summary().unwrap().first().as_ref(), Some(plain[0].summary()));
    }
    sandbox.capture("in/run-1/capture-3.rgp", 0);
    assert!(sandbox.runs("store#run=*run-1")[0].open().unwrap().is_none(), "the folder is another run now");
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
    assert_eq!(sandbox.ingest("in", &[]), (1, 0, 0));
    let [run] = &sandbox.runs("store")[..] else { panic!("the incomplete run is still listed") };
    assert_eq!(run.load().unwrap().iter().map(|one| one.summary().complete).collect::<Vec<_>>(), [true]);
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
    assert_eq!(sandbox.ingest("in", &[]), (1, 0, 0));
    let error = sandbox.runs("store")[0].load().unwrap()[0].require_complete().unwrap_err();
    assert!(error.message().contains("2.rgp"), "{error}");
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
    assert_eq!(sandbox.names("store# Commit == 8be0 , machine != lap*"), ["a.rgp"]);
    assert_eq!(sandbox.names("store#commit!=8be0"), ["c.rgp"]);
    assert_eq!(sandbox.names("store#run=*b.rgp,run=*c.rgp"), ["c.rgp", "b.rgp"]);
    assert_eq!(sandbox.runs("store")[0].tags(), &crate::tags(&[("commit", "3f2a")]));
    assert_eq!(store::read(sandbox.path("store#machine=laptop"), "shaders").unwrap().len(), 4);
    for (choice, said) in [
        ("comit=3f2a", "choose from commit, machine, run"),
        ("commit=3f2a,commit=77", "no run has the commit `77`; the latest have 8be0, 3f2a"),
        ("commit=3f2a,machine=laptop", "all these tags at once"),
        ("commit!=3f", "no run has the commit `3f`"),
        ("machine=", "has no value"),
        ("", "write tags as in"),
    ] {
        let error = store::runs(sandbox.path(&format!("store#{choice}"))).unwrap_err();
        assert!(error.message().contains(said), "{error}");
    }
    crate::assert_is_sound(&sandbox.path("store"), 3);
}
