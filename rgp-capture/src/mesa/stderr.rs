//! Listens to a program's stderr while passing it on unchanged.

use std::io::{self, ErrorKind, Read, Write};
use std::process::{Child, ChildStderr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fd::AsFd;

use crate::CaptureError;
use crate::lines::LineSplitter;
use crate::process::{self, ProgramExit, TICK};
use crate::signals::SignalRelay;

/// What the program leaves running is listened to until the driver has been quiet for this long.
const GRACE: Duration = Duration::from_secs(1);
/// The most that a pipe holds, so that one read empties it.
const PIPE_CAPACITY: usize = 1 << 20;

/// Waits for the program, giving each line of its stderr to `each_line`, which says whether it was the driver's.
/// Also tells whether something that the program started still has the stream open.
pub(super) fn pass_through(
    child: &mut Child,
    signals: &mut SignalRelay,
    mut each_line: impl FnMut(&str) -> bool + Send,
    tick: impl FnMut(),
) -> Result<(ProgramExit, bool), CaptureError> {
    let pipe = child.stderr.take().expect("the command pipes stderr");
    let stop = AtomicBool::new(false);
    let active = AtomicBool::new(false);
    thread::scope(|scope| {
        let listen = |line: &str| {
            if each_line(line) {
                active.store(true, Ordering::Relaxed);
            }
        };
        let pump = scope.spawn(|| pump(pipe, &stop, listen));
        let ending = process::wait(child, signals, tick);
        let mut quiet_since = Instant::now();
        while !pump.is_finished() && quiet_since.elapsed() < GRACE {
            thread::sleep(TICK);
            if active.swap(false, Ordering::Relaxed) && signals.relay(None).is_none() {
                quiet_since = Instant::now();
            }
        }
        stop.store(true, Ordering::Relaxed);
        let closed = pump.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok((ProgramExit { interrupted: signals.relay(None).is_some(), ..ending? }, !closed))
    })
}

/// Copies until the stream ends, which gives true, or until it has read what there was when told to stop.
fn pump(mut pipe: ChildStderr, stop: &AtomicBool, each_line: impl FnMut(&str)) -> bool {
    let mut lines = LineSplitter::new(each_line);
    let mut buffer = vec![0; PIPE_CAPACITY];
    let mut is_last = false;
    while !is_last {
        is_last = stop.load(Ordering::Relaxed);
        if !wait_readable(&pipe) {
            continue;
        }
        match pipe.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => break,
            Ok(count) => {
                // First, because the driver is about to write over the file that it names.
                lines.push(&buffer[..count]);
                // If nobody reads our stderr, the captures are wanted all the same.
                let _ = io::stderr().write_all(&buffer[..count]);
            }
        }
    }
    lines.finish();
    readiness(&pipe).contains(PollFlags::HUP)
}

/// Waits a moment for something to read, and tells whether there is.
pub(super) fn wait_readable(source: &impl AsFd) -> bool {
    !readiness(source).is_empty()
}

fn readiness(source: &impl AsFd) -> PollFlags {
    let mut sources = [PollFd::new(source, PollFlags::IN)];
    let moment = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
    poll(&mut sources, Some(&moment)).map_or(PollFlags::empty(), |_| sources[0].revents())
}
