use std::io::{self, Write};

use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::Table;

impl Table {
    /// Writes the table as a Parquet file, with each column's unit and description.
    pub fn write_parquet(&self, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let properties = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default())).build();
        let write = || {
            let mut writer = ArrowWriter::try_new(out, self.schema.clone(), Some(properties))?;
            self.batches.iter().try_for_each(|batch| writer.write(batch))?;
            writer.close().map(drop)
        };
        // A closed pipe must stay recognisable as one.
        write().map_err(|error| match error {
            ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
            error => io::Error::other(error),
        })
    }
}
