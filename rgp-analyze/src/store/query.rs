//! One table of a store, whole or filtered.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::columns::{Row, Table, Value};
use crate::error::{Error, ErrorKind};
use crate::query::{Query, RegionPattern};
use crate::store::catalogue::{CATALOGUE, all_tables};
use crate::store::reader::read_table;
use crate::store::selector::Selector;
use crate::store::stored_tables::{STORED_TABLES, StoredTable};
use crate::tables::{Dispatch, Event, EventStage, Region, Shader};

/// One table of a store, in the order of storing: any of [`TABLES`](super::TABLES), `instructions`, or the catalogue
/// `captures`. Its first columns are `capture`, `run`, `capture_id` and the tags. `STORE#commit=abc` gives only the
/// rows with these tags.
pub fn read(store: impl AsRef<Path>, table: &str) -> Result<Table, Error> {
    read_with(store, table, &Query::default())
}

/// Like [`read`], with a query's filters. A table's options are those with which it was stored.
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
    let name = store.as_ref().to_string_lossy();
    let selector = Selector::parse(store.as_ref())
        .ok_or_else(|| Error::new(ErrorKind::NotFound, &name, "it is not a store; `rgp ingest` makes one"))?;
    let index = stored_index(&table.trim().to_lowercase(), query)
        .map_err(|message| selector.error(ErrorKind::Usage, message))?;
    let rows = read_table(&selector, index)?;
    if !query.is_filtered() || rows.is_empty() {
        return Ok(rows);
    }
    let kept = rows.filter(filter(&selector, &rows, query)?)?;
    Ok(kept.empty_because(|| "the filters leave no rows".into()))
}

/// The index in [`all_tables`] of what the store has of a table with the query's options.
fn stored_index(table: &str, query: &Query) -> Result<usize, String> {
    let Some(own) = all_tables().position(|known| known == table) else {
        let known = all_tables().collect::<Vec<_>>().join(", ");
        return Err(format!("a store has no table `{table}`; name the captures, or choose from {known}"));
    };
    let mut index = own;
    for (option, value) in query.options() {
        // Without the option, the tables that are stored for each capture are by event.
        let is_it =
            |stored: &StoredTable| option == "by" && stored.source == table && stored.by.unwrap_or("event") == value;
        index = STORED_TABLES.iter().position(is_it).ok_or_else(|| {
            format!(
                "a store does not have `{table}` with the option `{option}` as `{value}`; name the captures for that"
            )
        })?;
    }
    Ok(index)
}

/// Whether the filters keep each row.
fn filter(selector: &Selector, rows: &Table, query: &Query) -> Result<Vec<bool>, Error> {
    let stored = |name: &str| read_table(selector, all_tables().position(|known| known == name).expect("it is stored"));
    let Query { region, from_ns, to_ns, event, kernel, .. } = query.clone();
    let mut known = Query::default();
    known.region = region;
    known.from_ns = from_ns;
    known.to_ns = to_ns;
    known.event = event;
    known.kernel = kernel;
    if known != query.filters() {
        return Err(unfit(selector, rows, "this"));
    }
    let regions = stored(Region::TABLE)?;
    let is_by_event = rows.values("event").is_ok_and(|mut events| events.any(|event| event != Value::Null));
    if !is_by_event {
        if query.kernel.is_some() {
            return Err(unfit(selector, rows, "`kernel`"));
        }
        return filter_by_own_columns(selector, rows, &regions, query);
    }
    let events = stored(Event::TABLE)?;
    let kept = filter_by_own_columns(selector, &events, &regions, query)?;
    let mut kept: HashSet<_> =
        keys(&events, "event")?.zip(kept).filter_map(|(key, is_kept)| is_kept.then_some(key)).collect();
    if let Some(pattern) = &query.kernel {
        let shaders = stored(Shader::TABLE)?;
        let pattern = RegionPattern::new(pattern);
        let matching = with_matching_name(&shaders, "shader", &pattern)?;
        // A dispatch has its kernel even if it launched no wave, and can have a name without code.
        let launches = [stored(EventStage::TABLE)?, stored(Dispatch::TABLE)?];
        let mut ran = with_matching_name(&launches[1], "event", &pattern)?;
        for table in &launches {
            let uses = keys(table, "event")?.zip(keys(table, "shader")?);
            ran.extend(uses.filter(|(_, shader)| matching.contains(shader)).map(|(event, _)| event));
        }
        kept.retain(|event| ran.contains(event));
    }
    Ok(keys(rows, "event")?.map(|key| kept.contains(&key)).collect())
}

/// An event or a shader among those of all captures: the capture's id, and the number there.
type NumberInCapture<'a> = (Option<&'a str>, Option<u32>);

fn keys<'a>(table: &'a Table, column: &str) -> Result<impl Iterator<Item = NumberInCapture<'a>> + use<'a>, Error> {
    let numbers = table.values(column)?.map(|number| number.as_f64().map(|number| number as u32));
    Ok(table.values("capture_id")?.map(text).zip(numbers))
}

/// The `key` of each row whose name or symbol matches.
fn with_matching_name<'a>(
    table: &'a Table,
    key: &str,
    pattern: &RegionPattern,
) -> Result<HashSet<NumberInCapture<'a>>, Error> {
    let mut matching = HashSet::new();
    for column in ["name", "symbol"] {
        for (key, name) in keys(table, key)?.zip(table.values(column).into_iter().flatten()) {
            if text(name).is_some_and(|name| pattern.matches(name, &rgp_format::code::short_name(name))) {
                matching.insert(key);
            }
        }
    }
    Ok(matching)
}

fn unfit(selector: &Selector, rows: &Table, filter: &str) -> Error {
    let message = format!("the stored `{}` cannot be filtered by {filter}; name the captures for that", rows.name());
    selector.error(ErrorKind::Usage, message)
}

fn text(value: Value<'_>) -> Option<&str> {
    if let Value::Text(text) = value { Some(text) } else { None }
}

fn filter_by_own_columns(
    selector: &Selector,
    rows: &Table,
    regions: &Table,
    query: &Query,
) -> Result<Vec<bool>, Error> {
    let mut kept = vec![true; rows.len()];
    let mut keep = |filter: &str, column: &str, is_kept: &dyn Fn(Value) -> bool| {
        let values = rows.values(column).map_err(|_| unfit(selector, rows, &format!("`{filter}`")))?;
        for (kept, value) in kept.iter_mut().zip(values) {
            *kept &= is_kept(value);
        }
        Ok::<(), Error>(())
    };
    if let Some(pattern) = &query.region {
        let pattern = RegionPattern::new(pattern);
        let labels = regions.values("region")?.filter_map(text).zip(regions.values("name")?.filter_map(text));
        let matching: HashSet<_> =
            labels.filter(|(path, name)| pattern.matches(path, name)).map(|(path, _)| path).collect();
        let is_inside = |path: &str| {
            matching.contains(path) || path.match_indices('/').any(|(end, _)| matching.contains(&path[..end]))
        };
        keep("region", "region", &|path| text(path).is_some_and(is_inside))?;
    }
    if let Some(from_ns) = query.from_ns {
        keep("from", "end_ns", &|end| end.as_f64().is_some_and(|end| end >= from_ns as f64))?;
    }
    if let Some(to_ns) = query.to_ns {
        keep("to", "start_ns", &|start| start.as_f64().is_some_and(|start| start <= to_ns as f64))?;
    }
    if let Some(event) = query.event {
        keep("event", "event", &|own| own.as_f64() == Some(event.into()))?;
    }
    Ok(kept)
}

/// Says how many of the chosen captures are incomplete, if any is. The error's kind is [`ErrorKind::Incomplete`].
pub fn require_complete(store: impl AsRef<Path>) -> Result<(), Error> {
    let captures = read(&store, CATALOGUE)?;
    let mut stored_files: HashMap<_, f64> = HashMap::new();
    for run in captures.values("run_id")?.map(text) {
        *stored_files.entry(run).or_default() += 1.0;
    }
    let runs = captures.values("run_id")?.map(text).zip(captures.values("files")?);
    let lacks_files = runs.map(|(run, files)| files.as_f64() > Some(stored_files[&run]));
    let incomplete = captures
        .values("complete")?
        .zip(lacks_files)
        .filter(|&(complete, lacks)| lacks || complete != Value::Bool(true))
        .count();
    if incomplete == 0 {
        return Ok(());
    }
    let message = format!("work is missing from {incomplete} of its captures; see its table `diagnostics`");
    Err(Error::new(ErrorKind::Incomplete, &store.as_ref().to_string_lossy(), message))
}
