//! A table of any kind.

use std::fmt;
use std::sync::Arc;

use super::body::{TableBody, batch};
use super::{Cells, Column, Value};
use crate::error::{Error, ErrorKind};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{Schema, SchemaRef};

/// A table of any kind. Cloning it copies no data.
#[derive(Clone)]
pub struct Table {
    pub(super) name: Arc<str>,
    pub(super) columns: Arc<[Column]>,
    pub(super) schema: SchemaRef,
    pub(super) body: TableBody,
    pub(super) notes: Vec<String>,
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, notes, schema, .. } = self;
        let mut table = f.debug_struct("Table");
        table
            .field("name", name)
            .field("schema", schema)
            .field("batches", &self.batches())
            .field("notes", notes)
            .finish()
    }
}

impl Table {
    /// Each batch has an array for each column, of that column's type.
    pub(crate) fn from_arrays(
        name: &str,
        columns: Arc<[Column]>,
        batches: impl IntoIterator<Item = Vec<ArrayRef>>,
    ) -> Self {
        let schema = Arc::new(Schema::new(columns.iter().map(Column::to_field).collect::<Vec<_>>()));
        Self::with_schema(name.into(), columns, schema, batches)
    }

    /// For callers that have the columns' fields already. Making those costs more than a small table's rows do.
    pub(super) fn with_schema(
        name: Arc<str>,
        columns: Arc<[Column]>,
        schema: SchemaRef,
        batches: impl IntoIterator<Item = Vec<ArrayRef>>,
    ) -> Self {
        let body = TableBody::of_batches(batches.into_iter().map(|arrays| batch(&schema, arrays)));
        Self { name, columns, schema, body, notes: Vec::new() }
    }

    /// A table of Arrow batches, such as those of a Parquet file that [`write_parquet`](Self::write_parquet) wrote.
    pub fn from_batches(name: &str, schema: &Schema, batches: Vec<RecordBatch>) -> Result<Self, Error> {
        let refuse = |message: String| Error::new(ErrorKind::Unsupported, name, message);
        let column = |field: &Arc<_>| {
            Column::from_field(field).ok_or_else(|| refuse(format!("no table has a column like {field}")))
        };
        let columns = schema.fields().iter().map(column).collect::<Result<_, _>>()?;
        let types = |schema: &Schema| schema.fields().iter().map(|field| field.data_type().clone()).collect::<Vec<_>>();
        if batches.iter().any(|batch| types(batch.schema_ref()) != types(schema)) {
            return Err(refuse("its batches have different columns".into()));
        }
        Ok(Self::from_arrays(name, columns, batches.into_iter().map(|batch| batch.columns().to_vec())))
    }

    /// Its name, such as `dispatches`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.body.len()
    }

    /// Whether it has no rows. [`notes`](Self::notes) then says why.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What a reader should know about this table, such as why it is empty.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Its Arrow schema. Each field has its `unit` and `description` as metadata.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Its rows as Arrow batches, none of them empty.
    pub fn batches(&self) -> &[RecordBatch] {
        self.body.batches(&self.schema)
    }

    pub(crate) fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name() == name)
    }

    /// The values of one column, from the first row to the last.
    pub fn values(&self, column: &str) -> Result<impl Iterator<Item = Value<'_>> + use<'_>, Error> {
        Ok(self.values_at(self.index_of(column)?))
    }

    pub(super) fn values_at(&self, index: usize) -> impl Iterator<Item = Value<'_>> {
        self.batches().iter().flat_map(move |batch| {
            let cells = Cells::new(Some(batch.column(index)));
            (0..batch.num_rows()).map(move |row| cells.get(row))
        })
    }

    pub(super) fn index_of(&self, column: &str) -> Result<usize, Error> {
        let find =
            |is_same: fn(&str, &str) -> bool| self.columns.iter().position(|one| is_same(one.name(), column.trim()));
        find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case)).ok_or_else(|| {
            let known = self.columns.iter().map(Column::name).collect::<Vec<_>>().join(", ");
            Error::new(ErrorKind::Usage, self.name(), format!("there is no column `{column}`; choose from {known}"))
        })
    }

    pub(crate) fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says why the table is empty, if it is.
    pub(crate) fn empty_because(self, reason: impl FnOnce() -> String) -> Self {
        if self.is_empty() && self.notes.is_empty() { self.with_note(reason()) } else { self }
    }
}
