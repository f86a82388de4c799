//! A damaged capture gives what is sound, and says what is not.

use proptest::prelude::*;
use rgp_analyze::{Capture, ErrorKind};
use rgp_synth::marker::sync;
use rgp_synth::{Commands, Frame, Gfx, PipelineId, Queue, Truth};
use rgp_tests::assert_time_adds_up;

use crate::built::{frame, open, seeded, warnings};
use crate::model::assert_is_true;

/// Draws that queue up behind each other, and a full drain.
fn pass(commands: &mut Commands, graphics: PipelineId) {
    for draw in 1..=4 {
        commands.draw(graphics, 600, 9000 * draw);
    }
    commands.barrier(sync::WAIT_ALL);
}

/// An event that claims to be complete and exact must be right. Gives how many claim it.
fn assert_claims_hold(capture: &Capture, truth: &Truth) -> usize {
    let events = capture.events().unwrap().to_vec();
    let claimed = || {
        events
            .iter()
            .zip(&truth.events)
            .filter(|(event, _)| event.complete && !event.approximate && event.end_ns.is_some())
    };
    for (event, truth) in claimed() {
        assert_is_true(event, truth);
    }
    assert_time_adds_up(capture);
    claimed().count()
}

#[test]
fn counting_resumes_at_the_drain_after_lost_packets() {
    for gfx in Gfx::RDNA {
        let (mut frame, _, graphics) = frame(gfx);
        frame.submit(Queue::Graphics, |commands| {
            pass(commands, graphics);
            commands.draw(graphics, 600, 30_000).lose_packets(1, 3000);
            for _ in 0..3 {
                pass(commands, graphics);
            }
        });
        let (built, truth) = frame.run();
        let capture = open(&built);
        assert_eq!(capture.require_complete().unwrap_err().kind(), ErrorKind::Incomplete);
        assert_eq!(warnings(&capture)[0], "lost_packets");
        assert_claims_hold(&capture, &truth);
        let complete: Vec<_> = capture.draws().unwrap().iter().map(|draw| draw.complete && !draw.approximate).collect();
        assert_eq!((&complete[..4], complete[4], &complete[13..]), (&[true; 4][..], false, &[true; 4][..]), "{gfx:?}");
    }
}

#[test]
fn work_that_ended_before_the_buffer_filled_is_still_complete() {
    let (mut frame, _, graphics) = frame(Gfx::Gfx11);
    frame.submit(Queue::Graphics, |commands| (0..2).for_each(|_| pass(commands, graphics)));
    frame.buffer_bytes = frame.run().0.streams[0].len() * 3 / 4 / 32 * 32;
    let capture = open(&frame.run().0);
    assert_eq!(warnings(&capture), ["full_buffer"]);
    let complete: Vec<_> = capture.draws().unwrap().iter().map(|draw| draw.complete).collect();
    assert_eq!((&complete[..4], complete[7]), (&[true; 4][..], false));
}

#[test]
fn without_marker_events_or_event_tokens_draws_say_that_they_are_approximate() {
    for (marker_events, event_tokens) in [(false, true), (true, false)] {
        let (mut frame, compute, graphics) = frame(Gfx::Gfx11);
        frame.marker_events = marker_events;
        frame.event_tokens = event_tokens;
        frame.submit(Queue::Graphics, |commands| {
            pass(commands.dispatch(compute, [40, 1, 1]).dispatch(compute, [9, 1, 1]), graphics)
        });
        let (built, truth) = frame.run();
        let capture = open(&built);
        assert_eq!(warnings(&capture), ["approximate_attribution"]);
        assert!(capture.draws().unwrap().iter().all(|draw| draw.approximate));
        assert!(capture.dispatches().unwrap().iter().all(|dispatch| !dispatch.approximate));
        assert_claims_hold(&capture, &truth);
        let summary = capture.summary().unwrap().first().unwrap();
        assert_eq!((summary.waves, summary.approximate, summary.complete), (Some(truth.waves()), true, true));
    }
}

#[test]
fn work_in_flight_at_the_start_belongs_to_no_event() {
    let (mut frame, compute, graphics) = frame(Gfx::Gfx11);
    frame.submit(Queue::Graphics, |commands| {
        commands.dispatch(compute, [600, 1, 1]).draw(graphics, 600, 40_000).barrier(sync::WAIT_CS).start_trace();
        pass(commands, graphics);
    });
    let (built, truth) = frame.run();
    let capture = open(&built);
    assert_eq!(warnings(&capture), ["waves_before_trace", "waves_without_event"]);
    assert_eq!(assert_claims_hold(&capture, &truth), truth.events.len());
    let summary = capture.summary().unwrap().first().unwrap();
    assert!(
        summary.complete && (summary.busy_ns.unwrap() - truth.busy_ns).abs() <= 2 * Truth::TOLERANCE_NS,
        "{summary:?} {}",
        truth.busy_ns
    );
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_full_buffer_never_passes_for_a_whole_event(seed: u64, share in 0.05..0.95f64) {
        let mut frame = Frame::random(seed);
        let (whole, truth) = frame.run();
        frame.buffer_bytes = (whole.streams.iter().map(Vec::len).max().unwrap() as f64 * share) as usize / 32 * 32 + 32;
        let capture = Capture::from_bytes("built", frame.run().0.rdf(false)).unwrap();
        prop_assert!(!capture.is_complete().unwrap());
        // Cut clock samples make the last times less exact, so only counts are compared.
        for (event, truth) in capture.events().unwrap().iter().zip(&truth.events).filter(|(event, _)| event.complete) {
            prop_assert_eq!((event.waves, event.threads), (Some(truth.waves()), Some(truth.threads())), "{:?}", event);
        }
    }

    #[test]
    fn a_cut_file_is_refused_or_whole_or_incomplete(seed: u64, share in 0.0..1.0f64) {
        let (built, truth) = Frame::random(seed).run();
        let mut bytes = built.legacy();
        bytes.truncate((bytes.len() as f64 * share) as usize);
        if let Ok(summary) = Capture::from_bytes("cut", bytes).and_then(|capture| capture.summary()) {
            let summary = summary.first().unwrap();
            prop_assert!(!summary.complete || summary.waves == Some(truth.waves()));
        }
    }
}
