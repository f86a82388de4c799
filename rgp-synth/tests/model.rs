//! The model keeps its own promises. Whether its bytes say what its truth does is for the reader's tests to show.

use rgp_synth::marker::sync;
use rgp_synth::{Commands, Frame, Gfx, Kind, Op, Pipeline, PipelineId, Queue, Shader, Stage, Truth};

fn shader() -> Shader {
    Shader::new([Op::Loop(3, vec![Op::Load(2000), Op::Wait]), Op::Cold(vec![Op::Valu(2)])])
}

fn run(shader: Shader, record: impl FnOnce(&mut Commands, PipelineId)) -> Truth {
    let mut frame = Frame::new(Gfx::Gfx11);
    let pipeline = frame.pipeline(Pipeline::compute("test", shader));
    frame.submit(Queue::Graphics, |commands| record(commands, pipeline));
    frame.run().1
}

#[test]
fn random_frames_finish_and_their_time_adds_up() {
    for (seed, gfx) in (0..100).zip(Gfx::ALL.into_iter().cycle()) {
        let (_, truth) = Frame::random_on(gfx, seed).run();
        let attributed: f64 = truth.events.iter().map(|event| event.attributed_ns).sum();
        assert!((attributed - truth.busy_ns as f64).abs() <= 1.0, "seed {seed}");
        assert!(truth.complete && truth.events.iter().all(|event| event.intact), "seed {seed}");
        for event in &truth.events {
            assert!(event.stages.values().is_sorted_by_key(|stage| stage.start_ns), "seed {seed}");
        }
    }
}

#[test]
fn a_large_frame_has_the_size_asked_for() {
    let (_, truth) = Frame::large(100, 5003).run();
    assert_eq!((truth.events.len(), truth.waves()), (100, 5003));
}

#[test]
fn work_overlaps_unless_a_barrier_waits() {
    let groups = [100, 1, 1];
    let truth = run(shader(), |it, cs| {
        _ = it.dispatch(cs, groups).dispatch(cs, groups).barrier(sync::WAIT_CS).dispatch(cs, groups)
    });
    let [first, second, barrier, third] = &truth.events[..] else { panic!("four events") };
    assert_eq!(barrier.kind, Kind::Barrier);
    assert!(second.start_ns < first.end_ns);
    assert!(barrier.start_ns < second.end_ns && second.end_ns <= barrier.end_ns && barrier.end_ns <= third.start_ns);
}

#[test]
fn registers_and_lds_hold_waves_back() {
    let busy = |shader| run(shader, |it, cs| _ = it.dispatch(cs, [10_000, 1, 1])).busy_ns as f64;
    let full = busy(shader().vgprs(48));
    // 7 waves on a SIMD instead of 16, then 16 on a WGP instead of 64.
    assert!((2.0..2.4).contains(&(busy(shader().vgprs(104)) / full)));
    assert!((3.6..4.2).contains(&(busy(shader().lds(8192)) / full)));
}

#[test]
fn hits_follow_loops_and_branches() {
    let truth = run(shader(), |it, cs| _ = it.dispatch(cs, [1, 1, 1]));
    let hits: Vec<_> = truth.events[0].stages[&Stage::Cs].hits.values().copied().collect();
    assert_eq!(hits, [1, 3, 3, 3, 3, 3, 1, 1]);
}

#[test]
fn the_truth_says_what_the_trace_missed() {
    let groups = [50, 1, 1];
    let late = run(shader(), |it, cs| _ = it.dispatch(cs, groups).start_trace().dispatch(cs, groups));
    assert_eq!((late.events.len(), late.unowned_waves, late.complete), (1, 50, true));

    let lossy = run(shader(), |it, cs| {
        _ = it.lose_packets(1, 500).dispatch(cs, groups).barrier(sync::WAIT_ALL).dispatch(cs, groups)
    });
    assert_eq!((lossy.complete, lossy.events[0].intact, lossy.events[2].intact), (false, false, true));

    let mut frame = Frame::large(32, 4000);
    frame.buffer_bytes = 4096;
    let (capture, full) = frame.run();
    assert!(capture.streams.iter().all(|stream| stream.len() == 4096));
    assert!(!full.complete && !full.events[31].intact);
}

#[test]
fn the_committed_captures_are_the_generated_ones() {
    for (name, bytes) in rgp_synth::testdata_files() {
        let committed = std::fs::read(rgp_synth::testdata(&name)).unwrap();
        assert!(committed == bytes, "{name} is stale; run `cargo run -p rgp-synth --example testdata`");
        assert!(bytes.len() < if name == "demo.rgp" { 1_500_000 } else { 60_000 }, "{name} is too large");
    }
}
