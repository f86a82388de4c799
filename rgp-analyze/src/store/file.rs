//! One Parquet file of a store.
//!
//! Parquet has no checksum for a whole file, and a changed byte could give a wrong number. So the name of the writer, in
//! the footer, holds the XXH3 of all other bytes. A file that another tool wrote has none, and is taken as it is.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::{ArrowError, FieldRef, Schema, SchemaRef};
use arrow_select::concat::concat_batches;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder as Builder;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use xxhash_rust::xxh3::Xxh3Default;

use crate::error::{Error, ErrorKind};
use crate::store::folder::{damaged, failed};

const WRITER: &str = "rgp-store version 1.0.0 (build ";
const DIGITS: usize = 16;

/// A file with the rows of `batches` and the columns of `schema`, null where a batch lacks one.
pub(super) fn encode(schema: &SchemaRef, batches: &[RecordBatch]) -> Result<Vec<u8>, ParquetError> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_created_by(format!("{WRITER}{:0DIGITS$})", 0));
    let mut writer = ArrowWriter::try_new(Vec::new(), schema.clone(), Some(properties.build()))?;
    for batch in batches {
        let array = |field: &FieldRef| {
            let own = batch.column_by_name(field.name()).cloned();
            own.unwrap_or_else(|| new_null_array(field.data_type(), batch.num_rows()))
        };
        writer.write(&RecordBatch::try_new(schema.clone(), schema.fields().iter().map(array).collect())?)?;
    }
    let mut bytes = writer.into_inner()?;
    if let Some((place, sum)) = checksum(&bytes) {
        bytes[place].copy_from_slice(sum.as_bytes());
    }
    Ok(bytes)
}

/// Where the checksum stands, and what it should be.
fn checksum(bytes: &[u8]) -> Option<(Range<usize>, String)> {
    let start = bytes.windows(WRITER.len()).rposition(|window| window == WRITER.as_bytes())? + WRITER.len();
    let mut hasher = Xxh3Default::new();
    hasher.update(&bytes[..start]);
    hasher.update(bytes.get(start + DIGITS..)?);
    Some((start..start + DIGITS, format!("{:0DIGITS$x}", hasher.digest())))
}

fn open(path: &Path) -> Result<Builder<bytes::Bytes>, Error> {
    let bytes = std::fs::read(path).map_err(failed("read", path)).map_err(|error| match error.kind() {
        ErrorKind::NotFound => damaged(path, "the file is missing"),
        _ => error,
    })?;
    if checksum(&bytes).is_some_and(|(place, sum)| bytes[place] != *sum.as_bytes()) {
        return Err(damaged(path, "the file fails its checksum"));
    }
    Builder::try_new(bytes.into()).map_err(|cause| damaged(path, cause))
}

pub(super) fn schema(path: &Path) -> Result<SchemaRef, Error> {
    Ok(open(path)?.schema().clone())
}

/// The columns and the number of rows.
pub(super) fn outline(path: &Path) -> Result<(SchemaRef, usize), Error> {
    let builder = open(path)?;
    Ok((builder.schema().clone(), builder.metadata().file_metadata().num_rows() as usize))
}

pub(super) fn read(path: &Path) -> Result<RecordBatch, Error> {
    let builder = open(path)?;
    let schema = builder.schema().clone();
    let read = || {
        let batches: Vec<_> = builder.with_batch_size(1 << 16).build()?.collect::<Result<_, ArrowError>>()?;
        concat_batches(&schema, &batches)
    };
    read().map_err(|cause| damaged(path, cause))
}

/// The same rows under `schema`, whose fields differ from the batch's in their names alone.
pub(super) fn renamed(batch: &RecordBatch, schema: SchemaRef) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_new(schema, batch.columns().to_vec())
}

/// The columns of all schemas, in the order in which they first appear.
pub(super) fn union<'a>(schemas: impl IntoIterator<Item = &'a SchemaRef>) -> SchemaRef {
    let mut known = HashSet::new();
    let fields = schemas.into_iter().flat_map(|schema| schema.fields()).filter(|&field| known.insert(field.name()));
    Arc::new(Schema::new(fields.cloned().collect::<Vec<_>>()))
}
