use std::sync::Arc;

use rgp_format::container::ChunkInfo;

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
    let input = context.input();
    let mut rows = Vec::new();
    let mut names = Vec::new();
    let mut losses = Vec::new();
    for (index, file) in input.files.iter().enumerate() {
        context.check_interrupt()?;
        match input.read(index, |open| Ok(open.source.chunks()?)) {
            Ok(chunks) => rows.extend(chunks.into_iter().map(row)),
            Err(error) if input.files.len() > 1 && file.is_lost(&error) => losses.push(error.to_string()),
            Err(error) => return Err(error),
        }
        names.resize(rows.len(), &*file.name);
    }
    let mut table = losses.into_iter().fold(Table::from_rows(rows), Table::with_note);
    if input.is_run() {
        table = table.with_captures(names.into_iter());
    }
    let table = table.empty_because(|| "this kind of capture is not made of chunks".into());
    Ok(if query.is_filtered() {
        table.with_note("chunks have no time and no region, so the filters keep them all")
    } else {
        table
    })
}

fn row(chunk: ChunkInfo) -> Chunk {
    Chunk {
        kind: chunk.kind.into(),
        index: chunk.index.into(),
        version: chunk.version.into(),
        offset: chunk.offset,
        size: chunk.size,
        minor_version: chunk.minor_version.map(u64::from),
    }
}
