//! Writes a large capture for benchmarks: `cargo run --release -p rgp-synth --example large -- PATH EVENTS WAVES`.

use std::error::Error;

use rgp_synth::Frame;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [path, events, waves] = &arguments[..] else { return Err("usage: large PATH EVENTS WAVES".into()) };
    let (capture, _) = Frame::large(events.parse()?, waves.parse()?).run();
    Ok(std::fs::write(path, capture.legacy())?)
}
