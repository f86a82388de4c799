//! Each kernel against the plain decoder.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Gfx;
use crate::sqtt::shape::shapes;
use crate::sqtt::{StreamStatus, StreamToken, Tokens};

/// Says, apart from the scan's own tables, which tokens a scan must find.
fn is_structure(kind: TokenKind) -> bool {
    use TokenKind::*;
    match kind {
        Header(_) | WaveStart(_) | WaveEnd(_) | WaveSave(_) | WaveRestore { .. } | PacketLost | TimeLost => true,
        Status(StreamStatus(flags)) => flags & 0xF8 != 0,
        Register(_) | Initiator(_) | Event(_) | Realtime { .. } | NewPc { .. } | ShaderData { .. } => true,
        _ => false,
    }
}

fn is_instruction(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::Instruction { .. } | TokenKind::Immediate(_) | TokenKind::Ready(_))
}

fn is_in_sequence(kind: TokenKind) -> bool {
    is_structure(kind) || is_instruction(kind)
}

/// A token with its time in its trace, and its position if it is not of the wave list.
type PlacedToken = (u64, TokenKind, Option<usize>);

#[derive(Default)]
struct Scanned {
    found: Vec<Result<PlacedToken, StreamError>>,
    sequence: Vec<(u64, TokenKind)>,
    /// The byte that each scan was to end at, and the nibble where it did.
    ends: Vec<(usize, usize)>,
    may_have_instructions: bool,
}

fn scanned(stream: &[u8], select: Select, kernel: ScanKernel, stride: usize) -> Scanned {
    let scanner = Scanner::new(stream, Header::read(stream, None).unwrap(), select, kernel).unwrap();
    let mut cursor = Cursor::default();
    let mut findings = Findings::default();
    let mut all = Scanned::default();
    let mut origin = 0;
    for end in (0..stream.len()).step_by(stride).map(|start| start + stride) {
        let start = cursor.cycles;
        let mut sequence_origin = origin;
        let result = scanner.scan(&mut cursor, end, &mut findings);
        all.may_have_instructions |= findings.may_have_instructions();
        for (cycles, kind, position) in scanner.merge(&findings) {
            if let TokenKind::Header(_) = kind {
                origin = cycles;
            }
            all.found.push(Ok((cycles.wrapping_sub(origin), kind, position)));
        }
        for (&word, &packed) in findings.waves().words().iter().zip(findings.waves().packed()) {
            assert_packed_agrees(scanner.interpret_word(word), packed);
        }
        for (cycles, kind) in scanner.expand(&findings, start) {
            if let TokenKind::Header(_) = kind {
                sequence_origin = cycles;
            }
            all.sequence.push((cycles.wrapping_sub(sequence_origin), kind));
        }
        if let Err(error) = result {
            all.found.push(Err(error));
            break;
        }
        all.ends.push((end, cursor.position));
    }
    all.found.retain(|token| token.as_ref().map_or(true, |&(_, kind, _)| is_structure(kind)));
    all.sequence.retain(|&(_, kind)| is_in_sequence(kind));
    all
}

fn assert_packed_agrees(kind: TokenKind, packed: PackedWave) {
    let source = packed.source();
    let found = (source, packed.place(), packed.shape());
    match kind {
        TokenKind::WaveStart(wave) => {
            let shape = if wave.size == 64 { wave.lanes | PackedWave::WAVE64 } else { wave.lanes };
            assert_eq!(found, (WaveSource::of(wave.launcher), wave.place, shape));
        }
        TokenKind::WaveEnd(place) => assert_eq!(found, (WaveSource::END, place, 0)),
        _ => assert_eq!(source, WaveSource::SWITCH, "{kind:?}"),
    }
}

fn assert_same<T: PartialEq + std::fmt::Debug>(plain: &[T], fast: &[T], what: &str) {
    let differs = plain.iter().zip(fast).find(|(plain, fast)| plain != fast);
    assert_eq!((differs, fast.len()), (None, plain.len()), "{what}");
}

fn assert_scans_agree(stream: &[u8], stride: usize) {
    let plain: Vec<_> = Tokens::new(stream, None).collect();
    let tokens: Vec<_> = plain.iter().flatten().collect();
    let found = plain.iter().filter(|token| token.as_ref().map_or(true, |token| is_structure(token.kind)));
    let sequence = tokens.iter().filter(|token| is_in_sequence(token.kind)).map(|token| (token.cycles, token.kind));
    let sequence: Vec<_> = sequence.collect();
    let has_instructions = tokens.iter().any(|token| is_instruction(token.kind));
    for (select, sequence) in [(Select::Structure, &[][..]), (Select::Instructions, &sequence)] {
        let describe = |token: StreamToken| {
            use TokenKind::*;
            let is_wave = matches!(token.kind, WaveStart(_) | WaveEnd(_) | WaveSave(_) | WaveRestore { .. });
            let has_position = select == Select::Instructions || !is_wave;
            (token.cycles, token.kind, has_position.then_some(token.position as usize))
        };
        let found: Vec<_> = found.clone().map(|token| token.clone().map(describe)).collect();
        for kernel in ScanKernel::available() {
            let fast = scanned(stream, select, kernel, stride);
            let what = format!("{select:?} by {kernel:?}");
            assert_same(&found, &fast.found, &what);
            assert_same(sequence, &fast.sequence, &what);
            let can_tell = kernel == ScanKernel::Avx512;
            assert!(fast.may_have_instructions == has_instructions || !can_tell && !has_instructions, "{what}");
            // Readers share out a stream by these ends, so a scan that went further would lose them a wave.
            for (end, position) in fast.ends {
                let next = tokens.get(tokens.partition_point(|token| token.position < 2 * end as u64));
                assert!(next.is_none_or(|next| position as u64 <= next.position), "{what} went past byte {end}");
            }
        }
    }
}

/// Random tokens that begin with one of `first_bytes`, in traces of about `trace_bytes`.
fn stream_of(version: u8, first_bytes: &[u8], len: usize, trace_bytes: usize, mut seed: u64) -> Vec<u8> {
    let header = (0x6891_8011 | u64::from(version) << 7).to_le_bytes();
    let parsed = Header::read(&header, None).unwrap();
    let shapes = shapes(parsed, parsed.rdna_layout().unwrap());
    let mut random = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 40) as usize
    };
    let mut nibbles = vec![];
    while nibbles.len() < 2 * len {
        let byte = first_bytes[random() % first_bytes.len()];
        let shape = shapes[usize::from(byte)];
        if shape.kind == TokenType::Unassigned {
            nibbles.push(0);
            continue;
        }
        let token = [byte & 15, byte >> 4].into_iter().chain(std::iter::repeat_with(|| random() as u8 & 15));
        nibbles.extend(token.take(shape.nibbles.into()));
    }
    let bytes: Vec<u8> = nibbles.chunks_exact(2).map(|pair| pair[0] | pair[1] << 4).collect();
    let trace = [&header, &bytes[..bytes.len().min(trace_bytes / 32 * 32 + 24)]].concat();
    trace.repeat(len.div_ceil(trace.len()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn kernels_find_what_the_plain_decoder_finds(
        version in 1..=4u8,
        first_bytes in prop::collection::vec(any::<u8>(), 1..40),
        len in 8..90_000usize,
        trace_bytes in prop_oneof![32..4000usize, Just(1 << 20)],
        stride in prop_oneof![1..5000usize, Just(Scanner::STRIDE)],
        seed: u64,
        damage in prop::option::of(any::<(prop::sample::Index, u8)>()),
    ) {
        let mut stream = stream_of(version, &first_bytes, len, trace_bytes, seed);
        if let Some((at, byte)) = damage {
            *at.get_mut(&mut stream[8..]) = byte;
        }
        assert_scans_agree(&stream, stride);
    }
}

fn assert_gcn_scans_agree(stream: &[u8], stride: usize) {
    let header = Header::read(stream, Some(Gfx::Gfx9)).unwrap();
    for select in [Select::Structure, Select::Instructions] {
        let is_wanted = |kind: TokenKind| match kind {
            TokenKind::Header(_) | TokenKind::Time => false,
            TokenKind::Issue { .. } | TokenKind::Issued { .. } => select == Select::Instructions,
            _ => true,
        };
        let tokens = Tokens::new(stream, Some(Gfx::Gfx9)).flatten();
        let plain: Vec<_> =
            tokens.map(|token| (token.cycles, token.kind)).filter(|&(_, kind)| is_wanted(kind)).collect();
        let mut scanner = GcnScanner::new(stream, header, select).unwrap();
        let mut fast = Vec::new();
        while !scanner.has_ended() {
            scanner.scan(stride, |cycles, kind| fast.push((cycles, kind)));
        }
        fast.retain(|&(_, kind)| is_wanted(kind));
        assert_same(&plain, &fast, &format!("{select:?}"));
    }
}

/// Mostly the common tokens of gfx9, whose second words look like tokens too.
fn gcn_word() -> impl Strategy<Value = u16> {
    let with_bits = |fixed: u16, free: u16| any::<u16>().prop_map(move |word| word & free | fixed);
    prop_oneof![
        30 => with_bits(13, 0xFFF0),
        10 => with_bits(10, 0xFFF0),
        10 => with_bits(0, 0x1FF0),
        5 => Just(0),
        2 => any::<u16>(),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_gcn_scan_finds_what_the_plain_decoder_finds(
        words in prop_oneof![prop::collection::vec(gcn_word(), 1..1500), prop::collection::vec(any::<u16>(), 1..400)],
        cut_bytes in 0..2usize,
        stride in 1..3000usize,
    ) {
        let stream: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        assert_gcn_scans_agree(&stream[..stream.len() - cut_bytes], stride);
    }
}

#[test]
fn the_greatest_deltas_do_not_overflow_a_gcn_window() {
    assert_gcn_scans_agree(&[[0xF0, 0x0F].repeat(500), vec![6, 0]].concat(), Scanner::STRIDE);
}

#[test]
fn a_stream_that_never_heals_is_still_read_right() {
    // Nothing but 12-bit tokens whose every nibble begins another: three paths that never meet.
    let header = 0x6891_8191_u64.to_le_bytes();
    let stream = [&header[..], &[0x33; 50_000], &[0x4C, 0, 0x80, 0xFE].repeat(40)].concat();
    assert_scans_agree(&stream, Scanner::STRIDE);
}

#[test]
fn an_instruction_after_the_greatest_deltas_has_its_time() {
    let header = 0x6891_8191_u64.to_le_bytes();
    let stream = [&header[..], &[0xF8, 0xF8, 0xF8, 0xF8, 0xF8, 0xF8, 0xF8, 0x3B, 0x00].repeat(9000)].concat();
    assert_scans_agree(&stream, Scanner::STRIDE);
}

#[test]
fn one_instruction_is_noticed_wherever_it_is() {
    let header = 0x6891_8191_u64.to_le_bytes();
    let waves = [0x4C, 0, 0x80, 0xFE].repeat(1500);
    assert_scans_agree(&[&header[..], &waves].concat(), Scanner::STRIDE);
    for at in (0..waves.len()).step_by(92) {
        assert_scans_agree(&[&header[..], &waves[..at], &[0x3B, 0x00], &waves[at..]].concat(), 2500);
    }
}

#[test]
fn the_greatest_deltas_do_not_overflow_a_lane() {
    let header = 0x6891_8191_u64.to_le_bytes();
    let stream = [&header[..], &[0xF8; 80_000], &[0x4C, 0, 0x80, 0xFE]].concat();
    assert_scans_agree(&stream, Scanner::STRIDE);
    assert_eq!(Tokens::new(&stream, None).last().unwrap().unwrap().cycles, 80_000 * 19 + 2);
}
