//! Whole captures: modelled ones, whose hits are known, and real ones.

use std::collections::BTreeMap;

use rgp_analyze::tables::{Instruction, Kernel, Piece, Severity, Stage, Step};
use rgp_analyze::{Capture, Decoder, Query, Table, TextFormat};
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader};

fn instructions(capture: &Capture, query: &Query) -> Vec<Instruction> {
    capture.table("instructions", query).unwrap().rows().unwrap().to_vec()
}

fn by_shader() -> Query {
    Query::default().set("by", "shader").unwrap()
}

/// Dispatches and draws of a shader with a bit of everything, traced on both engines.
fn frame(gfx: Gfx, repeats: u32, trips: u32) -> Frame {
    let mut frame = Frame::new(gfx);
    frame.gpu.engines = 2;
    frame.gpu.units = 1;
    frame.instruction_engines = 3;
    let body = vec![Op::Load(300), Op::Sample(400), Op::LdsRead, Op::Valu(70), Op::Wait, Op::Transcendental];
    let ops = |last| vec![Op::ScalarLoad, Op::Loop(trips, body.clone()), Op::Cold(vec![Op::Salu(3)]), last, Op::Store];
    let compute = frame.pipeline(Pipeline::compute("kernel", Shader::new(ops(Op::Barrier))));
    let shader = || Shader::new(ops(Op::Export));
    let graphics = frame.pipeline(Pipeline::graphics("material", shader(), Some(shader())));
    frame.submit(Queue::Graphics, |commands| {
        for _ in 0..repeats {
            commands.dispatch(compute, [24, 1, 1]).draw(graphics, 600, 1500);
        }
    });
    frame
}

#[test]
fn hits_are_those_of_the_model_on_every_generation() {
    for gfx in Gfx::ALL {
        let (built, truth) = frame(gfx, 2, 3).run();
        let capture = Capture::from_bytes("built", built.legacy()).unwrap();
        let code = capture.code_objects().unwrap();
        let isa = capture.profile().unwrap().gfx.unwrap();
        let rows = capture.instructions().unwrap();
        let found: BTreeMap<_, _> =
            rows.iter().map(|row| ((row.event.unwrap(), row.stage.name(), row.offset), row.hits)).collect();
        let mut expected = BTreeMap::new();
        for stage in capture.stages().unwrap() {
            let mut stages = truth.events[stage.event as usize].stages.iter();
            let (_, known) = stages.find(|(one, _)| one.name() == stage.stage.name()).unwrap();
            let bytes = &code.shaders[stage.shader.unwrap() as usize].code;
            let name = |offset| rgp_analyze::format::isa::Isa::new(isa, None).decode(bytes, offset).unwrap().mnemonic;
            let with_tokens = known.hits.iter().filter(|&(&offset, _)| name(offset) != Some("s_delay_alu"));
            expected.extend(with_tokens.map(|(&offset, &hits)| ((stage.event, stage.stage.name(), offset), hits)));
        }
        assert!(expected.len() > 400, "{gfx:?}");
        assert_eq!(found, expected, "{gfx:?}: {:?}", rows.notes());
    }
}

#[test]
fn decoders_threads_filters_and_groupings_agree() {
    let bytes = frame(Gfx::Gfx11, 20, 60).run().0.legacy();
    assert!(bytes.len() > 1 << 20, "{} bytes are read on one thread", bytes.len());
    let open = |decoder| Capture::from_bytes("built", bytes.clone()).unwrap().with_decoder(decoder);
    let read = |decoder, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let capture = open(decoder);
            let queries = [Query::default().event(8), Query::default(), by_shader()];
            let of_lives = (
                capture.kernels().unwrap().to_vec(),
                capture.pipes().unwrap().to_vec(),
                capture.loops().unwrap().to_vec(),
            );
            (queries.map(|query| instructions(&capture, &query)), of_lives)
        })
    };
    let plain = read(Decoder::Plain, 1);
    assert!(plain == read(Decoder::Auto, 3) && plain == read(Decoder::Portable, 1));

    let [one, all, merged] = plain.0;
    assert!(!one.is_empty() && one.iter().eq(all.iter().filter(|row| row.event == Some(8))));
    for row in merged {
        let parts = all.iter().filter(|part| (part.shader, part.offset) == (row.shader, row.offset));
        let sums = parts.fold([0; 4], |[hits, cycles, waves, max], part| {
            [hits + part.hits, cycles + part.interval_cycles, waves + part.waves, max.max(part.max_cycles)]
        });
        assert_eq!(sums, [row.hits, row.interval_cycles, row.waves, row.max_cycles]);
    }
}

#[test]
fn the_fast_ways_charge_what_the_plain_ones_do_on_every_generation() {
    // The greater number of trips makes waves that come in several stretches.
    for (gfx, trips) in Gfx::ALL.into_iter().flat_map(|gfx| [(gfx, 3), (gfx, 60)]) {
        let mut frame = frame(gfx, 1, trips);
        frame.instruction_engines = 1;
        let bytes = frame.run().0.legacy();
        let [plain, fast] = [Decoder::Plain, Decoder::Auto].map(|decoder| {
            let capture = Capture::from_bytes("built", bytes.clone()).unwrap().with_decoder(decoder);
            (capture.instructions().unwrap().to_vec(), capture.states().unwrap().to_vec())
        });
        assert!(!plain.1.is_empty() && plain == fast, "{gfx:?}, {trips} trips");
    }
}

#[test]
fn the_parts_of_a_table_make_the_whole() {
    for instruction_engines in [3, 0] {
        let mut frame = Frame::new(Gfx::Gfx11);
        frame.gpu.engines = 2;
        frame.gpu.units = 1;
        frame.instruction_engines = instruction_engines;
        let shader = Shader::new(vec![Op::Load(30), Op::Valu(5), Op::Wait]);
        let compute = frame.pipeline(Pipeline::compute("kernel", shader));
        frame.submit(Queue::Graphics, |commands| (0..300).for_each(|_| _ = commands.dispatch(compute, [8, 1, 1])));
        let bytes = frame.run().0.legacy();
        for query in [Query::default(), Query::default().event(200), by_shader()] {
            let capture = Capture::from_bytes("built", bytes.clone()).unwrap();
            let parts: Vec<_> = capture.table_parts("instructions", &query).unwrap().map(Result::unwrap).collect();
            let whole = capture.table("instructions", &query).unwrap();
            assert_eq!(parts.len() == 1, query == by_shader());
            assert_eq!(whole.is_empty(), instruction_engines == 0);
            assert_eq!(parts.iter().flat_map(Table::notes).collect::<Vec<_>>(), Vec::from_iter(whole.notes()));
            for format in [TextFormat::Json, TextFormat::Csv] {
                let mut expected = Vec::new();
                whole.write_text(format, &mut expected).unwrap();
                let mut written = Vec::new();
                Table::write_parts_as_text(parts.iter().cloned().map(Ok), format, &mut written).unwrap();
                assert!(written == expected, "{format:?} of {query:?}");
            }
        }
    }
}

#[test]
fn the_mix_adds_up_the_instructions() {
    let capture = Capture::open(rgp_synth::testdata("demo.rgp")).unwrap();
    let mut sums = BTreeMap::new();
    for row in capture.instructions().unwrap() {
        let (hits, cycles) = sums.entry((row.event, row.stage, row.category)).or_insert((0, 0));
        *hits += row.hits;
        *cycles += row.interval_cycles;
    }
    let mix = capture
        .mix()
        .unwrap()
        .iter()
        .map(|row| ((row.event, row.stage, row.category), (row.hits, row.interval_cycles)));
    assert!(!sums.is_empty() && mix.eq(sums));
}

#[test]
fn every_real_wave_walks_to_its_end() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let files = ["radv", "tinygrad"].into_iter().flat_map(|folder| corpus.join(folder).read_dir().unwrap());
    let mut hits = 0;
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("rgp".as_ref())) {
        let capture = Capture::open(&path).unwrap();
        let rows = capture.instructions().unwrap().to_vec();
        let plain = Capture::open(&path).unwrap().with_decoder(Decoder::Plain);
        assert!(rows == plain.instructions().unwrap().to_vec(), "{}", path.display());
        assert!(rows.iter().filter(|row| &*row.text == "s_endpgm").all(|row| row.hits <= row.waves));
        let mut grave = capture.diagnostics().unwrap().iter().filter(|row| row.severity > Severity::Info);
        assert!(!grave.any(|row| row.code.ends_with("_code")), "{}", path.display());
        hits += rows.iter().map(|row| row.hits).sum::<u64>();
    }
    assert!(hits > 10_000);
}

#[test]
fn the_states_of_each_stage_add_up_to_the_lives_of_its_waves_on_every_generation() {
    for gfx in Gfx::ALL {
        let capture = Capture::from_bytes("built", frame(gfx, 1, 3).run().0.legacy()).unwrap();
        let steps =
            capture.table("steps", &Query::default().set("all", true).unwrap()).unwrap().rows::<Step>().unwrap();
        let lives: BTreeMap<_, _> = capture
            .waves()
            .unwrap()
            .iter()
            .map(|row| {
                ((row.event, row.engine, row.array, row.unit, row.simd, row.slot, row.start_cycles), row.end_cycles)
            })
            .collect();
        let mut by_wave = BTreeMap::new();
        for step in steps {
            let key = (Some(step.event), step.engine, step.array, step.unit, step.simd, step.slot, step.start_cycles);
            *by_wave.entry((step.stage, key)).or_insert(0) += step.attributed_cycles.unwrap();
        }
        let mut expected = BTreeMap::new();
        for ((stage, key), cycles) in by_wave {
            assert_eq!(Some(key.6 + cycles), lives[&key], "{gfx:?}");
            *expected.entry((key.0, stage)).or_insert(0) += cycles;
        }
        let sums = |rows: Vec<(Option<u32>, Stage, u64)>| {
            let mut sums = BTreeMap::new();
            for (event, stage, cycles) in rows {
                *sums.entry((event, stage)).or_insert(0) += cycles;
            }
            sums
        };
        assert_eq!(expected.len(), 3, "{gfx:?}");
        let states = capture.states().unwrap().iter().map(|row| (row.event, row.stage, row.cycles));
        assert_eq!(sums(states.collect()), expected, "{gfx:?}");
        let instructions =
            capture.instructions().unwrap().iter().map(|row| (row.event, row.stage, row.attributed_cycles.unwrap()));
        assert_eq!(sums(instructions.collect()), expected, "{gfx:?}");
        let mix = capture.mix().unwrap().iter().map(|row| (row.event, row.stage, row.attributed_cycles.unwrap()));
        assert_eq!(sums(mix.collect()), expected, "{gfx:?}");
        let pieces =
            capture.table("pieces", &Query::default().set("all", true).unwrap()).unwrap().rows::<Piece>().unwrap();
        let pieces = pieces.iter().map(|row| (Some(row.event), row.stage, row.end_cycles - row.start_cycles));
        assert_eq!(sums(pieces.collect()), expected, "{gfx:?}");
        assert!(capture.loops().unwrap().iter().map(|row| row.iterations / row.entries).eq([3; 3]), "{gfx:?}");
    }
}

#[test]
fn a_kernel_is_chosen_by_a_pattern_of_its_name() {
    let capture = Capture::from_bytes("built", frame(Gfx::Gfx11, 2, 1).run().0.legacy()).unwrap();
    let kernels =
        |pattern| capture.table("kernels", &Query::default().kernel(pattern)).unwrap().rows::<Kernel>().unwrap();
    assert_eq!(kernels("KERN*").iter().map(|row| row.event.unwrap()).collect::<Vec<_>>(), [0, 2]);
    let mut draws: Vec<_> = kernels("material").iter().map(|row| row.event.unwrap()).collect();
    draws.dedup();
    assert_eq!(draws, [1, 3]);
    assert!(kernels("kern").notes()[0].contains("no kernel that ran matches"));
}
