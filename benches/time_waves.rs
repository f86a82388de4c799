//! For `python.py`: prints the seconds that a Rust program takes for the table `waves`.
//!
//! `time_waves CAPTURE unopened` counts from opening the file, and `time_waves CAPTURE decoded` once it is decoded.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rgp_analyze::{Capture, Error};

fn time_waves(path: &str, is_decoded: bool) -> Result<Duration, Error> {
    let mut start = Instant::now();
    let capture = Capture::open(path)?;
    if is_decoded {
        capture.is_complete()?;
        start = Instant::now();
    }
    let _waves = black_box(capture.waves()?);
    Ok(start.elapsed())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<_> = std::env::args().collect();
    let [_, path, start] = &args[..] else { return Err("give a capture, and `unopened` or `decoded`".into()) };
    // The first round starts the threads, which Python's side has running already.
    time_waves(path, start == "decoded")?;
    println!("{}", time_waves(path, start == "decoded")?.as_secs_f64());
    Ok(())
}
