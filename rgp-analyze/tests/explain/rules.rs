use rgp_analyze::Capture;
use rgp_analyze::tables::{Finding, Rule};
use rgp_synth::Op::*;
use rgp_synth::marker::sync;
use rgp_synth::{Frame, Gfx, Pipeline, Queue, Shader, Work};

use crate::{MANY, dispatched, explain, frame, rules_of, sound, untimed};

/// The rule's finding, whose title, evidence and advice together hold all of `words`.
#[track_caller]
pub(crate) fn fires(rule: Rule, frame: &Frame, words: &[&str]) -> Finding {
    let findings = explain(frame);
    let finding = findings.iter().find(|one| one.rule == rule).unwrap_or_else(|| panic!("no {rule} in {findings:#?}"));
    let text = format!("{} {} {}", finding.title, finding.evidence, finding.advice);
    for word in words.iter() {
        assert!(text.contains(word), "no `{word}` in: {text}");
    }
    finding.clone()
}

#[track_caller]
pub(crate) fn is_silent(rule: Rule, frame: &Frame) {
    let findings = explain(frame);
    assert!(!rules_of(&findings).contains(&rule), "{findings:#?}");
}

/// Adds work on the compute queue that fills the GPU for longer than the rest runs.
pub(crate) fn with_filler(mut frame: Frame) -> Frame {
    let filler = frame.pipeline(Pipeline::compute("filler", Shader::new([Load(12_000), Wait, Valu(2)])));
    frame.submit(Queue::Compute, |commands| {
        commands.dispatch(filler, [16_000, 1, 1]);
    });
    frame
}

#[test]
fn lost_packets_are_the_first_thing_said() {
    let lossy = frame(sound(), |commands, kernel| commands.dispatch(kernel, MANY).lose_packets(0, 9000));
    let caveat = fires(Rule::Incomplete, &lossy, &["dropped tokens"]);
    assert_eq!((caveat.rank, caveat.at_stake_ns), (1, None));
}

#[test]
fn guessed_attribution_is_a_caveat() {
    let mut frame = frame(sound(), |commands, kernel| commands.dispatch(kernel, MANY).dispatch(kernel, MANY));
    frame.event_tokens = false;
    frame.marker_events = false;
    let graphics = frame.pipeline(Pipeline::graphics("draw", sound(), Some(sound())));
    frame.submit(Queue::Graphics, |commands| {
        commands.draw(graphics, 3000, 50_000).draw(graphics, 3000, 50_000);
    });
    assert_eq!(fires(Rule::Approximate, &frame, &["could not be tied"]).rank, 1);
}

#[test]
fn a_sound_capture_has_no_caveat() {
    assert!(explain(&dispatched(sound(), MANY)).iter().all(|finding| finding.at_stake_ns.is_some()));
}

fn drifting(drift: f64) -> Frame {
    let mut frame = frame(sound(), |commands, kernel| (0..6).fold(commands, |all, _| all.dispatch(kernel, MANY)));
    frame.drift = drift;
    frame
}

#[test]
fn a_clock_that_moves_is_a_caveat() {
    fires(Rule::UnsteadyClock, &drifting(2.0), &["moved", "in event 5", "in event 0"]);
}

#[test]
fn a_slight_drift_is_not() {
    is_silent(Rule::UnsteadyClock, &drifting(0.1));
}

#[test]
fn a_low_clock_is_a_caveat() {
    let mut capture = dispatched(sound(), MANY).run().0;
    capture.gpu.clock_hz *= 2;
    let first = Capture::from_bytes("modelled", capture.legacy()).unwrap().explain().unwrap().first().unwrap();
    assert!(first.rule == Rule::UnsteadyClock && first.evidence.contains("of the 4.00 GHz"), "{first:?}");
}

fn three_frames(cpu_ns: u64, presents: bool) -> Frame {
    let mut frame = Frame::new(Gfx::Gfx11);
    let kernel = frame.pipeline(Pipeline::compute("kernel", sound()));
    for _ in 0..3 {
        frame.cpu_gap(cpu_ns).submit(Queue::Graphics, |commands| {
            commands.dispatch(kernel, [24_000, 1, 1]);
        });
        if presents {
            frame.present();
        }
    }
    frame
}

#[test]
fn a_slow_cpu_leaves_the_gpu_idle() {
    let found = fires(Rule::CpuBound, &three_frames(1_000_000, true), &["CPU-bound", "of a frame's 1.00 ms"]);
    assert!((1_500_000..1_800_000).contains(&found.at_stake_ns.unwrap()), "{found:?}");
    fires(Rule::CpuBound, &three_frames(1_000_000, false), &["between submissions"]);
}

#[test]
fn a_cpu_that_keeps_ahead_does_not() {
    is_silent(Rule::CpuBound, &three_frames(10_000, true));
    is_silent(Rule::CpuBound, &three_frames(10_000, false));
}

fn fenced_dispatches() -> Frame {
    let drain = sync::WAIT_ALL | sync::FLUSH_L2 | sync::INVALIDATE_L2;
    frame(sound(), |commands, kernel| (0..8).fold(commands, |all, _| all.dispatch(kernel, [500, 1, 1]).barrier(drain)))
}

#[test]
fn barriers_between_short_dispatches_drain_the_gpu() {
    fires(Rule::BarrierDrain, &fenced_dispatches(), &["8 barriers", "waits for all; flushes L2"]);
}

#[test]
fn barriers_that_another_queue_covers_do_not() {
    is_silent(Rule::BarrierDrain, &with_filler(fenced_dispatches()));
}

#[test]
fn vgprs_hold_occupancy_down() {
    let words = ["144 VGPRs", "5 of 16 waves", "120 VGPRs would allow 6 waves", "48 VGPRs would allow 16"];
    let found = fires(Rule::LowOccupancy, &dispatched(sound().vgprs(144), MANY), &words);
    assert!((0.6..=11.0 / 16.0).contains(&found.share.unwrap()), "{found:?}");
}

#[test]
fn the_count_of_vgprs_to_aim_for_gains_a_whole_workgroup() {
    let shader = sound().vgprs(144).workgroup([1024, 1, 1]);
    fires(Rule::LowOccupancy, &dispatched(shader, [500, 1, 1]), &["4 of 16 waves", "96 VGPRs would allow 8 waves"]);
}

#[test]
fn lds_holds_occupancy_down() {
    let shader = sound().lds(32 << 10).workgroup([256, 1, 1]);
    fires(Rule::LowOccupancy, &dispatched(shader, [2000, 1, 1]), &["LDS holds", "32.0 KiB", "4 of 16", "would allow"]);
}

#[test]
fn a_limit_that_is_never_reached_is_no_finding() {
    is_silent(Rule::LowOccupancy, &dispatched(sound().vgprs(144), [60, 1, 1]));
}

#[test]
fn a_shader_that_never_waits_needs_no_more_waves() {
    is_silent(Rule::LowOccupancy, &dispatched(Shader::new([Loop(20, vec![Valu(40)])]).vgprs(144), [2000, 1, 1]));
}

#[test]
fn a_small_dispatch_cannot_fill_the_gpu() {
    fires(Rule::SmallDispatch, &dispatched(sound(), [16, 1, 1]), &["`kernel`", "16 waves", "512 would fit"]);
}

#[test]
fn a_small_dispatch_beside_other_work_need_not() {
    let long = Shader::new([Loop(60, vec![Load(2000), Wait])]);
    is_silent(Rule::SmallDispatch, &with_filler(dispatched(long, [100, 1, 1])));
}

fn with_stragglers() -> Frame {
    frame(sound(), |commands, kernel| commands.run(Work::dispatch(kernel, [2000, 1, 1]).tail(4, 20.0)))
}

#[test]
fn stragglers_make_a_long_tail() {
    assert!(fires(Rule::LongTail, &with_stragglers(), &["`kernel`", "after a peak of 512"]).share > Some(0.7));
}

#[test]
fn a_tail_that_other_work_fills_costs_nothing() {
    is_silent(Rule::LongTail, &with_filler(with_stragglers()));
}

#[test]
fn workgroups_smaller_than_a_wave_leave_lanes_empty() {
    let narrow = |shader: Shader| dispatched(shader.workgroup([16, 1, 1]), [2000, 1, 1]);
    let computing = fires(Rule::EmptyLanes, &narrow(Shader::new([Valu(200)])), &["75.0 % empty", "multiple of 64"]);
    assert!(computing.share > Some(0.4), "{computing:?}");
    // Lanes that are full do not shorten a wait.
    assert!(explain(&narrow(sound())).iter().all(|found| found.rule != Rule::EmptyLanes || found.share < Some(0.1)));
}

#[test]
fn the_same_threads_fill_a_narrower_wave() {
    is_silent(Rule::EmptyLanes, &dispatched(sound().workgroup([32, 1, 1]).wave32(), MANY));
}

fn spilling() -> Shader {
    Shader::new([Load(2000), Wait, Spill, Valu(4), Reload, Wait, Valu(4)]).scratch(48)
}

#[test]
fn spills_are_measured_where_instructions_are_timed() {
    let mut frame = dispatched(spilling(), MANY);
    fires(Rule::Scratch, &frame, &["48 B", "of their lives"]);
    frame.instruction_engines = 0;
    fires(Rule::Scratch, &frame, &["not measured"]);
}

#[test]
fn a_spill_that_costs_next_to_nothing_is_no_finding() {
    is_silent(Rule::Scratch, &dispatched(Shader::new([Load(6000), Wait, Valu(4), Spill]).scratch(4), MANY));
}

fn reading_lds(reads: u32) -> Frame {
    dispatched(Shader::new([Load(6000), Wait, Loop(reads, vec![LdsRead]), Wait]).lds(1024), MANY)
}

#[test]
fn bank_conflicts_come_from_the_counters() {
    fires(Rule::LdsConflicts, &reading_lds(40), &["`kernel`", "pad each row"]);
}

#[test]
fn a_few_conflicts_are_no_finding() {
    is_silent(Rule::LdsConflicts, &reading_lds(1));
}

fn streaming(l2_hits: f64) -> Frame {
    dispatched(Shader::new([Load(6000), Load(6000), Load(6000), Wait]).hit_rates(0.0, l2_hits), MANY)
}

#[test]
fn reads_that_miss_l2_reach_the_peak_bandwidth() {
    fires(Rule::Bandwidth, &streaming(0.0), &["GB/s", "L2 0 %"]);
}

#[test]
fn reads_that_hit_it_do_not() {
    is_silent(Rule::Bandwidth, &streaming(0.9));
}

#[test]
fn a_costly_pipeline_without_a_fault_is_named() {
    fires(Rule::Hotspot, &untimed(dispatched(sound(), MANY)), &["100 % of the time goes to `kernel`"]);
}

#[test]
fn one_with_a_fault_is_not_named_twice() {
    is_silent(Rule::Hotspot, &dispatched(sound().vgprs(144), MANY));
}
