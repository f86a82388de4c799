//! One table of a store, whole or filtered.

use std::collections::HashMap;
use std::path::Path;

use crate::columns::Table;
use crate::error::{Error, ErrorKind};
use crate::query::Query;
use crate::store::catalogue::{all_tables, table_name};
use crate::store::filter::kept_rows;
use crate::store::rows::ChosenCaptures;
use crate::store::selector::Selector;
use crate::store::stored_tables::{RowSource, STORED_TABLES, StoredTable};
use crate::tables;

/// One table of a store, in the order of storing: any of [`TABLES`](super::TABLES), `instructions`, `code`, or the
/// catalogue `captures`. Its first columns are `capture`, `run`, `capture_id` and the tags. `STORE#commit=abc` gives
/// only the rows with these tags. Any other table is made from the captures' files, if they are still there.
pub fn read(store: impl AsRef<Path>, table: &str) -> Result<Table, Error> {
    read_with(store, table, &Query::default())
}

/// Like [`read`], with a query. What the stored rows cannot answer exactly takes the captures' files too.
///
/// ```
/// use rgp_analyze::{Query, store};
///
/// let folder = tempfile::tempdir()?;
/// store::ingest(&["../testdata/runs/before"], &folder, &store::Tags::new())?;
/// assert_eq!(store::read_with(&folder, "dispatches", &Query::default().region("Lighting"))?.len(), 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_with(store: impl AsRef<Path>, table: &str, query: &Query) -> Result<Table, Error> {
    let selector = selector_of(store.as_ref())?;
    let table = table.trim().to_lowercase();
    let index = all_tables().position(|known| known == table);
    let source = index.and_then(|index| STORED_TABLES.get(index)).map_or(&*table, |stored| stored.source);
    match tables::find(source) {
        Ok(info) => query.check(info.name, info.options)?,
        Err(unknown) if index.is_none() => return Err(unknown),
        Err(_) => query.check(&table, &[])?,
    }
    let captures = ChosenCaptures::of(&selector)?;
    let from_files = |kind: ErrorKind, lack: String| {
        let lack = selector.error(kind, lack);
        // The store's own tables are none of a capture's.
        if tables::find(&table).is_err() { Err(lack) } else { captures.rows_from_files(&table, query, &lack) }
    };
    let Some(index) = index else { return from_files(ErrorKind::Usage, format!("a store has no table `{table}`")) };
    let Some(index) = with_options(index, query) else {
        return from_files(ErrorKind::Usage, format!("a store does not have `{table}` with these options"));
    };
    if !captures.have(index) {
        return from_files(
            ErrorKind::NotFound,
            format!("these captures were ingested without `{}`", table_name(index)),
        );
    }
    let rows = captures.rows(index)?;
    if !query.is_filtered() || rows.is_empty() {
        return Ok(rows);
    }
    let source = STORED_TABLES.get(index).map_or(RowSource::Whole, |stored| stored.rows);
    match kept_rows(&captures, &rows, source, query)? {
        Some(kept) => Ok(rows.filter(kept)?.empty_because(|| "the filters leave no rows".into())),
        None => from_files(ErrorKind::Usage, format!("the stored `{table}` cannot be filtered like this")),
    }
}

fn selector_of(store: &Path) -> Result<Selector, Error> {
    let message = "it is not a store; `rgp ingest` makes one";
    Selector::parse(store).ok_or_else(|| Error::new(ErrorKind::NotFound, &store.to_string_lossy(), message))
}

/// The index of what the store has of the table at `index` with the query's options.
fn with_options(index: usize, query: &Query) -> Option<usize> {
    match query.options().collect::<Vec<_>>()[..] {
        [] => Some(index),
        [("by", value)] => {
            // Without the option, the tables that are stored for each capture are by event.
            let is_it = |one: &StoredTable| one.source == table_name(index) && one.by.unwrap_or("event") == value;
            STORED_TABLES.iter().position(is_it)
        }
        _ => None,
    }
}

/// Says how many of the chosen captures are incomplete, if any is. The error's kind is [`ErrorKind::Incomplete`].
pub fn require_complete(store: impl AsRef<Path>) -> Result<(), Error> {
    let selector = selector_of(store.as_ref())?;
    let captures = ChosenCaptures::of(&selector)?;
    let entries = || captures.iter().map(|capture| &capture.entry);
    let mut stored_files: HashMap<_, u64> = HashMap::new();
    for entry in entries() {
        *stored_files.entry(&entry.run_id).or_default() += 1;
    }
    match entries().filter(|entry| !entry.complete || stored_files[&entry.run_id] < entry.files).count() {
        0 => Ok(()),
        incomplete => {
            let message = format!("work is missing from {incomplete} of its captures; see its table `diagnostics`");
            Err(selector.error(ErrorKind::Incomplete, message))
        }
    }
}
