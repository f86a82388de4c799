use std::io::{self, Read};

use rgp_format::container::{ContainerErrorKind, Source};

use crate::build::{Legacy, gzip, tokens, zip, zstd};
use crate::{is_complete, problems, profile, refusal, source, try_profile};

#[test]
fn every_archive_gives_the_file_within() {
    let large = Legacy::mesa(12).stream(0, &tokens(9 << 20)).0;
    assert!(source(zstd(&large)).bytes().unwrap() == large);
    assert!(Source::from_reader("-", &large[..]).unwrap().bytes().unwrap() == large);
    let bytes = Legacy::whole().0;
    let (start, end) = bytes.split_at(500);
    let report = zip(&[("notes.txt", b"it is slow"), ("__MACOSX/._a.rgp", b"B00P"), ("bug/a.rgp.gz", &gzip(&bytes))]);
    for archive in [gzip(&bytes), zstd(&bytes), zip(&[("a", &bytes)]), [gzip(start), gzip(end)].concat(), report] {
        assert_eq!(source(&archive).bytes().unwrap(), bytes);
        assert_eq!(problems(&profile(&archive)), []);
    }
}

#[test]
fn an_archive_cut_at_any_byte_is_never_complete() {
    let bytes = Legacy::whole().0;
    for archive in [gzip(&bytes), zstd(&bytes), zip(&[("a.rgp", &bytes)])] {
        for cut in 0..archive.len() {
            assert!(!try_profile(&archive[..cut]).is_ok_and(|profile| is_complete(&profile)), "cut at byte {cut}");
        }
    }
    let archive = gzip(&bytes);
    assert_eq!(profile(&archive[..archive.len() - 4]).streams.len(), 2);
}

#[test]
fn a_wrong_checksum_is_refused() {
    let mut archive = gzip(&Legacy::whole().0);
    let checksum = archive.len() - 8;
    archive[checksum] ^= 1;
    assert_eq!(refusal(archive).kind(), ContainerErrorKind::Damaged);
}

#[test]
fn bombs_are_refused() {
    let gigabytes_of = |byte| zstd(&vec![byte; 16 << 20]).repeat(1 << 10);
    assert!(refusal(gigabytes_of(0)).message().contains("zeros"));
    let after_header = |rest: Vec<u8>| refusal([zstd(&Legacy::whole().0), rest].concat()).kind();
    assert_eq!(after_header(gigabytes_of(0)), ContainerErrorKind::Limit);
    let nested = (0..4).fold(Legacy::whole().0, |bytes, _| gzip(&bytes));
    assert_eq!(refusal(nested).kind(), ContainerErrorKind::Limit);
}

#[test]
fn an_endless_stream_is_refused() {
    assert_eq!(Source::from_reader("-", io::repeat(b'y')).unwrap_err().kind(), ContainerErrorKind::NotACapture);
    let header = Legacy::whole().0;
    assert_eq!(Source::from_reader("-", header.chain(io::repeat(0))).unwrap_err().kind(), ContainerErrorKind::Limit);
}

#[test]
fn foreign_files_are_named() {
    let capture = Legacy::whole().0;
    let cases: [(&[u8], &str); 12] = [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\n <!DOCTYPE HTML><title>Sign in</title>", "web page"),
        (b"RDOC\0\0\0\0", "RenderDoc"),
        (b"\x7fELF\x02\x01", "ELF file"),
        (b"\x0a\x02\x08\x01\x0a\x01\x00", "Perfetto"),
        (br#"{"traceEvents":[]}"#, "Chrome"),
        (b"\xFD7zXZ\0", "xz"),
        (&gzip(b"<html>"), "once decompressed, it is a web page"),
        (&zip(&[("a.rgp", &capture), ("b.rgp", &capture)]), "several captures"),
        (&zip(&[("a.txt", b"a"), ("b.txt", b"b")]), "no capture"),
        (&zip(&[("[Content_Types].xml", b"")]), "spreadsheet"),
    ];
    for (bytes, expected) in cases {
        let text = refusal(bytes).to_string();
        assert!(text.starts_with("test: ") && text.contains(expected), "{text}");
    }
    assert!(Source::from_bytes("a.wpix", vec![1, 0, 2]).unwrap_err().message().contains("PIX"));
    assert_eq!(Source::open("no/such.rgp").unwrap_err().kind(), ContainerErrorKind::NotFound);
}
