//! A run is one capture: its tables are its files' tables, with times and numbers moved on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rgp_analyze::{Capture, Decoder, ErrorKind, Query, Table, Value, batch};
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader};
use tempfile::TempDir;

use crate::built::{frame, warnings};

const MS: u64 = 1_000_000;

/// A labelled dispatch and draw with counters and instruction timing, taken `later_ns` after the first.
fn submission(groups: u32, later_ns: u64) -> rgp_synth::Capture {
    let (mut frame, compute, graphics) = frame(Gfx::Gfx11);
    frame.instruction_engines = 1;
    frame.counter_interval = Some(256);
    frame.submit(Queue::Graphics, |commands| {
        commands.push("step").dispatch(compute, [groups, 1, 1]).barrier(0).draw(graphics, 300, 2000).pop();
    });
    let (mut capture, _) = frame.run();
    capture.calibration.as_mut().unwrap()[0] += later_ns;
    capture
}

/// One dispatch of a kernel that no other program has.
fn other_program(gfx: Gfx) -> rgp_synth::Capture {
    let mut frame = Frame::new(gfx);
    frame.gpu.engines = 2;
    frame.gpu.units = 1;
    let kernel = frame.pipeline(Pipeline::compute("other", Shader::new([Op::Valu(40)])));
    frame.submit(Queue::Graphics, |commands| {
        commands.dispatch(kernel, [4, 1, 1]);
    });
    frame.run().0
}

struct RunFolder {
    _parent: TempDir,
    path: PathBuf,
}

impl RunFolder {
    fn of(captures: &[rgp_synth::Capture]) -> Self {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("run-1");
        fs::create_dir(&path).unwrap();
        let folder = Self { _parent: parent, path };
        for (number, capture) in (1..).zip(captures) {
            fs::write(folder.file(number), capture.legacy()).unwrap();
        }
        folder
    }

    fn of_three() -> Self {
        Self::of(&[submission(8, 0), submission(16, 5 * MS), submission(24, 20 * MS)])
    }

    fn file(&self, number: u32) -> PathBuf {
        self.path.join(format!("capture-{number:06}.rgp"))
    }

    fn open(&self) -> Capture {
        Capture::open(&self.path).unwrap()
    }

    fn each(&self) -> Vec<Capture> {
        batch::files_in(&self.path).unwrap().iter().map(|file| Capture::open(file).unwrap()).collect()
    }
}

fn numbers(table: &Table, column: &str) -> Vec<f64> {
    table.values(column).unwrap().filter_map(Value::as_f64).collect()
}

fn codes(capture: &Capture) -> Vec<String> {
    capture.diagnostics().unwrap().iter().map(|row| row.code.to_string()).collect()
}

#[test]
fn rows_of_one_file_are_that_files_own_but_for_times_and_numbers() {
    const TIMES: [&str; 5] = ["start_ns", "end_ns", "time_ns", "issue_ns", "cpu_ns"];
    const EVENTS: [&str; 4] = ["event", "parent", "first_event", "last_event"];
    let folder = RunFolder::of_three();
    let run = folder.open();
    let tables = "events dispatches draws stages barriers regions waves submits chunks tokens counters instructions kernels states";
    for name in tables.split(' ') {
        let whole = run.table(name, &Query::default()).unwrap();
        let mut first_event = 0;
        let mut first_submit = 0;
        for (file, delay_ns) in folder.each().iter().zip([0, 5 * MS, 20 * MS]) {
            let own = file.table(name, &Query::default()).unwrap();
            assert!(!own.is_empty(), "{name}");
            for column in own.columns().iter().map(|column| column.name()) {
                let moved = |value| match value {
                    Value::Int(time) if TIMES.contains(&column) => Value::Int(time + delay_ns as i64),
                    Value::Int(event) if EVENTS.contains(&column) => Value::Int(event + first_event),
                    Value::Int(submit) if column == "submit" => Value::Int(submit + first_submit),
                    _ => value,
                };
                let rows = whole.values("capture").unwrap().zip(whole.values(column).unwrap());
                let of_file = rows.filter(|&(capture, _)| capture == Value::Text(file.name())).map(|(_, value)| value);
                let expected: Vec<_> = own.values(column).unwrap().map(moved).collect();
                if column != "pass" {
                    assert_eq!(of_file.collect::<Vec<_>>(), expected, "{name}.{column} of {}", file.name());
                }
            }
            first_event += file.events().unwrap().len() as i64;
            first_submit += file.submits().unwrap().len() as i64;
        }
    }
}

#[test]
fn what_several_files_share_is_one_row() {
    let folder = RunFolder::of_three();
    let run = folder.open();
    let files = folder.each();
    let sum = |table: &str, query: &Query, column| -> f64 {
        files.iter().flat_map(|file| numbers(&file.table(table, query).unwrap(), column)).sum()
    };
    let whole = Query::default();
    let by_shader = Query::default().set("by", "shader").unwrap();
    let by_capture = Query::default().set("by", "capture").unwrap().set("wide", "true").unwrap();
    // Not every shader reaches the traced SIMD in every file.
    let mut timed = BTreeSet::new();
    for file in &files {
        let rows = file.table("instructions", &by_shader).unwrap();
        let places = numbers(&rows, "shader").into_iter().zip(numbers(&rows, "offset"));
        timed.extend(places.map(|(shader, offset)| (shader as u64, offset as u64)));
    }
    for (name, query, column) in [
        ("summary", &whole, "busy_ns"),
        ("summary", &whole, "submits"),
        ("pipelines", &whole, "attributed_ns"),
        ("shaders", &whole, "events"),
        ("instructions", &by_shader, "hits"),
        ("counters", &by_capture, "Fetch size"),
        ("counters", &by_capture, "duration_ns"),
    ] {
        let table = run.table(name, query).unwrap();
        let expected = if name == "instructions" { timed.len() } else { files[2].table(name, query).unwrap().len() };
        assert_eq!(table.len(), expected, "{name}");
        assert_eq!(numbers(&table, column).iter().sum::<f64>(), sum(name, query, column), "{name}.{column}");
        assert!(table.values("capture").unwrap().all(|capture| capture == Value::Text(run.name())), "{name}");
    }
    assert_eq!(codes(&run), codes(&files[0]));
    rgp_tests::assert_decoders_agree(|| folder.open(), &[Decoder::Plain]);
}

#[test]
fn the_time_between_files_is_untraced_and_not_idle() {
    let run = RunFolder::of_three();
    let run = run.open();
    let summary = run.summary().unwrap().first().unwrap();
    assert!(summary.span_ns > Some(20 * MS as i64) && summary.untraced_ns > Some(19 * MS as i64), "{summary:?}");
    assert!(summary.idle_ns < Some(50_000) && summary.gpu_idle == Some(0.0), "{summary:?}");
    rgp_tests::assert_time_adds_up(&run);
}

#[test]
fn files_that_their_clocks_do_not_place_lie_end_to_end() {
    let uncalibrated = rgp_synth::Capture { calibration: None, ..submission(8, 0) };
    let a_year = 365 * 86_400_000 * MS;
    for second in [uncalibrated, submission(8, 100), submission(8, a_year)] {
        let folder = RunFolder::of(&[submission(8, 0), second]);
        let run = folder.open();
        assert_eq!(run.summary().unwrap().first().unwrap().untraced_ns, Some(0));
        let events = run.events().unwrap().to_vec();
        assert!(events[2].end_ns < events[3].start_ns && codes(&run).contains(&"files_end_to_end".into()));
        rgp_tests::assert_time_adds_up(&run);
    }
}

#[test]
fn code_at_a_reused_address_is_each_files_own() {
    let folder = RunFolder::of(&[submission(8, 0), other_program(Gfx::Gfx11), submission(8, 9 * MS)]);
    let names = |capture: &Capture| capture.dispatches().unwrap().into_iter().map(|row| (row.name, row.pipeline));
    assert!(names(&folder.open()).eq(folder.each().iter().flat_map(names)));
    let shaders: Vec<_> = folder.open().dispatches().unwrap().iter().map(|row| row.shader.unwrap()).collect();
    assert!(shaders[0] == shaders[2] && shaders[0] != shaders[1], "{shaders:?}");
}

#[test]
fn a_mix_of_gpus_is_refused_and_one_of_programs_is_named() {
    let folder = RunFolder::of(&[submission(8, 0), other_program(Gfx::Gfx12)]);
    let error = folder.open().summary().unwrap_err();
    let names_both = ["mixes GPUs", "capture-000001", "capture-000002"].map(|part| error.message().contains(part));
    assert_eq!((error.kind(), names_both), (ErrorKind::Usage, [true; 3]), "{error}");

    let folder = RunFolder::of(&[submission(8, 0)]);
    let stranger = folder.path.join("stranger.rgp");
    fs::write(&stranger, other_program(Gfx::Gfx11).legacy()).unwrap();
    let mixed = folder.open().warnings().unwrap();
    assert!(&*mixed[0].code == "unrelated_code" && mixed[0].message.contains("stranger.rgp"), "{mixed:?}");

    fs::write(&stranger, rgp_synth::Capture { driver: rgp_synth::Driver::Pal, ..submission(8, MS) }.legacy()).unwrap();
    assert!(warnings(&folder.open()).contains(&"mixed_programs".into()));
}

#[test]
fn a_file_that_is_empty_cut_or_removed_leaves_the_run_incomplete() {
    let cut = |path: &Path| fs::write(path, &fs::read(path).unwrap()[..3000]).unwrap();
    type Harm<'a> = &'a dyn Fn(&Path);
    let harms: [(u32, Harm); 4] = [
        (1, &|path| fs::write(path, "").unwrap()),
        (2, &|path| fs::write(path, "B00P").unwrap()),
        (2, &|path| fs::remove_file(path).unwrap()),
        (3, &cut),
    ];
    for (number, harm) in harms {
        let folder = RunFolder::of_three();
        harm(&folder.file(number));
        let run = folder.open();
        let error = run.require_complete().unwrap_err();
        let is_named = [format!("capture-00000{number}"), format!("Capture {number}")];
        assert!(is_named.iter().any(|name| error.message().contains(name)), "{error}");
        assert!(run.summary().unwrap().first().unwrap().dispatches >= 2);
        assert!(rgp_tests::all_tables(&run).iter().all(Result::is_ok));
    }
}

#[test]
fn a_file_that_changes_after_the_run_was_read_is_an_error() {
    let captures: Vec<_> = (0..8).map(|number| submission(8, number * MS)).collect();
    let folder = RunFolder::of(&captures);
    let run = folder.open();
    run.summary().unwrap();
    fs::write(folder.file(2), submission(64, 0).legacy()).unwrap();
    assert_eq!(run.instructions().unwrap_err().kind(), ErrorKind::Changed);
}

#[test]
fn joined_logs_count_their_frames_on() {
    let folder = tempfile::tempdir().unwrap();
    let row = |frame: u64| {
        let start = 1000 + 19_200 * frame;
        format!(
            "{start},{},{frame},1,64,0,0,1,compute,4096,0x0,0x0,0x0,0x0,0x0,0x9c41,0x0,0x0,990.0,10.000\n",
            start + 192
        )
    };
    let log = folder.path().join("measure.csv");
    fs::write(&log, row(0) + &row(1)).unwrap();
    let run = Capture::join("both", &[&log, &log]).unwrap();
    assert_eq!(numbers(&run.events().unwrap(), "frame"), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(run.pipelines().unwrap().len(), 1);
}

#[test]
fn waves_that_went_to_disk_come_back_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("large.rgp");
    fs::write(&file, Frame::large(20, 30_000).run().0.legacy()).unwrap();
    // At 16 bytes a wave, these pass the 8 MiB that stay in memory.
    let run = Capture::join("many", &[&file; 20]).unwrap();
    let lifetimes = |capture: &Capture| numbers(&capture.stages().unwrap(), "mean_wave_ns");
    assert!(run.summary().unwrap().first().unwrap().waves > Some((8 << 20) / 16));
    assert_eq!(lifetimes(&run), lifetimes(&Capture::open(&file).unwrap()).repeat(20));
}
