use rgp_analyze::{Capture, Hash};
use rgp_synth::marker::{self, call};
use rgp_synth::{Abi, CodeObject, Function, Gfx, Pipe, Resources, Stage};

use super::script::{BUFFER, Script, calls, each};
use crate::built::open;

const MATERIAL: u64 = 0xA1;
const DEPTH_ONLY: u64 = 0xD0;
const KERNEL: u64 = 0xC5;
/// RADV's own shader, which nothing binds.
const CLEAR: u64 = 0xC1;
const LINKED: u64 = 0;
/// Where no stored code is.
const ELSEWHERE: u64 = 0x7777_0000;

fn code(hash: u64) -> CodeObject {
    const END_PROGRAM: u32 = 0xBFB0_0000;
    let stages: &[Stage] = match hash {
        KERNEL => &[Stage::Cs],
        DEPTH_ONLY => &[Stage::Gs],
        _ => &[Stage::Gs, Stage::Ps],
    };
    let function =
        |&stage| Function { name: "main".into(), stage, code: vec![END_PROGRAM], resources: Resources::default() };
    let functions: Vec<_> = stages.iter().map(function).collect();
    CodeObject::new(Abi::Mesa, Gfx::Gfx11, hash, 0x10_0000 + (hash << 16), &functions)
}

impl Script {
    fn point_at(&mut self, stage: Stage, address: u64) -> &mut Self {
        let register = match stage {
            Stage::Cs => 0x2E0C,
            Stage::Gs => 0x2CC8,
            _ => 0x2C08,
        };
        self.stream.reg(register, (address >> 8) as u32).reg(register + 1, 0);
        self
    }

    fn load(&mut self, hash: u64) -> &mut Self {
        let stages: &[Stage] = if hash == KERNEL { &[Stage::Cs] } else { &[Stage::Gs, Stage::Ps] };
        for (&stage, address) in stages.iter().zip(code(hash).entries) {
            self.point_at(stage, address);
        }
        self
    }

    fn bind(&mut self, hash: u64) -> &mut Self {
        self.marker(marker::bind(hash == KERNEL, BUFFER, hash, false)).load(hash)
    }

    fn stop_with_code(&mut self) -> Capture {
        let mut built = self.stop_from(Pipe::GRAPHICS);
        built.code = [MATERIAL, DEPTH_ONLY, KERNEL, CLEAR, LINKED].map(code).into();
        open(&built)
    }
}

fn pipelines(capture: &Capture) -> Vec<Option<u64>> {
    each(capture, |event| event.pipeline.map(|Hash(hash)| hash))
}

#[test]
fn shader_objects_have_no_pipeline() {
    let mut script = Script::new(Gfx::Gfx11);
    script.bind(MATERIAL).draw(1).point_at(Stage::Gs, ELSEWHERE).point_at(Stage::Ps, ELSEWHERE).draw(1).draw(0);
    script.bind(DEPTH_ONLY).draw(0).point_at(Stage::Gs, ELSEWHERE).draw(0);
    script.bind(KERNEL).dispatch(1).point_at(Stage::Cs, ELSEWHERE).dispatch(1);
    let expected = [Some(MATERIAL), None, None, Some(DEPTH_ONLY), None, Some(KERNEL), None];
    assert_eq!(pipelines(&script.stop_with_code()), expected);
}

#[test]
fn a_bind_ends_with_its_command_buffer() {
    let mut script = Script::new(Gfx::Gfx11);
    script.marker(marker::buffer_start(BUFFER, 0)).bind(MATERIAL).draw(1).marker(marker::buffer_end(BUFFER));
    script.marker(marker::buffer_start(4, 0)).draw(1);
    assert_eq!(pipelines(&script.stop()), [Some(MATERIAL), None]);
}

#[test]
fn a_work_graph_is_not_bound_for_draws() {
    let mut script = Script::new(Gfx::Gfx11);
    let mut work_graph = marker::bind(false, BUFFER, KERNEL, true);
    work_graph[0] |= 2 << 7;
    script.marker(marker::buffer_start(BUFFER, 0)).marker(marker::bind(false, BUFFER, MATERIAL, true));
    script.marker(work_graph).draw(1);
    // In the narrow form, that bit is the lowest of the buffer's id.
    script.marker(marker::buffer_start(3, 0)).marker(marker::bind(false, 3, DEPTH_ONLY, false)).draw(0);
    assert_eq!(pipelines(&script.stop()), [Some(MATERIAL), Some(DEPTH_ONLY)]);
}

#[test]
fn the_vertex_shader_behind_a_prolog_counts_as_run() {
    let mut script = Script::new(Gfx::Gfx11);
    for (hash, pixel_waves) in [(MATERIAL, 1), (MATERIAL, 0), (DEPTH_ONLY, 0), (LINKED, 1)] {
        script.bind(hash).point_at(Stage::Gs, ELSEWHERE).draw(pixel_waves);
    }
    let capture = script.stop_with_code();
    assert_eq!(pipelines(&capture), [Some(MATERIAL), Some(MATERIAL), Some(DEPTH_ONLY), None]);
    let shaders = capture.shaders().unwrap().to_vec();
    let vertex_shaders = shaders.iter().filter(|shader| shader.stage == rgp_analyze::tables::Stage::Gs);
    assert_eq!(vertex_shaders.map(|shader| shader.events).collect::<Vec<_>>(), [2, 1, 0, 1]);
    assert_eq!(shaders.last().unwrap().pipeline, None);
}

#[test]
fn calls_that_radv_has_no_type_for_are_not_its_own_work() {
    const BEGIN_RENDERING: u32 = 31;
    let mut script = Script::new(Gfx::Gfx11);
    script.bind(KERNEL).announce(call::DRAW, Some([2, 1, 1])).run_dispatch(2);
    script.bind(MATERIAL).announce(call::NO_TYPE, None).run_draw(1);
    script.load(CLEAR).announce(call::NO_TYPE, None).run_draw(1);
    script.point_at(Stage::Gs, ELSEWHERE).point_at(Stage::Ps, ELSEWHERE).announce(call::NO_TYPE, None).run_draw(1);
    script.marker(marker::api(BEGIN_RENDERING, false)).announce(call::NO_TYPE, None).run_draw(1);
    let capture = script.stop_with_code();
    let own = "driver's own work";
    assert_eq!(calls(&capture), ["unnamed dispatch", "unnamed draw", own, "unnamed draw", own]);
    assert_eq!(pipelines(&capture), [Some(KERNEL), Some(MATERIAL), Some(CLEAR), None, None]);
}
