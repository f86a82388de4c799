//! Whether a file is a capture, and whether it was written to its end.

use std::path::Path;

use rgp_format::container::{ContainerErrorKind, Source, legacy, rdf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileState {
    /// A capture whose chunks are all there.
    Whole,
    /// A capture that stops short, or whose chunks do not fit together.
    Truncated,
    /// A capture of a kind that has no chunks, and so shows no end: Intel's log, or a bare trace.
    NoVisibleEnd,
    /// Not a capture, or not readable.
    Other,
}

impl FileState {
    pub(crate) fn of(path: &Path) -> Self {
        let source = match Source::open(path) {
            Ok(source) => source,
            Err(error) if matches!(error.kind(), ContainerErrorKind::Damaged | ContainerErrorKind::Changed) => {
                return Self::Truncated;
            }
            Err(_) => return Self::Other,
        };
        let Ok(chunks) = source.chunks() else { return Self::Truncated };
        let bytes = source.bytes().unwrap_or_default();
        let is_whole = if let Ok(file) = legacy::LegacyFile::parse(&bytes) {
            is_whole_legacy(&file)
        } else if let Ok(file) = rdf::RdfFile::parse(&bytes) {
            !chunks.is_empty() && file.chunks().all(|chunk| chunk.is_ok())
        } else {
            return Self::NoVisibleEnd;
        };
        if is_whole { Self::Whole } else { Self::Truncated }
    }
}

/// The legacy container has no index, so a file cut between two chunks shows only in what it lacks.
fn is_whole_legacy(file: &legacy::LegacyFile<'_>) -> bool {
    let mut has_trace = false;
    let mut awaits_trace = false;
    for chunk in file.chunks() {
        let Ok(chunk) = chunk else { return false };
        if chunk.framing == legacy::ChunkFraming::Cut {
            return false;
        }
        has_trace |= chunk.kind == legacy::ChunkKind::SQTT_DATA;
        awaits_trace = chunk.kind == legacy::ChunkKind::SQTT_DESC;
    }
    has_trace && !awaits_trace
}

#[cfg(test)]
pub(crate) mod tests {
    use rgp_synth::{Capture, Gfx, Place, StreamBuilder};

    use super::*;

    pub(crate) fn capture() -> Capture {
        let mut stream = StreamBuilder::gfx11();
        stream.wave_start(Place::slot(0)).wait(100).wave_end(Place::slot(0));
        Capture::new(Gfx::Gfx11, [stream.finish()])
    }

    fn state_of(bytes: &[u8]) -> FileState {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        FileState::of(file.path())
    }

    #[test]
    fn no_part_of_a_capture_is_whole() {
        for bytes in [capture().legacy(), capture().rdf(false)] {
            assert_eq!(state_of(&bytes), FileState::Whole);
            for cut in 8..bytes.len() {
                assert_eq!(state_of(&bytes[..cut]), FileState::Truncated, "cut at {cut}");
            }
        }
    }

    #[test]
    fn a_hole_where_a_header_belongs_is_not_whole() {
        let mut bytes = capture().legacy();
        bytes[56..72].fill(0);
        assert_eq!(state_of(&bytes), FileState::Truncated);
    }

    #[test]
    fn other_files_are_told_from_captures() {
        let row = "1000,1192,0,1,64,0,0,1,compute,4096,0x0,0x0,0x0,0x0,0x0,0x9c41,0x0,0x0,52.083,10.000\n";
        assert_eq!(state_of(row.as_bytes()), FileState::NoVisibleEnd);
        assert_eq!(state_of(b"notes"), FileState::Other);
        assert_eq!(state_of(b""), FileState::Other);
    }
}
