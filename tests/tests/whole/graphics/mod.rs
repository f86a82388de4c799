//! Passes, targets, context rolls and each draw's state.

mod bound;
mod loss;
mod passes;
mod rays;
mod state;

use rgp_analyze::Capture;
use rgp_synth::{Commands, Gfx, Image, ImageFormat, Queue, Work};

use crate::built::{frame, open};

const COLOR: Image = Image::new(0, ImageFormat::Rgba8Srgb, [64, 32]);
const NORMALS: Image = Image::new(1, ImageFormat::Rgb10A2, [64, 32]);
const DEPTH: Image = Image::new(2, ImageFormat::D32S8, [80, 40]);

/// The capture of one command buffer. `record` is given a small draw.
fn recorded(gfx: Gfx, record: impl FnOnce(&mut Commands, Work)) -> Capture {
    let (mut frame, _, graphics) = frame(gfx);
    frame.submit(Queue::Graphics, |commands| record(commands, Work::draw(graphics, 3, 512)));
    open(&frame.run().0)
}

fn pass_of_each_draw(capture: &Capture) -> Vec<Option<u32>> {
    capture.draws().unwrap().iter().map(|draw| draw.pass).collect()
}
