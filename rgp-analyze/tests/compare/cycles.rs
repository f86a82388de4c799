//! Captures that do not say how fast their clock ran.

use rgp_analyze::compare::{Level, Options, PartKind, TimeUnit, Verdict, compare, trend};
use rgp_analyze::store::Run;
use rgp_analyze::{Capture, Error};
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader, Work};

use crate::parts::share;
use crate::row;

/// gfx9 has no realtime samples, and a stated rate of 4 MHz is not believed.
fn capture(effort: f64, seed: u64, has_clock: bool) -> Capture {
    let mut frame = Frame::new(Gfx::Gfx9);
    frame.seed = seed;
    frame.noise = 0.005;
    let pipeline = frame.pipeline(Pipeline::compute("copy", Shader::new([Op::Load(20_000), Op::Wait, Op::Store])));
    frame.submit(Queue::Graphics, |commands| {
        _ = commands.push("Copy").run(Work::dispatch(pipeline, [64, 1, 1]).effort(effort)).pop()
    });
    let (mut contents, _) = frame.run();
    if !has_clock {
        contents.gpu.clock_hz = 4_000_000;
    }
    Capture::from_bytes(&format!("run-{seed}"), contents.legacy()).unwrap()
}

fn side(effort: f64, seeds: std::ops::Range<u64>) -> Vec<Run> {
    seeds.map(|seed| Run::of(&capture(effort, seed, false)).unwrap()).collect()
}

#[test]
fn cycles_are_the_attributed_time_of_all_waves() -> Result<(), Error> {
    let clocked = capture(1.0, 0, true);
    let unclocked = capture(1.0, 0, false);
    let busy_ns = clocked.summary()?.first().unwrap().busy_ns.unwrap() as f64;
    let expected = busy_ns * Frame::new(Gfx::Gfx9).gpu.clock_hz as f64 / 1e9;
    let cycles = unclocked.summary()?.first().unwrap().busy_cycles;
    assert!((cycles.unwrap() as f64 - expected).abs() < 4.0, "{cycles:?} against {expected}");
    assert_eq!(unclocked.summary()?.first().unwrap().busy_ns, None);
    assert_eq!(unclocked.events()?.iter().map(|event| event.attributed_cycles).sum::<Option<u64>>(), cycles);
    assert_eq!(unclocked.regions()?.first().unwrap().attributed_cycles, cycles);
    assert_eq!(unclocked.pipelines()?.first().unwrap().attributed_cycles, cycles);
    Ok(())
}

#[test]
fn runs_without_a_clock_are_compared_in_cycles() {
    let comparison = compare(&side(1.0, 0..5), &side(1.5, 5..10), &Options::default()).unwrap();
    assert_eq!((comparison.unit(), comparison.min_time()), (TimeUnit::Cycles, 1300));
    let copy = row(&comparison, "Copy");
    assert_eq!((copy.verdict, copy.base_ns, copy.new_ns, copy.lost_ns), (Verdict::Slower, None, None, None));
    assert_eq!(copy.change, Some(copy.new_cycles.unwrap() as f64 / copy.base_cycles.unwrap() as f64 - 1.0));
    assert!((copy.change.unwrap() - 0.5).abs() < 0.05 && copy.cause.unwrap().contains(" clocks each"));
    assert!(share(&comparison, "Copy", |part| part.part == PartKind::LongerWaves && part.lost_ns.is_none()) > 0.9);
}

#[test]
fn a_trend_goes_by_cycles() {
    let trend = trend(&[side(1.0, 0..5), side(1.5, 5..10)].concat(), &Options::default()).unwrap();
    let whole = trend.rows().first().unwrap();
    assert_eq!((whole.level, whole.run, whole.verdict, whole.base_ns), (Level::Capture, 5, Verdict::Slower, None));
    assert_eq!(whole.lost_cycles, Some(whole.times().lost()));
    assert!(trend.series().iter().all(|point| point.ns.is_none() && point.cycles.is_some()));
}

#[test]
fn one_run_without_a_clock_puts_all_in_cycles() {
    let mixed: Vec<_> = (0..10).map(|seed| Run::of(&capture(1.0, seed, seed != 7)).unwrap()).collect();
    for (base, new) in [(&mixed[..5], &mixed[5..]), (&mixed[5..], &mixed[..5])] {
        let comparison = compare(base, new, &Options::default()).unwrap();
        let whole = row(&comparison, "capture");
        assert_eq!((comparison.unit(), whole.base_ns, whole.new_ns), (TimeUnit::Cycles, None, None));
        let median = |runs: &[Run]| {
            let mut cycles: Vec<_> =
                runs.iter().map(|run| run.load().unwrap()[0].summary().busy_cycles.unwrap()).collect();
            cycles.sort_unstable();
            cycles[2] as i64
        };
        assert!((whole.base_cycles.unwrap() - median(base)).abs() <= 1, "{whole:?}");
        assert!((whole.new_cycles.unwrap() - median(new)).abs() <= 1, "{whole:?}");
        assert!(whole.change.unwrap().abs() < 0.1 && !comparison.has_regression(), "{whole:?}");
    }
    let trend = trend(&mixed, &Options::default()).unwrap();
    assert!(trend.rows().is_empty() && trend.series().iter().all(|point| point.ns.is_none()));
}
