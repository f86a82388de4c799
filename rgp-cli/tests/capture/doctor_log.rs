//! `rgp doctor --log` on what drivers print.

use std::fs;

use serde_json::Value;

use crate::doctor::{findings, problems, set_level, with_code};
use crate::machine::{Machine, RX_7600};
use crate::sandbox::{Sandbox, run};

const RADV_ARMED: &str = "radv: Thread trace support is enabled (initial buffer size: 32 MiB).";

fn explain(machine: Machine, log: impl AsRef<[u8]>) -> Vec<Value> {
    let sandbox = Sandbox::on(machine);
    fs::write(sandbox.path("log"), log).unwrap();
    findings(&mut sandbox.rgp("doctor --log log"))
}

#[test]
fn every_message_of_the_drivers_has_a_cause_and_a_remedy() {
    for (line, code) in [
        ("Failed to get the thread trace because the buffer was too small, resizing to 65536 KB", "buffer-resized"),
        (
            "Failed to get the SPM trace because the buffer was too small, resizing to 65536 KB",
            "counter-buffer-resized",
        ),
        (
            "radv: Failed to capture RGP for this submit because the buffer is too small and auto-resizing is \
             disabled.",
            "submit-overflowed",
        ),
        ("radv: Failed to resize the SQTT buffer.", "resize-failed"),
        ("radv: Failed to resize the SPM buffer.", "resize-failed"),
        ("Canceling RGP trace request as a hang condition has been detected. Force the GPU", "trace-cancelled"),
        ("radv/amdgpu: failed to set new pstate", "pstate-refused"),
        ("radv/amdgpu: failed to get current pstate", "pstate-refused"),
        ("radv: Failed to reserve VMID for SQTT tracing.", "vmid-refused"),
        ("radv: Failed to sample clocks", "clocks-unread"),
        ("radv: SPM isn't supported for this GPU (VEGA10)!", "no-counters"),
        ("radv: Failed to initialize SPM because perf counters aren't implemented.", "counters-unimplemented"),
        (
            "GPU hardware not supported: refer to the RGP documentation for the list of supported GPUs!",
            "gpu-unsupported",
        ),
        ("RGP capture can't be saved: libelf was not enabled during build", "no-libelf"),
        ("Could not remove trace trigger file, ignoring", "trigger-stuck"),
        ("Cancelling trace capture.", "buffer-at-limit"),
        ("WARNING: INTEL_MEASURE cannot capture timings of commands", "intel-simultaneous-use"),
    ] {
        let log = [b"\xff\0 noise\r\n[12.5] ", line.as_bytes(), b"\r\n", line.as_bytes()].concat();
        let found = explain(Machine::without_gpu(), log);
        assert!(with_code(&found, code)["remedy"].is_string() && with_code(&found, code)["count"] == 2, "{line}");
    }
}

#[test]
fn a_log_tells_of_silence_and_of_overwriting() {
    let saved = "RGP capture saved to '/tmp/a_2026.01.02_03.04.05.rgp'\n";
    for (log, problem) in [
        ("hello", vec!["error never-armed"]),
        ("radv: Thread trace support is enabled (initial", vec!["error needs-presents"]),
        (saved, vec![]),
        (&saved.repeat(3), vec!["warning names-reused"]),
    ] {
        assert_eq!(problems(&explain(Machine::without_gpu(), log)), problem);
    }
    run(&mut Sandbox::new().rgp("doctor --log absent.txt")).exits(2).says("absent.txt");
}

#[test]
fn the_reported_log_gets_the_command_for_this_machine() {
    let found = explain(Machine::reported(), "radv/amdgpu: failed to set new pstate\n");
    assert_eq!(with_code(&found, "pstate-refused")["fix"], set_level(RX_7600, "profile_peak"));
    assert_eq!(problems(&found).len(), 6, "the message, four suspects, and the frame that never comes");
}

#[test]
fn a_log_is_read_alike_in_utf_16_and_with_any_line_ends() {
    let log = "radv/amdgpu: failed to set new pstate\r\nradv: Failed to sample clocks\r\n";
    let expected = explain(Machine::without_gpu(), log);
    assert_eq!(problems(&expected)[..2], ["error pstate-refused", "error clocks-unread"]);
    let marked = format!("\u{feff}{log}");
    let little_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [little_endian, big_endian, marked.into_bytes(), log.replace('\n', "").into_bytes()] {
        assert_eq!(explain(Machine::without_gpu(), bytes), expected);
    }
}

#[test]
fn a_cause_that_the_driver_gave_is_not_blamed_on_presents() {
    for (line, problem) in [
        ("radv: Failed to initialize SPM because SPM counters aren't implemented.", "error counters-unimplemented"),
        ("MESA: error: Failed to capture the frame because the buffer is too small.", "error frame-overflowed"),
        ("my_app: the vertex buffer is too small", "error needs-presents"),
    ] {
        assert_eq!(problems(&explain(Machine::without_gpu(), format!("{RADV_ARMED}\n{line}\n"))), [problem]);
    }
}

#[test]
fn an_allocation_is_the_trace_buffers_only_before_that_exists() {
    let failure = "radv/amdgpu: Failed to allocate a buffer:\n";
    let saved = "RGP capture saved to '/tmp/a_2026.01.02_03.04.05.rgp'\n";
    assert_eq!(problems(&explain(Machine::without_gpu(), failure)), ["error buffer-not-allocated"]);
    assert!(problems(&explain(Machine::without_gpu(), format!("{RADV_ARMED}\n{failure}{saved}"))).is_empty());
}

#[test]
fn each_driver_gets_its_own_releases() {
    let remedy = |line| with_code(&explain(Machine::without_gpu(), line), "gpu-unsupported")["remedy"].to_string();
    let opengl = remedy("radeonsi: Thread trace is not supported for that GPU!");
    assert!(opengl.contains("25.2") && !opengl.contains("25.1"), "{opengl}");
    assert!(remedy("GPU hardware not supported: refer to the RGP documentation").contains("gfx12 needs 25.1"));
}
