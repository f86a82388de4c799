//! Getting a file's bytes: small ones are read, large ones mapped.

mod mapping;
#[cfg(unix)]
mod sigbus;
mod spool;

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use bytes::Bytes;
pub(super) use mapping::Watch;
pub use spool::{Spool, SpoolFile};

use super::ContainerErrorKind;
use super::error::Refusal;
use super::limits::{self, MIB};

/// Below this size, reading is faster than mapping.
pub(super) const SMALL_BYTES: u64 = 4 * MIB;
const BLOCK_BYTES: u64 = 64 << 10;

/// The bytes of a regular file, and if it has `map_from` or more and is mapped, a way to tell that it changed.
pub(super) fn load(path: &Path, map_from: u64) -> io::Result<(Bytes, Option<Watch>)> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() >= map_from
        && let Some((bytes, watch)) = mapping::map_watched(&file, path, metadata)
    {
        return Ok((bytes, Some(watch)));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok((bytes.into(), None))
}

/// What a reader gave, and the error that ended it early.
pub(super) struct Drained {
    pub(super) bytes: Bytes,
    pub(super) error: Option<io::Error>,
}

/// Reads up to `limit` bytes of unknown length. More than a few go to an unnamed temporary file, not to memory.
pub(super) fn drain(mut reader: impl Read, limit: u64) -> Result<Drained, Refusal> {
    let mut pending = Vec::new();
    let mut spool: Option<File> = None;
    let mut total = 0;
    let mut zeros = 0;
    let error = loop {
        let start = pending.len();
        let outcome = reader.by_ref().take(BLOCK_BYTES).read_to_end(&mut pending);
        let block = &pending[start..];
        let len = block.len() as u64;
        total += len;
        zeros = if block.iter().all(|&byte| byte == 0) { zeros + len } else { 0 };
        check_growth(total, zeros, limit)?;
        if outcome.is_err() || len < BLOCK_BYTES {
            break outcome.err();
        }
        if pending.len() as u64 >= SMALL_BYTES {
            let file = match &mut spool {
                Some(file) => file,
                None => spool.insert(tempfile::tempfile().map_err(no_room)?),
            };
            file.write_all(&pending).map_err(no_room)?;
            pending.clear();
        }
    };
    let bytes = match spool {
        Some(file) => map_spool(file, pending).map_err(no_room)?,
        None => pending.into(),
    };
    Ok(Drained { bytes, error })
}

fn check_growth(total: u64, zeros: u64, limit: u64) -> Result<(), Refusal> {
    let message = if zeros > limits::ZERO_RUN_BYTES {
        format!("it holds over {} MiB of zeros in a row, as no capture does", limits::ZERO_RUN_BYTES / MIB)
    } else if total > limit {
        format!("it comes to over {} MiB, the limit for this input", limit / MIB)
    } else {
        return Ok(());
    };
    Err(Refusal::new(
        ContainerErrorKind::Limit,
        message + "; if it is a capture, save it uncompressed and open that file",
    ))
}

fn map_spool(mut file: File, mut pending: Vec<u8>) -> io::Result<Bytes> {
    file.write_all(&pending)?;
    if let Some(bytes) = mapping::map(&file) {
        return Ok(bytes);
    }
    pending.clear();
    file.rewind()?;
    file.read_to_end(&mut pending)?;
    Ok(pending.into())
}

fn no_room(error: io::Error) -> Refusal {
    let folder = std::env::temp_dir();
    let message = format!("it cannot be unpacked into {}: {error}; make room there, or set TMPDIR", folder.display());
    Refusal::new(ContainerErrorKind::Io, message)
}
