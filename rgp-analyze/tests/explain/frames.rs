//! Findings about a frame: barriers, passes, contexts, the driver's own work and the display.

use rgp_analyze::tables::{Bound, Finding, Rule};
use rgp_analyze::{Capture, Query};
use rgp_synth::marker::{layout, sync};
use rgp_synth::{Frame, Gfx, Pipeline, Queue, Work};

use crate::rules::{fires, is_silent};
use crate::{MANY, frame, rules_of, sound, untimed};

fn demo() -> Capture {
    Capture::open(rgp_synth::testdata("demo.rgp")).unwrap()
}

fn graphics(name: &str) -> Option<Capture> {
    Some(Capture::open(rgp_synth::corpus()?.join(format!("graphics/{name}.rgp"))).unwrap())
}

fn findings(capture: &Capture, query: Query) -> Vec<Finding> {
    capture.table("explain", &query).unwrap().rows().unwrap().to_vec()
}

#[track_caller]
fn first_of(rule: Rule, findings: &[Finding]) -> &Finding {
    findings.iter().find(|one| one.rule == rule).unwrap_or_else(|| panic!("no {rule} in {findings:#?}"))
}

fn open(frame: &Frame) -> Capture {
    Capture::from_bytes("modelled", frame.run().0.legacy()).unwrap()
}

/// One slow wave, then full dispatches of about a fifth of its time each, with a barrier after all but the last.
fn straggler_then_work(has_first_barrier: bool) -> Frame {
    untimed(frame(sound(), |commands, kernel| {
        commands.run(Work::dispatch(kernel, [1, 1, 1]).effort(40.0));
        if has_first_barrier {
            commands.barrier(sync::WAIT_CS);
        }
        commands.dispatch(kernel, MANY).barrier(sync::WAIT_CS).dispatch(kernel, MANY)
    }))
}

#[test]
fn removing_a_barrier_saves_what_its_bound_says() {
    let fenced = straggler_then_work(true);
    let found = fires(Rule::BarrierDrain, &fenced, &["event 1", "a bound", "only you know the dependencies"]);
    let span_ns = |frame: &Frame| open(frame).summary().unwrap().first().unwrap().span_ns.unwrap();
    let saved_ns = span_ns(&fenced) - span_ns(&straggler_then_work(false));
    let bound_ns = found.if_removed_ns.unwrap();
    assert!((0.9..1.1).contains(&(bound_ns as f64 / saved_ns as f64)), "{bound_ns} for {saved_ns}");
    // The next barrier keeps the second dispatch out, unless the slow wave moves to another queue.
    assert!(found.if_moved_ns.unwrap() > bound_ns * 18 / 10, "{found:?}");
}

#[test]
fn a_barrier_with_no_work_after_it_has_no_drain_to_save() {
    let last = frame(sound(), |commands, kernel| {
        commands.run(Work::dispatch(kernel, [1, 1, 1]).effort(40.0)).barrier(sync::WAIT_CS)
    });
    is_silent(Rule::BarrierDrain, &last);
}

#[test]
fn any_barrier_can_be_asked_about() {
    let found = findings(&demo(), Query::default().event(49));
    assert_eq!(rules_of(&found), [Rule::BarrierDrain]);
    let barrier = demo().barriers().unwrap().into_iter().find(|barrier| barrier.event == 49).unwrap();
    assert!(found[0].if_removed_ns < found[0].if_moved_ns && found[0].if_moved_ns <= barrier.duration_ns);
    assert!(found[0].at_stake_ns > Some(200_000) && found[0].share < Some(0.12), "{found:?}");
}

fn thin_pass(queue_of_other_work: Option<Queue>) -> Frame {
    let mut frame = untimed(frame(sound(), |commands, kernel| {
        commands.push("Thin").run(Work::dispatch(kernel, [200, 1, 1]).effort(40.0)).pop().barrier(sync::WAIT_CS)
    }));
    let other = frame.pipeline(Pipeline::compute("other", sound()));
    if let Some(queue) = queue_of_other_work {
        frame.submit(queue, |commands| _ = commands.push("Other").dispatch(other, MANY).pop());
    }
    frame
}

#[test]
fn moving_work_beside_a_pass_saves_what_its_bound_says() {
    let serial = thin_pass(Some(Queue::Graphics));
    let found =
        fires(Rule::Overlap, &serial, &["`Thin`", "compute queue", "a bound", "only you know the dependencies"]);
    let span_ns = |frame: &Frame| open(frame).summary().unwrap().first().unwrap().span_ns.unwrap();
    let saved_ns = span_ns(&serial) - span_ns(&thin_pass(Some(Queue::Compute)));
    let bound_ns = found.if_moved_ns.unwrap();
    assert!((0.9..1.1).contains(&(bound_ns as f64 / saved_ns as f64)), "{bound_ns} for {saved_ns}");
    assert!(found.if_removed_ns > found.if_moved_ns);
}

#[test]
fn a_pass_with_no_other_work_on_its_queue_gains_nothing() {
    is_silent(Rule::Overlap, &thin_pass(None));
    is_silent(Rule::Overlap, &thin_pass(Some(Queue::Compute)));
}

#[test]
fn a_full_pass_is_listed_only_when_asked_about() {
    let found = findings(&demo(), Query::default().region("Bloom"));
    assert!(first_of(Rule::Overlap, &found).title.contains("`Post/Bloom`"));
}

#[test]
fn a_finding_does_not_depend_on_the_filter() {
    let capture = demo();
    let whole = findings(&capture, Query::default());
    // No shader of these runs elsewhere.
    for region in ["Terrain", "Props", "Characters", "Foliage", "Simulate", "Tonemap"] {
        // These rules sum over all events that the filters keep.
        let sums = [Rule::BarrierDrain, Rule::Overlap, Rule::SmallDispatch, Rule::DriverWork];
        let found = findings(&capture, Query::default().region(region));
        let of_shaders: Vec<_> =
            found.iter().filter(|one| !sums.contains(&one.rule) && one.share > Some(0.01)).collect();
        assert!(!of_shaders.is_empty(), "{region}");
        for one in of_shaders {
            let is_same = |other: &Finding| {
                (&other.title, &other.evidence, other.at_stake_ns, other.share)
                    == (&one.title, &one.evidence, one.at_stake_ns, one.share)
            };
            assert!(whole.iter().any(is_same), "only under {region}: {one:#?}");
        }
    }
}

#[test]
fn a_transitions_small_work_is_put_down_to_its_barrier() {
    let transitions = untimed(frame(sound(), |commands, kernel| {
        let expand = Work::dispatch(kernel, [4, 1, 1]).effort(10.0);
        commands.push("Shadows").barrier_with(1, sync::WAIT_ALL, &[(layout::DEPTH_DECOMPRESS, Some(expand))]).pop()
    }));
    fires(Rule::DriverWork, &transitions, &["barrier 0 in `Shadows`", "Batch the layout transitions"]);
    is_silent(Rule::SmallDispatch, &transitions);
}

#[test]
fn the_drivers_clears_and_builds_are_named_and_not_told_to_grow() {
    let Some((deferred, rays)) = graphics("deferred-navi31").zip(graphics("rays-navi33")) else { return };
    let found = findings(&deferred, Query::default());
    let clears = found.iter().find(|one| one.advice.starts_with("Batch the clears")).unwrap();
    assert!(clears.evidence.contains("`render pass colour clear` in `Frame/G-buffer`"), "{clears:?}");
    assert_eq!(first_of(Rule::SmallDispatch, &found).events, Some(3));

    let found = findings(&rays, Query::default());
    assert!(found[0].advice.starts_with("Batch the builds") && found[0].share > Some(0.7), "{found:#?}");
    assert!(found[0].evidence.contains("`vkCmdBuildAccelerationStructuresKHR(blas_count=1, tlas_count=0)`"));
    assert!(found[1..].iter().all(|one| !one.region.as_ref().unwrap().starts_with("vkCmdBuild")), "{found:#?}");
}

fn rolling_draws(rolls: usize) -> Frame {
    let mut frame = untimed(Frame::new(Gfx::Gfx11));
    let material = frame.pipeline(Pipeline::graphics("material", sound(), Some(sound())));
    frame.submit(Queue::Graphics, |commands| {
        for _ in 0..=rolls {
            commands.run(Work::draw(material, 3, 0).effort(10.0).context_roll());
        }
    });
    frame
}

#[test]
fn many_rolls_in_flight_wait_for_a_context() {
    fires(Rule::ContextWait, &rolling_draws(12), &["started late, waiting for a free context", "a guess"]);
    is_silent(Rule::ContextWait, &rolling_draws(5));
}

#[test]
fn a_draw_that_started_late_is_not_blamed_on_its_pipeline() {
    let Some(capture) = graphics("deferred-navi31") else { return };
    let found = findings(&capture, Query::default().region("G-buffer"));
    assert_eq!(first_of(Rule::ContextWait, &found).event, Some(47));
    assert!(!rules_of(&found).contains(&Rule::Hotspot), "{found:#?}");
}

#[test]
fn a_second_round_is_not_called_stragglers() {
    let Some(capture) = graphics("unlabelled-navi33") else { return };
    let found = findings(&capture, Query::default());
    let round = first_of(Rule::PartialRound, &found);
    assert!(round.event == Some(49) && round.evidence.contains("1,056") && round.evidence.contains("1,024"));
    assert!(!rules_of(&found).contains(&Rule::LongTail), "{found:#?}");
}

#[test]
fn parts_never_exceed_their_whole_and_there_is_no_verdict_without_frames() {
    let Some(capture) = graphics("tasks-navi33") else { return };
    let summary = capture.summary().unwrap().first().unwrap();
    assert_eq!(summary.bound, None);
    let found = findings(&capture, Query::default());
    assert!(!rules_of(&found).contains(&Rule::CpuBound));
    assert!(found.iter().all(|one| one.at_stake_ns <= summary.span_ns));
    let barriers = first_of(Rule::BarrierDrain, &found);
    assert!(barriers.if_removed_ns <= barriers.if_moved_ns && barriers.if_moved_ns <= barriers.at_stake_ns);
    let cost_ns: Option<i64> = capture.barriers().unwrap().iter().map(|barrier| barrier.cost_ns).sum();
    let cost = rgp_analyze::units::duration(cost_ns.unwrap());
    assert!(barriers.evidence.contains(&format!("{cost} of all wave slots")), "{barriers:?}");
}

fn frames_of(period_ns: u64, count: usize) -> Frame {
    let mut frame = untimed(Frame::new(Gfx::Gfx11));
    let kernel = frame.pipeline(Pipeline::compute("kernel", sound()));
    for _ in 0..count {
        frame.cpu_gap(period_ns).submit(Queue::Graphics, |commands| _ = commands.dispatch(kernel, MANY)).present();
    }
    frame
}

#[test]
fn frames_that_keep_to_a_displays_period_are_display_bound() {
    let bound = |frame: &Frame| open(frame).summary().unwrap().first().unwrap().bound;
    for period_ns in [16_666_667, 6_944_444] {
        assert_eq!(bound(&frames_of(period_ns, 3)), Some(Bound::Display));
    }
    assert_eq!(bound(&frames_of(15_000_000, 3)), Some(Bound::Cpu));
    assert_eq!(bound(&frames_of(16_666_667, 1)), None);
    fires(Rule::DisplayBound, &frames_of(6_944_444, 3), &["vsync", "of a frame's 6.94 ms"]);
    is_silent(Rule::CpuBound, &frames_of(6_944_444, 3));
}

#[test]
fn findings_name_the_apis_stage_the_short_hash_and_the_labels() {
    let capture = demo();
    let found = findings(&capture, Query::default().region("Shadows"));
    let waits = first_of(Rule::MemoryWait, &found);
    let name = format!("the vertex shader (gs) of pipeline {} in `Shadows/Cascade #`", waits.pipeline.unwrap().short());
    assert!(waits.title.contains(&name), "{waits:?}");
}
