use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_schema::Field;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use crate::columns::{Column, Table};

impl Table {
    /// The `wanted` columns of a batch that was read from a file, less those of a type that no table has.
    pub(crate) fn from_known_columns(name: &str, batch: &RecordBatch, wanted: impl Fn(&Field) -> bool) -> Self {
        let all = batch.schema_ref().fields().iter().zip(batch.columns()).filter(|(field, _)| wanted(field));
        let (columns, arrays): (Vec<_>, _) =
            all.filter_map(|(field, array)| Some((Column::from_field(field)?, array.clone()))).unzip();
        Self::from_arrays(name, columns.into(), [arrays])
    }

    /// `count` rows from `first` on, of a table that [`from_known_columns`](Self::from_known_columns) made.
    pub(crate) fn slice(&self, first: usize, count: usize) -> Self {
        self.with_batches(self.batches().iter().filter(|_| count > 0).map(|batch| batch.slice(first, count)))
    }

    /// Writes the table as a Parquet file, with each column's unit and description.
    pub fn write_parquet(&self, out: &mut (dyn Write + Send)) -> io::Result<()> {
        Self::write_parts_as_parquet([Ok(self.clone())], out)
    }

    /// Writes tables with the same columns as one, such as those of [`table_parts`](crate::Capture::table_parts). It
    /// stops at the first error.
    pub fn write_parts_as_parquet(
        parts: impl IntoIterator<Item = io::Result<Self>>,
        out: &mut (dyn Write + Send),
    ) -> io::Result<()> {
        let mut parts = parts.into_iter();
        let Some(first) = parts.next().transpose()? else { return Ok(()) };
        let properties = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default())).build();
        let write = || {
            let mut writer = ArrowWriter::try_new(out, first.schema.clone(), Some(properties))?;
            for part in [Ok(first)].into_iter().chain(parts) {
                part?.batches().iter().try_for_each(|batch| writer.write(batch))?;
            }
            writer.close().map(drop)
        };
        // A closed pipe must stay recognisable as one.
        write().map_err(|error| match error {
            ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
            error => io::Error::other(error),
        })
    }
}
