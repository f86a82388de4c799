use rgp_format::container::{CounterSeries, Counters};

use crate::build::{Fields, Legacy, Rdf, zeros};
use crate::source;

/// Block, event and the values of two samples.
type Raw = (u32, u32, [u16; 2]);

/// For gfx11: L2 requests and misses, the four sizes of reads, address unit busy, GPU busy, and LDS conflicts.
const RAW: [Raw; 11] = [
    (38, 0x3, [60, 0]),
    (38, 0x3, [40, 10]),
    (38, 0x2B, [20, 15]),
    (38, 0x63, [1, 0]),
    (38, 0x64, [1, 0]),
    (38, 0x65, [1, 0]),
    (38, 0x66, [1, 2]),
    (8, 0xF, [300, 0]),
    (8, 0xF, [500, 0]),
    (0, 0x18, [1000, 0]),
    (49, 0x100, [2800, 0]),
];

fn values_of((.., values): &Raw) -> Vec<u8> {
    values.map(u16::to_le_bytes).concat()
}

pub(crate) fn legacy_raw(version: (u32, u32), raw: &[Raw]) -> Vec<u8> {
    let count = raw.len() as u32;
    let (preamble, stride) = match version {
        (1, _) => (zeros(32).u32s(20, &[2, count, 2048]), 16),
        _ => (zeros(40).u32s(20, &[40, 2, count, 20, 2048]), 20),
    };
    let mut chunk = preamble.then(&zeros(0).u64s(0, &[100, 260]).0);
    for (index, &(block, event, _)) in (0..).zip(raw) {
        let offset = 16 + count * stride + 4 * index;
        let words = if stride == 16 { vec![block, 0, offset, event] } else { vec![block, 0, event, offset, 2] };
        chunk = chunk.then(&zeros(0).u32s(0, &words).0);
    }
    Legacy::whole().chunk(8, version, chunk.then(&raw.iter().flat_map(values_of).collect::<Vec<_>>())).0
}

pub(crate) fn rdf_raw() -> Vec<u8> {
    let session = zeros(0).u32s(0, &[0x300, 0, 2048, 2, RAW.len() as u32]);
    let file = Rdf::whole(false).chunk("SpmSession", 2, session, zeros(0).u64s(0, &[100, 260]));
    let add = |file: Rdf, raw: &Raw| {
        file.chunk("SpmCounterData", 2, zeros(0).u32s(0, &[0x300, raw.0, 0, raw.1, 2]), Fields(values_of(raw)))
    };
    RAW.iter().fold(file, add).finish()
}

/// One percentage over two samples, with its components.
pub(crate) fn legacy_derived(kind: u8, values: [f64; 2], components: &[(&str, [f64; 2])]) -> Vec<u8> {
    let count = components.len() as u32;
    let mut chunk = zeros(0).u32s(16, &[44, 0, 2, 0, 1, count, 4096]).u64s(44, &[100, 260]);
    let counter = zeros(0).u32s(0, &[28 + 4 * count, 24, 4, 0, count, 0xABCD_EF01]).then(b"Rate");
    chunk = chunk.then(&counter.u32s(28, &(0..count).collect::<Vec<_>>()).0);
    for (name, _) in components {
        let len = name.len() as u32;
        chunk = chunk.then(&zeros(0).u32s(0, &[20 + len, 20, len, 0, 5]).0).then(name.as_bytes());
    }
    let chunk = components.iter().fold(chunk.then_f64s(&values), |chunk, (_, values)| chunk.then_f64s(values));
    Legacy::whole().chunk(kind, (0, 0), chunk).0
}

fn counters(bytes: Vec<u8>) -> Counters {
    source(bytes).counters().unwrap().unwrap()
}

fn named<'a>(counters: &'a Counters, name: &str) -> &'a CounterSeries {
    counters.counters.iter().find(|counter| counter.name == name).unwrap()
}

fn overall(counter: &CounterSeries) -> Option<f64> {
    counter.over([(0, 1.0), (1, 1.0)])
}

#[test]
fn raw_counters_give_those_whose_events_were_all_sampled() {
    for (bytes, simds) in [(legacy_raw((1, 3), &RAW), 28.0), (legacy_raw((2, 0), &RAW), 28.0), (rdf_raw(), 16.0)] {
        let raw = source(&bytes).raw_counters().unwrap().unwrap();
        assert_eq!(
            (&named(&raw, "GL2C 0x03").values[..], named(&raw, "TA 0x0F").values[0]),
            (&[100.0, 10.0][..], 800.0)
        );
        let derived = counters(bytes);
        assert_eq!((&derived.timestamps[..], derived.interval_cycles), (&[100, 260][..], 2048));
        let names: Vec<_> = derived.counters.iter().map(|counter| &counter.name).collect();
        assert_eq!(names, ["L2 cache hit", "LDS Bank Conflict", "Fetch size", "Memory unity busy"]);
        // The second sample has more misses than requests: 0 by itself, and negative in a sum.
        let hits = named(&derived, "L2 cache hit");
        assert_eq!((&hits.values[..], overall(hits)), (&[80.0, 0.0][..], Some(100.0 * 75.0 / 110.0)));
        assert_eq!(named(&derived, "Fetch size").values, [320.0, 256.0]);
        assert_eq!(named(&derived, "Fetch size").over([(0, 0.5), (1, 1.0)]), Some(416.0));
        let busy = named(&derived, "Memory unity busy");
        assert_eq!((busy.value(0), busy.value(1), busy.over([(1, 1.0)])), (Some(50.0), None, None));
        assert!((named(&derived, "LDS Bank Conflict").values[0] - 280.0 / simds).abs() < 1e-9);
    }
}

#[test]
fn a_saturated_counter_is_reported() {
    let counters = counters(legacy_raw((2, 0), &[(38, 0x3, [u16::MAX, 0]), (38, 0x2B, [1, 0])]));
    assert_eq!(counters.problems[0].code.name(), "counters_saturated");
}

#[test]
fn hits_that_wrapped_below_zero_are_repaired() {
    let components = [("Requests", [100.0, 10.0]), ("Hits", [80.0, 1.8e19]), ("Misses", [20.0, 15.0])];
    for kind in [128, 12] {
        let counter = &counters(legacy_derived(kind, [80.0, 1.8e20], &components)).counters[0];
        assert_eq!((counter.unit, &counter.values[..]), ("percent", &[80.0, 0.0][..]));
        assert_eq!(counter.parts, Some((vec![80.0, -5.0], vec![100.0, 10.0])));
    }
}

#[test]
fn components_are_parts_only_if_they_reproduce_the_rate() {
    let components = [("Stalled", [100.0, 900.0]), ("Total", [1000.0, 3000.0])];
    assert_eq!(overall(&counters(legacy_derived(128, [10.0, 30.0], &components)).counters[0]), Some(25.0));
    let other_formula = &counters(legacy_derived(128, [5.0, 15.0], &components)).counters[0];
    assert_eq!((&other_formula.parts, overall(other_formula)), (&None, Some(10.0)));
}

#[test]
fn a_file_without_counters_has_none() {
    assert_eq!(source(Legacy::whole().chunk(12, (0, 0), zeros(60)).0).counters(), Ok(None));
    assert_eq!(source(Rdf::whole(false).finish()).raw_counters(), Ok(None));
}
