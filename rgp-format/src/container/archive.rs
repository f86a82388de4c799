//! gzip, zstd and zip, unpacked within limits.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;

use bytes::Bytes;
use zip::ZipArchive;

use super::att::{self, Traces};
use super::error::Refusal;
use super::identify::{FileKind, identify};
use super::{ContainerErrorKind, INCOMPLETE_MARKER, Problem, limits, storage};
use crate::diagnostic::DiagnosticCode;

/// A recognised file that is not an archive, or a zip archive of rocprofv3's output.
#[derive(Debug)]
pub(super) struct Unpacked {
    pub(super) kind: FileKind,
    pub(super) bytes: Bytes,
    /// Its own name, which in a zip archive is not the archive's.
    pub(super) name: String,
    pub(super) traces: Option<Traces>,
    pub(super) problems: Vec<Problem>,
}

/// Takes off any compression. Of a profiler's traces, it reads those of the `gpu` with this key, if one is given.
pub(super) fn unpack(bytes: Bytes, name: &str, gpu: Option<&str>) -> Result<Unpacked, Refusal> {
    // One allowance for all layers, or nesting would multiply it.
    Unpacker { allowance: limits::expansion_of(bytes.len()), depth: 0, gpu }.unpack(bytes, name)
}

/// The names of the files in a `.zip`. Only its index is read.
pub(super) fn names_in_zip(path: &Path) -> Option<Vec<String>> {
    if !path.extension()?.eq_ignore_ascii_case("zip") || !path.is_file() {
        return None;
    }
    let archive = ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok()?;
    Some((0..archive.len()).filter_map(|index| file_name(&archive, index)).collect())
}

/// `None` for a folder, and for the file of attributes that macOS adds for each real one.
fn file_name(archive: &ZipArchive<impl Read + Seek>, index: usize) -> Option<String> {
    let name = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().replace('\\', "/");
    (!name.ends_with('/') && !name.starts_with("__MACOSX/")).then_some(name)
}

struct Unpacker<'a> {
    gpu: Option<&'a str>,
    allowance: u64,
    depth: usize,
}

impl Unpacker<'_> {
    fn unpack(&mut self, bytes: Bytes, name: &str) -> Result<Unpacked, Refusal> {
        let kind = identify(&bytes, name)?;
        if !matches!(kind, FileKind::Gzip | FileKind::Zstd | FileKind::Zip) {
            return Ok(Unpacked { kind, bytes, name: name.to_owned(), traces: None, problems: Vec::new() });
        }
        if self.depth == limits::ARCHIVE_DEPTH {
            let message = format!("it has archives nested more than {} deep; unpack it first", limits::ARCHIVE_DEPTH);
            return Err(Refusal::new(ContainerErrorKind::Limit, message));
        }
        self.depth += 1;
        let unpacked = match kind {
            FileKind::Gzip => self.expand(flate2::bufread::MultiGzDecoder::new(&*bytes), name),
            FileKind::Zstd => self.expand(zstd::Decoder::with_buffer(&*bytes)?, name),
            _ => self.unzip(bytes, name),
        };
        self.depth -= 1;
        unpacked
    }

    /// Decompresses the head, and the rest only if the head is that of a capture.
    fn expand(&mut self, mut decoder: impl Read, name: &str) -> Result<Unpacked, Refusal> {
        let (head, early_end) = self.head(&mut decoder)?;
        if let Err(refusal) = identify(&head, name) {
            return Err(early_end.map_or_else(|| refusal.within("once decompressed"), corrupt));
        }
        let (bytes, error) = if head.len() < limits::HEAD_BYTES {
            (head.into(), early_end)
        } else {
            let drained = storage::drain(Cursor::new(head).chain(decoder), self.allowance + limits::HEAD_BYTES as u64)?;
            self.allowance = self.allowance.saturating_sub(drained.bytes.len() as u64);
            (drained.bytes, drained.error)
        };
        // What precedes a cut is sound. After a wrong checksum, any byte may be wrong.
        let is_cut = match error {
            Some(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(corrupt(error)),
            Some(_) => true,
            None => false,
        };
        let len = bytes.len();
        let mut unpacked = self.unpack(bytes, name)?;
        if is_cut {
            let message = format!("the archive is cut short after {len} unpacked bytes; copy it again");
            unpacked.problems.push(Problem::new(DiagnosticCode::CutFile, message));
        }
        Ok(unpacked)
    }

    fn head(&mut self, decoder: impl Read) -> Result<(Vec<u8>, Option<io::Error>), Refusal> {
        let mut head = Vec::new();
        let error = decoder.take(limits::HEAD_BYTES as u64).read_to_end(&mut head).err();
        let too_much = || Refusal::new(ContainerErrorKind::Limit, "it expands too far for its size; unpack it first");
        self.allowance = self.allowance.checked_sub(head.len() as u64).ok_or_else(too_much)?;
        Ok((head, error))
    }

    fn unzip(&mut self, bytes: Bytes, name: &str) -> Result<Unpacked, Refusal> {
        let mut archive = ZipArchive::new(Cursor::new(bytes.clone())).map_err(corrupt)?;
        limits::check(archive.len(), limits::FILES, "files")?;
        let mut entries = Vec::new();
        for index in 0..archive.len() {
            if let Some(name) = file_name(&archive, index) {
                let size = archive.by_index_raw(index).map_err(corrupt)?.size();
                entries.push(att::Entry { name, size, key: index });
            }
        }
        if entries.iter().any(|entry| entry.name == "[Content_Types].xml" || entry.name == "content.xml") {
            let message = "it is a spreadsheet or other Office document; save an INTEL_MEASURE log as CSV";
            return Err(Refusal::new(ContainerErrorKind::NotACapture, message));
        }
        if entries.iter().any(att::Entry::is_trace) {
            if let Some(gpu) = self.gpu {
                att::gpus::keep_only(&mut entries, gpu)?;
            }
            let traces = Traces::gather(&entries, None, |entry| {
                let drained = storage::drain(archive.by_index(entry.key).map_err(unreadable)?, self.allowance)?;
                self.allowance = self.allowance.saturating_sub(drained.bytes.len() as u64);
                match drained.error {
                    Some(error) => Err(corrupt(error)),
                    None => Ok(drained.bytes),
                }
            })?;
            return Ok(Unpacked {
                kind: FileKind::Att,
                bytes,
                name: name.to_owned(),
                traces: Some(traces),
                problems: Vec::new(),
            });
        }
        let entry = self.only_capture(&mut archive, &entries)?;
        let decoder = archive.by_index(entry.key).map_err(unreadable)?;
        let mut unpacked = self.expand(decoder, &entry.name)?;
        let marker = format!("{}{INCOMPLETE_MARKER}", &entry.name[..entry.name.rfind('/').map_or(0, |at| at + 1)]);
        if entries.iter().any(|entry| entry.name == marker) {
            let message = format!("the run lost captures, as {marker:?} in the archive explains; take the run again");
            unpacked.problems.push(Problem::new(DiagnosticCode::IncompleteRun, message));
        }
        Ok(unpacked)
    }

    fn only_capture<'e>(
        &mut self,
        archive: &mut ZipArchive<Cursor<Bytes>>,
        entries: &'e [att::Entry<usize>],
    ) -> Result<&'e att::Entry<usize>, Refusal> {
        if let [entry] = entries {
            return Ok(entry);
        }
        let mut captures = Vec::new();
        for entry in entries {
            let (head, _) = self.head(archive.by_index(entry.key).map_err(unreadable)?)?;
            if identify(&head, &entry.name).is_ok() {
                captures.push(entry);
            }
            if let [first, second] = captures[..] {
                let message = format!(
                    "this zip archive holds several captures, such as {:?} and {:?}; unpack it and name them",
                    first.name, second.name
                );
                return Err(Refusal::new(ContainerErrorKind::Unsupported, message));
            }
        }
        let none = || {
            Refusal::new(ContainerErrorKind::NotACapture, "this zip archive holds no capture; check what was packed")
        };
        captures.pop().ok_or_else(none)
    }
}

fn corrupt(error: impl std::fmt::Display) -> Refusal {
    Refusal::damaged(format!("the archive is cut short or corrupt ({error})"))
}

fn unreadable(error: zip::result::ZipError) -> Refusal {
    Refusal::new(ContainerErrorKind::Unsupported, format!("this zip archive cannot be read ({error}); unpack it first"))
}
