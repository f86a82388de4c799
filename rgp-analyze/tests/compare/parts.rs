//! The parts of a change, on frames in which one thing was changed.

use rgp_analyze::compare::{ChangePart, Comparison, Options, PartKind, compare};
use rgp_analyze::store::runs;
use rgp_analyze::tables::{LedgerCause, StateCause, WaveState};
use rgp_synth::{corpus, testdata};

use crate::{at_clock, compare_frames, compare_passes, frame, pass, passes, row, run, with_light};

pub(crate) fn assert_parts_add_up(comparison: &Comparison) {
    let mut sums = vec![0; comparison.rows().len()];
    for part in comparison.parts() {
        sums[part.row as usize] += part.lost();
    }
    assert_eq!(sums, comparison.rows().iter().map(|row| row.times().lost()).collect::<Vec<_>>());
}

/// The share of a row's change that these parts have.
pub(crate) fn share(comparison: &Comparison, key: &str, is_counted: impl Fn(&ChangePart) -> bool) -> f64 {
    assert_parts_add_up(comparison);
    comparison.parts().iter().filter(|part| &*part.key == key && is_counted(part)).filter_map(|part| part.share).sum()
}

fn assert_mostly(comparison: &Comparison, key: &str, kind: PartKind) {
    let found = share(comparison, key, |part| part.part == kind);
    assert!((0.85..1.15).contains(&found), "{kind} has {found} of {:?}", row(comparison, key));
    let explained = comparison.explained_rows().find(|change| &*change.row.key == key).unwrap();
    assert_eq!(explained.cause.largest_part(), Some(kind), "{}", explained.cause);
}

#[test]
fn each_kind_of_change_goes_to_its_own_part() {
    let cases = [
        (with_light(|light| light.groups = 192), PartKind::MoreWaves),
        (with_light(|light| light.effort = 2.0), PartKind::LongerWaves),
        (with_light(|light| light.vgprs = 200), PartKind::FewerInFlight),
        ([passes(), vec![pass("Skin", "skin", 7)]].concat(), PartKind::Added),
        (passes()[..2].to_vec(), PartKind::Removed),
    ];
    for (new, kind) in cases {
        assert_mostly(&compare_passes(&passes(), &new), "capture", kind);
    }
    assert_mostly(&at_clock(&passes(), 0.8), "capture", PartKind::Clock);
}

#[test]
fn two_factors_share_a_change_by_their_logarithms_and_swapping_only_turns_signs() {
    let base = [run(&frame(&passes(), 0))];
    let new = [run(&frame(&with_light(|light| (light.groups, light.effort) = (192, 4.0)), 1))];
    let forward = compare(&base, &new, &Options::default()).unwrap();
    let backward = compare(&new, &base, &Options::default()).unwrap();
    for (kind, expected) in
        [(PartKind::MoreWaves, 1.0 / 3.0), (PartKind::LongerWaves, 2.0 / 3.0), (PartKind::Other, 0.0)]
    {
        let [there, back] =
            [&forward, &backward].map(|comparison| share(comparison, "Light", |part| part.part == kind));
        assert!((there - expected).abs() < 0.02 && (there - back).abs() < 1e-3, "{kind}: {there} and {back}");
    }
    let cause = row(&forward, "Light").cause.unwrap();
    assert!(cause.starts_with("longer waves (+") && cause.contains("; more waves (+"), "{cause}");
}

#[test]
fn more_short_waves_beside_long_ones_do_not_make_the_waves_shorter() {
    let mut base = passes();
    base[0].effort = 10.0;
    let mut new = base.clone();
    new[1].groups *= 4;
    assert_mostly(&compare_passes(&base, &new), "capture", PartKind::MoreWaves);
}

#[test]
fn longer_waves_go_to_their_states_and_the_registers_follow() {
    let comparison = compare_frames(|seed, is_new| {
        let slow = with_light(|light| (light.effort, light.vgprs) = (4.0, 104));
        let mut frame = frame(&if is_new { slow } else { passes() }, seed);
        frame.instruction_engines = 1;
        frame
    });
    let is_memory_wait = |part: &ChangePart| (part.state, part.on) == (Some(WaveState::Wait), Some(StateCause::Vmem));
    let longer = share(&comparison, "Light", |part| part.part == PartKind::LongerWaves);
    assert!(share(&comparison, "Light", is_memory_wait) > 0.95 * longer);
    let cause = row(&comparison, "Light").cause.unwrap();
    let phrases: Vec<_> = cause.split("; ").collect();
    assert!(
        phrases[0].starts_with("longer waves") && phrases[0].ends_with("mostly waiting for vector memory"),
        "{cause}"
    );
    assert!(phrases.last().unwrap().starts_with("VGPRs 24 → 104"), "{cause}");
}

#[test]
fn fewer_in_flight_go_to_the_causes_of_the_ledger() {
    let [base, new] = ["runs/before", "runs/after"].map(|side| runs(testdata(side)).unwrap());
    let limited = compare(&base, &new, &Options::default()).unwrap();
    assert!(share(&limited, "Lighting", |part| part.cause == Some(LedgerCause::Limit)) > 0.7);

    // Small dispatches that ran side by side, until barriers came between them.
    let serial = compare_frames(|seed, is_new| {
        let mut passes = passes();
        for pass in &mut passes {
            pass.groups = 4;
            pass.barriers = usize::from(is_new);
        }
        passes[2].barriers = 1;
        frame(&passes, seed)
    });
    assert_mostly(&serial, "capture", PartKind::FewerInFlight);
    assert!(share(&serial, "capture", |part| part.cause == Some(LedgerCause::Drain)) > 0.8);
}

#[test]
fn eight_times_the_loads_are_not_put_down_to_one_wave_less() {
    let Some(corpus) = corpus() else { return };
    let [base, new] = ["base", "regressed"].map(|side| runs(corpus.join("modelled/compare").join(side)).unwrap());
    assert_mostly(&compare(&base, &new, &Options::default()).unwrap(), "Frame/Post/=Blur", PartKind::LongerWaves);
}
