//! Steering RADV and radeonsi, and collecting what they write, with stand-ins.

use std::fs;

use crate::machine::{LEVEL, Machine, RX_7600};
use crate::sandbox::{Sandbox, run};

const OVERFLOW: &str = "echo 'radv: Failed to capture RGP for this submit because the buffer is too small' >&2";

/// The variables that a program gets.
fn variables(sandbox: &Sandbox, options: &str, inherited: &[(&str, &str)]) -> String {
    let script = "env | grep -E '^(MESA|RADV|AMD|INTEL)' | LC_ALL=C sort";
    run(sandbox.capturing(options, script).envs(inherited.iter().copied())).stdout().trim().replace('\n', " ")
}

#[test]
fn each_mode_sets_its_variables_and_clears_the_others() {
    let sandbox = Sandbox::new();
    let stale = [("MESA_VK_TRACE_FRAME", "7"), ("MESA_VK_TRACE_PER_SUBMIT", "true"), ("RADV_PROFILE_PSTATE", "none")];
    let trigger = sandbox.path("go").display().to_string();
    for (options, expected) in [
        ("", "MESA_VK_TRACE=rgp MESA_VK_TRACE_PER_SUBMIT=1".to_owned()),
        ("--key", "MESA_VK_TRACE=rgp".to_owned()),
        ("--trigger go", format!("MESA_VK_TRACE=rgp MESA_VK_TRACE_TRIGGER={trigger}")),
        (
            "--frame 100 --buffer 512M --counters off --instruction-timing on",
            "MESA_VK_TRACE=rgp MESA_VK_TRACE_FRAME=100 RADV_THREAD_TRACE_BUFFER_SIZE=536870912 \
             RADV_THREAD_TRACE_CACHE_COUNTERS=0 RADV_THREAD_TRACE_INSTRUCTION_TIMING=1"
                .to_owned(),
        ),
    ] {
        assert_eq!(variables(&sandbox, options, &stale), expected);
    }
    assert_eq!(
        variables(&sandbox, "--opengl --frame 3 --buffer 512M", &[("AMD_DEBUG", "nodcc")]),
        "AMD_DEBUG=nodcc,sqtt AMD_THREAD_TRACE_BUFFER_SIZE=524288 AMD_THREAD_TRACE_TRIGGER=3"
    );
    let written_out = variables(&sandbox, "", &[("RADV_THREAD_TRACE_BUFFER_SIZE", "64M")]);
    assert!(written_out.ends_with("RADV_THREAD_TRACE_BUFFER_SIZE=67108864"), "{written_out}");
}

#[test]
fn an_old_mesa_gets_its_old_names_and_is_blamed_for_submissions() {
    let sandbox = Sandbox::on(Machine::healthy().mesa("radeon", "22.3.6"));
    assert!(variables(&sandbox, "--frame 5", &[]).ends_with("RADV_THREAD_TRACE=5"));
    sandbox.capture("", "armed").exits(3).says("Mesa 22.3.6 captures frames only");
    sandbox.capture("", "true").exits(3).says("Mesa 22.3.6 captures frames only");
}

#[test]
fn settings_that_cannot_work_are_refused_before_the_program_runs() {
    let sandbox = Sandbox::new();
    for (options, cause) in [
        ("--buffer 512", "out of range"),
        ("--buffer 4G", "out of range"),
        ("--buffer lots", "such as 512M"),
        ("--buffer high", "AMD's own drivers"),
        ("--frame 0", "--frame"),
        ("--repeat 0", "--repeat"),
        ("--frame 1 --key", "--key"),
        ("--opengl --key", "no capture key"),
        ("--trigger w1.rgp", "would be deleted"),
        ("--dispatches 1:2 --driver radv", "AMD's own drivers"),
    ] {
        sandbox.capture(options, "touch ran").exits(2).says(cause);
    }
    assert!(!sandbox.path("ran").exists() && !sandbox.path("out").exists());
}

#[test]
fn captures_are_collected_whole_in_order_and_summarised() {
    let sandbox = Sandbox::new();
    sandbox.capture("", "armed; apart 3; apart 1; apart 2").exits(0).says("3 captures").says("capture-000003.rgp");
    assert_eq!(sandbox.list("out"), ["run-1"]);
    assert_eq!(sandbox.list("out/run-1"), ["capture-000001.rgp", "capture-000002.rgp", "capture-000003.rgp"]);
    for (number, wave) in [(1, 3), (2, 1), (3, 2)] {
        sandbox.assert_holds(format!("out/run-1/capture-00000{number}.rgp"), wave);
    }
    assert!(sandbox.left_in_tmp().is_empty());
}

#[test]
fn a_file_that_is_closed_long_after_its_message_is_waited_for_on_another_file_system_too() {
    let sandbox = Sandbox::new();
    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    std::os::unix::fs::symlink(&elsewhere, sandbox.path("out")).unwrap();
    sandbox.capture("", r#"{ announce "$FILE"; sleep 0.7; cat w1.rgp; } > "$FILE""#).exits(0);
    sandbox.assert_holds("out/run-1/capture-000001.rgp", 1);
    assert_eq!(sandbox.list("out"), ["run-1"]);
}

#[test]
fn captures_of_one_name_keep_their_numbers_or_are_counted_as_lost() {
    let sandbox = Sandbox::new();
    // While the command is stopped it can rescue nothing.
    let done = sandbox.capture(
        "",
        "armed; kill -STOP $PPID; sleep 0.2; save 1; save 2; save 3; kill -CONT $PPID; for \
                                    n in 4 5 6 7 8 9; do save $n; done",
    );
    done.exits(3).says("overwritten");
    let kept: Vec<_> = (1..=9).filter(|n| sandbox.path(format!("out/run-1/capture-00000{n}.rgp")).exists()).collect();
    for &n in kept.iter() {
        sandbox.assert_holds(format!("out/run-1/capture-00000{n}.rgp"), n);
    }
    assert!(kept[0] >= 3 && kept.contains(&9), "{kept:?}");
    assert_eq!(kept.len() + sandbox.lost("out/run-1"), 9);
}

#[test]
fn dropped_submissions_leave_gaps_and_a_marker() {
    let sandbox = Sandbox::new();
    let script = format!("apart 1 _submit0; {OVERFLOW}; apart 2 _submit2; apart 3 _submit5; {OVERFLOW}");
    sandbox.capture("", &script).exits(3).says("2 lost (no. 2, 7)").says("2 lost (no. 4-5)").says("--buffer");
    let names = ["INCOMPLETE.txt", "capture-000001.rgp", "capture-000003.rgp", "capture-000006.rgp"];
    assert_eq!(sandbox.list("out/run-1"), names);
    assert_eq!(sandbox.lost("out/run-1"), 4);
}

#[test]
fn torn_and_stale_files_are_kept_apart_and_counted() {
    let sandbox = Sandbox::new();
    let script = "truncate -s -9 w1.rgp; apart 1
        echo 'radv: Canceling RGP trace request as a hang condition has been detected.' >&2; apart 2; apart 3";
    sandbox.capture("", script).exits(3).says("not written to its end").says("Nothing hung");
    let names = ["INCOMPLETE.txt", "capture-000001-suspect.rgp", "capture-000002-suspect.rgp", "capture-000003.rgp"];
    assert_eq!(sandbox.list("out/run-1"), names);
    assert_eq!(sandbox.lost("out/run-1"), 2);
}

#[test]
fn a_file_that_the_program_died_writing_is_counted() {
    let sandbox = Sandbox::new();
    let script = r#"armed; apart 1; sleep 0.3; exec 3> "$FILE"; head -c 100 w2.rgp >&3
        i=0; while [ -e "$FILE" ] && [ $((i += 1)) -lt 500 ]; do sleep 0.01; done; kill -KILL $$"#;
    sandbox.capture("", script).exits(137).says("1 lost (no. 2)").says("later work may be missing");
    assert!(sandbox.left_in_tmp().is_empty());
}

#[test]
fn files_that_this_run_did_not_write_are_never_touched() {
    let sandbox = Sandbox::new();
    let in_tmp = |name: &str| format!("/tmp/{}_{name}.rgp", sandbox.name);
    fs::copy(sandbox.path("w1.rgp"), in_tmp("old")).unwrap();
    let script = r#"armed; ln -s "$PWD/w3.rgp" /tmp/${NAME}_link.rgp; ln /tmp/${NAME}_old.rgp /tmp/${NAME}_hard.rgp
        announce "$PWD/w2.rgp"; announce "/tmp/..$PWD/w2.rgp"
        for kind in old link hard; do announce /tmp/${NAME}_$kind.rgp; done
        touch started; await finish; apart 4"#;
    let child = sandbox.capturing("", script).stderr(std::process::Stdio::null()).spawn().unwrap();
    sandbox.await_file("started");
    fs::copy(sandbox.path("w5.rgp"), in_tmp("2026.01.02_03.04.05")).unwrap();
    fs::write(sandbox.path("finish"), "").unwrap();

    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(3));
    assert_eq!(sandbox.list("out/run-1"), ["INCOMPLETE.txt", "capture-000006.rgp"]);
    assert_eq!(sandbox.lost("out/run-1"), 5);
    for (file, wave) in [("old", 1), ("hard", 1), ("link", 3), ("2026.01.02_03.04.05", 5)] {
        sandbox.assert_holds(in_tmp(file), wave);
    }
    sandbox.assert_holds("w2.rgp", 2);
}

#[test]
fn a_capture_that_another_run_wrote_over_is_not_passed_off_as_ours() {
    let sandbox = Sandbox::new();
    let script = r#"cat w1.rgp > "$FILE"; touch started; await finish; announce "$FILE""#;
    let child = sandbox.capturing("", script).stderr(std::process::Stdio::null()).spawn().unwrap();
    sandbox.await_file("started");
    let file = &sandbox.left_in_tmp()[0];
    fs::copy(sandbox.path("w2.rgp"), file).unwrap();
    fs::write(sandbox.path("finish"), "").unwrap();

    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(3));
    assert!(sandbox.read("out/run-1/INCOMPLETE.txt").contains("another process wrote to the same name"));
    sandbox.assert_holds(file, 2);
}

#[test]
fn repeats_follow_the_runs_that_exist_and_share_the_disk_cap() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("out/run-2")).unwrap();
    let cap = fs::metadata(sandbox.path("w1.rgp")).unwrap().len() * 7 / 2;
    sandbox.capture(&format!("--repeat 2 --max-disk {cap}"), "apart 1; apart 2").exits(3).says("--max-disk");
    assert_eq!(sandbox.list("out"), ["run-2", "run-3", "run-4"]);
    assert!(sandbox.list("out/run-2").is_empty());
    assert_eq!(sandbox.list("out/run-3"), ["capture-000001.rgp", "capture-000002.rgp"]);
    assert_eq!(sandbox.list("out/run-4"), ["INCOMPLETE.txt", "capture-000001.rgp"]);
    assert!(sandbox.left_in_tmp().is_empty());
}

#[test]
fn a_run_with_a_loss_is_refused_where_a_whole_one_is_taken() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("budget.toml"), "version = 1\nframe.span_ns.max = '12ms'").unwrap();
    sandbox.capture("", "apart 1").exits(0);
    run(&mut sandbox.rgp("check out --budget budget.toml")).exits(0);
    sandbox.capture("", &format!("apart 1; {OVERFLOW}")).exits(3);
    run(&mut sandbox.rgp("check out --budget budget.toml")).exits(3);
}

#[test]
fn when_nothing_appears_it_says_why_and_leaves_no_run() {
    let sandbox = Sandbox::new();
    for (options, script, cause) in [
        ("--repeat 3", "echo ran >> runs", "never said that tracing is on"),
        ("", "armed", "submitted no graphics or compute work"),
        ("--frame 100", "armed", "never presents"),
        ("", "save 1 2> /dev/null", "do not redirect its stderr"),
    ] {
        sandbox.capture(options, script).exits(3).says(cause);
    }
    assert!(sandbox.list("out").is_empty());
    assert_eq!(sandbox.read("runs"), "ran\n");
}

#[test]
fn the_reported_case_gets_both_causes_and_the_command_for_its_gpu() {
    let sandbox = Sandbox::on(Machine::reported());
    sandbox
        .capture("--frame 100", "armed; echo 'radv/amdgpu: failed to set new pstate' >&2; exit 1")
        .exits(1)
        .says("the kernel refused")
        .says("The performance level is profile_standard")
        .says("Radeon Developer Panel or its service is running")
        .says(&format!("echo profile_peak | sudo tee /sys/bus/pci/devices/{RX_7600}/{LEVEL}"))
        .says(&format!("echo auto | sudo tee /sys/bus/pci/devices/{RX_7600}/{LEVEL}"))
        .says("never presents");
}
