//! For `benches/speed.py`: `speed_inputs FOLDER` writes the modelled captures that the folder lacks.

use std::path::Path;

use rgp_synth::marker::sync;
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader};

/// Dispatches that run one at a time. Each wave goes round a loop of 16 instructions `rounds` times.
fn dispatches(gfx: Gfx, engines: u8, count: u32, groups: u32, rounds: u32) -> Frame {
    let mut frame = Frame::new(gfx);
    frame.gpu.engines = engines;
    frame.gpu.units = 1;
    frame.instruction_engines = if rounds > 1 { (1 << engines) - 1 } else { 0 };
    let body = vec![Op::Load(300), Op::Salu(2), Op::Valu(8), Op::Wait, Op::Transcendental];
    let kernel = frame.pipeline(Pipeline::compute("kernel", Shader::new([Op::Loop(rounds, body), Op::Store])));
    frame.submit(Queue::Graphics, |commands| {
        for _ in 0..count {
            commands.dispatch(kernel, [groups, 1, 1]).barrier(sync::WAIT_CS);
        }
    });
    frame
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("give a folder")?;
    std::fs::create_dir_all(&folder)?;
    let inputs = [
        ("gfx11-dense", dispatches(Gfx::Gfx11, 4, 1000, 400, 40)),
        ("gfx12-dense", dispatches(Gfx::Gfx12, 4, 1000, 400, 40)),
        ("one-engine", dispatches(Gfx::Gfx11, 1, 2000, 200, 40)),
        ("waves", dispatches(Gfx::Gfx11, 6, 2000, 1000, 1)),
        ("frame", Frame::large(3200, 1_200_000)),
        ("frame-x10", Frame::large(32_000, 12_000_000)),
        ("small", Frame::repeat(false, 0)),
    ];
    for (name, mut frame) in inputs {
        let path = Path::new(&folder).join(name).with_extension("rgp");
        if !path.exists() {
            frame.buffer_bytes = 1 << 30;
            let partial = path.with_extension("partial");
            std::fs::write(&partial, frame.run().0.legacy())?;
            std::fs::rename(partial, path)?;
        }
    }
    Ok(())
}
