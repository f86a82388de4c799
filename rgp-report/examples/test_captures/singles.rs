//! Captures that get a page or a trace of their own.

use rgp_synth::marker::sync;
use rgp_synth::{Capture, Commands, Frame, Gfx, Op, Pipeline, PipelineId, Queue, Shader, Work};

/// Text that a page, a trace or a flame graph could take for its own syntax.
const LABELS: [&str; 4] =
    ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)> <!-- {{data}}", "=a/b;c \"d\" 測定", "pass 2"];

pub(crate) fn all() -> Vec<(String, Capture)> {
    let captures = [
        ("labels", labels()),
        ("sparse", sparse()),
        ("uncalibrated", Capture { calibration: None, ..sparse() }),
        ("damaged", damaged()),
        ("empty", with_kernel(|_, _| {})),
        ("long", long()),
        ("first-frame-longest", frames([3.0, 1.0, 1.0])),
        ("last-frame-longest", frames([1.0, 1.0, 4.0])),
        ("kernel", looping_kernel(Gfx::Gfx11, 6, 256)),
        ("template", template()),
        ("million-steps", looping_kernel(Gfx::Gfx11, 1000, 2048)),
        ("no-clock", without_clock(6)),
        ("no-clock-longer", without_clock(9)),
    ];
    captures.into_iter().map(|(name, capture)| (name.into(), capture)).collect()
}

fn labels() -> Capture {
    with_kernel(|frame, kernel| {
        frame.submit(Queue::Graphics, |commands| {
            for label in LABELS {
                run(commands.push(label), kernel);
            }
            for _ in LABELS {
                commands.pop();
            }
        });
    })
}

/// 3,000 events under numbered labels.
fn long() -> Capture {
    with_kernel(|frame, kernel| {
        frame.instruction_engines = 0;
        frame.submit(Queue::Graphics, |commands| {
            for pass in 0..100 {
                commands.push(&format!("Pass {pass}")).push("Draw");
                for batch in 0..10 {
                    commands.push(&format!("Batch {batch}"));
                    commands.dispatch(kernel, [2, 1, 1]).dispatch(kernel, [1, 1, 1]).barrier(sync::WAIT_ALL).pop();
                }
                commands.pop().pop();
            }
        });
    })
}

fn frames(efforts: [f64; 3]) -> Capture {
    with_kernel(|frame, kernel| {
        for effort in efforts {
            frame.submit(Queue::Graphics, |commands| {
                let scene = Work::dispatch(kernel, [200, 1, 1]).effort(effort);
                commands.push("Frame").push("Scene").run(scene).barrier(sync::WAIT_ALL).pop();
                run(commands, kernel);
                commands.pop();
            });
            frame.present();
        }
    })
}

fn sparse() -> Capture {
    with_kernel(|frame, kernel| {
        for _ in 0..3 {
            frame.submit(Queue::Compute, |commands| run(commands, kernel)).cpu_gap(2_000_000);
        }
    })
}

fn damaged() -> Capture {
    with_kernel(|frame, kernel| {
        frame.submit(Queue::Graphics, |commands| {
            run(commands, kernel);
            run(commands.push("Lost").lose_packets(0, 1000), kernel);
            commands.pop();
            run(commands, kernel);
        });
    })
}

fn looping_kernel(gfx: Gfx, iterations: u32, groups: u32) -> Capture {
    let body = vec![Op::Load(900), Op::Salu(2), Op::Wait, Op::Valu(10)];
    let shader = Shader::new([Op::ScalarLoad, Op::Wait, Op::Loop(iterations, body), Op::Store]);
    let mut frame = Frame::new(gfx);
    let kernel = frame.pipeline(Pipeline::compute("gather", shader));
    frame.submit(Queue::Compute, |commands| {
        commands.dispatch(kernel, [groups, 1, 1]);
    });
    frame.run().0
}

fn template() -> Capture {
    let mut frame = Frame::new(Gfx::Gfx11);
    let name = "void at::native::fill_kernel<4, float>(int, float*)";
    let kernel = frame.pipeline(Pipeline::compute(name, Shader::new([Op::Valu(9), Op::Store])));
    frame.submit(Queue::Compute, |commands| run(commands, kernel));
    frame.run().0
}

/// gfx9's streams have no realtime samples, and this file states no clock.
fn without_clock(iterations: u32) -> Capture {
    let mut capture = looping_kernel(Gfx::Gfx9, iterations, 256);
    capture.gpu.clock_hz = 0;
    capture
}

fn with_kernel(record: impl FnOnce(&mut Frame, PipelineId)) -> Capture {
    let mut frame = Frame::new(Gfx::Gfx11);
    let kernel =
        frame.pipeline(Pipeline::compute("<b>blur</b> 2", Shader::new([Op::Load(900), Op::Wait, Op::Valu(9)])));
    record(&mut frame, kernel);
    frame.run().0
}

fn run(commands: &mut Commands, kernel: PipelineId) {
    commands.dispatch(kernel, [200, 1, 1]).barrier(sync::WAIT_ALL);
}
