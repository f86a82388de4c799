//! What a file is, by its content.

use super::error::Refusal;
use super::generation::StreamHeader;
use super::{ContainerErrorKind, intel, legacy, limits, rdf};

/// A kind of file that we can read or unpack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileKind {
    Legacy,
    Rdf,
    Att,
    IntelMeasure,
    Gzip,
    Zstd,
    Zip,
}

const WANTED: &str = "give an .rgp file, a rocprofv3 .att file or output folder, or an INTEL_MEASURE log";

/// Files that people mistake for captures: a signature, its offset, and what to say.
const FOREIGN: [(&[u8], usize, &str); 12] = [
    (b"version https://git-lfs", 0, "a Git LFS pointer, not the capture itself; fetch that with `git lfs pull`"),
    (b"RDOC\0", 0, "a RenderDoc capture; replay it with thread tracing on, or use RenderDoc's Create new RGP Profile"),
    (b"GFXR\0", 0, "a GFXReconstruct recording; replay it with thread tracing on"),
    (b"NVIDIA Tegra Profiler", 0, "an NVIDIA Nsight Systems report; open it with Nsight Systems"),
    (b"NVR\0", 0, "an NVIDIA Nsight Compute report; open it with Nsight Compute"),
    (b"MDMP", 0, "a Windows crash dump, not a GPU capture; open it with a debugger"),
    (b"\x7fELF", 0, "an ELF file (a program, core dump or code object), not a capture; give the .rgp or .att file"),
    (b"MZ\x90\0", 0, "a Windows program, not a capture; capture it with Radeon Developer Panel"),
    (b"SQLite format 3", 0, "an SQLite database, as from PIX or rocprofv3; for a thread trace, run `rocprofv3 --att`"),
    (b"\x89PNG", 0, "a picture, not a capture; give the .rgp file itself"),
    (b"%PDF", 0, "a PDF document, not a capture; give the .rgp file itself"),
    (b"\xD0\xCF\x11\xE0", 0, "an Office document; save an INTEL_MEASURE log from a spreadsheet as CSV"),
];

/// Archives that we do not unpack.
const PACKED: [(&[u8], usize, &str); 5] = [
    (b"\xFD7zXZ\0", 0, "an xz archive; unpack it first, or pipe it in: `xz -dc FILE | rgp summary -`"),
    (b"BZh", 0, "a bzip2 archive; unpack it first, or pipe it in: `bzip2 -dc FILE | rgp summary -`"),
    (b"7z\xBC\xAF", 0, "a 7-Zip archive; unpack it first"),
    (b"Rar!", 0, "a RAR archive; unpack it first"),
    (b"ustar", 257, "a tar archive; unpack it first with `tar -xf`"),
];

/// Recognises `bytes`, of which the first [`limits::HEAD_BYTES`] suffice. `name` only improves the refusal.
pub(super) fn identify(bytes: &[u8], name: &str) -> Result<FileKind, Refusal> {
    let head = &bytes[..bytes.len().min(limits::HEAD_BYTES)];
    if head.starts_with(legacy::MAGIC) {
        return Ok(FileKind::Legacy);
    }
    if rdf::MAGICS.iter().any(|magic| head.starts_with(magic)) {
        return Ok(FileKind::Rdf);
    }
    match head {
        [0x1F, 0x8B, ..] => return Ok(FileKind::Gzip),
        // The second is a skippable frame, with which pzstd begins.
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => return Ok(FileKind::Zstd),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return Ok(FileKind::Zip),
        _ => {}
    }
    for (signatures, kind) in
        [(&FOREIGN[..], ContainerErrorKind::NotACapture), (&PACKED, ContainerErrorKind::Unsupported)]
    {
        for &(magic, offset, what) in signatures {
            if head.get(offset..).is_some_and(|at| at.starts_with(magic)) {
                return Err(Refusal::new(kind, format!("it is {what}")));
            }
        }
    }
    let name = name.to_lowercase();
    match StreamHeader::of(head) {
        Some(StreamHeader::Hardware(5)) if name.contains(".att") => {
            let message = "it is a trace of a gfx1250 (MI400), whose tokens we cannot read; use ROCm's own decoder";
            Err(Refusal::new(ContainerErrorKind::Unsupported, message))
        }
        // So few bits would match one foreign file in 2,000, so the reserved ones or the length must fit too.
        Some(StreamHeader::Software(word)) if word >> 33 == 0 || name.contains(".att") => Ok(FileKind::Att),
        Some(header @ StreamHeader::Hardware(_))
            if header.gfx().is_some() && (head.len().is_multiple_of(32) || name.contains(".att")) =>
        {
            Ok(FileKind::Att)
        }
        _ if intel::is_log(head) => Ok(FileKind::IntelMeasure),
        _ => Err(Refusal::new(ContainerErrorKind::NotACapture, describe(head, &name))),
    }
}

/// Says what a file is that is no capture, and what to do.
fn describe(head: &[u8], name: &str) -> String {
    let start = String::from_utf8_lossy(&head[..head.len().min(1024)]).to_lowercase();
    let start = start.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
    let is_zeros = head.iter().all(|&byte| byte == 0);
    if head.is_empty() {
        "it is empty; if its writer has finished, take the capture again".to_owned()
    } else if is_zeros && name.contains(".att") {
        "it holds nothing but zeros, so the hardware wrote no trace into its buffer; trace the kernel again".to_owned()
    } else if is_zeros {
        "it begins with nothing but zeros, as after a crash or a failed copy; copy or capture it again".to_owned()
    } else if ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| start.contains(tag)) {
        "it is a web page, not a capture; download the file itself, signing in if need be".to_owned()
    } else if let Some(what) = foreign_kind(head, start, name) {
        format!("it is {what}, not a capture that we can read; {WANTED}")
    } else {
        format!("it is not a capture of any kind that we know; {WANTED}")
    }
}

/// `start` is the beginning of `head` as text, in lower case.
fn foreign_kind(head: &[u8], start: &str, name: &str) -> Option<&'static str> {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if start.starts_with(['{', '[']) && (start.contains("traceevents") || start.contains("\"ph\"")) {
        Some("a Chrome or Perfetto trace")
    } else if start.starts_with('{') {
        Some("a JSON document")
    } else if start.starts_with("<?xml") {
        Some("an XML document, such as a server's error")
    } else if is_perfetto(head) {
        Some("a Perfetto trace")
    } else if extension == "wpix" || extension == "pix3" {
        // Neither this nor the next has a signature that we know.
        Some("a PIX capture")
    } else if extension.starts_with("ngfx") || extension.starts_with("nsight") {
        Some("an NVIDIA Nsight Graphics capture")
    } else if !start.contains(['\0', '\u{fffd}']) {
        Some("text without INTEL_MEASURE rows")
    } else {
        None
    }
}

/// A Perfetto trace is a row of protobuf fields number 1, each a length and that many bytes.
fn is_perfetto(mut rest: &[u8]) -> bool {
    let binary = rest.iter().take(256).any(|&byte| byte < b'\t');
    for _ in 0..3 {
        let [0x0A, packet @ ..] = rest else { return binary && rest.is_empty() };
        let Some(last) = packet.iter().take(4).position(|&byte| byte < 0x80) else { return false };
        let len = packet[..=last].iter().rev().fold(0, |len, &byte| len << 7 | usize::from(byte & 0x7F));
        let Some(next) = packet.get(last + 1 + len..) else { return false };
        rest = next;
    }
    binary
}
