//! Folders of repeats, as `CASE/base` and `CASE/new`.

use rgp_synth::marker::sync;
use rgp_synth::{Capture, Frame, Gfx, Op, Pipeline, Queue, Shader, Work};

const RUNS: u64 = 5;

/// A dispatch in a label of the kernel's name, and how long its waves take.
type NamedEffort = (String, f64);

pub(crate) fn all() -> Vec<(String, Capture)> {
    let mut captures = Vec::new();
    for run in 1..=RUNS {
        for (side, is_new) in [("base", false), ("new", true)] {
            let seed = 2 * run + u64::from(is_new);
            let mut add = |case: &str, frame: Frame| captures.push((format!("{case}/{side}/{run}"), frame.run().0));
            add("extra-event", frame(seed, &extra_event(run, is_new)));
            add("one-slower", frame(seed, &one_slower(is_new)));
            let mut clocked = frame(seed, &[("blur".into(), 1.0)]);
            clocked.gpu.clock_hz = if is_new { 2_400_000_000 } else { 2_000_000_000 };
            add("higher-clock", clocked);
            for (name, effort) in [("raster", 1.0), ("trace", if is_new { 2.0 } else { 1.0 }), ("retired", 1.0)] {
                if !is_new || name != "retired" {
                    let work = [(format!("{name}_kernel"), effort), ("tidy".into(), 0.5)];
                    captures.push((format!("suite/{side}/{name}/run-{run}"), frame(seed, &work).run().0));
                }
            }
            for (file, name) in ["first", "second", "third"].into_iter().enumerate() {
                let effort = if is_new && name == "second" { 2.0 } else { 1.0 };
                let path = format!("submissions/{side}/run-{run}/capture-00000{}", file + 1);
                captures.push((path, frame(seed, &[(name.into(), effort)]).run().0));
            }
        }
    }
    captures
}

/// Only the first run begins with a warm-up, and that makes it the slowest, and so not the median.
fn extra_event(run: u64, is_new: bool) -> Vec<NamedEffort> {
    let mut work = vec![("blur".into(), 1.0), ("shade".into(), if is_new { 2.0 } else { 1.0 }), ("blur".into(), 0.5)];
    if run == 1 {
        work.insert(0, ("warm up".into(), 1.0));
    }
    work
}

/// Thirteen kernels gain more than the one that loses.
fn one_slower(is_new: bool) -> Vec<NamedEffort> {
    let mut work = vec![("loser".into(), if is_new { 1.5 } else { 1.0 })];
    for (index, letter) in ('a'..='m').enumerate() {
        work.push((format!("gain_{letter}"), if is_new { 1.0 } else { 3.0 + index as f64 }));
    }
    work
}

fn frame(seed: u64, work: &[NamedEffort]) -> Frame {
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.seed = seed;
    frame.noise = 0.002;
    frame.instruction_engines = 0;
    let mut dispatches = Vec::new();
    for (name, effort) in work {
        let kernel = frame.pipeline(Pipeline::compute(name, Shader::new([Op::Load(9000), Op::Wait, Op::Valu(9)])));
        dispatches.push((name, Work::dispatch(kernel, [64, 1, 1]).effort(*effort)));
    }
    frame.submit(Queue::Graphics, |commands| {
        for (name, dispatch) in dispatches {
            commands.push(name).run(dispatch).barrier(sync::WAIT_ALL).pop();
        }
    });
    frame
}
