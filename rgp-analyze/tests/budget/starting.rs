//! What `--init` writes.

use std::fs;

use rgp_analyze::Capture;
use rgp_analyze::budget::Budget;
use rgp_analyze::store::{self, Run};
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader, corpus, testdata};

use crate::{before, broken, built, check, parse, run_of, values};

#[test]
fn a_starting_budget_names_each_label_and_no_other() {
    let labels = [
        "*",
        "a?c",
        "abc",
        "ABC",
        "say \"hi\" 'x'",
        "back\\slash\\",
        "line\r\nend\t\x1b[2J\x7f",
        " 測 ",
        "[a]#=",
        "a/b",
    ];
    let run = built(|commands, fill| {
        for (label, groups) in labels.iter().zip(1..) {
            commands.push(label).dispatch(fill, [groups * 50, 1, 1]).pop();
        }
    });
    let folder = tempfile::tempdir().unwrap();
    let runs = [run];
    let path = folder.path().join("b.toml");
    Budget::starting_from(&runs, 0.0).unwrap().save(&path).unwrap();
    let budget = Budget::load(&path).unwrap();
    let checks = budget.check(&runs[0]).unwrap();
    let regions = checks.iter().filter(|check| &*check.section == "regions");
    assert_eq!(regions.map(|check| check.key.to_string()).collect::<Vec<_>>(), labels);
    assert_eq!(broken(&budget, &runs[0]), [""; 0]);

    assert!(parse("frame.waves.max = 1").unwrap().save(&path).unwrap_err().message().contains("it exists"));
    assert_eq!(fs::read_to_string(&path).unwrap(), budget.text());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_starting_budget_passes_repeats_and_fails_a_regression() {
    let mut sets = vec![(testdata("runs"), vec!["before"], "after")];
    sets.extend(corpus().map(|corpus| (corpus.join("modelled/compare"), vec!["base", "same"], "regressed")));
    for (root, same, slower) in sets {
        let load = |name: &str| {
            store::runs(root.join(name)).unwrap().into_iter().map(|run| Run::from(run.load().unwrap().remove(0)))
        };
        let (same, slower): (Vec<_>, Vec<_>) = (same.into_iter().flat_map(load).collect(), load(slower).collect());
        for start in same.chunks(1) {
            let budget = Budget::starting_from(start, Budget::USUAL_MARGIN).unwrap();
            assert!(same.iter().all(|run| broken(&budget, run).is_empty()), "{}", budget.text());
            assert!(slower.iter().all(|run| broken(&budget, run).iter().any(|line| line.contains("attributed_ns"))));
        }
    }
}

#[test]
fn an_outlier_is_not_the_base() {
    let run = |groups| {
        built(|commands, fill| {
            commands.dispatch(fill, [groups, 1, 1]);
        })
    };
    let mut runs = vec![run(1000), run(1000), run(1000)];
    let steady = Budget::starting_from(&runs, 0.1).unwrap();
    runs.insert(0, run(1600));
    let budget = Budget::starting_from(&runs, 0.1).unwrap();
    assert_eq!(budget.text(), steady.text());
    assert!(budget.notes()[0].ends_with("left out as an outlier, and may break the budget"), "{:?}", budget.notes());
    assert_eq!(steady.notes(), [""; 0]);
}

#[test]
fn shaders_with_the_drivers_name_go_by_their_label() {
    let run_with = |vgprs| {
        let mut frame = Frame::new(Gfx::Gfx11);
        let shader = |vgprs| Shader::new([Op::Valu(40)]).vgprs(vgprs);
        let light = frame.pipeline(Pipeline::compute("_amdgpu_cs_main", shader(vgprs)));
        let heavy = frame.pipeline(Pipeline::compute("_amdgpu_cs_main", shader(256)));
        frame.submit(Queue::Graphics, |commands| {
            commands.push("Light").dispatch(light, [9, 1, 1]).pop().push("Heavy").dispatch(heavy, [9, 1, 1]).pop();
        });
        run_of(&frame)
    };
    let budget = Budget::starting_from(&[run_with(16)], 100.0).unwrap();
    assert!(!budget.text().contains("_amdgpu"), "{}", budget.text());
    assert_eq!(broken(&budget, &run_with(16)), [""; 0]);
    assert!(broken(&budget, &run_with(200))[0].contains("occupancy_limit"));
}

#[test]
fn the_section_that_forbids_new_regions_can_be_switched_on() {
    let text = Budget::starting_from(&[before()], 0.3).unwrap().text().to_owned();
    let section = text.split_once("# To forbid new regions:").unwrap().1.replace("\n# ", "\n");
    assert_eq!(values(&section, &before()), [("other regions".into(), 0.0)]);
    assert_eq!(values(&section, &Run::at(testdata("runs/after/run-1.rgp"))), [("Post/Sharpen".into(), 1.0)]);
}

#[test]
fn a_capture_without_a_clock_is_limited_in_cycles() {
    let Some(corpus) = corpus() else { return };
    let run = Run::at(corpus.join("kernels/aiter/n128-orig"));
    let budget = Budget::starting_from(std::slice::from_ref(&run), 0.3).unwrap();
    assert!(budget.text().contains("busy_cycles.max = 310_000"), "{}", budget.text());
    assert_eq!(broken(&budget, &run), [""; 0]);
    assert!(check("frame.busy_ns.max = '1ms'", &run).unwrap_err().message().ends_with("limit `busy_cycles`"));
}

#[test]
fn the_lds_that_a_launch_adds_is_limited_too() {
    let with_lds = |bytes| {
        let mut frame = Frame::new(Gfx::Gfx11);
        let tile = frame.pipeline(Pipeline::compute("tile", Shader::new([Op::Valu(40)]).lds(bytes)));
        frame.submit(Queue::Graphics, |commands| {
            commands.dispatch(tile, [9, 1, 1]);
        });
        frame.run().0
    };
    let launched = rgp_synth::Capture { code: with_lds(0).code, ..with_lds(32768) };
    let capture = Capture::from_bytes("built", launched.legacy()).unwrap();
    assert_eq!(capture.shaders().unwrap().first().unwrap().occupancy_limit, Some(1.0));
    let run = Run::of(&capture).unwrap();
    assert_eq!(broken(&parse("shaders.occupancy_limit.min = '50%'").unwrap(), &run), ["2 occupancy_limit 0.0625"]);
    assert_eq!(values("shaders.lds_bytes.max = 0", &run)[0].1, 32768.0);
    assert!(Budget::starting_from(&[run], 0.3).unwrap().text().contains("occupancy_limit.min = \"6.2%\""));
}
