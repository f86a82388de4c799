use rgp_synth::Gfx;
use rgp_synth::marker::{self, call, layout, sync};

use super::script::{BUFFER, PIPES, Script, assert_sound, parents};

/// `vkCmdPipelineBarrier` among the API calls.
const BARRIER_CALL: u32 = 24;

#[test]
fn a_barrier_left_open_ends_before_the_programs_next_work() {
    for (pipe, has_call_markers) in PIPES.into_iter().flat_map(|pipe| [(pipe, true), (pipe, false)]) {
        let mut script = Script::new(Gfx::Gfx11);
        script.on(pipe).dispatch(1);
        if has_call_markers {
            script.marker(marker::api(BARRIER_CALL, false));
        }
        script.marker(marker::barrier_start(BUFFER, 1));
        if has_call_markers {
            script.marker(marker::api(BARRIER_CALL, true));
        }
        script.wait(5000).dispatch(2).wait(5000).dispatch(3).marker(marker::barrier_end(BUFFER, 0, 0));
        let capture = script.stop();
        assert_sound(&capture);
        assert_eq!(parents(&capture), [None; 4]);
        assert!(capture.barriers().unwrap().first().unwrap().duration_ns.unwrap() <= 10);
        assert!(capture.summary().unwrap().first().unwrap().idle_barrier_ns.unwrap() <= 10);
    }
}

#[test]
fn a_barrier_keeps_its_own_work_but_not_a_multi_draw_after_its_call() {
    let mut script = Script::new(Gfx::Gfx11);
    script.marker(marker::api(BARRIER_CALL, false)).marker(marker::barrier_start(BUFFER, 1));
    script.marker(marker::transition(layout::DCC_DECOMPRESS)).announce(call::PIPELINE_BARRIER, None).run_draw(1);
    script.announce(call::NO_TYPE, None).run_draw(1).marker(marker::api(BARRIER_CALL, true));
    script.wait(3000).marker(marker::barrier_end(BUFFER, sync::WAIT_PS, 1));
    script.marker(marker::api(BARRIER_CALL, false)).marker(marker::barrier_start(BUFFER, 1));
    script.marker(marker::api(BARRIER_CALL, true)).announce(call::NO_TYPE, None).run_draw(1);
    let capture = script.marker(marker::barrier_end(BUFFER, 0, 0)).stop();
    assert_eq!(parents(&capture), [None, Some(0), Some(0), None, None]);
    let barriers = capture.barriers().unwrap().to_vec();
    assert!(barriers[0].duration_ns > Some(3000) && barriers[1].duration_ns == Some(10), "{barriers:?}");
}
