//! `rgp capture` gives the true cause, and advises only what can help.

use crate::machine::Machine;
use crate::sandbox::{Sandbox, run};

const OVERFLOW: &str = "echo 'radv: Failed to capture RGP for this submit because the buffer is too small' >&2";
const OPENGL_ARMED: &str = "echo 'MESA: warning: Thread trace support is experimental *' >&2";

#[test]
fn a_buffer_at_which_the_engines_would_overlap_is_refused() {
    let sandbox = Sandbox::on(Machine::healthy().mesa("radeon", "25.0.7"));
    // The sixth engine's offset is five times the size.
    for options in ["--buffer 820M", "--buffer 2G", "--opengl --buffer 1G"] {
        sandbox.capture(options, "touch ran").exits(2).says("32 bits").says("at most 819M");
    }
    let mut inherited = sandbox.capturing("", "touch ran");
    run(inherited.env("RADV_THREAD_TRACE_BUFFER_SIZE", "1G")).exits(2).says("RADV_THREAD_TRACE_BUFFER_SIZE of 1 GiB");
    assert!(!sandbox.path("ran").exists());

    sandbox.capture("--buffer 819M", "apart 1").exits(0);
    Sandbox::on(Machine::of_generation("10", "3", "25.0.7")).capture("--buffer 1G", "apart 1").exits(0);
    Sandbox::new().capture("--buffer 3G", "apart 1").exits(0);
}

#[test]
fn a_buffer_that_cannot_be_allocated_is_not_the_programs_failure() {
    let failure = "echo 'amdgpu: Failed to allocate a buffer:' >&2; exit 1";
    for (options, script) in [("", failure.to_owned()), ("--opengl", format!("{OPENGL_ARMED}; {failure}"))] {
        let done = Sandbox::new().capture(&format!("--buffer 1G {options}"), &script);
        done.exits(1).says("Lower --buffer").never_says("program-failed");
    }
    Sandbox::new().capture("", &format!("armed; {failure}")).exits(1).says("program-failed").never_says("--buffer");
}

#[test]
fn opengl_is_blamed_on_presents_only_when_nothing_else_is_wrong() {
    let sandbox = Sandbox::new();
    sandbox.capture("--opengl", "true").exits(3).says("never said that tracing is on").never_says("presents");
    let overflow = "echo 'MESA: error: Failed to capture RGP because the buffer is too small' >&2";
    let done = sandbox.capture("--opengl", &format!("{OPENGL_ARMED}; {overflow}"));
    done.exits(3).says("Raise --buffer").never_says("presents");
    sandbox.capture("--opengl", OPENGL_ARMED).exits(3).says("never presents").never_says("every submission");
}

#[test]
fn a_setting_that_is_already_in_force_is_not_advised() {
    let sandbox = Sandbox::on(Machine::healthy().mesa("radeon", "25.0.7"));
    sandbox.capture("", OVERFLOW).says("Raise --buffer").says("--instruction-timing off").says("--counters off");
    let done = sandbox.capture("--instruction-timing off --counters off --buffer 819M", OVERFLOW);
    done.says("Capture less work").never_says("--buffer").never_says("--instruction-timing").never_says("--counters");

    let mut command = sandbox.capturing("--max-disk 1", "apart 1");
    let done = run(command.env("RADV_THREAD_TRACE_INSTRUCTION_TIMING", "false"));
    done.says("Raise --max-disk").never_says("--instruction-timing");
}

#[test]
fn a_buffer_that_the_driver_could_not_enlarge_is_not_to_be_raised() {
    let script = "armed; echo 'Failed to get the thread trace because the buffer was too small, resizing' >&2
        echo 'radv: Failed to resize the SQTT buffer.' >&2";
    Sandbox::new().capture("--frame 9", script).exits(3).says("Close other GPU programs").never_says("--buffer");
}
