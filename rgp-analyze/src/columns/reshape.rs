//! Sorting, cutting and joining tables.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, DictionaryArray, RecordBatch, StringArray, UInt32Array, new_null_array};
use arrow_schema::{Fields, Schema};
use arrow_select::{concat::concat_batches, filter::filter_record_batch, take::take_record_batch};

use super::body::TableBody;
use super::{Cell, Cells, Column, Table, Type};
use crate::error::{Error, ErrorKind};

const CAPTURE: Column = Column::declared("capture", Type::Name, None, "The capture that the row comes from.");

impl Table {
    pub(super) fn with_batches(&self, batches: impl IntoIterator<Item = RecordBatch>) -> Self {
        let body = TableBody::of_batches(batches);
        let Self { name, columns, schema, notes, .. } = self;
        Self { name: name.clone(), columns: columns.clone(), schema: schema.clone(), body, notes: notes.clone() }
    }

    /// The same rows with the columns at `indices`, after `first` if there is one. `arrays` makes them from each batch.
    fn with_columns(
        &self,
        first: Option<Column>,
        indices: impl Iterator<Item = usize> + Clone,
        arrays: impl FnMut(&RecordBatch) -> Vec<ArrayRef>,
    ) -> Self {
        let kept_fields = indices.clone().map(|index| self.schema.fields()[index].clone());
        let fields: Fields = first.iter().map(|column| Arc::new(column.to_field())).chain(kept_fields).collect();
        let columns = first.into_iter().chain(indices.map(|index| self.columns[index].clone())).collect();
        let table = Self::with_schema(
            self.name.clone(),
            columns,
            Arc::new(Schema::new(fields)),
            self.batches().iter().map(arrays),
        );
        Self { notes: self.notes.clone(), ..table }
    }

    fn too_large(&self, cause: arrow_schema::ArrowError) -> Error {
        Error::new(
            ErrorKind::Limit,
            self.name(),
            format!("the table is too large to reshape ({cause}); read fewer files at a time"),
        )
    }

    /// The first `count` rows.
    pub fn head(&self, mut count: usize) -> Self {
        self.with_batches(self.batches().iter().map_while(|batch| {
            let taken = batch.num_rows().min(count);
            count -= taken;
            (taken > 0).then(|| batch.slice(0, taken))
        }))
    }

    /// Only these columns, in this order.
    pub fn select(&self, columns: &[impl AsRef<str>]) -> Result<Self, Error> {
        let mut indices = Vec::new();
        for column in columns {
            let index = self.index_of(column.as_ref())?;
            if !indices.contains(&index) {
                indices.push(index);
            }
        }
        Ok(self.project(&indices))
    }

    /// Without these columns.
    pub(crate) fn without(&self, names: &[&str]) -> Self {
        let kept: Vec<_> =
            (0..self.columns.len()).filter(|&index| !names.contains(&self.columns[index].name())).collect();
        self.project(&kept)
    }

    fn project(&self, indices: &[usize]) -> Self {
        if let Some(body) = self.body.for_picked_columns() {
            return Self { body, ..self.with_batches([]).project(indices) };
        }
        self.with_columns(None, indices.iter().copied(), |batch| {
            indices.iter().map(|&index| batch.column(index).clone()).collect()
        })
    }

    /// Sorted by columns, each with whether the greatest comes first. Ties keep their order, and nulls come last.
    pub fn sorted(&self, keys: &[(impl AsRef<str>, bool)]) -> Result<Self, Error> {
        let whole = concat_batches(&self.schema, self.batches()).map_err(|cause| self.too_large(cause))?;
        let key = |(column, descending): &(_, bool)| {
            Ok((Cells::new(Some(whole.column(self.index_of(AsRef::as_ref(column))?))), *descending))
        };
        let keys: Vec<_> = keys.iter().map(key).collect::<Result<_, Error>>()?;
        let mut order: Vec<u32> = (0..whole.num_rows() as u32).collect();
        order.sort_by(|&a, &b| {
            let mut orders = keys
                .iter()
                .map(|(cells, descending)| cells.get(a as usize).compare(cells.get(b as usize), *descending));
            orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
        let sorted = take_record_batch(&whole, &UInt32Array::from(order)).map_err(|cause| self.too_large(cause))?;
        Ok(self.with_batches([sorted]))
    }

    /// The rows for which `keep` gives true, one answer a row.
    pub(crate) fn filter(&self, keep: impl IntoIterator<Item = bool>) -> Result<Self, Error> {
        let mut keep = keep.into_iter();
        let filter = |batch: &RecordBatch| {
            let mask: Vec<_> = keep.by_ref().take(batch.num_rows()).collect();
            filter_record_batch(batch, &BooleanArray::from(mask)).map_err(|cause| self.too_large(cause))
        };
        Ok(self.with_batches(self.batches().iter().map(filter).collect::<Result<Vec<_>, _>>()?))
    }

    /// With a first column `capture` that holds `name` in every row.
    pub fn with_capture(&self, name: &str) -> Self {
        self.with_first(CAPTURE, name)
    }

    /// With a first column `capture` that holds `names`, one for each row. Rows of one name mostly follow each other.
    pub(crate) fn with_captures<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> Self {
        self.with_columns(Some(CAPTURE), 0..self.columns.len(), |batch| {
            let mut keys_by_name = HashMap::new();
            let mut values: Vec<&str> = Vec::new();
            let mut keys = Vec::with_capacity(batch.num_rows());
            for name in names.by_ref().take(batch.num_rows()) {
                let same_as_last = keys.last().copied().filter(|&key: &u32| std::ptr::eq(values[key as usize], name));
                keys.push(same_as_last.unwrap_or_else(|| {
                    *keys_by_name.entry(name).or_insert_with(|| {
                        values.push(name);
                        values.len() as u32 - 1
                    })
                }));
            }
            let first = DictionaryArray::new(UInt32Array::from(keys), Arc::new(StringArray::from(values)));
            [Arc::new(first) as ArrayRef].into_iter().chain(batch.columns().iter().cloned()).collect()
        })
    }

    /// With a last column that holds `values`, one for each row.
    pub(crate) fn with_last<T: Cell>(&self, column: &Column, mut values: impl Iterator<Item = T>) -> Self {
        let columns = self.columns.iter().chain([column]).cloned().collect();
        let batches = self.batches().iter().map(|batch| {
            let last = T::array(values.by_ref().take(batch.num_rows()));
            batch.columns().iter().cloned().chain([last]).collect()
        });
        Self { notes: self.notes.clone(), ..Self::from_arrays(&self.name, columns, batches) }
    }

    /// With a column `run` that holds `name` in every row, after the first.
    pub(crate) fn with_run(&self, name: &str) -> Self {
        let table =
            self.with_first(Column::declared("run", Type::Name, None, "The run that the row belongs to."), name);
        table.project(&[1, 0].into_iter().chain(2..table.columns.len()).collect::<Vec<_>>())
    }

    /// With a first column of names that holds `value` in every row.
    pub(crate) fn with_first(&self, column: Column, value: &str) -> Self {
        let values: ArrayRef = Arc::new(StringArray::from_iter_values([value]));
        self.with_columns(Some(column), 0..self.columns.len(), |batch| {
            let first = DictionaryArray::new(UInt32Array::from(vec![0; batch.num_rows()]), values.clone());
            [Arc::new(first) as ArrayRef].into_iter().chain(batch.columns().iter().cloned()).collect()
        })
    }

    /// The rows of all tables, with the columns of all: where a table lacks one, its rows have null.
    /// `None` if there are no tables.
    pub fn concat(tables: &[Self]) -> Option<Self> {
        let first = tables.first()?;
        let notes = tables.iter().flat_map(|table| table.notes.iter().cloned()).collect();
        if tables.iter().all(|table| table.schema == first.schema) {
            let body = TableBody::join(&first.schema, &tables.iter().map(|table| &table.body).collect::<Vec<_>>());
            return Some(Self { body, notes, ..first.with_batches([]) });
        }
        let is_same =
            |a: &Column, b: &Column| a.name() == b.name() && a.to_field().data_type() == b.to_field().data_type();
        let mut columns = first.columns.to_vec();
        for table in tables.iter().filter(|table| table.columns != first.columns) {
            let new: Vec<_> =
                table.columns.iter().filter(|new| !columns.iter().any(|old| is_same(old, new))).cloned().collect();
            columns.extend(new);
        }
        let batches = tables.iter().flat_map(|table| {
            let columns = &columns;
            table.batches().iter().map(move |batch| {
                if *table.columns == **columns {
                    return batch.columns().to_vec();
                }
                let array = |column: &Column| match table.columns.iter().position(|own| is_same(own, column)) {
                    Some(index) => batch.column(index).clone(),
                    None => new_null_array(column.to_field().data_type(), batch.num_rows()),
                };
                columns.iter().map(array).collect()
            })
        });
        Some(Self { notes, ..Self::from_arrays(&first.name, columns.as_slice().into(), batches) })
    }
}
