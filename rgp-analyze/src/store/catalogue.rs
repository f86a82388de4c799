//! The table `captures`, which says what a part holds, and the columns that every table of a store begins with.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt32Type};
use arrow_array::{ArrayRef, DictionaryArray, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow_schema::{ArrowError, DataType, Field, Schema};
use arrow_select::concat::concat_batches;

use super::folder::{Folder, Part, damaged};
use super::identity::Id;
use super::{Snapshot, TABLES, Tags, file};
use crate::columns::{Cell, table};
use crate::{Error, ErrorKind, Row, Table, tables};

pub(super) const CATALOGUE: &str = Entry::TABLE;
const ID: &str = "capture_id";
/// The columns that say where a row comes from. The tags follow them.
const KEYS: [(&str, &str); 3] = [
    ("capture", "The capture that the row comes from."),
    ("run", "The run that the capture is part of."),
    (ID, "The same in all tables for one stored capture, and different for any other. Names can repeat."),
];
/// The key in a field's metadata that marks its column as a tag.
const TAG: &str = "tag";
const MOST_TAGS: usize = 64;

mod row {
    #![allow(unreachable_pub, reason = "the macro declares public rows")]

    use super::{Arc, table};

    table! {
        /// Each stored capture. For each table, a further column such as `events_rows` counts its rows there.
        Entry in "captures" {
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
        }
    }
}
pub(super) use row::Entry;

/// A capture on its way into a store.
pub(super) struct Arrival {
    pub id: Id,
    pub run: Arc<str>,
    pub entry: Entry,
    pub snapshot: Snapshot,
}

/// The tables of a store, with the catalogue last.
pub(super) fn all_tables() -> impl Iterator<Item = &'static str> {
    TABLES.iter().copied().chain([CATALOGUE])
}

fn count_column(table: &str) -> String {
    format!("{table}_rows")
}

/// Refuses tags that cannot be columns beside those of every table.
pub(super) fn check_tags(tags: &Tags) -> Result<(), Error> {
    let declared = tables::all().filter(|info| TABLES.contains(&info.name)).flat_map(|info| info.columns);
    let columns: Vec<_> = declared.chain(Entry::COLUMNS).map(|column| column.name()).collect();
    for (name, value) in tags {
        let is_word = name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        let is_taken =
            columns.contains(&name.as_str()) || KEYS.iter().any(|key| key.0 == name) || name.ends_with("_rows");
        let message = match () {
            () if tags.len() > MOST_TAGS => format!("there are more than {MOST_TAGS} tags; give fewer"),
            () if !is_word => "name it with lower-case letters, digits and _, beginning with a letter".into(),
            () if is_taken => format!("the tables have such a column already; use another name, such as `my_{name}`"),
            () if value.is_empty() => "it has no value; give one, or leave the tag out".into(),
            () => continue,
        };
        return Err(Error::new(ErrorKind::Usage, &format!("tag `{name}`"), message));
    }
    Ok(())
}

fn described(name: &str, kind: DataType, description: &str, is_tag: bool) -> Field {
    let metadata = [("description", description)].into_iter().chain(is_tag.then_some((TAG, "true")));
    let metadata: std::collections::HashMap<String, String> =
        metadata.map(|(key, value)| (key.into(), value.into())).collect();
    Field::new(name, kind, true).with_metadata(metadata)
}

fn is_tag(field: &Field) -> bool {
    field.metadata().get(TAG).is_some()
}

/// The rows of all arrivals in one table, behind the keys and tags. `None` if they lack the table.
pub(super) fn gather(table: &str, arrivals: &[Arrival], tags: &Tags) -> Result<Option<RecordBatch>, ArrowError> {
    let len = |arrival: &Arrival, table| arrival.snapshot.table(table).map(Table::len);
    let whole = match table {
        CATALOGUE => Some(Table::from_rows(arrivals.iter().map(|arrival| arrival.entry.clone()))),
        _ => Table::concat(&arrivals.iter().filter_map(|one| one.snapshot.table(table).cloned()).collect::<Vec<_>>()),
    };
    let Some(whole) = whole else { return Ok(None) };
    let whole = concat_batches(whole.schema(), whole.batches())?;

    let rows_of = |arrival| if table == CATALOGUE { 1 } else { len(arrival, table).unwrap_or(0) };
    let owners = (0..).zip(arrivals).flat_map(|(index, arrival)| std::iter::repeat_n(index, rows_of(arrival)));
    let owners = UInt32Array::from_iter_values(owners);
    let names = |keys: &UInt32Array, names| Arc::new(DictionaryArray::new(keys.clone(), Arc::new(names))) as ArrayRef;
    let keys = [
        StringArray::from_iter_values(arrivals.iter().map(|arrival| arrival.snapshot.name())),
        StringArray::from_iter_values(arrivals.iter().map(|arrival| &arrival.run)),
        StringArray::from_iter_values(arrivals.iter().map(|arrival| arrival.id.to_string())),
    ];
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    let mut add = |name: &str, description: &str, is_tag, array: ArrayRef| {
        fields.push(Arc::new(described(name, array.data_type().clone(), description, is_tag)));
        arrays.push(array);
    };
    KEYS.iter().zip(keys).for_each(|((name, about), values)| add(name, about, false, names(&owners, values)));
    let first = UInt32Array::from_value(0, owners.len());
    for (name, value) in tags {
        add(name, "A tag that it was ingested with.", true, names(&first, StringArray::from_iter_values([value])));
    }
    let own_at = KEYS.len() + tags.len();
    for &counted in TABLES.iter().filter(|_| table == CATALOGUE) {
        let counts = Option::<u64>::array(arrivals.iter().map(|one| len(one, counted).map(|rows| rows as u64)));
        add(&count_column(counted), "Its rows in that table; null if the table was not made.", false, counts);
    }
    fields.splice(own_at..own_at, whole.schema_ref().fields().iter().cloned());
    arrays.splice(own_at..own_at, whole.columns().iter().cloned());
    RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).map(Some)
}

/// The values of a key or a tag, which are null if the batch lacks it.
pub(super) fn names<'a>(batch: &'a RecordBatch, column: &str) -> Vec<Option<&'a str>> {
    let names = || batch.column_by_name(column)?.as_dictionary_opt::<UInt32Type>()?.downcast_dict::<StringArray>();
    names().map_or_else(|| vec![None; batch.num_rows()], |names| names.into_iter().collect())
}

/// The id of each row's capture.
pub(super) fn ids(batch: &RecordBatch) -> impl Iterator<Item = Option<Id>> {
    names(batch, ID).into_iter().map(|text| Id::parse(text?))
}

/// Which columns of a stored table to read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keys {
    With,
    Without,
}

/// A stored table. Columns of types that only a later release knows are left out.
pub(super) fn to_table(name: &str, batch: &RecordBatch, keys: Keys) -> Table {
    let is_key = |field: &Field| is_tag(field) || KEYS.iter().any(|key| key.0 == field.name());
    Table::from_known_columns(name, batch, |field| keys == Keys::With || !is_key(field))
}

/// What the catalogue of a part says about one capture.
#[derive(Debug)]
pub(super) struct Listed {
    pub capture: String,
    pub run: String,
    pub tags: Tags,
    pub entry: Entry,
    pub part: Part,
    /// Its first row and number of rows in the part's file of each of [`TABLES`], if that table was made.
    pub rows: Vec<Option<(usize, usize)>>,
}

/// The captures of a part, and the rows that its file of each of [`TABLES`] must have.
pub(super) fn list(folder: &Folder, part: Part) -> Result<(Vec<Listed>, Vec<usize>), Error> {
    let path = folder.file(CATALOGUE, part);
    let batch = file::read(&path)?;
    let entries = to_table(CATALOGUE, &batch, Keys::Without).rows::<Entry>();
    let entries = entries.map_err(|error| damaged(&path, error.message()))?;
    let tags = batch.schema_ref().fields().iter().filter(|field| is_tag(field));
    let tags: Vec<_> = tags.map(|field| (field.name(), names(&batch, field.name()))).collect();
    let counts = |table: &&str| batch.column_by_name(&count_column(table))?.as_primitive_opt::<Int64Type>();
    let counts: Vec<Option<&Int64Array>> = TABLES.iter().map(counts).collect();
    let (captures, runs, mut totals) = (names(&batch, "capture"), names(&batch, "run"), vec![0usize; TABLES.len()]);
    let listed = |(row, entry): (usize, Entry)| {
        let place = |(counts, total): (&Option<&Int64Array>, &mut usize)| {
            let count = usize::try_from(counts.as_ref()?.iter().nth(row)??).ok()?;
            Some((std::mem::replace(total, total.saturating_add(count)), count))
        };
        Listed {
            capture: captures[row].unwrap_or(&entry.path).into(),
            run: runs[row].unwrap_or(&entry.run_path).into(),
            tags: tags.iter().filter_map(|(name, values)| Some((name.to_string(), values[row]?.into()))).collect(),
            rows: counts.iter().zip(&mut totals).map(place).collect(),
            entry,
            part,
        }
    };
    let listed = entries.into_iter().enumerate().map(listed).collect();
    Ok((listed, totals))
}
