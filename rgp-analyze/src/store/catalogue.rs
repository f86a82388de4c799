//! The table `captures`, which says what a part holds, and the columns that every table of a store begins with.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{Array, ArrayRef, DictionaryArray, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use arrow_select::concat::concat_batches;
use arrow_select::take::take;

use crate::columns::{Cell, Column, Hash, Row, Table, Type, table};
use crate::error::Error;
use crate::store::file;
use crate::store::folder::{PartNumber, StoreFolder, damaged};
use crate::store::identity::{FileStamp, StoredId};
use crate::store::new_capture::NewCapture;
use crate::store::run_files::RunFiles;
use crate::store::shader_rows::{ShaderRows, ShaderScope};
use crate::store::stored_tables::{OncePer, STORED_TABLES, TABLES};
use crate::store::tags::Tags;
use crate::tables::Summary;

pub(super) const CATALOGUE: &str = CatalogueRow::TABLE;
const CAPTURE: &str = "capture";
const TAG_DESCRIPTION: &str = "A tag that it was ingested with.";
const ID: &str = "capture_id";
/// The columns that say where a row comes from. The tags follow them.
const KEYS: [(&str, &str); 3] = [
    (CAPTURE, "The capture that the row comes from."),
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
            /// Its place among the captures of its run, from 0. Only release 0.1.0 stored a run as several.
            file: u64,
            /// The captures of its run, stored or not.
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
            /// When it was taken, as the capture states it, in the time zone of its machine.
            capture_date: Option<String>,
            /// For a run's folder, the files that it was joined from.
            joined_files: Option<u64>,
        }
    }
}
pub(super) use row::CatalogueRow;

/// The tables of a store, with the catalogue last.
pub(super) fn all_tables() -> impl Iterator<Item = &'static str> {
    STORED_TABLES.iter().map(|table| table.name).chain([CATALOGUE])
}

/// The table at this index of [`all_tables`].
pub(super) fn table_name(index: usize) -> &'static str {
    STORED_TABLES.get(index).map_or(CATALOGUE, |table| table.name)
}

fn count_column(table: &str) -> String {
    format!("{table}_rows")
}

fn shaders_column(table: &str) -> String {
    format!("{table}_shaders")
}

/// Whether a tag cannot have this name: `captures` and `summary` have every tag under its own.
pub(super) fn is_reserved_column(name: &str) -> bool {
    let is_declared = Summary::COLUMNS.iter().chain(CatalogueRow::COLUMNS).any(|column| column.name() == name);
    let lists_shaders = STORED_TABLES.iter().any(|table| shaders_column(table.name) == name);
    is_declared || lists_shaders || is_key(name) || name.ends_with("_rows") || name.starts_with(RENAMED_TAG)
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
    let description = ("description".to_owned(), TAG_DESCRIPTION.to_owned());
    let metadata = HashMap::from([description, (TAG.to_owned(), "true".to_owned())]);
    Field::new(name, array.data_type().clone(), true).with_metadata(metadata)
}

fn is_tag(field: &Field) -> bool {
    field.metadata().get(TAG).is_some()
}

/// The rows of all arrivals in one table, behind the keys and tags. `None` if they lack the table.
pub(super) fn gather(table: &str, captures: &[NewCapture]) -> Result<Option<RecordBatch>, ArrowError> {
    let whole = if table == CATALOGUE {
        Some(Table::from_rows(captures.iter().map(|capture| capture.entry.clone())))
    } else {
        Table::concat(&captures.iter().filter_map(|capture| capture.table(table).cloned()).collect::<Vec<_>>())
    };
    let Some(whole) = whole else { return Ok(None) };
    let mut whole = concat_batches(whole.schema(), whole.batches())?;

    // For each row, the index of its capture.
    let mut owners = Vec::with_capacity(whole.num_rows());
    for (index, capture) in (0..).zip(captures) {
        let rows = if table == CATALOGUE { 1 } else { capture.rows_in(table).unwrap_or(0) };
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
    // The rows of a run name their own files.
    if let Ok(column) = whole.schema_ref().index_of(CAPTURE) {
        let names = names(&whole, CAPTURE).into_iter().zip(owners.values());
        let names = names.map(|(file, &owner)| file.unwrap_or(captures[owner as usize].snapshot.name()));
        arrays[0] = Arc::new(names.collect::<DictionaryArray<UInt32Type>>());
        whole.remove_column(column);
    }
    for name in captures.iter().flat_map(|capture| capture.tags.keys()).collect::<BTreeSet<_>>() {
        let values = Option::<Arc<str>>::array(
            captures.iter().map(|capture| capture.tags.get(name).map(|value| value.as_str().into())),
        );
        let array = take(&values, &owners, None)?;
        fields.push(Arc::new(tag_field(&tag_column(name, whole.schema_ref()), &array)));
        arrays.push(array);
    }
    fields.extend(whole.schema_ref().fields().iter().cloned());
    arrays.extend(whole.columns().iter().cloned());
    if table == CATALOGUE {
        for stored in STORED_TABLES {
            let counts = captures.iter().map(|capture| capture.rows_in(stored.name).map(|rows| rows as u64));
            let array = Option::<u64>::array(counts);
            let description = "Its rows in that table; null if the table was not made.";
            fields.push(Arc::new(described(&count_column(stored.name), &array, description)));
            arrays.push(array);
            if stored.once != OncePer::Capture {
                let list =
                    |rows: &ShaderRows| rows.code_hashes.iter().map(Hash::to_string).collect::<Vec<_>>().join(" ");
                let array =
                    Option::<String>::array(captures.iter().map(|capture| capture.shaders_in(stored.name).map(list)));
                let description = "The `code_hash` of each shader whose rows in that table came with it.";
                fields.push(Arc::new(described(&shaders_column(stored.name), &array, description)));
                arrays.push(array);
            }
        }
    }
    RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).map(Some)
}

/// The tags of each row of a catalogue.
fn row_tags(batch: &RecordBatch) -> Vec<Tags> {
    let mut rows = vec![Tags::new(); batch.num_rows()];
    for field in batch.schema_ref().fields().iter().filter(|field| is_tag(field)) {
        for (tags, value) in rows.iter_mut().zip(names(batch, field.name())) {
            if let Some(value) = value {
                tags.insert(field.name().clone(), value.into());
            }
        }
    }
    rows
}

/// The shaders whose rows in `table` came with the capture in a row of a catalogue.
fn shaders_of(batch: &RecordBatch, table: &str, row: usize) -> Vec<Hash> {
    let lists = batch.column_by_name(&shaders_column(table)).and_then(|column| column.as_string_opt::<i32>());
    let list = lists.filter(|lists| lists.is_valid(row)).map_or("", |lists| lists.value(row));
    list.split(' ').filter_map(Hash::parse).collect()
}

/// Each shader whose rows came with a capture of a catalogue.
pub(super) fn listed_shaders(batch: &RecordBatch) -> Vec<(ShaderScope, Hash)> {
    let Some(paths) = batch.column_by_name("run_path").and_then(|column| column.as_string_opt::<i32>()) else {
        return Vec::new();
    };
    let mut shaders = Vec::new();
    for (row, tags) in row_tags(batch).iter().enumerate() {
        for table in &STORED_TABLES[TABLES.len()..] {
            let scoped = |code_hash| (ShaderScope::of(table, tags, paths.value(row)), code_hash);
            shaders.extend(shaders_of(batch, table.name, row).into_iter().map(scoped));
        }
    }
    shaders
}

/// The rows that the captures of a catalogue have in `table`.
pub(super) fn total_rows(batch: &RecordBatch, table: &str) -> usize {
    let counts = row_counts(batch, table).into_iter().flatten().flatten();
    counts.fold(0, |total, count| total.saturating_add(count.try_into().unwrap_or(0)))
}

fn row_counts<'a>(batch: &'a RecordBatch, table: &str) -> Option<&'a Int64Array> {
    batch.column_by_name(&count_column(table))?.as_primitive_opt::<Int64Type>()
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
    All,
    /// Only `capture`, as in the tables of a run.
    Capture,
    None,
}

/// A stored table. Columns of types that only a later release knows are left out.
pub(super) fn to_table(name: &str, batch: &RecordBatch, keys: KeyColumns) -> Table {
    let is_own = |field: &Field| !is_tag(field) && !is_key(field.name());
    Table::from_known_columns(name, batch, |field| match keys {
        KeyColumns::All => true,
        KeyColumns::Capture => is_own(field) || field.name() == CAPTURE,
        KeyColumns::None => is_own(field),
    })
}

/// What the catalogue of a part says about one capture.
#[derive(Debug)]
pub(super) struct StoredCapture {
    pub capture: String,
    pub run: String,
    pub run_id: StoredId,
    pub tags: Tags,
    pub entry: CatalogueRow,
    pub part: PartNumber,
    /// Its first row and number of rows in the part's file of each of [`STORED_TABLES`], if that table was made.
    pub rows: Vec<Option<(usize, usize)>>,
    /// The shaders whose rows came with it, each with the index of their table.
    pub shaders: Vec<(usize, Hash)>,
}

impl StoredCapture {
    /// Its rows in the table at this index of [`all_tables`].
    pub(super) fn rows_in(&self, table: usize) -> usize {
        match self.rows.get(table) {
            Some(rows) => rows.map_or(0, |(_, count)| count),
            None => 1,
        }
    }

    /// Whether it was ingested with that table.
    pub(super) fn has_table(&self, table: usize) -> bool {
        self.rows.get(table).is_none_or(Option::is_some)
    }

    /// Its file or folder, if that is still there and unchanged.
    pub(super) fn unchanged_path(&self) -> Option<PathBuf> {
        let path = PathBuf::from(&self.entry.path);
        let stamp = match self.entry.joined_files {
            Some(_) => RunFiles::at(&path).ok()?.stamp(),
            None => FileStamp::of(&path).ok()?,
        };
        (stamp == FileStamp { bytes: self.entry.file_bytes, modified: self.entry.modified }).then_some(path)
    }

    /// A table that was made from its files, with the keys and tags that a stored one has.
    pub(super) fn with_keys(&self, table: &Table) -> Table {
        let mut keyed = table.clone();
        for (tag, value) in self.tags.iter().rev() {
            let column = Column::new(tag_column(tag, table.schema()), Type::Name, None, TAG_DESCRIPTION);
            keyed = keyed.with_first(column, value);
        }
        let values = [&self.capture, &self.run, &self.run_id.of_file(self.entry.file).to_string()];
        for ((name, description), value) in KEYS.into_iter().zip(values).rev() {
            if !table.has_column(name) {
                keyed = keyed.with_first(Column::new(name, Type::Name, None, description), value);
            }
        }
        // A run's table has a `capture` of its own, which goes first as well.
        let names: Vec<_> = [CAPTURE].into_iter().chain(keyed.columns().iter().map(Column::name)).collect();
        keyed.select(&names).expect("these are its columns")
    }
}

/// The captures of a part, and the rows that its file of each of [`STORED_TABLES`] must have.
pub(super) fn list(folder: &StoreFolder, part: PartNumber) -> Result<(Vec<StoredCapture>, Vec<usize>), Error> {
    let path = folder.file(CATALOGUE, part);
    let batch = file::read(&path)?;
    let entries = to_table(CATALOGUE, &batch, KeyColumns::None).rows::<CatalogueRow>();
    let entries = entries.map_err(|error| damaged(&path, error.message()))?;
    let counts: Vec<_> = STORED_TABLES.iter().map(|table| row_counts(&batch, table.name)).collect();
    let capture_names = names(&batch, CAPTURE);
    let run_names = names(&batch, "run");
    let mut totals = vec![0usize; STORED_TABLES.len()];
    let mut captures = Vec::new();
    for (row, (entry, tags)) in entries.into_iter().zip(row_tags(&batch)).enumerate() {
        let mut shaders = Vec::new();
        for (index, table) in STORED_TABLES.iter().enumerate().skip(TABLES.len()) {
            shaders.extend(shaders_of(&batch, table.name, row).into_iter().map(|hash| (index, hash)));
        }
        let mut rows = Vec::with_capacity(STORED_TABLES.len());
        for (counts, total) in counts.iter().zip(&mut totals) {
            let count =
                counts.filter(|counts| counts.is_valid(row)).and_then(|counts| usize::try_from(counts.value(row)).ok());
            rows.push(count.map(|count| (*total, count)));
            *total = total.saturating_add(count.unwrap_or(0));
        }
        captures.push(StoredCapture {
            capture: capture_names[row].unwrap_or(&entry.path).into(),
            run: run_names[row].unwrap_or(&entry.run_path).into(),
            run_id: StoredId::parse(&entry.run_id).ok_or_else(|| damaged(&path, "a `run_id` is no id"))?,
            tags,
            shaders,
            rows,
            entry,
            part,
        });
    }
    Ok((captures, totals))
}
