//! Comparing and trends, on modelled frames whose changes are known.

mod cycles;
mod parts;
mod shaders;
mod stutter;

use rgp_analyze::compare::{Change, Comparison, Level, Options, Verdict, compare, trend};
use rgp_analyze::store::{Run, runs};
use rgp_analyze::{Capture, ErrorKind};
use rgp_synth::marker::sync;
use rgp_synth::{Driver, Frame, Gfx, Op, Pipeline, Queue, Shader, Work, testdata};

/// One dispatch and a barrier, under a label unless that is empty.
#[derive(Clone)]
struct Pass {
    label: String,
    kernel: &'static str,
    /// Decides its code.
    work: u32,
    vgprs: u32,
    groups: u32,
    effort: f64,
    hit_rate: f64,
    barriers: usize,
}

fn pass(label: &str, kernel: &'static str, work: u32) -> Pass {
    Pass { label: label.into(), kernel, work, vgprs: 24, groups: 96, effort: 1.0, hit_rate: 0.9, barriers: 1 }
}

fn passes() -> Vec<Pass> {
    vec![pass("Cull", "cull", 3), pass("Light", "light", 4), pass("Blur", "blur", 5)]
}

/// The usual passes, with the second one changed.
fn with_light(change: impl FnOnce(&mut Pass)) -> Vec<Pass> {
    let mut passes = passes();
    change(&mut passes[1]);
    passes
}

fn frame(passes: &[Pass], seed: u64) -> Frame {
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.driver = Driver::Pal;
    frame.seed = seed;
    frame.noise = 0.005;
    frame.instruction_engines = 0;
    // Few slots make many rounds of waves, in which their own noise evens out.
    frame.gpu.engines = 1;
    frame.gpu.arrays = 1;
    frame.gpu.units = 1;
    let mut pipelines = std::collections::HashMap::new();
    for pass in passes {
        let shader = Shader::new([Op::Load(8_000), Op::Wait, Op::Valu(pass.work)])
            .vgprs(pass.vgprs)
            .workgroup([256, 1, 1])
            .hit_rates(0.5, pass.hit_rate);
        pipelines.entry(pass.kernel).or_insert_with(|| frame.pipeline(Pipeline::compute(pass.kernel, shader)));
    }
    frame.submit(Queue::Graphics, |commands| {
        for pass in passes {
            let labels = || pass.label.split_terminator('/');
            for label in labels() {
                commands.push(label);
            }
            commands.run(Work::dispatch(pipelines[pass.kernel], [pass.groups, 1, 1]).effort(pass.effort));
            for _ in 0..pass.barriers {
                commands.barrier(sync::WAIT_CS);
            }
            for _ in labels() {
                commands.pop();
            }
        }
    });
    frame
}

fn run(frame: &Frame) -> Run {
    Run::of(&Capture::from_bytes(&format!("run-{}", frame.seed), frame.run().0.legacy()).unwrap()).unwrap()
}

/// Five runs a side, of the frames that `make` gives for a seed and for whether it is the new build.
fn compare_frames(make: impl Fn(u64, bool) -> Frame) -> Comparison {
    let [base, new] = [0..5, 5..10].map(|seeds| seeds.map(|seed| run(&make(seed, seed >= 5))).collect::<Vec<_>>());
    compare(&base, &new, &Options::default()).unwrap()
}

fn compare_passes(base: &[Pass], new: &[Pass]) -> Comparison {
    compare_frames(|seed, is_new| frame(if is_new { new } else { base }, seed))
}

fn row(comparison: &Comparison, key: &str) -> Change {
    comparison
        .rows()
        .iter()
        .find(|row| &*row.key == key)
        .unwrap_or_else(|| panic!("no {key} in {}", comparison.headline()))
}

/// The rows of a level that are not `same`, in the order of their keys.
fn changed(comparison: &Comparison, level: Level) -> Vec<String> {
    let rows = comparison.rows().iter().filter(|row| row.level == level && row.verdict != Verdict::Same);
    let mut rows: Vec<_> = rows.map(|row| format!("{} {}", row.key, row.verdict)).collect();
    rows.sort();
    rows
}

#[test]
fn identical_builds_are_the_same_in_every_row() {
    let comparison = compare_passes(&passes(), &passes());
    assert!(comparison.rows().iter().all(|row| row.verdict == Verdict::Same && row.cause.is_none()));
    assert_eq!((comparison.headline(), comparison.warnings()), ("No regression.", &[][..]));
    assert!(!comparison.may_have_regression());
}

#[test]
fn a_changed_shader_keeps_its_match_without_labels() {
    let mut base = passes();
    for pass in base.iter_mut() {
        pass.label.clear();
    }
    let mut new = base.clone();
    new[1].work = 9;
    new[1].vgprs = 104;
    new[1].effort = 1.5;
    new.insert(0, pass("", "skin", 20));
    let comparison = compare_frames(|seed, is_new| {
        let mut frame = frame(if is_new { &new } else { &base }, seed);
        frame.driver = Driver::Radv;
        frame
    });
    let slower: Vec<_> = comparison.rows().iter().filter(|row| row.verdict == Verdict::Slower).collect();
    assert_eq!(slower.iter().map(|row| row.level).collect::<Vec<_>>(), [Level::Capture, Level::Pipeline, Level::Event]);
    assert_eq!((slower[2].base_event, slower[2].new_event), (Some(2), Some(4)));
    assert_ne!(slower[1].base_pipeline, slower[1].new_pipeline);
    assert!(slower[1].cause.as_ref().unwrap().contains("; VGPRs 24 → 108, so 16 → 7 waves per SIMD"), "{slower:?}");
    assert!(comparison.rows().iter().all(|row| row.verdict != Verdict::Removed));
}

#[test]
fn more_waves_and_a_new_barrier_are_named() {
    let comparison =
        compare_passes(&passes(), &with_light(|light| (light.groups, light.effort, light.barriers) = (192, 1.0, 2)));
    let light = row(&comparison, "Light");
    let cause = light.cause.unwrap();
    assert!(cause.starts_with("more waves (+") && cause.contains("), 384 → 768; a new barrier"), "{cause}");
    assert_eq!(
        (light.base_waves, light.new_waves, light.base_barriers, light.new_barriers),
        (Some(384), Some(768), Some(1), Some(2))
    );
    assert_eq!(comparison.highlights().iter().map(|change| &*change.row.key).collect::<Vec<_>>(), ["capture", "Light"]);
}

#[test]
fn a_lower_hit_rate_is_named() {
    let comparison = compare_frames(|seed, is_new| {
        let mut frame = frame(
            &with_light(|light| (light.effort, light.hit_rate) = if is_new { (1.3, 0.4) } else { (1.0, 0.9) }),
            seed,
        );
        frame.counter_interval = Some(2048);
        frame
    });
    let cause = row(&comparison, "Light").cause.unwrap();
    assert!(cause.starts_with("longer waves") && cause.contains("; a lower L2 cache hit rate"), "{cause}");
    let hits =
        comparison.counters().iter().find(|row| (&*row.key, &*row.counter) == ("Light", "L2 cache hit")).unwrap();
    assert!((hits.base.unwrap() - 90.0).abs() < 5.0 && (hits.new.unwrap() - 40.0).abs() < 5.0, "{hits:?}");
}

fn at_clock(passes: &[Pass], share: f64) -> Comparison {
    compare_frames(|seed, is_new| {
        let mut frame = if is_new { frame(passes, seed) } else { frame(&self::passes(), seed) };
        frame.gpu.clock_hz = (frame.gpu.clock_hz as f64 * if is_new { share } else { 1.0 }) as u64;
        frame
    })
}

#[test]
fn a_lower_clock_alone_is_no_regression_and_hides_none() {
    let comparison = at_clock(&passes(), 0.8);
    let whole = row(&comparison, "capture");
    assert!(whole.change > Some(0.2) && whole.cause.unwrap().starts_with("only a lower clock"));
    assert!(whole.verdict == Verdict::Same && !comparison.may_have_regression());
    assert_eq!(changed(&at_clock(&with_light(|light| light.effort = 1.2), 0.8), Level::Region), ["Light slower"]);
}

#[test]
fn a_higher_clock_does_not_pass_off_more_cycles_as_the_same() {
    assert_eq!(changed(&at_clock(&with_light(|light| light.effort = 1.25), 1.25), Level::Region), ["Light unsure"]);
}

#[test]
fn frame_numbers_and_repeated_labels_make_one_region() {
    let comparison = compare_frames(|seed, is_new| {
        let mut passes = [passes(), vec![pass("Light", "light", 4)]].concat();
        passes[3].effort = if is_new { 1.5 } else { 1.0 };
        for pass in passes.iter_mut() {
            pass.label = format!("Frame {}/{}", 100 + 7 * seed, pass.label);
        }
        frame(&passes, seed)
    });
    assert_eq!(changed(&comparison, Level::Region), ["Frame # slower", "Frame #/Light slower"]);
    assert!((row(&comparison, "Frame #/Light").change.unwrap() - 0.25).abs() < 0.02);
    assert_eq!(changed(&comparison, Level::Event).len(), 1);
}

#[test]
fn a_renamed_label_is_no_regression_but_added_work_is() {
    let renamed = compare_passes(&passes(), &with_light(|light| light.label = "Shade".into()));
    assert_eq!(changed(&renamed, Level::Region), ["Light removed", "Shade added"]);
    assert!(changed(&renamed, Level::Event).is_empty() && !renamed.may_have_regression());

    // The noise of the whole run hides what was added.
    let added = compare_frames(|seed, is_new| {
        let mut passes = passes();
        for pass in passes.iter_mut() {
            pass.effort = 1.0 + 0.03 * (seed % 5) as f64;
        }
        passes.extend(is_new.then(|| Pass { effort: 0.15, ..pass("Skin", "skin", 7) }));
        frame(&passes, seed)
    });
    assert_eq!(row(&added, "capture").verdict, Verdict::Unsure);
    assert!(added.has_regression() && added.headline().contains("the added work costs"));
}

#[test]
fn work_in_one_run_is_not_added_and_is_warned_of() {
    let comparison = compare_frames(|seed, _| {
        frame(&[passes(), Vec::from_iter((seed == 7).then(|| pass("Stream", "stream", 7)))].concat(), seed)
    });
    let stream = row(&comparison, "Stream");
    assert_eq!((stream.verdict, stream.new_runs), (Verdict::Unsure, 1));
    assert!(!comparison.may_have_regression());
    let [warning] = comparison.warnings() else { panic!("{:?}", comparison.warnings()) };
    assert!(warning.starts_with("the new runs hold different work") && warning.contains("run-7"), "{warning}");
}

#[test]
fn too_few_runs_are_unsure_but_show_what_is_exact() {
    let traced = |passes: &[Pass], seed| {
        let mut frame = frame(passes, seed);
        frame.instruction_engines = 1;
        run(&frame)
    };
    let slow = with_light(|light| (light.work, light.vgprs, light.effort) = (14, 104, 2.0));
    for count in [1, 3] {
        let base: Vec<_> = (0..count).map(|seed| traced(&passes(), seed)).collect();
        let new: Vec<_> = (0..count).map(|seed| traced(&slow, 10 + seed)).collect();
        let comparison = compare(&base, &new, &Options::default()).unwrap();
        let light = row(&comparison, "Light");
        assert_eq!((light.verdict, light.runs_needed, light.new_vgprs), (Verdict::Unsure, Some(4), Some(104)));
        assert_eq!(light.change_low.is_some(), count > 1);
        assert_eq!(light.new_instructions_per_wave, light.base_instructions_per_wave.map(|base| base + 10.0));
        assert!(light.cause.unwrap().ends_with("instructions per wave"));
        assert!(!comparison.has_regression() && comparison.may_have_regression() && comparison.needs_more_runs());
    }
}

#[test]
fn the_threshold_and_the_least_time_silence_small_changes() {
    let slow = with_light(|light| light.effort = 1.08);
    let [base, new] = [(passes(), 0..5), (slow, 5..10)]
        .map(|(passes, seeds)| seeds.map(|seed| run(&frame(&passes, seed))).collect::<Vec<_>>());
    let regresses = |options| compare(&base, &new, &options).map(|comparison| comparison.has_regression());
    assert_eq!(regresses(Options::default()), Ok(true));
    assert_eq!(regresses(Options::default().threshold(0.1)), Ok(false));
    assert_eq!(regresses(Options::default().min_ns(100_000)), Ok(false));
    assert_eq!(regresses(Options::default().threshold(f64::NAN)).unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn another_gpu_or_setting_is_warned_of() {
    let comparison = compare_frames(|seed, is_new| {
        let mut frame = frame(&passes(), seed);
        if is_new {
            frame.gpu.name = "Other".into();
            frame.counter_interval = Some(4096);
        }
        frame
    });
    let warnings = comparison.warnings();
    assert!(
        warnings[0].starts_with("the sides differ in GPU") && warnings[1].contains("counters: off → on"),
        "{warnings:?}"
    );
}

#[test]
fn lost_work_and_no_work_are_refused() {
    let sound = [run(&frame(&passes(), 0))];
    let mut full = frame(&passes(), 1);
    full.buffer_bytes = 512;
    let refusal = |new: &[Run]| compare(&sound, new, &Options::default()).unwrap_err().kind();
    assert_eq!(refusal(&[run(&full)]), ErrorKind::Incomplete);
    assert_eq!(refusal(&[run(&frame(&[], 1))]), ErrorKind::Unsupported);
    assert_eq!(refusal(&[]), ErrorKind::Usage);
}

#[test]
fn a_subfolder_of_submissions_is_one_run() {
    let folder = tempfile::tempdir().unwrap();
    for (side, passes) in [("base", passes()), ("new", with_light(|light| light.effort = 1.5))] {
        for (run, (part, pass)) in (0..4).flat_map(|run| passes.chunks(1).enumerate().map(move |part| (run, part))) {
            let path = folder.path().join(format!("{side}/run-{run}/part-{part}.rgp"));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, frame(pass, run + 10 * side.len() as u64).run().0.legacy()).unwrap();
        }
    }
    let [base, new] = ["base", "new"].map(|side| runs(folder.path().join(side)).unwrap());
    assert_eq!(changed(&compare(&base, &new, &Options::default()).unwrap(), Level::Region), ["Light slower"]);

    let mistaken = runs(folder.path().join("base/run-0")).unwrap();
    assert!(compare(&mistaken, &new, &Options::default()).unwrap_err().message().contains("put them in a subfolder"));
}

#[test]
fn the_median_runs_stand_for_their_sides() {
    let [base, new] = ["runs/before", "runs/after"].map(|side| runs(testdata(side)).unwrap());
    let comparison = compare(&base[..5], &new[..5], &Options::default()).unwrap();
    let busy_ns = |run: &Run| run.load().unwrap()[0].summary().busy_ns;
    let whole = row(&comparison, "capture");
    assert_eq!((busy_ns(comparison.base_run()), busy_ns(comparison.new_run())), (whole.base_ns, whole.new_ns));
}

#[test]
fn a_trend_finds_what_lasts_and_follows_a_changed_pipeline() {
    let build = |build: u64| {
        let mut passes = if build < 6 {
            passes()
        } else {
            with_light(|light| (light.work, light.vgprs, light.effort) = (9, 104, 1.3))
        };
        passes.truncate(if build < 10 { 3 } else { 2 });
        passes[0].effort = if build == 2 || build == 14 { 2.0 } else { 1.0 };
        run(&frame(&passes, build))
    };
    let trend = trend(&(0..15).map(build).collect::<Vec<_>>(), &Options::default()).unwrap();
    let rows = trend.rows().iter().filter(|row| row.level != Level::Capture);
    let rows: Vec<_> = rows.map(|row| format!("{} {} {}", row.capture, row.key, row.verdict)).collect();
    assert_eq!(rows, ["run-6 Light slower", "run-6 light slower", "run-10 Blur removed", "run-10 blur removed"]);
    assert!(trend.rows().first().unwrap().cause.unwrap().contains("VGPRs 24 → 104"));
    assert!(trend.notes()[0].starts_with("at run-14, "));
    assert_eq!(trend.series().iter().filter(|point| &*point.key == "light").count(), 15);
}

#[test]
fn a_trend_tells_a_clock_from_the_code_and_leaves_out_lost_work() {
    let build = |build: u64| {
        let mut frame = frame(&passes(), build);
        frame.gpu.clock_hz -= if build >= 5 { frame.gpu.clock_hz / 5 } else { 0 };
        frame.buffer_bytes = if build == 1 { 512 } else { frame.buffer_bytes };
        run(&frame)
    };
    let trend = trend(&(0..10).map(build).collect::<Vec<_>>(), &Options::default()).unwrap();
    assert_eq!(trend.skipped().iter().map(|error| error.subject()).collect::<Vec<_>>(), ["run-1"]);
    assert!(trend.rows().iter().all(|row| (row.run, row.verdict) == (5, Verdict::Same)));
    assert!(trend.rows().first().unwrap().cause.unwrap().starts_with("only a lower clock"));
}
