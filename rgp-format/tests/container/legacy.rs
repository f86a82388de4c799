use rgp_format::Gfx;
use rgp_format::container::legacy::{LegacyChunk, LegacyFile, LegacyTrigger};
use rgp_format::container::{Api, ContainerErrorKind, InstructionTrace, Producer};

use crate::build::{Fields, Legacy, asic, tokens, zeros};
use crate::{is_complete, problems, profile, refusal, source, try_profile};

fn last_chunk(bytes: &[u8]) -> LegacyChunk<'_> {
    LegacyFile::parse(bytes).unwrap().chunks().last().unwrap().unwrap().parse().unwrap()
}

#[test]
fn a_file_of_mesa_gives_every_field() {
    let profile = profile(Legacy::whole().0);
    assert_eq!(problems(&profile), []);
    assert_eq!((profile.producer, profile.gfx), (Some(Producer::Mesa), Some(Gfx::Gfx11)));
    assert_eq!(profile.date.unwrap().to_string(), "2026-04-18 12:48:26");
    let api = profile.api.unwrap();
    let gpu = profile.gpu.unwrap();
    assert_eq!((api.api, api.version, api.instruction_trace), (Api::Vulkan, None, None));
    assert_eq!((gpu.compute_units, gpu.memory_type), (vec![8, 6], Some("GDDR6")));
    assert_eq!((gpu.peak_bandwidth, gpu.mall_bytes, gpu.l2_bytes), (Some(959_232_000_000), Some(96 << 20), None));
    assert_eq!(profile.cpu.unwrap().name.as_deref(), Some("Ryzen"));
    assert_eq!(profile.elves.iter().map(|elf| &elf.bytes[..]).collect::<Vec<_>>(), [&b"ELF1"[..], b"ELF2...."]);
    assert_eq!((profile.loads[0].address, profile.loads[0].hash), (0x8000, 9 << 64 | 7));
    assert_eq!((profile.correlations[0].api_hash, profile.correlations[0].internal_hash), (0xAB, 9 << 64 | 7));
    let streams: Vec<_> = profile.streams.iter().map(|s| (s.engine, s.bytes.len(), s.traced_unit)).collect();
    assert_eq!(streams, [(0, 64, Some(3)), (1, 96, Some(3))]);
    // The second event's queue family passes the end of the table.
    let events: Vec<_> = profile.queue_events.iter().map(|e| (e.queue.as_deref(), e.gpu_end)).collect();
    assert_eq!(events, [(Some("graphics"), Some(180)), (Some("compute"), None)]);
}

#[test]
fn a_file_cut_at_any_byte_is_incomplete_and_keeps_a_prefix_of_each_stream() {
    let bytes = Legacy::whole().0;
    let whole = profile(&bytes);
    for cut in 0..bytes.len() {
        let Ok(part) = try_profile(&bytes[..cut]) else {
            assert!(cut < 56 + 16, "cut at byte {cut}");
            continue;
        };
        assert!(!is_complete(&part), "cut at byte {cut}");
        for (part, whole) in part.streams.iter().zip(&whole.streams) {
            assert!(whole.bytes.starts_with(&part.bytes), "cut at byte {cut}");
            assert_eq!(part.cut, part.bytes.len() < whole.bytes.len(), "cut at byte {cut}");
        }
    }
    assert_eq!(profile(&bytes[..bytes.len() - 10]).streams[1].bytes.len(), 86);
}

#[test]
fn an_impossible_size_loses_only_what_cannot_be_framed() {
    let bytes = Legacy::whole().0;
    let with_size = |kind: &str, size| {
        let chunk = source(&bytes).chunks().unwrap().into_iter().find(|chunk| chunk.kind == kind).unwrap();
        profile(Fields(bytes.clone()).u32s(chunk.offset as usize + 8, &[size]).0)
    };
    for (kind, size) in [("SqttData", -88_i32 as u32), ("SqttData", 3), ("CodeObjects", 1 << 30)] {
        let profile = with_size(kind, size);
        assert_eq!((problems(&profile), profile.streams.len()), (vec![("broken_chunk", true)], 2), "{kind} {size}");
    }
    let profile = with_size("QueueTimings", 0);
    assert_eq!((problems(&profile), profile.elves.len()), (vec![("broken_chunk", true), ("missing_stream", true)], 2));
}

#[test]
fn what_follows_the_streams_loses_no_work() {
    let unknown = Legacy::whole().chunk(200, (3, 1), zeros(16).then(b"odd")).0;
    assert_eq!(problems(&profile(&unknown)), []);
    let chunk = source(&unknown).chunks().unwrap().pop().unwrap();
    assert_eq!((&*chunk.kind, chunk.version, chunk.minor_version, chunk.size), ("Unknown200", 3, Some(1), 19));
    assert!(source(&unknown).chunk_bytes(&chunk).unwrap().ends_with(b"odd"));
    assert!(matches!(last_chunk(&unknown), LegacyChunk::Opaque(b"odd")));
    assert_eq!(problems(&profile([Legacy::whole().0, vec![0; 100]].concat())), [("trailing_bytes", false)]);
    let counters = Legacy::whole().chunk(128, (0, 0), zeros(100)).0;
    assert_eq!(problems(&profile(&counters[..counters.len() - 1])), [("cut_file", false)]);
}

#[test]
fn early_descriptions_of_the_gpu_give_what_they_have() {
    let gpu = |len| profile(Legacy::new(0).chunk(0, (0, 0), asic(len, 5)).0).gpu.unwrap();
    assert_eq!((gpu(448).compute_units, gpu(448).peak_bandwidth), (vec![4, 4], None));
    assert_eq!((gpu(456).compute_units, gpu(456).memory_type), (vec![4, 4], Some("GDDR6")));
    assert_eq!((gpu(720).compute_units, gpu(720).mall_bytes), (vec![8, 6], None));
}

#[test]
fn producers_are_told_by_their_habits() {
    let api = |code, mode| zeros(560).u32s(16, &[code, 12]).u32s(544, &[mode, 0, 0b10]);
    let start = |flags, code, mode| Legacy::new(flags).chunk(0, (0, 6), asic(768, 0)).chunk(3, (0, 2), api(code, mode));
    let traced = |file: Legacy| file.stream(0, &tokens(32)).stream(1, &tokens(32)).chunk(9, (0, 0), zeros(32)).0;

    let pal = profile(traced(start(1, 0, 1)));
    assert_eq!((pal.producer, pal.gfx), (Some(Producer::Pal), Some(Gfx::Gfx11)));
    assert_eq!(pal.api.unwrap().instruction_trace, Some(InstructionTrace::All));
    assert_eq!(pal.streams.iter().map(|stream| stream.instructions).collect::<Vec<_>>(), [Some(false), Some(true)]);

    let tinygrad = profile(Fields(traced(start(1, 5, 0))).u32s(32, &[0]).0);
    assert_eq!((tinygrad.producer, tinygrad.gpu.unwrap().peak_bandwidth), (Some(Producer::Tinygrad), None));

    let clr = start(2, 5, 0).chunk(5, (1, 1), zeros(32)).chunk(1, (0, 2), zeros(32)).chunk(2, (0, 0), zeros(24));
    let clr = profile(clr.0);
    assert_eq!((clr.producer, clr.gfx), (Some(Producer::RocmClr), Some(Gfx::Gfx9)));
}

#[test]
fn a_generation_that_we_do_not_know_is_reported() {
    let stream = Fields(tokens(32)).u64s(0, &[5 << 7 | 0x11]).0;
    let profile = profile(Legacy::mesa(18).stream(0, &stream).stream(1, &stream).0);
    assert_eq!((profile.gfx, problems(&profile)), (None, vec![("unknown_gpu", true)]));
}

#[test]
fn obsolete_layouts_are_parsed() {
    let file = |kind, fields| Legacy::new(0).chunk(kind, (0, 0), fields).0;
    for start in [28, 32] {
        let events = zeros(start + 112).u32s(start - 4, &[1, 1]).u64s(start + 8, &[0x8000, 7]).u64s(start + 104, &[5]);
        let load = profile(file(10, events)).loads[0];
        assert_eq!((load.unload, load.address, load.hash, load.cpu_time), (true, 0x8000, 7, 5));
    }
    let isa = file(4, zeros(100).u32s(24, &[1, 32, 76, 68, 24]).then(b"code"));
    let LegacyChunk::IsaDatabase(isa) = last_chunk(&isa) else { panic!() };
    assert_eq!((isa.records[0].stages, isa.records[0].blob.vgprs, isa.records[0].code), (32, 24, &b"code"[..]));
    let api = file(3, zeros(1064).u32s(24, &[3, 1, 2, 3, 4]).u32s(540, &[2]).u64s(552, &[0xAB]));
    let LegacyChunk::ApiInfo(api) = last_chunk(&api) else { panic!() };
    assert_eq!(
        (api.trigger, api.instruction_pipeline),
        (Some(LegacyTrigger::Tags(1 << 32 | 2, 3 << 32 | 4)), Some(0xAB))
    );
}

#[test]
fn counts_are_claims() {
    let objects = profile(Legacy::whole().chunk(9, (0, 0), zeros(32).u32s(28, &[u32::MAX])).0);
    assert_eq!((objects.elves.len(), problems(&objects)), (2, vec![("broken_chunk", true)]));
    let events = profile(Legacy::whole().chunk(10, (1, 0), zeros(32).u32s(24, &[0, u32::MAX])).0);
    assert_eq!((events.loads.len(), problems(&events)), (1, vec![("broken_chunk", true)]));
    let many = Legacy::whole().chunk(9, (0, 0), zeros(32 + 4 * 1_000_001).u32s(28, &[1_000_001]));
    assert_eq!(refusal(many.0).kind(), ContainerErrorKind::Limit);
}
