//! Bytes per second through each layer, and the fast paths beside their plain twins in the same run.
//!
//! `cargo bench -p rgp-benches` uses the demo, which is dense in instruction tokens, and a modelled frame of a million
//! waves. `RGP_BENCH_CAPTURE=FILE` uses that file instead.

#![allow(missing_docs, reason = "criterion's macros declare public functions")]

use std::hint::black_box;
use std::path::PathBuf;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rgp_analyze::{Capture, Decoder, Query};
use rgp_format::container::{Profile, Source};
use rgp_format::sqtt::scan::{Cursor, Findings, ScanKernel, Scanner, Select};
use rgp_format::sqtt::{Header, Tokens};

fn captures() -> Vec<PathBuf> {
    if let Some(path) = std::env::var_os("RGP_BENCH_CAPTURE") {
        return vec![path.into()];
    }
    let large = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("million-waves.rgp");
    std::fs::write(&large, rgp_synth::Frame::large(3000, 1_000_000).run().0.legacy()).unwrap();
    vec![rgp_synth::testdata("demo.rgp"), large]
}

fn plain_tokens(profile: &Profile) -> u64 {
    let tokens = profile.streams.iter().flat_map(|stream| Tokens::new(&stream.bytes, profile.gfx));
    tokens.map(black_box).count() as u64
}

fn scan(profile: &Profile, kernel: ScanKernel, findings: &mut Findings) {
    for stream in &profile.streams {
        let header = Header::read(&stream.bytes, profile.gfx).ok();
        let Some(scanner) = header.and_then(|header| Scanner::new(&stream.bytes, header, Select::Structure, kernel))
        else {
            continue;
        };
        let mut cursor = Cursor::default();
        for start in (0..stream.bytes.len()).step_by(Scanner::STRIDE) {
            scanner.scan(&mut cursor, start + Scanner::STRIDE, findings).unwrap();
            black_box(findings.as_slice());
        }
    }
}

fn layers(criterion: &mut Criterion) {
    for path in captures() {
        let profile = Source::open(&path).unwrap().profile().unwrap();
        let bytes = Throughput::Bytes(profile.streams.iter().map(|stream| stream.bytes.len() as u64).sum());
        let mut group = criterion.benchmark_group(path.file_stem().unwrap().to_string_lossy());
        group.sample_size(10);

        group.bench_function("container", |bencher| bencher.iter(|| Source::open(&path).unwrap().profile().unwrap()));

        group.throughput(Throughput::Elements(plain_tokens(&profile)));
        group.bench_function("tokens/each", |bencher| bencher.iter(|| plain_tokens(&profile)));
        group.throughput(bytes);
        group.bench_function("tokens/plain", |bencher| bencher.iter(|| plain_tokens(&profile)));
        for (name, kernel) in [("portable", ScanKernel::Portable), ("best", ScanKernel::best())] {
            let mut findings = Findings::default();
            group.bench_function(format!("tokens/{name}"), |bencher| {
                bencher.iter(|| scan(&profile, kernel, &mut findings))
            });
        }

        let table =
            |name, decoder| Capture::open(&path).unwrap().with_decoder(decoder).table(name, &Query::default()).unwrap();
        for (name, decoder) in [("plain", Decoder::Plain), ("portable", Decoder::Portable), ("best", Decoder::Auto)] {
            group.bench_function(format!("summary/{name}"), |bencher| bencher.iter(|| table("summary", decoder)));
        }
        for name in ["dispatches", "waves", "instructions"] {
            group.bench_function(name, |bencher| bencher.iter(|| table(name, Decoder::Auto)));
        }
    }
}

criterion_group!(benches, layers);
criterion_main!(benches);
