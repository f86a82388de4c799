//! `rgp doctor` on made-up machines.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::machine::{LEVEL, Machine, RX_7600};
use crate::sandbox::{Sandbox, run};

pub(crate) fn findings(command: &mut Command) -> Vec<Value> {
    let done = run(command.args(["--format", "json"]));
    let findings: Vec<Value> = serde_json::from_str(&done.stdout()).unwrap();
    done.exits(findings.iter().any(|finding| finding["severity"] == "error").into());
    findings
}

/// The warnings and errors, as `severity code`.
pub(crate) fn problems(findings: &[Value]) -> Vec<String> {
    let problems = findings.iter().filter(|finding| finding["severity"] != "info");
    problems.map(|finding| format!("{} {}", finding["severity"], finding["code"]).replace('"', "")).collect()
}

fn examine(machine: Machine) -> Vec<Value> {
    findings(&mut Sandbox::on(machine).rgp("doctor"))
}

pub(crate) fn with_code<'a>(findings: &'a [Value], code: &str) -> &'a Value {
    findings.iter().find(|finding| finding["code"] == code).unwrap_or_else(|| panic!("no {code} in {findings:?}"))
}

pub(crate) fn set_level(address: &str, level: &str) -> String {
    format!("echo {level} | sudo tee /sys/bus/pci/devices/{address}/{LEVEL}")
}

#[test]
fn the_reported_case_gets_its_causes_and_remedies_and_nothing_changes() {
    let sandbox = Sandbox::on(Machine::reported());
    let tree = || run(Command::new("find").arg(sandbox.machine.root()).args(["-printf", "%p %s %T@\n"])).stdout();
    let before = tree();
    let doctor = || {
        let mut command = sandbox.rgp("doctor");
        command.env("MESA_VK_TRACE", "rgp").env("MESA_VK_TRACE_FRAME", "100");
        command
    };
    let found = findings(&mut doctor());
    assert_eq!(
        problems(&found),
        [
            "error level-mismatch",
            "warning panel-running",
            "warning corectrl-running",
            "warning kernel-keeps-owner",
            "warning needs-presents"
        ]
    );
    let level = with_code(&found, "level-mismatch");
    assert_eq!(
        [&level["gpu"], &level["fix"], &level["undo"]],
        [RX_7600, &set_level(RX_7600, "profile_peak"), &set_level(RX_7600, "auto")]
    );
    assert_eq!(with_code(&found, "panel-running")["fix"], "kill 4242");

    let done = run(&mut doctor());
    done.exits(1)
        .says("AMD Radeon RX 7600 (card1")
        .says("failed to set new pstate")
        .says("RADV_PROFILE_PSTATE=standard");
    assert!(
        done.stdout().lines().any(|line| line.ends_with(&set_level(RX_7600, "profile_peak"))),
        "a command is one line"
    );
    assert_eq!(tree(), before);
}

#[test]
fn a_healthy_machine_has_no_problem() {
    for machine in [Machine::healthy(), Machine::healthy().with_device(RX_7600, LEVEL, "profile_peak")] {
        run(&mut Sandbox::on(machine).rgp("doctor"))
            .exits(0)
            .says("Mesa 26.1.6")
            .says("2250 MHz")
            .says("No problem found");
    }
    let sandbox = Sandbox::on(Machine::healthy().with_device(RX_7600, LEVEL, "profile_standard"));
    assert!(problems(&findings(sandbox.rgp("doctor").env("RADV_PROFILE_PSTATE", "standard"))).is_empty());
}

#[test]
fn of_two_gpus_each_gets_its_own_commands() {
    let found = examine(Machine::healthy().amd(0, "0000:12:00.0", "manual").amd(2, "0000:0a:00.0", "profile_min_sclk"));
    assert_eq!(problems(&found), ["error level-mismatch", "warning level-tuned"]);
    assert_eq!(found.iter().filter(|finding| finding["code"] == "gpu").count(), 3);
    assert_eq!(with_code(&found, "level-mismatch")["fix"], set_level("0000:0a:00.0", "profile_peak"));
    assert_eq!(with_code(&found, "level-tuned")["undo"], set_level("0000:12:00.0", "manual"));
}

#[test]
fn a_sleeping_gpus_power_files_are_not_read() {
    let asleep = Machine::healthy().with_device(RX_7600, "power/runtime_status", "suspended");
    let found = examine(asleep.with_device(RX_7600, LEVEL, "profile_standard"));
    assert!(problems(&found).is_empty());
    assert_eq!(with_code(&found, "gpu-asleep")["gpu"], RX_7600);
}

#[test]
fn an_arc_b580_needs_only_a_recent_mesa() {
    let sandbox = Sandbox::on(Machine::arc_b580("25.0.7").with("proc/7/comm", "corectrl"));
    run(&mut sandbox.rgp("doctor"))
        .exits(0)
        .says("Arc B580")
        .says("INTEL_MEASURE")
        .never_says("profile_peak")
        .says("No problem found");
    assert_eq!(problems(&examine(Machine::arc_b580("24.0.9"))), ["error mesa-too-old"]);
}

#[test]
fn no_gpu_prevents_capturing_and_a_wrong_root_is_bad_usage() {
    assert_eq!(problems(&examine(Machine::without_gpu())), ["error no-gpu"]);
    run(Command::new(env!("CARGO_BIN_EXE_rgp")).args(["doctor", "--root", "absent"])).exits(2).says("absent");
}

#[test]
fn each_fault_of_a_machine_is_found_alone() {
    let with = |path, text| Machine::healthy().with(path, text);
    let device = |file, text| Machine::healthy().with_device(RX_7600, file, text);
    let without = |path| {
        let machine = Machine::healthy();
        fs::remove_file(machine.root().join(path)).unwrap();
        machine
    };
    for (machine, problem) in [
        (with("sys/module/amdgpu/parameters/dpm", "0"), "error power-management-off"),
        (with("sys/module/amdgpu/parameters/ppfeaturemask", "0xfffffffe"), "warning clock-control-off"),
        (with("proc/9/comm", "lact"), "warning lact-running"),
        (with("proc/9/comm", "gamemoded"), "warning gamemode-running"),
        (
            with("etc/vulkan/icd.d/amd.json", r#"{"ICD": {"library_path": "/opt/amdvlk64.so"}}"#),
            "warning two-vulkan-drivers",
        ),
        (with("usr/share/vulkan/icd.d/radeon_icd.json", "{"), "warning no-vulkan-driver"),
        (Machine::healthy().mesa("radeon", "24.3.4"), "warning no-per-submit"),
        (device("uevent", "DRIVER=radeon"), "error not-amdgpu"),
        (device("ip_discovery/die/0/GC/0/major", "7"), "error gpu-unsupported"),
        (device("mem_info_vram_used", "8500000000"), "warning video-memory-low"),
        (device("gpu_busy_percent", "97"), "warning gpu-busy"),
        (device("hwmon/hwmon3/temp1_input", "101000"), "warning gpu-hot"),
        (without("dev/dri/renderD129"), "error no-render-node"),
    ] {
        assert_eq!(problems(&examine(machine)), [problem]);
    }
}

#[test]
fn a_tmp_in_memory_is_mentioned() {
    let mentions_tmp = |mount| {
        let found = examine(Machine::healthy().with("tmp/file", "").with("proc/mounts", mount));
        found.iter().any(|finding| finding["code"] == "tmp-in-memory")
    };
    assert!(mentions_tmp("tmpfs /tmp tmpfs rw 0 0") && !mentions_tmp("tmpfs /run tmpfs rw 0 0"));
}

#[test]
fn only_kernels_without_the_correction_are_suspected() {
    for (release, suspect) in
        [("7.0.13", true), ("7.1.3-arch1", true), ("7.1.13", false), ("6.12.107+", false), ("7.4-rc1", false)]
    {
        let found = examine(Machine::healthy().with("proc/sys/kernel/osrelease", release));
        assert_eq!(found.iter().any(|finding| finding["code"] == "kernel-keeps-owner"), suspect, "{release}");
    }
}

#[test]
fn misleading_variables_get_a_fix() {
    let sandbox = Sandbox::new();
    for (variables, fix) in [
        ("RADV_THREAD_TRACE_BUFFER_SIZE=512M", "export RADV_THREAD_TRACE_BUFFER_SIZE=536870912"),
        ("AMD_THREAD_TRACE_BUFFER_SIZE=512M", "export AMD_THREAD_TRACE_BUFFER_SIZE=524288"),
        ("AMD_THREAD_TRACE_BUFFER_SIZE=536870912", "unset AMD_THREAD_TRACE_BUFFER_SIZE"),
        ("RADV_PROFILE_PSTATE=none", "unset RADV_PROFILE_PSTATE"),
        ("RADV_THREAD_TRACE=$(x)", "unset RADV_THREAD_TRACE; export MESA_VK_TRACE=rgp MESA_VK_TRACE_FRAME='$(x)'"),
        ("MESA_VK_TRACE_PER_SUBMIT=1", "export MESA_VK_TRACE=rgp"),
        ("MESA_VK_TRACE=rgp MESA_VK_TRACE_FRAME=0", "export MESA_VK_TRACE_FRAME=1"),
        ("MESA_VK_TRACE=rgp MESA_VK_TRACE_FRAME=9 MESA_VK_TRACE_PER_SUBMIT=1", "unset MESA_VK_TRACE_FRAME"),
        ("INTEL_MEASURE=file=/tmp/cpu.csv", "unset INTEL_MEASURE"),
    ] {
        let found =
            findings(sandbox.rgp("doctor").envs(variables.split(' ').map(|pair| pair.split_once('=').unwrap())));
        assert_eq!(problems(&found).len(), 1, "{variables}");
        assert_eq!(found.last().unwrap()["fix"], fix);
    }
}

#[test]
fn a_gpu_or_a_mesa_that_cannot_trace_is_a_problem() {
    for (machine, expected) in [
        (Machine::of_device("0x6798"), vec!["error gpu-unsupported"]),
        (Machine::of_device("0x67b1"), vec!["error gpu-unsupported"]),
        (Machine::of_device("0x67df"), vec![]),
        (Machine::of_device("0x7480"), vec!["warning gpu-generation-unknown"]),
        (Machine::of_generation("12", "1", "26.1.6"), vec!["error gpu-unsupported"]),
        (Machine::of_generation("13", "0", "26.1.6"), vec!["error gpu-unsupported"]),
        (Machine::of_generation("11", "7", "26.1.6"), vec!["error mesa-too-old"]),
        (Machine::of_generation("11", "7", "26.2.0"), vec![]),
        (Machine::of_generation("11", "0", "23.1.9"), vec!["error mesa-traces-one-engine", "warning no-per-submit"]),
        (Machine::of_generation("11", "0", "23.2.1"), vec!["warning no-per-submit"]),
        (Machine::of_generation("11", "5", "25.0.7"), vec!["warning opengl-unsupported"]),
        (Machine::of_generation("12", "0", "25.1.3"), vec!["warning opengl-unsupported"]),
        (Machine::of_generation("12", "0", "25.2.0"), vec![]),
    ] {
        assert_eq!(problems(&examine(machine)), expected);
    }
}

#[test]
fn amds_driver_needs_the_panels_command() {
    let manifest = r#"{"ICD": {"library_path": "/opt/amdvlk64.so"}}"#;
    let sandbox =
        Sandbox::on(Machine::without_gpu().amd(1, RX_7600, "auto").with("etc/vulkan/icd.d/amd.json", manifest));
    run(&mut sandbox.rgp("doctor")).exits(1).says("no-panel-command").says("3.5.0").says("rgp watch");
    sandbox.install("RadeonDeveloperPanelCLI", "true");
    run(&mut sandbox.rgp("doctor")).exits(0).says("No problem found");
}

#[test]
fn a_low_clock_is_a_problem_only_under_load() {
    let slow = || Machine::healthy().with_device(RX_7600, "pp_dpm_sclk", "0: 500Mhz *\n1: 2250Mhz");
    let loaded = || slow().with_device(RX_7600, "gpu_busy_percent", "99");
    assert!(problems(&examine(slow())).is_empty());
    let found = examine(loaded());
    assert_eq!(problems(&found), ["warning gpu-busy", "warning clock-low"]);
    assert!(with_code(&found, "clock-low")["message"].as_str().unwrap().contains("500 MHz of a possible 2250 MHz"));
    let found = examine(loaded().with_device(RX_7600, LEVEL, "low"));
    assert_eq!(with_code(&found, "clock-low")["fix"], set_level(RX_7600, "auto"));
}

#[test]
fn a_buffer_variable_that_overflows_this_mesa_is_a_problem() {
    for (mesa, expected) in [("25.0.7", vec!["error buffer-too-large"]), ("26.1.6", vec![])] {
        let sandbox = Sandbox::on(Machine::healthy().mesa("radeon", mesa));
        let found = findings(sandbox.rgp("doctor").env("RADV_THREAD_TRACE_BUFFER_SIZE", "1073741824"));
        assert_eq!(problems(&found), expected);
    }
}
