//! Files that drivers and profilers wrote, against values that other readers found in them.

use rgp_format::Gfx;
use rgp_format::container::{Producer, Source, legacy, rdf};

use crate::problems;

fn open(name: &str) -> Option<Source> {
    Some(Source::open(rgp_synth::corpus()?.join(name)).unwrap())
}

#[test]
fn a_capture_of_an_rx_7900_xtx_has_its_published_figures() {
    let Some(source) = open("radv/cmp_chain.rgp") else { return };
    let profile = source.profile().unwrap();
    assert_eq!((profile.producer, profile.gfx, problems(&profile)), (Some(Producer::Mesa), Some(Gfx::Gfx11), vec![]));
    let gpu = profile.gpu.unwrap();
    assert_eq!((gpu.device_id, gpu.compute_units, gpu.vram_bytes), (Some(0x744C), vec![16; 6], Some(24 << 30)));
    assert_eq!(
        (gpu.l2_bytes, gpu.mall_bytes, gpu.peak_bandwidth),
        (Some(6 << 20), Some(96 << 20), Some(959_232_000_000))
    );
    let counters = source.counters().unwrap().unwrap();
    assert!(counters.counters.iter().all(|counter| counter.is_rate() == counter.parts.is_some()));
    let overall = |name| counters.counters.iter().find(|c| c.name == name)?.over((0..121).map(|sample| (sample, 1.0)));
    assert_eq!((overall("Fetch size"), overall("L2 cache hit")), (Some(125_696.0), Some(100.0 * 1245.0 / 1268.0)));
}

#[test]
fn rewrapped_files_hold_what_their_originals_do() {
    let pairs = [
        ("plain", "vmem_chain"),
        ("zstd", "four_wave"),
        ("two-gpus", "four_wave"),
        ("older", "cmp_chain"),
        ("newer", "cmp_chain"),
    ];
    for (rewrapped, original) in pairs {
        let Some(sources) = open(&format!("rdf/{rewrapped}.rgp")).zip(open(&format!("radv/{original}.rgp"))) else {
            return;
        };
        let [a, b] = [&sources.0, &sources.1].map(|source| {
            let profile = source.profile().unwrap();
            let streams: Vec<_> = profile.streams.into_iter().map(|stream| (stream.engine, stream.bytes)).collect();
            let gpu = profile.gpu.map(|gpu| (gpu.compute_units, gpu.timestamp_hz, gpu.peak_bandwidth, gpu.memory_type));
            let times: Vec<_> = profile.queue_events.into_iter().map(|e| (e.queue, e.gpu_start, e.gpu_end)).collect();
            (streams, gpu, times, profile.loads, profile.correlations, profile.calibrations, source.counters().unwrap())
        });
        assert!(a == b, "{rewrapped}");
    }
}

#[test]
fn every_chunk_of_the_drivers_files_is_parsed() {
    for name in ["radv/single_wave", "radv-no-gpu/navi21", "radv-no-gpu/polaris10", "tinygrad/gfx1201_ops"] {
        let Some(bytes) = open(&format!("{name}.rgp")).and_then(|source| source.bytes()) else { return };
        for chunk in legacy::LegacyFile::parse(&bytes).unwrap().chunks() {
            assert!(!matches!(chunk.unwrap().parse().unwrap(), legacy::LegacyChunk::Opaque(_)), "{name}");
        }
    }
    let Some(bytes) = open("rdf/sample_crash_dump.rgd").and_then(|source| source.bytes()) else { return };
    let loads = |chunk: rdf::RawRdfChunk<'_>| match chunk.parse(&chunk.data().unwrap()).unwrap() {
        rdf::RdfChunk::LoaderEvents(events) => events.len(),
        _ => 0,
    };
    assert_eq!(rdf::RdfFile::parse(&bytes).unwrap().chunks().map(Result::unwrap).map(loads).sum::<usize>(), 1960);
}

#[test]
fn a_folder_of_rocprofv3_has_its_dispatches_and_code() {
    let Some(source) = open("rocprofv3/mi355-gpu-5") else { return };
    let profile = source.profile().unwrap();
    assert_eq!((profile.gfx, problems(&profile)), (Some(Gfx::Gfx9), vec![]));
    assert_eq!(profile.streams.iter().filter_map(|stream| stream.dispatch).collect::<Vec<_>>(), [1, 2, 6]);
    assert_eq!(profile.elves.iter().filter_map(|elf| elf.hash).collect::<Vec<_>>(), [1, 2, 3]);
}
