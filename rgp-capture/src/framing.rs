//! Tells from a file's outer framing alone whether it is a capture, and whether it was written to its end.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// How the header of `INTEL_MEASURE`'s output starts.
pub(crate) const INTEL_HEADER: &str = "draw_start,";

const SQTT_DESCRIPTION: u8 = 1;
const SQTT_DATA: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    /// A capture whose parts add up to the file's length.
    Whole,
    /// A capture that stops short, or whose parts do not fit together.
    Torn,
    /// Perhaps a capture, in a form that shows no end: text, a bare trace, or something compressed.
    Unframed,
    /// Not a capture.
    Foreign,
}

pub(crate) fn framing(path: &Path) -> io::Result<Framing> {
    let mut file = File::open(path)?;
    let len = file.metadata()?.len();
    let mut head = Vec::new();
    (&mut file).take(32).read_to_end(&mut head)?;
    let starts = |magics: &[&[u8]]| magics.iter().any(|magic| head.starts_with(magic));
    let whole = if starts(&[b"B00P"]) {
        chunks_fill(&mut file, field(&head, 16, 4), len)?
    } else if starts(&[b"AMD_RDF ", b"RTA_DATA"]) {
        // The writer fills in the offset and the size of the index last.
        let (offset, size) = (field(&head, 16, 8), field(&head, 24, 8));
        offset >= 32 && size > 0 && offset.saturating_add(size) <= len
    } else {
        let unframed = starts(&[b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"])
            || String::from_utf8_lossy(&head).contains(INTEL_HEADER.trim_end_matches(','))
            || path.extension().is_some_and(|extension| extension == "att");
        return Ok(if unframed { Framing::Unframed } else { Framing::Foreign });
    };
    Ok(if whole { Framing::Whole } else { Framing::Torn })
}

/// A little-endian integer; 0 past the end.
fn field(bytes: &[u8], offset: usize, size: usize) -> u64 {
    let bytes = bytes.get(offset..offset + size).unwrap_or_default();
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Walks the legacy container, whose chunks follow one another to the end of the file with their type at byte 0 and
/// their size at byte 8. Each engine's description is followed by its data.
fn chunks_fill(file: &mut File, mut offset: u64, len: u64) -> io::Result<bool> {
    let mut header = [0; 16];
    let mut has_trace = false;
    while offset + 16 <= len {
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut header)?;
        let size = field(&header, 8, 4);
        if size < 16 {
            return Ok(false);
        }
        has_trace |= header[0] == SQTT_DATA;
        offset += size;
    }
    Ok(offset == len && has_trace && header[0] != SQTT_DESCRIPTION)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// The framing of a legacy capture, around nothing.
    pub(crate) fn legacy() -> Vec<u8> {
        let mut bytes = [b"B00P".as_slice(), &[0; 12], &[56], &[0; 39]].concat();
        for kind in [0, SQTT_DESCRIPTION, SQTT_DATA] {
            bytes.extend([[kind, 0, 0, 0, 0, 0, 0, 0], [24, 0, 0, 0, 0, 0, 0, 0], [0; 8]].concat());
        }
        bytes
    }

    fn of(bytes: &[u8]) -> Framing {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        framing(file.path()).unwrap()
    }

    #[test]
    fn no_part_of_a_capture_is_whole() {
        let rdf =
            [b"AMD_RDF \x03\0\0\0\0\0\0\0".as_slice(), &32u64.to_le_bytes(), &64u64.to_le_bytes(), &[0; 64]].concat();
        for bytes in [legacy(), rdf] {
            assert_eq!(of(&bytes), Framing::Whole);
            for cut in 8..bytes.len() {
                assert_eq!(of(&bytes[..cut]), Framing::Torn, "cut at {cut}");
            }
        }
    }

    #[test]
    fn a_hole_where_a_header_belongs_is_torn() {
        let mut bytes = legacy();
        bytes[56..72].fill(0);
        assert_eq!(of(&bytes), Framing::Torn);
    }

    #[test]
    fn other_files_are_told_from_captures() {
        assert_eq!(of(b"\xef\xbb\xbfdraw_start;draw_end"), Framing::Unframed);
        assert_eq!(of(b"notes"), Framing::Foreign);
        assert_eq!(of(b""), Framing::Foreign);
    }
}
