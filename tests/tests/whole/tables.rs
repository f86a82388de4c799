//! Filters, reshaping and writing, on the demo.

use rgp_analyze::tables::{self, Event, Occupancy, Region, Summary, Wave};
use rgp_analyze::{ErrorKind, Query, Row, Table, TextFormat};
use rgp_synth::{Gfx, Queue};

use crate::built::{demo, frame, open};

fn rows<R: Row>(capture: &rgp_analyze::Capture, query: &Query) -> Vec<R> {
    capture.table(R::TABLE, query).unwrap().rows().unwrap().to_vec()
}

fn text(table: &Table, format: TextFormat) -> String {
    let mut text = Vec::new();
    table.write_text(format, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn a_region_filter_keeps_the_same_work_in_every_table() {
    let capture = demo();
    let query = Query::default().region("post");
    let region = rows::<Region>(&capture, &query).remove(0);
    assert_eq!(&*region.name, "Post");
    let events: Vec<Event> = rows(&capture, &query);
    assert_eq!(events.iter().filter_map(|event| event.waves).sum::<u64>(), region.waves);
    assert_eq!(rows::<Wave>(&capture, &query).len() as u64, region.waves);
    assert_eq!(rows::<Summary>(&capture, &query)[0].attributed_ns, region.attributed_ns);
    for info in tables::all().filter(|info| !["summary", "chunks", "diagnostics", "system"].contains(&info.name)) {
        let nothing = capture.table(info.name, &Query::default().region("no such label").event(0)).unwrap();
        assert!(nothing.is_empty() && !nothing.notes().is_empty(), "{}", info.name);
    }
}

#[test]
fn occupancy_has_the_area_of_the_waves_in_its_window() {
    let capture = demo();
    let from = 300_007;
    let to = 900_001;
    let waves = capture.waves().unwrap();
    let lifetimes: i64 =
        waves.iter().map(|wave| (wave.end_ns.unwrap().min(to) - wave.start_ns.unwrap().max(from)).max(0)).sum();
    for (by, buckets) in [("stage", 1), ("stage", 977), ("event", 50)] {
        let query = Query::default().from_ns(from).to_ns(to).set("buckets", buckets).unwrap().set("by", by).unwrap();
        let area = |row: &Occupancy| row.mean_waves * (row.end_ns.unwrap() - row.start_ns.unwrap()) as f64;
        assert!(
            (rows(&capture, &query).iter().map(area).sum::<f64>() - lifetimes as f64).abs() < 1.0,
            "{by} {buckets}"
        );
    }
}

#[test]
fn what_does_not_exist_is_named_with_the_choices() {
    let capture = demo();
    let errors = [
        (capture.table("dispatch", &Query::default()).unwrap_err(), "dispatches"),
        (capture.table("draws", &Query::default().set("buckets", 3).unwrap()).unwrap_err(), "region"),
        (capture.table("occupancy", &Query::default().set("by", "wave").unwrap()).unwrap_err(), "stage or event"),
        (capture.table("events", &Query::default().event(9999)).unwrap_err(), "no event 9999"),
        (capture.draws().unwrap().select(&["duration"]).unwrap_err(), "duration_ns"),
        (capture.draws().unwrap().into_table().rows::<Region>().unwrap_err(), "regions"),
    ];
    for (error, choice) in errors {
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(choice), "{error}");
    }
}

#[test]
fn an_interrupted_capture_can_be_read_again() {
    let capture = demo();
    capture.monitor().interrupt();
    assert_eq!(capture.events().unwrap_err().kind(), ErrorKind::Interrupted);
    capture.monitor().resume();
    assert_eq!(capture.events().unwrap().to_vec(), demo().events().unwrap().to_vec());
}

#[test]
fn labels_stay_text_in_every_format() {
    let (mut frame, compute, _) = frame(Gfx::Gfx11);
    frame.submit(Queue::Graphics, |commands| {
        for label in ["=1+1", "a,\"b\"\n", ""] {
            commands.push(label).dispatch(compute, [1, 1, 1]).pop();
        }
        commands.dispatch(compute, [1, 1, 1]);
    });
    let table = open(&frame.run().0).events().unwrap().select(&["event", "region"]).unwrap();
    assert_eq!(text(&table, TextFormat::Csv), "event,region\n0,'=1+1\n1,\"a,\"\"b\"\"\n\"\n2,\"\"\n3,\n");
    assert_eq!(text(&table.head(1), TextFormat::Spreadsheet), "\u{FEFF}\"event\",\"region\"\n0,\"'=1+1\"\n");
    let sorted = table.sorted(&[("region", true)]).unwrap();
    let json = r#"[{"event":1,"region":"a,\"b\"\n"},{"event":0,"region":"=1+1"},{"event":2,"region":""},{"event":3,"region":null}]"#;
    assert_eq!(text(&sorted, TextFormat::Json).replace('\n', ""), json);
}
