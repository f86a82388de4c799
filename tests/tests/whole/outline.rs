//! A capture that is opened for its summary alone folds its waves and forgets them. That must change no figure.

use rgp_analyze::Capture;
use rgp_synth::marker::sync;
use rgp_synth::{Commands, Gfx, Queue};
use rgp_tests::assert_summary_alone_agrees;

use crate::built::{frame, open, warnings};

/// Two engines' streams of several segments each, with `midway` between two halves of the work.
fn long_frame(gfx: Gfx, midway: impl FnOnce(&mut Commands)) -> rgp_synth::Capture {
    let (mut frame, compute, graphics) = frame(gfx);
    frame.drift = 0.2;
    let half = |commands: &mut Commands| {
        for pass in 0..20 {
            commands.barrier(sync::WAIT_ALL).dispatch(compute, [1 + 40 * pass, 1, 1]).draw(graphics, 600, 100_000);
        }
    };
    frame.submit(Queue::Graphics, |commands| {
        half(commands);
        midway(commands);
        half(commands);
    });
    let built = frame.run().0;
    assert!(built.streams.iter().all(|stream| stream.len() > 140_000));
    built
}

#[test]
fn the_summary_alone_is_that_of_the_whole_time_line() {
    for gfx in [Gfx::Gfx10_3, Gfx::Gfx11, Gfx::Gfx12] {
        let built = long_frame(gfx, |_| {});
        assert_summary_alone_agrees(|| open(&built));
    }
}

#[test]
fn lost_packets_leave_it_the_same() {
    let built = long_frame(Gfx::Gfx11, |commands| {
        commands.lose_packets(1, 3000);
    });
    assert_eq!(warnings(&open(&built))[0], "lost_packets");
    assert_summary_alone_agrees(|| open(&built));
}

#[test]
fn waves_of_no_event_leave_it_the_same() {
    let built = long_frame(Gfx::Gfx11, |commands| {
        commands.start_trace();
    });
    assert!(warnings(&open(&built)).contains(&"waves_before_trace".into()));
    assert_summary_alone_agrees(|| open(&built));
}

#[test]
fn damage_leaves_it_the_same() {
    let sound = long_frame(Gfx::Gfx11, |_| {}).legacy();
    for seed in 1..=6 {
        let mut bytes = sound.clone();
        for at in (seed * 50_021..bytes.len()).step_by(seed * 30_011) {
            bytes[at] ^= 1 << seed;
        }
        assert_summary_alone_agrees(|| Capture::from_bytes("damaged", bytes.clone()).unwrap());
    }
}

#[test]
fn other_tables_still_have_every_wave() {
    let built = long_frame(Gfx::Gfx11, |_| {});
    let capture = open(&built).for_summary();
    let waves = capture.summary().unwrap().first().unwrap().waves;
    assert_eq!(Some(capture.waves().unwrap().len() as u64), waves);
    assert_eq!(capture.events().unwrap().to_vec(), open(&built).events().unwrap().to_vec());
}
