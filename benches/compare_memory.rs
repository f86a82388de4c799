//! The peak memory and the time of comparing, at three sizes of each of its two hard cases.
//!
//!     cargo run --release --example compare_memory [SCALE]
//!
//! Each comparison runs in a process of its own, whose peak resident size Linux reports. `SCALE` multiplies the sizes.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use rgp_analyze::compare::{Options, compare};
use rgp_analyze::store::runs;
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader};

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PIPELINES: u32 = 20;
const RUNS: u64 = 4;

/// Dispatches of one wave each, of pipelines in an order that the seed decides.
fn capture(events: usize, pipelines: std::ops::Range<u32>, seed: u64) -> Vec<u8> {
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.seed = seed;
    frame.instruction_engines = 0;
    frame.gpu.engines = 1;
    frame.buffer_bytes = 1 << 30;
    let shader = |kernel| Shader::new([Op::Valu(kernel + 1), Op::Load(500), Op::Wait]);
    let pipelines: Vec<_> = pipelines
        .map(|kernel| frame.pipeline(Pipeline::compute(&format!("kernel_{kernel}"), shader(kernel))))
        .collect();
    let mut random = fastrand::Rng::with_seed(seed);
    frame.submit(Queue::Graphics, |commands| {
        for _ in 0..events {
            commands.dispatch(pipelines[random.usize(..pipelines.len())], [1, 1, 1]);
        }
    });
    frame.run().0.legacy()
}

/// One capture a side, with the events in another order.
fn write_reordered(side: &Path, seed: u64, events: usize) -> std::io::Result<()> {
    std::fs::write(side.join("frame.rgp"), capture(events, 0..PIPELINES, seed))
}

/// Runs of many files with one dispatch each.
fn write_submissions(side: &Path, seed: u64, files: usize) -> std::io::Result<()> {
    for run in 0..RUNS {
        let folder = side.join(format!("run-{run}"));
        std::fs::create_dir(&folder)?;
        let kinds: Vec<_> = (0..PIPELINES).map(|kernel| capture(1, kernel..kernel + 1, seed * RUNS + run)).collect();
        for (file, bytes) in kinds.iter().cycle().take(files).enumerate() {
            std::fs::write(folder.join(format!("submit-{file}.rgp")), bytes)?;
        }
    }
    Ok(())
}

fn measure(folder: &Path) -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let comparison = compare(&runs(folder.join("base"))?, &runs(folder.join("new"))?, &Options::default())?;
    let seconds = start.elapsed().as_secs_f64();
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    let megabytes = peak.ok_or("the system does not report peak memory")? * 1024.0 / 1e6;
    println!("{} | {megabytes:.0} MB | {seconds:.1} s |", comparison.rows().len());
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let scale: f64 = match &args[..] {
        [verb, folder] if verb == "measure" => return measure(Path::new(folder)),
        [scale] => scale.parse()?,
        _ => 1.0,
    };
    type WriteSide = fn(&Path, u64, usize) -> std::io::Result<()>;
    let cases: [(&str, WriteSide, [usize; 3]); 2] = [
        ("events of 20 pipelines, in another order", write_reordered, [30_000, 100_000, 300_000]),
        ("files in each of 4 runs a side", write_submissions, [1_000, 3_000, 10_000]),
    ];
    println!("| Input | Rows | Peak memory | Time |\n|---|--:|--:|--:|");
    for (what, write_side, sizes) in cases {
        for size in sizes.map(|size| (size as f64 * scale) as usize) {
            let folder = tempfile::tempdir()?;
            for (seed, side) in (0..).zip(["base", "new"].map(|side| folder.path().join(side))) {
                std::fs::create_dir(&side)?;
                write_side(&side, seed, size)?;
            }
            let child = Command::new(std::env::current_exe()?).arg("measure").arg(folder.path()).output()?;
            if !child.status.success() {
                return Err(String::from_utf8_lossy(&child.stderr).into());
            }
            print!("| {size} {what} | {}", String::from_utf8_lossy(&child.stdout));
        }
    }
    Ok(())
}
