//! What is stored, skipped and refused.

use std::fs;
use std::ops::ControlFlow::{Break, Continue};

use rgp_analyze::ErrorKind;
use rgp_analyze::store::{self, Ingest, Run, TABLES, Tags};
use rgp_synth::{corpus, testdata};

use crate::{Sandbox, assert_is_sound, csv, tags};

#[test]
fn a_store_gives_the_tables_of_its_captures() {
    let mut paths = vec![testdata("runs/before/run-1.rgp"), testdata("demo.rgp"), testdata("runs/after/run-1.rgp")];
    let others = ["modelled/counters-raw.rgp", "modelled/cut-file.rgp", "rocprofv3/without-code"];
    paths.extend(corpus().iter().flat_map(|corpus| others.map(|name| corpus.join(name))));
    let sandbox = Sandbox::new();
    assert_eq!(store::ingest(&paths, sandbox.path("store"), &tags(&[("commit", "a")])).unwrap().failed, []);
    assert_is_sound(&sandbox.path("store"), paths.len());
    for (path, run) in paths.iter().zip(sandbox.runs("store")) {
        let plain = Run::at(path).load().unwrap().remove(0);
        let stored = run.load().unwrap().remove(0);
        assert_eq!((plain.name(), plain.summary()), (stored.name(), stored.summary()));
        for &table in TABLES {
            let [plain, stored] = [&plain, &stored].map(|snapshot| snapshot.table(table).unwrap());
            assert_eq!((plain.name(), plain.schema(), csv(plain)), (stored.name(), stored.schema(), csv(stored)));
        }
    }
}

#[test]
fn a_capture_is_the_same_by_its_place_bytes_and_tags() {
    let sandbox = Sandbox::new();
    let first = sandbox.capture("in/a.rgp", 0);
    let twice = store::ingest(&[&first, &first], sandbox.path("store"), &Tags::new()).unwrap();
    assert_eq!((twice.stored, twice.skipped), (1, 1));
    assert_eq!(sandbox.ingest("in/../in/./a.rgp", &[]), (0, 1, 0));
    assert_eq!(sandbox.runs("store")[0].load().unwrap()[0].path(), Some(&*first.canonicalize().unwrap()));
    sandbox.capture("in/same-bytes.rgp", 0);
    assert_eq!(sandbox.ingest("in", &[]), (1, 1, 0));

    sandbox.capture("in/a.rgp", 1);
    assert_eq!(sandbox.runs("store")[0].load().unwrap()[0].path(), None, "the file is another capture now");
    assert_eq!(sandbox.ingest("in", &[]), (1, 1, 0));
    assert_eq!(sandbox.names("store"), ["in/a.rgp", "in/same-bytes.rgp", "in/a.rgp"]);
    let again = store::ingest(&[&first], sandbox.path("store"), &tags(&[("commit", "b")])).unwrap();
    assert_eq!((again.stored, again.retagged), (1, 1));
    assert_is_sound(&sandbox.path("store"), 4);
}

#[test]
fn bad_files_are_listed_and_the_rest_are_stored() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.txt", "");
    let paths =
        [sandbox.write("1.rgp", "<html>"), sandbox.path("2.rgp"), sandbox.path("notes"), sandbox.capture("3", 0)];
    let ingested = store::ingest(&paths, sandbox.path("store"), &Tags::new()).unwrap();
    let mut failed: Vec<_> = ingested.failed.iter().map(|error| std::path::PathBuf::from(error.subject())).collect();
    failed.sort();
    assert_eq!((ingested.stored, &failed[..]), (1, &paths[..3]));
    assert_eq!(sandbox.ingest("store", &[]), (0, 1, 0));
}

#[test]
fn nothing_is_written_into_something_else() {
    let sandbox = Sandbox::new();
    let paths = [sandbox.capture("in/a.rgp", 0)];
    sandbox.ingest("in", &[]);
    for name in ["in", "in/a.rgp", "store#commit=a"] {
        assert_eq!(store::ingest(&paths, sandbox.path(name), &Tags::new()).unwrap_err().kind(), ErrorKind::Usage);
    }
    for tag in [("gpu", "x"), ("capture", "x"), ("events_rows", "x"), ("Commit", "x"), ("a b", "x"), ("commit", "")] {
        assert_eq!(store::ingest(&paths, sandbox.path("new"), &tags(&[tag])).unwrap_err().kind(), ErrorKind::Usage);
    }
    assert_eq!([fs::read_dir(&sandbox.0), fs::read_dir(sandbox.path("in"))].map(|list| list.unwrap().count()), [2, 1]);
}

#[test]
fn an_interrupted_ingest_keeps_what_it_has_read() {
    let sandbox = Sandbox::new();
    let count = 140;
    let runs: Vec<_> = (0..count).map(|index| Run::at(sandbox.capture(&format!("in/{index}.rgp"), index))).collect();
    let ingest = Ingest::new(sandbox.path("store"));
    let mut shares = Vec::new();
    // With one thread, these are more than one round.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let error = pool.install(|| ingest.runs(&runs, |share| if share > 0.0 { Break(()) } else { Continue(()) }));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Interrupted);
    let kept = sandbox.runs("store").len() as u64;
    assert!((1..count as u64).contains(&kept));
    let rest = ingest.runs(&runs, |share| {
        shares.push(share);
        Continue(())
    });
    assert_eq!(rest.map(|rest| (rest.skipped, rest.stored)), Ok((kept, count as u64 - kept)));
    assert!(shares.is_sorted() && shares.last() == Some(&1.0), "{shares:?}");
    assert_eq!(sandbox.names("store"), sandbox.names("in"));
}

#[test]
fn the_shares_of_a_job_keep_their_order() {
    let sandbox = Sandbox::new();
    let runs = ["c", "a", "d", "b"].map(|name| Run::at(sandbox.capture(name, 0)));
    for first in [2, 0] {
        let ingest = Ingest::new(sandbox.path("store")).share("job", first as u64);
        ingest.runs(&runs[first..first + 2], |_| Continue(())).unwrap();
    }
    assert_eq!(sandbox.names("store"), ["c", "a", "d", "b"]);
}

#[test]
fn instructions_that_were_left_out_are_unknown_and_not_none() {
    let sandbox = Sandbox::new();
    let demo = sandbox.write("demo.rgp", fs::read(testdata("demo.rgp")).unwrap());
    Ingest::new(sandbox.path("store")).without_instructions().paths(&[&demo], |_| Continue(())).unwrap();
    let snapshot = sandbox.runs("store")[0].load().unwrap().remove(0);
    assert!(snapshot.table("mix").is_none() && !snapshot.table("counters").unwrap().is_empty());
    fs::remove_file(demo).unwrap();
    assert!(store::read(sandbox.path("store"), "mix").unwrap_err().message().contains("ingested without"));
    sandbox.capture("a.rgp", 0);
    sandbox.ingest("a.rgp", &[]);
    let mix = store::read(sandbox.path("store"), "mix").unwrap();
    assert_eq!(mix.notes(), ["it leaves out 1 capture, ingested without `mix`"]);
}
