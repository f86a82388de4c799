//! Where a pass spends its time.

use rgp_analyze::Capture;
use rgp_analyze::tables::{PassBound, Stage};
use rgp_synth::marker::sync;
use rgp_synth::{Gfx, Image, Queue, Work};

use super::COLOR;
use crate::built::{demo, frame, open};

#[test]
fn a_pass_is_bound_by_what_was_planted_in_it() {
    let (mut frame, _, graphics) = frame(Gfx::Gfx11);
    let target = |layer| [Image { layer, ..COLOR }];
    frame.submit(Queue::Graphics, |commands| {
        commands.render_to(&target(0), None).draw(graphics, 200_000, 64).barrier(sync::WAIT_ALL);
        commands.render_to(&target(1), None).draw(graphics, 3, 200_000).barrier(sync::WAIT_ALL);
        commands.render_to(&target(2), None);
        for _ in 0..8 {
            commands.draw(graphics, 3, 64).barrier(sync::WAIT_ALL);
        }
        commands.render_to(&target(3), None).run(Work::draw(graphics, 0, 0));
    });
    let passes = open(&frame.run().0).passes().unwrap().to_vec();
    let bounds: Vec<_> = passes.iter().map(|pass| pass.bound).collect();
    assert_eq!(bounds, [Some(PassBound::Geometry), Some(PassBound::Pixel), Some(PassBound::FrontEnd), None]);
    assert_eq!((passes[3].geometry_share, passes[3].pixel_share), (None, None));
}

/// The plain twin of the passes' sweep: the geometry and pixel time of each pass, from the table `waves`.
fn attributed_by_stage(capture: &Capture) -> Vec<[f64; 2]> {
    let mut pass_of = vec![None; capture.events().unwrap().len()];
    for draw in capture.draws().unwrap() {
        pass_of[draw.event as usize] = draw.pass;
    }
    let waves = capture.waves().unwrap().to_vec();
    let end = waves.iter().filter_map(|wave| wave.end_ns).max().unwrap() as usize;
    let mut changes = vec![0; end + 1];
    for wave in &waves {
        changes[wave.start_ns.unwrap() as usize] += 1;
        changes[wave.end_ns.unwrap() as usize] -= 1;
    }
    // What one wave earns up to each nanosecond.
    let mut earned = vec![0.0];
    let mut in_flight = 0;
    for change in changes {
        in_flight += change;
        earned.push(earned[earned.len() - 1] + if in_flight > 0 { 1.0 / f64::from(in_flight) } else { 0.0 });
    }
    let mut times = vec![[0.0; 2]; capture.passes().unwrap().len()];
    for wave in &waves {
        if let Some(pass) = wave.event.and_then(|event| pass_of[event as usize]) {
            let time = earned[wave.end_ns.unwrap() as usize] - earned[wave.start_ns.unwrap() as usize];
            times[pass as usize][usize::from(wave.stage == Some(Stage::Ps))] += time;
        }
    }
    times
}

#[test]
fn the_shares_are_those_of_a_walk_through_every_nanosecond() {
    let capture = demo();
    let passes = capture.passes().unwrap().to_vec();
    assert_eq!(passes.len(), 9);
    for (pass, [geometry, pixel]) in passes.iter().zip(attributed_by_stage(&capture)) {
        let attributed_ns = pass.attributed_ns.unwrap() as f64;
        assert!((geometry + pixel - attributed_ns).abs() <= pass.draws as f64, "{pass:?}");
        assert!((pass.geometry_share.unwrap() - geometry / (geometry + pixel)).abs() < 1e-6, "{pass:?}");
        assert!((pass.pixel_share.unwrap() - pixel / (geometry + pixel)).abs() < 1e-6, "{pass:?}");
    }
}
