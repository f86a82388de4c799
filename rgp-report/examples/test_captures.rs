//! Writes the synthetic captures that `scripts/test-web` needs into a folder.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use rgp_synth::marker::sync;
use rgp_synth::{Capture, Commands, Frame, Gfx, Op, Pipeline, PipelineId, Queue, Shader};

/// Text that a page, a trace or a flame graph could take for its own syntax.
const LABELS: [&str; 4] =
    ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)> <!-- {{data}}", "=a/b;c \"d\" 測定", "pass 2"];

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: test_captures FOLDER")?);
    let labels = capture(|frame, kernel| {
        frame.submit(Queue::Graphics, |commands| {
            for label in LABELS {
                run(commands.push(label), kernel);
            }
            for _ in LABELS {
                commands.pop();
            }
        });
    });
    let sparse = capture(|frame, kernel| {
        for _ in 0..3 {
            frame.submit(Queue::Compute, |commands| run(commands, kernel)).cpu_gap(2_000_000);
        }
    });
    let damaged = capture(|frame, kernel| {
        frame.submit(Queue::Graphics, |commands| {
            run(commands, kernel);
            run(commands.lose_packets(0, 1000), kernel);
            run(commands, kernel);
        });
    });
    let captures = [
        ("uncalibrated", Capture { calibration: None, ..sparse.clone() }),
        ("labels", labels),
        ("sparse", sparse),
        ("damaged", damaged),
        ("empty", capture(|_, _| {})),
        ("long", Frame::large(3000, 30_000).run().0),
    ];
    for (name, capture) in captures {
        fs::write(folder.join(name).with_extension("rgp"), capture.legacy())?;
    }
    Ok(())
}

fn capture(record: impl FnOnce(&mut Frame, PipelineId)) -> Capture {
    let mut frame = Frame::new(Gfx::Gfx11);
    let kernel =
        frame.pipeline(Pipeline::compute("<b>blur</b> 2", Shader::new([Op::Load(900), Op::Wait, Op::Valu(9)])));
    record(&mut frame, kernel);
    frame.run().0
}

fn run(commands: &mut Commands, kernel: PipelineId) {
    commands.dispatch(kernel, [200, 1, 1]).barrier(sync::WAIT_ALL);
}
