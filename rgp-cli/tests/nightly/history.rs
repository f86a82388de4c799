//! The order of a history, and its last runs.

use crate::{JobFolder, benchmark, regressed, slowed};

/// Twelve builds that regress at the ninth, with the fourth to the seventh stored last.
fn backfilled(job: &mut JobFolder, tags: impl Fn(usize) -> String) {
    for build in [0, 1, 2, 7, 8, 9, 10, 11, 3, 4, 5, 6] {
        let name = format!("{build}.rgp");
        job.capture(&name, &if build >= 8 { regressed("gemm") } else { benchmark("gemm") });
        job.rgp(&format!("ingest {name} -o store {}", tags(build))).says(0, "1 capture stored");
    }
}

#[test]
fn backfilled_builds_go_in_their_place() {
    let mut job = JobFolder::new();
    let commits = job.repository(".", 12);
    backfilled(&mut job, |build| {
        format!("-t commit={} -t date=2026-03-{:02} -t release=v1.{build}", commits[build], build + 1)
    });
    for order in ["", "--order git", "--order date", "--order Release"] {
        let changes = job.rgp(&format!("trend store -f json {order}")).changes(&["commit", "date", "run", "verdict"]);
        assert_eq!(changes, [format!("{} 2026-03-09 8 slower", commits[8])], "{order}");
    }
    assert_eq!(job.rgp("trend store -f json --order given").changes(&["verdict"]), ["faster", "slower"]);
    job.rgp("trend store --order date").says(0, "From date=2026-03-09,commit=");

    let dates = |choice: &str| job.rgp(&format!("summary store#{choice} -f json")).changes(&["date"]);
    assert_eq!(dates("date>=2026-03-10,date<2026-03-12"), ["2026-03-10", "2026-03-11"]);
    assert_eq!(dates("release>v1.9"), ["2026-03-11", "2026-03-12"]);
    job.rgp("summary store#date>2027-01-01").says(2, "no run that is chosen has date>2027-01-01");
    job.rgp("summary store#date>=12")
        .says(2, "the tag `date` cannot be ordered: `12` and `2026-03-01` are not of one form");
    job.rgp("trend store --order commit").says(2, "tag `commit`: the runs cannot be ordered by it");
    job.rgp("trend store --order git:date").says(2, "has no commit `2026-03-01`");
    job.rgp("trend store --order build").says(2, "tag `build`: no run has it");
    job.rgp("ingest 0.rgp -o store -t commit=--output=x").says(0, "");
    job.rgp("trend store --order date").says(2, "0.rgp lacks it");
    job.rgp("trend store --order git").says(2, "has no commit `--output=x`");
}

#[test]
fn the_captures_own_dates_give_an_order() {
    let mut job = JobFolder::new();
    for day in 0..8u32 {
        let name = format!("captures/{}.rgp", 7 - day);
        job.capture(&name, &if day >= 4 { regressed("gemm") } else { benchmark("gemm") });
        // The header's `struct tm`: second, minute, hour, day, month, and years since 1900.
        let mut bytes = std::fs::read(job.path(&name)).unwrap();
        bytes[20..44].copy_from_slice(&[0, 30, 2, day + 1, 2, 126].map(u32::to_le_bytes).concat());
        std::fs::write(job.path(&name), bytes).unwrap();
    }
    job.rgp("ingest captures -o store").says(0, "8 captures stored");
    for history in ["captures", "store"] {
        let found = job.rgp(&format!("trend {history} --order captured -f json"));
        assert_eq!(found.changes(&["run", "verdict"]), ["4 slower"]);
    }
}

#[test]
fn benchmarks_without_tags_are_followed_apart() {
    let mut job = JobFolder::new();
    for build in 0..8 {
        let gemm = if build >= 4 { regressed("gemm") } else { benchmark("gemm") };
        job.capture(&format!("folders/{build}/blur/run-1.rgp"), &benchmark("blur"));
        job.capture(&format!("folders/{build}/gemm/run-1.rgp"), &gemm);
        job.capture(&format!("flat/blur-{build}.rgp"), &benchmark("blur"));
        job.capture(&format!("flat/gemm-{build}.rgp"), &gemm);
    }
    for history in ["folders", "flat"] {
        let found = job.rgp(&format!("trend {history} -f json"));
        assert_eq!(found.changes(&["benchmark", "key", "verdict"]), ["gemm capture slower", "gemm gemm_main slower"]);
    }
    std::fs::remove_dir_all(job.path("folders/7/blur")).unwrap();
    job.rgp("trend folders --tags-from-path {build}/{benchmark}")
        .says(0, "the last build, build=7, lacks the benchmark `blur`");
    job.rgp("trend folders --tags-from-path b{build}").says(2, "0: it does not match `b{build}`");
    job.rgp("trend folders --tags-from-path {build").says(2, "its braces are not in pairs");
}

#[test]
fn one_run_is_judged_by_ten_quiet_nights() {
    let mut job = JobFolder::new();
    for night in 1..=10 {
        job.capture(&format!("nights/{night}.rgp"), &benchmark("gemm"));
    }
    job.capture("quiet.rgp", &benchmark("gemm"));
    job.capture("slow.rgp", &slowed("gemm", 1.3));
    job.capture("slow-again.rgp", &slowed("gemm", 1.3));
    job.rgp("compare nights quiet.rgp").says(0, "No regression");
    let changes = job.rgp("compare nights slow.rgp -f json").says(1, "").changes(&["level", "verdict", "rank_p_value"]);
    assert_eq!(changes, ["capture slower null", "event slower null", "pipeline slower null"]);

    let trend = |last: &str| job.rgp(&format!("trend nights {last} -f json")).changes(&["capture", "key", "verdict"]);
    assert!(trend("quiet.rgp").is_empty() && trend("slow.rgp quiet.rgp").is_empty());
    for last in ["slow.rgp", "slow.rgp slow-again.rgp"] {
        assert_eq!(trend(last), ["slow.rgp capture pending", "slow.rgp gemm_main pending"]);
    }
}

#[test]
fn a_history_with_a_disturbed_night_proves_only_what_has_an_exact_cause() {
    let mut job = JobFolder::new();
    for night in 1..=10 {
        job.capture(&format!("nights/{night}.rgp"), &slowed("gemm", if night == 4 { 2.0 } else { 1.0 }));
    }
    job.capture("disturbed.rgp", &slowed("gemm", 2.0));
    job.capture("regressed.rgp", &regressed("gemm"));
    job.rgp("compare nights disturbed.rgp").says(0, "some rows look slower");
    job.rgp("compare nights regressed.rgp").says(1, "VGPRs 24 → 104");
    assert!(
        job.rgp("trend nights disturbed.rgp -f json")
            .says(0, "a disturbed run could do that")
            .changes(&["key"])
            .is_empty()
    );
    assert_eq!(job.rgp("trend nights regressed.rgp -f json").changes(&["verdict"]), ["pending"]);
}
