//! AMD's own drivers, with stand-ins for `RadeonDeveloperPanelCLI` and `adb`. Nothing connects to anything.

use std::fs;

use crate::sandbox::{Sandbox, run, wave};

/// Notes its arguments, captures once the program has started, and stays until it is asked to end.
const PANEL: &str = r#"echo "$@" > panel-arguments; for OUT; do :; done
trap 'touch panel-ended; exit' TERM; await started; cp rdf "$OUT"; await never"#;

fn with_panel(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.install("RadeonDeveloperPanelCLI", script);
    fs::write(sandbox.path("rdf"), wave(1).rdf(false)).unwrap();
    sandbox
}

fn panel_options(sandbox: &Sandbox) -> String {
    sandbox.read("panel-arguments").split_once(" -o /").unwrap().0.to_owned()
}

#[test]
fn the_panel_starts_first_and_is_ended_after_its_capture_is_whole() {
    let sandbox = with_panel(PANEL);
    let options = "--driver amd --frame 100 --buffer high --instruction-timing on --counters on";
    sandbox.capture(options, "test -e panel-arguments && touch started").exits(0).says("1 capture");
    assert_eq!(
        panel_options(&sandbox),
        "-m profiling -p app --rgp-auto-capture=frame:100 --rgp-sqtt-buffer-size high --rgp-instruction-tracing \
         --rgp-counter-collection"
    );
    assert_eq!(fs::read(sandbox.path("out/run-1/capture-000001.rgp")).unwrap(), wave(1).rdf(false));
    assert_eq!(sandbox.list("out"), ["run-1"]);
    assert!(sandbox.path("panel-ended").exists());
}

#[test]
fn a_remote_program_may_be_started_by_someone_else() {
    let sandbox = with_panel(r#"echo "$@" > panel-arguments; for OUT; do :; done; cp rdf "$OUT""#);
    run(&mut sandbox.rgp("capture --remote localhost:27301 --process game --dispatches 5:2")).exits(0);
    assert_eq!(
        panel_options(&sandbox),
        "-m profiling -p game --rgp-auto-capture=dispatch:5:2 --remote-host localhost --remote-port 27301"
    );
    assert_eq!(sandbox.list("captures/run-1"), ["capture-000001.rgp"]);
}

#[test]
fn on_android_the_service_runs_and_arguments_survive_the_devices_shell() {
    let sandbox = with_panel(PANEL);
    // As adb does, it joins its arguments and gives them to a shell.
    let adb = r#"shift; case "$*" in
        /vendor/bin/RadeonDeveloperServiceCLI) trap 'touch service-ended; exit' TERM; await never;;
        *) sh -c "$*";; esac"#;
    sandbox.install("adb", adb);
    let mut command = sandbox.capturing("--android --remote localhost", r#"printf '[%s]' "$@"; touch started"#);
    let done = run(command.args(["a b", "it's", "$(touch expanded); *", ""]));
    assert_eq!(done.exits(0).stdout(), "[a b][it's][$(touch expanded); *][]");
    assert_eq!(
        panel_options(&sandbox),
        "-m profiling --rgp-auto-capture=frame --remote-host localhost --remote-port 27300"
    );
    assert!(sandbox.path("service-ended").exists());
}

#[test]
fn an_empty_file_is_a_lost_capture_and_no_file_has_its_causes() {
    with_panel(r#"for OUT; do :; done; touch "$OUT""#).capture("--driver amd", "true").exits(3).says("1 lost");
    with_panel("await never").capture("--driver amd --timeout 0", "true").exits(3).says("ended too early");
}

#[test]
fn a_panel_that_fails_stops_the_run_before_the_program() {
    let sandbox = with_panel("echo no licence; exit 4");
    sandbox
        .capture("--driver amd", "touch ran")
        .exits(2)
        .says("no licence")
        .says("cannot start RadeonDeveloperPanelCLI");
    assert!(!sandbox.path("ran").exists() && sandbox.list("out").is_empty());
    sandbox.capture("--android", "true").exits(2).says("--remote");
    sandbox.capture("--driver amd --buffer 512M", "true").exits(2).says("minimum, low");
}

#[test]
fn what_the_panel_would_refuse_is_refused_first_and_a_missing_one_has_another_route() {
    let sandbox = with_panel(PANEL);
    sandbox.capture("--driver amd --frame 4", "true").exits(2).says("--frame 5 or later");
    sandbox.capture("--driver amd --dispatches 0:4", "true").exits(2).says("--dispatches 1:4");
    assert!(!sandbox.path("panel-arguments").exists());
    Sandbox::new().capture("--driver amd --frame 5", "true").exits(2).says("3.5.0").says("rgp watch");
}
