//! `rgp diagnostics --report`: what a maintainer needs about a capture that cannot be shared.
//!
//! It has versions, sizes, counts and the codes of the checks that failed. It has nothing that the user wrote: no file
//! name, label, kernel name, hash or code, and no message, since messages can quote those.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use rgp_analyze::{Capture, Error};
use rgp_format::container::Stream;
use rgp_format::sqtt::{Header, TokenKind, Tokens};

use crate::outcome::{Outcome, Status};
use crate::terminal::printable;
use crate::{input, output};

pub(super) fn run(files: &[PathBuf], output: Option<&Path>) -> Outcome {
    let mut text =
        format!("rgp {} on {} {}\n", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    for (number, file) in files.iter().enumerate() {
        let capture = input::open(file)?;
        text += &format!("\ncapture {}\n", number + 1);
        if let Err(error) = input::work_on(&capture, || describe(&capture, &mut text)) {
            text += &format!("refused: {:?}\n", error.kind());
        }
    }
    output::write_text(output, &text).map(|()| Status::Done)
}

fn describe(capture: &Capture, text: &mut String) -> Result<(), Error> {
    let mut line = |line: String| writeln!(text, "{}", printable(&line)).expect("a string can be written to");
    let mut chunks = BTreeMap::new();
    for chunk in capture.chunks()? {
        let (count, bytes) = chunks.entry((chunk.kind, chunk.version, chunk.minor_version)).or_insert((0, 0u64));
        *count += 1;
        *bytes = bytes.saturating_add(chunk.size);
    }
    for ((kind, major, minor), (count, bytes)) in chunks {
        line(format!("chunk {kind} version {major}.{}: {count}, {bytes} bytes", minor.unwrap_or(0)));
    }
    let profile = capture.profile()?;
    line(format!(
        "container {:?}, producer {:?}, driver {:?}, gfx {:?}",
        profile.container, profile.producer, profile.driver, profile.gfx
    ));
    line(format!("{:?}", profile.gpu));
    line(format!(
        "api {:?}, {} queue events, {} calibrations",
        profile.api.as_ref().map(|info| info.api),
        profile.queue_events.len(),
        profile.calibrations.len()
    ));
    line(format!(
        "{} code objects, {} loads, {} correlations",
        profile.elves.len(),
        profile.loads.len(),
        profile.correlations.len()
    ));
    for stream in &profile.streams {
        let header = Header::read(&stream.bytes, profile.gfx).map(|header| format!("{:#018x}", header.bits()));
        line(format!(
            "engine {} part {}: {} bytes, header {}",
            stream.engine,
            stream.part,
            stream.bytes.len(),
            header.unwrap_or_else(|error| error.to_string())
        ));
        line(format!("  {}", token_counts(stream, profile.gfx)));
    }
    if let Some(summary) = capture.summary()?.first() {
        line(format!(
            "{} dispatches, {} draws, {:?} barriers, {:?} waves",
            summary.dispatches, summary.draws, summary.barriers, summary.waves
        ));
        line(format!(
            "span {:?} ns, clock {:?} Hz, complete {}",
            summary.span_ns, summary.shader_clock_hz, summary.complete
        ));
    }
    for row in capture.diagnostics()? {
        line(format!("{} {}: engine {:?}, count {}", row.severity, row.code, row.engine, row.count));
    }
    Ok(())
}

/// A launcher, and the id of an event.
type TokenOrigin = Option<(usize, Option<u8>)>;

/// Counts by kind. Waves and events go by launcher too, since that is where counting draws can go wrong.
fn token_counts(stream: &Stream, gfx: Option<rgp_format::Gfx>) -> String {
    let mut counts = BTreeMap::new();
    let mut ending = String::new();
    for token in Tokens::new(&stream.bytes, gfx) {
        let token = match token {
            Ok(token) => token,
            Err(error) => {
                ending = format!(", then {error}");
                break;
            }
        };
        let detail = match token.kind {
            TokenKind::WaveStart(wave) => Some((wave.launcher.index(), None)),
            TokenKind::Event(event) => Some((event.launcher.index(), Some(event.id.0))),
            _ => None,
        };
        *counts.entry((token.kind.name(), detail)).or_insert(0u64) += 1;
    }
    let describe = |((name, detail), count): ((&str, TokenOrigin), u64)| match detail {
        Some((launcher, Some(id))) => format!("{name} {id:#04x}@{launcher} {count}"),
        Some((launcher, None)) => format!("{name}@{launcher} {count}"),
        None => format!("{name} {count}"),
    };
    counts.into_iter().map(describe).collect::<Vec<_>>().join(", ") + &ending
}
