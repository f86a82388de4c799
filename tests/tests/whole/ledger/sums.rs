//! However it is cut, the ledger adds up.

use std::path::Path;

use rgp_analyze::{Capture, Query, batch};

use super::{by, ledger, sum};
use crate::built::demo;

#[test]
fn every_capture_of_the_corpus_with_a_clock_and_a_size_adds_up_to_its_span() {
    fn gather(folder: &Path, paths: &mut Vec<std::path::PathBuf>) {
        paths.push(folder.into());
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                gather(&path, paths);
            } else if path.extension().is_some_and(|extension| extension != "json" && extension != "att") {
                paths.push(path);
            }
        }
    }
    let Some(corpus) = rgp_synth::corpus() else { return };
    let mut paths = Vec::new();
    gather(&corpus, &mut paths);
    let checked = batch::map(&paths, |path| {
        let capture = Capture::open(path).ok()?;
        let summary = capture.summary().ok()?.first()?;
        let span_ns = summary.wave_slots.and(summary.span_ns)?;
        assert_eq!(sum(&ledger(&capture, &Query::default())), span_ns, "{}", path.display());
        Some(())
    });
    let count = checked.iter().flatten().count();
    assert!(count > 60, "only {count} captures");
}

#[test]
fn causes_regions_and_buckets_are_sums_of_the_same_rows() {
    let capture = demo();
    let rows = ledger(&capture, &Query::default());
    assert!(rows.is_sorted_by(|a, b| a.gpu_ns >= b.gpu_ns));
    let buckets = ledger(&capture, &by("time").set("buckets", 50).unwrap());
    for total in ledger(&capture, &by("cause")) {
        let gpu_ns = total.gpu_ns.unwrap();
        assert_eq!(sum(rows.iter().filter(|row| row.cause == total.cause)), gpu_ns);
        assert!(sum(buckets.iter().filter(|row| row.cause == total.cause)).abs_diff(gpu_ns) <= 50, "{total:?}");
    }
    for total in ledger(&capture, &by("region")) {
        let own = rows.iter().filter(|row| row.cause == total.cause && row.region == total.region);
        assert_eq!(Some(sum(own)), total.gpu_ns);
    }
    let buckets: Vec<_> = buckets.chunk_by(|a, b| a.start_ns == b.start_ns).collect();
    assert_eq!(buckets.len(), 50);
    for bucket in buckets {
        assert_eq!(sum(bucket), bucket[0].end_ns.unwrap() - bucket[0].start_ns.unwrap());
    }
}

#[test]
fn shares_stay_true_in_buckets_of_a_nanosecond() {
    let capture = demo();
    let window = |query: Query| query.from_ns(1_000_000).to_ns(1_000_500);
    let buckets = ledger(&capture, &window(by("time")).set("buckets", 500).unwrap());
    let totals = ledger(&capture, &window(by("cause")));
    assert!(totals.len() > 1);
    for total in totals {
        let shares: f64 = buckets.iter().filter(|row| row.cause == total.cause).map(|row| row.share).sum();
        assert!((shares - total.gpu_ns.unwrap() as f64).abs() <= 1.0, "{shares} against {total:?}");
    }
}

#[test]
fn a_window_cuts_the_ledger_and_a_label_chooses_its_rows() {
    let capture = demo();
    let whole = ledger(&capture, &by("cause"));
    let early = ledger(&capture, &by("cause").to_ns(1_000_000));
    let late = ledger(&capture, &by("cause").from_ns(1_000_000));
    assert_eq!(sum(&early) + sum(&late), sum(&whole));
    for total in &whole {
        let halves = sum(early.iter().chain(&late).filter(|row| row.cause == total.cause));
        assert!(halves.abs_diff(total.gpu_ns.unwrap()) <= 2, "{total:?}");
    }
    assert_eq!(sum(&ledger(&capture, &Query::default().from_ns(900_000).to_ns(1_000_000))), 100_000);

    let post = ledger(&capture, &Query::default().region("Post"));
    let mut all = ledger(&capture, &Query::default());
    all.retain(|row| row.region.as_deref().is_some_and(|path| path.starts_with("Post")));
    assert_eq!(post, all);
    let over_time = ledger(&capture, &by("time").region("Post").set("buckets", 10).unwrap());
    assert!(sum(&over_time).abs_diff(sum(&post)) <= post.len() as u64);
}

#[test]
fn more_waves_than_the_file_has_slots_share_them() {
    let (mut frame, compute, _) = crate::built::frame(rgp_synth::Gfx::Gfx11);
    frame.gpu.units = 2;
    frame.submit(rgp_synth::Queue::Graphics, |commands| {
        commands.dispatch(compute, [2048, 1, 1]).dispatch(compute, [1024, 1, 1]);
    });
    let mut built = frame.run().0;
    built.gpu.units = 1;
    let capture = crate::built::open(&built);
    let summary = capture.summary().unwrap().first().unwrap();
    assert!(summary.occupancy > Some(1.5), "{summary:?}");
    let rows = ledger(&capture, &Query::default());
    assert_eq!(Some(sum(&rows)), summary.span_ns);
    assert!((1.9..2.1).contains(&(rows[0].share / rows[1].share)), "{rows:#?}");
}
