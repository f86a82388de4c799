//! What the tests share.

use proptest::test_runner::{Config, RngSeed};
use rgp_analyze::Capture;
use rgp_synth::{Frame, Gfx, Op, Pipeline, PipelineId, Shader};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn open(built: &rgp_synth::Capture) -> Capture {
    Capture::from_bytes("built", built.legacy()).unwrap()
}

pub(crate) fn demo() -> Capture {
    Capture::open(rgp_synth::testdata("demo.rgp")).unwrap()
}

/// The codes of a capture's errors and warnings.
pub(crate) fn warnings(capture: &Capture) -> Vec<String> {
    capture.warnings().unwrap().iter().map(|row| row.code.to_string()).collect()
}

/// An empty frame on two engines, with a compute and a graphics pipeline.
pub(crate) fn frame(gfx: Gfx) -> (Frame, PipelineId, PipelineId) {
    let mut frame = Frame::new(gfx);
    frame.gpu.engines = 2;
    frame.gpu.units = 1;
    frame.instruction_engines = 0;
    let shader = || Shader::new([Op::Load(2000), Op::Wait, Op::Valu(4)]);
    let compute = frame.pipeline(Pipeline::compute("kernel", shader()));
    let graphics = frame.pipeline(Pipeline::graphics("material", shader(), Some(shader())));
    (frame, compute, graphics)
}
