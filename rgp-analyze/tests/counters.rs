//! The table `counters`, on modelled frames.

use std::sync::LazyLock;

use rgp_analyze::tables::Counter;
use rgp_analyze::{Capture, Query, Table};
use rgp_synth::marker::sync;
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader};

/// `Outer/Hot` (event 0) hits L2 nine times in ten and `Outer/Cold` (2) twice. `Tiny` (4) has a few samples.
/// After an idle time, events 6 and 7 run side by side on two queues.
static MODELLED: LazyLock<rgp_synth::Capture> = LazyLock::new(|| {
    let mut frame = Frame::new(Gfx::Gfx11);
    frame.counter_interval = Some(4096);
    let [hot, cold] = [(0.9, 1), (0.2, 3)].map(|(l2, loads)| {
        let shader = Shader::new([Op::Loop(loads, vec![Op::Load(12_000)]), Op::Wait, Op::Store]).hit_rates(0.5, l2);
        frame.pipeline(Pipeline::compute(&format!("kernel_{loads}"), shader))
    });
    frame.submit(Queue::Graphics, |commands| {
        commands.push("Outer").push("Hot").dispatch(hot, [5000, 1, 1]).pop().barrier(sync::WAIT_CS);
        commands.push("Cold").dispatch(cold, [5000, 1, 1]).pop().pop().barrier(sync::WAIT_CS);
        commands.push("Tiny").dispatch(hot, [8, 1, 1]).pop().barrier(sync::WAIT_CS);
    });
    frame.cpu_gap(600_000);
    for queue in [Queue::Graphics, Queue::Compute] {
        frame.submit(queue, |commands| {
            commands.dispatch(hot, [3000, 1, 1]);
        });
    }
    frame.run().0
});

fn open(capture: &rgp_synth::Capture) -> Capture {
    Capture::from_bytes("modelled", capture.legacy()).unwrap()
}

fn table(capture: &Capture, options: &[(&str, &str)]) -> Table {
    let query = options.iter().fold(Query::default(), |query, (name, value)| query.set(name, value).unwrap());
    capture.table("counters", &query).unwrap()
}

fn rows(capture: &Capture, counter: &str, options: &[(&str, &str)]) -> Vec<Counter> {
    table(capture, options).rows::<Counter>().unwrap().iter().filter(|row| &*row.counter == counter).collect()
}

#[track_caller]
fn assert_near(value: Option<f64>, expected: f64, tolerance: f64) {
    assert!(value.is_some_and(|value| (value - expected).abs() <= tolerance), "{value:?} is not {expected}");
}

#[test]
fn a_rate_over_the_capture_is_a_ratio_of_sums() {
    let modelled = MODELLED.clone();
    let sum = |component: usize| modelled.counters.as_ref().unwrap().components[component].values.iter().sum::<f64>();
    let capture = open(&modelled);
    let [whole] = &rows(&capture, "L2 cache hit", &[("by", "capture")])[..] else { panic!("one row") };
    assert_near(whole.value, 100.0 * sum(4) / sum(3), 1e-9);
    assert_eq!(whole.approximate, Some(false));
    let samples = rows(&capture, "L2 cache hit", &[]);
    assert_eq!(whole.samples, Some(samples.len() as u64));
    assert!(samples.iter().any(|sample| sample.value.is_none()), "an idle sample has no hit rate");
}

#[test]
fn events_have_their_own_rates_and_say_how_far_to_trust_them() {
    let events = rows(&open(&MODELLED), "L2 cache hit", &[("by", "event")]);
    let flags: Vec<_> = events.iter().map(|row| (row.event.unwrap(), row.few_samples.unwrap())).collect();
    assert_eq!(flags, [(0, false), (2, false), (4, true), (6, false), (7, false)]);
    assert_near(events[0].value, 90.0, 1.0);
    assert_near(events[1].value, 20.0, 1.0);
    assert!(events[0].own_share > Some(0.97) && events[3].own_share < Some(0.7), "{events:#?}");
    assert_eq!(events[3].shared, Some(true));
}

#[test]
fn a_region_holds_the_regions_inside_it() {
    let regions = rows(&open(&MODELLED), "Fetch size", &[("by", "region")]);
    let paths: Vec<_> = regions.iter().map(|row| row.region.as_deref().unwrap()).collect();
    assert_eq!(paths, ["Outer", "Outer/Hot", "Outer/Cold", "Tiny"]);
    let inner = regions[1].value.unwrap() + regions[2].value.unwrap();
    assert_near(regions[0].value, inner, inner / 100.0);
}

#[test]
fn bytes_have_a_rate_and_a_share_of_the_peak() {
    let capture = open(&MODELLED);
    let peak = capture.profile().unwrap().gpu.as_ref().unwrap().peak_bandwidth.unwrap() as f64;
    let cold = &rows(&capture, "Fetch size", &[("by", "event"), ("event", "2")])[0];
    let rate = cold.value.unwrap() / cold.duration_ns.unwrap() as f64 * 1e9;
    assert_near(cold.bytes_per_second, rate, 1.0);
    assert_near(cold.peak_share, rate / peak, 1e-9);
    assert_eq!(rows(&capture, "L2 cache hit", &[("by", "capture")])[0].bytes_per_second, None);
}

#[test]
fn filters_choose_the_samples() {
    let capture = open(&MODELLED);
    let cold = &rows(&capture, "L2 cache hit", &[("by", "capture"), ("region", "cold")])[0];
    assert_eq!(cold.value, rows(&capture, "L2 cache hit", &[("by", "event"), ("event", "2")])[0].value);
    assert_eq!(cold.samples, Some(rows(&capture, "L2 cache hit", &[("region", "cold")]).len() as u64));

    let fetched = |window| rows(&capture, "Fetch size", &[("by", "capture"), window])[0].value.unwrap();
    let whole = rows(&capture, "Fetch size", &[]).iter().filter_map(|sample| sample.value).sum();
    assert_near(Some(fetched(("to", "77us")) + fetched(("from", "77us"))), whole, 1e-3);
}

#[test]
fn a_wide_table_has_the_same_values() {
    let capture = open(&MODELLED);
    for by in ["sample", "capture", "event", "region"] {
        let wide = table(&capture, &[("by", by), ("wide", "true")]);
        let values: Vec<_> = wide.values("L2 cache hit").unwrap().map(|value| value.as_f64()).collect();
        let long: Vec<_> = rows(&capture, "L2 cache hit", &[("by", by)]).iter().map(|row| row.value).collect();
        assert_eq!(values, long, "by {by}");
    }
}

#[test]
fn a_counter_cannot_take_the_name_of_a_column() {
    let mut modelled = MODELLED.clone();
    modelled.counters.as_mut().unwrap().counters[0].name = "time_ns";
    let wide = table(&open(&modelled), &[("wide", "true")]);
    let names: Vec<_> = wide.columns().iter().take(3).map(|column| column.name()).collect();
    assert_eq!(names, ["time_ns", "duration_ns", "time_ns (counter)"]);
}

#[test]
fn a_rate_without_components_is_marked_approximate() {
    let mut modelled = MODELLED.clone();
    modelled.counters.as_mut().unwrap().counters[1].components.clear();
    let capture = open(&modelled);
    let flag = |counter| rows(&capture, counter, &[("by", "capture")])[0].approximate;
    assert_eq!([flag("L2 cache hit"), flag("L0 cache hit")], [Some(true), Some(false)]);
    assert!(table(&capture, &[("by", "capture"), ("wide", "true")]).notes()[0].ends_with("samples: L2 cache hit"));
    assert!(capture.diagnostics().unwrap().iter().any(|row| &*row.code == "rates_without_components"));
}

#[test]
fn work_that_outlasts_the_samples_is_marked_approximate() {
    let mut modelled = MODELLED.clone();
    let counters = modelled.counters.as_mut().unwrap();
    counters.timestamps.truncate(12);
    for series in counters.counters.iter_mut().chain(&mut counters.components) {
        series.values.truncate(12);
    }
    let events = rows(&open(&modelled), "Fetch size", &[("by", "event")]);
    assert_eq!(events.iter().map(|row| (row.event, row.approximate)).collect::<Vec<_>>(), [(Some(0), Some(true))]);
}

#[test]
fn an_empty_table_says_why() {
    let mut modelled = MODELLED.clone();
    let reason = |capture: &rgp_synth::Capture, options| table(&open(capture), options).notes().join(" ");
    assert!(reason(&modelled, &[("raw", "true")]).contains("only finished counters"));
    assert!(reason(&modelled, &[("from", "9s")]).contains("within the filters"));
    assert!(reason(&modelled, &[("region", "nowhere"), ("by", "capture")]).contains("no label matches"));
    modelled.counters = None;
    assert!(reason(&modelled, &[("by", "capture"), ("wide", "true")]).contains("no counters were recorded"));
}

#[test]
fn raw_counters_are_named_by_block_and_event() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let capture = Capture::open(corpus.join("modelled/counters-raw.rgp")).unwrap();
    let raw = |name| rows(&capture, name, &[("by", "capture"), ("raw", "true")])[0].value.unwrap();
    let named = rows(&capture, "L2 cache hit", &[("by", "capture")])[0].value;
    assert_near(named, 100.0 * (1.0 - raw("GL2C 0x2B") / raw("GL2C 0x03")), 1e-9);
}
