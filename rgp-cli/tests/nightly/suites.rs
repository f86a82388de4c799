//! Several benchmarks in one comparison.

use crate::{JobFolder, KernelLaunch, benchmark, regressed};

const SLOWER_GEMM: [&str; 2] = ["gemm capture slower", "gemm pipeline slower"];

fn slower_wholes_and_pipelines(job: &JobFolder, arguments: &str) -> Vec<String> {
    let mut changes =
        job.rgp(&format!("compare {arguments} -f json")).says(1, "").changes(&["benchmark", "level", "verdict"]);
    changes.retain(|change| !change.contains("event"));
    changes
}

#[test]
fn benchmarks_are_matched_by_name_in_every_layout() {
    for layout in ["{}/run-#/capture-1.rgp", "{}/run-#.rgp", "{}-#.rgp", "{}_run#.rgp", "{}/take#.rgp"] {
        let mut job = JobFolder::new();
        for name in ["blur", "gemm"] {
            let pattern = layout.replace("{}", name);
            job.repeats(&format!("monday/{pattern}"), &benchmark(name));
            job.repeats(&format!("tuesday/{pattern}"), &if name == "gemm" { regressed(name) } else { benchmark(name) });
        }
        assert_eq!(slower_wholes_and_pipelines(&job, "monday tuesday"), SLOWER_GEMM, "{layout}");
    }
}

#[test]
fn benchmarks_with_the_same_kernels_stay_apart_by_name_or_tag() {
    let mut job = JobFolder::new();
    for name in ["blur", "gemm"] {
        job.repeats(&format!("nights/1/{name}/run-#.rgp"), &benchmark("scene"));
        job.repeats(
            &format!("nights/2/{name}/run-#.rgp"),
            &if name == "gemm" { regressed("scene") } else { benchmark("scene") },
        );
    }
    job.rgp("ingest nights -o store --tags-from-path {night}/{scene}").says(0, "16 captures");
    for sides in ["nights/1 nights/2", "store#night=1 store#night=2 --by scene", "store#night=1 nights/2 --by scene"] {
        assert_eq!(slower_wholes_and_pipelines(&job, sides), SLOWER_GEMM, "{sides}");
    }
    job.rgp("compare store#night=1 store#night=2 --by scenery")
        .says(2, "tag `scenery`: no run has it; choose from night, scene");
    job.rgp("compare nights/1 nights/2 -o a.html").says(1, "Regression in 1 of 2 benchmarks");
    job.rgp("compare nights/1 nights/2 --benchmark scan").says(2, "choose from `gemm`, `blur`");
}

#[test]
fn different_work_is_never_pooled() {
    let mut job = JobFolder::new();
    for (side, gemm) in [("base", benchmark("gemm")), ("new", regressed("gemm"))] {
        job.repeats(&format!("{side}/run-#.rgp"), &benchmark("blur"));
        job.repeats(&format!("{side}/run-1#.rgp"), &gemm);
        job.capture(&format!("single-{side}/blur.rgp"), &benchmark("blur"));
        job.capture(&format!("single-{side}/gemm.rgp"), &gemm);
    }
    assert_eq!(
        slower_wholes_and_pipelines(&job, "base new"),
        ["gemm_prepare capture slower", "gemm_prepare pipeline slower"]
    );
    let text = job.rgp("compare single-base single-new").says(4, "what looks slower in 1 of 2 benchmarks").out;
    assert!(text.contains("gemm: pipeline gemm_main"), "{text}");
}

#[test]
fn a_benchmark_that_one_side_lacks_is_named() {
    let mut job = JobFolder::new();
    for folder in ["monday/blur", "monday/scan", "tuesday/blur"] {
        job.repeats(&format!("{folder}/run-#.rgp"), &benchmark(folder.split_once('/').unwrap().1));
    }
    let lacking = job
        .rgp("compare monday tuesday -f json --also a.md --also a.xml")
        .says(3, "the new build lacks the benchmark `scan`");
    assert_eq!(lacking.changes(&["benchmark", "verdict"]), ["scan removed"]);
    assert!(job.read("a.md").contains("| `scan` | removed |") && job.read("a.xml").contains(r#"failures="1""#));
    job.rgp("compare monday tuesday --allow-missing").says(0, "lacks the benchmark `scan`");
    job.rgp("compare tuesday monday").says(0, "the base lacks the benchmark `scan`");
}

#[test]
fn suites_with_nothing_in_common_are_not_paired() {
    let mut job = JobFolder::new();
    for (side, names) in [("monday", ["blur", "gemm"]), ("tuesday", ["fft", "scan"])] {
        for (groups, name) in (side.len() as u32..).zip(names) {
            let launch = KernelLaunch { name: name.into(), vgprs: 24, groups, effort: 1.0 };
            job.capture(&format!("{side}/{name}.rgp"), &[launch]);
        }
    }
    job.rgp("compare monday tuesday").says(2, "the base has `blur`, `gemm`, and the new build `fft`, `scan`");
}

#[test]
fn more_benchmarks_ask_for_more_evidence() {
    let mut job = JobFolder::new();
    // Noise that leaves the corrected test, and not the rank test, with the greater p.
    for (run, effort) in [1.0, 1.1, 1.2, 1.3].into_iter().enumerate() {
        job.capture(&format!("base/gemm/run-{run}.rgp"), &crate::slowed("gemm", effort));
        job.capture(&format!("new/gemm/run-{run}.rgp"), &crate::slowed("gemm", effort + 0.35));
    }
    for side in ["base", "new"] {
        job.repeats(&format!("{side}/blur/run-#.rgp"), &benchmark("blur"));
    }
    let p = |sides: &str| {
        let rows: Vec<serde_json::Value> =
            serde_json::from_str(&job.rgp(&format!("compare {sides} -f json")).out).unwrap();
        rows.iter().find(|row| row["key"] == "gemm_main").unwrap()["p_value"].as_f64().unwrap()
    };
    assert!((p("base new") / p("base/gemm new/gemm") - 2.0).abs() < 1e-9);
}

#[test]
fn a_kernel_can_be_told_apart_by_its_launch_size() {
    let mut job = JobFolder::new();
    let launch = |groups, effort| KernelLaunch { name: "gemm".into(), vgprs: 24, groups, effort };
    job.repeats("base/run-#.rgp", &[launch(48, 1.0), launch(96, 1.0)]);
    job.repeats("new/run-#.rgp", &[launch(48, 1.5), launch(96, 1.0)]);
    let changes = job.rgp("compare base new --by-size -f json").changes(&["level", "key"]);
    assert_eq!(changes, ["capture capture", "event event 0: gemm [48×1×1]", "pipeline gemm [48×1×1]"]);
}
