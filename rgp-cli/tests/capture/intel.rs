//! `INTEL_MEASURE`, with a stand-in for the driver.

use crate::machine::Machine;
use crate::sandbox::{Sandbox, run};

/// Finds its paths as the driver does, by cutting at commas.
pub(crate) const DRIVER: &str = r#"
OUT=${INTEL_MEASURE#*file=}; OUT=${OUT%%,*}
echo draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us > "$OUT"
ROW=1000,2920,0,1,512,0,0,1,compute,4096,0x0,0x0,0x0,0x0,0x0,0x1f,0x0,0x0,0.000,100.000
row() { echo $ROW >> "$OUT"; }
"#;

/// Reads its control path as Mesa does: it makes a FIFO unless the path exists, opens it without blocking, reads at
/// each frame until it gets no bytes, and aborts if a read fails. It creates its log only for the first row. It shows
/// some frames, creates the trigger file, and shows frames until it is asked to measure.
const TRIGGERED_DRIVER: &str = r#"exec perl -MFcntl -MPOSIX -e '
my ($log) = $ENV{INTEL_MEASURE} =~ /file=([^,]*)/;
my ($path) = $ENV{INTEL_MEASURE} =~ /control=([^,]*)/;
mkfifo($path, 0600) or $!{EEXIST} or abort();
sysopen(my $control, $path, O_RDONLY | O_NONBLOCK) or abort();
my $asked = "";
for my $frame (1 .. 30000) {
    while (1) {
        my $count = sysread($control, my $bytes, 127) // abort();
        last if $count == 0;
        $asked .= $bytes;
    }
    last if $asked;
    open(my $trigger, ">", "go") if $frame == 20;
    select(undef, undef, undef, 0.001);
}
print $asked;
symlink($path =~ s|/[^/]*$||r, "staging");
open(my $rows, ">", $log);
print $rows "1000,2920,0,1,512,0,0,1,compute,4096,0x0,0x0,0x0,0x0,0x0,0x1f,0x0,0x0,0.000,100.000\n" if $asked;
'"#;

fn arc() -> Sandbox {
    Sandbox::on(Machine::arc_b580("25.0.7"))
}

#[test]
fn paths_with_cpu_or_commas_never_reach_the_driver_and_other_options_do() {
    let sandbox = arc();
    sandbox.install("app", &format!("{DRIVER} row; echo $INTEL_MEASURE"));
    let mut command = sandbox.rgp("capture --output cpu,gpu --frame 9 -- app");
    let done = run(command
        .env("INTEL_MEASURE", "shader,file=/x/cpu.csv,cpu,start=2,batch_size=99999")
        .env("TMPDIR", "cpu,gpu"));
    let variable = done.exits(0).stdout();
    assert!(
        variable.starts_with("shader,batch_size=99999,start=9,count=1,file=/tmp/") && !variable.contains("cpu"),
        "{variable}"
    );
    assert_eq!(sandbox.list("cpu,gpu/run-1"), ["capture-000001.csv"]);
    assert_eq!(sandbox.read("cpu,gpu/run-1/capture-000001.csv").lines().count(), 2);
}

#[test]
fn a_trigger_file_asks_the_driver_for_one_frame() {
    let with_both_makers = Sandbox::on(Machine::arc_b580("25.0.7").amd(1, "0000:03:00.0", "auto"));
    for (sandbox, options) in [(arc(), "--driver intel --trigger go"), (with_both_makers, "--trigger go")] {
        assert_eq!(sandbox.capture(options, TRIGGERED_DRIVER).exits(0).stdout(), "1\n");
        assert_eq!(sandbox.list("out/run-1"), ["capture-000001.csv"]);
        assert!(!sandbox.path("go").exists());
        assert!(!sandbox.path("staging").read_link().unwrap().exists(), "a folder is left in /tmp");
    }
    arc().capture("--trigger go", "true").exits(3).says("The trigger file did not appear");
}

#[test]
fn a_trigger_file_is_left_to_radv_when_that_traces() {
    let sandbox = Sandbox::on(Machine::arc_b580("25.0.7").amd(1, "0000:03:00.0", "auto"));
    let script = r#"armed; sleep 1; exec 3< "${INTEL_MEASURE#*control=}"; touch go; sleep 0.3; rm go && apart 1"#;
    sandbox.capture("--trigger go", script).exits(0);
}

#[test]
fn missing_rows_mark_the_run() {
    for (script, remedy) in [
        (r#"echo 'WARNING: batch size exceeds INTEL_MEASURE limit: 65536.' >> "$OUT""#, "Raise batch_size"),
        (r#"echo 'WARNING: Buffered data exceeds INTEL_MEASURE limit: 65536.' >> "$OUT""#, "Raise buffer_size"),
        ("echo 'INTEL_MEASURE: not tracking events from reusedcommand buffer' >&2", "anew"),
        (r#"printf %s ${ROW%00} >> "$OUT""#, "cut or overwritten"),
        (r#"sleep 1; sed -i s/^1000/1001/ "$OUT""#, "empties the file"),
        (r#"truncate -s +99 "$OUT"; row"#, "not its launcher"),
    ] {
        let sandbox = arc();
        sandbox.capture("", &format!("{DRIVER} row; {script}")).exits(3).says(remedy);
        assert_eq!(sandbox.list("out/run-1"), ["INCOMPLETE.txt", "capture-000001.csv"]);
    }
}

#[test]
fn no_rows_and_no_file_each_have_their_cause() {
    arc().capture("", DRIVER).exits(3).says("SIMULTANEOUS_USE");
    arc().capture("", "true").exits(3).says("OpenCL is not seen");
    arc().capture("--buffer 64M", "true").exits(2).says("batch_size");
}

#[test]
fn with_both_makers_the_gpu_that_the_program_uses_is_captured() {
    let sandbox = Sandbox::on(Machine::arc_b580("25.0.7").amd(1, "0000:03:00.0", "auto"));
    sandbox.capture("", &format!("{DRIVER} armed; apart 1")).exits(0);
    sandbox.capture("", &format!("{DRIVER} row")).exits(0);
    assert_eq!(
        [sandbox.list("out/run-1"), sandbox.list("out/run-2")],
        [["capture-000001.rgp"], ["capture-000001.csv"]]
    );
}
