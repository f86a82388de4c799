use rgp_format::Gfx;
use rgp_format::container::rdf::{RdfChunk, RdfFile};
use rgp_format::container::{Api, ContainerErrorKind, Producer};

use crate::build::{Fields, Rdf, tokens, zeros};
use crate::{problems, profile, refusal, source};

#[test]
fn the_traced_gpu_is_picked_whether_or_not_chunks_are_compressed() {
    for compress in [false, true] {
        let profile = profile(Rdf::whole(compress).finish());
        assert_eq!(problems(&profile), []);
        assert_eq!((profile.producer, profile.gfx), (Some(Producer::Pal), Some(Gfx::Gfx11)));
        let gpu = profile.gpu.unwrap();
        assert_eq!((gpu.name.as_deref(), gpu.target.as_deref()), (Some("Discrete"), Some("gfx1100")));
        assert_eq!((gpu.memory_type, gpu.compute_units), (Some("GDDR6"), vec![8]));
        assert_eq!(profile.api.unwrap().api, Api::DirectX12);
        assert_eq!(profile.calibrations.iter().map(|sample| sample.gpu_time).collect::<Vec<_>>(), [4]);
        assert_eq!(profile.streams[0].bytes, tokens(64));
        assert_eq!((profile.elves[0].hash, profile.loads[0].unload), (Some(profile.loads[0].hash), true));
        let event = &profile.queue_events[0];
        assert_eq!(
            (event.queue.as_deref(), event.command_buffer, event.gpu_end),
            (Some("compute 1"), Some(6), Some(180))
        );
        assert_eq!(
            (profile.cpu.unwrap().timestamp_hz, profile.driver.as_deref()),
            (Some(10_000_000), Some("AMD 25.3"))
        );
    }
}

#[test]
fn early_streams_have_their_fields_before_the_tokens() {
    for fields in [&[2, 11, 1, 5, 3][..], &[0x300, 2, 11, 1, 5, 3]] {
        let data = zeros(0).u32s(0, fields).then(&tokens(64));
        let profile = profile(Rdf::default().asic(0x300, "", 11).chunk("SqttData", 1, zeros(0), data).finish());
        let stream = &profile.streams[0];
        assert_eq!((stream.engine, stream.traced_unit, &stream.bytes[..]), (2, Some(3), &tokens(64)[..]));
    }
}

#[test]
fn a_stream_at_its_capacity_is_full() {
    let full = |len| profile(Rdf::whole(false).stream(0x300, 1, len, 4096).finish()).streams[1].full;
    assert_eq!([4032, 4064, 4096].map(full), [false, true, true]);
}

#[test]
fn a_large_compressed_stream_is_whole() {
    let profile = profile(Rdf::whole(true).stream(0x300, 1, 9 << 20, 32 << 20).finish());
    assert!(profile.streams[1].bytes == tokens(9 << 20));
}

#[test]
fn what_is_missing_or_doubtful_is_a_problem() {
    let of = |file: Rdf| problems(&profile(file.finish()));
    let failure = |id: &[u8]| {
        let header = zeros(28).put(0, id).u32s(20, &[-5_i32 as u32, 1]);
        Rdf::whole(false).chunk("TraceError", 1, header, zeros(0).then(b"no room\0"))
    };
    assert_eq!(of(failure(b"SqttData")), [("trace_error", true)]);
    assert_eq!(of(failure(b"SpmSession")), [("trace_error", false)]);
    assert!(profile(failure(b"SqttData").finish()).problems[0].message.ends_with("(GPU memory ran out): \"no room\""));
    assert_eq!(of(Rdf::whole(false).stream(0x100, 0, 64, 4096)), [("other_gpu", true)]);
    assert_eq!(of(Rdf::whole(false).chunk("SqttData", 5, zeros(8), zeros(32))), [("broken_chunk", true)]);
    let config = r#"{"sources":[{"name":"sqttinstrumentation"}]}"#;
    assert_eq!(of(Rdf::whole(false).json("TraceConfig", config)), [("single_token_mode", false)]);
    assert_eq!(of(Rdf::default().asic(1, "", 11).asic(2, "", 11).stream(3, 0, 64, 4096)), [("no_gpu_info", false)]);
}

#[test]
fn a_file_cut_at_any_byte_is_refused() {
    let bytes = Rdf::whole(true).finish();
    for cut in 8..bytes.len() {
        assert_eq!(refusal(&bytes[..cut]).kind(), ContainerErrorKind::Damaged, "cut at byte {cut}");
    }
    assert!(refusal(Fields(bytes).u64s(16, &[0, 0]).0).message().contains("writer died"));
}

#[test]
fn sizes_in_the_index_are_claims() {
    let bytes = Rdf::whole(true).stream(0x300, 1, 64, 4096).finish();
    let with = |field, value| Fields(bytes.clone()).u64s(bytes.len() - 64 + field, &[value]).0;
    assert_eq!(refusal(with(56, 1 << 40)).kind(), ContainerErrorKind::Limit);
    for damaged in [with(56, 32), with(56, 8 << 20), with(40, u64::MAX)] {
        let profile = profile(damaged);
        assert_eq!((problems(&profile), profile.streams.len()), (vec![("broken_chunk", true)], 1));
    }
}

#[test]
fn other_kinds_of_file_are_named_and_still_list_their_chunks() {
    let mut file = Rdf::default();
    file.compress = true;
    let memory = file.json("RmtData", "a").chunk("RmtData", 2, zeros(0).then(b"head"), zeros(0).then(b"data"));
    let bytes = memory.finish();
    assert!(refusal(&bytes).message().contains("memory trace"));
    let chunk = &source(&bytes).chunks().unwrap()[1];
    assert_eq!((&*chunk.kind, chunk.index, chunk.version, chunk.minor_version), ("RmtData", 1, 2, None));
    assert_eq!(source(&bytes).chunk_bytes(chunk).unwrap(), b"headdata"[..]);
    assert!(refusal(Rdf::default().json("RmtData", "").json("DDEvent", "").finish()).message().contains("crash dump"));
}

#[test]
fn chunks_that_a_profile_does_not_need_are_parsed_too() {
    let bytes = Rdf::default()
        .chunk("StringTable", 1, zeros(0).u32s(0, &[7, 2]), zeros(0).u32s(0, &[8, 10]).then(b"a\0bc\0"))
        .chunk("UserMarkerHist", 1, zeros(0).u32s(0, &[3, 7, 2]), zeros(0).u32s(0, &[5, 2]))
        .chunk("TraceProcessInfo", 1, zeros(0), zeros(0).u32s(0, &[99, 4]).then(b"app\0"))
        .chunk("COCorrelation", 4, zeros(0).u32s(0, &[1]), zeros(40).u64s(0, &[1, 0, 2, 0, 1]))
        .finish();
    let file = RdfFile::parse(&bytes).unwrap();
    let chunks: Vec<_> = file.chunks().flatten().map(|chunk| chunk.parse(chunk.stored).unwrap()).collect();
    let [
        RdfChunk::StringTable(strings),
        RdfChunk::UserMarkerHistory(history),
        RdfChunk::ProcessInfo(process),
        RdfChunk::CodeObjectCorrelation(parts),
    ] = &chunks[..]
    else {
        panic!("{chunks:?}")
    };
    assert_eq!((strings.id(), strings.get(1), strings.get(2)), (7, Some(&b"bc"[..]), None));
    assert_eq!(history.operations.iter().collect::<Vec<_>>(), [5, 2]);
    assert_eq!((process.id, process.path), (99, &b"app"[..]));
    assert_eq!((parts[0].internal_hash, parts[0].code_object_hash, parts[0].flags), (1, 2, 1));
}
