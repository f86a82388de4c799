use std::sync::Arc;

use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;

table! {
    /// The chunks of the container, in file order. It lists any RDF file, a memory trace or crash dump too.
    Chunk in "chunks" {
        /// What it holds: our name for a legacy chunk's type, or RDF's identifier.
        kind: Arc<str>,
        /// Its number among the chunks of its kind.
        index: u64,
        /// Its version, or major version.
        version: u64,
        /// Where it begins in the file, after any decompression of the whole.
        offset: u64,
        /// Its size, header included.
        size: u64 [Bytes],
        /// Its minor version, in the legacy container.
        minor_version: Option<u64>,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let rows = context.source().chunks()?.into_iter().map(|chunk| Chunk {
        kind: chunk.kind.into(),
        index: chunk.index.into(),
        version: chunk.version.into(),
        offset: chunk.offset,
        size: chunk.size,
        minor_version: chunk.minor_version.map(u64::from),
    });
    let table = Table::from_rows(rows).empty_because(|| "this kind of capture is not made of chunks".into());
    Ok(if query.is_filtered() {
        table.with_note("chunks have no time and no region, so the filters keep them all")
    } else {
        table
    })
}
