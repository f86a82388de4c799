//! Frames, submissions, the filters for them, and what keeps a large frame readable.

use rgp_analyze::tables::{Counter, Event, Region, Summary};
use rgp_analyze::{Capture, ErrorKind, Query, Row};
use rgp_synth::{Frame, Gfx, Queue};

use super::by;
use crate::built::{demo, frame, open};

fn rows<R: Row>(capture: &Capture, query: &Query) -> Vec<R> {
    capture.table(R::TABLE, query).unwrap().rows().unwrap().to_vec()
}

/// Each has a labelled dispatch and a draw in a secondary buffer, and then a dispatch on the compute queue.
fn three_frames() -> Frame {
    let (mut frame, compute, graphics) = frame(Gfx::Gfx11);
    frame.present();
    for number in 0..3 {
        frame.cpu_gap(100_000).submit(Queue::Graphics, |commands| {
            commands.push(&format!("Frame {number}")).push("Empty").pop().dispatch(compute, [8, 1, 1]);
            commands.secondary(|secondary| _ = secondary.draw(graphics, 3, 100)).pop();
        });
        frame.submit(Queue::Compute, |commands| _ = commands.push("Async").dispatch(compute, [8, 1, 1]).pop());
        frame.present();
    }
    frame
}

#[test]
fn events_have_their_frame_submit_and_command_buffer() {
    let capture = open(&three_frames().run().0);
    let submits = capture.submits().unwrap().to_vec();
    let events = capture.events().unwrap().to_vec();
    assert_eq!(events.iter().map(|event| event.frame.unwrap()).collect::<Vec<_>>(), [0, 0, 0, 1, 1, 1, 2, 2, 2]);
    for event in &events {
        let submit = &submits[event.submit.unwrap() as usize];
        assert!(event.queue.as_ref().unwrap().starts_with(&**submit.queue.as_ref().unwrap()), "{event:?}");
        assert!(submit.start_ns <= event.start_ns && event.end_ns <= submit.end_ns, "{event:?} in {submit:?}");
    }
    let graphics: Vec<Event> = rows(&capture, &Query::default().queue("graphics").frame(1));
    assert_eq!(graphics[0].submit, graphics[1].submit);
    assert_ne!(graphics[0].command_buffer, graphics[1].command_buffer);
}

#[test]
fn without_queue_events_there_are_no_frames_and_the_filter_says_so() {
    let mut built = three_frames().run().0;
    built.queue_events.clear();
    let capture = open(&built);
    assert!(capture.events().unwrap().iter().all(|event| event.frame.is_none() && event.submit.is_none()));
    let table = capture.table("events", &Query::default().frame(0)).unwrap();
    assert!(table.is_empty() && table.notes()[0].contains("no frames"), "{:?}", table.notes());
}

#[test]
fn each_filter_keeps_the_same_events_in_every_table_that_has_them() {
    let capture = demo();
    let events = capture.events().unwrap().to_vec();
    let pipeline = events[27].pipeline.unwrap();
    let is_compute = |event: &Event| event.queue.as_deref() == Some("compute 1.0");
    type Keeps<'a> = &'a dyn Fn(&Event) -> bool;
    let cases: [(Query, Keeps); 3] = [
        (Query::default().set("queue", " Compute").unwrap(), &is_compute),
        (Query::default().pipeline(pipeline.short().to_uppercase()), &|event| event.pipeline == Some(pipeline)),
        (Query::default().frame(1), &|_| false),
    ];
    for (query, keeps) in cases {
        let kept: Vec<&Event> = events.iter().filter(|event| keeps(event)).collect();
        assert_eq!(rows::<Event>(&capture, &query).iter().collect::<Vec<_>>(), kept);
        for info in rgp_analyze::tables::all().filter(|info| info.name != "tokens") {
            let table = capture.table(info.name, &query).unwrap();
            for value in table.values("event").into_iter().flatten() {
                if let rgp_analyze::Value::Int(event) = value {
                    assert!(keeps(&events[event as usize]), "event {event} in {} under {query:?}", info.name);
                }
            }
        }
    }
}

#[test]
fn a_frame_has_its_labels_and_its_submissions() {
    let capture = open(&three_frames().run().0);
    let query = Query::default().frame(1).queue("graphics");
    let regions: Vec<Region> = rows(&capture, &query);
    let paths: Vec<_> = regions.iter().map(|region| (&*region.region, region.frame)).collect();
    assert_eq!(paths, [("Frame 1", Some(1)), ("Frame 1/Empty", Some(1))]);
    let submits: Vec<rgp_analyze::tables::Submit> = rows(&capture, &query);
    let ran: Vec<_> = submits.iter().filter(|row| row.duration_ns.is_some()).map(|row| row.submit).collect();
    assert_eq!(ran, [rows::<Event>(&capture, &query)[0].submit]);
}

#[test]
fn a_pipelines_name_is_refused_as_its_hash() {
    let error = demo().table("events", &Query::default().pipeline("ssao")).unwrap_err();
    assert!(error.kind() == ErrorKind::Usage && error.to_string().contains("`kernel` takes a name"), "{error}");
}

#[test]
fn regions_roll_up_by_name_and_mark_the_other_queue() {
    let capture = open(&three_frames().run().0);
    let mut rolled: Vec<Region> = rows(&capture, &by("name"));
    rolled.sort_by_key(|row| row.other_queue);
    let lines: Vec<_> =
        rolled.iter().map(|row| (&*row.region, row.pushes.unwrap(), row.other_queue.unwrap(), row.frame)).collect();
    assert_eq!(lines, [("Frame #", 3, false, None), ("Frame #/Empty", 3, false, None), ("Async", 3, true, None)]);
    let pushes = capture.regions().unwrap().to_vec();
    let frames = || pushes.iter().filter(|row| row.name.starts_with("Frame"));
    assert_eq!(rolled[0].attributed_ns, frames().map(|row| row.attributed_ns).sum());
    assert_eq!(rolled[0].duration_ns, frames().map(|row| row.duration_ns).sum());
}

#[test]
fn a_region_that_runs_beside_others_is_busy_throughout() {
    let summary: Summary = rows(&demo(), &Query::default().region("SSAO")).remove(0);
    assert!(summary.busy_ns.unwrap() > summary.span_ns.unwrap() * 99 / 100, "{summary:?}");
    assert!((0.27..0.3).contains(&summary.occupancy.unwrap()), "{summary:?}");
}

#[test]
fn only_regions_with_much_beside_them_have_shared_counters() {
    let counters: Vec<Counter> = rows(&demo(), &by("region"));
    let is_shared = |path| counters.iter().find(|row| row.region.as_deref() == Some(path)).unwrap().shared;
    assert_eq!(["SSAO", "G-buffer", "Lighting", "Post"].map(is_shared), [true, true, false, false].map(Some));
}

#[test]
fn radvs_pipelines_and_shaders_have_names_that_tell() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let capture = Capture::open(corpus.join("graphics/deferred-navi31.rgp")).unwrap();
    let pipelines = capture.pipelines().unwrap().to_vec();
    let titled = |title| pipelines.iter().find(|row| row.title.as_deref() == Some(title)).unwrap();
    let opaque = titled("0x748f2d94 vertex + pixel in Frame/G-buffer/Opaque");
    assert_eq!(opaque.stage_vgprs.as_deref(), Some("vertex 36, pixel 12"));
    titled("0x3c4276f2 vertex in Frame/Shadows/Cascade #");
    titled("0x43ed8d1b driver: render pass resolve in Frame/Preview");
    for stage in capture.stages().unwrap() {
        let expected = match stage.stage.name() {
            "gs" => "vertex",
            "ps" => "pixel",
            _ => "compute",
        };
        assert_eq!(stage.api_stage.as_deref(), Some(expected));
    }
}
