//! What must hold for any bytes at all. The fuzzers call these, and so does the seeded mutation test.

use rgp_analyze::{Capture, Decoder, Query, Table, tables};
use rgp_format::code::Code;
use rgp_format::container::Source;
use rgp_format::isa::Isa;
use rgp_format::marker::Assembler;
use rgp_format::sqtt::scan::{Cursor, Findings, GcnScanner, ScanKernel, Scanner, Select};
use rgp_format::sqtt::{Header, RegisterRole, StreamToken, TokenKind, Tokens};

/// Runs the README's Rust program.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

/// Reads every part of a container, an archive or a log.
pub fn read_container(bytes: &[u8]) {
    let Ok(source) = Source::from_bytes("input", bytes.to_vec()) else { return };
    for chunk in source.chunks().unwrap_or_default() {
        drop(source.chunk_bytes(&chunk));
    }
    drop((source.profile(), source.counters(), source.raw_counters()));
}

/// Reads the code objects of a capture, with their names, instructions and source lines.
pub fn read_code(bytes: &[u8]) {
    let Ok(profile) = Source::from_bytes("input", bytes.to_vec()).and_then(|source| source.profile()) else { return };
    let code = Code::read(&profile, &[]);
    for shader in code.shaders.iter().chain(&code.functions).take(16) {
        let object = &code.objects[shader.object];
        std::hint::black_box((shader.name(), shader.code_hash(), object.source_lines().at(shader, 0)));
        if let Some(gfx) = profile.gfx {
            assert!(Isa::new(gfx, object.target).instructions(&shader.code).count() <= shader.code.len().div_ceil(4));
        }
    }
}

/// Decodes a token stream and its markers. Each kernel must find the tokens that the plain decoder does, at their times.
pub fn decode_stream(stream: &[u8]) {
    let plain: Vec<_> = Tokens::new(stream, None).collect();
    let mut assembler = Assembler::default();
    for token in plain.iter().flatten() {
        if let TokenKind::Register(write) = token.kind
            && let RegisterRole::MarkerWord { even, .. } = write.role()
        {
            assembler.push(even, write.value);
        }
    }
    let Ok(header) = Header::read(stream, None) else { return };
    if let Some(mut scanner) = GcnScanner::new(stream, header, Select::Instructions) {
        let says_more = |(_, kind): &(u64, TokenKind)| !matches!(kind, TokenKind::Header(_) | TokenKind::Time);
        let mut fast = Vec::new();
        scanner.scan(stream.len(), |cycles, kind| fast.push((cycles, kind)));
        let plain = plain.iter().flatten().map(|token| (token.cycles, token.kind));
        assert!(fast.into_iter().filter(says_more).eq(plain.filter(says_more)));
    }
    let is_wave =
        |kind: &TokenKind| matches!(kind, TokenKind::WaveStart(_) | TokenKind::WaveEnd(_) | TokenKind::Header(_));
    let is_executed = |(_, kind): &(u64, TokenKind)| {
        matches!(kind, TokenKind::Instruction { .. } | TokenKind::Immediate(_) | TokenKind::Ready(_))
    };
    for (select, kernel) in [Select::Structure, Select::Instructions]
        .into_iter()
        .flat_map(|select| ScanKernel::available().map(move |kernel| (select, kernel)))
    {
        let Some(scanner) = Scanner::new(stream, header, select, kernel) else { return };
        let mut findings = Findings::default();
        let result = scanner.scan(&mut Cursor::default(), stream.len(), &mut findings);
        assert_eq!(result.as_ref().err(), plain.last().and_then(|last| last.as_ref().err()));
        let mut origin = 0;
        let mut expected = plain.iter().flatten();
        for (cycles, kind, position) in scanner.merge(&findings) {
            if let TokenKind::Header(_) = kind {
                origin = cycles;
            }
            let token = (cycles.wrapping_sub(origin), kind);
            let is_it = |plain: &StreamToken| match position {
                Some(position) => plain.position >= position as u64,
                None => (plain.cycles, plain.kind) == token,
            };
            let plain = expected.find(|plain| is_it(plain) || is_wave(&plain.kind)).expect("a token too many");
            assert_eq!((plain.cycles, plain.kind), token);
            assert!(position.is_none_or(|position| plain.position == position as u64));
        }
        assert_eq!(expected.find(|plain| is_wave(&plain.kind)), None);
        if select == Select::Instructions {
            let fast = scanner.expand(&findings, 0).scan(0, |origin, (cycles, kind)| {
                *origin = if matches!(kind, TokenKind::Header(_)) { cycles } else { *origin };
                Some((cycles.wrapping_sub(*origin), kind))
            });
            let plain = plain.iter().flatten().map(|token| (token.cycles, token.kind));
            assert!(fast.filter(is_executed).eq(plain.filter(is_executed)), "by {kernel:?}");
        }
    }
}

/// Every table of a capture, or the error that it gave.
pub fn all_tables(capture: &Capture) -> Vec<Result<Table, rgp_analyze::Error>> {
    tables::all().filter(|info| info.name != "tokens").map(|info| capture.table(info.name, &Query::default())).collect()
}

/// Panics unless the other decoders give the same tables as `capture`'s. AVX2 is one of them, where it is not the best.
pub fn assert_decoders_agree(open: impl Fn() -> Capture, others: &[Decoder]) {
    assert_summary_alone_agrees(&open);
    let tables = all_tables(&open());
    let avx2 = (ScanKernel::best() == ScanKernel::Avx512).then_some(Decoder::Avx2);
    for decoder in others.iter().copied().chain(avx2) {
        for (ours, theirs) in tables.iter().zip(all_tables(&open().with_decoder(decoder))) {
            match (ours, theirs) {
                (Ok(ours), Ok(theirs)) => {
                    for column in ours.columns().iter().map(|column| column.name()) {
                        let a = ours.values(column).unwrap();
                        let b = theirs.values(column).unwrap();
                        let differs = a.zip(b).enumerate().find(|(_, (a, b))| a != b);
                        assert_eq!(
                            (differs, theirs.len()),
                            (None, ours.len()),
                            "{}.{column} by {decoder:?}",
                            ours.name()
                        );
                    }
                }
                (ours, theirs) => assert_eq!(ours.as_ref().err(), theirs.as_ref().err(), "by {decoder:?}"),
            }
        }
    }
}

/// Panics unless [`Capture::for_summary`] leaves the summary and the warnings as they are.
pub fn assert_summary_alone_agrees(open: impl Fn() -> Capture) {
    let read = |capture: Capture| (capture.summary().map(|rows| rows.to_vec()), capture.warnings());
    assert_eq!(read(open().for_summary()), read(open()));
}

/// Panics unless the parts of the time make the whole, by event, by pipeline and by cause of idleness.
pub fn assert_time_adds_up(capture: &Capture) {
    let Some(summary) = capture.summary().ok().and_then(|summary| summary.first()) else { return };
    let Some((busy, span)) = summary.busy_ns.zip(summary.span_ns) else { return };
    let span = span - summary.untraced_ns.unwrap();
    assert_eq!(summary.idle_ns, Some(span - busy));
    if let Some(other) = summary.idle_other_ns {
        let parts = [busy, summary.idle_barrier_ns.unwrap(), summary.idle_submit_ns.unwrap_or(0), other];
        assert!(parts.iter().all(|&part| part >= 0) && parts.iter().sum::<i64>() == span, "{parts:?} of {span}");
    }
    assert_eq!(capture.pipelines().unwrap().iter().filter_map(|row| row.attributed_ns).sum::<i64>(), busy);
    let events = capture.events().unwrap();
    let of_events: i64 = events.iter().filter_map(|event| event.attributed_ns).sum();
    let has_strays = capture
        .warnings()
        .unwrap()
        .iter()
        .any(|row| matches!(&*row.code, "waves_without_event" | "waves_before_trace"));
    assert!(of_events == busy || has_strays && of_events < busy, "{of_events} of {busy}");
    let in_regions = capture
        .regions()
        .unwrap()
        .into_iter()
        .filter(|region| region.depth == 0)
        .filter_map(|region| region.attributed_ns);
    let outside = events.iter().filter(|event| event.region.is_none()).filter_map(|event| event.attributed_ns);
    assert_eq!(in_regions.chain(outside).sum::<i64>(), of_events);
    for event in events.iter().filter(|event| event.waves > Some(0)) {
        assert!(
            event.work_ns <= event.duration_ns && event.attributed_ns <= event.work_ns.map(|ns| ns + 1),
            "{event:?}"
        );
    }
}

/// Analyses a capture wholly, by the fast paths and by their plain twins.
pub fn analyse(bytes: &[u8]) {
    let open = || Capture::from_bytes("input", bytes.to_vec());
    let Ok(capture) = open() else { return };
    assert_time_adds_up(&capture);
    let window = Query::default().from_ns(500).to_ns(4000);
    for name in ["tokens", "occupancy", "regions", "counters"] {
        drop(capture.table(name, &window));
    }
    drop(Query::default().set("by", "event").and_then(|query| capture.table("occupancy", &query)));
    assert_decoders_agree(|| open().unwrap(), &[Decoder::Plain]);
}
