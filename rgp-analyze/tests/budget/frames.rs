//! Limits on each frame.

use std::fs;

use rgp_analyze::budget::Budget;
use rgp_analyze::store::{self, Run};
use rgp_analyze::{Capture, Query, tables::Summary};
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader};

use crate::{broken, run_of, values};

/// A frame for each count, with that many dispatches. Without `presents` they are submissions of one.
fn frames(dispatches: &[u32], presents: bool) -> Frame {
    let mut frame = Frame::new(Gfx::Gfx11);
    let fill = frame.pipeline(Pipeline::compute("fill", Shader::new([Op::Valu(40)])));
    for &count in dispatches {
        frame.submit(Queue::Graphics, |commands| {
            (0..count).fold(commands.push("Pass"), |commands, _| commands.dispatch(fill, [200, 1, 1]).barrier(0)).pop();
        });
        if presents {
            frame.present().cpu_gap(50_000);
        }
    }
    frame
}

fn numbers(text: &str, run: &Run) -> Vec<f64> {
    values(text, run).into_iter().map(|(_, value)| value).collect()
}

#[test]
fn the_table_frames_agrees_with_the_summary_of_each() {
    let capture = Capture::from_bytes("built", frames(&[1, 3, 2], true).run().0.legacy()).unwrap();
    let frames = capture.frames().unwrap().to_vec();
    for (number, frame) in (0..).zip(&frames) {
        let summary = capture.table("summary", &Query::default().frame(number)).unwrap();
        let summary = summary.rows::<Summary>().unwrap().first().unwrap();
        assert_eq!(
            (frame.frame, frame.dispatches, frame.waves, frame.span_ns, frame.busy_ns, frame.attributed_ns),
            (Some(number), summary.dispatches, summary.waves, summary.span_ns, summary.busy_ns, summary.attributed_ns)
        );
        assert_eq!(frame.busy_ns.unwrap() + frame.idle_ns.unwrap(), frame.span_ns.unwrap());
    }
    let lengths: Vec<_> = frames.iter().filter_map(|frame| frame.frame_ns).collect();
    let mean = capture.summary().unwrap().first().unwrap().frame_ns;
    assert_eq!((lengths.len(), Some(lengths.iter().sum::<i64>() / 2)), (2, mean));
}

#[test]
fn each_frame_is_limited_or_else_the_whole() {
    let run = run_of(&frames(&[1, 3, 2], true));
    let each = values("frame.dispatches.max = 2", &run);
    assert_eq!(each, [("frame 0".into(), 1.0), ("frame 1".into(), 3.0), ("frame 2".into(), 2.0)]);
    assert_eq!(numbers("frame.dispatches.max_total = 2", &run), [6.0]);
    assert_eq!(numbers("frame.frame_ns.max = '1ms'", &run).len(), 2);
    assert_eq!(numbers("barriers = { rows.max = 2, per = 'frame' }", &run), [1.0, 3.0, 2.0]);
    assert_eq!(numbers("stages = { waves.max_total = 2, per = 'frame' }", &run), numbers("frame.waves.max = 2", &run));
    assert_eq!(numbers("frame.dispatches.max = 2", &run_of(&frames(&[1, 3, 2], false))), [6.0]);
}

#[test]
fn a_starting_budget_is_for_one_frame_however_many_were_captured() {
    let budget = Budget::starting_from(&[run_of(&frames(&[2, 2, 2], true))], 0.2).unwrap();
    assert_eq!(broken(&budget, &run_of(&frames(&[2; 7], true))), [""; 0]);
    let heavier = broken(&budget, &run_of(&frames(&[4], true).present().clone()));
    assert!(["busy_ns", "attributed_ns"].iter().all(|column| heavier.iter().any(|line| line.contains(column))));
}

#[test]
fn a_run_of_submissions_is_limited_whole_from_its_files_and_from_a_store() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run-1");
    fs::create_dir(&path).unwrap();
    for number in 1..=3 {
        fs::write(path.join(format!("capture-{number}.rgp")), frames(&[number], false).run().0.legacy()).unwrap();
    }
    store::ingest(&[&path], folder.path().join("store"), &Default::default()).unwrap();
    for run in [Run::at(&path), store::runs(folder.path().join("store")).unwrap().remove(0)] {
        assert_eq!(numbers("frame.dispatches.max = 2", &run), [6.0]);
        assert_eq!(numbers("pipelines.events.max = 2", &run), [6.0]);
    }
}
