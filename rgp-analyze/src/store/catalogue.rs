//! The table `captures`, which says what a part holds, and the columns that every table of a store begins with.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{Array, ArrayRef, DictionaryArray, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use arrow_select::concat::concat_batches;

use crate::columns::{Cell, Row, Table, table};
use crate::error::Error;
use crate::store::file;
use crate::store::folder::{PartNumber, StoreFolder, damaged};
use crate::store::identity::StoredId;
use crate::store::snapshot::{Snapshot, TABLES};
use crate::store::tags::Tags;
use crate::tables::Summary;

pub(super) const CATALOGUE: &str = CatalogueRow::TABLE;
const ID: &str = "capture_id";
/// The columns that say where a row comes from. The tags follow them.
const KEYS: [(&str, &str); 3] = [
    ("capture", "The capture that the row comes from."),
    ("run", "The run that the capture is part of."),
    (ID, "The same in all tables for one stored capture, and different for any other. Names can repeat."),
];
/// The key in a field's metadata that marks its column as a tag.
const TAG: &str = "tag";
/// Put before a tag's name in a table that has a column of that name.
const RENAMED_TAG: &str = "tag_";

mod row {
    #![allow(unreachable_pub, reason = "the macro declares public rows")]

    use std::sync::Arc;

    use super::table;

    table! {
        /// Each stored capture. For each table, a further column such as `events_rows` counts its rows there.
        CatalogueRow in "captures" {
            /// The same for the captures of one stored run.
            run_id: Arc<str>,
            /// Its place among the files of its run, from 0.
            file: u64,
            /// The files of its run, stored or not.
            files: u64,
            /// Its absolute path.
            path: String,
            /// The absolute path of its run.
            run_path: String,
            /// Its size.
            file_bytes: u64 [Bytes],
            /// When it was last written, in nanoseconds since 1970.
            modified: Option<i64>,
            /// As in `summary`.
            complete: bool,
            /// The name of a job that several writers shared.
            job: Option<Arc<str>>,
            /// The place of its run in that job, from 0.
            position: Option<u64>,
            /// The version of rgp that made its tables; null for 0.1.0.
            rgp_version: Option<Arc<str>>,
        }
    }
}
pub(super) use row::CatalogueRow;

/// A capture on its way into a store.
pub(super) struct NewCapture {
    pub id: StoredId,
    pub run: Arc<str>,
    pub entry: CatalogueRow,
    pub snapshot: Snapshot,
}

/// The tables of a store, with the catalogue last.
pub(super) fn all_tables() -> impl Iterator<Item = &'static str> {
    TABLES.iter().copied().chain([CATALOGUE])
}

fn count_column(table: &str) -> String {
    format!("{table}_rows")
}

/// Whether a tag cannot have this name: `captures` and `summary` have every tag under its own.
pub(super) fn is_reserved_column(name: &str) -> bool {
    let is_declared = Summary::COLUMNS.iter().chain(CatalogueRow::COLUMNS).any(|column| column.name() == name);
    is_declared || is_key(name) || name.ends_with("_rows") || name.starts_with(RENAMED_TAG)
}

fn is_key(name: &str) -> bool {
    KEYS.iter().any(|(key, _)| *key == name)
}

/// A tag's column in a table. Tables gain columns from release to release, and a store's tags keep their names.
fn tag_column(tag: &str, table: &Schema) -> String {
    let is_taken = table.fields().iter().any(|field| field.name() == tag && !is_tag(field));
    if is_taken { format!("{RENAMED_TAG}{tag}") } else { tag.into() }
}

/// A stored schema, with each tag out of the way of the columns that `newer` has.
pub(super) fn rename_tags(stored: &Schema, newer: &Schema) -> SchemaRef {
    let mut fields = Vec::new();
    for field in stored.fields() {
        let name = if is_tag(field) { tag_column(field.name(), newer) } else { field.name().clone() };
        fields.push(Field::clone(field).with_name(name));
    }
    Arc::new(Schema::new(fields))
}

fn described(name: &str, array: &ArrayRef, description: &str) -> Field {
    let metadata = HashMap::from([("description".to_owned(), description.to_owned())]);
    Field::new(name, array.data_type().clone(), true).with_metadata(metadata)
}

fn tag_field(name: &str, array: &ArrayRef) -> Field {
    let description = ("description".to_owned(), "A tag that it was ingested with.".to_owned());
    let metadata = HashMap::from([description, (TAG.to_owned(), "true".to_owned())]);
    Field::new(name, array.data_type().clone(), true).with_metadata(metadata)
}

fn is_tag(field: &Field) -> bool {
    field.metadata().get(TAG).is_some()
}

/// The rows of all arrivals in one table, behind the keys and tags. `None` if they lack the table.
pub(super) fn gather(table: &str, captures: &[NewCapture], tags: &Tags) -> Result<Option<RecordBatch>, ArrowError> {
    let rows_in = |capture: &NewCapture, table| capture.snapshot.table(table).map(Table::len);
    let whole = if table == CATALOGUE {
        Some(Table::from_rows(captures.iter().map(|capture| capture.entry.clone())))
    } else {
        Table::concat(&captures.iter().filter_map(|capture| capture.snapshot.table(table).cloned()).collect::<Vec<_>>())
    };
    let Some(whole) = whole else { return Ok(None) };
    let whole = concat_batches(whole.schema(), whole.batches())?;

    // For each row, the index of its capture.
    let mut owners = Vec::with_capacity(whole.num_rows());
    for (index, capture) in (0..).zip(captures) {
        let rows = if table == CATALOGUE { 1 } else { rows_in(capture, table).unwrap_or(0) };
        owners.extend(std::iter::repeat_n(index, rows));
    }
    let owners = UInt32Array::from(owners);
    let keys = [
        StringArray::from_iter_values(captures.iter().map(|capture| capture.snapshot.name())),
        StringArray::from_iter_values(captures.iter().map(|capture| &capture.run)),
        StringArray::from_iter_values(captures.iter().map(|capture| capture.id.to_string())),
    ];
    let mut fields = Vec::new();
    let mut arrays = Vec::new();
    for ((name, description), values) in KEYS.iter().zip(keys) {
        let array: ArrayRef = Arc::new(DictionaryArray::new(owners.clone(), Arc::new(values)));
        fields.push(Arc::new(described(name, &array, description)));
        arrays.push(array);
    }
    let zeros = UInt32Array::from_value(0, owners.len());
    for (name, value) in tags {
        let array: ArrayRef =
            Arc::new(DictionaryArray::new(zeros.clone(), Arc::new(StringArray::from_iter_values([value]))));
        fields.push(Arc::new(tag_field(&tag_column(name, whole.schema_ref()), &array)));
        arrays.push(array);
    }
    fields.extend(whole.schema_ref().fields().iter().cloned());
    arrays.extend(whole.columns().iter().cloned());
    if table == CATALOGUE {
        for &counted in TABLES {
            let array =
                Option::<u64>::array(captures.iter().map(|capture| rows_in(capture, counted).map(|rows| rows as u64)));
            let description = "Its rows in that table; null if the table was not made.";
            fields.push(Arc::new(described(&count_column(counted), &array, description)));
            arrays.push(array);
        }
    }
    RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).map(Some)
}

/// The values of a key or a tag, which are null if the batch lacks it.
pub(super) fn names<'a>(batch: &'a RecordBatch, column: &str) -> Vec<Option<&'a str>> {
    let names = || batch.column_by_name(column)?.as_dictionary_opt::<UInt32Type>()?.downcast_dict::<StringArray>();
    names().map_or_else(|| vec![None; batch.num_rows()], |names| names.into_iter().collect())
}

/// The id of each row's capture.
pub(super) fn ids(batch: &RecordBatch) -> impl Iterator<Item = Option<StoredId>> {
    names(batch, ID).into_iter().map(|text| StoredId::parse(text?))
}

/// Which columns of a stored table to read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum KeyColumns {
    With,
    Without,
}

/// A stored table. Columns of types that only a later release knows are left out.
pub(super) fn to_table(name: &str, batch: &RecordBatch, keys: KeyColumns) -> Table {
    let is_own = |field: &Field| !is_tag(field) && !is_key(field.name());
    Table::from_known_columns(name, batch, |field| keys == KeyColumns::With || is_own(field))
}

/// What the catalogue of a part says about one capture.
#[derive(Debug)]
pub(super) struct StoredCapture {
    pub capture: String,
    pub run: String,
    pub tags: Tags,
    pub entry: CatalogueRow,
    pub part: PartNumber,
    /// Its first row and number of rows in the part's file of each of [`TABLES`], if that table was made.
    pub rows: Vec<Option<(usize, usize)>>,
}

/// The captures of a part, and the rows that its file of each of [`TABLES`] must have.
pub(super) fn list(folder: &StoreFolder, part: PartNumber) -> Result<(Vec<StoredCapture>, Vec<usize>), Error> {
    let path = folder.file(CATALOGUE, part);
    let batch = file::read(&path)?;
    let entries = to_table(CATALOGUE, &batch, KeyColumns::Without).rows::<CatalogueRow>();
    let entries = entries.map_err(|error| damaged(&path, error.message()))?;
    let tags = batch.schema_ref().fields().iter().filter(|field| is_tag(field));
    let tags: Vec<_> = tags.map(|field| (field.name(), names(&batch, field.name()))).collect();
    let counts = |table: &&str| batch.column_by_name(&count_column(table))?.as_primitive_opt::<Int64Type>();
    let counts: Vec<Option<&Int64Array>> = TABLES.iter().map(counts).collect();
    let capture_names = names(&batch, "capture");
    let run_names = names(&batch, "run");
    let mut totals = vec![0usize; TABLES.len()];
    let mut captures = Vec::new();
    for (row, entry) in entries.into_iter().enumerate() {
        let mut rows = Vec::with_capacity(TABLES.len());
        for (counts, total) in counts.iter().zip(&mut totals) {
            let count =
                counts.filter(|counts| counts.is_valid(row)).and_then(|counts| usize::try_from(counts.value(row)).ok());
            rows.push(count.map(|count| (*total, count)));
            *total = total.saturating_add(count.unwrap_or(0));
        }
        captures.push(StoredCapture {
            capture: capture_names[row].unwrap_or(&entry.path).into(),
            run: run_names[row].unwrap_or(&entry.run_path).into(),
            tags: tags.iter().filter_map(|(name, values)| Some((name.to_string(), values[row]?.into()))).collect(),
            rows,
            entry,
            part,
        });
    }
    Ok((captures, totals))
}
