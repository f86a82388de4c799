use rgp_analyze::Capture;
use rgp_synth::marker::{self, call};
use rgp_synth::{Driver, Gfx, Lane, Pipe, Queue, QueueEvent, QueueEventKind};

use super::script::{BUFFER, FIRST_TICK, LAUNCH, Script, assert_sound, each};
use crate::built::{open, warnings};

/// An event of the graphics queue, at times in nanoseconds from the trace's start.
fn queue_event(kind: QueueEventKind, frame: u64, times: [i64; 2]) -> QueueEvent {
    let gpu_times = times.map(|ns| FIRST_TICK.strict_add_signed(ns / 10));
    QueueEvent { kind, queue: Queue::Graphics, id: BUFFER, frame, cpu_time: 1, gpu_times }
}

#[test]
fn work_of_another_queue_at_the_stop_leaves_the_capture_sound() {
    for (stopper, other) in [(Pipe::GRAPHICS, Pipe::COMPUTE), (Pipe::COMPUTE, Pipe::GRAPHICS)] {
        // With waves in flight, between two waves, and before the first.
        for (ended, running) in [(2, 3), (2, 0), (0, 0)] {
            let mut script = Script::new(Gfx::Gfx11);
            let lane = script.on(stopper).dispatch(1).on(other).dispatch(2).compute_lane();
            script
                .announce(call::DISPATCH, Some([11, 1, 1]))
                .launch(LAUNCH)
                .waves(lane, ended)
                .start_waves(lane, running);
            let capture = open(&script.stop_from(stopper));
            assert_eq!(warnings(&capture), ["running_at_stop"], "{other:?} {ended} {running}");
            assert_eq!(each(&capture, |event| event.complete), [true, true, false]);
            capture.require_complete().unwrap();
        }
    }
}

#[test]
fn engines_may_differ_in_another_queues_last_commands() {
    let engine = |sees_last: bool| {
        let mut script = Script::new(Gfx::Gfx11);
        script.draw(1).on(Pipe::COMPUTE);
        if sees_last {
            script.dispatch(2);
        }
        script.stop_from(Pipe::GRAPHICS).streams.remove(0)
    };
    let capture = open(&rgp_synth::Capture::new(Gfx::Gfx11, [engine(false), engine(true)]));
    assert_eq!(warnings(&capture), ["running_at_stop"]);
    assert_eq!(each(&capture, |event| event.complete), [true, false]);
}

#[test]
fn work_of_the_stopping_queue_at_the_stop_is_lost_work() {
    let mut script = Script::new(Gfx::Gfx11);
    let capture = script.announce(call::DISPATCH, Some([2, 1, 1])).launch(LAUNCH).start_waves(Lane::CS, 2).stop();
    assert_eq!(warnings(&capture), ["stopped_early"]);
}

#[test]
fn a_buffer_that_fills_while_the_gpu_is_idle_is_seen_by_each_sign() {
    let idle = |script: &mut Script| script.draw(1).unstopped();
    let padded = |gfx, size| {
        let mut built = idle(&mut Script::new(gfx));
        built.streams[0].resize(size, 0);
        built
    };
    assert_sound(&open(&padded(Gfx::Gfx11, 4096 + 64)));

    let mut with_later_submit = idle(&mut Script::new(Gfx::Gfx11));
    with_later_submit.queue_events = vec![queue_event(QueueEventKind::Submit, 0, [900, 9000])];
    let mut beside_a_longer_one = Script::new(Gfx::Gfx11);
    beside_a_longer_one.announce(call::DRAW, None).stream.issue_draw();
    let short = beside_a_longer_one.unstopped().streams.remove(0);
    let long = beside_a_longer_one.wait(5000).waves(Lane::GS, 1).stop_from(Pipe::GRAPHICS).streams.remove(0);
    let signs = [
        ("whole pages", padded(Gfx::Gfx11, 8192)),
        ("whole pages less a block", padded(Gfx::Gfx10_3, 8192 - 32)),
        ("a whole MiB", padded(Gfx::Gfx12, 1 << 20)),
        ("an open command buffer", idle(Script::new(Gfx::Gfx11).marker(marker::buffer_start(BUFFER, 0)))),
        ("a later timestamp", with_later_submit),
        ("another engine's waves", rgp_synth::Capture::new(Gfx::Gfx11, [short, long])),
    ];
    for (sign, built) in signs {
        assert!(warnings(&open(&built)).contains(&"full_buffer".into()), "{sign}");
    }

    let mut stopped = Script::new(Gfx::Gfx11).draw(1).stop_from(Pipe::GRAPHICS);
    stopped.streams[0].resize(8192, 0);
    assert_sound(&open(&stopped));
}

#[test]
fn frames_of_preparation_are_listed_but_not_counted_or_staked() {
    let mut built = Script::new(Gfx::Gfx11).draw(1).stop_from(Pipe::GRAPHICS);
    built.driver = Driver::Pal;
    for frame in 0..5 {
        let start = 900 + 10_000 * (frame as i64 - 4);
        built.queue_events.push(queue_event(QueueEventKind::Submit, frame, [start, start + 3000]));
        built.queue_events.push(queue_event(QueueEventKind::Present, frame, [start + 9000; 2]));
    }
    let capture = open(&built);
    let summary = capture.summary().unwrap().first().unwrap();
    assert_eq!((summary.submits, summary.frame_ns), (Some(1), Some(10_000)));
    assert_eq!(capture.submits().unwrap().to_vec().len(), 10);
    let staked = capture.explain().unwrap().iter().filter_map(|finding| finding.at_stake_ns).max();
    assert_eq!(staked, Some(7000));
}

#[test]
fn an_rdf_file_of_vulkan_with_the_device_id_as_its_pci_id_is_mesas() {
    let mut built = Script::new(Gfx::Gfx11).draw(1).stop_from(Pipe::GRAPHICS);
    let producer = |built: &rgp_synth::Capture| {
        Capture::from_bytes("built", built.rdf(false)).unwrap().summary().unwrap().first().unwrap().producer.unwrap()
    };
    assert!(!producer(&built).contains("Mesa"));
    built.gpu.device_id = rgp_synth::Capture::PCI_ID;
    assert!(producer(&built).contains("Mesa"));
}
