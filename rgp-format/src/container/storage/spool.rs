//! Bytes that are kept in a temporary file, and not in memory.

use std::io::{BufWriter, Write};

use bytes::Bytes;

use super::mapping;
use crate::container::error::Refusal;
use crate::container::{ContainerError, ContainerErrorKind};

/// The `pieces`, one after another, in an unnamed temporary file that is mapped, so they start at a page's boundary.
/// `name` is the capture's, for messages.
pub fn spool<'a>(name: &str, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<Bytes, ContainerError> {
    let write = || {
        let mut file = BufWriter::new(tempfile::tempfile()?);
        for piece in pieces {
            file.write_all(piece)?;
        }
        Ok(file.into_inner()?)
    };
    let file = write().map_err(|error| super::no_room(error).of(name))?;
    mapping::map(&file).ok_or_else(|| {
        let message = "it needs more address space than this process may have; raise `ulimit -v`, or take fewer files";
        Refusal::new(ContainerErrorKind::Limit, message).of(name)
    })
}
