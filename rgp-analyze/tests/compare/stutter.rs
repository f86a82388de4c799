//! A slowdown in a minority of the new runs.

use rgp_analyze::compare::{Comparison, Options, Verdict, compare};

use crate::{frame, row, run, with_light};

/// `Light` takes twice as long in the first `slow[0]` base runs and the first `slow[1]` new ones.
fn with_slow_runs(runs: u64, slow: [u64; 2]) -> Comparison {
    let [base, new] = [0, 1].map(|side| {
        let passes = |index| with_light(|light| light.effort = if index < slow[side] { 2.0 } else { 1.0 });
        (0..runs).map(|index| run(&frame(&passes(index), 100 * side as u64 + index))).collect::<Vec<_>>()
    });
    compare(&base, &new, &Options::default()).unwrap()
}

#[test]
fn stutter_is_reported_and_not_called_the_same() {
    for slow in [2, 3] {
        let comparison = with_slow_runs(8, [0, slow]);
        let light = row(&comparison, "Light");
        assert_eq!((light.verdict, light.stutter_runs, light.highlight), (Verdict::Unsure, Some(slow), true));
        assert!((light.stutter_change.unwrap() - 1.0).abs() < 0.1, "{light:?}");
        assert!(light.cause.unwrap().starts_with(&format!("stutter: {slow} of 8 new runs")));
        assert_eq!(row(&comparison, "Blur").verdict, Verdict::Same);
        assert!(comparison.headline().contains("stutters") && comparison.may_have_regression());
        assert!(!comparison.has_regression());
    }
}

#[test]
fn enough_runs_prove_stutter() {
    let comparison = with_slow_runs(30, [0, 12]);
    assert_eq!(row(&comparison, "Light").verdict, Verdict::Slower);
    assert!(comparison.has_regression() && comparison.headline().contains("stutter"));
}

#[test]
fn one_slow_run_or_slow_runs_on_both_sides_are_no_stutter() {
    for slow in [[0, 1], [2, 3], [3, 0]] {
        let comparison = with_slow_runs(8, slow);
        assert!(comparison.rows().iter().all(|row| row.stutter_runs.is_none()), "{slow:?}");
    }
}
