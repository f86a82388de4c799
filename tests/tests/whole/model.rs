//! Random frames against what the model that made them really did.

use proptest::prelude::*;
use rgp_analyze::tables::Event;
use rgp_analyze::{Capture, Decoder};
use rgp_synth::{Frame, Gfx, Kind, Truth};
use rgp_tests::{assert_decoders_agree, assert_time_adds_up};

use crate::built::{open, seeded, warnings};

pub(crate) fn assert_is_true(event: &Event, truth: &rgp_synth::Event) {
    let found = (event.kind.map(|kind| kind.name()), event.waves, event.threads);
    assert_eq!(found, (Some(truth.kind.name()), Some(truth.waves()), Some(truth.threads())), "{event:?}");
    let is_near =
        |found: Option<i64>, true_ns: i64| found.is_some_and(|ns| (ns - true_ns).abs() <= Truth::TOLERANCE_NS);
    assert!(
        is_near(event.start_ns, truth.start_ns) && is_near(event.end_ns, truth.end_ns),
        "{event:?} is not {truth:?}"
    );
}

fn assert_tells_the_truth(capture: &Capture, truth: &Truth) {
    assert_eq!(warnings(capture), [""; 0]);
    let events = capture.events().unwrap().to_vec();
    let stages = capture.stages().unwrap().to_vec();
    assert_eq!(events.len(), truth.events.len());
    for (event, truth) in events.iter().zip(&truth.events) {
        assert_is_true(event, truth);
        assert_eq!(event.region.as_deref(), truth.region.as_deref());
        assert!(event.complete && !event.approximate);
        let room = 4.0 * Truth::TOLERANCE_NS as f64 + truth.attributed_ns * 0.02;
        assert!(
            (event.attributed_ns.unwrap() as f64 - truth.attributed_ns).abs() <= room,
            "{event:?} is not {truth:?}"
        );
        // Nothing shows the pipeline of the driver's own draw if it ran no wave.
        if event.pipeline.is_some() || truth.waves() > 0 {
            assert_eq!(event.pipeline.map(|hash| hash.0), truth.pipeline, "{event:?}");
        }
        let mut found: Vec<_> = stages
            .iter()
            .filter(|row| row.event == event.event)
            .map(|row| (row.stage.name(), row.waves, row.threads))
            .collect();
        let mut expected: Vec<_> =
            truth.stages.iter().map(|(stage, run)| (stage.name(), run.waves, run.threads)).collect();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected);
    }
    for draw in capture.draws().unwrap().iter().filter(|draw| draw.context_roll.is_some()) {
        assert_eq!(draw.context_roll, Some(truth.events[draw.event as usize].context_roll), "{draw:?}");
    }
    assert_eq!(capture.waves().unwrap().len() as u64, truth.waves());
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn events_are_what_the_model_ran(seed: u64, in_rdf: bool) {
        let (built, truth) = Frame::random(seed).run();
        let capture = Capture::from_bytes("built", if in_rdf { built.rdf(true) } else { built.legacy() }).unwrap();
        assert_tells_the_truth(&capture, &truth);
    }

    #[test]
    fn time_adds_up(seed: u64) {
        assert_time_adds_up(&open(&Frame::random(seed).run().0));
    }

    #[test]
    fn gfx9_waves_go_to_their_events(seed: u64) {
        let (built, truth) = Frame::random_on(Gfx::Gfx9, seed).run();
        let capture = open(&built);
        let found: Vec<_> = capture.events().unwrap().iter().map(|event| (event.waves, event.threads, event.approximate)).collect();
        prop_assert_eq!(found, truth.events.iter().map(|event| (Some(event.waves()), Some(event.threads()), false)).collect::<Vec<_>>());
        assert_time_adds_up(&capture);
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_decoder_gives_the_same_tables(seed: u64) {
        let built = Frame::random(seed).run().0;
        assert_decoders_agree(|| open(&built), &[Decoder::Portable, Decoder::Plain]);
    }
}

#[test]
fn a_frame_large_enough_for_threads_is_read_the_same() {
    let (built, truth) = Frame::large(320, 150_000).run();
    let capture = open(&built);
    assert_tells_the_truth(&capture, &truth);
    assert_eq!(
        capture.summary().unwrap().first().unwrap().barriers,
        Some(truth.events.iter().filter(|event| event.kind == Kind::Barrier).count() as u64)
    );
    let plain = open(&built).with_decoder(Decoder::Plain);
    assert_eq!(capture.events().unwrap().to_vec(), plain.events().unwrap().to_vec());
}
