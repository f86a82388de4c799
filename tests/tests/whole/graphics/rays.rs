//! A ray tracing pipeline, and a call that traces rays.

use rgp_analyze::tables::RayFunctionKind;
use rgp_analyze::{Capture, Query};
use rgp_synth::marker::{self, call};
use rgp_synth::{CodeObject, Count, Function, Gfx, Lane, Place, Resources, Stage, StreamBuilder, event};

use crate::built::open;

const S_ENDPGM: u32 = 0xBFB0_0000;
/// Launch, start at 0, and wave32.
const WHOLE_GROUPS: u32 = 0x8045;
const PARTIAL_GROUPS: u32 = WHOLE_GROUPS | 2;

fn function(name: &str, scratch_bytes: u32) -> Function {
    let resources = Resources { scratch_bytes, wave_size: 32, ..Resources::default() };
    Function { name: name.into(), stage: Stage::Cs, code: vec![S_ENDPGM], resources }
}

fn pipeline(hash: u64) -> CodeObject {
    let functions = [
        ("RayGeneration", function("rgen_0", 8)),
        ("Miss", function("miss_1", 0)),
        ("ClosestHit", function("chit_2", 136)),
    ];
    let object = CodeObject::ray_tracing(Gfx::Gfx11, hash, hash << 20, function("", 136), &functions);
    CodeObject { name: "reflections".into(), ..object }
}

/// One call of the first of two pipelines, in 2 by 3 workgroups of 32 threads.
fn traced(call: u32, marker_says: [u32; 3], initiator: u32) -> Capture {
    let code = vec![pipeline(1), pipeline(2)];
    let mut stream = StreamBuilder::gfx11();
    stream.realtime(50_000).at(1000).realtime(50_100);
    stream.marker(marker::bind(true, 2, 1, false)).marker(marker::event(call, 2, 0, Some(marker_says)));
    stream.reg(0x2E0C, (code[0].entries[0] >> 8) as u32).reg(0x2E0D, 0);
    for (address, value) in [(0x2E01, 2), (0x2E02, 3), (0x2E03, 1), (0x2E07, 32), (0x2E08, 1), (0x2E09, 1)] {
        stream.reg(address, value);
    }
    stream.reg_init(2, initiator).launch(initiator);
    for slot in 0..6 {
        stream.wave_start_on(Place::slot(slot), Lane::CS, Count::wave32(32));
    }
    stream.issue_event(event::TRACE_MARKER).marker_event(Lane::CS).wait(5000);
    for slot in 0..6 {
        stream.wave_end(Place::slot(slot));
    }
    stream.issue_event(event::TRACE_STOP).issue_event(event::TRACE_FINISH);
    open(&rgp_synth::Capture { code, ..rgp_synth::Capture::new(Gfx::Gfx11, [stream.finish()]) })
}

#[test]
fn a_call_has_its_rays_only_where_the_marker_counts_them() {
    let rays = |capture: Capture| {
        let dispatch = capture.dispatches().unwrap().first().unwrap();
        assert_eq!((dispatch.groups_x, dispatch.groups_y), (Some(2), Some(3)));
        [dispatch.rays_x, dispatch.rays_y, dispatch.rays_z]
    };
    assert_eq!(rays(traced(call::TRACE_RAYS, [50, 3, 1], PARTIAL_GROUPS)), [50, 3, 1].map(Some));
    assert_eq!(rays(traced(call::TRACE_RAYS, [2, 3, 1], WHOLE_GROUPS)), [None; 3]);
    assert_eq!(rays(traced(call::DISPATCH, [50, 3, 1], PARTIAL_GROUPS)), [None; 3]);
}

#[test]
fn the_functions_of_a_call_count_it_and_those_of_other_pipelines_do_not() {
    use RayFunctionKind::*;
    let capture = traced(call::TRACE_RAYS, [50, 3, 1], PARTIAL_GROUPS);
    let shaders = capture.shaders().unwrap().to_vec();
    let found: Vec<_> =
        shaders.iter().map(|row| (&*row.name, row.ray_function.unwrap(), row.scratch_bytes.unwrap())).collect();
    let expected =
        [("reflections", Launch, 136), ("rgen_0", RayGeneration, 8), ("miss_1", Miss, 0), ("chit_2", ClosestHit, 136)];
    assert_eq!(found, [expected, expected].concat());
    assert_eq!(shaders.iter().map(|row| row.events).collect::<Vec<_>>(), [1, 1, 1, 1, 0, 0, 0, 0]);
    assert_eq!(shaders[3].stack_bytes, Some(136));
    assert_eq!(capture.table("shaders", &Query::default().event(0)).unwrap().len(), 4);
}

#[test]
fn scratch_is_put_down_to_the_function_that_needs_it() {
    let findings = traced(call::TRACE_RAYS, [50, 3, 1], PARTIAL_GROUPS).explain().unwrap().to_vec();
    let finding = findings.iter().find(|finding| finding.title.contains("scratch")).unwrap();
    assert!(finding.title.contains("`chit_2`"), "{finding:?}");
    assert!(finding.evidence.contains("`chit_2` 136 B, `rgen_0` 8 B"), "{finding:?}");
}
