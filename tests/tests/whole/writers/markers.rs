use rgp_synth::marker::{self, call};
use rgp_synth::{Gfx, Pipe};

use super::script::{BUFFER, PIPES, Script, assert_sound, calls, each, parents, regions, waves};
use crate::built::warnings;

#[test]
fn generated_commands_write_their_markers_to_one_register() {
    for gfx in Gfx::RDNA {
        let mut script = Script::new(gfx);
        script.marker(marker::push("Frame"));
        // As markers, these sequence numbers would be a draw, a barrier's start and a label's end.
        for sequence in [0, 3, 0x1005] {
            for word in marker::event(call::DRAW, 0, sequence, None) {
                script.marker([word]);
            }
            script.run_draw(2);
        }
        for word in marker::event(call::DISPATCH, 0, 5, Some([4, 1, 1])) {
            script.marker([word]);
        }
        let capture = script.run_dispatch(4).draw(1).marker(marker::pop()).stop();
        assert_sound(&capture);
        assert_eq!(calls(&capture), ["vkCmdDraw", "vkCmdDraw", "vkCmdDraw", "vkCmdDispatch", "vkCmdDraw"]);
        assert_eq!(regions(&capture), ["Frame"; 5]);
        assert_eq!(parents(&capture), [None; 5]);
    }
}

#[test]
fn a_trace_may_begin_at_any_word_of_a_label() {
    let label = marker::push("Shade Pass Lighting, cascades 0 to 3");
    for (pipe, cut) in PIPES.into_iter().flat_map(|pipe| (1..label.len()).map(move |cut| (pipe, cut))) {
        let mut script = Script::new(Gfx::Gfx11);
        script.on(pipe);
        for (at, &word) in label.iter().enumerate().skip(cut) {
            script.stream.reg(0xC342 + at as u16 % 2, word);
        }
        let capture = script.dispatch(3).marker(marker::pop()).marker(marker::push("Next")).dispatch(5).stop();
        assert_eq!(calls(&capture), ["vkCmdDispatch"; 2], "from word {cut}");
        assert_eq!(regions(&capture), ["", "Next"]);
        assert_eq!(waves(&capture), [3, 5]);
        assert!(capture.is_complete().unwrap());
    }
}

#[test]
fn the_body_of_an_unknown_marker_is_skipped() {
    let mut script = Script::new(Gfx::Gfx11);
    let unknown = [0x3A, 0, 0x1005, 0x1234_5678];
    let capture = script.marker(unknown).marker(marker::push("Frame")).draw(1).marker(unknown).draw(2).stop();
    assert_eq!(regions(&capture), ["Frame"; 2]);
    assert_eq!(warnings(&capture), ["unknown_markers"]);
}

#[test]
fn every_point_label_is_kept() {
    let mut script = Script::new(Gfx::Gfx11);
    let capture = script.marker(marker::user(0, "Sky")).marker(marker::user(0, "Sun")).draw(1).draw(1).stop();
    assert_eq!(each(&capture, |event| event.label), [Some("Sky, Sun".into()), None]);
}

#[test]
fn only_draws_of_the_same_command_buffer_continue_a_marker() {
    let mut script = Script::new(Gfx::Gfx11);
    script.marker(marker::buffer_start(BUFFER, 0)).draw(1).run_draw(2).run_draw(3).run_dispatch(4).draw(1);
    script.marker(marker::buffer_end(BUFFER)).marker(marker::buffer_start(4, 0)).run_draw(5);
    let capture = script.on(Pipe::COMPUTE).dispatch(2).run_dispatch(7).stop();
    assert_sound(&capture);
    assert_eq!(parents(&capture), [None, Some(0), Some(0), None, None, None, None, None]);
    assert_eq!(calls(&capture), ["vkCmdDraw", "vkCmdDraw", "vkCmdDraw", "", "vkCmdDraw", "", "vkCmdDispatch", ""]);
}

#[test]
fn a_task_shader_is_in_its_draws_region_whichever_queue_is_ahead() {
    for task_is_first in [true, false] {
        let mut script = Script::new(Gfx::Gfx11);
        let words = marker::event(call::DRAW_MESH_TASKS, BUFFER, 0, None);
        // One command buffer, submitted twice.
        for (label, task_waves) in [("Near", 5), ("Far", 7)] {
            script.on(Pipe::GRAPHICS).marker(marker::push(label));
            let order = if task_is_first { [Pipe::COMPUTE, Pipe::GRAPHICS] } else { PIPES };
            for pipe in order {
                script.on(pipe).marker(&words);
            }
            script.on(Pipe::COMPUTE).run_dispatch(task_waves).on(Pipe::GRAPHICS).run_draw(2).marker(marker::pop());
        }
        let capture = script.stop();
        assert_sound(&capture);
        let rows = capture.regions().unwrap().to_vec();
        assert_eq!(rows.iter().map(|row| (row.draws, row.waves)).collect::<Vec<_>>(), [(1, 8), (1, 10)]);
        let attributed: i64 = rows.iter().filter_map(|row| row.attributed_ns).sum();
        assert_eq!(Some(attributed), capture.summary().unwrap().first().unwrap().busy_ns);
    }
}

#[test]
fn a_context_write_rolls_the_context_even_onto_the_same_bank() {
    let mut script = Script::new(Gfx::Gfx11);
    script.draw(1).draw(1).stream.reg(0xA094, 0);
    let capture = script.draw(1).stop();
    let rolls: Vec<_> = capture.draws().unwrap().iter().map(|draw| draw.context_roll).collect();
    assert_eq!(rolls, [None, Some(false), Some(true)]);
}
