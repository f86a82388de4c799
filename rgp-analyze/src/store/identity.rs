//! What makes a capture the same as one that is already stored: its place, its run's bytes and its tags.
//!
//! Stores hold these hashes, so they are part of the format: another recipe would store every capture again.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rgp_format::container::Source;
use xxhash_rust::xxh3::Xxh3Default;

use crate::store::tags::Tags;

/// rocprofv3 puts its files this far below its output folder, at most.
const TRACE_DEPTH: usize = 3;

/// Names a stored capture or run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StoredId {
    measurement: u64,
    tags: u64,
}

impl StoredId {
    /// A run goes by the `contents` of all its files, so one that has grown or changed is another run.
    pub(super) fn of_run(place: &Path, contents: &[u64], is_marked: bool, tags: &Tags) -> Self {
        let contents: Vec<_> = contents.iter().flat_map(|content| content.to_le_bytes()).collect();
        let measurement = hash([place.as_os_str().as_encoded_bytes(), &contents, &[is_marked.into()]]);
        Self { measurement, tags: 0 }.with_tags(tags)
    }

    pub(super) fn with_tags(self, tags: &Tags) -> Self {
        Self { tags: hash(tags.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()])), ..self }
    }

    /// The id of a run whose files are stored as one capture.
    pub(super) fn joined(self) -> Self {
        self.of_file(u64::MAX)
    }

    /// The id of a run's file.
    pub(super) fn of_file(self, index: u64) -> Self {
        Self { measurement: hash([&self.measurement.to_le_bytes()[..], &index.to_le_bytes()]), ..self }
    }

    /// The ids that the same capture has with any tags.
    pub(super) fn with_any_tags(self) -> RangeInclusive<Self> {
        Self { tags: 0, ..self }..=Self { tags: u64::MAX, ..self }
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let both = u128::from_str_radix(text.strip_prefix("0x")?, 16).ok()?;
        Some(Self { measurement: (both >> 64) as u64, tags: both as u64 })
    }
}

impl std::fmt::Display for StoredId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#018x}{:016x}", self.measurement, self.tags)
    }
}

fn hash<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = Xxh3Default::new();
    for piece in pieces {
        hasher.update(&(piece.len() as u64).to_le_bytes());
        hasher.update(piece);
    }
    hasher.digest()
}

/// One spelling of a path, whatever the working folder. A link to a file is a place of its own, as a copy is.
pub(super) fn place(path: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    match (absolute.parent(), absolute.file_name()) {
        (Some(folder), Some(name)) if !absolute.is_dir() => Ok(folder.canonicalize()?.join(name)),
        _ => absolute.canonicalize(),
    }
}

/// What shows, without reading a capture, that it has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct FileStamp {
    pub bytes: u64,
    pub modified: Option<i64>,
}

impl FileStamp {
    pub(super) fn of(capture: &Path) -> io::Result<Self> {
        let mut stamp = Self::default();
        visit(Source::path_on_disk(capture), 0, &mut |_, metadata| {
            let since_1970 = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            stamp.modified = stamp.modified.max(since_1970.and_then(|time| time.as_nanos().try_into().ok()));
            stamp.bytes = stamp.bytes.saturating_add(metadata.len());
            Ok(())
        })?;
        Ok(stamp)
    }
}

/// The hash of a capture's bytes.
pub(super) fn content(capture: &Path) -> io::Result<u64> {
    let mut hasher = Xxh3Default::new();
    let mut buffer = vec![0; 1 << 16];
    visit(Source::path_on_disk(capture), 0, &mut |path, _| {
        let mut file = File::open(path)?;
        loop {
            match file.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => hasher.update(&buffer[..count]),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
    })?;
    Ok(hasher.digest())
}

/// Visits a file, or in order the traces and code objects in a folder of rocprofv3.
fn visit(path: &Path, depth: usize, each: &mut dyn FnMut(&Path, &fs::Metadata) -> io::Result<()>) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if metadata.is_file() {
        return each(path, &metadata);
    }
    if !metadata.is_dir() {
        return Err(io::Error::other("it is not a regular file; save the capture as one"));
    }
    let mut entries: Vec<_> = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    entries.sort();
    let is_trace = |entry: &Path| {
        entry.extension().is_some_and(|own| own.eq_ignore_ascii_case("att") || own.eq_ignore_ascii_case("out"))
    };
    entries.retain(|entry| if entry.is_dir() { depth < TRACE_DEPTH } else { is_trace(entry) });
    entries.iter().try_for_each(|entry| visit(entry, depth + 1, each))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_recipe_of_format_1_stays() {
        let tags = Tags::from([("commit".into(), "abc".into())]);
        let id = StoredId::of_run(Path::new("/runs/run-1"), &[7, 0], false, &tags).of_file(1);

        assert_eq!(id.to_string(), "0x7c2919235bb34839d0dab9f9cfdd616b");
        assert_eq!(StoredId::parse(&id.to_string()), Some(id));
    }
}
