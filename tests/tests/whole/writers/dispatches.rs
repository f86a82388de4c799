use rgp_analyze::Capture;
use rgp_synth::marker::{self, call, sync};
use rgp_synth::{Gfx, Lane, Pipe, event};

use super::script::{BUFFER, LAUNCH, PIPES, Script, assert_sound, each, waves};

fn groups(capture: &Capture) -> Vec<Option<u64>> {
    capture.dispatches().unwrap().iter().map(|row| row.groups_x).collect()
}

#[test]
fn an_empty_dispatch_moves_no_waves_whichever_tokens_it_gives() {
    for (gfx, pipe) in Gfx::RDNA.into_iter().flat_map(|gfx| PIPES.map(|pipe| (gfx, pipe))) {
        for (has_initiator, has_launch) in [(true, true), (true, false), (false, false)] {
            let mut script = Script::new(gfx);
            script.on(pipe);
            for waves in [3, 5] {
                script.announce(call::DISPATCH_INDIRECT, None);
                if has_launch {
                    script.launch(LAUNCH);
                } else if has_initiator && pipe == Pipe::GRAPHICS {
                    script.stream.reg_init(2, LAUNCH);
                }
                script.marker_event().dispatch(waves);
            }
            let capture = script.on(Pipe::GRAPHICS).draw(1).stop();
            assert_sound(&capture);
            assert_eq!(waves(&capture), [0, 3, 0, 5, 2], "{gfx:?} {pipe:?} {has_initiator} {has_launch}");
        }
    }
}

#[test]
fn without_event_tokens_the_compute_bus_shows_that_an_empty_dispatch_has_passed() {
    let mut script = Script::new(Gfx::Gfx12);
    script.announce(call::DISPATCH_INDIRECT, None);
    script.stream.reg_init(2, LAUNCH).issue_event(event::TRACE_MARKER).compute_reg(0xFF, event::TRACE_MARKER.into());
    script.announce(call::DISPATCH, Some([4, 1, 1])).launch(LAUNCH).waves(Lane::CS, 4);
    assert_eq!(waves(&script.stop()), [0, 4]);
}

#[test]
fn markers_may_run_ahead_of_a_compute_pipes_launches() {
    let mut script = Script::new(Gfx::Gfx11);
    script.on(Pipe::COMPUTE);
    for (name, groups) in [("a", Some([6, 1, 1])), ("empty", None), ("b", Some([2, 1, 1])), ("c", None)] {
        script.marker(marker::user(3, name)).announce(call::DISPATCH, groups);
    }
    let capture = script.run_dispatch(6).marker_event().run_dispatch(2).run_dispatch(9).stop();
    assert_sound(&capture);
    assert_eq!(each(&capture, |event| event.label.unwrap().to_string()), ["a", "empty", "b", "c"]);
    assert_eq!(waves(&capture), [6, 0, 2, 9]);
}

#[test]
fn a_wait_for_compute_shows_that_an_unlaunched_dispatch_was_skipped() {
    let mut script = Script::new(Gfx::Gfx11);
    script.on(Pipe::COMPUTE).announce(call::DISPATCH, Some([6, 1, 1]));
    script.marker(marker::barrier_start(BUFFER, 1)).marker(marker::barrier_end(BUFFER, sync::WAIT_CS, 0));
    assert_eq!(waves(&script.dispatch(2).stop()), [0, 0, 2]);
}

#[test]
fn a_marker_counts_groups_though_the_hardware_is_given_threads() {
    for pipe in PIPES {
        let mut script = Script::new(Gfx::Gfx11);
        let lane = script.on(pipe).compute_lane();
        script.announce(call::DISPATCH, Some([8, 1, 1])).launch(0x825).waves(lane, 8).marker_event();
        assert_eq!(groups(&script.stop()), [Some(8)]);
    }
}

#[test]
fn a_stale_start_counts_only_where_the_initiator_says_so() {
    let mut script = Script::new(Gfx::Gfx11);
    for (offset, value) in [(1, 8), (2, 1), (3, 1), (4, 6), (5, 0), (6, 0)] {
        script.compute_state(offset, value);
    }
    script.launch(0x41).waves(Lane::CS, 2).marker_event();
    let capture = script.announce(call::DISPATCH_INDIRECT, None).run_dispatch(8).stop();
    assert_sound(&capture);
    assert_eq!(groups(&capture), [Some(2), Some(8)]);
}
