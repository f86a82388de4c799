//! The job of `docs/nightly.md`, with modelled captures in place of `rgp capture`.

use crate::{JobFolder, benchmark, regressed};

const REGRESSED_FROM: usize = 12;

/// The lines that run `rgp` in the page's first section, which follow the capturing.
fn documented_commands() -> [&'static str; 3] {
    let page = include_str!("../../../docs/nightly.md");
    let section = page.split("\n## ").find(|section| section.starts_with("A nightly job")).unwrap();
    section.lines().filter_map(|line| line.strip_prefix("rgp ")).collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn one_regression_in_twenty_commits_is_found_at_its_commit_and_nothing_else_is() {
    let [ingest, compare, trend] = documented_commands();
    let mut job = JobFolder::new();
    let commits = job.repository("engine", 20);
    // Every other commit as it came, and then the rest from the newest back.
    for index in (0..20).step_by(2).chain((0..20).rev().step_by(2)) {
        for name in ["blur", "gemm", "scan"] {
            let launches = if name == "gemm" && index >= REGRESSED_FROM { regressed(name) } else { benchmark(name) };
            job.repeats(&format!("captures/{}/{name}/run-#/capture-1.rgp", commits[index]), &launches);
        }
        job.rgp(ingest).says(0, "12 captures stored");
        std::fs::remove_dir_all(job.path("captures")).unwrap();
    }

    let compare_at =
        |index: usize| job.rgp(&compare.replace("$previous", &commits[index - 1]).replace("$commit", &commits[index]));
    for index in [1, REGRESSED_FROM - 1, REGRESSED_FROM + 1, 19] {
        compare_at(index).says(0, "in 3 benchmarks");
    }
    compare_at(REGRESSED_FROM).says(1, "Regression in 1 of 3 benchmarks.");
    assert!(
        job.read("comment.md").contains("| `gemm` | **slower** | `pipeline gemm_main` |"),
        "{}",
        job.read("comment.md")
    );
    let junit = job.read("junit.xml");
    assert!(["blur", "gemm", "scan"].iter().all(|name| junit.contains(&format!("classname=\"rgp.{name}.pipeline\""))));

    job.rgp(trend).says(0, "");
    let markdown = job.read("trend.md");
    let commit = &commits[REGRESSED_FROM];
    assert!(markdown.starts_with("**1 lasting change in 3 benchmarks.**"), "{markdown}");
    let kernel = format!("| `commit={commit}` | `gemm` | **slower** | `pipeline gemm_main` |");
    assert!(markdown.lines().any(|line| line.starts_with(&kernel) && line.contains("VGPRs 24 → 104")), "{markdown}");
    assert_eq!(
        job.rgp(&trend.replace("--output trend.md", "--format json")).changes(&[
            "commit",
            "benchmark",
            "key",
            "verdict"
        ]),
        [format!("{commit} gemm capture slower"), format!("{commit} gemm gemm_main slower")]
    );
    job.rgp("trend store").says(0, "the tag `commit` cannot be ordered");
}
