//! Budgets: what they mean, what they refuse, and how they start.

mod counting;
mod frames;
mod starting;

use std::fs;

use rgp_analyze::budget::{Budget, Check, Verdict};
use rgp_analyze::store::{self, Run};
use rgp_analyze::{Capture, Error, ErrorKind};
use rgp_synth::{Commands, Frame, Gfx, Op, Pipeline, PipelineId, Queue, Shader, testdata};

fn parse(text: &str) -> Result<Budget, Error> {
    Budget::parse("b.toml", &format!("version = 1\n{text}"))
}

fn check(text: &str, run: &Run) -> Result<Vec<Check>, Error> {
    Ok(parse(text)?.check(run)?.to_vec())
}

fn values(text: &str, run: &Run) -> Vec<(String, f64)> {
    check(text, run).unwrap().iter().map(|check| (check.key.to_string(), check.value)).collect()
}

fn run_of(frame: &Frame) -> Run {
    Run::of(&Capture::from_bytes("built", frame.run().0.legacy()).unwrap()).unwrap()
}

fn broken(budget: &Budget, run: &Run) -> Vec<String> {
    let checks = budget.check(run).unwrap().into_iter().filter(|check| check.verdict == Verdict::Broken);
    checks.map(|check| format!("{} {} {}", check.line, check.column, check.value)).collect()
}

fn before() -> Run {
    Run::at(testdata("runs/before/run-1.rgp"))
}

fn built(record: impl FnOnce(&mut Commands, PipelineId)) -> Run {
    let mut frame = Frame::new(Gfx::Gfx11);
    let pipeline = frame.pipeline(Pipeline::compute("fill<*, \"?\">", Shader::new([Op::Valu(40)])));
    frame.submit(Queue::Graphics, |commands| record(commands, pipeline));
    run_of(&frame)
}

#[test]
fn the_budget_of_format_1_keeps_its_meaning() {
    let budget = Budget::load(testdata("budget.toml")).unwrap();
    for run in store::runs(testdata("runs/before")).unwrap() {
        assert_eq!(broken(&budget, &run), [""; 0]);
    }
    for run in store::runs(testdata("runs/after")).unwrap() {
        assert_eq!(broken(&budget, &run), ["22 vgprs 104", "23 occupancy_limit 0.4375"]);
    }
    let mut limits: Vec<_> = budget.check(&before()).unwrap().iter().map(|check| check.limit).collect();
    limits.dedup();
    assert_eq!(limits, [12e6, 1e9, 3.5e9, 0.0, 1e6, 1.0, 0.0, 32768.0, 64.0, 0.8, 1.0]);
}

#[test]
fn values_are_read_as_people_write_them() {
    let cases: [(&str, &[&str], f64); 4] = [
        ("frame.busy_ns", &["1_500_000", "1.5e6", "'1.5ms'", "'1500 µs'", "' 1.5 MS '", "'1500000'"], 1.5e6),
        ("frame.occupancy", &["0.437", "'43.7%'", "'43.7 %'", "'0.437'"], 0.437),
        ("shaders.lds_bytes", &["16384", "0x4000", "'16KiB'", "'16 kib'", "'16384 B'"], 16384.0),
        ("FRAME.Shader_Clock_Hz", &["'2.4GHz'", "'2400 MHz'"], 2.4e9),
    ];
    for (column, spellings, meant) in cases {
        for value in spellings {
            assert_eq!(check(&format!("{column}.max = {value}"), &before()).unwrap()[0].limit, meant, "{value}");
        }
    }
}

#[test]
fn a_value_at_the_limit_is_within_it() {
    let run = Run::at(testdata("runs/after/run-1.rgp"));
    let verdict = |limit| check(&format!("[[shaders]]\nname = '*LIGHTING'\n{limit}"), &run).unwrap()[0].verdict;
    let within = ["vgprs.max = 104", "vgprs.min = 104", "occupancy_limit.min = '43.75%'"];
    assert_eq!(within.map(verdict), [Verdict::Within; 3]);
    let broken = ["vgprs.max = 103", "vgprs.min = 105", "occupancy_limit.min = '43.76%'"];
    assert_eq!(broken.map(verdict), [Verdict::Broken; 3]);
    let truths = ["frame.complete = true", "frame.complete = false", "frame.approximate = true"];
    let verdicts = truths.map(|text| check(text, &run).unwrap()[0].verdict);
    assert_eq!(verdicts, [Verdict::Within, Verdict::Broken, Verdict::Broken]);
}

#[test]
fn whatever_would_guard_nothing_is_an_error() {
    let cases = [
        ("", "it has no limits"),
        ("[frame]", "line 2: this `frame` section has no limits"),
        ("[[regions]]\nregion = 'Post'", "has no limits"),
        ("[fram]\nbusy_ns.max = 1", "did you mean `frame`?"),
        ("[frame]\nbusy.max = 1", "line 3: the key `busy` is unknown here; did you mean `busy_ns`?"),
        ("frame.busy_ns.maximum = 1", "did you mean `max`?"),
        ("frame.busy_ns = '1ms'", "`busy_ns` needs a bound"),
        ("frame.busy_ns.skip_null = true", "`busy_ns` needs a bound"),
        ("frame.busy_ns.max = 12ms", "need quotes"),
        ("frame.busy_ns.max = 16.6", "such as \"16.6ms\""),
        ("frame.busy_ns.max = '1,5ms'", "decimal point"),
        ("frame.busy_ns.max = inf", "is no limit"),
        ("frame.occupancy.min = nan", "is no limit"),
        ("frame.occupancy.min = 50", "such as \"50%\""),
        ("frame.waves.max = '1ms'", "a whole number"),
        ("shaders.lds_bytes.max = '16KB'", "KB could be 1000 or 1024"),
        ("frame.waves = { min = 2, max = 1 }", "swap them"),
        ("frame.occupancy.max_total = 1", "does not add up"),
        ("frame.gpu.max = 1", "`gpu` is text"),
        ("barriers.count.max = 1", "`rows.max = 40` to count"),
        ("barriers = { transitions = '*decompres', rows.max = 0 }", "did you mean `DCC decompress`?"),
        ("ledger = { cause = 'drian', gpu_ns.max_total = 0 }", "did you mean `drain`?"),
        ("draws = { region = 'Lightning', rows.max = 0 }", "did you mean `Lighting`?"),
        ("regions = { region = [], rows.max = 0 }", "`region` is text"),
        ("pipelines = { per = 'frame', rows.max = 9 }", "about all frames"),
        ("draws = { per = 'second', rows.max = 9 }", "write per = \"frame\""),
        ("loops.cycles.max_total = 1", "does not add up"),
        ("draws.count.max = 1", "does not tell the `count` of `#0 vkCmdDrawIndexed G-buffer`"),
        ("draws.count = { max = 1, skip_null = true }", "of any row that matches"),
        ("events.occupancy.min = 0", "add `occupancy.skip_null = true`"),
        ("[[regions]]\nregion = 'Lightning'\nwaves.max = 1", "did you mean `Lighting`?"),
        ("[[regions]]\nregion.exactly = 'post'\nwaves.max = 1", "did you mean `Post`?"),
        ("[[shaders]]\nname = 'bloom'\nstage = 'ps'\nvgprs.max = 1", "all these patterns at once"),
    ];
    for (text, said) in cases {
        let error = check(text, &before()).unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(said), "{text}: {error}");
    }
}

#[test]
fn the_format_must_be_stated_and_known() {
    let error = |text| Budget::parse("b.toml", text).unwrap_err();
    assert!(error("frame.waves.max = 1").message().contains("put `version = 1`"));
    assert!(Budget::parse("b.toml", "version = '1'\nframe.waves.max = 1").is_ok());
    assert!(error("version = 0").message().contains("no such format"));
    assert_eq!(error("version = 2\n[something_new]").kind(), ErrorKind::Unsupported);
    assert_eq!(error(&format!("version = 1\nframe = {}", "[".repeat(100_000))).kind(), ErrorKind::Usage);
}

#[test]
fn a_file_may_be_saved_as_windows_does() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{feff}version = 1\r\nframe.busy_ns.max = \"70 µs\"\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        fs::write(folder.path().join("b.toml"), bytes).unwrap();
        let check = Budget::load(folder.path().join("b.toml")).unwrap().check(&before()).unwrap().first().unwrap();
        assert_eq!((check.line, check.limit), (2, 70e3));
    }
}

#[test]
fn repeats_count_one_by_one_or_in_total_and_nested_labels_once() {
    let run = built(|commands, fill| {
        commands.push("Frame");
        for count in [1, 2] {
            (0..count).fold(commands.push("Pass"), |commands, _| commands.dispatch(fill, [4, 1, 1])).pop();
        }
        commands.pop().push("Frame/Outside").dispatch(fill, [4, 1, 1]).pop();
    });
    let values = |section, region, limit| {
        let checks = check(&format!("[[{section}]]\nregion = '{region}'\n{limit} = 9"), &run).unwrap();
        checks.iter().map(|check| check.value).collect::<Vec<_>>()
    };
    assert_eq!(values("regions", "Pass", "dispatches.max"), [1.0, 2.0]);
    assert_eq!(values("regions", "Frame/Pass", "dispatches.max_total"), [3.0]);
    assert_eq!(values("regions", "*", "dispatches.max_total"), [4.0]);
    assert_eq!(values("dispatches", "Pass", "groups_x.max"), [4.0; 3]);
}

#[test]
fn a_run_of_many_files_is_checked_as_a_whole() {
    let folder = tempfile::tempdir().unwrap();
    for (name, from) in [("1.rgp", "runs/before/run-1.rgp"), ("2.rgp", "runs/after/run-1.rgp")] {
        fs::copy(testdata(from), folder.path().join(name)).unwrap();
    }
    let run = Run::at(folder.path());
    let values = |text| check(text, &run).unwrap().iter().map(|check| check.value).collect::<Vec<_>>();
    assert_eq!(values("frame.dispatches.max_total = 4"), [5.0]);
    assert_eq!(values("frame.dispatches.max = 4"), [2.0, 3.0], "each file is a frame");
    assert_eq!(values("regions = { region = 'Sharpen', dispatches.max = 1 }"), [1.0]);
    assert_eq!(values("pipelines = { name = 'opaque', events.max = 1 }").len(), 1);

    fs::write(folder.path().join("INCOMPLETE.txt"), "Capture 3 was lost.\n").unwrap();
    let error = check("frame.busy_ns.max = '1s'", &run).unwrap_err();
    assert!(error.kind() == ErrorKind::Incomplete && error.message().contains("Capture 3 was lost."), "{error}");
    assert_eq!(Budget::starting_from(&[run], 0.3).unwrap_err().kind(), ErrorKind::Incomplete);
}
