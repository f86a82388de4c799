//! Where a table's rows are kept.
//!
//! A column costs about ten allocations, however short it is, and a small capture has 600 columns. So a few rows stay the
//! structs that they were made as until their columns are asked for, and those of many tables become columns together.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{FieldRef, SchemaRef};

use super::Row;

/// More rows than this become columns at once, so that no large table is in memory twice.
const MAX_STRUCTS: usize = 256;

#[derive(Clone)]
pub(super) enum TableBody {
    /// None of them is empty.
    Batches(Vec<RecordBatch>),
    Structs(Arc<RowStructs>),
}

/// At least one row of some [`Row`] type. They are what their columns would give back.
pub(super) struct RowStructs {
    /// A `Vec` of them.
    rows: Arc<dyn Any + Send + Sync>,
    len: usize,
    /// [`batch_of`] for that type.
    make_batch: fn(&SchemaRef, &[&Self]) -> RecordBatch,
    batch: OnceLock<RecordBatch>,
}

/// `schema` has some of the columns of `R`, in any order.
fn batch_of<R: Row>(schema: &SchemaRef, lists: &[&RowStructs]) -> RecordBatch {
    let rows = lists.iter().flat_map(|list| list.rows.downcast_ref::<Vec<R>>().expect("the lists are of one type"));
    let arrays = R::arrays(rows.collect::<Vec<_>>().into_iter().cloned());
    let array_of = |field: &FieldRef| {
        let index = R::COLUMNS.iter().position(|column| column.name() == field.name());
        arrays[index.expect("the schema has columns of the rows")].clone()
    };
    batch(schema, schema.fields().iter().map(array_of).collect())
}

impl TableBody {
    pub(super) fn of_batches(batches: impl IntoIterator<Item = RecordBatch>) -> Self {
        Self::Batches(batches.into_iter().filter(|batch| batch.num_rows() > 0).collect())
    }

    pub(super) fn of_rows<R: Row>(schema: &SchemaRef, mut rows: impl Iterator<Item = R>) -> Self {
        let first: Vec<_> = rows.by_ref().take(MAX_STRUCTS + 1).collect();
        match first.len() {
            0 => Self::Batches(Vec::new()),
            len @ ..=MAX_STRUCTS if first.iter().all(R::is_kept_exactly) => {
                let rows = Arc::new(first);
                Self::Structs(Arc::new(RowStructs { rows, len, make_batch: batch_of::<R>, batch: OnceLock::new() }))
            }
            _ => Self::Batches(vec![batch(schema, R::arrays(first.into_iter().chain(rows)))]),
        }
    }

    /// The rows of bodies that all have this `schema`.
    pub(super) fn join(schema: &SchemaRef, bodies: &[&Self]) -> Self {
        let filled: Vec<_> = bodies.iter().copied().filter(|body| body.len() > 0).collect();
        if let [only] = filled[..] {
            return only.clone();
        }
        let lists: Option<Vec<_>> = filled.iter().map(|body| body.structs()).collect();
        let row_type = |list: &RowStructs| (*list.rows).type_id();
        Self::Batches(match lists.as_deref() {
            Some(lists @ [first, ..]) if lists.iter().all(|list| row_type(list) == row_type(first)) => {
                vec![(first.make_batch)(schema, lists)]
            }
            _ => filled.iter().flat_map(|body| body.batches(schema)).cloned().collect(),
        })
    }

    /// The same rows, for a schema that picks among their columns. `None` unless they are structs.
    pub(super) fn for_picked_columns(&self) -> Option<Self> {
        let &RowStructs { ref rows, len, make_batch, .. } = self.structs()?;
        Some(Self::Structs(Arc::new(RowStructs { rows: rows.clone(), len, make_batch, batch: OnceLock::new() })))
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Batches(batches) => batches.iter().map(RecordBatch::num_rows).sum(),
            Self::Structs(list) => list.len,
        }
    }

    pub(super) fn batches(&self, schema: &SchemaRef) -> &[RecordBatch] {
        match self {
            Self::Batches(batches) => batches,
            Self::Structs(list) => std::slice::from_ref(list.batch.get_or_init(|| (list.make_batch)(schema, &[list]))),
        }
    }

    /// `None` unless the rows are structs of this type.
    pub(super) fn rows<R: Row>(&self) -> Option<&[R]> {
        self.structs()?.rows.downcast_ref::<Vec<R>>().map(Vec::as_slice)
    }

    fn structs(&self) -> Option<&RowStructs> {
        if let Self::Structs(list) = self { Some(list) } else { None }
    }
}

/// `arrays` are those of the columns of `schema`.
pub(super) fn batch(schema: &SchemaRef, arrays: Vec<ArrayRef>) -> RecordBatch {
    let rows = arrays.first().map_or(0, |array| array.len());
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(schema.clone(), arrays, &options).expect("arrays are built from their columns")
}

#[cfg(test)]
#[allow(unreachable_pub, reason = "the macro declares public rows")]
mod tests {
    use super::*;
    use crate::columns::{Table, TextFormat, table};

    table! {
        /// A row with each kind of column.
        SampleRow in "sample" {
            /// A number.
            number: u32,
            /// A name that repeats.
            name: Option<Arc<str>>,
            /// A share, which may be no number.
            share: Option<f64>,
        }
    }

    fn sample(numbers: std::ops::Range<u32>) -> Table {
        Table::from_rows(numbers.map(|number| SampleRow {
            number,
            name: (number % 5 > 0).then(|| format!("name {}", number % 3).into()),
            share: Some(1.0 / f64::from(1 + number % 4)),
        }))
    }

    fn csv(table: &Table) -> Vec<u8> {
        let mut text = Vec::new();
        table.write_text(TextFormat::Csv, &mut text).unwrap();
        text
    }

    #[test]
    fn tables_join_alike_however_they_keep_their_rows() {
        let many = MAX_STRUCTS as u32;
        for cuts in [&[0, 0, 1, 7, 7, many + 7][..], &[0, 3, many + 4, many + 9], &[0, 0, 2, 2]] {
            let parts: Vec<_> = cuts.windows(2).map(|cut| sample(cut[0]..cut[1])).collect();
            let whole = sample(0..cuts[cuts.len() - 1]);
            assert_eq!(csv(&Table::concat(&parts).unwrap()), csv(&whole));

            let narrow: Vec<_> = parts.iter().map(|part| part.without(&["name"])).collect();
            assert_eq!(csv(&Table::concat(&narrow).unwrap()), csv(&whole.select(&["number", "share"]).unwrap()));
        }
    }

    #[test]
    fn rows_read_back_as_their_columns_have_them() {
        let read = |table: Table| table.rows::<SampleRow>().unwrap().to_vec();
        let endless = SampleRow { number: 1, name: None, share: Some(f64::INFINITY) };
        assert_eq!(read(Table::from_rows([endless]))[0].share, None);

        let table = sample(0..9);
        let columns = table.with_batches(table.batches().to_vec());
        assert_eq!(read(table.clone()), read(columns.clone()));
        for picked in [&["share", "number"][..], &["share", "name", "number"]] {
            let [one, other] = [&table, &columns].map(|table| table.select(picked).unwrap());
            assert_eq!(csv(&one), csv(&other));
            assert_eq!(read(one), read(other));
        }
        assert!(table.without(&["number"]).rows::<SampleRow>().is_err());
    }

    #[test]
    fn many_rows_read_back_whether_their_names_repeat_or_not() {
        for names in [3, 10_000] {
            let row = |number| SampleRow { number, name: Some(format!("name {}", number % names).into()), share: None };
            let rows: Vec<_> = (0..10_000).map(row).collect();
            assert_eq!(Table::from_rows(rows.clone()).rows::<SampleRow>().unwrap().to_vec(), rows);
        }
    }

    #[test]
    fn small_tables_become_one_batch() {
        assert_eq!(Table::concat(&[sample(0..2), sample(2..2), sample(2..9)]).unwrap().batches().len(), 1);
    }
}
